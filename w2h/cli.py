"""The `w2h` command: a thin layer on the Python interface."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import w2h
from w2h import console, settings
from w2h.console import emit, emit_json, progress_bar, say, some
from w2h.settings import CORPUS, MODEL, REPORTS, TOP, Settings

app = typer.Typer(
    help="Learn which words are kinds of which from raw text. Start with: w2h demo",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)

ModelPath = Annotated[Path, Option("--model", help="The model's folder.")]
CorpusPath = Annotated[Path, Option("--corpus", help="The folder that build-vocab wrote.")]
OutFolder = Annotated[Path, Option("--out", help="The folder to write.")]
OutFile = Annotated[Path | None, Option("--out", help="A file to write, in place of standard output.")]
Force = Annotated[bool, Option("--force", help="Replace the output if it exists.")]
Raw = Annotated[bool, Option("--raw", help="Leave out the correction for counts.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Top = Annotated[int, Option(help="How many to list.")]
Scorer = Annotated[str | None, Option(help="combined, patterns, entail or mapped.  [default: the model's]")]
Encoding = Annotated[str | None, Option(help="The input's encoding, such as cp1252.")]
Threads = Annotated[int | None, Option(help="[default: the usable cores]")]
Datasets = Annotated[
    list[str] | None, Option("--dataset", help="A benchmark, `all`, or a file of labelled pairs. Repeatable.")
]
Words = Annotated[list[str], Argument(help="Words, or phrases in quotes.")]


def _setting(kind: type, name: str, text: str, default: str = "") -> Any:
    return Annotated[kind | None, Option(help=f"{text}  [default: {default or getattr(Settings, name)}]")]


def _deliver(text: str, out: Path | None, force: bool) -> None:
    from w2h.folders import new_file

    if out is None:
        return emit(text, end="")
    with new_file(out, force) as file:
        file.write(text.encode())


def _note_heads(model: "w2h.Model", terms: list[str]) -> None:
    if heads := model.heads(terms):
        say(f"Scored through their head words: {some(f'{term} ({head})' for term, head in heads.items())}")


def _describe_fit(model: "w2h.Model") -> None:
    if "combined" not in model.scorers:
        say(f"The corpus gave too few pattern pairs ({model.mined_pairs:,}) to fit the combined scorer.")
    say(f"Wrote {model.path}: {len(model):,} words. Its default scorer is {model.scorers[0]}.")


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
    from w2h.demo import run_demo

    run_demo(out)


@app.command()
def build_vocab(
    corpus: Annotated[
        list[Path],
        Argument(help="Text or JSON Lines files, plain or compressed; folders; or - for standard input."),
    ],
    out: OutFolder = CORPUS,
    min_count: Annotated[int, Option(help="Drop rarer words.")] = settings.MIN_COUNT,
    max_vocab: Annotated[int | None, Option(help="Keep only this many of the most frequent words.")] = None,
    tokenizer: Annotated[
        str, Option(help="words, or whitespace for text that is already tokenised.")
    ] = "words",
    terms: Annotated[Path | None, Option(help="A file of terms to keep as units, however rare.")] = None,
    phrases: Annotated[bool, Option("--phrases", help="Find collocations and keep them as units.")] = False,
    patterns: Annotated[str, Option(help="en, another language's pattern file, or none.")] = "en",
    examples: Annotated[int, Option(help="Sentences to keep for each mined pair.")] = settings.EXAMPLES,
    encoding: Encoding = None,
    text_field: Annotated[str, Option(help="The field that holds the text in JSON Lines.")] = "text",
    threads: Threads = None,
    force: Force = False,
) -> None:
    """Count, encode and mine a corpus."""
    options = {name: value for name, value in locals().items() if name != "corpus"}
    with progress_bar() as progress:
        built = w2h.build_vocab(corpus, progress=progress, **options)
    say(
        f"Wrote {out}: {built.counts.sum():,} tokens of {len(built.counts):,} words, and {built.mined_pairs:,} pattern pairs."
    )
    if skipped := built.meta["too_long"]:
        say(f"Skipped {skipped:,} tokens that were too long to be words.")
    if absent := built.meta["absent_terms"]:
        say(f"{len(absent):,} terms never occur, and get no vector: {some(absent)}")


@app.command()
def train(
    corpus: CorpusPath = CORPUS,
    out: OutFolder = MODEL,
    arch: _setting(str, "arch", "skipgram or cbow.") = None,  # type: ignore[valid-type]
    vectors: _setting(str, "vectors", "posterior or evidence.") = None,  # type: ignore[valid-type]
    recipe: _setting(str, "recipe", "default, or paper for word2vec's schedule to the letter.") = None,  # type: ignore[valid-type]
    dim: _setting(int, "dim", "Dimensions.") = None,  # type: ignore[valid-type]
    window: _setting(int, "window", "The largest distance to a context word.") = None,  # type: ignore[valid-type]
    negative: _setting(int, "negative", "Negatives for each pair.") = None,  # type: ignore[valid-type]
    sample: Annotated[
        float | None, Option(help="The subsampling threshold; 0 for none.  [default: the recipe's]")
    ] = None,
    epochs: Annotated[int | None, Option(help="[default: by the corpus's size]")] = None,
    alpha: Annotated[float | None, Option(help="The starting rate.  [default: the recipe's]")] = None,
    seed: _setting(int, "seed", "On one thread, a seed gives the same bytes.") = None,  # type: ignore[valid-type]
    threads: Threads = None,
    fit: Annotated[bool, Option(help="Run `w2h fit` afterwards.")] = True,
    resume: Annotated[bool, Option("--resume", help="Go on from the output's checkpoint.")] = False,
    base: Annotated[Path | None, Option("--from", help="A model to continue on this corpus.")] = None,
    checkpoint_every: Annotated[
        float, Option(help="Seconds between checkpoints.")
    ] = settings.CHECKPOINT_EVERY,
    mpi: Annotated[bool, Option("--mpi", help="Share the work among the ranks of mpiexec.")] = False,
    force: Force = False,
) -> None:
    """Train entailment vectors, then fit the scorers."""
    options = dict(locals())
    if mpi:
        from w2h.mpi import ClusterTrainer
    try:
        with progress_bar() as progress:
            model = w2h.train_model(progress=progress, **options)
    except w2h.Interrupted as stop:
        if not mpi or ClusterTrainer.leads():
            say(f"w2h: {stop}")
        raise typer.Exit(128 + stop.signal) from stop
    if not mpi or ClusterTrainer.leads():
        _describe_fit(model) if fit else say(f"Wrote {out}: {len(model):,} words.")


@app.command()
def fit(
    model: ModelPath = MODEL,
    out: Annotated[Path | None, Option(help="Write a new model here, and leave this one.")] = None,
    seed: Annotated[int | None, Option(help="[default: the model's]")] = None,
    threads: Threads = None,
    force: Force = False,
) -> None:
    """Fit the patterns and combined scorers from the mined pairs."""
    with progress_bar() as progress:
        fitted = w2h.fit_model(model, out, seed=seed, threads=threads, force=force, progress=progress)
    _describe_fit(fitted)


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
    import json

    if not dataset:
        raise w2h.SettingsError(
            "name a benchmark or a file with --dataset; `w2h datasets` lists the benchmarks"
        )
    models = [w2h.load(path, raw) for path in model or [MODEL]]
    found = w2h.compare(
        models, dataset + (more or []), scorers=scorer or (), mapped=mapped, encoding=encoding
    )
    if as_json:
        emit_json(json.loads(found.report.to_json(orient="records")))
    else:
        emit(
            console.format_report(found.report)
            + (f"\n\n{console.format_errors(found.errors)}" if errors else "")
        )
    found.write(out)
    say(f"The report, the errors by count band and relation, and each pair's scores are in {out}.")


@app.command()
def score(
    pairs: Annotated[
        Path, Argument(help="A file with a hyponym and a hypernym on each row, or - for standard input.")
    ],
    model: ModelPath = MODEL,
    scorer: Scorer = None,
    notes: Annotated[
        bool, Option("--notes", help="Add a column that marks unknown words and head words.")
    ] = False,
    raw: Raw = False,
    encoding: Encoding = None,
    out: OutFile = None,
    force: Force = False,
) -> None:
    """Score word pairs, as TSV. An unknown word leaves the score empty."""
    from w2h.tables import format_tsv, read_pairs

    opened, read = w2h.load(model, raw), read_pairs(pairs, encoding=encoding)
    scores = [
        f"{value:.7g}" if value == value else ""
        for value in opened.score(read.hyponyms, read.hypernyms, scorer).tolist()
    ]
    table = {"hyponym": read.hyponyms, "hypernym": read.hypernyms, "score": scores}
    terms = list(dict.fromkeys(read.hyponyms + read.hypernyms))
    unknown = [term for term in terms if opened.find(term)[0] < 0]
    if notes:
        marks = {term: f"{term}: unknown" for term in unknown} | {
            t: f"{t}: through {h}" for t, h in opened.heads(terms).items()
        }
        table["note"] = [
            "; ".join(marks[t] for t in pair if t in marks)
            for pair in zip(read.hyponyms, read.hypernyms, strict=True)
        ]
    _deliver(format_tsv(table, escape=out is not None), out, force)
    _note_heads(opened, terms)
    if unknown:
        say(f"{scores.count(''):,} of {len(scores):,} pairs have an unknown word: {some(unknown)}")


def _search(verb: str, words: list[str], path: Path, raw: bool, as_json: bool, **options: Any) -> None:
    model, answers = w2h.load(path, raw), {}
    heads = model.heads(words)
    for word in words:
        try:
            via = {"via": heads[word]} if word in heads else {}
            answers[word] = [match._asdict() | via for match in getattr(model, verb)(word, **options)]
        except w2h.UnknownWordError as error:
            answers[word] = None  # type: ignore[assignment]
            say(f"w2h: {error}")
    _note_heads(model, words)
    if as_json:
        return emit_json(answers)
    for word, matches in answers.items():
        if matches:
            emit(
                f"{word}\n" + console.columns([[f"{match['score']:.3f}", match["word"]] for match in matches])
            )
    if not any(answers.values()):
        raise typer.Exit(1)


@app.command()
def hypernyms(
    words: Words,
    model: ModelPath = MODEL,
    top: Top = TOP,
    scorer: Scorer = None,
    raw: Raw = False,
    as_json: Json = False,
) -> None:
    """What is a word a kind of?"""
    _search("hypernyms", words, model, raw, as_json, top=top, scorer=scorer)


@app.command()
def hyponyms(
    words: Words,
    model: ModelPath = MODEL,
    top: Top = TOP,
    scorer: Scorer = None,
    raw: Raw = False,
    as_json: Json = False,
) -> None:
    """What are the kinds of a word?"""
    _search("hyponyms", words, model, raw, as_json, top=top, scorer=scorer)


@app.command()
def similar(words: Words, model: ModelPath = MODEL, top: Top = TOP, as_json: Json = False) -> None:
    """List a word's nearest neighbours by cosine."""
    _search("similar", words, model, False, as_json, top=top)


