"""Files as people bring them read like clean ones, or get a message that names the cause. No code is lost unsaid."""

import difflib
import gzip
import textwrap

import pytest

from mirviz.errors import MirvizError
from mirviz.files import SAMPLES
from mirviz.mir.printer import print_module
from mirviz.mir.reader import Module
from mirviz.sources import Input, open_source
from tests.support.pipelines import SUM
from tests.support.reading import read_function
from tests.support.tools import run

BLOCKS = """\
  bb.0:
    successors: %bb.1
    liveins: $w0
    %0:gpr32 = COPY $w0

  bb.1:
    $w0 = COPY %0
    ISB 15
    RET_ReallyLR
"""
CLEAN = (
    f'--- |\n  target triple = "aarch64"\n  define void @f() {{ ret void }}\n...\n---\nname: f\nbody: |\n{BLOCKS}...\n'
)
LOG = "".join((SAMPLES / "logs" / "across-a-call.x86.log").read_text().splitlines(keepends=True)[:300])
LOG = LOG[: LOG.rindex("*** IR Dump")]


def opened(data, name="-"):
    return open_source(Input(name, data if isinstance(data, bytes) else data.encode()))


def blocks(data):
    source = opened(data)
    return [source.first(name).blocks for name in source.names()]


def marked(text, mark):
    return "".join(mark.format(n) + line for n, line in enumerate(text.splitlines(keepends=True)))


def diff(before, context):
    lines = before.splitlines(keepends=True), CLEAN.splitlines(keepends=True)
    return "".join(difflib.unified_diff(*lines, "a/x.mir", "b/x.mir", n=context))


PASTED = {
    "non-breaking spaces": CLEAN.replace(" ", "\xa0"),
    "zero-width spaces": CLEAN.replace("COPY", "CO\u200bPY"),
    "colours": CLEAN.replace("COPY", "\x1b[1mCOPY\x1b[0m"),
    "a fence": f"Note: see %0 = here\n```yaml\n{CLEAN}```\nIt fails at\n    $w0 = COPY %0\n",
    "blocks in a fence": f"Try\n```\n{BLOCKS}```\nThanks\n",
    "quoted twice": marked(CLEAN, "> > "),
    "quoted blocks": marked(BLOCKS, "> "),
    "a quoted diff": marked(CLEAN, "> +"),
    "time stamps": marked(CLEAN, "2026-03-04T10:11:12.{:07}Z "),
    "line numbers": marked(CLEAN, "{:6}\t"),
    "a new file's diff": "--- a/x.cpp\n+++ b/x.cpp\n@@ -7 +7 @@\n-a\n+b\n" + diff("", 3),
    "a diff with all context": diff(CLEAN.replace("ISB 15", "ISB 14"), 99),
    "a diff with no header": diff(CLEAN.replace("ISB 15", "ISB 14"), 99).split("\n", 3)[3],
    "a line at the margin": CLEAN.replace("    RET", "RET"),
}


@pytest.mark.parametrize("form", PASTED)
def test_pasted_mir_reads_like_the_file(form):
    assert blocks(PASTED[form]) == blocks(CLEAN)


def test_each_fence_is_a_function():
    assert blocks(f"This\n```\n{BLOCKS}```\nbecomes\n```\n{BLOCKS}```\n") == 2 * blocks(CLEAN)


