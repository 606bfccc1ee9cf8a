"""Every place that says how many copies a step has gives the same number."""

import json
import re

from click.testing import CliRunner

import mirviz
from mirviz.cli import main
from mirviz.draw.shapes import Text
from mirviz.files import SAMPLES
from mirviz.timeline.sizes import growth

LOG = SAMPLES / "logs" / "fibonacci.aarch64.log"


def printed_copies():
    """The COPYs and the moves that they become, in the log's own text of the dumps before and after postrapseudos."""
    dumps = re.findall(r"(?ms)^\*\*\* IR Dump After [^\n]*\n# Machine code.*?^# End machine code", LOG.read_text())
    index = next(index for index, dump in enumerate(dumps) if "(postrapseudos)" in dump)
    return [len(re.findall(r"= (?:COPY |ORR[WX]r[rs] \$[wx]zr, )", dump)) for dump in dumps[index - 1 : index + 1]]


def test_once_copies_have_become_moves(app):
    before, wanted = printed_copies()
    assert wanted == 4
    app.open(LOG, step="postrapseudos").press("Alt+6")
    panel = app.window.panel("Counts")
    chart = [span.text for shape in panel.trend.picture.all_shapes() if isinstance(shape, Text) for span in shape.spans]
    assert f"{wanted} after postrapseudos" in chart
    assert app.window.status.facts.text().endswith(f"{wanted} copies")
    steps, index = app.viewpoint.steps, app.viewpoint.index
    assert growth(steps[index], steps[index - 1]).copies == wanted - before

    stats = CliRunner().invoke(main, ["stats", str(LOG), "--step", "postrapseudos", "--json"])
    assert json.loads(stats.stdout)["copy_instructions"] == wanted
    text = CliRunner().invoke(main, ["stats", str(LOG), "--step", "postrapseudos"]).stdout
    assert f"at postrapseudos the code has {wanted} copies" in text
    assert mirviz.load(LOG)["postrapseudos"].copy_instructions == wanted
