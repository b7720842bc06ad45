"""Which layout a table has, by its header and its cells. Where that cannot be told, it is refused."""

import re
from collections.abc import Sequence
from itertools import permutations

from w2h.errors import InputError
from w2h.files.sheets import Row, Sheet, filled
from w2h.files.tables import TOP_ROWS, pair_columns, pair_roles, read_number, role_of
from w2h.hierarchy.concepts import Document, Link
from w2h.hierarchy.formats.levels import Levels
from w2h.hierarchy.formats.parents import NO_PARENT, EdgeTable, IdTable
from w2h.hierarchy.formats.paths import ARROW

HEADERS = "head the columns `child` and `parent`; `level 1`, `level 2`; or `id`, `name` and `parent id`"
_ID = "(id|code|key|uri|iri|identifier|uuid)s?"
_THING = "(unique|concept|term|category|node|class|child|item|topic|product|subject|taxon)?"
_NAMES = {
    "parent id": rf"(parent|broader|superclass|hypernym){_THING}{_ID}|pid|idparent",
    "id": _THING + _ID,
    "level": r"(level|tier|lvl|l|depth|rank|category|cat)\d{1,2}(name|label)?",
    "path": "(full|category)?(path|breadcrumbs?|hierarchy)",
    "synonyms": "(synonym|alias|aliase|altlabel|alternativelabel|alternativename|usedfor)s?",
    "definition": "definition|description|gloss",
    "deprecated": "(is)?(deprecated|obsolete)|status",
    "name": rf"{_THING}(pref|preferred|display)?(name|label|title|term)s?(en)?|products?|concepts?",
}
_RANKS = """domain kingdom phylum division department section sector industry segment class order family genus
species theme topic group category type brand product item model""".split()  # noqa: SIM905


def _plain(cell: str) -> str:
    return re.sub(r"\(.*|[\W_]", "", cell.lower())


def _named(row: Row) -> dict[str, list[int]]:
    """The columns of each meaning that a header gives."""
    found: dict[str, list[int]] = {}
    for column, cell in enumerate(row):
        meanings = [name for name, form in _NAMES.items() if re.fullmatch(form, _plain(cell))]
        role = {"hypernym": "parent", "hyponym": "child", "term": "name"}.get(role_of(cell) or "")
        ranked = ["rank"] * (
            _rank(cell) is not None and role != "parent" or _plain(cell).rstrip("s") in _RANKS
        )
        for meaning in [*(meanings[:1] if meanings[:1] != ["name"] or not role else []), *ranked]:
            found.setdefault(meaning, []).append(column)
        if role and meanings[:1] in ([], ["name"]):
            found.setdefault(role, []).append(column)
    return found


def _rank(cell: str) -> tuple[int, int] | None:
    """*Subcategory* comes after *category*, and that before *product*."""
    found = re.fullmatch(
        rf"(main|top)?((?:sub)*)({'|'.join(_RANKS)})(s|name)?",
        _plain(cell).replace("ies", "y").replace("specy", "species"),
    )
    return (_RANKS.index(found[3]), len(found[2])) if found else None


def _cells(sheet: Sheet, column: int, start: int) -> list[str]:
    return list(filter(None, sheet.column(column, sheet.rows[start:])))


def _mostly_among(cells: Sequence[str], others: Sequence[str]) -> bool:
    known = set(others)
    cells = [cell for cell in cells if cell in known or cell.lower() not in NO_PARENT]
    return 2 * sum(re.split("[|;,]", cell)[0].strip() in known or cell in known for cell in cells) > len(
        cells
    )


def _is_wordy(cells: Sequence[str]) -> bool:
    return 2 * sum(read_number(cell) is None for cell in cells[:200]) > len(cells[:200])


def _details(named: dict[str, list[int]]) -> dict[str, int]:
    return {name: named[name][0] for name in ("id", "synonyms", "definition", "deprecated") if name in named}


def _level_columns(header: Row, named: dict[str, list[int]]) -> list[int]:
    """Numbered levels, after any that are named by their rank."""
    numbered = sorted(named.get("level", []), key=lambda column: int(re.findall(r"\d+", header[column])[0]))
    ranks = named.get("rank", [])
    ranks = (
        ranks[::-1] if ranks and (_rank(header[ranks[0]]) or ()) > (_rank(header[ranks[-1]]) or ()) else ranks
    )
    if numbered and int(re.findall(r"\d+", header[numbered[0]])[0]) <= 1:
        return numbered + [c for c in named.get("name", []) + named.get("child", []) if c > max(numbered)][
            :1
        ] * (len(numbered) > 1)
    return ranks + numbered


