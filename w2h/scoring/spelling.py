"""What a term's spelling says of it: the known terms inside it, and those that end in the same letters."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from w2h.corpus.lexicon import Lexicon
from w2h.scoring.votes import NOBODY, Votes

# The columns of `inner_terms`.
ENDING = 0  # the longest known ending: *flu strain* in *acute bird flu strain*
HEAD = 1  # the head word: *strain*
LETTER_ENDING = 2  # a word at the end of the head word: *fly* in *blackfly*
FIRST_OTHER = 3  # the first of the columns for its other words: *acute*, *bird*, *flu*
_OTHER_WORDS = 3  # how many such columns there are; a longer phrase keeps its last words
_COLUMNS = FIRST_OTHER + _OTHER_WORDS

_MIN_NOUN_SHARE = 0.05  # a word is a noun if this share of its uses are as one
_MIN_NAME_SHARE = 0.7  # and a proper name if this share are as one
_SHORT_WORD = 3  # letters; so few at the end of a word often spell another word by accident

_ENDING_LETTERS = 12  # the final letters that are compared
_WINDOW = 10  # terms that are compared on either side of a term, in the order of their endings
_MIN_SHARED_LETTERS = 3  # for a term to vote
_PSEUDOCOUNT = 40.0  # added to the sum of the voters' weights, so that a few poor matches stay weak


def _letter_ending(index: dict[str, int], word: str) -> int:
    """Return the row of the longest known word at the end of this one, or NOBODY.

    A short ending counts only if what comes before it is a word too, and not a short one.
    """
    for start in range(2, len(word) - 2):
        ending = word[start:]
        if ending in index and (len(ending) > _SHORT_WORD or (start > _SHORT_WORD and word[:start] in index)):
            return index[ending]
    return NOBODY


def _is_common_noun(lexicon: Lexicon, word: str) -> bool:
    row = lexicon.index.get(word)
    if row is None:
        return False
    if lexicon.capitals and lexicon.capitals.name_shares[row] >= _MIN_NAME_SHARE:
        return False
    return not lexicon.mined or lexicon.mined.noun_shares[row] >= _MIN_NOUN_SHARE


def _inner_rows(lexicon: Lexicon, name: str) -> list[int]:
    """Return one row of `inner_terms`, before its words are replaced by their lemmas."""
    index = lexicon.index
    grammar = lexicon.grammar
    splits_at_hyphens = " " not in name and grammar.head == "last"
    words = grammar.split(name.replace("-", " ") if splits_at_hyphens else name)
    head = words[grammar.head_at(words)] if words else name
    rows = [NOBODY] * _COLUMNS

    if len(words) > 1:
        rows[ENDING] = next((index[core] for core in grammar.core_names(words) if core in index), NOBODY)
        rows[HEAD] = index.get(head, NOBODY)
        others = [
            word for word in words if word in index and word != head and word not in grammar.function_words
        ]
        for column, word in enumerate(others[-_OTHER_WORDS:], FIRST_OTHER):
            rows[column] = index[word]

    if not grammar.compounds:
        rows[LETTER_ENDING] = _letter_ending(index, head)
        return rows
    compound_heads = list(grammar.compound_heads(head, partial(_is_common_noun, lexicon), index.__contains__))
    if compound_heads:
        longest = compound_heads[0]
        shortest = compound_heads[-1]
        rows[LETTER_ENDING] = index[longest]
        if rows[ENDING] == NOBODY:
            rows[ENDING] = index[longest]
            rows[HEAD] = index[shortest if len(shortest) > _SHORT_WORD else longest]
    return rows


def inner_terms(lexicon: Lexicon, names: Sequence[str]) -> np.ndarray:
    """Return the lemmas of the known terms inside each name, (names, 6), with NOBODY where there is none.

    In a language that writes compounds as one word, a compound counts as a phrase.
    """
    rows = np.fromiter((_inner_rows(lexicon, name) for name in names), (np.int32, _COLUMNS), len(names))
    return np.where(rows >= 0, lexicon.lemmas[rows], NOBODY).astype(np.int32)


def backwards(spellings: Sequence[str]) -> np.ndarray:
    """Return the final letters of each spelling, reversed, so that similar endings sort together."""
    return np.array([spelling[: -_ENDING_LETTERS - 1 : -1] for spelling in spellings], f"U{_ENDING_LETTERS}")


def _code_points(endings: np.ndarray) -> np.ndarray:
    """Return the letters of each ending as numbers, padded with 0."""
    return endings.view(np.uint32).reshape(-1, _ENDING_LETTERS)


def similar_endings(
    endings: np.ndarray, rows: np.ndarray, known_endings: np.ndarray, known_rows: np.ndarray
) -> tuple[Votes, np.ndarray]:
    """Return the known terms that end most like each term, and the most final letters that any shares.

    Both sets of endings come from `backwards`, and the known ones are sorted. A known term's weight grows
    with the square of the letters that it shares. `rows` are the terms' own, so that none votes for itself.
    """
    window = np.searchsorted(known_endings, endings)[:, None] + np.arange(-_WINDOW, _WINDOW + 1)
    in_range = (window >= 0) & (window < len(known_rows))
    window = np.clip(window, 0, len(known_rows) - 1)
    voters = known_rows[window]

    letters = _code_points(endings)[:, None]
    is_same = (_code_points(known_endings)[window] == letters) & (letters > 0)  # (terms, window, letters)
    shared = np.where(is_same.all(axis=2), _ENDING_LETTERS, is_same.argmin(axis=2))
    shared *= in_range & (voters != rows[:, None])

    weights = (shared**2 * (shared >= _MIN_SHARED_LETTERS)).astype(np.float32)
    strengths = weights / (weights.sum(axis=1, keepdims=True) + _PSEUDOCOUNT)
    return Votes(voters, strengths), shared.max(axis=1)
