"""One MPI job: its speed, its traffic and the accuracy of its model, under a choice of merge rule.

mpiexec -n 2 python benchmarks/cluster.py CORPUS_FOLDER OUT [--rule scaled|sum|mean] [--epochs N]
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


corpus, name = w2h.Corpus(args.corpus), f"{mpi.WORLD.size} ranks, {args.rule}"
try:
    train(corpus, args.out, {"epochs": args.epochs} if args.epochs else {}, Options(1, force=True), Measured)
except w2h.DivergedError as error:
    sys.exit(f"{name}: {error}" if Measured.leads() else 1)
if Measured.leads():
    model = w2h.load(args.out)
    words = model.arrays.meta["settings"]["epochs"] * corpus.counts.sum()
    raw, loss = w2h.load(args.out, raw=True), model.arrays["losses"][-1]
    print(
        f"{name}: {words / Measured.seconds / 1e6:.2f}M words a second, final loss {loss[0] / loss[1]:.4f}, "
        f"{Measured.sent / Measured.rounds / 1e6:.1f} MB a merge over {Measured.rounds} rounds, "
        "wordnet accuracy "
        + ", raw ".join(f"{figures(one, 'wordnet')['wordnet', 'accuracy']:.1f}" for one in (model, raw))
    )
