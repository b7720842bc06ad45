"""Reading stored folders: .npy arrays, a vocabulary and a JSON manifest, all checked against their hashes."""

import json
import re
from collections.abc import Buffer, Iterator, Mapping
from contextlib import contextmanager, suppress
from copy import deepcopy
from pathlib import Path
from typing import Any, Self

import numpy as np
import xxhash
from numpy.lib.format import open_memmap

from w2h.compact import CompactMatrix
from w2h.errors import InputError
from w2h.io.migration import FORMAT_VERSION, Manifest, migrate, migrate_arrays

VOCABULARY = "vocab.txt"
# The command that makes each type of folder.
_MAKERS = {"corpus": "w2h build-vocab", "model": "w2h train", "checkpoint": "w2h train without `resume=`"}
_VERIFY_UP_TO = 4 << 30  # bytes; a larger array is checked by its size alone

_HERE = Path(__file__).parents[1]
DATA = _HERE / "data" if (_HERE / "data").is_dir() else _HERE.parent / "data"  # in a wheel; in a checkout


def beside(path: Path, suffix: str) -> Path:
    """Return the path of a hidden sibling, such as `.model.lock` for `model`."""
    path = path.resolve()
    return path.parent / f".{path.name}.{suffix}"


def digest(data: Buffer) -> str:
    return xxhash.xxh3_64_hexdigest(data)


def checksum(manifest: Manifest) -> str:
    """Return a hash of what the manifest says, however it is laid out."""
    content = {key: value for key, value in manifest.items() if key != "checksum"}
    return digest(json.dumps(content, sort_keys=True).encode())


def listed_files(path: Path, folder_type: str) -> dict[str, str]:
    """Return the files that w2h wrote in a folder, with their hashes; none if the manifest is not w2h's."""
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        manifest = json.loads((path / f"{folder_type}.json").read_bytes())
        hashed = all(re.fullmatch("[0-9a-f]{16}", value) for value in manifest["files"].values())
        if manifest["format_version"] >= 1 and VOCABULARY in manifest["files"] and hashed:
            return manifest["files"]
    return {}


def current(path: Path) -> Path:
    """Return the path, or its last version's if a process died between the two renames that replace it."""
    old = beside(path, "old")
    return old if not path.exists() and any(listed_files(old, name) for name in _MAKERS) else path


def type_of(path: Path) -> str | None:
    """Return `corpus`, `model` or `checkpoint` for a folder that is one; or else None."""
    return next((name for name in _MAKERS if (current(path) / f"{name}.json").is_file()), None)


class Folder(Mapping[str, np.ndarray]):
    """An open folder. As a mapping it holds the arrays, by mmap, each checked on first use."""

    def __init__(self, path: Path, folder_type: str) -> None:
        self.path = path
        self._type = folder_type
        actual_type = type_of(path)
        home = current(path)
        if actual_type != folder_type:
            fault = f"no w2h {folder_type} here"
            if actual_type:
                fault = f"a w2h {actual_type}, not a {folder_type}"
            raise InputError(f"{path}: {fault}; check the path, or make one with {_MAKERS[folder_type]}")
        with self.reading():
            self.meta: Manifest = json.loads((home / f"{folder_type}.json").read_bytes())
            self.checksum = checksum(self.meta)
            self.version = self.meta["format_version"]
            if self.version > FORMAT_VERSION:
                raise InputError(
                    f"{path}: format version {self.version} is newer than this w2h reads; upgrade w2h"
                )
            migrate(self.meta, self.checksum)
            del self.meta["format_version"]
            if self.meta.pop("checksum", None) != self.checksum:
                raise self.damaged(f"{folder_type}.json has changed")
            self._unverified: dict[str, str] = self.meta.pop("files")
            files = [home / name for name in self._unverified if name != VOCABULARY]
            self._arrays = {file.stem: open_memmap(file, "r").view(np.ndarray) for file in files}
            migrate_arrays(self._arrays)
            self.vocabulary = (home / VOCABULARY).read_bytes()
            self._verify(VOCABULARY, self.vocabulary)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Report any error that the block meets in the folder's contents as damage to the folder."""
        try:
            yield
        except KeyError as error:
            raise self.damaged(f"{self._type}.json lacks {error}") from error
        except (OSError, ValueError, LookupError, TypeError, AttributeError, EOFError, SyntaxError) as error:
            raise self.damaged(f"{type(error).__name__}: {error}") from error

    def damaged(self, reason: str) -> InputError:
        remedy = f"restore it, or delete it and make it again with {_MAKERS[self._type]}"
        return InputError(f"{self.path}: the {self._type} is damaged ({reason}); {remedy}")

    def _verify(self, name: str, data: Buffer) -> None:
        expected = self._unverified.get(name)  # read once, since another thread may be verifying it too
        if expected and memoryview(data).nbytes <= _VERIFY_UP_TO:
            if digest(data) != expected:
                raise self.damaged(f"{name} has changed")
            self._unverified.pop(name, None)

    def __getitem__(self, name: str) -> np.ndarray:
        self._verify(f"{name}.npy", self._arrays[name])
        return self._arrays[name]

    def __contains__(self, name: object) -> bool:
        return name in self._arrays

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)


