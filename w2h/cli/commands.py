"""The commands that make and measure models."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option
from typer.models import OptionInfo

import w2h
from w2h import settings
from w2h.cli import console, hierarchies, notes, queries, reproduction
from w2h.cli.console import emit, emit_json, progress_bar, say
from w2h.cli.options import CorpusPath, Datasets, Encoding, Force, Json, ModelPath, OutFolder, Raw, Threads
from w2h.report.tables import fact_rows
from w2h.settings import CORPUS, MODEL, REPORTS, Settings
lazy from w2h.cli.demo import run_demo
lazy from w2h.evaluation.datasets import catalogue
lazy from w2h.scoring.export import default_ending
lazy from w2h.training.mpi import ClusterTrainer

app = typer.Typer(
    help="Learn which words are kinds of which from raw text. Start with: w2h demo",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _setting(name: str, text: str) -> OptionInfo:
    """Return an option whose help shows the default that the library will choose."""
    return Option(help=f"{text}  [default: {getattr(Settings, name)}]")


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context, version: Annotated[bool, Option("--version", help="Show the version.")] = False
) -> None:
    if version or not context.invoked_subcommand:
        emit(f"w2h {w2h.__version__}" if version else context.get_help())
        raise typer.Exit


@app.command()
def demo(out: OutFolder = Path("w2h-out", "demo")) -> None:
    """Run every stage on generated text, offline."""
    run_demo(out)


@app.command()
def build_vocab(
    corpus: Annotated[
        list[Path],
        Argument(help="Folders or files of documents, plain or compressed; or - for standard input."),
    ],
    out: OutFolder = CORPUS,
    min_count: Annotated[int, Option(help="Drop rarer words.")] = settings.MIN_COUNT,
    max_vocab: Annotated[int | None, Option(help="Keep only this many of the most frequent words.")] = None,
    tokenizer: Annotated[
        str, Option(help="words, or whitespace for text that is already tokenised.")
    ] = "words",
    terms: Annotated[Path | None, Option(help="A file of terms to keep as units, however rare.")] = None,
    phrases: Annotated[
        bool | None, Option(help="Keep phrases as units.  [default: if patterns are mined from words]")
    ] = None,
    patterns: Annotated[
        str, Option(help="The language: auto, en, es, de, fr, it, a language file, or none.")
    ] = "auto",
    examples: Annotated[int, Option(help="Sentences to keep for each mined pair.")] = settings.EXAMPLES,
    encoding: Encoding = None,
    text_field: Annotated[str, Option(help="The field or column that holds the text.")] = "text",
    unwrap: Annotated[
        bool | None, Option(help="Join all lines between blank ones, or none.  [default: if hard-wrapped]")
    ] = None,
    exclude: Annotated[
        list[str] | None, Option(help="A glob of files or folders to skip. Repeatable.")
    ] = None,
    threads: Threads = None,
    force: Force = False,
) -> None:
    """Count, encode and mine a corpus."""
    with progress_bar() as progress:
        built = w2h.build_vocab(
            corpus,
            out,
            min_count=min_count,
            max_vocab=max_vocab,
            tokenizer=tokenizer,
            terms=terms,
            phrases=phrases,
            patterns=patterns,
            examples=examples,
            encoding=encoding,
            text_field=text_field,
            unwrap=unwrap,
            exclude=exclude or (),
            threads=threads,
            force=force,
            progress=progress,
        )
    notes.note_corpus(built)


@app.command()
def train(
    corpus: CorpusPath = CORPUS,
    out: OutFolder = MODEL,
    arch: Annotated[str | None, _setting("arch", "skipgram or cbow.")] = None,
    vectors: Annotated[str | None, _setting("vectors", "posterior or evidence.")] = None,
    recipe: Annotated[
        str | None, _setting("recipe", "default, or paper for word2vec's schedule to the letter.")
    ] = None,
    dim: Annotated[int | None, _setting("dim", "Dimensions.")] = None,
    window: Annotated[
        int | None, Option(help="The largest distance to a context word.  [default: the recipe's]")
    ] = None,
    negative: Annotated[int | None, _setting("negative", "Negatives for each pair.")] = None,
    sample: Annotated[
        float | None, Option(help="The subsampling threshold; 0 for none.  [default: the recipe's]")
    ] = None,
    epochs: Annotated[int | None, Option(help="[default: by the corpus's size]")] = None,
    alpha: Annotated[float | None, Option(help="The starting rate.  [default: the recipe's]")] = None,
    seed: Annotated[int | None, _setting("seed", "On one thread, a seed gives the same bytes.")] = None,
    threads: Threads = None,
    fit: Annotated[bool, Option(help="Run `w2h fit` afterwards.")] = True,
    sentences: Annotated[
        bool, Option("--sentences", help="Keep the corpus's sentences in the model.")
    ] = False,
    resume: Annotated[bool, Option("--resume", help="Go on from the output's checkpoint.")] = False,
    base: Annotated[Path | None, Option("--from", help="A model to continue on this corpus.")] = None,
    checkpoint_every: Annotated[
        float, Option(help="Seconds between checkpoints.")
    ] = settings.CHECKPOINT_EVERY,
    mpi: Annotated[bool, Option("--mpi", help="Share the work among the ranks of mpiexec.")] = False,
    force: Force = False,
) -> None:
    """Train entailment vectors, then fit the scorers."""
    inherited = w2h.info(base) if base and not resume else {}
    try:
        with progress_bar() as progress:
            model = w2h.train_model(
                corpus,
                out,
                arch=arch,
                vectors=vectors,
                recipe=recipe,
                dim=dim,
                window=window,
                negative=negative,
                sample=sample,
                epochs=epochs,
                alpha=alpha,
                seed=seed,
                threads=threads,
                fit=fit,
                sentences=sentences,
                resume=resume,
                base=base,
                checkpoint_every=checkpoint_every,
                mpi=mpi,
                force=force,
                progress=progress,
            )
    except w2h.Interrupted as stop:
        if not mpi or ClusterTrainer.leads():
            say(f"w2h: {stop}")
        raise typer.Exit(128 + stop.signal) from stop
    if mpi and not ClusterTrainer.leads():
        return
    notes.note_model(model, was_fitted=fit)
    notes.note_paper_recipe(model)
    if "labelled_terms" in inherited and not model.stored.labels:
        say(f"The labels of {base} need a fitted model; run fit --labels again.")
    if "map_pairs" in inherited:
        say(f"The map of {base} does not fit the new vectors; run fit-map again.")
    notes.note_support(model)


@app.command()
def fit(
    model: ModelPath = MODEL,
    out: Annotated[Path | None, Option(help="Write a new model here, and leave this one.")] = None,
    seed: Annotated[int | None, Option(help="[default: the model's]")] = None,
    labels: Annotated[Path | None, Option(help="Your own is-a pairs, or a hierarchy, to learn from.")] = None,
    replace_labels: Annotated[
        bool,
        Option("--replace-labels", help="Forget the labels that the model has, in place of adding to them."),
    ] = False,
    encoding: Encoding = None,
    drop: Annotated[bool, Option("--no-sentences", help="Drop any sentences that the model holds.")] = False,
    threads: Threads = None,
    force: Force = False,
) -> None:
    """Fit the scorers from the mined pairs, and from any labels of your own."""
    with progress_bar() as progress:
        fitted = w2h.fit_model(
            model,
            out,
            seed=seed,
            threads=threads,
            labels=labels,
            replace_labels=replace_labels,
            encoding=encoding,
            sentences=not drop,
            force=force,
            progress=progress,
        )
    notes.note_model(fitted)
    if learnt := fitted.stored.labels:
        terms = len(learnt.description["terms"])
        new_hypernyms = len(learnt.description["hypernyms"])
        say(f"It has labels for {terms:,} terms, with {new_hypernyms:,} hypernyms that the corpus lacks.")


@app.command()
def evaluate(
    dataset: Datasets = None,
    more: Annotated[list[str] | None, Argument(hidden=True, metavar="")] = None,
    model: Annotated[
        list[Path] | None, Option(help=f"Repeat it to compare models.  [default: {MODEL}]")
    ] = None,
    out: Annotated[Path, Option(help="The folder for the CSV files.")] = REPORTS,
    scorer: Annotated[list[str] | None, Option(help="Repeatable.  [default: all that the model has]")] = None,
    mapped: Annotated[bool, Option("--map", help="Also cross-validate the paper's linear map.")] = False,
    errors: Annotated[
        bool, Option("--errors", help="Also print the errors by count band and relation.")
    ] = False,
    raw: Raw = False,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Score models on benchmarks, or on your own labelled pairs."""
    if not dataset:
        raise w2h.SettingsError("name a benchmark or a file with --dataset; `w2h datasets` lists them")
    paths = model or [MODEL]
    for name in more or []:  # `--dataset A B --model C D` leaves B and D as arguments
        if model and Path(name, "model.json").exists():
            paths.append(Path(name))
        else:
            dataset.append(name)
    models = [w2h.load(path, raw) for path in paths]
    evaluation = w2h.compare(models, dataset, scorers=scorer or (), mapped=mapped, encoding=encoding)
    has_errors = len(evaluation.errors) > 0
    if as_json:
        report = json.loads(evaluation.report.to_json(orient="records"))
        error_rates = json.loads(evaluation.errors.to_json(orient="records"))
        emit_json({"report": report, "errors": error_rates} if errors else report)
    else:
        emit(console.format_report(evaluation.report))
        if errors and has_errors:
            emit(f"\n{console.format_errors(evaluation.errors)}")
    evaluation.write(out, dataset)
    if errors and not has_errors:
        say("There is no table of errors: it needs both classes, and a model's counts or a file's relations.")
    if not len(evaluation.scores):
        say(f"The report is in {out}.")
    elif has_errors:
        say(f"The report, the errors by count band and relation, and each pair's scores are in {out}.")
    else:
        say(f"The report and each pair's scores are in {out}.")


