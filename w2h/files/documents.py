"""Where text comes from: files, folders, standard input and Python iterables, as streams of strings."""

import codecs
import io
import json
import lzma
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain, islice
from os import PathLike
from os.path import exists
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from w2h import matrices
from w2h.errors import InputError, SettingsError, W2HError

StrPath = str | PathLike[str]
Texts = StrPath | Iterable[StrPath] | Iterable[str] | Iterable[Iterable[str]] | Iterable[Mapping[str, Any]]

BLOCK = 1 << 19  # bytes or characters read at a time
_PEEKED = 100  # items of an iterable, which tell names of files from lines of text
_FILE_NAME = re.compile(
    r"[^\n]*\.(txt|text|md|html?|xml|pdf|docx|[ct]sv|jsonl?|ndjson|parquet|gz|bz2|xz|zst)\Z", re.I
)
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


@contextmanager
def open_bytes(path: StrPath) -> Iterator[IO[bytes]]:
    """A plain or compressed file, or standard input for `-`. Any fault in reading it is an InputError."""
    from xopen import xopen

    try:
        with xopen(sys.stdin.buffer if str(path) == "-" else path, "rb", threads=0) as stream:
            yield stream
    except FileNotFoundError as error:
        raise InputError(f"{path}: no such file; check the path") from error
    except (PermissionError, IsADirectoryError) as error:
        raise InputError(f"{path}: {error.strerror}; name a file that you can read") from error
    except Exception as error:
        # Each decompressor has an exception of its own, with no base class in common.
        unpacking = isinstance(error, EOFError | OSError | lzma.LZMAError) or re.search(
            "zlib|zstd|isal", type(error).__module__ + type(error).__name__, re.IGNORECASE
        )
        if isinstance(error, W2HError) or not unpacking:
            raise
        raise InputError(f"{path}: cut off or damaged ({error}); fetch or compress it again") from error


def read_text(path: StrPath, encoding: str | None = None) -> Iterator[str]:
    """A text file in blocks, with its line ends as \\n. Whatever is not text is refused."""
    advice = "name its encoding with --encoding (cp1252 or utf-16, say), or save it as UTF-8"
    try:
        decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding or "utf-8")(), True)
    except LookupError as error:
        raise SettingsError(f"{encoding!r} is no known encoding; try utf-8, cp1252 or utf-16") from error
    binary = f"{path}: a PDF or other binary file; extract its text first. If it is text, {advice}"
    with open_bytes(path) as stream:
        line, data = 1, stream.read(BLOCK)
        if data.startswith(b"%PDF-") or (b"\0" in data and not encoding):
            raise InputError(binary)
        while data:
            following = stream.read(BLOCK)
            try:
                block = decoder.decode(data, final=not following)
            except UnicodeError as error:
                line += data.count(b"\n", 0, getattr(error, "start", 0))
                raise InputError(f"{path}, line {line}: not {encoding or 'UTF-8'}; {advice}") from error
            if "\0" in block:
                raise InputError(binary)
            yield block.replace("\ufeff", "")
            line, data = line + int(np.count_nonzero(np.frombuffer(data, np.uint8) == 10)), following


def lines(blocks: Iterable[str]) -> Iterator[str]:
    """The lines of a stream of blocks, without their ends."""
    pending: list[str] = []
    for block in blocks:
        *whole, rest = block.split("\n")
        if whole:
            whole[0], pending = "".join([*pending, whole[0]]), []
            yield from whole
        pending.append(rest)
    if last := "".join(pending):
        yield last


def _batched(texts: Iterable[str]) -> Iterator[str]:
    """Short texts joined, and long ones cut, into blocks."""
    batch, size = [], 0
    for text in chain(texts, [None]):
        if text is not None:
            batch.append(text)
            size += len(text)
        if size >= BLOCK or text is None:
            joined = "".join(batch)
            yield from (_NOT_TEXT.sub(" ", joined[at]) for at in matrices.blocks(size, BLOCK) if size)
            batch, size = [], 0


