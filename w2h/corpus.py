"""A stored corpus: its vocabulary, its tokens as rows of that vocabulary, and its mined mentions."""

import re
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from w2h.folders import Folder
from w2h.settings import CORPUS
from w2h.sources import StrPath

END_OF_LINE = -1  # in the tokens
ROW_BITS = 24  # a pair of rows is stored as hyponym << ROW_BITS | hypernym
MAX_VOCABULARY = 1 << ROW_BITS
FOLDS = 8  # documents are dealt into this many parts, so that some can be held out
# A mention's flags. The hyponym has a capital; has modifiers; has a preposition beside it. ATTACHED << 1
# says the last of the hypernym.
PROPER, MODIFIED, ATTACHED = 1, 2, 4
FLAG_BITS = 4
DETAIL_BITS = 14  # below the pair in a mention's key: 7 for its pattern, then its flags, then 3 for its fold
# The mined arrays. A model keeps them too, so that it can be fitted again without its corpus.
MINED = ("lemmas", "nouns", "mentions", "siblings", "quotes", "sentence_starts", "sentences")


class Mentions(NamedTuple):
    hyponym: np.ndarray
    hypernym: np.ndarray
    pattern: np.ndarray
    flags: np.ndarray
    fold: np.ndarray
    times: np.ndarray

    def where(self, chosen: np.ndarray) -> "Mentions":
        return Mentions(*(column[chosen] for column in self))


def pack_mentions(pairs: np.ndarray, pattern: np.ndarray, flags: np.ndarray, fold: np.ndarray) -> np.ndarray:
    return pairs << DETAIL_BITS | pattern << 7 | flags << 3 | fold


def pack_pairs(hyponyms: np.ndarray, hypernyms: np.ndarray) -> np.ndarray:
    return hyponyms.astype(np.int64, copy=False) << ROW_BITS | hypernyms


def unpack_pairs(pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return pairs >> ROW_BITS, pairs & (MAX_VOCABULARY - 1)


def unpack_mentions(stored: np.ndarray) -> Mentions:
    keys, times = stored
    return Mentions(*unpack_pairs(keys >> DETAIL_BITS), keys >> 7 & 127, keys >> 3 & 15, keys & 7, times)


def count_pairs(arrays: Folder) -> int:
    """The number of distinct pairs that were mined."""
    if "mentions" not in arrays:
        return 0
    return int(np.count_nonzero(np.diff(arrays["mentions"][0] >> DETAIL_BITS, prepend=-1)))


def format_vocabulary(words: list[str], counts: np.ndarray | None) -> bytes:
    """A line for each word: the word, a space and its count, or the word alone where no count is known."""
    lines = words if counts is None else map("{} {}".format, words, counts.tolist())
    return "\n".join([*lines, ""]).encode()


def parse_vocabulary(data: bytes, counted: bool) -> list[str]:
    return re.split(" [0-9]+\n" if counted else "\n", data.decode())[:-1]


class Corpus:
    """A folder that `build_vocab` wrote."""

    def __init__(self, path: StrPath = CORPUS) -> None:
        self.path = Path(path)
        self.arrays = Folder(self.path, "corpus")
        self.meta: dict[str, Any] = self.arrays.meta
        with self.arrays.reading():
            self.fingerprint: str = self.meta["fingerprint"]
            self.counts = self.arrays["counts"]

    @cached_property
    def words(self) -> list[str]:
        return parse_vocabulary(self.arrays.vocabulary, counted=True)

    @property
    def tokens(self) -> np.ndarray:
        return self.arrays["tokens"]

    @property
    def mined_pairs(self) -> int:
        return count_pairs(self.arrays)

    def __repr__(self) -> str:
        return f"Corpus({str(self.path)!r}, {len(self.counts):,} words, {self.counts.sum():,} tokens)"