@app.command()
def import_vectors(
    file: Annotated[
        Path, Argument(help="word2vec text or binary, GloVe or fastText .vec; plain or compressed.")
    ],
    out: OutFolder,
    reading: Annotated[
        str, Option(help="How to read them as entailment vectors: ud, dup or log-odds.")
    ] = "ud",
    corpus: Annotated[
        Path | None, Option(help="A corpus folder, on whose patterns to fit the scorers.")
    ] = None,
    force: Force = False,
) -> None:
    """Make a model of another tool's vectors."""
    with console.shown_notices():
        model = w2h.import_vectors(file, out, reading, corpus=corpus, force=force)
    notes.note_model(model, was_fitted=bool(corpus))


@app.command()
def fit_map(
    pairs: Annotated[str, Argument(help="A file of pairs labelled yes or no, or a benchmark.")],
    out: OutFolder,
    model: ModelPath = MODEL,
    raw: Raw = False,
    encoding: Encoding = None,
    force: Force = False,
) -> None:
    """Fit the paper's linear map on your labelled pairs."""
    mapped = w2h.fit_map(pairs, out, w2h.load(model, raw), encoding=encoding, force=force)
    fitted = mapped.arrays.meta["map"]
    known = f"{fitted['known']:,} known pairs of {fitted['total']:,}"
    say(f"Wrote {out}, fitted on the {known}. It answers with the scorer `mapped`.")
    if fitted["unknown"]:
        say(f"Among the unknown words: {', '.join(fitted['unknown'])}")


