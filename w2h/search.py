"""Questions about single words: their hypernyms, hyponyms and neighbours, and the reasons for a score."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from w2h import entailment
from w2h.corpus import DETAIL_BITS, pack_pairs, unpack_mentions
from w2h.errors import check_range
from w2h.scorers import EVERY, ScoringModel, blocks
from w2h.settings import ABSTRACT_COUNT, TOP


class Match(NamedTuple):
    word: str
    score: float


@dataclass
class Explanation:
    """Why one word scores as it does as a kind of another. Each pair of numbers is (as asked, reversed)."""

    hyponym: str  # as the vocabulary has it
    hypernym: str
    scores: dict[str, tuple[float, float]]  # by scorer
    parts: dict[str, tuple[float, float]]  # what each feature adds to the log-odds of `combined`
    mentions: dict[str, tuple[int, int]]  # by pattern
    sentences: tuple[list[str], list[str]]


def best(scores: np.ndarray, top: int) -> np.ndarray:
    """The places of the highest finite scores, in order. A tie goes to the earlier place."""
    least = np.partition(scores, -top)[-top] if top < len(scores) else -np.inf
    found = np.flatnonzero((scores >= least) & np.isfinite(scores))
    return found[np.argsort(-scores[found], kind="stable")][:top]


class SearchModel(ScoringModel):
    def _matches(self, scores: np.ndarray, top: int, allowed: np.ndarray, query: int | None) -> list[Match]:
        check_range("--top", top, 1)
        scores = np.where(allowed, scores, -np.inf)
        if query is not None:
            scores[[query, self.lemmas[query]]] = -np.inf
        return [Match(self.words[row], float(scores[row])) for row in best(scores, top)]

    def hypernyms(self, word: str, top: int = TOP, scorer: str | None = None) -> list[Match]:
        """What the word is a kind of, best first. Function words and plurals are never offered."""
        row = self.row(word)
        return self._matches(
            self.score_rows(np.array([row]), EVERY, self.scorer(scorer)), top, self.offered, row
        )

    def hyponyms(self, word: str, top: int = TOP, scorer: str | None = None) -> list[Match]:
        """The kinds of the word, best first."""
        row = self.row(word)
        return self._matches(
            self.score_rows(EVERY, np.array([row]), self.scorer(scorer)), top, self.offered, row
        )

    @cached_property
    def _directions(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A common row and each row's own mean, which cosine takes off; and the lengths that are left."""
        matrix = self.matrix
        centre, levels = np.zeros(matrix.shape[1], np.float32), np.zeros(len(self), np.float32)
        if self.counts is not None:
            weights = np.sqrt(self.counts, dtype=np.float32)
            centre, levels = weights / weights.sum() @ matrix, matrix @ np.full_like(centre, 1 / len(centre))
            centre -= centre.mean()
        rests = (matrix[at] - centre - levels[at, None] for at in blocks(len(self)))
        return centre, levels, np.sqrt(np.concatenate([np.einsum("ij,ij->i", r, r) for r in rests])) + 1e-12

    def unit_vectors(self, rows: np.ndarray) -> np.ndarray:
        """Vectors whose products are cosines. Trained rows are centred first; imported ones are not."""
        centre, levels, lengths = self._directions
        return (self.matrix[rows] - centre - levels[rows, None]) / lengths[rows, None]

    def similar(self, word: str, top: int = TOP) -> list[Match]:
        """The nearest words by cosine."""
        row, (centre, levels, lengths) = self.row(word), self._directions
        (unit,) = self.unit_vectors(np.array([row]))
        cosines = (self.matrix @ unit - centre @ unit - levels * unit.sum()) / lengths
        return self._matches(cosines, top, np.arange(len(self)) != row, None)

    def abstractness(
        self, words: Iterable[str] | None = None, min_count: int = ABSTRACT_COUNT
    ) -> list[Match]:
        """Words seen more than `min_count` times by 0 ⧁ X, most abstract first. Without counts, all words."""
        check_range("--min-count", min_count, 0)
        rows = np.arange(len(self)) if words is None else np.unique(self.find_all(words)[0])
        rows = rows[(rows >= 0) & (True if self.counts is None else self.counts[rows] > min_count)]
        scores = np.concatenate(
            [entailment.abstractness(self.vectors_at(rows[at])) for at in blocks(len(rows))]
        )
        order = np.argsort(-scores, kind="stable")
        return [
            Match(self.words[row], score)
            for row, score in zip(rows[order].tolist(), scores[order].tolist(), strict=True)
        ]

    def _pair(self, hyponym: int, hypernym: int) -> int:
        return int(pack_pairs(self.lemmas[hyponym], self.lemmas[hypernym]))

    def sentences(self, hyponym: str, hypernym: str) -> list[str]:
        """Sentences of the corpus in which a pattern joins the two words."""
        pair = self._pair(self.row(hyponym), self.row(hypernym))
        if "quotes" not in self.arrays:
            return []
        (pairs, quoted), starts = self.arrays["quotes"], self.arrays["sentence_starts"]
        found = quoted[slice(*np.searchsorted(pairs, [pair, pair + 1]))]
        sentences = (self.arrays["sentences"][starts[k] : starts[k + 1]].tobytes() for k in found)
        return [sentence.decode().strip() for sentence in dict.fromkeys(sentences)]

    def explain(self, hyponym: str, hypernym: str) -> Explanation:
        rows = np.array([self.row(hyponym), self.row(hypernym)])
        forward, backward = self.find_all([hyponym, hypernym]), self.find_all([hypernym, hyponym])
        scores = {name: tuple(self.score_found(forward, backward, name).tolist()) for name in self.scorers}
        parts = self.parts(rows, rows[::-1], "combined") if "combined" in self.scorers else {}
        mentions: dict[str, list[int]] = {}
        for way, pair in enumerate([self._pair(*rows), self._pair(*rows[::-1])] if self.mined_pairs else []):
            stored = self.arrays["mentions"]
            found = unpack_mentions(
                stored[:, slice(*np.searchsorted(stored[0], np.array([pair, pair + 1]) << DETAIL_BITS))]
            )
            for pattern, times in zip(found.pattern, found.times.tolist(), strict=True):
                mentions.setdefault(self.meta["language"]["patterns"][pattern], [0, 0])[way] += times
        return Explanation(
            self.words[rows[0]],
            self.words[rows[1]],
            scores,
            {name: tuple(np.broadcast_to(part, 2).tolist()) for name, part in parts.items()},
            {
                name: (a, b)
                for name, (a, b) in sorted(mentions.items(), key=lambda item: item[1], reverse=True)
            },
            (self.sentences(hyponym, hypernym), self.sentences(hypernym, hyponym)),
        )
