"""What level columns, `A > B > C` lines and outlines share: each row is a path of labels from a top term."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from w2h.hierarchy.concepts import Changes, Concept, Document, tidy

Path = tuple[str, ...]
ARROW = " > "


_ARROWS = (" >> ", " -> ", " => ", ARROW, " › ", " » ", " → ", "->", ">", " / ", "/")


def arrow_of(lines: Sequence[str], sure: bool = False) -> str | None:
    """What parts the steps of these paths. Unless they are `sure` to be paths, most lines must have it, or
    one line must be the start of another. A slash needs the second."""
    whole, text = {line.strip() for line in lines}, "\n".join(lines)
    for arrow in filter(text.__contains__, _ARROWS):
        plain = re.compile(rf"(?<!\\){re.escape(arrow)}")
        starts = [line.rpartition(arrow)[0].strip() for line in lines if plain.search(line)]
        closed, most = sum(start in whole for start in starts), 2 * len(starts) > len(lines)
        if starts and (sure or (most and 2 * closed >= len(starts) if "/" in arrow else most or closed)):
            return arrow
    return None


def escaped(label: str, arrow: str = ARROW) -> str:
    """A backslash keeps a label from reading as a comment, an item of a list or two steps of a path."""
    return re.sub(rf"^[#*+•-]|[\\>{re.escape(arrow.strip()[-1])}]|(?<=\d)[.)](?= )", r"\\\g<0>", label)


def unescaped(label: str) -> str:
    return tidy(re.sub(r"\\([\\>›»→/#*+•.)-])", r"\1", label) if "\\" in label else label)


def split_path(line: str, arrow: str) -> Path:
    steps = re.findall(rf"((?:\\.|.)*?)(?:{re.escape(arrow)}|$)", line) if "\\" in line else line.split(arrow)
    return tuple(filter(None, map(unescaped, steps)))


def joined(path: Path, arrow: str) -> str:
    return arrow.join(escaped(label, arrow) for label in path)


def _with_starts(paths: Iterable[Path]) -> dict[Path, None]:
    found: dict[Path, None] = {}
    for path in paths:
        if path[:-1] not in found:
            found |= dict.fromkeys(path[:end] for end in range(1, len(path)))
        found[path] = None
    return found


def _identities(places: Iterable[Path]) -> dict[Path, str]:
    """A label is one concept everywhere, unless it has other children there, or stands under itself."""
    keys, by_label, children = {path: path[-1] for path in places}, defaultdict(list), defaultdict(set)
    if len(set(keys.values())) < len(keys):
        for path, label in keys.items():
            by_label[label].append(path)
            children[path[:-1]].add(label)
    for label, paths in by_label.items():
        if len(paths) > 1:
            families = [frozenset(children[path]) for path in paths]
            if len(set(filter(None, families))) > 1 or any(label in path[:-1] for path in paths):
                firsts: dict[object, int] = {}
                for k, (path, family) in enumerate(zip(paths, families, strict=True)):
                    keys[path] = (
                        f"{label}\t{firsts.setdefault(family if label not in path[:-1] and family else k, k)}"
                    )
    return keys


class Paths(Document):
    takes_synonyms = False

    def __init__(self, paths: Mapping[int, Path]) -> None:
        """`paths` are by line or row."""
        super().__init__()
        self._paths = paths
        keys = self._keys = _identities(_with_starts(paths.values()))
        self.concepts = {key: Concept(path[-1], key) for path, key in keys.items()}
        self.links = {(key, keys[path[:-1]]): None for path, key in keys.items() if len(path) > 1}

    def _moved(self, changes: Changes) -> list[int]:
        """The rows whose paths no longer hold."""
        rehung = {child for child, _ in changes.added} & self.concepts.keys()

        def holds(path: Path) -> bool:
            keys = [self._keys[path[: k + 1]] for k in range(len(path))]
            return keys[0] not in rehung and changes.removed.isdisjoint(zip(keys[1:], keys, strict=False))

        return (
            [at for at, path in self._paths.items() if not holds(path)] if rehung or changes.removed else []
        )

    def rearranged(self, changes: Changes) -> tuple[list[int], dict[Path, str]]:
        """The rows to drop, and the paths to add, each after its parent's and with its concept.

        A concept's children are written wherever the file has the others, or else under its first path.
        """
        dropped, keys, links, absent = self._moved(changes), self._keys, list(changes.added), changes.new
        if gone := set(dropped):
            keys = {p: keys[p] for p in _with_starts(p for at, p in self._paths.items() if at not in gone)}
            stated = changes.removed | {(key, keys[path[:-1]]) for path, key in keys.items() if len(path) > 1}
            links += [link for link in self.links if link not in stated]
            present = set(keys.values())
            absent = [key for key in changes.concepts if key not in present]
        below, homes, unwritten = defaultdict(list), defaultdict(list), set(absent)
        for child, parent in links:
            below[parent].append(child)
        for path, key in keys.items():
            if key in below:
                homes[key].append(path)
        inner = {path[:-1] for path in keys} if any(len(paths) > 1 for paths in homes.values()) else set()
        hung = {child for child, _ in links}
        stack: list[tuple[Path, str]] = [((), key) for key in reversed(absent) if key not in hung]
        for key, paths in homes.items():
            for path in [path for path in paths if path in inner] or paths[:1]:
                stack += [(path, child) for child in below[key][::-1]]
        added: dict[Path, str] = {}
        while stack:
            above, key = stack.pop()
            added[path := (*above, changes.concepts[key].label)] = key
            if key in unwritten:
                unwritten.remove(key)
                stack += [(path, child) for child in below[key][::-1]]
        return dropped, added
