"""What a person's decisions mean, and what they do to a taxonomy. They are final."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from os import PathLike
from typing import Any

from w2h.errors import InputError, some
from w2h.files.tables import read_number
from w2h.hierarchy.concepts import Decision, Edge, Proposal, tidy
from w2h.hierarchy.review import NONE, PROPOSALS, SAME_AS, SKIP, SheetRow, read_sheets
from w2h.hierarchy.taxonomy import Taxonomy
from w2h.machine import notices
from w2h.taxonomy.matching import Index

_UNDO = "extend the file as it was before"
DECIDED = "decided in review"
# A spreadsheet may turn "1,3" into the number 1.3.
_NUMBERS = re.compile(r"\d(?:(?:[\s,;|+&.]|and)+\d)*[.,;]?")
_SAME_AS = re.compile(r"same[ _-]?as\b:? *(.*)", re.IGNORECASE)
_PARTINGS = (r"\|", "[|;]", "[|;,]", r"[|;,+&]|\band\b")  # tried in turn


def read_decisions(source: Any) -> dict[str, SheetRow]:
    """From a sheet, several sheets, or a mapping from terms to decisions."""
    if not isinstance(source, Mapping):
        return read_sheets([source] if isinstance(source, str | PathLike) else source or ())
    rows = {}
    for term, said in source.items():
        text = said if isinstance(said, str | int) else " | ".join(map(_quoted, said or ()))
        rows[tidy(term)] = SheetRow(
            f"the decision on {term!r}", {"term": tidy(term), "decision": tidy(str(text))}
        )
    return rows


def _quoted(label: str) -> str:
    return '"' + label.replace('"', '""') + '"'


class _Slip(Exception):
    pass


class _Reader:
    """Finds the concepts that a decision names."""

    def __init__(self, taxonomy: Taxonomy, index: Index) -> None:
        self._taxonomy, self._index = taxonomy, index

    @cached_property
    def _by_id(self) -> dict[str, list[str]]:
        """By each whole ID, and by its last part."""
        found: dict[str, list[str]] = {}
        for term, key in self._taxonomy.identifiers.items():
            last = re.sub(".*[/#]", "", key)
            for name in {key, last, last.replace("_", ":")}:
                found.setdefault(name, []).append(term)
        return found

    def _find(self, name: str) -> list[str]:
        if quoted := re.fullmatch('"(.*)"', name):
            return self._index.find(name if name in self._taxonomy.concepts else quoted[1].replace('""', '"'))
        if name in self._taxonomy.concepts:
            return self._index.find(name) or [name]
        key = re.sub(r"(?i)^id[: ] *|^<|>$", "", name)
        by_id = self._by_id.get(key) or self._by_id.get(key.partition(":")[2] * (":/" not in key))
        return by_id or self._index.find(name)

    def _concept(self, name: str) -> str:
        from rapidfuzz import fuzz, process, utils

        concepts = self._taxonomy.concepts
        if not (found := self._find(name)):
            labels = [NONE, SKIP, *(term for term, concept in concepts.items() if concept.usable)]
            nearest = process.extractOne(name, labels, scorer=fuzz.ratio, processor=utils.default_process)
            hint = (
                "part numbers with semicolons"
                if re.match(r"[\d\W]+$|\d+-", name)
                else nearest and f"did you mean {nearest[0]!r}?"
            )
            raise _Slip(f"no concept is called {name!r}; {hint}")
        if len(found) > 1:
            raise _Slip(f"{name!r} may be {' or '.join(map(repr, found[:5]))}; write one of those, or an ID")
        if concepts[found[0]].deprecated:
            raise _Slip(f"{found[0]!r} is deprecated; choose another")
        return found[0]

    def offered(self, cell: str) -> tuple[str, bool]:
        """The concept in a `parent` cell, and whether it is offered as the same."""
        same = cell.startswith(SAME_AS) and cell not in self._taxonomy.concepts
        return cell.removeprefix(SAME_AS * same), same

    def _choice(self, part: str, row: SheetRow) -> tuple[str, bool]:
        if re.fullmatch(f"[1-{PROPOSALS}]", part):
            if not (cell := row.offered[int(part) - 1]):
                raise _Slip(f"there is no parent {part}; choose another, or write a concept's label")
            name, same = self.offered(cell)
            return self._concept(_quoted(name) if name not in self._taxonomy.concepts else name), same
        if (found := _SAME_AS.fullmatch(part)) and part not in self._taxonomy.concepts:
            return self._choice(found[1], row)[0], True
        if part.isdigit() and not self._find(part):
            raise _Slip(f"{part} is no proposal and no ID; write a number from 1 to {PROPOSALS}")
        return self._concept(part), False

    def _choices(self, text: str, row: SheetRow) -> list[tuple[str, bool]]:
        """The whole cell, if it names a concept; or else its parts."""
        if _NUMBERS.fullmatch(text) and not (len(text) > 1 and self._find(text) and not text.endswith(".")):
            return [self._choice(digit, row) for digit in re.findall(r"\d", text)]
        slips = []
        for parting in ("$", *_PARTINGS):
            parts = re.findall(rf' *("(?:[^"]|"")*"(?= *(?:{parting}|$))|.+?) *(?:{parting}|$)', text)
            try:
                return [self._choice(part, row) for part in parts]
            except _Slip as slip:
                slips.append((sum(bool(self._find(part)) or part.isdigit() for part in parts), slip))
        raise max(slips, key=lambda both: both[0])[1]

    def decision(self, row: SheetRow) -> Decision:
        if (word := row.decision.lower().rstrip(".")) in (SKIP, NONE, "none") and not (
            word == "none" and self._find(word)
        ):
            return Decision(skip=word == SKIP)
        choices = list(dict.fromkeys(self._choices(row.decision, row)))
        if not any(same for _, same in choices):
            return Decision(tuple(concept for concept, _ in choices))
        if len(choices) > 1:
            raise _Slip(f"a term that is the {SAME_AS}a concept takes nothing more; keep one choice")
        return Decision(same_as=choices[0][0])

    def proposals(self, row: SheetRow) -> list[Proposal]:
        """Those that the person saw."""
        found = []
        for k, cell in enumerate(row.offered, 1):
            chance, (name, same) = read_number(row.cells.get(f"score {k}", "")) or 0.0, self.offered(cell)
            found += [Proposal(name, chance, chance, same)] * bool(cell)
        return found


def merge(taxonomy: Taxonomy, term: str, into: str) -> None:
    """Make a new term, which no edge names, a synonym."""
    new, old = taxonomy.concepts.pop(term), taxonomy.concepts[into]
    names = tuple(dict.fromkeys([*old.synonyms, new.label, *new.synonyms]))
    taxonomy.concepts[into], taxonomy.merged[term] = replace(old, synonyms=names), into


def _final(taxonomy: Taxonomy, concept: str, row: SheetRow) -> str:
    """The concept itself, or the one that it was decided to be the same as."""
    met = [concept]
    while (decision := taxonomy.decisions.get(met[-1])) and decision.same_as:
        if decision.same_as in met:
            raise InputError(
                f"{row.where}: {' and '.join(map(repr, met))} would each be a synonym; give one a parent"
            )
        met.append(decision.same_as)
    if decision and decision.skip and met[-1] in taxonomy.unplaced:
        raise InputError(
            f"{row.where}: {met[-1]!r} is skipped in {taxonomy.rows[met[-1]].where}; change one of the two"
        )
    return met[-1]


def _check_acyclic(taxonomy: Taxonomy) -> None:
    import networkx as nx

    if not nx.is_directed_acyclic_graph(graph := taxonomy.graph):
        cycle = [first for first, _ in nx.find_cycle(graph)]
        where = next(taxonomy.rows[term].where for term in cycle if term in taxonomy.decisions)
        raise InputError(
            f"{where}: makes the cycle {' → '.join([*cycle, cycle[0]])}; change a decision in it"
        )


def _hang(taxonomy: Taxonomy) -> None:
    """A term that the hierarchy already has is moved, if that was decided."""
    parents = {
        term: [_final(taxonomy, parent, taxonomy.rows[term]) for parent in decision.parents]
        for term, decision in taxonomy.decisions.items()
        if decision.parents
    }
    kept = [edge for edge in taxonomy.edges if edge.hypernym in parents.get(edge.hyponym, [edge.hypernym])]
    had = {(edge.hyponym, edge.hypernym) for edge in kept}
    if moved := [edge.hyponym for edge in taxonomy.edges if (edge.hyponym, edge.hypernym) not in had]:
        notices.warning(f"Moved from their places, as decided: {some(moved)}")
    links = dict.fromkeys((term, parent) for term, above in parents.items() for parent in above)
    taxonomy.edges = kept + [Edge(*link, reasons=[DECIDED]) for link in links if link not in had]
    _check_acyclic(taxonomy)


def apply_decisions(taxonomy: Taxonomy, index: Index, rows: dict[str, SheetRow]) -> None:
    """Every decided term is in the taxonomy by now, as a concept or a synonym."""
    reader, loose, taxonomy.rows = _Reader(taxonomy, index), set(taxonomy.unplaced), dict(rows)
    for name, row in ((name, row) for name, row in rows.items() if row.decision):
        try:
            decision, term = reader.decision(row), index.find(name)[0]
        except _Slip as slip:
            raise InputError(f"{row.where}: {slip}") from None
        if term != name and (decision.same_as == term or name in taxonomy.concepts[term].synonyms):
            if decision.same_as != term and (decision.parents or decision.same_as):
                raise InputError(f"{row.where}: {name!r} is already a synonym of {term!r}; {_UNDO}")
            continue
        if decision.same_as and term not in loose:
            raise InputError(f"{row.where}: {term!r} is already a concept, and w2h deletes none; {_UNDO}")
        taxonomy.decisions[term], taxonomy.proposals[term] = decision, reader.proposals(row)
        taxonomy.rows[term] = taxonomy.rows.pop(name)
    if taxonomy.decisions:
        _hang(taxonomy)
    for term, decision in taxonomy.decisions.items():
        if decision.same_as:
            merge(taxonomy, term, _final(taxonomy, term, taxonomy.rows[term]))
