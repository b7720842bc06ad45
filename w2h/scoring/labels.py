"""A user's own is-a pairs as a model stores them, and how they change the scorer `calibrated`.

The labelled terms most similar to a query vote for their hypernyms, as in k-nearest neighbours. A weighted
sum of those votes is added to the corpus's log-odds; label_fitting.py fits the weights. A hypernym that the
vocabulary lacks gets a row after the vocabulary's last.
"""

import zlib
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, NotRequired, TypedDict

import numpy as np

from w2h.compact import Matrix
from w2h.io.folders import Part, stored
from w2h.matrices import blocks, unit
from w2h.scoring.neighbourhood import Terms
from w2h.scoring.votes import NOBODY, Votes
from w2h.search import top_columns

UNKNOWN_LOG_ODDS = -7.0  # of a pair that the corpus says nothing of
_LABELLED_LOG_ODDS = 7.0  # of a labelled pair: a probability of 0.999
_MAX_UNLABELLED_LOG_ODDS = 6.0  # so that no other pair outranks a labelled one

_NGRAM = 4  # bytes in each n-gram of a spelling
_FINAL_NGRAMS = 5  # the last so many count double
_BUCKETS = 512  # into which the n-grams are hashed
_INNER_WEIGHT = np.float32(0.3)  # of each term inside a term, beside the term's own vector

_VOTERS = 15  # nearest labelled terms that vote
_VOTED_HYPERNYMS = 25  # that are kept of their votes
_COMMON_HYPERNYMS = 15  # the most used in the labels, which are candidates for every query
_TEMPERATURES = {"vector": 0.1, "spelling": 0.07, "both": 0.05}  # of the voters' softmax, by similarity
_NEAR = 0.55  # the labels count in full for a query this similar to a labelled term
_FAR = 0.3  # and not at all for one that is no more similar than this
_EXCLUDED = -9  # a similarity far below any cosine, which gives no vote
_BATCH_SIZE = 256  # queries that are compared with the labelled terms at a time


def spelling_vectors(names: Sequence[str]) -> np.ndarray:
    """Return a unit vector of each name's hashed character n-grams, (names, buckets)."""
    vectors = np.zeros((len(names), _BUCKETS), np.float32)
    for vector, name in zip(vectors, names, strict=True):
        text = f" {name} ".encode()
        ngram_count = len(text) - _NGRAM + 1
        for start in range(ngram_count):
            code = zlib.crc32(text[start : start + _NGRAM])
            sign = 1 if code >> 31 else -1
            weight = 2 if start >= ngram_count - _FINAL_NGRAMS else 1
            vector[code % _BUCKETS] += sign * weight
    return unit(vectors)


def term_vectors(terms: Terms, lemma_vectors: Matrix) -> np.ndarray:
    """Return a unit vector for each term, from its own vector and those of the terms inside it."""
    own = lemma_vectors[terms.rows] * (terms.rows >= 0)[:, None]
    inner = (lemma_vectors[terms.inner] * (terms.inner >= 0)[:, :, None]).sum(axis=1)
    return unit(own + _INNER_WEIGHT * inner)


def _nearest_voters(similarities: np.ndarray, temperature: float) -> tuple[Votes, np.ndarray]:
    """Return each query's nearest labelled terms, weighted by a softmax, and its highest similarity.

    The softmax has one more entry at the similarity _FAR, so that distant voters stay weak.
    """
    nearest = top_columns(similarities, _VOTERS)
    nearest_similarities = np.take_along_axis(similarities, nearest, axis=1)
    weights = np.exp(nearest_similarities / temperature)
    totals = weights.sum(axis=1, keepdims=True) + np.exp(_FAR / temperature)
    return Votes(nearest, weights / totals), nearest_similarities.max(axis=1)


def _stacked(batches: list[Votes]) -> Votes:
    return Votes(
        np.vstack([batch.words for batch in batches]), np.vstack([batch.strengths for batch in batches])
    )


class LabelVotes(NamedTuple):
    """What the labels say of a batch of queries."""

    by_similarity: dict[str, Votes]  # the hypernyms of each query's nearest labelled terms
    relevance: np.ndarray  # from 0, for a query unlike every labelled term, to 1
    stated: Votes  # a query's own hypernyms, if it is labelled itself

    def without_stated(self) -> LabelVotes:
        """Return the votes as they would be if no query were labelled itself."""
        return self._replace(stated=Votes(self.stated.words, np.zeros_like(self.stated.strengths)))


class LabelsDescription(TypedDict):
    terms: list[str]  # the labelled hyponyms, by their plain names
    hypernyms: list[str]  # those that the vocabulary lacks
    weights: NotRequired[list[float]]  # of the columns of `Labels.features`, once they are fitted


