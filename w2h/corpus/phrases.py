"""The spooled tokens read as units: plain words, symbols, and terms of several words joined into one."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from w2h.corpus.scanner import LINE_END, TOO_LONG, Spool
from w2h.corpus.tally import Tally
from w2h.corpus.tokenizer import plain_form
from w2h.corpus.trie import build_trie
from w2h.native.jit import jit

MAX_TERM = 32  # tokens
_NPMI = 0.4  # the least normalised pointwise mutual information of a collocation (Bouma 2009)
_MAX_PHRASE = 4  # words


class Passage(NamedTuple):
    """A stretch of the corpus. Unit i is tokens[starts[i] : starts[i + 1]]."""

    units: np.ndarray
    starts: np.ndarray
    tokens: np.ndarray


class _Trie(NamedTuple):
    roots: np.ndarray  # by unit: the node that it leads to from the root, or 0
    edges: np.ndarray  # sorted node << 32 | unit
    targets: np.ndarray  # by edge: its node
    terms: np.ndarray  # by node: the term that ends there, or -1


@jit
def _join(words: np.ndarray, trie: _Trie, stop: int) -> tuple[np.ndarray, np.ndarray]:
    """The units that start before `stop`, longest term first, and where each starts."""
    units, starts = np.empty(stop, np.int32), np.empty(stop + 1, np.int32)
    at = size = 0
    while at < stop:
        units[size], starts[size] = words[at], at
        node, reach = trie.roots[words[at]], at + 1
        at += 1
        while node and reach < len(words):
            edge = np.int64(node) << 32 | words[reach]
            found = np.searchsorted(trie.edges, edge)
            node = trie.targets[found] if trie.edges[found] == edge else 0
            reach += 1
            if trie.terms[node] >= 0:
                units[size], at = trie.terms[node], reach
        size += 1
    starts[size] = at
    return units[:size], starts[: size + 1]


class Units:
    """Numbers the units of a spool. Iterating gives the corpus in passages."""

    def __init__(self, spool: Spool, tokenizer: str) -> None:
        self._spool, self.tokenizer = spool, tokenizer
        self.spellings, counts, is_word = spool.spellings()
        names = [*map(plain_form, self.spellings)] if tokenizer == "words" else self.spellings.copy()
        self.index = {name: unit for unit, name in enumerate(dict.fromkeys(names))}
        of_spelling = np.fromiter(map(self.index.__getitem__, names), np.int32, len(names))
        self._of_token = np.repeat(of_spelling, 2)
        self.counts = np.bincount(of_spelling, counts).astype(np.int64)
        self.is_word = np.zeros(len(self.counts), bool)
        self.is_word[of_spelling[is_word]] = True
        self.is_word[TOO_LONG] = False
        self.words = int(self.counts[self.is_word].sum())
        self._terms: dict[tuple[int, ...], int] = {}

    def occurs(self, name: str) -> bool:
        unit = self.index.get(name, LINE_END)
        return bool(self.is_word[unit] and self.counts[unit])

    def keep_together(self, terms: Iterable[tuple[list[str], str]]) -> None:
        """Read each sequence of tokens as one unit with the given name, and count the units again."""
        for tokens, name in terms:
            if len(tokens) > 1 and all(token in self.index for token in tokens):
                sequence = tuple(self.index[token] for token in tokens)
                self._terms.setdefault(sequence, self.index.setdefault(name, len(self.index)))
        size = len(self.index)
        self.is_word = np.append(self.is_word, np.ones(size - len(self.is_word), bool))
        self.counts = np.zeros(size, np.int64)
        for passage in self:
            np.add.at(self.counts, passage.units, 1)

    def _trie(self) -> _Trie:
        moves, ends = build_trie(self._terms)
        nodes = {node << 32 | unit: target for (node, unit), target in moves.items()}
        edges = np.array([*sorted(nodes), np.iinfo(np.int64).max])
        targets = np.array([nodes.get(edge, 0) for edge in edges.tolist()], np.int32)
        roots, terms = np.zeros(len(self.index), np.int32), np.full(len(nodes) + 1, -1, np.int32)
        roots[edges[edges >> 32 == 0]] = targets[edges >> 32 == 0]
        terms[ends] = list(self._terms.values())
        return _Trie(roots, edges, targets, terms)

    def __iter__(self) -> Iterator[Passage]:
        """Passages end with a line where they can, and never inside a term."""
        trie = self._trie() if self._terms else None
        rest = np.zeros(0, np.int32)
        for tokens in self._spool:
            tokens = np.concatenate([rest, tokens]) if len(rest) else tokens
            words = self._of_token.take(tokens)
            ends = (words == LINE_END).tobytes().rfind(1)
            stop = ends + 1 if ends >= 0 else max(0, len(words) - MAX_TERM)
            if trie:
                units, starts = _join(words, trie, stop)
            else:
                units, starts = words[:stop], np.arange(stop + 1, dtype=np.int32)
            yield Passage(units, starts, tokens)
            rest = tokens[starts[-1] :]

    def collocations(self, first: np.ndarray, last: np.ndarray, min_count: int) -> list[str]:
        """Units of the mask `first` that one of `last` follows far more often than chance would have it."""
        first, last = first & (self.counts >= min_count), last & (self.counts >= min_count)
        tally = Tally()
        for units, _, _ in self:
            at = np.flatnonzero(first[units[:-1]] & last[units[1:]] & (units[:-1] != units[1:]))
            tally.add(units[at].astype(np.int64) << 32 | units[at + 1])
        keys, counts = tally.totals()
        keys, counts = keys[counts >= min_count], counts[counts >= min_count]
        first, second, share = keys >> 32, keys & 0xFFFFFFFF, counts / self.words
        chance = self.counts[first] / self.words * self.counts[second] / self.words
        strong = np.log(share / chance) >= -_NPMI * np.log(share)
        names = list(self.index)
        found = (f"{names[a]} {names[b]}" for a, b in zip(first[strong], second[strong], strict=True))
        return [phrase for phrase in found if phrase.count(" ") < _MAX_PHRASE]
