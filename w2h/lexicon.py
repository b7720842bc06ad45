"""What a model knows of its words besides their vectors, and how that grows when it meets new text."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from w2h.corpus import (
    MINED,
    Corpus,
    format_vocabulary,
    pack_mentions,
    pack_pairs,
    unpack_mentions,
    unpack_pairs,
)
from w2h.errors import InputError
from w2h.folders import Folder
from w2h.model import StoredModel
from w2h.tally import summed

_UNSEEN_NOUN = 0.1  # the share as a noun of a word that no mined corpus had


@dataclass
class Lexicon:
    vocabulary: bytes
    arrays: dict[str, np.ndarray]  # the counts, and the mined arrays if there are any
    language: dict[str, Any] | None

    @classmethod
    def stored_in(cls, folder: Folder) -> "Lexicon":
        arrays = {name: folder[name] for name in ("counts", *MINED) if name in folder}
        return cls(folder.vocabulary, arrays, folder.meta["language"])


def _moved(folder: Folder, rows: np.ndarray, sentences_before: int) -> dict[str, np.ndarray]:
    """A folder's mined pairs, with its words in new rows."""

    def pairs(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return pack_pairs(rows[first], rows[second])

    mentions, siblings, quotes = unpack_mentions(folder["mentions"]), folder["siblings"], folder["quotes"]
    return {
        "mentions": np.stack([pack_mentions(pairs(*mentions[:2]), *mentions[2:5]), mentions.times]),
        "siblings": np.stack([pairs(*unpack_pairs(siblings[0])), siblings[1]]),
        "quotes": np.stack([pairs(*unpack_pairs(quotes[0])), quotes[1] + sentences_before]),
    }


def _pooled(sources: list[tuple[Folder, np.ndarray]], size: int) -> dict[str, np.ndarray]:
    lemmas, nouns, weights = np.arange(size, dtype=np.int32), np.zeros(size), np.zeros(size)
    parts, starts = [], np.zeros(1, np.int64)
    for folder, rows in sources:
        lemmas[rows] = np.where(lemmas[rows] == rows, rows[folder["lemmas"]], lemmas[rows])
        nouns[rows] += folder["nouns"] * folder["counts"]
        weights[rows] += folder["counts"]
        parts.append(_moved(folder, rows, len(starts) - 1))
        starts = np.append(starts, starts[-1] + folder["sentence_starts"][1:])
    mentions, siblings, quotes = (np.hstack([part[name] for part in parts]) for name in parts[0])
    return {
        "lemmas": lemmas,
        "nouns": np.where(weights > 0, nouns / np.maximum(weights, 1), _UNSEEN_NOUN).astype(np.float32),
        "mentions": np.stack(summed(*mentions)),
        "siblings": np.stack(summed(*siblings)),
        "quotes": quotes[:, np.argsort(quotes[0], kind="stable")],
        "sentence_starts": starts,
        "sentences": np.concatenate([folder["sentences"] for folder, _ in sources]),
    }


def extended(model: StoredModel, corpus: Corpus) -> tuple[Lexicon, np.ndarray]:
    """The lexicon of both, with the corpus's words first; and the row in it of each of the model's words."""
    if model.tokenizer != corpus.meta["tokenizer"]:
        raise InputError(
            f"{corpus.path}: tokenised unlike {model.path}; build it with --tokenizer {model.tokenizer}"
        )
    languages = [source.meta["language"] for source in (model, corpus) if source.meta["language"]]
    if len({tuple(language["patterns"]) for language in languages}) > 1:
        raise InputError(
            f"{corpus.path}: mined with other patterns than {model.path}; give it the same --patterns"
        )
    index = {word: row for row, word in enumerate(corpus.words)}
    old_rows = np.array([index.setdefault(word, len(index)) for word in model.words], np.int64)
    sources = [(model.arrays, old_rows), (corpus.arrays, np.arange(len(corpus.words)))]
    counts = np.zeros(len(index), np.int64)
    for folder, rows in sources:
        counts[rows] += folder["counts"]
    mined = (
        _pooled([source for source in sources if "mentions" in source[0]], len(index)) if languages else {}
    )
    language = languages[-1] if languages else None
    return Lexicon(format_vocabulary(list(index), counts), {"counts": counts, **mined}, language), old_rows
