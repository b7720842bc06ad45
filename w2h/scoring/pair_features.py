"""The features of a (hyponym, hypernym) pair that the corpus ranker reads.

None of them names a word, so one set of weights serves every corpus. Their names and their order are those of
data/calibrated.json, which benchmarks/calibrate.py fits.
"""

import numpy as np

from w2h.matrices import widened
from w2h.scoring.fitted import FITTED_FEATURES, Fitted
from w2h.scoring.neighbourhood import SOURCES, TRAITS, Neighbourhood, Terms, source
from w2h.scoring.spelling import ENDING, FIRST_OTHER, HEAD, LETTER_ENDING
from w2h.scoring.votes import Votes

type Features = dict[str, np.ndarray]  # by name, each of shape (pairs,)

_INNER_COLUMNS = {"ending": ENDING, "head": HEAD, "letter ending": LETTER_ENDING}
_CATEGORY_HYPERNYMS = 6  # of a category's own hypernyms, how many are read
_CORPUS_PAIRS_RANGE = (3e3, 2e6)  # the number of mined pairs is clipped to this


def _log_scaled(strengths: np.ndarray) -> np.ndarray:
    return np.log1p(100 * strengths)


def _strengths_in(votes: Votes, words: np.ndarray) -> np.ndarray:
    """Return the strength of each of `words`, (pairs, k), in the list of votes of the same pair."""
    votes = Votes(np.ascontiguousarray(votes.words), votes.strengths)  # it is read k times
    return np.stack([votes.strength_of(column) for column in words.T], axis=1)


