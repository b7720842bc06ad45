"""What each piece of the recipe, and each setting, is worth to `entail` on the development set.

    python benchmarks/accuracy.py WORK CORPUS [--only SECTION...]

Models are kept in WORK, so a second run only prints. Set NUMBA_NUM_THREADS=16 for the row with 16 threads.
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
from common import corpus_at, figures, model_at, table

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
    def __init__(self, work, corpus):
        self.work, self.corpus = work, corpus

    def model(self, name, recipe=None, **options):
        with patch.dict(RECIPES, default=replace(RECIPES["default"], **recipe or {})):
            return model_at(self.work / name.replace(" ", "-"), self.corpus, **options)

    def seeds(self, name="default", recipe=None, **options):
        return [self.model(f"{name}{seed}", recipe, seed=seed, **options) for seed in SEEDS]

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

        table(["recipe", "accuracy", "direction", "raw accuracy", "raw direction"], rows())

    def settings(self):
        variants = {"default, three seeds": self.seeds}
        for name, value in [("dim", 50), ("dim", 100), ("dim", 300), ("threads", 1), ("threads", 16)]:
            variants[f"--{name} {value}"] = lambda k=name, v=value: [self.model(f"{k}{v}", **{k: v})]
        self.development_table(variants)

    def ablation(self):
        self.development_table(
            {
                name: partial(self.seeds, name, recipe, **options)
                for name, (recipe, options) in ABLATIONS.items()
            }
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--only", nargs="+", default=["settings", "ablation"])
    args = parser.parse_args()
    for section in args.only:
        getattr(Bench(args.work, corpus_at(args.work / "corpus", args.corpus)), section)()
