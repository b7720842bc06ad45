"""A language's Hearst patterns, function words and lemmatiser, from a file like data/english.toml."""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from w2h.corpus.mentions import MAX_PATTERNS
from w2h.errors import InputError
from w2h.files.folders import DATA
from w2h.files.text import StrPath, read_text

_LEAST_STEM = 3  # letters
MAX_WORDINGS = 10_000  # of one pattern
_SLOT = re.compile(r"\{(hypernym|hyponyms?|siblings?)\}")
_LISTS = ("conjunctions", "determiners", "prepositions", "genitives", "fillers", "stop_words")
_OTHER_LISTS = ("singular_verbs", "plural_verbs", "not_plurals", "vague")


@dataclass(frozen=True)
class Pattern:
    """`before {left} between {right}`, where each literal part lists its possible wordings."""

    before: list[tuple[str, ...]]
    left: str
    between: list[tuple[str, ...]]
    right: str


def _wordings(literal: str) -> list[tuple[str, ...]]:
    options = [re.sub(r"\?$", "|", part).split("|") for part in literal.lower().split()]
    if prod(map(len, options)) > MAX_WORDINGS:
        raise ValueError(f"{literal!r} has over {MAX_WORDINGS:,} wordings")
    return [tuple(filter(None, wording)) for wording in product(*options)]


def _pattern(source: str) -> Pattern:
    parts = _SLOT.split(source)
    roles = sorted(slot.removesuffix("s") for slot in parts[1::2])
    if roles not in (["hypernym", "hyponym"], ["sibling", "sibling"]) or parts[4].strip():
        raise ValueError(
            f"{source!r} needs a hyponym and a hypernym slot, or two sibling slots, one at its end"
        )
    pattern = Pattern(_wordings(parts[0]), parts[1], _wordings(parts[2]), parts[3])
    if not all(pattern.between):
        raise ValueError(f"{source!r} needs a word between its slots")
    return pattern


@cache
def _dictionary() -> Any:
    from simplemma.strategies import DictionaryLookupStrategy

    return DictionaryLookupStrategy()


def dictionary_form(word: str, code: str | None) -> str | None:
    """A word's lemma, in the case that it came in; None if the dictionary lacks it."""
    found = _dictionary().get_lemma(word, code) if code and word[:1].isalpha() else None
    return found and (found.lower() if word.islower() else found)


def stems(word: str, endings: dict[str, str]) -> list[str]:
    """What a word that the dictionary lacks would be in the singular, by each plural ending that it has."""
    fitting = (
        ending for ending in endings if word.endswith(ending) and len(word) - len(ending) >= _LEAST_STEM
    )
    return [word.removesuffix(ending) + endings[ending] for ending in fitting]


def head_phrase(words: list[str], barred: frozenset[str]) -> list[str]:
    """The words up to a phrase's head, which comes before the first function word that follows another word.

    "House of cards" is a house.
    """
    ends = (k for k in range(1, len(words)) if words[k] in barred and words[k - 1] not in barred)
    return words[: next(ends, None)]


@dataclass(frozen=True)
class Language:
    code: str | None
    plural: str
    singulars: dict[str, str]
    endings: dict[str, str]
    sources: list[str]
    patterns: list[Pattern]
    conjunctions: frozenset[str]
    determiners: frozenset[str]
    prepositions: frozenset[str]
    genitives: frozenset[str]
    fillers: frozenset[str]
    stop_words: frozenset[str]
    singular_verbs: frozenset[str]
    plural_verbs: frozenset[str]
    not_plurals: frozenset[str]
    vague: frozenset[str]

    @property
    def function_words(self) -> frozenset[str]:
        return frozenset().union(*(getattr(self, name) for name in _LISTS))

    def may_be_plural(self, word: str) -> bool:
        return word in self.singulars or re.search(self.plural, word) is not None

    def describe(self, nouns: Iterable[str] = ()) -> dict[str, Any]:
        """What later stages need, to be stored with a corpus and its models, in which `nouns` are nouns."""
        words = sorted(self.function_words.difference(nouns))
        inflection = {"plural": self.plural, "endings": self.endings}
        return {"code": self.code, **inflection, "patterns": self.sources, "function_words": words}


NO_LANGUAGE = Language(None, "", {}, {}, [], [], *[frozenset[str]()] * len(_LISTS + _OTHER_LISTS))


def load_language(path: StrPath, check: bool = True) -> Language:
    """`en` names the built-in file. `check` loads the lemmatiser, to see that it has the language."""
    file = DATA / "english.toml" if path == "en" else Path(path)
    try:
        table = tomllib.loads("".join(read_text(file)))
        if strange := set(table) - {
            "language",
            "plural",
            "singulars",
            "endings",
            "patterns",
            *_LISTS,
            *_OTHER_LISTS,
        }:
            raise ValueError(f"unknown key {min(strange)!r}")
        sources = table.get("patterns", [])
        if not 0 < len(sources) <= MAX_PATTERNS:
            raise ValueError(f"it needs 1 to {MAX_PATTERNS} patterns")
        code, plural = table.get("language"), re.compile(table.get("plural", "")).pattern
        if check and code is not None:
            dictionary_form("a", code)
        lists = [table.get(name, []) for name in (*_LISTS, *_OTHER_LISTS)]
        words = [frozenset(map(str.lower, item.split() if isinstance(item, str) else item)) for item in lists]
        singulars, patterns = dict(table.get("singulars", {})), list(map(_pattern, sources))
        return Language(code, plural, singulars, dict(table.get("endings", {})), sources, patterns, *words)
    except (ValueError, TypeError, re.error) as error:
        raise InputError(
            f"{file}: {error}; see docs/hypernyms.md for the format of a pattern file"
        ) from error


def function_words(description: dict[str, Any] | None) -> frozenset[str]:
    """Those in a stored description of a language, or else English ones."""
    stored = (description or {}).get("function_words")
    return frozenset(stored or load_language("en", check=False).function_words)


def spelling_variants(code: str | None) -> list[tuple[re.Pattern[str], str]]:
    table = {
        "(?<=.)[ao]e(?=..)|^oe": "e",
        "(?<=..)our(?=$|s$|[a-z]{2})": "or",
        "(?<=..[iy])s(?=e$|ed$|er$|ing$|ation)": "z",
        "(?<=..[tb])re$": "er",
        "sulph": "sulf",
        "(?<=..)ogue$": "og",
    }
    return [(re.compile(form), other) for form, other in table.items()]
