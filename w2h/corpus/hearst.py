"""Hearst (1992) patterns, mined without a tagger or a parser.

A noun phrase is a run of content words, and its head is its last noun. The corpus itself says which
words are nouns: those that often stand alone after a determiner or a preposition.
"""

from array import array
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from w2h.corpus import mentions
from w2h.corpus.language import Language, lemma
from w2h.corpus.mentions import ATTACHED, HYPERNYM_ATTACHED, MODIFIED, PROPER, SHARDS, Mined, Quotes
from w2h.corpus.phrases import Passage, Units
from w2h.corpus.scanner import LINE_END, TOO_LONG
from w2h.corpus.tally import Tally
from w2h.corpus.trie import build_trie
from w2h.native.jit import inline, jit

# A unit's tags, as bits: what it can be.
CONTENT, NOUN, VERB, DETERMINER, PREPOSITION, GENITIVE, FILLER = (1 << bit for bit in range(7))
CONJUNCTION, OPEN, CLOSE, QUOTE, STOP, NUMBER = (1 << bit for bit in range(7, 13))
_NOUN_SHARE = 0.035  # of a word's uses, at least, are as a whole noun phrase
_MAX_PHRASE, _MAX_LIST, _MAX_ASIDE, _MAX_SENTENCE = 8, 16, 40, 40  # units; the last on either side
_MAX_DOCUMENT = 2000  # units; a longer text counts as several documents
_HYPERNYM_LEFT, _HYPERNYM_RIGHT, _SIBLINGS = range(3)
_LAYOUTS = {"hypernym": _HYPERNYM_LEFT, "hyponym": _HYPERNYM_RIGHT, "sibling": _SIBLINGS}


class _Grammar(NamedTuple):
    tags: np.ndarray  # by unit: its tags
    literals: np.ndarray  # by unit: its number among the patterns' words, or 0
    moves: np.ndarray  # a trie of the wordings between slots: by node and literal, the next node
    spans: np.ndarray  # by node: the rules[spans[node] : spans[node + 1]] end there
    rules: np.ndarray  # pattern, layout, left is a list, right is a list, then the literals before, reversed


@jit
def _count_phrases(units: np.ndarray, tags: np.ndarray, alone: np.ndarray) -> None:
    for i in range(1, len(units) - 1):
        opened = tags[units[i - 1]] & (DETERMINER | PREPOSITION) != 0
        closed = tags[units[i + 1]] & (CONTENT | DETERMINER | FILLER | NUMBER | OPEN | QUOTE) == 0
        alone[units[i]] += opened & closed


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
def _slot(tags: np.ndarray, at: int, step: int, many: bool, found: np.ndarray) -> tuple[int, int]:
    """Read noun phrases outwards from `at` into rows of (head, flags). Returns how many, and the edge."""
    size = 0
    while size < (_MAX_LIST if many else 1):
        if step > 0:
            head, first, edge = _phrase_after(tags, at)
        else:
            head, first, edge = _phrase_before(tags, _past_aside(tags, at, step))
        if head < 0:
            break
        found[size, 0] = head
        attached = tags[edge] & (GENITIVE if step > 0 else PREPOSITION) != 0
        found[size, 1] = MODIFIED * (first < head) | ATTACHED * attached
        size += 1
        at = edge = _past_aside(tags, edge, step) if step > 0 else edge
        while abs(at - edge) < 2 and tags[at] & CONJUNCTION:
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


