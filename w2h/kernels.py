"""The training kernel: word2vec's loop, with score (5) of Henderson (2017) in place of the dot product.

Each word has a posterior vector Xp and an evidence vector Xe. With σ the sigmoid and sp(x) = -log σ(-x) the
softplus, two neighbouring words have

    the latent vector (6)   Y = sp(Xe) + Xp                                        `_transform`, `_score`
    the score (5)           Y ⧁ Xe - σ(-Y)·Xp, which reduces to -Σ Y σ(-Y)         `_score`
    its gradient            ∂/∂Y = ∂/∂Xp = q (Y (1 - q) - 1), where q = σ(-Y)      `_score`
                            ∂/∂Xe = ∂/∂Y · σ(Xe)                                   `_gradient`

As in word2vec, a context word supplies a row of the input embeddings, and a centre word or a negative sample
supplies a row of the output embeddings. The input embeddings are the vectors that the model offers. They are
the posterior vectors in the paper's posterior model, and the evidence vectors in its evidence model.

A row is loaded into a slot, which is a thread's own scratch space. There `update` pairs it with other rows
and sums its gradient, and it takes one step when it is written back. Threads share the embeddings without
locks (Hogwild). Start reading at `skipgram` and `cbow`, near the end; train.py builds their arguments.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit, prange

from w2h.native.constants import Constant, switch
from w2h.native.jit import cached, inline
from w2h.native.simd import (
    CACHE_LINE,
    LANES,
    MANTISSA_BITS,
    Vector,
    aligned_matrix,
    bits_as_number,
    broadcast,
    load,
    local_row,
    maximum,
    minimum,
    permute,
    piece_middle,
    piece_number,
    piece_start,
    prefetch,
    prefetch_to_write,
    reciprocal,
    store,
    total,
)

f32 = np.float32
unsigned = np.uint64  # an index that Numba need not test for a sign

# The sides of a pair, in the order of `Weights`.
INPUT = 0
OUTPUT = 1

# The architectures, in the order of `_run_architecture`.
SKIPGRAM = 0
BATCHED_SKIPGRAM = 1
CBOW = 2

# The labels of a pair, as signs.
_POSITIVE = f32(1)
_NEGATIVE = f32(-1)

# The three parts of a slot, each as wide as a row.
_TERM = 0  # the row's term of (6): sp(Xe) or Xp
_FACTOR = 1  # the exponential of that term
_GRADIENT = 2  # the log-likelihood's gradient for Y, summed over the slot's pairs

TABLE_RANGE = 16.0  # a lookup table spans ± this, past which a sigmoid is 0 or 1 in float32
TABLE_STEPS = 32  # rows of a lookup table for each unit of x
SATURATED = 6.0  # past this score, word2vec takes the sigmoid to be 0 or 1
PADDING = 40.0  # what a posterior row holds past its last dimension, so that σ(-Y) is 0 there
TILE = Constant((16 if LANES == 16 else 9) * LANES)  # dimensions that fit in registers; AVX-512 has more
BITS_PER_NAT = 2**MANTISSA_BITS / math.log(2)  # how much a float's bits grow when it is multiplied by e
EXP_STEP = math.log(2) / LANES  # between two entries of the table of `exp`
# Adding this rounds a float to an integer, and leaves in its low bits the number of that piece after 1.0.
_ROUNDER = 1.5 * 2**MANTISSA_BITS + 127 * LANES
_MAX_EXPONENT = 40  # `exp` holds x within ± this, so that a product of two results is finite
_THINNING = 32  # a common word's AdaGrad accumulator is updated on one step in this many
_CONTESTED_ROWS = 4096  # the commonest rows, which other threads' caches are likely to hold
_PREFETCH_DISTANCE = 3  # positions between a row's prefetch and its use
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # SplitMix64's increment: 2^64 over the golden ratio


class Plan(NamedTuple):
    """The settings that the kernel reads. It is compiled once for each combination of the Constants."""

    architecture: Constant  # SKIPGRAM, BATCHED_SKIPGRAM or CBOW
    evidence_side: Constant  # INPUT or OUTPUT
    plain_sgd: Constant  # a step has no AdaGrad, centring or decay, as in the paper
    width: Constant  # the dimension, padded to a multiple of LANES
    tile: Constant  # TILE
    dim: int
    window: int
    negative: int
    batch_size: int  # positions that share one draw of negatives; 0 is word2vec's draw and step for each pair
    seed: int
    chunk_size: int  # in tokens
    adagrad: bool  # with one accumulator for each row
    thinning_threshold: float  # the accumulator past which its updates are thinned; see `_step_size`
    centring: float  # the share of a gradient's mean that is removed
    decay: float  # the weight of the pull back to the starting value, for each pair


class Tables(NamedTuple):
    """What is precomputed for a run. `train.build_tables` makes it."""

    keep: np.ndarray  # (words,): the probability of surviving subsampling, out of 2^32
    is_predicted: np.ndarray  # (words,): a word that is not gets an empty window, but is in those of others
    noise: np.ndarray  # (words, 2): the alias table of count^0.75, as (threshold out of 2^32, alias)
    sigmoid: np.ndarray  # (pieces, 2): a lookup table, as the intercept and slope of each straight piece
    softplus: np.ndarray  # (pieces, 2): likewise
    exp: np.ndarray  # (1, LANES): the lookup table of `exp`, which fits in one register
    log: np.ndarray  # (1, LANES): that of `log`
    mask: np.ndarray  # (1, width): 1 in each dimension, 0 in the padding
    start: np.ndarray  # (2,): for each side, the value around which rows start, and to which decay pulls


class Weights(NamedTuple):
    inputs: np.ndarray  # (words, width): the input embeddings, word2vec's syn0
    outputs: np.ndarray  # (words, width): the output embeddings, word2vec's syn1neg
    accumulators: np.ndarray  # (words, 2): for each side, AdaGrad's sum of squared gradients


class Draws(NamedTuple):
    """Everything random about one visit to a chunk. A position is an index into `words`."""

    words: np.ndarray  # the tokens that survived subsampling
    first: np.ndarray  # position i has the window [first[i], last[i])
    last: np.ndarray
    negatives: np.ndarray  # the negative samples, in the order of use


class _Work(NamedTuple):
    """One thread's state while it visits a chunk."""

    weights: Weights
    plan: Plan
    tables: Tables
    draws: Draws
    learning_rate: float
    # In `batched_skipgram`, a position's input slot predicts the centres up to this far from it. Elsewhere it
    # is 0: an input slot predicts one centre, and "its position" is that centre's.
    reach: int
    negative_slot: int  # the first slot for negatives; those before it are for centre words
    input_slot: int  # the first slot for input rows
    slots: np.ndarray  # (slots, 3 * width)
    pair_counts: np.ndarray  # (slots,): the pairs that each slot has been in since it was loaded
    targets: np.ndarray  # the output slots that `update` pairs with an input slot, or the rows to sum
    repeats: np.ndarray  # for each target: how many pairs it stands for
    minus_gradients: np.ndarray  # for each target: -∂score/∂Y
    errors: np.ndarray  # for each target: ∂loss/∂score, once `update` has run
    totals: np.ndarray  # (2,): the summed loss, and the number of pairs


