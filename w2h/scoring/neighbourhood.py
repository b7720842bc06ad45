"""What `fit` stores for the scorer `calibrated`: each lemma's likely hypernyms, and features of the lemma.

neighbours.py computes these arrays. For a term outside the vocabulary they are estimated from its spelling.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from w2h.compact import places_of
from w2h.corpus.lexicon import Lexicon
from w2h.io.folders import Part, stored
from w2h.scoring import spelling
from w2h.scoring.spelling import ENDING, FIRST_OTHER, HEAD, LETTER_ENDING
from w2h.scoring.votes import NOBODY, Votes

# Each source of a lemma's votes, and the length of its list. They are stored side by side, in this order.
SOURCES = {
    "own": 12,  # the hypernyms that patterns give the lemma itself
    "vector": 20,  # those of its nearest neighbours by vector
    "ending": 10,  # those of the words that end in the same letters
    "leading": 6,  # "own" and "vector" together
    "above": 12,  # the hypernyms of the "leading" words
    "beside": 12,  # the words that stand beside it in lists
}
# The features of a single lemma: the columns of `Neighbourhood.traits`. Most are on a log scale.
TRAITS = (
    "count",  # of all its forms
    "mentions",  # as a hyponym, in patterns
    "top share",  # the strength of its strongest "own" vote
    "uses as hypernym",
    "share as hypernym",  # those uses, over its count
    "hyponyms",  # distinct ones, in patterns
    "endings",  # terms that end in it
    "noun",  # the share of its uses as a noun
    "name",  # the share of its uses as a proper name
    "acronym",
    "words",
    "letters",
    "plural",  # the share of its other forms in its count
    "lists",  # its uses in lists, over its count
    "nearness",  # the mean cosine with its nearest neighbours
    "best fit",  # the network's best score for it as a hyponym of a common category
    "usual fit",  # the network's mean score for it as a hypernym
)
_SOURCE_COLUMNS = {
    name: slice(end - SOURCES[name], end)
    for name, end in zip(SOURCES, accumulate(SOURCES.values()), strict=True)
}
_MIN_SHARED_LETTERS = 5  # final letters that an unseen word must share with a known one to borrow its vector


def source(votes: Votes, name: str) -> Votes:
    """Return one source's lists, as a view into the lists of all the sources."""
    columns = _SOURCE_COLUMNS[name]
    return Votes(votes.words[:, columns], votes.strengths[:, columns])


class Terms(NamedTuple):
    """A batch of hyponyms, as the corpus ranker sees them. Each array has a row for each."""

    rows: np.ndarray  # the lemma whose vector it uses: its own or a borrowed one; NOBODY for gibberish
    unseen: np.ndarray  # whether the vocabulary lacks it
    votes: Votes  # from all the SOURCES
    inner: np.ndarray  # from `spelling.inner_terms`
    shared: np.ndarray  # the most final letters that it shares with another term

    @property
    def endings(self) -> np.ndarray:
        """The known term that each ends in, by words or else by letters; or NOBODY."""
        return np.where(self.inner[:, ENDING] >= 0, self.inner[:, ENDING], self.inner[:, LETTER_ENDING])

    def take(self, indexes: np.ndarray) -> Terms:
        """Return the terms at these indexes."""
        return Terms(
            self.rows[indexes],
            self.unseen[indexes],
            self.votes.take(indexes),
            self.inner[indexes],
            self.shared[indexes],
        )

    def put(self, indexes: np.ndarray, replacements: Terms) -> None:
        """Overwrite the terms at these indexes."""
        self.rows[indexes] = replacements.rows
        self.unseen[indexes] = replacements.unseen
        self.votes.words[indexes] = replacements.votes.words
        self.votes.strengths[indexes] = replacements.votes.strengths
        self.inner[indexes] = replacements.inner
        self.shared[indexes] = replacements.shared


