"""Which layout a table has, by its header and its cells. Where that cannot be told, it is refused."""

import re
from collections.abc import Sequence
from itertools import permutations

from w2h.errors import InputError
from w2h.files.sheets import Sheet, filled
from w2h.files.tables import TOP_ROWS, pair_columns, pair_roles, read_number, role_of
from w2h.hierarchy.concepts import Document, Link
from w2h.hierarchy.formats.headers import level_columns, meanings
from w2h.hierarchy.formats.levels import Levels
from w2h.hierarchy.formats.lines import Outline
from w2h.hierarchy.formats.parents import NO_PARENT, EdgeTable, IdTable
from w2h.hierarchy.formats.paths import arrow_of

HEADERS = "head the columns `child` and `parent`; `level 1`, `level 2`; or `id`, `name` and `parent id`"
Named = dict[str, list[int]]


def _cells(sheet: Sheet, column: int, start: int) -> list[str]:
    return list(filter(None, sheet.column(column, sheet.rows[start:])))


def _mostly_among(cells: Sequence[str], others: Sequence[str]) -> bool:
    known = set(others)
    cells = [cell for cell in cells if cell in known or cell.lower() not in NO_PARENT]
    firsts = (re.split(r"[|;,]|\.0$", cell)[0].strip() for cell in cells)
    return 2 * sum(not known.isdisjoint(both) for both in zip(cells, firsts, strict=True)) > len(cells)


def _is_wordy(cells: Sequence[str]) -> bool:
    return 2 * sum(read_number(cell) is None for cell in cells[:200]) > len(cells[:200])


def _details(named: dict[str, list[int]]) -> dict[str, int]:
    return {name: named[name][0] for name in ("id", "synonyms", "definition", "deprecated") if name in named}


def _first(named: Named, *names: str) -> int | None:
    return next((named[name][0] for name in names if name in named), None)


def _by_ids(sheet: Sheet, start: int, named: Named) -> Document | None:
    header, ids = sheet.rows[start - 1], _cells(sheet, named["id"][0], start)
    above = named.get("parent id") or named.get("parent", [])
    above = above or [
        c for c in named.get("rank", []) if (cells := _cells(sheet, c, start)) and _mostly_among(cells, ids)
    ]
    if not above:
        return None
    meant = {column for name in named.keys() - {"rank"} for column in named[name]}
    unnamed = [column for column in filled(header) if column not in {*meant, *above}]
    label = _first(
        named | ({"unnamed": unnamed} if unnamed else {}), "name", "child", "unnamed", "definition"
    )
    if label is None or (ids and not _cells(sheet, label, start)):
        if "level" in named:
            return None
        raise InputError(f"{sheet.path}: IDs with no labels; add a column headed `name`")
    columns = {name: column for name, column in _details(named).items() if column != label}
    columns, cells = columns | {"label": label, "parent": above[0]}, _cells(sheet, above[0], start)
    columns |= {"parent's label": named["parent"][0]} if {"parent id", "parent"} <= named.keys() else {}
    levels = level_columns(header) if "level" in named else []
    if "parent id" in named or _mostly_among(cells, ids) or not cells:
        return IdTable(sheet, start, columns, levels)
    if label not in named.get("child", []) and set(cells) <= set(_cells(sheet, label, start)):
        return IdTable(sheet, start, columns, levels, by_label=True)
    return EdgeTable(sheet, start, columns)


def _by_labels(sheet: Sheet, start: int, named: Named) -> Document | None:
    """One column that is plainly the parent's, or the child's, tells what another is."""
    header, own = sheet.rows[start - 1], _first(named, "name", "rank")
    meant = {column for some in named.values() for column in some}
    unnamed = [
        column for column in filled(header) if column not in meant and _is_wordy(_cells(sheet, column, start))
    ]
    own = unnamed[0] if own is None and len(unnamed) == 1 else own
    above, below = named.get("parent", []), _first(named, "child", "children")
    if above and own is not None and role_of(header[own]) == "label":
        own = own if below is None else None  # it says which pairs are true
    if (
        above
        and (label := below if own is None or (below is not None and "name" not in named) else own)
        is not None
    ):
        columns = _details(named) | {"label": label, "parent": above[0]}
        columns |= {f"parent {k}": column for k, column in enumerate(above[1:], 2)}
        columns |= {"children": below} if below is not None and below != label else {}
    elif below is not None and own is not None:
        columns = {"label": below, "parent": own}
    else:
        return None
    extra = {
        role: column for column, cell in enumerate(header) if (role := role_of(cell)) in ("score", "label")
    }
    return EdgeTable(sheet, start, columns | _scores(sheet, start, extra, columns), "children" in named)