@app.command()
def export(
    model: ModelPath = MODEL,
    out: Annotated[
        Path | None,
        Option(help="A file ending in .txt, .vec, .bin, .npz or .parquet.  [default: w2h-out/vectors.txt]"),
    ] = None,
    scorer: Annotated[str | None, Option(help="Whose vectors: mapped or entail.  [default: entail]")] = None,
    form: Annotated[
        str | None,
        Option("--format", help="word2vec, word2vec-binary, npz or parquet.  [default: by the ending]"),
    ] = None,
    cosine: Annotated[
        bool, Option("--cosine", help="Write vectors whose cosines are those of `similar`.")
    ] = False,
    raw: Raw = False,
    force: Force = False,
) -> None:
    """Write the vectors, for gensim, NumPy or a vector index."""
    out = out or Path("w2h-out", "vectors" + default_ending(form))
    opened = w2h.load(model, raw)
    opened.export(out, form, force, cosine, scorer)
    say(f"Wrote {out}.")
    if cosine:
        return
    if not scorer and "mapped" in opened.scorers:
        say("These are the vectors as trained. Those of --scorer mapped tell hypernyms better.")
    if opened.stored.trained:
        say("Compare them with the operator ⧁. For neighbours by cosine, as in gensim, export with --cosine.")


@app.command()
def info(
    folder: Annotated[Path | None, Argument(help=f"A corpus folder or a model.  [default: {MODEL}]")] = None,
    named: Annotated[Path | None, Option("--model", "--corpus", help="The same, as an option.")] = None,
    as_json: Json = False,
) -> None:
    """Describe a corpus folder or a model."""
    default = CORPUS if CORPUS.exists() and not MODEL.exists() else MODEL
    facts = w2h.info(folder or named or default)
    if as_json:
        emit_json(facts)
    else:
        emit(console.columns(fact_rows(facts)))


@app.command()
def datasets(as_json: Json = False) -> None:
    """List the benchmarks, with their credit and licence."""
    if as_json:
        emit_json(catalogue())
        return
    for name, entry in catalogue().items():
        emit(f"{name}: {entry['pairs']:,} pairs, {entry['file']}")
        emit(f"  credit: {entry['credit']}\n  licence: {entry['licence']}")


app.add_typer(reproduction.app)
app.add_typer(queries.app)
app.add_typer(hierarchies.app)


def main() -> None:
    """Run a command. Whatever a user can mend is one line on standard error."""
    sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    try:
        sys.exit(app(prog_name="w2h", standalone_mode=False))
    except typer.TyperException as error:
        say(f"w2h: {' '.join(error.format_message().split()).rstrip('.')}. See --help.")
        sys.exit(2)
    except (w2h.W2HError, OSError, MemoryError) as error:
        say(f"w2h: {' '.join(str(error).splitlines()) or 'out of memory'}")
        sys.exit(1)
