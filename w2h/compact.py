"""How a model's large matrices are stored: in half precision, and without their rows of zeros."""

from collections.abc import Callable
from typing import Self

import numpy as np

from w2h.matrices import blocks, widened


def places_of(rows: np.ndarray, size: int) -> np.ndarray:
    """Return where each of `size` rows is stored, if only `rows` are. Place 0 stands for all the rest."""
    places = np.zeros(size, np.int32)
    places[rows] = np.arange(1, len(rows) + 1)
    return places


class CompactMatrix:
    """A matrix whose row i is `values[places[i]]`, or `values[i]` if there are no places.

    Indexing it gives an ordinary float32 array. Only the rows that are asked for are decoded, so one query is
    quick in any vocabulary.
    """

    def __init__(
        self,
        values: np.ndarray,
        places: np.ndarray | None = None,
        decode: Callable[[np.ndarray], np.ndarray] = widened,
    ) -> None:
        self.values = values
        self.places = places
        self._decode = decode
        self._decoded: np.ndarray | None = None

    @classmethod
    def of_rows(cls, values: np.ndarray, rows: np.ndarray, size: int) -> Self:
        """Return the matrix of `size` rows that has `values` in `rows`, and zeros everywhere else."""
        return cls(np.pad(values.astype(np.float16), [(1, 0), (0, 0)]), places_of(rows, size))

    def exp(self) -> Self:
        """Return the matrix of e to the power of each entry. It shares this one's values."""
        return type(self)(self.values, self.places, lambda values: np.exp(self._decode(values)))

    def __len__(self) -> int:
        return len(self.values if self.places is None else self.places)

    def decode_all(self) -> np.ndarray:
        """Return all the values decoded, and keep them so. That is quicker if rows are read many times."""
        if self._decoded is None:
            decoded = np.empty(self.values.shape, np.float32)
            for block in blocks(len(decoded)):
                decoded[block] = self._decode(self.values[block])
            self._decoded = decoded
        return self._decoded

    def __getitem__(self, rows: np.ndarray | int) -> np.ndarray:
        places = rows if self.places is None else self.places[rows]
        if self._decoded is None:
            return self._decode(self.values.take(places, axis=0))
        return self._decoded.take(places, axis=0)

    def __matmul__(self, vector: np.ndarray) -> np.ndarray:
        products = self.decode_all() @ vector
        return products if self.places is None else products[self.places]


type Matrix = np.ndarray | CompactMatrix  # where only its length, its rows and its products are needed
