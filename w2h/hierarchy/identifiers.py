"""IDs for new concepts, in the style of those that a file has."""

import hashlib
import re
import uuid
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from itertools import chain, count, islice
from urllib.parse import quote

_SAMPLE = 500  # IDs that vote for a style
_UUID = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_SHAPES = {
    "uuid": re.compile(rf"(.*)({_UUID})"),
    "hash": re.compile(r"(.*?)((?=\d*[a-f]+\d+[a-f])[0-9a-f]{6,})"),
    "number": re.compile(r"(.*?)([0-9]{1,30})"),
}


def _words(label: str) -> list[str]:
    return re.findall(r"[^\W_]+", label) or ["concept"]


def _camel(label: str) -> str:
    return "".join(word[0].upper() + word[1:] for word in _words(label))


_SPELLINGS: dict[str, Callable[[str], str]] = {
    "guide-dog": lambda label: "-".join(_words(label)).lower(),
    "GuideDog": _camel,
    "guide_dog": lambda label: "_".join(_words(label)).lower(),
    "Guide_dog": lambda label: "_".join(_words(label[:1].upper() + label[1:])),
    "guideDog": lambda label: _camel(label)[0].lower() + _camel(label)[1:],
    "guide%20dog": lambda label: quote(label, safe=""),
}


def _styles(identifier: str, label: str) -> list[tuple[str, str]]:
    """Each style that this ID may be in, with what comes before the part that varies."""
    spelt = ((style, spell(label)) for style, spell in _SPELLINGS.items())
    found = [(style, identifier[: -len(end)]) for style, end in spelt if identifier.endswith(end)]
    shapes = ((style, match[1]) for style, shape in _SHAPES.items() if (match := shape.fullmatch(identifier)))
    if found or (found := list(islice(shapes, 1))):
        return found
    start = re.sub(r"[^:/#]*$", "", identifier)
    return [("GuideDog" if identifier[len(start) :][:1].isupper() else "guide-dog", start)]


class Minter:
    def __init__(self, examples: Mapping[str, str], taken: set[str], start: str | None) -> None:
        """`examples` are IDs with their labels. `start` takes the place of their namespace."""
        sample = list(islice(examples.items(), 0, None, 1 + len(examples) // _SAMPLE))
        self._style, own = Counter(chain(*(_styles(*example) for example in sample))).most_common(1)[0][0]
        self._start, self._taken = own if start is None else start, taken
        ends = [identifier[len(own) :] for identifier, _ in sample if identifier.startswith(own)]
        self._length = len(ends[0])
        padded = [len(end) for end in ends if len(end) > 1 and end.isdecimal() and end[0] == "0"]
        self._width = Counter(padded).most_common(1)[0][0] if padded else 0
        used = (key[len(self._start) :] for key in taken if key.startswith(self._start))
        numbers = (int(end) for end in used if end.isdecimal() and len(end) < 31)
        self._numbers = count(1 + max(numbers, default=0) if self._style == "number" else 0)

    def _ends(self, label: str) -> Iterator[str]:
        if self._style == "number":
            yield from (f"{number:0{self._width}}" for number in self._numbers)
        for attempt in count(1):
            digest = hashlib.sha512(f"{self._start} {label} {attempt}".encode()).digest()
            if self._style in _SPELLINGS:
                yield _SPELLINGS[self._style](label) + f"_{attempt}" * (attempt > 1)
            else:
                yield (
                    str(uuid.UUID(bytes=digest[:16], version=4))
                    if self._style == "uuid"
                    else digest.hex()[: self._length]
                )

    def __call__(self, label: str) -> str:
        found = next(key for end in self._ends(label) if (key := self._start + end) not in self._taken)
        self._taken.add(found)
        return found
