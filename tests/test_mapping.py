import naive
import numpy as np
import pytest
from helpers import imported, refused, run, write
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

import w2h
from w2h import fit, mapping
from w2h.network import Network


@pytest.fixture
def planted():
    """Vectors in which two dimensions tell general words from specific ones, against what ⧁ expects."""
    rng = np.random.default_rng(0)
    vectors = {f"w{k}": rng.normal(size=6) + np.array([2, 2, 0, 0, 0, 0]) * (k % 2) for k in range(1200)}
    pairs = [
        (f"w{k + flip}", f"w{k + 1 - flip}", 1 - flip) for k in range(0, 1200, 2) for flip in [k // 2 % 2]
    ]
    return imported(vectors), pairs


def saved(pairs):
    return write("pairs.tsv", "".join(f"{a}\t{b}\t{label}\n" for a, b, label in pairs))


def accuracies(model, pairs):
    report = model.evaluate(saved(pairs), mapped=True)
    return report[report.metric == "accuracy"].set_index("scorer").value


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), min_size=10, max_size=60))
def test_no_word_crosses_from_training_into_test(pairs):
    folds = list(mapping.disjoint_folds(np.array(pairs), 10))
    assert np.concatenate([test for _, test in folds]).tolist() == list(range(len(pairs)))
    for train, test in folds:
        tested = {word for k in test for word in pairs[k]}
        assert train.tolist() == [k for k, pair in enumerate(pairs) if tested.isdisjoint(pair)]


def test_the_map_learns_and_shuffled_labels_give_chance(planted):
    model, pairs = planted
    found = accuracies(model, pairs)
    assert found["entail"] < 0.3 and found["mapped"] > 0.8 and found["hypernym-only"] > 0.8
    labels = np.random.default_rng(0).permutation([label for _, _, label in pairs])
    report = model.evaluate(saved((a, b, n) for (a, b, _), n in zip(pairs, labels, strict=True)), mapped=True)
    assert report[report.metric == "average_precision"].value.between(0.42, 0.62).all()


def test_a_file_sorted_by_label_is_refused(planted):
    model, pairs = planted
    assert "not by label" in refused(
        "evaluate", "--map", "--model", model.path, "--dataset", saved(sorted(pairs, key=lambda p: p[2]))
    )


def test_fit_map_saves_a_model_that_scores_with_it(planted):
    model, pairs = planted
    assert (
        "400 known pairs of 401"
        in run(
            "fit-map", saved([*pairs[:400], ("x", "y", 1)]), "--model", model.path, "--out", "mapped"
        ).stderr
    )
    mapped = w2h.load("mapped")
    assert mapped.scorers == ["mapped", "entail"]
    assert mapped.evaluate(saved(pairs[400:])).value[0] > 0.8
    assert int(mapped.hypernyms("w0", 1)[0].word[1:]) % 2


def test_the_estimator_works_with_scikit_learn(planted):
    model, pairs = planted
    words, labels = [pair[:2] for pair in pairs], ["yes" if pair[2] else "no" for pair in pairs]
    estimator = clone(w2h.HyponymyClassifier(model))
    assert cross_val_score(estimator, words, labels, cv=3).mean() > 0.8
    assert estimator.fit(words, labels).predict([("unknown", "w1")]).tolist() == ["no"]


def cross_entropy(logit, label):
    return np.logaddexp(0, -logit if label else logit)


def test_the_supervised_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    inputs, pairs, labels = rng.normal(size=(5, 3)), rng.integers(5, size=(9, 2)), np.arange(9) < 3
    layers = [rng.normal(size=(4, 6)), rng.normal(size=(7, 2))]

    def loss(k, layer):
        mapped = Network([*layers[:k], layer, *layers[k + 1 :]])(inputs)
        scores = np.array([naive.entails(mapped[a], mapped[b]) for a, b in pairs])
        return np.mean(
            [cross_entropy(s, n) for s, n in zip(scores - scores.mean() + np.log(0.5), labels, strict=True)]
        )

    activations = Network(layers).activations(inputs)
    for k, found in enumerate(
        Network(layers).gradients(activations, mapping.pair_slope(activations[-1], pairs, labels))
    ):
        np.testing.assert_allclose(
            found, naive.finite_differences(lambda x, k=k: loss(k, x), layers[k]), atol=1e-6
        )


def test_the_label_free_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    mapped, weights = rng.normal(size=(6, 3)), rng.random((2, 6))

    def loss(rows):
        def one(lower, upper, label):
            return cross_entropy(naive.entails(rows[lower], rows[upper]) + 3 / 12, label)

        forward = sum(weights[i, j] * one(2 + i, j, i == j) for i, j in np.ndindex(2, 6))
        return forward + sum(fit._REVERSED / 2 * one(i, 2 + i, False) for i in range(2))

    np.testing.assert_allclose(
        fit.map_slope(mapped, weights), naive.finite_differences(loss, mapped), atol=1e-6
    )
