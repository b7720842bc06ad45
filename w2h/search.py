"""Top-k selection, and the search for nearest neighbours by inner product.

A large search is approximate, in three steps:

1. `cluster_rows` groups the queries by direction.
2. `shortlists` gives each cluster the candidates that are nearest to its centroid.
3. `top_columns` picks each query's best from one matrix product, of its cluster with that shortlist.

Every query is known in advance, so the queries are clustered, where an inverted-file index would cluster the
candidates and then probe it one query at a time.
"""

from collections.abc import Iterator, Sequence

import numpy as np
lazy from scipy.sparse import csr_array

from w2h.compact import Matrix
from w2h.matrices import blocks, unit

MISSING = -1  # fills a row of results that has fewer than k
_KMEANS_ROUNDS = 2
_CLUSTER_SIZE = 150  # queries that share a shortlist in `nearest_rows`
_SHORTLIST_SIZE = 4000  # candidates in that shortlist
_MAX_PRODUCTS = 1 << 22  # inner products that `nearest_rows` holds in memory at once


def top_k(scores: np.ndarray, k: int) -> np.ndarray:
    """Return the indexes of the `k` highest finite scores, best first. A tie goes to the lower index."""
    threshold = np.partition(scores, -k)[-k] if k < len(scores) else -np.inf
    indexes = np.flatnonzero((scores >= threshold) & np.isfinite(scores))
    return indexes[np.argsort(-scores[indexes], kind="stable")][:k]


def top_columns(table: np.ndarray, k: int) -> np.ndarray:
    """Return the columns of each row's `k` largest entries, in no order: (rows, min(k, columns))."""
    k = min(k, table.shape[1])
    if k == 0:
        return np.empty((len(table), 0), np.intp)
    return table.argpartition(-k)[:, -k:]


def top_entries(matrix: csr_array, k: int) -> np.ndarray:
    """Return the columns of each row's `k` largest stored entries, best first, then MISSING: (rows, k)."""
    entries = matrix.tocoo()
    by_row_then_value = np.lexsort((-entries.data, entries.row))
    ranks = np.arange(entries.nnz) - matrix.indptr[entries.row]
    is_kept = ranks < k
    columns = np.full((matrix.shape[0], k), MISSING, np.int32)
    columns[entries.row[is_kept], ranks[is_kept]] = entries.col[by_row_then_value[is_kept]]
    return columns


def _sums(vectors: Matrix, clusters: Sequence[np.ndarray]) -> np.ndarray:
    """Return the sum of each cluster's vectors, which points the same way as its centroid."""
    return np.array([vectors[cluster].sum(axis=0) for cluster in clusters])


def cluster_rows(
    vectors: Matrix, rows: np.ndarray, mean_size: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """Return `rows` split into clusters whose vectors have similar directions, by spherical k-means."""
    seeds = rng.choice(rows, 1 + len(rows) // mean_size, replace=False)
    clusters = [np.array([row]) for row in seeds]
    for _ in range(_KMEANS_ROUNDS):
        centroids = unit(_sums(vectors, clusters))
        labels = np.concatenate(
            [(vectors[rows[block]] @ centroids.T).argmax(axis=1) for block in blocks(len(rows))]
        )
        by_label = np.argsort(labels, kind="stable")
        boundaries = np.flatnonzero(np.diff(labels[by_label])) + 1
        clusters = np.split(rows[by_label], boundaries)
    return clusters


def shortlists(
    queries: Matrix, clusters: Sequence[np.ndarray], candidates: np.ndarray, size: int
) -> list[np.ndarray]:
    """Return, for each cluster of rows of `queries`, the `size` rows of `candidates` nearest its centroid."""
    return [top_k(products, size) for products in _sums(queries, clusters) @ candidates.T]


def _comparisons(queries: np.ndarray, candidates: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield rows of `queries`, with the rows of `candidates` that they are to be compared with."""
    rows = np.flatnonzero(queries.any(axis=1))
    if len(rows) <= _SHORTLIST_SIZE or len(candidates) <= 2 * _SHORTLIST_SIZE:
        yield rows, np.arange(len(candidates))
        return
    for cluster in cluster_rows(queries, rows, _CLUSTER_SIZE, np.random.default_rng(0)):
        yield cluster, shortlists(queries, [cluster], candidates, _SHORTLIST_SIZE)[0]


def nearest_rows(queries: np.ndarray, candidates: np.ndarray, k: int) -> np.ndarray:
    """Return the `k` rows of `candidates` with the largest inner product with each query: (queries, k).

    They are in no order, and MISSING fills the rest. A query of zeros has no neighbours. The search is exact
    unless there are thousands both of queries and of candidates.
    """
    neighbours = np.full((len(queries), k), MISSING)
    for rows, shortlist in _comparisons(queries, candidates):
        shortlisted = candidates[shortlist]
        for block in blocks(len(rows), max(1, _MAX_PRODUCTS // len(shortlist))):
            best = top_columns(queries[rows[block]] @ shortlisted.T, k)
            neighbours[rows[block], : best.shape[1]] = shortlist[best]
    return neighbours
