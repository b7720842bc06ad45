"""Building or extending a taxonomy: which terms are new, where they go, and why."""

from dataclasses import replace
from itertools import count, product
from typing import Any, NamedTuple

import numpy as np

from w2h.errors import InputError, SettingsError, check_range, some
from w2h.hierarchy.concepts import Concept, Link
from w2h.hierarchy.reading import read_concepts
from w2h.hierarchy.taxonomy import Taxonomy, read_taxonomy
from w2h.machine import notices
from w2h.model.stored import StoredModel
from w2h.settings import GROWN, MIN_SCORE
from w2h.taxonomy.checking import Check, check, links_of
from w2h.taxonomy.choosing import Chooser
from w2h.taxonomy.deciding import apply_decisions, merge, note_changes, read_decisions
from w2h.taxonomy.encoder import load_encoder
from w2h.taxonomy.growing import grown
from w2h.taxonomy.matching import Index
from w2h.taxonomy.ranking import Lessons, Ranking, rank
from w2h.taxonomy.recording import Recorder
from w2h.taxonomy.sameness import Sameness, Twin
from w2h.taxonomy.scene import Scene

MAX_TERMS = 200_000


class Options(NamedTuple):
    min_score: float | None = None
    size: int | None = None
    scorer: str | None = None
    encoder: Any = None

    @property
    def least(self) -> float:
        return MIN_SCORE if self.min_score is None else self.min_score


class Asked(NamedTuple):
    terms: list[str]  # to be placed, in the taxonomy's order
    root: str | None
    grown: bool  # the terms were found as kinds of the root
    barred: set[Link]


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
        notices.warning(f"Already there under another name: {some(renamed)}")
    return terms


def _rejected(reject: Any, language: str, index: Index) -> set[Link]:
    edges = read_taxonomy(reject, language, ordered=True).edges
    return {link for edge in edges for link in product(index.find(edge.hyponym), index.find(edge.hypernym))}


def _scene(model: StoredModel, taxonomy: Taxonomy, options: Options) -> Scene:
    _check_size(len(taxonomy.concepts))
    encoder = None if options.encoder is None else load_encoder(options.encoder)
    return Scene(model, list(taxonomy.concepts.values()), options.scorer, encoder)


def _twins(
    scene: Scene, taxonomy: Taxonomy, children: list[int], least: float
) -> tuple[dict[int, Twin], list[int]]:
    """What each term may be another name of, and the terms that are taken to be so."""
    terms, loose = taxonomy.terms, set(taxonomy.unplaced)
    new = {at for at in children if terms[at] in loose}
    sameness = Sameness(scene, list(taxonomy.concepts.values()))
    twins = {
        at: twin for at in sorted(new) if (twin := sameness.twin(at, new)) and scene.usable[twin.concept]
    }
    sure = {at for at, twin in twins.items() if twin.chance >= max(least, MIN_SCORE)}
    return twins, [at for at in sorted(sure) if twins[at].concept not in sure]


def _lessons(taxonomy: Taxonomy, places: dict[str, int]) -> Lessons:
    lessons: tuple[list[int], list[tuple[int, int]]] = [], []
    for term, decision in taxonomy.decisions.items():
        if decision.parents:
            lessons[0].append(places[term])
        elif not (decision.skip or decision.same_as or decision.top):
            offered = (one.concept for one in taxonomy.proposals[term] if not one.same)
            lessons[1].extend((places[term], places[concept]) for concept in offered if concept in places)
    return Lessons(*lessons)


def _hang_from_root(chooser: Chooser, ranking: Ranking, root: int, all_terms: bool) -> None:
    """The terms are said to be under the root, so their branches hang from it whatever their scores."""
    under = ranking.parent == root
    under[under] = [all_terms or chooser.beneath(child) > 0 for child in ranking.child[under].tolist()]
    chooser.take(under)


