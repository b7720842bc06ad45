"""Pair and term files, as people and spreadsheets save them; and the tables that w2h writes."""

import csv
import io
import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from os import PathLike
from typing import Any

import numpy as np

from w2h.errors import InputError
from w2h.sources import StrPath, open_bytes

MAX_ROWS = 20_000_000
MAX_BYTES = 1 << 30
_TOP = 30  # rows in which a header is looked for

_COLUMNS = {
    "hyponym": "hyponym hypo word1 w1 term1 child narrower narrow specific subclass source x",
    "hypernym": "hypernym hyper word2 w2 term2 parent broader broad general superclass category target y",
    "label": "label labels class gold answer ishypernym isa entails",
    "score": "score rating grade",
    "relation": "relation rel",
    "fold": "fold split",
    "pos": "pos",
    "term": "term terms word words concept concepts phrase keyword keywords name",
}
_ROLES = {name: role for role, names in _COLUMNS.items() for name in names.split()}
_TRUTH = {"true": 1.0, "yes": 1.0, "y": 1.0, "t": 1.0, "false": 0.0, "no": 0.0, "n": 0.0, "f": 0.0}
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def as_text(cell: Any) -> Any:
    """A cell that a spreadsheet will not run as a formula. The readers here take the apostrophe off."""
    return "'" + cell if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _clean(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def _number(cell: str) -> float | None:
    try:
        value = float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return _TRUTH.get(cell.lower())
    return value if math.isfinite(value) else None


def _role(cell: str) -> str | None:
    return _ROLES.get(re.sub(r"\(.*|[\W_]", "", cell.lower()))


def _decode(path: StrPath, encoding: str | None) -> str:
    """Without an encoding, a byte-order mark decides, then UTF-8, then Windows-1252 as Excel writes it."""
    from bs4.dammit import UnicodeDammit

    with open_bytes(path) as stream:
        data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES or data.count(b"\n") > MAX_ROWS:
        raise InputError(f"{path}: over {MAX_ROWS:,} rows or {MAX_BYTES >> 30} GiB; split it")
    allowed = [encoding] if encoding else ["utf-8", "windows-1252"]
    decoded = UnicodeDammit(data or b"\n", allowed if encoding else [], user_encodings=allowed)
    text = decoded.unicode_markup or ""
    if "\0" in text or text.startswith("%PDF-") or decoded.contains_replacement_characters:
        raise InputError(
            f"{path}: a workbook or other binary file; save it as CSV or tab-separated UTF-8 text"
        )
    return text.replace("\ufeff", "").replace("\x1a", "")


def _delimiter(text: str) -> str | None:
    """The separator that most of the first lines have outside quotes, if there is one."""
    top = (line.strip(" \r\n") for line in io.StringIO(text[:100_000], newline=None))
    sample = [re.sub('"[^"]*"', "q", line) for line in islice(filter(None, top), 200)]
    found = {mark: sum(mark in line for line in sample) for mark in "\t;,|"}
    best = max(found, key=found.__getitem__)
    return best if 2 * found[best] >= len(sample) else None


def _rows(path: StrPath, text: str, delimiter: str | None) -> tuple[list[int], list[list[str]]]:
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
                rows.append(row)
            line = reader.line_num
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}; close or remove the quote") from error
    return numbers, rows


def _header(rows: list[list[str]], needed: set[str]) -> tuple[int, dict[str, int]]:
    """The row after the header, and each role's column; or (0, {}) if there is no header."""
    for at, row in enumerate(rows[:_TOP]):
        roles = {role: column for column, role in reversed(list(enumerate(map(_role, row)))) if role}
        if "term" in roles and "term" not in needed:
            roles.setdefault("hyponym", roles["term"])
        if needed <= set(roles):
            return at + 1, roles
        # Titles may precede a header, but data may not: a later pair such as "child parent" is a pair.
        if sum(map(bool, map(str.strip, row))) > 1 and len(row) >= len(rows[-1]) and not _is_title(row):
            break
    return 0, {}


def _is_title(row: list[str]) -> bool:
    return row[0].startswith("#") or row[0].strip().endswith(":") or len(row[0].split()) > 4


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
        return Pairs(
            [self.hyponyms[i] for i in at],
            [self.hypernyms[i] for i in at],
            None if self.labels is None else self.labels[chosen],
            {name: column[chosen] for name, column in self.extra.items()},
        )


def _json_rows(path: StrPath, text: str) -> tuple[list[int], list[list[str]]]:
    try:
        rows = [[str(cell) for cell in row] for row in json.loads(text)]
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{path}: cut off, or not a JSON list of pairs ({error}); save it again") from error
    return list(range(1, len(rows) + 1)), rows