def tag_units(
    units: Units, language: Language, chosen: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each unit's tags, its lemma's unit, and the share of its uses in which it is a whole noun phrase.

    Only the `chosen` units are lemmatised.
    """
    index, names = units.index, list(units.index)
    tags = np.where(units.is_word, CONTENT, 0).astype(np.int16)
    for words, tag in [
        (language.function_words, 0),
        (language.determiners, DETERMINER),
        (language.prepositions, PREPOSITION),
        (language.genitives, PREPOSITION | GENITIVE),
        (language.fillers, FILLER),
        (language.conjunctions, CONJUNCTION),
        ("([", OPEN),
        (")]", CLOSE),
        ("\"'“”‘’«»{}*`", QUOTE),  # and the marks of links and emphasis
        (".!?\n。।", STOP),
    ]:
        tags[[index[word] for word in words if word in index]] = tag
    for name, unit in index.items():
        if name[:1].isnumeric() and not name[:1].isalpha() and " " not in name:
            tags[unit] = NUMBER
    alone = np.zeros(len(tags), np.int64)
    for passage in units:
        _count_phrases(passage.units, tags, alone)

    lemmas = np.arange(len(tags), dtype=np.int32)
    inflected = np.zeros(len(tags), bool)
    for unit in chosen[tags[chosen] & CONTENT > 0].tolist() if language.code else []:
        base = language.singulars.get(names[unit]) or lemma(names[unit], str(language.code))
        inflected[unit] = base != names[unit]
        plural = inflected[unit] and language.may_be_plural(names[unit])
        if plural and base in index and tags[index[base]] & CONTENT:
            lemmas[unit] = index[base]
    # A word with a plural of its own is no plural ("opera", "operas"), unless the language file says so.
    for unit in np.unique(lemmas[lemmas[lemmas] != lemmas]).tolist():
        if names[unit] not in language.singulars:
            lemmas[unit], inflected[unit] = unit, False
    lemmas = lemmas[lemmas]
    # A rare word gets the benefit of the doubt, since most rare words are nouns.
    share = (alone + 0.5) / (units.counts + 5)
    noun = share >= np.where(inflected & (lemmas == np.arange(len(tags))), 3, 1) * _NOUN_SHARE
    noun |= not (language.determiners or language.prepositions)
    content = tags & CONTENT > 0
    tags[content & noun] |= NOUN
    tags[content & ~noun & inflected] |= VERB
    return tags, lemmas, share.astype(np.float32)


class Miner:
    """Collects the mentions in passages, and a few sentences for each pair."""

    def __init__(
        self, units: Units, language: Language, tags: np.ndarray, rows: np.ndarray, examples: int
    ) -> None:
        """`rows` gives each unit the vocabulary row of its lemma, or -1."""
        self._grammar = _grammar(language, units.index, tags)
        self._margin = _MAX_ASIDE + 4 * _MAX_PHRASE + self._grammar.rules.shape[1] + _MAX_SENTENCE
        self._rows, self._examples = rows, examples
        self._capital = np.array([spelling[:1].isupper() for spelling in units.spellings])
        self._written = np.array([form for s in units.spellings for form in (s, " " + s)], object)
        self._written.reshape(-1, 2)[[LINE_END, TOO_LONG]] = [" ", " "], ["…", " …"]
        self._mentions, self._siblings = Tally(), Tally()
        self._documents = 0
        self._quoted: Counter[int] = Counter()  # by pair
        self._quotes = array("q")  # pair and sentence, in turn
        self._sentence_ends = array("q", [0])

    def read(self, passage: Passage) -> np.ndarray:
        """Count a passage's mentions. Returns the bytes of the sentences that are newly kept."""
        margin = self._margin
        units = np.pad(passage.units, margin, constant_values=LINE_END)
        tags, literals = self._grammar.tags.take(units), self._grammar.literals.take(units)
        found = np.empty((len(units) // 8, 5), np.int64)
        while (size := _match(tags, literals, self._grammar, margin, found)) > len(found):
            found = np.empty((size, 5), np.int64)
        lower, upper = self._rows[units[found[:size, :2]]].T.astype(np.int64)
        usable = (lower >= 0) & (upper >= 0) & (lower != upper)
        lower, upper = lower[usable], upper[usable]
        at, other, pattern, flags, sibling = found[:size][usable].T
        capital = self._capital[passage.tokens[passage.starts[at - margin]] >> 1]
        flags = flags | PROPER * (capital & (tags[at - 1] & STOP == 0))

        breaks = np.append(False, (units[1:] == LINE_END) & (units[:-1] == LINE_END))
        breaks[:margin] = breaks[-margin:] = False
        breaks[::_MAX_DOCUMENT] = True
        edges = np.flatnonzero(breaks)
        shards = (self._documents + np.searchsorted(edges, at)) % SHARDS
        self._documents += len(edges)
        pairs, is_a = mentions.pack_pairs(lower, upper), sibling == 0
        self._mentions.add(mentions.pack_mentions(lower, upper, pattern, flags, shards)[is_a])
        self._siblings.add(pairs[~is_a & (flags & MODIFIED == 0)])
        stops = np.flatnonzero(tags & STOP)
        low, high = np.minimum(at, other)[is_a], np.maximum(at, other)[is_a]
        low = np.maximum(stops[np.searchsorted(stops, low) - 1] + 1, low - _MAX_SENTENCE)
        high = np.minimum(stops[np.searchsorted(stops, high)] + 1, high + _MAX_SENTENCE)
        spans = passage.starts[np.minimum(np.stack([low, high]) - margin, len(passage.units))]
        return self._quote(pairs[is_a], spans, passage.tokens)

    def _quote(self, pairs: np.ndarray, spans: np.ndarray, tokens: np.ndarray) -> np.ndarray:
        kept: dict[tuple[int, int], int] = {}
        for pair, start, stop in dict.fromkeys(zip(pairs.tolist(), *spans.tolist(), strict=True)):
            if self._quoted[pair] < self._examples:
                self._quoted[pair] += 1
                sentence = kept.setdefault((start, stop), len(self._sentence_ends) - 1 + len(kept))
                self._quotes.extend((pair, sentence))
        text = "".join(["".join(self._written[tokens[a:b]].tolist()).strip() + "\n" for a, b in kept])
        data = np.frombuffer(text.encode(), np.uint8)
        self._sentence_ends.extend((np.flatnonzero(data == ord("\n")) + 1 + self._sentence_ends[-1]).tolist())
        return data

    def parts(self, lemmas: np.ndarray, noun_shares: np.ndarray) -> tuple[Mined, Quotes]:
        """All that was found, but for the text of the sentences, which `read` has returned."""
        packed, siblings = (np.stack(tally.totals()) for tally in (self._mentions, self._siblings))
        quotes = np.array(self._quotes).reshape(-1, 2).T
        index, starts = quotes[:, np.argsort(quotes[0], kind="stable")], np.array(self._sentence_ends)
        mined = Mined(lemmas=lemmas, noun_shares=noun_shares, packed=packed, siblings=siblings)
        return mined, Quotes(index=index, starts=starts)
