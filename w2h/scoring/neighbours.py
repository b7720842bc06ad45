"""Building a Neighbourhood from the corpus alone: each lemma's votes for its hypernyms, and its traits.

A voter is a lemma that the patterns give hypernyms for. It votes for those on behalf of the lemmas that are
like it, by vector or by ending.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import batched

import numpy as np
from scipy import sparse

from w2h.compact import Matrix
from w2h.corpus.lexicon import Lexicon
from w2h.scoring import spelling
from w2h.scoring.fitted import Fitted, compressed_entailment
from w2h.scoring.neighbourhood import SOURCES, TRAITS, Neighbourhood, source
from w2h.scoring.pair_counts import PairCounts
from w2h.scoring.votes import NOBODY, Votes, merged
from w2h.search import cluster_rows, shortlists, top_columns, top_entries, top_k

_MIN_VOTER_MENTIONS = 0.3  # weighted
_NEIGHBOURS = 24  # voters by vector, for each lemma
_TEMPERATURE = 0.1  # of the softmax over their cosines
_VOTES_PER_NEIGHBOUR = 8  # a voter by vector votes for this many of its own hypernyms

_CLUSTER_SIZE = 300  # lemmas that share a shortlist of voters
_SHORTLIST_SIZE = 1200
_CLUSTERS_PER_TASK = 16

_CATEGORIES = 20_000  # the lemmas most used as hypernyms, which a search may propose
_COMMON_CATEGORIES = 1000  # the first of those, over which the trait "best fit" is taken
_WORST_FIT = -50  # a floor for ⧁ in that trait


def nearest(vectors: Matrix, rows: np.ndarray, candidates: np.ndarray) -> tuple[Votes, np.ndarray]:
    """Return each row's nearest candidates, weighted by a softmax of their cosines, and their mean cosine.

    `rows` and `candidates` both index the unit `vectors`. A row is the farthest candidate from itself.
    """
    cosines = vectors[rows] @ vectors[candidates].T
    cosines[rows[:, None] == candidates] = -1
    best = top_columns(cosines, _NEIGHBOURS)
    cosines = np.take_along_axis(cosines, best, axis=1)
    weights = np.exp(cosines / _TEMPERATURE)
    return Votes(candidates[best], weights / weights.sum(axis=1, keepdims=True)), cosines.mean(axis=1)


def _write_largest_shares(lists: Votes, matrix: sparse.csr_array, pseudocount: float) -> None:
    """Fill empty lists with each row's largest entries, as shares of the row's sum plus the pseudocount."""
    lists.words[:] = top_entries(matrix, lists.words.shape[1])
    rows, ranks = np.nonzero(lists.words != NOBODY)
    if len(rows):  # SciPy returns a sparse array for an empty index
        totals = matrix.sum(axis=1) + pseudocount
        lists.strengths[rows, ranks] = matrix[rows, lists.words[rows, ranks]] / totals[rows]


class _VoteCollector:
    """Fills `votes`, `nearness` and `shared_letters`, by lemma. Threads may collect for different lemmas."""

    def __init__(self, lexicon: Lexicon, vectors: Matrix, pairs: PairCounts) -> None:
        shape = (len(lexicon), sum(SOURCES.values()))
        self.votes = Votes(np.full(shape, NOBODY, np.int32), np.zeros(shape, np.float16))
        self.nearness = np.zeros(len(lexicon))  # the mean cosine with the voters by vector
        self.shared_letters = np.zeros(len(lexicon), np.uint8)  # the longest ending shared with a voter
        _write_largest_shares(source(self.votes, "own"), pairs.counts, pseudocount=1)
        _write_largest_shares(source(self.votes, "beside"), pairs.siblings, pseudocount=3)

        mentions = pairs.counts.sum(axis=1)
        self.voters = np.flatnonzero(mentions >= min(_MIN_VOTER_MENTIONS, mentions.max()))
        self._vectors = vectors
        self._voter_vectors = vectors[self.voters]
        self._endings = spelling.backwards([lexicon.grammar.head_last(word) for word in lexicon.words])
        self.voters_by_ending = self.voters[np.argsort(self._endings[self.voters], kind="stable")]
        self.voter_endings = self._endings[self.voters_by_ending]

    def collect(self, clusters: Sequence[np.ndarray]) -> None:
        """Collect the votes for some clusters of similar lemmas."""
        nearby = shortlists(self._vectors, clusters, self._voter_vectors, _SHORTLIST_SIZE)
        for lemmas, shortlist in zip(clusters, nearby, strict=True):
            self._collect_cluster(lemmas, self.voters[shortlist])

    def _collect_cluster(self, lemmas: np.ndarray, nearby_voters: np.ndarray) -> None:
        own = source(self.votes, "own")
        vector_voters, self.nearness[lemmas] = nearest(self._vectors, lemmas, nearby_voters)
        ending_voters, self.shared_letters[lemmas] = spelling.similar_endings(
            self._endings[lemmas], lemmas, self.voter_endings, self.voters_by_ending
        )
        by_vector = vector_voters.passed_on(own.first(_VOTES_PER_NEIGHBOUR), SOURCES["vector"])
        leading = merged([own.take(lemmas), by_vector], SOURCES["leading"])
        self._store("vector", lemmas, by_vector)
        self._store("ending", lemmas, ending_voters.passed_on(own, SOURCES["ending"]))
        self._store("leading", lemmas, leading)
        self._store("above", lemmas, leading.passed_on(own, SOURCES["above"]))

    def _store(self, name: str, lemmas: np.ndarray, votes: Votes) -> None:
        lists = source(self.votes, name)
        lists.words[lemmas] = votes.words
        lists.strengths[lemmas] = votes.strengths


def _corpus_traits(lexicon: Lexicon, pairs: PairCounts, inner_terms: np.ndarray) -> dict[str, np.ndarray]:
    """Return the traits that need no vectors, by name. The shipped ranker was fitted on these very scales."""
    assert lexicon.mined
    assert lexicon.counts is not None
    size = len(lexicon)
    capitals = lexicon.capitals
    pooled_counts = lexicon.lemma_counts
    uses_as_hypernym = pairs.counts.sum(axis=0)
    endings = inner_terms[:, [spelling.ENDING, spelling.LETTER_ENDING]]
    return {
        "count": np.log1p(pooled_counts),
        "mentions": np.log1p(4 * pairs.counts.sum(axis=1)),
        "uses as hypernym": np.log1p(4 * uses_as_hypernym),
        "share as hypernym": np.log((uses_as_hypernym + 0.02) / (pooled_counts + 20)),
        "hyponyms": np.log1p((pairs.counts > 0.7).sum(axis=0)),
        "endings": np.log1p(np.bincount(endings[endings >= 0], minlength=size)),
        "noun": np.log(lexicon.mined.noun_shares),
        "name": capitals.name_shares if capitals else np.zeros(size),
        "acronym": capitals.acronyms if capitals else np.zeros(size),
        "words": np.array([min(word.count(" "), 3) for word in lexicon.words]),
        "letters": np.log([len(word) for word in lexicon.words]),
        "plural": np.sqrt(1 - lexicon.counts / np.maximum(pooled_counts, lexicon.counts)),
        "lists": np.log((pairs.siblings.sum(axis=1) + 0.2) / (pooled_counts + 20)),
    }


def build_neighbourhood(
    lexicon: Lexicon,
    vectors: Matrix,
    pairs: PairCounts,
    fitted: Fitted,
    seed: int,
    threads: int,
    check_cancelled: Callable[[], object],
) -> Neighbourhood:
    """Return the votes and the traits of every lemma. `vectors` has a unit vector in each lemma's row."""
    collector = _VoteCollector(lexicon, vectors, pairs)
    uses_as_hypernym = pairs.counts.sum(axis=0)
    is_category = (uses_as_hypernym > 0) & lexicon.offered
    categories = top_k(np.where(is_category, uses_as_hypernym, -np.inf), _CATEGORIES)
    common_categories = fitted.network_right[categories[:_COMMON_CATEGORIES]]
    best_fit = np.zeros(len(lexicon))  # a lemma's highest ⧁ with a common category
    mean_voter = fitted.network_left[collector.voters].mean(axis=0)
    usual_fit = np.zeros(len(lexicon))  # the voters' mean ⧁ with a lemma

    def process(clusters: Sequence[np.ndarray]) -> None:
        check_cancelled()
        collector.collect(clusters)
        for cluster in clusters:
            fits = fitted.network_left[cluster] @ common_categories.T
            best_fit[cluster] = fits.max(axis=1, initial=_WORST_FIT)
            usual_fit[cluster] = fitted.network_right[cluster] @ mean_voter

    rng = np.random.default_rng(seed)
    lemmas = np.unique(lexicon.lemmas)
    clusters = cluster_rows(fitted.similarity, lemmas, _CLUSTER_SIZE, rng)
    with ThreadPoolExecutor(threads) as pool:
        tasks = pool.map(process, batched(clusters, _CLUSTERS_PER_TASK, strict=False))
        # This thread does the work in pure Python meanwhile.
        inner_terms = spelling.inner_terms(lexicon, lexicon.words)
        traits = _corpus_traits(lexicon, pairs, inner_terms)
        list(tasks)

    traits["usual fit"] = compressed_entailment(usual_fit)
    traits["best fit"] = compressed_entailment(best_fit)
    traits["top share"] = source(collector.votes, "own").strengths[:, 0]
    traits["nearness"] = collector.nearness
    return Neighbourhood(
        voted=collector.votes.words,
        strengths=collector.votes.strengths,
        places=np.arange(len(lexicon), dtype=np.int32),
        inner=inner_terms,
        shared=collector.shared_letters,
        traits=np.stack([traits[name] for name in TRAITS], axis=1, dtype=np.float16, casting="unsafe"),
        by_ending=collector.voters_by_ending.astype(np.int32),
        endings=collector.voter_endings.view(np.uint32).reshape(len(collector.voters), -1),
        categories=categories.astype(np.int32),
    )
