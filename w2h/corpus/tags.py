"""What each unit can be in a pattern, and its lemma, found without a tagger.

The corpus says which words are nouns: those that often stand alone after a determiner or a preposition.
"""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from w2h.corpus.grammar import dictionary_form
from w2h.corpus.language import Language
from w2h.corpus.tokenizer import is_number
from w2h.corpus.units import Passage, Units
from w2h.native.jit import jit

# A unit's tags, as bits.
CONTENT, NOUN, VERB, DETERMINER, PREPOSITION, GENITIVE, FILLER = (1 << bit for bit in range(7))
CONJUNCTION, SEMICOLON, OPEN, CLOSE, QUOTE, STOP, NUMBER = (1 << bit for bit in range(7, 14))
SINGULAR_VERB, PLURAL_VERB, VAGUE, BEFORE_HEAD, PLURAL = (1 << bit for bit in range(14, 19))

_USES, _ALONE, _CAPITALISED, _SINGULAR, _PLURAL, _INSIDE, _DETERMINED = range(7)  # counted of each unit
_NOUN_SHARE = 0.035  # of a word's uses, at least, are as a whole noun phrase
_SURE_SHARE = 0.1
_NO_NAME = 0.2  # the share of a common noun's uses, at least, that have a determiner
_NO_SLIP = 0.03  # the uses of a form, for each of its singular's
_LEAST_SINGULAR = 3  # sentences in which a seeming plural takes a singular verb


@jit
def _count(units: np.ndarray, capitalised: np.ndarray, tags: np.ndarray, counts: np.ndarray) -> None:
    before = earlier = STOP
    for at, unit in enumerate(units):
        after = tags[units[at + 1]] if at + 1 < len(units) else STOP
        opened = before & (DETERMINER | PREPOSITION) != 0
        counts[unit, _USES] += 1
        counts[unit, _ALONE] += opened & (
            after & (CONTENT | DETERMINER | FILLER | NUMBER | OPEN | QUOTE) == 0
        )
        counts[unit, _CAPITALISED] += capitalised[at] & (before & STOP == 0)
        counts[unit, _INSIDE] += before & STOP == 0
        counts[unit, _DETERMINED] += (
            earlier if before & CONTENT and not capitalised[max(0, at - 1)] else before
        ) & DETERMINER != 0
        if after & (SINGULAR_VERB | PLURAL_VERB) and (earlier if before & DETERMINER else before) & STOP:
            counts[unit, _SINGULAR if after & SINGULAR_VERB else _PLURAL] += 1
        before, earlier = tags[unit], before


def _by_the_lists(units: Units, language: Language) -> np.ndarray:
    tags, index = np.where(units.is_word, CONTENT, 0).astype(np.int32), units.index
    for words, tag in [
        (language.grammar.function_words, 0),
        (language.determiners, DETERMINER),
        (language.prepositions, PREPOSITION),
        (language.genitives, PREPOSITION | GENITIVE),
        (language.determiners & language.prepositions, PREPOSITION | DETERMINER),
        (language.determiners & language.genitives, PREPOSITION | GENITIVE | DETERMINER),
        (language.fillers, FILLER),
        (language.conjunctions, CONJUNCTION),
        (";", SEMICOLON),
        ("([", OPEN),
        (")]", CLOSE),
        ("\"'“”„‘’«»{}*`", QUOTE),  # and the marks of links and emphasis
        (".!?\n。।", STOP),
    ]:
        tags[[index[word] for word in words if word in index]] = tag
    for words, tag in [
        (language.singular_verbs, SINGULAR_VERB),
        (language.plural_verbs, PLURAL_VERB),
        (language.vague, VAGUE),
        (language.grammar.before_head, BEFORE_HEAD | VAGUE),
    ]:
        tags[[index[word] for word in words if word in index]] |= tag
    tags[[unit for unit, name in enumerate(units.names) if name[:1].isnumeric() and is_number(name)]] = NUMBER
    return tags


