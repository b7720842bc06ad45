"""Building a taxonomy: each new term takes its best parent that closes no cycle, surest edges first.

A new term gets one parent, so no new edge is redundant.
"""

from collections.abc import Callable, Iterable
from functools import cache
from os import PathLike

import networkx as nx
import numpy as np

from w2h.errors import InputError, SettingsError, check_range
from w2h.files.tables import read_terms
from w2h.files.text import StrPath
from w2h.model.search import hyponyms
from w2h.model.stored import StoredModel
from w2h.settings import GROWN, MIN_SCORE
from w2h.taxonomy.hierarchy import Edge, Taxonomy, comparable, read_hierarchy
from w2h.taxonomy.parents import Parents

MAX_TERMS = 200_000
_ALTERNATIVES = 2
_HINT = 0.01  # the least score of a guess at an unplaced term's parent
_MEMBER = 0.5  # a term grown under a root has at least this share of the best one's score


def _grown(model: StoredModel, root: str, size: int, scorer: str | None) -> list[str]:
    found, scaled = hyponyms(model, root, size, scorer), model.scorer(scorer).gives_odds
    return [word for word, score in found if score >= _MEMBER * found[0].score or not scaled]


def _explain(model: StoredModel, edge: Edge, spelling: str | None) -> None:
    lexicon, pair = model.lexicon, (edge.hyponym, edge.hypernym)
    reasons = [f"its spelling has {edge.hypernym!r} as the head"] if spelling else []
    if all(term in lexicon for term in pair) and (times := lexicon.mentions_of(*pair).total()):
        edge.sentences = model.sentences.of(*pair)
        reasons.append(f"patterns in the corpus state it {'once' if times == 1 else f'{times:,} times'}")
    heads = [f"scored through its head word {head!r}" for head in lexicon.heads([edge.hyponym]).values()]
    edge.reasons = reasons or heads or ["the model's score alone"]


def _check_size(terms: int) -> None:
    if terms > MAX_TERMS:
        raise InputError(f"{terms:,} terms are over the limit of {MAX_TERMS:,}; split them by subject")


def _start(
    extend: StrPath | None, language: str, rejected: Callable[[str, str], bool]
) -> tuple[Taxonomy, set[str]]:
    """The hierarchy to add to, and those of its terms whose place is settled."""
    taxonomy = read_hierarchy(extend, language) if extend else Taxonomy([], [])
    dropped = [edge for edge in taxonomy.edges if rejected(edge.hyponym, edge.hypernym)]
    taxonomy.remove(dropped)
    graph = taxonomy.graph
    if not nx.is_directed_acyclic_graph(graph):
        cycle = [first for first, _ in nx.find_cycle(graph)]
        raise InputError(
            f"{extend}: has the cycle {' → '.join([*cycle, cycle[0]])}; remove or --reject an edge of it"
        )
    orphans = {edge.hyponym for edge in dropped if not graph.out_degree(edge.hyponym)}
    return taxonomy, set(taxonomy.terms) - orphans


def build_taxonomy(
    model: StoredModel,
    terms: StrPath | Iterable[str] | None,
    root: str | None = None,
    extend: StrPath | None = None,
    reject: StrPath | Iterable[tuple[str, str]] = (),
    min_score: float | None = None,
    size: int | None = None,
    scorer: str | None = None,
) -> Taxonomy:
    lexicon, least = model.lexicon, MIN_SCORE if min_score is None else min_score
    chosen = model.scorer(scorer)
    check_range("--min-score", least, 0.0, 1.0)
    check_range("--size", GROWN if size is None else size, 1, MAX_TERMS)
    if terms is None and root is None:
        raise SettingsError("give a file of terms, or a word to grow from with --root")

    @cache
    def key(term: str) -> str:
        """Capitals and plurals make no difference between one file and another."""
        return comparable(lexicon.words[lexicon.lemmas[lexicon.row(term)]] if term in lexicon else term)

    if isinstance(reject, str | PathLike):
        reject = [(edge.hyponym, edge.hypernym) for edge in read_hierarchy(reject).edges]
    barred = {(key(lower), key(upper)) for lower, upper in reject}
    language = lexicon.language_code or "en"
    taxonomy, settled = _start(extend, language, lambda lower, upper: (key(lower), key(upper)) in barred)

    wanted = _grown(model, str(root), size or GROWN, scorer) if terms is None else read_terms(terms)
    _check_size(len(wanted))
    present = {key(label): term for label, term in taxonomy.synonyms.items()}
    present |= {key(term): term for term in taxonomy.terms}
    spellings: dict[str, str] = {}
    for term in [*wanted, *([root] if root else [])]:
        if key(term) not in present:
            spellings.setdefault(comparable(term), term)
    names = taxonomy.terms = taxonomy.terms + list(spellings.values())
    _check_size(len(names))
    top = names.index(present.get(key(root)) or spellings[comparable(root)]) if root else None
    children = np.array([at for at, name in enumerate(names) if name not in settled and at != top], np.int64)

    parents, keys, graph = Parents(model, names, chosen), list(map(key, names)), taxonomy.graph
    places = {name: at for at, name in enumerate(names)}
    ranked = parents.ranked(children, top, [(places[lower], places[upper]) for lower, upper in graph.edges])
    ranked = [edge for edge in ranked if (keys[edge[0]], keys[edge[1]]) not in barred]
    placed: dict[int, Edge] = {}

    def place(child: int, parent: int, score: float) -> None:
        if child not in placed and not nx.has_path(graph, names[parent], names[child]):
            graph.add_edge(names[child], names[parent])
            placed[child] = edge = Edge(names[child], names[parent], score)
            _explain(model, edge, dict(parents.spelt(child)).get(parent))

    for child, parent, score in ranked:
        if score >= least:
            place(child, parent, score)
    for child, parent, score in ranked:
        # The user says that the terms are under the root, so branches hang from it unless a floor was set.
        if parent == top and min_score is None and (terms is None or graph.in_degree(names[child])):
            place(child, parent, score)
        edge = placed.get(child)
        if edge and edge.hypernym != names[parent] and len(edge.alternatives) < _ALTERNATIVES:
            edge.alternatives[names[parent]] = score
        if not edge and not graph.in_degree(names[child]) and score >= _HINT:
            taxonomy.guesses.setdefault(names[child], (names[parent], score))
    taxonomy.edges += [placed[child] for child in sorted(placed)]
    return taxonomy
