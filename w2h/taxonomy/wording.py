"""What the concepts' own words say: which are named inside a label, a synonym or a definition."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from scipy import sparse

from w2h.corpus.language import head_phrase
from w2h.corpus.lexicon import Lexicon
from w2h.corpus.tokenizer import plain_form
from w2h.hierarchy.concepts import Concept, unqualified

Words = tuple[str, ...]
MATCHES = (
    *("ends it", "longest ending", "letter ending", "letter ending after a word", "letters before it"),
    *(
        "denied",
        "starts it",
        "inside it",
        "ends a synonym",
        "synonym ends it",
        "in its definition",
        "defines it",
    ),
)
_WORD = re.compile(r"[^\W_](?:[^\W_]|['’])*[+#]*")
_DENIALS = frozenset(
    ["non", "not", "no", "un", "in", "im", "ir", "il", "a", "an", "anti", "pseudo", "semi", "dis"]
)
_MAX_WORDS, _SPAN, _DEFINING, _SYNONYMS = 40, 6, 16, 12  # of a text; of a name inside one; of a definition
_LEAST_ENDING = 3  # letters


class Wording:
    def __init__(self, lexicon: Lexicon, concepts: Sequence[Concept]) -> None:
        self._lexicon, self.links = lexicon, {"of", "the"}

        @cache
        def singular(word: str) -> str:
            word = plain_form(word).removesuffix("'s")
            if (row := lexicon.index.get(word)) is not None and " " not in (
                lemma := lexicon.words[lexicon.lemmas[row]]
            ):
                return lemma
            return re.sub("(?<=...[^sui])s$", "", re.sub("(?<=...)ies$", "y", word))

        def words(text: str) -> Words:
            return tuple(map(singular, _WORD.findall(text)[:_MAX_WORDS]))

        self.labels = [words(unqualified(concept.label)) or (concept.label,) for concept in concepts]
        self.synonyms = [[*filter(None, map(words, concept.synonyms[:_SYNONYMS]))] for concept in concepts]
        self.definitions = [words(concept.definition) for concept in concepts]
        self.heads = [self._to_head(label) for label in self.labels]
        self._by_label: dict[Words, list[int]] = defaultdict(list)
        self._by_synonym: dict[Words, list[int]] = defaultdict(list)
        for at, concept in enumerate(concepts):
            for names, table in [([self.labels[at]], self._by_label), (self.synonyms[at], self._by_synonym)]:
                for name in names if concept.usable else ():
                    table[name].append(at)

    def _to_head(self, words: Words) -> Words:
        return tuple(head_phrase(list(words), self._lexicon.function_words))

    def head_word(self, words: Words) -> str:
        return self._to_head(words)[-1]

    def _named(self, words: Words) -> list[int]:
        return self._by_label.get(words, [])[:_SPAN] + self._by_synonym.get(words, [])[:_SPAN]

    def _endings(self, head: Words, whole: Words) -> Iterator[tuple[int, Words]]:
        return ((start, head[start:]) for start in range(head == whole, len(head)))

    def _in_label(self, at: int) -> Iterator[tuple[int, str, float]]:
        label, head, longest = self.labels[at], self.heads[at], True
        for start, ending in self._endings(head, label):
            for other in (found := self._by_label.get(ending, [])[:_SPAN]):
                denied = start > 0 and head[start - 1] in _DENIALS - {"a", "an", "in"}
                yield other, "denied" if denied else "ends it", 1
                yield other, "longest ending", longest and not denied
            longest &= not found
            yield from ((other, "synonym ends it", 1) for other in self._by_synonym.get(ending, [])[:_SPAN])
        for start in range(1, len(head[-1]) - _LEAST_ENDING + 1):
            before = head[-1][:start]
            for other in self._by_label.get((head[-1][start:],), [])[:_SPAN]:
                yield (
                    other,
                    "denied" if before in _DENIALS else "letter ending",
                    min(2, (len(head[-1]) - start) / 4),
                )
                yield other, "letters before it", min(start, 6) / 3
                yield other, "letter ending after a word", start > 2 and before in self._lexicon.index
        for start in range(len(label)):
            for end in range(start + 1, min(len(label), start + _SPAN) + 1):
                for other in self._named(label[start:end]) if end != len(head) else ():
                    yield other, "inside it" if start else "starts it", 1

    def _elsewhere(self, at: int) -> Iterator[tuple[int, str, float]]:
        for synonym in self.synonyms[at]:
            for _, ending in self._endings(self._to_head(synonym), ()):
                yield from (
                    (other, "ends a synonym", 1 / len(self.synonyms[at])) for other in self._named(ending)
                )
        text, reach, order = self.definitions[at], 0, 0
        for start in range(min(len(text), _DEFINING)):
            for end in range(min(len(text), start + _SPAN), start, -1):
                if others := [other for other in self._named(text[start:end]) if other != at]:
                    order += end > reach
                    for other in others:
                        yield other, "in its definition", 1 / (1 + start / 4)
                        yield other, "defines it", (end > reach) / order
                    reach = max(reach, end)

    def rules_out(self, child: int, parent: int) -> bool:
        """No term is a kind of its own denial, of what it denies, or of a phrase that it is the head of."""
        ours, theirs = self.labels[child], self.labels[parent]
        shorter, longer = sorted(map("".join, (ours, theirs)), key=len)
        denied = longer.endswith(shorter) and longer.removesuffix(shorter) in _DENIALS
        return denied or (len(theirs) > len(ours) and self.heads[parent][-len(ours) :] == ours)

    def matches(self, children: np.ndarray) -> dict[str, sparse.csr_array]:
        """For each of MATCHES, its strength by child and by the concept that is named."""
        found: dict[str, list] = {name: [] for name in MATCHES}
        for child in children.tolist():
            for some in (self._in_label(child), self._elsewhere(child)):
                for other, name, strength in some:
                    found[name].append((child, other, strength))
        tables, size = (np.array(rows, float).reshape(-1, 3).T for rows in found.values()), len(self.labels)
        return {
            name: sparse.csr_array(
                (values, (rows.astype(int), columns.astype(int))), (size, size), np.float32
            ).minimum(2)
            for name, (rows, columns, values) in zip(MATCHES, tables, strict=True)
        }
