import json
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import networkx as nx
import pytest
import rdflib
from helpers import imported, refused, run, write
from rdflib import SKOS

import w2h
from w2h import Taxonomy, read_taxonomy
from w2h.hierarchy.concepts import Edge

ODD = ['a"b', "<script>", "=1+1", "back\\", "R&amp;D"]
SCHEME = """@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix my: <http://example.org/my#> .
my:1 a skos:Concept; skos:prefLabel "Tier"@de, "Animal"@en; skos:narrower my:2; skos:definition "It moves." .
my:2 a skos:Concept; skos:prefLabel "Mammals"@en; skos:altLabel "beast"@en .
my:3 a skos:Concept; skos:prefLabel "Bird"@en; skos:broader my:1 .
"""


def parents(taxonomy):
    return {edge.hyponym: edge.hypernym for edge in taxonomy.edges}


def links(text):
    pairs = [link.split(">") for link in text.split(",")]
    return Taxonomy.of_edges(Edge(a, b) for a, b in pairs)


@pytest.mark.parametrize("scorer", ["combined", "entail"])
def test_a_taxonomy_is_acyclic_with_no_redundant_edge(model, world, scorer):
    graph = model.taxonomy(world.words, min_score=0.0, scorer=scorer).graph
    assert len(graph.edges) > 120 and set(nx.transitive_reduction(graph).edges) == set(graph.edges)


def test_the_generated_taxonomy_is_recovered(model, world):
    gold = write("gold.tsv", "".join(f"{a}\t{b}\n" for a, b in world.parent.items()))
    assert model.taxonomy(world.words).compare(gold)["edges"]["f1"] > 0.8
    done = run("taxonomy", "--gold", gold, "--model", model.path, "--format", "tsv", "--min-score", 0.4)
    header, *rows = (line.split("\t") for line in done.stdout.splitlines())
    assert header == ["hyponym", "hypernym", "score"] and min(float(row[2]) for row in rows if row[1]) >= 0.4
    assert "ancestors" in done.stderr and "Could not place" in done.stderr


def test_comparison_by_hand():
    found = links("cat>animal,Guide dog>dog,dog>animal").compare(
        links("cat>mammal,mammal>animal,guide_dog>dog,dog>mammal")
    )
    assert found["edges"] == pytest.approx({"precision": 1 / 3, "recall": 1 / 4, "f1": 2 / 7})
    assert found["edges with no suffix"]["f1"] == 0
    assert found["ancestors"] == pytest.approx({"precision": 1, "recall": 4 / 8, "f1": 2 / 3})


def test_spelling_places_unknown_terms(model):
    found = model.taxonomy(["dog", "Sled Dog", "dog of war", "chemistry", "biochemistry", "xyzzy", "DOG"])
    assert parents(found) == {"Sled Dog": "dog", "dog of war": "dog", "biochemistry": "chemistry"}
    assert found.unplaced == ["xyzzy"] and found.format().endswith("Not placed:\n    xyzzy\n")
    assert imported({"a": [1, 2]}).taxonomy(["x", "y"]).edges == []


def test_growing_from_a_root(model, world):
    graph = model.taxonomy(root="animal", size=30).graph
    assert nx.ancestors(graph, "animal") == set(graph) - {"animal"}
    assert 8 < len(graph) <= 31 and all("animal" in world.above(word) for word in set(graph) - {"animal"})
    assert "--root" in refused("taxonomy", "--model", model.path)


def test_extending_a_table_and_rejecting_edges(model):
    old = write("old.csv", "term,parent\nanimal,\nMammals,animal\nbird,animal\noak,bird\n")
    found = model.taxonomy(["cat", "mammal", "owl"], extend=old)
    assert parents(found) == {
        "Mammals": "animal",
        "bird": "animal",
        "oak": "bird",
        "cat": "Mammals",
        "owl": "bird",
    }
    assert all(edge.evidence for edge in found.edges if not edge.kept)
    barred = write("no.tsv", "Cats\tmammal\noak\tbird\n")
    again = parents(model.taxonomy(["cat", "tree"], extend=old, reject=barred))
    assert again.get("cat") != "Mammals" and again["oak"] == "tree"
    with pytest.raises(w2h.InputError, match="cycle a → b → a"):
        model.taxonomy(["cat"], extend=write("loop.tsv", "a\tb\nb\ta\n"))


def test_extending_skos_keeps_every_statement(model):
    terms = write("terms.txt", "cat\nbeast\nowl\n")
    run(
        "taxonomy",
        terms,
        "--extend",
        write("old.ttl", SCHEME),
        "--format",
        "skos",
        "--model",
        model.path,
        "--out",
        "new.ttl",
    )
    old, new = rdflib.Graph().parse("old.ttl"), rdflib.Graph().parse("new.ttl")
    assert set(old) < set(new) and len(set(new.subjects(rdflib.RDF.type, SKOS.Concept))) == 5
    cat = new.value(None, SKOS.prefLabel, rdflib.Literal("cat", lang="en"))
    assert new.value(cat, SKOS.broader) == rdflib.URIRef("http://example.org/my#2")
    assert "not valid Turtle" in refused(
        "taxonomy", terms, "--extend", write("bad.ttl", SCHEME[:-9]), "--model", model.path
    )


@pytest.fixture
def odd():
    return Taxonomy.of_edges(Edge(word, "top", 0.5) for word in ODD)


def test_odd_words_stay_text(odd):
    assert json.loads(odd.format("json"))["terms"] == odd.terms
    for form, name in [("skos", "out.ttl"), ("tsv", "out.tsv")]:
        assert parents(read_taxonomy(write(name, odd.format(form, escape=True)))) == parents(odd)
    assert "\n'=1+1\t" in Path("out.tsv").read_text()


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_graphviz_draws_the_dot(odd):
    drawing = subprocess.run(
        ["dot", "-Tsvg"], input=odd.format("dot"), capture_output=True, text=True, check=True
    )
    assert {node.text for node in ElementTree.fromstring(drawing.stdout).iterfind(".//{*}text")} == {
        *odd.terms,
        "0.50",
    }
