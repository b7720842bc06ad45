"""A run of training: how it starts (afresh, from a model or from a checkpoint), and what it saves."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from w2h.corpus.lexicon import Lexicon
from w2h.corpus.stored import Corpus
from w2h.errors import InputError, SettingsError
from w2h.io.folders import Folder
from w2h.io.outputs import Output
from w2h.machine import thread_count
from w2h.model.correction import fit_correction
from w2h.model.stored import StoredModel
from w2h.model.vectors import HALF_PRECISION, Trained
from w2h.settings import Settings
from w2h.training.continued import merge_lexicons
from w2h.training.recipes import resolve
from w2h.training.trainer import Trainer

type Choices = Mapping[str, Any]  # keyword arguments of Settings, whose types differ by name

_INHERITED = ("arch", "vectors", "recipe", "dim")  # the settings that a continued model cannot change


def checkpoint_position(path: Path) -> int:
    """Return the number of visits that a checkpoint's run has made."""
    folder = Folder(path, "checkpoint")
    with folder.reading():
        return int(folder.meta["position"])


def _check_unchanged(choices: Choices, stored: Choices, source: Path) -> None:
    for name, value in choices.items():
        if name in stored and value != stored[name]:
            raise SettingsError(f"{source} has `{name}=` {stored[name]}, not {value}; leave the option out")


@dataclass
class Run:
    """A trainer, with all else that its checkpoint holds. `start`, `start_from` or `resume` comes first."""

    trainer_type: type[Trainer]  # for one machine, or for a cluster
    corpus: Corpus
    threads: int | None  # as the user gave them
    sentences: bool  # the model is to hold sentences of the corpus
    lexicon: Lexicon | None = None  # of a continued model; any other has the corpus's
    trainer: Trainer = field(init=False)

    def start(self, settings: Settings) -> None:
        """Start from the initial vectors."""
        counts = (self.lexicon or self.corpus.lexicon).counts
        assert counts is not None
        settings = resolve(settings, counts)
        self.trainer = self.trainer_type(self.corpus, settings, thread_count(self.threads), rows=len(counts))

    def start_from(self, base: Path, choices: Choices, replacing_base: bool) -> None:
        """Start from a model's vectors, and add the corpus's new words.

        A base that is being replaced keeps any sentences that it holds, since they may be nowhere else.
        """
        model = StoredModel.from_folder(Folder(base, "model"))
        if not model.trained:
            raise InputError(
                f"{base}: imported vectors cannot be trained further; name a model from w2h train"
            )
        base_settings = model.trained.settings
        _check_unchanged(choices, {name: base_settings[name] for name in _INHERITED}, base)
        if not (self.sentences or replacing_base):
            model.lexicon.quotes = None
        self.lexicon, base_rows = merge_lexicons(model, self.corpus, self.sentences)
        defaults = replace(Settings(**base_settings), epochs=None)
        self.start(replace(defaults, **choices))
        self.trainer.inherit(model.trained, base_rows)

    def resume(self, path: Path, choices: Choices) -> None:
        """Start where a checkpoint left off."""
        folder = Folder(path, "checkpoint")
        with folder.reading():
            saved = Trained(folder=folder)
            saved.check()
            if saved.corpus_fingerprint != self.corpus.fingerprint:
                raise InputError(
                    f"{self.corpus.path}: not the corpus that {path} was trained on; name that one with "
                    "`corpus=`, or start again with `force=`"
                )
            position = folder.meta["position"]
            self.threads = self.threads or folder.meta["threads"]
            self.sentences |= folder.meta.get("sentences_wanted", False)
            if folder.vocabulary:
                self.lexicon = Lexicon.from_folder(folder, self.corpus.lexicon.tokenizer).in_memory()
        _check_unchanged(choices, saved.settings, path)
        self.start(Settings(**saved.settings))
        if position or self.lexicon:
            self.trainer.inherit(saved, np.arange(len(saved.accumulators)))
            self.trainer.losses[:] = saved.losses
            self.trainer.position = position

    def save_checkpoint(self, output: Output) -> None:
        """Save the run. Until something has been learnt or inherited, that needs no vectors.

        The last checkpoint has the vectors as the model will have them. The others keep every bit.
        """
        self.trainer.check_finite()
        position = self.trainer.position
        trained = self.trainer.trained()
        if not (position or self.lexicon):
            trained = Trained(settings=trained.settings, corpus_fingerprint=trained.corpus_fingerprint)
        with output.draft() as draft:
            (self.lexicon or Lexicon(b"")).add_to(draft)
            draft.add(trained, dtypes=HALF_PRECISION if self.trainer.finished else {})
            draft.meta |= {"position": position, "threads": self.threads, "sentences_wanted": self.sentences}

    def model(self, path: Path, checkpoint: Path) -> StoredModel:
        """Return the finished run's model, with its vectors memory-mapped from the last checkpoint.

        The trainer's own weights are freed, so that fitting has their memory.
        """
        del self.trainer.weights
        vectors = Trained(folder=Folder(checkpoint, "checkpoint"))
        model = StoredModel(path, self.lexicon or self.corpus.lexicon_for_model(self.sentences), vectors)
        if self.trainer.recipe.corrected:
            model.correction = fit_correction(model.vectors.matrix, model.lexicon)
        return model
