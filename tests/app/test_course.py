"""On a small laptop, every page of the course shows the lines, blocks and values that its caption names."""

import re

from mirviz.app.features.lessons.player import LessonPlayer, course
from mirviz.draw.shapes import FONT_SIZE, LINE, Text, text_width
from mirviz.export.markdown import markdown_html
from mirviz.lessons.model import TREE_PANEL

#: The window of a 1366x768 screen, less a title bar and a task bar.
WINDOW = (1366, 700)
LEAST_PIXELS = 8.0


def readable_lines(canvas):
    """The text that is painted on a canvas at a readable size, cut off where it leaves the view."""
    area = canvas.area
    for text in canvas.picture.shapes(area, canvas.scale):
        if not isinstance(text, Text) or text.size * canvas.scale < LEAST_PIXELS:
            continue
        if area.y <= text.y and text.y + LINE * text.size / FONT_SIZE <= area.y + area.height:
            letters, step = "".join(span.text for span in text.spans), text_width("x", text.size)
            places = ((text.x + index * step, letter) for index, letter in enumerate(letters))
            yield "".join(letter for x, letter in places if area.x <= x <= area.x + area.width - step)


def names_out_of_view(app, caption):
    canvases = [app.window.cfg.canvas]
    if "Interference" in app.open_panels():
        canvases.append(app.window.panel("Interference").canvas)
    shown = "\n".join(line for canvas in canvases for line in readable_lines(canvas))
    names = re.findall(r"`([^`\n]+)`", caption)
    return [name for name in names if not re.search(rf"(?<![\w%$]){re.escape(name)}(?!\w)", shown)]


def test_the_whole_course_by_the_space_bar(app):
    app.window.resize(*WINDOW)
    panel, player = app.press("F7").window.panel("Lesson"), app.window.findChild(LessonPlayer)
    seen, faults = {}, {}
    while True:
        page, viewpoint, cfg = player.progress.page, app.viewpoint, app.window.cfg
        app.wait_until(lambda cfg=cfg: cfg.code_picture in (None, cfg.canvas.picture))  # and no frame of an animation
        assert (app.error, app.window.size().toTuple()) == (None, WINDOW)
        assert panel.caption.text().replace("&nbsp;", " ").endswith(markdown_html(page.caption))
        assert panel.caption.visibleRegion().boundingRect().height() >= panel.caption.heightForWidth(
            panel.caption.width()
        )
        if not page.question:
            assert app.session.request.options == page.request.options
            for name in ("index", "decision", "selection", "overlays"):
                assert getattr(viewpoint, name) == getattr(page.viewpoint, name)
            assert set(page.panels) - {TREE_PANEL} <= app.open_panels()
        if missing := names_out_of_view(app, page.caption):
            faults[panel.title.text()] = missing
        seen[player.progress.lesson.title] = None
        if not panel.forward.isEnabled():
            break
        app.press("Space")
    assert (faults, list(seen)) == ({}, list(course().values()))


def test_a_page_of_long_code_goes_to_the_line_that_its_caption_names(app, tmp_path):
    code = "".join(f"  v{number + 1} = v{number} + 1\n" for number in range(120))
    path = tmp_path / "long.lesson"
    path.write_text(f"# Long\n```\nf(v0):\n{code}  return v120\n```\nSee `v90 = v89 + 1` and `v110`.\n")
    app.window.resize(*WINDOW)
    app.window.findChild(LessonPlayer).open(path)
    app.settle().settle()
    assert names_out_of_view(app, "`v90 = v89 + 1`, `v110` and `v3`") == ["v3"]
