"""The linear map on a model's words: its cross-validated scores, and a model that keeps it."""

from pathlib import Path
from typing import Any

import numpy as np

from w2h import mapping
from w2h.corpus import pack_pairs
from w2h.datasets import Dataset
from w2h.errors import InputError
from w2h.folders import claim
from w2h.map_inputs import map_inputs
from w2h.model import UNKNOWN, StoredModel, save_model
from w2h.protocols import contiguous_folds

CONTROL = "hypernym-only"
_SHOWN = 8  # unknown words


def distinct_inputs(model: StoredModel, lemmas: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The map's input for each word of some pairs, and the pairs as places among those."""
    words, place = np.unique(lemmas, return_inverse=True)
    return map_inputs(model, words, model.raw), place.reshape(-1, 2)


def known_examples(model: StoredModel, dataset: Dataset) -> tuple[mapping.Examples, np.ndarray]:
    """The pairs that the model knows, and their places in the set.

    A plural counts as its singular, so that neither can leak the other into a test fold.
    """
    if "graded" in dataset.protocols:
        raise InputError(f"{dataset.name}: the map needs labels of yes or no, and these are grades")
    lemmas, known = model.known_lemmas(dataset.pairs)
    labels = dataset.labels[known] > 0
    if labels.all() or not labels.any():
        raise InputError(
            f"{dataset.name}: the model knows {labels.sum()} positive and {(~labels).sum()} negative pairs; "
            "the map needs some of each"
        )
    inputs, pairs = distinct_inputs(model, lemmas)
    return mapping.Examples(inputs, model.vectors_at(slice(1)).shape[1], pairs, labels), known


def cross_validated(model: StoredModel, dataset: Dataset) -> dict[str, np.ndarray]:
    """For the map and its control: a row of each pair's score when held out, and a row of its reverse's.

    Each fold's scores are taken from their median, so that the folds can stand in one column.
    """
    examples, known = known_examples(model, dataset)
    folds = contiguous_folds(len(dataset.pairs))[known]
    splits = list(mapping.disjoint_splits(examples, folds))
    if not all(part.has_both_classes() for split in splits for part in split):
        raise InputError(
            f"{dataset.name}: among the {len(known):,} known pairs of {len(dataset.pairs):,}, a fold, "
            "or what shares no word with it, lacks a class; give more known pairs, "
            "grouped by concept and not by label"
        )
    found = []
    for train, test in splits:
        network, control = mapping.fit_map(train), mapping.hypernym_only_scores(train)
        orders = np.stack([test.pairs, test.pairs[:, ::-1]])
        both = np.array(
            [
                [mapping.mapped_scores(network, test.inputs, pairs) for pairs in orders],
                control[orders[..., 1]],
            ]
        )
        found.append(both - np.median(both[:, :1], axis=2, keepdims=True))
    scores = np.full((2, 2, len(dataset.pairs)), np.nan)
    scores[..., known] = np.concatenate(found, axis=2)
    return dict(zip(["mapped", CONTROL], scores, strict=True))


def save_mapped(model: StoredModel, dataset: Dataset, out: Path, force: bool) -> None:
    """Write a copy of the model whose default scorer is the map fitted on these pairs."""
    with claim(out, "model", force) as output:
        examples, known = known_examples(model, dataset)
        arrays = {**model.arrays, **mapping.fit_map(examples).arrays("mapped")}
        arrays["mapped_pairs"] = np.unique(pack_pairs(*model.known_lemmas(dataset.pairs)[0].T))
        fitted: dict[str, Any] = {"known": len(known), "total": len(dataset.pairs), "raw": model.raw}
        words = dict.fromkeys(dataset.pairs.hyponyms + dataset.pairs.hypernyms)
        fitted["unknown"] = [word for word in words if model.find(word)[0] == UNKNOWN][:_SHOWN]
        save_model(output, model.arrays.vocabulary, arrays, model.meta | {"scorer": "mapped", "map": fitted})
