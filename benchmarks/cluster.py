"""One MPI job: its speed, its traffic and the accuracy of its model, under a choice of merge rule.

mpiexec -n 2 python benchmarks/cluster.py CORPUS_FOLDER OUT [--rule scaled|sum|mean] [--epochs N]

It prints the ranks, the rule, the last loss, `wordnet` accuracy, million words a second, and MB a merge.
"""

import argparse
import sys
import time
from pathlib import Path

from common import figures

import w2h
from w2h.train import Options, train
from w2h.training import mpi

RULES = {
    "scaled": mpi.ClusterTrainer.combine,
    "sum": mpi.total,
    "mean": lambda change: mpi.total(change) / mpi.WORLD.size,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("corpus", type=Path)
parser.add_argument("out", type=Path)
parser.add_argument("--rule", choices=RULES, default="scaled")
parser.add_argument("--epochs", type=int)
args = parser.parse_args()


class Measured(mpi.ClusterTrainer):
    combine = staticmethod(RULES[args.rule])
    rounds = sent = seconds = 0

    def merge(self, rows):
        Measured.sent += sum(array[:rows].nbytes for array in self._shared())
        super().merge(rows)

    def step(self):
        began = time.perf_counter()
        loss = super().step()
        Measured.rounds, Measured.seconds = self.rounds + 1, self.seconds + time.perf_counter() - began
        return loss


corpus, name = w2h.Corpus(args.corpus), f"{mpi.WORLD.size} | {args.rule}"
try:
    train(corpus, args.out, {"epochs": args.epochs} if args.epochs else {}, Options(1, force=True), Measured)
except w2h.DivergedError:
    if Measured.leads():
        print(f"| {name} | diverges | | | |")
    sys.exit()
if Measured.leads():
    model = w2h.load(args.out)
    words, loss = model.arrays.meta["settings"]["epochs"] * corpus.counts.sum(), model.arrays["losses"][-1]
    accuracy, sent = figures(model, "wordnet")["wordnet", "accuracy"], Measured.sent / Measured.rounds / 1e6
    speed = words / Measured.seconds / 1e6
    print(f"| {name} | {loss[0] / loss[1]:.3f} | {accuracy:.1f} | {speed:.1f} | {sent:.1f} |")
