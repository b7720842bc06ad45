"""Reading a hierarchy or a list of terms, from a file or from Python objects."""

import re
from collections.abc import Iterable, Mapping, Sized
from os import PathLike
from pathlib import Path
from typing import cast

lazy import networkx as nx
lazy import pandas as pd

from w2h.errors import InputError, SettingsError
from w2h.formats.concepts import Concept, tidy, unqualified
from w2h.formats.document import Document, ReadOptions
from w2h.formats.json_file import Json
from w2h.formats.layouts import headed_layout, named_layout, parse_columns, unheaded_layout
from w2h.formats.lines import Outline, read_lines
from w2h.formats.obo import Obo
from w2h.io.headers import role_of
from w2h.io.outputs import format_of
from w2h.io.tables import WORKBOOK_START, Table, filled, is_missing, is_term_header, tables_in
from w2h.io.terms import terms_in
from w2h.io.text import StrPath
from w2h.io.textfile import TextFile, read_whole
from w2h.machine import without_garbage_collection
lazy from w2h.formats.rdf import Rdf

type HierarchySource = StrPath | pd.DataFrame | pd.Series | nx.DiGraph | Iterable[tuple[str, str | None]]
type TermSource = StrPath | pd.DataFrame | Iterable[str] | Mapping[str, str]

RDF_SYNTAXES = frozendict(
    {".ttl": "ttl", ".skos": "ttl", ".n3": "ttl", ".nt": "nt", ".rdf": "rdf", ".xml": "rdf", ".owl": "rdf"}
)
_OPENINGS = frozendict(
    rdf=r"<\?xml|<!DOCTYPE|<!--|<(\w+:)?RDF\s",
    ttl=r"@prefix\s|@base\s|@version\s|PREFIX \S*:|BASE <|VERSION \"",
    nt=r"<\w+:\S+> +<\w+:\S+> ",
    obo=r"format-version:|\[Term\]\s+\w+:",
    json=r'\{\s*"',
)
_OTHER_OWL = re.compile(r"<Ontology\s|^Prefix\(|^Ontology[(:]", re.MULTILINE)


def _text_document(file: TextFile, language: str) -> Document | None:
    """Return the file by how it opens, or else by its name; or None if it is a table or a list."""
    ending = format_of(Path(file.path))
    start = re.sub(r"\A(\s*[#!].*\n)*\s*", "", file.text[:20_000])
    form = next((form for form, opening in _OPENINGS.items() if re.match(opening, start)), None)
    if form is None or (form, ending) == ("nt", ".ttl"):
        form = RDF_SYNTAXES.get(ending, ending[1:])
    if _OTHER_OWL.search(start[:2000]) and "<rdf:RDF" not in start:
        raise InputError(f"{file.path}: OWL in a syntax that is not RDF; save it as RDF/XML or Turtle")
    if form in RDF_SYNTAXES.values():
        return Rdf.read(file, form, language)
    if form == "obo":
        return Obo(file)
    if form == "json" and start[:1] == "{":
        return Json(file)
    return None if form in ("csv", "tsv", "json") else read_lines(file)


def _chosen_sheet(tables: list[Table], options: ReadOptions) -> Document | Table:
    """Return the one sheet that has a hierarchy's header; or else the longest, as a table."""
    named = parse_columns(options.columns) if options.columns else []
    titles = [table.worksheet.title for table in tables if table.worksheet]
    sheets = [name for role, name in named if role == "sheet"]
    columns = [(role, name) for role, name in named if role != "sheet"]
    for title in sheets:
        if title not in titles:
            raise SettingsError(
                f"{tables[0].name} has no sheet {title!r}; its sheets are {', '.join(titles) or 'none'}"
            )
        tables = [tables[titles.index(title)]]
    longest = max(tables, key=lambda table: len(table.rows))
    if columns:
        return named_layout(longest, columns, options.language)
    documents = {}  # by the index of their sheet
    for index, table in enumerate(tables):
        if document := headed_layout(table, options.language):
            documents[index] = document
    candidates = [index for index, document in documents.items() if document.links]
    if not candidates:
        candidates = [index for index, document in documents.items() if document.concepts or len(tables) == 1]
    if len(candidates) > 1:
        names = [titles[index] for index in candidates]
        raise InputError(
            f"{longest.name}: the sheets {', '.join(names)} each hold a vocabulary; "
            f'keep one, or choose that of `extend=` with `columns=` "sheet={names[0]}"'
        )
    return documents[candidates[0]] if candidates else longest


def _parse(path: StrPath, data: bytes, options: ReadOptions) -> Document | Table:
    """Return the document in a file's bytes, or a table if no header says what its columns are."""
    if data.startswith(WORKBOOK_START):
        return _chosen_sheet(tables_in(path, data), options)
    file = TextFile.decode(path, data, options.encoding)
    document = None if options.columns else _text_document(file, options.language)
    if document:
        return document
    return _chosen_sheet([Table.from_text(file)], options)


def _unheaded(table: Table, options: ReadOptions) -> Document:
    """Return the hierarchy in a table that has no known header.

    Text with no delimiter is pairs if most lines have two or three words, and otherwise a flat list.
    """
    is_plain_text = table.file and not table.delimiter and format_of(Path(table.name)) not in (".csv", ".tsv")
    if table.file and is_plain_text and table.rows and not is_term_header(table.rows[0][0]):
        widths = [len(row[filled(row)[0]].split()) for row in table.rows]
        if not options.ordered and (2 * widths.count(1) >= len(widths) or max(widths) > 3):
            return Outline(table.file)
        table = table.split_at_spaces()
        if document := headed_layout(table, options.language):
            return document
    return unheaded_layout(table, options)


