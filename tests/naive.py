"""Slow, obvious float64 versions of what w2h computes, for the fast code to match."""

import unicodedata

import numpy as np


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def entails(y, x):
    """Equation (1)."""
    return np.sum(sigmoid(-y) * np.log(sigmoid(-x)))


def score(posterior, evidence):
    """Equation (5), as the paper writes it."""
    y = -np.log(sigmoid(-evidence)) + posterior
    return entails(y, evidence) - sigmoid(-y) @ posterior


def gradients(posterior, evidence):
    y = -np.log(sigmoid(-evidence)) + posterior
    q = sigmoid(-y)
    slope = q * (y * (1 - q) - 1)
    return slope, slope * sigmoid(evidence)


def pair(saved, sampled, label, saves_posterior):
    """The loss of a pair, and the ascent directions for its two rows."""
    order = slice(None, None, 1 if saves_posterior else -1)
    value = score(*(saved, sampled)[order])
    predicted = 1 if value > 6 else 0 if value < -6 else sigmoid(value)
    for_saved, for_sampled = gradients(*(saved, sampled)[order])[order]
    loss = np.logaddexp(0, -value if label else value)
    return loss, (label - predicted) * for_saved, (label - predicted) * for_sampled


def context(draws, centre):
    return [at for at in range(draws.first[centre], draws.last[centre]) if at != centre]


def word2vec(saved, sampled, draws, rate, negative, cbow, saves_posterior):
    """word2vec.c's loop with score (5). Returns the losses of the pairs."""
    noise, losses = iter(draws.noise), []
    for centre, word in enumerate(draws.words):
        rows = [draws.words[at] for at in context(draws, centre)]
        for group in [rows] if cbow else [[row] for row in rows]:
            hidden, error = saved[group].mean(axis=0), 0
            for k, target in enumerate([word] + [next(noise) for _ in range(negative)]):
                if k == 0 or target != word:
                    loss, for_saved, for_sampled = pair(hidden, sampled[target], k == 0, saves_posterior)
                    error = error + rate * for_saved
                    sampled[target] += rate * for_sampled
                    losses.append(loss)
            for row in group:
                saved[row] += error
    return losses


def blocked(saved, sampled, energy, draws, rate, plan, rest, saves_posterior):
    """The default recipe: neighbouring windows share negatives, and steps are centred and adaptive."""
    losses = []

    def ascend(side, row, gradient, pairs):
        gradient = gradient - plan.centring * gradient.mean()
        energy[row, side] += np.mean(gradient**2)
        step, matrix = rate / np.sqrt(energy[row, side]), (saved, sampled)[side]
        matrix[row] += step * gradient - min(1, plan.decay * pairs * step) * (matrix[row] - rest[side])

    for block, begin in enumerate(range(0, len(draws.words), plan.share)):
        centres = range(begin, min(begin + plan.share, len(draws.words)))
        meets = {centre: [centre] if plan.cbow else context(draws, centre) for centre in centres}
        places = range(min(map(min, meets.values())), max(map(max, meets.values())) + 1)
        rows = {at: draws.words[context(draws, at) if plan.cbow else [at]] for at in places}
        hidden = {at: saved[rows[at]].mean(axis=0) for at in places}
        errors, pairs = {at: np.zeros(plan.dim) for at in places}, dict.fromkeys(places, 0)
        targets = [(draws.words[centre], 1, meets[centre]) for centre in centres]
        for word in draws.noise[block * plan.negative : (block + 1) * plan.negative]:
            targets.append((word, 0, [at for c in centres if draws.words[c] != word for at in meets[c]]))
        for word, label, partners in targets:
            total = np.zeros(plan.dim)
            for at in partners:
                loss, for_saved, for_sampled = pair(hidden[at], sampled[word], label, saves_posterior)
                errors[at] += for_saved
                pairs[at] += 1
                total += for_sampled
                losses.append(loss)
            ascend(1, word, total, len(partners))
        for at in places:
            for row in rows[at]:
                ascend(0, row, errors[at], pairs[at])
    return losses


def words(line):
    """The `words` tokeniser, a character at a time."""
    found, current, line = [], "", line.replace("\ufeff", "")
    for char, following in zip(line, line[1:] + " ", strict=False):
        starts = char.isalnum()
        goes_on = unicodedata.category(char).startswith("M") or (char in "'’-_" and following.isalnum())
        if starts or (current and goes_on):
            current += char
        else:
            found, current = [*found, current], ""
    kept = [word for word in [*found, current] if 0 < len(word) <= 200]
    return [unicodedata.normalize("NFKC", word.replace("’", "'")).lower() for word in kept]


def finite_differences(function, x, step=1e-6):
    slopes = np.zeros(x.shape)
    for at in np.ndindex(x.shape):
        nudge = np.zeros(x.shape)
        nudge[at] = step
        slopes[at] = (function(x + nudge) - function(x - nudge)) / (2 * step)
    return slopes
