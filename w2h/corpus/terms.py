"""Proposing a corpus's domain terms, with no outside word list.

A term is a noun that is frequent, that comes in bursts where it is the topic (Church and Gale 1995), and
that patterns call a kind of something.
"""

import numpy as np
import pandas as pd

from w2h.corpus.mentions import PROPER
from w2h.corpus.stored import Corpus
from w2h.errors import check_range
from w2h.files.documents import StrPath
from w2h.settings import CORPUS, TERMS

_PASSAGE = 256  # tokens
_MAX_PASSAGES = 100_000  # sampled, evenly
_NOUN_SHARE = 0.06
_PHRASE_BONUS = 2.0  # a phrase is rarer than a word of the same standing


def _burstiness(corpus: Corpus, lemmas: np.ndarray) -> np.ndarray:
    """The log of how many fewer passages hold each word than would by chance."""
    length = min(_PASSAGE, len(corpus.tokens))
    passages = corpus.tokens[: len(corpus.tokens) // length * length].reshape(-1, length)
    sample = passages[:: -(-len(passages) // _MAX_PASSAGES)]
    passages = np.sort(np.append(lemmas, -1).astype(np.int32)[sample])
    first = np.diff(passages, prepend=-1) > 0
    uses = np.bincount(passages[passages >= 0], minlength=len(lemmas))
    holding = np.bincount(passages[first], minlength=len(lemmas))
    by_chance = -len(passages) * np.expm1(-uses / len(passages))
    return np.maximum(0, np.log((by_chance + 1) / (holding + 1)))


def propose_terms(corpus: StrPath | Corpus = CORPUS, top: int = TERMS) -> pd.DataFrame:
    """The likeliest terms, with columns term, count and score. Phrases need a corpus built with `phrases`."""
    check_range("--top", top, 1)
    corpus = corpus if isinstance(corpus, Corpus) else Corpus(corpus)
    words, size = pd.Series(corpus.words), len(corpus.words)
    lemmas, mined = corpus.lexicon.lemmas, corpus.lexicon.mined
    counts = np.bincount(lemmas, corpus.counts, size).astype(np.int64)
    bonus = np.where(words.str.contains(" "), _PHRASE_BONUS, 1)
    scores = np.log1p(counts) * np.sqrt(_burstiness(corpus, lemmas) + 0.02) * bonus
    barred = corpus.lexicon.function_words
    usable = (counts > 0) & words.str[0].str.isalpha() & (words.str.len() > 2) & ~words.isin(barred)
    if mined and mined.pair_count:
        mentions = mined.mentions()
        common = mentions.flags & PROPER == 0
        stated = np.bincount(mentions.hyponym, common, size) + np.bincount(mentions.hypernym, minlength=size)
        scores *= 1 + np.log1p(stated * 30 / (counts + 100))
        usable &= mined.noun_shares >= _NOUN_SHARE
    table = pd.DataFrame({"term": words, "count": counts, "score": scores})[usable]
    return table.sort_values("score", ascending=False, kind="stable").head(top).reset_index(drop=True)
