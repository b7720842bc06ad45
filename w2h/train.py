"""The second stage: a corpus folder in, a model out, with checkpoints on the way."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numba.core import event

from w2h import correction
from w2h.corpus import Corpus
from w2h.errors import DivergedError, InputError, Interrupted, OutputError, SettingsError, check_range
from w2h.folders import Folder, Output, claim, kind_of
from w2h.lexicon import Lexicon, extended
from w2h.model import StoredModel, save_model
from w2h.recipes import resolve
from w2h.settings import CHECKPOINT_EVERY, Callback, Progress, Settings, silent, thread_count
from w2h.trainer import ROWS_AT_ONCE, Trainer

_INHERITED = ("arch", "vectors", "recipe", "dim")  # what a continued model cannot change


def checkpoint_path(out: Path) -> Path:
    out = out if out.name not in ("", "..") else out.resolve()
    return out.with_name(out.name + ".checkpoint")


@dataclass
class _Run:
    trainer: Trainer
    corpus: Corpus
    threads: int | None  # as the user gave them
    lexicon: Lexicon | None = None  # of a continued model; otherwise it is the corpus's

    def _meta(self) -> dict[str, Any]:
        return {
            "settings": asdict(self.trainer.settings),
            "corpus_fingerprint": self.corpus.fingerprint,
            "language": (self.lexicon.language if self.lexicon else self.corpus.meta["language"]),
        }

    def save_checkpoint(self, output: Output) -> None:
        """Until something has been learnt or inherited, the settings are all that there is to save."""
        position = self.trainer.state.position
        with output.draft() as draft:
            draft.meta = self._meta() | {"position": position, "threads": self.threads}
            draft.add_vocabulary(self.lexicon.vocabulary if self.lexicon else b"")
            draft.add(self.lexicon.arrays if self.lexicon else {})
            draft.add(self.trainer.arrays() if position or self.lexicon else {})

    def save_model(self, output: Output) -> None:
        trainer, lexicon = self.trainer, self.lexicon or Lexicon.stored_in(self.corpus.arrays)
        arrays, name = trainer.arrays() | lexicon.arrays, trainer.settings.vectors
        if not all(np.isfinite(rows.sum(dtype=float)) for rows in trainer.state.weights):
            raise trainer.diverged("some vectors are not finite")
        meta = self._meta() | {
            "tokenizer": self.corpus.meta["tokenizer"],
            "matrix": name,
            "reading": "log-odds",
        }
        if trainer.recipe.corrected:
            arrays |= correction.fit(arrays[name], arrays["counts"])
            meta["correction"] = correction.DESCRIPTION
        save_model(output, lexicon.vocabulary, arrays, meta | {"scorer": "entail"})


def _check_same(choices: dict[str, Any], stored: dict[str, Any], source: Path) -> None:
    for name, value in choices.items():
        if name in stored and value != stored[name]:
            raise SettingsError(f"{source} has --{name} {stored[name]}, not {value}; leave the option out")


def _continued(
    corpus: Corpus, choices: dict[str, Any], threads: int | None, kind: type[Trainer], base: Path
) -> _Run:
    model = StoredModel(base)
    if model.imported:
        raise InputError(f"{base}: imported vectors cannot be trained further; name a model from w2h train")
    old = model.meta["settings"]
    _check_same(choices, {name: old[name] for name in _INHERITED}, base)
    lexicon, rows = extended(model, corpus)
    settings = resolve(Settings(**old | {"epochs": None} | choices), lexicon.arrays["counts"])
    trainer = kind(corpus, settings, thread_count(threads), len(lexicon.arrays["counts"]))
    for name in ("posterior", "evidence", "energy"):
        for start in range(0, len(rows), ROWS_AT_ONCE):
            block = slice(start, start + ROWS_AT_ONCE)
            trainer.arrays()[name][rows[block]] = model.arrays[name][block]
    return _Run(trainer, corpus, threads, lexicon)


def _resumed(
    corpus: Corpus, choices: dict[str, Any], threads: int | None, kind: type[Trainer], path: Path
) -> _Run:
    saved = Folder(path, "checkpoint")
    with saved.reading():
        stored, fingerprint, position = (
            saved.meta[k] for k in ("settings", "corpus_fingerprint", "position")
        )
        lexicon, threads = (
            Lexicon.stored_in(saved) if "counts" in saved else None,
            threads or saved.meta["threads"],
        )
    if fingerprint != corpus.fingerprint:
        raise InputError(
            f"{corpus.path}: not the corpus that {path} was trained on; name that one with --corpus, "
            "or start again with --force"
        )
    _check_same(choices, stored, path)
    trainer = kind(corpus, Settings(**stored), thread_count(threads), len(saved["counts"]) if lexicon else 0)
    trainer.state.position = position
    for name, array in trainer.arrays().items():
        if name in saved:
            array[:] = saved[name]
    return _Run(trainer, corpus, threads, lexicon)


def _already_trained(out: Path, corpus: Corpus, choices: dict[str, Any]) -> bool:
    meta = Folder(out, "model").meta if kind_of(out) == "model" else {}
    return (
        meta.get("corpus_fingerprint") == corpus.fingerprint and choices.items() <= meta["settings"].items()
    )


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
            # 0 goes on, 1 saves and goes on, and a signal's number saves and stops.
            if order := trainer.agree(max(caught, default=int(leads and time.monotonic() >= due))):
                trainer.settle()
                if leads:
                    run.save_checkpoint(checkpoint)
                trainer.wait()
                if order > 1:
                    raise Interrupted(f"stopped, and saved {checkpoint.path}; go on with --resume", order)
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


def train(
    corpus: Corpus,
    out: Path,
    choices: dict[str, Any],
    *,
    threads: int | None = None,
    resume: bool = False,
    base: Path | None = None,
    force: bool = False,
    checkpoint_every: float = CHECKPOINT_EVERY,
    progress: Callback = silent,
    kind: type[Trainer] = Trainer,
) -> int | None:
    """Train a model into `out`. `choices` are the Settings that the user named. Returns the threads."""
    settings, path = Settings(**choices), checkpoint_path(out)
    check_range("--checkpoint-every", checkpoint_every, 0.0)
    thread_count(threads)
    model, checkpoint = Output(out, "model"), Output(path, "checkpoint")
    with ExitStack() as stack:
        if kind.leads():
            stack.enter_context(claim(path, "checkpoint", force=True))
            if kind_of(path) and not (force or resume) and Folder(path, "checkpoint").meta["position"]:
                raise OutputError(f"{path}: an unfinished run; go on with --resume, or drop it with --force")
            stack.enter_context(claim(out, "model", force or resume))
        kind.wait()
        if resume and kind_of(path):
            run = _resumed(corpus, choices, threads, kind, path)
        elif resume:
            if _already_trained(out, corpus, choices):
                return threads
            raise InputError(f"{path}: no checkpoint here; check --out, or train without --resume")
        else:
            if base:
                run = _continued(corpus, choices, threads, kind, base)
            else:
                run = _Run(
                    kind(corpus, resolve(settings, corpus.counts), thread_count(threads)), corpus, threads
                )
            if kind.leads():
                run.save_checkpoint(checkpoint)
        try:
            _work(run, model, checkpoint, checkpoint_every, progress)
        except DivergedError:
            if kind.leads():
                checkpoint.remove()
            raise
    return run.threads
