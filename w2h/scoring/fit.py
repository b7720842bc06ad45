"""Fitting the scorers that learn from the corpus's own patterns, with no labels from outside.

1. Count the mined pairs, weighting each mention by its reliability (pair_counts.py).
2. Train a network to map the vectors so that ⧁ predicts those pairs (mapping.py).
3. Gather votes for each word's hypernyms, from its own mentions and its neighbours' (neighbours.py).
4. Put the votes into further dimensions of the mapped vectors (distilling.py).
5. Weigh the features of `combined` and `patterns` by logistic regression (weight_fitting.py). The counts come
   from three quarters of the documents, and the labels from the rest.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from w2h.compact import CompactMatrix
from w2h.corpus.mentions import SHARDS, Mentions
from w2h.scoring.distilling import distil
from w2h.scoring.fitted import Feature, Fitted
from w2h.scoring.mapping import example_weights, right_factors, train_map
from w2h.scoring.model import ScoredModel
from w2h.scoring.neighbours import build_neighbourhood
from w2h.scoring.network_inputs import network_inputs
from w2h.scoring.pair_counts import PairCounts, coordination_counts, keys_and_values, mention_weights
from w2h.scoring.pooled_votes import PooledVotes, VoteLayer, VoteWeights
from w2h.scoring.weight_fitting import draw_labelled_pairs, fit_weights
from w2h.settings import Callback, Progress, Settings, silent

type CancelCheck = Callable[[], object]  # called often; it raises if the work is to stop

MIN_PAIRS = 100  # distinct mined pairs; with fewer, nothing is fitted
_HELD_OUT_SHARDS = SHARDS // 4
_MIN_HELD_OUT_SHARE = 0.1  # of the mentions, in a split by document
_MAX_HELD_OUT_SHARE = 0.5
_VOTE_WEIGHTS = VoteWeights(vector=1.0, ending=0.5, head=1.0, letter_ending=0.3)  # chosen on WordNet's words


def _hold_out(mentions: Mentions, rng: np.random.Generator) -> np.ndarray:
    """Return which mentions are held out: those of some documents, or random ones if that split is uneven."""
    is_held_out = mentions.shard < _HELD_OUT_SHARDS
    if _MIN_HELD_OUT_SHARE < is_held_out.mean() < _MAX_HELD_OUT_SHARE:
        return is_held_out
    return rng.random(len(is_held_out)) < _HELD_OUT_SHARDS / SHARDS


def _without_weights(
    pairs: PairCounts, factors: CompactMatrix, similarity: CompactMatrix, seed: int
) -> Fitted:
    """Return a Fitted that has all but its weights. `factors` come from `right_factors`."""
    fitted = Fitted(network_right=factors, similarity=similarity)
    fitted.svd_left, fitted.svd_right = pairs.svd_factors(seed)
    fitted.count_keys, fitted.count_values = keys_and_values(pairs.counts)
    return fitted


def fit_on_mentions(
    model: ScoredModel,
    mentions: Mentions,
    siblings: np.ndarray,
    seed: int,
    threads: int,
    check_cancelled: CancelCheck = lambda: None,
) -> ScoredModel:
    """Return the model with the parts that are learnt from these mentions and siblings, and no labels."""
    lexicon = model.lexicon
    rng = np.random.default_rng(seed)
    reliabilities = mention_weights(mentions)
    coordinations = coordination_counts(siblings, len(lexicon))
    pairs = PairCounts(mentions, reliabilities, coordinations)

    inputs = network_inputs(model)
    network = train_map(inputs.table, example_weights(pairs, lexicon), pairs, rng, check_cancelled)
    factors = right_factors(network, inputs.table)
    fitted = _without_weights(pairs, factors, inputs.similarity, seed)

    with threadpool_limits(1):
        neighbourhood = build_neighbourhood(
            lexicon, inputs.directions(), pairs, fitted, seed, threads, check_cancelled
        )
    del inputs
    neighbourhood.keep_only(np.unique(lexicon.lemmas))
    model = replace(model, fitted=fitted, neighbourhood=neighbourhood, search_prior=None, labels=None)

    def count(is_chosen: np.ndarray) -> PairCounts:
        return PairCounts(mentions.where(is_chosen), reliabilities[is_chosen], coordinations)

    is_held_out = _hold_out(mentions, rng)
    nouns = np.union1d(mentions.hyponym, mentions.hypernym)
    labelled = draw_labelled_pairs(count(is_held_out), nouns, fitted.features["map"].matrix, rng)
    rest = _without_weights(count(~is_held_out), factors, fitted.similarity, seed)
    rest_votes = Feature(PooledVotes(rest.counts, neighbourhood, _VOTE_WEIGHTS), np.asarray)
    fitted.weights = fit_weights(rest.features | {"votes": rest_votes}, labelled)
    del rest, rest_votes

    layer = distil(model, PooledVotes(fitted.counts, neighbourhood, _VOTE_WEIGHTS), rng, check_cancelled)
    vote_layer = VoteLayer(
        weights=_VOTE_WEIGHTS.copy(), categories=model.categories.astype(np.int32), layer=layer
    )
    return replace(model, vote_layer=vote_layer)


def fit(
    model: ScoredModel,
    threads: int,
    check_cancelled: CancelCheck = lambda: None,
    seed: int | None = None,
    progress: Callback = silent,
) -> ScoredModel:
    """Return the model with its scorers fitted, or unchanged if too few pairs were mined."""
    mined = model.lexicon.mined
    if not mined or mined.pair_count < MIN_PAIRS:
        return model
    if seed is None:
        seed = model.trained.settings["seed"] if model.trained else Settings.seed
    progress(Progress("fitting the scorers"))
    with threadpool_limits(threads):
        model = fit_on_mentions(model, mined.mentions(), mined.siblings, seed, threads, check_cancelled)
    return replace(model, default_scorer="mapped" if model.linear_map else "calibrated")
