"""The Python interface: the stages as functions, and one model class.

Heavy modules are imported where they are used, so that a query starts fast.
"""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from w2h.corpus import Corpus, count_pairs
from w2h.errors import InputError, SettingsError
from w2h.folders import FORMAT_VERSION, claim, kind_of
from w2h.model import StoredModel
from w2h.search import SearchModel
from w2h.settings import CHECKPOINT_EVERY, CORPUS, MODEL, Callback, Settings, silent, thread_count
from w2h.sources import StrPath

if TYPE_CHECKING:
    import pandas as pd

    from w2h.evaluate import Evaluation
    from w2h.hierarchy import Taxonomy

Datasets = StrPath | Iterable[StrPath]


class Model(SearchModel):
    """A trained or imported model, opened by mmap."""

    @classmethod
    def load(cls, path: StrPath = MODEL, raw: bool = False) -> "Model":
        """`raw` turns off the correction for counts."""
        return cls(path, raw)

    def score(
        self, hyponyms: str | Iterable[str], hypernyms: str | Iterable[str], scorer: str | None = None
    ) -> Any:
        """An array of scores, NaN where a word is unknown. A lone word is paired with each of the others,
        and two lone words give a float."""
        sides = [self.find_all([side] if isinstance(side, str) else side) for side in (hyponyms, hypernyms)]
        sizes = {
            len(rows)
            for (rows, _), side in zip(sides, (hyponyms, hypernyms), strict=True)
            if not isinstance(side, str)
        }
        if len(sizes) > 1:
            raise InputError(
                f"{len(sides[0][0])} hyponyms and {len(sides[1][0])} hypernyms; give as many of each"
            )
        rows, heads, others, other_heads = np.broadcast_arrays(*sides[0], *sides[1])
        scores = self.score_found((rows, heads), (others, other_heads), scorer)
        return scores if sizes else float(scores[0])

    def vectors(self, words: Iterable[str] | None = None) -> np.ndarray:
        """The entailment vectors of these words, or of all."""
        words = [words] if isinstance(words, str) else words
        return self.vectors_at(
            slice(None) if words is None else np.array([self.row(word) for word in words], int)
        )

    def evaluate(
        self, datasets: Datasets, scorers: Sequence[str] = (), mapped: bool = False
    ) -> "pd.DataFrame":
        """A row for each figure. `compare` gives the errors and the per-pair scores too."""
        return compare([self], datasets, scorers=scorers, mapped=mapped).report

    def taxonomy(
        self,
        terms: StrPath | Iterable[str] | None = None,
        *,
        root: str | None = None,
        extend: StrPath | None = None,
        reject: StrPath | Iterable[tuple[str, str]] = (),
        min_score: float | None = None,
        size: int | None = None,
        scorer: str | None = None,
    ) -> "Taxonomy":
        """A hierarchy over terms (a file or an iterable), or grown from the vocabulary under `root`."""
        from w2h.taxonomy import build_taxonomy

        return build_taxonomy(self, terms, root, extend, reject, min_score, size, scorer)

    def export(self, out: StrPath, format: str | None = None, force: bool = False) -> None:
        """Without a format, a name with .bin gets word2vec-binary, and any other word2vec."""
        from w2h.vectors import export_vectors

        export_vectors(self, Path(out), format, force)

    def report(
        self,
        out: StrPath,
        datasets: Datasets | None = None,
        taxonomy: "Taxonomy | None" = None,
        force: bool = False,
    ) -> None:
        """Write one self-contained HTML page about the model."""
        from w2h.report import write_report

        write_report(self, Path(out), datasets, taxonomy, force)


load = Model.load


def train_model(
    corpus: StrPath | Corpus = CORPUS,
    out: StrPath = MODEL,
    *,
    arch: str | None = None,
    vectors: str | None = None,
    recipe: str | None = None,
    dim: int | None = None,
    window: int | None = None,
    negative: int | None = None,
    sample: float | None = None,
    epochs: int | None = None,
    alpha: float | None = None,
    seed: int | None = None,
    threads: int | None = None,
    fit: bool = True,
    resume: bool = False,
    base: StrPath | None = None,
    checkpoint_every: float = CHECKPOINT_EVERY,
    mpi: bool = False,
    force: bool = False,
    progress: Callback = silent,
) -> Model:
    """Train on a corpus folder, then fit the scorers. `base` is a model to continue.

    A setting left as None comes from the checkpoint, from `base`, or else from `Settings`.
    """
    given = locals()
    choices = {name: given[name] for name in vars(Settings()) if given[name] is not None}
    from w2h.train import train
    from w2h.trainer import Trainer

    kind = Trainer
    if mpi:
        from w2h.mpi import ClusterTrainer

        kind = ClusterTrainer
    with kind.running():
        progress = progress if kind.leads() else silent
        threads = train(
            corpus if isinstance(corpus, Corpus) else Corpus(corpus),
            Path(out),
            choices,
            threads=threads,
            resume=resume,
            base=Path(base) if base else None,
            force=force,
            checkpoint_every=checkpoint_every,
            progress=progress,
            kind=kind,
        )
        if fit and kind.leads():
            fit_model(out, threads=threads, progress=progress)
        kind.wait()
    return Model(out)