# Subsampling, windows and negative samples.


@inline
def _splitmix(state: np.uint64) -> np.uint64:
    """Return SplitMix64's 64 random bits for a state."""
    state = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ state >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return state ^ state >> np.uint64(31)


@inline
def _below(bits: np.uint64, bound: int) -> np.int64:
    """Return a uniform integer in [0, bound), from the high 32 bits. The low 32 stay free for another use."""
    return np.int64((bits >> np.uint64(32)) * np.uint64(bound) >> np.uint64(32))


@inline
def _draw_windows(
    tokens: np.ndarray, window: int, tables: Tables, state: np.uint64, draws: Draws
) -> tuple[int, np.uint64]:
    """Subsample the tokens into `draws`, and give each that is kept a window of radius 1 to `window`.

    Returns the number kept, and the generator's state. No window crosses the end of a line.
    """
    keep = tables.keep
    size = 0
    line_start = 0
    for index in range(len(tokens) + 1):
        word = tokens[index] if index < len(tokens) else -1
        if 0 <= word < len(keep):  # anything else ends the line, so no row is ever out of range
            state += _GOLDEN
            bits = _splitmix(state)
            draws.words[size] = word
            draws.last[size] = 1 + _below(bits, window)  # the radius, until the line's end is known
            size += np.uint32(bits) <= keep[word]  # not an `if`, which the CPU could not predict
        else:
            for position in range(line_start, size):
                radius = draws.last[position] * tables.is_predicted[unsigned(draws.words[position])]
                draws.first[position] = max(line_start, position - radius)
                draws.last[position] = min(size, position + radius + 1)
            if size - line_start == 1:  # a lone word has no context
                size = line_start
            line_start = size
    return size, state


@inline
def _draw_negatives(noise: np.ndarray, state: np.uint64, negatives: np.ndarray) -> None:
    """Fill `negatives` with words drawn in proportion to count^0.75, from the alias table `noise`."""
    for k in range(len(negatives)):
        state += _GOLDEN
        bits = _splitmix(state)
        word = _below(bits, len(noise))
        alias = np.int64(noise[word, 1])
        negatives[k] = word if np.uint32(bits) <= noise[word, 0] else alias


