import json
import pickle
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import naive
import numpy as np
import pytest
from helpers import DIM, build, contents, imported, refused, run, write
from scipy import sparse
from scipy.optimize import approx_fprime
from scipy.special import log_softmax, softmax
from scipy.stats import chisquare

import w2h
from w2h.io import folders
from w2h.scoring import distilling
from w2h.scoring.sampling import draw_pairs, draw_partners

SCORERS = ["combined", "patterns", "mapped", "entail"]


def test_combined_places_words_that_stood_in_no_pattern(model, world, labelled):
    assert model.scorers == ["calibrated", *SCORERS]
    assert not any(model.stored.sentences.get(word, world.parent[word]) for word in world.unstated)
    is_placed = [model.hypernyms(word, 1)[0].word in world.above(word) for word in world.unstated]
    assert np.mean(is_placed) > 0.9
    report = model.evaluate(labelled)
    precision = report[report.metric == "average_precision"].set_index("scorer").value
    assert precision["combined"] > max(0.97, precision["patterns"], precision["entail"])


@pytest.mark.parametrize("scorer", SCORERS)
def test_pairs_rows_columns_and_tables_agree(model, scorer):
    assert_close = partial(np.testing.assert_allclose, rtol=1e-4, atol=1e-4)
    rows = np.arange(len(model))
    matrix = model.stored.scorer(scorer).matrix
    table = matrix.table(rows, rows)
    hyponyms, hypernyms = np.indices(table.shape).reshape(2, -1)
    assert_close(matrix.pairs(hyponyms, hypernyms), table.ravel())
    for row in map(model.lexicon.row, ["cat", "mammal"]):
        assert_close(matrix.above(row), table[row])
        assert_close(matrix.below(row), table[:, row])


@pytest.mark.parametrize("scorer", SCORERS)
@pytest.mark.parametrize("direction", ["hypernyms", "hyponyms"])
def test_search_ranks_by_score_and_offers_no_function_word(model, scorer, direction):
    matches = getattr(model, direction)("mammal", 10_000, scorer)
    words, scores = zip(*matches, strict=True)
    assert len(words) > (10 if (scorer, direction) == ("mapped", "hypernyms") else 250)
    assert {"the", "with", "such", "mammal", "birds", "007"}.isdisjoint(words)
    pairs = ("mammal", words) if direction == "hypernyms" else (words, "mammal")
    np.testing.assert_allclose(scores, model.score(*pairs, scorer), rtol=1e-4, atol=1e-5)
    assert list(scores) == sorted(scores, reverse=True)


def test_entail_is_the_papers_operator(model):
    expected = naive.entails(*model.vectors(["cat", "animal"]))
    assert model.score("cat", "animal", "entail") == pytest.approx(expected)


def test_queries_are_normalised_as_the_corpus_was(model):
    scores = model.score([" Cat", "cats", "cat"], ["ANIMAL", "animals", "animal"])
    assert len(set(scores.round(6))) == 1
    assert "Guide  Dogs" in model


def test_a_corpus_of_given_tokens_keeps_their_case():
    model = w2h.train_model(build([["Cat", "dog"]] * 9), "exact", dim=DIM)
    assert "Cat" in model
    assert "cat" not in model
    assert "Dog" not in model


def test_an_unknown_phrase_is_scored_by_its_head_word(model):
    assert "house cat" not in model
    heads = model.heads(["house cat", "cat of the house", "guide dog", "xx yy"])
    assert heads == {"house cat": "cat", "cat of the house": "cat"}
    assert model.score(["house cat", "cat"], "cat", "combined").tolist() == [1, 0]


def test_unknown_empty_and_uneven_queries(model):
    assert np.isnan(model.score("xyzzy", "animal"))
    assert model.score([], []).shape == (0,)
    with pytest.raises(w2h.InputError, match="as many of each"):
        model.score(["cat"], ["animal", "dog"])
    with pytest.raises(w2h.UnknownWordError, match="did you mean mammal"):
        model.hypernyms("mamal")


def test_a_head_word_never_stands_for_a_hypernym(model):
    assert np.isnan(model.score("cat", "marine mammal"))
    assert model.score("house cat", "mammal") > 0.1
    with pytest.raises(w2h.UnknownWordError, match="ask about 'mammal'"):
        model.hyponyms("marine mammal")
    with pytest.raises(w2h.UnknownWordError, match="ask about 'mammal'"):
        model.explain("cat", "marine mammal")

    pairs = write("pairs.tsv", "cat\tmarine mammal\t0\nhouse cat\tmammal\t1\noak\tbird\t0\n")
    report = model.evaluate(pairs, ["combined"]).query("scorer == 'combined'").set_index("metric")
    assert set(report.known) == {2}
    assert report.value["direction"] == 1
    result = run("score", pairs, "--notes", "--model", model.path)
    assert "cat\tmarine mammal\t\tmarine mammal: unknown" in result.stdout
    assert "1 of 3" in result.stderr


def test_a_word_shares_its_vector_with_its_plural_and_keeps_its_spread(model):
    correction = model.stored.correction
    rows = [model.lexicon.index[word] for word in ("bird", "birds")]
    raw = model.stored.vectors.matrix[rows].astype(float)
    centred = raw - raw.mean(axis=1, keepdims=True) - correction.origin
    pooled = correction.gains[rows] @ centred - 1.5
    np.testing.assert_allclose(model.vectors(["bird", "birds"]), [pooled, pooled], atol=1e-5)
    assert np.median(model.vectors().std(axis=1)) == pytest.approx(0.6, abs=0.1)
    assert "birds" not in dict(model.abstractness(min_count=0))