SPOILED = {
    "a stray end": (CLEAN.replace("  bb.1:", "...\n  bb.1:").replace("%bb.1", ""), 14, "in no block"),
    "a stray start": (CLEAN.replace("    ISB 15", "---"), 16, "in no block"),
    "a mistyped key": (CLEAN.replace("body", "bdy"), 8, "in no block"),
    "a remark": (CLEAN.replace("    ISB", "TODO: why\n    ISB"), 16, "in no block"),
    "code before a label": (f"  %1 = FOO\n{BLOCKS}", 1, "in no block"),
    "a conflict": (CLEAN.replace("    ISB", "<<<<<<< HEAD\n    ISB"), 15, "merge conflict"),
    "one marked line": (CLEAN.replace("    $w0 = ", "+   $w0 = "), 14, "as in a diff"),
    "part of a diff": (diff(CLEAN.replace("ISB 15", "ISB 14"), 3), 3, "only parts"),
    "an open comment": (CLEAN.replace("ISB 15", "ISB /* 15"), 15, "never closed"),
    "a line number in a fence": (f"a\nb\n```\n{BLOCKS.replace('ISB 15', 'ISB 1 5')}```\n", 11, "comma"),
    "a header without a space": ("name:|f\nbody: |\n  bb.0:\n", 1, "space after"),
    "an alias": (CLEAN.replace("body", "a: &a [*a]\nbody"), 7, "no aliases"),
    "nothing": (" \n", 1, "empty"),
    "compressed": (gzip.compress(CLEAN.encode(), mtime=0), 1, "compressed"),
    "no byte order mark": (CLEAN.encode("utf-16-le"), 1, "UTF-16"),
}


@pytest.mark.parametrize("form", SPOILED)
def test_what_cannot_be_read_whole_is_refused_with_its_cause(form):
    data, line, cause = SPOILED[form]
    with pytest.raises(MirvizError, match=f"^-:{line}:.*{cause}"):
        blocks(data)


SPELLINGS = """\
name: f
'tracksRegLiveness': false
registers:
\t- { id: 0, class: gpr64 }
body:
  |
  bb.0. /* entry */ (align 4) : liveins : $w0 /* first */, $w1
    /* a */ $w0 = /* b */ MOVi32imm/* "c */1 /* d */
    $w0 = MOVi32imm /* over
      two lines */ 2, /* none */
    %00 = MOVi64imm 1
    %stack:gpr64 = COPY %0
    $w0 = COPY %stack . sub_32
    $w0 = MOVKWi $w0( tied-def 0 ), 1, 0
    %2:_(s32) = G_CONSTANT i32\t-1
    $x0 = ADRP target-flags (aarch64-page) &"a" /* e */
    $w0 = LDRWui $x0, 0 :: (load (s32)) /* ( */
    BL <mcsymbol "ab">, CustomRegMask ($x0)
    RET_ReallyLR /* f */
liveins:
  - reg: '$w0'
"""
AS_LLC = ("llc-22", "-x", "mir", "-mtriple=aarch64", "-run-pass=none", "-o", "-")


@pytest.mark.parametrize(
    "text",
    [SPELLINGS, 'name: f\nbody: "bb.0:\\n  RET_ReallyLR\\n"\n'],
    ids=["spacing", "a string"],
)
def test_rare_spellings_mean_what_they_mean_to_llc(text):
    def gist(function):
        lines = function.instructions()
        code = [(i.opcode, [(o.kind, o.is_register and o.value, o.number) for o in i.operands]) for i in lines]
        return code, function.header.live_ins, function.blocks[0].live_ins

    assert gist(read_function(text)) == gist(read_function(run(*AS_LLC, text=text).stdout))


def test_a_block_name_that_llc_prints_and_cannot_read_back():
    ir = 'define void @f() {\n"<T as U>::f.exit":\n  ret void\n}\n'
    printed = run("llc-22", "-mtriple=aarch64", "-stop-after=finalize-isel", "-o", "-", text=ir).stdout
    assert read_function(printed).blocks[0].label == "<T as U>::f.exit"


def test_latin_1_bytes_in_a_string_keep_their_value():
    source = opened(CLEAN.replace("  define", '  @s = constant [4 x i8] c"café"\n  define').encode("latin-1"))
    assert 'c"caf\\E9"' in run(*AS_LLC, text=source.to_mir(["f"], "input")).stdout


def test_a_non_breaking_space_in_a_string_is_kept():
    module = Module(CLEAN.replace("  define", '  @s = constant [2 x i8] c"\xa0"\n  define'))
    assert 'c"\xa0"' in print_module(module, module.functions())


