"""Counts of 64-bit keys, in memory that grows with the distinct keys alone."""

import numpy as np


def summed(keys: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct keys in order, and the sum of each one's values."""
    distinct, place = np.unique(keys, return_inverse=True)
    return distinct, np.bincount(place, values, len(distinct)).astype(values.dtype)


class Tally:
    def __init__(self) -> None:
        self._keys = self._counts = np.zeros(0, np.int64)
        self._pending: list[np.ndarray] = []

    def add(self, keys: np.ndarray) -> None:
        self._pending.append(keys)
        if sum(map(len, self._pending)) > max(1 << 20, len(self._keys) // 4):
            self.totals()

    def totals(self) -> tuple[np.ndarray, np.ndarray]:
        """The distinct keys in order, and their counts."""
        if self._pending:
            fresh, counts = np.unique(np.concatenate(self._pending), return_counts=True)
            self._pending, at = [], np.searchsorted(self._keys, fresh)
            known = at < len(self._keys)
            known[known] = self._keys[at[known]] == fresh[known]
            self._counts[at[known]] += counts[known]
            self._keys = np.insert(self._keys, at[~known], fresh[~known])
            self._counts = np.insert(self._counts, at[~known], counts[~known])
        return self._keys, self._counts
