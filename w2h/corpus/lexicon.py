"""What a corpus or a model knows of its words besides their vectors, and how a query finds its word.

A word's row is its index in the vocabulary, and in every array that has an entry for each word. A term is
what a user asks about: a word or a phrase, in any spelling.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import repeat
from typing import NamedTuple

import numpy as np
lazy from rapidfuzz import distance, process

from w2h.corpus.grammar import Grammar, LanguageDescription, dictionary_form
from w2h.corpus.language import stored_grammar
from w2h.corpus.mentions import Capitals, Mined, Quotes, pack_pairs
from w2h.corpus.tokenizer import TOKENIZERS, is_number, normalise
from w2h.errors import InputError, UnknownWordError, check_choice
from w2h.io.folders import Folder, Part, require_keys, stored
from w2h.io.outputs import Draft
from w2h.matrices import summed_runs
lazy from w2h.io.pairs import Pairs
lazy from w2h.io.tables import is_missing

UNKNOWN = -1  # the row of a term that the vocabulary lacks
_MAX_QUERY_WORDS = 32  # a longer term is not looked up by its other forms or by its head
_MAX_EDITS = 2  # between a term and a word that is suggested for it
_DOT_OR_INNER_SIGN = re.compile(r"\.|[+#](?![+#]*\s*$)")


class TermRows(NamedTuple):
    """The result of looking up some terms. Each array has an entry for each term."""

    rows: np.ndarray  # or UNKNOWN
    through_head: np.ndarray  # whether the term is an unknown phrase that got its head's row
    terms: np.ndarray  # as they were given

    @property
    def is_whole(self) -> np.ndarray:
        """Which terms have a row of their own."""
        return (self.rows >= 0) & ~self.through_head

    def distinct(self) -> tuple[list[str], np.ndarray]:
        """Return the terms with the repeats left out, and each term's index there.

        Terms that have the same row of their own are repeats. Rows compare much faster than strings.
        """
        keys = self.rows.copy()
        others = np.flatnonzero(~self.is_whole)
        numbers: dict[str, int] = {}
        keys[others] = [-1 - numbers.setdefault(term, len(numbers)) for term in self.terms[others]]
        _, firsts, indexes = np.unique(keys, return_index=True, return_inverse=True)
        return self.terms[firsts].tolist(), indexes


def known_pairs(hyponyms: TermRows, hypernyms: TermRows) -> np.ndarray:
    """Return which pairs can be scored: both terms have a row, and the hypernym's is its own.

    A head can stand for a hyponym, since a *tabby cat* is whatever a *cat* is. It cannot stand for a
    hypernym, since a *mammal* need not be a *marine mammal*.
    """
    return (hyponyms.rows >= 0) & hypernyms.is_whole


class Origin(NamedTuple):
    """A corpus folder that a model was trained on, and that holds its sentences."""

    fingerprint: str
    path: str | None  # None if it was not recorded


class _Counts(Part):
    counts: np.ndarray = stored("counts")


def format_vocabulary(words: list[str], counts: np.ndarray | None) -> bytes:
    """Return a vocabulary file. Each line has a word and, if there are counts, a space and its count."""
    lines = words if counts is None else map("{} {}".format, words, counts.tolist(), strict=True)
    return "\n".join([*lines, ""]).encode()


@dataclass(eq=False)
class Lexicon:
    """A vocabulary, with its language and with what was mined from its corpus."""

    vocabulary: bytes  # as `format_vocabulary` gives it, and parsed on first use
    counts: np.ndarray | None = None  # imported vectors have none
    tokenizer: str = "whitespace"
    language: LanguageDescription | None = None
    mined: Mined | None = None
    quotes: Quotes | None = None
    capitals: Capitals | None = None
    symbols: bool = True  # whether a word may hold a dot or end in a sign, as Node.js and C++ do
    origins: tuple[Origin, ...] = ()

    # Reading and writing.

    @classmethod
    def from_folder(cls, folder: Folder, tokenizer: str | None = None) -> Lexicon:
        """Return the lexicon of a corpus or model folder. `tokenizer` overrides the one that it records."""
        meta = folder.meta
        lexicon = cls(
            mined=Mined.from_folder(folder),
            vocabulary=folder.vocabulary,
            counts=folder.get("counts"),
            tokenizer=tokenizer or meta["tokenizer"],
            language=meta["language"],
            origins=tuple(Origin(*origin) for origin in meta.get("origins", ())),
            quotes=Quotes.from_folder(folder),
            capitals=Capitals.from_folder(folder),
            symbols=meta["symbols"],
        )
        check_choice("its tokeniser", lexicon.tokenizer, TOKENIZERS)
        if lexicon.mined or lexicon.language:
            require_keys(lexicon.language or {}, "code", "plural", "patterns", "function_words")
        return lexicon

    def in_memory(self) -> Lexicon:
        """Return a copy that keeps no file open, so that its folder can be replaced."""
        without_caches = replace(self)
        return deepcopy(without_caches)

    def add_to(self, draft: Draft) -> None:
        """Write the lexicon into a new folder."""
        draft.add_vocabulary(self.vocabulary)
        counts = None if self.counts is None else _Counts(counts=self.counts)
        draft.add(counts, self.mined, self.quotes, self.capitals)
        draft.meta |= {"tokenizer": self.tokenizer, "symbols": self.symbols, "language": self.language}
        if self.origins:
            draft.meta["origins"] = self.origins

    # The words and their language.

    @cached_property
    def words(self) -> list[str]:
        line_end = "\n" if self.counts is None else " [0-9]+\n"
        return re.split(line_end, self.vocabulary.decode())[:-1]

    @cached_property
    def index(self) -> dict[str, int]:
        """Each word's row."""
        return dict(zip(self.words, range(len(self.words)), strict=True))

    def __len__(self) -> int:
        return len(self.words)

    @property
    def language_code(self) -> str | None:
        return self.language.get("code") if self.language else None

    @property
    def label_language(self) -> str:
        """The code of the language in which to read a multilingual vocabulary's labels."""
        return self.language_code or "en"

    @cached_property
    def grammar(self) -> Grammar:
        return stored_grammar(self.language)

    @property
    def function_words(self) -> frozenset[str]:
        return self.grammar.function_words

    def may_offer(self, rows: np.ndarray) -> np.ndarray:
        """Return which of these rows a search may return: lemmas that are not numbers or function words."""
        words = map(self.words.__getitem__, rows.tolist())
        if self.tokenizer == "whitespace":  # it does not fold case, so *The* is a function word too
            words = map(str.lower, words)
        function_words = self.function_words
        is_content = [
            (word[0].isalpha() or not is_number(word)) and word not in function_words for word in words
        ]
        is_lemma = self.lemmas[rows] == rows
        return np.array(is_content, bool) & is_lemma

    @cached_property
    def offered(self) -> np.ndarray:
        """For every row, whether a search may return it."""
        return self.may_offer(np.arange(len(self)))

    # Lemmas. A lemma's forms are the words that share its vector, such as *cat* and *cats*.

    @cached_property
    def lemmas(self) -> np.ndarray:
        """For every word, the row of its lemma."""
        return self.mined.lemmas if self.mined else np.arange(len(self))

    @cached_property
    def lemma_counts(self) -> np.ndarray:
        """For every lemma, the summed count of its forms. Any other row has 0."""
        return np.bincount(self.lemmas, self.counts, len(self.lemmas))

    @cached_property
    def form_shares(self) -> np.ndarray:
        """For every word, its weight in its lemma's vector. It grows as the square root of the count."""
        assert self.counts is not None
        weights = np.sqrt(self.counts)
        lemma_totals = np.bincount(self.lemmas, weights)
        return (weights / lemma_totals[self.lemmas]).astype(np.float32)

    @cached_property
    def _rows_by_lemma(self) -> tuple[np.ndarray, np.ndarray]:
        """All rows, sorted by their lemma; and where each lemma's start."""
        sizes = np.bincount(self.lemmas, minlength=len(self.lemmas))
        return np.argsort(self.lemmas, kind="stable"), np.append(0, sizes.cumsum())

    def forms(self, lemmas: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the rows of these lemmas' forms, one lemma after another; and where each lemma's start."""
        rows, starts = self._rows_by_lemma
        sizes = starts[lemmas + 1] - starts[lemmas]
        offsets = sizes.cumsum() - sizes
        indexes = np.repeat(starts[lemmas] - offsets, sizes) + np.arange(sizes.sum())
        return rows[indexes], offsets

    def pooled(self, values_at: Callable[[np.ndarray], np.ndarray], lemmas: np.ndarray) -> np.ndarray:
        """Return the weighted mean of each lemma's forms' vectors, with shape (lemmas, dim).

        `values_at` gives the vectors of some rows.
        """
        forms, offsets = self.forms(lemmas)
        return summed_runs(values_at(forms) * self.form_shares[forms, None], offsets)

    # Looking up one term.

    def find(self, term: str) -> tuple[int, bool]:
        """Return a term's row or UNKNOWN, and whether it is an unknown phrase that got its head's row.

        The term is tried as it is written, then normalised, then in its other forms. Last come the shorter
        phrases that have the same head, down to the head word alone.
        """
        if term in self.index:
            return self.index[term], False
        if not isinstance(term, str):
            raise InputError(f"a word must be a string, not {term!r:.60}")
        if self.tokenizer == "words" and not self.symbols:
            term = _DOT_OR_INNER_SIGN.sub(" ", term)
        if term.strip() in self.index:
            return self.index[term.strip()], False
        words = self._plain_words(term)
        row = self._row_of_name(self.grammar.joined(words))
        if row != UNKNOWN or not 1 < len(words) <= _MAX_QUERY_WORDS:
            return row, False
        for shorter_name in self.grammar.core_names(words):
            row = self._row_of_name(shorter_name)
            if row != UNKNOWN:
                return row, True
        return UNKNOWN, False

    def __contains__(self, term: str) -> bool:
        """Return whether the vocabulary has the whole term, and not only its head."""
        row, through_head = self.find(term)
        return row != UNKNOWN and not through_head

    def row(self, term: str) -> int:
        """Return a term's row, or its head's. Raise UnknownWordError if it has neither."""
        row, _ = self.find(term)
        if row == UNKNOWN:
            raise self.unknown_word_error(term)
        return row

    def hypernym_row(self, term: str) -> int:
        """Return a term's own row. Raise UnknownWordError if it has none, even if its head is known."""
        row, through_head = self.find(term)
        if row == UNKNOWN:
            raise self.unknown_word_error(term)
        if through_head:
            remedy = f"ask about {self.words[row]!r}, or list it in build-vocab `terms=` and train again"
            raise UnknownWordError(f"{term!r} is not in the vocabulary; {remedy}")
        return row

    def singular_form(self, term: str) -> str:
        """Return an unknown term as the vocabulary would spell it, with a phrase's head in the singular."""
        words = self._plain_words(term)[:_MAX_QUERY_WORDS]
        if len(words) > 1:
            head = self.grammar.head_at(words)
            row = self._row_of_name(words[head])
            if row != UNKNOWN:
                words[head] = self.words[self.lemmas[row]]
        return self.grammar.joined(words)

    def _plain_words(self, term: str) -> list[str]:
        """Return a term's normalised words, less an elided word at its start: *L'érable* is *érable*."""
        words = self.grammar.split(normalise(self.grammar.folded(term), self.tokenizer))
        if len(words) > 1 and words[0] in self.grammar.elisions:
            return words[1:]
        return words

    def _row_of_name(self, name: str) -> int:
        """Return the row of a normalised term, or of another spelling or form of it; or UNKNOWN."""
        for spelling in (name, name.replace(" ", "_"), name.replace("_", " ")):
            if spelling in self.index:
                return self.index[spelling]
        if not unicodedata.is_normalized("NFC", name):  # the whitespace tokeniser leaves accents apart
            return self._row_of_name(unicodedata.normalize("NFC", name))
        if self.counts is None and name != name.lower():  # imported vectors may have had their case folded
            return self._row_of_name(name.lower())
        if self.language_code and 0 < len(name.split()) <= _MAX_QUERY_WORDS:
            return self._row_of_inflection(name)
        return UNKNOWN

    def _row_of_inflection(self, name: str) -> int:
        """Return the row of the first inflection of a name that the vocabulary has, or UNKNOWN."""
        for form in self._inflections(name):
            if form in self.index:
                return self.index[form]
            if form in self._rows_by_lower_case:
                return self._rows_by_lower_case[form]
        if self.grammar.agreement and " " in name:
            for form in self._inflections(name):
                bare_form = self._without_agreement(form)
                if bare_form in self._rows_by_bare_phrase:
                    return self._rows_by_bare_phrase[bare_form]
        return UNKNOWN

    def _inflections(self, name: str) -> Iterator[str]:
        """Yield a name as it is, and with its head in the singular.

        A phrase also comes with its head in the plural, and with its first word's possessive added or
        removed.
        """
        grammar = self.grammar
        words = grammar.split(name)
        head_index = grammar.head_at(words)
        head = words[head_index]

        head_forms = [head]
        if re.search(grammar.plural, head):
            lemma = dictionary_form(head, grammar.code, grammar.capital_nouns)
            head_forms += grammar.singulars_of(head, lemma)
        if len(words) > 1:
            for plural, singular in grammar.ending_pairs:
                if head.endswith(singular):
                    head_forms.append(head.removesuffix(singular) + plural)

        beginnings = [words[:head_index]]
        if head_index > 0:
            first = words[0]
            possessive = grammar.possessive
            toggled = first.removesuffix(possessive) if first.endswith(possessive) else first + possessive
            beginnings.append([toggled, *words[1:head_index]])

        for beginning in beginnings:
            for head_form in head_forms:
                yield grammar.joined([*beginning, head_form, *words[head_index + 1 :]])

    def _without_agreement(self, phrase: str) -> str:
        """Return a phrase without the endings by which its words agree in gender, number and case."""
        return " ".join(map(self.grammar.bare, phrase.split()))

    @cached_property
    def _rows_by_lower_case(self) -> dict[str, int]:
        """The rows of the words and phrases that keep an acronym's capitals, by their lower case."""
        if self.tokenizer != "words" or not self.capitals:
            return {}
        return {word.lower(): row for row, word in enumerate(self.words) if word != word.lower()}

    @cached_property
    def _rows_by_bare_phrase(self) -> dict[str, int]:
        """The rows of the phrases, by their form without agreement. Of several, the commonest wins."""
        rows: dict[str, int] = {}
        for row, word in enumerate(self.words):
            if " " in word:
                rows.setdefault(self._without_agreement(word), row)
        return rows

    # Looking up many terms.

    def phrase_heads(self) -> dict[int, int]:
        """Return, by the row of each phrase, that of its head word: *dog* for *guide dog*.

        A phrase whose head has no row is left out.
        """
        heads = {}
        for row, name in enumerate(self.words):
            if " " in name:
                words = self.grammar.split(name)
                head = words[self.grammar.head_at(words)]
                if head in self.index:
                    heads[row] = self.index[head]
        return heads

    def find_all(self, terms: Iterable[str]) -> TermRows:
        """Return what `find` gives for each term. A missing value, such as NaN, is an unknown term."""
        if hasattr(terms, "columns") or not isinstance(terms, Iterable):
            raise InputError(f"expected words, such as a list or a column, not a {type(terms).__name__}")
        terms = ["" if type(term) is not str and is_missing(term) else term for term in terms]
        rows = np.fromiter(map(self.index.get, terms, repeat(UNKNOWN)), np.int64, len(terms))
        through_head = np.zeros(len(terms), bool)
        find = cache(self.find)
        for index in np.flatnonzero(rows == UNKNOWN).tolist():
            rows[index], through_head[index] = find(terms[index])
        return TermRows(rows, through_head, np.fromiter(terms, object, len(terms)))

    def known_lemmas(self, pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
        """Return the lemmas' rows of the pairs that can be scored, shape (n, 2); and those pairs' indexes."""
        hyponyms = self.find_all(pairs.hyponyms)
        hypernyms = self.find_all(pairs.hypernyms)
        known = np.flatnonzero(known_pairs(hyponyms, hypernyms))
        rows = np.stack([hyponyms.rows[known], hypernyms.rows[known]], axis=1)
        return self.lemmas[rows], known

    def _not_verbatim(self, terms: Iterable[str]) -> list[str]:
        """Return the distinct terms that the vocabulary does not have exactly as they are written."""
        return [term for term in dict.fromkeys(terms) if term not in self.index]

    def unscorable_terms(self, pairs: Pairs) -> list[str]:
        """Return the distinct terms that leave some of the pairs without a score."""
        hyponyms = [term for term in self._not_verbatim(pairs.hyponyms) if self.find(term)[0] == UNKNOWN]
        hypernyms = [term for term in self._not_verbatim(pairs.hypernyms) if term not in self]
        return list(dict.fromkeys(hyponyms + hypernyms))

    def heads(self, terms: Iterable[str]) -> dict[str, str]:
        """Return the terms that are scored through their head, each with that head."""
        heads = {}
        for term in self._not_verbatim(terms):
            row, through_head = self.find(term)
            if through_head:
                heads[term] = self.words[row]
        return heads

    # Unknown terms.

    def unknown_word_error(self, term: str) -> UnknownWordError:
        """Return the error for an unknown term. Its suggestions are sought only if its message is read."""
        return UnknownWordError(f"{term!r} is not in the vocabulary; ", partial(self._advice, term))

    def _advice(self, term: str) -> str:
        suggestions = self.suggestions(term)
        if suggestions:
            return f"did you mean {', '.join(suggestions)}?"
        return "it may be too rare in the corpus"

    def suggestions(self, term: str, top: int = 3) -> list[str]:
        """Return the words spelt most like a term. Of those equally close, the commonest come first."""
        name = normalise(term, self.tokenizer)
        matches = process.extract(
            name, self.words, scorer=distance.OSA.distance, limit=top, score_cutoff=_MAX_EDITS
        )
        return [word for word, _, _ in matches]

    # Mined pairs.

    @property
    def mined_pairs(self) -> int:
        """The number of distinct pairs that patterns joined."""
        return self.mined.pair_count if self.mined else 0

    def pair(self, hyponym: str, hypernym: str) -> int:
        """Return the packed pair of two terms' lemmas, under which their mentions are stored."""
        return int(pack_pairs(self.lemmas[self.row(hyponym)], self.lemmas[self.row(hypernym)]))

    def mentions_of(self, hyponym: str, hypernym: str) -> Counter[str]:
        """Return how often each pattern joined two terms."""
        counts: Counter[str] = Counter()
        if self.mined and self.language:
            mentions = self.mined.mentions_of(self.pair(hyponym, hypernym))
            for pattern, times in zip(mentions.pattern, mentions.times.tolist(), strict=True):
                counts[self.language["patterns"][pattern]] += times
        return counts
