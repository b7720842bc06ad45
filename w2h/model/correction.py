"""The correction for counts: a stored step between the trained rows and the entailment vectors.

⧁ reads a row with a wide spread as specific. Training makes a row's spread depend on its count too, so
each spread is divided by the usual one at that count. docs/training.md gives the reasons for the constants.
"""

from typing import Any

import numpy as np

from w2h.files.folders import Part, require_keys, stored
from w2h.matrices import blocks, centre, levelled

LEVEL = -1.5  # every row's mean: most features are probably unknown
SPREAD = 0.6  # of a usual word of middling count
RARITY = 0.05  # spread falls with this power of the count, so that a rare word reads as specific
_BANDWIDTH = 0.5  # in log counts


class Correction(Part):
    origin: np.ndarray = stored("origin")  # from which spread is measured
    gains: np.ndarray = stored("gains")  # by row
    description: dict[str, Any] = stored("correction")

    def check(self) -> None:
        require_keys(self.description, "name", "level")

    def apply(self, matrix: np.ndarray, rows: np.ndarray) -> np.ndarray:
        corrected = levelled(matrix[rows])
        corrected -= self.origin
        corrected *= self.gains[rows, None]
        corrected += self.description["level"]
        return corrected


def _spreads(matrix: np.ndarray, origin: np.ndarray) -> np.ndarray:
    spreads = [(levelled(matrix[at]) - origin).std(axis=1) for at in blocks(len(matrix))]
    return np.concatenate(spreads).astype(float) + 1e-12


def _local_mean(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """For each point, the mean of y over the points near it in x, under a Gaussian window."""
    _, cell = np.unique(np.round(x / _BANDWIDTH * 10), return_inverse=True)
    sizes = np.bincount(cell)
    centres = np.bincount(cell, x) / sizes
    window = np.exp(-0.5 * ((centres[:, None] - centres) / _BANDWIDTH) ** 2)
    return (window @ np.bincount(cell, y) / (window @ sizes))[cell]


def fit_correction(matrix: np.ndarray, counts: np.ndarray) -> Correction:
    weights = np.sqrt(counts)
    common, usual = centre(levelled(matrix), counts), centre(levelled(matrix), weights)
    # The word of which nothing is known lies one usual spread past the common words, away from the rest.
    step = np.average(_spreads(matrix, common), weights=weights) / (np.std(common - usual) + 1e-12)
    origin = (common + step * (common - usual)).astype(np.float32)
    rarity = np.average(np.log(counts), weights=weights) - np.log(counts)
    gains = SPREAD * np.exp(RARITY * rarity - _local_mean(rarity, np.log(_spreads(matrix, origin))))
    description = {"name": "spread-for-count", "level": LEVEL}
    return Correction(origin=origin, gains=gains.astype(np.float32), description=description)
