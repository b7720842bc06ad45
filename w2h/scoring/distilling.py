"""Putting the votes for each word's hypernyms into vectors, so that ⧁ can search.

The map tells well whether a pair is plausible, but not which of many plausible categories is the right one.
The votes tell that. ⧁ is a sum over dimensions, so further dimensions can add their say to the map's.

Those dimensions are a linear function of a word's votes and, for a category, of the category itself. They are
trained so that ⧁ on all the dimensions ranks the categories as the map plus the votes would.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.special import softmax

from w2h.scoring.model import ScoredModel
from w2h.scoring.network import Factors, Network
from w2h.scoring.pooled_votes import INPUT_SCALE, PooledVotes
from w2h.scoring.sampling import draw_partners

_DIM = 80
_INITIAL_SCALE = 0.2  # of the random weights
_BATCH_SIZE = 128
_STEPS = 300
_LEARNING_RATE = 0.012  # for the first half of the steps; then it falls linearly to 0
_COUNT_POWER = 0.5  # a word is drawn as this power of its count

_VOTE_WEIGHT = 2.5  # of the votes' scores, beside the map's ⧁
# Training multiplies the new dimensions' ⧁ by this, so in use they count for less. At full weight, what they
# add by accident to pairs without votes would spoil the map's ranking of those.
_SHARPNESS = 3.0
# Pairs that have no votes should all get the same from the new dimensions, so that the map still ranks them.
_UNVOTED_PENALTY = 0.25  # on the squared difference, for all of a word's such pairs together
_SIBLING_PENALTY = 0.1  # for its pair with a word that has votes for the same category


def loss_gradient(
    vectors: np.ndarray, map_scores: np.ndarray, votes: np.ndarray, penalties: np.ndarray
) -> np.ndarray:
    """Return the gradient of the loss for the new dimensions of a batch of words and then of the categories.

    `map_scores` and `votes` are (batch, categories). The loss is the cross-entropy between the softmax of
    their sum and that of the map's scores plus ⧁. To it is added half the squared distance of each ⧁ from
    their mean, both weighted by `penalties`, which is (batch, batch + categories).
    """
    size = len(map_scores)
    factors = Factors(vectors)
    left = factors.left[:size]
    scores = (_SHARPNESS * left) @ factors.right.T
    errors = penalties * (scores - np.vdot(penalties, scores) / penalties.sum())
    errors[:, size:] += softmax(map_scores + scores[:, size:], axis=1) - softmax(map_scores + votes, axis=1)
    errors *= _SHARPNESS
    left_gradient = np.zeros_like(vectors)
    left_gradient[:size] = errors @ factors.right
    return factors.gradient(left_gradient, errors.T @ left)


def _draw_batches(votes: sparse.csr_array, weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return (steps, batch) words. Each in the second half shares a category with one in the first."""
    words = rng.choice(len(weights), _STEPS * _BATCH_SIZE // 2, p=weights / weights.sum())
    strong_votes = votes.power(3)
    members = (sparse.diags_array(weights) @ strong_votes).T.tocsr()
    siblings = draw_partners(members, draw_partners(strong_votes, words, rng), rng)
    return np.hstack([words.reshape(_STEPS, -1), siblings.reshape(_STEPS, -1)])


def _penalties(batch: np.ndarray, votes: np.ndarray, is_category: np.ndarray) -> np.ndarray:
    """Return the penalty of each word of a batch with each other word of it, and then with each category."""
    with_words = np.full((len(batch), len(batch)), _UNVOTED_PENALTY / len(batch), np.float32)
    indexes = np.arange(len(batch))
    with_words[indexes, np.roll(indexes, len(batch) // 2)] = _SIBLING_PENALTY
    with_words *= (batch[:, None] != batch) & ~is_category[batch]
    with_categories = (votes == 0) * np.float32(_UNVOTED_PENALTY / votes.shape[1])
    return np.hstack([with_words, with_categories])


def distil(
    model: ScoredModel, pooled: PooledVotes, rng: np.random.Generator, check_cancelled: Callable[[], object]
) -> np.ndarray:
    """Return a trained layer that turns `pooled.layer_inputs` into the dimensions that hold the votes."""
    assert model.fitted
    assert model.lexicon.mined
    categories = model.categories
    counts = model.lexicon.lemma_counts
    size = len(counts)
    inputs = pooled.layer_inputs(np.arange(size), categories)
    votes = inputs[:, : len(categories)] * (1 / INPUT_SCALE)
    if not votes.nnz:
        return np.zeros((inputs.shape[1], 0), np.float32)
    codes = rng.normal(0, _INITIAL_SCALE, (len(categories), _DIM))  # a category starts like its members
    layer = np.vstack([codes, codes, np.zeros(_DIM)], dtype=np.float32)
    network = Network([layer])  # for its optimiser

    is_category = np.isin(np.arange(size), categories)
    word_weights = counts**_COUNT_POWER * np.minimum(model.lexicon.mined.noun_shares, 0.1)
    word_weights *= votes.count_nonzero(axis=1) > 0
    category_inputs = inputs[categories]
    category_factors = model.fitted.network_right[categories]
    for step, batch in enumerate(_draw_batches(votes, word_weights, rng)):
        check_cancelled()
        batch_inputs = sparse.vstack([inputs[batch], category_inputs])
        batch_votes = _VOTE_WEIGHT * votes[batch].toarray()
        map_scores = model.fitted.network_left[batch] @ category_factors.T
        map_scores[batch[:, None] == categories] -= 50  # a word is not among its own hypernyms
        penalties = _penalties(batch, batch_votes, is_category)
        gradient = loss_gradient(batch_inputs @ layer, map_scores, batch_votes, penalties)
        network.adam_step([batch_inputs.T @ gradient], _LEARNING_RATE * min(1, 2 - 2 * step / _STEPS))
    return layer
