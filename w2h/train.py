"""The second stage: a corpus folder in, a model out, with checkpoints on the way."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numba.core import event

from w2h.corpus.lexicon import Lexicon
from w2h.corpus.stored import Corpus
from w2h.errors import DivergedError, InputError, Interrupted, OutputError, SettingsError, check_range
from w2h.files.documents import StrPath
from w2h.files.folders import Folder, Output, claim, type_of
from w2h.model.correction import fit_correction
from w2h.model.stored import StoredModel
from w2h.model.vectors import Trained
from w2h.settings import CHECKPOINT_EVERY, Callback, Progress, Settings, silent, thread_count
from w2h.training.continued import extended
from w2h.training.recipes import resolve
from w2h.training.trainer import Trainer

Setup = type[Trainer]  # one machine, or a cluster
_INHERITED = ("arch", "vectors", "recipe", "dim")  # what a continued model cannot change


class Options(NamedTuple):
    """How a run goes, as against what it learns."""

    threads: int | None = None
    resume: bool = False
    base: StrPath | None = None
    force: bool = False
    checkpoint_every: float = CHECKPOINT_EVERY
    progress: Callback = silent


def checkpoint_path(out: Path) -> Path:
    out = out if out.name not in ("", "..") else out.resolve()
    return out.with_name(out.name + ".checkpoint")


@dataclass
class _Run:
    trainer: Trainer
    corpus: Corpus
    threads: int | None  # as the user gave them
    lexicon: Lexicon | None = None  # of a continued model; otherwise it is the corpus's

    def save_checkpoint(self, output: Output) -> None:
        """Until something has been learnt or inherited, the settings are all that there is to save."""
        position, trained = self.trainer.state.position, self.trainer.trained()
        if not (position or self.lexicon):
            trained = Trained(settings=trained.settings, corpus_fingerprint=trained.corpus_fingerprint)
        with output.draft() as draft:
            (self.lexicon or Lexicon(b"")).add_to(draft)
            draft.add(trained)
            draft.meta |= {"position": position, "threads": self.threads}

    def save_model(self, output: Output) -> None:
        trainer = self.trainer
        if not all(np.isfinite(rows.sum(dtype=float)) for rows in trainer.state.weights):
            raise trainer.diverged("some vectors are not finite")
        model = StoredModel(output.path, self.lexicon or self.corpus.lexicon, trainer.trained())
        if trainer.recipe.corrected and model.lexicon.counts is not None:
            model.correction = fit_correction(model.vectors.matrix, model.lexicon.counts)
        with output.draft() as draft:
            model.add_to(draft)


def _check_same(choices: dict[str, Any], stored: dict[str, Any], source: Path) -> None:
    for name, value in choices.items():
        if name in stored and value != stored[name]:
            raise SettingsError(f"{source} has --{name} {stored[name]}, not {value}; leave the option out")


def _continued(
    corpus: Corpus, choices: dict[str, Any], threads: int | None, setup: Setup, base: Path
) -> _Run:
    model = StoredModel.stored_in(Folder(base, "model"))
    if not model.trained:
        raise InputError(f"{base}: imported vectors cannot be trained further; name a model from w2h train")
    old = model.trained.settings
    _check_same(choices, {name: old[name] for name in _INHERITED}, base)
    lexicon, rows = extended(model, corpus)
    assert lexicon.counts is not None
    settings = resolve(replace(replace(Settings(**old), epochs=None), **choices), lexicon.counts)
    trainer = setup(corpus, settings, thread_count(threads), len(lexicon))
    trainer.inherit(model.trained, rows)
    return _Run(trainer, corpus, threads, lexicon)


def _resumed(corpus: Corpus, choices: dict[str, Any], threads: int | None, setup: Setup, path: Path) -> _Run:
    folder = Folder(path, "checkpoint")
    with folder.reading():
        saved, position = Trained(folder=folder), folder.meta["position"]
        stored, fingerprint = saved.settings, saved.corpus_fingerprint
        threads = threads or folder.meta["threads"]
        lexicon = Lexicon.stored_in(folder, corpus.lexicon.tokenizer) or None
    if fingerprint != corpus.fingerprint:
        raise InputError(
            f"{corpus.path}: not the corpus that {path} was trained on; name that one with --corpus, "
            "or start again with --force"
        )
    _check_same(choices, stored, path)
    trainer = setup(corpus, Settings(**stored), thread_count(threads), len(lexicon or ()))
    if position or lexicon:
        trainer.inherit(saved, np.arange(len(saved.energy)))
        trainer.state.losses[:], trainer.state.position = saved.losses, position
    return _Run(trainer, corpus, threads, lexicon)


def _already_trained(out: Path, corpus: Corpus, choices: dict[str, Any]) -> bool:
    done = type_of(out) == "model" and Trained.found_in(Folder(out, "model"))
    same = done and done.corpus_fingerprint == corpus.fingerprint and choices.items() <= done.settings.items()
    return bool(same)


@contextmanager
def _caught_signals() -> Iterator[list[int]]:
    """Yields a list to which Ctrl-C and SIGTERM add themselves, in place of ending the process."""
    caught: list[int] = []
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    with ExitStack() as stack:
        for number in numbers:
            before = signal.signal(number, lambda number, _: caught.append(number))
            stack.callback(signal.signal, number, before or signal.SIG_DFL)
        yield caught


class _CompileNotice(event.Listener):
    def __init__(self, progress: Callback) -> None:
        self.progress = progress

    def on_start(self, _: event.Event) -> None:
        self.progress(Progress("compiling the kernel, once for these settings"))
        self.progress = silent

    def on_end(self, _: event.Event) -> None:
        pass


def _work(run: _Run, model: Output, checkpoint: Output, every: float, progress: Callback) -> None:
    trainer, leads = run.trainer, run.trainer.leads()
    words = int(run.corpus.counts.sum()) * int(trainer.settings.epochs or 0)

    def report(loss: float | None) -> None:
        progress(Progress("training", words * trainer.state.position // trainer.plan.visits, words, loss))

    with event.install_listener("numba:compile", _CompileNotice(progress)):
        trainer.run_kernel(trainer.visits(0, 0))
    with _caught_signals() as caught:
        due = time.monotonic() + every
        report(None)
        while not trainer.finished:
            report(trainer.step())
            number = trainer.agree(max(caught, default=0))
            if number or trainer.agree(leads and time.monotonic() >= due):
                trainer.settle()
                if leads:
                    run.save_checkpoint(checkpoint)
                trainer.wait()
                if number:
                    raise Interrupted(f"stopped, and saved {checkpoint.path}; go on with --resume", number)
                due = time.monotonic() + every
        trainer.settle()
        if leads:
            try:
                run.save_model(model)
            except OutputError:  # a file has appeared in the output, say: `--resume` can still write it
                run.save_checkpoint(checkpoint)
                raise
            checkpoint.remove()
        trainer.wait()
    if number := trainer.agree(max(caught, default=0)):
        raise Interrupted(f"stopped, and saved {model.path}; finish with --resume", number)


def train(corpus: Corpus, out: Path, choices: dict[str, Any], options: Options, setup: Setup) -> int | None:
    """Train a model into `out`. `choices` are the Settings that the user named. Returns the threads."""
    settings, path = Settings(**choices), checkpoint_path(out)
    threads, resume, base, force, checkpoint_every, progress = options
    check_range("--checkpoint-every", checkpoint_every, 0.0)
    thread_count(threads)
    model, checkpoint = Output(out, "model"), Output(path, "checkpoint")
    with ExitStack() as stack:
        if setup.leads():
            stack.enter_context(claim(path, "checkpoint", force=True))
            if type_of(path) and not (force or resume) and Folder(path, "checkpoint").meta["position"]:
                raise OutputError(f"{path}: an unfinished run; go on with --resume, or drop it with --force")
            stack.enter_context(claim(out, "model", force or resume))
        setup.wait()
        if resume and type_of(path):
            run = _resumed(corpus, choices, threads, setup, path)
        elif resume:
            if _already_trained(out, corpus, choices):
                return threads
            raise InputError(f"{path}: no checkpoint here; check --out, or train without --resume")
        else:
            if base:
                run = _continued(corpus, choices, threads, setup, Path(base))
            else:
                settings = resolve(settings, corpus.counts)
                run = _Run(setup(corpus, settings, thread_count(threads)), corpus, threads)
            if setup.leads():
                run.save_checkpoint(checkpoint)
        try:
            _work(run, model, checkpoint, checkpoint_every, progress)
        except DivergedError:
            if setup.leads():
                checkpoint.remove()
            raise
    return run.threads
