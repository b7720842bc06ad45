"""The review sheet: writing it, filling it in, and applying its decisions."""

import csv
import shutil
import subprocess
from pathlib import Path

import openpyxl
import pytest
import rdflib
from helpers import DIM, imported, refused, run, write
from openpyxl.comments import Comment
from openpyxl.styles import Font
from rdflib import SKOS

import w2h
from w2h.formats.concepts import Concept, Edge

OLD = [
    ("mammal", "animal"),
    ("bird", "animal"),
    ("fish", "animal"),
    ("crow", "bird"),
    ("Cats, big", "mammal"),
    ("great horned owl", "bird"),
]
NEW = ["cat", "owl", "trout", "xyzzy", "plugh", "frobnitz", "GHO", "zork"]
# Terms that could be taken for a number, a date, a formula or a decision, or that need quoting.
ODD = ["007", "1-2", "TRUE", "MARCH1", "=1+1", "+x", 'a"b', "1e5", "é; ü", "'1", "skip", "3", "5-HT"]


def read_rows(path):
    """Return the rows of a CSV file or a workbook, with "" for an empty cell."""
    if Path(path).suffix == ".xlsx":
        rows = openpyxl.load_workbook(path).active.values
        return [["" if cell is None else cell for cell in row] for row in rows]
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def write_rows(path, rows, encoding="utf-8-sig", **dialect):
    if Path(path).suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path)
    else:
        with open(path, "w", encoding=encoding, newline="") as file:
            csv.writer(file, **dialect).writerows(rows)


def decide(path, **decisions):
    """Fill in the decision of each named term, as a reviewer does."""
    rows = [[term, decisions.get(term, decision), *rest] for term, decision, *rest in read_rows(path)]
    write_rows(path, rows)


def rows_by_term(path):
    """Return {term: {column: cell}}."""
    header, *rows = read_rows(path)
    return {row[0]: dict(zip(header, row, strict=True)) for row in rows}


def parents_of(taxonomy, term):
    return {edge.hypernym for edge in taxonomy.edges if edge.hyponym == term}


@pytest.fixture
def sheet(model):
    """A sheet of proposals for NEW, with nothing decided."""
    model.taxonomy(NEW, extend=OLD).save_review("sheet.csv")
    return Path("sheet.csv")


def check_proposals(path):
    """Check a new sheet for NEW: its columns, its order, and two of its rows."""
    header, *rows = read_rows(path)
    proposal_columns = [f"{column} {rank}" for rank in range(1, 6) for column in ("parent", "score")]
    assert header[:12] == ["term", "decision", *proposal_columns]
    scores = [float(row[header.index("score 1")]) for row in rows]
    assert scores == sorted(scores, reverse=True)
    assert scores[0] > scores[-1]
    by_term = rows_by_term(path)
    assert set(by_term) == set(NEW)
    assert by_term["trout"]["path 1"] == "animal > fish"
    assert "patterns in the corpus" in by_term["trout"]["evidence"]
    assert by_term["GHO"]["parent 1"] == "same as great horned owl"


@pytest.mark.parametrize(
    ("old", "form", "sheet_name"),
    [
        ("old.ttl", "skos", "s.csv"),
        ("old.obo", None, "s.csv"),
        ("old.xlsx", "levels", "s.xlsx"),
        ("old.xlsx", "ids", "s.xlsx"),
    ],
)
def test_the_whole_loop(model, old, form, sheet_name):
    w2h.read_taxonomy(OLD).save(old, form)
    command = ["taxonomy", write("new.txt", "\n".join(NEW)), "--extend", old, "--model", model.path]
    assert not run(*command, "--review", sheet_name).stdout
    check_proposals(sheet_name)

    decide(
        sheet_name,
        cat="skip",
        owl="none of these",
        xyzzy="Birds; fish",
        plugh="same as crow",
        GHO=1,
        frobnitz="xyzzy",
    )
    new = old.replace("old", "new")
    run(*command, "--decisions", sheet_name, "--out", new)
    after = w2h.read_taxonomy(new)
    assert set(after.graph.edges) >= {*OLD, ("trout", "fish"), ("frobnitz", "xyzzy")}
    assert parents_of(after, "xyzzy") == {"bird", "fish"}
    assert {"cat", "owl", "plugh", "GHO"}.isdisjoint(after.terms)
    assert after.concepts["crow"].synonyms == ("plugh",)
    assert after.concepts["great horned owl"].synonyms == ("GHO",)
    if form == "skos":
        assert set(rdflib.Graph().parse(old)) < set(rdflib.Graph().parse(new))

    again = model.taxonomy(extend=new, decisions=sheet_name)  # the same sheet changes nothing more
    assert set(again.graph.edges) >= set(after.graph.edges)
    assert not parents_of(again, "owl")
    assert again.concepts["crow"].synonyms == ("plugh",)


