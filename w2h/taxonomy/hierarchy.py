"""A hierarchy of terms: reading one, writing it in each format, and measuring it against another."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any
from urllib.parse import quote

import networkx as nx

from w2h.corpus.tokenizer import normalise
from w2h.errors import InputError, SettingsError, check_choice, require
from w2h.files.outputs import COMPRESSED
from w2h.files.tables import format_tsv, read_pairs
from w2h.files.text import StrPath, open_bytes

FORMATS = ("tree", "tsv", "json", "dot", "skos")
_RDF = dict.fromkeys([".ttl", ".skos", ".n3"], "turtle") | dict.fromkeys([".rdf", ".xml", ".owl"], "xml")
_RDF[".nt"] = "nt"
_NAMESPACE = "urn:w2h:"


@dataclass
class Edge:
    hyponym: str
    hypernym: str
    score: float
    kept: bool = False  # it comes from the hierarchy that was extended
    reasons: list[str] = field(default_factory=list)
    sentences: list[str] = field(default_factory=list)  # of the corpus
    alternatives: dict[str, float] = field(default_factory=dict)  # the next best parents

    @property
    def evidence(self) -> list[str]:
        return self.sentences + self.reasons

    def described(self) -> dict[str, Any]:
        names = ("hyponym", "hypernym", "score", "kept", "evidence", "alternatives")
        return {name: getattr(self, name) for name in names}


def format_for(form: str | None, out: Path | None) -> str:
    """The format that was asked for, or else the one that the output's name implies."""
    suffixes = [s for s in map(str.lower, out.suffixes if out else []) if s not in COMPRESSED]
    suffix = "".join(suffixes[-1:])
    named = suffix[1:] if suffix[1:] in FORMATS else "tree"
    form = form or ("skos" if _RDF.get(suffix) == "turtle" else named)
    check_choice("--format", form, FORMATS)
    if form == "skos":
        require("rdflib", "SKOS", "skos")
        if _RDF.get(suffix, "turtle") != "turtle":
            raise SettingsError(f"{out}: SKOS is written as Turtle; end the name with .ttl")
    return form


def comparable(term: str) -> str:
    """The form in which the terms of two files are matched."""
    return normalise(term.replace("_", " "), "words") or term


