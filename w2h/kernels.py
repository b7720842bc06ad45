"""The training kernel: word2vec's loop with score (5) of Henderson (2017) in place of the dot product.

With Y = sp(evidence) + posterior (6), the score is -Σ Y σ(-Y). `_block` trains a block of saved rows
against a block of sampled rows. Skip-gram and CBOW differ in `_sources` and `_paired` alone. Threads
share the matrices without locks (Hogwild).
"""

from typing import NamedTuple

import numpy as np
from numba import njit, prange

from w2h.native.jit import cached, inline
from w2h.native.simd import (
    LANES,
    LINE,
    Constant,
    Vector,
    broadcast,
    exp,
    load,
    local_row,
    log,
    look_up,
    look_up_one,
    prefetch,
    prefetch_to_write,
    store,
    total,
)

SAVED, SAMPLED = 0, 1  # the sides: the matrix that a model outputs, and the one that negatives come from
PADDING = 40.0  # what a posterior row holds past its last dimension: there σ(-Y) is 0
SATURATED = 6.0  # past this score, word2vec takes the sigmoid to be 0 or 1
LAST_RATE = 1e-4  # of the first
_THINNING = 32
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_32 = np.uint64(32)
f32 = np.float32
unsigned = np.uint64  # an index that Numba need not test for a sign

# A slot holds four rows about one saved row: its term of Y; the exponential of that term (or, with tables,
# σ(evidence)); ∂score/∂Y for its latest pair; and its gradient so far.
_TERM, _FACTOR, _SLOPE, _GRADIENT = range(4)


class Plan(NamedTuple):
    """The settings that the kernel reads. It is compiled once for each combination of the Constants."""

    width: Constant  # the dimension, padded to a multiple of LANES
    evidence_side: Constant
    tabulated: Constant  # per-dimension functions come from tables, not from `exp` and `log`
    cbow: bool
    dim: int
    window: int
    negative: int
    share: int  # windows that share one draw of negatives; 0 draws afresh for each saved row
    seed: int
    chunk: int  # tokens in a chunk
    visits: int  # chunks in the whole run, over all epochs
    alpha: float
    adaptive: bool  # AdaGrad, with one sum for each row
    busy: float  # the sum past which it is only sampled; see `_ascend`
    centring: float  # the share of a gradient's mean that is removed
    decay: float  # the weight of the pull back to the start, for each pair


class Tables(NamedTuple):
    keep: np.ndarray  # by word: the chance of surviving subsampling, out of 2^32
    noise: np.ndarray  # by word: Walker's alias table, as (threshold out of 2^32, alias)
    sigmoid: np.ndarray
    softplus: np.ndarray  # sp(x) = -log σ(-x)
    live: np.ndarray  # one row: 1 in each dimension, 0 in the padding
    rest: np.ndarray  # by side: the value to which decay pulls


class Weights(NamedTuple):
    saved: np.ndarray
    sampled: np.ndarray
    energy: np.ndarray  # the table of step sizes, by word and side: a step is the rate over its root


class Draws(NamedTuple):
    """Everything random about one visit to a chunk. Position i has the window [first[i], last[i])."""

    words: np.ndarray
    first: np.ndarray
    last: np.ndarray
    noise: np.ndarray


class _Work(NamedTuple):
    """One thread's view of one visit."""

    weights: Weights
    plan: Plan
    tables: Tables
    draws: Draws
    rate: float
    slots: np.ndarray
    pairs: np.ndarray  # by slot: the pairs that it has been in
    links: np.ndarray  # the slots that the current sampled row is paired with,
    repeats: np.ndarray  # how many times each,
    errors: np.ndarray  # and by how much each pair's prediction missed
    tally: np.ndarray  # the summed loss, and the number of pairs


@inline
def _random(state: np.uint64) -> np.uint64:
    """SplitMix64's output for a state."""
    state = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ state >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return state ^ state >> np.uint64(31)


@inline
def _below(bits: np.uint64, bound: int) -> np.int64:
    return np.int64((bits >> _32) * np.uint64(bound) >> _32)