def _stands_apart(sheet: Sheet, at: int) -> bool:
    """Is none of this row's cells found in another, as with a header?"""
    cells = {cell.strip() for cell in sheet.rows[at]} - {""}
    return all(cells.isdisjoint(map(str.strip, row)) for row in sheet.rows[at + 1 :] if row != sheet.rows[at])


def _under_header(sheet: Sheet, at: int) -> Document | None:
    header, start = sheet.rows[at], at + 1
    named, levels = meanings(header), level_columns(header)
    if "id" in named and (found := _by_ids(sheet, start, named)):
        return found
    if len(levels) > 1 and "level" in named:
        return Levels(sheet, start, levels)
    if "path" in named and (arrow := arrow_of(_cells(sheet, named["path"][0], start), sure=True)):
        return Levels(sheet, start, named["path"][:1], arrow)
    if len(filled(header)) < 2 or not named or not (pair_roles(header) or _stands_apart(sheet, at)):
        return None
    titles = all(len(filled(row)) < 2 for row in sheet.rows[:at])
    if len(levels) > 2 or (
        len(levels) == 2 and "parent" not in named and not pair_roles(header) and "name" not in named
    ):
        return Levels(sheet, start, levels)
    lone = len(named) == 1 and header[filled(header)[0]].strip().islower() and "parent" not in "".join(header)
    if titles and at == max(0, pair_columns(sheet)[0] - bool(pair_roles(header))) and not lone:
        if found := _by_labels(sheet, start, named):
            return found
        if "rank" in named and "name" in named and named["rank"][0] != named["name"][-1]:
            return EdgeTable(
                sheet, start, _details(named) | {"label": named["name"][-1], "parent": named["rank"][0]}
            )
    return None


def headed_layout(sheet: Sheet) -> Document | None:
    """The table, if a header says what its columns are. Titles above one may fill a few cells."""
    wide = [at for at, row in enumerate(sheet.rows[:TOP_ROWS]) if len(filled(row)) > 1]
    for at in sorted({0, *wide[:3]}) if sheet.rows else ():
        if found := _under_header(sheet, at):
            return found
    start, roles = pair_columns(sheet)
    if start and pair_roles(header := sheet.rows[start - 1]):
        columns = _details(meanings(header)) | {"label": roles["hyponym"], "parent": roles["hypernym"]}
        return EdgeTable(sheet, start, columns | _scores(sheet, start, roles, columns))
    return None


def _scores(sheet: Sheet, start: int, roles: dict[str, int], columns: dict[str, int]) -> dict[str, int]:
    """The columns of scores, and of labels that say which pairs are true."""
    found = {"score": roles["score"]} if "score" in roles else {}
    if "label" in roles and roles["label"] not in columns.values():
        cells = _cells(sheet, roles["label"], start)
        headed = start > 0 and role_of("".join(sheet.rows[start - 1][roles["label"] :][:1])) != "label"
        if cells and {read_number(cell) for cell in cells} <= {1, 0, -1} and not headed:
            found["true"] = roles["label"]
    return found


def _suffixes(links: Sequence[Link]) -> int:
    return sum(child.lower().endswith(" " + parent.lower()) for child, parent in links)