@njit(no_cfunc_wrapper=True)
def draw(tokens: np.ndarray, plan: Plan, tables: Tables, epoch: int, chunk: int) -> Draws:
    """Return a chunk's words, windows and negatives, which depend on the seed, epoch and chunk alone."""
    state = _splitmix(_splitmix(_splitmix(np.uint64(plan.seed)) + np.uint64(epoch)) + np.uint64(chunk))
    words = np.empty(plan.chunk_size, np.int32)
    first = np.empty(plan.chunk_size, np.int32)
    last = np.empty(plan.chunk_size, np.int32)
    chunk_tokens = tokens[chunk * plan.chunk_size : (chunk + 1) * plan.chunk_size]
    size, state = _draw_windows(
        chunk_tokens, plan.window, tables, state, Draws(words, first, last, words[:0])
    )

    if plan.architecture.value == SKIPGRAM:
        batches = 0
        for position in range(size):
            batches += last[position] - first[position] - 1
    else:
        batches = -(-size // max(1, plan.batch_size))
    negatives = np.empty(batches * plan.negative, np.int32)
    _draw_negatives(tables.noise, state, negatives)
    return Draws(words[:size], first, last, negatives)


# The lookup tables, which `train.build_tables` precomputes. σ and sp of a pair's score are read directly.
# Those of each dimension are built from `exp` and `log`. They follow Tang (1989, 1990): a table for one power
# of two serves for all, so it can stay in a register, and a tangent line covers the way between its entries.


@inline
def look_up(table: np.ndarray, x: float) -> float:
    """Return σ or sp of one number."""
    place = x * f32(TABLE_STEPS) + f32(TABLE_RANGE * TABLE_STEPS)
    place = place if place > 0 else f32(0)  # NaN too becomes 0
    row = np.uint32(min(place, f32(2 * TABLE_RANGE * TABLE_STEPS - 1)))
    return table[row, 0] + table[row, 1] * x


@inline
def exp(table: Vector, x: Vector) -> Vector:
    """Return e^x for each lane, to 7 parts in 10^4."""
    x = minimum(maximum(x, -_MAX_EXPONENT), _MAX_EXPONENT)
    piece = x * (1 / EXP_STEP) + _ROUNDER
    steps = piece - _ROUNDER  # the whole number of EXP_STEPs nearest to x
    at_entry = piece_start(piece) * permute(table, piece)  # exp(steps * EXP_STEP)
    return at_entry * (x + 1 - steps * EXP_STEP)


@inline
def log(table: Vector, x: Vector) -> Vector:
    """Return ln x for each lane, to within 0.002. A float's bits are nearly its logarithm already."""
    middle = piece_middle(x)
    at_entry = bits_as_number(middle) * (1 / BITS_PER_NAT) + permute(table, piece_number(x))  # ln(middle) - 1
    return at_entry + x * reciprocal(middle)


# Loading a row into a slot.


@inline
def _transform(
    work: _Work, side: int, slot: int, matrix: np.ndarray, row: int, column: int, scale: float
) -> None:
    """Fill a slot from the vector `scale * matrix[row, column:]`, and clear its gradient.

    The slot gets the vector's term of (6) and that term's exponential. So a pair needs no exponential of its
    own: exp(Y) = (1 + exp(Xe)) · exp(Xp).
    """
    width = work.plan.width.value
    slots = work.slots
    is_evidence = side == work.plan.evidence_side.value
    exp_table = load(work.tables.exp, 0, 0)
    for d in range(0, work.plan.dim, LANES):
        x = load(matrix, row, column + d) * scale
        store(slots, slot, _GRADIENT * width + d, broadcast(0))
        if is_evidence:
            store(slots, slot, _FACTOR * width + d, exp(exp_table, x) + 1)
        else:
            store(slots, slot, _TERM * width + d, x)
            store(slots, slot, _FACTOR * width + d, exp(exp_table, x))
    if is_evidence:  # a CPU overlaps more rounds of two short loops than of one long one
        log_table = load(work.tables.log, 0, 0)
        for d in range(0, width, LANES):
            store(slots, slot, _TERM * width + d, log(log_table, load(slots, slot, _FACTOR * width + d)))
    work.pair_counts[slot] = 0


@njit(inline="always")
def _embeddings(work: _Work, side: int) -> np.ndarray:
    return work.weights.inputs if side == INPUT else work.weights.outputs


@njit(inline="always")
def _load_word(work: _Work, side: int, slot: int, word: int) -> None:
    """Load a word's input or output row into a slot."""
    matrix = _embeddings(work, side)
    _transform(work, side, unsigned(slot), matrix, word, 0, f32(1))


@inline
def _sum_rows(work: _Work, slot: int, matrix: np.ndarray, column: int, count: int) -> None:
    """Put the sum of `matrix[targets[:count], column:]` in the place of a slot's gradient."""
    width = work.plan.width.value
    tile = work.plan.tile.value
    for start in range(0, width, tile):
        sums = local_row(work.plan.tile)
        for d in range(0, tile, LANES):
            store(sums, 0, d, broadcast(0))
        for k in range(count):
            for d in range(0, tile, LANES):
                if start + d < width:
                    store(sums, 0, d, load(sums, 0, d) + load(matrix, work.targets[k], column + start + d))
        for d in range(0, tile, LANES):
            if start + d < width:
                store(work.slots, slot, _GRADIENT * width + start + d, load(sums, 0, d))


@inline
def _load_context_mean(work: _Work, slot: int, centre: int) -> None:
    """Load CBOW's input into a slot: the mean of the input rows in a centre's window."""
    first = work.draws.first[unsigned(centre)]
    count = work.draws.last[unsigned(centre)] - first - 1
    for k in range(count):
        position = first + k if first + k < centre else first + k + 1
        work.targets[k] = work.draws.words[unsigned(position)]
    _sum_rows(work, slot, work.weights.inputs, 0, unsigned(count))
    scale = f32(1) / f32(max(count, 1))
    _transform(work, INPUT, slot, work.slots, slot, _GRADIENT * work.plan.width.value, scale)


# The score, and the update that every architecture shares.


@inline
def _score(work: _Work, input_slot: int, k: int) -> float:
    """Return score (5) of an input slot and target k, and leave -∂score/∂Y in `minus_gradients[k]`."""
    width = work.plan.width.value
    slots = work.slots
    output_slot = work.targets[k]
    even = odd = broadcast(0)  # two sums that take turns, so that an addition need not wait for the last
    for d in range(0, width, LANES):
        y = load(slots, input_slot, _TERM * width + d) + load(slots, output_slot, _TERM * width + d)  # (6)
        input_factor = load(slots, input_slot, _FACTOR * width + d)
        output_factor = load(slots, output_slot, _FACTOR * width + d)
        q = reciprocal(input_factor * output_factor + 1)  # σ(-Y) = 1 / (exp(Y) + 1)
        yq = y * q
        even, odd = odd, even - yq  # (5)
        store(work.minus_gradients, k, d, q - q * (y - yq))
    return total(even + odd)


@inline
def _add_gradients(work: _Work, input_slot: int, count: int) -> None:
    """Add each pair's gradient, (-∂score/∂Y) · (∂loss/∂score), to the target's slot and to the input slot.

    The input slot's gradient is summed a tile at a time, which keeps it in registers.
    """
    width = work.plan.width.value
    tile = work.plan.tile.value
    slots = work.slots
    for start in range(0, width, tile):
        sums = local_row(work.plan.tile)
        column = _GRADIENT * width + start
        for d in range(0, tile, LANES):
            if start + d < width:
                store(sums, 0, d, load(slots, input_slot, column + d))
        for k in range(count):
            target = work.targets[k]
            error = work.errors[k]
            for d in range(0, tile, LANES):
                if start + d < width:
                    gradient = load(work.minus_gradients, k, start + d)
                    store(slots, target, column + d, load(slots, target, column + d) + gradient * error)
                    store(sums, 0, d, load(sums, 0, d) + gradient * error)
        for d in range(0, tile, LANES):
            if start + d < width:
                store(slots, input_slot, column + d, load(sums, 0, d))


@inline
def update(work: _Work, input_slot: int, count: int, label: float) -> None:
    """Pair an input slot with the first `count` targets, and add to the gradients of them all.

    The loss of a pair is that of negative sampling, -log σ(label · score), where the label is ±1.
    """
    loss = f32(0)
    pairs = f32(0)
    # Separate short loops, so that no pair waits for the sum and the sigmoid of the one before.
    for k in range(count):
        work.errors[k] = -label * _score(work, input_slot, k)  # held here until the next loop
    for k in range(count):
        wrong_logit = work.errors[k]  # the log-odds given to the wrong label
        repeats = work.repeats[k]
        if abs(wrong_logit) <= SATURATED:
            p_wrong = look_up(work.tables.sigmoid, wrong_logit)
        else:
            p_wrong = f32(wrong_logit > 0)
        work.errors[k] = -label * repeats * p_wrong
        work.pair_counts[work.targets[k]] += repeats
        loss += repeats * look_up(work.tables.softplus, wrong_logit)
        pairs += repeats
    _add_gradients(work, input_slot, count)
    work.pair_counts[input_slot] += pairs
    work.totals[0] += loss
    work.totals[1] += pairs


# Writing a slot back to its row: by plain SGD in the paper's recipe, or else by a centred AdaGrad step.


@inline
def _gradient(work: _Work, slot: int, d: int, through_softplus: bool) -> Vector:
    """Return LANES dimensions of a slot's gradient. By (6), ∂Y/∂Xp = 1, and ∂Y/∂Xe = sp'(Xe) = σ(Xe)."""
    width = work.plan.width.value
    gradient = load(work.slots, slot, _GRADIENT * width + d)
    if through_softplus:
        factor = load(work.slots, slot, _FACTOR * width + d)
        gradient = gradient - gradient * reciprocal(factor)  # σ(Xe) = 1 - 1 / (1 + exp(Xe))
    return gradient


@inline
def _backpropagate(work: _Work, side: int, slot: int) -> None:
    """Turn a slot's gradient for Y into that for its row."""
    if side == work.plan.evidence_side.value:
        for d in range(0, work.plan.dim, LANES):
            store(work.slots, slot, _GRADIENT * work.plan.width.value + d, _gradient(work, slot, d, True))


@inline
def _sgd_step(work: _Work, side: int, slot: int, word: int, through_softplus: bool) -> None:
    """Move a word's row along a slot's gradient, times the learning rate."""
    matrix = _embeddings(work, side)
    for d in range(0, work.plan.width.value, LANES):
        gradient = _gradient(work, slot, d, through_softplus)
        store(matrix, word, d, load(matrix, word, d) + gradient * work.learning_rate)


@inline
def _centring(work: _Work, slot: int) -> tuple[np.float32, np.float32]:
    """Return what centring takes off each dimension of a slot's gradient, and the mean square of the rest.

    The gradient's mean is large and carries no meaning. Left in, it would cap the learning rate.
    """
    # Four sums of each kind take turns, so that an addition need not wait for the last.
    sum0 = sum1 = sum2 = sum3 = broadcast(0)
    square0 = square1 = square2 = square3 = broadcast(0)
    for d in range(0, work.plan.width.value, LANES):
        x = load(work.slots, slot, _GRADIENT * work.plan.width.value + d)
        sum0, sum1, sum2, sum3 = sum1, sum2, sum3, sum0 + x
        square0, square1, square2, square3 = square1, square2, square3, square0 + x * x
    per_dimension = f32(1 / work.plan.dim)
    mean = total((sum0 + sum1) + (sum2 + sum3)) * per_dimension
    mean_square = total((square0 + square1) + (square2 + square3)) * per_dimension
    removed = mean * f32(work.plan.centring)
    return removed, max(mean_square - removed * (mean + mean - removed), f32(0))


@inline
def _step_size(work: _Work, side: int, word: int, mean_square: np.float32) -> np.float32:
    """Add a gradient's mean square to a row's AdaGrad accumulator, and return the row's step size.

    Threads would compete for the accumulators of common words, so those are updated on a random one in
    _THINNING steps, by that many times as much. Without AdaGrad, every accumulator stays at 1.
    """
    accumulator = work.weights.accumulators[unsigned(word), side]
    is_common = accumulator > work.plan.thinning_threshold
    is_picked = _below(np.uint64(f32(mean_square).view(np.uint32)) * _GOLDEN, _THINNING) == 0
    if work.plan.adagrad & (~is_common | is_picked):  # one branch, where `and` and `or` would make three
        accumulator += mean_square * f32(_THINNING if is_common else 1)
        work.weights.accumulators[unsigned(word), side] = accumulator
    return f32(work.learning_rate) / np.sqrt(accumulator)


@inline
def _adagrad_step(work: _Work, side: int, slot: int, word: int) -> None:
    """Move a word's row along a slot's centred gradient, and let it decay towards its starting value."""
    matrix = _embeddings(work, side)
    width = work.plan.width.value
    removed, mean_square = _centring(work, slot)
    step_size = _step_size(work, side, word, mean_square)
    decay = min(f32(work.plan.decay) * work.pair_counts[slot] * step_size, f32(1))
    shift = decay * work.tables.start[side] - removed * step_size
    for d in range(0, width, LANES):
        x = load(matrix, word, d)
        change = load(work.slots, slot, _GRADIENT * width + d) * step_size + (shift - x * decay)
        if d == width - LANES:  # only the last lanes can be padding
            change = change * load(work.tables.mask, 0, d)
        store(matrix, word, d, x + change)


@njit(inline="always")
def _write_back(work: _Work, side: int, slot: int, word: int) -> None:
    """Apply the gradient that a slot has gathered to a word's input or output row."""
    if work.plan.plain_sgd.value:
        _sgd_step(work, side, unsigned(slot), word, side == work.plan.evidence_side.value)
    else:
        _backpropagate(work, side, unsigned(slot))
        _adagrad_step(work, side, unsigned(slot), word)


# Prefetching, which changes no result.


@inline
def _prefetch_row(work: _Work, side: int, words: np.ndarray, index: int) -> None:
    """Ask the CPU for the row of `words[index]`, which will soon be loaded. The index may be past the end."""
    matrix = _embeddings(work, side)
    word = words[unsigned(min(index, len(words) - 1))]
    if not work.plan.plain_sgd.value:
        prefetch(work.weights.accumulators, word, 0)
    for d in range(0, work.plan.width.value, CACHE_LINE):
        prefetch(matrix, word, d)


@inline
def _prefetch_pages(work: _Work, side: int, words: np.ndarray, start: int, count: int) -> None:
    """Ask for both ends of the rows of `count` words, well before `_prefetch_row` asks for the rest.

    A prefetch waits while the CPU translates its address. Asked for together, these rows share one wait.
    """
    matrix = _embeddings(work, side)
    for index in range(start, min(start + count, len(words))):
        prefetch(matrix, words[unsigned(index)], 0)
        prefetch(matrix, words[unsigned(index)], work.plan.width.value - 1)


@inline
def _reclaim_row(work: _Work, side: int, word: int) -> None:
    """Ask the CPU for a row that will soon be written back, and that another thread may have read since."""
    matrix = _embeddings(work, side)
    if not work.plan.plain_sgd.value:
        prefetch(work.weights.accumulators, word, 0)
    if word < _CONTESTED_ROWS:
        for d in range(0, work.plan.width.value, CACHE_LINE):
            prefetch_to_write(matrix, word, d)


# Positive and negative pairs.


@inline
def _in_window(draws: Draws, centre: int, position: int) -> bool:
    """Return whether a position is a context word of this centre."""
    is_inside = (draws.first[unsigned(centre)] <= position) & (position < draws.last[unsigned(centre)])
    return is_inside & (position != centre)


@inline
def _has_context(draws: Draws, centre: int) -> bool:
    return draws.last[unsigned(centre)] - draws.first[unsigned(centre)] > 1


@njit(inline="always")
def _nearby_centres(work: _Work, position: int) -> tuple[int, int]:
    """Return the range of the centres that a position's input slot may predict."""
    return max(0, position - work.reach), min(len(work.draws.words), position + work.reach + 1)


@njit(inline="always")
def _predicts(work: _Work, position: int, centre: int) -> bool:
    """Return whether a position's input slot predicts one of its nearby centres."""
    return ((work.reach == 0) & _has_context(work.draws, centre)) | _in_window(work.draws, centre, position)


@njit(inline="always")
def _train_positive(work: _Work, input_slot: int, centre: int) -> None:
    """Pair an input slot with the word at one centre, and write that word's output row back."""
    word = work.draws.words[unsigned(centre)]
    _prefetch_row(work, OUTPUT, work.draws.words, centre + _PREFETCH_DISTANCE)
    _load_word(work, OUTPUT, 0, word)
    _reclaim_row(work, OUTPUT, word)
    work.targets[0] = 0
    work.repeats[0] = 1
    update(work, unsigned(input_slot), unsigned(1), _POSITIVE)
    _write_back(work, OUTPUT, 0, word)


@inline
def _is_nearby_centre(work: _Work, begin: int, end: int, word: int) -> bool:
    """Return whether a word is at any of the centres near positions [begin, end)."""
    is_centre = False
    for centre in range(max(0, begin - work.reach), min(len(work.draws.words), end + work.reach)):
        is_centre |= work.draws.words[unsigned(centre)] == word
    return is_centre


@inline
def _count_repeats(work: _Work, position: int, drawn: int, count: int, may_clash: bool) -> None:
    """Let each of `count` negatives stand for one pair for each centre that a position predicts.

    As in word2vec, a negative is skipped for a centre that is the same word. That is rare, so it is looked
    for only if `may_clash`.
    """
    low, high = _nearby_centres(work, position)
    positives = 0
    for centre in range(low, high):
        positives += _predicts(work, position, centre)
    for k in range(count):
        work.repeats[k] = positives
        if may_clash:
            for centre in range(low, high):
                is_same = work.draws.words[centre] == work.draws.negatives[drawn + k]
                work.repeats[k] -= _predicts(work, position, centre) & is_same


@inline
def _distinct_run(words: np.ndarray, start: int, stop: int) -> int:
    """Return how many of `words[start:stop]` come before the first repeat."""
    for later in range(start + 1, stop):
        for earlier in range(start, later):
            if words[unsigned(earlier)] == words[unsigned(later)]:
                return later - start
    return stop - start


@njit(inline="always")
def _train_negatives(work: _Work, begin: int, end: int, batch: int) -> None:
    """Negative sampling: pair the input slots of positions [begin, end) with the negatives of one batch.

    word2vec steps a negative's row before it loads the next. Taking them together is faster, and gives the
    same result unless a word is drawn twice. So under plain SGD, a repeated word waits for another round.
    """
    plan = work.plan
    negatives = work.draws.negatives
    drawn = batch * plan.negative
    stop = drawn + plan.negative
    _prefetch_pages(work, OUTPUT, negatives, stop + plan.negative, plan.negative)
    while drawn < stop:
        count = _distinct_run(negatives, drawn, stop) if plan.plain_sgd.value else plan.negative
        may_clash = False
        for k in range(count):
            word = negatives[unsigned(drawn + k)]
            _load_word(work, OUTPUT, work.negative_slot + k, word)
            _prefetch_row(work, OUTPUT, negatives, drawn + k + plan.negative)
            _reclaim_row(work, OUTPUT, word)
            work.targets[k] = work.negative_slot + k
            may_clash |= _is_nearby_centre(work, begin, end, word)
        for position in range(begin, end):
            _count_repeats(work, position, drawn, count, may_clash)
            update(work, unsigned(work.input_slot + position - begin), unsigned(count), _NEGATIVE)
        for k in range(count):
            if work.errors[k] or not plan.plain_sgd.value:  # a saturated pair's step is 0
                _write_back(work, OUTPUT, work.negative_slot + k, negatives[unsigned(drawn + k)])
        drawn += count


# The architectures.


@inline
def skipgram(work: _Work) -> None:
    """word2vec's skip-gram: each word of a window predicts the centre word, against negatives of its own."""
    draws = work.draws
    batch = 0
    for centre in range(len(draws.words)):
        _prefetch_row(work, INPUT, draws.words, centre + work.plan.window + _PREFETCH_DISTANCE)
        for context in range(draws.first[centre], draws.last[centre]):
            if context != centre:
                _load_word(work, INPUT, work.input_slot, draws.words[context])
                _train_positive(work, work.input_slot, centre)
                _train_negatives(work, centre, centre + 1, batch)
                _write_back(work, INPUT, work.input_slot, draws.words[context])
                batch += 1


@inline
def cbow(work: _Work) -> None:
    """CBOW: the mean of a window's words predicts the centre word. A batch of centres shares negatives."""
    words = work.draws.words
    batch_size = max(1, work.plan.batch_size)
    for batch, begin in enumerate(range(0, len(words), batch_size)):
        end = min(begin + batch_size, len(words))
        for centre in range(begin, end):
            slot = work.input_slot + centre - begin
            _load_context_mean(work, unsigned(slot), centre)
            _prefetch_row(work, INPUT, words, centre + work.plan.window + _PREFETCH_DISTANCE)
            if _has_context(work.draws, centre):
                _train_positive(work, slot, centre)
        _train_negatives(work, begin, end, batch)
        _write_back_context_means(work, begin, end)


@inline
def _write_back_context_means(work: _Work, begin: int, end: int) -> None:
    """Give each context word of centres [begin, end) its windows' gradients, undivided as in word2vec."""
    window = work.plan.window
    offset = work.input_slot - begin  # from a centre to its slot
    spare_slot = unsigned(offset + end)
    for centre in range(begin, end):
        _backpropagate(work, INPUT, unsigned(offset + centre))
    for position in range(max(0, begin - window), min(len(work.draws.words), end + window)):
        word = work.draws.words[unsigned(position)]
        _reclaim_row(work, INPUT, word)
        count = unsigned(0)
        pairs = f32(0)
        for centre in range(max(begin, position - window), min(end, position + window + 1)):
            is_context = _in_window(work.draws, centre, position)  # not an `if`: it cannot be predicted
            work.targets[count] = offset + centre
            count += unsigned(is_context)
            pairs += work.pair_counts[unsigned(offset + centre)] * f32(is_context)
        if count and work.plan.plain_sgd.value:  # the batch is one centre
            _sgd_step(work, INPUT, work.targets[0], word, False)
        elif count:
            _sum_rows(work, spare_slot, work.slots, _GRADIENT * work.plan.width.value, count)
            work.pair_counts[spare_slot] = pairs
            _adagrad_step(work, INPUT, spare_slot, word)


@inline
def batched_skipgram(work: _Work) -> None:
    """The default recipe's skip-gram: the same positive pairs, but a batch of positions shares its negatives.

    The sharing follows Ji et al. (2016). Each position's rows are loaded once, for all of their pairs.
    """
    words = work.draws.words
    for batch, begin in enumerate(range(0, len(words), work.plan.batch_size)):
        end = min(begin + work.plan.batch_size, len(words))
        _slide_window(work, begin, end)
        _train_negatives(work, begin, end, batch)
        for position in range(begin, end):
            _reclaim_row(work, INPUT, words[unsigned(min(position + 1, end - 1))])
            _write_back(work, INPUT, work.input_slot + position - begin, words[unsigned(position)])


@njit(inline="always")
def _slide_window(work: _Work, begin: int, end: int) -> None:
    """Load the input rows of positions [begin, end), and pair each with the centres that it predicts.

    A centre's output row stays in a ring of slots for as long as it is within reach, from one batch to the
    next. So a chunk's first batch begins early, to fill the ring, and its last ends late, to empty it.
    """
    words = work.draws.words
    ring_size = 2 * work.reach + 1
    start = begin if begin > 0 else -work.reach
    stop = end if end < len(words) else end + work.reach
    for position in range(start, stop):
        entering = position + work.reach
        leaving = position - work.reach
        entering_slot = entering % ring_size
        leaving_slot = entering_slot + 1 if entering_slot + 1 < ring_size else 0  # spares a division
        _prefetch_row(work, OUTPUT, words, entering + _PREFETCH_DISTANCE)
        if entering < len(words) and _has_context(work.draws, entering):
            _load_word(work, OUTPUT, entering_slot, words[unsigned(entering)])
        if 0 <= position < len(words):
            slot = work.input_slot + position - begin
            _load_word(work, INPUT, slot, words[unsigned(position)])
            _reclaim_row(work, OUTPUT, words[unsigned(max(0, leaving))])
            count = _target_centres(work, position, leaving_slot)
            update(work, unsigned(slot), count, _POSITIVE)
            _prefetch_row(work, INPUT, words, position + _PREFETCH_DISTANCE)
        if leaving >= 0 and _has_context(work.draws, leaving):
            _write_back(work, OUTPUT, leaving_slot, words[unsigned(leaving)])


@inline
def _target_centres(work: _Work, position: int, oldest_slot: int) -> np.uint64:
    """Put the ring slots of the centres that a position predicts in `targets`, and return their number."""
    ring_size = 2 * work.reach + 1
    count = unsigned(0)
    low, high = _nearby_centres(work, position)
    for centre in range(low, high):
        slot = oldest_slot + centre - (position - work.reach)
        work.targets[count] = slot if slot < ring_size else slot - ring_size
        work.repeats[count] = 1
        count += unsigned(_in_window(work.draws, centre, position))  # not an `if`: it cannot be predicted
    return count


_run_architecture = switch(skipgram, batched_skipgram, cbow)


# The parallel loop.


@njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, error_model="numpy")
def _train_chunk(
    weights: Weights,
    tokens: np.ndarray,
    plan: Plan,
    tables: Tables,
    epoch: int,
    chunk: int,
    learning_rate: float,
) -> tuple[float, float]:
    """Train on one chunk, and return its summed loss and its number of pairs."""
    reach = plan.window if plan.architecture.value == BATCHED_SKIPGRAM else 0
    centre_slots = 2 * reach + 1
    capacity = 2 * plan.window + plan.negative + plan.batch_size + 3  # enough slots, and enough targets
    work = _Work(
        weights=weights,
        plan=plan,
        tables=tables,
        draws=draw(tokens, plan, tables, epoch, chunk),
        learning_rate=learning_rate,
        reach=reach,
        negative_slot=centre_slots,
        input_slot=centre_slots + plan.negative,
        slots=aligned_matrix(capacity, 3 * plan.width.value),
        pair_counts=np.empty(capacity, f32),
        targets=np.empty(capacity, np.uint32),
        repeats=np.empty(capacity, f32),
        minus_gradients=aligned_matrix(capacity, plan.width.value),
        errors=np.empty(capacity, f32),
        totals=np.empty(2),
    )
    work.totals[0] = 0
    work.totals[1] = 0
    _run_architecture(plan.architecture, work)
    return work.totals[0], work.totals[1]


@cached
@njit(parallel=True, nogil=True)
def train_chunks(
    weights: Weights,
    tokens: np.ndarray,
    plan: Plan,
    tables: Tables,
    visits: np.ndarray,
    learning_rates: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Train on many chunks at once, without locks.

    A row of `visits` is (place in the run, epoch, chunk). Its row of `totals` gets (summed loss, pairs).
    """
    for k in prange(len(visits)):
        epoch = visits[k, 1]
        chunk = visits[k, 2]
        loss, pairs = _train_chunk(weights, tokens, plan, tables, epoch, chunk, learning_rates[k])
        totals[k, 0] = loss
        totals[k, 1] = pairs