@app.command()
def explain(
    hyponym: str, hypernym: str, model: ModelPath = MODEL, raw: Raw = False, as_json: Json = False
) -> None:
    """Show a pair's score both ways, its parts, and sentences from the corpus."""
    opened = w2h.load(model, raw)
    found = opened.explain(hyponym, hypernym)
    _note_heads(opened, [hyponym, hypernym])
    emit_json(asdict(found)) if as_json else emit(console.format_explanation(found))


@app.command()
def abstractness(
    model: ModelPath = MODEL,
    min_count: Annotated[
        int, Option(help="Rank only words seen more often than this.")
    ] = settings.ABSTRACT_COUNT,
    dataset: Annotated[
        list[str] | None, Option(help="Rank only the words of this benchmark or file.")
    ] = None,
    top: Top = TOP,
    raw: Raw = False,
    as_json: Json = False,
) -> None:
    """List the most and the least abstract words."""
    from w2h.datasets import load_datasets
    from w2h.errors import check_range

    check_range("--top", top, 1)
    words = [
        word
        for part in load_datasets(dataset or [], companions=False)
        for word in part.pairs.hyponyms + part.pairs.hypernyms
    ]
    ranked = w2h.load(model, raw).abstractness(words or None, min_count)
    if not ranked:
        raise w2h.InputError(f"{model}: none of the words is seen over {min_count} times; lower --min-count")
    ends = {"most": ranked[:top], "least": ranked[::-1][:top]}
    if as_json:
        return emit_json({end: [match._asdict() for match in matches] for end, matches in ends.items()})
    rows = [[a.word, f"{a.score:.2f}", b.word, f"{b.score:.2f}"] for a, b in zip(*ends.values(), strict=True)]
    emit(console.columns([["most abstract", "", "least abstract", ""], *rows]))


