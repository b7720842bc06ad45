"""Derive data/wordnet.tsv, the development set, from WordNet and the counts of a corpus.

    W2H_DATA=FOLDER python benchmarks/make_wordnet.py w2h-out/corpus

Every band of the ratio between a pair's two counts holds as many positives as negatives, so word
frequency says nothing about the label. No pair of any file in W2H_DATA is used, in either order.
"""

import json
import math
import os
import random
import sys
from collections import Counter, defaultdict
from itertools import permutations
from pathlib import Path

import wordnet as wn

from w2h.corpus.stored import Corpus

MIN_COUNT = 60
MAX_DISTANCE = 4
MAX_USES = 20  # of a word in each role and relation, so that a few hypernyms cannot dominate
# log2(second word's count / first word's count): positives wanted.
BANDS = {(-5, -2.5): 240, (-2.5, -1): 360, (-1, 0): 600, (0, 1): 600, (1, 2.5): 480, (2.5, 5): 720}


def benchmark_pairs(folder):
    pairs = [row[:2] for row in json.loads((folder / "BLESS_ent-pairs.json").read_text())]

    def rows(path):
        return [line.split("\t") for line in path.read_text().lower().splitlines()]

    for path in [*folder.glob("*.tsv"), folder / "simlex999.txt"]:
        pairs += [row[:2] for row in rows(path)]
    for path in folder.glob("*.taxo"):
        pairs += [row[1:3] for row in rows(path)]
    queries, answers = (rows(folder / f"1A.english.training.{part}.txt") for part in ("data", "gold"))
    pairs += [[query[0], word] for query, gold in zip(queries, answers, strict=True) for word in gold]
    return {frozenset(pair) for pair in pairs}


def main():
    corpus, rng = Corpus(sys.argv[1]), random.Random(0)
    counts = dict(zip(corpus.words, corpus.counts.tolist(), strict=True))
    function_words = set(corpus.folder.meta["language"]["function_words"])
    lemmas = {corpus.words[row] for row in corpus.folder["lemmas"]}
    named = defaultdict(list)  # by synset: the words whose first sense it is
    for word in sorted((wn.plain_nouns() & lemmas) - function_words):
        common = word in wn.words[wn.senses[word][0]]  # a name has a capital there
        if common and word.isalpha() and len(word) > 2 and counts[word] >= MIN_COUNT:
            named[wn.senses[word][0]].append(word)
    named = dict(named)

    def pairs(links):
        return sorted({(a, b) for s, t in links for a in named.get(s, []) for b in named.get(t, [])})

    def above(synset, limit):
        return [other for other, distance in wn.ancestors(synset).items() if distance <= limit]

    def is_a(first, second):
        return any(t == s or t in wn.ancestors(s) for s in wn.senses[first] for t in wn.senses[second])

    children = defaultdict(list)
    for synset in named:
        for parent in wn.parents[synset]:
            children[parent].append(synset)
    positives = pairs((s, t) for s in named for t in above(s, MAX_DISTANCE))
    wholes = [(part, s) for s in named for owner in [s, *above(s, 1)] for part in wn.parts[owner]]
    candidates = {
        "hypernym": positives,
        "reversed": [(b, a) for a, b in positives],
        "sibling": pairs(link for family in children.values() for link in permutations(family, 2)),
        "part": pairs(wholes + [(b, a) for a, b in wholes]),
        "random": pairs(rng.sample(sorted(named), 2) for _ in range(20_000)),
    }
    barred, rows = benchmark_pairs(Path(os.environ["W2H_DATA"])), []
    for relation, found in candidates.items():
        room = {band: wanted // (1 if relation == "hypernym" else 4) for band, wanted in BANDS.items()}
        uses = Counter()
        for a, b in rng.sample(found, len(found)):
            ratio = math.log2(counts[b] / counts[a])
            band = next((band for band in room if band[0] <= ratio < band[1] and room[band]), None)
            doubtful = relation != "hypernym" and (is_a(a, b) or (relation != "reversed" and is_a(b, a)))
            if band and not doubtful and {a, b} not in barred and max(uses[0, a], uses[1, b]) < MAX_USES:
                room[band] -= 1
                uses.update([(0, a), (1, b)])
                rows.append(f"{a}\t{b}\t{int(relation == 'hypernym')}\t{relation}\n")
        if any(room.values()):
            sys.exit(f"too few {relation} pairs; these bands lack some: {room}")
    target = Path(__file__).parent.parent / "data" / "wordnet.tsv"
    target.write_text("hyponym\thypernym\tlabel\trelation\n" + "".join(sorted(rows)))


if __name__ == "__main__":
    main()
