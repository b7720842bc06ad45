"""The published protocols: which pairs count, what an unknown word costs, and which metrics are taken."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from w2h import metrics
from w2h.datasets import Dataset
from w2h.metrics import Ranking

_BALANCED = (0.4, 0.6)  # shares of positives at which calling half the pairs positive makes sense


class Measure(NamedTuple):
    """A metric over some of a set's pairs, as a function of their weights; or the reason for no figure."""

    metric: str
    chosen: np.ndarray
    figure: Callable[[np.ndarray], np.ndarray] | str

    @property
    def value(self) -> float:
        """The figure with each pair counted once, or NaN."""
        return self.figure(np.ones((1, self.chosen.sum())))[0] if callable(self.figure) else np.nan

    @property
    def note(self) -> str:
        return self.figure if isinstance(self.figure, str) else ""


Measures = Iterator[Measure]


def _ranked(
    metric: str, function: Callable, dataset: Dataset, scores: np.ndarray, chosen: np.ndarray
) -> Measure:
    labels = dataset.labels[chosen].astype(np.float32)
    if len(np.unique(labels)) < 2:
        return Measure(metric, chosen, "the pairs are all of one class")
    if function is metrics.half_accuracy and not _BALANCED[0] <= labels.mean() <= _BALANCED[1]:
        return Measure(
            metric, chosen, f"the set is unbalanced: {labels.mean():.0%} of the pairs are positive"
        )
    return Measure(metric, chosen, partial(function, Ranking(scores[chosen]), labels))


def _credited(metric: str, credit: np.ndarray, chosen: np.ndarray) -> Measure:
    return Measure(metric, chosen, partial(metrics.mean, credit) if chosen.any() else "no pair is positive")


def _test_fold(dataset: Dataset) -> np.ndarray:
    return dataset.pairs.extra["fold"] == "test"


def _henderson(dataset: Dataset, forward: np.ndarray, backward: np.ndarray) -> Measures:
    known = ~np.isnan(forward)
    yield _ranked("accuracy", metrics.half_accuracy, dataset, forward, known)
    yield _ranked("average_precision", metrics.average_precision, dataset, forward, known)
    chosen = known & (dataset.labels > 0)
    yield _credited("direction", metrics.direction_credit(forward[chosen], backward[chosen], 0.5), chosen)


def _detection(dataset: Dataset, forward: np.ndarray, backward: np.ndarray) -> Measures:
    scores = np.where(np.isnan(forward), -np.inf, forward)
    yield _ranked("average_precision", metrics.average_precision, dataset, scores, _test_fold(dataset))


def _direction(dataset: Dataset, forward: np.ndarray, backward: np.ndarray) -> Measures:
    chosen = ~np.isnan(forward) & (dataset.labels > 0) & _test_fold(dataset)
    yield _credited("direction", metrics.direction_credit(forward[chosen], backward[chosen], 0), chosen)


def _threshold(dataset: Dataset, forward: np.ndarray, backward: np.ndarray) -> Measures:
    known = ~np.isnan(forward)
    credit = metrics.threshold_credit(forward[known], dataset.labels[known], np.ones(known.sum()))
    yield _credited("accuracy", credit, known)


def _two_way(dataset: Dataset, forward: np.ndarray, backward: np.ndarray) -> Measures:
    known = ~np.isnan(forward)
    forward, backward = forward[known], backward[known]
    answers = np.where(forward >= backward, 1, -1)
    credit = metrics.threshold_credit(np.maximum(forward, backward), dataset.labels[known], answers)
    yield _credited("accuracy", credit, known)


def _graded(dataset: Dataset, forward: np.ndarray, backward: np.ndarray) -> Measures:
    tags = dataset.pairs.extra.get("pos", np.full(len(forward), "n"))
    nouns = np.char.startswith(np.char.lower(tags), "n")
    scores, labels = forward[nouns], dataset.labels[nouns]
    if min(len(np.unique(labels)), len(np.unique(scores[~np.isnan(scores)]))) < 2:
        yield Measure("spearman", nouns, "the grades or the scores are all alike")
    else:
        scores = np.where(np.isnan(scores), np.nanmedian(scores), scores)
        yield Measure("spearman", nouns, partial(metrics.spearman, Ranking(scores), Ranking(labels)))


class Protocol(NamedTuple):
    title: str
    measures: Callable[[Dataset, np.ndarray, np.ndarray], Measures]


PROTOCOLS = {
    "henderson": Protocol("Henderson 2017: known pairs, top half called positive", _henderson),
    "detection": Protocol("Roller et al. 2018: test fold, unknown pairs last", _detection),
    "direction": Protocol("Roller et al. 2018: known test positives, a tie is wrong", _direction),
    "threshold": Protocol("Roller et al. 2018 (WBLESS): known pairs, threshold from 2%", _threshold),
    "two-way": Protocol(
        "Roller et al. 2018 (BiBLESS): known pairs, threshold from 2%, then direction", _two_way
    ),
    "graded": Protocol("Roller et al. 2018: nouns, unknown pairs at the median", _graded),
}
