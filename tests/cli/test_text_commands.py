import subprocess
import sys

from mirviz.files import SAMPLES
from tests.support.tools import llc, tool

SELECT = """\
name: pick
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $w0, $w1
    %0:gpr32common = COPY $w0
    %1:gpr32 = COPY $w1
    %2:gpr32 = SUBSWri %0, 7, 0, implicit-def $nzcv
    %3:gpr32 = CSELWr %1, %1, 1, implicit $nzcv
  bb.1:
    $w0 = COPY %3
    RET_ReallyLR implicit $w0
"""


def test_info_lists_blocks_and_goes_on_past_an_unreadable_file(mirviz, tmp_path):
    result = mirviz("info", tmp_path / "missing.mir", "-", "--json", stdin=SELECT)
    missing, pick = result.records
    assert result.exit_code == 2 and set(missing) == {"file", "error"}
    assert pick == {
        "file": "-",
        "function": "pick",
        "target": "aarch64",
        "blocks": [
            {"name": "bb.0", "instructions": 4, "successors": ["bb.1"]},
            {"name": "bb.1", "instructions": 2, "successors": []},
        ],
    }


def test_an_error_shows_its_line_and_the_other_functions_are_listed(mirviz):
    result = mirviz("info", "-", stdin=SELECT.replace("%1, %1", "%1 %1") + "---\n" + SELECT.replace("pick", "other"))
    assert result.exit_code == 2
    assert result.stderr.splitlines()[:2] == [
        "-:9:25: expected a comma after '%1'",
        "    %3:gpr32 = CSELWr %1 %1, 1, implicit $nzcv",
    ]
    assert "other (aarch64): 2 blocks, 6 instructions" in result.stdout


def test_steps_gives_each_event_with_its_place(mirviz):
    steps = mirviz("steps", "-", "--passes", "opt-phis,csel-fold,dce", "--json", stdin=SELECT).records[0]["steps"]
    assert [(step["pass"], step["changed"]) for step in steps] == [
        ("opt-phis", False),
        ("csel-fold", True),
        ("dce", True),
    ]
    assert [(event["kind"], event["at"]) for event in steps[1]["events"]] == [("csel-folded", "bb.0:3")]
    assert {event["at"] for event in steps[2]["events"]} == {"bb.0:0", "bb.0:2"}


def test_run_writes_what_llc_accepts(mirviz, tmp_path):
    assert mirviz("run", "-", "--passes", "csel-fold,dce", "-o", tmp_path / "out.mir", stdin=SELECT).exit_code == 0
    seen = llc((tmp_path / "out.mir").read_text(), "aarch64", "-run-pass=none", "-verify-machineinstrs").stdout
    assert "CSEL" not in seen and "SUBS" not in seen and "RET_ReallyLR" in seen


def test_bad_usage_names_what_there_is_and_writes_nothing(mirviz, tmp_path):
    out = tmp_path / "out.mir"
    out.write_text("precious")
    for option, value, hint in (
        ("--passes", "cse", "machine-cse"),
        ("--function", "g", "pick"),
        ("--step", "x", "dce"),
    ):
        result = mirviz("run", "-", option, value, "-o", out, stdin=SELECT)
        assert result.exit_code == 2 and hint in result.stderr
    assert out.read_text() == "precious" and list(tmp_path.iterdir()) == [out]


def test_text_commands_never_load_qt():
    code = "import sys; from mirviz.cli import main; main(sys.argv[1:], standalone_mode=False); print(*sys.modules)"
    sample = SAMPLES / "chain-reaction.x86.mir"
    printed = subprocess.run([sys.executable, "-c", code, "steps", sample], capture_output=True, text=True).stdout
    assert "csel-fold" in printed and "PySide6" not in printed


def test_a_target_without_tables_is_said_to_be_one(mirviz):
    assert "instructions of 'aarch46'" in mirviz("steps", "-", "--target", "aarch46", stdin=SELECT).stderr
    assert not mirviz("steps", "-", "--target", "arm64-apple-ios", stdin=SELECT).stderr


def test_instruction_selection_is_not_listed_as_idle(mirviz):
    tool("llc-22")
    (record,) = mirviz("steps", "-", "--json", stdin="define i32 @f(i32 %a) {\n ret i32 %a\n}").records
    assert record["steps"][0]["changed"] and record["steps"][0]["first"]


def test_a_mistyped_command_is_not_taken_for_a_file(mirviz):
    result = mirviz("stat", "-")
    assert result.exit_code == 2 and "neither a file nor a command" in result.stderr


def test_text_before_the_first_dump_does_not_make_the_input_a_listed_step(mirviz):
    log = SAMPLES / "failures" / "wrong-register.log"
    [record] = mirviz("steps", log, "--json").records
    assert [step["pass"] for step in record["steps"]] == ["virtregrewriter"]
    assert [message["text"] for message in record["input_messages"]] == log.read_text().splitlines()[:1]
