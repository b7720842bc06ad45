"""The rows of a report: each figure with its interval, its coverage, its paired test and any warning."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from w2h.corpus.mentions import pack_pairs
from w2h.evaluation.bootstrap import estimate_all, paired_test
from w2h.evaluation.datasets import Dataset
from w2h.evaluation.discovery import search_figures
from w2h.evaluation.measures import Row
from w2h.evaluation.protocols import Protocol
from w2h.evaluation.runs import BASELINE, RAW_OPERATOR, Run, Scores, known_mask
from w2h.scoring.model import ScoredModel
from w2h.settings import PAPER_MIN_COUNT


def search_rows(run: Run, scorers: Sequence[str]) -> Iterator[Row]:
    """Yield the figures of a search for hypernyms, if the data set has queries."""
    queries = run.dataset.queries
    if not queries:
        return
    note = _label_leak_note(run.model, queries.queries)
    for row in search_figures(run.model, queries, scorers):
        yield row | {"note": note}


def pair_rows(run: Run, reference: Run, protocols: Mapping[str, Protocol]) -> Iterator[Row]:
    """Yield the figures of each of the data set's protocols, tested against any other `reference`."""
    if not run.dataset.protocols:
        return
    notes = {"calibrated": _label_leak_note(run.model, run.dataset.pairs.hyponyms)}
    if "mapped" in run.scores:
        notes["mapped"] = _map_leak_note(run.model, run.dataset)
    reference_scores = {} if run is reference else reference.scores
    raw_scorer = RAW_OPERATOR if run.model.is_corrected else "entail"
    for name in run.dataset.protocols:
        for row in _protocol_rows(run.dataset, protocols[name], run.scores, reference_scores):
            note = row["note"] or notes.get(str(row["scorer"]), "")
            if not note and name == "henderson" and row["scorer"] == raw_scorer:
                note = _rarity_note(run)
            yield row | {"note": note}


def map_rows(run: Run, reference: Run, protocol: Protocol) -> Iterator[Row]:
    """Yield the figures of the cross-validated map, or a row that says why it failed, if it was run."""
    if run.held_out:
        reference_scores = {} if run is reference else reference.held_out
        yield from _protocol_rows(run.dataset, protocol, run.held_out, reference_scores)
    elif run.map_failure:
        _, known = run.model.lexicon.known_lemmas(run.dataset.pairs)
        row = _row_start(run.dataset, protocol, len(known))
        yield row | {"scorer": "mapped", "metric": "all", "note": run.map_failure}


def _row_start(dataset: Dataset, protocol: Protocol, known: int) -> Row:
    """Return the columns that all the rows of a protocol share."""
    total = len(dataset.pairs)
    return {"protocol": protocol.title, "known": known, "total": total, "coverage": known / total}


def _protocol_rows(dataset: Dataset, protocol: Protocol, scores: Scores, reference: Scores) -> Iterator[Row]:
    """Yield a row for each metric and scorer. With no `reference` scores, there is no test."""
    known = int(known_mask(scores).sum())
    start = _row_start(dataset, protocol, known)
    if not known:
        yield start | {"scorer": next(iter(scores)), "metric": "all", "note": "the model knows no pair"}
        return
    tests = _paired_tests(dataset, protocol, scores, reference) if reference else {}
    by_scorer = [protocol.measures(dataset, forward, backward) for forward, backward in scores.values()]
    for measures in zip(*by_scorer, strict=True):  # one metric, for every scorer
        for scorer, measure, estimate in zip(scores, measures, estimate_all(measures), strict=True):
            low, high = estimate.interval()
            yield {
                **start,
                "scorer": scorer,
                "metric": measure.metric,
                "value": estimate.value,
                "low": low,
                "high": high,
                "pairs": measure.size,
                "note": measure.note,
                **tests.get((scorer, measure.metric), {}),
            }


def _paired_tests(
    dataset: Dataset, protocol: Protocol, scores: Scores, reference: Scores
) -> dict[tuple[str, str], Row]:
    """Return, by scorer and metric, the difference from the reference and its p-value.

    Only the pairs that both models know count. A scorer that the reference lacks is compared with its first.
    """
    first_reference = next(iter(reference.values()))
    if "entail" in reference:  # a reference that lacks RAW_OPERATOR has raw vectors under this name
        reference = {RAW_OPERATOR: reference["entail"]} | reference
    tests: dict[tuple[str, str], Row] = {}
    for scorer, own_scores in scores.items():
        reference_scores = reference.get(scorer, first_reference)
        unknown = np.isnan(own_scores + reference_scores)
        if scorer == BASELINE or unknown.all():
            continue
        measures = protocol.measures(dataset, *np.where(unknown, np.nan, own_scores))
        reference_measures = protocol.measures(dataset, *np.where(unknown, np.nan, reference_scores))
        for measure, reference_measure in zip(measures, reference_measures, strict=True):
            difference, p_value = paired_test(measure, reference_measure)
            tests[scorer, measure.metric] = {"difference": difference, "p_value": p_value}
    return tests


def _rarity_note(run: Run) -> str:
    """Return a warning if most known pairs have a word that is too rare for the paper's recipe."""
    if run.counts is None or not run.model.trained:
        return ""
    rarer_counts = run.counts.min(axis=0)[known_mask(run.scores)]
    share = np.mean(rarer_counts < PAPER_MIN_COUNT)
    if share <= 0.5:
        return ""
    return (
        f"{share:.0%} of these pairs have a word seen under {PAPER_MIN_COUNT:,} times. That is too rare "
        "for the paper's recipe (train --recipe paper); w2h reproduce gives figures by word count"
    )


def _map_leak_note(model: ScoredModel, dataset: Dataset) -> str:
    """Return a warning if the model's linear map was fitted on some of these pairs."""
    if not model.linear_map:
        return ""
    lemmas, _ = model.lexicon.known_lemmas(dataset.pairs)
    seen = np.isin(pack_pairs(*lemmas.T), model.linear_map.pairs).sum()
    return f"mapped was fitted on {seen:,} of these pairs; `mapped=` gives a fair figure" if seen else ""


def _label_leak_note(model: ScoredModel, hyponyms: Sequence[str]) -> str:
    """Return a warning if the model was fitted on labels for some of these terms."""
    if not model.labels:
        return ""
    names = {model.calibrated.plain_name(hyponym) for hyponym in hyponyms}
    seen = len(names.intersection(model.labels.description["terms"]))
    return f"calibrated was fitted on the hypernyms of {seen:,} of these terms" if seen else ""
