"""The features that `combined` has in models of formats 1 and 2, where newer ones have pooled votes.

No fit makes these any more. They are read so that a stored model scores as it always did.
"""

from functools import reduce

import numpy as np

from w2h.entailment import sigmoid
from w2h.io.folders import Part, stored
from w2h.scoring.fitted import Feature, Fitted, compressed_entailment
from w2h.scoring.pair_matrices import Product, SparsePairs

# Each of these features is multiplied by σ(steepness · (the others' log-odds − middle)).
_MIDDLE_AND_STEEPNESS = frozendict({"concept": (1, 1), "closeness": (0, 3), "mapped closeness": (0, 3)})
_UNRELATED = -2.6  # the feature `map` of two words that have nothing in common
FEATURE_NAMES = ("siblings' hypernyms", "noun", *_MIDDLE_AND_STEEPNESS)


def _of_the_hypernym(values: np.ndarray) -> Feature:
    """Return the feature that is `values[hypernym]`, whatever the hyponym."""
    ones = np.ones((len(values), 1), np.float32)
    return Feature(Product(ones, values[:, None]), np.asarray)


class SearchPrior(Part):
    sibling_keys: np.ndarray = stored("spread_keys")  # the hypernyms of each word's siblings
    sibling_values: np.ndarray = stored("spread_values")
    noun: np.ndarray = stored("noun")  # by hypernym: below 0 if it is seldom a noun
    concept: np.ndarray = stored("concept")  # by hypernym: how often it is called a kind of something

    def features(self, fitted: Fitted) -> dict[str, Feature]:
        siblings = SparsePairs(self.sibling_keys, self.sibling_values, len(self.noun))
        reverse_map, _ = fitted.features["reverse map"]
        return {
            "siblings' hypernyms": Feature(siblings, lambda shares: np.log1p(300 * shares)),
            "noun": _of_the_hypernym(self.noun),
            "concept": _of_the_hypernym(self.concept),
            "closeness": fitted.features["similarity"],
            "mapped closeness": Feature(
                reverse_map, lambda scores: compressed_entailment(scores) - _UNRELATED
            ),
        }


def gated(terms: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Return the terms of the log-odds, with any tie-break counting only as far as the rest favour a pair."""
    if terms.keys().isdisjoint(_MIDDLE_AND_STEEPNESS):
        return terms
    others = {name: term for name, term in terms.items() if name not in _MIDDLE_AND_STEEPNESS}
    log_odds = reduce(np.add, others.values())
    return others | {
        name: terms[name] * sigmoid(steepness * (log_odds - middle))
        for name, (middle, steepness) in _MIDDLE_AND_STEEPNESS.items()
        if name in terms
    }
