"""A model's vectors, trained or imported, and the cosines between them."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any

import numpy as np

from w2h.io.folders import Part, require_keys, stored
from w2h.io.outputs import Draft
from w2h.matrices import blocks, centre, mean_centred, unit
from w2h.settings import Settings

# How a finished model stores its vectors. The rounding is far below the noise of training.
HALF_PRECISION = frozendict(posterior=np.float16, evidence=np.float16)


class Trained(Part):
    """The arrays that training changes, and what it was given. A checkpoint has this part too."""

    posterior: np.ndarray = stored("posterior")  # (words, dim)
    evidence: np.ndarray = stored("evidence")  # (words, dim)
    accumulators: np.ndarray = stored("energy")  # AdaGrad's
    losses: np.ndarray = stored("losses")
    settings: dict[str, Any] = stored("settings")  # the fields of Settings
    corpus_fingerprint: str = stored("corpus_fingerprint")

    def check(self) -> None:
        settings = Settings(**self.settings)  # raises for an unknown key or a bad value
        require_keys(self.settings, *vars(settings))

    @property
    def matrix(self) -> np.ndarray:
        """Whichever of the two matrices the settings chose as the words' vectors."""
        return self.posterior if self.settings["vectors"] == "posterior" else self.evidence

    def self_similarity(self, rows: np.ndarray) -> np.ndarray:
        """Return the cosine of each word's posterior and evidence: low for a word that suits any topic."""
        posterior = mean_centred(self.posterior[rows])
        evidence = mean_centred(self.evidence[rows])
        lengths = np.linalg.norm(posterior, axis=1) * np.linalg.norm(evidence, axis=1)
        return (posterior * evidence).sum(axis=1) / (lengths + np.float32(1e-12))


class Imported(Part):
    """Vectors that another tool trained."""

    matrix: np.ndarray = stored("vectors")  # (words, dim)

    @staticmethod
    def growing_matrix(draft: Draft, dim: int) -> AbstractContextManager[Callable[[np.ndarray], None]]:
        """Return a context that gives a function which appends rows to the matrix in a draft."""
        return draft.growing("vectors", np.float32, (dim,))


class Directions:
    """The rows of a matrix as unit vectors, for cosines.

    Where the words have counts, each row first loses its own mean and the usual word's row. Imported vectors
    have no counts, and are compared as they are.
    """

    def __init__(self, matrix: np.ndarray, counts: np.ndarray | None) -> None:
        self._matrix = matrix
        self._usual_row = None
        if counts is not None:
            self._usual_row = mean_centred(centre(matrix, np.sqrt(counts, dtype=np.float32))[None])

    def take(self, rows: np.ndarray | slice) -> np.ndarray:
        """Return the unit vectors of some rows. Their dot products are the cosines."""
        vectors = self._matrix[rows]
        return unit(vectors if self._usual_row is None else mean_centred(vectors) - self._usual_row)

    @cached_property
    def _all(self) -> np.ndarray:
        vectors = np.empty(self._matrix.shape, np.float32)
        for block in blocks(len(vectors)):
            vectors[block] = self.take(block)
        return vectors

    def cosines(self, row: int) -> np.ndarray:
        """Return one row's cosine with every row."""
        return self._all @ self._all[row]