def _guess_columns(rows: list[list[str]]) -> tuple[int, dict[str, int]]:
    """Where the data of a file with no known header starts, and its columns."""
    filled = [[k for k, cell in enumerate(row) if cell.strip()] for row in rows[: 10 * _TOP]]
    start = next((at for at, row in enumerate(rows[:_TOP]) if len(filled[at]) > 1 and not _is_title(row)), 0)
    used = sorted({k for columns in filled[start:] for k in columns})
    sample = [row for row in rows[start : start + _TOP] if len(used) > 2 and len(row) > used[2]]
    numbered = sample and all(row[used[0]].strip().isdigit() for row in sample)
    if numbered and (len(used) > 3 or all(_number(row[used[2]].strip()) is None for row in sample)):
        used = used[1:]
    roles = dict(zip(("hyponym", "hypernym", "label"), used if len(used) > 1 else (0, 1), strict=False))
    if "label" in roles and _role("".join(rows[start][roles["label"] :][:1])) in ("label", "score"):
        start += 1  # a header, with its own names for the words
    return start, roles


def _labels(path: StrPath, numbers: list[int], cells: list[str]) -> np.ndarray:
    values = {cell: _number(cell) for cell in set(cells)}
    for line, cell in zip(numbers, cells, strict=True):
        if values[cell] is None:
            raise InputError(
                f"{path}, line {line}: {cell!r} is no label; use 1/0, true/false, yes/no or a number"
            )
    return np.array([values[cell] for cell in cells], float)


def read_pairs(
    path: StrPath, labelled: bool = False, encoding: str | None = None, tops: bool = False
) -> Pairs:
    """`tops` allows rows with no hypernym, as a hierarchy's top terms have."""
    text = _decode(path, encoding)
    if re.match(r"\s*\[\s*\[", text):
        numbers, rows = _json_rows(path, text)
    else:
        delimiter = _delimiter(text)
        numbers, rows = _rows(path, text, delimiter or " ")
        if not delimiter:
            _check_unambiguous(path, numbers, rows)
    start, roles = _header(rows, {"hyponym", "hypernym"})
    if rows and not roles:
        start, roles = _guess_columns(rows)
    numbers, rows = numbers[start:], rows[start:]
    if not rows:
        raise InputError(f"{path}: no pairs found; put a hyponym and its hypernym on each line")

    def column(role: str) -> list[str]:
        at = roles[role]
        return [_clean(row[at]) if at < len(row) else "" for row in rows]

    pairs = Pairs(column("hyponym"), column("hypernym"))
    for words in [pairs.hyponyms] if tops else [pairs.hyponyms, pairs.hypernyms]:
        if "" in words:
            raise InputError(
                f"{path}, line {numbers[words.index('')]}: a word is missing; give two on each line"
            )
    if labelled:
        if not {"label", "score"} & set(roles):
            raise InputError(f"{path}: no labels found; add a third column, or one named label or score")
        graded = "label" not in roles or ("score" in roles and _number(column("label")[0]) is None)
        pairs.labels = _labels(path, numbers, column("score" if graded else "label"))
        pairs.extra = {role: np.array(column(role)) for role in ("relation", "fold", "pos") if role in roles}
        if graded and "label" in roles:
            pairs.extra.setdefault("relation", np.array(column("label")))
    return pairs


def _check_unambiguous(path: StrPath, numbers: list[int], rows: list[list[str]]) -> None:
    """Spaces can part the columns only if no term has one."""
    start = _header(rows, {"hyponym", "hypernym"})[0]
    for line, row in zip(numbers[start:], rows[start:], strict=True):
        if (
            not start
            and len(row) > 2
            and row[2]
            and _number(row[2]) is None
            or (start and len([*filter(None, row)]) > len(rows[start - 1]))
        ):
            raise InputError(
                f"{path}, line {line}: cannot tell the terms apart; part them with tabs or commas"
            )


def read_terms(source: StrPath | Iterable[str], encoding: str | None = None) -> list[str]:
    """The distinct terms of a file or an iterable, in order."""
    if not isinstance(source, str | PathLike):
        return list(dict.fromkeys(filter(None, map(str.strip, source))))
    text = _decode(source, encoding)
    numbers, rows = _rows(source, text, _delimiter(text))
    start, roles = _header(rows, {"term"})
    # In a bare list, "word" and "name" may be terms, and so may "term" below a few lines of title.
    if len(rows[start - 1] if start else "") == 1 and (start > 3 or "term" not in rows[start - 1][0].lower()):
        start, roles = (start, roles) if start == 1 and rows[0][0].strip().lower() != "name" else (0, {})
    numbers, rows = numbers[start:], rows[start:]
    if not roles:
        wordy = Counter(
            k for row in rows for k, cell in enumerate(row) if _number(cell or "0") is None and cell.strip()
        )
        if len(wordy) > 1:
            line = next(
                n for n, row in zip(numbers, rows, strict=True) if "".join(row[sorted(wordy)[1] :]).strip()
            )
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
    writer.writerows(
        zip(*(map(as_text, table[name]) if name in words else table[name] for name in table), strict=True)
    )
    return out.getvalue()
