"""`w2h demo`: every stage on generated text."""

from pathlib import Path

import w2h
from w2h.cli import console
from w2h.cli.console import emit
from w2h.cli.generated import World
from w2h.io.outputs import new_file
from w2h.settings import WEAK
from w2h.training.precompiling import compiling_meanwhile

_LINES = 60_000
_TEXT = "generated-text.txt"  # its presence marks a folder as the demo's own

_NEXT = """
That text was generated, so these figures say nothing about real language. On real text, such as a
Wikipedia dump that wikiextractor has turned into JSON Lines, or a folder of your own documents:

    w2h build-vocab CORPUS...
    w2h train
    w2h evaluate --dataset weeds
    w2h hypernyms cat"""


def _write_inputs(world: World, out: Path) -> None:
    with new_file(out / _TEXT, force=True) as file:
        file.write("\n".join([*world.lines(_LINES), ""]).encode())
    with new_file(out / "generated.tsv", force=True) as file:
        rows = [("hyponym", "hypernym", "label", "relation"), *world.pairs()]
        file.write("".join("\t".join(map(str, row)) + "\n" for row in rows).encode())


def run_demo(out: Path) -> None:
    is_in_use = out.is_file() or any(out.glob("[!.]*"))
    if is_in_use and not (out / _TEXT).exists():
        raise w2h.OutputError(f"{out}: exists and is not the demo's folder; choose another --out")
    world = World()
    emit(f"Generating {_LINES:,} sentences about {len(world.words)} real words, in {out}.")
    with console.progress_bar() as progress:
        with compiling_meanwhile():
            _write_inputs(world, out)
            corpus = w2h.build_vocab(out / _TEXT, out / "corpus", force=True, progress=progress)
        model = w2h.train_model(corpus, out / "model", sample=1e-3, force=True, progress=progress)
    emit("\n" + console.format_report(model.evaluate(out / "generated.tsv")))
    emit("\nHypernyms of some words that never stood in a pattern:")
    answers = []
    for word in world.unstated[::4]:
        likely = [match.word for match in model.hypernyms(word, 2) if match.score >= WEAK]
        answers.append([word, ", ".join(likely) or "(only weak guesses)"])
    emit(console.columns(answers))
    model.report(out / "report.html", out / "generated.tsv", model.taxonomy(world.words), force=True)
    emit(f"\nOpen {out / 'report.html'} to browse the model, or query it with --model {model.path}.")
    emit(_NEXT)
