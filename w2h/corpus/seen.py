"""How often each key of a stream has come before."""

import numpy as np

from w2h.native.jit import jit

MIX = np.uint64(0x9E3779B97F4A7C15)  # for multiplicative hashing


@jit
def _count(table: np.ndarray, keys: np.ndarray, times: np.ndarray) -> np.ndarray:
    """`table` has rows of (key, count), and a count of 0 marks a free one."""
    before = np.empty(len(keys), np.int64)
    for k, key in enumerate(keys):
        at = np.int64(np.uint64(key) * MIX >> np.uint64(32)) & (len(table) - 1)
        while table[at, 1] and table[at, 0] != key:
            at = (at + 1) & (len(table) - 1)
        before[k] = table[at, 1]
        table[at, 0], table[at, 1] = key, before[k] + times[k]
    return before


class Seen:
    def __init__(self) -> None:
        self._table, self._size = np.zeros((1, 2), np.int64), 0

    def before(self, keys: np.ndarray) -> np.ndarray:
        """Count these keys, in order."""
        if 3 * (self._size + len(keys)) >= 2 * len(self._table):
            old = np.ascontiguousarray(self._table[self._table[:, 1] > 0].T)
            self._table = np.zeros((2 << (self._size + len(keys)).bit_length(), 2), np.int64)
            _count(self._table, *old)
        found = _count(self._table, np.ascontiguousarray(keys, np.int64), np.ones(len(keys), np.int64))
        self._size += int(np.count_nonzero(found == 0))
        return found
