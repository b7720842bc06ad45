"""A stored model: a vocabulary and vectors, plus optional parts (counts, mined mentions, fitted scorers)."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from w2h import correction, text
from w2h.corpus import count_pairs, parse_vocabulary
from w2h.entailment import read_as
from w2h.errors import InputError, UnknownWordError
from w2h.folders import Folder, Output
from w2h.language import function_words, lemma
from w2h.settings import MODEL
from w2h.sources import StrPath

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from w2h.tables import Pairs

UNKNOWN = -1
_MAX_QUERY = 32  # words


def save_model(
    output: Output, vocabulary: bytes, arrays: Mapping[str, np.ndarray], meta: dict[str, Any]
) -> None:
    with output.draft() as draft:
        draft.add_vocabulary(vocabulary)
        draft.add(arrays)
        draft.meta = meta


class StoredModel:
    """The words and vectors in a model folder. `raw` leaves out the correction for counts."""

    def __init__(self, path: StrPath = MODEL, raw: bool = False) -> None:
        self.path, self.raw = Path(path), raw
        self.arrays = Folder(self.path, "model")
        self.meta = self.arrays.meta
        with self.arrays.reading():
            self.tokenizer: str = self.meta["tokenizer"]
            self.imported = self.meta["matrix"] == "vectors"
            self.counts = self.arrays.get("counts")
            self.words = parse_vocabulary(self.arrays.vocabulary, self.counts is not None)
            self._language: dict[str, Any] = self.meta["language"] or {}

    @property
    def matrix(self) -> np.ndarray:
        """The saved vectors, as they were trained or imported."""
        return self.arrays[self.meta["matrix"]]

    def vectors_at(self, rows: np.ndarray | slice, raw: bool | None = None) -> np.ndarray:
        """The entailment vectors in these rows."""
        if "gains" in self.arrays and not (self.raw if raw is None else raw):
            return correction.apply(
                self.matrix[rows], self.arrays["gains"][rows], self.arrays["origin"], self.meta["correction"]
            )
        return read_as(self.matrix[rows], self.meta["reading"])

    @cached_property
    def pooling(self) -> "csr_array":
        """For each lemma's row, the share that each of its forms has in its vector."""
        from scipy.sparse import csr_array

        weights, size = np.sqrt(self.arrays["counts"]), len(self)
        shares = weights / np.bincount(self.lemmas, weights)[self.lemmas]
        return csr_array((shares, (self.lemmas, np.arange(size))), (size, size), np.float32)

    @cached_property
    def index(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self.words)), strict=True))

    @cached_property
    def lemmas(self) -> np.ndarray:
        """Each row's lemma's row."""
        return self.arrays["lemmas"] if "lemmas" in self.arrays else np.arange(len(self.words))

    @cached_property
    def mined_pairs(self) -> int:
        return count_pairs(self.arrays)

    @cached_property
    def function_words(self) -> frozenset[str]:
        return function_words(self._language)

    @cached_property
    def offered(self) -> np.ndarray:
        """Which rows a search may return: lemmas that start with a letter and are no function words."""
        barred = self.function_words
        content = np.array([word[0].isalpha() and word.lower() not in barred for word in self.words])
        return content & (self.lemmas == np.arange(len(content)))

    def _row(self, name: str) -> int:
        for spelling in (name, name.replace(" ", "_"), name.replace("_", " ")):
            if spelling in self.index:
                return self.index[spelling]
        if not unicodedata.is_normalized("NFC", name):  # the whitespace tokeniser leaves accents apart
            return self._row(unicodedata.normalize("NFC", name))
        if self.imported and name != name.lower():  # the other tool may have folded case
            return self._row(name.lower())
        if self._language.get("code") and re.search(self._language["plural"], name):
            return self.index.get(lemma(name, self._language["code"]), UNKNOWN)
        return UNKNOWN

    def find(self, term: str) -> tuple[int, bool]:
        """A term's row, or UNKNOWN; and whether it is an unknown phrase that got its head word's row."""
        if term in self.index:
            return self.index[term], False
        if not isinstance(term, str):
            raise InputError(f"a word must be a string, not {term!r:.60}; pandas needs keep_default_na=False")
        name = text.normalise(term, self.tokenizer)
        row, words = self._row(name), name.split()
        if row != UNKNOWN or not 1 < len(words) <= _MAX_QUERY:
            return row, False
        # "House of cards" is a house: the head comes before the first function word that follows a word.
        inner = [
            k
            for k in range(1, len(words))
            if words[k] in self.function_words and words[k - 1] not in self.function_words
        ]
        words = words[: min(inner, default=None)]
        endings = (self._row(" ".join(words[start:])) for start in range(len(words)))
        row = next((row for row in endings if row != UNKNOWN), UNKNOWN)
        return row, row != UNKNOWN

    def find_all(self, terms: Iterable[str]) -> tuple[np.ndarray, np.ndarray]:
        """`find` for many terms, as two arrays."""
        terms = list(terms)
        places = {term: at for at, term in enumerate(dict.fromkeys(terms))}
        at = np.fromiter(map(places.__getitem__, terms), np.int64, len(terms))
        found = np.fromiter(chain.from_iterable(map(self.find, places)), np.int64).reshape(-1, 2)[at]
        return found[:, 0], found[:, 1] > 0

    def known_lemmas(self, pairs: "Pairs") -> tuple[np.ndarray, np.ndarray]:
        """The lemmas' rows for the pairs whose words are both known, and the places of those pairs."""
        rows = self.find_all(pairs.hyponyms + pairs.hypernyms)[0].reshape(2, -1).T
        known = np.flatnonzero(rows.min(axis=1) >= 0)
        return self.lemmas[rows[known]], known

    def heads(self, terms: Iterable[str]) -> dict[str, str]:
        """Those terms that are scored through a head word, each with that word."""
        found = ((term, *self.find(term)) for term in terms if term not in self.index)
        return {term: self.words[row] for term, row, through_head in found if through_head}

    def row(self, term: str) -> int:
        """A term's row. An unknown one raises, with suggestions."""
        row, _ = self.find(term)
        if row == UNKNOWN:
            close = self.suggestions(term)
            hint = f"did you mean {', '.join(close)}?" if close else "it may be too rare in the corpus"
            raise UnknownWordError(f"{term!r} is not in the vocabulary; {hint}")
        return row

    def suggestions(self, term: str, top: int = 3) -> list[str]:
        """The words spelt most like a term; of those equally close, the commonest."""
        from rapidfuzz import distance, process

        name = text.normalise(term, self.tokenizer)
        found = process.extract(name, self.words, scorer=distance.OSA.distance, limit=top, score_cutoff=2)
        return [word for word, _, _ in found]

    def __contains__(self, term: str) -> bool:
        row, through_head = self.find(term)
        return row != UNKNOWN and not through_head

    def __reduce__(self) -> tuple[type, tuple[Path, bool]]:
        """A copy opens the folder again, so that scikit-learn and multiprocessing move no arrays."""
        return type(self), (self.path, self.raw)

    def __len__(self) -> int:
        return len(self.words)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self.path)!r}, {len(self):,} words)"
