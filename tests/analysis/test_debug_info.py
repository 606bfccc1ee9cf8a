import pytest

from mirviz.analysis.debug_info import DebugInfo, Location
from mirviz.mir import parse_instruction
from mirviz.sources import Input, Options, open_source
from tests.support.tools import TRIPLES, c_to_ir

PROGRAM = """int use(int *);
int scaled(int count, int factor) {
  int kept[2];
  int product = count * factor;
  return use(kept) + product;
}
"""


@pytest.mark.parametrize(
    ("tail", "place"),
    [
        ("debug-location !4; dir/a b.c:3:9", Location("dir/a b.c", 3, 9)),
        (r"debug-location !4; C:\a.h:3:9 @[ b.c:7:1 ]", Location(r"C:\a.h", 3, 9)),
        ("debug-location !4; a.c:3 line no:2", Location("a.c", 3)),
        ("debug-location !4; a.c:0", None),
        ("debug-location !3", Location("a.c", 8, 2)),
        ("debug-location !DILocation(line: 5, scope: !2)", Location("a.c", 5)),
        ("debug-location !99", None),
        ("implicit $sp", None),
    ],
)
def test_locations_in_every_spelling(tail, place):
    ir = """!1 = !DIFile(filename: "a.c", directory: "/src")
    !2 = distinct !DILexicalBlock(scope: !0, file: !1, line: 1)
    !3 = !DILocation(line: 8, column: 2, scope: !2)"""
    assert DebugInfo(ir).location(parse_instruction(f"$w0 = COPY $w1, {tail}")) == place


@pytest.mark.parametrize("target", TRIPLES)
@pytest.mark.parametrize("passes", [None, ()], ids=["dump", "mir"])
def test_values_have_their_source_names_and_lines(target, passes):
    source = open_source(Input("x.ll", c_to_ir(PROGRAM, target, "-g").encode()), Options(passes=passes))
    function = source.first("scaled")
    names = source.debug_info.variables(function)
    (multiply,) = [line for line in function.instructions() if line.opcode in ("IMUL32rr", "MADDWrrr")]
    assert source.debug_info.location(multiply).line == 4
    assert names[multiply.defs[0].name] == "product"
    assert {names.get(use.name) for use in multiply.uses} >= {"count", "factor"}


def test_only_source_files_are_shown(tmp_path):
    (tmp_path / "a.c").write_text("one\ntwo")
    (tmp_path / "secret").write_text("key")
    (tmp_path / "link.c").symlink_to(tmp_path / "secret")
    (tmp_path / "x.mir").write_text("bb.0:\n")
    source = open_source(Input(str(tmp_path / "x.mir")))
    assert source.source_file("/built/elsewhere/a.c", function="two").lines == ["one", "two"]
    for name in ("secret", "link.c", "missing.c", "a\0.c"):
        assert source.source_file(name, function="key").lines is None
