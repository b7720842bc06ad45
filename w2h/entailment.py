"""Entailment vectors (Henderson 2017): each number is the log-odds that a feature is known."""

import numpy as np

READINGS = ("ud", "dup", "log-odds")


def sigmoid(x: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(np.minimum(-x, 80)))


def softplus(x: np.ndarray) -> np.ndarray:
    """-log σ(-x)"""
    return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))


def as_hyponym(vectors: np.ndarray) -> np.ndarray:
    """σ(-Y), the left factor of ⧁."""
    return sigmoid(-vectors)


def as_hypernym(vectors: np.ndarray) -> np.ndarray:
    """log σ(-X), the right factor of ⧁."""
    return -softplus(vectors)


def entails(hyponyms: np.ndarray, hypernyms: np.ndarray) -> np.ndarray:
    """Y ⧁ X (1), row by row: about the log-probability that each hyponym entails its hypernym."""
    return (as_hyponym(hyponyms) * as_hypernym(hypernyms)).sum(axis=-1)


def abstractness(vectors: np.ndarray) -> np.ndarray:
    """0 ⧁ X: the less a word makes known, the higher."""
    return entails(np.zeros(1, vectors.dtype), vectors)


def read_as(vectors: np.ndarray, reading: str) -> np.ndarray:
    """Plain word vectors as entailment vectors (Henderson and Popa 2016). `ud` is unknown-duplicated."""
    if reading == "log-odds":
        return vectors
    return np.concatenate([vectors, -vectors], axis=-1) - (reading == "ud")
