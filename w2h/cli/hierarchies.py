"""The commands for taxonomies: their terms, their edges, their audit and their page."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option
lazy import pandas as pd

import w2h
from w2h import settings
from w2h.cli import console, notes
from w2h.cli.console import emit, say
from w2h.cli.options import CorpusPath, Datasets, Force, ModelPath, OutFile, Quoted, Raw, Scorer, Top
from w2h.settings import CORPUS, MODEL
lazy from w2h.io.frames import frame_bytes
lazy from w2h.io.outputs import new_file, spare_inputs
lazy from w2h.taxonomy.placement.checking import Check
lazy from w2h.taxonomy.review.sheet import check_is_no_sheet

app = typer.Typer()
Encoder = Annotated[str | None, Option(help="A sentence encoder's name or folder, to use besides.")]
Hints = Annotated[
    Path | None, Option(help="Pairs or a hierarchy from elsewhere, as evidence that may be wrong.")
]
WordNet = Annotated[bool, Option(help="Take WordNet's nouns as hints, in English.")]
Columns = Annotated[
    str | None,
    Option(help='The columns of --extend, as in "child=Thing,parent=Sort" or "child=1,parent=2".'),
]
Under = Annotated[
    list[str] | None, Option(help="A concept of --extend, in whose branch the proposals stay. Repeatable.")
]
Decisions = Annotated[list[Path] | None, Option(help="A review sheet whose decisions to follow. Repeatable.")]


def _print_check(check: Check, hierarchy: Path) -> None:
    emit(
        f"Of {check.leaves:,} leaves taken out of {hierarchy}, "
        f"the first proposal was the parent for {check.first:.0%},"
    )
    emit(f"and the top five held it for {check.top_five:.0%}.")


def _say_comparison(comparison: dict[str, dict[str, float]], gold: Path | None) -> None:
    rows = [[f"against {gold}", "precision", "recall", "F1"]]
    for name, figures in comparison.items():
        cells = [f"{figure:.3f}" for figure in figures.values()]
        rows.append([name, *cells])
    say(console.columns(rows))


@contextmanager
def _table_output(
    out: Path | None, force: bool, vocabulary: Path | None
) -> Iterator[Callable[[pd.DataFrame], object]]:
    """Yield a function that writes a table to `out`, or prints it. A bad `out` is refused before any work."""
    if out is None:
        yield lambda table: emit(frame_bytes(table, None).decode(), end="")
        return
    with new_file(out, force, [vocabulary]) as file:
        check_is_no_sheet(out)
        yield lambda table: file.write(frame_bytes(table, out))


@app.command()
def terms(
    corpus: CorpusPath = CORPUS,
    top: Top = settings.TERMS,
    extend: Annotated[Path | None, Option(help="A vocabulary, whose own terms are left out.")] = None,
    columns: Columns = None,
    sentences: Annotated[bool, Option("--sentences", help="Quote each term, as --extend does.")] = False,
    out: OutFile = None,
    force: Force = False,
) -> None:
    """List the corpus's terms, or those that a vocabulary lacks, the most important first."""
    with console.shown_notices(), _table_output(out, force, extend) as write:
        table = w2h.propose_terms(corpus, top, extend=extend, columns=columns, sentences=sentences)
        write(table.round(2))


@app.command()
def audit(
    vocabulary: Annotated[Path, Argument(help="The vocabulary to check. It is not changed.")],
    model: Annotated[
        Path | None, Option(help=f"The model's folder.  [default: {MODEL}, if it exists]")
    ] = None,
    corpus: Annotated[
        Path | None, Option(help="The corpus folder to search.  [default: the model's]")
    ] = None,
    columns: Annotated[str | None, Option(help='Its columns, as in "child=Thing,parent=Sort".')] = None,
    language: Annotated[
        str | None, Option(help="The labels' language, such as de.  [default: the text's, or en]")
    ] = None,
    encoder: Encoder = None,
    wordnet: WordNet = True,
    out: OutFile = None,
    force: Force = False,
) -> None:
    """List a vocabulary's misplaced, duplicate and unused concepts, missing synonyms and faulty edges."""
    with console.shown_notices(), _table_output(out, force, vocabulary) as write:
        table = w2h.audit(
            vocabulary,
            model,
            corpus=corpus,
            columns=columns,
            language=language,
            encoder=encoder,
            wordnet=wordnet,
        )
        write(table)
    notes.note_audit(table, vocabulary, out)


