"""`calibrated` as users meet it: terms by name, with whatever labels the model was taught."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from w2h.corpus.lexicon import Found, Lexicon
from w2h.entailment import sigmoid
from w2h.matrices import best
from w2h.model.calibrated import PROPOSED, Calibrated
from w2h.model.fitted import Fitted
from w2h.model.neighbourhood import Neighbourhood, Terms
from w2h.model.taught import NO_ODDS, Advice, Taught, term_vectors
from w2h.model.votes import NOBODY


class Queries(NamedTuple):
    names: list[str]  # as the labels would have them; only in a model with labels
    terms: Terms
    advice: Advice | None

    @property
    def answerable(self) -> np.ndarray:
        return (self.terms.rows >= 0) | (self.advice.stated.strengths[:, 0] > 0 if self.advice else False)


class Chances:
    def __init__(
        self, lexicon: Lexicon, fitted: Fitted, neighbourhood: Neighbourhood, taught: Taught | None
    ) -> None:
        self.lexicon, self.taught, self._similarity = lexicon, taught, fitted.similarity
        self.corpus = Calibrated(lexicon, fitted, neighbourhood)
        self._new: list[str] = taught.description["hypernyms"] if taught else []

    @cached_property
    def _new_rows(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self._new, len(self.lexicon))}

    def name(self, row: int) -> str:
        return self.lexicon.words[row] if row < len(self.lexicon) else self._new[row - len(self.lexicon)]

    def plain_name(self, term: str) -> str:
        """The same for all the forms of a term."""
        lexicon = self.lexicon
        return (
            lexicon.words[lexicon.lemmas[lexicon.row(term)]]
            if term in lexicon
            else lexicon.singular_form(term)
        )

    def hypernym_rows(self, found: Found) -> np.ndarray:
        """Lemmas, the numbers of hypernyms that only the labels have, or NOBODY."""
        rows = np.where((found.rows >= 0) & ~found.through_head, self.lexicon.lemmas[found.rows], NOBODY)
        if self._new:
            rows[rows < 0] = [
                self._new_rows.get(self.plain_name(term), NOBODY) for term in found.terms[rows < 0]
            ]
        return rows

    def labels(self) -> list[tuple[str, str]]:
        assert self.taught
        rows = zip(self.taught.description["terms"], self.taught.hypernyms.tolist(), strict=True)
        return [(term, self.name(upper)) for term, some in rows for upper in some if upper >= 0]

    def vectors(self, terms: Terms) -> np.ndarray:
        return term_vectors(terms, self._similarity)

    def queries(self, asked: Sequence[str]) -> Queries:
        terms, names = self.corpus.terms(asked), list(map(self.plain_name, asked)) if self.taught else []
        return Queries(names, terms, self.taught.advice(names, self.vectors(terms)) if self.taught else None)

    def corpus_odds(self, queries: Queries, places: np.ndarray, upper: np.ndarray) -> np.ndarray:
        odds = np.full(len(places), NO_ODDS, np.float32)
        known = (upper < len(self.lexicon)) & (queries.terms.rows[places] >= 0)
        odds[known] = self.corpus.log_odds(queries.terms, places[known], upper[known])
        return odds

    def endings(self, queries: Queries, places: np.ndarray, upper: np.ndarray) -> np.ndarray:
        grammar = self.lexicon.grammar
        cores = [grammar.core_names(grammar.split(name)) for name in queries.names]
        pairs = zip(places.tolist(), map(self.name, upper.tolist()), strict=True)
        return np.array([name in cores[place] for place, name in pairs], bool)

    def scores(self, queries: Queries, places: np.ndarray, upper: np.ndarray) -> np.ndarray:
        odds = self.corpus_odds(queries, places, upper)
        if self.taught and queries.advice:
            odds = self.taught.log_odds(
                queries.advice, places, upper, odds, self.endings(queries, places, upper)
            )
        return np.where(odds > -np.inf, sigmoid(odds.astype(float)), 0)

    def pairs(self, hyponyms: Found, hypernyms: Found) -> np.ndarray:
        """NaN where the hyponym is gibberish, or the hypernym unknown."""
        distinct = {term: place for place, term in enumerate(dict.fromkeys(hyponyms.terms))}
        places = np.fromiter(map(distinct.__getitem__, hyponyms.terms), np.int64, len(hyponyms.terms))
        queries, upper, scores = (
            self.queries(list(distinct)),
            self.hypernym_rows(hypernyms),
            np.full(len(places), np.nan),
        )
        known = queries.answerable[places] & (upper >= 0)
        scores[known] = self.scores(queries, places[known], upper[known])
        return scores

    def hypernym_candidates(self, queries: Queries, wanted: int = 0) -> tuple[np.ndarray, np.ndarray]:
        places, upper = self.corpus.hypernym_candidates(queries.terms, max(PROPOSED, 2 * wanted))
        if self.taught and queries.advice:
            more = self.taught.candidates(queries.advice)
            rows, columns = np.nonzero((more >= 0) & queries.answerable[:, None])
            places, upper = np.unique(
                [np.append(places, rows), np.append(upper, more[rows, columns])], axis=1
            )
        return places, upper

    def hyponym_candidates(self, hypernym: int, wanted: int) -> list[str]:
        rows = (
            self.corpus.hyponym_candidates(hypernym, wanted).tolist() if hypernym < len(self.lexicon) else []
        )
        if not self.taught:
            return list(map(self.name, rows))
        labelled = np.flatnonzero((self.taught.hypernyms == hypernym).any(axis=1))
        if len(labelled):
            like = best(self._similarity @ self.taught.vectors[labelled].sum(axis=0), PROPOSED + 2 * wanted)
            rows += like[self.lexicon.offers(like)].tolist()
        names = self.taught.description["terms"]
        return list(dict.fromkeys([*(names[place] for place in labelled), *map(self.name, rows)]))
