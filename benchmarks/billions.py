"""A corpus of 2.2 billion tokens, made by repetition: exact counts, training past 2³¹, and flat memory.

    python benchmarks/billions.py WORK

It needs 20 GB of disk. The commonest word alone occurs over 2³¹ times, and two words occur only after
the 2³¹st token, so their rows move only if training gets there.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
from common import W2H, measured

import w2h

LINE, LINES, LAST = "a " * 990 + "b c d e f g h i j k\n", 2_200_000, 5000
WRITER = f"""import sys
for _ in range({{}} // 1000): sys.stdout.write({LINE!r} * 1000)
sys.stdout.write("y z\\n" * {LAST})"""

work = Path(sys.argv[1])
for lines in (LINES // 100, LINES):
    with subprocess.Popen([sys.executable, "-c", WRITER.format(lines)], stdout=subprocess.PIPE) as writer:
        build = measured(
            *W2H,
            "build-vocab",
            "-",
            "--patterns",
            "none",
            "--out",
            work / "corpus",
            "--force",
            stdin=writer.stdout,
        )
    corpus = w2h.Corpus(work / "corpus")
    expected = {"a": 990 * lines, **dict.fromkeys("bcdefghijk", lines), "y": LAST, "z": LAST}
    assert dict(zip(corpus.words, corpus.counts.tolist(), strict=True)) == expected
    options = ["--dim", 16, "--epochs", 1, "--no-fit", "--out", work / "model", "--force"]
    train = measured(*W2H, "train", "--corpus", corpus.path, *options)
    model = w2h.load(work / "model")
    assert np.ptp(model.stored.vectors.matrix[model.lexicon.row("z")]) > 0.05, (
        "the last words were not trained"
    )
    print(
        f"{corpus.counts.sum():,} tokens, exact counts; "
        f"build-vocab {build[0]:.0f} s in {build[1]:.0f} MB; train {train[0]:.0f} s in {train[1]:.0f} MB"
    )