@app.command()
def terms(
    corpus: CorpusPath = CORPUS, top: Top = settings.TERMS, out: OutFile = None, force: Force = False
) -> None:
    """Propose the corpus's domain terms, as TSV."""
    from w2h.tables import format_tsv

    found = w2h.propose_terms(corpus, top)
    _deliver(format_tsv(found.round(2).to_dict("list"), escape=out is not None), out, force)
    if not found.term.str.contains(" ").any():
        say("For terms of several words, run build-vocab with --phrases.")


@app.command()
def taxonomy(
    terms: Annotated[Path | None, Argument(help="A file with a term on each line.")] = None,
    model: ModelPath = MODEL,
    root: Annotated[
        str | None, Option(help="The top term. Without TERMS, the tree is grown from the vocabulary.")
    ] = None,
    form: Annotated[str, Option("--format", help="tree, tsv, json, dot or skos.")] = "tree",
    gold: Annotated[Path | None, Option(help="A hierarchy to measure against.")] = None,
    extend: Annotated[Path | None, Option(help="A hierarchy to keep and add to: TSV or SKOS.")] = None,
    reject: Annotated[Path | None, Option(help="A file of edges to keep out.")] = None,
    min_score: Annotated[
        float | None, Option(help=f"Higher gives fewer and surer edges.  [default: {settings.MIN_SCORE}]")
    ] = None,
    size: Annotated[
        int | None, Option(help=f"Terms to grow under --root.  [default: {settings.GROWN}]")
    ] = None,
    scorer: Scorer = None,
    out: OutFile = None,
    force: Force = False,
) -> None:
    """Build a hierarchy of terms."""
    from w2h.hierarchy import read_hierarchy

    opened, truth = w2h.load(model), read_hierarchy(gold) if gold else None
    wanted = terms or (truth.terms if truth and not (root or extend) else None)
    found = opened.taxonomy(
        wanted, root=root, extend=extend, reject=reject or (), min_score=min_score, size=size, scorer=scorer
    )
    _deliver(found.format(form, escape=out is not None), out, force)
    _note_heads(opened, found.terms)
    if found.unplaced:
        say(
            f"Could not place {len(found.unplaced):,} of {len(found.terms):,} terms: {some(found.unplaced, 30)}"
        )
    if truth:
        rows = [
            [name, *(f"{value:.3f}" for value in row.values())] for name, row in found.compare(truth).items()
        ]
        say(console.columns([[f"against {gold}", "precision", "recall", "F1"], *rows]))


