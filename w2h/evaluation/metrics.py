"""The metrics. Each takes a matrix of pair weights and gives a figure for each row of it, so that a row
of ones gives the figure itself and rows of resampling counts give its bootstrap distribution.

Tied scores are one step of a ranking. They never resolve by the order of the file.
"""

from collections.abc import Iterator

import numpy as np

from w2h.native.jit import jit

RESAMPLES = 1000
THRESHOLD_DRAWS, THRESHOLD_SHARE = 1000, 0.02  # Roller et al. 2018


def resamples(size: int) -> Iterator[np.ndarray]:
    """Blocks of weights: a row of ones first, then the bootstrap's rows. The same for any one size."""
    yield np.ones((1, size))
    rng, rows = np.random.default_rng(0), max(1, min(RESAMPLES, 500_000 // size))
    for done in range(0, RESAMPLES, rows):
        draws = rng.integers(size, size=(min(rows, RESAMPLES - done), size))
        yield np.array([np.bincount(row, minlength=size) for row in draws], float)


class Ranking:
    """Pairs in steps of equal score, from the highest down."""

    def __init__(self, scores: np.ndarray) -> None:
        self.order = np.argsort(-scores, kind="stable")
        ranked = scores[self.order]
        self.last = np.flatnonzero(np.append(ranked[1:] != ranked[:-1], True))

    def running(self, weights: np.ndarray) -> np.ndarray:
        """The weight at or above each step."""
        return np.cumsum(weights.take(self.order, axis=1), axis=1, dtype=float).take(self.last, axis=1)

    def ranks(self, weights: np.ndarray) -> np.ndarray:
        """Each pair's rank, with ties at their mean."""
        through = self.running(weights)
        step = np.searchsorted(self.last, np.argsort(self.order))
        return (through - _steps(through) / 2)[:, step]


def _steps(running: np.ndarray) -> np.ndarray:
    return np.diff(running, axis=1, prepend=0)


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return above / np.where(below > 0, below, np.nan)


def mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The mean of the values that are not NaN."""
    counted = ~np.isnan(values)
    return _ratio(weights @ np.where(counted, values, 0), weights @ counted.astype(float))


@jit
def _walk(
    order: np.ndarray, last: np.ndarray, labels: np.ndarray, weights: np.ndarray, totals: np.ndarray
) -> np.ndarray:
    """Down a ranking, for each row of weights: the positives in the top half, the summed precision of all
    the positives, their weight, and the weight of all the pairs.
    """
    found, ranked = np.empty((4, len(weights))), labels[order]
    for row, weight in enumerate(weights):
        half, through, hits, in_half, precisions, at = totals[row] / 2, 0.0, 0.0, 0.0, 0.0, 0
        for end in last:
            size = fresh = 0.0
            while at <= end:
                size += weight[order[at]]
                fresh += weight[order[at]] * ranked[at]
                at += 1
            if through < half:
                in_half += fresh if through + size <= half else fresh * (half - through) / size
            through, hits = through + size, hits + fresh
            precisions += fresh * hits / max(through, 1.0)
        found[0, row], found[1, row], found[2, row], found[3, row] = in_half, precisions, hits, through
    return found


def _walked(ranking: Ranking, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return _walk(
        ranking.order,
        ranking.last,
        labels.astype(float),
        np.ascontiguousarray(weights, float),
        weights.sum(axis=1, dtype=float),
    )


def half_accuracy(ranking: Ranking, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The paper's accuracy: the top half is called positive. A tie across the middle is shared out."""
    true_positives, _, positives, total = _walked(ranking, labels, weights)
    return _ratio(2 * true_positives + total / 2 - positives, total)


def average_precision(ranking: Ranking, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    _, precisions, positives, _ = _walked(ranking, labels, weights)
    return _ratio(precisions, positives)


def spearman(first: Ranking, second: Ranking, weights: np.ndarray) -> np.ndarray:
    middle = weights.sum(axis=1, keepdims=True, dtype=float) / 2
    a, b = first.ranks(weights) - middle, second.ranks(weights) - middle
    norm = np.sqrt((weights * a * a).sum(axis=1) * (weights * b * b).sum(axis=1))
    return _ratio((weights * a * b).sum(axis=1), norm)


def direction_credit(forward: np.ndarray, backward: np.ndarray, tie: float) -> np.ndarray:
    """1 where the hyponym scores higher as the hyponym."""
    return (forward > backward) + tie * (forward == backward)


def top_credit(scores: np.ndarray, labels: np.ndarray, called: float) -> np.ndarray:
    """How right each pair is when the top `called` pairs are taken for positive."""
    ordered = np.sort(scores)
    low, high = np.searchsorted(ordered, scores, "left"), np.searchsorted(ordered, scores, "right")
    positive = np.clip((called - (len(scores) - high)) / (high - low), 0, 1)
    return np.where(labels > 0, positive, 1 - positive)


def threshold_credit(scores: np.ndarray, labels: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """How often each pair is right, over thresholds that are fitted on other pairs.

    At or above a threshold a pair gets its entry of `answers` (1, or -1 for reversed), and below it 0.
    """
    rng, size = np.random.default_rng(0), len(scores)
    right, tested = np.zeros(size), np.zeros(size)
    for _ in range(THRESHOLD_DRAWS):
        fitting = rng.random(size) < THRESHOLD_SHARE
        if fitting.any():
            ranking, ones = Ranking(scores[fitting]), np.ones((1, fitting.sum()))
            gain = ranking.running(ones * np.where(labels[fitting] != 0, 1, -1))[0]
            best = len(gain) - 1 - gain[::-1].argmax()  # of equally good thresholds, the lowest
            threshold = scores[fitting][ranking.order[ranking.last[best]]]
            right += ~fitting & ((scores >= threshold) * answers == labels)
            tested += ~fitting
    return _ratio(right, tested)
