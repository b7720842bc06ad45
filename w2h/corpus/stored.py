"""A corpus folder: a lexicon, and the text as rows of its vocabulary."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from w2h.corpus.lexicon import Lexicon
from w2h.files.documents import StrPath
from w2h.files.folders import VOCABULARY, Draft, Folder
from w2h.settings import CORPUS

END_OF_LINE = -1  # in the tokens


def growing_tokens(draft: Draft) -> AbstractContextManager[Any]:
    return draft.growing("tokens", np.int32)


def fingerprint(draft: Draft) -> str:
    return xxhash.xxh3_64_hexdigest((draft.files[VOCABULARY] + draft.files["tokens.npy"]).encode())


class Corpus:
    """A folder that `build_vocab` wrote."""

    def __init__(self, path: StrPath = CORPUS) -> None:
        self.path = Path(path)
        self.folder = Folder(self.path, "corpus")
        with self.folder.reading():
            self.fingerprint: str = self.folder.meta["fingerprint"]
            self.lexicon = Lexicon.stored_in(self.folder)
            self.counts = self.folder["counts"]

    @property
    def words(self) -> list[str]:
        return self.lexicon.words

    @property
    def tokens(self) -> np.ndarray:
        return self.folder["tokens"]

    def __repr__(self) -> str:
        return f"Corpus({str(self.path)!r}, {len(self.counts):,} words, {self.counts.sum():,} tokens)"
