"""The three tables of Henderson (2017), on any corpus.

    python benchmarks/reproduce.py WORK CORPUS... [--recipe paper] [--models cbow-posterior ...]
                                   [--vectors FILE ...] [--no-baselines]

Everything that it trains is kept in WORK, so a run that was stopped goes on where it was.
"""

import argparse
from pathlib import Path

import numpy as np
from common import corpus_at, figures, model_at, table, write_tokenised
from scipy import sparse

import w2h
from w2h.datasets import load_datasets
from w2h.protocols import PROTOCOLS
from w2h.settings import ABSTRACT_COUNT, Settings, thread_count

MODELS = ["skipgram-posterior", "cbow-posterior", "skipgram-evidence", "cbow-evidence"]
UNSUPERVISED = [
    ("weeds", "accuracy"),
    ("weeds", "average_precision"),
    ("weeds", "direction"),
    ("baroni", "average_precision"),
]


def imported(work, path):
    folder = work / f"{path.name}.model"
    return w2h.load(folder) if folder.exists() else w2h.import_vectors(path, folder)


def word2vec(work, corpus, arch):
    """gensim with word2vec.c's rates and 5 epochs, and the default recipe's subsampling."""
    path = work / f"word2vec-{arch}.bin"
    if not path.exists():
        from gensim.models import Word2Vec

        text, skipgram = str(write_tokenised(corpus, work / "tokens.txt")), arch == "skipgram"
        options = {
            "sg": skipgram,
            "alpha": 0.025 if skipgram else 0.05,
            "sample": 1e-4,
            "workers": thread_count(None),
        }
        vectors = Word2Vec(corpus_file=text, vector_size=Settings.dim, **options).wv
        vectors.save_word2vec_format(work / "unfinished.bin", binary=True)
        (work / "unfinished.bin").rename(path)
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
        for metric, chosen, figure in PROTOCOLS["henderson"].measures(dataset, *scores):
            found[dataset.name, metric] = 100 * figure(np.ones((1, chosen.sum())))[0]
    return found


def mapped(model):
    report = model.evaluate("weeds", ["entail"], mapped=True)
    report = (
        report[report.scorer.isin(["mapped", "hypernym-only"])].set_index(["scorer", "metric"]).value * 100
    )
    return [
        report[scorer, metric]
        for scorer in ("mapped", "hypernym-only")
        for metric in ("accuracy", "average_precision")
    ]


def abstract_lists(name, model):
    weeds = load_datasets("weeds")[0].pairs
    for scope, words in [("weeds", weeds.hyponyms + weeds.hypernyms), ("all", None)]:
        for least in (ABSTRACT_COUNT, 0):
            ranked = [match.word for match in model.abstractness(words, least)]
            ends = ranked[:10], ranked[:-11:-1]
            marked = (
                ", ".join(w + "†" * int(model.counts[model.row(w)] <= ABSTRACT_COUNT) for w in end)
                for end in ends
            )
            ranks = (ranked.index(word) + 1 if word in ranked else "-" for word in ("something", "anything"))
            yield name, f"{scope}, over {least}", *marked, "{}, {} of {:,}".format(*ranks, len(ranked))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("corpus", type=Path, nargs="+")
    parser.add_argument("--recipe", default="default")
    parser.add_argument("--models", nargs="+", default=MODELS, choices=MODELS)
    parser.add_argument("--vectors", nargs="+", type=Path, default=[])
    parser.add_argument("--no-baselines", action="store_true")
    args = parser.parse_args()
    corpus, models = corpus_at(args.work / "corpus", args.corpus), {}
    for name in args.models:
        arch, vectors = name.split("-")
        model = model_at(
            args.work / f"{args.recipe}-{name}", corpus, arch=arch, vectors=vectors, recipe=args.recipe
        )
        models[f"{name}, raw"] = w2h.load(model.path, raw=True)
        if "correction" in model.meta:
            models[f"{name}, corrected"] = model
    for arch in [] if args.no_baselines else ["skipgram", "cbow"]:
        models[f"word2vec {arch}, u.d."] = word2vec(args.work, corpus, arch)
    models |= {f"{path.name}, u.d.": imported(args.work, path) for path in args.vectors}

    found = {name: figures(model, ["weeds", "baroni"]) for name, model in models.items()}
    found["frequency"] = figures(next(iter(models.values())), ["weeds", "baroni"], "frequency")
    if not args.no_baselines:
        found["invCL"] = inv_cl(corpus)
    table(
        ["unsupervised", *map(" ".join, UNSUPERVISED)],
        ([name, *map(one.get, UNSUPERVISED)] for name, one in found.items()),
    )
    header = [
        "linear map, weeds",
        "accuracy",
        "average precision",
        "hypernym-only accuracy",
        "its average precision",
    ]
    table(header, ([name, *mapped(model)] for name, model in models.items()))
    first = [(name, model) for name, model in models.items() if name.startswith(args.models[0])]
    header = [
        "model",
        "words",
        "most abstract († seen 300 times or fewer)",
        "least abstract",
        "ranks of something, anything",
    ]
    table(header, (row for pair in first for row in abstract_lists(*pair)))


if __name__ == "__main__":
    main()
