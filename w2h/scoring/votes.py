"""Votes for hypernyms: for each of many terms, a short list of words with a strength for each."""

from typing import NamedTuple

import numpy as np

from w2h.matrices import widened
from w2h.search import MISSING

NOBODY = MISSING  # stands for a word in a list that is not full
_FIXED_POINT = 1 << 24  # strengths are multiplied by this, to be sorted and summed as integers
_HALF_BITS = 32  # of an int64, which holds a word in one half and a strength in the other


def _rows_of(matrix: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return `matrix[rows]`. `take` is four times as fast, but it would first copy the whole of a view."""
    return matrix.take(rows, axis=0) if matrix.flags.c_contiguous else matrix[rows]


class Votes(NamedTuple):
    """Both arrays are (terms, list length). A list has its strongest word first, and NOBODY at the end."""

    words: np.ndarray  # rows of the vocabulary
    strengths: np.ndarray

    def take(self, rows: np.ndarray) -> Votes:
        """Return a copy of the lists of these terms. Where a row is NOBODY, all the strengths are 0."""
        strengths = widened(_rows_of(self.strengths, rows))
        strengths[rows < 0] = 0
        return Votes(_rows_of(self.words, rows), strengths)

    def first(self, size: int | None) -> Votes:
        """Return a view of the first `size` words of each list."""
        return Votes(self.words[:, :size], self.strengths[:, :size])

    def strength_of(self, words: np.ndarray) -> np.ndarray:
        """Return the strength of `words[i]` in list i, or 0 where it is absent."""
        matches = np.flatnonzero(self.words == words.astype(self.words.dtype)[:, None])
        lists, ranks = np.divmod(matches, self.words.shape[1])
        return np.bincount(lists, self.strengths[lists, ranks], len(words)).astype(np.float32)

    def passed_on(self, lists: Votes, size: int) -> Votes:
        """Return the `size` words that get most votes when each word here votes for its own row of `lists`.

        A vote is the product of the two strengths. So if these are each term's neighbours, and `lists` are
        every word's hypernyms, the result is the hypernyms of each term's neighbours.
        """
        second_hand = lists.take(self.words.ravel())
        strengths = second_hand.strengths * self.strengths.reshape(-1, 1)
        shape = (len(self.words), self.words.shape[1] * lists.words.shape[1])
        return strongest(second_hand.words.reshape(shape), strengths.reshape(shape), size)


def _pack(high: np.ndarray, low: np.ndarray) -> np.ndarray:
    return (high << _HALF_BITS) | low


def _unpack(packed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return packed >> _HALF_BITS, packed & ((1 << _HALF_BITS) - 1)


def _run_totals(keys: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return the sum of the values of each run of equal keys in a row, at the run's end, and 0 elsewhere."""
    is_run_end = np.diff(keys, append=-1) != 0
    totals = values.cumsum(axis=1)
    totals *= is_run_end
    totals[:, 1:] -= np.maximum.accumulate(totals, axis=1)[:, :-1]
    return np.maximum(totals, 0)


def strongest(words: np.ndarray, strengths: np.ndarray, size: int) -> Votes:
    """Return each row's `size` words with the largest total strength. A word may occur in a row many times.

    A word and its strength are packed in one integer, so that a plain sort carries both along.
    """
    keys = words.astype(np.int64) + 1  # NOBODY becomes 0, as the padding is
    amounts = (strengths.astype(np.float32) * _FIXED_POINT).astype(np.int64)
    padding = max(0, size - words.shape[1])
    by_word = np.sort(np.pad(_pack(keys, amounts), [(0, 0), (padding, 0)]))
    keys, amounts = _unpack(by_word)

    totals = _run_totals(keys, amounts) * (keys > 0)
    by_total = np.sort(_pack(totals, keys))[:, ::-1]
    totals, keys = _unpack(by_total[:, :size])
    winners = np.where(totals, keys - 1, NOBODY)
    return Votes(winners.astype(np.int32), (totals / _FIXED_POINT).astype(np.float32))


def merged(lists: list[Votes], size: int) -> Votes:
    """Return each term's `size` words with the largest total strength over several lists."""
    words = np.hstack([votes.words for votes in lists])
    strengths = np.hstack([votes.strengths for votes in lists])
    return strongest(words, strengths, size)
