"""The one pass over the text: cut it into tokens, number their spellings and spool the numbers to disk.

Later passes read the spool, so input may be a pipe. It keeps case, punctuation and spacing, from which
pattern mining rebuilds its example sentences. Python sees each spelling once, however often it occurs.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import IO, NamedTuple

import numpy as np

from w2h.corpus.seen import MIX
from w2h.corpus.tokenizer import (
    CAPITAL,
    DIGIT,
    DOT,
    JOINER,
    LETTER,
    MARK,
    MAX_INITIALS,
    MAX_TOKEN,
    NEWLINE,
    OPENER,
    SIGN,
    SPACE,
    classes_of,
)
from w2h.errors import InputError
from w2h.native.jit import inline, jit
from w2h.native.simd import prefetch

LINE_END, TOO_LONG = 0, 1  # the spellings that every spool starts with
MAX_SPELLINGS = 1 << 30
READ = 1 << 18  # tokens taken from the spool at a time
_UNSEEN = 255
_HASHED = np.uint64(1 << 63)
_SEEN = 2 * MAX_INITIALS + 2  # characters past a token's start or end that may bear on it
_AHEAD = 16  # tokens between a slot's prefetch and its use


_END = " " * (_SEEN + 1)


class _Table(NamedTuple):
    """An open-addressing hash table of spellings."""

    slots: np.ndarray  # rows of (key, spelling); key 0 is free
    letters: np.ndarray  # the spellings' code points, each spelling followed by a 0
    starts: np.ndarray
    counts: np.ndarray


@inline
def _past_initials(chars: np.ndarray, classes: np.ndarray, start: int) -> int:
    """The end of letters with a dot after each, or `start` if there are none."""
    at = start
    while at < start + 2 * MAX_INITIALS and classes[chars[at]] <= CAPITAL and classes[chars[at + 1]] == DOT:
        at += 2
    return at if at >= start + 4 and classes[chars[at]] > DIGIT else start


@inline
def _goes_on(chars: np.ndarray, classes: np.ndarray, at: int) -> bool:
    """Does a word go on through the joiner or the dot that is here?"""
    before, here, after = classes[chars[at - 1]], classes[chars[at]], classes[chars[at + 1]]
    if here != DOT:
        return here == JOINER and after <= DIGIT
    between_capitals = before == after == CAPITAL and classes[chars[at + 2]] != LETTER
    return after == LETTER or before == after == DIGIT or between_capitals


@jit
def _cut(chars: np.ndarray, classes: np.ndarray, spans: np.ndarray, keys: np.ndarray) -> tuple[int, int]:
    """Find and key the tokens, by the tokeniser's rule. Returns their number, and where the rest starts.

    The first character and the last _SEEN are only looked at. Up to nine ASCII characters are their own
    key. Anything else is hashed, and checked on a match.
    """
    size, at, found = len(chars) - _SEEN, 1, 0
    while at < size:
        start, first = at, classes[chars[at]]
        at += 1
        if first == SPACE:
            continue
        following, forced = classes[chars[at]], at  # the token goes on up to `forced`, whatever is there
        if first <= CAPITAL and following == DOT:
            forced = _past_initials(chars, classes, start)
        dotted = (
            first == DOT and following <= CAPITAL and classes[chars[start - 1]] in (OPENER, NEWLINE, SPACE)
        )
        open_ended = forced <= at and (first <= DIGIT or dotted)
        packed = hashed = seen = np.uint64(chars[start])
        while open_ended or at < forced:
            char = np.uint64(chars[np.uint64(at)])
            if open_ended:
                if at >= size:
                    return found, start
                if classes[char] > MARK and not _goes_on(chars, classes, at):
                    after = classes[chars[at + 1]]
                    if classes[char] != SIGN or first == DIGIT or after <= DIGIT:
                        break
                    open_ended, forced = False, at + 1 + (after == SIGN)
            packed = packed << np.uint64(7) | char
            hashed = (hashed ^ hashed >> np.uint64(29)) * MIX + char
            seen |= char
            at += 1
        spans[found, 0], spans[found, 1] = start, at
        keys[found] = packed if packed and seen < 128 and at - start <= 9 else hashed | _HASHED
        found += 1
    return found, at


@inline
def _slot(key: np.uint64, slots: np.ndarray) -> int:
    return np.int64(key * MIX >> np.uint64(32)) & (len(slots) - 1)  # type: ignore[return-value]


@inline
def _spells(table: _Table, spelling: int, chars: np.ndarray, start: int, end: int) -> bool:
    first = table.starts[spelling]
    same = table.starts[spelling + 1] - first - 1 == end - start
    for k in range(end - start if same else 0):
        same &= table.letters[first + k] == chars[start + k]
    return same


@jit
def _number(
    chars: np.ndarray, classes: np.ndarray, spans: np.ndarray, keys: np.ndarray, table: _Table, size: int
) -> tuple[np.ndarray, int]:
    """Each token as twice its spelling, plus one if a space precedes it; and the table's new size."""
    tokens = np.empty(len(keys), np.int32)
    slots, letters, starts, counts = table
    for i, key in enumerate(keys):
        prefetch(slots, _slot(keys[min(i + _AHEAD, len(keys) - 1)], slots), 0)
        start, end = spans[i, 0], spans[i, 1]
        spelling = TOO_LONG
        slot = _slot(key, slots)
        while end - start <= MAX_TOKEN:
            if slots[slot, 0] == 0:
                slots[slot, 0], slots[slot, 1] = key, size
                for k in range(end - start):
                    letters[starts[size] + k] = chars[start + k]
                starts[size + 1] = starts[size] + end - start + 1
                size += 1
            spelling = np.int64(slots[slot, 1])  # type: ignore[assignment]
            if slots[slot, 0] == key and (key < _HASHED or _spells(table, spelling, chars, start, end)):
                break
            slot = (slot + 1) & (len(slots) - 1)
        counts[spelling] += 1
        tokens[i] = 2 * spelling + (classes[chars[start - 1]] == SPACE)
    return tokens, size


