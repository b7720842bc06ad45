"""Fitting a Ranker by weighted cross-entropy, so that its output is the log-odds of a label."""

import numpy as np

from w2h.entailment import sigmoid
from w2h.model.network import Network
from w2h.model.ranker import Ranker

_BATCH, _RATE = 1024, 4e-3


def fit_ranker(
    features: dict[str, np.ndarray],
    labels: np.ndarray,
    weights: np.ndarray,
    hidden: tuple[int, ...],
    steps: int,
    penalty: float,
    noise: float | np.ndarray,
    seed: int = 0,
) -> Ranker:
    """Examples are drawn in proportion to their weights. Noise keeps it from knowing a word by its traits."""
    rng, table = np.random.default_rng(seed), np.stack(list(features.values()), axis=1, dtype=np.float32)
    means, deviations = table.mean(axis=0, dtype=float), table.std(axis=0) + 0.05
    table -= means
    table /= deviations
    network = Network.random([len(features), *hidden, 1], rng, scale=0.7)
    network.layers[-1][-1] = np.log((weights @ labels + 1) / (weights @ ~labels + 1))
    drawn = rng.permutation(
        np.repeat(np.arange(len(labels)), rng.multinomial(steps * _BATCH, weights / weights.sum()))
    )
    jitter = noise * rng.standard_normal((64 * _BATCH, len(features)), np.float32)
    for step, rows in enumerate(drawn.reshape(steps, _BATCH)):
        activations = network.activations(table[rows] + jitter[rng.integers(63 * _BATCH) :][:_BATCH])
        slope = (sigmoid(activations[-1]) - labels[rows, None]) / np.float32(_BATCH)
        network.descend(network.gradients(activations, slope), _RATE * (1 - step / steps), penalty)
    first = network.layers[0]
    first[:-1] /= deviations[:, None]
    first[-1] -= means @ first[:-1]
    return Ranker(list(features), network)
