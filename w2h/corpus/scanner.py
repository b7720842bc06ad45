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

from w2h.corpus.tokenizer import JOINER, LETTER, MARK, MAX_TOKEN, SPACE, classes_of
from w2h.errors import InputError
from w2h.native.jit import inline, jit
from w2h.native.simd import prefetch

LINE_END, TOO_LONG = 0, 1  # the spellings that every spool starts with
MAX_SPELLINGS = 1 << 30
READ = 1 << 18  # tokens taken from the spool at a time
_UNSEEN = 255
_MIX = np.uint64(0x9E3779B97F4A7C15)
_HASHED = np.uint64(1 << 63)
_AHEAD = 16  # tokens between a slot's prefetch and its use


class _Table(NamedTuple):
    """An open-addressing hash table of spellings."""

    slots: np.ndarray  # rows of (key, spelling); key 0 is free
    letters: np.ndarray  # the spellings' code points, each spelling followed by a 0
    starts: np.ndarray
    counts: np.ndarray


@jit
def _cut(chars: np.ndarray, classes: np.ndarray, spans: np.ndarray, keys: np.ndarray) -> tuple[int, int]:
    """Find and key the tokens. Returns their number, and where any unfinished word starts.

    Up to nine ASCII characters are their own key. Anything else is hashed, and checked on a match.
    """
    size, at, found = len(chars), 0, 0
    while at < size:
        start, char_class = at, classes[chars[at]]
        at += 1
        if char_class == SPACE:
            continue
        packed = hashed = seen = np.uint64(chars[start])
        if char_class == LETTER:
            while True:
                if at == size:
                    return found, start
                char = np.uint64(chars[np.uint64(at)])
                char_class = classes[char]
                if char_class > MARK:
                    if char_class == JOINER and at + 1 == size:
                        return found, start
                    if char_class != JOINER or classes[chars[at + 1]] != LETTER:
                        break
                packed = packed << np.uint64(7) | char
                hashed = (hashed ^ hashed >> np.uint64(29)) * _MIX + char
                seen |= char
                at += 1
        spans[found, 0], spans[found, 1] = start, at
        keys[found] = packed if packed and seen < 128 and at - start <= 9 else hashed | _HASHED
        found += 1
    return found, size


@inline
def _slot(key: np.uint64, slots: np.ndarray) -> int:
    return np.int64(key * _MIX >> np.uint64(32)) & (len(slots) - 1)  # type: ignore[return-value]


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
        tokens[i] = 2 * spelling + (start > 0 and classes[chars[start - 1]] == SPACE)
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
        self._spool(*self._tokens("\n\ufffe\n")[0])  # LINE_END, and a noncharacter for TOO_LONG
        self._table.counts[:] = 0

    def fill(self, streams: list[Iterator[str]], threads: int, advance: Callable[[int], object]) -> None:
        """Read the streams side by side. `advance` gets the number of characters in each block."""
        stop = threading.Event()

        def drain(blocks: Iterable[str]) -> list[tuple[int, int]]:
            pieces: list[tuple[int, int]] = []
            rest, pending = "", None
            for block in chain(blocks, ["\n\n"]):
                if stop.is_set():
                    return []
                tokens, rest = self._tokens(rest + block)
                pieces += [pending.result()] if pending else []
                pending = writer.submit(self._spool, *tokens)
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
        rest = block[open_at:]
        if len(rest) > MAX_TOKEN + 2:  # all that matters is that it is too long, and how it ends
            rest = "x" * (MAX_TOKEN + 1) + rest[-1]
        spaced = open_at > 0 and int(self._classes[chars[open_at - 1]]) == SPACE
        return (chars, spans, keys[:found]), " " * spaced + rest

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
        is_word = self._classes[letters[starts[: self._size]]] == LETTER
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
