"""Taxonomies against gold ones: two WordNet subtrees for development, and TExEval-2's science sets as tests.

    python benchmarks/taxonomy.py WORK CORPUS... [--fit] [--test] [--scale]

--fit prints the weights for parents.py that the subtrees give. W2H_DATA must name the benchmarks' folder:
one model serves all four sets, and is given their terms, but never their edges.
"""

import argparse
import os
from pathlib import Path

import numpy as np
import wordnet as wn
from common import W2H, corpus_at, measured, model_at, table
from sklearn.linear_model import LogisticRegression

from w2h.hierarchy.concepts import Edge
from w2h.hierarchy.taxonomy import Taxonomy, comparable, read_taxonomy
from w2h.taxonomy.parents import WEIGHTS, Parents

SUBTREES = ["disease", "vehicle"]
TESTS = ["science_wordnet.taxo", "science.taxo"]


def subtree(word):
    top = wn.senses[word][0]
    inside = {synset for synset in wn.parents if top in wn.ancestors(synset)} | {top}
    links = {
        (wn.words[s][0].lower(), wn.words[p][0].lower()) for s in inside for p in wn.parents[s] if p in inside
    }
    links = sorted((a, b) for a, b in links if a != b)
    return Taxonomy.of_edges(
        [Edge(a, b) for a, b in links], sorted({term for link in links for term in link})
    )


def by_suffix(terms):
    """The baseline: a term's parent is its longest suffix that is a term."""
    known = set(terms)
    found = (
        (term, next((term[k:] for k in range(1, len(term)) if term[k:] in known), None)) for term in terms
    )
    return Taxonomy.of_edges([Edge(term, parent) for term, parent in found if parent], terms)


def fitted_weights(model, golds):
    """One feature depends on the weights, so copy the result and run this again until it settles."""
    tables, labels = [], []
    for gold in golds:
        parents = Parents(model.stored, gold.terms, model.stored.scorer("combined"))
        child, parent, features = parents.features(np.arange(len(gold.terms)))
        true = {(comparable(edge.hyponym), comparable(edge.hypernym)) for edge in gold.edges}
        tables.append(np.stack([features[name] for name in WEIGHTS], axis=1))
        labels += [(parents.names[a], parents.names[b]) in true for a, b in zip(child, parent, strict=True)]
    found = LogisticRegression(fit_intercept=False, max_iter=1000).fit(np.vstack(tables), labels)
    return dict(zip(WEIGHTS, found.coef_[0].round(2).tolist(), strict=True))


def rows(model, golds):
    for name, gold in golds.items():
        for method, found in [("strings", by_suffix(gold.terms)), ("w2h", model.taxonomy(gold.terms))]:
            figures = found.compare(gold)
            yield (
                name,
                method,
                *(" / ".join(f"{value:.3f}" for value in row.values()) for row in figures.values()),
            )


def scale(model, work):
    nouns = [
        word
        for word, usable in zip(model.words, model.lexicon.offered, strict=True)
        if usable and word in wn.senses
    ]
    for size in (2000, 20_000):
        (work / "terms.txt").write_text("\n".join(["term", *nouns[:size]]))
        yield size, *measured(*W2H, "taxonomy", work / "terms.txt", "--model", model.path, "--format", "tsv")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("corpus", type=Path, nargs="+")
    for flag in ("--fit", "--test", "--scale"):
        parser.add_argument(flag, action="store_true")
    args = parser.parse_args()
    golds = {word: subtree(word) for word in SUBTREES}
    tests = {name: read_taxonomy(Path(os.environ["W2H_DATA"], name)) for name in TESTS}
    terms = [term for gold in (golds | tests).values() for term in gold.terms]
    model = model_at(args.work / "model", corpus_at(args.work / "corpus", args.corpus, terms=terms), fit=True)
    if args.fit:
        print(fitted_weights(model, golds.values()))
    header = ["gold", "method", "edges: P / R / F1", "edges with no suffix", "ancestors"]
    table(header, rows(model, golds | (tests if args.test else {})))
    if args.scale:
        table(["terms", "seconds", "MB"], scale(model, args.work))


if __name__ == "__main__":
    main()
