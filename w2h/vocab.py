"""The first stage: text in, a corpus folder out."""

from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

from w2h.corpus.hearst import CONTENT, NOUN, VERB, Miner, tag_units
from w2h.corpus.language import Language, lemma, load_language
from w2h.corpus.lexicon import Lexicon, format_vocabulary
from w2h.corpus.mentions import MAX_VOCABULARY, Quotes
from w2h.corpus.phrases import MAX_TERM, Units
from w2h.corpus.scanner import LINE_END, TOO_LONG, Spool
from w2h.corpus.stored import END_OF_LINE, Corpus, fingerprint, growing_tokens
from w2h.corpus.tokenizer import TOKENIZERS, normalise, split
from w2h.errors import InputError, check_choice, check_range
from w2h.files.documents import StrPath, Texts, open_input, unwrapped
from w2h.files.outputs import Draft, claim
from w2h.machine import thread_count
from w2h.native.jit import jit
from w2h.settings import CORPUS, EXAMPLES, MIN_COUNT, Callback, Progress, silent

_DROPPED = -2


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
    terms: Iterable[str], language: Language | None, units: Units
) -> Iterator[tuple[list[str], str]]:
    """Each way in which a term may be written in the corpus, as tokens, with its name."""
    plurals: dict[str, list[str]] = {}
    if language and language.code:
        for name, unit in units.index.items():
            if units.is_word[unit] and language.may_be_plural(name):
                plurals.setdefault(lemma(name, language.code), []).append(name)
    for term in terms:
        name = normalise(term, units.tokenizer)
        for tokens in (split(term, units.tokenizer, symbols=True), name.split()):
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
            tags, _, _ = tag_units(units, language, np.flatnonzero(units.counts >= min_count))
            first, last = tags & (CONTENT | VERB) == CONTENT, tags & NOUN > 0
        found = units.collocations(first, last, max(min_count, MIN_COUNT))
        units.keep_together((phrase.split(), phrase) for phrase in found)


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


def _write(
    draft: Draft, units: Units, chosen: np.ndarray, language: Language | None, examples: int
) -> Lexicon:
    """Write the tokens and the quoted sentences, and return the rest."""
    names = list(units.index)
    rows = np.full(len(names), _DROPPED, np.int32)
    rows[chosen], rows[LINE_END] = np.arange(len(chosen)), END_OF_LINE
    counts, miner, last = units.counts[chosen], None, END_OF_LINE
    vocabulary = format_vocabulary([names[unit] for unit in chosen.tolist()], counts)
    lexicon = Lexicon(vocabulary, counts, units.tokenizer, language.describe() if language else None)
    if language:
        tags, lemmas, noun_shares = tag_units(units, language, chosen)
        pooled = np.where(rows[lemmas] >= 0, rows[lemmas], rows)
        miner = Miner(units, language, tags, pooled, examples)
    with (
        growing_tokens(draft) as append,
        Quotes.growing_text(draft) if miner else nullcontext(append) as quote,
    ):
        for passage in units:
            append(tokens := _encode(passage.units, rows, last))
            last = int(tokens[-1]) if len(tokens) else last
            if miner:
                quote(miner.read(passage))
    if miner:
        lexicon.mined, lexicon.quotes = miner.parts(pooled[chosen], noun_shares[chosen])
    return lexicon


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
    source = open_input(texts, encoding, text_field)
    streams = list(map(unwrapped, source.streams)) if unwrap else source.streams
    tokenizer = tokenizer or ("whitespace" if source.tokenised else "words")
    check_choice("--tokenizer", tokenizer, TOKENIZERS)
    language = None if patterns in (None, "none") else load_language(patterns)
    wanted = []
    if terms is not None:
        from w2h.files.tables import read_terms

        wanted = read_terms(terms)
    read = 0

    def advance(chars: int) -> None:
        nonlocal read
        read += chars
        progress(Progress("reading", read))

    inputs = [*source.files, terms, None if patterns in ("en", "none") else patterns]
    with claim(Path(out), "corpus", force, inputs) as output, output.draft() as draft:
        with TemporaryFile(dir=draft.path) as file:
            spool = Spool(file, tokenizer)
            spool.fill(streams, thread_count(threads), advance)
            progress(Progress("encoding and mining" if language else "encoding"))
            units = Units(spool, tokenizer)
            if wanted:
                units.keep_together(_term_forms(wanted, language, units))
            if phrases:
                _find_phrases(units, language, min_count)
            names = {term: normalise(term, tokenizer) for term in wanted}
            chosen = _choose(units, min_count, max_vocab, list(names.values()))
            if len(chosen) < 2:
                if not units.words:
                    raise InputError(f"{source.name}: no words found; give a file with text in it")
                raise InputError(
                    f"{source.name}: fewer than two words occur {min_count} times; "
                    "give more text, or lower --min-count"
                )
            _write(draft, units, chosen, language, examples).add_to(draft)
        draft.meta |= {
            "min_count": min_count,
            "words_read": units.words,
            "too_long": int(units.counts[TOO_LONG]),
            "absent_terms": [term for term, name in names.items() if not units.occurs(name)],
            "fingerprint": fingerprint(draft),
        }
    return Corpus(out)
