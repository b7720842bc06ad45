"""Turning a model's vectors into the inputs of the network that `fit` trains."""

from typing import NamedTuple

import numpy as np

from w2h.compact import CompactMatrix
from w2h.matrices import blocks, centre, mean_centred, unit, widened
from w2h.scoring.model import ScoredModel

_MAX_AXES = 128  # principal axes that the network sees
_SIMILARITY_AXES = 48  # the first of those, on which cosines are taken
_WHITENING_LEMMAS = 30_000  # the most frequent lemmas, from which the axes are computed
_MIN_VARIANCE = 1e-6
_SCALARS = 3  # the inputs after the direction: length, count and use as a noun


class NetworkInputs(NamedTuple):
    """Both arrays have a row for each word. Only a lemma's row has a direction."""

    table: CompactMatrix  # (words, axes + 3): the direction, with length √axes, and then the scalars
    similarity: CompactMatrix  # short unit vectors

    def directions(self) -> CompactMatrix:
        """Return the directions with length 1."""
        axes = self.table.values.shape[1] - _SCALARS
        return CompactMatrix(self.table.values, decode=lambda rows: widened(rows)[:, :axes] / axes**0.5)


def _half_whitening(vectors: np.ndarray) -> np.ndarray:
    """Return a projection on the principal axes, largest first, each divided by its variance's fourth root.

    Full whitening would divide by the square root. The last axis is left out: mean-centring has emptied it.
    """
    variances, axes = np.linalg.eigh(vectors.T @ vectors)
    count = min(_MAX_AXES, len(axes) - 1)
    variances = variances[::-1][:count]
    axes = axes[:, ::-1][:, :count]
    return axes / np.maximum(variances, _MIN_VARIANCE) ** 0.25


def network_inputs(model: ScoredModel) -> NetworkInputs:
    """Return the inputs for every lemma, from its vector pooled with those of its other forms."""
    lexicon = model.lexicon
    counts = lexicon.counts
    mined = lexicon.mined
    assert counts is not None
    assert mined
    matrix = model.vectors.matrix
    lemmas = np.unique(mined.lemmas)
    typical_vector = mean_centred(centre(matrix, np.sqrt(counts, dtype=np.float32))[None])

    def centred_vectors(rows: np.ndarray) -> np.ndarray:
        return mean_centred(lexicon.pooled(lambda forms: widened(matrix[forms]), rows)) - typical_vector

    frequent_lemmas = lemmas[np.argsort(-counts[lemmas], kind="stable")[:_WHITENING_LEMMAS]]
    projection = _half_whitening(unit(centred_vectors(frequent_lemmas)))
    dim = projection.shape[1]
    table = np.zeros((len(lexicon), dim + _SCALARS), np.float16)
    similarity = np.zeros((len(lexicon), min(dim, _SIMILARITY_AXES)), np.float16)
    lengths = np.ones(len(lexicon), np.float32)
    for block in blocks(len(lemmas)):
        rows = lemmas[block]
        vectors = centred_vectors(rows)
        directions = unit(vectors @ projection)
        table[rows, :dim] = directions * dim**0.5
        similarity[rows] = unit(directions[:, :_SIMILARITY_AXES])
        lengths[rows] = np.linalg.norm(vectors, axis=1) + 1e-9

    # The constants shift and scale each scalar to about the range of the other inputs.
    table[:, dim] = 5 * np.clip(np.log(lengths / np.median(lengths[lemmas])), -1, 1)
    table[:, dim + 1] = (np.log1p(lexicon.lemma_counts) - 6) / 1.5
    table[:, dim + 2] = np.log(mined.noun_shares) + 2
    return NetworkInputs(CompactMatrix(table), CompactMatrix(similarity))