def test_spellings_are_searched_only_for_an_error_that_is_read(model, monkeypatch):
    searched_terms = []

    def suggestions(lexicon, term):
        searched_terms.append(term)
        return ["mammal"]

    monkeypatch.setattr(type(model.lexicon), "suggestions", suggestions)
    with pytest.raises(w2h.UnknownWordError) as caught:
        model.hypernyms("mamal")
    assert not searched_terms
    unpickled = pickle.loads(pickle.dumps(caught.value))
    assert str(unpickled).endswith("did you mean mammal?")


def test_a_new_model_answers_several_threads_at_once(model, monkeypatch):
    def slow_digest(data, digest=folders.digest):
        time.sleep(0.01)
        return digest(data)

    monkeypatch.setattr(folders, "digest", slow_digest)
    fresh = w2h.load(model.path)
    words = ["cat", "oak", "dog", "owl"] * 2
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(fresh.hypernyms, words)) == list(map(model.hypernyms, words))
        explanations = list(pool.map(fresh.explain, words, ["animal"] * len(words)))
    assert explanations[0] == model.explain("cat", "animal")


def test_the_search_commands(model):
    result = run("hypernyms", "cat", "house cat", "mamal", "--top", 2, "--json", "--model", model.path)
    answers = json.loads(result.stdout)
    assert answers["cat"] == [match._asdict() for match in model.hypernyms("cat", 2)]
    assert answers["house cat"][0]["via"] == "cat"
    assert answers["mamal"] is None
    assert "mammal" in result.stderr
    assert "oak" in run("hyponyms", "tree", "--model", model.path).stdout
    assert "dog" in run("similar", "cat", "--model", model.path).stdout
    assert "did you mean" in refused("hypernyms", "mamal", "--model", model.path)
    assert "has the scorers" in refused("hypernyms", "cat", "--scorer", "map", "--model", model.path)


def test_explain_adds_up(model, world):
    word = next(word for word in world.kinds["mammal"] if model.stored.sentences.get(word, "mammal"))
    explanation = model.explain(word, "mammals")
    log_odds = np.sum(list(explanation.parts.values()), axis=0)
    np.testing.assert_allclose(naive.sigmoid(log_odds), explanation.scores["combined"], rtol=1e-4)
    forward, backward = explanation.scores["combined"]
    assert forward > 0.5 > backward
    assert explanation.mentions
    printed = run("explain", word, "mammal", "--model", model.path).stdout
    assert explanation.sentences[0][0] in printed
    assert f"mammal → {word}" in printed


def test_fitting_can_be_redone_without_the_corpus(model):
    shutil.copytree(model.path, "model")
    run("fit", "--model", "model", "--seed", 5)
    assert contents("model") != contents(model.path)
    run("fit", "--model", "model", "--threads", 1)
    assert contents("model") == contents(model.path)


def test_too_few_pairs_leave_entail_the_default():
    run("build-vocab", write("text.txt", "the cat is an animal of the house\n" * 50))
    assert "too few pattern pairs (1)" in run("train", "--dim", DIM).stderr
    assert w2h.load().scorers == ["entail"]
    assert "fit-map" in refused("fit", "--model", imported({"a": [1, 2]}).path)


def test_mapped_finds_a_words_own_category_among_the_others(model, world):
    leaves = [word for word in world.parent if word not in world.kinds]
    is_right = [model.hypernyms(word, 1, "mapped")[0].word in world.above(word) for word in leaves]
    assert np.mean(is_right) > 0.85
    assert "poor" not in run("hypernyms", "cat", "--scorer", "mapped", "--model", model.path).stderr


def test_the_gradient_of_the_distilling_loss_matches_finite_differences():
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(7, 5))
    map_scores, votes = rng.normal(size=(2, 3, 4))
    penalties = rng.random((3, 7))

    def loss(flat):
        rows = flat.reshape(vectors.shape)
        scores = distilling._SHARPNESS * np.array([[naive.entails(y, x) for x in rows] for y in rows[:3]])
        targets = softmax(map_scores + votes, axis=1)
        cross_entropy = -(targets * log_softmax(map_scores + scores[:, 3:], axis=1)).sum()
        return cross_entropy + (penalties * (scores - np.average(scores, weights=penalties)) ** 2).sum() / 2

    gradient = distilling.loss_gradient(vectors, map_scores, votes, penalties)
    np.testing.assert_allclose(gradient.ravel(), approx_fprime(vectors.ravel(), loss, 1e-7), atol=1e-3)


def test_the_samplers_follow_their_weights():
    weights = sparse.csr_array([[0, 1, 3], [0, 0, 0], [2, 2, 0]], dtype=np.float32)
    rng = np.random.default_rng(0)
    rows, columns = draw_pairs(weights, 8000, rng)
    times_drawn = np.bincount(3 * rows + columns)[[1, 2, 6, 7]]
    assert chisquare(times_drawn, [1000, 3000, 2000, 2000]).pvalue > 0.001
    partners = draw_partners(weights, np.zeros(4000, int), rng)
    assert chisquare(np.bincount(partners)[1:], [1000, 3000]).pvalue > 0.001