# Reading decisions.


def test_every_way_to_name_a_concept(model, sheet):
    row = rows_by_term(sheet)["trout"]
    first = row["parent 1"]
    third = row["parent 3"]
    w2h.read_taxonomy(OLD).save("old.obo")
    bird_id = w2h.read_taxonomy("old.obo").identifiers["bird"]
    parents_by_decision = {
        "1,3": {first, third},
        "1; 3": {first, third},
        "1.3": {first, third},
        "1 and 3": {first, third},
        f"1 | {third}": {first, third},
        "Cats, big": {"Cats, big"},
        "Cats, big; crow": {"Cats, big", "crow"},
        "crow, fish": {"crow", "fish"},
        bird_id: {"bird"},
        "parent 1": {first},
        "animal > bird": {"bird"},
        " MAMMALS ": {"mammal"},
        '"bird"': {"bird"},
    }
    for decision, expected in parents_by_decision.items():
        decide(sheet, trout=decision)
        taxonomy = model.taxonomy(extend="old.obo", decisions=sheet)
        assert parents_of(taxonomy, "trout") == expected, decision


@pytest.mark.parametrize(
    ("decisions", "message"),
    [
        ({"cat": "mamal"}, "did you mean 'mammal'"),
        ({"cat": "bird; fsh"}, "'fsh'; did you mean 'fish'"),
        ({"cat": "skpi"}, "did you mean 'skip'"),
        ({"cat": "yes"}, "write a number from 1 to 5, a concept"),
        ({"cat": "7"}, "a number from 1 to 5"),
        ({"cat": "same as crow; bird"}, "keep one choice"),
        ({"cat": "cat"}, "the cycle cat → cat"),
        ({"cat": "owl", "owl": "skip"}, "'owl' is skipped"),
        ({"cat": "same as cat"}, "synonym"),
    ],
)
def test_a_mistake_is_refused_with_its_row(model, sheet, decisions, message):
    decide(sheet, **decisions)
    row_number = list(rows_by_term(sheet)).index("cat") + 2  # the header is row 1
    with pytest.raises(w2h.InputError, match=f"sheet.csv, row {row_number}: .*{message}"):
        model.taxonomy(NEW, extend=OLD, decisions=sheet)


def test_all_the_mistakes_are_named_at_once(model, sheet):
    decide(sheet, cat="mamal", owl="brid", zork="fsh")
    with pytest.raises(w2h.InputError, match=r"more slips: row \d, row \d\)$"):
        model.taxonomy(NEW, extend=OLD, decisions=sheet)


def test_a_sheet_needs_the_hierarchy_that_it_was_made_for(model, sheet):
    decide(sheet, trout="1")
    with pytest.raises(w2h.InputError, match="the `extend=` that made the sheet"):
        model.taxonomy(NEW, decisions=sheet)


def test_a_sheet_survives_sorting_and_a_continental_excel(model, sheet):
    """Its columns and rows are reordered, and it is saved with decimal commas and semicolons, as cp1252."""
    decide(sheet, trout="1", xyzzy="crow")
    rows = [[cell.replace("0.", "0,") for cell in reversed(row)] for row in read_rows(sheet)]
    write_rows(sheet, sorted(rows, key=lambda row: row[-1]), "cp1252", delimiter=";")
    taxonomy = model.taxonomy(extend=OLD, decisions=sheet)
    assert parents_of(taxonomy, "xyzzy") == {"crow"}
    assert taxonomy.decisions["trout"].parents == ("fish",)


def saved_by_libreoffice(path):
    """Open a file in LibreOffice, save it as a workbook, and return the workbook's path."""
    program = shutil.which("soffice")
    if not program:
        pytest.skip("needs LibreOffice")
    command = [program, f"-env:UserInstallation={Path('profile').resolve().as_uri()}", "--headless"]
    if path.suffix == ".csv":
        command.append("--infilter=CSV:44,34,76,1,,0,false,true")  # UTF-8, detecting numbers and dates
    command += ["--convert-to", "xlsx", "--outdir", "saved", path]
    subprocess.run(command, check=True, capture_output=True)
    return Path("saved", path.stem + ".xlsx")


