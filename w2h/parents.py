"""Each term's likeliest direct parents among other terms, from the model's scores and from spelling."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from w2h.corpus import unpack_pairs
from w2h.entailment import sigmoid
from w2h.hierarchy import comparable
from w2h.scorers import OPERATORS, blocks, products, unit
from w2h.search import SearchModel

CANDIDATES = 12  # that the model proposes for each term
_REFERENCE = 300  # words against which a child is judged: the terms, and others like them
_NOTICED = 0.02  # the least score of an edge that bears on the edges around it
_CELLS = 1 << 21  # of the table of scores, at a time
_LEAST_SUFFIX, _LEAST_PREFIX, _STEM = 3, 2, 5  # letters
_USUAL_USES = 100  # of a category, for each one as a hypernym

# What each feature adds to an edge's log-odds. benchmarks/taxonomy.py fits these on two WordNet subtrees.
WEIGHTS = {
    "bias": -4.9,
    "odds": 0.12,  # the scorer's own, which does not tell a parent from a remote ancestor
    "standing": 0.7,  # how far the child stands out among the other words under this parent
    "cosine": 1.1,  # with what all the terms share taken off
    "category": 0.38,  # how often a use of the parent is as a pattern's hypernym
    "borrowed standing": 0.23,  # the same, for a child that is scored through its head word
    "word suffix": 5.1,
    "letter suffix": 4.8,
    "shorter suffix": -1.5,
    "against suffix": -0.9,  # the child's spelling points to another parent
    "shared stem": 1.6,  # "lung infection" under "infectious disease"
    "bypass": -1.9,  # another term may lie between the two
}


def _scores(features: dict[str, np.ndarray]) -> np.ndarray:
    """What the scorer itself doubts is marked down, unless spelling is on its side."""
    scores = sigmoid(np.array([WEIGHTS[name] for name in features]) @ np.stack(list(features.values())))
    spelt = features["word suffix"] | features["letter suffix"] | features["shared stem"]
    return scores * np.where(spelt, 1, np.minimum(1, 2 * sigmoid(features["odds"])))


def _reference(model: SearchModel, own: np.ndarray) -> np.ndarray:
    """A sample of the terms' rows. Too few are made up with the words most like them, then with any."""
    rng = np.random.default_rng(0)
    if not 0 < len(own) < _REFERENCE:
        return rng.permutation(own)[:_REFERENCE]
    others = np.setdiff1d(np.flatnonzero(model.offered)[: 100 * _REFERENCE], own)
    others = others[np.argsort(-(model.unit_vectors(others) @ model.unit_vectors(own).T).max(axis=1))]
    near, far = np.split(others, [4 * len(own)])
    return np.concatenate([own, near, rng.permutation(far)])[:_REFERENCE]


