"""Building a taxonomy: each new term takes its best parent that closes no cycle, surest edges first.

A new term gets one parent, so no new edge is redundant.
"""

from dataclasses import replace
from itertools import count, product
from typing import Any

import networkx as nx
import numpy as np

from w2h.errors import InputError, SettingsError, check_range
from w2h.hierarchy.concepts import Concept, Edge, Link, unqualified
from w2h.hierarchy.reading import read_concepts
from w2h.hierarchy.taxonomy import Taxonomy, read_taxonomy
from w2h.machine import notices
from w2h.model.search import hyponyms
from w2h.model.stored import StoredModel
from w2h.settings import GROWN, MIN_SCORE
from w2h.taxonomy.matching import Index
from w2h.taxonomy.parents import Parents

MAX_TERMS = 200_000
_ALTERNATIVES = 2
_HINT = 0.01  # the least score of a guess at an unplaced term's parent
_MEMBER = 0.5  # a term grown under a root has at least this share of the best one's score


def _grown(model: StoredModel, root: str, size: int, scorer: str | None) -> list[str]:
    found, scaled = hyponyms(model, root, size, scorer), model.scorer(scorer).gives_odds
    return [word for word, score in found if score >= _MEMBER * found[0].score or not scaled]


def _explain(model: StoredModel, edge: Edge, pair: Link, spelling: str | None) -> None:
    lexicon, reasons = model.lexicon, [f"its spelling has {pair[1]!r} as the head"] if spelling else []
    if all(term in lexicon for term in pair) and (times := lexicon.mentions_of(*pair).total()):
        edge.sentences = model.sentences.of(*pair)
        reasons.append(f"patterns in the corpus state it {'once' if times == 1 else f'{times:,} times'}")
    heads = [f"scored through its head word {head!r}" for head in lexicon.heads(pair[:1]).values()]
    edge.reasons = reasons or heads or ["the model's score alone"]


def _check_size(terms: int) -> None:
    if terms > MAX_TERMS:
        raise InputError(f"{terms:,} terms are over the limit of {MAX_TERMS:,}; split them by subject")


def _add(taxonomy: Taxonomy, index: Index, wanted: list[Concept]) -> list[str]:
    """Add those that are not there yet. Returns each one's term."""
    terms, renamed = [], []
    for concept in wanted:
        label = concept.label
        if not (found := index.find(label)):
            tries = (f"{label} ({f'new, {k}' if k > 1 else 'new'})" if k else label for k in count())
            found = [next(term for term in tries if term not in taxonomy.concepts)]
            taxonomy.concepts[found[0]] = replace(concept, id=None)
            index.add(found[0], [label])
        terms.append(found[0])
        renamed += [f"{label} ({' or '.join(found)})"] * (taxonomy.concepts[found[0]].label != label)
    if renamed:
        more = f" and {len(renamed) - 8:,} more" * (len(renamed) > 8)
        notices.warning(f"Already there under another name: {', '.join(renamed[:8])}{more}")
    return terms


def _rejected(reject: Any, language: str, index: Index) -> set[Link]:
    edges = read_taxonomy(reject, language, ordered=True).edges
    return {link for edge in edges for link in product(index.find(edge.hyponym), index.find(edge.hypernym))}


def build_taxonomy(
    model: StoredModel,
    terms: Any,
    root: str | None = None,
    extend: Any = None,
    reject: Any = (),
    min_score: float | None = None,
    size: int | None = None,
    scorer: str | None = None,
) -> Taxonomy:
    lexicon, least = model.lexicon, MIN_SCORE if min_score is None else min_score
    chosen, language = model.scorer(scorer), lexicon.language_code or "en"
    check_range("--min-score", least, 0.0, 1.0)
    check_range("--size", GROWN if size is None else size, 1, MAX_TERMS)
    if terms is None and root is None and extend is None:
        raise SettingsError(
            "give a file of terms, a word to grow from with --root, or a hierarchy to --extend"
        )
    grown = _grown(model, root, size or GROWN, scorer) if terms is None and root else []
    wanted = read_concepts(grown if terms is None else terms, language)
    _check_size(len(wanted))
    taxonomy = Taxonomy({}, []) if extend is None else read_taxonomy(extend, language)
    _check_size(len(taxonomy.concepts))
    settled, index = set(taxonomy.concepts) - set(taxonomy.unplaced), Index(lexicon, taxonomy.concepts)
    _add(taxonomy, index, wanted)
    top_term = _add(taxonomy, index, [Concept(root)])[0] if root else None
    _check_size(len(names := taxonomy.terms))

    barred = _rejected(reject, language, index)
    dropped = {edge.hyponym for edge in taxonomy.edges if (edge.hyponym, edge.hypernym) in barred}
    taxonomy.edges = [edge for edge in taxonomy.edges if (edge.hyponym, edge.hypernym) not in barred]
    taxonomy.check_acyclic()
    graph, places = taxonomy.graph, {name: at for at, name in enumerate(names)}
    # In a user's vocabulary, a new branch that hung from nothing would be an orphan.
    anchored = set(names if taxonomy.is_draft or not settled else [*settled, top_term])
    settled -= {term for term in dropped if not graph.out_degree(term)}
    top = places[top_term] if top_term else None
    children = np.array([at for at, name in enumerate(names) if name not in settled and at != top], np.int64)

    labels = [unqualified(concept.label) if concept.usable else "" for concept in taxonomy.concepts.values()]
    parents = Parents(model, labels, chosen)
    ranked = parents.ranked(children, top, [(places[lower], places[upper]) for lower, upper in graph.edges])
    ranked = [edge for edge in ranked if (names[edge[0]], names[edge[1]]) not in barred]
    placed: dict[int, Edge] = {}

    def place(child: int, parent: int, score: float) -> None:
        lower, upper = names[child], names[parent]
        if (
            child not in placed
            and not anchored.isdisjoint([lower, upper])
            and not nx.has_path(graph, upper, lower)
        ):
            graph.add_edge(lower, upper)
            anchored.add(lower)
            placed[child] = edge = Edge(lower, upper, score)
            _explain(model, edge, (labels[child], labels[parent]), dict(parents.spelt(child)).get(parent))

    while (before := len(placed)) < len(children):
        for child, parent, score in ranked:
            if score >= least:
                place(child, parent, score)
        if len(placed) == before:
            break
    for child, parent, score in ranked:
        # The user says that the terms are under the root, so branches hang from it unless a floor was set.
        if parent == top and min_score is None and (terms is None or graph.in_degree(names[child])):
            place(child, parent, score)
        edge = placed.get(child)
        if edge and edge.hypernym != names[parent] and labels[places[edge.hypernym]] == labels[parent]:
            edge.reasons = [f"it may as well be under {names[parent]!r}", *edge.reasons]
            notices.warning(f"{edge.hyponym!r} went under {edge.hypernym!r}, but {edge.reasons[0]}.")
        if edge and edge.hypernym != names[parent] and len(edge.alternatives) < _ALTERNATIVES:
            edge.alternatives[names[parent]] = score
        if not edge and not graph.in_degree(names[child]) and score >= _HINT:
            taxonomy.guesses.setdefault(names[child], (names[parent], score))
    taxonomy.edges += [placed[child] for child in sorted(placed)]
    return taxonomy