def _place(model: StoredModel, taxonomy: Taxonomy, asked: Asked, options: Options) -> None:
    places, least = {term: at for at, term in enumerate(taxonomy.concepts)}, options.least
    children, root = [places[term] for term in asked.terms], places.get(asked.root or "")
    scene, links, terms = _scene(model, taxonomy, options), links_of(taxonomy), taxonomy.terms
    # A term that a person left out would be an orphan in their vocabulary.
    out = [term for term, one in taxonomy.decisions.items() if one.skip or not taxonomy.is_draft]
    scene.usable[[places[term] for term in set(out) & set(taxonomy.unplaced)]] = False
    twins, merged = _twins(scene, taxonomy, children, least)
    scene.usable[merged] = False
    ranking = rank(scene, links, np.array(children), root, _lessons(taxonomy, places))
    barred = [link for link in asked.barred if places.keys() >= set(link)]
    keys = [places[child] * scene.size + places[parent] for child, parent in barred]
    allowed = ~np.isin(ranking.child * scene.size + ranking.parent, keys)

    # In a user's vocabulary, a new branch that hung from nothing would be an orphan.
    new = (places[term] for term in asked.terms if taxonomy.concepts[term].id is None)
    anchored = set(range(scene.size)).difference(() if taxonomy.is_draft else new)
    chooser = Chooser(ranking, allowed & ~np.isin(ranking.child, merged), links, anchored or children)
    chooser.choose(least)
    if root is not None and options.min_score is None:
        _hang_from_root(chooser, ranking, root, asked.grown)
    chooser.add_second_parents(
        least, lambda one, other: scene.wording.labels[one] != scene.wording.labels[other]
    )

    recorder, offered = Recorder(taxonomy, scene, ranking), np.flatnonzero(allowed)
    own = np.split(offered, ranking.child[offered].searchsorted(children[1:]))
    for child, its in zip(children, own, strict=True):
        recorder.record(child, chooser.without_cycles(its), chooser.chosen.get(child, []), twins.get(child))
    left_out = set(() if taxonomy.is_draft else taxonomy.unplaced)
    for at in (at for at in merged if terms[twins[at].concept] not in left_out):
        merge(taxonomy, terms[at], terms[twins[at].concept])


def build_taxonomy(
    model: StoredModel,
    terms: Any,
    root: str | None = None,
    extend: Any = None,
    reject: Any = (),
    decisions: Any = None,
    options: Options = Options(),  # noqa: B008
) -> Taxonomy:
    language, size = model.lexicon.label_language, GROWN if options.size is None else options.size
    check_range("--min-score", options.least, 0.0, 1.0)
    check_range("--size", size, 1, MAX_TERMS)
    rows = read_decisions(decisions)
    if terms is None and root is None and extend is None and not rows:
        raise SettingsError(
            "give a file of terms, a word to grow from with --root, or a hierarchy to --extend"
        )
    growing = terms is None and root is not None
    listed = (
        grown(model, str(root), size, options.scorer) if growing else list(rows) if terms is None else terms
    )
    wanted = read_concepts(listed, language)
    _check_size(len(wanted))
    taxonomy = Taxonomy({}, []) if extend is None else read_taxonomy(extend, language)
    _check_size(len(taxonomy.concepts))
    taxonomy.language = model.lexicon.language_code
    settled, index = set(taxonomy.concepts) - set(taxonomy.unplaced), Index(model.lexicon, taxonomy.concepts)
    _add(taxonomy, index, wanted + [Concept(term) for term, row in rows.items() if row.decision])
    top = _add(taxonomy, index, [Concept(root)])[0] if root else None

    barred = _rejected(reject, language, index)
    cut = {edge.hyponym for edge in taxonomy.edges if (edge.hyponym, edge.hypernym) in barred}
    taxonomy.edges = [edge for edge in taxonomy.edges if (edge.hyponym, edge.hypernym) not in barred]
    taxonomy.check_acyclic()
    settled -= cut - {edge.hyponym for edge in taxonomy.edges}
    apply_decisions(taxonomy, index, rows)
    settled |= {top or "", *taxonomy.decisions}
    if undecided := [term for term in taxonomy.concepts if term not in settled]:
        _place(model, taxonomy, Asked(undecided, top, growing, barred), options)
    note_changes(taxonomy)
    return taxonomy


def check_taxonomy(model: StoredModel, hierarchy: Any, options: Options) -> Check:
    taxonomy = read_taxonomy(hierarchy, model.lexicon.label_language)
    return check(_scene(model, taxonomy, options), links_of(taxonomy))
