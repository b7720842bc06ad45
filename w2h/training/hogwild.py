"""Running the kernel on several threads, with Numba's threading left as the program has it."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numba
import numpy as np

from w2h import kernels
from w2h.matrices import blocks

MOST = numba.config.NUMBA_NUM_THREADS  # by default, the cores that the process is bound to
_lock = threading.Lock()  # not all of Numba's layers are safe for two callers at once
_openmp_is_dead = False


def _after_fork() -> None:
    """GNU OpenMP kills a forked child that uses threads of which its parent had started any."""
    global _lock, _openmp_is_dead
    _lock = threading.Lock()
    with suppress(ValueError):  # no layer has started
        _openmp_is_dead = numba.threading_layer() == "omp"


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def run(
    weights: kernels.Weights,
    tokens: np.ndarray,
    plan: kernels.Plan,
    tables: kernels.Tables,
    visits: np.ndarray,
    threads: int,
) -> np.ndarray:
    """Train on these visits, and return each one's summed loss and pairs."""
    tallies = np.zeros((len(visits), 2))
    if _openmp_is_dead:
        with ThreadPoolExecutor(threads) as pool:
            shares = blocks(len(visits), max(1, -(-len(visits) // threads)))
            train = kernels.train_chunks_here
            list(pool.map(lambda at: train(weights, tokens, plan, tables, visits[at], tallies[at]), shares))
        return tallies
    with _lock:
        before = numba.get_num_threads()
        numba.set_num_threads(threads)
        try:
            kernels.train_chunks(weights, tokens, plan, tables, visits, tallies)
        finally:
            numba.set_num_threads(before)
    return tallies