def parse_hierarchy(path: StrPath, data: bytes, options: ReadOptions) -> Document:
    """Return the hierarchy in the bytes of a file."""
    parsed = _parse(path, data, options)
    document = _unheaded(parsed, options) if isinstance(parsed, Table) else parsed
    document.path = path
    document.options = options
    return document


def _graph_rows(graph: nx.DiGraph) -> list[tuple[object, ...]]:
    """Return a header and a row for each edge. Of obonet's edges, only `is_a` counts."""
    if not graph.is_directed():
        raise InputError("the graph has no direction; give a DiGraph with edges from hyponym to hypernym")
    edges = []
    for child, parent, *key in graph.edges:  # only a multigraph's edges have keys
        if not key or key[0] == "is_a" or isinstance(key[0], int):
            edges.append((child, parent))
    children = {child for child, _ in edges}
    edges += [(node, None) for node in graph if node not in children]
    labels = {node: data.get("label", data.get("name")) for node, data in graph.nodes(data=True)}
    if all(labels.values()):
        return [("id", "parent id", "name"), *((child, parent, labels[child]) for child, parent in edges)]
    return [("child", "parent"), *edges]


def _is_pair(value: object) -> bool:
    """Return whether a value has two items in order, and neither is a collection."""
    if isinstance(value, str | bytes | Mapping | set) or not isinstance(value, Sized) or len(value) != 2:
        return False
    ends = cast(Iterable[object], value)
    return not any(isinstance(end, Iterable) and not isinstance(end, str) for end in ends)


def _table_of(source: object) -> Table:
    """Return a graph, a DataFrame or pairs as a table. A Series may hold parents, indexed by child."""
    if hasattr(source, "is_directed"):
        return Table.from_values("the graph", _graph_rows(source))
    if hasattr(source, "columns"):
        return Table.from_frame(source)
    items: Iterable = [source]
    if isinstance(source, Iterable) and not isinstance(source, Mapping | bytes):
        items = source
    if hasattr(source, "dropna") and isinstance(items, pd.Series) and items.index.inferred_type == "string":
        items = items.items()
    pairs = [pair for pair in items if not is_missing(pair)]
    for pair in pairs:
        if not _is_pair(pair):
            raise InputError(f"expected a file or pairs of (hyponym, hypernym), not {pair!r:.60}")
    return Table.from_values("the pairs", [("child", "parent"), *pairs])


def read_hierarchy(source: HierarchySource, options: ReadOptions) -> Document:
    """Return the hierarchy in a file, a DataFrame, a graph or pairs."""
    if isinstance(source, str | PathLike):
        return parse_hierarchy(source, read_whole(source), options)
    parsed = _chosen_sheet([_table_of(source)], options)
    return unheaded_layout(parsed, options) if isinstance(parsed, Table) else parsed


def _listed_concepts(source: object) -> list[Concept]:
    """Return a concept for each term of an iterable, or of a mapping from terms to definitions."""
    if not isinstance(source, Iterable) or isinstance(source, bytes):
        raise InputError(f"expected a file, a DataFrame or a list of terms, not {source!r:.60}")
    concepts = []
    for term in source:
        definition = source[term] if isinstance(source, Mapping) else None
        for text in (term, definition):
            if not (isinstance(text, str) or is_missing(text)):
                raise InputError(f"a term or its definition must be a string, not {text!r:.60}")
        if isinstance(term, str) and tidy(term):
            definition = tidy(definition) if isinstance(definition, str) else ""
            concepts.append(Concept(tidy(term), definition=definition))
    return concepts


def _terms_of_series(series: pd.Series) -> Iterable[str] | Mapping[str, str]:
    """Return a Series as terms, or as definitions by term. If its index is text, its name must say which."""
    role = role_of(str(series.name))
    if series.index.inferred_type != "string" or role in ("name", "label", "child"):
        return series
    if role == "definition":
        return series.to_dict()
    raise InputError("cannot tell whether the Series or its index holds the terms; give a list or a dict")


@without_garbage_collection()
def read_concepts(source: TermSource, options: ReadOptions) -> list[Concept]:
    """Return the terms of a list, or the concepts of a hierarchy that are in use."""
    if isinstance(source, str | PathLike):
        parsed = _parse(source, read_whole(source), options)
    elif hasattr(source, "columns"):
        parsed = _chosen_sheet([Table.from_frame(source)], options)
    elif hasattr(source, "dropna") and isinstance(source, pd.Series):
        return _listed_concepts(_terms_of_series(source))
    else:
        return _listed_concepts(getattr(source, "concepts", source))
    if isinstance(parsed, Table):
        try:
            return [
                Concept(tidy(term), definition=tidy(listed.definition), count=listed.uses)
                for term, listed in terms_in(parsed).items()
                if tidy(term)
            ]
        except InputError:
            is_surely_parted = parsed.delimiter == "\t" or not parsed.file  # a comma may be part of a term
            if not is_surely_parted or len(parsed.rows) < 2 or len(filled(parsed.rows[-1])) < 2:
                raise
            parsed = unheaded_layout(parsed, options._replace(ordered=True))
    return [concept for concept in parsed.concepts.values() if concept.usable]


def read_terms(source: TermSource, language: str = "en", encoding: str | None = None) -> list[str]:
    """Return the distinct labels and synonyms as text would have them. A hierarchy's lose any qualifier."""
    terms: list[str] = []
    for concept in read_concepts(source, ReadOptions(language, encoding)):
        names = [concept.label, *concept.other_names]
        terms += map(unqualified, names) if concept.id else names
    return list(dict.fromkeys(filter(None, terms)))
