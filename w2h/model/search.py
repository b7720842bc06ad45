"""Questions about single words: their hypernyms, hyponyms and neighbours, and the reasons for a score."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from w2h import entailment
from w2h.corpus.lexicon import Lexicon
from w2h.errors import check_range
from w2h.matrices import best, blocks
from w2h.model.scorers import Weighted
from w2h.model.stored import StoredModel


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


def _matches(lexicon: Lexicon, scores: np.ndarray, top: int) -> list[Match]:
    check_range("--top", top, 1)
    return [Match(lexicon.words[row], float(scores[row])) for row in best(scores, top)]


def _offered(lexicon: Lexicon, scores: np.ndarray, query: int) -> np.ndarray:
    scores = np.where(lexicon.offered, scores, -np.inf)
    scores[[query, lexicon.lemmas[query]]] = -np.inf
    return scores


def hypernyms(model: StoredModel, word: str, top: int, name: str | None) -> list[Match]:
    row, scorer = model.lexicon.row(word), model.scorer(name)
    return _matches(model.lexicon, _offered(model.lexicon, scorer.as_scores(scorer.above(row)), row), top)


def hyponyms(model: StoredModel, word: str, top: int, name: str | None) -> list[Match]:
    row, scorer = model.lexicon.row(word), model.scorer(name)
    return _matches(model.lexicon, _offered(model.lexicon, scorer.as_scores(scorer.below(row)), row), top)


def similar(model: StoredModel, word: str, top: int) -> list[Match]:
    cosines = model.directions.cosines(row := model.lexicon.row(word))
    cosines[row] = -np.inf
    return _matches(model.lexicon, cosines, top)


def abstractness(model: StoredModel, words: Iterable[str] | None, min_count: int) -> list[Match]:
    check_range("--min-count", min_count, 0)
    lexicon = model.lexicon
    rows = np.arange(len(lexicon)) if words is None else np.unique(lexicon.find_all(words).rows)
    rows = rows[(rows >= 0) & (True if lexicon.counts is None else lexicon.counts[rows] > min_count)]
    scores = np.concatenate([entailment.abstractness(model.vectors_at(rows[at])) for at in blocks(len(rows))])
    return [Match(lexicon.words[rows[k]], float(scores[k])) for k in np.argsort(-scores, kind="stable")]


def explain(model: StoredModel, hyponym: str, hypernym: str) -> Explanation:
    lexicon, ways = model.lexicon, [(hyponym, hypernym), (hypernym, hyponym)]
    rows, combined = np.array([lexicon.row(hyponym), lexicon.row(hypernym)]), model.scorers.get("combined")
    forward, backward = map(lexicon.find_all, ways)
    shares = combined.shares(rows, rows[::-1]) if isinstance(combined, Weighted) else {}
    mentions: dict[str, list[int]] = {}
    if lexicon.mined and lexicon.language:
        for way, found in enumerate(lexicon.mined.mentions_of(lexicon.pair(*words)) for words in ways):
            for pattern, times in zip(found.pattern, found.times.tolist(), strict=True):
                mentions.setdefault(lexicon.language["patterns"][pattern], [0, 0])[way] += times
    return Explanation(
        lexicon.words[rows[0]],
        lexicon.words[rows[1]],
        {name: tuple(model.score(forward, backward, name).tolist()) for name in model.scorers},
        {name: tuple(np.broadcast_to(share, 2).tolist()) for name, share in shares.items()},
        {name: (a, b) for name, (a, b) in sorted(mentions.items(), key=lambda item: item[1], reverse=True)},
        (lexicon.sentences(*ways[0]), lexicon.sentences(*ways[1])),
    )