@dataclass
class Taxonomy:
    terms: list[str]
    edges: list[Edge]
    guesses: dict[str, tuple[str, float]] = field(default_factory=dict)  # unplaced terms' best parents
    identifiers: dict[str, Any] = field(default_factory=dict)  # by term, from a SKOS file
    synonyms: dict[str, str] = field(default_factory=dict)  # a SKOS file's other labels, each with its term
    source: Any = None  # that file's whole RDF graph, which is written out again

    @property
    def graph(self) -> nx.DiGraph:
        """Edges point from hyponym to hypernym, and carry `score`."""
        graph = nx.DiGraph()
        graph.add_nodes_from(self.terms)
        graph.add_edges_from((edge.hyponym, edge.hypernym, {"score": edge.score}) for edge in self.edges)
        return graph

    @property
    def unplaced(self) -> list[str]:
        """Terms with neither a parent nor a child."""
        return list(nx.isolates(self.graph))

    def outline(self) -> Iterator[tuple[int, str, Edge | None]]:
        """Depth, term and the edge to its parent, depth first. Children show under a term's first parent."""
        below: dict[str, list[Edge]] = {}
        for edge in sorted(self.edges, key=lambda edge: edge.hyponym.lower(), reverse=True):
            below.setdefault(edge.hypernym, []).append(edge)
        children = {edge.hyponym for edge in self.edges}
        tops = sorted(set(below) - children, key=lambda top: (len(below[top]), top))
        stack: list[tuple[int, str, Edge | None]] = [(0, top, None) for top in tops]
        while stack:
            yield (item := stack.pop())
            stack += [(item[0] + 1, edge.hyponym, edge) for edge in below.pop(item[1], [])]

    def format(self, form: str = "tree", escape: bool = False, sentences: bool = False) -> str:
        """`escape` keeps a spreadsheet from running a TSV cell as a formula. JSON and SKOS, which are made
        for publishing, quote the corpus only with `sentences`.
        """
        check_choice("--format", form, FORMATS)
        if form == "tsv":
            names = ("hyponym", "hypernym", "score")
            return format_tsv({name: [getattr(edge, name) for edge in self.edges] for name in names}, escape)
        edges = self.edges if sentences or form == "tree" else [replace(e, sentences=[]) for e in self.edges]
        writers = {
            "tree": Taxonomy._tree,
            "json": Taxonomy._json,
            "dot": Taxonomy._dot,
            "skos": Taxonomy._skos,
        }
        return writers[form](replace(self, edges=edges)) + "\n"

    def _tree(self) -> str:
        extended, lines = any(edge.kept for edge in self.edges), []
        for depth, term, edge in self.outline():
            mark = f"  ({edge.score:.2f})" if edge and not edge.kept else ""
            reason = f"  new: {edge.evidence[0]}" if mark and edge and extended else ""
            lines.append("    " * depth + term + mark + reason)
        guesses = {term: f"  (perhaps {top}, {score:.2f})" for term, (top, score) in self.guesses.items()}
        unplaced = [f"    {term}{guesses.get(term, '')}" for term in self.unplaced]
        return "\n".join(lines + ["", "Not placed:"] * bool(unplaced) + unplaced).lstrip("\n")

    def _json(self) -> str:
        parts: dict = {
            "terms": self.terms,
            "edges": list(map(Edge.described, self.edges)),
            "unplaced": self.unplaced,
        }
        parts |= {"guesses": self.guesses, "identifiers": self.identifiers}
        return json.dumps(parts, indent=1, ensure_ascii=False)

    def _dot(self) -> str:
        def node(term: str) -> str:
            return '"' + term.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") + '"'

        nodes = [f"  {node(term)};" for term in self.terms]
        edges = [f'  {node(e.hyponym)} -> {node(e.hypernym)} [label="{e.score:.2f}"];' for e in self.edges]
        return "\n".join(["digraph taxonomy {", "  rankdir=RL;", "  node [shape=box];", *nodes, *edges, "}"])

    def _skos(self) -> str:
        rdf = require("rdflib", "SKOS", "skos")
        graph, skos, concepts = rdf.Graph(), rdf.SKOS, dict(self.identifiers)
        for prefix, namespace in self.source.namespaces() if self.source else ():
            graph.bind(prefix, namespace)
        graph += self.source or ()
        labels = graph.objects(None, skos.prefLabel)
        languages = [label.language for label in labels if str(label) in concepts]
        language = max(sorted(set(languages), key=str), key=languages.count, default=None)
        schemes = list(graph.subjects(rdf.RDF.type, skos.ConceptScheme))
        for term in self.terms:
            if term not in concepts:
                concepts[term] = concept = rdf.URIRef(_NAMESPACE + quote(term, safe=""))
                graph.add((concept, rdf.RDF.type, skos.Concept))
                graph.add((concept, skos.prefLabel, rdf.Literal(term, lang=language)))
                if len(schemes) == 1:
                    graph.add((concept, skos.inScheme, schemes[0]))
        for edge in self.edges:
            graph.add((concepts[edge.hyponym], skos.broader, concepts[edge.hypernym]))
            if not edge.kept:
                note = f"Placed under {edge.hypernym} with score {edge.score}: {' | '.join(edge.evidence)}"
                graph.add((concepts[edge.hyponym], skos.editorialNote, rdf.Literal(note)))
        return graph.serialize(format="turtle").rstrip()

    def remove(self, edges: list[Edge]) -> None:
        dropped = {(edge.hyponym, edge.hypernym) for edge in edges}
        self.edges = [edge for edge in self.edges if (edge.hyponym, edge.hypernym) not in dropped]
        if self.source:
            skos = require("rdflib", "SKOS", "skos").SKOS
            for lower, upper in (map(self.identifiers.get, pair) for pair in dropped):
                self.source.remove((lower, skos.broader, upper))
                self.source.remove((upper, skos.narrower, lower))

    def compare(self, gold: "Taxonomy | StrPath") -> dict[str, dict[str, float]]:
        """Precision, recall and F1 of distinct edges, of those that are no suffix, and of ancestors."""
        graphs = [
            nx.DiGraph((comparable(edge.hyponym), comparable(edge.hypernym)) for edge in side.edges)
            for side in (self, gold if isinstance(gold, Taxonomy) else read_hierarchy(gold))
        ]
        views = {
            "edges": [set(graph.edges) for graph in graphs],
            "edges with no suffix": [{(a, b) for a, b in g.edges if not a.endswith(b)} for g in graphs],
            "ancestors": [{(a, b) for a in graph for b in nx.descendants(graph, a)} for graph in graphs],
        }
        return {
            name: {
                "precision": len(ours & true) / max(1, len(ours)),
                "recall": len(ours & true) / max(1, len(true)),
                "f1": 2 * len(ours & true) / max(1, len(ours) + len(true)),
            }
            for name, (ours, true) in views.items()
        }


