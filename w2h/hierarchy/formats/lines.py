"""Hierarchies in plain text: `A > B > C` lines, and indented outlines."""

import re
from collections import defaultdict
from itertools import count

from w2h.errors import InputError
from w2h.files.typed import TypedFile
from w2h.hierarchy.concepts import Changes, Target
from w2h.hierarchy.formats.paths import ARROW, Path, Paths, arrow_of, escaped, joined, split_path, unescaped

_DRAWN = re.compile(
    r"\A\s*digraph\b|^(Not placed|Other names):\r?$|\S  \(\d\.\d\d\)(  new: .*)?\r?$", re.MULTILINE
)
_COMMENT = re.compile(r"\s*#+(\s|$)")
_BULLET, _NUMBER = r"[-*+•] +", r"(?:\d+[.)]|\d+(?:\.\d+)+\.?) +"


def _is_markdown(file: TypedFile) -> bool:
    return str(file.path).lower().endswith((".md", ".markdown"))


def _entries(file: TypedFile) -> dict[int, str]:
    """By their places, the lines that are neither blank nor comments."""
    return {at: line for at, line in enumerate(file.lines) if line.strip() and not _COMMENT.match(line)}


class _Lines(Paths):
    def __init__(self, file: TypedFile, paths: dict[int, Path]) -> None:
        super().__init__(paths)
        self._file, self.encoding = file, file.encoding
        self.more = "its comments" * (len(paths) < sum(map(bool, map(str.strip, file.lines))))

    def _line(self, path: Path) -> str:
        raise NotImplementedError

    def written(self, changes: Changes, target: Target) -> bytes:
        """A path goes after the last line that is under its parent."""
        (dropped, added), before = self.rearranged(changes), defaultdict(list)
        gone, starts = set(dropped), {path[:-1] for path in added}
        lengths, last = {len(start) for start in starts}, dict[Path, int]()
        for at, path in self._paths.items():
            for length in lengths if at not in gone else ():
                if length and path[:length] in starts:
                    last[path[:length]] = at
        anchors: dict[Path, tuple[int, int]] = {}  # a deeper one comes first, or it would change its parent
        for path in added:
            above = path[:-1]
            anchors[path] = anchors.get(above) or (last.get(above, len(self._file.lines) - 1), -len(above))
        for path in sorted(added, key=anchors.__getitem__):
            before[anchors[path][0] + 1].append(self._line(path))
        return self._file.edited([], before, dropped)


class PathLines(_Lines):
    form = "paths"

    def __init__(self, file: TypedFile, arrow: str = ARROW) -> None:
        entries, self._numbers, self._arrow = _entries(file), None, arrow
        self._start = arrow * (bool(entries) and all(line.startswith(arrow) for line in entries.values()))
        if entries and all(re.match(r"\d+ - ", line) for line in entries.values()):  # as Google numbers them
            self._numbers = count(1 + max(int(line.partition(" ")[0]) for line in entries.values()))
            entries = {at: line.partition(" - ")[2] for at, line in entries.items()}
        paths = {at: split_path(line, self._arrow) for at, line in entries.items()}
        super().__init__(file, {at: path for at, path in paths.items() if path})

    def _line(self, path: Path) -> str:
        return (f"{next(self._numbers)} - " if self._numbers else self._start) + joined(path, self._arrow)


class Outline(_Lines):
    """A line's start is its indent and its mark: a bullet, a number, or the signs of a Markdown heading."""

    form = "outline"

    def __init__(self, file: TypedFile) -> None:
        entries, paths, marks = _entries(file), {}, _BULLET
        if _is_markdown(file):  # prose is left alone, and so is a lone heading, which is the title
            headings = {at: line for at, line in enumerate(file.lines) if re.match(r"#+ +\S", line)}
            entries = {at: line for at, line in entries.items() if not re.fullmatch(r"\w.* .*[.!?]\s*", line)}
            entries, marks = entries | (headings if len(headings) > 1 else {}), marks + "|#+ +"
        if 2 * sum(bool(re.match(rf"\s*{_NUMBER}", line)) for line in entries.values()) > len(entries):
            marks += "|" + _NUMBER
        self._starts: dict[Path, str] = {}  # by parent: that of its last child
        self._own: dict[Path, str] = {}
        stack: list[tuple[int, Path]] = [(-99, ())]
        for at, line in sorted(entries.items()):
            start = re.findall(rf"\A\s*(?:{marks})?", line)[0]
            indent = len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip())
            while stack[-1][0] >= (width := start.count("#") - 98 if "#" in start else indent):
                stack.pop()
            paths[at] = (*stack[-1][1], unescaped(line[len(start) :]))
            self._starts[stack[-1][1]] = self._own[paths[at]] = start
            stack.append((width, paths[at]))
        indents = sorted({re.findall(r"\A\s*", start)[0] for start in self._own.values()}, key=len)
        self._step = indents[1][len(indents[0]) :] if len(indents) > 1 else "    "
        self._bullet = next((start.lstrip() for start in self._own.values() if re.search(_BULLET, start)), "")
        super().__init__(file, {at: path for at, path in paths.items() if path[-1]})

    def _line(self, path: Path) -> str:
        if (start := self._starts.get(path[:-1])) is not None:
            start = re.sub(r"\d+(?=\D*$)", lambda number: str(int(number[0]) + 1), start)
        elif "#" in (above := self._own.get(path[:-1], "")):
            start = self._bullet or "- "
        else:
            indent, number = re.findall(r"\A(\s*)([\d.]*\d)?", above)[0]
            start = indent + self._step * (len(path) > 1) + (f"{number}.1 " if number else self._bullet)
        self._starts[path[:-1]] = self._own[path] = start
        return start + escaped(path[-1])


def read_lines(file: TypedFile) -> _Lines | None:
    """None if the text is in neither form."""
    if _DRAWN.search(file.text):
        raise InputError(
            f"{file.path}: a drawing, which cannot be read back; write the hierarchy as .tsv or .ttl"
        )
    lines = list(_entries(file).values())
    if any("\t" in line.strip() for line in lines):
        return None
    if re.search(r"^\s+(BT|NT|RT|UF|USE)\d?:? ", file.text, re.MULTILINE):
        raise InputError(
            f"{file.path}: a thesaurus in print form; export it as SKOS, or as a table of terms and BT"
        )
    indented = sum(line.startswith(("  ", "\t", "\xa0")) for line in lines)
    parted = all(re.search("[,;|]", line) for line in lines)
    if (0 < indented < len(lines) and (3 * indented >= len(lines) or not parted)) or (
        lines and _is_markdown(file)
    ):
        return Outline(file)
    return PathLines(file, arrow) if (arrow := arrow_of(lines)) else None