@pytest.mark.parametrize("through_libreoffice", [False, True])
@pytest.mark.parametrize("name", ["odd.csv", "odd.xlsx"])
def test_odd_terms_stay_text(model, name, through_libreoffice):
    path = Path(name)
    model.taxonomy(ODD, extend=OLD).save_review(path)
    if path.suffix == ".xlsx":
        book = openpyxl.load_workbook(path)
        assert {cell.data_type for cell in book.active["A"]} == {"s"}
        for cell in book.active["B"][1:]:
            cell.value = "crow"
        book.save(path)
    else:
        assert not any(cell.startswith(("=", "+")) for row in read_rows(path) for cell in row)
        decide(path, **dict.fromkeys(rows_by_term(path), "crow"))
    if through_libreoffice:
        path = saved_by_libreoffice(path)
    taxonomy = model.taxonomy(extend=OLD, decisions=path)
    assert {edge.hyponym for edge in taxonomy.edges if edge.hypernym == "crow"} == set(ODD)


# Writing a sheet again.


def test_writing_a_sheet_again_loses_nothing(model, sheet):
    decide(sheet, cat="2", zork="skip")
    notes = {"term": "notes", "owl": "ask Ann"}  # a column of the reviewer's own, with its header
    write_rows(sheet, [[*row, notes.get(row[0], "")] for row in read_rows(sheet)])
    before = rows_by_term(sheet)

    w2h.read_taxonomy(OLD).save("old.ttl")
    command = ["taxonomy", write("new.txt", "owl\neagle\n"), "--extend", "old.ttl", "--model", model.path]
    assert "2 terms to decide" in run(*command, "--review", sheet).stderr
    model.taxonomy(["dog", "cat"]).save_review(sheet, force=True)
    after = rows_by_term(sheet)
    assert after["cat"] == before["cat"]
    assert after["zork"] == before["zork"]
    assert after["owl"]["notes"] == "ask Ann"

    shutil.copy(sheet, "other.csv")
    decide("other.csv", cat="skip")
    contents = sheet.read_bytes()
    assert "decided otherwise" in refused(*command, "--review", sheet, "--decisions", "other.csv")
    assert "replace the input" in refused(*command, "--decisions", sheet, "--out", sheet, "--force")
    assert "mend its header" in refused(*command, "--review", write("mine.csv", "a,b\n"), "--force")
    assert sheet.read_bytes() == contents


def test_a_workbook_keeps_its_comments_colours_and_formulas(model):
    model.taxonomy(NEW, extend=OLD).save_review("s.xlsx")
    book = openpyxl.load_workbook("s.xlsx")
    tab = book.active
    decided_term = tab["A2"].value
    dropped_term = tab["A3"].value
    tab["B2"] = "crow"
    tab["AB1"] = "size"
    tab["AB2"] = "=LEN(A2)"
    tab["A2"].font = Font(italic=True)
    tab["A2"].comment = Comment("sure?", "")
    tab["A3"].comment = Comment("why?", "")
    book.create_sheet("mine")["A1"] = "kept"
    book.save("s.xlsx")

    terms = [term for term in NEW if term != dropped_term]
    model.taxonomy([*terms, "eagle"], extend=OLD, decisions="s.xlsx").save_review("s.xlsx")

    book = openpyxl.load_workbook("s.xlsx")
    assert book["mine"]["A1"].value == "kept"
    rows = {row[0].value: row for row in book["review"].iter_rows(min_row=2)}
    assert set(rows) == {*NEW, "eagle"}
    term, decision, *_, size = rows[decided_term]
    assert term.row == 2
    assert term.font.italic
    assert term.comment.text == "sure?"
    assert decision.value == "crow"
    assert size.value == "=LEN(A2)"
    assert rows[dropped_term][0].comment.text == "why?"


# Applying decisions.


def test_decisions_inform_the_other_rows(model):
    concepts = {name: Concept(name) for name in ("top", "qqq", "zzz")}
    old = w2h.Taxonomy(concepts, [Edge("qqq", "top"), Edge("zzz", "top")])
    decisions = {f"frobnitz {number}x": ["qqq"] for number in range(4)}
    decisions |= {f"plugh {number}x": ["zzz"] for number in range(4)}
    taxonomy = model.taxonomy(["frobnitz 9x", "plugh 9x"], extend=old, decisions=decisions)

    def best_old_concept(term):
        return next(proposal.concept for proposal in taxonomy.proposals[term] if proposal.concept in concepts)

    assert best_old_concept("frobnitz 9x") == "qqq"
    assert best_old_concept("plugh 9x") == "zzz"


def test_a_decision_moves_a_term_that_was_placed_before(model, caplog):
    taxonomy = model.taxonomy(extend=OLD, decisions={"crow": "fish"})
    assert parents_of(taxonomy, "crow") == {"fish"}
    assert "Changed the parents, as decided, of: crow" in caplog.text
    with pytest.raises(w2h.InputError, match="deletes none"):
        model.taxonomy(extend=OLD, decisions={"crow": "same as fish"})


