"""What the command line prints: results on standard output, and everything else on standard error."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TextIO
lazy import logging

lazy import pandas as pd
lazy from tqdm import tqdm

from w2h.report.tables import report_tables
from w2h.settings import WEAK, Callback, Progress
lazy from w2h.machine import notices
lazy from w2h.scoring.queries import Explanation
lazy from w2h.scoring.scorer import Match

_UNITS = frozendict(reading="B", training=" words")  # by the first word of a stage whose progress is counted
_FLAGS = frozendict(base="from", mapped="map")  # those whose names differ from their parameters'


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


def emit_json(value: object) -> None:
    emit(json.dumps(value, indent=1, ensure_ascii=False))


def with_flags(message: str) -> str:
    """Return a message of the library's with each parameter, such as `min_count=`, as its option."""
    return re.sub(r"`(\w+)=`", lambda name: "--" + _FLAGS.get(name[1], name[1].replace("_", "-")), message)


def say(text: str) -> None:
    _Stream(sys.stderr).write(with_flags(text) + "\n")


@contextmanager
def shown_notices(before: Callable[[], object] = lambda: None) -> Iterator[None]:
    """Print the library's notices while the block runs, calling `before` ahead of each."""

    class Printer(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            before()
            say(record.getMessage())

    printer = Printer()
    notices.addHandler(printer)
    try:
        yield
    finally:
        notices.removeHandler(printer)


def _new_bar(progress: Progress) -> tqdm:
    """A bar is redrawn often on a terminal, and twice a minute in a log."""
    unit = _UNITS.get(progress.stage.partition(" ")[0], "")
    is_counted = bool(unit)
    return tqdm(
        desc=progress.stage,
        total=progress.total,
        initial=progress.done,
        unit=unit,
        unit_scale=is_counted,
        bar_format=None if is_counted else "{desc} [{elapsed}]",
        file=sys.stderr if sys.stderr.isatty() else _Stream(sys.stderr),
        mininterval=0.2 if sys.stderr.isatty() else 30,
        maxinterval=60,
    )


@contextmanager
def progress_bar() -> Iterator[Callback]:
    """Yield a callback that draws a bar for each stage."""
    bars: dict[str, tqdm] = {}

    def close_bars() -> None:
        for bar in bars.values():
            bar.close()

    def show(progress: Progress) -> None:
        if progress.stage not in bars:
            close_bars()
            bars[progress.stage] = _new_bar(progress)
        bar = bars[progress.stage]
        if progress.loss is not None:
            bar.set_postfix_str(f"loss {progress.loss:.4f}", refresh=False)
        bar.update(progress.done - bar.n)

    try:
        with shown_notices(close_bars):
            yield show
    finally:
        close_bars()


def columns(rows: Sequence[Sequence[str]]) -> str:
    """Return rows as indented lines, with their cells lined up."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("   ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows)
    return "\n".join("  " + line for line in lines)


def format_matches(matches: list[Match], is_calibrated: bool) -> str:
    """Return a search's answers. Under a calibrated scorer, the unlikely ones go on one line as guesses."""
    likely = [match for match in matches if match.score >= WEAK or not is_calibrated]
    text = (
        columns([[f"{match.score:.3f}", match.word] for match in likely])
        if likely
        else "  Found no good answer."
    )
    if guesses := matches[len(likely) :]:
        text += "\n  weak guesses: " + ", ".join(f"{match.word} ({match.score:.2f})" for match in guesses)
    return text


def format_report(report: pd.DataFrame) -> str:
    sections = []
    for title, table, notes in report_tables(report):
        sections.append("\n  ".join([f"{title}\n{columns(table)}", *map(with_flags, notes)]))
    legend = "Percentages, with 95% bootstrap intervals."
    if "p_value" in report:
        legend += " Differences and p are against the first model, on the pairs that both know."
    return "\n\n".join([*sections, legend])


def format_errors(errors: pd.DataFrame) -> str:
    sections = []
    for (dataset, grouping), rates in errors.groupby(["dataset", "by"], sort=False):
        groups = list(dict.fromkeys(rates.group))
        table = [["model", "scorer", *groups]]
        for (model, scorer), rows in rates.groupby(["model", "scorer"], sort=False):
            cells = {row.group: f"{100 * row.error_rate:.1f} of {row.pairs}" for row in rows.itertuples()}
            table.append([str(model), str(scorer), *(cells.get(group, "-") for group in groups)])
        title = "the count of the rarer word" if grouping == "count" else grouping
        sections.append(f"{dataset}: percentage of known pairs wrong, by {title}\n{columns(table)}")
    return "\n\n".join(sections)


def format_explanation(explanation: Explanation) -> str:
    directions = [
        f"{explanation.hyponym} → {explanation.hypernym}",
        f"{explanation.hypernym} → {explanation.hyponym}",
    ]
    tables: list[tuple[str, Mapping[str, tuple[float, float]], str]] = [
        ("scorer", explanation.scores, ".3f"),
        ("part of combined's log-odds", explanation.parts, "+.2f"),
        ("mentions by pattern", explanation.mentions, "d"),
    ]
    sections = []
    for title, values, style in tables:
        rows = [
            [format(forward, style), format(backward, style), name]
            for name, (forward, backward) in values.items()
        ]
        if rows:
            sections.append(columns([[*directions, title], *rows]))
    for direction, sentences in zip(directions, explanation.sentences, strict=True):
        if sentences:
            sections.append("\n  ".join([f"The corpus on {direction}:", *sentences]))
    return "\n\n".join(sections)
