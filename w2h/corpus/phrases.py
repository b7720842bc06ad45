"""Which sequences of words become units: the user's terms, long forms, and the phrases that are found."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, product

import numpy as np

from w2h.corpus.hearst import Matcher
from w2h.corpus.language import Language, dictionary_form, head_phrase, stems
from w2h.corpus.tags import CONTENT, DETERMINER, NOUN, PREPOSITION, STOP, VAGUE, VERB, Tagging
from w2h.corpus.tally import Tally, summed
from w2h.corpus.tokenizer import normalise, spellings_in
from w2h.corpus.units import MAX_TERM, Passage, Units
from w2h.matrices import blocks
from w2h.native.jit import jit

# The least normalised pointwise mutual information (Bouma 2009) of a phrase: as a rule; if patterns use it as
# a category; and if its first word is vague.
_NPMI, _CATEGORY_NPMI, _VAGUE_NPMI = 0.4, 0.15, 0.6
_CATEGORY_USES = 3
_OPENED = 0.12  # of a phrase's uses, at least, are where a noun phrase may start
_MAX_PHRASE = 4  # words, and a connector
_ROOM, _LEAST_ROOM = 0.3, 5000  # phrases in a round, for each word of the vocabulary; and in any corpus
_SINGULAR = 40  # a phrase is named in the plural only if that is so many times as common: united states
_SHIFT = 30  # bits of a unit
_NO_CONNECTOR = -1


def _plurals(units: Units, language: Language | None, singulars: set[str]) -> dict[str, list[str]]:
    found, starts = defaultdict(list), {word[:1] for word in singulars}
    if language and language.code:
        for name in (name for name in units.names if name[:1] in starts and language.may_be_plural(name)):
            base = language.singulars.get(name) or dictionary_form(name, language.code)
            for singular in singulars.intersection([base] if base else stems(name, language.endings)) - {
                name
            }:
                found[singular].append(name)
    return found


def add_terms(units: Units, language: Language | None, terms: Iterable[str]) -> dict[str, str]:
    """Keep each term as a unit, also with its head in the plural. Returns their names, unless too long."""
    spellings, names, written = units.spellings, {}, []
    barred = language.function_words if language else frozenset()
    for term in terms:
        words, tokens = (
            [*map(spellings.name_of, spellings_in(term, spellings.tokenizer, symbols))]
            for symbols in (False, True)
        )
        if len(tokens) <= MAX_TERM:
            plain = normalise(term, spellings.tokenizer)
            names[term] = " ".join(words) if " ".join(words).lower() == plain.lower() else plain
            written += [(names[term], form) for form in (tokens, words) if len(form) > 1]
    heads = [len(head_phrase(form, barred)) - 1 for _, form in written]
    plurals = _plurals(units, language, {form[head] for (_, form), head in zip(written, heads, strict=True)})
    for exact in (True, False):  # a term that is listed in both numbers is two terms
        for (name, form), head in zip(written, heads, strict=True):
            choices = [[word] + [word.upper()] * (word.upper() in spellings.acronyms) for word in form]
            choices[head] = choices[head] if exact else plurals.get(form[head], [])
            known = [[units.index[word] for word in choice if word in units.index] for choice in choices]
            units.add(name, product(*known))
    units.listed = {units.index[name] for name in names.values() if name in units.index}
    return names


def add_long_forms(units: Units, language: Language) -> None:
    """Each is one unit, whatever the number of its last word."""
    phrases = sorted(words for words in units.spellings.abbreviations.values() if len(words) > 1)
    plurals = _plurals(units, language, {words[-1] for words in phrases})
    for *first, last in phrases:
        base = dictionary_form(last, language.code) if language.may_be_plural(last) else None
        endings = [word for word in (last, base, *plurals.get(last, [])) if word in units.index]
        start = tuple(map(units.index.__getitem__, first))
        units.add(" ".join([*first, last]), [(*start, units.index[word]) for word in endings if word])


@jit
def _neighbours(units: np.ndarray, tags: np.ndarray, connector: int) -> np.ndarray:
    """The keys of content words before a noun, or of nouns with a connector between them.

    A key's last two bits say what came before: a determiner, another start of a noun phrase, or neither.
    """
    keys, size, step = np.empty(len(units), np.int64), 0, 1 if connector == _NO_CONNECTOR else 2
    for at in range(len(units) - step - 1):
        first, second = units[at], units[at + step]
        fits = (tags[first] & CONTENT != 0) & (tags[second] & NOUN != 0) & (first != second)
        if step == 2:
            fits &= (
                (units[at + 1] == connector) & (tags[first] & NOUN != 0) & (tags[units[at + 3]] & NOUN == 0)
            )
        before = tags[units[at - 1]] if at else STOP
        opener = 2 if before & DETERMINER else 1 if before & (PREPOSITION | STOP) else 0
        keys[size] = (np.int64(first) << _SHIFT | second) << 2 | opener
        size += fits
    return keys[:size].copy()


def _unpacked(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return keys >> _SHIFT, keys & (1 << _SHIFT) - 1


class PhraseFinder:
    """Joins neighbouring units, twice over, so that a phrase may have up to four words."""

    def __init__(self, units: Units, language: Language, tagging: Tagging, min_count: int) -> None:
        self._units, self._language, self._tagging, self._least = units, language, tagging, min_count
        self._room = max(_LEAST_ROOM, int(_ROOM * (units.counts >= min_count).sum()))
        self._connectors = [
            _NO_CONNECTOR,
            *(units.index[w] for w in sorted(language.genitives) if w in units.index),
        ]
        self._before, self._counts = units.counts, units.counts.astype(float)
        self.found: set[int] = set()

    def find(self) -> None:
        patterns = self._language.patterns
        self._round(Matcher(self._language, self._units.index, self._tagging.tags) if patterns else None)
        self._round(None)
        self._tagging.recount()
        self.drop(unit for unit in self.found if self._units.counts[unit] < self._least)

    def drop(self, phrases: Iterable[int]) -> None:
        """Read some phrases as their words again, and any that leave a listed term no use of its own."""
        units, phrases = self._units, set(phrases)
        hidden = {
            unit
            for unit in units.listed
            if unit < len(self._before) and self._before[unit] and not units.counts[unit]
        }
        phrases |= {
            unit for unit in self.found if hidden and not hidden.isdisjoint(chain(*units.forms[unit]))
        }
        if phrases:
            units.remove(phrases)
            self.found -= phrases
            self._tagging.recount()

    def heads(self) -> np.ndarray:
        """By unit: the head word of a phrase that was found, or -1."""
        units, barred = self._units, self._language.function_words
        found = np.full(len(units), -1, np.int32)
        for unit in self.found:
            found[unit] = units.index.get(head_phrase(units.names[unit].split(), barred)[-1], -1)
        return found

    def _survey(self, matcher: Matcher | None) -> tuple[list[Tally], Tally]:
        """The neighbours for each connector, and those that end a pattern's hypernym."""
        tags = np.where(
            self._counts >= self._least, self._tagging.tags, self._tagging.tags & ~(CONTENT | NOUN)
        )

        def keys(passage: Passage) -> list[np.ndarray]:
            units, heads = passage.units, np.zeros(0, int)
            if matcher:
                found = matcher.match(units)
                heads = np.unique(found.hypernym[~found.siblings])
            categories = units[heads - 1].astype(np.int64) << _SHIFT | units[heads]
            return [*(_neighbours(units, tags, connector) for connector in self._connectors), categories]

        tallies = [Tally() for _ in range(len(self._connectors) + 1)]
        for found in self._units.map(keys):
            for tally, some in zip(tallies, found, strict=True):
                tally.add(some)
        return tallies[:-1], tallies[-1]

    def _merged(self, pairs: np.ndarray, connector: int) -> np.ndarray:
        """The same key for phrases that differ in the number of the head, or in a possessive before it."""
        first, second = _unpacked(pairs)
        if connector != _NO_CONNECTOR:
            return self._tagging.lemmas[first].astype(np.int64) << _SHIFT | second
        return self._owners[first] << _SHIFT | self._tagging.lemmas[second]

    def _strong(self, tally: Tally, categories: Tally, connector: int) -> tuple[np.ndarray, ...]:
        """The pairs that are forms of a phrase, with their phrase's key, their count and its merit."""
        keys, times = tally.totals()
        # Nearly all pairs are rare, and sums over buckets show that without sorting them.
        parts = (self._merged(keys[at] >> 2, connector) for at in blocks(len(keys), 1 << 16))
        buckets = np.concatenate([part % (len(keys) | 1) for part in parts])
        kept = (np.bincount(buckets, times) >= self._least)[buckets]
        keys, times = keys[kept], times[kept]
        merged, group = np.unique(self._merged(keys >> 2, connector), return_inverse=True)
        counts, determined, opened = (
            np.bincount(group, times * (keys & 3 >= least), len(merged)) for least in (0, 2, 1)
        )
        first, second = _unpacked(merged)
        pooled, tags = np.bincount(self._tagging.lemmas, self._counts), self._tagging.tags[first]
        owned = np.bincount(self._owners, self._counts, len(pooled))
        margins = (
            owned[first] * pooled[second]
            if connector == _NO_CONNECTOR
            else pooled[first] * self._counts[second]
        )
        share = np.minimum(0.5, counts / self._units.words)
        npmi = np.log(counts * self._units.words / margins) / -np.log(share)
        uses = np.zeros(len(merged))
        if connector == _NO_CONNECTOR:
            used, often = categories.totals()
            used, often = summed(
                np.append(self._merged(used, connector), merged), np.append(often, 0 * merged)
            )
            uses = often[np.searchsorted(used, merged)]
        category = (uses >= _CATEGORY_USES) & (tags & VERB == 0)
        least = np.where(tags & VAGUE, _VAGUE_NPMI, np.where(category, _CATEGORY_NPMI, _NPMI))
        nominal = (
            category
            | (not self._language.determiners)
            | (np.where(tags & VERB, determined / 2, opened) >= _OPENED * counts)
        )
        merit = np.where(nominal & (npmi >= least) & (counts >= self._least), counts + 10 * uses, 0)
        kept = merit[group] > 0
        pairs, times = summed(keys[kept] >> 2, times[kept])
        return (
            pairs,
            self._merged(pairs, connector),
            times,
            merit[np.searchsorted(merged, self._merged(pairs, connector))],
        )

    def _round(self, matcher: Matcher | None) -> None:
        units, (tallies, categories) = self._units, self._survey(matcher)
        self._owners = np.arange(len(units))
        for unit in np.flatnonzero(self._counts >= self._least).tolist():
            if units.names[unit].endswith("'s"):
                self._owners[unit] = units.index.get(units.names[unit][:-2], unit)
        candidates = [
            self._strong(tally, categories, c) for c, tally in zip(self._connectors, tallies, strict=True)
        ]
        merits = np.concatenate(
            [merit[np.unique(keys, return_index=True)[1]] for _, keys, _, merit in candidates]
        )
        floor = np.sort(merits)[-self._room - 1] if len(merits) > self._room else 0
        counts: dict[int, int] = {}
        for connector, (pairs, keys, times, merit) in zip(self._connectors, candidates, strict=True):
            variants: dict[int, list] = defaultdict(list)
            columns = (*_unpacked(pairs), keys, times)
            for first, second, key, count in zip(
                *(column[merit > floor].tolist() for column in columns), strict=True
            ):
                variants[key].append(
                    (count, (first, second) if connector == _NO_CONNECTOR else (first, connector, second))
                )
            for forms in variants.values():
                counts |= self._add(forms)
        self._tagging.extend()
        self._counts = np.append(self._counts, np.zeros(len(units) - len(self._counts)))
        self._counts[list(counts)] = list(counts.values())

    def _add(self, variants: list[tuple[int, tuple[int, ...]]]) -> dict[int, int]:
        """Add a phrase under its commonest form, with a singular counting many times over."""
        units, lemmas = self._units, self._tagging.lemmas

        def merit(count: int, parts: tuple[int, ...]) -> tuple[int, str]:
            head = parts[0 if len(parts) == 3 else 1]
            return count * (_SINGULAR if lemmas[head] == head else 1), " ".join(
                units.names[part] for part in parts
            )

        name = max(merit(*variant) for variant in variants)[1]
        if name.endswith("'s") or name.count(" ") >= _MAX_PHRASE + (len(variants[0][1]) == 3):
            return {}
        written = (product(*(units.forms.get(part) or [(part,)] for part in parts)) for _, parts in variants)
        fresh = name not in units.index
        unit = units.add(name, [sum(pieces, ()) for forms in written for pieces in forms])
        self.found |= {unit} if fresh else set()
        return {unit: sum(count for count, _ in variants)}


def broader_units(units: Units, language: Language, known: np.ndarray) -> np.ndarray:
    """For each phrase, the longest other known unit that has its head: *bird* for *bird of prey*. Else -1."""
    found, barred = np.full(len(units), -1, np.int32), language.function_words

    def endings(words: list[str]) -> Iterator[int]:
        head = head_phrase(words, barred)
        names = (" ".join(head[start:]) for start in range(len(head) == len(words), len(head)))
        return (units.index[name] for name in names if name in units.index and known[units.index[name]])

    for unit in units.forms:
        found[unit] = next(endings(units.names[unit].split()), -1)
    for short, words in units.spellings.abbreviations.items():
        if " ".join(words) in units.index and found[units.index[short]] < 0:
            found[units.index[short]] = found[units.index[" ".join(words)]]
    return found
