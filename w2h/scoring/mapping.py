"""Training the paper's map on the mined pairs: a small network on whose output ⧁ predicts them."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from w2h.compact import CompactMatrix
from w2h.corpus.lexicon import Lexicon
from w2h.entailment import as_hypernym, sigmoid
from w2h.matrices import blocks
from w2h.scoring.network import Factors, Network
from w2h.scoring.pair_counts import PairCounts
from w2h.scoring.sampling import draw_pairs, draw_partners

_HIDDEN_DIM = 256
_MAPPED_DIM = 48
_INITIAL_SCALE = 0.7  # of the random weights
_BATCH_SIZE = 256
_LEARNING_RATE = 8e-3  # for the first half of the steps; then it falls linearly to 0
_L2_PENALTY = 1e-4
_PAIRS_PER_STEP = 320  # training takes one step for this many distinct pairs, within the next two limits
_MIN_STEPS = 300
_MAX_STEPS = 1500

_PHRASE_WEIGHT = 0.3  # of a phrase as a hypernym, since its head word is credited with the same mention
_SHARE_POWER = 0.3  # a hypernym weighs as this power of the share of its uses in which it is one

# What each kind of negative weighs in the network's loss, beside a positive's 1.
_REVERSED_WEIGHT = 6  # the pair, reversed
_SIBLING = 6  # the hyponym, with a word that is listed beside it
_OTHER_HYPERNYMS = 1  # the hyponym, with all the other hypernyms in the batch
_OTHER_WORDS = 1.5  # the hyponym, with all the other hyponyms and siblings in the batch


def _loss_weights() -> np.ndarray:
    """Return the weight of each hyponym with each hypernym, hyponym and sibling: (batch, 3 · batch)."""
    same_example = np.eye(_BATCH_SIZE, dtype=np.float32)
    other_examples = (1 - same_example) / _BATCH_SIZE
    with_hypernyms = same_example + _OTHER_HYPERNYMS * other_examples
    with_hyponyms = _OTHER_WORDS / 2 * other_examples
    with_siblings = _SIBLING * same_example + with_hyponyms
    return np.hstack([with_hypernyms, with_hyponyms, with_siblings]) / _BATCH_SIZE


def loss_gradient(mapped: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the gradient of the weighted cross-entropy of σ(⧁ + bias), for the network's output.

    `mapped` is (3 · batch, dim): the hypernyms, then the hyponyms, then the siblings. `weights` is
    (batch, 3 · batch), for each hyponym with each of those rows. Only its diagonal is of positives.
    """
    size = len(weights)
    hypernyms = slice(0, size)
    hyponyms = slice(size, 2 * size)
    bias = mapped.shape[1] / 12  # ⧁ is a sum of one negative term for each dimension
    factors = Factors(mapped)
    left = factors.left
    right = factors.right

    errors = sigmoid(left[hyponyms] @ right.T + bias)
    errors[np.diag_indices(size)] -= 1
    errors *= weights
    reversed_scores = (left[hypernyms] * right[hyponyms]).sum(axis=1, keepdims=True)
    reversed_errors = _REVERSED_WEIGHT / size * sigmoid(reversed_scores + bias)

    left_gradient = np.zeros_like(left)
    left_gradient[hypernyms] = reversed_errors * right[hyponyms]
    left_gradient[hyponyms] = errors @ right
    right_gradient = errors.T @ left[hyponyms]
    right_gradient[hyponyms] += reversed_errors * left[hypernyms]
    return factors.gradient(left_gradient, right_gradient)


def example_weights(pairs: PairCounts, lexicon: Lexicon) -> sparse.csr_array:
    """Return how often each pair should be an example.

    A word such as *mammal*, which patterns name in many of its uses, weighs more than one such as *area*.
    """
    positives = pairs.positives()
    share_as_hypernym = positives.sum(axis=0) / (lexicon.lemma_counts + 50) + 0.003  # smoothed
    phrase_weights = np.array([_PHRASE_WEIGHT if " " in word else 1.0 for word in lexicon.words])
    return positives @ sparse.diags_array(share_as_hypernym**_SHARE_POWER * phrase_weights)


def train_map(
    inputs: CompactMatrix,
    positives: sparse.csr_array,
    pairs: PairCounts,
    rng: np.random.Generator,
    check_cancelled: Callable[[], object],
) -> Network:
    """Return a network on whose output ⧁ predicts the pairs. They are drawn by the weights `positives`."""
    steps = int(np.clip(pairs.counts.nnz // _PAIRS_PER_STEP, _MIN_STEPS, _MAX_STEPS))
    hyponyms, hypernyms = draw_pairs(positives, steps * _BATCH_SIZE, rng)
    siblings = draw_partners(pairs.siblings, hyponyms, rng)
    batches = np.hstack([words.reshape(steps, _BATCH_SIZE) for words in (hypernyms, hyponyms, siblings)])
    loss_weights = _loss_weights()

    network = Network.random([inputs.values.shape[1], _HIDDEN_DIM, _MAPPED_DIM], rng, _INITIAL_SCALE)
    output_bias = network.layers[-1][-1]
    output_bias -= 1
    for step, batch in enumerate(batches):
        check_cancelled()
        activations = network.activations(inputs[batch])
        gradients = network.gradients(activations, loss_gradient(activations[-1], loss_weights))
        network.adam_step(gradients, _LEARNING_RATE * min(1, 2 - 2 * step / steps), _L2_PENALTY)
    return network


def right_factors(network: Network, inputs: CompactMatrix) -> CompactMatrix:
    """Return log σ(-X) of the network's output X, for every word."""
    factors = np.empty((len(inputs), _MAPPED_DIM), np.float16)
    nearest_to_zero = -np.finfo(np.float16).smallest_subnormal  # 0 itself could not be turned back into X
    rows = np.arange(len(inputs))
    for block in blocks(len(rows)):
        factors[block] = np.minimum(as_hypernym(network(inputs[rows[block]])), nearest_to_zero)
    return CompactMatrix(factors)
