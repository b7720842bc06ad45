"""Weighted counts of the mined pairs, and smoothed forms of those counts.

Every matrix here is sparse, (words, words). Two words are siblings if they stand side by side in a list, as
in "cats, dogs and horses".
"""

import math

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.utils.extmath import randomized_svd

from w2h.compact import CompactMatrix
from w2h.corpus.mentions import FLAG_BITS, MAX_PATTERNS, PROPER, SHARDS, Mentions, pack_pairs, unpack_pairs
from w2h.scoring.pair_matrices import pruned, row_shares, with_values

_MAX_SAMPLE = 200_000  # mentions on which the model of their reliability is fitted
_FULL_WEIGHT_PERCENTILE = 90  # of reliability; a mention above it has the weight 1
_NAME_WEIGHT = 0.25  # "Michael Fox is an actor" says little about foxes

_SVD_RANK = 48
_SVD_ITERATIONS = 4
_MAX_SIBLING_COUNT = 0.3  # two words with more weighted mentions as a pair are not siblings
_DIRECTION_PSEUDOCOUNT = 0.1  # smooths the share of a pair's mentions that are in this direction
_MIN_LINK_WEIGHT = 0.15  # of a pair that is a link in a chain of two
_CHAIN_WEIGHT = 0.5  # of a chain of two, beside a pair that was mentioned


def _group_totals(keys: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return, for each entry, the sum of the values of all the entries with its key."""
    _, groups = np.unique(keys, return_inverse=True)
    return np.bincount(groups, values)[groups]


def _is_confirmed(mentions: Mentions) -> np.ndarray:
    """Return whether each mention's pair is also given by another pattern, in another shard of documents."""
    pair = pack_pairs(mentions.hyponym, mentions.hypernym)
    pair_and_pattern = pair * MAX_PATTERNS + mentions.pattern
    total = _group_totals(pair, mentions.times)
    same_pattern = _group_totals(pair_and_pattern, mentions.times)
    same_shard = _group_totals(pair * SHARDS + mentions.shard, mentions.times)
    same_both = _group_totals(pair_and_pattern * SHARDS + mentions.shard, mentions.times)
    return total - same_pattern - same_shard + same_both > 0


def _confirmation_log_odds(mentions: Mentions) -> np.ndarray:
    """Return what each mention's pattern and flags add to the log-odds that it is confirmed.

    The regression also sees how often each word is mentioned, so a pattern gains nothing from common words.
    """
    size = len(mentions.pattern)
    sample = slice(None, None, math.ceil(size / _MAX_SAMPLE))
    labels = _is_confirmed(mentions)[sample]
    if labels.all() or not labels.any():
        return np.zeros(size)
    log_frequencies = [
        np.log(np.bincount(words, mentions.times)[words[sample], None])
        for words in (mentions.hyponym, mentions.hypernym)
    ]
    flags = (mentions.flags[:, None] >> np.arange(FLAG_BITS)) & 1
    one_hot_patterns = np.eye(mentions.pattern.max() + 1)[mentions.pattern[sample]]
    table = np.hstack([*log_frequencies, flags[sample], one_hot_patterns])
    regression = LogisticRegression(solver="newton-cholesky").fit(table, labels)
    flag_weights, pattern_weights = np.split(regression.coef_[0, len(log_frequencies) :], [FLAG_BITS])
    return flags @ flag_weights + pattern_weights[mentions.pattern]


def mention_weights(mentions: Mentions) -> np.ndarray:
    """Return each mention's reliability, from 0 to 1: high if mentions like it tend to be confirmed."""
    log_odds = _confirmation_log_odds(mentions)
    weights = np.minimum(1, np.exp(2 * (log_odds - np.percentile(log_odds, _FULL_WEIGHT_PERCENTILE))))
    return weights * np.where(mentions.flags & PROPER, _NAME_WEIGHT, 1)


def coordination_counts(siblings: np.ndarray, size: int) -> sparse.csr_array:
    """Return how often two words stand side by side in a list, in either order, from `Mined.siblings`."""
    keys, times = siblings
    counts = sparse.csr_array((times.astype(np.float32), unpack_pairs(keys)), shape=(size, size))
    return counts + counts.T


def training_weights(counts: sparse.csr_array) -> sparse.csr_array:
    """Return each pair's weight as an example: next to 0 for one weak mention, and √count for many."""
    return with_values(counts, counts.data.astype(float) ** 3 / (1 + counts.data) ** 2.5)


def keys_and_values(matrix: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Return the arrays of the matrix as a SparsePairs. Its indices are sorted in place."""
    matrix.sort_indices()
    entries = matrix.tocoo()
    return pack_pairs(entries.row, entries.col), entries.data


class PairCounts:
    """The counts from some mentions.

    `counts` has the weighted mentions, by hyponym and hypernym. `siblings` is `coordinations` without the
    pairs in which one word is called a kind of the other.
    """

    def __init__(self, mentions: Mentions, weights: np.ndarray, coordinations: sparse.csr_array) -> None:
        values = (weights * mentions.times).astype(np.float32)
        pairs = (mentions.hyponym, mentions.hypernym)
        self.counts = sparse.csr_array((values, pairs), shape=coordinations.shape)
        is_hyponymy = (self.counts + self.counts.T) > _MAX_SIBLING_COUNT
        self.siblings = coordinations - coordinations * is_hyponymy

    def positives(self) -> sparse.csr_array:
        """Return the weights of the pairs that the network should predict.

        A pair weighs less if it is also seen reversed. Chains are added: cat → mammal and mammal → animal
        give cat → animal.
        """
        entries = self.counts.tocoo()
        forward = entries.data
        backward = self.counts[entries.col, entries.row]
        forward_shares = (forward + _DIRECTION_PSEUDOCOUNT) / (forward + backward + _DIRECTION_PSEUDOCOUNT)
        weights = training_weights(self.counts) * with_values(self.counts, forward_shares)
        links = pruned(weights, _MIN_LINK_WEIGHT)
        return weights + (_CHAIN_WEIGHT * links) @ row_shares(links, pseudocount=1)

    def _ppmi(self) -> sparse.csr_array:
        """Return the positive pointwise mutual information, scaled down for counts under 1."""
        entries = self.counts.tocoo()
        margins = self.counts.sum(axis=1)[entries.row] * self.counts.sum(axis=0)[entries.col]
        expected = margins / entries.data.sum()
        pmi = np.log(entries.data / expected)
        return with_values(self.counts, np.maximum(0, pmi) * np.minimum(1, entries.data))

    def svd_factors(self, seed: int) -> tuple[CompactMatrix, CompactMatrix]:
        """Return two factors, each (words, rank), whose product is the low-rank PPMI (Roller et al. 2018)."""
        hyponyms, hypernyms = map(np.unique, self.counts.nonzero())
        rank = min(_SVD_RANK, len(hyponyms), len(hypernyms))
        ppmi = self._ppmi()[hyponyms][:, hypernyms]
        u, singular_values, vt = randomized_svd(ppmi, rank, n_iter=_SVD_ITERATIONS, random_state=seed % 2**32)
        size = self.counts.shape[0]
        left = CompactMatrix.of_rows(u * singular_values, hyponyms, size)
        right = CompactMatrix.of_rows(vt.T, hypernyms, size)
        return left, right
