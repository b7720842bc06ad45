"""What a word is: the character classes and the plain forms that corpora and queries share."""

import re
import unicodedata
from functools import cache

import numpy as np

TOKENIZERS = ("words", "whitespace")
MAX_TOKEN = 200  # characters

# The classes of characters. LETTER is any that is no capital, and an OPENER is a bracket or a slash.
LETTER, CAPITAL, DIGIT, MARK, JOINER, DOT, SIGN, OPENER, SYMBOL, NEWLINE, SPACE = range(11)
MAX_INITIALS = 8

_JOINERS = "'’ʼ-‐‑_"
_INVISIBLE = "\u00ad\u2060\u200e\u200f"  # soft hyphen, word joiner and direction marks
_PLAIN = str.maketrans("’ʼ‐‑İ", "''--i", _INVISIBLE)
_CLASSES = {"\n": NEWLINE, ".": DOT, "+": SIGN, "#": SIGN, "(": OPENER, "/": OPENER} | dict.fromkeys(
    _JOINERS, JOINER
)

# What a word is, in the first letters of the classes. The scanner does the same, faster.
_SHAPES = "lcdmj.+o!n "
_WORD = re.compile(
    rf"""(?:[lc]\.){{2,{MAX_INITIALS}}}(?![lcd])                 # U.S.
    | (?:(?<![^ no])\.(?=[lc]))?                                 # .NET
      (?:(d)|[lc]) (?:[lcdm] | j[lcd]                            # 5-HT, isn't
                    | \.l | (?<=d)\.d | (?<=c)\.c(?!l))*         # Node.js, 3.14, ASP.NET, but not end.Start
      (?(1)|(?:\+\+ | \+(?![lcd+]))?)                            # C++, C#, CD4+, but not a+b
    """,
    re.VERBOSE,
)
_TOKEN = re.compile(rf"{_WORD.pattern}|[^ ]", re.VERBOSE)


@cache
def _class_of(char: str) -> int:
    if char in _CLASSES:
        return _CLASSES[char]
    if char.isspace() or char in "\u200b\ufeff":
        return SPACE
    if char.isalnum():
        return CAPITAL if char.isupper() else LETTER if char.isalpha() else DIGIT
    joins = char in _INVISIBLE or char in "\u200c\u200d"  # Persian and Indic spelling uses the last two
    return MARK if joins or unicodedata.category(char)[0] == "M" else SYMBOL


def classes_of(chars: str, tokenizer: str) -> np.ndarray:
    """The class of each character."""
    found = np.array([_class_of(char) for char in chars], np.uint8)
    return np.where(found < NEWLINE, LETTER, found) if tokenizer == "whitespace" else found


def plain_form(word: str) -> str:
    """The spelling under which the `words` tokeniser counts a word."""
    word = word.lower() if word.isascii() else unicodedata.normalize("NFKC", word.translate(_PLAIN)).lower()
    return word + "." if word[1:2] == "." and re.fullmatch(r"([^\W\d]\.)+[^\W\d]", word) else word


def spellings_in(text: str, tokenizer: str, symbols: bool = False) -> list[str]:
    """The words of a query or a term as they are written, and its symbols if asked."""
    if tokenizer == "whitespace":
        return text.split()
    shape = "".join(_SHAPES[_class_of(char)] for char in text)
    return [text[match.start() : match.end()] for match in (_TOKEN if symbols else _WORD).finditer(shape)]


def normalise(term: str, tokenizer: str) -> str:
    """A term as the vocabulary spells it. Signs at its end stay, so that *18+* is not read as *18*."""
    if tokenizer == "whitespace":
        return " ".join(term.split())
    if term.isascii() and term.isalnum():
        return term.lower()
    term, name = term.strip(), " ".join(map(plain_form, spellings_in(term, tokenizer)))
    return name.rstrip("+#") + term[len(term.rstrip("+#")) :] if term.endswith(("+", "#")) else name


_NUMBER = re.compile(
    r"[\d\W_]+|[\d.,-]+(st|nd|rd|th|'?s|[kcm]?m|[km]g|ml|ft|k?hz|[ap]m)(-.*)?", re.IGNORECASE
)


def is_number(name: str) -> bool:
    """*1990s*, *19th-century* and *10km* are numbers, but *5-ht* and *3d* are names."""
    return not name[:1].isalpha() and (not any(map(str.isalpha, name)) or bool(_NUMBER.fullmatch(name)))
