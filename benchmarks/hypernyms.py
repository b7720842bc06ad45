"""The scorers on given pairs: Roller et al.'s eight figures, and what the vectors add.

W2H_DATA=FOLDER python benchmarks/hypernyms.py MODEL... [--only SECTION...]
"""

import argparse
import random
from contextlib import nullcontext
from unittest.mock import patch

import numpy as np
from common import decimals, is_held_out, table
from sklearn.metrics import average_precision_score
lazy import calibrate

import w2h
from w2h.corpus.mentions import unpack_pairs
from w2h.evaluate import evaluate
from w2h.evaluation.datasets import load_datasets
from w2h.scoring import fit
from w2h.scoring.fitted import LEARNT_FEATURES

SCORERS = ["calibrated", "combined", "patterns", "mapped", "entail"]
# From the counts that Roller et al. (2018) released, at rank 50. Their direction is 0.953 if unknown pairs
# count, and w2h's protocol leaves those out. HyperLex is their raw counts' figure, on the test fold.
ROLLER = {
    ("bless", "average_precision"): 0.764,
    ("evalution", "average_precision"): 0.465,
    ("baroni", "average_precision"): 0.829,
    ("weeds", "average_precision"): 0.958,
    ("bless", "direction"): 0.969,
    ("weeds", "accuracy"): 0.871,
    ("bibless", "accuracy"): 0.848,
    ("hyperlex", "spearman"): 0.616,
}
ROLLER_SHWARTZ = 0.396  # average precision; not among the eight
DELETED_SHARE = 0.3  # of the hyponyms of `wordnet`


def values_of(report):
    """Return a report as {(dataset, metric, scorer): value}."""
    return report.set_index(["dataset", "metric", "scorer"]).value.to_dict()


def roller_figures(model):
    """Return {(dataset, metric, scorer): value} under Roller et al.'s protocols."""
    report = model.evaluate("all")
    report = report[report.protocol.str.startswith("Roller")]
    (hyperlex,) = load_datasets("hyperlex", companions=False)
    hyperlex.pairs = hyperlex.pairs.where(hyperlex.pairs.extra["fold"] == "test")
    return values_of(report) | values_of(evaluate([model.stored], [hyperlex]).report)


def roller(models):
    """Print each scorer's figures, averaged over the models, beside Roller et al.'s."""
    model_figures = [roller_figures(model) for model in models]

    def means(dataset, metric):
        return [np.mean([values[dataset, metric, scorer] for values in model_figures]) for scorer in SCORERS]

    rows = {}
    for (dataset, metric), published in ROLLER.items():
        rows[f"{dataset} {metric.replace('_', ' ')}"] = [published, *means(dataset, metric)]
    rows["mean of the eight"] = np.mean(list(rows.values()), axis=0)
    rows["shwartz average precision"] = [ROLLER_SHWARTZ, *means("shwartz", "average_precision")]
    table(["figure", "Roller et al.", *SCORERS], ([name, *decimals(row)] for name, row in rows.items()))


def fitted_without(model, lemmas):
    """Return the model, fitted again with no mention of these lemmas in a pattern or a list."""
    mentions = model.lexicon.mined.mentions()
    is_deleted = np.isin(mentions.hyponym, lemmas) | np.isin(mentions.hypernym, lemmas)
    mentions = mentions.where(~is_deleted)
    siblings = model.arrays["siblings"]
    siblings = siblings[:, ~np.isin(unpack_pairs(siblings[0]), lemmas).any(axis=0)]
    return fit.fit_on_mentions(model.stored, mentions, siblings, seed=1, threads=2)


