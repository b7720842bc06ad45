"""Stored folders: .npy arrays, a vocabulary and a JSON manifest, written atomically and opened by mmap."""

import errno
import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Self

import numpy as np
import xxhash
from numpy.lib.format import write_array_header_1_0

from w2h.errors import InputError, OutputError
from w2h.matrices import blocks

FORMAT_VERSION = 1
VOCABULARY = "vocab.txt"
_MAKERS = {"corpus": "w2h build-vocab", "model": "w2h train", "checkpoint": "w2h train without --resume"}
_VERIFY_UP_TO = 4 << 30  # bytes; a larger array is checked by its size alone
_BLOCK = 1 << 24  # bytes written at a time

_HERE = Path(__file__).parents[1]
DATA = _HERE / "data" if (_HERE / "data").is_dir() else _HERE.parent / "data"  # in a wheel; in a checkout


def _beside(path: Path, suffix: str) -> Path:
    path = path.resolve()
    return path.parent / f".{path.name}.{suffix}"


def _current(path: Path) -> Path:
    """The folder itself, or its last version if a process died between the two renames that replace it."""
    return _beside(path, "old") if not path.exists() and _beside(path, "old").exists() else path


def type_of(path: Path) -> str | None:
    return next((name for name in _MAKERS if (_current(path) / f"{name}.json").is_file()), None)


def _digest(data: Any) -> str:
    return xxhash.xxh3_64_hexdigest(data)


