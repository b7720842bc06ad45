"""Floors of quality on real text. Each lies well under what is measured, and over what a fault gives."""

from pathlib import Path

import networkx as nx
import pytest

import w2h

SHARED = Path(__file__).parents[2] / "shared"
pytestmark = pytest.mark.skipif(
    not (SHARED / "corpus").is_dir(), reason="needs the corpora beside the project"
)


@pytest.fixture(scope="module")
def real(home):
    return w2h.train_text(SHARED / "corpus" / "simplewiki.txt.xz", home / "real")


def figure(model, dataset, scorer, metric):
    """Return the first such figure of the report. Of queries that have types, only concepts count."""
    report = model.evaluate(dataset, [scorer]).query("scorer == @scorer and metric == @metric")
    concepts = report[report.protocol.str.endswith("concept")]
    return (concepts if len(concepts) else report).value.iloc[0]


@pytest.mark.parametrize(("scorer", "floor"), [("entail", 0.6), ("combined", 0.77), ("calibrated", 0.77)])
def test_weeds(real, real_benchmarks, scorer, floor):
    """On this corpus, `calibrated` gets from 0.83 to 0.91 in different runs. Word frequency gives 0.57."""
    assert figure(real, "weeds", scorer, "accuracy") > floor


@pytest.mark.parametrize(("scorer", "floor"), [("entail", 0.58), ("combined", 0.64), ("calibrated", 0.64)])
def test_wordnet(real, scorer, floor):
    """These vary by a point or two. Word frequency gives 0.51, and the patterns alone 0.59."""
    assert figure(real, "wordnet", scorer, "accuracy") > floor


def test_search(real):
    assert figure(real, SHARED / "datasets" / "1A.english.training.data.txt", "calibrated", "mrr") > 0.2


def test_placement(real):
    gold = w2h.read_taxonomy(SHARED / "datasets" / "science.taxo", ordered=True)
    gold_graph = gold.graph
    edges = real.taxonomy(gold.terms).graph.edges
    true_edges = [edge for edge in edges if nx.has_path(gold_graph, *edge)]
    assert len(edges) > 0.55 * len(gold.terms)
    assert len(true_edges) / len(edges) > 0.6  # 0.68 is measured
    beyond_spelling = [hyponym for hyponym, hypernym in true_edges if not hyponym.endswith(hypernym)]
    assert len(beyond_spelling) > 60
    assert real.check(gold).top_five > 0.72


def test_a_tree_grown_from_a_word(real):
    graph = real.taxonomy(root="animal").graph
    branches = {term for term in graph if graph.in_degree(term)}
    assert len(branches & {"mammal", "bird", "fish", "insect", "reptile"}) >= 3
    assert graph.in_degree("mammal") > 5


def test_spanish(home):
    model = w2h.train_text(SHARED / "domains" / "es.txt.xz", home / "spanish", epochs=2)
    queries = SHARED / "domains" / "gold" / "1C.spanish.training.data.txt"
    assert figure(model, queries, "calibrated", "mrr") > 0.2  # the commonest hypernyms give 0.15