def after_deletion(model):
    """Return {scorer: average precision} on those hyponyms of `wordnet` whose mentions were deleted."""
    lexicon = model.lexicon
    (dataset,) = load_datasets("wordnet")
    hyponyms = lexicon.find_all(dataset.pairs.hyponyms).rows
    hypernyms = lexicon.find_all(dataset.pairs.hypernyms).rows
    is_known = (hyponyms >= 0) & (hypernyms >= 0)
    lemmas = np.unique(lexicon.lemmas[hyponyms[is_known]])
    deleted = np.random.default_rng(0).choice(lemmas, round(DELETED_SHARE * len(lemmas)), replace=False)
    fitted = fitted_without(model, deleted)

    is_tested = is_known & np.isin(lexicon.lemmas[hyponyms], deleted)
    hyponyms = hyponyms[is_tested]
    hypernyms = hypernyms[is_tested]
    labels = dataset.labels[is_tested]
    directions = model.stored.directions
    scores = {
        "combined": fitted.log_odds_matrix("combined").pairs(hyponyms, hypernyms),
        "mapped": fitted.scorer("mapped").matrix.pairs(hyponyms, hypernyms),
        "entail": model.stored.scorer("entail").matrix.pairs(hyponyms, hypernyms),
        "cosine": (directions.take(hyponyms) * directions.take(hypernyms)).sum(axis=1),
    }
    return {scorer: 100 * average_precision_score(labels, values) for scorer, values in scores.items()}


def deletion(models):
    """Print how well each scorer does on words that no pattern mentions, averaged over the models."""
    precisions = [after_deletion(model) for model in models]
    rows = ((scorer, np.mean([values[scorer] for values in precisions])) for scorer in precisions[0])
    table(["scorer", "average precision"], rows)


def _without_features(*names):
    """Return a patch that takes features out of `combined` and `patterns`."""
    kept = {
        scorer: tuple(name for name in used if name not in names) for scorer, used in LEARNT_FEATURES.items()
    }
    return patch.dict(LEARNT_FEATURES, kept)


def _parts():
    """Return {a part of fitting: a patch that takes it out}."""
    return {
        "nothing": nullcontext(),
        "the reliability of mentions": patch.object(
            fit, "mention_weights", lambda mentions: np.full(len(mentions.times), 0.25)
        ),
        "the weights of the map's examples": patch.object(
            fit, "example_weights", lambda pairs, *_: pairs.positives()
        ),
        "votes by vector": patch.dict(fit._VOTE_WEIGHTS, vector=0.0),
        "votes by ending": patch.dict(fit._VOTE_WEIGHTS, ending=0.0),
        "votes for the head": patch.dict(fit._VOTE_WEIGHTS, head=0.0, letter_ending=0.0),
        "the votes' dimensions": patch.object(
            fit, "distil", lambda model, *_: np.zeros((2 * len(model.categories) + 1, 0), np.float32)
        ),
        "the feature `votes`": _without_features("votes"),
        "the feature `map`": _without_features("map"),
        "the SVD": _without_features("svd", "reverse svd"),
    }


def parts(model):
    """Print what the scorers lose without each part of fitting, on `wordnet` and on held-out words."""
    (dataset,) = load_datasets("wordnet")
    lemma_pairs, known = model.lexicon.known_lemmas(dataset.pairs)
    queries, _, _ = calibrate.draw_terms(model, is_held_out, random.Random(0))
    mined = model.lexicon.mined

    def measure(removal):
        with removal:
            fitted = fit.fit_on_mentions(model.stored, mined.mentions(), mined.siblings, seed=1, threads=1)
        figures = []
        for name in ("mapped", "combined", "patterns"):
            scorer = fitted.scorer(name)
            figures.append(
                average_precision_score(dataset.labels[known], scorer.matrix.pairs(*lemma_pairs.T))
            )
            answers = scorer.hypernyms(queries, 10, among=fitted.categories)
            figures.append(calibrate.mean_reciprocal_rank(zip(queries, answers, strict=True)))
        return decimals(figures)

    header = ["without", "`mapped`: AP", "MRR", "`combined`: AP", "MRR", "`patterns`: AP", "MRR"]
    table(header, ([part, *measure(removal)] for part, removal in _parts().items()))


def main():
    sections = {"roller": roller, "deletion": deletion}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=w2h.load, nargs="+")
    parser.add_argument("--only", nargs="+", choices=sections, default=list(sections))
    args = parser.parse_args()
    for name in args.only:
        sections[name](args.models)


if __name__ == "__main__":
    main()
