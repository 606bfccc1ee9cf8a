import re
from xml.etree import ElementTree

import pytest

from tests.support import tools

LOOP = """
# RUN: llc -mtriple=aarch64 -run-pass=none -o - %s
---
name: count
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $w0, $w1
    %0:gpr32common = COPY $w0
    %1:gpr32 = COPY $w1
  bb.1:
    %2:gpr32common = PHI %0, %bb.0, %4, %bb.2
    %3:gpr32 = PHI %1, %bb.0, %3, %bb.2
    CBZW %2, %bb.3
  bb.2:
    %4:gpr32common = SUBWri %2, 1, 0
    B %bb.1
  bb.3:
    %5:gpr32 = MADDWrrr %3, %3, $wzr
    dead %7:gpr32 = SUBSWri %0, 7, 0, implicit-def $nzcv
    %6:gpr32 = CSELWr %5, %5, 11, implicit $nzcv
    $w0 = COPY %6
    RET_ReallyLR implicit $w0
...
"""


@pytest.fixture
def loop(tmp_path):
    """opt-phis removes %3, csel-fold makes %6 a copy, and dce then removes the compare."""
    path = tmp_path / "count.mir"
    path.write_text(LOOP)
    return path


class Exported:
    def __init__(self, path, notes):
        self.path, self.notes, self.data = path, notes, path.read_bytes()

    @property
    def root(self):
        return ElementTree.fromstring(self.data)

    @property
    def lines(self):
        """Of an SVG, as an XML parser reads them."""
        return ["".join(text.itertext()) for text in self.root.iterfind(".//{*}text")]

    def _on_paper(self):
        """Of an SVG with a width or height: each line, its group's corner, and its size for 1, all in millimetres."""
        unit = float(self.root.get("width").removesuffix("mm")) / float(self.root.get("viewBox").split()[2])
        for group in self.root.iterfind("{*}g"):
            x, y, scale, *_ = (*map(float, re.findall(r"[\d.e-]*\d", group.get("transform").replace("e(", "("))), 1)
            yield from ((text, x * unit, y * unit, scale * unit) for text in group.iterfind("{*}text"))

    @property
    def points(self):
        return [float(text.get("font-size", 12)) * scale * 72 / 25.4 for text, _, _, scale in self._on_paper()]

    @property
    def line_ends(self):
        """The right end of each line's baseline. The font's characters are 0.6 of its size wide."""
        return [
            (
                x + scale * (float(text[-1].get("x")) + 0.6 * float(text.get("font-size", 12)) * len(text[-1].text)),
                y + scale * float(text.get("y")),
            )
            for text, x, y, scale in self._on_paper()
        ]

    def poppler(self, tool, *flags):
        output = ["-"] if tool == "pdftotext" else []
        done = tools.run(tool, *flags, self.path, *output)
        assert done.stderr == ""
        return done.stdout


@pytest.fixture
def export(mirviz, loop, tmp_path):
    def run(format, *options, file=loop):
        path = tmp_path / f"figure.{format}"
        result = mirviz("export", file, "-o", path, *options)
        assert result.exit_code == 0, result.output
        return Exported(path, result.stderr)

    return run
