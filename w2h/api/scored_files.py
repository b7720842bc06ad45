"""Scoring a file of pairs, with a note on each word that the vocabulary lacks."""

from typing import NamedTuple

import numpy as np

from w2h.api.answers import stand_ins
from w2h.api.model import Model
from w2h.io.pairs import Pairs, read_pairs
from w2h.io.text import StrPath


class ScoredPairs(NamedTuple):
    """The scores of a file's pairs, with the terms that the vocabulary lacks."""

    pairs: Pairs
    scores: np.ndarray  # NaN where a word is unknown
    stand_ins: dict[str, str]
    unknown: list[str]

    def _notes(self) -> list[str]:
        """Return a note for each pair, which names an unknown word or one that was scored through another."""
        unknown_notes = {term: f"{term}: unknown" for term in self.unknown}
        stand_in_notes = {term: f"{term}: through {stand_in}" for term, stand_in in self.stand_ins.items()}
        hyponym_notes = unknown_notes | stand_in_notes
        notes = []
        for hyponym, hypernym in zip(self.pairs.hyponyms, self.pairs.hypernyms, strict=True):
            parts = [hyponym_notes.get(hyponym), unknown_notes.get(hypernym)]
            notes.append("; ".join(filter(None, parts)))
        return notes

    def columns(self, with_notes: bool) -> dict[str, list[str]]:
        """Return the table's cells as text, by column. An unknown word leaves the score empty."""
        columns = {"hyponym": self.pairs.hyponyms, "hypernym": self.pairs.hypernyms}
        columns["score"] = [f"{score:.7g}" for score in self.scores.tolist()]
        for index in np.flatnonzero(np.isnan(self.scores)).tolist():
            columns["score"][index] = ""
        if with_notes:
            columns["note"] = self._notes()
        return columns


def score_file(model: Model, path: StrPath, scorer: str | None, encoding: str | None) -> ScoredPairs:
    """Return the scores of the pairs in a file."""
    pairs = read_pairs(path, encoding=encoding)
    hyponyms = model.lexicon.find_all(pairs.hyponyms)
    scores = model.stored.scorer(scorer).score(hyponyms, model.lexicon.find_all(pairs.hypernyms))
    is_unknown = np.isnan(scores)
    through_others = hyponyms.terms[~hyponyms.is_whole & ~is_unknown]
    unknown_words = model.lexicon.unscorable_terms(pairs.where(is_unknown))
    return ScoredPairs(pairs, scores, stand_ins(model, through_others), unknown_words)
