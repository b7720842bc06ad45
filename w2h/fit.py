"""The third stage: teach the paper's map, and a way to combine it, from the corpus's own patterns.

The combination is fitted on documents that its features have not seen. Then the features are rebuilt
from all the documents. docs/hypernyms.md describes each step.
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from w2h.corpus import FOLDS, Mentions, unpack_mentions
from w2h.entailment import sigmoid
from w2h.evidence import Evidence, coordination, mention_weights, trusted
from w2h.folders import Output
from w2h.model import StoredModel, save_model
from w2h.network import Factors, Network
from w2h.scorers import FEATURES, FITTED, PATTERN_FEATURES, Features, unit
from w2h.settings import Callback, Progress, silent

MIN_PAIRS = 100  # distinct mined pairs; with fewer, nothing is fitted
HELD_OUT = FOLDS // 4  # the folds that give the combination its labels
_INPUTS, _HIDDEN, _MAPPED, _SIMILARITY = 192, 256, 48, 48  # dimensions
_BATCH, _RATE, _PENALTY = 256, 4e-3, 1e-4
_STEPS = (300, 3000)  # the fewest and the most; between them, one for every _PAIRS_PER_STEP mined pairs
_PAIRS_PER_STEP = 80
# What the map's negatives weigh beside one positive.
_REVERSED, _SIBLING, _OTHER_HYPERNYMS, _OTHER_WORDS = 6, 4, 2, 1.5
_SURE_NOUN = 0.1  # the share of its uses as a noun past which a word gains no more
# Held-out mentions cannot teach these two weights, since vague words such as "issue" are mentioned most.
# They favour a hypernym that is a noun, and that is itself called a kind of something.
_PRIOR = {"noun": 1.0, "concept": 0.5}
_LABELS = 40_000  # positives drawn for the combination
_ROWS = 1 << 14


def word_inputs(model: StoredModel) -> tuple[np.ndarray, np.ndarray]:
    """For each lemma: what the map sees, and a short unit vector for similarity.

    The map sees the direction of the pooled vector, half whitened, then its length, count and use as a noun.
    """
    counts, size = model.arrays["counts"], len(model)
    vectors = model.pooling @ model.matrix
    vectors -= vectors.mean(axis=1, keepdims=True)
    weights = np.bincount(model.lemmas, np.sqrt(counts), size).astype(np.float32)
    vectors -= (weights / weights.sum()) @ vectors
    lengths = np.linalg.norm(vectors, axis=1) + np.float32(1e-9)
    vectors /= lengths[:, None]
    common = vectors[np.argsort(-counts, kind="stable")[:50_000]]
    variances, axes = np.linalg.eigh(common.T @ common)
    kept = slice(-1, -1 - min(_INPUTS, len(axes) - 1), -1)
    directions = unit(vectors @ (axes[:, kept] / np.maximum(variances[kept], 1e-6) ** 0.25))
    scalars = [
        5 * np.clip(np.log(lengths / np.median(lengths)), -1, 1),
        (np.log1p(np.bincount(model.lemmas, counts, size)) - 6) / 1.5,
        np.log(model.arrays["nouns"]) + 2,
    ]
    inputs = np.concatenate(
        [directions * directions.shape[1] ** 0.5, np.stack(scalars, axis=1)], axis=1, dtype="f4"
    )
    return inputs, unit(directions[:, :_SIMILARITY])


def draw_pairs(
    weights: sparse.csr_array, size: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Entries of a matrix, drawn in proportion to their values."""
    entries = weights.tocoo()
    drawn = rng.multinomial(size, entries.data.astype(float) / entries.data.sum(dtype=float))
    at = rng.permutation(np.repeat(np.arange(entries.nnz), drawn))
    return entries.row[at].astype(np.int64), entries.col[at].astype(np.int64)


