"""What a word is: the character classes and the plain forms that corpora and queries share."""

import re
import unicodedata
from functools import cache

import numpy as np

TOKENIZERS = ("words", "whitespace")
MAX_TOKEN = 200  # characters

# A word starts with a LETTER and goes on through letters, MARKs, and JOINERs that a letter follows.
LETTER, MARK, JOINER, SYMBOL, NEWLINE, SPACE = range(6)

_JOINERS = "'’ʼ-‐‑_"
_INVISIBLE = "\u00ad\u2060\u200e\u200f"  # soft hyphen, word joiner and direction marks
_PLAIN = str.maketrans("’ʼ‐‑", "''--", _INVISIBLE)
_WORD = re.compile(f"{LETTER}(?:[{LETTER}{MARK}]|{JOINER}{LETTER})*")
_TOKEN = re.compile(f"{_WORD.pattern}|[^{SPACE}]")


@cache
def _class_of(char: str) -> int:
    if char == "\n":
        return NEWLINE
    if char.isspace() or char in "\u200b\ufeff":
        return SPACE
    if char in _JOINERS:
        return JOINER
    if char.isalnum():
        return LETTER
    joins = char in _INVISIBLE or char in "\u200c\u200d"  # Persian and Indic spelling uses the last two
    return MARK if joins or unicodedata.category(char)[0] == "M" else SYMBOL


def classes_of(chars: str, tokenizer: str) -> np.ndarray:
    """The class of each character."""
    found = np.array([_class_of(char) for char in chars], np.uint8)
    return np.where(found < NEWLINE, LETTER, found) if tokenizer == "whitespace" else found


def plain_form(word: str) -> str:
    """The spelling under which the `words` tokeniser counts a word."""
    if word.isascii():
        return word.lower()
    return unicodedata.normalize("NFKC", word.translate(_PLAIN)).lower()


def split(text: str, tokenizer: str, symbols: bool = False) -> list[str]:
    """The words of a query or a term, and its symbols if asked, as a corpus would have them."""
    if tokenizer == "whitespace":
        return text.split()
    shape = "".join(str(_class_of(char)) for char in text)
    matches = (_TOKEN if symbols else _WORD).finditer(shape)
    return [plain_form(text[match.start() : match.end()]) for match in matches]


def normalise(term: str, tokenizer: str) -> str:
    """A term as the vocabulary spells it. Symbols at its end stay, so that *C++* is not read as *c*."""
    if tokenizer == "whitespace":
        return " ".join(term.split())
    if term.isascii() and term.isalnum():
        return term.lower()
    term = term.strip()
    return " ".join(split(term, tokenizer)) + term[len(term.rstrip("+#")) :]
