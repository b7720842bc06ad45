"""Evidence from the text: the model's scores for a pair, and how much the corpus says of each term."""

import numpy as np
from scipy import sparse

from w2h.scoring.matrix_scorers import MatrixScorer
from w2h.scoring.model import ScoredModel
from w2h.scoring.neighbourhood import TRAITS, source
from w2h.search import MISSING
from w2h.taxonomy.placement.candidates import Candidates, Evidence, Features, Task, matrix_of, nearest

NO_LOG_ODDS = -7.0  # of a pair that cannot be scored; no pair gets less
_TRAITS = ("count", "uses as hypernym", "share as hypernym", "noun", "name")
_PROPOSALS = 8  # from the mapped vectors, and from each list of votes
_GENERAL_TERMS = 4  # are candidates for every term
_MIN_VOTE = 0.01
_COMBINED_SHIFT = -2.0  # brings the log-odds of `combined` near to those of `calibrated`


class Text:
    """`rows` has each concept's lemma in the model if it is `seen`, and otherwise its head's, or -1."""

    def __init__(self, model: ScoredModel, names: list[str], scorer: str | None) -> None:
        self._model = model
        self._scorer = model.scorer(scorer)
        found = model.lexicon.find_all(names)
        self.seen = (found.rows >= 0) & ~found.through_head
        self.rows = np.where(found.rows >= 0, model.lexicon.lemmas[found.rows], -1)
        self._terms = None
        if self._scorer.is_calibrated:
            self._terms = model.calibrated.corpus.terms(names)
            self.rows = self._terms.rows
        self._traits = {"seen": self.seen}
        for name in _TRAITS:
            column = model.neighbourhood.traits[self.rows, TRAITS.index(name)] if model.neighbourhood else 0
            self._traits[name] = self.seen * column

    def cosine(self, first: int, second: int) -> float | None:
        """Return the cosine of two concepts' own vectors, if both have one."""
        if not (self.seen[first] and self.seen[second]):
            return None
        return float(np.dot(*self._model.directions.take(self.rows[[first, second]])))

    def word_hypernyms(self, words: list[str]) -> sparse.csr_array:
        """Return how strongly the text calls each of these words a kind of each other."""
        rows = np.array([self._model.lexicon.index.get(word, -1) for word in words])
        entries = []
        if self._model.neighbourhood:
            index_of = {row: index for index, row in enumerate(rows.tolist()) if row >= 0}
            votes = self._model.neighbourhood.votes_of(rows, "leading")
            for index, rank in np.argwhere(votes.strengths > _MIN_VOTE):
                if votes.words[index, rank] in index_of:
                    entries.append(
                        (index, index_of[votes.words[index, rank]], votes.strengths[index, rank] ** 0.5)
                    )
        return matrix_of(entries, len(words))

    def _log_odds(self, children: np.ndarray, parents: np.ndarray) -> np.ndarray:
        """Return the log-odds that each child is a kind of its parent or, if that is unseen, of its head."""
        log_odds = np.full(len(children), NO_LOG_ODDS, np.float32)
        hyponyms = self.rows[children]
        hypernyms = self.rows[parents]
        known = (hyponyms >= 0) & (hypernyms >= 0) & ((hyponyms != hypernyms) | ~self.seen[children])
        if self._terms and known.any():
            corpus_ranker = self._model.calibrated.corpus
            log_odds[known] = corpus_ranker.log_odds(self._terms, children[known], hypernyms[known])
        elif isinstance(self._scorer, MatrixScorer) and self._scorer.is_probability and known.any():
            log_odds[known] = self._scorer.matrix.pairs(hyponyms[known], hypernyms[known]) + _COMBINED_SHIFT
        return np.maximum(log_odds, NO_LOG_ODDS)

    def _mentions(self, children: np.ndarray, parents: np.ndarray) -> np.ndarray:
        if not self._model.fitted:
            return np.zeros(len(children))
        matrix, transform = self._model.fitted.features["count"]
        counts = matrix.pairs(self.rows[children].clip(0), self.rows[parents].clip(0))
        return transform(counts) * self.seen[children] * self.seen[parents]

    def _describe(self, pairs: Candidates) -> Features:
        children, parents, _ = pairs
        log_odds = self._log_odds(children, parents)
        features = pairs.with_gap("log-odds", np.where(self.seen[parents], log_odds, NO_LOG_ODDS))
        features["log-odds of its head"] = np.where(self.seen[parents], NO_LOG_ODDS, log_odds)
        features["mentions"] = self._mentions(children, parents)
        features["reverse mentions"] = self._mentions(parents, children)
        return features | pairs.of_each_end(self._traits)

    def evidence(self, task: Task) -> Evidence:
        proposals = [task.for_all(self._traits["uses as hypernym"], _GENERAL_TERMS)]
        is_offered = task.usable & self.seen
        if fitted := self._model.fitted:
            as_hyponyms = fitted.network_left[self.rows] * (self.rows >= 0)[:, None]
            as_hypernyms = fitted.network_right[self.rows]
            proposals.append(nearest(as_hyponyms, as_hypernyms, task.children, is_offered, _PROPOSALS))
        if self._terms:
            concept_of_row = np.full(len(self._model.lexicon) + 1, MISSING)
            concept_of_row[self.rows[is_offered]] = np.flatnonzero(is_offered)
            for name in ("own", "vector", "above"):
                votes = source(self._terms.votes.take(task.children), name).first(_PROPOSALS)
                proposals.append(np.where(votes.strengths > _MIN_VOTE, concept_of_row[votes.words], MISSING))
        return Evidence(proposals, self._describe)
