"""The taxonomy as users have it: the graph, with ways to read, write and compare it."""

import html
from collections.abc import Iterable
from pathlib import Path

lazy import networkx as nx
lazy import pandas as pd

from w2h.corpus.tokenizer import normalise
from w2h.formats.concepts import Link
from w2h.formats.document import ReadOptions
from w2h.formats.reading import HierarchySource, read_hierarchy
from w2h.io.outputs import new_file
from w2h.io.text import StrPath
from w2h.machine import notices, without_garbage_collection
from w2h.taxonomy.graph import Graph
from w2h.taxonomy.review.cells import NEW_COLUMNS
from w2h.taxonomy.review.record import record_application
from w2h.taxonomy.review.rows import sheet_rows
from w2h.taxonomy.review.saving import new_sheet
from w2h.taxonomy.review.sheet import check_is_no_sheet
from w2h.taxonomy.targets import target_for
from w2h.taxonomy.writing import file_bytes, printable

type Hierarchy = Taxonomy | HierarchySource

_NOTEBOOK_LINES = 2000


def _comparable(term: str) -> str:
    """Return the form in which the terms of two files are matched."""
    return normalise(term.replace("_", " "), "words") or term


def _agreement(predicted: set[Link], gold: set[Link]) -> dict[str, float]:
    """Return the precision, recall and F1 of the predicted links."""
    shared = len(predicted & gold)
    return {
        "precision": shared / max(1, len(predicted)),
        "recall": shared / max(1, len(gold)),
        "f1": 2 * shared / max(1, len(predicted) + len(gold)),
    }


def _link_sets(taxonomy: Graph) -> dict[str, set[Link]]:
    """Return the three sets of links on which taxonomies are compared, by name."""
    graph = nx.DiGraph((_comparable(edge.hyponym), _comparable(edge.hypernym)) for edge in taxonomy.edges)
    without_suffix = {(child, parent) for child, parent in graph.edges if not child.endswith(parent)}
    # Edges point upwards, so networkx's descendants are a term's ancestors.
    ancestors = {(term, ancestor) for term in graph for ancestor in nx.descendants(graph, term)}
    return {"edges": set(graph.edges), "edges with no suffix": without_suffix, "ancestors": ancestors}


class Taxonomy(Graph):
    def _inputs(self) -> Iterable[StrPath | None]:
        """Return the files that an output must not replace."""
        return [self.source.path] if self.source else []

    def format(self, form: str = "tree", escape: bool = False, sentences: bool = False) -> str:
        """Return the taxonomy as text.

        `escape` keeps a spreadsheet from running a cell as a formula. `sentences` adds quotations from the
        corpus, which `tree` always has.
        """
        target = target_for(form, None, self.source)._replace(is_file=escape)
        return printable(self, target, sentences)

    def save(
        self,
        out: StrPath,
        format: str | None = None,
        *,
        id_prefix: str | None = None,
        sentences: bool = False,
        force: bool = False,
    ) -> None:
        """Write the taxonomy in `format`, or else in the format that the name `out` implies.

        If that is the format of the file that was extended, everything in that file is kept.
        """
        out = Path(out)
        target = target_for(format, out, self.source)
        sheets = {row.sheet for row in self.rows.values()}
        with new_file(out, force, [*self._inputs(), *sheets]) as file:
            check_is_no_sheet(out)
            file.write(file_bytes(self, out, target, sentences, id_prefix))
        record_application(self, out, target)

    def save_review(self, out: StrPath, *, force: bool = False) -> None:
        """Write a review sheet of the proposals.

        An existing sheet is updated. Any other existing file is replaced only with `force`.
        """
        with new_sheet(Path(out), force, self._inputs()) as write:
            write(self)

    def review(self) -> pd.DataFrame:
        """Return the review sheet as a DataFrame. With `decision` filled in, it serves as `decisions=`."""
        rows = sheet_rows(self)
        columns = dict.fromkeys([*NEW_COLUMNS, *(name for row in rows for name in row)])
        filled = [{name: cell for name, cell in row.items() if cell != ""} for row in rows]
        return pd.DataFrame(filled, columns=list(columns)).astype({"decision": object})

    def compare(self, gold: Hierarchy) -> dict[str, dict[str, float]]:
        """Return precision, recall and F1 of edges, of edges that are no suffix, and of ancestors."""
        gold_links = _link_sets(read_taxonomy(gold))
        return {name: _agreement(links, gold_links[name]) for name, links in _link_sets(self).items()}

    def __repr__(self) -> str:
        return f"Taxonomy({len(self.concepts):,} terms, {len(self.edges):,} edges)"

    def _repr_html_(self) -> str:
        lines = self.format().splitlines()
        if len(lines) > _NOTEBOOK_LINES:
            lines[_NOTEBOOK_LINES:] = [f"… and {len(lines) - _NOTEBOOK_LINES:,} more lines"]
        return "<pre>" + html.escape("\n".join(lines)) + "</pre>"


def read_taxonomy(
    source: Hierarchy,
    language: str = "en",
    encoding: str | None = None,
    ordered: bool = False,
    columns: str | None = None,
) -> Taxonomy:
    """Return the taxonomy in a file, (hyponym, hypernym) pairs, a DataFrame, a networkx graph or a Taxonomy.

    Only labels in `language` are matched. `ordered` says that a table with no header has its hyponyms first.
    `columns` names a table's columns, as in "child=Thing,parent=Sort".
    """
    if isinstance(source, Taxonomy):
        return source.copy()
    with without_garbage_collection():
        document = read_hierarchy(source, ReadOptions(language, encoding, ordered, columns))
        taxonomy = Taxonomy.of_document(document)
    if document.skipped:
        counts = ", ".join(f"{kind} ({count:,})" for kind, count in document.skipped.items())
        name = document.path or "The hierarchy"
        notices.warning(f"{name}: these statements were not read as parents: {counts}.")
    if document.path and document.form == "ids" and not document.links:
        notices.warning(f"{document.path}: it states no parents, so it is read as a flat list.")
    return taxonomy
