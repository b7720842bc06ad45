"""What every format is read into, and what is handed to it for writing."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from w2h.files.text import StrPath

Link = tuple[str, str]  # a child and a parent
# What a format may be unable to hold.
IDS, SYNONYMS, DEFINITIONS, DEPRECATION = "IDs", "synonyms", "definitions", "which concepts are deprecated"
EVERYTHING = (IDS, SYNONYMS, DEFINITIONS, DEPRECATION)
_CONTROL = re.compile(r"[\0-\x1f\x7f\ufffe\uffff]")


def tidy(label: str) -> str:
    """On one line, with single spaces."""
    return (
        label.strip()
        if label.isprintable() and "  " not in label
        else " ".join(_CONTROL.sub(" ", label).split())
    )


def tidied(labels: list[str]) -> list[str]:
    """The same for many that have been stripped, which is quick if all are tidy."""
    return labels if (whole := "|".join(labels)) == tidy(whole) else list(map(tidy, labels))


def unqualified(label: str) -> str:
    """*bank (finance)* is a bank."""
    return re.sub(r"(?<=\S) +(\([^()]*\)|\[[^\[\]]*\])", "", label) if "(" in label or "[" in label else label


@dataclass(slots=True)
class Concept:
    label: str
    id: str | None = None  # its identity in the file that it was read from; where that has no IDs, its label
    synonyms: tuple[str, ...] = ()
    definition: str = ""
    deprecated: bool = False
    foreign: bool = False  # it has no label in the model's language, so no term matches it

    @property
    def usable(self) -> bool:
        return not (self.deprecated or self.foreign)


@dataclass(slots=True)
class Edge:
    hyponym: str
    hypernym: str
    score: float = 1.0
    kept: bool = False  # it comes from the hierarchy that was extended
    reasons: Sequence[str] = ()
    sentences: Sequence[str] = ()  # of the corpus
    alternatives: dict[str, float] = field(default_factory=dict)  # the next best parents

    @property
    def evidence(self) -> list[str]:
        return [*self.sentences, *self.reasons]

    def described(self) -> dict[str, Any]:
        names = ("hyponym", "hypernym", "score", "kept", "evidence", "alternatives")
        return {name: getattr(self, name) for name in names}


class Proposal(NamedTuple):
    """A place for a term, which a person may choose."""

    concept: str
    chance: float  # that it is the very parent or, if `same`, another name for the term
    score: float  # that the edge would be true: it is the parent or an ancestor
    same: bool = False
    reasons: Sequence[str] = ()
    sentences: Sequence[str] = ()


class Decision(NamedTuple):
    """What a person said of a term. One that names no concept leaves it out."""

    parents: tuple[str, ...] = ()
    same_as: str | None = None
    top: bool = False  # it is a concept with no parent
    skip: bool = False  # or else none of the proposals is right


class Changes(NamedTuple):
    """How a hierarchy differs from a document, by the document's identities."""

    concepts: dict[str, Concept]  # all of them
    new: list[str]
    added: dict[Link, Edge]
    removed: set[Link]
    synonyms: dict[str, tuple[str, ...]]  # those that the document's own concepts have gained

    @property
    def new_names(self) -> dict[str, tuple[str, ...]]:
        """Those, and the synonyms of the new concepts."""
        return self.synonyms | {key: names for key in self.new if (names := self.concepts[key].synonyms)}


class Target(NamedTuple):
    form: str
    container: str = ""  # csv, tsv or xlsx; or ttl, nt or rdf
    escape: bool = True  # it is a file, whose cells a spreadsheet must not run


class Document:
    """A file as it was read, which can be written again with changes. A new file is an empty one."""

    form: str
    holds: Collection[str] = ()
    path: StrPath | None = None
    container, encoding = "", "utf-8"
    more = ""  # what else the file has, which no other format would keep
    takes_synonyms = True
    is_draft = False  # w2h's own table, which keeps its unplaced terms for the next run

    def __init__(self) -> None:
        self.concepts: dict[str, Concept] = {}  # by identity
        self.links: dict[Link, None] = {}
        self.taken: set[str] = set()  # further IDs that the file uses

    def link(self, links: Collection[Link]) -> None:
        """Keep these links. An end that the file does not describe is known only by its ID."""
        self.links = dict.fromkeys(link for link in links if link[0] != link[1])
        for key in sorted({key for link in self.links for key in link} - self.concepts.keys()):
            self.concepts[key] = Concept(key, key, foreign=True)

    def adopted(self, identifier: str) -> str:
        """An ID from another format, as this one would have it."""
        return identifier

    def id_start(self, prefix: str) -> str:
        """How IDs start under the user's --id-prefix."""
        return prefix

    def first_id(self) -> str:
        """An example of the IDs of a new file, for a concept labelled *a b*."""
        return "0"

    def written(self, changes: Changes, target: Target) -> bytes:
        raise NotImplementedError
