"""The two ways to train score (5): the paper's, and one that works on ordinary corpora (docs/training.md)."""

from dataclasses import dataclass, replace

import numpy as np

from w2h.settings import Settings


@dataclass(frozen=True)
class Recipe:
    window: int
    sample: float
    alpha: tuple[float, float]  # a pair is for skip-gram and for CBOW
    epochs: tuple[int, int]  # the fewest and the most
    tokens: float  # between those, epochs are added until this many tokens have been read
    share: tuple[int, int]  # positions that share one draw of negatives; 0 is word2vec's draw for each pair
    tabulated: bool
    adaptive: bool
    centred: bool
    decay: float
    balanced_start: bool  # start where the score predicts the share of positives, not at word2vec's zeros
    corrected: bool  # store the correction for counts


RECIPES = {
    "default": Recipe(
        window=3,
        sample=3e-5,
        alpha=(0.4, 0.5),
        epochs=(3, 20),
        tokens=6.5e7,
        share=(8, 16),
        tabulated=False,
        adaptive=True,
        centred=True,
        decay=1.5e-3,
        balanced_start=True,
        corrected=True,
    ),
    "paper": Recipe(
        window=5,
        sample=1e-3,
        alpha=(0.025, 0.05),
        epochs=(5, 5),
        tokens=0,
        share=(0, 0),
        tabulated=True,
        adaptive=False,
        centred=False,
        decay=0.0,
        balanced_start=False,
        corrected=False,
    ),
}


def resolve(settings: Settings, counts: np.ndarray) -> Settings:
    """The settings with the recipe's choices filled in."""
    recipe = RECIPES[settings.recipe]
    epochs = int(np.clip(np.ceil(recipe.tokens / counts.sum()), *recipe.epochs))
    chosen: dict = {"sample": recipe.sample, "alpha": recipe.alpha[settings.arch == "cbow"], "epochs": epochs}
    chosen["window"] = recipe.window
    return replace(settings, **{name: v for name, v in chosen.items() if getattr(settings, name) is None})