class Tagging:
    """`tags` and `lemmas`, by unit. Only the units that occur `min_count` times are lemmatised."""

    def __init__(self, units: Units, language: Language, min_count: int) -> None:
        self._units, self._language, self._grammar = units, language, language.grammar
        self._capitalised = np.array([spelling[:1].isupper() for spelling in units.spellings.written])
        self.tags, self.lemmas = _by_the_lists(units, language), np.arange(len(units), dtype=np.int32)
        # Acronyms and listed terms are nouns, and are never the plural of another word.
        own = np.array([*units.listed, *map(units.index.__getitem__, units.spellings.acronyms)], np.int64)
        self._own = own[self.tags[own] & (DETERMINER | PREPOSITION | CONJUNCTION) == 0]
        self.tags[self._own] = CONTENT | NOUN
        self.recount()
        self._words_alone = self._counts[:, [_USES, _ALONE]].copy()
        inflected = self._lemmatise(
            np.flatnonzero((units.counts >= min_count) & (self.tags & (CONTENT | NOUN) == CONTENT))
        )
        noun = self.noun_shares >= np.where(inflected, 3, 1) * _NOUN_SHARE
        noun |= not (language.determiners or language.prepositions)
        if self._grammar.capital_nouns:
            noun = self._has_capital
        content = self.tags & CONTENT > 0
        self.tags[content & noun] |= NOUN
        self.tags[
            content & ~noun & (inflected | (self.lemmas != np.arange(len(units))) & ~self._agreeing)
        ] |= VERB

    def extend(self) -> None:
        """Take in the phrases that have been added to the units, all of which are nouns."""
        added = np.arange(len(self.tags), len(self._units), dtype=np.int32)
        self.tags, self.lemmas = (
            np.append(self.tags, np.full_like(added, CONTENT | NOUN)),
            np.append(self.lemmas, added),
        )

    def _of_heads(self, passage: Passage, by_spelling: np.ndarray) -> np.ndarray:
        places = passage.starts[:-1] if self._grammar.head == "first" else passage.starts[1:] - 1
        return by_spelling.take(passage.tokens.take(places) >> 1)

    def capitals(self, passage: Passage) -> np.ndarray:
        """Which units have a capital on the word at their head's end."""
        return self._of_heads(passage, self._capitalised)

    @cached_property
    def _plural_spellings(self) -> np.ndarray:
        units = np.fromiter(map(self._units.index.__getitem__, self._units.spellings.names), np.int32)
        return self._plurals[units]

    def plurals(self, passage: Passage) -> np.ndarray:
        return self._of_heads(passage, self._plural_spellings)

    def recount(self) -> None:
        """Count the units again, and their surroundings."""
        self._counts = np.zeros((len(self.tags), 7), np.int64)
        for units, capitalised in self._units.map(lambda passage: (passage.units, self.capitals(passage))):
            _count(units, capitalised, self.tags, self._counts)
        self._units.counts = self._counts[:, _USES].copy()

    @property
    def noun_shares(self) -> np.ndarray:
        """The share of a unit's uses as a whole noun phrase; for a word, before phrases were joined.

        A rare word gets the benefit of the doubt, since most rare words are nouns.
        """
        uses, alone = np.concatenate([self._words_alone, self._counts[len(self._words_alone) :, :2]]).T
        shares = ((alone + 0.5) / (uses + 5)).astype(np.float32)
        if self._grammar.capital_nouns:
            shares = np.where(
                self._has_capital[: len(shares)],
                np.maximum(shares, _SURE_SHARE),
                np.minimum(shares, _NOUN_SHARE / 4),
            )
        shares[self._own] = np.maximum(shares[self._own], _SURE_SHARE)
        return shares

    @property
    def _has_capital(self) -> np.ndarray:
        """Mostly, inside a sentence. One that is never there has the benefit of the doubt."""
        return 2 * self._counts[:, _CAPITALISED] >= self._counts[:, _INSIDE]

    @property
    def name_shares(self) -> np.ndarray:
        """The share of a unit's uses in which it has a capital inside a sentence.

        Where all nouns have one, a name is a noun that seldom has a determiner.
        """
        uses, capitals, determined = self._counts[:, [_USES, _CAPITALISED, _DETERMINED]].T
        shares = capitals / np.maximum(1, uses)
        if self._grammar.capital_nouns:
            shares *= np.clip(1.2 - (determined + _NO_NAME) / (uses + 1) / _NO_NAME, 0, 1)
        return shares.astype(np.float32)

    def _singular(self, name: str, base: str | None, is_name: bool, shares: np.ndarray) -> int | None:
        index, grammar = self._units.index, self._grammar
        if name in self._language.not_plurals or not grammar.may_be_plural(name):
            return None
        guesses = grammar.singulars_of(name, base)
        if (
            grammar.agreement
            and base
            and base != name
            and not (base in index and shares[index[base]] >= _NOUN_SHARE)
        ):
            # The dictionary takes *produits* for a verb.
            guesses[-1:-1] = [
                s for s in grammar.stems(name) if s in index and shares[index[s]] >= _SURE_SHARE
            ]
        for unit in (index[guess] for guess in guesses if guess in index and guess != name):
            # *Adams* is no plural, but *CPUs* is.
            if self.tags[unit] & CONTENT and (base or not is_name or self.tags[unit] & NOUN):
                return unit
        return None

    def _lemmatise(self, chosen: np.ndarray) -> np.ndarray:
        """Pool plurals with their singulars. Returns which units are inflected in another way."""
        names, grammar, lemmas, counts = self._units.names, self._grammar, self.lemmas, self._counts
        inflected, is_name, shares = np.zeros(len(lemmas), bool), self.name_shares > 0.5, self.noun_shares
        as_noun, self._agreeing = self._has_capital & grammar.capital_nouns, inflected.copy()
        for unit in chosen.tolist() if grammar.code else []:
            name = names[unit]
            base = grammar.singulars.get(name) or (
                dictionary_form(name, grammar.code, as_noun[unit]) if name.islower() else None
            )
            self._agreeing[unit] = grammar.agreement and grammar.bare(name) == grammar.bare(base or name)
            singular = self._singular(name, base, is_name[unit], shares)
            if singular is not None and as_noun[singular] == as_noun[unit]:
                lemmas[unit] = singular
            elif singular is not None:  # a verb's form, whose lemma is also a noun: *pflanzte*
                inflected[unit] = True
            else:
                inflected[unit] = (
                    base not in (None, name) and not grammar.may_be_plural(name) and not self._agreeing[unit]
                )
        every = np.arange(len(lemmas))
        doubtful = counts[:, _SINGULAR] >= np.maximum(
            _LEAST_SINGULAR, 2 * counts[:, _PLURAL]
        )  # "shingles is"
        doubtful |= (shares >= _SURE_SHARE) & (
            shares[lemmas] < _NOUN_SHARE / 2
        )  # "goods" is a noun, "good" is not
        twice = (lemmas[lemmas] != lemmas) & (counts[:, _USES] >= _NO_SLIP * counts[lemmas, _USES])
        doubtful[lemmas[twice]] = True  # "opera" has a plural of its own, but "womens" is a slip
        for unit in np.flatnonzero(doubtful & (lemmas != every)).tolist():
            if names[unit] not in grammar.singulars:
                lemmas[unit] = unit
        self.lemmas = lemmas[lemmas]
        self._plurals = self.lemmas != every
        return inflected

    def pool(self, pairs: Iterable[tuple[int, int]]) -> None:
        """Make the commoner of each two units the lemma of both."""
        counts, names, lemmas = self._units.counts, self._units.names, self.lemmas

        def root(unit: int) -> int:
            return unit if lemmas[unit] == unit else root(lemmas[unit])

        for pair in pairs:
            rarer, commoner = sorted(map(root, pair), key=lambda unit: (counts[unit], names[unit]))
            lemmas[rarer] = commoner
        while (lemmas[lemmas] != lemmas).any():
            lemmas[:] = lemmas[lemmas]
