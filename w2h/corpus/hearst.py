"""Hearst (1992) patterns, mined without a tagger or a parser.

A noun phrase is a run of content words, and its head is its last noun.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from w2h.corpus.language import Language
from w2h.corpus.mentions import ATTACHED, HYPERNYM_ATTACHED, MODIFIED
from w2h.corpus.scanner import LINE_END
from w2h.corpus.tags import (
    CLOSE,
    CONJUNCTION,
    CONTENT,
    DETERMINER,
    FILLER,
    GENITIVE,
    NOUN,
    NUMBER,
    OPEN,
    PREPOSITION,
    QUOTE,
    SEMICOLON,
    STOP,
    VERB,
)
from w2h.corpus.trie import build_trie
from w2h.native.jit import inline, jit

_MAX_PHRASE, _MAX_LIST, _MAX_ASIDE, _MAX_UNREAD = 8, 16, 40, 2  # units
_HYPERNYM_LEFT, _HYPERNYM_RIGHT, _SIBLINGS = range(3)
_LAYOUTS = {"hypernym": _HYPERNYM_LEFT, "hyponym": _HYPERNYM_RIGHT, "sibling": _SIBLINGS}


class _Grammar(NamedTuple):
    tags: np.ndarray  # by unit: its tags
    literals: np.ndarray  # by unit: its number among the patterns' words, or 0
    moves: np.ndarray  # a trie of the wordings between slots: by node and literal, the next node
    spans: np.ndarray  # by node: the rules[spans[node] : spans[node + 1]] end there
    rules: np.ndarray  # pattern, layout, left is a list, right is a list, then the literals before, reversed


@inline
def _phrase_after(tags: np.ndarray, at: int) -> tuple[int, int, int]:
    """The head (or -1), first content word and far edge of the noun phrase that starts at `at`."""
    head = first = -1
    for _ in range(_MAX_PHRASE):
        tag = tags[at]
        if tag & CONTENT:
            if head >= 0 and tag & VERB:
                break
            first = at if first < 0 else first
            head = at if tag & NOUN else head
        elif head >= 0 or not tag & (FILLER | NUMBER | QUOTE | (DETERMINER if first < 0 else CONJUNCTION)):
            break
        at += 1
    return head, first, at + (tags[at] & QUOTE != 0)


@inline
def _phrase_before(tags: np.ndarray, at: int) -> tuple[int, int, int]:
    """The same for the noun phrase that ends at `at`."""
    for _ in range(2):
        at -= tags[at] & QUOTE != 0
    head = first = at
    if not tags[head] & NOUN:
        return -1, -1, at
    while head - first < _MAX_PHRASE and tags[first - 1] & CONTENT:
        first -= 1
    at = first - 1
    while first - at < _MAX_PHRASE and tags[at] & (DETERMINER | FILLER | QUOTE):
        at -= 1
    return head, first, at


@inline
def _past_aside(tags: np.ndarray, at: int, step: int) -> int:
    """Step over a parenthesis, if one starts here."""
    if tags[at] & (OPEN if step > 0 else CLOSE):
        for to in range(at + step, at + step * _MAX_ASIDE, step):
            if tags[to] & (CLOSE if step > 0 else OPEN):
                return to + step
    return at


@inline
def _past_unread(tags: np.ndarray, at: int, step: int) -> int:
    """Step over an item of a list that has no noun, if a conjunction follows it."""
    to = at
    while abs(to - at) < _MAX_UNREAD and tags[to] & (CONTENT | NUMBER):
        to += step
    return to if tags[to] & CONJUNCTION else at


@inline
def _slot(tags: np.ndarray, at: int, step: int, many: bool, found: np.ndarray) -> tuple[int, int]:
    """Read noun phrases outwards from `at` into rows of (head, flags). Returns how many, and the edge."""
    size, parted, missed = 0, 0, False
    for _ in range(_MAX_LIST if many else 1):
        if step > 0:
            head, first, edge = _phrase_after(tags, at)
        else:
            head, first, edge = _phrase_before(tags, _past_aside(tags, at, step))
        if head < 0:
            # Before a pattern, what is no noun is as likely to end another clause.
            edge = _past_unread(tags, at, step)
            if not many or missed or (step < 0 and size == 0) or edge == at:
                break
        else:
            attached = tags[edge] & (GENITIVE if step > 0 else PREPOSITION) != 0
            edge = _past_aside(tags, edge, step) if step > 0 else edge
            # A semicolon more often ends a clause, so only a bare item may follow one.
            if parted & SEMICOLON and not tags[edge] & (CONJUNCTION | SEMICOLON | STOP):
                break
            found[size, 0], found[size, 1] = head, MODIFIED * (first < head) | ATTACHED * attached
            size += 1
        at, parted, missed = edge, 0, head < 0
        while abs(at - edge) < 4 and tags[at] & (CONJUNCTION | (SEMICOLON if step > 0 else 0)):
            parted |= tags[at]
            at += step
        if at == edge or not many:
            return size, edge
    return size, at


@inline
def _follows(literals: np.ndarray, edge: int, head: int, rule: np.ndarray) -> bool:
    """Does the rule's opening end between a noun phrase's edge and its head? It may take in determiners."""
    for at in range(edge, head):
        matches = True
        for k in range(4, len(rule)):
            matches &= rule[k] == 0 or literals[at + 4 - k] == rule[k]
        if matches:
            return True
    return False


@jit
def _match(tags: np.ndarray, literals: np.ndarray, grammar: _Grammar, margin: int, out: np.ndarray) -> int:
    """Fill `out` with rows of (hyponym's place, hypernym's place, pattern, flags, are they siblings).

    At each place the longest wording wins. Returns the number of rows, which may exceed the room.
    """
    left, right = np.empty((_MAX_LIST, 2), np.int64), np.empty((_MAX_LIST, 2), np.int64)
    size, at = 0, margin
    while at < len(tags) - margin:
        node, reach, best, end = grammar.moves[0, literals[at]], at + 1, 0, at + 1
        while node:
            if grammar.spans[node] < grammar.spans[node + 1]:
                best, end = node, reach
            node, reach = grammar.moves[node, literals[reach]], reach + 1
        following = at + 1
        for r in range(grammar.spans[best], grammar.spans[best + 1]):
            rule = grammar.rules[r]
            lefts, edge = _slot(tags, at - 1, -1, rule[2] != 0, left)
            if not lefts or not _follows(literals, edge, left[lefts - 1, 0], rule):
                continue
            rights, _ = _slot(tags, end, 1, rule[3] != 0, right)
            for i in range(lefts if rights else 0):
                for j in range(rights):
                    lower, upper = (right[j], left[i]) if rule[1] == _HYPERNYM_LEFT else (left[i], right[j])
                    if rule[1] == _SIBLINGS and i:
                        upper = left[i - 1]
                    flags = lower[1] | upper[1] & (MODIFIED if rule[1] == _SIBLINGS else 0)
                    flags |= HYPERNYM_ATTACHED if upper[1] & ATTACHED else 0
                    if size < len(out):
                        out[size, 0], out[size, 1], out[size, 2] = lower[0], upper[0], rule[0]
                        out[size, 3], out[size, 4] = flags, rule[1] == _SIBLINGS
                    size += 1
                following = end
            break
        at = following
    return size


def _grammar(language: Language, index: dict[str, int], tags: np.ndarray) -> _Grammar:
    numbers: dict[str, int] = {}

    def numbered(words: Iterable[str]) -> list[int]:
        return [numbers.setdefault(word, len(numbers) + 1) for word in words]

    wordings = [(k, p, between) for k, p in enumerate(language.patterns) for between in p.between]
    nodes, ends = build_trie(numbered(between) for _, _, between in wordings)
    rules = []
    for (number, pattern, _), node in zip(wordings, ends, strict=True):
        slots = _LAYOUTS[pattern.left.rstrip("s")], pattern.left.endswith("s"), pattern.right.endswith("s")
        rules += [(node, -len(before), number, *slots, *numbered(before[::-1])) for before in pattern.before]
    rules = sorted(set(rules))
    table = np.zeros((len(rules), max(map(len, rules))), np.int32)
    for row, rule in zip(table, rules, strict=True):
        row[: len(rule)] = rule
    moves = np.zeros((len(nodes) + 1, len(numbers) + 1), np.int32)
    moves[tuple(np.array(list(nodes)).T)] = list(nodes.values())
    literals = np.zeros(len(index), np.int32)
    for word, number in numbers.items():
        if word in index:
            literals[index[word]] = number
    spans = np.searchsorted(table[:, 0], np.arange(len(moves) + 1))
    return _Grammar(tags, literals, moves, spans, np.ascontiguousarray(table[:, 2:]))


class Matches(NamedTuple):
    hyponym: np.ndarray  # places among the units
    hypernym: np.ndarray
    pattern: np.ndarray
    flags: np.ndarray
    siblings: np.ndarray  # the two stand side by side in a list


class Matcher:
    def __init__(self, language: Language, index: dict[str, int], tags: np.ndarray) -> None:
        self._grammar = _grammar(language, index, tags)
        self._margin = _MAX_ASIDE + 4 * _MAX_PHRASE + self._grammar.rules.shape[1]

    def match(self, units: np.ndarray) -> Matches:
        padded = np.pad(units, self._margin, constant_values=LINE_END)
        tags, literals = self._grammar.tags.take(padded), self._grammar.literals.take(padded)
        found = np.empty((len(padded) // 8, 5), np.int64)
        while (size := _match(tags, literals, self._grammar, self._margin, found)) > len(found):
            found = np.empty((size, 5), np.int64)
        lower, upper, pattern, flags, siblings = found[:size].T
        return Matches(lower - self._margin, upper - self._margin, pattern, flags, siblings > 0)
