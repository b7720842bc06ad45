"""Spanish, German, French and Italian: mining, search and placement, with no option but the corpus.

    python benchmarks/languages.py WORK FOLDER [--sample]

FOLDER holds es.txt.xz and the like, and their gold. --sample prints 100 random pairs of those that were
mined twice or more, for labelling.
"""

import argparse
import random
from pathlib import Path

import numpy as np
from common import table
from taxonomy import extending

import w2h
from w2h.corpus.mentions import pack_pairs, unpack_pairs
from w2h.corpus.tally import summed

SETS = {
    "es": ("1C.spanish.training.data.txt", "science_eurovoc_es.taxo"),
    "de": ("openthesaurus.training.data.txt", "science_eurovoc_de.taxo"),
    "fr": (None, "wordnet_disease_fr.taxo"),
    "it": (None, "wordnet_disease_it.taxo"),
}
SEEDS, DRAWS = (1, 2, 3), range(30)


def repeated(corpus):
    mentions = corpus.lexicon.mined.mentions()
    pairs, times = summed(pack_pairs(*mentions[:2]), mentions.times)
    return [(corpus.words[a], corpus.words[b]) for a, b in zip(*unpack_pairs(pairs[times > 1]), strict=True)]


def search(model, queries):
    """MRR on the concepts."""
    report = model.evaluate(queries, ["calibrated"]).query("metric == 'mrr' and scorer == 'calibrated'")
    concepts = report[report.protocol.str.endswith("concept")]
    return (concepts if len(concepts) else report).value.iloc[0]


def without_text(work, code):
    """A model that knows its language, and no word of it."""
    corpus = w2h.build_vocab(["qqq zzz"] * 9, work / "blank", patterns=code, force=True)
    return w2h.train_model(corpus, work / "blank-model", dim=2, sample=0, force=True)


def rows(work, folder, seeds=SEEDS, sample=False):
    for code, (queries, hierarchy) in SETS.items():
        corpus = w2h.build_vocab(next(folder.rglob(f"{code}.txt.xz")), work / code, force=True)
        gold, found = w2h.read_taxonomy(next(folder.rglob(hierarchy)), code, ordered=True), []
        if sample:
            print(
                code, "; ".join(map(" > ".join, random.Random(2).sample(repeated(corpus), 100))), flush=True
            )
        for seed in seeds:
            model = w2h.train_model(corpus, work / f"{code}-model", seed=seed, force=True)
            mrr = search(model, next(folder.rglob(queries))) if queries else np.nan
            found.append([mrr, *extending(model, gold, None, DRAWS[seed - 1 :: len(seeds)])])
        figures = [*np.mean(found, axis=0), *extending(without_text(work, code), gold, None, DRAWS)]
        counts = f"{corpus.lexicon.mined_pairs:,}", f"{len(repeated(corpus)):,}"
        yield corpus.lexicon.language_code, *counts, *(f"{v:.3f}".replace("nan", "") for v in figures)


def main(work, folder, sample=False):
    header = ["language", "pairs", "twice or more", "search MRR", "extending: first", "top five"]
    table([*header, "with no text: first", "top five"], rows(work, folder, sample=sample))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sample", action="store_true")
    main(**vars(parser.parse_args()))
