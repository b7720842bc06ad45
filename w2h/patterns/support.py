"""Telling the user whether a corpus has enough pattern matches for its scores to be trusted."""

import numpy as np

from w2h.corpus.lexicon import Lexicon
from w2h.corpus.mentions import pack_pairs
from w2h.corpus.tally import summed

# How many pairs must be stated more than once.
_ENOUGH_FOR_COMMON_TERMS = 1000
_ENOUGH = 10_000

_ADVICE = "More text would help, above all text that defines things: glossaries, manuals, encyclopaedias."


def describe_support(lexicon: Lexicon) -> str:
    """Return a message that counts the mined pairs, with advice if they are few."""
    if not lexicon.mined:
        return "No patterns were mined, so there is no evidence for search or for taxonomies."
    mentions = lexicon.mined.mentions()
    _, pair_counts = summed(pack_pairs(mentions.hyponym, mentions.hypernym), mentions.times)
    repeated = int(np.count_nonzero(pair_counts > 1))
    summary = (
        f'The text states {lexicon.mined_pairs:,} pairs in patterns such as "X and other Y", '
        f"{repeated:,} of them more than once."
    )
    if repeated < _ENOUGH_FOR_COMMON_TERMS:
        return (
            f"{summary} That is too little to trust any pair's score. {_ADVICE} "
            "So would starting from a larger model, with train `base=`."
        )
    if repeated < _ENOUGH:
        return f"{summary} Expect good answers only for common terms. {_ADVICE}"
    return summary
