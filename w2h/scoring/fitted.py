"""What `fit` adds to a model: features of pairs of lemmas, and the weights of `combined` and `patterns`."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from w2h.compact import CompactMatrix
from w2h.corpus.mentions import unpack_pairs
from w2h.io.folders import Part, stored, stored_compactly
from w2h.scoring.pair_matrices import PairMatrix, Product, SparsePairs, Transposed


class Feature(NamedTuple):
    """A feature of a pair is `transform` of the pair's entry in `matrix`."""

    matrix: PairMatrix
    transform: Callable[[np.ndarray], np.ndarray]


FITTED_FEATURES = ("count", "svd", "map", "reverse count", "reverse svd", "reverse map", "similarity")
# By scorer: the features whose weights are learnt.
LEARNT_FEATURES = {
    "combined": ("count", "reverse count", "reverse svd", "map", "votes"),
    "patterns": ("count", "reverse count", "svd", "reverse svd"),
}


def compressed_entailment(scores: np.ndarray) -> np.ndarray:
    """Return values of ⧁, which are below 0 and have a long tail, on a logarithmic scale."""
    return -np.log1p(-scores)


def _reversed(feature: Feature) -> Feature:
    return Feature(Transposed(feature.matrix), feature.transform)


class Fitted(Part):
    """Keys and values make a SparsePairs. A left and a right, each (words, rank), make a Product."""

    count_keys: np.ndarray = stored("count_keys")  # the weighted mentions of each pair
    count_values: np.ndarray = stored("count_values")
    svd_left: CompactMatrix = stored_compactly("svd_left")  # the low-rank PPMI of those counts
    svd_right: CompactMatrix = stored_compactly("svd_right")
    network_right: CompactMatrix = stored_compactly("map_right")  # log σ(-X) of the network's output X
    similarity: CompactMatrix = stored_compactly("similarity")  # short unit vectors, for cosines
    weights: dict[str, dict[str, float]] = stored("weights")  # by scorer, then by feature

    def check(self) -> None:
        for scorer in LEARNT_FEATURES:
            if not np.isfinite(list(self.weights[scorer].values())).all():
                raise ValueError(f"the weights of {scorer} are not numbers")

    @cached_property
    def network_left(self) -> CompactMatrix:
        """σ(-X), which is the other factor of ⧁."""
        return self.network_right.exp()

    @cached_property
    def counts(self) -> SparsePairs:
        return SparsePairs(self.count_keys, self.count_values, len(self.network_right))

    def decode_all(self) -> None:
        """Make ready to score many pairs, at some cost in memory."""
        for matrix in (self.svd_left, self.svd_right, self.network_left, self.network_right, self.similarity):
            matrix.decode_all()

    def mapped_vectors(self, lemmas: np.ndarray) -> np.ndarray:
        """Return the network's output X for some lemmas, from its right factor, which is log σ(-X)."""
        log_unknown = self.network_right[lemmas].astype(float)
        known = np.maximum(-np.expm1(log_unknown), np.finfo(np.float32).tiny)
        return (np.log(known) - log_unknown).astype(np.float32)

    def uses_as_hypernym(self) -> np.ndarray:
        """Return each row's weighted mentions as a hypernym."""
        _, hypernyms = unpack_pairs(self.count_keys)
        return np.bincount(hypernyms, self.count_values, len(self.network_right))

    @cached_property
    def features(self) -> dict[str, Feature]:
        """The FITTED_FEATURES, by the names that the weights have and that `explain` shows."""
        count = Feature(self.counts, lambda counts: np.log1p(4 * counts))
        svd = Feature(Product(self.svd_left, self.svd_right), lambda ppmi: np.log1p(30 * np.maximum(0, ppmi)))
        mapped = Feature(Product(self.network_left, self.network_right), compressed_entailment)
        cosine = Feature(Product(self.similarity, self.similarity), np.asarray)
        return {
            "count": count,
            "svd": svd,
            "map": mapped,
            "reverse count": _reversed(count),
            "reverse svd": _reversed(svd),
            "reverse map": _reversed(mapped),
            "similarity": cosine,
        }