def test_a_new_term_that_a_decision_needs_is_added_at_the_top(model, caplog):
    scheme = f"""@prefix s: <{SKOS}> .
<urn:s> a s:ConceptScheme .
<urn:1> a s:Concept; s:prefLabel 'animal'; s:topConceptOf <urn:s> .
<urn:2> s:prefLabel 'bird'; s:broader <urn:1> ."""
    old = write("old.ttl", scheme)
    terms = ["WAL", "write ahead log", "xyzzy", "plugh", "zork"]
    assert set(model.taxonomy(terms, extend=old).unplaced) == set(terms)

    decisions = {"WAL": "same as write ahead log", "xyzzy": "plugh", "zork": "top"}
    model.taxonomy(terms, extend=old, decisions=decisions).save("new.ttl")
    graph = rdflib.Graph().parse("new.ttl")
    tops = {str(graph.value(top, SKOS.prefLabel)) for top in graph.subjects(SKOS.topConceptOf)}
    assert tops == {"animal", "write ahead log", "plugh", "zork"}
    assert "parent: write ahead log, plugh" in caplog.text
    assert w2h.read_taxonomy("new.ttl").concepts["write ahead log"].synonyms == ("WAL",)


def test_an_undecided_row_that_moves_is_named(model, sheet, caplog):
    model.taxonomy(NEW, extend=OLD, decisions=sheet)
    assert not caplog.text
    model.taxonomy(NEW, extend=OLD, decisions=sheet, min_score=1.0)
    assert "trout (not placed)" in caplog.text


# Synonyms.


def test_only_sure_variants_become_synonyms():
    """Each dictionary maps a new term to the concept that it looks like."""
    sure = {
        "brain tumour": "brain tumor",
        "Carcinoma, Basal Cell": "basal cell carcinoma",
        "keylogger": "key logger",
        "Sezary syndrome": "Sézary syndrome",
        "TLS": "transport layer security (TLS)",
    }
    proposed = {
        "COPD": "chronic obstructive pulmonary disease",
        "magnetic resonance imaging": "MRI",
        "glass of wine": "wine glass",
        "blackbird": "black bird",
        "résumé": "resume",
        "lukemia": "leukemia",
    }
    distinct = {
        "house dog": "dog house",
        "CD4-": "CD4+",
        "hepatitis B": "hepatitis A",
        "ileum": "ilium",
        "poet": "pet",
        "bank (river)": "bank (finance)",
        "age < 18": "age > 18",
        "type 1.2": "type 12",
    }
    lookalikes = sure | proposed | distinct
    old = [(label, "top") for label in lookalikes.values()]
    taxonomy = imported({"a": [1, 2]}).taxonomy(list(lookalikes), extend=old, min_score=0.0)
    assert taxonomy.merged == sure
    assert taxonomy.doubtful == proposed
    assert set(proposed) <= set(taxonomy.unplaced)
    for term, concept in proposed.items():
        assert concept in [proposal.concept for proposal in taxonomy.proposals[term] if proposal.same]


@pytest.mark.parametrize("name", ["out.tsv", "out.json", "out.owl", "out.obo"])
def test_a_draft_keeps_its_synonyms(model, name):
    model.taxonomy(["gray owl", "grey owl", "owl"], decisions={"grey owl": "same as gray owl"}).save(name)
    taxonomy = w2h.read_taxonomy(name)
    assert taxonomy.concepts["gray owl"].synonyms == ("grey owl",)
    assert "grey owl" not in taxonomy.terms


def test_a_format_with_no_synonyms_names_a_variant_and_refuses_a_decision(model, caplog):
    model.taxonomy(["owl colour", "owl color", "color"]).save("out.paths")
    assert "lacks: owl color (owl colour)" in caplog.text
    with pytest.raises(w2h.OutputError, match="cannot hold a synonym"):
        model.taxonomy(["gray owl", "owl"], decisions={"GO": "same as gray owl"}).save("other.paths")
    assert not Path("other.paths").exists()


def test_an_abbreviation_that_the_corpus_defines_is_written_back(world):
    lines = list(world.lines(3000))
    lines += ["It is an electrocardiogram trace (ECGT) of a cat."] * 9
    model = w2h.train_text(lines, "model", dim=DIM, epochs=1)
    taxonomy = model.taxonomy(["ECGT"], extend=[("electrocardiogram trace", "test")])
    assert taxonomy.concepts["electrocardiogram trace"].synonyms == ("ECGT",)
    assert taxonomy.proposals["ECGT"][0].same
