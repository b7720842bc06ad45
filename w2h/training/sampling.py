"""word2vec's tables for subsampling and for drawing negatives."""

import numpy as np

NOISE_POWER = 0.75


def keep_probabilities(counts: np.ndarray, sample: float) -> np.ndarray:
    """The chance that a token survives subsampling. A `sample` of 0 keeps them all."""
    ratio = sample * counts.sum() / np.maximum(counts, 1) if sample else np.ones(len(counts))
    return np.minimum(1, np.sqrt(ratio) + ratio)


def noise_probabilities(counts: np.ndarray) -> np.ndarray:
    weights = counts**NOISE_POWER
    return weights / weights.sum()


def out_of_2_32(probabilities: np.ndarray) -> np.ndarray:
    """Thresholds that a random uint32 is at or below with these probabilities."""
    return (np.clip(probabilities, 0, 1) * (2**32 - 1)).astype(np.uint32)


def alias_table(probabilities: np.ndarray) -> np.ndarray:
    """Walker's table, by Vose's method: a uniform row gives itself below its threshold, else its alias."""
    mass = (probabilities * len(probabilities)).tolist()
    alias = list(range(len(mass)))
    small, large = [i for i, m in enumerate(mass) if m < 1], [i for i, m in enumerate(mass) if m >= 1]
    while small and large:
        short = small.pop()
        alias[short] = donor = large[-1]
        mass[donor] -= 1 - mass[short]
        if mass[donor] < 1:
            small.append(large.pop())
    return np.stack([out_of_2_32(np.array(mass)), np.array(alias, np.uint32)], axis=1)
