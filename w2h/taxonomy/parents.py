"""Each term's likeliest direct parents among other terms, from the model's scores and from spelling."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from w2h.corpus.language import head_phrase
from w2h.entailment import sigmoid
from w2h.hierarchy.taxonomy import comparable
from w2h.matrices import blocks, unit
from w2h.model.pair_matrices import Product
from w2h.model.scorers import Scorer
from w2h.model.stored import StoredModel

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


def _reference(model: StoredModel, own: np.ndarray) -> np.ndarray:
    """A sample of the terms' rows. Too few are made up with the words most like them, then with any."""
    rng = np.random.default_rng(0)
    if not 0 < len(own) < _REFERENCE:
        return rng.permutation(own)[:_REFERENCE]
    others = np.setdiff1d(np.flatnonzero(model.lexicon.offered)[: 100 * _REFERENCE], own)
    others = others[np.argsort(-(model.directions.at(others) @ model.directions.at(own).T).max(axis=1))]
    near, far = np.split(others, [4 * len(own)])
    return np.concatenate([own, near, rng.permutation(far)])[:_REFERENCE]


class Parents:
    def __init__(self, model: StoredModel, terms: list[str], scorer: Scorer) -> None:
        self._model, self._scorer = model, scorer
        self.names = [comparable(term) for term in terms]
        self._places: dict[str, list[int]] = defaultdict(list)
        for at, name in enumerate(self.names):
            self._places[name].append(at)
        rows, self.borrowed, _ = model.lexicon.find_all(terms)
        self.rows = np.where(rows >= 0, model.lexicon.lemmas[rows], rows)
        self._own = np.flatnonzero((rows >= 0) & ~self.borrowed)  # terms with a vector of their own
        own = np.unique(self.rows[self._own])
        self._reference = _reference(model, own)
        self._usual, self._deviation = np.zeros(len(terms)), np.ones(len(terms))  # of a parent's odds
        self._scale = 1.0, 0.0
        if len(own):
            table = self._odds(scorer.table(self._reference, self.rows[self._own]))
            if not scorer.gives_odds:  # two deviations up is taken for even
                self._scale = 2 / (table.std() + 1e-9), table.mean() + 2 * table.std()
                table = self._scale[0] * (table - self._scale[1])
            self._usual[self._own], self._deviation[self._own] = table.mean(axis=0), table.std(axis=0) + 0.1

    def _odds(self, entries: np.ndarray) -> np.ndarray:
        gain, level = self._scale
        return entries if self._scorer.gives_odds else gain * (entries.astype(float) - level)

    def _proposed(self, children: np.ndarray) -> Iterator[tuple[int, int]]:
        children, top = children[self.rows[children] >= 0], min(CANDIDATES, len(self._own))
        standing, odds = WEIGHTS["standing"], WEIGHTS["odds"]
        gain = (standing / self._deviation[self._own]).astype(np.float32)
        for at in blocks(len(children), max(1, _CELLS // len(self._own))) if top and len(children) else []:
            lower, upper = self.rows[children[at]], self.rows[self._own]
            merit = self._odds(self._scorer.table(lower, upper)) * (gain + odds)
            merit = merit - gain * self._usual[self._own]
            merit[lower[:, None] == upper] = -np.inf
            for child, found in zip(children[at].tolist(), merit.argpartition(-top)[:, -top:], strict=True):
                yield from ((child, k) for k in self._own[found].tolist() if self.rows[k] != self.rows[child])

    def _cosines(self, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
        distinct, place = np.unique(np.append(lower, upper), return_inverse=True)
        shared = self._model.directions.at(self._reference).mean(axis=0)
        units = unit(self._model.directions.at(distinct) - shared)
        return Product(units, units).pairs(*place.reshape(2, -1))

    def _category(self) -> np.ndarray:
        fitted, lexicon = self._model.fitted, self._model.lexicon
        if not fitted:
            return np.zeros(len(self.rows))
        counts = np.bincount(lexicon.lemmas, lexicon.counts, len(lexicon))
        return np.log(_USUAL_USES * (fitted.uses_as_hypernym() + 0.1) / (counts + 20))[self.rows]

    def spelt(self, child: int) -> list[tuple[int, str]]:
        """The terms that this one's spelling points to, longest first, each with the way that it matches."""
        head = " ".join(head_phrase(self.names[child].split(), self._model.lexicon.function_words))
        found = []
        for start in range(head == self.names[child], len(head)):
            whole = start == 0 or head[start - 1] in " -"
            prefix = head[:start].rpartition(" ")[2]
            long_enough = len(head) - start >= _LEAST_SUFFIX and len(prefix) >= _LEAST_PREFIX
            if head[start:] in self._places and (whole or long_enough):
                found += [
                    (at, "word suffix" if whole else "letter suffix") for at in self._places[head[start:]]
                ]
        return found

    def features(
        self, children: np.ndarray, root: int | None = None, settled: Sequence[tuple[int, int]] = ()
    ) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
        """Candidate edges, as children and parents, and their features. `settled` holds the given edges."""
        marks: dict[tuple[int, int], tuple[str, ...]] = dict.fromkeys(self._proposed(children), ())
        for a in children.tolist():
            if root is not None:
                marks.setdefault((a, root), ())
            for b, match in (spelt_by := self.spelt(a)):
                marks[a, b] = (
                    (match,) if self.names[b] == self.names[spelt_by[0][0]] else (match, "shorter suffix")
                )
        child, parent = np.array(list(marks), np.int64).reshape(-1, 2).T
        lower, upper = self.rows[child], self.rows[parent]
        scored = (lower >= 0) & (upper >= 0) & (lower != upper) & ~self.borrowed[parent]
        odds, cosine = np.zeros((2, len(child)))
        if scored.any():
            odds[scored] = self._odds(self._scorer.pairs(lower[scored], upper[scored]))
            cosine[scored] = self._cosines(lower[scored], upper[scored])
        spelt = np.array([bool(mark) for mark in marks.values()], bool)
        stems = [[word[:_STEM] for word in name.split() if len(word) >= _STEM] for name in self.names]
        modifiers = [set(found[:-1]) for found in stems]
        standing = scored * np.clip((odds - self._usual[parent]) / self._deviation[parent], -2, 6)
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
        for match in ("word suffix", "letter suffix", "shorter suffix"):
            features[match] = np.array([match in mark for mark in marks.values()], bool)

        # A first pass gives each edge a score, from which a second sees the edges around it.
        above: dict[int, dict[int, float]] = defaultdict(dict)
        first_pass = zip(marks, _scores(features).tolist(), strict=True)
        for (a, b), score in chain(first_pass, ((edge, 1.0) for edge in settled)):
            if score > _NOTICED:
                above[a][b] = score
        bypass = [sum(s * above[k].get(b, 0) for k, s in above[a].items()) for a, b in marks]
        features["bypass"] = np.array(bypass)
        return child, parent, features

    def ranked(
        self, children: np.ndarray, root: int | None, settled: Sequence[tuple[int, int]]
    ) -> list[tuple[int, int, float]]:
        """Candidate edges with their scores, best first."""
        child, parent, features = self.features(children, root, settled)
        scores = _scores(features).round(4)
        order = np.lexsort((parent, child, -scores))
        return list(zip(child[order].tolist(), parent[order].tolist(), scores[order].tolist(), strict=True))
