"""Candidate parents for some concepts, given the hierarchy so far, and the features of each such pair."""

from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np
from scipy import sparse

from w2h.entailment import sigmoid
from w2h.taxonomy.likeness import nearest, products, top_entries
from w2h.taxonomy.scene import NO_ODDS, Scene

# For each likeness: its weight among them all, and the cosine by which a neighbour's vote falls to 1/e.
_VIEWS = {
    "letters": (1.0, 0.1),
    "words": (0.7, 0.1),
    "vector": (1.2, 0.08),
    "head": (0.3, 0.15),
    "modifiers": (0.3, 0.12),
    "encoder": (2.5, 0.06),
}
_SEARCHED = ("letters", "words", "vector", "encoder")
_TEMPERATURE = 0.05  # the same for all of them together
# Neighbours by each likeness; those of them that are candidates; and the parents that they vote for.
_NEIGHBOURS, _NEAREST, _VOTED = 14, 10, 14
_FEW = 5  # candidates from each lesser source
_LEVELS = 8  # up which ancestors are followed
_FAINT = 0.02  # a chance below which an edge has no bearing on others


class Known:
    """The hierarchy so far, as matrices by child and by parent or ancestor."""

    def __init__(self, size: int, links: Sequence[tuple[int, int]]) -> None:
        ends = np.array(links, np.int32).reshape(-1, 2).T
        self.parents = self.ancestors = sparse.csr_array(
            (np.ones(len(links), np.float32), tuple(ends)), (size, size)
        )
        for _ in range(_LEVELS - 1):
            self.ancestors = (self.parents + self.ancestors @ self.parents).minimum(1)
        self.children = self.parents.sum(axis=0)
        self.has_parent = self.parents.sum(axis=1) > 0
        self.placed = self.has_parent | (self.children > 0)


class Candidates(NamedTuple):
    """Pairs, in the order of their children."""

    child: np.ndarray
    parent: np.ndarray
    features: dict[str, np.ndarray]
    neighbours: sparse.csr_array  # each child's, weighted

    def at(self, matrix: sparse.csr_array) -> np.ndarray:
        if not matrix.nnz:
            return np.zeros(len(self.child), np.float32)
        matrix = matrix.tocsr()
        matrix.sum_duplicates()
        return matrix[self.child, self.parent].astype(np.float32)

    def best(self, values: np.ndarray) -> np.ndarray:
        """For each pair, the largest value among its child's."""
        starts = np.flatnonzero(np.diff(self.child, prepend=-1))
        return np.repeat(np.maximum.reduceat(values, starts), np.diff(starts, append=len(values)))


def _soft(shares: np.ndarray) -> np.ndarray:
    return np.log1p(30 * np.maximum(shares, 0))


def _matrix(size: int, rows: np.ndarray, columns: np.ndarray, values: np.ndarray) -> sparse.csr_array:
    kept = values > 0
    return sparse.csr_array((values[kept], (rows[kept], columns[kept])), (size, size), np.float32)