def _borrowed_rows(inner: np.ndarray, same_ending: Votes, shared_letters: np.ndarray) -> np.ndarray:
    """Return the lemma whose vector stands in for each unseen term, or NOBODY."""
    closest = same_ending.words[np.arange(len(inner)), same_ending.strengths.argmax(axis=1)]
    best_first = [
        inner[:, ENDING],
        inner[:, HEAD],
        inner[:, LETTER_ENDING],
        np.where(shared_letters >= _MIN_SHARED_LETTERS, closest, NOBODY),
        inner[:, FIRST_OTHER],
    ]
    rows = best_first[0]
    for fallback in best_first[1:]:
        rows = np.where(rows >= 0, rows, fallback)
    return rows


class Neighbourhood(Part):
    # A row for each lemma, after an empty one. It has the lists of all the SOURCES.
    voted: np.ndarray = stored("vote_words")
    strengths: np.ndarray = stored("vote_strengths")

    # These have a row for each row of the vocabulary.
    places: np.ndarray = stored("vote_places")  # its row in the two arrays above
    inner: np.ndarray = stored("inner_terms")  # as in Terms
    shared: np.ndarray = stored("shared_letters")  # as in Terms
    traits: np.ndarray = stored("traits")

    by_ending: np.ndarray = stored("by_ending")  # the lemmas that patterns mention, sorted by their endings
    endings: np.ndarray = stored("endings")  # those lemmas' reversed endings, as code points
    categories: np.ndarray = stored("categories")  # the lemmas most used as hypernyms

    def keep_only(self, lemmas: np.ndarray) -> None:
        """Drop the lists of all other rows, which are empty."""
        kept = np.append(0, self.places[lemmas])
        self.voted = self.voted[kept]
        self.strengths = self.strengths[kept]
        self.voted[0] = NOBODY
        self.strengths[0] = 0
        self.places = places_of(lemmas, len(self.places))

    def _lists(self, name: str | None) -> Votes:
        lists = Votes(self.voted, self.strengths)
        return source(lists, name) if name else lists

    def _places_of(self, lemmas: np.ndarray) -> np.ndarray:
        return np.where(lemmas >= 0, self.places[lemmas], NOBODY)

    def votes_of(self, lemmas: np.ndarray, name: str | None = None, size: int | None = None) -> Votes:
        """Return the lemmas' lists from all the SOURCES, or the first `size` words of the one named."""
        return self._lists(name).first(size).take(self._places_of(lemmas))

    def votes_for(self, word: int, name: str) -> np.ndarray:
        """Return the strength of one word in every row's list from a source."""
        lists = self._lists(name)
        places, columns = np.nonzero(lists.words == word)
        strengths = np.zeros(len(lists.words), np.float32)
        strengths[places] = lists.strengths[places, columns]
        return strengths[self.places]

    def seen(self, lemmas: np.ndarray) -> Terms:
        """Return the Terms of lemmas in the vocabulary."""
        return Terms(
            rows=lemmas,
            unseen=np.zeros(len(lemmas), bool),
            votes=self.votes_of(lemmas),
            inner=self.inner[lemmas],
            shared=self.shared[lemmas],
        )

    def unseen(self, lexicon: Lexicon, names: Sequence[str]) -> Terms:
        """Return the Terms of names outside the vocabulary.

        Each borrows the vector and the votes of a term inside it, or of one that ends as it does. It has no
        "own" votes, and its "ending" votes come from its own spelling.
        """
        inner = spelling.inner_terms(lexicon, names)
        endings = spelling.backwards([lexicon.grammar.head_last(name) for name in names])
        known_endings = self.endings.view(endings.dtype).ravel()
        same_ending, shared_letters = spelling.similar_endings(
            endings, np.full(len(names), NOBODY), known_endings, self.by_ending
        )
        rows = _borrowed_rows(inner, same_ending, shared_letters)
        votes = self.votes_of(rows)
        source(votes, "own").strengths[:] = 0
        voters = same_ending._replace(words=self._places_of(same_ending.words))
        ending_votes = voters.passed_on(self._lists("own"), SOURCES["ending"])
        source(votes, "ending").words[:] = ending_votes.words
        source(votes, "ending").strengths[:] = ending_votes.strengths
        return Terms(rows, np.ones(len(names), bool), votes, inner, shared_letters)
