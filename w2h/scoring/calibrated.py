"""The `calibrated` scorer: the probability that a pair is true.

It takes the log-odds of the corpus ranker (corpus_ranker.py), and adjusts them by the user's labels if the
model has any (labels.py). Pairs are passed as two arrays: `indexes` into a batch of hyponyms, and the rows of
their `hypernyms`.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from w2h.corpus.lexicon import Lexicon, TermRows
from w2h.entailment import sigmoid
from w2h.errors import check_range
from w2h.matrices import blocks
from w2h.scoring.corpus_ranker import NETWORK_CANDIDATES, CorpusRanker
from w2h.scoring.fitted import Fitted
from w2h.scoring.labels import UNKNOWN_LOG_ODDS, Labels, LabelVotes, term_vectors
from w2h.scoring.neighbourhood import Neighbourhood, Terms
from w2h.scoring.scorer import Match
from w2h.scoring.votes import NOBODY
from w2h.search import top_k

_BATCH_SIZE = 256  # words whose hypernyms are searched for at a time


class Queries(NamedTuple):
    """A batch of hyponyms, ready to be scored."""

    terms: Terms
    names: list[str]  # their plain names; empty in a model without labels
    label_votes: LabelVotes | None

    @property
    def answerable(self) -> np.ndarray:
        """Which of them have a vector, their own or a borrowed one, or are labelled."""
        has_vector = self.terms.rows >= 0
        if self.label_votes is None:
            return has_vector
        return has_vector | (self.label_votes.stated.strengths[:, 0] > 0)


def _best_matches(names: Sequence[str], scores: np.ndarray, top: int) -> list[Match]:
    """Return the names with the highest scores, leaving out those that score 0."""
    best = top_k(np.where(scores > 0, scores, -np.inf), top)
    return [Match(names[index], float(scores[index])) for index in best]


class CalibratedScorer:
    """A Scorer. Hypernyms that only the labels have get the rows after the vocabulary's last."""

    is_probability = True
    is_calibrated = True

    def __init__(
        self, lexicon: Lexicon, fitted: Fitted, neighbourhood: Neighbourhood, labels: Labels | None
    ) -> None:
        self.lexicon = lexicon
        self.labels = labels
        self.corpus = CorpusRanker(lexicon, fitted, neighbourhood)
        self._similarity_vectors = fitted.similarity
        self._extra_hypernyms = labels.description["hypernyms"] if labels else []

    # Names and rows.

    @cached_property
    def _extra_rows(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self._extra_hypernyms, len(self.lexicon))}

    def name(self, row: int) -> str:
        """Return the word of a row, which may be a hypernym that only the labels have."""
        if row < len(self.lexicon):
            return self.lexicon.words[row]
        return self._extra_hypernyms[row - len(self.lexicon)]

    def plain_name(self, term: str) -> str:
        """Return the spelling that all forms of a term share: its lemma, or an unknown term's singular."""
        lexicon = self.lexicon
        if term in lexicon:
            return lexicon.words[lexicon.lemmas[lexicon.row(term)]]
        return lexicon.singular_form(term)

    def _hypernym_rows(self, hypernyms: TermRows) -> np.ndarray:
        """Return each hypernym's lemma, or NOBODY if neither the vocabulary nor the labels have all of it."""
        in_vocabulary = hypernyms.is_whole
        rows = np.where(in_vocabulary, self.lexicon.lemmas[hypernyms.rows], NOBODY)
        if self._extra_hypernyms:
            names = map(self.plain_name, hypernyms.terms[~in_vocabulary])
            rows[~in_vocabulary] = [self._extra_rows.get(name, NOBODY) for name in names]
        return rows

    def labelled_pairs(self) -> list[tuple[str, str]]:
        """Return the (hyponym, hypernym) pairs of the labels, with those that follow from them."""
        assert self.labels
        terms = self.labels.description["terms"]
        return [
            (term, self.name(row))
            for term, rows in zip(terms, self.labels.hypernyms.tolist(), strict=True)
            for row in rows
            if row >= 0
        ]

    # Scoring pairs.

    def vectors(self, terms: Terms) -> np.ndarray:
        """Return the unit vectors by which terms are compared with the labelled ones."""
        return term_vectors(terms, self._similarity_vectors)

    def queries(self, hyponyms: Sequence[str]) -> Queries:
        """Return what the corpus and the labels know of some hyponyms."""
        terms = self.corpus.terms(hyponyms)
        if not self.labels:
            return Queries(terms, [], None)
        names = [self.plain_name(hyponym) for hyponym in hyponyms]
        return Queries(terms, names, self.labels.votes(names, self.vectors(terms)))

    def corpus_log_odds(self, queries: Queries, indexes: np.ndarray, hypernyms: np.ndarray) -> np.ndarray:
        """Return each pair's log-odds by the corpus alone."""
        log_odds = np.full(len(indexes), UNKNOWN_LOG_ODDS, np.float32)
        known = (hypernyms < len(self.lexicon)) & (queries.terms.rows[indexes] >= 0)
        log_odds[known] = self.corpus.log_odds(queries.terms, indexes[known], hypernyms[known])
        return log_odds

    def is_ending(self, queries: Queries, indexes: np.ndarray, hypernyms: np.ndarray) -> np.ndarray:
        """Return whether each hypernym is its hyponym less some modifiers, as *flu* is of *bird flu*."""
        grammar = self.lexicon.grammar
        endings = [grammar.core_names(grammar.split(name)) for name in queries.names]
        pairs = zip(indexes.tolist(), hypernyms.tolist(), strict=True)
        return np.array([self.name(row) in endings[index] for index, row in pairs], bool)

    def _probabilities(self, queries: Queries, indexes: np.ndarray, hypernyms: np.ndarray) -> np.ndarray:
        log_odds = self.corpus_log_odds(queries, indexes, hypernyms)
        if self.labels and queries.label_votes:
            is_ending = self.is_ending(queries, indexes, hypernyms)
            log_odds = self.labels.log_odds(queries.label_votes, indexes, hypernyms, log_odds, is_ending)
        return np.where(log_odds > -np.inf, sigmoid(log_odds.astype(float)), 0)

    def score(self, hyponyms: TermRows, hypernyms: TermRows) -> np.ndarray:
        """Return each pair's probability, or NaN if the hyponym is gibberish or the hypernym is unknown."""
        distinct_hyponyms, indexes = hyponyms.distinct()
        queries = self.queries(distinct_hyponyms)
        hypernym_rows = self._hypernym_rows(hypernyms)
        known = queries.answerable[indexes] & (hypernym_rows >= 0)
        scores = np.full(len(indexes), np.nan)
        scores[known] = self._probabilities(queries, indexes[known], hypernym_rows[known])
        return scores

    # Searching.

    def hypernym_candidates(self, queries: Queries, top: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """Return the distinct pairs to score in a search for `top` hypernyms each, sorted by hyponym."""
        indexes, hypernyms = self.corpus.hypernym_candidates(queries.terms, max(NETWORK_CANDIDATES, 2 * top))
        if self.labels and queries.label_votes:
            from_labels = self.labels.candidates(queries.label_votes)
            rows, columns = np.nonzero((from_labels >= 0) & queries.answerable[:, None])
            pairs = [np.append(indexes, rows), np.append(hypernyms, from_labels[rows, columns])]
            indexes, hypernyms = np.unique(pairs, axis=1)
        return indexes, hypernyms

    def _hyponym_candidates(self, hypernym: int, top: int) -> list[str]:
        """Return the hypernym's labelled hyponyms, the corpus's candidates, and words like the former."""
        rows = []
        if hypernym < len(self.lexicon):
            rows = self.corpus.hyponym_candidates(hypernym, top).tolist()
        if not self.labels:
            return list(map(self.name, rows))
        labelled = np.flatnonzero((self.labels.hypernyms == hypernym).any(axis=1))
        if len(labelled):
            similarities = self._similarity_vectors @ self.labels.vectors[labelled].sum(axis=0)
            similar_rows = top_k(similarities, NETWORK_CANDIDATES + 2 * top)
            rows += similar_rows[self.lexicon.may_offer(similar_rows)].tolist()
        labelled_names = [self.labels.description["terms"][index] for index in labelled]
        return list(dict.fromkeys([*labelled_names, *map(self.name, rows)]))

    def hypernyms(
        self, words: Sequence[str], top: int, among: np.ndarray | None = None
    ) -> list[list[Match] | None]:
        check_range("top", top, 1)
        matches: list[list[Match] | None] = []
        for block in blocks(len(words), _BATCH_SIZE):
            queries = self.queries(words[block])
            indexes, candidates = self.hypernym_candidates(queries, top)
            if among is not None:
                is_allowed = np.isin(candidates, among)
                indexes = indexes[is_allowed]
                candidates = candidates[is_allowed]
            scores = self._probabilities(queries, indexes, candidates)
            answerable = queries.answerable
            boundaries = indexes.searchsorted(np.arange(len(answerable) + 1))
            for is_answerable, (start, end) in zip(answerable, pairwise(boundaries), strict=True):
                names = list(map(self.name, candidates[start:end].tolist()))
                matches.append(_best_matches(names, scores[start:end], top) if is_answerable else None)
        return matches

    def hyponyms(self, word: str, top: int) -> list[Match]:
        check_range("top", top, 1)
        (hypernym,) = self._hypernym_rows(self.lexicon.find_all([word])).tolist()
        if hypernym == NOBODY:
            hypernym = self.lexicon.hypernym_row(word)  # raises, with suggestions
        names = self._hyponym_candidates(hypernym, top)
        scores = self._probabilities(
            self.queries(names), np.arange(len(names)), np.full(len(names), hypernym)
        )
        # A term that the user listed is not pooled with its plural, so both may be here. Drop the plural.
        listed = {*names, self.name(hypernym)}
        is_plural = [not listed.isdisjoint(self.lexicon.grammar.stems(name)) for name in names]
        scores[is_plural] = 0
        return _best_matches(names, scores, top)
