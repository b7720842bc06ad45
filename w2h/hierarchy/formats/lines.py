"""Hierarchies in plain text: `A > B > C` lines, and indented outlines."""

import re
from collections import defaultdict
from itertools import count

from w2h.errors import InputError
from w2h.files.typed import TypedFile
from w2h.hierarchy.concepts import Changes, Target
from w2h.hierarchy.formats.paths import ARROW, Path, Paths, escaped, split_path, unescaped

_DRAWN = re.compile(r"\A\s*digraph\b|^Not placed:\r?$|\S  \(\d\.\d\d\)(  new: .*)?\r?$", re.MULTILINE)


def _entries(file: TypedFile) -> dict[int, str]:
    """By their places, the lines that are neither blank nor comments."""
    return {
        at: line for at, line in enumerate(file.lines) if line.strip() and not re.match(r"\s*#+(\s|$)", line)
    }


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

    def __init__(self, file: TypedFile) -> None:
        entries, self._numbers = _entries(file), None
        self._arrow = ARROW if ARROW in file.text or not entries else ">"
        if entries and all(re.match(r"\d+ - ", line) for line in entries.values()):  # as Google numbers them
            self._numbers = count(1 + max(int(line.partition(" ")[0]) for line in entries.values()))
            entries = {at: line.partition(" - ")[2] for at, line in entries.items()}
        paths = {at: split_path(line, self._arrow) for at, line in entries.items()}
        super().__init__(file, {at: path for at, path in paths.items() if path})

    def _line(self, path: Path) -> str:
        return (f"{next(self._numbers)} - " if self._numbers else "") + self._arrow.join(map(escaped, path))


class Outline(_Lines):
    form = "outline"

    def __init__(self, file: TypedFile) -> None:
        entries, paths = _entries(file), {}
        bullets = [re.match(r"\s*([-*+•] )", line) for line in entries.values()]
        self._bullet = bullets[0][1] if bullets and bullets[0] and all(bullets) else ""
        self._indents: dict[Path, str] = {}  # by parent: that of its last child
        stack: list[tuple[int, Path]] = [(-1, ())]
        for at, line in entries.items():
            indent = line[: len(line) - len(line.lstrip())]
            while stack[-1][0] >= (width := len(indent.expandtabs(4))):
                stack.pop()
            self._indents[above := stack[-1][1]] = indent
            paths[at] = (*above, unescaped(line.lstrip()[len(self._bullet) :]))
            stack.append((width, paths[at]))
        steps = (
            indent[len(self._indents[()]) :] for above, indent in self._indents.items() if len(above) == 1
        )
        self._step = next(steps, "") or "    "
        super().__init__(file, paths)

    def _indent(self, above: Path) -> str:
        known = next((k for k in range(len(above), -1, -1) if above[:k] in self._indents), 0)
        return self._indents.get(above[:known], "") + self._step * (len(above) - known)

    def _line(self, path: Path) -> str:
        return self._indent(path[:-1]) + self._bullet + escaped(path[-1])


def read_lines(file: TypedFile) -> _Lines | None:
    """None if the text is in neither form."""
    if _DRAWN.search(file.text):
        raise InputError(
            f"{file.path}: a drawing, which cannot be read back; write the hierarchy as .tsv or .ttl"
        )
    lines = list(_entries(file).values())
    if any("\t" in line.strip() for line in lines):
        return None
    indented = sum(line.startswith(("  ", "\t", "\xa0")) for line in lines)
    if 0 < indented < len(lines) and (
        3 * indented >= len(lines) or not all(re.search("[,;|]", x) for x in lines)
    ):
        return Outline(file)
    starts = [line.rpartition(">")[0].strip() for line in lines if ">" in line]
    if starts and (2 * len(starts) > len(lines) or not {line.strip() for line in lines}.isdisjoint(starts)):
        return PathLines(file)
    return None
