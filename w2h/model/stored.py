"""A model as training leaves it: a lexicon, vectors, and their correction for counts."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from w2h.corpus.lexicon import Lexicon
from w2h.corpus.sentences import Sentences
from w2h.entailment import READINGS, read_as
from w2h.errors import check_choice
from w2h.io.folders import Folder
from w2h.io.outputs import Draft
from w2h.matrices import widened
from w2h.model.correction import Correction
from w2h.model.vectors import Directions, Imported, Trained


@dataclass(eq=False)
class StoredModel:
    path: Path
    lexicon: Lexicon
    vectors: Trained | Imported
    reading: str = "log-odds"  # how the stored numbers become entailment vectors
    default_scorer: str = "entail"
    correction: Correction | None = None
    raw: bool = False  # the correction is left out

    @classmethod
    def from_folder(cls, folder: Folder, raw: bool = False) -> Self:
        with folder.reading():
            vectors = Imported.from_folder(folder) or Trained.from_folder(folder)
            lexicon = Lexicon.from_folder(folder)
            if not vectors or (isinstance(vectors, Trained) and lexicon.counts is None):
                raise folder.damaged("it lacks its vectors or its counts")
            check_choice("its reading", folder.meta["reading"], READINGS)
            correction = Correction.from_folder(folder)
            return cls(
                folder.path, lexicon, vectors, folder.meta["reading"], folder.meta["scorer"], correction, raw
            )

    def add_to(self, draft: Draft) -> None:
        self.lexicon.add_to(draft)
        draft.add(self.vectors, self.correction)
        matrix = self.trained.settings["vectors"] if self.trained else "vectors"
        draft.meta |= {"matrix": matrix, "reading": self.reading, "scorer": self.default_scorer}

    @property
    def trained(self) -> Trained | None:
        return self.vectors if isinstance(self.vectors, Trained) else None

    @property
    def is_corrected(self) -> bool:
        """Whether its entailment vectors have the correction for counts."""
        return self.correction is not None and not self.raw

    def vectors_at(self, rows: np.ndarray, raw: bool | None = None) -> np.ndarray:
        """Return the entailment vectors in these rows."""
        is_raw = self.raw if raw is None else raw
        if self.correction and not is_raw:
            return self.correction.apply(self.vectors.matrix, self.lexicon, rows)
        return read_as(widened(self.vectors.matrix[rows]), self.reading)

    @cached_property
    def sentences(self) -> Sentences:
        return Sentences(self.lexicon, self.path)

    @cached_property
    def directions(self) -> Directions:
        return Directions(self.vectors.matrix, self.lexicon.counts)
