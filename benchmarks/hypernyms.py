"""The scorers on given pairs: Roller et al.'s eight figures, and what the vectors add.

W2H_DATA=FOLDER python benchmarks/hypernyms.py MODEL [--only SECTION...]
"""

import argparse
from pathlib import Path

import numpy as np
from common import figures, table
from sklearn.metrics import average_precision_score

import w2h
from w2h.corpus.mentions import unpack_pairs
from w2h.evaluation.datasets import load_datasets
from w2h.fit import fit_scorers
from w2h.model.scorers import Weighted

SCORERS = ["calibrated", "combined", "patterns", "entail"]
# From the counts that Roller et al. (2018) released, at rank 50; HyperLex is their raw counts' figure.
ROLLER = {
    ("bless", "average_precision"): 0.764,
    ("evalution", "average_precision"): 0.465,
    ("baroni", "average_precision"): 0.829,
    ("weeds", "average_precision"): 0.958,
    ("bless", "direction"): 0.953,
    ("weeds", "accuracy"): 0.871,
    ("bibless", "accuracy"): 0.848,
    ("hyperlex", "spearman"): 0.616,
}


def roller(model):
    report = model.evaluate("all")
    found = report[report.protocol.str.startswith("Roller")].set_index(["dataset", "metric", "scorer"]).value
    rows = {
        " ".join(key): [theirs, *(found[*key, scorer] for scorer in SCORERS)]
        for key, theirs in ROLLER.items()
    }
    rows["mean of the eight"] = np.mean(list(rows.values()), axis=0)
    rows["shwartz average_precision"] = [0.396, *(found["shwartz", "average_precision", s] for s in SCORERS)]
    table(
        ["figure", "Roller et al.", *SCORERS],
        ([name, *(f"{v:.3f}" for v in row)] for name, row in rows.items()),
    )


def weeds(model):
    table(
        ["scorer", "weeds 50% accuracy"],
        ((s, figures(model, "weeds", s)["weeds", "accuracy"]) for s in SCORERS),
    )


def deletion(model):
    """Fit again without any mention, in a pattern or a list, of a seeded 30% of wordnet's hyponyms."""
    (dataset,) = load_datasets("wordnet")
    rows = np.stack(
        [model.lexicon.find_all(words)[0] for words in (dataset.pairs.hyponyms, dataset.pairs.hypernyms)]
    )
    labels, rows = dataset.labels[(rows >= 0).all(axis=0)], rows[:, (rows >= 0).all(axis=0)]
    hyponyms = np.unique(model.lexicon.lemmas[rows[0]])
    deleted = np.random.default_rng(0).choice(hyponyms, round(0.3 * len(hyponyms)), replace=False)
    mentions, siblings = model.lexicon.mined.mentions(), model.arrays["siblings"]
    mentions = mentions.where(~np.isin(mentions[:2], deleted).any(axis=0))
    siblings = siblings[:, ~np.isin(unpack_pairs(siblings[0]), deleted).any(axis=0)]
    fitted, _ = fit_scorers(model.stored, mentions, siblings, seed=1, threads=2)
    theirs = np.isin(model.lexicon.lemmas[rows[0]], deleted)
    lower, upper = rows[:, theirs]
    scores = {
        "combined": Weighted(fitted, "combined", model.lexicon.lemmas).pairs(lower, upper),
        "entail": model.stored.scorer("entail").pairs(lower, upper),
        "cosine": (model.stored.directions.at(lower) * model.stored.directions.at(upper)).sum(axis=1),
    }
    header = ["scorer", f"average precision on their {theirs.sum()} pairs"]
    table(
        header,
        ((name, 100 * average_precision_score(labels[theirs], found)) for name, found in scores.items()),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--only", nargs="+", default=["roller", "weeds", "deletion"])
    args = parser.parse_args()
    for section in args.only:
        globals()[section](w2h.load(args.model))
