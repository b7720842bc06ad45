"""Nouns from the WordNet 3.0 database files, as Debian's wordnet-base installs them."""

from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

FOLDER = Path("/usr/share/wordnet")


def _records(name):
    return [line.split() for line in (FOLDER / name).read_text().splitlines() if not line.startswith(" ")]


# By synset. A name has classes in place of parents.
words, parents, classes, parts, glosses = {}, {}, {}, {}, {}
for _fields in _records("data.noun"):
    _synset, _end = _fields[0], 4 + 2 * int(_fields[3], 16)
    words[_synset] = [word.replace("_", " ") for word in _fields[4:_end:2]]
    _pointers = [_fields[_end + 1 + 4 * k : _end + 3 + 4 * k] for k in range(int(_fields[_end]))]
    parents[_synset] = [target for symbol, target in _pointers if symbol == "@"]
    classes[_synset] = [target for symbol, target in _pointers if symbol == "@i"]
    glosses[_synset] = " ".join(_fields[_fields.index("|") + 1 :]).partition('; "')[0]
    parts[_synset] = [target for symbol, target in _pointers if symbol in ("%p", "%s", "%m")]

children, wholes = defaultdict(list), defaultdict(list)
for _forward, _backward in [(parents, children), (parts, wholes)]:
    for _synset, _targets in _forward.items():
        for _target in _targets:
            _backward[_target].append(_synset)

# By word: its synsets, the commonest first.
senses = {fields[0].replace("_", " "): fields[-int(fields[2]) :] for fields in _records("index.noun")}


@cache
def ancestors(synset):
    """Each synset above this one, with its distance."""
    found = {}
    for parent in parents[synset]:
        for above, distance in {parent: 0, **ancestors(parent)}.items():
            found[above] = min(found.get(above, 99), distance + 1)
    return found


@cache
def not_nouns():
    """Adjectives, verbs and adverbs that have no sense as a noun."""
    others = {fields[0] for part in ("adj", "verb", "adv") for fields in _records(f"index.{part}")}
    return others - set(senses)


def plain_nouns():
    """Words that mostly mean their first noun sense: by WordNet's tagged uses, or for want of rivals."""
    lead, tagged = Counter(), Counter()
    for key, number, count in _records("cntlist.rev"):
        word, _, sense = key.partition("%")
        tagged[word] += int(count)
        lead[word] += int(count) * (1 if sense[0] == "1" and number == "1" else -1)
    adjectives = {fields[0] for fields in _records("index.adj")}
    return {
        word
        for word, synsets in senses.items()
        if (lead[word] > 0 if tagged[word] > 2 else len(synsets) <= 2 and word not in adjectives)
    }
