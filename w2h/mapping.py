"""The semi-supervised linear map of the paper's Table 2, and its cross-validation.

The map starts as a multiple of the identity, where it is the unsupervised model, and an L2 penalty holds
it there. The penalty is loosened in stages, so the choice of a stage sets both the penalty and the stop.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from w2h.entailment import entails, sigmoid
from w2h.network import Factors, Network

FOLDS, INNER_FOLDS = 10, 3
PENALTIES = (3.0, 1.0, 0.3, 0.1, 0.03)
DEFAULT_STAGE = 2  # where the pairs are too few to choose
_STEPS, _RATE = 20, 3e-3  # for each stage
_START_SPREAD, _START_LEVEL = 0.8, -1.5


def disjoint_folds(pairs: np.ndarray, folds: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each contiguous block of pairs: the pairs that share no word with it, and the block."""
    for test in np.array_split(np.arange(len(pairs)), folds):
        yield np.flatnonzero(~np.isin(pairs, pairs[test]).any(axis=1)), test


def pair_slope(mapped: np.ndarray, pairs: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The gradient of the mean cross-entropy of σ(⧁ - its mean + the prior log-odds)."""
    from scipy.sparse import csr_array

    factors, (lower, upper) = Factors(mapped), pairs.T
    scores = np.einsum("ij,ij->i", factors.left[lower], factors.right[upper])
    errors = sigmoid(scores - scores.mean() + np.log(labels.mean() / (1 - labels.mean()))) - labels
    errors = ((errors - errors.mean()) / len(errors)).astype(mapped.dtype)
    table = csr_array((errors, (lower, upper)), shape=(len(mapped), len(mapped)))
    return factors.slope(table @ factors.right, table.T @ factors.left)


def _stages(vectors: np.ndarray, pairs: np.ndarray, labels: np.ndarray) -> Iterator[Network]:
    """The map after each stage."""
    words, place = np.unique(pairs, return_inverse=True)
    level, spread = vectors[words].mean(), vectors[words].std() + np.float32(1e-9)
    inputs, pairs, dim = (vectors[words] - level) / spread, place.reshape(pairs.shape), vectors.shape[1]
    start = np.eye(dim + 1, dim, dtype=np.float32) * _START_SPREAD
    network = Network([start.copy()])
    network.layers[0][-1] = _START_LEVEL
    for penalty in PENALTIES:
        for _ in range(_STEPS):
            activations = network.activations(inputs)
            (gradient,) = network.gradients(activations, pair_slope(activations[-1], pairs, labels))
            network.descend([gradient - penalty * start], _RATE, penalty)
        weights = network.layers[0][:-1] / spread
        yield Network([np.vstack([weights, network.layers[0][-1] - level * weights.sum(axis=0)])])


def mapped_scores(network: Network, vectors: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    return entails(network(vectors[pairs[:, 0]]), network(vectors[pairs[:, 1]]))


def has_both_classes(labels: np.ndarray) -> bool:
    return 0 < labels.sum() < len(labels)


def fit_map(vectors: np.ndarray, pairs: np.ndarray, labels: np.ndarray) -> Network:
    """Fit on rows of (hyponym, hypernym) that index `vectors`, to the stage that inner folds find best."""
    from sklearn.metrics import roc_auc_score

    merits = [
        [
            roc_auc_score(labels[test], mapped_scores(network, vectors, pairs[test]))
            for network in _stages(vectors, pairs[train], labels[train])
        ]
        for train, test in disjoint_folds(pairs, INNER_FOLDS)
        if has_both_classes(labels[train]) and has_both_classes(labels[test])
    ]
    stage = int(np.mean(merits, axis=0).argmax()) if merits else DEFAULT_STAGE
    return next(islice(_stages(vectors, pairs, labels), stage, None))


def hypernym_only_scores(
    vectors: np.ndarray, pairs: np.ndarray, labels: np.ndarray, test: np.ndarray
) -> np.ndarray:
    """The control of Levy et al. (2015): logistic regression that never sees the hyponym."""
    from sklearn.linear_model import LogisticRegression

    seen = vectors[pairs[:, 1]]
    scale = np.linalg.norm(seen - seen.mean(axis=0), axis=1).mean() + 1e-9
    control = LogisticRegression().fit((seen - seen.mean(axis=0)) / scale, labels)
    return control.decision_function((vectors[test[:, 1]] - seen.mean(axis=0)) / scale)
