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
    row, scorer = model.lexicon.hypernym_row(word), model.scorer(name)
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
    if words is None and model.correction and model.correction.pools and not model.raw:
        rows = rows[lexicon.lemmas[rows] == rows]  # a plural has its singular's vector
    scores = np.concatenate([entailment.abstractness(model.vectors_at(rows[at])) for at in blocks(len(rows))])
    return [Match(lexicon.words[rows[k]], float(scores[k])) for k in np.argsort(-scores, kind="stable")]


def explain(model: StoredModel, hyponym: str, hypernym: str) -> Explanation:
    lexicon, ways = model.lexicon, [(hyponym, hypernym), (hypernym, hyponym)]
    rows = np.array([lexicon.row(hyponym), lexicon.hypernym_row(hypernym)])
    first, second = lexicon.find_all([hyponym]), lexicon.find_all([hypernym])
    combined = model.scorer("combined") if model.fitted else None
    shares = combined.shares(rows, rows[::-1]) if isinstance(combined, Weighted) else {}
    forward, backward = (lexicon.mentions_of(*way) for way in ways)
    mentions = {name: (forward[name], backward[name]) for name in [*forward, *backward]}
    return Explanation(
        lexicon.words[rows[0]],
        lexicon.words[rows[1]],
        {name: tuple(model.score_both_ways(first, second, name)[:, 0].tolist()) for name in model.scorers},
        {name: tuple(np.broadcast_to(share, 2).tolist()) for name, share in shares.items()},
        dict(sorted(mentions.items(), key=lambda item: item[1], reverse=True)),
        (model.sentences.of(*ways[0]), model.sentences.of(*ways[1])),
    )