class Parents:
    def __init__(self, model: SearchModel, terms: list[str], scorer: str) -> None:
        self._model, self._scorer = model, scorer
        self.names = [comparable(term) for term in terms]
        self._places = {name: at for at, name in reversed(list(enumerate(self.names)))}
        rows, self.borrowed = model.find_all(terms)
        self.rows = np.where(rows >= 0, model.lemmas[rows], rows)
        self._own = np.flatnonzero((rows >= 0) & ~self.borrowed)  # terms with a vector of their own
        own = np.unique(self.rows[self._own])
        self._reference = _reference(model, own)
        self._usual, self._spread = np.zeros(len(terms)), np.ones(len(terms))  # of the odds under each parent
        self._scale = 1.0, 0.0
        if len(own):
            table = self._odds(self._reference[:, None], self.rows[None, self._own])
            if scorer in OPERATORS:  # these give no log-odds: two deviations up is taken for even
                self._scale = 2 / (table.std() + 1e-9), table.mean() + 2 * table.std()
                table = self._scale[0] * (table - self._scale[1])
            self._usual[self._own], self._spread[self._own] = table.mean(axis=0), table.std(axis=0) + 0.1

    def _odds(self, hyponyms: np.ndarray, hypernyms: np.ndarray) -> np.ndarray:
        if self._scorer in OPERATORS:
            return self._scale[0] * (
                self._model.score_rows(hyponyms, hypernyms, self._scorer) - self._scale[1]
            )
        return self._model.log_odds(hyponyms, hypernyms, self._scorer)

    def _proposed(self, children: np.ndarray) -> Iterator[tuple[int, int]]:
        children, top = children[self.rows[children] >= 0], min(CANDIDATES, len(self._own))
        standing, odds = WEIGHTS["standing"], WEIGHTS["odds"]
        gain = (standing / self._spread[self._own]).astype(np.float32)
        for at in blocks(len(children), max(1, _CELLS // len(self._own))) if top and len(children) else []:
            lower, upper = self.rows[children[at], None], self.rows[None, self._own]
            merit = self._odds(lower, upper) * (gain + odds) - gain * self._usual[self._own]
            merit[lower == upper] = -np.inf
            for child, found in zip(
                children[at].tolist(), np.argpartition(merit, -top)[:, -top:], strict=True
            ):
                yield from ((child, k) for k in self._own[found].tolist() if self.rows[k] != self.rows[child])

    def _cosines(self, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
        distinct, place = np.unique(np.append(lower, upper), return_inverse=True)
        shared = self._model.unit_vectors(self._reference).mean(axis=0)
        units = unit(self._model.unit_vectors(distinct) - shared)
        return products(units, units, *place.reshape(2, -1))

    def _category(self) -> np.ndarray:
        model = self._model
        if "count_keys" not in model.arrays or model.counts is None:
            return np.zeros(len(self.rows))
        uses = np.bincount(
            unpack_pairs(model.arrays["count_keys"])[1], model.arrays["count_values"], len(model)
        )
        return np.log(
            _USUAL_USES * (uses + 0.1) / (np.bincount(model.lemmas, model.counts, len(model)) + 20)
        )[self.rows]

    def spelt(self, child: int) -> list[tuple[int, str]]:
        """The terms that this one's spelling points to, longest first, each with the kind of match."""
        name, barred = self.names[child], self._model.function_words
        words = name.split()
        inner = next((k for k in range(1, len(words)) if words[k] in barred), None)
        head = " ".join(words[:inner])  # "theory of games" is a theory
        found = []
        for start in range(0 if inner else 1, len(head)):
            whole = start == 0 or head[start - 1] in " -"
            prefix = head[:start].rpartition(" ")[2]
            if head[start:] in self._places and (
                whole or (len(head) - start >= _LEAST_SUFFIX and len(prefix) >= _LEAST_PREFIX)
            ):
                found.append((self._places[head[start:]], "word suffix" if whole else "letter suffix"))
        return found

    def features(
        self, children: np.ndarray, root: int | None = None, settled: Sequence[tuple[int, int]] = ()
    ) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
        """Candidate edges, as children and parents, and their features. `settled` holds the given edges."""
        marks: dict[tuple[int, int], tuple[str, ...]] = dict.fromkeys(self._proposed(children), ())
        for a in children.tolist():
            if root is not None:
                marks.setdefault((a, root), ())
            for rank, (b, kind) in enumerate(self.spelt(a)):
                marks[a, b] = (kind, "shorter suffix") if rank else (kind,)
        child, parent = np.array(list(marks), np.int64).reshape(-1, 2).T
        lower, upper = self.rows[child], self.rows[parent]
        scored = (lower >= 0) & (upper >= 0) & (lower != upper) & ~self.borrowed[parent]
        odds, cosine = np.zeros((2, len(child)))
        if scored.any():
            odds[scored] = self._odds(lower[scored], upper[scored])
            cosine[scored] = self._cosines(lower[scored], upper[scored])
        spelt = np.array([bool(mark) for mark in marks.values()], bool)
        stems = [[word[:_STEM] for word in name.split() if len(word) >= _STEM] for name in self.names]
        modifiers = [set(found[:-1]) for found in stems]
        standing = scored * np.clip((odds - self._usual[parent]) / self._spread[parent], -2, 6)
        features = {
            "bias": np.ones(len(child)),
            "odds": np.clip(odds, -6, 8),
            "standing": standing * (~spelt & ~self.borrowed[child]),
            "borrowed standing": standing * (~spelt & self.borrowed[child]),
            "cosine": cosine,
            "category": scored * self._category()[parent],
            "against suffix": ~spelt & np.isin(child, child[spelt]),
            "shared stem": ~spelt & np.array([not modifiers[b].isdisjoint(stems[a]) for a, b in marks], bool),
        }
        for kind in ("word suffix", "letter suffix", "shorter suffix"):
            features[kind] = np.array([kind in mark for mark in marks.values()], bool)

        # A first pass gives each edge a score, from which a second sees the edges around it.
        above: dict[int, dict[int, float]] = defaultdict(dict)
        for (a, b), score in chain(
            zip(marks, _scores(features).tolist(), strict=True), ((e, 1.0) for e in settled)
        ):
            if score > _NOTICED:
                above[a][b] = score
        features["bypass"] = np.array(
            [sum(s * above[k].get(b, 0) for k, s in above[a].items()) for a, b in marks]
        )
        return child, parent, features

    def ranked(
        self, children: np.ndarray, root: int | None, settled: Sequence[tuple[int, int]]
    ) -> list[tuple[int, int, float]]:
        """Candidate edges with their scores, best first."""
        child, parent, features = self.features(children, root, settled)
        scores = _scores(features).round(4)
        order = np.lexsort((parent, child, -scores))
        return list(zip(child[order].tolist(), parent[order].tolist(), scores[order].tolist(), strict=True))
