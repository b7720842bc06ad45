from collections import Counter

import numpy as np

from w2h.corpus.mentions import unpack_pairs
from w2h.scoring.pooled_votes import INPUT_SCALE, PooledVotes
from w2h.scoring.spelling import HEAD, LETTER_ENDING


def naive_scores(stored):
    """Pool each lemma's votes one at a time."""
    weights = stored.vote_layer.weights
    neighbourhood = stored.neighbourhood
    size = len(stored.lexicon)
    counts = np.zeros((size, size))
    counts[unpack_pairs(stored.fitted.count_keys)] = stored.fitted.count_values
    scores = np.zeros((size, size))
    for row in range(size):
        shares = counts[row] / (counts[row].sum() + 1)
        totals = Counter({word: share for word, share in enumerate(shares) if share >= 0.01})
        for name in ("vector", "ending"):
            words, strengths = neighbourhood.votes_of(np.array([row]), name)
            for word, strength in zip(words[0], strengths[0], strict=True):
                totals[word] += weights[name] * strength
        totals[neighbourhood.inner[row, HEAD]] += weights["head"]
        totals[neighbourhood.inner[row, LETTER_ENDING]] += weights["letter_ending"]
        for word, total in totals.items():
            if word >= 0 and total >= 0.01:
                scores[row, word] = np.log1p(total / 0.01)
    return scores


def test_every_way_to_read_the_pooled_votes_matches_the_naive_sum(model):
    stored = model.stored
    pooled = PooledVotes(stored.fitted.counts, stored.neighbourhood, stored.vote_layer.weights)
    expected = naive_scores(stored)
    rows = np.arange(len(expected))
    cat = stored.lexicon.row("cat")
    mammal = stored.lexicon.row("mammal")
    assert expected[cat, mammal] > 1
    np.testing.assert_allclose(pooled.table(rows, rows), expected, rtol=1e-4)
    np.testing.assert_allclose(pooled.above(cat), expected[cat], rtol=1e-4)
    np.testing.assert_allclose(pooled.below(mammal), expected[:, mammal], rtol=1e-4)
    hyponyms, hypernyms = np.random.default_rng(0).permutation(np.argwhere(expected)).T
    np.testing.assert_allclose(pooled.pairs(hyponyms, hypernyms), expected[hyponyms, hypernyms], rtol=1e-4)
    assert pooled.pairs(rows[:0], rows[:0]).shape == (0,)

    categories = stored.vote_layer.categories
    identities = rows[:, None] == categories
    inputs = np.hstack([INPUT_SCALE * expected[:, categories], identities, np.ones((len(rows), 1))])
    np.testing.assert_allclose(pooled.layer_inputs(rows, categories).toarray(), inputs, rtol=1e-4)