def _read_skos(path: StrPath, syntax: str, language: str) -> Taxonomy:
    rdf = require("rdflib", "SKOS", "skos")
    with open_bytes(path) as stream:
        data = stream.read()
    try:
        graph, skos = rdf.Graph().parse(data=data.removeprefix(b"\xef\xbb\xbf"), format=syntax), rdf.SKOS
    except Exception as error:  # each of rdflib's parsers raises exceptions of its own
        raise InputError(
            f"{path}: not valid {syntax} ({' '.join(str(error).split()):.120}); export it again"
        ) from error
    links = {*graph.subject_objects(skos.broader), *((b, a) for a, b in graph.subject_objects(skos.narrower))}
    found, names = Taxonomy([], [], source=graph), {}
    for concept in sorted({*graph.subjects(rdf.RDF.type, skos.Concept), *chain(*links)}):
        labels = [*graph.objects(concept, skos.prefLabel)] or [*graph.objects(concept, rdf.RDFS.label)]
        labels.sort(key=lambda x: (not (getattr(x, "language", "") or language).startswith(language), str(x)))
        name = " ".join(str(labels[0] if labels else concept).split())
        names[concept] = name = f"{name} <{concept}>" if name in found.identifiers else name
        found.identifiers[name] = concept
        found.synonyms |= dict.fromkeys(map(str, graph.objects(concept, skos.altLabel)), name)
    if not names:
        raise InputError(
            f"{path}: no SKOS concepts found; give a file that uses skos:broader or skos:narrower"
        )
    found.terms = list(found.identifiers)
    found.edges = [Edge(names[a], names[b], 1.0, True) for a, b in sorted(links)]
    return found


def read_hierarchy(path: StrPath, language: str = "en", encoding: str | None = None) -> Taxonomy:
    """A SKOS file, or a table of hyponyms and hypernyms. Labels in `language` are preferred."""
    syntax = next((_RDF[suffix] for suffix in map(str.lower, Path(path).suffixes) if suffix in _RDF), None)
    if syntax:
        return _read_skos(path, syntax, language)
    pairs = read_pairs(path, encoding=encoding, edges=True)
    terms = [term for pair in zip(pairs.hyponyms, pairs.hypernyms, strict=True) for term in pair if term]
    spelling = {comparable(term): term for term in reversed(terms)}
    rows = zip(pairs.hyponyms, pairs.hypernyms, strict=True)
    links = dict.fromkeys((spelling[comparable(a)], spelling[comparable(b)]) for a, b in rows if b)
    edges = [Edge(a, b, 1.0, True) for a, b in links if a != b]
    return Taxonomy(list(dict.fromkeys(spelling[comparable(term)] for term in terms)), edges)
