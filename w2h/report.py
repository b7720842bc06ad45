"""One HTML page about a model, with everything inside it."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from w2h import charts, console
from w2h.api import Model, info
from w2h.corpus import unpack_mentions
from w2h.datasets import Dataset, load_datasets
from w2h.evaluate import BASELINE, evaluate, positives
from w2h.folders import new_file
from w2h.hierarchy import Taxonomy
from w2h.scorers import blocks
from w2h.search import best
from w2h.sources import StrPath

SEARCHABLE = 8000  # words, which keeps the page to a few megabytes
_TERMS, _MATCHES, _SENTENCES, _WORST = 150, 8, 2, 8
_MAX_SENTENCE = 240  # characters


def _prominent(model: Model) -> np.ndarray:
    """The rows that a search may offer, those most mentioned in patterns first, then the commonest."""
    mentioned = np.zeros(len(model))
    if model.mined_pairs:
        mentions = unpack_mentions(model.arrays["mentions"])
        plain = mentions.times * (mentions.flags == 0)
        mentioned = np.bincount(np.append(*mentions[:2]), np.tile(plain, 2), len(model)).astype(float)
    order = np.argsort(-mentioned, kind="stable")
    return order[model.offered[order]]


def _search_index(model: Model, rows: np.ndarray) -> dict[str, Any]:
    """For each word: its hypernyms and hyponyms among these rows, as (place, score), and some sentences."""
    words, table = [model.words[row] for row in rows], np.empty((len(rows), len(rows)), np.float32)
    for at in blocks(len(rows), 256):
        table[at] = model.score_rows(rows[at, None], rows[None], model.scorers[0])
    np.fill_diagonal(table, -np.inf)
    above, below = (
        [[(int(k), round(float(line[k]), 3)) for k in best(line, _MATCHES)] for line in side]
        for side in (table, table.T)
    )
    sentences = []
    for word, uppers, lowers in zip(words, above, below, strict=True):
        pairs = [(word, words[k]) for k, _ in uppers[:3]] + [(words[k], word) for k, _ in lowers[:3]]
        found = dict.fromkeys(s for pair in pairs for s in model.sentences(*pair) if len(s) <= _MAX_SENTENCE)
        sentences.append(list(found)[:_SENTENCES])
    return {"words": words, "above": above, "below": below, "sentences": sentences}


def _dataset_sections(
    model: Model, datasets: list[Dataset], scores: pd.DataFrame
) -> Iterator[dict[str, Any]]:
    for name, pairs in scores.groupby("dataset", sort=False):
        truth = positives(next(dataset for dataset in datasets if dataset.name == name))
        known = pairs.assign(truth=truth, score=pairs[model.scorers[0]]).dropna(subset="score")
        if known.truth.nunique() == 2:
            ranked = known.sort_values("score", kind="stable").drop_duplicates(["hyponym", "hypernym"])
            yield {
                "name": name,
                "curve": charts.precision_recall(
                    known.truth.to_numpy(), known.filter([*model.scorers, BASELINE])
                ),
                "missed": ranked[ranked.truth].head(_WORST).to_dict("records"),
                "false": ranked[~ranked.truth][::-1].head(_WORST).to_dict("records"),
            }


def write_report(
    model: Model, out: Path, names: StrPath | Iterable[StrPath] | None, taxonomy: Taxonomy | None, force: bool
) -> None:
    """With no data set named, `wordnet` is used if the model knows any pair of it."""
    with new_file(out, force) as file:
        datasets = load_datasets(names or "wordnet")
        page: dict[str, Any] = {}
        if names or np.isfinite(model.score(datasets[0].pairs.hyponyms, datasets[0].pairs.hypernyms)).any():
            found = evaluate([model], datasets)
            page["tables"] = list(console.report_tables(found.report))
            page["datasets"] = list(_dataset_sections(model, datasets, found.scores))
        prominent = _prominent(model)
        taxonomy = taxonomy or model.taxonomy([model.words[row] for row in prominent[:_TERMS]])
        named = model.lemmas[[model.row(term) for term in taxonomy.terms if term in model]]
        rows = pd.unique(np.append(named[model.offered[named]], prominent))[:SEARCHABLE]
        templates = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)
        html = templates.get_template("report.html").render(
            page,
            name=model.path.resolve().name,
            scorer=model.scorers[0],
            facts=console.fact_rows(info(model.path)),
            loss="losses" in model.arrays and charts.loss_curve(model.arrays["losses"]),
            abstractness=model.counts is not None and charts.abstractness_by_count(model),
            search=_search_index(model, rows),
            outline=[
                (depth, term, edge and round(edge.score, 2)) for depth, term, edge in taxonomy.outline()
            ],
            unplaced=taxonomy.unplaced,
        )
        file.write(html.encode())
