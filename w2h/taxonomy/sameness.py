"""Which new terms may be other names of a concept: abbreviations, other spellings, other orders of words."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from w2h.hierarchy.concepts import Concept, unqualified
from w2h.taxonomy.scene import Scene
from w2h.taxonomy.wording import Words

_SURE, _SLIP, _REORDERED = 0.9, 0.4, 0.1  # the chances of a variant, a typing slip, and a new head
_SHORT = re.compile(r"(?=.*[A-Z].*[A-Z])[A-Za-z]{2,8}")
_ACCENTS = re.compile("[\u0300-\u036f'’]")
_LETTERS = 15  # that initials are in effect drawn from
_PRIOR = 0.4  # the odds that an abbreviation's long form is among the concepts
_ALIKE, _UNLIKE = 0.5, 0.3  # cosines that confirm an abbreviation, and that refute it
_LEAST_SLIP, _MOST = 6, 5  # letters of a word; concepts with one key


class Twin(NamedTuple):
    concept: int
    chance: float
    reason: str


def _one_short(word: str) -> set[str]:
    return {word, *(word[:at] + word[at + 1 :] for at in range(1, len(word)))}


class Sameness:
    def __init__(self, scene: Scene, concepts: Sequence[Concept]) -> None:
        self._scene, self._concepts, self._lexicon = scene, concepts, scene.model.lexicon
        self._labels, self._barred = scene.wording.labels, self._lexicon.function_words
        respelt = self._lexicon.grammar.respelt
        self._plain = plain = cache(
            lambda word: _ACCENTS.sub("", unicodedata.normalize("NFKD", respelt(word)))
        )
        usable = [at for at, concept in enumerate(concepts) if concept.usable]
        names = [(at, name) for at in usable for name in (self._labels[at], *scene.wording.synonyms[at])]
        self._by_spelling = self._table(names, lambda name: ["".join(map(plain, name))])
        self._by_words = self._table(names, lambda name: [self._bag(name)])
        self._by_initials = self._table(names, self._initials)
        self._by_letters = defaultdict[str, list[int]](list)
        for at in usable:
            if short := self._abbreviation(at):
                self._by_letters[short].append(at)
        self._by_row = defaultdict[int, list[int]](list)
        for at in (at for at in usable if scene.seen[at]):
            self._by_row[scene.rows[at]].append(at)
        self._lengths = Counter(map(len, self._by_initials))
        self._by_slip: dict[str, list[str]] = defaultdict(list)
        for word in dict.fromkeys(
            word for at in usable for word in self._labels[at] if len(word) >= _LEAST_SLIP
        ):
            for key in _one_short(word):
                self._by_slip[key].append(word)

    @staticmethod
    def _table(names: list[tuple[int, Words]], keys_of: Callable[[Words], list[str]]) -> dict[str, list[int]]:
        found: dict[str, list[int]] = defaultdict(list)
        for at, name in names:
            for key in keys_of(name):
                if found[key][-1:] != [at]:
                    found[key].append(at)
        return found

    def _bag(self, name: Words) -> str:
        """Of the function words, only those that merely link two nouns are left out."""
        return " ".join(sorted(self._plain(word) for word in name if word not in self._lexicon.grammar.links))

    def _initials(self, name: Words) -> list[str]:
        ways = (name, [word for word in name if word not in self._barred])
        return list({"".join(word[0] for word in way) for way in ways if len(way) > 1})

    def _abbreviation(self, at: int) -> str:
        """Its letters, if it is one: by its own capitals, or by those that the corpus gives it."""
        label, capitals = unqualified(self._concepts[at].label).replace(".", ""), self._lexicon.capitals
        if _SHORT.fullmatch(label):
            return label.removesuffix("s").lower()
        row = self._lexicon.index.get(label.lower(), -1)
        return label.lower() if row >= 0 and capitals and capitals.acronyms[row] else ""

    def _of_initials(self, at: int, others: list[int], letters: str) -> Iterator[Twin]:
        """Short initials often agree by chance, and then the corpus knows better."""
        scene, by_chance = self._scene, (self._lengths[len(letters)] + 30) / _LETTERS ** len(letters)
        for other in others[: 4 * _MOST]:
            chance = _SURE * _PRIOR / (_PRIOR + by_chance) / len(others)
            if (cosine := scene.cosine(at, other)) is not None:
                chance = _SURE if cosine > _ALIKE else chance if cosine > _UNLIKE else chance / 4
            yield Twin(other, chance, "the one is the other's initials")

    def _mended(self, label: Words) -> Iterator[Words]:
        """With a word that the corpus lacks changed to one that is a letter away."""
        for k, word in enumerate(label):
            if len(word) >= _LEAST_SLIP and word.isalpha() and word not in self._lexicon.index:
                near = {other for key in _one_short(word) for other in self._by_slip.get(key, ())[:_MOST]}
                yield from ((*label[:k], other, *label[k + 1 :]) for other in sorted(near - {word}))

    def _twins(self, at: int) -> Iterator[Twin]:
        label, heads = self._labels[at], self._scene.wording.heads
        for other in self._by_spelling.get("".join(map(self._plain, label)), ())[:_MOST]:
            yield Twin(other, _SURE, "it is another spelling")
        for other in self._by_words.get(self._bag(label), ())[:_MOST]:
            chance = _SURE if self._plain(heads[at]) == self._plain(heads[other]) else _REORDERED
            yield Twin(other, chance, "it has the same words")
        for mended in self._mended(label):
            for other in self._by_spelling.get("".join(map(self._plain, mended)), ())[:_MOST]:
                yield Twin(other, _SLIP, "it differs by one letter")
        for other in self._by_row.get(self._scene.rows[at], ())[:_MOST] if self._scene.seen[at] else ():
            yield Twin(other, _SURE, "the corpus defines the one as the other")
        if short := self._abbreviation(at):
            yield from self._of_initials(at, self._by_initials.get(short, []), short)
        for letters in self._initials(label):
            yield from self._of_initials(at, self._by_letters.get(letters, []), letters)

    def _marks(self, at: int) -> list[str]:
        """What tells concepts apart though their words are the same: *CD4-*, *age < 18*, *bank (river)*."""
        label = self._concepts[at].label
        return re.findall(
            r"[^\w\s,.'’\u0300-\u036f-]|-(?!\w)|\d+(?:\.\d+)?|(?<=\()[^()]*[a-z]{2}[^()]*", label
        )

    def twin(self, at: int, new: set[int]) -> Twin | None:
        """The likeliest. Of two new terms, an abbreviation gives way to its long form, or else the later."""

        def gives_way(other: int) -> bool:
            return other not in new or (bool(self._abbreviation(at)), at) > (
                bool(self._abbreviation(other)),
                other,
            )

        found = [one for one in self._twins(at) if one.concept != at and gives_way(one.concept)]
        found = [
            one
            if self._marks(at) == self._marks(one.concept)
            else one._replace(chance=min(one.chance, _REORDERED))
            for one in found
        ]
        if not found:
            return None
        first = max(found, key=lambda one: one.chance)
        rivals = {one.concept for one in found if one.chance == first.chance and one.concept not in new}
        return first._replace(chance=first.chance / max(1, len(rivals)))
