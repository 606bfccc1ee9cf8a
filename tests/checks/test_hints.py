import json

import pytest
from click.testing import CliRunner

import mirviz
from mirviz.checks.hints import ranked_hints
from mirviz.cli import main
from mirviz.llvm.catalog import is_known_name
from mirviz.project.failures.checking import steps_without_events
from mirviz.sources import Input, Options, open_source
from tests.benchmarks.hints import planted_log, rank_of, steps_of
from tests.support import tools
from tests.support.hint_logs import LOAD, STORE, log_of
from tests.support.plant import faulty_llc


def hints_on(name, *replacements):
    hints = ranked_hints(steps_of(log_of((name, replacements)), "f"), is_known_name)
    return [(hint.kind, str(hint.at)) for hint in hints]


@pytest.mark.parametrize(
    ("name", "old", "new", "kind", "at"),
    [
        ("machine-scheduler", "%3:gr32(tied-def 0), 6", "%3:gr32(tied-def 0), 7", "immediate-changed", "bb.0:5"),
        ("machine-scheduler", "SUB32rr", "ADD32rr", "opcode-changed", "bb.0:6"),
        ("machine-scheduler", "%4:gr32(tied-def 0), %2", "%4:gr32(tied-def 0), %3", "register-changed", "bb.0:6"),
        ("machine-cse", "%4:gr32(tied-def 0), %2", "%2:gr32(tied-def 0), %4", "operands-swapped", "bb.0:6"),
        ("machine-cse", "%bb.2, 4,", "%bb.2, 5,", "condition-changed", "bb.0:7"),
        ("machine-sink", STORE, "", "store-removed", "bb.0:3"),
        ("machine-cse", STORE + LOAD, LOAD + STORE, "memory-order", "bb.0:4"),
        ("machine-scheduler", STORE + LOAD, LOAD + STORE, "possible-alias", "bb.0:4"),
        ("machine-sink", LOAD, LOAD + "  %2:gr32 = MOV32ri 1\n", "defined-twice", "bb.0:5"),
        ("my-pass", LOAD, LOAD + "  %9:gr32 = MOV32ri 1\n", "unknown-pass", "bb.0:5"),
    ],
)
def test_a_change_that_is_not_the_job_of_its_pass_is_a_hint(name, old, new, kind, at):
    assert hints_on(name, (old, new)) == [(kind, at)]


@pytest.mark.parametrize(
    ("name", "replacements"),
    [
        ("twoaddressinstruction", [("%4:gr32(tied-def 0), %2", "%2:gr32(tied-def 0), %4")]),
        ("peephole-opt", [("SUB32rr", "ADD32rr")]),
        ("machine-cse", [("%4", "%14")]),
        ("my-pass", [("$eax = COPY %5", "$eax = COPY killed %5")]),
        ("peephole-opt", [("%bb.2, 4,", "%bb.2, 5,"), ("SUB32rr", "ADD32rr")]),
        ("machine-scheduler", [(STORE + LOAD, LOAD + STORE), ("%ir.p)", "%ir.q + 4)")]),
        ("machine-scheduler", [(STORE + LOAD, LOAD + STORE), ("%ir.p)", "@a)"), ("%ir.q)", "@b)")]),
    ],
)
def test_a_change_that_the_step_explains_is_none(name, replacements):
    assert hints_on(name, *replacements) == []


def test_accesses_that_overlap_are_a_strong_hint_even_in_a_scheduler():
    found = hints_on("machine-scheduler", (STORE + LOAD, LOAD + STORE), ("%ir.p)", "%ir.q + 2)"))
    assert found == [("memory-order", "bb.0:4")]


def test_check_and_the_api_rank_hints_and_still_say_ok(tmp_path):
    path = tmp_path / "f.log"
    path.write_text(log_of(("machine-cse", [("SUB32rr", "ADD32rr")]), ("machine-sink", [(STORE, "")])))
    expected = [("machine-sink", "bb.0:3", "store-removed"), ("machine-cse", "bb.0:6", "opcode-changed")]
    timeline = mirviz.load(path)
    assert timeline.ok and [(hint.step, hint.at, hint.kind) for hint in timeline.hints] == expected
    timeline.save(tmp_path / "f.mirviz")
    for file in (path, tmp_path / "f.mirviz"):
        result = CliRunner().invoke(main, ["check", str(file), "--json"])
        record = json.loads(result.stdout)
        assert (result.exit_code, record["ok"]) == (0, True)
        assert [(hint["pass"], hint["at"], hint["kind"]) for hint in record["hints"]] == expected
    assert "hint: in machine-sink, a store vanished: MOV32mr" in CliRunner().invoke(main, ["check", str(path)]).stdout


PROGRAM = """int f(int *p, int *q, int n) {
  int sum = 0;
  for (int i = 0; i < n; i++) { p[1] = sum; sum = (sum ^ q[i]) * 37 + 12; p[2] = sum & 254; }
  p[3] = n;
  sum += q[n] * n;
  return sum;
}"""


@pytest.mark.parametrize("target", tools.TRIPLES)
def test_planted_faults_come_first_and_correct_code_has_no_hint(target):
    ir = tools.c_to_ir(PROGRAM, target, "-fno-unroll-loops", "-fno-vectorize")
    assert not ranked_hints(steps_of(tools.run("llc-22", "-print-changed", text=ir).stderr, "f"), is_known_name)
    for kind in ("immediate", "offset", "opcode", "store", "condition", "order"):
        for place, guilty in (({"inside": "machine-sink"}, "machine-sink"), ({"after": "machine-sink"}, "plant")):
            fault = planted_log(ir, "f", kind, 0, **place)
            assert fault, (kind, place)
            log, block = fault
            assert rank_of(ranked_hints(steps_of(log, "f"), is_known_name), guilty, block) == 1, (kind, place)


FRAME_CODE = """
void use(long *), note(long);
long f(long a, long b) { long kept[2] = {a, b}; use(kept); note(a); return a * b; }
"""


@pytest.mark.parametrize(("kind", "hint"), [("store", "store-removed"), ("restore", "register-changed"), (None, None)])
def test_the_prologue_and_epilogue_hide_no_fault_of_frame_lowering(tmp_path, kind, hint):
    (path := tmp_path / "f.ll").write_text(tools.c_to_ir(FRAME_CODE, "aarch64"))
    llc = faulty_llc(tmp_path, "f", kind, inside="prologepilog") if kind else tools.tool("llc-22")
    steps = list(steps_without_events(open_source(Input(str(path)), Options(llc=str(llc))), "f"))
    found = {each.kind for each in ranked_hints(steps, is_known_name) if each.step == "prologepilog"}
    assert found == ({hint} if hint else set())