def _distinct(
    children: np.ndarray, lists: list[np.ndarray], usable: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of each child with the usable others in its lists."""
    found = np.sort(np.hstack(lists))
    places, columns = np.nonzero(
        (np.diff(found, prepend=-1) > 0) & (found != children[:, None]) & usable[found]
    )
    return children[places], found[places, columns]


def _neighbours(
    scene: Scene, children: np.ndarray, usable: np.ndarray, known: Known
) -> tuple[dict[str, sparse.csr_array], sparse.csr_array]:
    """By likeness, the weights of each child's placed neighbours; and the likeness of all its neighbours."""
    views = scene.views
    lists = [
        nearest(views[name], views[name], children, usable, _NEIGHBOURS)
        for name in _SEARCHED
        if name in views
    ]
    child, other = _distinct(children, lists, usable)
    cosines = {name: products(vectors, vectors, child, other) for name, vectors in views.items()}
    cosines["all"] = np.average([*cosines.values()], axis=0, weights=[_VIEWS[name][0] for name in views])
    weights = {}
    for name, cosine in cosines.items():
        temperature = _VIEWS[name][1] if name in _VIEWS else _TEMPERATURE
        votes = np.exp((cosine - 0.2) / temperature) * known.has_parent[other]
        weights[name] = _matrix(scene.size, child, other, votes / (np.bincount(child, votes)[child] + 1))
    return weights, _matrix(scene.size, child, other, cosines["all"])


def _softmax(likeness: sparse.csr_array) -> sparse.csr_array:
    weights = likeness.copy()
    weights.data = np.exp((weights.data - 0.2) / (2 * _TEMPERATURE))
    return sparse.diags_array(1 / (weights.sum(axis=1) + 1)) @ weights


def candidates(
    scene: Scene, known: Known, children: np.ndarray, usable: np.ndarray, root: int | None = None
) -> Candidates:
    """`children` are in order. Only `usable` concepts are parents or neighbours."""
    matches, (weights, likeness) = (
        scene.wording.matches(children),
        _neighbours(scene, children, usable, known),
    )
    votes = {name: matrix @ known.parents for name, matrix in weights.items()}
    remote, near = weights["all"] @ known.ancestors, _softmax(likeness)
    spelt = near @ (matches["ends it"] + matches["letter ending after a word"] + matches["defines it"])
    ranked = [
        (likeness, _NEAREST),
        (reduce(add, matches.values()), _VOTED),
        (reduce(add, votes.values()), _VOTED),
        (remote, _NEAREST),
    ]
    ranked.append((spelt, _FEW))
    lists = [top_entries(matrix[children], size) for matrix, size in ranked]
    # The most general concepts are candidates for all.
    generality = known.children + scene.traits["uses as hypernym"] + matches["ends it"].sum(axis=0)
    general = [*np.argsort(-generality * usable, kind="stable")[:_FEW], *([] if root is None else [root])]
    lists += [scene.proposed(children, usable), np.tile(general, (len(children), 1))]
    family = {
        name: sparse.diags_array(1 / (known.children + 0.5)) @ known.parents.T @ vectors
        for name, vectors in scene.views.items()
        if known.parents.nnz
    }
    for name in (name for name in _SEARCHED if name in family):
        lists.append(nearest(scene.views[name], family[name], children, known.children > 0, _FEW))
    covered = sparse.diags_array(1 / (scene.weighted_stems.sum(axis=1) + 1)) @ scene.weighted_stems
    lists.append(nearest(scene.stems, covered, children, usable, _FEW))
    # A parent is alike too, and more general than the nearest are.
    prominent = np.log1p(generality)[:, None].astype(np.float32)
    vectors = scene.views["vector"]
    lists.append(
        nearest(
            np.hstack([vectors, 0.15 + 0 * prominent]),
            np.hstack([vectors, prominent]),
            children,
            usable,
            _FEW,
        )
    )
    found = Candidates(*_distinct(children, lists, usable), {}, near)
    if len(found.child):
        found.features.update({name: found.at(matrix) for name, matrix in matches.items()})
        _describe_pairs(scene, found, matches)
        _describe_places(scene, known, found, votes, family)
        found.features["votes for its descendants"] = _soft(found.at(remote))
        found.features["in the neighbours' spelling"] = _soft(found.at(spelt))
        found.features["the neighbours' chance"] = _soft(
            found.at(near @ _matrix(scene.size, found.child, found.parent, found.features["chance"] - 0.1))
        )
        for name in ("odds", "vector"):  # how the child stands out among the parent's other candidates
            values, parent = found.features[name], found.parent
            usual = (np.bincount(parent, values) + 2 * values.mean()) / (np.bincount(parent) + 2)
            found.features[f"{name}, less the usual"] = values - usual[parent]
        found.features["its own vote"] = _soft(found.at(weights["all"]))
    return found


def _with_gap(found: Candidates, name: str, values: np.ndarray) -> None:
    found.features[name], found.features[f"{name}, less the best"] = values, values - found.best(values)


def _describe_pairs(scene: Scene, found: Candidates, matches: dict[str, sparse.csr_array]) -> None:
    child, parent, features, _ = found
    for name in _VIEWS:
        vectors = scene.views.get(name)
        _with_gap(
            found,
            name,
            np.zeros(len(child)) if vectors is None else products(vectors, vectors, child, parent),
        )
    shared, totals = (
        products(scene.weighted_stems, scene.stems, child, parent),
        scene.weighted_stems.sum(axis=1),
    )
    _with_gap(found, "share of the parent's words", shared / (totals[parent] + 1e-6))
    features["share of the child's words"] = shared / (totals[child] + 1e-6)
    features["same head"] = scene.head_numbers[child] == scene.head_numbers[parent]
    features["has an ending"] = found.best(features["ends it"])
    features["has a letter ending"] = found.best(features["letter ending"])
    features["has a definer"] = found.best(features["defines it"])
    for name in ("ends it", "letter ending"):
        features[f"others: {name}"] = np.log1p(
            np.maximum(0, matches[name].sum(axis=0)[parent] - features[name])
        )
    odds = scene.odds(child, parent)
    own = np.where(scene.seen[parent], odds, NO_ODDS)
    _with_gap(found, "odds", own)
    features["odds under its head"], features["chance"] = (
        np.where(scene.seen[parent], NO_ODDS, odds),
        sigmoid(own),
    )
    features["reverse odds"] = scene.odds(parent, child)
    features["mentions"], features["reverse mentions"] = (
        scene.mentions(child, parent),
        scene.mentions(parent, child),
    )
    features["same row"] = (scene.rows[child] == scene.rows[parent]) & (scene.rows[child] >= 0)
    for name, column in scene.traits.items():
        features[f"child's {name}"], features[f"parent's {name}"] = column[child], column[parent]
    features["concepts"] = np.full(len(child), np.log(min(scene.size, 1500)))
    features["has an encoder"] = np.full(len(child), "encoder" in scene.views)


def _describe_places(scene: Scene, known: Known, found: Candidates, votes: dict, family: dict) -> None:
    child, parent, features, _ = found
    nothing = np.zeros(len(child), np.float32)
    for name in (*_VIEWS, "all"):
        features[f"votes by {name}"] = _soft(found.at(votes[name])) if name in votes else nothing
    features["best votes"] = found.best(features["votes by all"])
    for name in _VIEWS:
        values = products(scene.views[name], family[name], child, parent) if name in family else nothing
        _with_gap(found, f"{name} of its children", values)
    features["children"] = np.log1p(known.children)[parent]
    features["descendants"] = np.log1p(known.ancestors.sum(axis=0))[parent]
    features["depth"] = np.log1p(known.ancestors.sum(axis=1))[parent]
    features["share of leaves among its children"] = (
        (known.children == 0) @ known.parents / (known.children + 1)
    )[parent]
    features["is placed"], features["is a leaf"] = (
        known.placed[parent],
        (known.placed & (known.children == 0))[parent],
    )
    features["child's children"] = np.log1p(known.children)[child]
    features["share placed"] = np.full(len(child), known.has_parent.mean())


def in_context(found: Candidates, known: Known, odds: np.ndarray) -> dict[str, np.ndarray]:
    """How each pair stands among the others, given first log-odds of parent and of ancestor."""
    child, parent, size, chances = found.child, found.parent, len(known.placed), sigmoid(odds).T
    direct, above = (_matrix(size, child, parent, some * (some > _FAINT)) for some in chances)
    parents, ancestors = direct + known.parents, above + known.ancestors
    features = {
        "through a parent": found.at(direct @ ancestors),
        "through an ancestor": found.at(above @ ancestors),
        "above an ancestor's parent": found.at(above @ parents),
        "below a parent": products(direct, ancestors, child, parent),
        "shared ancestors": products(above, ancestors, child, parent),
        "shared parents": products(direct, parents, child, parent),
        "the neighbours' parent": found.at(found.neighbours @ parents),
        "the neighbours' ancestor": found.at(found.neighbours @ ancestors),
        "reverse": found.at(ancestors.T),
    }
    features = {name: _soft(values) for name, values in features.items()}
    for name, matrix, own, column in zip(
        ("parent", "ancestor"), (parents, ancestors), chances, odds.T, strict=True
    ):
        below, total = matrix.sum(axis=0), np.bincount(child, own)[child]
        features |= {f"odds of {name}": column, f"odds of {name}, less the best": column - found.best(column)}
        features |= {f"share as {name}": own / (total + 0.05), f"the child's {name}s": np.log1p(total)}
        features[f"others' {name}"] = np.log1p(np.maximum(0, below[parent] - own))
        features[f"the child as {name}"], features[f"its own {name}s"] = (
            np.log1p(below[child]),
            np.log1p(matrix.sum(axis=1))[parent],
        )
    return features
