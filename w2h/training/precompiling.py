"""Compiling the default kernel in another process, so that a first run can do other work meanwhile."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from w2h.settings import Settings
lazy from w2h import kernels
lazy from w2h.native.threads import run_parallel
lazy from w2h.train import CHUNK_SIZE, build_tables, initial_weights, make_plan
lazy from w2h.training.recipes import RECIPES, resolve


def compile_default_kernel() -> None:
    """Put the kernel in the cache, by running it on no text."""
    counts = np.ones(1, np.int64)
    tokens = np.frombuffer(b"", np.int32)  # read-only, as a stored corpus's are
    recipe = RECIPES[Settings.recipe]
    plan = make_plan(resolve(Settings(), counts), recipe, CHUNK_SIZE)
    tables = build_tables(counts, counts > 0, 0, plan, recipe)
    shared = (initial_weights(len(counts), plan, recipe), tokens, plan, tables)
    no_visits = (np.zeros((0, 3), np.int64), np.zeros(0), np.zeros((0, 2)))
    run_parallel(kernels.train_chunks, 1, shared, no_visits)


@contextmanager
def compiling_meanwhile() -> Iterator[None]:
    """Compile during the block, and wait for that at its end. Threads cannot, since Numba holds a lock.

    If the other process fails, training compiles the kernel itself, and reports any error.
    """
    with subprocess.Popen([sys.executable, "-P", "-m", __name__], stderr=subprocess.DEVNULL) as process:
        try:
            yield
            process.wait()
        finally:
            process.kill()


if __name__ == "__main__":
    compile_default_kernel()