def draw_partners(weights: sparse.csr_array, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each row a column, drawn in proportion to its values. An empty row gets another of `rows`."""
    running = np.append(0, np.cumsum(weights.data, dtype=float))
    low, high = running[weights.indptr[rows]], running[weights.indptr[rows + 1]]
    at = np.searchsorted(running, low + rng.random(len(rows)) * (high - low), "right") - 1
    return np.where(high > low, np.append(weights.indices, 0)[at], np.roll(rows, 1))


def map_slope(mapped: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The gradient of the map's cross-entropy. `mapped` stacks hypernyms, hyponyms and siblings in thirds.

    `weights` is for each hyponym against every row; the diagonal holds the positives.
    """
    factors, size = Factors(mapped), len(weights)
    left, right, bias = factors.left, factors.right, mapped.shape[1] / 12
    upper, lower = slice(size), slice(size, 2 * size)
    errors = sigmoid(left[lower] @ right.T + bias)
    errors[np.diag_indices(size)] -= 1
    errors *= weights
    reverse = _REVERSED / size * sigmoid((left[upper] * right[lower]).sum(axis=1, keepdims=True) + bias)
    of_left = np.concatenate([reverse * right[lower], errors @ right, np.zeros_like(left[upper])])
    of_right = errors.T @ left[lower]
    of_right[lower] += reverse * left[upper]
    return factors.slope(of_left, of_right)


def _teach_map(inputs: np.ndarray, evidence: Evidence, rng: np.random.Generator) -> dict[str, np.ndarray]:
    steps = int(np.clip(evidence.counts.nnz // _PAIRS_PER_STEP, *_STEPS))
    hyponyms, hypernyms = draw_pairs(evidence.positives(), steps * _BATCH, rng)
    rows = np.stack([hypernyms, hyponyms, draw_partners(evidence.siblings, hyponyms, rng)]).reshape(
        3, steps, -1
    )
    own = np.eye(_BATCH, dtype=np.float32)
    others = (1 - own) / _BATCH
    weights = np.hstack(
        [
            own + _OTHER_HYPERNYMS * others,
            _OTHER_WORDS / 2 * others,
            _SIBLING * own + _OTHER_WORDS / 2 * others,
        ]
    )
    weights /= _BATCH
    network = Network.random([inputs.shape[1], _HIDDEN, _MAPPED], rng, spread=0.7)
    network.layers[-1][-1] -= 1
    for step in range(steps):
        activations = network.activations(inputs[rows[:, step].ravel()])
        gradients = network.gradients(activations, map_slope(activations[-1], weights))
        network.descend(gradients, _RATE * min(1, 2 - 2 * step / steps), _PENALTY)
    factors = Factors(
        np.concatenate([network(inputs[at : at + _ROWS]) for at in range(0, len(inputs), _ROWS)])
    )
    return {"map_left": factors.left, "map_right": factors.right}


def _labelled(held_out: Evidence, nouns: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Hyponyms, hypernyms, labels and weights: held-out pairs, and negatives that share a word with them."""
    lower, upper = draw_pairs(trusted(held_out.counts), min(_LABELS, 20 * held_out.counts.nnz), rng)
    kinds = [
        (lower, upper, 1.0),
        (upper, lower, 1.0),
        (lower, draw_partners(held_out.siblings, lower, rng), 1.0),
        (lower, np.roll(upper, 1), 1.0),
        (lower, np.roll(lower, 1), 0.5),
        (lower, rng.choice(nouns, len(lower)), 0.5),
    ]
    first, second = (np.concatenate([kind[k] for kind in kinds]) for k in (0, 1))
    labels, weights = np.arange(len(first)) < len(lower), np.repeat([kind[2] for kind in kinds], len(lower))
    usable = labels | ((first != second) & (held_out.counts[first, second] < 0.25))
    return first[usable], second[usable], labels[usable], weights[usable]


def _logistic(
    features: dict[str, np.ndarray], names: tuple[str, ...], labels: np.ndarray, weights: np.ndarray
) -> dict:
    table = np.stack([features[name] for name in names], axis=1).astype(float)
    fitted = LogisticRegression(solver="newton-cholesky").fit(table, labels, 1e4 * weights / weights.sum())
    return {"bias": float(fitted.intercept_[0]), **dict(zip(names, fitted.coef_[0].tolist(), strict=True))}


def fit_scorers(
    model: StoredModel, mentions: Mentions, siblings: np.ndarray, seed: int, threads: int
) -> tuple[dict[str, np.ndarray], dict]:
    """The arrays and the weights of the `patterns` and `combined` scorers."""
    rng, size = np.random.default_rng(seed), len(model)
    weights, lists = mention_weights(mentions), coordination(siblings, size)
    inputs, similarity = word_inputs(model)

    noun = np.log(np.minimum(1, model.arrays["nouns"] / _SURE_NOUN))

    def evidence(chosen: np.ndarray) -> Evidence:
        return Evidence(mentions.where(chosen), weights[chosen], lists)

    def tables(chosen: np.ndarray, own: np.random.Generator) -> dict[str, np.ndarray]:
        source = evidence(chosen)
        return (
            source.tables(seed) | _teach_map(inputs, source, own) | {"similarity": similarity, "noun": noun}
        )

    held_out = mentions.fold < HELD_OUT
    if (
        not MIN_PAIRS // 10 < held_out.sum() < len(held_out) - MIN_PAIRS // 10
    ):  # too few documents to split by
        held_out = rng.random(len(held_out)) < HELD_OUT / FOLDS
    nouns = np.unique(np.append(mentions.hyponym, mentions.hypernym))
    hyponyms, hypernyms, labels, importance = _labelled(evidence(held_out), nouns, rng)
    # Small products gain little from BLAS threads, so the two sets of features are built side by side.
    with threadpool_limits(max(1, threads // 2)), ThreadPoolExecutor(min(2, threads)) as pool:
        partial, arrays = pool.map(tables, [~held_out, np.ones(len(held_out), bool)], rng.spawn(2))
    features = Features(partial).of_pairs(hyponyms, hypernyms, FEATURES)
    scorers = {
        "combined": _logistic(features, FEATURES, labels, importance) | _PRIOR,
        "patterns": _logistic(features, PATTERN_FEATURES, labels, importance),
    }
    return arrays, scorers


def fit(model: StoredModel, output: Output, threads: int, seed: int, progress: Callback = silent) -> None:
    """Write the model again with its scorers fitted. If too few pairs were mined, it records only that."""
    arrays = {name: model.arrays[name] for name in model.arrays if name not in FITTED}
    meta = {name: value for name, value in model.meta.items() if name != "weights"}
    meta["mined_pairs"] = model.mined_pairs
    if model.mined_pairs >= MIN_PAIRS:
        progress(Progress("fitting the scorers"))
        with threadpool_limits(threads):
            tables, meta["weights"] = fit_scorers(
                model, unpack_mentions(arrays["mentions"]), arrays["siblings"], seed, threads
            )
        arrays |= tables
        meta["scorer"] = "mapped" if meta["scorer"] == "mapped" else "combined"
    save_model(output, model.arrays.vocabulary, arrays, meta)
