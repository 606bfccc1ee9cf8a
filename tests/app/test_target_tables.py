"""The window on code whose target has no tables, and adding them."""

import shutil

from PySide6.QtWidgets import QFileDialog

from mirviz.app.features.target_tables import MissingTablesLine
from mirviz.targets.search_path import SHIPPED
from tests.support.tools import posix_only

BYTE = "name: f\nbody: |\n  bb.0:\n    $r12 = MOV16ri 300\n    $r13b = MOV8rr $r12b\n    RET implicit $r13b\n"
# These stand in for LLVM and a compiler. tests/targets has the real generator at work.
CONFIG = "#!/bin/sh\ncase $1 in --version) echo 22.1.0;; --cxxflags) echo -I{0};; esac\n"
COMPILER = '#!/bin/sh\nwhile [ "$1" != -o ]; do shift; done; cp {0}/generator "$2"\n'
GENERATOR = """#!/bin/sh
[ $1 = list ] || exec cp {0}/tables/*.json {0}/tables/*.tsv "$2"
echo '{{"llvm": "22.1.0", "targets": [{{"march": "toy", "backend": "Toy", "architecture": "toy", "opcodes": 1, "triples": []}}]}}'
"""  # noqa: E501


@posix_only
def test_answers_say_that_tables_are_missing_until_they_are_added(fresh_targets, app, tmp_path, monkeypatch):
    shutil.copytree(SHIPPED / "msp430", tmp_path / "tables", ignore=lambda *_: ["manifest.json"])
    (header := tmp_path / "llvm/CodeGen/TargetInstrInfo.h").parent.mkdir(parents=True)
    header.touch()
    for name, text in (("config", CONFIG), ("cxx", COMPILER), ("generator", GENERATOR)):
        (tmp_path / name).write_text(text.format(tmp_path))
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("CXX", str(tmp_path / "cxx"))
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(tmp_path / "config"), ""))

    app.open_text(BYTE, target="toy").click("bb.0:1", 1)
    line = app.window.findChild(MissingTablesLine)
    assert line.isVisible() and "instructions of toy" in line.text.text()
    assert "Reaching definitions may be wrong" in app.inspector_text()
    assert any("may be wrong" in key.meaning for key in app.press("P").window.cfg.canvas.picture.legend)

    app.click_point(line.add)
    app.wait_until(lambda: app.viewpoint.function.target.known)
    app.settle().click("bb.0:1", 1)
    assert line.isHidden() and "may be wrong" not in app.inspector_text() and "bb.0:0" in app.inspector_text()
