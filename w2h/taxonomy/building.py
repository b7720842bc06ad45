"""Building or extending a taxonomy: which terms are new, where they go, and why."""

from dataclasses import replace
from itertools import count, product
from typing import Any, NamedTuple

import numpy as np

from w2h.errors import InputError, SettingsError, check_range
from w2h.hierarchy.concepts import Concept, Edge, Link
from w2h.hierarchy.reading import read_concepts
from w2h.hierarchy.taxonomy import Taxonomy, read_taxonomy
from w2h.machine import notices
from w2h.model.stored import StoredModel
from w2h.settings import GROWN, MIN_SCORE
from w2h.taxonomy.checking import TOP, Check, check, links_of
from w2h.taxonomy.choosing import Chooser
from w2h.taxonomy.encoder import load_encoder
from w2h.taxonomy.growing import grown
from w2h.taxonomy.matching import Index
from w2h.taxonomy.ranking import Ranking, rank
from w2h.taxonomy.scene import Scene

MAX_TERMS = 200_000
_HINT = 0.05  # the least score of a guess at an unplaced term's parent
_VOTED = 1.5  # votes that are worth naming as a reason
_CLOSE = 0.3  # a parent's chance, over that of the one chosen, that makes it a rival


class Options(NamedTuple):
    min_score: float | None = None
    size: int | None = None
    scorer: str | None = None
    encoder: Any = None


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


def _scene(model: StoredModel, taxonomy: Taxonomy, options: Options) -> Scene:
    _check_size(len(taxonomy.concepts))
    encoder = None if options.encoder is None else load_encoder(options.encoder)
    return Scene(model, list(taxonomy.concepts.values()), options.scorer, encoder)


def _reasons(scene: Scene, ranking: Ranking, at: int, edge: Edge) -> None:
    lexicon, grounds = scene.model.lexicon, {name: values[at] for name, values in ranking.grounds.items()}
    ends = ranking.child[at], ranking.parent[at]
    pair, reasons = [scene.names[end] for end in ends], []
    reasons += [f"its spelling has {pair[1]!r} as the head"] * bool(grounds["ends it"])
    reasons += [f"its definition names {pair[1]!r}"] * bool(grounds["defines it"])
    reasons += [f"a synonym of it has {pair[1]!r} as the head"] * bool(
        grounds["ends a synonym"] and not reasons
    )
    if grounds["mentions"] and (times := lexicon.mentions_of(*pair).total()):
        edge.sentences = scene.model.sentences.of(*pair)
        reasons.append(f"patterns in the corpus state it {'once' if times == 1 else f'{times:,} times'}")
    reasons += ["terms like it are there"] * bool(grounds["votes by all"] > _VOTED)
    edge.reasons = reasons or ["the model's score alone" if scene.seen[ends[0]] else "the words in it"]


def _record(
    taxonomy: Taxonomy, scene: Scene, ranking: Ranking, allowed: np.ndarray, chooser: Chooser
) -> None:
    """Add the chosen edges with their reasons, and the guesses for the other terms."""
    terms, labels, places = taxonomy.terms, scene.wording.labels, np.flatnonzero(allowed)
    scores, parents = ranking.true.round(4).tolist(), ranking.parent.tolist()
    for some in np.split(places, np.flatnonzero(np.diff(ranking.child[places])) + 1) if len(places) else ():
        child = int(ranking.child[some[0]])
        chosen = chooser.chosen.get(child, [])
        others = [at for at in some[:TOP].tolist() if at not in chosen and scores[at] >= _HINT]
        for at in chosen:
            taxonomy.edges.append(edge := Edge(terms[child], terms[parents[at]], scores[at]))
            edge.alternatives = {terms[parents[other]]: scores[other] for other in others}
            _reasons(scene, ranking, at, edge)
            for other in some.tolist():
                if (
                    other != at
                    and labels[parents[other]] == labels[parents[at]]
                    and ranking.direct[other] > _CLOSE * ranking.direct[at]
                ):
                    edge.reasons = [f"it may as well be under {terms[parents[other]]!r}", *edge.reasons]
                    notices.warning(f"{edge.hyponym!r} went under {edge.hypernym!r}, but {edge.reasons[0]}.")
        if others and not chosen:
            taxonomy.candidates[terms[child]] = {terms[parents[at]]: scores[at] for at in others}


def build_taxonomy(
    model: StoredModel,
    terms: Any,
    root: str | None = None,
    extend: Any = None,
    reject: Any = (),
    options: Options = Options(),  # noqa: B008
) -> Taxonomy:
    lexicon, least = model.lexicon, MIN_SCORE if options.min_score is None else options.min_score
    language, size = lexicon.language_code or "en", GROWN if options.size is None else options.size
    check_range("--min-score", least, 0.0, 1.0)
    check_range("--size", size, 1, MAX_TERMS)
    if terms is None and root is None and extend is None:
        raise SettingsError(
            "give a file of terms, a word to grow from with --root, or a hierarchy to --extend"
        )
    growing = terms is None and root is not None
    wanted = read_concepts(
        grown(model, str(root), size, options.scorer) if growing else () if terms is None else terms, language
    )
    _check_size(len(wanted))
    taxonomy = Taxonomy({}, []) if extend is None else read_taxonomy(extend, language)
    _check_size(len(taxonomy.concepts))
    settled, index = set(taxonomy.concepts) - set(taxonomy.unplaced), Index(lexicon, taxonomy.concepts)
    _add(taxonomy, index, wanted)
    top_term = _add(taxonomy, index, [Concept(root)])[0] if root else None
    places = {term: at for at, term in enumerate(taxonomy.concepts)}
    # In a user's vocabulary, a new branch that hung from nothing would be an orphan.
    anchored = [
        at
        for term, at in places.items()
        if taxonomy.is_draft or not settled or term in settled or term == top_term
    ]

    barred = _rejected(reject, language, index)
    cut = {edge.hyponym for edge in taxonomy.edges if (edge.hyponym, edge.hypernym) in barred}
    taxonomy.edges = [edge for edge in taxonomy.edges if (edge.hyponym, edge.hypernym) not in barred]
    taxonomy.check_acyclic()
    settled -= cut - {edge.hyponym for edge in taxonomy.edges}
    children = np.array(
        [at for term, at in places.items() if term not in settled and term != top_term], np.int64
    )
    if not len(children):
        return taxonomy

    scene, links, top = _scene(model, taxonomy, options), links_of(taxonomy), places.get(top_term or "")
    ranking = rank(scene, links, children, top)
    keys = [places[child] * scene.size + places[parent] for child, parent in barred]
    allowed, under_top = ~np.isin(ranking.child * scene.size + ranking.parent, keys), ranking.parent == top
    chooser = Chooser(ranking, allowed, links, anchored)
    chooser.choose(least)
    if options.min_score is None:  # the terms are said to be under the root, so branches hang from it
        places_under = np.flatnonzero(under_top)
        under_top[places_under] = [
            growing or chooser.beneath(child) > 0 for child in ranking.child[places_under].tolist()
        ]
        chooser.take(under_top)
    chooser.add_second_parents(
        least, lambda one, other: scene.wording.labels[one] != scene.wording.labels[other]
    )
    _record(taxonomy, scene, ranking, allowed, chooser)
    return taxonomy


def check_taxonomy(model: StoredModel, hierarchy: Any, options: Options) -> Check:
    taxonomy = read_taxonomy(hierarchy, model.lexicon.language_code or "en")
    return check(_scene(model, taxonomy, options), links_of(taxonomy))
