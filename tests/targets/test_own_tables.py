"""The user's own targets: generating tables, damaged ones, and answers for which tables are missing."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from mirviz.errors import MirvizError
from mirviz.targets import from_triple, generate, load
from mirviz.targets.hand_kept import hand_kept
from mirviz.targets.installed import search_again
from mirviz.targets.schema import check_hand_kept
from mirviz.targets.search_path import GENERATED_FILES, SHIPPED, user_folder
from tests.support import tools

# $r12b is the low byte of $r12.
BYTE = """name: f
tracksRegLiveness: true
body: |
  bb.0:
    $r12 = MOV16ri 300
    $r13b = MOV8rr $r12b
    RET implicit $r13b
"""
# Registers a target that mirviz has never heard of, and that borrows MSP430's code generator.
TOY = """
#include <sstream>
#include <mutex>
#include <any>
#include <variant>
#define private public
#include "llvm/MC/TargetRegistry.h"
extern "C" void LLVMInitializeMSP430TargetInfo(), LLVMInitializeMSP430Target(), LLVMInitializeMSP430TargetMC();
static int Registered = [] {
  LLVMInitializeMSP430TargetInfo(), LLVMInitializeMSP430Target(), LLVMInitializeMSP430TargetMC();
  static llvm::Target Toy = *llvm::TargetRegistry::targets().begin();
  Toy.Name = nullptr;
  llvm::TargetRegistry::RegisterTarget(Toy, "toy", "Toy", "Toy", [](llvm::Triple::ArchType) { return false; });
  return 0;
}();
"""


pytestmark = pytest.mark.usefixtures("fresh_targets")


def defs_of_byte(record):
    return next(use["defs"] for use in record["uses"] if use["register"] == "$r12b")


def copy_of(name, new_name=None):
    return Path(shutil.copytree(SHIPPED / name, user_folder() / (new_name or name)))


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def test_a_wheel_gets_back_a_removed_target_and_learns_a_new_one(tmp_path):
    real = tools.tool("llvm-config-22")
    root, site = Path(__file__).parents[2], tmp_path / "site"
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=root, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
        assert sum(each.compress_size for each in wheel.infolist() if "/targets/" in each.filename) < 10_000_000
    shutil.rmtree(site / "mirviz/resources/targets/msp430")
    for file in GENERATED_FILES:
        (site / "mirviz/resources/targets/x86" / file).unlink()
    (tmp_path / "byte.mir").write_text(BYTE)
    (tmp_path / "toy.cpp").write_text(TOY)
    config = script(tmp_path / "llvm-config", f'{real} "$@"; [ "$1" != --ldflags ] || echo {tmp_path}/toy.cpp')

    def run(*words):
        environment = os.environ | {"PYTHONPATH": str(site)}
        command = [sys.executable, "-m", "mirviz", *map(str, words)]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    before = json.loads(run("defs", "byte.mir", "--target", "msp430", "--json"))
    assert defs_of_byte(before) == [] and "instructions of msp430" in before["notes"][0]

    assert "msp430, toy, x86" in run("targets", "add", "--llvm-config", config, "msp430", "toy", "i386")
    for triple in ("msp430", "toy-none-elf"):
        after = json.loads(run("defs", "byte.mir", "--target", triple, "--json"))
        assert defs_of_byte(after) == ["bb.0:0"] and "notes" not in after
    for name in ("msp430", "x86"):
        for file in GENERATED_FILES[1:]:
            assert (user_folder() / name / file).read_bytes() == (SHIPPED / name / file).read_bytes()
    listed = [json.loads(line) for line in run("targets", "--json").splitlines()]
    assert [each["target"] for each in listed if not each["shipped"]] == ["msp430", "toy", "x86"]


@tools.posix_only
@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("exit 3", "exit status 3"),
        ("echo hello", "is not llvm-config"),
        ("echo 9.0.1", "needs 13"),
        ("echo 22.1.0", "no headers"),
    ],
)
def test_what_is_not_a_usable_llvm_config_is_refused(mirviz, tmp_path, text, said):
    result = mirviz("targets", "add", "--llvm-config", script(tmp_path / "config", text))
    assert result.exit_code == 2 and said in result.stderr
    assert not any(user_folder().iterdir())


@tools.posix_only
def test_a_failure_on_one_target_leaves_all_as_they_were(mirviz, tmp_path, monkeypatch):
    kept = copy_of("avr")
    entries = [{"march": n, "backend": n, "architecture": n, "opcodes": 1, "triples": []} for n in ("avr", "toy")]
    listing = json.dumps({"llvm": "23.0.0", "targets": entries})
    text = f"""case "$1 $2" in list*) echo '{listing}';; */avr) echo new > "$2/opcodes.tsv";; *) exit 1;; esac"""
    monkeypatch.setattr(generate, "_compile", lambda *_: script(tmp_path / "generator", text))
    result = mirviz("targets", "add", "--llvm-config", "any")
    assert result.exit_code == 2 and "failed on toy" in result.stderr
    assert list(user_folder().iterdir()) == [kept]
    assert (kept / "opcodes.tsv").read_bytes() == (SHIPPED / "avr/opcodes.tsv").read_bytes()


def test_removing_tables_keeps_the_hand_kept_file(mirviz):
    own = copy_of("riscv")
    assert mirviz("targets", "remove", "riscv").exit_code == 0
    assert list(own.iterdir()) == [own / "target.toml"] and load("riscv").tables.is_shipped
    assert [mirviz("targets", "remove", name).exit_code for name in ("riscv", "..")] == [2, 2]


@pytest.mark.parametrize("file", GENERATED_FILES)
@pytest.mark.parametrize("damage", [lambda path: path.write_bytes(path.read_bytes()[:-40]), Path.unlink])
def test_damaged_tables_give_a_located_error(mirviz, file, damage):
    damage(path := copy_of("msp430") / file)
    listing = mirviz("targets")
    assert listing.exit_code == 2 and listing.stderr.startswith(str(path)) and "riscv" in listing.stdout
    if file in ("manifest.json", "opcodes.tsv", "registers.json"):
        assert str(path) in mirviz("defs", "-", "--target", "msp430", stdin=BYTE).stderr
    assert from_triple("riscv32").registers


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("banks = [", "is not TOML"),
        ("stack_pointer = 1", ":2: `stack_pointer` is wrong"),
        ('stack_pointr = "$sp"', ":2: `stack_pointr` is not a key"),
        ('banks = [{ title = "A" }]', "missing required field `rows`"),
        ("code.commuting = '('", "not a regular expression"),
        ("frame.large = 1", "has no key `large`"),
    ],
)
def test_a_mistake_in_a_hand_kept_file_is_located(mirviz, line, said):
    (folder := user_folder() / "msp430").mkdir(parents=True)
    (folder / "target.toml").write_text(f"# mine\n{line}\n")
    result = mirviz("defs", "-", "--target", "msp430", stdin=BYTE)
    assert result.exit_code == 2 and str(folder / "target.toml") in result.stderr and said in result.stderr


@pytest.mark.parametrize("path", sorted(SHIPPED.glob("*/target.toml")), ids=lambda path: path.parent.name)
def test_the_shipped_hand_kept_files_pass_the_check_of_a_users(path):
    """A new key needs a type in schema.py."""
    check_hand_kept(hand_kept(path.parent.name), path.read_text(), path)
    with pytest.raises(MirvizError):
        check_hand_kept(hand_kept(path.parent.name) | {"banks": 1}, "", path)


def test_the_users_hand_kept_keys_replace_the_shipped_ones_singly():
    (folder := user_folder() / "riscv").mkdir(parents=True)
    (folder / "target.toml").write_text('base_pointer = "$x20"')
    assert (load("riscv").base_pointer, load("riscv").argument_registers()[0]) == ("$x20", "$x10")


@pytest.mark.parametrize(("if_true", "kinds"), [(4, ["csel-folded"]), (40, [])])
def test_a_users_select_has_its_arms_where_the_file_says(mirviz, if_true, kinds):
    (folder := user_folder() / "riscv").mkdir(parents=True)
    rule = f"if_true = {if_true}, if_false = 5, widths = {{ Select_GPR_Using_CC_GPR = 64 }}"
    (folder / "target.toml").write_text(f"selects = [{{ {rule} }}]\n")
    code = "bb.0:\n%0:gpr = COPY $x10\n%1:gpr = Select_GPR_Using_CC_GPR %0, $x0, 1, %0, %0\nPseudoRET implicit %1\n"
    (step,) = mirviz("steps", "-", "--target=riscv64", "--passes=csel-fold", "--json", stdin=code).records[0]["steps"]
    assert [event["kind"] for event in step["events"]] == kinds


def test_only_absolute_folders_of_the_variable_are_searched(tmp_path, monkeypatch):
    shutil.copytree(SHIPPED / "msp430", tmp_path / "toy")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MIRVIZ_TARGETS", os.pathsep.join([".", ""]))
    assert not from_triple("toy").known
    assert not any(load(name).known for name in (str(tmp_path / "toy"), "../targets/msp430", "./toy"))
    monkeypatch.setenv("MIRVIZ_TARGETS", str(tmp_path))
    search_again()
    assert from_triple("toy-none-elf").overlap("$r12", "$r12b")


@pytest.mark.parametrize("command", ["info", "defs", "stats", "check"])
@pytest.mark.parametrize(
    ("target", "code", "said"),
    [
        ("toy", BYTE, "instructions of toy"),
        ("msp430", BYTE.replace("MOV16ri", "FANCY16ri"), "as of LLVM 22, which lacks FANCY16ri"),
        ("msp430", BYTE.replace("$r13b", "$r77b"), "as of LLVM 22, which lacks $r77b"),
        ("msp430", BYTE, None),
    ],
    ids=["target", "opcode", "register", "nothing"],
)
def test_each_answer_says_what_the_tables_lack(mirviz, command, target, code, said):
    printed = mirviz(command, "-", "--target", target, stdin=code).stdout
    assert ("mirviz targets add" in printed) == bool(said)
    assert not said or said in printed


def test_tables_that_are_older_than_llc_are_said_to_be(mirviz):
    ir, llc = 'target triple = "msp430"\ndefine void @f() {\nret void\n}', tools.tool("llc-22")
    assert "older" not in mirviz("info", "-", "--llc", llc, stdin=ir).stdout
    manifest = copy_of("msp430") / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"22.', '"21.'))
    search_again()
    assert "as of LLVM 21, older than this LLVM 22" in mirviz("info", "-", "--llc", llc, stdin=ir).stdout
