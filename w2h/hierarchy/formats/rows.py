"""Changes to the rows of a table, gathered and then written at once."""

from collections.abc import Mapping, Sequence
from typing import Any

from w2h.files.sheets import Cells, Sheet, as_text, cleaned
from w2h.hierarchy.concepts import Target, tidy


def synonyms_in(cell: str) -> tuple[str, ...]:
    return tuple(filter(None, map(tidy, cell.split("|" if "|" in cell else ";"))))


def with_synonyms(cell: str, more: Sequence[str]) -> str:
    """In the cell's own style. A bar at the end keeps a semicolon from parting a name."""
    if ";" in cell and not set("|;") & set("".join(more)) and "|" not in cell:
        return "; ".join([cell.rstrip("; "), *more])
    names = [*synonyms_in(cell), *more]
    return "|".join(names) + "|" * (len(names) == 1 and ";" in names[0])


class Rows:
    """`start` is the place of the first row of data. A row goes by its place."""

    def __init__(self, sheet: Sheet, start: int, target: Target) -> None:
        self._sheet, self._start, self._target = sheet, start, target
        self._changed: dict[int, Cells] = {}
        self._end = len(sheet.rows)
        self._width = len(sheet.rows[max(0, start - 1)]) if sheet.rows else 0

    def __getitem__(self, at: int) -> Cells:
        return self._changed[at] if at in self._changed else self._sheet.rows[at]

    def cell(self, at: int, column: int) -> str:
        return tidy(cleaned("".join(map(str, self[at][column : column + 1]))))

    def put(self, at: int, cells: Mapping[int, Any]) -> None:
        row = [*self[at], *[""] * (max(self._width, 1 + max(cells, default=0)) - len(self[at]))]
        for column, cell in cells.items():
            row[column] = as_text(cell) if self._target.escape else cell
        self._changed[at] = row

    def add(self, row: Cells = ()) -> int:
        self._changed[self._end] = row
        self._end += 1
        return self._end - 1

    def drop(self, at: int) -> None:
        self._changed[at] = ()

    def new_column(self, name: str) -> int:
        """At the right of all the others."""
        column = max(self._width, *map(len, self._sheet.rows))
        self._width = column + 1
        if self._start:
            self.put(self._start - 1, {column: name})
        return column

    def written(self) -> bytes:
        size = len(self._sheet.rows)
        changed = {at: row for at, row in self._changed.items() if at < size}
        added = [self._changed[at] for at in range(size, self._end)]
        return self._sheet.edited(changed, added, self._target.container)
