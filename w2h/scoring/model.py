"""A stored model together with what was fitted on it, and the scorers that those parts give."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np

from w2h.corpus.lexicon import TermRows, known_pairs
from w2h.errors import SettingsError, check_choice
from w2h.io.folders import Folder, Part, require_keys, stored
from w2h.io.outputs import Draft
from w2h.matrices import summed_runs
from w2h.model.stored import StoredModel
from w2h.scoring.calibrated import CalibratedScorer
from w2h.scoring.fitted import FITTED_FEATURES, LEARNT_FEATURES, Feature, Fitted
from w2h.scoring.labels import Labels
from w2h.scoring.matrix_scorers import LogOddsMatrix, MatrixScorer, OperatorMatrix
from w2h.scoring.neighbourhood import Neighbourhood
from w2h.scoring.network import Network
from w2h.scoring.pooled_votes import PooledVotes, VoteLayer
from w2h.scoring.scorer import Scorer
from w2h.scoring.search_prior import FEATURE_NAMES as PRIOR_FEATURES
from w2h.scoring.search_prior import SearchPrior
from w2h.search import top_k

_CATEGORIES = 2000  # with more, a search by ⧁ offers rare words that fit by accident


class LinearMap(Part):
    """The paper's map, as `fit-map` learnt it from labels."""

    layer: np.ndarray = stored("mapped_layer0")
    pairs: np.ndarray = stored("mapped_pairs")  # that it was fitted on
    description: dict = stored("map")

    def check(self) -> None:
        require_keys(self.description, "known", "raw")


