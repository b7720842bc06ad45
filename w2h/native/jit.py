"""How w2h compiles with Numba: the fast-math flags and the cache, in one place."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit

from w2h.native.cache import Cache

# Every flag but nnan and ninf, which would turn the checks for divergence into constants.
FASTMATH = {"nsz", "arcp", "contract", "afn", "reassoc"}


def cached(dispatcher: Any) -> Any:
    """Keep the machine code on disk. With no writable cache folder, each process compiles anew."""
    with suppress(RuntimeError):
        dispatcher._cache = Cache(dispatcher)
    return dispatcher


def jit(function: Callable[..., Any]) -> Any:
    """A function that Python calls."""
    return cached(njit(nogil=True, error_model="numpy")(function))


def inline(function: Callable[..., Any]) -> Any:
    """A helper that only jitted code calls, and that allocates nothing.

    Without `_nrt=False`, each call would count references to its arrays atomically, across threads.
    """
    options = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    return njit(fastmath=FASTMATH, error_model="numpy", **options)(function)
