"""What the command line prints: results on standard output, and everything else on standard error."""

import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TextIO

from w2h.settings import Callback, Progress

if TYPE_CHECKING:
    import pandas as pd

    from w2h.search import Explanation

_METRICS = {
    "accuracy": "accuracy",
    "average_precision": "average precision",
    "direction": "direction",
    "spearman": "Spearman ρ",
}


class _Stream:
    """A standard stream that goes quiet when its reader has left, so that `| head` ends no work early."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> None:
        try:
            self._stream.write(text)
            self._stream.flush()
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())


def emit(text: str = "", end: str = "\n") -> None:
    _Stream(sys.stdout).write(text + end)


def emit_json(value: Any) -> None:
    emit(json.dumps(value, indent=1, ensure_ascii=False))


def say(text: str) -> None:
    _Stream(sys.stderr).write(text + "\n")


def some(words: Iterable[str], most: int = 8) -> str:
    words = list(dict.fromkeys(words))
    return ", ".join(words[:most]) + (f" and {len(words) - most:,} more" if len(words) > most else "")


@contextmanager
def progress_bar() -> Iterator[Callback]:
    """Yields a callback that draws a bar for each stage: often on a terminal, and twice a minute in a log."""
    from tqdm import tqdm

    bars: dict[str, Any] = {}
    units = {"reading": " characters", "training": " words"}

    def show(progress: Progress) -> None:
        if progress.stage not in bars:
            close()
            counted = progress.stage in units
            bars[progress.stage] = tqdm(
                desc=progress.stage,
                total=progress.total,
                initial=progress.done,
                unit=units.get(progress.stage, ""),
                unit_scale=counted,
                bar_format=None if counted else "{desc} [{elapsed}]",
                file=sys.stderr if sys.stderr.isatty() else _Stream(sys.stderr),
                mininterval=0.2 if sys.stderr.isatty() else 30,
                maxinterval=60,
            )
        bar = bars[progress.stage]
        if progress.loss is not None:
            bar.set_postfix_str(f"loss {progress.loss:.4f}", refresh=False)
        bar.update(progress.done - bar.n)

    def close() -> None:
        for bar in bars.values():
            bar.close()

    try:
        yield show
    finally:
        close()


def columns(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  " + "   ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def fact_rows(facts: dict[str, Any]) -> list[list[str]]:
    shown = {name: ", ".join(value) if isinstance(value, list) else value for name, value in facts.items()}
    return [
        [name.replace("_", " "), f"{value:,}" if isinstance(value, int) else str(value)]
        for name, value in shown.items()
        if value is not None
    ]


def figure(row: Any) -> str:
    """A row of a report: its value and 95% interval, and its paired test if it has one."""
    if row.value != row.value:
        return "-"
    scale, digits = (1, 3) if row.metric == "spearman" else (100, 1)
    value, low, high = (f"{scale * number:.{digits}f}" for number in (row.value, row.low, row.high))
    p_value = getattr(row, "p_value", float("nan"))
    test = f" {scale * row.difference:+.{digits}f} p={p_value:.3f}" if p_value == p_value else ""
    return f"{value} [{low}, {high}]{test}"


def report_tables(report: "pd.DataFrame") -> Iterator[tuple[str, list[list[str]], list[str]]]:
    """For each data set and protocol: a title, a table with its header, and notes."""
    for (dataset, protocol), part in report.groupby(["dataset", "protocol"], sort=False):
        names = [name for name in _METRICS if name in set(part.metric)]
        table = [["model", "scorer", *(_METRICS[name] for name in names), "known pairs"]]
        for (model, scorer), rows in part.groupby(["model", "scorer"], sort=False):
            cells, first = {row.metric: figure(row) for row in rows.itertuples()}, rows.iloc[0]
            coverage = f"{first.known:,} of {first.total:,} ({first.coverage:.1%})"
            table.append([str(model), str(scorer), *(cells.get(name, "-") for name in names), coverage])
        notes = [
            f"{row.note}."
            if row.value == row.value
            else f"No {_METRICS.get(row.metric, 'figure')}: {row.note}."
            for row in part.itertuples()
            if row.note
        ]
        yield f"{dataset} ({protocol})", table, list(dict.fromkeys(notes))


def format_report(report: "pd.DataFrame") -> str:
    parts = [
        "\n".join([title, columns(table), *(f"  {note}" for note in notes)])
        for title, table, notes in report_tables(report)
    ]
    legend = "Percentages, with 95% bootstrap intervals."
    if "p_value" in report:
        legend += " Differences and p are against the first model, on the pairs that both know."
    return "\n\n".join([*parts, legend])


def format_errors(errors: "pd.DataFrame") -> str:
    parts = []
    for (dataset, by), part in errors.groupby(["dataset", "by"], sort=False):
        groups = list(dict.fromkeys(part.group))
        table = [["model", "scorer", *groups]]
        for (model, scorer), rows in part.groupby(["model", "scorer"], sort=False):
            cells = {row.group: f"{100 * row.error_rate:.1f} of {row.pairs}" for row in rows.itertuples()}
            table.append([str(model), str(scorer), *(cells.get(group, "-") for group in groups)])
        title = "the count of the rarer word" if by == "count" else by
        parts.append(f"{dataset}: percentage of known pairs wrong, by {title}\n{columns(table)}")
    return "\n\n".join(parts)


def format_explanation(found: "Explanation") -> str:
    ways = [f"{found.hyponym} → {found.hypernym}", f"{found.hypernym} → {found.hyponym}"]
    sections: list[tuple[str, dict[str, Any], str]] = [
        ("score", found.scores, ".3f"),
        ("part of combined's log-odds", found.parts, "+.2f"),
        ("mentions by pattern", found.mentions, "d"),
    ]
    parts = [
        columns(
            [[*ways, title], *([format(a, form), format(b, form), name] for name, (a, b) in rows.items())]
        )
        for title, rows, form in sections
        if rows
    ]
    parts += [
        "\n  ".join([f"The corpus on {way}:", *quoted])
        for way, quoted in zip(ways, found.sentences, strict=True)
        if quoted
    ]
    return "\n\n".join(parts)