@dataclass(eq=False)
class ScoredModel(StoredModel):
    fitted: Fitted | None = None  # for `patterns`, `combined` and `mapped`
    vote_layer: VoteLayer | None = None  # for `combined` and `mapped`
    search_prior: SearchPrior | None = None  # in place of those, in a model of format 1 or 2
    neighbourhood: Neighbourhood | None = None  # for `calibrated`
    labels: Labels | None = None  # the user's, which change `calibrated`
    linear_map: LinearMap | None = None  # the user's, which makes `mapped` instead

    @classmethod
    def unfitted(cls, model: StoredModel) -> Self:
        """Return a model that has only the scorer `entail`."""
        return cls(**{field.name: getattr(model, field.name) for field in fields(StoredModel)})

    @classmethod
    def from_folder(cls, folder: Folder, raw: bool = False) -> Self:
        model = super().from_folder(folder, raw)
        with folder.reading():
            model.fitted = Fitted.from_folder(folder)
            model.vote_layer = VoteLayer.from_folder(folder)
            model.search_prior = SearchPrior.from_folder(folder)
            model._check_weights()
            model.neighbourhood = Neighbourhood.from_folder(folder)
            model.labels = Labels.from_folder(folder)
            model.linear_map = LinearMap.from_folder(folder)
            check_choice("its scorer", model.default_scorer, model._scorer_names())
        return model

    def _check_weights(self) -> None:
        """Raise unless the weights of `combined` and `patterns` are for features that the model has."""
        if not self.fitted:
            return
        expected = {scorer: {"bias", *names} for scorer, names in LEARNT_FEATURES.items()}
        weights = {scorer: set(self.fitted.weights[scorer]) for scorer in expected}
        if self.search_prior:
            expected["combined"] = {"bias", *FITTED_FEATURES, *PRIOR_FEATURES}
            weights["combined"] |= {"closeness", "mapped closeness"}  # format 1 lacks these
        if weights != expected or not (self.search_prior or self.vote_layer):
            raise ValueError("its weights are not those of its features")

    def add_to(self, draft: Draft) -> None:
        super().add_to(draft)
        draft.add(self.fitted, self.vote_layer, self.search_prior, self.neighbourhood)
        draft.add(self.linear_map, self.labels)

    def map_inputs(self, lemmas: np.ndarray, raw: bool) -> np.ndarray:
        """Return what the linear map sees of each lemma.

        If raw or imported, it is the lemma's own vector, as in the paper. Otherwise the vector is pooled over
        the lemma's forms, and is followed by their self-similarity, their log count, and the lemma's own.
        """
        trained = self.trained
        counts = self.lexicon.counts
        if raw or not trained or counts is None:
            return self.vectors_at(lemmas, raw)
        pooled = self.lexicon.pooled(
            lambda rows: np.column_stack([self.vectors_at(rows, raw), trained.self_similarity(rows)]), lemmas
        )
        forms, firsts = self.lexicon.forms(lemmas)
        log_counts = np.log([summed_runs(counts[forms], firsts), counts[lemmas]])
        return np.hstack([pooled, log_counts.T], dtype=np.float32)

    @cached_property
    def _pooled_votes(self) -> PooledVotes:
        assert self.fitted and self.neighbourhood and self.vote_layer
        return PooledVotes(self.fitted.counts, self.neighbourhood, self.vote_layer.weights)

    def _mapped_vectors(self, rows: np.ndarray) -> np.ndarray:
        """Return the vectors of `mapped`: by the user's linear map, or else as fitted on the mined pairs."""
        lemmas = self.lexicon.lemmas[rows]
        if not self.linear_map:
            assert self.fitted
            vectors = self.fitted.mapped_vectors(lemmas)
            if not self.vote_layer:
                return vectors
            vote_inputs = self._pooled_votes.layer_inputs(lemmas, self.vote_layer.categories)
            return np.hstack([vectors, vote_inputs @ self.vote_layer.layer])
        inputs = self.map_inputs(lemmas, self.linear_map.description["raw"])  # as when it was fitted
        return Network([self.linear_map.layer])(inputs)

    def vectors_of(self, scorer: str) -> Callable[[np.ndarray], np.ndarray]:
        """Return a function from rows to the entailment vectors on which a scorer is ⧁."""
        self._check_scorer(scorer)
        with_vectors = {"entail": self.vectors_at, "mapped": self._mapped_vectors}
        if scorer not in with_vectors:
            raise SettingsError(f"{scorer} is not ⧁ on vectors; choose mapped or entail with `scorer=`")
        return with_vectors[scorer]

    @cached_property
    def categories(self) -> np.ndarray:
        """The rows that are worth offering as hypernyms: those that patterns most often use as one.

        In a model that is not fitted, they are all the rows that a search may offer.
        """
        if not self.fitted:
            return np.flatnonzero(self.lexicon.offered)
        uses = self.fitted.uses_as_hypernym()
        used = np.flatnonzero(uses)
        used = used[self.lexicon.may_offer(used)]
        return np.sort(used[top_k(uses[used], _CATEGORIES)])

    def _scorer_names(self) -> tuple[str, ...]:
        """Return the names of `_scorers` without making them, which would read their arrays."""
        names = []
        if self.fitted and self.neighbourhood:
            names.append("calibrated")
        if self.fitted:
            names += LEARNT_FEATURES
        if self.fitted or self.linear_map:
            names.append("mapped")
        return (*names, "entail")

    def log_odds_matrix(self, scorer: str) -> LogOddsMatrix:
        """Return the log-odds of `combined` or of `patterns`."""
        assert self.fitted
        features = self.fitted.features
        if self.vote_layer:
            features = features | {"votes": Feature(self._pooled_votes, np.asarray)}
        if self.search_prior:
            features = features | self.search_prior.features(self.fitted)
        return LogOddsMatrix(features, self.fitted.weights[scorer], self.lexicon.lemmas)

    @cached_property
    def _scorers(self) -> dict[str, Scorer]:
        lexicon = self.lexicon
        size = len(lexicon.lemmas)
        scorers: dict[str, Scorer] = {}
        scorers["entail"] = MatrixScorer(lexicon, OperatorMatrix(self.vectors_at, size), is_probability=False)
        if self.linear_map:
            scorers["mapped"] = MatrixScorer(
                lexicon, OperatorMatrix(self._mapped_vectors, size), is_probability=False
            )
        elif self.fitted:
            scorers["mapped"] = MatrixScorer(
                lexicon,
                OperatorMatrix(self._mapped_vectors, size),
                is_probability=False,
                categories=lambda: self.categories,
            )
        if self.fitted:
            for name in LEARNT_FEATURES:
                scorers[name] = MatrixScorer(lexicon, self.log_odds_matrix(name), is_probability=True)
        if self.fitted and self.neighbourhood:
            scorers["calibrated"] = self.calibrated
        return scorers

    @cached_property
    def calibrated(self) -> CalibratedScorer:
        assert self.fitted and self.neighbourhood
        return CalibratedScorer(self.lexicon, self.fitted, self.neighbourhood, self.labels)

    @property
    def scorers(self) -> list[str]:
        """The names of the scorers that this model has, its default first."""
        return list(dict.fromkeys([self.default_scorer, *self._scorer_names()]))

    def _check_scorer(self, name: str | None) -> None:
        if name is not None and name not in self.scorers:
            remedy = "; run w2h fit to add it" if name == "calibrated" and self.fitted else ""
            raise SettingsError(
                f"{self.path} has the scorers {', '.join(self.scorers)}, not {name!r}{remedy}"
            )

    def scorer(self, name: str | None = None) -> Scorer:
        """Return the scorer of this name, or the default."""
        self._check_scorer(name)
        return self._scorers[name or self.default_scorer]

    def score_both_ways(self, hyponyms: TermRows, hypernyms: TermRows, name: str | None) -> np.ndarray:
        """Return a row of scores, and a row for the reversed pairs, where a head word stands for its phrase.

        A pair that the vocabulary lacks has none, so that all the scorers are judged on the same pairs.
        """
        scorer = self.scorer(name)
        forward = scorer.score(hyponyms, hypernyms)
        backward = scorer.score(hypernyms, hyponyms._replace(through_head=np.zeros(len(forward), bool)))
        return np.where(known_pairs(hyponyms, hypernyms), [forward, backward], np.nan)
