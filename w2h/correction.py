"""The correction for counts: a stored step between the trained rows and the entailment vectors.

⧁ reads a row with a wide spread as specific. Training makes a row's spread depend on its count too, so
each spread is divided by the usual one at that count. docs/training.md gives the reasons for the constants.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

LEVEL = -1.5  # every row's mean: most features are probably unknown
SPREAD = 0.6  # of a usual word of middling count
RARITY = 0.05  # spread falls with this power of the count, so that a rare word reads as specific
DESCRIPTION = {"name": "spread-for-count", "level": LEVEL}
_BANDWIDTH = 0.5  # in log counts
_ROWS = 1 << 13


def levelled(rows: np.ndarray) -> np.ndarray:
    return rows - rows.mean(axis=1, keepdims=True)


def _blocks(matrix: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    for start in range(0, len(matrix), _ROWS):
        yield slice(start, start + _ROWS), levelled(matrix[start : start + _ROWS])


def _spreads(matrix: np.ndarray, origin: np.ndarray) -> np.ndarray:
    return np.concatenate([(rows - origin).std(axis=1) for _, rows in _blocks(matrix)]).astype(float) + 1e-12


def _local_mean(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """For each point, the mean of y over the points near it in x, under a Gaussian window."""
    _, cell = np.unique(np.round(x / _BANDWIDTH * 10), return_inverse=True)
    sizes = np.bincount(cell)
    centres = np.bincount(cell, x) / sizes
    window = np.exp(-0.5 * ((centres[:, None] - centres) / _BANDWIDTH) ** 2)
    return (window @ np.bincount(cell, y) / (window @ sizes))[cell]


def fit(matrix: np.ndarray, counts: np.ndarray) -> dict[str, np.ndarray]:
    """The origin from which spread is measured, and each row's gain."""
    weights = np.sqrt(counts)
    common, usual = (
        np.sum([(rows * (w[at] / w.sum())[:, None]).sum(axis=0) for at, rows in _blocks(matrix)], axis=0)
        for w in (counts, weights)
    )
    # The word of which nothing is known lies one usual spread past the common words, away from the rest.
    step = np.average(_spreads(matrix, common), weights=weights) / (np.std(common - usual) + 1e-12)
    origin = (common + step * (common - usual)).astype(np.float32)
    rarity = np.average(np.log(counts), weights=weights) - np.log(counts)
    gains = SPREAD * np.exp(RARITY * rarity - _local_mean(rarity, np.log(_spreads(matrix, origin))))
    return {"origin": origin, "gains": gains.astype(np.float32)}


def apply(rows: np.ndarray, gains: np.ndarray, origin: np.ndarray, description: dict[str, Any]) -> np.ndarray:
    corrected = levelled(rows)
    corrected -= origin
    corrected *= gains[:, None]
    corrected += description["level"]
    return corrected
