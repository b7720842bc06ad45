"""Each term's likeliest direct parents among other terms, from the model's scores and from spelling."""

from collections.abc import Iterator

import numpy as np

from w2h.entailment import sigmoid
from w2h.hierarchy import comparable
from w2h.search import SearchModel

CANDIDATES = 8  # that the model proposes for each term
_CELLS = 1 << 21  # of the table of scores, at a time
_LEAST_SUFFIX, _LEAST_STEM = 3, 2  # letters

# What each feature adds to an edge's log-odds. benchmarks/taxonomy.py fits these on two WordNet subtrees.
WEIGHTS = {
    "bias": -3.0,
    "odds": 0.5,
    "behind best": -0.5,
    "cosine": 2.0,
    "breadth": -0.2,
    "borrowed": -0.5,
    "word suffix": 3.0,
    "letter suffix": 2.0,
    "shorter suffix": -2.0,
    "shared word": 1.0,
}


class Parents:
    def __init__(self, model: SearchModel, terms: list[str], scorer: str) -> None:
        self._model, self._scorer = model, scorer
        self.names = [comparable(term) for term in terms]
        self._places = {name: at for at, name in reversed(list(enumerate(self.names)))}
        rows, self.borrowed = model.find_all(terms)
        self.rows = np.where(rows >= 0, model.lemmas[rows], rows)
        self._own = np.flatnonzero((rows >= 0) & ~self.borrowed)  # terms with a vector of their own
        self._scale = 1.0, 0.0
        if scorer in ("entail", "mapped") and len(
            self._own
        ):  # no log-odds: two deviations up is taken for even
            some = self.rows[self._own[:: -(-len(self._own) // 300)]]
            table = model.score_rows(some[:, None], some[None], scorer)
            self._scale = 2 / (table.std() + 1e-9), table.mean() + 2 * table.std()

    def _odds(self, hyponyms: np.ndarray, hypernyms: np.ndarray) -> np.ndarray:
        if self._scorer in ("entail", "mapped"):
            return self._scale[0] * (
                self._model.score_rows(hyponyms, hypernyms, self._scorer) - self._scale[1]
            )
        return sum(self._model.parts(hyponyms, hypernyms, self._scorer).values())  # type: ignore[return-value]

    def _proposed(self, children: np.ndarray) -> Iterator[tuple[int, int]]:
        children, top = children[self.rows[children] >= 0], min(CANDIDATES, len(self._own))
        step = max(1, _CELLS // max(1, len(self._own)))
        for start in range(0, len(children) if top else 0, step):
            block = children[start : start + step]
            lower, upper = self.rows[block, None], self.rows[None, self._own]
            odds = np.where(lower == upper, -np.inf, self._odds(lower, upper))
            for child, found in zip(block.tolist(), np.argpartition(odds, -top)[:, -top:], strict=True):
                yield from (
                    (child, parent)
                    for parent in self._own[found].tolist()
                    if self.rows[parent] != self.rows[child]
                )

    def spelt(self, child: int) -> list[tuple[int, str]]:
        """The terms that this one's spelling points to, longest first, each with the kind of match."""
        name, barred = self.names[child], self._model.function_words
        words = name.split()
        inner = next((k for k in range(1, len(words)) if words[k] in barred), None)
        head = " ".join(words[:inner])  # "theory of games" is a theory
        found = []
        for start in range(0 if inner else 1, len(head)):
            whole = start == 0 or head[start - 1] in " -"
            stem = head[:start].rpartition(" ")[2]
            if head[start:] in self._places and (
                whole or (len(head) - start >= _LEAST_SUFFIX and len(stem) >= _LEAST_STEM)
            ):
                found.append((self._places[head[start:]], "word suffix" if whole else "letter suffix"))
        return found

    def features(
        self, children: np.ndarray, root: int | None
    ) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
        """Candidate edges, as children and parents, and the features that WEIGHTS weighs."""
        marks: dict[tuple[int, int], tuple[str, ...]] = dict.fromkeys(self._proposed(children), ())
        for child in children.tolist():
            if root is not None:
                marks.setdefault((child, root), ())
            for rank, (parent, kind) in enumerate(self.spelt(child)):
                marks[child, parent] = (kind, "shorter suffix") if rank else (kind,)
        child, parent = np.array(list(marks), np.int64).reshape(-1, 2).T
        lower, upper = self.rows[child], self.rows[parent]
        scored = (lower >= 0) & (upper >= 0) & (lower != upper) & ~self.borrowed[parent]
        odds, cosine = np.zeros((2, len(child)))
        odds[scored] = np.clip(self._odds(lower[scored], upper[scored]), -6, 8)
        distinct, place = np.unique([lower[scored], upper[scored]], return_inverse=True)
        units, ends = self._model.unit_vectors(distinct), place.reshape(2, -1)
        cosine[scored] = np.concatenate(
            [
                (units[a] * units[b]).sum(axis=1)
                for a, b in np.array_split(ends, 1 + len(child) // 4096, axis=1)
            ]
        )
        highest = np.full(len(self.names), -np.inf)
        np.maximum.at(highest, child[scored], odds[scored])
        covered = np.bincount(parent[scored], sigmoid(odds[scored]), len(self.names))
        words = [set(name.split()) - self._model.function_words for name in self.names]
        features = {
            "bias": np.ones(len(child)),
            "odds": odds,
            "behind best": np.where(scored, highest[child] - odds, 0),
            "cosine": cosine,
            "breadth": np.log1p(covered[parent]),
            "borrowed": scored & self.borrowed[child],
            "shared word": np.array(
                [not mark and bool(words[a] & words[b]) for (a, b), mark in marks.items()]
            ),
        }
        for kind in ("word suffix", "letter suffix", "shorter suffix"):
            features[kind] = np.array([kind in mark for mark in marks.values()])
        return child, parent, features

    def ranked(self, children: np.ndarray, root: int | None) -> list[tuple[int, int, float]]:
        """Candidate edges with their scores, best first."""
        child, parent, features = self.features(children, root)
        scores = sigmoid(sum(weight * features[name] for name, weight in WEIGHTS.items())).round(4)  # type: ignore[arg-type]
        order = np.lexsort((parent, child, -scores))
        return list(zip(child[order].tolist(), parent[order].tolist(), scores[order].tolist(), strict=True))
