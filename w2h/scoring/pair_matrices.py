"""Matrices with a row for each hyponym and a column for each hypernym, which are too large to write out."""

from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
lazy from scipy.sparse import csr_array, diags_array

from w2h.compact import Matrix
from w2h.corpus.mentions import ROW_BITS, pack_pairs, unpack_pairs
from w2h.matrices import blocks

_MIN_SHARE = 0.01  # of its row; a smaller entry is dropped before matrices are multiplied


def with_values(matrix: csr_array, values: np.ndarray) -> csr_array:
    """Return a copy of the matrix with other values in its entries. Those that are now 0 are dropped."""
    result = csr_array((values, matrix.indices, matrix.indptr), matrix.shape, np.float32, copy=True)
    result.eliminate_zeros()
    return result


def pruned(matrix: csr_array, minimum: float) -> csr_array:
    """Return the matrix without its entries below `minimum`."""
    return with_values(matrix, np.where(matrix.data >= minimum, matrix.data, 0))


def row_shares(matrix: csr_array, pseudocount: float) -> csr_array:
    """Return each row divided by its sum. The pseudocount, added to the sum, keeps a thin row small."""
    return pruned(diags_array(1 / (matrix.sum(axis=1) + pseudocount)) @ matrix, _MIN_SHARE)


class PairMatrix(Protocol):
    """Four ways to read a matrix M. Words are given as rows of the vocabulary."""

    def pairs(self, hyponyms: np.ndarray, hypernyms: np.ndarray) -> np.ndarray:
        """Return M[hyponyms[i], hypernyms[i]] for each i."""

    def table(self, hyponyms: np.ndarray, hypernyms: np.ndarray) -> np.ndarray:
        """Return the entries of each hyponym with each hypernym: (hyponyms, hypernyms)."""

    def above(self, hyponym: int) -> np.ndarray:
        """Return M[hyponym, :], which has every word as the hypernym."""

    def below(self, hypernym: int) -> np.ndarray:
        """Return M[:, hypernym], which has every word as the hyponym."""


class Product(NamedTuple):
    """The PairMatrix `left @ right.T`. Both factors are (words, rank)."""

    left: Matrix
    right: Matrix

    def pairs(self, hyponyms: np.ndarray, hypernyms: np.ndarray) -> np.ndarray:
        products = []
        for block in blocks(len(hyponyms)):
            products.append(np.einsum("ij,ij->i", self.left[hyponyms[block]], self.right[hypernyms[block]]))
        return np.concatenate(products)

    def table(self, hyponyms: np.ndarray, hypernyms: np.ndarray) -> np.ndarray:
        return self.left[hyponyms] @ self.right[hypernyms].T

    def above(self, hyponym: int) -> np.ndarray:
        return self.right @ self.left[hyponym]

    def below(self, hypernym: int) -> np.ndarray:
        return self.left @ self.right[hypernym]


class SparsePairs:
    """A sparse PairMatrix, read straight from the stored arrays: sorted `pack_pairs` keys, and their values.

    It is not a SciPy matrix because importing scipy.sparse adds about 30% to the CPU time of a query such as
    `w2h hypernyms cat`. Only `rows` and `table`, which such a query does not call, use SciPy.
    """

    def __init__(self, keys: np.ndarray, values: np.ndarray, size: int) -> None:
        self._keys = keys
        self._values = values
        self.size = size

    @cached_property
    def _columns(self) -> np.ndarray:
        _, columns = unpack_pairs(self._keys)
        return columns.astype(np.int32)

    def _row_starts(self, rows: np.ndarray) -> np.ndarray:
        """Return the index of each row's first entry, as in a CSR matrix's `indptr`."""
        return self._keys.searchsorted(rows << ROW_BITS)

    def pairs(self, hyponyms: np.ndarray, hypernyms: np.ndarray) -> np.ndarray:
        values = np.zeros(len(hyponyms), np.float32)
        if len(self._keys):
            keys = pack_pairs(hyponyms, hypernyms)
            order = np.argsort(keys)  # look-ups in sorted order stay in the processor's cache
            keys = keys[order]
            indexes = np.minimum(self._keys.searchsorted(keys), len(self._keys) - 1)
            values[order] = np.where(self._keys[indexes] == keys, self._values[indexes], 0)
        return values

    @cached_property
    def _matrix(self) -> csr_array:
        starts = self._row_starts(np.arange(self.size + 1))
        return csr_array((self._values, self._columns, starts), shape=(self.size, self.size))

    def rows(self, hyponyms: np.ndarray) -> csr_array:
        return self._matrix[hyponyms]

    def table(self, hyponyms: np.ndarray, hypernyms: np.ndarray) -> np.ndarray:
        return self.rows(hyponyms)[:, hypernyms].toarray()

    def above(self, hyponym: int) -> np.ndarray:
        start, stop = self._row_starts(np.array([hyponym, hyponym + 1], np.int64))
        _, hypernyms = unpack_pairs(self._keys[start:stop])
        row = np.zeros(self.size, np.float32)
        row[hypernyms] = self._values[start:stop]
        return row

    def below(self, hypernym: int) -> np.ndarray:
        indexes = np.flatnonzero(self._columns == hypernym)
        hyponyms, _ = unpack_pairs(self._keys[indexes])
        column = np.zeros(self.size, np.float32)
        column[hyponyms] = self._values[indexes]
        return column


class Transposed(NamedTuple):
    """A PairMatrix with the roles of hyponym and hypernym swapped."""

    matrix: PairMatrix

    def pairs(self, hyponyms: np.ndarray, hypernyms: np.ndarray) -> np.ndarray:
        return self.matrix.pairs(hypernyms, hyponyms)

    def table(self, hyponyms: np.ndarray, hypernyms: np.ndarray) -> np.ndarray:
        return self.matrix.table(hypernyms, hyponyms).T

    def above(self, hyponym: int) -> np.ndarray:
        return self.matrix.below(hyponym)

    def below(self, hypernym: int) -> np.ndarray:
        return self.matrix.above(hypernym)