@njit(no_cfunc_wrapper=True)
def draw(tokens: np.ndarray, plan: Plan, tables: Tables, epoch: int, chunk: int) -> Draws:
    """Subsample a chunk, and draw its windows and negatives, from the seed, epoch and chunk alone."""
    state = _random(_random(_random(np.uint64(plan.seed)) + np.uint64(epoch)) + np.uint64(chunk))
    words = np.empty(plan.chunk, np.int32)
    first, last = np.empty(plan.chunk, np.int32), np.empty(plan.chunk, np.int32)
    size = line = contexts = 0
    start = chunk * plan.chunk
    end = min(start + plan.chunk, len(tokens))
    for at in range(start, end + 1):
        word = tokens[at] if at < end else -1
        if 0 <= word < len(tables.keep):  # anything else ends the line, so no row is ever out of range
            state += _GOLDEN
            bits = _random(state)
            words[size], last[size] = word, 1 + _below(bits, plan.window)
            size += np.uint32(bits) <= tables.keep[word]
        else:
            for i in range(line, size):
                first[i], last[i] = max(line, i - last[i]), min(size, i + last[i] + 1)
                contexts += last[i] - first[i] - 1
            size = line = size if size - line > 1 else line  # a lone word has no window
    sets = -(-size // plan.share) if plan.share else size if plan.cbow else contexts
    noise = np.empty(sets * plan.negative, np.int32)
    for k in range(len(noise)):
        state += _GOLDEN
        bits = _random(state)
        word = _below(bits, len(tables.noise))
        alias = np.int64(tables.noise[word, 1])
        noise[k] = word if np.uint32(bits) <= tables.noise[word, 0] else alias
    return Draws(words[:size], first, last, noise)


@inline
def _transform(work: _Work, side: int, x: Vector) -> tuple[Vector, Vector]:
    """A row's term and factor, which serve all its pairs: exp(Y) = (1 + exp(evidence)) · exp(posterior)."""
    if side != work.plan.evidence_side.value:
        return x, (x if work.plan.tabulated.value else exp(x))
    if work.plan.tabulated.value:
        return look_up(work.tables.softplus, x), look_up(work.tables.sigmoid, x)
    factor = exp(x) + 1
    return log(factor), factor


@inline
def _score(work: _Work, terms: np.ndarray, factors: np.ndarray, slot: int) -> float:
    """Score (5) of a sampled row and the saved row in a slot. Leaves its slope there."""
    width, slots, score = work.plan.width.value, work.slots, broadcast(0)
    for d in range(0, width, LANES):
        y = load(terms, 0, d) + load(slots, slot, _TERM * width + d)
        if work.plan.tabulated.value:
            unknown = look_up(work.tables.sigmoid, 0 - y)
        else:
            unknown = 1 / (load(factors, 0, d) * load(slots, slot, _FACTOR * width + d) + 1)
        cost = y * unknown
        score -= cost
        store(slots, slot, _SLOPE * width + d, cost - unknown - cost * unknown)
    return total(score)


@inline
def _chain(work: _Work, side: int, gradient: Vector, factor: Vector) -> Vector:
    """Carry a gradient from Y back to its row: an evidence row's is multiplied by σ(evidence)."""
    if side != work.plan.evidence_side.value:
        return gradient
    return gradient * factor if work.plan.tabulated.value else gradient - gradient / factor


@inline
def _unpadded(work: _Work, x: Vector, d: int) -> Vector:
    return x * load(work.tables.live, 0, d) if d == work.plan.width.value - LANES else x


@inline
def _centre(work: _Work, gradient: np.ndarray) -> float:
    """Remove most of a gradient's mean, which would cap the rate. Returns the mean square of the rest."""
    summed, squares, each = broadcast(0), broadcast(0), f32(1 / work.plan.dim)
    for d in range(0, work.plan.width.value, LANES):
        summed += load(gradient, 0, d)
    mean = total(summed) * (each * f32(work.plan.centring))
    for d in range(0, work.plan.width.value, LANES):
        centred = _unpadded(work, load(gradient, 0, d) - mean, d)
        squares += centred * centred
        store(gradient, 0, d, centred)
    return total(squares) * each


@inline
def _ascend(work: _Work, side: int, word: int, gradient: np.ndarray, square: float, pairs: float) -> None:
    rows = work.weights.saved if side == SAVED else work.weights.sampled
    energy = work.weights.energy[unsigned(word), side]
    # Threads would fight over a busy row's sum, so it takes one term in _THINNING, picked by a hash.
    busy = energy > work.plan.busy
    picked = _below(np.uint64(f32(square).view(np.uint32)) * _GOLDEN, _THINNING) == 0
    if work.plan.adaptive & (~busy | picked):
        energy += square * f32(_THINNING if busy else 1)
        work.weights.energy[unsigned(word), side] = energy
    step = f32(work.rate) / np.sqrt(energy)
    pull, rest = min(f32(work.plan.decay) * pairs * step, f32(1)), work.tables.rest[side]
    for d in range(0, work.plan.width.value, LANES):
        x = load(rows, word, d)
        store(rows, word, d, x + load(gradient, 0, d) * step - _unpadded(work, x - rest, d) * pull)


@inline
def _contrast(work: _Work, word: int, positive: bool, size: int) -> None:
    """Pair a sampled row with the first `size` links. Update it now, and add to the slots' gradients."""
    plan, width, tables, slots = work.plan, work.plan.width.value, work.tables, work.slots
    terms, factors, gradient = local_row(plan.width), local_row(plan.width), local_row(plan.width)
    for d in range(0, width, LANES):
        term, factor = _transform(work, SAMPLED, load(work.weights.sampled, word, d))
        store(terms, 0, d, term)
        store(factors, 0, d, factor)
        store(gradient, 0, d, broadcast(0))
    sign, loss, pairs = f32(1 if positive else -1), f32(0), f32(0)
    # Three short loops, so that no pair waits for the sum and the sigmoid of the one before.
    for k in range(size):
        work.errors[k] = -sign * _score(work, terms, factors, work.links[k])
    for k in range(size):
        miss, repeats = work.errors[k], work.repeats[k]
        error = look_up_one(tables.sigmoid, miss) if abs(miss) <= SATURATED else f32(miss > 0)
        work.errors[k] = sign * repeats * error
        work.pairs[work.links[k]] += repeats
        loss += repeats * look_up_one(tables.softplus, miss)
        pairs += repeats
    for k in range(size):
        slot, error = work.links[k], work.errors[k]
        for d in range(0, width, LANES):
            slope, at = load(slots, slot, _SLOPE * width + d), _GRADIENT * width + d
            store(slots, slot, at, load(slots, slot, at) + slope * error)
            store(gradient, 0, d, load(gradient, 0, d) + slope * error)
    for d in range(0, width, LANES):
        store(gradient, 0, d, _chain(work, SAMPLED, load(gradient, 0, d), load(factors, 0, d)))
    _ascend(work, SAMPLED, word, gradient, _centre(work, gradient), pairs)
    work.tally[0] += loss
    work.tally[1] += pairs


@inline
def _fetch(work: _Work, rows: np.ndarray, words: np.ndarray, at: int) -> None:
    word = words[unsigned(min(at, len(words) - 1))]
    prefetch(work.weights.energy, word, 0)
    for d in range(0, work.plan.width.value, LINE):
        prefetch_to_write(rows, word, d)


@inline
def _paired(work: _Work, centre: int) -> tuple[int, int]:
    """The positions whose slots meet a centre word. In CBOW one slot stands for the whole window."""
    if work.plan.cbow:
        return centre, centre + 1
    return work.draws.first[unsigned(centre)], work.draws.last[unsigned(centre)]


@inline
def _link(work: _Work, begin: int, end: int, low: int, high: int, skipped: int) -> np.uint64:
    """List the slots that these centres meet, and how often, leaving out centres that are `skipped`."""
    start, stop, size = high, low, unsigned(0)
    for centre in range(begin, end):
        first, last = _paired(work, centre)
        start, stop = min(start, first), max(stop, last)
    for at in range(max(start, low), min(stop, high)):
        repeats = 0
        for centre in range(begin, end):
            first, last = _paired(work, centre)
            meets = (first <= at) & (at < last) & (work.plan.cbow | (at != centre))
            repeats += meets & (work.draws.words[unsigned(centre)] != skipped)
        work.links[size], work.repeats[size] = at - low, repeats
        size += unsigned(repeats > 0)
    return size


@inline
def _sources(work: _Work, at: int) -> tuple[int, int]:
    """The range of k over which `_source` gives the saved rows that make up a position's slot."""
    if work.plan.cbow:
        return work.draws.first[unsigned(at)], work.draws.last[unsigned(at)] - 1
    return at, at + 1


@inline
def _source(work: _Work, at: int, k: int) -> int:
    return work.draws.words[unsigned(k + (work.plan.cbow & (k >= at)))]


@inline
def _fill(work: _Work, at: int, slot: int) -> None:
    """Transform a position's saved row, or in CBOW the mean of its context rows, into a slot."""
    width, summed = work.plan.width.value, local_row(work.plan.width)
    start, stop = _sources(work, at)
    for d in range(0, width, LANES):
        store(summed, 0, d, broadcast(0))
    for k in range(start, stop):
        word = _source(work, at, k)
        for d in range(0, width, LANES):
            store(summed, 0, d, load(summed, 0, d) + load(work.weights.saved, word, d))
    for d in range(0, width, LANES):
        term, factor = _transform(work, SAVED, load(summed, 0, d) * (f32(1) / f32(stop - start)))
        store(work.slots, slot, _TERM * width + d, term)
        store(work.slots, slot, _FACTOR * width + d, factor)
        store(work.slots, slot, _GRADIENT * width + d, broadcast(0))
    work.pairs[slot] = 0


@inline
def _flush(work: _Work, at: int, slot: int) -> None:
    """Apply a slot's gradient, undivided, to each row that `_fill` read."""
    width, gradient = work.plan.width.value, local_row(work.plan.width)
    for d in range(0, width, LANES):
        factor = load(work.slots, slot, _FACTOR * width + d)
        store(gradient, 0, d, _chain(work, SAVED, load(work.slots, slot, _GRADIENT * width + d), factor))
    square = _centre(work, gradient)
    start, stop = _sources(work, at)
    for k in range(start, stop):
        _ascend(work, SAVED, _source(work, at, k), gradient, square, work.pairs[slot])


@inline
def _block(work: _Work, begin: int, end: int, low: int, high: int, drawn: int) -> None:
    """Train positions [low, high) against the centre words [begin, end) and one draw of negatives."""
    plan, draws, weights = work.plan, work.draws, work.weights
    for at in range(low, high):
        _fill(work, at, unsigned(at - low))
    size, linked = unsigned(0), -2
    for k in range(begin, end + plan.negative):
        positive = k < end
        if positive:
            word = draws.words[unsigned(k)]
            _fetch(work, weights.sampled, draws.words, k + end - begin)
            _fetch(work, weights.saved, draws.words, k + end - begin + plan.window)
            size = _link(work, k, k + 1, low, high, -1)
        else:
            word = draws.noise[unsigned(drawn + k - end)]
            _fetch(work, weights.sampled, draws.noise, drawn + k - end + plan.negative)
            skipped = -1  # word2vec skips a draw of the centre word itself
            for centre in range(begin, end):
                skipped = word if draws.words[unsigned(centre)] == word else skipped
            if skipped != linked:
                size, linked = _link(work, begin, end, low, high, skipped), skipped
        if size:
            _contrast(work, word, positive, size)
    for at in range(low, high):
        _flush(work, at, unsigned(at - low))


@inline
def _sweep(work: _Work) -> None:
    plan, size, drawn = work.plan, len(work.draws.words), 0
    for begin in range(0, size, max(1, plan.share)):
        end = min(begin + max(1, plan.share), size)
        low, high = begin, end
        for centre in range(begin, end):
            first, last = _paired(work, centre)
            low, high = min(low, first), max(high, last)
        stride = high - low if plan.share else 1
        for at in range(low, high, stride):
            if plan.share or plan.cbow or at != begin:
                _block(work, begin, end, at, at + stride, drawn)
                drawn += plan.negative


@njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, error_model="numpy")
def _visit(
    weights: Weights, tokens: np.ndarray, plan: Plan, tables: Tables, visit: np.ndarray
) -> tuple[float, float]:
    size, width = 2 + plan.share + 2 * plan.window, 4 * plan.width.value + LINE
    flat = np.empty(size * width + LINE, np.float32)
    skip = np.int64(-flat.ctypes.data % 64 // 4)
    slots = flat[skip : skip + size * width].reshape(size, width)
    rate = plan.alpha * max(1 - visit[0] / plan.visits, LAST_RATE)
    draws = draw(tokens, plan, tables, visit[1], visit[2])
    pairs, repeats, errors = np.empty(size, f32), np.empty(size, f32), np.empty(size, f32)
    links, tally = np.empty(size, np.uint32), np.empty(2)
    tally[0] = tally[1] = 0
    _sweep(_Work(weights, plan, tables, draws, rate, slots, pairs, links, repeats, errors, tally))
    return tally[0], tally[1]


@cached
@njit(parallel=True, nogil=True)
def train_chunks(
    weights: Weights, tokens: np.ndarray, plan: Plan, tables: Tables, visits: np.ndarray, tallies: np.ndarray
) -> None:
    """Train on each row of `visits`: (place in the run, epoch, chunk). Fills in its summed loss and pairs."""
    for k in prange(len(visits)):
        tallies[k, 0], tallies[k, 1] = _visit(weights, tokens, plan, tables, visits[k])


# The same loop on the calling thread alone, for a process in which Numba's own threads cannot run.
train_chunks_here = cached(njit(nogil=True)(train_chunks.py_func))