def _unheaded_edges(sheet: Sheet, start: int, roles: dict[str, int], ordered: bool) -> Document:
    """The child comes first. But children are many and parents few, and the reverse is in doubt."""
    columns = {"label": roles["hyponym"], "parent": roles["hypernym"]} | (
        {"id": 0} if roles["hyponym"] and _cells(sheet, 0, start) else {}
    )
    found = EdgeTable(sheet, start, columns | _scores(sheet, start, roles, columns))
    links = list(found.links)
    if ordered or not links:
        return found
    first, later = sheet.rows[start], "".join(row[roles["hyponym"]][:1] for row in sheet.rows[start + 1 :])
    if (
        len(later) > 2
        and later.islower()
        and all(label.istitle() for label in links[0])
        and _stands_apart(sheet, start)
    ):
        raise InputError(
            f"{sheet.path}, line {sheet.numbers[start]}: {', '.join(first)!r} may be a header; {HEADERS}"
        )
    children, parents = (len(set(side)) for side in zip(*links, strict=True))
    spelt = _suffixes(links) - _suffixes([link[::-1] for link in links])
    if spelt < 0 and children <= parents:
        return EdgeTable(sheet, start, columns | {"label": columns["parent"], "parent": columns["label"]})
    if spelt <= 0 and 5 * children < 4 * parents:
        raise InputError(f"{sheet.path}: cannot tell which column holds the parents; {HEADERS}")
    return found


def _is_a_list(sheet: Sheet) -> bool:
    """Of terms, as against pairs of words with a space between them."""
    widths = [len(filled(row)) for row in sheet.rows]
    return 2 * widths.count(1) >= len(widths) or max(widths) > 3


def guessed_layout(sheet: Sheet, ordered: bool) -> Document:
    """Of a table with no known header. If `ordered`, two columns are a child and its parent."""
    if not sheet.rows:
        return EdgeTable.blank()
    if sheet.file and sheet.mark == " " and not ordered and _is_a_list(sheet):
        return Outline(sheet.file)
    start, roles = pair_columns(sheet)
    if start < len(sheet.rows) and (named := meanings(sheet.rows[start])) and _stands_apart(sheet, start):
        if len(named.get("end", ())) == 2:
            return _unheaded_edges(
                sheet, start + 1, dict(zip(("hyponym", "hypernym"), named["end"], strict=True)), ordered
            )
        if named.keys() - {"rank", "end"} and not ordered:
            raise InputError(
                f"{sheet.path}, line {sheet.numbers[start]}: a header that names no hierarchy; {HEADERS}"
            )
    used = sorted({column for row in sheet.rows[start:] for column in filled(row)})
    cells = {column: _cells(sheet, column, start) for column in used[:20]}
    wordy = [column for column in cells if _is_wordy(cells[column])]
    if len(used) == 1 and (arrow := arrow_of(cells[used[0]])):
        return Levels(sheet, start, used, arrow)
    if len(used) == 2 and len(wordy) < 2:
        raise InputError(f"{sheet.path}: a column of numbers, and no parents; {HEADERS}")
    if len(used) > 1 and all(len(filled(row)) == 1 for row in sheet.rows[start:]):
        return Levels(sheet, start, used)
    for key, parent in permutations(cells, 2) if len(used) > 2 else ():
        coded = (
            all(re.search(r"\d", cell) for cell in cells[key][:200])
            and len(cells[key]) == len(sheet.rows) - start
        )
        labels = [column for column in wordy if column not in (key, parent)]
        if (
            coded
            and labels
            and len(set(cells[key])) > len(set(cells[parent]) & set(cells[key]))
            and _mostly_among(cells[parent], cells[key])
        ):
            return IdTable(sheet, start, {"id": key, "label": labels[0], "parent": parent})
    sizes = [len(set(cells[column])) for column in wordy]
    if (
        len(wordy) > 2
        and not ordered
        and (sizes[0] < sizes[1] or len(set(cells[wordy[2]])) > len(cells[wordy[2]]) / 2)
    ):
        if sizes[0] > sizes[1] or _stands_apart(sheet, start):
            raise InputError(
                f"{sheet.path}: cannot tell what its {len(wordy)} columns of words are; {HEADERS}"
            )
        return Levels(sheet, start, wordy)
    return _unheaded_edges(sheet, start, roles, ordered)
