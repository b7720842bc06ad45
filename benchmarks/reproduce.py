"""The three tables of Henderson (2017), on any corpus.

    python benchmarks/reproduce.py WORK CORPUS... [--recipe paper] [--models cbow-posterior ...]
                                   [--vectors FILE ...] [--no-baselines]

Everything that it trains is kept in WORK, so a run that was stopped goes on where it was.
"""

import argparse
import hashlib
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import xxhash
from common import MAPPED, corpus_at, figures, mapped, model_at, table, write_tokenised
from scipy import sparse

import w2h
from w2h.evaluation.datasets import load_datasets, words_of
from w2h.evaluation.protocols import PROTOCOLS
from w2h.machine import thread_count
from w2h.settings import ABSTRACT_COUNT, Settings
from w2h.training.recipes import RECIPES

MODELS = ["skipgram-posterior", "cbow-posterior", "skipgram-evidence", "cbow-evidence"]
UNSUPERVISED = [
    ("weeds", "accuracy"),
    ("weeds", "average_precision"),
    ("weeds", "direction"),
    ("baroni", "average_precision"),
]


def stamp(paths):
    """A hash of what these files and folders hold."""
    digest = xxhash.xxh64()
    for path in paths:
        for name in sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]:
            with name.open("rb") as file:
                hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


def imported(work, path):
    folder = work / f"{path.name}-{stamp([path])}"
    return w2h.load(folder) if folder.exists() else w2h.import_vectors(path, folder)


def word2vec(work, corpus, recipe, arch):
    """gensim with word2vec.c's rates and 5 epochs, and the recipe's subsampling."""
    path = work / f"{recipe}-word2vec-{arch}.bin"
    if not path.exists():
        from gensim.models import Word2Vec

        vectors = Word2Vec(
            corpus_file=str(write_tokenised(corpus, work / "tokens.txt")),
            vector_size=Settings.dim,
            sg=arch == "skipgram",
            alpha=RECIPES["paper"].alpha[arch == "cbow"],
            sample=RECIPES[recipe].sample,
            window=RECIPES[recipe].window,
            workers=thread_count(None),
        ).wv
        vectors.save_word2vec_format(work / "unfinished.bin", binary=True)
        (work / "unfinished.bin").rename(path)
        (work / "tokens.txt").unlink()
    return imported(work, path)


def context_ppmi(corpus, rows):
    """PPMI of these words with the words up to five places from them on a line."""
    places, size = np.full(len(corpus.words) + 1, -1), len(corpus.words)
    places[rows] = np.arange(len(rows))
    counts = sparse.csr_array((len(rows), size))
    for start in range(0, len(corpus.tokens), 1 << 22):
        tokens = corpus.tokens[start : start + (1 << 22)]
        line, at = np.cumsum(tokens < 0), np.flatnonzero(places[tokens] >= 0)
        near = np.clip(at[:, None] + np.r_[-5:0, 1:6], 0, len(tokens) - 1)
        word, k = np.nonzero((line[near] == line[at, None]) & (tokens[near] >= 0) & (near != at[:, None]))
        counts += sparse.csr_array(
            (np.ones(len(k)), (places[tokens[at[word]]], tokens[near[word, k]])), counts.shape
        )
    entries = counts.tocoo()
    chance = counts.sum(axis=1)[entries.row] * corpus.counts[entries.col] / corpus.counts.sum()
    return sparse.csr_array((np.maximum(0, np.log(entries.data / chance)), entries.coords), counts.shape)


def inv_cl(corpus):
    """invCL (Lenci and Benotto 2012): the hyponym's contexts lie within the hypernym's, not the reverse."""
    index, found = {word: row for row, word in enumerate(corpus.words)}, {}
    for dataset in load_datasets(["weeds", "baroni"], companions=False):
        rows = np.array(
            [
                [index.get(word, -1) for word in side]
                for side in (dataset.pairs.hyponyms, dataset.pairs.hypernyms)
            ]
        )
        known = (rows >= 0).all(axis=0)
        words, place = np.unique(rows[:, known], return_inverse=True)
        ppmi = context_ppmi(corpus, words)
        lower, upper = (ppmi[side] for side in place.reshape(2, -1))
        within = lower.minimum(upper).sum(axis=1) / np.stack([lower.sum(axis=1), upper.sum(axis=1)])
        scores = np.full(rows.shape, np.nan)
        scores[:, known] = np.sqrt(within * (1 - within[::-1]))
        for measure in PROTOCOLS["henderson"].measures(dataset, *scores):
            found[dataset.name, measure.metric] = 100 * measure.value
    return found