def unwrapped(blocks: Iterable[str]) -> Iterator[str]:
    """Hard-wrapped text with each paragraph on one line. Blank lines part the paragraphs."""
    return _batched(line + " " if line.strip() else "\n" for line in lines(blocks))


def _json_texts(path: Path, blocks: Iterable[str], field: str) -> Iterator[str]:
    for number, line in enumerate(lines(blocks), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}, line {number}: not JSON Lines; put one object on each line") from error
        if not isinstance(record, dict) or not isinstance(record.get(field, 0), str | None):
            raise InputError(
                f"{path}, line {number}: not an object with text under {field!r}; "
                "put one object on each line, and name the field with --text-field"
            )
        yield (record[field] or "") + "\n\n"


def read_corpus_file(path: Path, encoding: str | None, text_field: str) -> Iterator[str]:
    """The running text of one corpus file, in blocks."""
    blocks = read_text(path, encoding)
    first = next(blocks, "")
    if re.match(r"\s*(<\?xml[^>]*>\s*)?<mediawiki", first):
        raise InputError(f"{path}: a raw MediaWiki dump; extract its text first, with wikiextractor --json")
    if re.match(r'\s*(\[\s*)?\{\s*"', first) or {".jsonl", ".ndjson"} & set(path.suffixes):
        yield from _batched(_json_texts(path, chain([first], blocks), text_field))
    else:
        yield from chain([first], blocks)


def _files(paths: Iterable[StrPath]) -> list[Path]:
    found = []
    for path in map(Path, paths):
        if path.is_dir():
            shown = [p for p in path.rglob("*") if not any(s[0] == "." for s in p.relative_to(path).parts)]
            inside = sorted(p for p in shown if p.is_file())
            if not inside:
                raise InputError(f"{path}: the folder holds no files; name one with text in it")
            found += inside
        elif path.exists() or str(path) == "-":
            found.append(path)
        else:
            raise InputError(f"{path}: no such file; check the path")
    return found


def _item_text(item: Any, field: str) -> str:
    if isinstance(item, str):
        return item.removesuffix("\n") + "\n"
    if isinstance(item, Mapping):
        if not isinstance(item.get(field, 0), str | None):
            raise InputError(f"no text under {field!r} in {item!r:.60}; name the field with text_field")
        return (item[field] or "") + "\n\n"
    try:
        return " ".join("_".join(str.split(token)) for token in item) + "\n"
    except TypeError as error:
        raise InputError(f"expected a string or a list of strings, not {item!r:.60}") from error


def _names_a_file(item: Any) -> bool:
    """Does it name one, or is it plainly meant to?"""
    if not isinstance(item, str):
        return isinstance(item, PathLike)
    return exists(item) or bool(_FILE_NAME.match(item) or re.fullmatch(r"[.~]*[/\\]\S+", item))


class Input(NamedTuple):
    streams: list[Iterator[str]]  # of blocks: one for each file, or one for an iterable
    files: list[Path]
    name: str  # for messages
    tokenised: bool = False


def open_input(texts: Texts, encoding: str | None, text_field: str) -> Input:
    if isinstance(texts, Mapping) or hasattr(texts, "columns"):
        raise InputError(
            f"a {type(texts).__name__} would give its keys as the text; pass its values, or a column"
        )
    named = isinstance(texts, str | PathLike)
    items: Iterator[Any] = iter([texts] if isinstance(texts, str | PathLike) else texts)
    first = list(islice(items, 1))
    first += islice(items, _PEEKED - 1 if first and isinstance(first[0], str) else 0)
    if not first:
        raise InputError("there is no text; give at least one file or line")
    items = chain(first, items)
    if named or 2 * sum(map(_names_a_file, first)) >= len(first):
        files = _files(paths := list(items))
        name = f"{paths[0]}" + (f" and {len(paths) - 1} more" if len(paths) > 1 else "")
        return Input([read_corpus_file(path, encoding, text_field) for path in files], files, name)
    blocks = _batched(_item_text(item, text_field) for item in items)
    return Input([blocks], [], "the text", not isinstance(first[0], str | Mapping))
