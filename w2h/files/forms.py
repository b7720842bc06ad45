"""A table for a person to fill in. Its cells come back as they were, whatever a spreadsheet makes of them."""

import codecs
import re
from collections.abc import Sequence
from typing import Any

from w2h.files.sheets import Cells, as_text, cleaned, format_rows, opened_workbook, put_row, saved_workbook

# What a spreadsheet would read as a number, a date or a truth value, and save in another spelling.
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_VALUE = re.compile(
    rf"(?i)'*([\d.$€(][\d\W]*(e[+-]?\d+|[ap]m)?|true|false|#\S+|{_MONTH}\W?\d+|\d+\W?{_MONTH}\W?\d*)"
)


def protected(cell: Any) -> Any:
    return "'" + cell if isinstance(cell, str) and _VALUE.fullmatch(cell) else as_text(cell)


def unprotected(cell: str, workbook: bool) -> str:
    """A workbook may have been saved from a CSV file, and then has its apostrophes too."""
    cell = cleaned(cell) if workbook else cell.strip()
    return cell[1:] if cell[:1] == "'" and _VALUE.fullmatch(cell) else cleaned(cell)


def _workbook(
    rows: Sequence[Cells],
    widths: Sequence[int],
    choices: tuple[list[str], str],
    old: tuple[bytes, str] | None,
) -> bytes:
    from openpyxl import Workbook
    from openpyxl.styles import Font, PatternFill
    from openpyxl.worksheet.datavalidation import DataValidation

    book = opened_workbook("the sheet", old[0], rich_text=True) if old else Workbook()
    name = old[1] if old else book.active.title
    place = book.sheetnames.index(name)
    del book[name]
    book.active = tab = book.create_sheet(name if old else "review", place)
    for number, row in enumerate(rows, 1):
        put_row(tab, number, [as_text(protected(cell) if str(cell)[:1] == "'" else cell) for cell in row])
    fill = PatternFill("solid", fgColor="FFF6D5")
    for cell in tab["B"]:
        cell.number_format, cell.fill = "@", fill  # as text, 1-2 is no date
    for cell, width in zip(tab[1], widths, strict=False):
        cell.font, tab.column_dimensions[cell.column_letter].width = Font(bold=True), width
    tab.freeze_panes, tab.auto_filter.ref = "C2", tab.dimensions
    listed = DataValidation("list", f'"{",".join(choices[0])}"', prompt=choices[1], showInputMessage=True)
    listed.add(f"B2:B{len(rows) + 1}")
    tab.add_data_validation(listed)
    return saved_workbook(book)


def form_bytes(
    rows: Sequence[Cells],
    container: str,
    widths: Sequence[int] = (),
    choices: tuple[list[str], str] = ([], ""),
    old: tuple[bytes, str] | None = None,
) -> bytes:
    """The second column is the one to fill in. A workbook offers `choices` there, with a hint.

    It replaces the named sheet of the `old` workbook. Text has the mark by which Excel knows UTF-8.
    """
    if container == "xlsx":
        return _workbook(rows, widths, choices, old)
    plain = (
        [
            cell if at == 1 and str(cell).isdigit() and len(cell) == 1 else protected(cell)
            for at, cell in enumerate(row)
        ]
        for row in rows
    )
    return codecs.BOM_UTF8 + format_rows(plain, container)
