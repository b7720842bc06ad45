"""A store for Numba's machine code, in place of its own.

Numba's is stamped by one source file, though code is inlined from others, and it shares an index between
processes without a lock. Here each compiled version is one file, named by all that it depends on.
"""

import os
import pickle
import uuid
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numba
import xxhash
from numba.core import caching, serialize


class _Files:
    def __init__(self, function: Any, folder: str, name: str) -> None:
        self._function, self._folder, self._name = function, Path(folder), name

    @cached_property
    def _stamp(self) -> str:
        """Of the function's file, the helpers that it may inline, and the constants that it may import."""
        files = [Path(self._function.__code__.co_filename), *sorted(Path(__file__).parent.glob("*.py"))]
        constants = sorted(
            (k, v) for k, v in self._function.__globals__.items() if isinstance(v, int | float)
        )
        state = [
            numba.__version__,
            numba.config.BOUNDSCHECK,
            constants,
            *(file.read_bytes() for file in files),
        ]
        return xxhash.xxh3_64_hexdigest(repr(state).encode())

    def _path(self, key: Any) -> Path:
        return self._folder / f"{self._name}.{self._stamp}.{xxhash.xxh3_64_hexdigest(repr(key).encode())}.nbc"

    def load(self, key: Any) -> Any:
        with suppress(OSError):
            data = self._path(key).read_bytes()
            if xxhash.xxh3_64_digest(data[8:]) == data[:8]:
                return pickle.loads(data[8:])
        return None

    def save(self, key: Any, compiled: Any) -> None:
        data, draft = serialize.dumps(compiled), self._folder / f"{self._name}.{uuid.uuid4().hex}.new"
        try:
            draft.write_bytes(xxhash.xxh3_64_digest(data) + data)
            os.replace(draft, self._path(key))
        finally:
            draft.unlink(missing_ok=True)

    def flush(self) -> None:
        for file in self._folder.glob(f"{self._name}.*.nbc"):
            file.unlink()


class Cache(caching.FunctionCache):
    def __init__(self, dispatcher: Any) -> None:
        super().__init__(dispatcher.py_func)
        name = self._impl.filename_base + "-parallel" * bool(dispatcher.targetoptions.get("parallel"))
        self._cache_file = _Files(dispatcher.py_func, self._cache_path, name)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # the job needs no cache
            super().save_overload(signature, compiled)
