"""The first stage: text in, a corpus folder out. Also word2vec's subsampling and noise tables."""

from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
import xxhash

from w2h import text
from w2h.corpus import END_OF_LINE, MAX_VOCABULARY, Corpus, format_vocabulary
from w2h.errors import InputError, check_choice, check_range
from w2h.folders import Draft, claim
from w2h.jit import jit
from w2h.language import Language, lemma, load_language
from w2h.patterns import CONTENT, NOUN, VERB, Miner, word_kinds
from w2h.scanner import LINE_END, TOO_LONG, Spool
from w2h.settings import CORPUS, EXAMPLES, MIN_COUNT, Callback, Progress, silent, thread_count
from w2h.sources import StrPath, Texts, describe, streams, unwrapped
from w2h.units import MAX_TERM, Units

NOISE_POWER = 0.75
_DROPPED = -2


def keep_probabilities(counts: np.ndarray, sample: float) -> np.ndarray:
    """The chance that a token survives subsampling. A `sample` of 0 keeps them all."""
    ratio = sample * counts.sum() / np.maximum(counts, 1) if sample else np.ones(len(counts))
    return np.minimum(1, np.sqrt(ratio) + ratio)


def noise_probabilities(counts: np.ndarray) -> np.ndarray:
    weights = counts**NOISE_POWER
    return weights / weights.sum()


def out_of_2_32(probabilities: np.ndarray) -> np.ndarray:
    """Thresholds that a random uint32 is at or below with these probabilities."""
    return (np.clip(probabilities, 0, 1) * (2**32 - 1)).astype(np.uint32)


def alias_table(probabilities: np.ndarray) -> np.ndarray:
    """Walker's table, by Vose's method: a uniform row gives itself below its threshold, else its alias."""
    mass = (probabilities * len(probabilities)).tolist()
    alias = list(range(len(mass)))
    small, large = [i for i, m in enumerate(mass) if m < 1], [i for i, m in enumerate(mass) if m >= 1]
    while small and large:
        short = small.pop()
        alias[short] = donor = large[-1]
        mass[donor] -= 1 - mass[short]
        if mass[donor] < 1:
            small.append(large.pop())
    return np.stack([out_of_2_32(np.array(mass)), np.array(alias, np.uint32)], axis=1)


@jit
def _encode(units: np.ndarray, rows: np.ndarray, last: int) -> np.ndarray:
    """The units' rows, less unknown words and the line ends that follow another. `last` came before."""
    tokens, size = np.empty(len(units), np.int32), 0
    for unit in units:
        row = tokens[size] = rows[unit]
        kept = (row >= 0) | (row == END_OF_LINE) & (last >= 0)
        size += kept
        last = row if kept else last
    return tokens[:size]


def _term_forms(
    terms: Iterable[str], tokenizer: str, language: Language | None, units: Units
) -> Iterator[tuple[list[str], str]]:
    """Each way in which a term may be written in the corpus, as tokens, with its name."""
    plurals: dict[str, list[str]] = {}
    if language and language.code:
        for name, unit in units.index.items():
            if units.is_word[unit] and language.may_be_plural(name):
                plurals.setdefault(lemma(name, language.code), []).append(name)
    for term in terms:
        name = text.normalise(term, tokenizer)
        for tokens in (text.split(term, tokenizer, symbols=True), name.split()):
            if len(tokens) > MAX_TERM:
                raise InputError(
                    f"the term {term!r:.60} has over {MAX_TERM} words; put one term on each line"
                )
            if tokens:
                yield tokens, name
                for plural in plurals.get(tokens[-1], []):
                    yield [*tokens[:-1], plural], name


def _find_phrases(units: Units, language: Language | None, min_count: int) -> None:
    """Join collocations, twice over, so that a phrase may have up to four words."""
    for _ in range(2):
        first = last = units.is_word
        if language:
            kinds, _, _ = word_kinds(units, language, np.flatnonzero(units.counts >= min_count))
            first, last = kinds & (CONTENT | VERB) == CONTENT, kinds & NOUN > 0
        units.keep_together(
            (p.split(), p) for p in units.collocations(first, last, max(min_count, MIN_COUNT))
        )


def _choose(units: Units, min_count: int, max_vocab: int | None, terms: list[str]) -> np.ndarray:
    """The vocabulary's units: most frequent first, and alphabetical within a count."""
    names, counts = list(units.index), units.counts

    def ranked(chosen: Iterable[int]) -> np.ndarray:
        alphabetical = np.array(sorted(chosen, key=names.__getitem__), np.int64)
        return alphabetical[np.argsort(-counts[alphabetical], kind="stable")]

    chosen = ranked(np.flatnonzero(units.is_word & (counts >= min_count)).tolist())[:max_vocab]
    if terms:
        chosen = ranked({units.index[term] for term in terms if units.occurs(term)} | set(chosen.tolist()))
    if len(chosen) > MAX_VOCABULARY:
        raise InputError(f"the vocabulary would pass {MAX_VOCABULARY:,} words; set --max-vocab")
    return chosen


