import re

import pytest
import yaml

from mirviz.files import SAMPLES
from mirviz.sources import Input, open_source

RECORDED = [each for each in yaml.safe_load((SAMPLES / "pipelines.yaml").read_text()) if each["file"].endswith(".log")]
LISTED = [entry["file"] for entry in RECORDED]


def test_every_program_is_recorded_for_each_target():
    programs = (path.stem for path in SAMPLES.glob("*.c"))
    targets = ("x86", "aarch64", "riscv")
    assert set(LISTED) == {f"logs/{name}.{target}.log" for name in programs for target in targets}


@pytest.mark.parametrize("entry", RECORDED, ids=LISTED)
def test_a_recording_shows_what_the_gallery_promises(entry, monkeypatch):
    monkeypatch.setenv("PATH", "")
    source = open_source(Input(str(SAMPLES / entry["file"])))
    steps = list(source.steps(*source.names()))
    named = set(re.findall(r"[\w-]+", entry["watch"])) & {step.name for step in steps}
    assert named
    assert named <= {step.name for step in steps if step.events}
    assert any(step.allocation for step in steps)
    assert steps[-1].assembly
    places = {place for line in steps[0].function.instructions() if (place := source.debug_info.location(line))}
    lines = source.source_file(next(iter(places)).file, places, steps[0].function.name).lines
    assert any("return" in lines[place.line - 1] for place in places)
