"""Slides as poppler reads them, and web pages and SVG as Chromium shows them."""

import re

import pytest

from mirviz.export.formats import web_page
from mirviz.sources import Input, open_source
from tests.support.browser import Browser


def pages_of(figure):
    return [" ".join(page.split()) for page in figure.poppler("pdftotext").split("\f")[:-1]]


def test_slides_have_a_page_for_each_step_that_changes_something(export, mirviz, loop):
    changing = [
        step for step in mirviz("steps", loop, "--json").records[0]["steps"] if step["changed"] and step["events"]
    ]
    pages = pages_of(export("pdf", "--slides"))
    assert len(pages) == 1 + len(changing)
    assert "machine-cse" not in " ".join(pages)
    assert all(f"after {step['pass']}" in page for step, page in zip(changing, pages[1:], strict=True))
    assert changing[0]["events"][0]["text"] in pages[1]
    assert len(pages_of(export("pdf", "--slides", "--step", "opt-phis..dce"))) == 3


def test_slides_of_a_part_leave_out_the_steps_that_do_not_touch_it(export):
    text = " ".join(pages_of(export("pdf", "--slides", "--loop", "bb.1")))
    assert "after opt-phis" in text
    assert "after csel-fold" not in text


def test_blocks_stay_where_they_are_from_slide_to_slide(export):
    words = export("pdf", "--slides", "--step", "input..dce").poppler("pdftotext", "-bbox")
    places = re.findall(r'xMin="([\d.]+)" yMin="([\d.]+)"[^>]*>bb\.3<', words)
    assert len(places) == 4
    assert len(set(places)) == 1


def test_of_a_graph_too_large_for_a_slide_the_changed_block_is_shown(export, tmp_path):
    blocks = [f"bb.{n}:\n  OUTPUT %a, {n}\n" for n in range(1, 30)]
    blocks[20] = "bb.21:\n  %b = PHI %a, %bb.20\n  SHOW %b\n"
    (tmp_path / "long.mir").write_text("bb.0:\n  %a = INPUT\n" + "".join(blocks))
    words = export("pdf", "--slides", "--passes", "opt-phis", file=tmp_path / "long.mir").poppler("pdftotext", "-bbox")
    page = float(re.search(r'<page [^>]*height="([\d.]+)"', words)[1])
    spans = re.findall(r'yMin="([\d.]+)" xMax="[\d.]+" yMax="([\d.]+)">SHOW<', words.split("<page")[-1])
    ((top, bottom),) = spans
    assert (float(bottom) - float(top)) / page > 0.025


def test_an_allocator_gets_a_page_for_each_decision(export, loop):
    decisions = list(open_source(Input(str(loop))).steps("count"))[-1].decisions
    pages = pages_of(export("pdf", "--slides", "--view", "interference"))
    assert len(pages) == len(decisions)
    assert all(decision.text.split()[0] in page for decision, page in zip(decisions, pages, strict=True))
    assert f"decision 3 of {len(decisions)}" in pages[2]
    assert len(pages_of(export("pdf", "--slides", "--step", "color", "--decision", "2..4"))) == 3


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.mark.parametrize("packed", [False, True])
def test_the_web_page_steps_by_keys_and_buttons(export, browser, monkeypatch, packed):
    if packed:
        monkeypatch.setattr(web_page, "_MOST_PLAIN", 0)
    words = "</template><script>document.title = 'ran'</script> $pages é"
    figure = export("html", "--step", "input..dce", "--title", words, "--caption", words, "--note", f"bb.0={words}")
    browser.open(figure.path)

    def shows(page):
        browser.wait_for(f"document.querySelector('#count').textContent === '{page} of 4'")
        return browser.value("document.querySelector('section:not([hidden])').textContent")

    assert "%6:gpr32 = COPY" not in shows(1)
    browser.press("ArrowRight")
    assert "PHI removed" in shows(2)
    browser.click("section:not([hidden]) .events button")
    ringed = """(() => {
        const ring = document.querySelector('#ring').getBoundingClientRect();
        const lines = [...document.querySelectorAll('section:not([hidden]) .view text')];
        const middle = (box) => box.y + box.height / 2;
        const isRinged = (line) => Math.abs(middle(line.getBoundingClientRect()) - middle(ring)) < 4;
        return lines.findLast(isRinged).textContent;
    })()"""
    assert browser.value(ringed).startswith("%3:gpr32 = PHI")
    browser.click("#next")
    assert "%6:gpr32 = COPY %5" in shows(3)
    browser.press("End")
    assert words in shows(4)
    assert browser.value("document.querySelector('#next').disabled")
    browser.click("#previous")
    shows(3)
    width = "document.querySelector('section:not([hidden]) svg').getBoundingClientRect().width"
    fitted = browser.value(width)
    browser.press("+")
    browser.press("Home")
    shows(1)
    assert browser.value(width) == pytest.approx(fitted * 1.25, abs=1)
    assert browser.value("document.title") == words
    asked = [e["params"]["request"]["url"] for e in browser.events if e["method"] == "Network.requestWillBeSent"]
    assert [url for url in asked if not url.startswith(("data:", "blob:"))] == [figure.path.as_uri()]
    assert not any(event["method"] == "Runtime.exceptionThrown" for event in browser.events)


