"""The remarks that follow a command's result: what was guessed, what is missing, and what would help."""

from collections.abc import Mapping
from pathlib import Path

lazy import pandas as pd

import w2h
from w2h.cli.console import say
from w2h.errors import some
from w2h.settings import PAPER_MIN_COUNT
lazy from w2h.patterns.support import describe_support


def _listed(remarks: Mapping[str, object], most: int = 8) -> str:
    return some((f"{term} ({remark})" for term, remark in remarks.items()), most)


def note_stand_ins(stand_ins: Mapping[str, str]) -> None:
    if stand_ins:
        say(f"Not in the vocabulary, and scored through: {_listed(stand_ins)}")


def note_rare(counts: Mapping[str, int]) -> None:
    if counts:
        say(f"Seen only a few times, so scored largely from words like them: {_listed(counts)}")


def note_no_sentences(model: w2h.Model) -> None:
    if model.lexicon.mined and not model.stored.sentences.sources:
        say("The model's corpus folder is not at hand, so no sentence is shown; name it with --corpus.")


def note_weak_scorer(model: w2h.Model, scorer: str | None) -> None:
    stored = model.stored
    holds_votes = scorer == "mapped" and stored.vote_layer and not stored.linear_map
    if not (stored.scorer(scorer).is_probability or holds_votes):
        remedy = (
            "--scorer combined" if "combined" in model.scorers else "training on text with more pattern pairs"
        )
        say(
            f"The {scorer or model.scorers[0]} scorer ranks given pairs, but is poor at finding them; "
            f"try {remedy}."
        )


def note_support(source: w2h.Corpus | w2h.Model) -> None:
    say(describe_support(source.lexicon))


def note_corpus(corpus: w2h.Corpus) -> None:
    facts = corpus.folder.meta
    distinct = f"{len(corpus.counts):,} distinct words and phrases"
    say(f"Wrote {corpus.path}: {corpus.counts.sum():,} words of text, with {distinct}.")
    if language := facts["language_name"]:
        say(f"Read it as {language}.")
    if skipped := facts["too_long"]:
        say(f"Skipped {skipped:,} {'token' if skipped == 1 else 'tokens'} too long to be a word.")
    if absent := facts["absent_terms"]:
        say(f"{len(absent):,} terms never occur, and get no vector: {some(absent)}")
    if too_long := facts["long_terms"]:
        say(f"Skipped {len(too_long):,} terms that were too long, the first of them {too_long[0]!r:.60}")
    note_support(corpus)


def note_model(model: w2h.Model, was_fitted: bool = True) -> None:
    if not was_fitted:
        say(f"Wrote {model.path}: {len(model):,} words.")
        return
    if "combined" not in model.scorers:
        say(
            f"The corpus gave too few pattern pairs ({model.lexicon.mined_pairs:,}) to fit calibrated and "
            "combined."
        )
    say(f"Wrote {model.path}: {len(model):,} words. It answers with the scorer `{model.scorers[0]}`.")


def note_paper_recipe(model: w2h.Model) -> None:
    """Say how few words have enough text, if the model was trained by the paper's recipe."""
    trained = model.stored.trained
    if trained and trained.settings["recipe"] == "paper" and model.counts is not None:
        frequent = (model.counts >= PAPER_MIN_COUNT).sum()
        say(
            f"The paper's recipe learns a word from about {PAPER_MIN_COUNT:,} uses, and {frequent:,} words "
            "have that many. Rarer words look abstract, so a benchmark may score under chance. "
            "w2h reproduce shows the effect."
        )


def note_taxonomy(taxonomy: w2h.Taxonomy, name_unplaced: bool) -> None:
    """Say how the new terms fared."""
    unplaced = [term for term in taxonomy.unplaced if term not in taxonomy.decisions]
    if taxonomy.decisions:
        placed = taxonomy.proposals.keys() - taxonomy.decisions.keys() - set(unplaced)
        say(f"Terms that you decided: {len(taxonomy.decisions):,}. Others that w2h placed: {len(placed):,}.")
    if merged := {
        term: concept for term, concept in taxonomy.merged.items() if term not in taxonomy.decisions
    }:
        say(f"Taken for other names of a concept: {_listed(merged, 30)}")
    if taxonomy.doubtful:
        say(
            "These may be other names of a concept, and wait for a decision in --review: "
            f"{_listed(taxonomy.doubtful, 30)}"
        )
    unplaced = [term for term in unplaced if term not in taxonomy.doubtful]
    if unplaced and name_unplaced:
        asked = max(len(taxonomy.proposals), len(unplaced))
        say(f"Could not place {len(unplaced):,} of {asked:,} terms: {some(unplaced, 30)}")


def note_placing(model: w2h.Model, taxonomy: w2h.Taxonomy, scorer: str | None, is_reviewed: bool) -> None:
    """Say what about the model may have held the placing back."""
    if not is_reviewed:
        note_stand_ins(model.heads(edge.hyponym for edge in taxonomy.edges if not edge.kept))
    if taxonomy.candidates or (taxonomy.unplaced and not taxonomy.rows):
        note_weak_scorer(model, scorer)
    unplaced = set(taxonomy.unplaced) - taxonomy.decisions.keys()
    if 2 * len(unplaced) > len(taxonomy.proposals) and model.lexicon.mined:
        note_support(model)


def note_audit(findings: pd.DataFrame, vocabulary: Path, out: Path | None) -> None:
    counts = findings.finding.value_counts(sort=False)
    summary = ", ".join(f"{kind} {count:,}" for kind, count in counts.items())
    say(f"Findings in {vocabulary}: {summary or 'none'}.")
    if out and len(findings):
        say(f"Wrote {out}. To accept a row, add the column `decision`, and write yes in it.")
        say(f"Then run w2h taxonomy --extend {vocabulary} --decisions {out}, with a new --out.")
