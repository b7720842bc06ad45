"""What a term's spelling points to: the known terms inside it, and those that end as it does."""

from collections.abc import Sequence

import numpy as np

from w2h.corpus.language import head_phrase
from w2h.corpus.lexicon import Lexicon
from w2h.model.votes import NOBODY, Votes

# The known terms inside *acute bird flu strain* are its longest ending, its head word and its other words.
# A word may have a letter ending too: *fly* in *blackfly*.
ENDING, HEAD, LETTER_ENDING, FIRST_OTHER, INNER = 0, 1, 2, 3, 6
NEAR = 10  # terms on either side, in the order of their endings
_LETTERS = 12  # of an ending, that are compared
_LEAST_SHARED, _DOUBT = 3, 40.0


def head_spelling(lexicon: Lexicon, name: str) -> str:
    return " ".join(head_phrase(name.split(), lexicon.function_words)) if " " in name else name


def inner_terms(lexicon: Lexicon, names: Sequence[str]) -> np.ndarray:
    """A row of lemmas, or NOBODY, for each name."""
    index, barred, found = lexicon.index, lexicon.function_words, []
    for name in names:
        words = name.replace("-", " ").split() if " " not in name else name.split()
        head = head_phrase(words, barred) if len(words) > 1 else words or [name]
        row, last = [NOBODY] * INNER, head[-1]
        if len(words) > 1:
            endings = (" ".join(head[start:]) for start in range(len(head) == len(words), len(head)))
            row[ENDING], row[HEAD] = (
                next((index[e] for e in endings if e in index), NOBODY),
                index.get(last, NOBODY),
            )
            others = [index[word] for word in words if word in index and word != last and word not in barred]
            row[FIRST_OTHER : FIRST_OTHER + len(others)] = others[FIRST_OTHER - INNER :]
        for start in range(2, len(last) - 2):
            # Three letters are a word by chance too often, unless what comes before them is one too.
            if last[start:] in index and (len(last) - start > 3 or (start > 3 and last[:start] in index)):
                row[LETTER_ENDING] = index[last[start:]]
                break
        found.append((row + [NOBODY] * INNER)[:INNER])
    rows = np.array(found, np.int64).reshape(-1, INNER)
    return np.where(rows >= 0, lexicon.lemmas[rows], NOBODY).astype(np.int32)


def backwards(spellings: Sequence[str]) -> np.ndarray:
    """The last letters of each, reversed, so that like endings sort together."""
    return np.array([spelling[: -_LETTERS - 1 : -1] for spelling in spellings], f"U{_LETTERS}")


def like_endings(
    endings: np.ndarray, rows: np.ndarray, theirs: np.ndarray, others: np.ndarray
) -> tuple[Votes, np.ndarray]:
    """For each ending, the other terms that share most of it; and the most letters that any does share.

    `rows` are the terms' own, which never vote. `others` are in the order of their endings, `theirs`.
    """
    places = np.searchsorted(theirs, endings)[:, None] + np.arange(-NEAR, NEAR + 1)
    usable, places = (places >= 0) & (places < len(others)), np.clip(places, 0, len(others) - 1)
    ours = endings.view(np.uint32).reshape(-1, 1, _LETTERS)
    same = (theirs.view(np.uint32).reshape(-1, _LETTERS)[places] == ours) & (ours > 0)
    shared = np.where(same.all(axis=2), _LETTERS, same.argmin(axis=2)) * (
        usable & (others[places] != rows[:, None])
    )
    weights = (shared**2 * (shared >= _LEAST_SHARED)).astype(np.float32)
    return Votes(others[places], weights / (weights.sum(axis=1, keepdims=True) + _DOUBT)), shared.max(axis=1)