def test_a_web_page_of_decisions_does_not_repeat_large_code(export, tmp_path, monkeypatch):
    lines = "".join(f"L{n}:\n  v{n + 1} = v{n} + 1\n  if v{n + 1} < 0 goto L{n + 1}\n" for n in range(20))
    (file := tmp_path / "long.tac").write_text(f"{lines}L20:\n  return v20\n")
    options = ("html", "--registers", "2", "--step", "color", "--view", "cfg")
    whole = export(*options, file=file).data
    monkeypatch.setattr(web_page, "_MOST_REPEATED_LINES", 100)
    short = export(*options, file=file)
    assert "only the lines that matter most" in short.notes and b" of 21 blocks" in short.data
    assert short.data.count(b"<section") == whole.count(b"<section") and len(short.data) < len(whole)
    assert "matter most" not in export(*options, "--no-fold-unchanged", file=file).notes


@pytest.mark.parametrize("packed", [False, True])
def test_on_a_phone_the_web_page_fits_and_any_page_can_be_searched(export, browser, monkeypatch, packed):
    if packed:
        monkeypatch.setattr(web_page, "_MOST_PLAIN", 0)
    browser.send("Emulation.setDeviceMetricsOverride", width=375, height=667, deviceScaleFactor=2, mobile=True)
    browser.open(export("html", "--step", "input..dce", "--view", "cfg,live-ranges").path)
    browser.wait_for("document.querySelector('#count').textContent === '1 of 4'")
    boxes = (
        "[...document.querySelectorAll('header > *, section:not([hidden]) .view')].map(e => e.getBoundingClientRect())"
    )
    assert browser.value(f"{boxes}.every(box => box.left >= 0 && box.right <= 375) && innerWidth") == 375
    browser.click("#find")
    browser.send("Input.insertText", text="= copy %5")
    browser.press("Enter")
    browser.wait_for("document.querySelector('#count').textContent === '3 of 4' && !!document.querySelector('#ring')")
    assert 0 < browser.value("document.querySelector('#ring').getBoundingClientRect().top") < 667
    copied = browser.value(
        "getSelection().selectAllChildren(document.querySelector('#ring').parentNode), getSelection().toString()"
    )
    assert "%4:gpr32common = SUBWri %2, 1, 0\nB %bb.1" in copied
    browser.send("Emulation.clearDeviceMetricsOverride")


def test_chromium_loads_the_font_of_an_svg_and_finds_its_text(export, browser):
    browser.open(export("svg", "--step", "opt-phis").path)
    assert browser.value("document.fonts.ready.then(fonts => [...fonts].map(font => font.status))") == ["loaded"] * 2
    assert browser.value("window.find('= SUBWri %2, 1')")
    lines = "[...document.querySelectorAll('text:not([font-size])')]"
    advances = browser.value(f"{lines}.map(line => line.getComputedTextLength() / line.textContent.length)")
    assert advances == pytest.approx([7.2] * len(advances), abs=0.05)
