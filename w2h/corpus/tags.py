"""What each unit can be in a pattern, and its lemma, found without a tagger.

The corpus says which words are nouns: those that often stand alone after a determiner or a preposition.
"""

from collections.abc import Iterable

import numpy as np

from w2h.corpus.language import Language, dictionary_form, stems
from w2h.corpus.tokenizer import is_number
from w2h.corpus.units import Passage, Units
from w2h.native.jit import jit

# A unit's tags, as bits.
CONTENT, NOUN, VERB, DETERMINER, PREPOSITION, GENITIVE, FILLER = (1 << bit for bit in range(7))
CONJUNCTION, SEMICOLON, OPEN, CLOSE, QUOTE, STOP, NUMBER = (1 << bit for bit in range(7, 14))
SINGULAR_VERB, PLURAL_VERB, VAGUE = (1 << bit for bit in range(14, 17))

_USES, _ALONE, _CAPITALISED, _SINGULAR, _PLURAL = range(5)  # what is counted of each unit
_NOUN_SHARE = 0.035  # of a word's uses, at least, are as a whole noun phrase
_SURE_SHARE = 0.1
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
        if after & (SINGULAR_VERB | PLURAL_VERB) and (earlier if before & DETERMINER else before) & STOP:
            counts[unit, _SINGULAR if after & SINGULAR_VERB else _PLURAL] += 1
        before, earlier = tags[unit], before


def _by_the_lists(units: Units, language: Language) -> np.ndarray:
    tags, index = np.where(units.is_word, CONTENT, 0).astype(np.int32), units.index
    for words, tag in [
        (language.function_words, 0),
        (language.determiners, DETERMINER),
        (language.prepositions, PREPOSITION),
        (language.genitives, PREPOSITION | GENITIVE),
        (language.fillers, FILLER),
        (language.conjunctions, CONJUNCTION),
        (";", SEMICOLON),
        ("([", OPEN),
        (")]", CLOSE),
        ("\"'“”‘’«»{}*`", QUOTE),  # and the marks of links and emphasis
        (".!?\n。।", STOP),
    ]:
        tags[[index[word] for word in words if word in index]] = tag
    for words, tag in [
        (language.singular_verbs, SINGULAR_VERB),
        (language.plural_verbs, PLURAL_VERB),
        (language.vague, VAGUE),
    ]:
        tags[[index[word] for word in words if word in index]] |= tag
    tags[[unit for unit, name in enumerate(units.names) if name[:1].isnumeric() and is_number(name)]] = NUMBER
    return tags


class Tagging:
    """`tags` and `lemmas`, by unit. Only the units that occur `min_count` times are lemmatised."""

    def __init__(self, units: Units, language: Language, min_count: int) -> None:
        self._units, self._language = units, language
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
        content = self.tags & CONTENT > 0
        self.tags[content & noun] |= NOUN
        self.tags[content & ~noun & (inflected | (self.lemmas != np.arange(len(units))))] |= VERB

    def extend(self) -> None:
        """Take in the phrases that have been added to the units, all of which are nouns."""
        added = np.arange(len(self.tags), len(self._units), dtype=np.int32)
        self.tags, self.lemmas = (
            np.append(self.tags, np.full_like(added, CONTENT | NOUN)),
            np.append(self.lemmas, added),
        )

    def capitals(self, passage: Passage) -> np.ndarray:
        """Which units have a capital on their last word."""
        return self._capitalised.take(passage.tokens.take(passage.starts[1:] - 1) >> 1)

    def recount(self) -> None:
        """Count the units again, and their surroundings."""
        self._counts = np.zeros((len(self.tags), 5), np.int64)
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
        shares[self._own] = np.maximum(shares[self._own], _SURE_SHARE)
        return shares

    @property
    def name_shares(self) -> np.ndarray:
        """The share of a unit's uses in which its last word has a capital inside a sentence."""
        return (self._counts[:, _CAPITALISED] / np.maximum(1, self._counts[:, _USES])).astype(np.float32)

    def _singular(self, name: str, base: str | None, is_name: bool) -> int | None:
        index, language = self._units.index, self._language
        if name in language.not_plurals or not language.may_be_plural(name):
            return None
        guesses = stems(name, language.endings) if base is None else [base]
        for unit in (index[guess] for guess in guesses if guess in index and guess != name):
            # *Adams* is no plural, but *CPUs* is.
            if self.tags[unit] & CONTENT and (base or not is_name or self.tags[unit] & NOUN):
                return unit
        return None

    def _lemmatise(self, chosen: np.ndarray) -> np.ndarray:
        """Pool plurals with their singulars. Returns which units are inflected in another way."""
        names, language, lemmas, counts = self._units.names, self._language, self.lemmas, self._counts
        inflected, is_name = np.zeros(len(lemmas), bool), self.name_shares > 0.5
        for unit in chosen.tolist() if language.code else []:
            name = names[unit]
            base = language.singulars.get(name) or (
                dictionary_form(name, language.code) if name.islower() else None
            )
            if (singular := self._singular(name, base, is_name[unit])) is not None:
                lemmas[unit] = singular
            else:
                inflected[unit] = base not in (None, name) and not language.may_be_plural(name)
        every, shares = np.arange(len(lemmas)), self.noun_shares
        doubtful = counts[:, _SINGULAR] >= np.maximum(
            _LEAST_SINGULAR, 2 * counts[:, _PLURAL]
        )  # "shingles is"
        doubtful |= (shares >= _SURE_SHARE) & (
            shares[lemmas] < _NOUN_SHARE / 2
        )  # "goods" is a noun, "good" is not
        twice = (lemmas[lemmas] != lemmas) & (counts[:, _USES] >= _NO_SLIP * counts[lemmas, _USES])
        doubtful[lemmas[twice]] = True  # "opera" has a plural of its own, but "womens" is a slip
        for unit in np.flatnonzero(doubtful & (lemmas != every)).tolist():
            if names[unit] not in language.singulars:
                lemmas[unit] = unit
        self.lemmas = lemmas[lemmas]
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