class Folder(Mapping[str, np.ndarray]):
    """An open folder. As a mapping it holds the arrays, each checked against its hash on first use."""

    def __init__(self, path: Path, folder_type: str) -> None:
        self.path, self._type = path, folder_type
        found = type_of(path)
        if found != folder_type:
            what = f"a w2h {found}, not a {folder_type}" if found else f"no w2h {folder_type} here"
            raise InputError(f"{path}: {what}; check the path, or make one with {_MAKERS[folder_type]}")
        with self.reading():
            manifest = json.loads((_current(path) / f"{folder_type}.json").read_bytes())
            version = manifest.pop("format_version")
            if version > FORMAT_VERSION:
                raise InputError(
                    f"{path}: format version {version} is newer than this w2h reads; upgrade w2h"
                )
            self._unverified: dict[str, str] = manifest.pop("files")
            self.meta: dict[str, Any] = manifest
            files = [_current(path) / name for name in self._unverified if name != VOCABULARY]
            self._arrays = {
                file.stem: np.lib.format.open_memmap(file, "r").view(np.ndarray) for file in files
            }
            self.vocabulary = (_current(path) / VOCABULARY).read_bytes()
            self._verify(VOCABULARY, self.vocabulary)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Report what goes wrong in making sense of the folder as damage to it."""
        try:
            yield
        except (OSError, ValueError, LookupError, TypeError, AttributeError, EOFError, SyntaxError) as error:
            raise self.damaged(f"{type(error).__name__}: {error}") from error

    def damaged(self, reason: str) -> InputError:
        remedy = f"restore it, or make it again with {_MAKERS[self._type]}"
        return InputError(f"{self.path}: the {self._type} is damaged ({reason}); {remedy}")

    def _verify(self, name: str, data: Any) -> None:
        if name in self._unverified and memoryview(data).nbytes <= _VERIFY_UP_TO:
            if _digest(data) != self._unverified[name]:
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


class _Field:
    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, part: "Part", owner: type) -> Any:
        folder = part.folder
        return folder[self.name] if self.name in folder else folder.meta[self.name]


def stored(name: str) -> Any:
    """An attribute of a Part: the array, or the entry of the manifest, that has this name."""
    return _Field(name)


class Part:
    """Things that are stored together. A new part is given them; a stored one reads each on first use."""

    folder: Folder

    def __init__(self, **values: Any) -> None:
        vars(self).update(values)

    @classmethod
    def _fields(cls) -> dict[str, str]:
        return {attribute: field.name for attribute, field in vars(cls).items() if isinstance(field, _Field)}

    @classmethod
    def found_in(cls, folder: Folder) -> Self | None:
        return cls(folder=folder) if any(name in folder for name in cls._fields().values()) else None

    def contents(self) -> dict[str, Any]:
        return {name: getattr(self, field) for field, name in self._fields().items() if hasattr(self, field)}


class Draft:
    """A folder that is being written."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.meta: dict[str, Any] = {}
        self.files: dict[str, str] = {}

    def add_vocabulary(self, data: bytes) -> None:
        with _durable(self.path / VOCABULARY) as file:
            file.write(data)
        self.files[VOCABULARY] = _digest(data)

    def add(self, *parts: Part | None) -> None:
        for name, value in (item for part in parts if part for item in part.contents().items()):
            if not isinstance(value, np.ndarray):
                self.meta[name] = value
                continue
            with self.growing(name, value.dtype, value.shape[1:]) as append:
                for at in blocks(len(value), max(1, _BLOCK // max(1, value[:1].nbytes))):
                    append(value[at])

    @contextmanager
    def growing(self, name: str, dtype: Any, row_shape: tuple[int, ...] = ()) -> Iterator[Any]:
        """Yields a function that appends rows to an array. NumPy leaves room in the header for any length."""
        digest, length = xxhash.xxh3_64(), 0

        def header() -> None:
            fields = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": (length, *row_shape)}
            write_array_header_1_0(file, fields)

        def append(rows: np.ndarray) -> None:
            nonlocal length
            data = np.ascontiguousarray(rows, dtype).data
            file.write(data)
            digest.update(data)
            length += len(rows)

        with _durable(self.path / f"{name}.npy") as file:
            header()
            yield append
            file.seek(0)
            header()
        self.files[f"{name}.npy"] = digest.hexdigest()


@contextmanager
def _durable(path: Path) -> Iterator[IO[bytes]]:
    with path.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def _related(other: Path, path: Path) -> bool:
    """Is `other` the output, a folder above it, or one of its drafts and locks?"""
    other, path = other.absolute(), path.resolve()
    return path.is_relative_to(other.resolve()) or str(other).startswith(str(_beside(path, "")))


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        # The block may run a user's generator, whose errors about other files or sockets are its own.
        ours = error.filename is not None and _related(Path(os.fsdecode(error.filename)), path)
        if not ours and error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EIO):
            raise
        reason = error.strerror or error
        raise OutputError(
            f"{path}: cannot write ({reason}); free some space or choose another --out"
        ) from error


class Output:
    """The right to write one folder, held by `claim`."""

    def __init__(self, path: Path, folder_type: str) -> None:
        self.path, self._type = path, folder_type

    @contextmanager
    def draft(self) -> Iterator[Draft]:
        """Yields an empty folder, which takes the output's place if the block ends well."""
        new, old, target = _beside(self.path, "new"), _beside(self.path, "old"), self.path.resolve()
        try:
            with _writing(self.path):
                new.mkdir()
                draft = Draft(new)
                yield draft
                manifest = {"format_version": FORMAT_VERSION, **draft.meta, "files": draft.files}
                with _durable(new / f"{self._type}.json") as file:
                    file.write(json.dumps(manifest, indent=1, ensure_ascii=False).encode() + b"\n")
                if target.exists():
                    self.check_replaceable()
                    target.rename(old)
                new.rename(target)
                shutil.rmtree(old, ignore_errors=True)
        finally:
            shutil.rmtree(new, ignore_errors=True)

    def remove(self) -> None:
        if self.path.exists():
            shutil.rmtree(self.path.resolve().rename(_beside(self.path, "new")))

    def check_replaceable(self) -> None:
        if not self.path.is_dir() or (any(self.path.iterdir()) and type_of(self.path) != self._type):
            raise OutputError(f"{self.path}: exists and is not a w2h {self._type}; choose another --out")
        if os.path.ismount(self.path.resolve()):
            raise OutputError(f"{self.path}: a mount point cannot be replaced; name a folder inside it")
        found = {file.name for file in self.path.iterdir()} - {f"{self._type}.json", VOCABULARY, ".DS_Store"}
        try:
            found -= set(json.loads((self.path / f"{self._type}.json").read_bytes())["files"])
        except (OSError, ValueError, LookupError, TypeError):  # a damaged folder may be replaced too
            found = {name for name in found if not name.endswith(".npy")}
        if found:
            raise OutputError(f"{self.path}: holds {min(found)}, which w2h did not write; move it out first")


@contextmanager
def claim(path: Path, folder_type: str, force: bool) -> Iterator[Output]:
    """Lock an output folder, and refuse it before any work is done if it could not be written."""
    from filelock import FileLock, Timeout

    with _writing(path):
        path.resolve().parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(_beside(path, "lock"), blocking=False)
        try:
            lock.acquire()
        except Timeout as error:
            raise OutputError(f"{path}: another run is writing it; wait, or choose another --out") from error
    try:
        output = Output(path, folder_type)
        with _writing(path):
            if _current(path) != path:
                _current(path).rename(path.resolve())
            for leftover in ("old", "new"):
                shutil.rmtree(_beside(path, leftover), ignore_errors=True)
            if path.exists():
                output.check_replaceable()
                if type_of(path) and not force:
                    raise OutputError(f"{path}: exists; replace it with --force, or choose another --out")
            _beside(path, "new").mkdir()
            _beside(path, "new").rmdir()
        yield output
    finally:
        lock.release()


@contextmanager
def new_file(path: Path, force: bool) -> Iterator[IO[bytes]]:
    """Yields a file that appears under `path`, whole, if the block ends well."""
    if path.exists() and not (force and path.is_file()):
        raise OutputError(f"{path}: exists; replace a file with --force, or choose another --out")
    draft = _beside(path, f"{os.getpid()}.new")
    try:
        with _writing(path):
            draft.parent.mkdir(parents=True, exist_ok=True)
            with _durable(draft) as file:
                yield file
            draft.replace(path.resolve())
    finally:
        with suppress(OSError):
            draft.unlink()
