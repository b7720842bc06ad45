"""Each lemma's votes for its hypernyms, from all their sources together.

They are a feature of `combined`, and the input of the dimensions that distilling.py adds to `mapped`. They
are computed for the lemmas that are asked about, since storing them would make a model a fifth larger.
"""

from functools import cached_property
from typing import TypedDict

import numpy as np
lazy from scipy import sparse

from w2h.io.folders import Part, require_keys, stored
from w2h.matrices import blocks
from w2h.scoring import spelling
from w2h.scoring.neighbourhood import Neighbourhood
from w2h.scoring.pair_matrices import SparsePairs, pruned, row_shares
from w2h.scoring.votes import Votes

_MIN_VOTE = 0.01  # a weaker total counts as none
INPUT_SCALE = 1 / 3  # of the votes' scores, as the inputs of a layer
_BLOCK_SIZE = 16384  # lemmas whose votes are pooled at a time


class VoteWeights(TypedDict):
    """What each source of votes weighs, beside a word's own mentions."""

    vector: float
    ending: float
    head: float  # one vote, for a phrase's head word
    letter_ending: float  # one vote, for the word that a compound ends in


def _as_matrix(votes: Votes, size: int) -> sparse.csr_array:
    rows, ranks = np.nonzero((votes.words >= 0) & (votes.strengths > 0))
    entries = (votes.strengths[rows, ranks], (rows, votes.words[rows, ranks]))
    return sparse.csr_array(entries, shape=(len(votes.words), size))


class PooledVotes:
    """The PairMatrix of log(1 + votes / _MIN_VOTE)."""

    def __init__(self, counts: SparsePairs, neighbourhood: Neighbourhood, weights: VoteWeights) -> None:
        self._counts = counts
        self._neighbourhood = neighbourhood
        self._weights = weights
        self.size = counts.size

    def _pool(self, lemmas: np.ndarray) -> sparse.csr_array:
        weights = self._weights
        totals = row_shares(self._counts.rows(lemmas), pseudocount=1)
        for name, weight in [("vector", weights["vector"]), ("ending", weights["ending"])]:
            totals += weight * _as_matrix(self._neighbourhood.votes_of(lemmas, name), self.size)
        inner = self._neighbourhood.inner[lemmas][:, [spelling.HEAD, spelling.LETTER_ENDING]]
        strengths = np.broadcast_to(
            np.array([weights["head"], weights["letter_ending"]], np.float32), inner.shape
        )
        totals += _as_matrix(Votes(inner, strengths), self.size)
        return (pruned(totals, _MIN_VOTE) * (1 / _MIN_VOTE)).log1p()  # SciPy's division gives float64

    def rows(self, lemmas: np.ndarray, hypernyms: np.ndarray | slice = slice(None)) -> sparse.csr_array:
        """Return the scores of each lemma with each of these hypernyms, or with every word."""
        parts = [self._pool(lemmas[block])[:, hypernyms] for block in blocks(len(lemmas), _BLOCK_SIZE)]
        return sparse.vstack(parts)

    def layer_inputs(self, lemmas: np.ndarray, categories: np.ndarray) -> sparse.csr_array:
        """Return each lemma's votes for the categories, then which category it is itself, and then a 1."""
        votes = INPUT_SCALE * self.rows(lemmas, categories)
        rows = np.flatnonzero(np.isin(lemmas, categories))
        columns = categories.searchsorted(lemmas[rows])
        identities = sparse.csr_array((np.ones(len(rows)), (rows, columns)), votes.shape, np.float32)
        ones = sparse.csr_array(np.ones((len(lemmas), 1), np.float32))
        return sparse.hstack([votes, identities, ones])

    def pairs(self, hyponyms: np.ndarray, hypernyms: np.ndarray) -> np.ndarray:
        if not len(hyponyms):  # SciPy returns a sparse array for an empty index
            return np.zeros(0, np.float32)
        lemmas, indexes = np.unique(hyponyms, return_inverse=True)
        return self.rows(lemmas)[indexes, hypernyms]

    def table(self, hyponyms: np.ndarray, hypernyms: np.ndarray) -> np.ndarray:
        return self.rows(hyponyms, hypernyms).toarray()

    def above(self, hyponym: int) -> np.ndarray:
        return self.rows(np.array([hyponym])).toarray()[0]

    @cached_property
    def _columns(self) -> sparse.csc_array:
        return self.rows(np.arange(self.size)).tocsc()

    def below(self, hypernym: int) -> np.ndarray:
        return self._columns[:, [hypernym]].toarray()[:, 0]


class VoteLayer(Part):
    """What `fit` stores of the pooled votes: how to pool them, and how to turn them into vectors."""

    weights: VoteWeights = stored("vote_weights")
    categories: np.ndarray = stored("vote_categories")  # rows, in ascending order
    layer: np.ndarray = stored("vote_layer")  # (2 · categories + 1, dim), for `PooledVotes.layer_inputs`

    def check(self) -> None:
        require_keys(self.weights, *VoteWeights.__required_keys__)