def require_keys(entry: Mapping[str, object], *keys: str) -> None:
    """Raise a KeyError for the first of these keys that the entry lacks."""
    if missing := [key for key in keys if key not in entry]:
        raise KeyError(missing[0])


class _Field:
    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, part: Part, owner: type) -> Any:
        folder = part.folder
        return folder[self.name] if self.name in folder else folder.meta[self.name]

    def contents(self, value: Any) -> dict[str, object]:
        return {self.name: value}


class _CompactField(_Field):
    def __set_name__(self, owner: type, attribute: str) -> None:
        self._attribute = attribute

    def __get__(self, part: Part, owner: type) -> CompactMatrix:
        matrix = CompactMatrix(part.folder[self.name], part.folder.get(f"{self.name}_places"))
        setattr(part, self._attribute, matrix)  # so that what it decodes is kept
        return matrix

    def contents(self, value: CompactMatrix) -> dict[str, object]:
        places = {} if value.places is None else {f"{self.name}_places": value.places}
        return {self.name: value.values, **places}


def stored(name: str) -> Any:
    """Declare an attribute of a Part: the array, or the entry of the manifest, that has this name."""
    return _Field(name)


def stored_compactly(name: str) -> Any:
    """Declare an attribute of a Part that is a CompactMatrix."""
    return _CompactField(name)


class Part:
    """Things that are stored together. A new part is given them; a stored one reads each on first use."""

    folder: Folder

    def __init__(self, **values: object) -> None:
        vars(self).update(values)

    @classmethod
    def _fields(cls) -> dict[str, _Field]:
        """Return the attributes that are declared as stored."""
        return {attribute: field for attribute, field in vars(cls).items() if isinstance(field, _Field)}

    @classmethod
    def from_folder(cls, folder: Folder) -> Self | None:
        """Return the folder's part, or None. It must be whole if any of it is there."""
        names = [field.name for field in cls._fields().values()]
        present = dict.fromkeys([*folder, *folder.meta])
        if present.keys().isdisjoint(names):
            return None
        with folder.reading():
            require_keys(present, *names)
            part = cls(folder=folder)
            part.check()
        return part

    def check(self) -> None:
        """Raise if the part's entries of the manifest make no sense."""

    def contents(self) -> dict[str, object]:
        """Return the part's values by their stored names."""
        contents: dict[str, object] = {}
        for attribute, field in self._fields().items():
            if hasattr(self, attribute):
                contents |= field.contents(getattr(self, attribute))
        return contents

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        """Return a copy that is in memory, and keeps no file open."""
        return type(self)(**{field: deepcopy(getattr(self, field), memo) for field in self._fields()})
