"""What the cells of a table's header mean, in the wordings that people and tools use."""

import re

from w2h.files.sheets import Row

_ID = "(id|code|key|uri|iri|identifier|uuid)s?"
_THING = "(unique|concept|term|category|node|class|child|item|topic|product|subject|taxon|tag)?"
_ABOVE = "(parent|broader|super(class|category|type|ordinate)|hypernym)"
# The first that fits is a cell's meaning.
_MEANINGS = {
    "parent id": rf"{_ABOVE}\w*{_ID}|pid|idparent",
    "id": _THING + _ID,
    "level": r"(level|tier|lvl|l|depth|rank|category|cat)\d{1,2}(name|label)?",
    "path": "(full|category)?(path|breadcrumbs?|hierarchy)",
    "synonyms": "(synonym|aliase?|altlabel|alternative(label|name|term)|usedfor|uf)s?",
    "definition": "(definition|description|gloss|scopenote)s?",
    "deprecated": "(is)?(deprecated|obsolete)|status",
    "parent": rf"(has)?{_ABOVE}\w*|bt|subclassof|isa|kindof",
    "children": r"children|(narrower(term|concept)|hyponym|subclasse|subcategorie)s|nt",
    "child": r"(child|narrower|hyponym)(term|word|concept|name|label|category)?|subclass",
    "name": rf"{_THING}(pref\w*|display|scientific)?(name|label|title|term|concept)s?(en)?|products?",
    "end": "source|target|from|to",
    "other": r"level|depth|count|frequency|notes?|comments?",
}
_RANKS = [
    *("domain", "kingdom", "phylum", "division", "department", "section", "sector", "industry", "segment"),
    *("class", "order", "family", "genus", "species", "theme", "topic", "group", "category", "type", "brand"),
    *("commodity", "product", "item", "model"),
]
_RANK = re.compile(rf"(?:main|top|product|item)??((?:sub)*)({'|'.join(_RANKS)})(?:s|name)?")


def _plain(cell: str) -> str:
    return re.sub(r"^(skos|rdfs):|\(.*|[\W_]", "", cell.strip().lower()).replace("gories", "gory")


def rank_of(cell: str) -> tuple[int, int] | None:
    """*Subcategory* comes after *category*, and that before *product*."""
    found = _RANK.fullmatch(_plain(cell))
    return (_RANKS.index(found[2]), len(found[1])) if found else None


def meanings(header: Row) -> dict[str, list[int]]:
    """The columns of each. Those of a `rank` may have another meaning too."""
    found: dict[str, list[int]] = {}
    for column, cell in enumerate(header):
        fitting = [name for name, form in _MEANINGS.items() if re.fullmatch(form, _plain(cell))]
        for name in fitting[:1] + ["rank"] * (rank_of(cell) is not None):
            found.setdefault(name, []).append(column)
    return found


def level_columns(header: Row) -> list[int]:
    """From the top down: those that are named by their rank, then the numbered ones."""
    named = meanings(header)
    numbers = {column: int(re.findall(r"\d+", header[column])[0]) for column in named.get("level", [])}
    numbered, ranks = sorted(numbers, key=numbers.__getitem__), named.get("rank", [])
    if numbered and min(numbers.values()) <= 1:
        leaves = [column for column in named.get("name", []) if column > max(numbered)]
        return numbered + leaves[:1] * (len(numbered) > 1 and "id" not in named)
    rising = ranks and (rank_of(header[ranks[0]]) or ()) > (rank_of(header[ranks[-1]]) or ())
    return (ranks[::-1] if rising else ranks) + numbered
