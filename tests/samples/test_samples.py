"""Each sample is valid MIR, and shows what the gallery says that it shows."""

import re

import pytest
import yaml

from mirviz.files import SAMPLES
from mirviz.mir.reader import Module
from tests.support import tools

#: A file's first entry; later ones show it with other passes.
INDEX = {entry["file"]: entry for entry in reversed(yaml.safe_load((SAMPLES / "index.yaml").read_text()))}
#: Not the exercises, whose opcodes are made up.
LLC_PREFIX = [name for name in INDEX if name.endswith((".aarch64.mir", ".x86.mir", ".riscv.mir"))]
#: For each step in order, the kind of event that the sample is about and how many there are.
STORIES = {
    "chain-reaction": [("phi-removed", 2), ("removed", 1), ("csel-folded", 1), ("removed", 2)],
    "phi-web": [("phi-removed", 3)],
    "dead-phi-cycle": [("phi-removed", 2), ("removed", 0), ("csel-folded", 0), ("removed", 2)],
    "cse-after-phis": [("removed", 0), ("phi-removed", 1), ("removed", 1)],
    "select-fold": [("phi-removed", 0), ("removed", 0), ("csel-folded", 1)],
    "select-near-misses": [("left-alone", 4)],
    "if-conversion": [("csel-created", 1), ("removed", 2), ("csel-folded", 1)],
    "register-rich": [("hoisted", 1)],
}


def test_the_index_lists_every_sample():
    assert {name for name in INDEX if "/" not in name} == {
        path.name for path in SAMPLES.iterdir() if path.suffix in (".mir", ".tac")
    }
    assert all((SAMPLES / name).is_file() for name in INDEX)


@pytest.mark.parametrize("name", LLC_PREFIX)
def test_llc_compiles_it_under_the_verifier(mirviz, name):
    text = (SAMPLES / name).read_text()
    start = "-start-after=finalize-isel"
    if name.startswith("vector-groups"):  # LLVM would insert its vsetvli instructions again
        tools.llc(text, Module(text).triple, "-mattr=+v", "-run-pass=none", "-verify-machineinstrs")
        text, start = mirviz("run", SAMPLES / name).stdout, "-start-after=virtregrewriter,1"
    features = re.findall(r"-mattr=\S+", (SAMPLES / name).read_text())
    assert "ret" in tools.llc(text, Module(text).triple, *features, start, "-verify-machineinstrs").stdout


@pytest.mark.parametrize("target", ["aarch64", "x86"])
@pytest.mark.parametrize("idea", STORIES)
def test_it_tells_its_story(mirviz, idea, target):
    entry = INDEX[f"{idea}.{target}.mir"]
    passes = entry.get("passes", "opt-phis,machine-cse,csel-fold,dce")
    if "llc:" in passes:
        tools.tool("llc-22")
    [record] = mirviz("steps", SAMPLES / entry["file"], "--passes", passes, "--json").records
    kinds = [[event["kind"] for event in step["events"]] for step in record["steps"] if step["pass"] != "input"]
    assert [(kind, found.count(kind)) for (kind, _), found in zip(STORIES[idea], kinds, strict=False)] == STORIES[idea]


@pytest.mark.parametrize(("target", "spills_when_rich"), [("aarch64", False), ("x86", True)])
def test_hoisting_as_if_rich_spills_only_on_x86(mirviz, target, spills_when_rich):
    entry = INDEX[f"register-rich.{target}.mir"]
    command = ("run", SAMPLES / entry["file"], "--passes", entry["passes"])
    assert "%stack." not in mirviz(*command).stdout
    assert ("%stack." in mirviz(*command, "--register-rich").stdout) == spills_when_rich
