"""From text to a fitted model at the defaults, beside gensim and beside an earlier revision of w2h.

    W2H_DATA=FOLDER python benchmarks/pipeline.py WORK SMALL_CORPUS OTHER_FILES... [--against REVISION]

Everything runs as whole processes on 2 threads, after a run that compiles. The full corpus is all the files.
gensim is given the text already tokenised. The first seed of each is timed, and all the seeds are scored.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from statistics import median

import numpy as np
from common import W2H, figures, first_words, machine, measured, table, write_tokenised

import w2h

ROOT = Path(__file__).resolve().parent.parent
GENSIM = "import gensim, sys; gensim.models.Word2Vec(corpus_file=sys.argv[1], workers=2)"
EQUAL = "window=5, negative=5, sample=1e-3"
# Each prints the words that it trains in a second, without reading, compiling or saving.
KERNEL = f"""import sys, time, w2h
marks = []
w2h.train_model(sys.argv[1], sys.argv[2], arch=sys.argv[3], {EQUAL}, epochs=4, threads=2, fit=False,
    force=True, progress=lambda p: p.stage == "training" and marks.append((p.done, time.perf_counter())))
print(marks[-1][0] / (marks[-1][1] - marks[0][1]))"""
GENSIM_KERNEL = f"""import sys, time, gensim
model = gensim.models.Word2Vec(vector_size=200, sg=sys.argv[3] == "skipgram", {EQUAL}, workers=2)
model.build_vocab(corpus_file=sys.argv[1])
began = time.perf_counter()
model.train(corpus_file=sys.argv[1], total_words=model.corpus_total_words, epochs=1)
print(model.corpus_total_words / (time.perf_counter() - began))"""


def reciprocal_rank(model, scorer="combined"):
    """The mean over every concept of SemEval-2018 task 9's 1A training set, in the top 15."""
    parts = (Path(os.environ["W2H_DATA"], f"1A.english.training.{part}.txt") for part in ("data", "gold"))
    queries, answers = ([line.split("\t") for line in p.read_text().lower().splitlines()] for p in parts)
    ranks = []
    for (word, sort), gold in zip(queries, answers, strict=True):
        if sort == "concept":
            found = model.hypernyms(word, 15, scorer) if model.lexicon.find(word)[0] >= 0 else []
            ranks.append(next((1 / k for k, match in enumerate(found, 1) if match.word.lower() in gold), 0))
    return np.mean(ranks)


class Bench:
    def __init__(self, args):
        self.args, self.work = args, args.work.resolve()
        self.texts = {"small": args.files[:1], "full": sorted(args.files)}
        self.versions = {"now": (ROOT, args.seeds)}
        if args.against:
            (source := self.work / "source").mkdir(parents=True, exist_ok=True)
            archive = subprocess.run(
                ["git", "archive", args.against], cwd=ROOT, capture_output=True, check=True
            )
            subprocess.run(["tar", "-x", "-C", source], input=archive.stdout, check=True)
            self.versions[args.against] = source, args.earlier_seeds
        self.work.mkdir(parents=True, exist_ok=True)
        self.sample = self.work / "sample.txt"
        self.sample.write_text("\n".join(first_words(args.files[0], 2_000_000)), "utf-8")

    def options(self, version):
        return {"cwd": self.work, "env": os.environ | {"PYTHONPATH": str(self.versions[version][0])}}

    def build(self, version, size, files):
        files = [path.resolve() for path in files]
        command = ["build-vocab", *files, "--out", f"{version}-{size}", "--threads", 2, "--force"]
        return measured(*W2H, *command, **self.options(version))

    def train(self, version, size, seed, *more):
        command = [
            "train",
            "--corpus",
            f"{version}-{size}",
            "--out",
            f"{version}-{size}-{seed}",
            "--seed",
            seed,
        ]
        return measured(*W2H, *command, "--threads", 2, "--force", *more, **self.options(version))

    def times(self):
        def rows():
            for version in self.versions:
                self.build(version, "sample", [self.sample]), self.train(version, "sample", 1, "--epochs", 1)
            for size, files in self.texts.items():
                for version in self.versions:
                    build, train = self.build(version, size, files), self.train(version, size, 1)
                    yield (
                        size,
                        version,
                        build[0],
                        train[0],
                        build[0] + train[0],
                        round(max(build[1], train[1])),
                    )
                if self.args.against:
                    plain = w2h.build_vocab(files, self.work / "plain", patterns=None, force=True)
                    text = write_tokenised(plain, self.work / "tokens.txt")
                    seconds, memory = measured(sys.executable, "-c", GENSIM, text)
                    yield size, "gensim", None, None, seconds, round(memory)

        table(["corpus", "tool", "build-vocab", "train", "seconds in all", "peak MB"], rows())

    def kernel(self):
        corpus = w2h.build_vocab(self.sample, self.work / "plain", patterns=None, force=True)
        text = write_tokenised(corpus, self.work / "tokens.txt")

        def speed(script, source, arch, **options):
            command = [sys.executable, "-c", script, source, self.work / "scratch", arch]
            return float(subprocess.run(command, capture_output=True, check=True, **options).stdout)

        def rows():
            for version in self.versions:
                command = ["build-vocab", text, "--tokenizer", "whitespace", "--patterns", "none", "--force"]
                measured(*W2H, *command, "--out", f"{version}-plain", **self.options(version))
            for arch in ("skipgram", "cbow"):
                turns = [
                    [speed(GENSIM_KERNEL, text, arch)]
                    + [speed(KERNEL, f"{v}-plain", arch, **self.options(v)) for v in self.versions]
                    for _ in range(3)
                ]
                for k, name in enumerate(["gensim", *self.versions]):
                    yield (
                        arch,
                        name,
                        round(median(t[k] for t in turns) / 1000),
                        median(t[k] / t[0] for t in turns),
                    )

        table(["model", "tool", "thousand words a second", "times gensim"], rows())

    def quality(self):
        def scores(version, size, seed):
            if not (path := self.work / f"{version}-{size}-{seed}").exists():
                self.train(version, size, seed)
            model = w2h.load(path)
            found = [figures(model, ["wordnet", "weeds"], scorer) for scorer in ("entail", "combined")]
            return [one[name, "accuracy"] for name in ("wordnet", "weeds") for one in found] + [
                100 * reciprocal_rank(model)
            ]

        def rows():
            for size in self.texts:
                for version, (_, seeds) in self.versions.items():
                    stored = len(list(self.work.glob(f"{version}-{size}-?")))
                    found = np.array([scores(version, size, k + 1) for k in range(max(seeds, stored))])
                    cells = (f"{c.mean():.1f} ({c.min():.1f} to {c.max():.1f})" for c in found.T)
                    yield size, version, len(found), *cells

        names = [f"{name}, {scorer}" for name in ("wordnet", "weeds") for scorer in ("entail", "combined")]
        table(["corpus", "tool", "seeds", *names, "1A MRR × 100, combined"], rows())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--against", help="also run this git revision, and gensim")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--earlier-seeds", type=int, default=3)
    parser.add_argument("--only", nargs="+", default=["kernel", "times", "quality"])
    args = parser.parse_args()
    print(machine())
    bench = Bench(args)
    for section in args.only:
        getattr(bench, section)()
