"""Writing folders and files. An output appears whole or not at all, and replaces only what it may."""

import errno
import glob
import json
import os
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import numpy as np
import xxhash
from numpy.lib.format import write_array_header_1_0
lazy from filelock import FileLock, Timeout
lazy from numpy.typing import DTypeLike
lazy from xopen import xopen

from w2h.errors import OutputError
from w2h.io.folders import (
    VOCABULARY,
    Part,
    beside,
    checksum,
    current,
    digest,
    listed_files,
    type_of,
)
from w2h.io.migration import FORMAT_VERSION, Manifest
from w2h.matrices import blocks

COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
_BLOCK = 1 << 24  # bytes written at a time
_DRAFT = "w2h.new"
_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EIO)


def format_of(path: Path) -> str:
    """Return the ending of a file's name, before any that means compression: `.csv` for `a.csv.gz`."""
    name = Path(path.name.lower())
    return (name.with_suffix("") if name.suffix in COMPRESSED else name).suffix


class Draft:
    """A folder that is being written."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.meta: Manifest = {}
        self.files: dict[str, str] = {}

    def add_vocabulary(self, data: bytes) -> None:
        with _durable(self.path / VOCABULARY) as file:
            file.write(data)
        self.files[VOCABULARY] = digest(data)

    def add(self, *parts: Part | None, dtypes: Mapping[str, DTypeLike] = frozendict()) -> None:
        """Store the parts' arrays as files, and the rest in the manifest. `dtypes` converts some by name."""
        contents: dict[str, object] = {}
        for part in filter(None, parts):
            contents |= part.contents()
        for name, value in contents.items():
            if not isinstance(value, np.ndarray):
                self.meta[name] = value
                continue
            with self.growing(name, dtypes.get(name, value.dtype), value.shape[1:]) as append:
                row_size = max(1, value[:1].nbytes)
                for block in blocks(len(value), max(1, _BLOCK // row_size)):
                    append(value[block])

    @contextmanager
    def growing(
        self, name: str, dtype: DTypeLike, row_shape: tuple[int, ...] = ()
    ) -> Iterator[Callable[[np.ndarray], None]]:
        """Yield a function that appends rows to an array. NumPy leaves room in the header for any length."""
        hashed = xxhash.xxh3_64()
        length = 0

        def write_header() -> None:
            fields = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": (length, *row_shape)}
            write_array_header_1_0(file, fields)

        def append(rows: np.ndarray) -> None:
            nonlocal length
            data = np.ascontiguousarray(rows, dtype).data
            file.write(data)
            hashed.update(data)
            length += len(rows)

        with _durable(self.path / f"{name}.npy") as file:
            write_header()
            yield append
            file.seek(0)
            write_header()
        self.files[f"{name}.npy"] = hashed.hexdigest()


@contextmanager
def _durable(path: Path) -> Iterator[IO[bytes]]:
    """Yield a new file, which is on the disk when the block ends."""
    with path.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def _related(other: Path, path: Path) -> bool:
    """Return whether `other` is the output, a folder above it, or one of its drafts and locks."""
    other = other.absolute()
    path = path.resolve()
    return path.is_relative_to(other.resolve()) or str(other).startswith(str(beside(path, "")))


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    """Turn a failure to write this output into an OutputError."""
    try:
        yield
    except OSError as error:
        # The block may run a user's generator, whose errors about other files or sockets are its own.
        is_about_output = error.filename is not None and _related(Path(os.fsdecode(error.filename)), path)
        if not is_about_output and error.errno not in _DISK_ERRORS:
            raise
        reason = error.strerror or error
        raise OutputError(
            f"{path}: cannot write ({reason}); free some space or choose another `out=`"
        ) from error


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """Hold an output's lock during the block, or refuse if another run holds it."""
    with _writing(path):
        path.resolve().parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(beside(path, "lock"), blocking=False)
        try:
            lock.acquire()
        except Timeout as error:
            raise OutputError(f"{path}: another run is writing it; wait, or choose another `out=`") from error
    try:
        yield
    finally:
        with suppress(OSError):  # while it is held: filelock notices a file that has lost its name
            os.unlink(lock.lock_file)
        lock.release()


def spare_inputs(path: Path, inputs: Iterable[object]) -> None:
    """Refuse an output that is, or holds, one of the inputs. Those that are no paths do not count."""
    if not path.exists():
        return
    for name in inputs:
        if isinstance(name, str | os.PathLike) and os.path.exists(name):
            source = Path(name).resolve()
            if any(path.samefile(place) for place in (source, *source.parents)):
                raise OutputError(f"{path}: writing it would replace the input {name}; choose another `out=`")


def _copy_access(old: Path, new: Path) -> None:
    """Give `new` the group and the mode of `old`, though always such that its owner can write it."""
    with suppress(FileNotFoundError):
        status = old.stat()
        mode = stat.S_IMODE(status.st_mode) | (stat.S_IRWXU if new.is_dir() else 0)
        if status.st_gid != new.stat().st_gid:
            try:
                shutil.chown(new, group=status.st_gid)
            except OSError:  # the group's rights must not pass to another group
                mode &= ~stat.S_IRWXG
        with suppress(PermissionError):  # FAT and some shares have no modes
            new.chmod(mode)


class Output:
    """The right to write one folder, held by `claim`. A new folder is as private as `like`."""

    def __init__(self, path: Path, folder_type: str, like: Output | None = None) -> None:
        self.path = path
        self._type = folder_type
        self._like = like
        self._manifest = f"{folder_type}.json"

    @contextmanager
    def draft(self) -> Iterator[Draft]:
        """Yield an empty folder, which takes the output's place if the block ends well."""
        new = beside(self.path, _DRAFT)
        old = beside(self.path, "old")
        target = self.path.resolve()
        example = self._like if self._like and not target.exists() else self
        try:
            with _writing(self.path):
                new.mkdir()
                _copy_access(example.path, new)
                draft = Draft(new)
                yield draft
                manifest = {"format_version": FORMAT_VERSION, **draft.meta, "files": draft.files}
                manifest["checksum"] = checksum(manifest)
                with _durable(new / self._manifest) as file:
                    file.write(json.dumps(manifest, indent=1).encode() + b"\n")
                for written in new.iterdir():
                    before = example.path / written.name
                    _copy_access(before if before.exists() else example.path / example._manifest, written)
                if target.exists():
                    self.check_replaceable(self.path)
                    target.rename(old)
                new.rename(target)
                self._discard(old)
        finally:
            shutil.rmtree(new, ignore_errors=True)

    def _discard(self, folder: Path) -> None:
        """Delete a folder. It is renamed as a draft first, so that a kill leaves only half a draft."""
        if folder.exists():
            self.check_replaceable(folder)
            shutil.rmtree(folder.rename(beside(self.path, _DRAFT)), ignore_errors=True)

    def remove(self) -> None:
        self._discard(self.path.resolve())

    def check_replaceable(self, folder: Path) -> None:
        """Refuse a folder unless it is empty, or holds only what a manifest of w2h's lists."""
        listed = listed_files(folder, self._type)
        if not folder.is_dir() or (any(folder.iterdir()) and not listed):
            raise OutputError(
                f"{folder}: exists and is not a w2h {self._type}; move it, or choose another `out=`"
            )
        if os.path.ismount(folder.resolve()):
            raise OutputError(f"{folder}: a mount point cannot be replaced; name a folder inside it")
        for file in sorted(folder.iterdir()):
            is_listed = file.name in (*listed, self._manifest, ".DS_Store")
            is_vocabulary = file.name == VOCABULARY and file.is_file()
            is_edited = is_vocabulary and digest(file.read_bytes()) != listed[VOCABULARY]
            if not is_listed or file.is_dir() or is_edited:
                raise OutputError(f"{folder}: holds {file.name}, which w2h did not write; move it out first")

    def recover(self) -> None:
        """Clear away what a killed run left, and see that the folder can be written."""
        shutil.rmtree(beside(self.path, _DRAFT), ignore_errors=True)
        if current(self.path) != self.path:
            current(self.path).rename(self.path.resolve())
        self._discard(beside(self.path, "old"))
        beside(self.path, _DRAFT).mkdir()
        beside(self.path, _DRAFT).rmdir()


@contextmanager
def claim(
    path: Path, folder_type: str, force: bool, inputs: Iterable[object] = (), like: Output | None = None
) -> Iterator[Output]:
    """Lock an output folder, and refuse it before any work is done if it could not be written."""
    with _locked(path):
        output = Output(path, folder_type, like)
        with _writing(path):
            spare_inputs(path, inputs)
            output.recover()
            if path.exists():
                output.check_replaceable(path)
                if type_of(path) and not force:
                    raise OutputError(f"{path}: exists; replace it with `force=`, or choose another `out=`")
        yield output


@contextmanager
def scratch(path: Path) -> Iterator[Path]:
    """Yield a private folder beside an output.

    If a kill leaves it, the next run on that output removes it.
    """
    folder = beside(path, "w2h.scratch")
    with _locked(folder):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(0o700)
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def _remove_old_drafts(path: Path) -> None:
    """Delete what killed runs left of a file."""
    start = beside(path, "")
    for draft in start.parent.glob(glob.escape(start.name) + "*.new"):
        if draft.name.removeprefix(start.name).removesuffix(".new").isdigit():
            draft.unlink()


@contextmanager
def new_file(path: Path, force: bool, inputs: Iterable[object] = ()) -> Iterator[IO[bytes]]:
    """Yield a file that appears under `path`, whole, if the block ends well. An ending may compress it."""
    home = path.resolve().parent
    draft = beside(path, f"{os.getpid()}.new")

    def check_is_free() -> None:
        if path.exists() and not (force and path.is_file()):
            raise OutputError(f"{path}: exists; replace a file with `force=`, or choose another `out=`")

    with _locked(path), _writing(path):
        spare_inputs(path, inputs)
        home_type = type_of(home)
        if home_type and path.resolve().name in (f"{home_type}.json", *listed_files(home, home_type)):
            raise OutputError(f"{path}: is part of a {home_type}; choose another `out=`")
        check_is_free()
        _remove_old_drafts(path)
        try:
            with _durable(draft) as file:
                _copy_access(path, draft)
                if path.suffix.lower() in COMPRESSED:
                    with xopen(draft, "wb", threads=0, format=path.suffix[1:].lower()) as packed:
                        yield packed
                else:
                    yield file
            check_is_free()  # a program that takes no lock may have made it meanwhile
            draft.replace(path.resolve())
        finally:
            draft.unlink(missing_ok=True)