@jit
def _rehash(old: np.ndarray, slots: np.ndarray) -> None:
    for i in range(len(old)):
        if old[i, 0]:
            slot = _slot(old[i, 0], slots)
            while slots[slot, 0]:
                slot = (slot + 1) & (len(slots) - 1)
            slots[slot, 0], slots[slot, 1] = old[i, 0], old[i, 1]


def _grown(array: np.ndarray, size: int) -> np.ndarray:
    if len(array) >= size:
        return array
    larger = np.zeros(2 * size, array.dtype)
    larger[: len(array)] = array
    return larger


class Spool:
    """Every token of several streams of text, in a temporary file."""

    def __init__(self, file: IO[bytes], tokenizer: str) -> None:
        self._file, self._tokenizer = file, tokenizer
        self._classes = np.full(0x110000, _UNSEEN, np.uint8)
        self._classes[:128] = classes_of("".join(map(chr, range(128))), tokenizer)
        self._table = _Table(np.zeros((4, 2), np.uint64), np.zeros(0, np.uint32), *np.zeros((2, 1), np.int64))
        self._size = 0
        self._pieces: list[list[tuple[int, int]]] = []  # for each stream, its byte ranges in the file
        self._spool(*self._tokens("\n\n\ufffe" + _END)[0])  # LINE_END, and a noncharacter for TOO_LONG
        self._table.counts[:] = 0

    def fill(self, streams: list[Iterator[str]], threads: int, advance: Callable[[int], object]) -> None:
        """Read the streams side by side. `advance` gets the number of characters in each block."""
        stop, telling = threading.Event(), threading.Lock()

        def drain(blocks: Iterable[str]) -> list[tuple[int, int]]:
            pieces: list[tuple[int, int]] = []
            rest, pending = "\n", None
            for block in chain(blocks, ["\n\n" + _END]):
                if stop.is_set():
                    return []
                tokens, rest = self._tokens(rest + block)
                pieces += [pending.result()] if pending else []
                pending = writer.submit(self._spool, *tokens)
                with telling:
                    advance(len(block))
            return [*pieces, pending.result()] if pending else []

        # One thread owns the table and the file, and numbers a block while its reader cuts the next.
        # A spare reader keeps the cores busy while another waits for that thread.
        with ThreadPoolExecutor(1) as writer, ThreadPoolExecutor(threads + 1) as readers:
            try:
                # A lone stream stays in the caller's thread: a database cursor may not leave it.
                self._pieces = list((readers.map if len(streams) > 1 else map)(drain, streams))
            finally:
                stop.set()

    def _tokens(self, block: str) -> tuple[tuple[np.ndarray, np.ndarray, np.ndarray], str]:
        """A block's characters with its finished tokens' spans and keys; and the text left over."""
        chars = np.array(block).reshape(1).view(np.uint32)[: len(block)]
        spans, keys = np.empty((len(chars), 2), np.int32), np.empty(len(chars), np.uint64)
        wide = chars[chars > 127]
        unseen = np.unique(wide[self._classes[wide] == _UNSEEN])
        self._classes[unseen] = classes_of("".join(map(chr, unseen)), self._tokenizer)
        found, open_at = _cut(chars, self._classes, spans, keys)
        rest = block[open_at - 1 :]
        if len(rest) > MAX_TOKEN + 2 * _SEEN:  # all that matters is that it is too long, and how it ends
            rest = rest[:2] + "x" * MAX_TOKEN + rest[-_SEEN - 1 :]
        return (chars, spans, keys[:found]), rest

    def _spool(self, chars: np.ndarray, spans: np.ndarray, keys: np.ndarray) -> tuple[int, int]:
        """Number some tokens and write them out. Returns their offset and length in the file."""
        self._reserve(len(keys), len(chars))
        tokens, self._size = _number(chars, self._classes, spans, keys, self._table, self._size)
        return self._file.tell(), self._file.write(tokens.data)

    def _reserve(self, tokens: int, chars: int) -> None:
        slots, letters, starts, counts = self._table
        size = self._size + tokens + 1
        if size > MAX_SPELLINGS:
            raise InputError(f"the text has over {MAX_SPELLINGS:,} distinct tokens; clean or split it")
        if 3 * size > 2 * len(slots):
            old, slots = slots, np.zeros((2 << size.bit_length(), 2), np.uint64)
            _rehash(old, slots)
        letters = _grown(letters, starts[self._size] + chars + tokens)
        self._table = _Table(slots, letters, _grown(starts, size), _grown(counts, size))

    def spellings(self) -> tuple[list[str], np.ndarray, np.ndarray]:
        """Each distinct token as it was written, its count, and whether it is a word."""
        _, letters, starts, counts = self._table
        written = letters[: starts[self._size] - 1].tobytes().decode("utf-32-le").split("\0")
        first, lengths = self._classes[letters[starts[: self._size]]], np.diff(starts[: self._size + 1]) - 1
        is_word = (first <= DIGIT) | (lengths > 1)
        is_word[TOO_LONG] = False
        return written, counts[: self._size], is_word

    def __iter__(self) -> Iterator[np.ndarray]:
        """The tokens in the order of the streams, in arrays of about READ."""
        batch, size = [], 0
        for offset, length in (piece for pieces in self._pieces for piece in pieces):
            self._file.seek(offset)
            batch.append(np.frombuffer(self._file.read(length), np.int32))
            size += len(batch[-1])
            if size >= READ:
                yield np.concatenate(batch)
                batch, size = [], 0
        if batch:
            yield np.concatenate(batch)
