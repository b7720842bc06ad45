"""The scorers: `entail` (the paper's) and `mapped`, which are ⧁ itself, and `patterns` and `combined`."""

from collections.abc import Callable
from functools import cached_property, reduce

import numpy as np

from w2h.entailment import as_hypernym, as_hyponym, sigmoid
from w2h.matrices import blocks
from w2h.model.fitted import TIE_BREAKS, Fitted
from w2h.model.pair_matrices import PairMatrix, Product


class Operator:
    """A PairMatrix of ⧁ on the vectors that a function gives for some rows."""

    gives_odds = False

    def __init__(self, vectors: Callable[[np.ndarray], np.ndarray], size: int) -> None:
        self._vectors, self._size = vectors, size

    def _factor(self, role: Callable[[np.ndarray], np.ndarray], rows: np.ndarray) -> np.ndarray:
        return np.concatenate([role(self._vectors(rows[at])) for at in blocks(len(rows))])

    @cached_property
    def _all_hyponyms(self) -> np.ndarray:
        return self._factor(as_hyponym, np.arange(self._size))

    @cached_property
    def _all_hypernyms(self) -> np.ndarray:
        return self._factor(as_hypernym, np.arange(self._size))

    def pairs(self, hyponyms: np.ndarray, hypernyms: np.ndarray) -> np.ndarray:
        (lower, first), (upper, second) = (np.unique(r, return_inverse=True) for r in (hyponyms, hypernyms))
        return Product(self._factor(as_hyponym, lower), self._factor(as_hypernym, upper)).pairs(first, second)

    def table(self, hyponyms: np.ndarray, hypernyms: np.ndarray) -> np.ndarray:
        return self._factor(as_hyponym, hyponyms) @ self._factor(as_hypernym, hypernyms).T

    def above(self, hyponym: int) -> np.ndarray:
        return self._all_hypernyms @ self._factor(as_hyponym, np.array([hyponym]))[0]

    def below(self, hypernym: int) -> np.ndarray:
        return self._all_hyponyms @ self._factor(as_hypernym, np.array([hypernym]))[0]

    def as_scores(self, entries: np.ndarray) -> np.ndarray:
        return entries.astype(float)


class Weighted:
    """A PairMatrix of log-odds: the weighted sum of the fitted features of the words' lemmas."""

    gives_odds = True

    def __init__(self, fitted: Fitted, name: str, lemmas: np.ndarray) -> None:
        self._fitted, self._weights, self._lemmas = fitted, fitted.weights[name], lemmas

    def _shares(self, entries: Callable[[PairMatrix], np.ndarray]) -> dict[str, np.ndarray]:
        shares = {"bias": self._weights["bias"] * np.ones(1, np.float32)}
        for name in (name for name in self._weights if name != "bias"):
            matrix, curve = self._fitted.features[name]
            shares[name] = self._weights[name] * curve(entries(matrix))
        later = {name: shares.pop(name) for name in TIE_BREAKS if name in shares}
        odds = reduce(np.add, shares.values())
        for name, share in later.items():
            middle, steepness = TIE_BREAKS[name]
            shares[name] = share * sigmoid(steepness * (odds - middle))
        return shares

    def _odds(self, entries: Callable[[PairMatrix], np.ndarray]) -> np.ndarray:
        return reduce(np.add, self._shares(entries).values())

    def shares(self, hyponyms: np.ndarray, hypernyms: np.ndarray) -> dict[str, np.ndarray]:
        """What each feature adds to the log-odds of some pairs."""
        return self._shares(lambda matrix: matrix.pairs(self._lemmas[hyponyms], self._lemmas[hypernyms]))

    def pairs(self, hyponyms: np.ndarray, hypernyms: np.ndarray) -> np.ndarray:
        return reduce(np.add, self.shares(hyponyms, hypernyms).values())

    def table(self, hyponyms: np.ndarray, hypernyms: np.ndarray) -> np.ndarray:
        return self._odds(lambda matrix: matrix.table(self._lemmas[hyponyms], self._lemmas[hypernyms]))

    def above(self, hyponym: int) -> np.ndarray:
        return self._odds(lambda matrix: matrix.above(self._lemmas[hyponym])).take(self._lemmas)

    def below(self, hypernym: int) -> np.ndarray:
        return self._odds(lambda matrix: matrix.below(self._lemmas[hypernym])).take(self._lemmas)

    def as_scores(self, entries: np.ndarray) -> np.ndarray:
        return sigmoid(entries.astype(float))


Scorer = Operator | Weighted