def _by_ids(sheet: Sheet, start: int, named: dict[str, list[int]]) -> Document | None:
    header, parent = sheet.rows[start - 1], (named.get("parent id") or named["parent"])
    ids = _cells(sheet, named["id"][0], start)
    parent = [column for column in parent if _mostly_among(_cells(sheet, column, start), ids)] or parent[-1:]
    others = [*named.get("name", []), *named.get("child", []), *named.get("parent", []), *filled(header)]
    described = {column for name in (*_NAMES,) if name != "name" for column in named.get(name, [])}
    label = next((column for column in others if column not in {*described, parent[0]}), None)
    if label is None:
        if "level" in named:
            return None
        raise InputError(f"{sheet.path}: IDs with no labels; add a column headed `name`")
    columns, cells = _details(named) | {"label": label, "parent": parent[0]}, _cells(sheet, parent[0], start)
    levels = _level_columns(header, {"level": named.get("level", [])})
    if "parent id" in named or _mostly_among(cells, ids) or not cells:
        return IdTable(sheet, start, columns, levels)
    if label not in named.get("child", []) and set(cells) <= set(_cells(sheet, label, start)):
        return IdTable(sheet, start, columns, levels, by_label=True)
    return EdgeTable(sheet, start, columns)


def _stands_apart(sheet: Sheet, at: int) -> bool:
    """Is none of this row's cells found in another, as with a header?"""
    cells = {cell.strip() for cell in sheet.rows[at]} - {""}
    return all(cells.isdisjoint(map(str.strip, row)) for row in sheet.rows[at + 1 :] if row != sheet.rows[at])


def headed_layout(sheet: Sheet) -> Document | None:
    """The table, if a header says what its columns are."""
    for at, row in enumerate(sheet.rows[:TOP_ROWS]):
        named, start = _named(row), at + 1
        levels = _level_columns(row, named)
        if (
            "id" in named
            and {"parent id", "parent"} & named.keys()
            and (found := _by_ids(sheet, start, named))
        ):
            return found
        if len(levels) > 1 and (
            "level" in named or (_stands_apart(sheet, at) and not (len(levels) == 2 and pair_roles(row)))
        ):
            return Levels(sheet, start, levels)
        if "path" in named and ARROW in "".join(_cells(sheet, named["path"][0], start)):
            return Levels(sheet, start, named["path"][:1], joined=True)
        if len(filled(row)) > 1 and at >= 2 and not any(map(_named, sheet.rows[: at + 3])):
            break
    start, roles = pair_columns(sheet)
    if start and pair_roles(header := sheet.rows[start - 1]):
        columns = _details(_named(header)) | {"label": roles["hyponym"], "parent": roles["hypernym"]}
        return EdgeTable(sheet, start, columns | _scores(sheet, start, roles, columns))
    if start < len(sheet.rows) and _stands_apart(sheet, start):
        named, used = _named(sheet.rows[start]), filled(sheet.rows[start])
        sides = {
            "label": named.get("child", named.get("name", []))[:1],
            "parent": named.get("parent", [])[:1],
        }
        rest = [column for column in used if [column] not in sides.values()]
        titled = all(sheet.rows[start][column].strip()[0].isupper() for column in used) or "parent" in _plain(
            "".join(sheet.rows[start])
        )
        if all(sides.values()) or (any(sides.values()) and len(rest) == 1 and titled):
            return EdgeTable(
                sheet, start + 1, _details(named) | {side: (own or rest)[0] for side, own in sides.items()}
            )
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


def guessed_layout(sheet: Sheet, ordered: bool) -> Document:
    """Of a table with no known header. If `ordered`, two columns are a child and its parent."""
    if not sheet.rows:
        return EdgeTable.blank()
    start, roles = pair_columns(sheet)
    used = sorted({column for row in sheet.rows[start:] for column in filled(row)})
    cells = {column: _cells(sheet, column, start) for column in used[:20]}
    wordy = [column for column in cells if _is_wordy(cells[column])]
    if len(used) == 1 and any(ARROW in cell for cell in cells[used[0]]):
        return Levels(sheet, start, used, joined=True)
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
