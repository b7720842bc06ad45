"""One HTML page about a model, with everything inside it."""

from collections.abc import Iterable, Iterator
from os import PathLike
from os.path import abspath
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from w2h.corpus.lexicon import Lexicon
from w2h.evaluate import BASELINE, evaluate, positives
from w2h.evaluation.datasets import Dataset, load_datasets
from w2h.files.outputs import new_file
from w2h.files.text import StrPath
from w2h.hierarchy.taxonomy import Taxonomy
from w2h.matrices import best, blocks
from w2h.model.search import hypernyms_of_many
from w2h.model.stored import StoredModel
from w2h.report import charts
from w2h.report.tables import fact_rows, report_tables
from w2h.taxonomy.building import build_taxonomy

SEARCHABLE = 8000  # words, which keeps the page to a few megabytes
_TERMS, _MATCHES, _SENTENCES, _WORST = 150, 8, 2, 8
_MAX_SENTENCE = 240  # characters


def _prominent(lexicon: Lexicon) -> np.ndarray:
    """The rows that a search may offer, those most mentioned in patterns first, then the commonest."""
    mentioned = np.zeros(len(lexicon))
    if lexicon.mined:
        mentions = lexicon.mined.mentions()
        plain = mentions.times * (mentions.flags == 0)
        mentioned = np.bincount(np.append(*mentions[:2]), np.tile(plain, 2), len(lexicon)).astype(float)
    order = np.argsort(-mentioned, kind="stable")
    return order[lexicon.offered[order]]


def _whole_table(model: StoredModel, rows: np.ndarray) -> np.ndarray:
    scorer, table = model.scorer(), np.empty((len(rows), len(rows)), np.float32)
    for at in blocks(len(rows), 256):
        table[at] = scorer.as_scores(scorer.table(rows[at], rows))
    return table


def _calibrated_table(model: StoredModel, words: list[str]) -> np.ndarray:
    """The scores of each word's best hypernyms, and no others."""
    table, places = (
        np.full((len(words), len(words)), -np.inf, np.float32),
        {w: k for k, w in enumerate(words)},
    )
    for line, matches in zip(table, hypernyms_of_many(model, words, 2 * _MATCHES, None), strict=True):
        for word, score in matches or []:
            if word in places:
                line[places[word]] = score
    return table


def _search_index(model: StoredModel, rows: np.ndarray) -> dict[str, Any]:
    """For each word: its hypernyms and hyponyms among these rows, as (place, score), and some sentences."""
    words = [model.lexicon.words[row] for row in rows]
    table = _calibrated_table(model, words) if model.is_calibrated(None) else _whole_table(model, rows)
    np.fill_diagonal(table, -np.inf)
    above, below = (
        [[(int(k), round(float(line[k]), 3)) for k in best(line, _MATCHES)] for line in side]
        for side in (table, table.T)
    )
    sentences = []
    for word, uppers, lowers in zip(words, above, below, strict=True):
        pairs = [(word, words[k]) for k, _ in uppers[:3]] + [(words[k], word) for k, _ in lowers[:3]]
        quoted = (sentence for pair in pairs for sentence in model.sentences.of(*pair))
        found = dict.fromkeys(sentence for sentence in quoted if len(sentence) <= _MAX_SENTENCE)
        sentences.append(list(found)[:_SENTENCES])
    return {"words": words, "above": above, "below": below, "sentences": sentences}


def _dataset_sections(
    model: StoredModel, datasets: list[Dataset], scores: pd.DataFrame
) -> Iterator[dict[str, Any]]:
    for name, pairs in scores.groupby("dataset", sort=False):
        truth = positives(next(dataset for dataset in datasets if dataset.name == name))
        known = pairs.assign(truth=truth, score=pairs[model.default_scorer]).dropna(subset="score")
        if known.truth.nunique() == 2:
            ranked = known.sort_values("score", kind="stable").drop_duplicates(["hyponym", "hypernym"])
            curve = charts.precision_recall(known.truth.to_numpy(), known.filter([*model.scorers, BASELINE]))
            yield {
                "name": name,
                "curve": curve,
                "missed": ranked[ranked.truth].head(_WORST).to_dict("records"),
                "false": ranked[~ranked.truth][::-1].head(_WORST).to_dict("records"),
            }


def write_report(
    model: StoredModel,
    out: Path,
    names: StrPath | Iterable[StrPath] | None,
    taxonomy: Taxonomy | None,
    facts: dict[str, Any],
    force: bool,
) -> None:
    """With no data set named, `wordnet` is used if the model knows any pair of it."""
    names = [names] if isinstance(names, str | PathLike) else list(names or ())
    with new_file(out, force, names) as file:
        datasets, lexicon = load_datasets(names or "wordnet"), model.lexicon
        page: dict[str, Any] = {}
        if names or len(lexicon.known_lemmas(datasets[0].pairs)[1]):
            found = evaluate([model], datasets)
            page["tables"] = list(report_tables(found.report))
            page["datasets"] = list(_dataset_sections(model, datasets, found.scores))
        prominent = _prominent(lexicon)
        taxonomy = taxonomy or build_taxonomy(model, [lexicon.words[row] for row in prominent[:_TERMS]])
        named = lexicon.lemmas[[lexicon.row(term) for term in taxonomy.terms if term in lexicon]]
        rows = pd.unique(np.append(named[lexicon.offered[named]], prominent))[:SEARCHABLE]
        templates = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)
        html = templates.get_template("page.html").render(
            page,
            name=Path(abspath(model.path)).name,
            scorer=model.default_scorer,
            facts=fact_rows(facts),
            loss=model.trained and charts.loss_curve(model.trained.losses),
            abstractness=model.trained and charts.abstractness_by_count(model),
            search=_search_index(model, rows),
            outline=[(depth, term, e and round(e.score, 2)) for depth, term, e in taxonomy.outline()],
            unplaced=taxonomy.unplaced,
        )
        file.write(html.encode())