class Labels(Part):
    """The arrays have a row for each labelled term."""

    hypernyms: np.ndarray = stored("taught_hypernyms")  # their rows, padded with NOBODY
    vectors: np.ndarray = stored("taught_vectors")  # from `term_vectors`
    spellings: np.ndarray = stored("taught_spellings")  # from `spelling_vectors`
    description: LabelsDescription = stored("taught")

    @cached_property
    def _hypernym_lists(self) -> Votes:
        return Votes(self.hypernyms, (self.hypernyms >= 0).astype(np.float32))

    @cached_property
    def _term_indexes(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.description["terms"])}

    @cached_property
    def uses(self) -> np.ndarray:
        """For each hypernym's row, how many labelled terms have it."""
        return np.bincount(self.hypernyms[self.hypernyms >= 0])

    def _similarities(self, names: Sequence[str], vectors: np.ndarray) -> dict[str, np.ndarray]:
        """Return each kind of similarity, (queries, labelled terms)."""
        by_vector = vectors @ self.vectors.T
        by_spelling = spelling_vectors(names) @ self.spellings.T
        return {"vector": by_vector, "spelling": by_spelling, "both": (by_vector + by_spelling) / 2}

    def votes(self, names: Sequence[str], vectors: np.ndarray) -> LabelVotes:
        """Return the votes for queries with these plain names and vectors. No query votes for itself."""
        own_indexes = np.array([self._term_indexes.get(name, NOBODY) for name in names], np.int64)
        batches: dict[str, list[Votes]] = {kind: [] for kind in _TEMPERATURES}
        highest = np.zeros(len(names), np.float32)
        for block in blocks(len(names), _BATCH_SIZE):
            is_itself = own_indexes[block, None] == np.arange(len(self.hypernyms))
            for kind, similarities in self._similarities(names[block], vectors[block]).items():
                similarities[is_itself] = _EXCLUDED
                voters, highest_of_kind = _nearest_voters(similarities, _TEMPERATURES[kind])
                batches[kind].append(voters.passed_on(self._hypernym_lists, _VOTED_HYPERNYMS))
                highest[block] = np.maximum(highest[block], highest_of_kind)
        return LabelVotes(
            by_similarity={kind: _stacked(votes) for kind, votes in batches.items()},
            relevance=np.clip((highest - _FAR) / (_NEAR - _FAR), 0, 1),
            stated=self._hypernym_lists.take(own_indexes),
        )

    def candidates(self, votes: LabelVotes) -> np.ndarray:
        """Return a row of candidate hypernyms for each query, which may hold repeats and NOBODY."""
        voted = [kind.words for kind in votes.by_similarity.values()]
        common_count = min(_COMMON_HYPERNYMS, np.count_nonzero(self.uses))
        common = np.argsort(-self.uses, kind="stable")[:common_count]
        stated = np.where(votes.stated.strengths > 0, votes.stated.words, NOBODY)
        return np.hstack([*voted, np.tile(common, (len(stated), 1)), stated])

    def features(
        self,
        votes: LabelVotes,
        indexes: np.ndarray,
        hypernyms: np.ndarray,
        corpus_log_odds: np.ndarray,
        is_ending: np.ndarray,
    ) -> np.ndarray:
        """Return the features, (pairs, 11), of query `indexes[i]` with `hypernyms[i]`.

        They are a constant; the corpus's log-odds; whether other labelled terms have the hypernym, and how
        many; whether the query ends in the hypernym; the three kinds of vote; and their square roots. All are
        scaled by `relevance`, so they are 0 for a query that is unlike every labelled term.
        """
        strengths = [kind.take(indexes).strength_of(hypernyms) for kind in votes.by_similarity.values()]
        uses = np.append(self.uses, 0)[np.minimum(hypernyms, len(self.uses))]  # 0 for a row past the last
        other_uses = uses - votes.stated.take(indexes).strength_of(hypernyms)
        columns = [
            np.ones(len(hypernyms)),
            corpus_log_odds,
            other_uses > 0,
            np.log1p(other_uses),
            is_ending,
            *strengths,
            *np.sqrt(strengths),
        ]
        return np.column_stack(columns) * votes.relevance[indexes, None]

    def log_odds(
        self,
        votes: LabelVotes,
        indexes: np.ndarray,
        hypernyms: np.ndarray,
        corpus_log_odds: np.ndarray,
        is_ending: np.ndarray,
    ) -> np.ndarray:
        """Return the corpus's log-odds of some pairs, plus their weighted features.

        A labelled pair gets a fixed high value instead, and all others are capped below it.
        """
        finite_log_odds = np.maximum(corpus_log_odds, UNKNOWN_LOG_ODDS)
        features = self.features(votes, indexes, hypernyms, finite_log_odds, is_ending)
        adjusted = corpus_log_odds + features @ self.description["weights"]
        is_labelled = votes.stated.take(indexes).strength_of(hypernyms) > 0
        return np.where(is_labelled, _LABELLED_LOG_ODDS, np.minimum(adjusted, _MAX_UNLABELLED_LOG_ODDS))
