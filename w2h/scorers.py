"""The scorers: `entail` (the paper's), `mapped`, `patterns` and `combined`.

Each scores rows against rows. EVERY on one side stands for the whole vocabulary, which is how search works.
"""

from collections.abc import Callable, Mapping
from functools import cached_property, reduce

import numpy as np

from w2h.corpus import MAX_VOCABULARY, ROW_BITS, pack_pairs
from w2h.entailment import as_hypernym, as_hyponym, sigmoid
from w2h.errors import SettingsError
from w2h.map_inputs import map_inputs
from w2h.model import StoredModel
from w2h.network import Network

EVERY = slice(None)
OPERATORS = ("entail", "mapped")  # the scorers that are ⧁ itself; the others give log-odds
Rows = np.ndarray | slice
PATTERN_FEATURES = ("count", "reverse count", "svd", "reverse svd")
FEATURES = (*PATTERN_FEATURES, "siblings' hypernyms", "map", "reverse map", "similarity")
FITTED = (
    *("count_keys", "count_values", "spread_keys", "spread_values"),
    *("svd_left", "svd_right", "map_left", "map_right", "similarity", "noun", "concept"),
)
_BLOCK = 1024  # rows at a time, so that they stay in the cache


def blocks(size: int, length: int = _BLOCK) -> list[slice]:
    return [slice(start, start + length) for start in range(0, max(1, size), length)]


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + np.float32(1e-9))


def products(left: np.ndarray, right: np.ndarray, first: Rows, second: Rows) -> np.ndarray:
    """left[first] · right[second], pair by pair; or, for a column of rows and a row of them, as a table."""
    if isinstance(first, slice):
        return left @ right[second][0]
    if isinstance(second, slice):
        return right @ left[first][0]
    if first.ndim == 2:
        return left[first[:, 0]] @ right[second[0]].T
    parts = [
        np.einsum("ij,ij->i", left.take(first[at], 0), right.take(second[at], 0)) for at in blocks(len(first))
    ]
    return np.concatenate(parts)


class _Table:
    """A sparse matrix as sorted pair keys and their values."""

    def __init__(self, keys: np.ndarray, values: np.ndarray, size: int) -> None:
        self._keys, self._values, self._size = keys, values, size

    @cached_property
    def _columns(self) -> np.ndarray:
        return (self._keys & (MAX_VOCABULARY - 1)).astype(np.int32)

    def __call__(self, first: Rows, second: Rows) -> np.ndarray:
        if isinstance(first, slice) or isinstance(second, slice):
            return self._line(first, second)
        if first.ndim == 2:
            from scipy.sparse import csr_array

            starts = np.searchsorted(self._keys, np.arange(self._size + 1) << ROW_BITS)
            matrix = csr_array((self._values, self._columns, starts), shape=(self._size, self._size))
            return matrix[first[:, 0]][:, second[0]].toarray()
        wanted, found = pack_pairs(first, second), np.zeros(len(first), np.float32)
        if len(self._keys):
            order = np.argsort(wanted)  # sorted look-ups stay in the cache
            at = np.minimum(np.searchsorted(self._keys, wanted[order]), len(self._keys) - 1)
            found[order] = self._values[at] * (self._keys[at] == wanted[order])
        return found

    def _line(self, first: Rows, second: Rows) -> np.ndarray:
        line = np.zeros(self._size, np.float32)
        if isinstance(first, slice):
            at = np.flatnonzero(self._columns == second)
            line[self._keys[at] >> ROW_BITS] = self._values[at]
        else:
            at = np.arange(*np.searchsorted(self._keys, (int(first[0]) + np.arange(2)) << ROW_BITS))
            line[self._keys[at] & (MAX_VOCABULARY - 1)] = self._values[at]
        return line


class Features:
    """What `combined` and `patterns` weigh, for pairs of lemmas."""

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._arrays, size = arrays, len(arrays["svd_left"])
        self._counts, self._spread = (
            _Table(arrays[f"{n}_keys"], arrays[f"{n}_values"], size) for n in ("count", "spread")
        )

    def _one(self, name: str, first: Rows, second: Rows) -> np.ndarray:
        arrays = self._arrays
        match name.split(" ", 1):
            case ["reverse", other]:
                if isinstance(first, np.ndarray) and isinstance(second, np.ndarray) and first.ndim == 2:
                    return self._one(other, second.T, first.T).T
                return self._one(other, second, first)
            case ["count"]:
                return np.log1p(4 * self._counts(first, second))
            case ["svd"]:
                return np.log1p(
                    30 * np.maximum(0, products(arrays["svd_left"], arrays["svd_right"], first, second))
                )
            case ["map"]:
                return -np.log1p(-products(arrays["map_left"], arrays["map_right"], first, second))
            case ["noun" | "concept"]:  # of the hypernym alone
                return arrays[name][second]
            case ["similarity"]:
                return products(arrays["similarity"], arrays["similarity"], first, second)
        return np.log1p(300 * self._spread(first, second))

    def weighed(self, first: Rows, second: Rows, weights: dict[str, float]) -> dict[str, np.ndarray]:
        """What each feature adds to the log-odds."""
        features = self.of_pairs(first, second, tuple(name for name in weights if name != "bias"))
        parts = {
            name: weight * features.get(name, np.ones(1, np.float32)) for name, weight in weights.items()
        }
        if "concept" in parts:  # it chooses among likely hypernyms, and must not lift an unlikely one
            concept = parts.pop("concept")
            parts["concept"] = concept * sigmoid(reduce(np.add, parts.values()) - 1)
        return parts

    def of_pairs(self, first: Rows, second: Rows, names: tuple[str, ...]) -> dict[str, np.ndarray]:
        return {name: self._one(name, first, second) for name in names}