@app.command()
def taxonomy(
    terms: Annotated[Path | None, Argument(help="A file with a term on each line, or a hierarchy.")] = None,
    model: ModelPath = MODEL,
    root: Annotated[
        str | None, Option(help="The top term. Without TERMS, the tree is grown from the vocabulary.")
    ] = None,
    form: Annotated[
        str | None,
        Option(
            "--format",
            help="tree, tsv, ids, levels, paths, outline, skos, owl, obo, json or dot.  [default: by --out]",
        ),
    ] = None,
    gold: Annotated[Path | None, Option(help="A hierarchy to measure against.")] = None,
    extend: Annotated[Path | None, Option(help="A hierarchy to keep and add to, or to convert.")] = None,
    columns: Columns = None,
    under: Under = None,
    id_prefix: Annotated[str | None, Option(help="How new IDs start.  [default: as the file's do]")] = None,
    reject: Annotated[Path | None, Option(help="A file of edges to keep out.")] = None,
    review: Annotated[
        Path | None,
        Option(help="A .csv or .xlsx sheet of proposals to write. It keeps the decisions that it has."),
    ] = None,
    decisions: Decisions = None,
    min_score: Annotated[
        float | None, Option(help=f"The least chance that an edge is true.  [default: {settings.MIN_SCORE}]")
    ] = None,
    size: Annotated[
        int | None,
        Option(
            help=f"Terms to pick, without TERMS.  [default: {settings.DRAFTED}; {settings.GROWN} with --root]"
        ),
    ] = None,
    scorer: Scorer = None,
    encoder: Encoder = None,
    hints: Hints = None,
    wordnet: WordNet = True,
    check: Annotated[bool, Option("--check", help="Say how well --extend's own leaves are placed.")] = False,
    sentences: Annotated[bool, Option("--sentences", help="Quote the corpus in the output file.")] = False,
    corpus: Quoted = None,
    out: OutFile = None,
    force: Force = False,
) -> None:
    """Build a hierarchy of terms, or add terms to one. With no TERMS, draft one from the corpus."""
    if check:
        if not extend or terms or root or out or review:
            raise w2h.SettingsError("--check takes --extend, and neither terms, --root, --review nor --out")
        figures = w2h.load(model).check(
            extend, columns=columns, under=under, scorer=scorer, encoder=encoder, hints=hints, wordnet=wordnet
        )
        _print_check(figures, extend)
        return
    with console.shown_notices():
        result = w2h.run_taxonomy(
            terms,
            model,
            root=root,
            extend=extend,
            columns=columns,
            under=under,
            review=review,
            decisions=decisions or [],
            reject=reject,
            gold=gold,
            out=out,
            format=form,
            id_prefix=id_prefix,
            min_score=min_score,
            size=size,
            scorer=scorer,
            encoder=encoder,
            hints=hints,
            wordnet=wordnet,
            sentences=sentences,
            corpus=corpus,
            force=force,
        )
    if result.text is not None:
        emit(result.text, end="")
    taxonomy = result.taxonomy
    notes.note_taxonomy(taxonomy, name_unplaced=bool(out or not review))
    if result.model:
        notes.note_placing(result.model, taxonomy, scorer, is_reviewed=bool(review or decisions))
    if review:
        undecided = len(taxonomy.proposals.keys() - taxonomy.decisions.keys())
        say(f"Wrote {review}, with {undecided:,} terms to decide.")
        say(f"Fill in its column `decision`, then run this again with --decisions {review} and --out.")
    if result.comparison:
        _say_comparison(result.comparison, gold)


@app.command()
def report(
    model: ModelPath = MODEL,
    out: Annotated[Path, Option(help="The HTML file to write.")] = Path("w2h-out", "report.html"),
    dataset: Datasets = None,
    terms: Annotated[Path | None, Option(help="Terms for the taxonomy.")] = None,
    root: Annotated[str | None, Option(help="The top of the taxonomy.")] = None,
    extend: Annotated[Path | None, Option(help="A hierarchy to show, and to add the terms to.")] = None,
    columns: Columns = None,
    under: Under = None,
    decisions: Decisions = None,
    encoder: Encoder = None,
    hints: Hints = None,
    wordnet: WordNet = True,
    with_audit: Annotated[bool, Option("--audit/--no-audit", help="List the faults of --extend too.")] = True,
    corpus: Quoted = None,
    raw: Raw = False,
    force: Force = False,
) -> None:
    """Write one offline page, on which to browse and review a taxonomy, and to look up words."""
    spare_inputs(out, [terms, extend, hints, *(decisions or ())])
    opened = w2h.load(model, raw, corpus)
    taxonomy = None
    if terms or root or extend or under or decisions or hints or not wordnet:
        with console.shown_notices():
            taxonomy = opened.taxonomy(
                terms,
                root=root,
                extend=extend,
                columns=columns,
                under=under,
                decisions=decisions,
                encoder=encoder,
                hints=hints,
                wordnet=wordnet,
            )
    opened.report(out, dataset, taxonomy, force, with_audit)
    notes.note_no_sentences(opened)
    say(f"Wrote {out}.")
