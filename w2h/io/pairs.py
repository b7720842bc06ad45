"""Files of word pairs, with or without labels."""

import re
from dataclasses import dataclass, field
from typing import Self

import numpy as np
lazy import pandas as pd

from w2h.errors import InputError
from w2h.io.headers import Header, role_of
from w2h.io.tables import MISSING_WORD, TOP_ROWS, Table, filled_columns, read_number, read_tables
from w2h.io.text import StrPath
from w2h.machine import without_garbage_collection

_STRAYS = 0.1  # up to this share of other numbers among 1s and 0s are slips, not grades


@dataclass
class Pairs:
    hyponyms: list[str]
    hypernyms: list[str]
    labels: np.ndarray | None = None
    extra: dict[str, np.ndarray] = field(default_factory=dict)  # relation, fold, pos

    def __len__(self) -> int:
        return len(self.hyponyms)

    def where(self, chosen: np.ndarray) -> Self:
        """Return the pairs that a mask chooses."""
        indexes = np.flatnonzero(chosen).tolist()
        return type(self)(
            [self.hyponyms[index] for index in indexes],
            [self.hypernyms[index] for index in indexes],
            None if self.labels is None else self.labels[chosen],
            {name: column[chosen] for name, column in self.extra.items()},
        )


def positional_header(table: Table) -> Header:
    """Return the columns of pairs with no known header: any row number, then child, parent and label."""
    start = table.first_data_row()
    sample = table.rows[start : start + 10 * TOP_ROWS]
    used = filled_columns(sample)
    header = Header((), start)
    if len(used) > 2:
        later = range(start + (len(sample) > 1), start + len(sample))  # the first row may be a header
        is_numbered = all(map(str.isdigit, table.column(used[0], later)))
        if is_numbered and (len(used) > 3 or read_number(table.column(used[2], later)[0]) is None):
            header.columns["id"] = [used.pop(0)]
        first = table.column(header.first("id"), [start])[0]
        third = table.column(used[2], [start])[0] if len(used) > 2 else ""
        numbers_heading = header.has("id") and re.fullmatch(r"(?i)(id|no|nr|n|number|index|row)?\W*", first)
        if numbers_heading or role_of(third) in ("label", "score"):
            header.cells = list(table.rows[start])  # a header, with its own names for the words
            header.start += 1
    is_graded = len(used) > 2 and role_of(header.heading(used[2])) == "score"
    roles = ("child", "parent", "score" if is_graded else "label")
    columns = used if len(used) > 1 else [0, 1]
    for role, column in zip(roles, columns, strict=False):
        header.columns[role] = [column]
    return header


def _labels(table: Table, indexes: list[int], cells: list[str], is_graded: bool) -> np.ndarray:
    """Return the cells as numbers. A word is refused, and so is a rare other number among 1s and 0s."""
    values = {cell: read_number(cell) for cell in set(cells)}
    for index, cell in zip(indexes, cells, strict=True):
        if values[cell] is None:
            raise table.error(index, f"{cell!r} is no label; use 1/0, true/false, yes/no or a number")
    labels = np.array([values[cell] for cell in cells], float)
    strays = np.flatnonzero(~np.isin(labels, [-1, 0, 1]))
    if not is_graded and 0 < len(strays) <= _STRAYS * len(cells):
        advice = "mend it or, if these are grades, head the column `score`"
        raise table.error(indexes[strays[0]], f"{cells[strays[0]]!r} among labels of 1 and 0; {advice}")
    return labels


def _add_labels(pairs: Pairs, table: Table, header: Header, indexes: list[int]) -> None:
    """Give the pairs their labels, and any relations, folds and parts of speech.

    If `label` holds words and there is a `score`, as in HyperLex, the words are the relations.
    """
    labels = table.column(header.first("label"), indexes)
    is_graded = header.has("score") and read_number(labels[0]) is None
    cells = table.column(header.first("score"), indexes) if is_graded else labels
    pairs.labels = _labels(table, indexes, cells, is_graded)
    if is_graded and header.has("label"):
        pairs.extra["relation"] = np.array(labels)
    for role in ("relation", "fold", "pos"):
        if header.has(role):
            pairs.extra[role] = np.array(table.column(header.first(role), indexes))


@without_garbage_collection()
def read_pairs(
    source: StrPath | pd.DataFrame, labelled: bool | None = False, encoding: str | None = None
) -> Pairs:
    """Return the pairs of a file or a DataFrame. If `labelled` is None, labels are read if there are any."""
    table = read_tables(source, encoding)[0].split_at_spaces()
    header = table.find_header(lambda header: bool(header.pair())) or positional_header(table)
    indexes = table.data_rows(header)
    columns = header.pair()
    if not indexes or not columns:
        raise InputError(f"{table.name}: no pairs found; put a hyponym and its hypernym on each line")
    table.check_widths(header, indexes)
    pairs = Pairs(table.column(columns[0], indexes), table.column(columns[1], indexes))
    first_gaps = [side.index("") for side in (pairs.hyponyms, pairs.hypernyms) if "" in side]
    if first_gaps:
        raise table.error(indexes[min(first_gaps)], MISSING_WORD)

    following = max(columns) + 1
    if not header.has("label", "score") and header.heading(following):
        header.columns["label"] = [following]
    if labelled and not header.has("label", "score"):
        raise InputError(f"{table.name}: no labels found; add a third column, or one named label or score")
    if labelled is not False and header.has("label", "score"):
        _add_labels(pairs, table, header, indexes)
    return pairs