def unsupervised(models, corpus, baselines):
    """Table 1. Its last column tests each model's accuracy on `weeds` against the first model's."""
    found = {name: figures(model, ["weeds", "baroni"]) for name, model in models.items()}
    found["frequency"] = figures(next(iter(models.values())), ["weeds", "baroni"], "frequency")
    if baselines:
        found["invCL"] = inv_cl(corpus)
    first, *others = models
    tests = {}
    for name in others:
        report = w2h.compare([models[first], models[name]], "weeds", scorers=["entail"]).report
        p_value = (
            report[report.protocol == PROTOCOLS["henderson"].title]
            .query("metric == 'accuracy'")
            .p_value.max()
        )
        tests[name] = None if np.isnan(p_value) else f"{p_value:.3f}"
    rows = ([name, *map(one.get, UNSUPERVISED), tests.get(name)] for name, one in found.items())
    table(["unsupervised", *map(" ".join, UNSUPERVISED), "p, against the first row"], rows)


def abstract_lists(name, model):
    for scope, words in [("weeds", words_of("weeds")), ("all", None)]:
        for least in (ABSTRACT_COUNT, 0):
            ranked = [match.word for match in model.abstractness(words, least)]
            ends = ranked[:10], ranked[:-11:-1]
            marked = (
                ", ".join(w + "†" * int(model.counts[model.lexicon.row(w)] <= ABSTRACT_COUNT) for w in end)
                for end in ends
            )
            ranks = (ranked.index(word) + 1 if word in ranked else "-" for word in ("something", "anything"))
            yield name, f"{scope}, over {least}", *marked, "{}, {} of {:,}".format(*ranks, len(ranked))


def trained(args):
    """The corpus, and each model by the name of its row."""
    sources, models = args.work / "sources.txt", {}
    current = stamp(args.corpus)
    if sources.exists() and (args.work / "corpus").exists() and sources.read_text() != current:
        sys.exit(f"{args.work} was made from other files, or they have changed; name a new folder")
    args.work.mkdir(parents=True, exist_ok=True)
    sources.write_text(current)
    corpus = corpus_at(args.work / "corpus", args.corpus, phrases=False)
    for name in args.models:
        print(f"Training {name}, unless that is done.", file=sys.stderr)
        arch, vectors = name.split("-")
        model = model_at(
            args.work / f"{args.recipe}-{name}", corpus, arch=arch, vectors=vectors, recipe=args.recipe
        )
        models[f"{name}, raw"] = w2h.load(model.path, raw=True)
        if "correction" in model.arrays.meta:
            models[f"{name}, corrected"] = model
    for arch in [] if args.no_baselines else ["skipgram", "cbow"]:
        print(f"Training word2vec {arch}, unless that is done.", file=sys.stderr)
        models[f"word2vec {arch}, u.d."] = word2vec(args.work, corpus, args.recipe, arch)
    return corpus, models


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("corpus", type=Path, nargs="+")
    parser.add_argument("--recipe", default="default", choices=RECIPES)
    parser.add_argument("--models", nargs="+", default=MODELS, choices=MODELS)
    parser.add_argument("--vectors", nargs="+", type=Path, default=[], help="more rows, read as u.d.")
    parser.add_argument("--no-baselines", action="store_true", help="leave out gensim and invCL")
    args = parser.parse_args()
    # What can fail at once goes before the hours of training.
    load_datasets(["weeds", "baroni"])
    if not args.no_baselines and not find_spec("gensim"):
        sys.exit('the baselines need gensim: pip install ".[bench]", or pass --no-baselines')
    given = {f"{path}, u.d.": imported(args.work, path) for path in args.vectors}
    corpus, models = trained(args)
    models |= given

    unsupervised(models, corpus, not args.no_baselines)
    table(["linear map, weeds", *MAPPED], ([name, *mapped(model)] for name, model in models.items()))
    header = ["model", "words", "most abstract († seen 300 times or fewer)", "least abstract"]
    first = [(name, model) for name, model in models.items() if name.startswith(args.models[0])]
    table([*header, "ranks of something, anything"], (row for pair in first for row in abstract_lists(*pair)))


if __name__ == "__main__":
    try:
        main()
    except (w2h.W2HError, OSError) as error:
        sys.exit(str(error))
