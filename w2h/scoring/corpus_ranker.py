"""The part of `calibrated` that needs no labels: a shipped network over the features of pair_features.py.

A score depends on the pair alone, so it is the same in a search as when the pair is given. Scoring every word
would be slow, so a search scores only the candidates that cheaper means propose.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

import numpy as np
lazy from threadpoolctl import threadpool_limits

from w2h.corpus.lexicon import Lexicon
from w2h.machine import thread_count
from w2h.matrices import blocks
from w2h.scoring.fitted import Fitted
from w2h.scoring.neighbourhood import TRAITS, Neighbourhood, Terms, source
from w2h.scoring.pair_features import Features, PairFeatures
from w2h.scoring.pair_matrices import Product
from w2h.scoring.ranker import shipped
from w2h.scoring.spelling import ENDING, LETTER_ENDING
from w2h.scoring.votes import NOBODY
from w2h.search import top_columns, top_k

NETWORK_CANDIDATES = 40  # hypernyms that the fitted network proposes for each hyponym
_MIN_HYPONYM_CANDIDATES = 400  # that are scored in a search for hyponyms
_MIN_NOUN_SHARE = 0.03  # a word with a smaller share of its uses as a noun is never proposed as a hyponym
_BATCH_SIZE = 16384  # pairs whose features a thread holds at a time
_MAX_THREADS = 4  # more would only wait for Python's lock


class CorpusRanker:
    """Scores pairs, and proposes candidates, from what `fit` stored. A hypernym is a lemma's row."""

    def __init__(self, lexicon: Lexicon, fitted: Fitted, neighbourhood: Neighbourhood) -> None:
        self._lexicon = lexicon
        self._fitted = fitted
        self._neighbourhood = neighbourhood

    def terms(self, names: Sequence[str]) -> Terms:
        """Return what is stored of each name or, if the vocabulary lacks it, what its spelling suggests."""
        lexicon = self._lexicon
        rows, through_head, _ = lexicon.find_all(names)
        terms = self._neighbourhood.seen(lexicon.lemmas[rows])
        missing = np.flatnonzero((rows < 0) | through_head)
        if len(missing):
            singulars = [lexicon.singular_form(names[index]) for index in missing.tolist()]
            terms.put(missing, self._neighbourhood.unseen(lexicon, singulars))
        return terms

    def features(self, terms: Terms, hypernyms: np.ndarray) -> Features:
        """Return the features of each term with the hypernym at the same index."""
        return PairFeatures(self._fitted, self._neighbourhood, terms, hypernyms).all()

    def log_odds(self, terms: Terms, indexes: np.ndarray, hypernyms: np.ndarray) -> np.ndarray:
        """Return the log-odds that term `indexes[i]` is a kind of `hypernyms[i]`; -inf for the same word."""
        ranker = shipped("calibrated")
        log_odds = np.empty(len(indexes), np.float32)
        by_hyponym = np.argsort(indexes)  # so that a hyponym's rows are read from the processor's cache

        def score(block: slice) -> None:
            pairs = by_hyponym[block]
            features = self.features(terms.take(indexes[pairs]), hypernyms[pairs])
            log_odds[pairs] = ranker.log_odds(features)[:, 0]

        if len(indexes) > len(self._lexicon):
            self._fitted.decode_all()
        first, *others = blocks(len(indexes), _BATCH_SIZE)
        score(first)  # this also reads the stored arrays, which the threads then share
        if others:
            threads = min(_MAX_THREADS, thread_count(None))
            with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
                list(pool.map(score, others))
        is_same_word = (terms.rows[indexes] == hypernyms) & ~terms.unseen[indexes]
        return np.where(is_same_word, -np.inf, log_odds)

    @cached_property
    def _category_factors(self) -> np.ndarray:
        return self._fitted.network_right[self._neighbourhood.categories]

    def _network_candidates(self, terms: Terms, count: int) -> np.ndarray:
        """Return the categories that the fitted network scores highest for each term, (terms, count)."""
        scores = self._fitted.network_left[terms.rows] @ self._category_factors.T
        return self._neighbourhood.categories[top_columns(scores, count)]

    def hypernym_candidates(
        self, terms: Terms, from_network: int = NETWORK_CANDIDATES
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return distinct pairs, as indexes into `terms` (in ascending order) and hypernyms.

        A term's candidates are the network's best, the words that have its votes, and the terms inside it.
        """
        vote_lists = [source(terms.votes, name) for name in ("own", "vector", "ending", "above")]
        vote_lists.append(self._neighbourhood.votes_of(terms.endings, "own"))
        voted = [np.where(votes.strengths > 0, votes.words, NOBODY) for votes in vote_lists]
        candidates = np.sort(np.hstack([self._network_candidates(terms, from_network), *voted, terms.inner]))
        is_distinct = np.diff(candidates, prepend=NOBODY) > 0
        indexes, columns = np.nonzero(is_distinct & (terms.rows >= 0)[:, None])
        hypernyms = candidates[indexes, columns]
        is_offered = self._lexicon.may_offer(hypernyms)
        return indexes[is_offered], hypernyms[is_offered]

    def _rough_hyponym_scores(self, hypernym: int) -> np.ndarray:
        """Return a cheap score for every row as a kind of this hypernym."""
        neighbourhood = self._neighbourhood
        mentions = self._fitted.counts.below(hypernym)
        network_scores = Product(self._fitted.network_left, self._fitted.network_right).below(hypernym)

        votes = neighbourhood.votes_for(hypernym, "leading")
        inner = neighbourhood.inner
        is_ending = (inner[:, ENDING] == hypernym) | (inner[:, LETTER_ENDING] == hypernym)
        log_counts = neighbourhood.traits[:, TRAITS.index("count")]
        return (
            np.log1p(4 * mentions) + 3 * votes + is_ending + 0.15 * log_counts - 3 * np.log1p(-network_scores)
        )

    def hyponym_candidates(self, hypernym: int, top: int) -> np.ndarray:
        """Return the lemmas of the nouns to score in a search for `top` hyponyms."""
        mined = self._lexicon.mined
        assert mined
        count = max(_MIN_HYPONYM_CANDIDATES, 3 * top)
        scores = np.where(mined.noun_shares >= _MIN_NOUN_SHARE, self._rough_hyponym_scores(hypernym), -np.inf)
        candidates = top_k(scores, 2 * count)  # twice as many, since some will not be offered
        return candidates[self._lexicon.may_offer(candidates)][:count]
