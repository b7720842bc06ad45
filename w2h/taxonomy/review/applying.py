"""What a person's decisions do to a graph. They are final."""

from collections.abc import Collection
from dataclasses import replace

from w2h.errors import InputError, some
from w2h.formats.concepts import Edge
from w2h.machine import notices
from w2h.taxonomy.graph import Graph
from w2h.taxonomy.matching import Index
from w2h.taxonomy.proposals import OUTCOME, Decision, SheetRow
from w2h.taxonomy.review.decisions import DecisionReader

_DECIDED = "decided in review"
_UNDO = "extend the file as it was before"


def _final_concept(graph: Graph, concept: str, row: SheetRow) -> str:
    """Return the concept at the end of a chain of `same as` decisions, which may be the concept itself."""
    chain = [concept]
    decision = graph.decisions.get(concept)
    while decision and decision.same_as:
        if decision.same_as in chain:
            names = " and ".join(map(repr, chain))
            raise InputError(f"{row.where}: {names} would each be a synonym; give one a parent")
        chain.append(decision.same_as)
        decision = graph.decisions.get(decision.same_as)
    final = chain[-1]
    if decision and decision.skip and final in graph.unplaced:
        skipping_row = graph.rows[final]
        raise InputError(f"{row.where}: {final!r} is skipped in {skipping_row.where}; change one of the two")
    return final


def _set_parents(graph: Graph) -> None:
    """Give each term the parents that were decided, in place of any that it has."""
    decided = {}
    for term, decision in graph.decisions.items():
        if decision.parents or decision.top:
            decided[term] = [_final_concept(graph, parent, graph.rows[term]) for parent in decision.parents]
            graph.concepts[term] = replace(graph.concepts[term], is_top=decision.top)
    kept = []
    moved = []
    for edge in graph.edges:
        if edge.hyponym not in decided or edge.hypernym in decided[edge.hyponym]:
            kept.append(edge)
        else:
            moved.append(edge.hyponym)
    if moved:
        notices.warning(f"Changed the parents, as decided, of: {some(moved)}")
    kept_links = {(edge.hyponym, edge.hypernym) for edge in kept}
    links = dict.fromkeys((term, parent) for term, parents in decided.items() for parent in parents)
    graph.edges = kept + [Edge(*link, reasons=[_DECIDED]) for link in links if link not in kept_links]
    if cycle := graph.cycle():
        where = next(graph.rows[term].where for term in cycle if term in graph.decisions)
        raise InputError(f"{where}: makes the cycle {' → '.join(cycle)}; change a decision in it")


def _check_changes_nothing(
    graph: Graph, name: str, terms: list[str], decision: Decision, row: SheetRow
) -> None:
    """Refuse a decision that would change one of `terms`, which its `name` matches only inexactly.

    A concept moves only if it is named exactly: *turkey* under *country* need not mean *Turkeys*.
    """
    parents = graph.parents()
    for term in terms:
        is_as_decided = set(decision.parents) == set(parents[term]) and not decision.same_as
        if decision.leaves_out or decision.same_as == term or is_as_decided:
            return
    if name in graph.concepts[terms[0]].other_names:
        raise InputError(f"{row.where}: {name!r} is already a synonym of {terms[0]!r}; {_UNDO}")
    raise InputError(
        f"{row.where}: the vocabulary has {name!r} as {' or '.join(map(repr, terms))}; "
        "write that as the term to move it, "
        f"or add a qualifier to make a new concept, as in '{name} (other)'"
    )


def apply_decisions(graph: Graph, index: Index, rows: dict[str, SheetRow], settled: Collection[str]) -> None:
    """Give the decided terms their parents, or make them synonyms, as the rows say.

    Every decided term must be in the graph already. The `settled` ones had a place before this run.
    """
    reader = DecisionReader(graph, index)
    graph.rows = dict(rows)
    not_deleted = []
    for name, decision in reader.decisions(rows).items():
        row = rows[name]
        terms = index.same(name)
        term = terms[0]
        if term != name and (term in settled or decision.same_as == term):
            _check_changes_nothing(graph, name, terms, decision, row)
            continue
        if decision.same_as and term in settled:
            raise InputError(f"{row.where}: {term!r} is already a concept, and w2h deletes none; {_UNDO}")
        if graph.decisions.get(term, decision) != decision:
            raise InputError(
                f"{row.where}: {term!r} is decided otherwise in {graph.rows[term].where}; "
                "clear one of the two"
            )
        if decision.leaves_out and term in settled:
            not_deleted.append(term)
            continue
        graph.decisions[term] = decision
        graph.proposals[term] = reader.proposals(row)
        graph.rows[term] = graph.rows.pop(name)
    if not_deleted:
        notices.warning(f"w2h deletes no concept, so these stay in the vocabulary: {some(not_deleted)}")
    if graph.decisions:
        _set_parents(graph)
    for term, decision in graph.decisions.items():
        if decision.same_as:
            graph.merge(term, _final_concept(graph, term, graph.rows[term]))


def _changed_outcomes(graph: Graph) -> list[str]:
    """Return `term (its new place)` for each undecided row whose term is not where the sheet shows it."""
    outcomes = graph.outcomes()
    changed = []
    for term, row in graph.rows.items():
        if term in outcomes and not row.decision:
            shown = row.cells.get(OUTCOME)
            if shown and shown != outcomes[term]:
                changed.append(f"{term} ({outcomes[term]})")
    return changed


def _parentless_new_terms(graph: Graph) -> list[str]:
    """Return the new terms that decisions name as a parent or a synonym, and that have no parent."""
    names: list[str] = []
    for decision in graph.decisions.values():
        names += decision.parents
        if decision.same_as:
            names.append(decision.same_as)
    parents = graph.parents()
    parentless = []
    for term in dict.fromkeys(graph.merged.get(name, name) for name in names):
        concept = graph.concepts[term]
        if concept.id is None and not concept.is_top and not parents[term]:
            parentless.append(term)
    return parentless


def note_surprises(graph: Graph) -> None:
    """Warn of results that a person who has filled in a sheet would not expect."""
    if changed := _changed_outcomes(graph):
        notices.warning(f"w2h's choice for these open rows is no longer the sheet's: {some(changed, 30)}")
    if graph.is_draft:
        return
    if tops := _parentless_new_terms(graph):
        notices.warning(f"Added at the top, since decisions need them and they found no parent: {some(tops)}")
