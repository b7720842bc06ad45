"""Writing a hierarchy: as changes to the file that it came from, or to an empty file of another format.

A file is read back before it is put in place, and is refused unless it holds just what it should.
"""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from w2h.errors import InputError, OutputError, some
from w2h.formats.document import PARTS, Changes, Document, ReadOptions, Target
from w2h.formats.level_table import LevelTable
from w2h.formats.lines import Outline, PathLines
from w2h.formats.obo import Obo
from w2h.formats.parent_rows import ParentTable
from w2h.formats.parent_table import DRAFT_HEADER
from w2h.formats.reading import parse_hierarchy
from w2h.io.textfile import TextFile
from w2h.machine import notices, without_garbage_collection
from w2h.taxonomy.changes import changes_to, difference
from w2h.taxonomy.drawings import DRAWINGS
from w2h.taxonomy.graph import Graph
from w2h.taxonomy.targets import DISPLAY_ONLY, RDF, TEXTS
lazy from w2h.formats.rdf import Rdf

_ID_HEADER = ("id", "label", "parent id", "synonyms", "definition", "deprecated")


def _blank(target: Target, language: str | None) -> Document:
    """Return an empty document in the target's format."""
    match target.form:
        case "skos" | "owl":
            return Rdf.blank(target.form, target.container, language)
        case "paths":
            return PathLines(TextFile())
        case "outline":
            return Outline(TextFile())
        case "levels":
            return LevelTable.blank()
        case "obo":
            return Obo()
    return ParentTable.blank(*(_ID_HEADER if target.form == "ids" else DRAFT_HEADER))


def _document(graph: Graph, target: Target) -> Document:
    """Return the document to change: the graph's source if that has the target's form, or a blank one."""
    source = graph.source
    if not source or source.form != target.form:
        return _blank(target, graph.language)
    # Scripts read a table of edges on standard output, so there it always has w2h's own columns.
    if target.form == "edges" and not (target.is_file and source.path):
        return _blank(target, graph.language)
    return source


def _check_decisions_fit(graph: Graph, document: Document, changes: Changes) -> None:
    """Refuse a decision that the file has no way to state."""
    remedy = "change the decision, or write a format that can, such as .ttl"
    for term, decision in graph.decisions.items():
        if decision.same_as and "synonyms" not in document.holds:
            raise OutputError(f"{graph.rows[term].where}: the output cannot hold a synonym; {remedy}")
        if document.max_parents and len(decision.parents) > document.max_parents:
            raise OutputError(f"{graph.rows[term].where}: the output cannot hold a second parent; {remedy}")
    if document.max_parents == 0 and changes.added:
        notices.warning(f"{document.path} is a flat list, so the new terms are added without their parents.")


def _lost_in_conversion(graph: Graph, source: Document, holds: Collection[str]) -> list[str]:
    """Return, in words, what the source has that a format with only the parts `holds` cannot keep."""
    lost = []
    for part, wording in PARTS.items():
        is_dropped = part in source.holds and part not in holds
        if is_dropped and any(getattr(concept, part) for concept in graph.concepts.values()):
            lost.append(wording)
    if source.extras:
        lost.append(source.extras)
    return lost


def _note_omissions(graph: Graph, target: Target, holds: Collection[str], is_source: bool) -> None:
    """Warn of what the output cannot hold. `is_source` says that it is the extended file with changes."""
    if graph.merged and "synonyms" not in holds:
        named = some(f"{term} ({concept})" for term, concept in graph.merged.items())
        notices.warning(f"The output cannot hold synonyms, so it lacks: {named}")
    source = graph.source
    if not source or (target.form in DISPLAY_ONLY and not target.is_file):
        return
    omitted = []
    if not is_source:
        omitted = _lost_in_conversion(graph, source, holds)
    elif target.container != source.container and source.container == "xlsx":
        omitted = ["its formats, formulas and other sheets"]
    elif target.container != source.container and target.form in RDF:
        omitted = ["its comments and layout"]
    if omitted:
        name = source.path or "the hierarchy"
        notices.warning(f"The output cannot hold these of {name}: {', '.join(omitted)}.")


def _verify(out: Path, data: bytes, document: Document, changes: Changes, language: str | None) -> None:
    """Refuse `data` unless, read back as the next run would read it, it is the document with the changes."""
    options = document.options if document.path else ReadOptions(language or "en")
    options = options._replace(encoding=options.encoding and document.encoding)
    try:
        fault = difference(document, changes, parse_hierarchy(out, data, options))
    except InputError as error:
        fault = f"be refused ({error})"
    if fault:
        raise OutputError(
            f"{out}: not written, since when read back it would {fault}; "
            "make that change in your own editor, or write another format, such as .ttl"
        )


@without_garbage_collection()
def file_bytes(
    graph: Graph, out: Path | None, target: Target, sentences: bool, id_prefix: str | None = None
) -> bytes:
    """Return the graph in the target's format. If it is for a file, `out`, it is read back and checked.

    It quotes the corpus only with `sentences`.
    """
    if not sentences:
        edges = [replace(edge, sentences=()) if edge.sentences else edge for edge in graph.edges]
        graph = replace(graph, edges=edges)
    is_converted = not graph.source or graph.source.form != target.form
    if is_converted and target.form in (*TEXTS, "levels"):
        graph.check_acyclic()  # these forms go down from the top terms
    if target.form in DRAWINGS:
        holds = {"json": PARTS, "tree": ["synonyms"] if graph.merged else [], "dot": []}[target.form]
        _note_omissions(graph, target, holds, is_source=False)
        return (DRAWINGS[target.form](graph) + "\n").encode()
    document = _document(graph, target)
    changes = changes_to(document, graph, id_prefix)
    _check_decisions_fit(graph, document, changes)
    data = document.write(changes, target)
    if out and changes.concepts:
        _verify(out, data, document, changes, graph.language)
    _note_omissions(graph, target, document.holds, document is graph.source)
    return data


def printable(graph: Graph, target: Target, sentences: bool, id_prefix: str | None = None) -> str:
    """Return the graph as text for the screen, where a tree always quotes the corpus."""
    data = file_bytes(graph, None, target, sentences or target.form == "tree", id_prefix)
    source = graph.source
    if not source or source.container != target.container or target.form in DRAWINGS:
        return data.decode("utf-8")
    is_source = _document(graph, target) is source
    return data.decode(source.encoding if is_source else "utf-8")