class PairFeatures:
    """Computes the features of each of some terms with the hypernym (a lemma's row) at the same index."""

    def __init__(
        self, fitted: Fitted, neighbourhood: Neighbourhood, terms: Terms, hypernyms: np.ndarray
    ) -> None:
        self._fitted = fitted
        self._neighbourhood = neighbourhood
        self._terms = terms
        self._hyponyms = terms.rows
        self._hypernyms = hypernyms
        self._hypernym_votes = neighbourhood.votes_of(hypernyms)
        self._categories = source(terms.votes, "leading")  # each hyponym's likeliest hypernyms

    def all(self) -> Features:
        features = self._fitted_features() | self._traits()
        features["gap to the best fit"] = features["map"] - features["hyponym's best fit"]
        features |= self._votes()
        features |= self._relations_to_categories()
        features |= self._best_category()
        features |= self._reverse_votes()
        features |= self._inner_terms()
        features |= self._heads()
        features |= self._amount_of_evidence()
        return features

    def _fitted_feature(self, name: str, hyponyms: np.ndarray, hypernyms: np.ndarray) -> np.ndarray:
        matrix, transform = self._fitted.features[name]
        return transform(matrix.pairs(hyponyms, hypernyms))

    def _votes_from(self, voters: np.ndarray, source_name: str) -> np.ndarray:
        """Return how strongly each voter's list from one source names the pair's hypernym."""
        votes = self._neighbourhood.votes_of(voters, source_name)
        return _log_scaled(votes.strength_of(self._hypernyms))

    def _fitted_features(self) -> Features:
        """Return the counts, their smoothing and the map, in both directions, and the cosine."""
        return {name: self._fitted_feature(name, self._hyponyms, self._hypernyms) for name in FITTED_FEATURES}

    def _traits(self) -> Features:
        """Return the features of each word by itself."""
        features = {}
        for role, rows in [("hyponym", self._hyponyms), ("hypernym", self._hypernyms)]:
            traits = widened(self._neighbourhood.traits.take(rows, axis=0))
            for name, column in zip(TRAITS, traits.T, strict=True):
                features[f"{role}'s {name}"] = column
        return features

    def _votes(self) -> Features:
        """Return each source's votes for this hypernym, its votes for its favourite, and their ratio."""
        features = {}
        for name in SOURCES:
            votes = source(self._terms.votes, name)
            strength = votes.strength_of(self._hypernyms)
            best_strength = votes.strengths[:, 0]
            features[f"{name} votes"] = _log_scaled(strength)
            features[f"best {name} votes"] = _log_scaled(best_strength)
            features[f"{name} votes of the best"] = strength / (best_strength + 1e-3)
        return features

    def _relations_to_categories(self) -> Features:
        """Return how the hypernym relates to the hyponym's other likely categories.

        A rival stands beside a category in lists, and neither is called a kind of the other: *bird* and
        *mammal*. The arrays here have the shape (pairs, categories).
        """
        categories = self._categories
        hypernyms = self._hypernyms
        strengths = categories.strengths * (categories.words != hypernyms[:, None])
        # Near 1 where a category has far more votes than the hypernym.
        dominance = strengths / (strengths + categories.strength_of(hypernyms)[:, None] + np.float32(0.02))

        beside = np.sqrt(_strengths_in(source(self._hypernym_votes, "beside"), categories.words))
        below = _strengths_in(source(self._hypernym_votes, "leading"), categories.words)
        category_votes = self._neighbourhood.votes_of(categories.words.ravel(), "own", _CATEGORY_HYPERNYMS)
        above = category_votes.strength_of(np.repeat(hypernyms, strengths.shape[1])).reshape(strengths.shape)
        rival = beside * np.exp(-15 * (below + above))

        features = {}
        for name, relation in {"rival of": rival, "beside": beside, "kind of": below}.items():
            features[f"{name} a category"] = _log_scaled((relation * strengths).sum(axis=1))
            features[f"{name} a stronger category"] = _log_scaled((relation * dominance**2).max(axis=1))
        features["above a category"] = _log_scaled((above * dominance).max(axis=1))
        return features

    def _best_category(self) -> Features:
        """Return the fitted features of the hypernym with the hyponym's likeliest category."""
        hypernyms = self._hypernyms
        best = self._categories.words[:, 0]
        other = np.where(best == hypernyms, self._categories.words[:, 1], best)
        has_best = best >= 0
        has_other = other >= 0
        feature = self._fitted_feature
        return {
            "similarity to another category": feature("similarity", other, hypernyms) * has_other,
            "map of the category": feature("map", best, hypernyms) * has_best,
            "reverse map of the category": feature("map", hypernyms, best) * has_best,
            "similarity to the category": feature("similarity", best, hypernyms) * has_best,
        }

    def _reverse_votes(self) -> Features:
        """Return the hypernym's votes for the hyponym."""
        return {
            f"reverse {name} votes": _log_scaled(
                source(self._hypernym_votes, name).strength_of(self._hyponyms)
            )
            for name in ("vector", "beside")
        }

    def _inner_terms(self) -> Features:
        """Return whether the hypernym is spelt inside the hyponym, and which parts the hyponym has."""
        inner = self._terms.inner
        features = {}
        for name, column in _INNER_COLUMNS.items():
            features[f"is its {name}"] = inner[:, column] == self._hypernyms
        for name, column in _INNER_COLUMNS.items():
            features[f"has a {name}"] = inner[:, column] >= 0
        features["is another of its words"] = (inner[:, FIRST_OTHER:] == self._hypernyms[:, None]).any(axis=1)
        return features

    def _heads(self) -> Features:
        """Return what the terms inside each of the two say of the pair."""
        hyponyms = self._hyponyms
        hypernyms = self._hypernyms
        inner = self._terms.inner
        head = self._terms.endings
        has_head = head >= 0
        hypernym_inner = self._neighbourhood.inner.take(hypernyms, axis=0)
        hypernym_head = hypernym_inner[:, HEAD]
        is_same_head = (hypernym_head == inner[:, HEAD]) | (hypernym_head == hyponyms)
        return {
            "head's votes": self._votes_from(head, "own"),
            "head's vector votes": self._votes_from(head, "vector"),
            "head's map": self._fitted_feature("map", head, hypernyms) * has_head,
            "similarity to its head": self._fitted_feature("similarity", hyponyms, head) * has_head,
            "other word's votes": self._votes_from(inner[:, FIRST_OTHER], "leading"),
            "same head": (hypernym_head >= 0) & is_same_head,
            "votes for the hypernym's head": _log_scaled(self._categories.strength_of(hypernym_head)),
            "is inside the hypernym": (hypernym_inner == hyponyms[:, None]).any(axis=1),
        }

    def _amount_of_evidence(self) -> Features:
        """Return how much is known of the hyponym, and how large the corpus is."""
        terms = self._terms
        corpus_pairs = np.clip(len(self._fitted.count_keys), *_CORPUS_PAIRS_RANGE)
        return {
            "shared letters": terms.shared,
            "unseen": terms.unseen,
            "unseen, with no head": terms.unseen & (terms.inner[:, HEAD] < 0),
            "pairs in the corpus": np.full(len(self._hyponyms), np.log(corpus_pairs)),
        }