@app.command()
def report(
    model: ModelPath = MODEL,
    out: Annotated[Path, Option(help="The HTML file to write.")] = Path("w2h-out", "report.html"),
    dataset: Datasets = None,
    terms: Annotated[Path | None, Option(help="Terms for the taxonomy.")] = None,
    root: Annotated[str | None, Option(help="The top of the taxonomy.")] = None,
    raw: Raw = False,
    force: Force = False,
) -> None:
    """Write one HTML page about a model, which works offline."""
    opened = w2h.load(model, raw)
    opened.report(out, dataset, opened.taxonomy(terms, root=root) if terms or root else None, force)
    say(f"Wrote {out}.")


@app.command()
def import_vectors(
    file: Annotated[
        Path, Argument(help="word2vec text or binary, GloVe or fastText .vec; plain or compressed.")
    ],
    out: OutFolder,
    reading: Annotated[
        str, Option(help="How to read them as entailment vectors: ud, dup or log-odds.")
    ] = "ud",
    force: Force = False,
) -> None:
    """Make a model of another tool's vectors."""
    say(f"Wrote {out}: {len(w2h.import_vectors(file, out, reading, force=force)):,} words.")


@app.command()
def fit_map(
    pairs: Annotated[Path, Argument(help="A file of pairs labelled yes or no.")],
    out: OutFolder,
    model: ModelPath = MODEL,
    raw: Raw = False,
    encoding: Encoding = None,
    force: Force = False,
) -> None:
    """Fit the paper's linear map on your labelled pairs."""
    fitted = w2h.fit_map(pairs, out, w2h.load(model, raw), encoding=encoding, force=force).meta["map"]
    say(
        f"Wrote {out}, fitted on the {fitted['known']:,} known pairs of {fitted['total']:,}. Its default scorer is mapped."
    )


@app.command()
def export(
    model: ModelPath = MODEL,
    out: Annotated[Path | None, Option(help="[default: w2h-out/vectors.txt, or .bin]")] = None,
    form: Annotated[str, Option("--format", help="word2vec or word2vec-binary.")] = "word2vec",
    raw: Raw = False,
    force: Force = False,
) -> None:
    """Write the vectors in a form that gensim loads."""
    out = out or Path("w2h-out", "vectors.txt" if form == "word2vec" else "vectors.bin")
    w2h.load(model, raw).export(out, form, force)
    say(f"Wrote {out}.")


@app.command()
def info(
    folder: Annotated[Path | None, Argument(help=f"A corpus folder or a model.  [default: {MODEL}]")] = None,
    named: Annotated[Path | None, Option("--model", "--corpus", help="The same, as an option.")] = None,
    as_json: Json = False,
) -> None:
    """Describe a corpus folder or a model."""
    facts = w2h.info(folder or named or (CORPUS if CORPUS.exists() and not MODEL.exists() else MODEL))
    emit_json(facts) if as_json else emit(console.columns(console.fact_rows(facts)))


@app.command()
def datasets(as_json: Json = False) -> None:
    """List the benchmarks, with their credit and licence."""
    from w2h.datasets import catalogue

    if as_json:
        return emit_json(catalogue())
    for name, entry in catalogue().items():
        emit(
            f"{name}: {entry['pairs']:,} pairs, {entry['file']}\n  credit: {entry['credit']}\n  licence: {entry['licence']}"
        )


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