def train_text(texts: Any, out: StrPath = MODEL, *, progress: Callback = silent, **options: Any) -> Model:
    """`build_vocab` and `train_model` in one call, with the options of both. No corpus is kept."""
    from inspect import signature
    from tempfile import TemporaryDirectory

    from w2h.vocab import build_vocab

    reading, training = (
        {k: v for k, v in options.items() if k in signature(f).parameters} for f in (build_vocab, train_model)
    )
    if strange := set(options) - set(reading) - set(training):
        raise SettingsError(f"{min(strange)} is an option of neither build_vocab nor train_model")
    # Refuse what can be refused now: a generator cannot be read again.
    Settings(
        **{name: value for name, value in training.items() if name in vars(Settings()) and value is not None}
    )
    with claim(Path(out), "model", bool(options.get("force") or options.get("resume"))):
        pass
    with TemporaryDirectory(
        prefix=".corpus-", dir=Path(out).resolve().parent, ignore_cleanup_errors=True
    ) as folder:
        corpus = build_vocab(texts, Path(folder, "corpus"), progress=progress, **reading)
        return train_model(corpus, out, progress=progress, **training)


def fit_model(
    model: StrPath | StoredModel = MODEL,
    out: StrPath | None = None,
    *,
    threads: int | None = None,
    seed: int | None = None,
    force: bool = False,
    progress: Callback = silent,
) -> Model:
    """Fit `patterns` and `combined` from the model's mined mentions, in place unless `out` is given."""
    from w2h.fit import fit

    path = Path(model.path if isinstance(model, StoredModel) else model)
    Settings(seed=seed or 0)
    if StoredModel(path).imported:
        raise InputError(
            f"{path}: imported vectors have no mined pairs; to use labelled ones, run w2h fit-map"
        )
    with claim(Path(out or path), "model", force or out is None) as output:
        stored = StoredModel(path)
        fit(
            stored,
            output,
            thread_count(threads),
            stored.meta["settings"]["seed"] if seed is None else seed,
            progress,
        )
    return Model(output.path)


def fit_map(
    pairs: StrPath,
    out: StrPath,
    model: StrPath | Model = MODEL,
    *,
    encoding: str | None = None,
    force: bool = False,
) -> Model:
    """Fit the paper's linear map on a file of labelled pairs, and save a model whose default scorer it is."""
    from w2h.datasets import load_datasets
    from w2h.supervised import save_mapped

    dataset, *more = load_datasets(pairs, encoding, companions=False)
    if more:
        raise InputError(f"{pairs}: names {1 + len(more)} sets; give one file or benchmark")
    save_mapped(model if isinstance(model, Model) else Model(model), dataset, Path(out), force)
    return Model(out)


def import_vectors(path: StrPath, out: StrPath, reading: str = "ud", *, force: bool = False) -> Model:
    """Make a model of word2vec, GloVe or fastText .vec vectors."""
    from w2h import vectors

    vectors.import_vectors(path, Path(out), reading, force)
    return Model(out)


def compare(
    models: StrPath | Model | Iterable[StrPath | Model],
    datasets: Datasets,
    *,
    scorers: Sequence[str] = (),
    mapped: bool = False,
    encoding: str | None = None,
) -> "Evaluation":
    """Evaluate models on benchmarks or labelled files. `mapped` adds the cross-validated linear map."""
    from w2h.datasets import load_datasets
    from w2h.evaluate import evaluate

    models = [models] if isinstance(models, str | PathLike | Model) else models
    opened = [model if isinstance(model, Model) else Model(model) for model in models]
    if not opened:
        raise SettingsError("give a model to evaluate")
    scorers = [scorers] if isinstance(scorers, str) else scorers
    return evaluate(opened, load_datasets(datasets, encoding), scorers, mapped)


def info(path: StrPath) -> dict[str, Any]:
    """A description of a corpus folder or a model."""
    source = Corpus(path) if kind_of(Path(path)) == "corpus" else Model(path)
    meta, counts = source.meta, source.counts
    facts = {
        "kind": "corpus" if isinstance(source, Corpus) else "model",
        "format_version": FORMAT_VERSION,
        "vocabulary": len(source.words),
        "phrases": sum(" " in word for word in source.words),
        "tokens": None if counts is None else int(counts.sum()),
        "language": (meta["language"] or {}).get("code"),
        "mined_pairs": count_pairs(source.arrays),
    }
    facts |= {
        name: value for name, value in meta.items() if isinstance(value, str | int) and name not in facts
    }
    if isinstance(source, Model):
        facts |= {"dim": source.matrix.shape[1], **meta.get("settings", {}), "scorers": source.scorers}
        facts["correction"] = meta.get("correction", {}).get("name")
        if fitted := meta.get("map"):
            facts |= {"map_pairs": fitted["known"], "map_inputs": "raw" if fitted["raw"] else "default"}
    return facts
