"""Parting the tokens that are two words, such as *l'érable*, once the language is known."""

from collections.abc import Iterator

import numpy as np

from w2h.corpus.grammar import Grammar
from w2h.corpus.scanner import Spool


class Elided:
    """It is read as a spool is. The parts are further spellings, and the whole no longer occurs."""

    def __init__(self, spool: Spool, grammar: Grammar) -> None:
        self._spool, (written, counts, is_word) = spool, spool.spellings()
        split = ((at, grammar.elided(one)) for at, one in enumerate(written) if not one.isalpha())
        parts, places = (
            {at: some for at, some in split if len(some) > 1},
            {one: at for at, one in enumerate(written)},
        )
        self._starts, self._sizes = np.arange(len(written), dtype=np.int32), np.ones(len(written), np.int32)
        pieces = list(range(len(written)))
        for at, some in parts.items():
            self._starts[at], self._sizes[at] = len(pieces), len(some)
            pieces += [places.setdefault(part, len(places)) for part in some]
        self._pieces = 2 * np.array(pieces, np.int32)
        kept = np.append(
            counts * (self._sizes == 1), np.repeat(counts[list(parts)], self._sizes[list(parts)])
        )
        is_word = np.append(is_word, np.ones(len(places) - len(written), bool))
        self._spellings = list(places), np.bincount(pieces, kept).astype(np.int64), is_word

    def spellings(self) -> tuple[list[str], np.ndarray, np.ndarray]:
        return self._spellings

    def __iter__(self) -> Iterator[np.ndarray]:
        for tokens in self._spool:
            sizes = self._sizes[tokens >> 1]
            firsts = sizes.cumsum() - sizes
            parted = self._pieces[
                np.repeat(self._starts[tokens >> 1] - firsts, sizes) + np.arange(sizes.sum())
            ]
            parted[firsts] |= tokens & 1  # the space before it
            yield parted


Tokens = Spool | Elided