PROGRAMS = {
    "IR with non-breaking spaces": ("x.ll", lambda text: text.replace(" ", "\xa0").encode()),
    "IR in colour": ("x.ll", lambda text: text.replace("define", "\x1b[32mdefine\x1b[0m").encode()),
    "IR in a fence": ("x.ll", lambda text: f"```llvm\n{text}```\nAny idea?\n".encode()),
    "C in a fence": ("x.c", lambda text: f"\n```c\n{text}```\n".encode()),
    "C in UTF-16": ("x.c", lambda text: text.replace("\n", "\r\n").encode("utf-16")),
}


@pytest.mark.parametrize("form", PROGRAMS)
def test_an_untidy_program_compiles_like_the_clean_one(mirviz, tmp_path, form):
    name, untidy = PROGRAMS[form]
    run("clang-22" if name == "x.c" else "llc-22", "--version")
    clean = '#include "own.h"\nint f(int a) { return a * OWN; }\n' if name == "x.c" else SUM
    (tmp_path / "own.h").write_text("#define OWN 7\n")
    results = []
    for data in (clean.encode(), untidy(clean)):
        (tmp_path / name).write_bytes(data)
        results.append(mirviz("defs", tmp_path / name, "--json").records)
    assert results[0] == results[1] and results[0][0]["uses"]


def from_powershell(width):
    """Windows PowerShell's `2> x.log`: a report on the first line, and lines wrapped to the window."""
    report = (
        "At line:1 char:1\n+ llc x.ll -print-changed 2> x.log\n+ ~~~~~~~~\n"
        "    + CategoryInfo          : NotSpecified: (*** IR Dump:String) [], RemoteException\n"
        "    + FullyQualifiedErrorId : NativeCommandError\n \n"
    )
    first, rest = LOG.split("\n", 2)[1:]
    wrap = textwrap.TextWrapper(width, expand_tabs=False, replace_whitespace=False, drop_whitespace=False)
    wrap.break_on_hyphens = False
    lines = (part for line in f"llc : {first}\n{report}{rest}".split("\n") for part in wrap.wrap(line) or [""])
    return "\r\n".join(lines).encode("utf-16")


def story(data):
    steps = opened(data).steps("across_a_call")
    return [(step.name, step.notes, [line.text for line in step.function.instructions()]) for step in steps]


SAVED = {
    "PowerShell, 120 columns": from_powershell(119),
    "PowerShell, 80 columns": from_powershell(79),
    "PowerShell's empty lines": LOG.replace("\n\n", "\nSystem.Management.Automation.RemoteException\n"),
    "Buildkite": "".join(f"\x1b_bk;t={n}\x07" * (n % 3 == 0) + line for n, line in enumerate(LOG.splitlines(True))),
    "GitLab": marked(LOG, "2026-03-04T10:11:12.{:06}Z 01E "),
    "Jenkins": marked(LOG, "[2026-03-04T10:11:12.{:03}Z] "),
    "no empty lines": LOG.replace("\n\n", "\n"),
    "trailing spaces": LOG.replace("\n", "  \n"),
    "non-breaking spaces": LOG.replace(" ", "\xa0"),
    "carriage returns": LOG.replace("\n", "\r"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_log_reads_as_llc_wrote_it(form):
    assert story(SAVED[form]) == story(LOG)


def test_another_program_s_line_in_a_dump_is_not_taken_for_code():
    before, _, after = LOG.rpartition("  RET")
    steps = story(f"{before}[12/40] Building CXX object a.o\n  RET{after}")
    assert not any("Building" in line for _, _, lines in steps for line in lines)
    assert any("mixed with other output" in note.text for _, notes, _ in steps for note in notes)


def test_check_does_not_blame_a_pass_for_a_dump_that_is_cut_short(mirviz):
    [record] = mirviz("check", "-", "--json", stdin=LOG[: LOG.index("  RET")]).records
    assert (record["ok"], record["pass"]) == (None, None)
    assert any("cut short" in gap for gap in record["not_covered"])


def test_a_file_of_comments_alone_can_be_read_again_after_printing():
    assert Module(print_module(Module("# nothing yet\n"), [])).names == ()
