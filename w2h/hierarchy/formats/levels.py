"""A table with a column for each level, or with one column of paths."""

import re
from collections.abc import Sequence
from itertools import filterfalse

from w2h.files.sheets import Cells, Sheet, as_text
from w2h.hierarchy.concepts import Changes, Target, tidied
from w2h.hierarchy.formats.paths import Path, Paths, joined, split_path

_FILLERS = frozenset(["", "-", "–", "—", "N/A", "n/a"])  # of a level that a row does not reach


def placed(row: Cells, width: int, cells: dict[int, object]) -> list:
    """A row of at least this width, with some cells set."""
    found = [*row, *[""] * (max(width, 1 + max(cells, default=0)) - len(row))]
    for column, cell in cells.items():
        found[column] = cell
    return found


def deepened(
    sheet: Sheet, start: int, levels: Sequence[int], depth: int
) -> tuple[list[int], dict[int, Cells]]:
    """The columns for so many levels, with new ones at the right; and the header, if it has to change."""
    width, header = max(map(len, sheet.rows)), sheet.rows[start - 1]
    more = {width + k: number for k, number in enumerate(range(len(levels) + 1, depth + 1))}
    found = re.fullmatch(r"(\D*)(\d+)(\D*)", header[levels[-1]]) if start else None
    before, last, after = found.groups() if found else ("Level ", len(levels), "")
    names: dict[int, object] = {at: f"{before}{int(last) + k - len(levels)}{after}" for at, k in more.items()}
    return [*levels, *more], {start - 1: placed(header, 0, names)} if start and more else {}


class Levels(Paths):
    form = "levels"

    def __init__(self, sheet: Sheet, start: int, levels: Sequence[int], arrow: str = "") -> None:
        """With an `arrow`, the one column holds paths. Leading empty cells repeat those above them."""
        self._sheet, self._start, self._levels, self._arrow = sheet, start, levels, arrow
        rows, paths, current = sheet.rows[start:], dict[int, Path](), list[str]()
        for at, cells in enumerate(
            zip(*(tidied(sheet.column(level, rows)) for level in levels), strict=True), start
        ):
            if any(cells) and not (start and sheet.rows[at] == sheet.rows[start - 1]):
                first = 0 if cells[0] else next(k for k, cell in enumerate(cells) if cell)
                current = [*(current or cells)[:first], *cells[first:]]
                paths[at] = (
                    split_path(cells[0], arrow)
                    if arrow
                    else tuple(filterfalse(_FILLERS.__contains__, current))
                )
        super().__init__({at: path for at, path in paths.items() if path})
        self.container, self.encoding = sheet.container, sheet.file.encoding if sheet.file else "utf-8"
        self.more = "its other columns" * (len(sheet.rows[max(0, start - 1)]) > len(levels))

    @classmethod
    def blank(cls) -> "Levels":
        return cls(Sheet.of_rows("", [["Level 1", "Level 2"]]), 1, [0, 1])

    def written(self, changes: Changes, target: Target) -> bytes:
        (dropped, added), sheet = self.rearranged(changes), self._sheet
        depth = 1 if self._arrow else max(map(len, added), default=0)
        levels, changed = deepened(sheet, self._start, self._levels, depth)
        moved, width = (
            {self._keys[self._paths[at]]: sheet.rows[at] for at in dropped},
            len(sheet.rows[self._start - 1]),
        )

        def row(path: Path, old: Cells) -> list:
            cells = [joined(path, self._arrow)] if self._arrow else [*path, *[""] * len(levels)]
            return placed(old, width, dict(zip(levels, map(as_text, cells), strict=False)))

        # A row may have left its first levels to one that is now gone.
        order, gone = list(self._paths), set(dropped)
        following = (at for before, at in zip(order, order[1:], strict=False) if before in gone)
        changed |= {at: row(self._paths[at], sheet.rows[at]) for at in following} | dict.fromkeys(dropped, ())
        return sheet.edited(
            changed, [row(path, moved.get(key, ())) for path, key in added.items()], target.container
        )
