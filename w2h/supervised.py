"""The linear map on a model's words: its cross-validated figures, and a model that keeps it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from w2h import mapping, metrics
from w2h.datasets import Dataset
from w2h.errors import InputError
from w2h.evaluate import COLUMNS, model_names
from w2h.folders import claim
from w2h.model import StoredModel, save_model
from w2h.protocols import PROTOCOLS
from w2h.scorers import ScoringModel
from w2h.tables import Pairs

PROTOCOL = f"Henderson 2017: linear map, mean of {mapping.FOLDS} contiguous folds, no word shared"
CONTROL = "hypernym-only"


def lemma_inputs(model: StoredModel, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The map's inputs for some pairs of rows, and the pairs as places among them.

    A plural counts as its singular, so that neither can leak the other into a test fold.
    """
    words, place = np.unique(model.lemmas[pairs], return_inverse=True)
    return model.map_inputs(words), place.reshape(-1, 2)


def known_examples(model: StoredModel, dataset: Dataset) -> mapping.Examples:
    """The pairs that the model knows."""
    if "graded" in dataset.protocols:
        raise InputError(f"{dataset.name}: the map needs labels of yes or no, not grades; give such a file")
    rows = np.stack(
        [model.find_all(words)[0] for words in (dataset.pairs.hyponyms, dataset.pairs.hypernyms)], axis=1
    )
    known = rows.min(axis=1) >= 0
    labels = dataset.labels[known] > 0
    if labels.all() or not labels.any():
        raise InputError(
            f"{dataset.name}: the model knows {labels.sum()} positive and {(~labels).sum()} negative pairs; "
            "the map needs some of each"
        )
    inputs, pairs = lemma_inputs(model, rows[known])
    return mapping.Examples(inputs, model.vectors_at(slice(1)).shape[1], pairs, labels)


def _fold_figures(model: StoredModel, dataset: Dataset) -> Iterator[dict[str, Any]]:
    examples = known_examples(model, dataset)
    known, total = len(examples.pairs), len(dataset.pairs)
    for train, test in mapping.disjoint_folds(examples, mapping.FOLDS):
        if not (train.has_both_classes() and test.has_both_classes()):
            raise InputError(
                f"{dataset.name}: among the {known:,} known pairs of {total:,}, a fold, or what shares no "
                "word with it, lacks a class; give more known pairs, grouped by concept and not by label"
            )
        network, control = mapping.fit_map(train), mapping.hypernym_only_scores(train)
        orders = test.pairs, test.pairs[:, ::-1]
        scorers = {
            "mapped": [mapping.mapped_scores(network, test.inputs, pairs) for pairs in orders],
            CONTROL: [control[pairs[:, 1]] for pairs in orders],
        }
        hyponyms, hypernyms = test.pairs.T.tolist()
        fold = Dataset(dataset.name, Pairs(hyponyms, hypernyms, test.labels.astype(float)), [])
        for scorer, (forward, backward) in scorers.items():
            for measure in PROTOCOLS["henderson"].measures(fold, forward, backward):
                yield (
                    {"scorer": scorer, "metric": measure.metric, "value": measure.value, "note": measure.note}
                    | {"pairs": measure.chosen.sum(), "known": known, "total": total}
                    | {"coverage": known / total}
                )


def cross_validate(models: Sequence[ScoringModel], datasets: Sequence[Dataset]) -> pd.DataFrame:
    """Rows for a report: the mean over folds, with an interval from resampling the folds."""
    rows = []
    for dataset in datasets:
        for model, name in zip(models, model_names(models), strict=True):
            try:
                figures = pd.DataFrame(_fold_figures(model, dataset))
            except InputError as error:
                if len(datasets) == 1:
                    raise
                key = {"model": name, "dataset": dataset.name, "protocol": PROTOCOL, "scorer": "mapped"}
                rows.append(
                    key
                    | {
                        "metric": "all",
                        "known": 0,
                        "total": len(dataset.pairs),
                        "coverage": 0,
                        "note": str(error),
                    }
                )
                continue
            for _, folds in figures.groupby(["metric", "scorer"], sort=False):
                means = np.vstack(list(metrics.resamples(len(folds)))) @ folds.value.to_numpy() / len(folds)
                low, high = np.percentile(means[1:], [2.5, 97.5])
                rows.append(
                    folds.iloc[0].to_dict()
                    | {"model": name, "dataset": dataset.name, "protocol": PROTOCOL, "value": means[0]}
                    | {"low": low, "high": high, "pairs": folds.pairs.sum(), "note": folds.note.max()}
                )
    return pd.DataFrame(rows, columns=COLUMNS)


def save_mapped(model: StoredModel, dataset: Dataset, out: Path, force: bool) -> None:
    """Write a copy of the model whose default scorer is the map fitted on these pairs."""
    with claim(out, "model", force) as output:
        examples = known_examples(model, dataset)
        arrays = {**model.arrays, **mapping.fit_map(examples).arrays("mapped")}
        fitted = {"known": len(examples.pairs), "total": len(dataset.pairs), "raw": model.raw}
        save_model(output, model.arrays.vocabulary, arrays, model.meta | {"scorer": "mapped", "map": fitted})