class ScoringModel(StoredModel):
    """A stored model with its scorers."""

    @property
    def scorers(self) -> list[str]:
        """The scorers that this model has, its default first."""
        found = [*self.meta.get("weights", ()), *["mapped"] * ("mapped_layer0" in self.arrays), "entail"]
        return list(dict.fromkeys([self.meta["scorer"], *found]))

    def scorer(self, name: str | None) -> str:
        if name is not None and name not in self.scorers:
            raise SettingsError(f"{self.path} has the scorers {', '.join(self.scorers)}, not {name!r}")
        return name or self.scorers[0]

    @cached_property
    def _features(self) -> Features:
        return Features(self.arrays)

    @cached_property
    def _whole_factors(self) -> dict[tuple, np.ndarray]:
        return {}

    def _mapped_at(self, rows: np.ndarray) -> np.ndarray:
        """A map reads the vectors as they were when it was fitted, raw or not."""
        inputs = map_inputs(self, self.lemmas[rows], self.meta["map"]["raw"])
        return Network.stored(self.arrays, "mapped")(inputs)

    def _factor(
        self, scorer: str, role: Callable[[np.ndarray], np.ndarray], rows: Rows
    ) -> tuple[np.ndarray, Rows]:
        """A factor of ⧁ for the distinct rows, and where each of `rows` is in it."""
        vectors = self._mapped_at if scorer == "mapped" else self.vectors_at

        def compute(chosen: np.ndarray) -> np.ndarray:
            return np.concatenate([role(vectors(chosen[at])) for at in blocks(len(chosen))])

        if isinstance(rows, slice):
            if (scorer, role) not in self._whole_factors:
                self._whole_factors[scorer, role] = compute(np.arange(len(self)))
            return self._whole_factors[scorer, role], EVERY
        distinct, place = np.unique(rows, return_inverse=True)
        return compute(distinct), place.reshape(rows.shape)

    def parts(self, hyponyms: Rows, hypernyms: Rows, scorer: str) -> dict[str, np.ndarray]:
        """What each feature adds to the log-odds of `combined` or `patterns`."""
        weights = self.meta["weights"][scorer]
        first, second = (
            rows if isinstance(rows, slice) else self.lemmas[rows] for rows in (hyponyms, hypernyms)
        )
        return self._features.weighed(first, second, weights)

    def log_odds(self, hyponyms: Rows, hypernyms: Rows, scorer: str) -> np.ndarray:
        odds = reduce(np.add, self.parts(hyponyms, hypernyms, scorer).values())
        return odds.take(self.lemmas) if slice in (type(hyponyms), type(hypernyms)) else odds

    def score_rows(self, hyponyms: Rows, hypernyms: Rows, scorer: str) -> np.ndarray:
        """Two lists of rows pair by pair, one row against EVERY, or a column against a row as a table."""
        if scorer in OPERATORS:
            left, first = self._factor(scorer, as_hyponym, hyponyms)
            right, second = self._factor(scorer, as_hypernym, hypernyms)
            return products(left, right, first, second).astype(float)
        return sigmoid(self.log_odds(hyponyms, hypernyms, scorer).astype(float))

    def score_found(
        self,
        hyponyms: tuple[np.ndarray, np.ndarray],
        hypernyms: tuple[np.ndarray, np.ndarray],
        scorer: str | None,
    ) -> np.ndarray:
        """The scores of what `find_all` returned; NaN where a word is unknown."""
        scorer, known = self.scorer(scorer), (hyponyms[0] >= 0) & (hypernyms[0] >= 0)
        scores = np.full(len(known), np.nan)
        scores[known] = self.score_rows(hyponyms[0][known], hypernyms[0][known], scorer)
        if scorer not in OPERATORS:  # a word is no kind of itself, but a phrase is a kind of its head
            same = known & (self.lemmas[hyponyms[0]] == self.lemmas[hypernyms[0]])
            scores[same] = (hyponyms[1] & ~hypernyms[1])[same]
        return scores
