"""What the linear map sees of a word: its entailment vector and, if the model has counts, three cues."""

import numpy as np

from w2h.correction import levelled
from w2h.model import StoredModel


def _self_similarity(model: StoredModel, rows: np.ndarray) -> np.ndarray:
    """The cosine of a word's posterior and evidence rows, which is low for a word that suits any topic."""
    posterior, evidence = (levelled(model.arrays[name][rows]) for name in ("posterior", "evidence"))
    lengths = np.linalg.norm(posterior, axis=1) * np.linalg.norm(evidence, axis=1)
    return (posterior * evidence).sum(axis=1) / (lengths + np.float32(1e-12))


def map_inputs(model: StoredModel, lemmas: np.ndarray, raw: bool) -> np.ndarray:
    """A row for each of these lemmas' rows.

    If raw or imported, it is the lemma's own vector, as in the paper. Otherwise the vector is pooled over
    the lemma's forms, and is followed by their self-similarity, their log count, and the lemma's own.
    """
    if raw or model.counts is None:
        return model.vectors_at(lemmas, raw)
    shares = model.pooling[lemmas]
    forms, firsts = shares.indices, shares.indptr[:-1]
    each = np.column_stack([model.vectors_at(forms, raw), _self_similarity(model, forms)])
    counts = np.log([np.add.reduceat(model.counts[forms], firsts), model.counts[lemmas]])
    return np.hstack([np.add.reduceat(shares.data[:, None] * each, firsts), counts.T], dtype=np.float32)
