"""Only the source file that was compiled is shown, and only the lines that the code names are passed on."""

import json
from pathlib import Path

import pytest

import mirviz as api
from mirviz.draw.text.source import SourceText
from mirviz.sources import Input
from mirviz.sources.source_text import Provenance
from tests.support.tools import run
from tests.support.workspaces import members, reopened, saved, timeline_of

MAIN = "int scale(int x, int y) {\n  int sum = x * 3 + y;\n  return sum ^ (sum >> 4);\n}\n"
UNRELATED = 'static const char *password = "hunter2";\nint main(void) { return password[0]; }\nint a, b, c;\n// end\n'
HEADER = """\
// SECRET licence text
struct SECRET_layout { int SECRET_field; };
__attribute__((always_inline)) static inline int mix(int value) {
  return value * 77 + 1;
}
static inline int other(struct SECRET_layout *p) { return p->SECRET_field; }
"""
USER = '#include "private.h"\n// own comment\nint f(int x) { return mix(x); }\nint g(void *p) { return other(p); }\n'


def compiled_elsewhere(folder, text, *flags, name="main.c"):
    """IR whose source file is no longer where it was compiled."""
    (folder / name).write_bytes(text.encode())
    flags = ("-O1", "-g", f"-ffile-prefix-map={folder}=/nowhere", *flags)
    run("clang-22", "--target=x86_64-linux-gnu", *flags, "-S", "-emit-llvm", folder / name, "-o", folder / "main.ll")
    return folder / "main.ll"


def source_of(path):
    source = timeline_of(Input(str(path))).opened.source
    (file,) = source.files
    return source.provenance[file], source.files[file]


@pytest.mark.parametrize("name", ["main.c", "mäin file.c"])
@pytest.mark.parametrize(("then", "now"), [("\n", "\n"), ("\n", "\r\n"), ("\r\n", "\n")])
def test_a_file_with_the_checksum_is_accepted_whatever_its_line_ends(tmp_path, then, now, name):
    ir = compiled_elsewhere(tmp_path, MAIN.replace("\n", then), name=name)
    (tmp_path / name).write_bytes(MAIN.replace("\n", now).encode())
    assert source_of(ir) == (Provenance.VERIFIED, MAIN.split("\n"))


@pytest.mark.parametrize(("dwarf", "nearby"), [(5, UNRELATED), (5, MAIN.replace("3", "7")), (4, UNRELATED)])
def test_another_file_of_the_same_name_is_rejected(tmp_path, dwarf, nearby):
    ir = compiled_elsewhere(tmp_path, MAIN, f"-gdwarf-{dwarf}")
    (tmp_path / "main.c").write_text(nearby)
    assert source_of(ir) == (Provenance.MISMATCH, None)


def test_without_a_checksum_a_fitting_file_is_shown_as_unverified(tmp_path):
    ir = compiled_elsewhere(tmp_path, MAIN, "-gdwarf-4")
    (log := tmp_path / "main.log").write_text(run("llc-22", "-print-changed", ir, "-o", "-").stderr)
    assert source_of(ir) == source_of(log) == (Provenance.UNVERIFIED, MAIN.split("\n"))
    api.load(log).save(tmp_path / "w.mirviz")
    assert b"no checksum" in api.load(tmp_path / "w.mirviz").picture(overlays="source").data()
    (tmp_path / "main.c").write_text(f"// a new first line\n{MAIN}")
    assert source_of(log) == (Provenance.MISMATCH, None)


@pytest.mark.parametrize("passes", [None, ("dce",)])
def test_a_workspace_and_a_web_page_hold_only_the_lines_that_the_code_names(tmp_path, passes):
    (tmp_path / "private.h").write_text(HEADER)
    (file := tmp_path / "user.c").write_text(USER)
    data, before = saved(Input(str(file)), "f", passes=passes, flags=("-O2", "-g", "-gembed-source"))
    parts = members(data)
    assert b"value * 77" in parts["run.json"]
    assert [name for name, part in parts.items() if b"SECRET" in part] == []
    assert str(tmp_path) not in json.loads(parts["run.json"]).get("metadata", "").replace(f'"{tmp_path}/', '"')

    after = reopened(data)
    for step in before.steps:
        places = before.source.places(step.function)
        assert after.source.places(step.function) == places
        assert [after.source.text(place) for place in places.values()] == list(map(before.source.text, places.values()))
        assert after.source.debug.variables(step.function) == before.source.debug.variables(step.function)
    listed = {Path(name).name: list(SourceText(after, name, None).numbers) for name in after.source.files}
    assert listed == {"user.c": [1, 2, 3, 4, 5], "private.h": [4]}

    page = api.load(file, "f", passes=passes, flags="-O2 -g").picture(overlays="source").data("html")
    assert b"77" in page and b"SECRET" not in page
