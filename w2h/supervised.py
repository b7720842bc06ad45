"""The linear map on a model's words: its cross-validated figures, and a model that keeps it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from w2h import mapping, metrics
from w2h.datasets import Dataset, from_pairs
from w2h.errors import InputError
from w2h.evaluate import COLUMNS, model_names
from w2h.folders import claim
from w2h.model import StoredModel, save_model
from w2h.protocols import PROTOCOLS
from w2h.scorers import ScoringModel

PROTOCOL = f"Henderson 2017: linear map, mean of {mapping.FOLDS} contiguous folds, no word shared"
CONTROL = "hypernym-only"


def lemma_vectors(model: StoredModel, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The vectors of some pairs of rows, and the pairs as places among them.

    A plural counts as its singular, so that neither can leak the other into a test fold.
    """
    words, place = np.unique(model.lemmas[pairs], return_inverse=True)
    return model.vectors_at(words), place.reshape(-1, 2)


def known_pairs(
    model: StoredModel, dataset: Dataset
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """`lemma_vectors` of the pairs that the model knows, their labels, and which pairs they are."""
    if "graded" in dataset.protocols:
        raise InputError(f"{dataset.name}: the map needs labels of yes or no, not grades; give such a file")
    rows = np.stack(
        [model.find_all(words)[0] for words in (dataset.pairs.hyponyms, dataset.pairs.hypernyms)], axis=1
    )
    known = rows.min(axis=1) >= 0
    labels = dataset.labels[known] > 0
    if not mapping.has_both_classes(labels):
        raise InputError(
            f"{dataset.name}: the model knows {labels.sum()} positive and {(~labels).sum()} negative pairs; "
            "the map needs some of each"
        )
    return *lemma_vectors(model, rows[known]), labels, known


def _fold_figures(model: StoredModel, dataset: Dataset) -> Iterator[dict[str, Any]]:
    vectors, pairs, labels, known = known_pairs(model, dataset)
    common = {"known": len(pairs), "total": len(known), "coverage": known.mean()}
    for train, test in mapping.disjoint_folds(pairs, mapping.FOLDS):
        if not (mapping.has_both_classes(labels[train]) and mapping.has_both_classes(labels[test])):
            raise InputError(
                f"{dataset.name}: a fold, or what shares no word with it, has one class or none; "
                "give more pairs, grouped by concept and not by label"
            )
        network = mapping.fit_map(vectors, pairs[train], labels[train])
        scorers = {
            "mapped": [mapping.mapped_scores(network, vectors, p) for p in (pairs[test], pairs[test, ::-1])],
            CONTROL: [
                mapping.hypernym_only_scores(vectors, pairs[train], labels[train], p)
                for p in (pairs[test], pairs[test, ::-1])
            ],
        }
        fold = from_pairs(
            dataset.name, dataset.pairs.where(np.isin(np.arange(len(known)), np.flatnonzero(known)[test]))
        )
        fold.pairs.labels = labels[test].astype(float)
        for scorer, (forward, backward) in scorers.items():
            for metric, chosen, figure in PROTOCOLS["henderson"].measures(fold, forward, backward):
                value, note = (
                    (np.nan, figure)
                    if isinstance(figure, str)
                    else (figure(np.ones((1, chosen.sum())))[0], "")
                )
                yield common | {
                    "scorer": scorer,
                    "metric": metric,
                    "value": value,
                    "pairs": chosen.sum(),
                    "note": note,
                }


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
        vectors, pairs, labels, known = known_pairs(model, dataset)
        arrays = {**model.arrays, **mapping.fit_map(vectors, pairs, labels).arrays("mapped")}
        fitted = {"known": len(pairs), "total": len(known), "raw": model.raw}
        save_model(output, model.arrays.vocabulary, arrays, model.meta | {"scorer": "mapped", "map": fitted})
