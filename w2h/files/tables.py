"""Pair and term files, as people and spreadsheets save them; and the tables that w2h writes."""

import csv
import io
import json
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress, islice
from os import PathLike
from statistics import mode
from typing import Any

import numpy as np

from w2h.errors import InputError
from w2h.files.text import StrPath, open_bytes

MAX_ROWS = 20_000_000
MAX_BYTES = 1 << 30
Row = tuple[str, ...]

_TOP = 30  # rows in which a header is looked for
_STRAYS = 0.1  # up to this share of other numbers among 1s and 0s are slips, not grades

_COLUMNS = {
    "hyponym": "hyponym hypo word1 w1 term1 child narrower narrow specific subclass subcategory subtype item",
    "hypernym": "hypernym hyper word2 w2 term2 parent broader broad general superclass category type",
    "label": "label labels gold",
    "score": "score rating grade",
    "relation": "relation rel",
    "fold": "fold split",
    "pos": "pos",
    "term": "term terms word words concept concepts phrase keyword keywords",
}
_ROLES = {name: role for role, names in _COLUMNS.items() for name in names.split()}
_TRUTH = {"true": 1.0, "yes": 1.0, "y": 1.0, "t": 1.0, "false": 0.0, "no": 0.0, "n": 0.0, "f": 0.0}
_HEADING = re.compile(
    rf"\W*(id\b|$|{'|'.join(_ROLES)})", re.IGNORECASE
)  # how a header's first cell may start
_YEAR = re.compile(r"\b(19|20)\d\d\b")
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def as_text(cell: Any) -> Any:
    """A cell that a spreadsheet will not run as a formula. The readers here take the apostrophe off."""
    return "'" + cell if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _clean(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def read_number(cell: str) -> float | None:
    try:
        value = float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return _TRUTH.get(cell.lower())
    return value if math.isfinite(value) else None


def _role(cell: str) -> str | None:
    """The column that a header cell names. "Parent term" names what "parent" does."""
    name = re.sub(r"\(.*|[\W_]", "", cell.lower())
    return _ROLES.get(name) or _ROLES.get(re.sub("(term|word|concept|name|label|category)?s?$", "", name))


def _check_not_mixed(path: StrPath, data: bytes) -> None:
    """Refuse UTF-8 with stray bytes, all of whose other accents would be garbled as Windows-1252."""
    text = data.decode("utf-8", "surrogateescape")
    stray = re.search("[\udc80-\udcff]", text)
    if stray and not data.decode("utf-8", "ignore").isascii():
        line = 1 + text.count("\n", 0, stray.start())
        raise InputError(
            f"{path}, line {line}: a byte that is not UTF-8, though other lines are; retype this line"
        )


def _decode(path: StrPath, encoding: str | None) -> str:
    """Without an encoding, a byte-order mark decides, then UTF-8, then Windows-1252 as Excel writes it."""
    from bs4.dammit import UnicodeDammit

    with open_bytes(path) as stream:
        data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES or data.count(b"\n") > MAX_ROWS:
        raise InputError(f"{path}: over {MAX_ROWS:,} rows or {MAX_BYTES >> 30} GiB; split it")
    try:
        found = None if encoding else UnicodeDammit(data or b"\n", user_encodings=["utf-8", "windows-1252"])
        text = data.decode(encoding or (found and found.original_encoding) or "utf-8")
    except (UnicodeError, LookupError) as error:
        raise InputError(f"{path}: {error}; save it as CSV or tab-separated UTF-8 text") from error
    if "\0" in text or text.startswith("%PDF-"):
        raise InputError(f"{path}: a workbook or other binary file; save it as CSV or tab-separated text")
    if found and not str(found.original_encoding).startswith("utf"):
        _check_not_mixed(path, data)
        # No Western word has four accented letters in a row, but another script read as Windows-1252 does.
        if re.search(r"[^\0-\xa0]{4}", text):
            raise InputError(
                f"{path}: neither UTF-8 nor Windows-1252; save it as UTF-8, or name its --encoding"
            )
    return text.replace("\ufeff", "").replace("\x1a", "")


def _delimiter(text: str) -> str | None:
    """The separator that most of the first lines have outside quotes, if there is one."""
    top = (line.strip(" \r\n") for line in io.StringIO(text[:100_000], newline=None))
    sample = [re.sub('"[^"]*"', "q", line) for line in islice(filter(None, top), 200)]
    found = {mark: sum(mark in line for line in sample) for mark in "\t;,|"}
    best = max(found, key=found.__getitem__)
    return best if 2 * found[best] >= len(sample) else None


def _rows(path: StrPath, text: str, delimiter: str | None) -> tuple[list[int], list[Row]]:
    """The rows that are not blank, and their line numbers."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter or "\t", skipinitialspace=True)
    numbers, rows, line = [], [], 0
    try:
        for row in reader:
            line += 1
            if reader.line_num > line and (len(row) < 2 or "\n" in row[0].strip() + row[1].strip()):
                raise csv.Error("a quote is not closed on its line")
            if "".join(row).strip():
                numbers.append(line)
                rows.append(tuple(row))  # unlike a list, it is soon out of the garbage collector's way
            line = reader.line_num
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}; close or remove the quote") from error
    return numbers, rows


def _filled(row: Row) -> list[int]:
    return [column for column, cell in enumerate(row) if cell.strip()]


def _is_comment(row: Row) -> bool:
    return row[0].startswith(("# ", "sep="))  # Excel reads the separator from the second


def _is_title(row: Row) -> bool:
    """Could this row be one? It has a single cell, is a comment, or gives a date: "Pairs, March 2024"."""
    return len(_filled(row)) < 2 or _is_comment(row) or bool(_YEAR.search(" ".join(row[1:])))


def _roles(row: Row) -> dict[str, int]:
    """The column of each role that a row names. A row with a value in it is data, and names none."""
    if any(len(cell) > 1 or cell.isdigit() for cell in map(str.strip, row) if read_number(cell) is not None):
        return {}
    return {role: column for column, role in reversed(list(enumerate(map(_role, row)))) if role}


def _pair_roles(row: Row) -> dict[str, int]:
    roles = _roles(row)
    roles = {"hyponym": roles["term"]} | roles if "term" in roles else roles
    return roles if {"hyponym", "hypernym"} <= set(roles) else {}


def _header(rows: list[Row], roles_of: Callable[[Row], dict[str, int]]) -> tuple[int, dict[str, int]]:
    """The row after the header, and each role's column; or (0, {}). Only titles may precede a header."""
    for at, row in enumerate(rows[:_TOP]):
        if roles := roles_of(row):
            return at + 1, roles
        if not _is_title(row):
            break
    return 0, {}


def _set_off(numbers: list[int], rows: list[Row], start: int) -> bool:
    """Are the rows before `start` comments, or capitalised lines with a blank one below them?"""
    if all(map(_is_comment, rows[:start])):
        return True
    steps = np.diff(numbers[start - 1 : start + 2])
    apart = len(steps) > 0 and steps[0] > max([1, *steps[1:]])
    return apart and not any("".join(row).strip()[0].islower() for row in rows[:start])


def _data_rows(path: StrPath, numbers: list[int], rows: list[Row], header: Row) -> list[bool]:
    """Which rows are not the header over again, as in two files joined. Any other header is refused."""

    def names(row: Row) -> list[str]:
        return [row[column].strip().lower() for column in _filled(row)]

    expected, kept = names(header), [True] * len(rows)
    starts = {cell for cell in {row[0] for row in rows} if _HEADING.match(cell) or cell in header[:1]}
    for at in (at for at, row in enumerate(rows) if row[0] in starts and _pair_roles(row)):
        found = names(rows[at])
        kept[at] = found != expected
        if kept[at] and (sorted(found) == sorted(expected) or re.search("hypo|hyper", "".join(found))):
            raise InputError(
                f"{path}, line {numbers[at]}: a header below other rows; keep just one, at the top, "
                "and start any title above it with '# '"
            )
    return kept


@dataclass
class Pairs:
    """Word pairs, with whatever else their file says of them."""

    hyponyms: list[str]
    hypernyms: list[str]
    labels: np.ndarray | None = None
    extra: dict[str, np.ndarray] = field(default_factory=dict)  # relation, fold, pos

    def __len__(self) -> int:
        return len(self.hyponyms)

    def where(self, chosen: np.ndarray) -> "Pairs":
        at = np.flatnonzero(chosen).tolist()
        labels = None if self.labels is None else self.labels[chosen]
        extra = {name: column[chosen] for name, column in self.extra.items()}
        return Pairs([self.hyponyms[i] for i in at], [self.hypernyms[i] for i in at], labels, extra)


def _json_rows(path: StrPath, text: str) -> tuple[list[int], list[Row]]:
    try:
        rows = [tuple(map(str, row)) for row in json.loads(text)]
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{path}: cut off, or not a JSON list of pairs ({error}); save it again") from error
    return list(range(1, len(rows) + 1)), rows


def _untitled(numbers: list[int], rows: list[Row]) -> int:
    """Where the data of a file with no known header starts. A row that may be data is never skipped."""
    lone = [len(_filled(row)) < 2 or _is_comment(row) for row in rows[:_TOP]]
    start = lone.index(False) if False in lone else 0
    return next(at for at in range(start, -1, -1) if _set_off(numbers, rows, at))


def _guess_columns(rows: list[Row], start: int) -> tuple[int, dict[str, int]]:
    """The row after any header of a file whose header has no known names, and its columns."""
    used = sorted({column for row in rows[start : 10 * _TOP] for column in _filled(row)})
    if len(used) > 2:
        sample = [row for row in rows[start : start + _TOP] if len(row) > used[2]]
        sample = sample[1:] or sample  # the first may be a header
        numbered = all(row[used[0]].strip().isdigit() for row in sample)
        if numbered and (len(used) > 3 or all(read_number(row[used[2]].strip()) is None for row in sample)):
            start += bool(
                re.fullmatch(r"(?i)(id|no|nr|n|number|index|row)?\W*", rows[start][used.pop(0)].strip())
            )
    roles = dict(zip(("hyponym", "hypernym", "label"), used if len(used) > 1 else (0, 1), strict=False))
    role = _role("".join(rows[start][roles["label"] :][:1])) if "label" in roles else None
    if role in ("label", "score"):
        roles[role] = roles.pop("label")
        start += 1  # a header, with its own names for the words
    return start, roles


def _check_widths(path: StrPath, numbers: list[int], rows: list[Row], start: int, mark: str) -> None:
    """A comma or a space inside a term puts a word past the last column."""
    headed = start > 0 and not _is_title(rows[start - 1])
    widths = [_filled(row)[-1] for row in rows[start - headed : start + 10 * _TOP]]
    last = widths[0] if headed else 1 if mark == " " else max(1, mode(widths))
    for line, row in zip(numbers[start:], rows[start:], strict=True):
        if len(row) > last + 1 and any(read_number(cell.strip() or "0") is None for cell in row[last + 1 :]):
            raise InputError(f"{path}, line {line}: cannot tell the terms apart; quote them, or use tabs")


def _labels(path: StrPath, numbers: list[int], cells: list[str], graded: bool) -> np.ndarray:
    values = {cell: read_number(cell) for cell in set(cells)}
    for line, cell in zip(numbers, cells, strict=True):
        if values[cell] is None:
            raise InputError(
                f"{path}, line {line}: {cell!r} is no label; use 1/0, true/false, yes/no or a number"
            )
    labels = np.array([values[cell] for cell in cells], float)
    strays = np.flatnonzero(~np.isin(labels, [-1, 0, 1]))
    if not graded and 0 < len(strays) <= _STRAYS * len(cells):
        raise InputError(
            f"{path}, line {numbers[strays[0]]}: {cells[strays[0]]!r} among labels of 1 and 0; "
            "mend it or, if these are grades, head the column `score`"
        )
    return labels


def read_pairs(
    path: StrPath, labelled: bool | None = False, encoding: str | None = None, edges: bool = False
) -> Pairs:
    """`edges` allows a file with no rows, and rows with no hypernym, as a hierarchy's top terms have.

    If `labelled` is None, labels are read if there are any.
    """
    text = _decode(path, encoding)
    mark = "" if re.match(r"\s*\[\s*\[", text) else _delimiter(text) or " "
    numbers, rows = _rows(path, text, mark) if mark else _json_rows(path, text)
    start, roles = _header(rows, _pair_roles)
    if roles and not {"label", "score"} & set(roles):
        following = max(roles["hyponym"], roles["hypernym"]) + 1
        roles |= {"label": following} if following in _filled(rows[start - 1]) else {}
    elif rows and not roles:
        start, roles = _guess_columns(rows, _untitled(numbers, rows))
    if start >= len(rows):
        if edges:
            return Pairs([], [])
        raise InputError(f"{path}: no pairs found; put a hyponym and its hypernym on each line")
    if mark in (",", " "):
        _check_widths(path, numbers, rows, start, mark)
    header, numbers, rows = rows[start - 1] if start else (), numbers[start:], rows[start:]
    kept = _data_rows(path, numbers, rows, header)
    numbers, rows = list(compress(numbers, kept)), list(compress(rows, kept))

    def column(role: str) -> list[str]:
        at = roles[role]
        cells = [row[at].strip() if at < len(row) else "" for row in rows]
        return list(map(_clean, cells)) if "'" in text else cells

    pairs = Pairs(column("hyponym"), column("hypernym"))
    if "" in pairs.hyponyms or "" in pairs.hypernyms:
        for line, row, lower, upper in zip(numbers, rows, pairs.hyponyms, pairs.hypernyms, strict=True):
            # A top term stands alone, but two words with no separator may be a pair typed with a space.
            if not lower or not (upper or (edges and (len(row) > 1 or len(lower.split()) == 1))):
                raise InputError(
                    f"{path}, line {line}: a word is missing; part two as the other lines do, "
                    "or start a title with '# '"
                )
    if edges and "label" in roles:  # a pair that is labelled false is no edge
        pairs = pairs.where(np.array([read_number(cell) not in (0, -1) for cell in column("label")], bool))
    elif labelled or (labelled is None and {"label", "score"} & set(roles)):
        if not {"label", "score"} & set(roles):
            raise InputError(f"{path}: no labels found; add a third column, or one named label or score")
        graded = "label" not in roles or ("score" in roles and read_number(column("label")[0]) is None)
        pairs.labels = _labels(path, numbers, column("score" if graded else "label"), graded)
        pairs.extra = {role: np.array(column(role)) for role in ("relation", "fold", "pos") if role in roles}
        if graded and "label" in roles:
            pairs.extra.setdefault("relation", np.array(column("label")))
    return pairs


def _is_term(cell: str) -> bool:
    return re.sub(r"\W", "", cell.lower()) in ("term", "terms")


def _term_roles(row: Row) -> dict[str, int]:
    """A bare list may well start with "phrase" or "word", so there only `term` is a header."""
    roles = _roles(row)
    return roles if "term" in roles and (len(_filled(row)) > 1 or _is_term("".join(row))) else {}


def read_terms(source: StrPath | Iterable[str], encoding: str | None = None) -> list[str]:
    """The distinct terms of a file or an iterable, in order."""
    if not isinstance(source, str | PathLike):
        return list(dict.fromkeys(filter(None, map(str.strip, source))))
    text = _decode(source, encoding)
    # Under a lone header, a comma is part of a term.
    first = text.lstrip().partition("\n")[0]
    numbers, rows = _rows(
        source, text, None if _is_term(first) and not _delimiter(first) else _delimiter(text)
    )
    start, roles = _header(rows, _term_roles)
    if (
        start > 1
        and len(_filled(rows[start - 1])) == 1
        and not _set_off(numbers, rows[: start - 1], start - 1)
    ):
        start, roles = 0, {}  # in a bare list, a later "term" is a term
    header, numbers, rows = rows[start - 1] if start else (), numbers[start:], rows[start:]
    if len(_filled(header)) > 1:
        rows = [row for row in rows if row != header]
    elif not roles and rows and _role(name := "".join(rows[0]).strip()) == "term":
        others = ["".join(row).strip() for row in rows[1:_TOP]]
        if name[0].isupper() and 2 * sum(other[0].islower() for other in others) > len(others):
            raise InputError(
                f"{source}, line {numbers[0]}: {name!r} may be a header or a term; head the list with `term`"
            )
    if not roles:
        filled = ((k, row[k]) for row in rows for k in _filled(row))
        wordy = sorted({k for k, cell in filled if read_number(cell) is None})
        if len(wordy) > 1:
            line = next(n for n, row in zip(numbers, rows, strict=True) if "".join(row[wordy[1] :]).strip())
            raise InputError(
                f"{source}, line {line}: several columns; head the right one `term`, or keep just one"
            )
        roles = {"term": min(wordy, default=0)}
    cells = (_clean(row[roles["term"]]) for row in rows if roles["term"] < len(row))
    terms = read_terms(cell for cell in cells if not cell.startswith("# "))
    if not terms:
        raise InputError(f"{source}: no terms found; put one on each line")
    return terms


def format_tsv(table: Mapping[Any, Sequence[Any]], escape: bool) -> str:
    """Columns as text. `escape` is for a file, which a spreadsheet may open; it leaves numbers alone."""
    words = [name for name in table if escape and name != "score"]
    out = io.StringIO()
    writer = csv.writer(out, delimiter="\t", lineterminator="\n")
    writer.writerow(table)
    columns = (map(as_text, table[name]) if name in words else table[name] for name in table)
    writer.writerows(zip(*columns, strict=True))
    return out.getvalue()
