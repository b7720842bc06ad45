"""Accuracy of `entail` by corpus, model, setting and piece of the recipe; and of the linear map by seed.

    python benchmarks/accuracy.py WORK SMALL_CORPUS OTHER_FILES... [--only SECTION...]

The full corpus is all the files together. Models are kept in WORK, so a second run only prints.
Set NUMBA_NUM_THREADS=16 for the row with 16 threads.
"""

import argparse
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np
from common import MAPPED, corpus_at, figures, first_words, like_count_accuracy, mapped, model_at, table

import w2h
from w2h.training.recipes import RECIPES

SEEDS = (1, 2, 3)
ABLATIONS = {  # changes to the recipe, and to the settings
    "default": ({}, {}),
    "no decay": ({"decay": 0.0}, {}),
    "no centring": ({"centred": False}, {}),
    "no AdaGrad, rate 0.025": ({"adaptive": False}, {"alpha": 0.025}),
    "word2vec's start": ({"balanced_start": False}, {}),
    "negatives for each position": ({"share": (1, 1)}, {}),
}


class Bench:
    def __init__(self, work, files):
        self.work = work
        self.texts = {"full": sorted(files), "small": files[0], "5M": first_words(files[0], 5_000_000)}

    def model(self, size, name, recipe=None, **options):
        corpus = corpus_at(self.work / size, self.texts[size])
        with patch.dict(RECIPES, default=replace(RECIPES["default"], **recipe or {})):
            return model_at(self.work / f"{size}-{name}".replace(" ", "-"), corpus, **options)

    def seeds(self, size, name="", recipe=None, **options):
        return [self.model(size, f"{name}{seed}", recipe, seed=seed, **options) for seed in SEEDS]

    def headline(self):
        keys = [("weeds", m) for m in ("accuracy", "average_precision", "direction")]
        keys += [("baroni", "average_precision"), ("wordnet", "accuracy")]

        def row(name, models, scorer="entail"):
            found = [figures(model, ["weeds", "baroni", "wordnet"], scorer) for model in models]
            like = np.mean([like_count_accuracy(model)[scorer != "entail"] for model in models])
            return name, *(np.mean([one[key] for one in found]) for key in keys), like

        def rows():
            for size in self.texts:
                models = self.seeds(size) if size != "5M" else [self.model(size, 1)]
                yield row(f"{size}, skip-gram posterior", models)
                yield row(
                    f"{size}, the same with --raw", [w2h.load(model.path, raw=True) for model in models]
                )
                for arch, vectors in list(product(("skipgram", "cbow"), ("posterior", "evidence")))[1:] * (
                    size != "5M"
                ):
                    yield row(
                        f"{size}, {arch} {vectors}",
                        [self.model(size, f"{arch}-{vectors}", arch=arch, vectors=vectors)],
                    )
                yield row(f"{size}, frequency", models[:1], "frequency")

        table(["corpus and model", *map(" ".join, keys), "wordnet, like counts"], rows())

    def map(self):
        found = [mapped(model) for model in self.seeds("full")]
        rows = [[f"seed {seed}", *one] for seed, one in zip(SEEDS, found, strict=True)]
        table(["default model, linear map", *MAPPED], [*rows, ["mean", *np.mean(found, axis=0)]])

    def development_row(self, name, models):
        both = [[figures(w2h.load(model.path, raw), "wordnet") for model in models] for raw in (False, True)]
        return name, *(
            np.mean([one["wordnet", m] for one in found]) for found in both for m in ("accuracy", "direction")
        )

    def development_table(self, variants):
        def rows():
            for name, models in variants.items():
                try:
                    yield self.development_row(name, models())
                except w2h.DivergedError:
                    yield name, *["diverges"] * 4

        table(["small corpus, wordnet", "accuracy", "direction", "raw accuracy", "raw direction"], rows())

    def settings(self):
        variants = {"default, three seeds": lambda: self.seeds("small")}
        for name, value in [("dim", 50), ("dim", 100), ("dim", 300), ("threads", 1), ("threads", 16)]:
            variants[f"--{name} {value}"] = lambda k=name, v=value: [self.model("small", f"{k}{v}", **{k: v})]
        self.development_table(variants)

    def ablation(self):
        self.development_table(
            {
                name: partial(self.seeds, "small", name, recipe, **options)
                for name, (recipe, options) in ABLATIONS.items()
            }
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--only", nargs="+", default=["headline", "map", "settings", "ablation"])
    args = parser.parse_args()
    for section in args.only:
        getattr(Bench(args.work, args.files), section)()
