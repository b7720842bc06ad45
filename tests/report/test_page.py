import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import imported, refused, run, write


@pytest.fixture
def visit():
    """Opens a file in headless Chromium, and fails on any script error or request."""
    api = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium")
    faults = []
    with api.sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program).new_page(offline=True)
        page.on("pageerror", lambda error: faults.append(error))
        page.on(
            "request",
            lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url),
        )
        yield lambda path: page.goto(Path(path).resolve().as_uri()) and page
    assert not faults


def test_the_page_has_every_part_and_is_not_overwritten(model, labelled):
    command = ["report", "--model", model.path, "--dataset", labelled, "--out", "report.html"]
    run(*command)
    page = Path("report.html").read_text("utf-8")
    assert (
        page.count("data:image/svg+xml") == 3
        and "False pairs that scored highest" in page
        and "skipgram" in page
    )
    assert "--force" in refused(*command)


def test_search_and_taxonomy_in_a_browser(model, world, visit):
    model.report("report.html", taxonomy=model.taxonomy(world.words))
    page = visit("report.html")
    page.fill("#search", "Trees")
    assert "plant" in page.inner_text("#above") and "tree" in page.inner_text("#sentences")
    page.click("#below button")
    assert page.input_value("#search") in world.kinds["tree"]
    page.fill("#search", "xyzzy")
    assert "is not among" in page.inner_text("#status")
    assert page.locator("#tree details details summary").first.is_visible()
    page.locator("#tree summary span").first.dispatch_event("click")
    assert not page.locator("#tree details details summary").first.is_visible()
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")


def test_odd_words_stay_text_in_a_browser(visit):
    words = ["a</script><script>alert(1)</script>", "b<img/src=x/onerror=alert(1)>", 'a"b', "plain"]
    model = imported(dict(zip(words, np.eye(4), strict=True)))
    pairs = write("<i>.tsv", f"{words[0]}\t{words[1]}\t1\n{words[2]}\t{words[3]}\t0\n")
    model.report("report.html", pairs, model.taxonomy(words, min_score=0.0))
    page = visit("report.html")
    page.fill("#search", "plain")
    assert all(word in page.inner_text("#above") for word in words[:3])
    assert (
        page.locator("script").count() == 2
        and page.locator("img").count() == 1
        and not page.locator("i").count()
    )
