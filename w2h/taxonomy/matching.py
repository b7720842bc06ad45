"""When a term of one file is a concept of another. The key decides that, and is never an identity."""

import re
import unicodedata
from collections.abc import Iterable

from w2h.corpus.lexicon import Lexicon
from w2h.hierarchy.concepts import Concept

_SPACING = re.compile(r"(?<=[^\W_])[-_](?=\w)|[\s,;:\"()]+")
_SYMBOL = re.compile(r"[^\w ']")


def key_of(lexicon: Lexicon, term: str) -> str:
    """Capitals, hyphens and plurals make no difference. Symbols do: *CD4+* is not *CD4-*."""
    plain = _SPACING.sub(" ", unicodedata.normalize("NFKC", term).replace("’", "'")).strip() or term
    for form in () if _SYMBOL.search(plain) else (term, plain):
        row, through_head = lexicon.find(form)
        if row >= 0 and not through_head:
            own, lemma = (_SPACING.sub(" ", lexicon.words[at]) for at in (row, lexicon.lemmas[row]))
            return lemma if (" " in lemma) == (" " in own) else own  # an abbreviation is another name
    return plain.casefold() if _SYMBOL.search(plain) else lexicon.singular_form(plain).casefold() or plain


class Index:
    """The concepts that are in use, by their terms, labels and synonyms."""

    def __init__(self, lexicon: Lexicon, concepts: dict[str, Concept]) -> None:
        self._lexicon, self._concepts = lexicon, concepts
        self._by_key: dict[str, list[str]] = {}
        usable = [(term, concept) for term, concept in concepts.items() if concept.usable]
        for term, concept in usable:
            self.add(term, [concept.label])
        labels = set(self._by_key)
        for term, concept in usable:
            for key in {key_of(lexicon, synonym) for synonym in concept.synonyms} - labels:
                self._by_key.setdefault(key, []).append(term)

    def add(self, term: str, labels: Iterable[str]) -> None:
        for label in labels:
            self._by_key.setdefault(key_of(self._lexicon, label), []).append(term)

    def find(self, name: str) -> list[str]:
        """The terms that a name may mean: its own, if it is one exactly."""
        if name in self._concepts and self._concepts[name].usable:
            return [name]
        return self._by_key.get(key_of(self._lexicon, name), [])