def _write(draft: Draft, units: Units, chosen: np.ndarray, language: Language | None, examples: int) -> None:
    names = list(units.index)
    rows = np.full(len(names), _DROPPED, np.int32)
    rows[chosen], rows[LINE_END] = np.arange(len(chosen)), END_OF_LINE
    draft.add_vocabulary(format_vocabulary([names[unit] for unit in chosen.tolist()], units.counts[chosen]))
    draft.add({"counts": units.counts[chosen]})
    miner = None
    if language:
        kinds, lemmas, nouns = word_kinds(units, language, chosen)
        pooled = np.where(rows[lemmas] >= 0, rows[lemmas], rows)
        draft.add({"lemmas": pooled[chosen], "nouns": nouns[chosen]})
        miner = Miner(units, language, kinds, pooled, examples)
    last = END_OF_LINE
    with (
        draft.growing("tokens", np.int32) as append,
        draft.growing("sentences", np.uint8) if miner else nullcontext(append) as quote,
    ):
        for passage in units:
            append(tokens := _encode(passage.units, rows, last))
            last = int(tokens[-1]) if len(tokens) else last
            if miner:
                quote(miner.read(passage))
    draft.add(miner.arrays() if miner else {})


def build_vocab(
    texts: Texts,
    out: StrPath = CORPUS,
    *,
    min_count: int = MIN_COUNT,
    max_vocab: int | None = None,
    tokenizer: str | None = None,
    terms: StrPath | Iterable[str] | None = None,
    phrases: bool = False,
    patterns: StrPath | None = "en",
    examples: int = EXAMPLES,
    encoding: str | None = None,
    text_field: str = "text",
    unwrap: bool = False,
    threads: int | None = None,
    force: bool = False,
    progress: Callback = silent,
) -> Corpus:
    """Count, encode and mine text, reading it once.

    `texts` is a path, several paths, or any iterable of lines or of token lists. The tokeniser is
    `whitespace` for token lists and `words` otherwise. `terms` is a file or the terms themselves.
    """
    check_range("--min-count", min_count, 1)
    check_range("--max-vocab", 2 if max_vocab is None else max_vocab, 2, MAX_VOCABULARY)
    check_range("--examples", examples, 0, 100)
    sources, tokenised = streams(texts, encoding, text_field)
    sources = list(map(unwrapped, sources)) if unwrap else sources
    tokenizer = tokenizer or ("whitespace" if tokenised else "words")
    check_choice("--tokenizer", tokenizer, text.TOKENIZERS)
    language = None if patterns in (None, "none") else load_language(patterns)
    wanted = []
    if terms is not None:
        from w2h.tables import read_terms

        wanted = read_terms(terms)
    read = 0

    def advance(chars: int) -> None:
        nonlocal read
        read += chars
        progress(Progress("reading", read))

    with claim(Path(out), "corpus", force) as output, output.draft() as draft:
        with TemporaryFile(dir=draft.path) as file:
            spool = Spool(file, tokenizer)
            spool.fill(sources, thread_count(threads), advance)
            progress(Progress("encoding and mining" if language else "encoding"))
            units = Units(spool, tokenizer)
            if wanted:
                units.keep_together(_term_forms(wanted, tokenizer, language, units))
            if phrases:
                _find_phrases(units, language, min_count)
            names = {term: text.normalise(term, tokenizer) for term in wanted}
            chosen = _choose(units, min_count, max_vocab, list(names.values()))
            if len(chosen) < 2:
                source = describe(texts)
                if not units.words:
                    raise InputError(f"{source}: no words found; give a file with text in it")
                raise InputError(
                    f"{source}: fewer than two words occur {min_count} times; "
                    "give more text, or lower --min-count"
                )
            _write(draft, units, chosen, language, examples)
        draft.meta = {
            "tokenizer": tokenizer,
            "min_count": min_count,
            "words_read": units.words,
            "too_long": int(units.counts[TOO_LONG]),
            "absent_terms": [term for term, name in names.items() if not units.occurs(name)],
            "language": language and language.describe(),
            "fingerprint": xxhash.xxh3_64_hexdigest(
                (draft.files["vocab.txt"] + draft.files["tokens.npy"]).encode()
            ),
        }
    return Corpus(out)
