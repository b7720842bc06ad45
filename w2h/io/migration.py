"""Bringing a folder of an older format up to date as it is opened. No other module knows those formats.

Format 1 folders that 0.2.0 fitted again say that they are format 2, but still lack what format 1 lacked.
So each step goes by what the manifest has, not by its version. tests/stored/ keeps folders of each format.
"""

from typing import Any

import numpy as np

type Manifest = dict[str, Any]  # as JSON gives it

FORMAT_VERSION = 3

# Format 1 stored four fields of a language, and took the rest of its grammar from English.
_FORMAT_1_GRAMMAR = frozendict(
    links=["of", "the"],
    denials=["a-", "an-", "anti", "dis", "il", "im", "in-", "ir", "no", "non", "not", "pseudo", "semi", "un"],
    unknown_plurals={"(?<=...)ies$": "y", "(?<=...[^sui])s$": ""},
    possessive="'s",
    spellings={
        "(?<=.)[ao]e(?=..)|^oe": "e",
        "(?<=..)our(?=s?$|al|ed|ing|ite|hood)": "or",
        "(?<=..[iy])s(?=e$|ed$|er$|ing$|ation)": "z",
        "(?<=..[tb])re$": "er",
        "(?<=...)ogue$": "og",
        "sulph": "sulf",
    },
)
_POOLED_CORRECTION = "pooled-spread-for-count"


def migrate_arrays(arrays: dict[str, np.ndarray]) -> None:
    """Add the arrays that an older folder lacks, in place."""
    if "vote_words" in arrays and "vote_places" not in arrays:  # every row had lists of its own
        arrays["vote_places"] = np.arange(len(arrays["vote_words"]), dtype=np.int32)


def migrate(manifest: Manifest, checksum: str) -> None:
    """Fill in what an older manifest lacks, in place. `checksum` is that of the manifest as it was stored."""
    if manifest["format_version"] == 1:
        manifest.setdefault("checksum", checksum)  # it had none
    manifest.setdefault("symbols", False)  # no word could hold a dot, or end in a sign
    if "corpus_fingerprint" in manifest:
        manifest.setdefault("origins", [[manifest["corpus_fingerprint"], None]])  # the path was not kept
    if manifest.get("language"):
        manifest["language"] = dict(_FORMAT_1_GRAMMAR) | manifest["language"]
    if "correction" in manifest and manifest["correction"]["name"] != _POOLED_CORRECTION:
        manifest["correction"]["pools"] = False  # a word and its plural each had their own vector
