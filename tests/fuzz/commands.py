"""Put an input through one of the commands. Its checksum chooses which, so that a find can be replayed."""

import re
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from random import Random
from typing import NamedTuple

from click.testing import CliRunner

from mirviz.cli import main
from mirviz.draw.views import VIEWS
from mirviz.export.figure import OVERLAY_NAMES

_PASSES = ("hoist,dce", "phi-elim,two-address,linear-scan", "color", "ssa-color", "coalesce,machine-cse,csel-fold")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class Subject(NamedTuple):
    seeds: Callable[[], Iterable[bytes]]
    mutate: Callable[[bytes, Random], bytes]
    #: Given the input and a scratch folder. Raises anything but `MirvizError` for a find.
    try_out: Callable[[bytes, Path], None]


def chooser(data):
    return Random(zlib.crc32(data))


def any_command(data, can_run_passes=False, passes=_PASSES):
    random = chooser(data)
    name = random.choice(("info", "steps", "steps", "run", "defs", "stats", "check", "check", *["export"] * 5))
    words = [name]
    if name in ("info", "defs", "export"):
        words += ["--step", random.choice(("input", "last"))]
    if name == "export":
        words += ["-o", "-", "--view", random.choice(list(VIEWS)), "--overlays", ",".join(OVERLAY_NAMES)]
        words += random.choice(([], ["--exact"], ["--select", "bb.0:1"], ["--select", "bb.1:0"]))
    if can_run_passes:
        words += random.choice(([], [], ["--registers", "3"], ["--passes", random.choice(passes)]))
    return words


def survives(words, path, data):
    """Write the input to `path`, and assert that the command gives a result or an explained error."""
    path.write_bytes(data)
    try:
        result = CliRunner().invoke(main, [*words, str(path)], catch_exceptions=False, color=True)
        is_explained = result.stderr or re.search("not.covered", result.stdout)  # as `check` says what it cannot read
        assert result.exit_code in (0, 1) or is_explained, "it failed without a word"
        assert not _CONTROL.search(result.stderr if words[0] == "run" else result.output), "a control character"
    except Exception as error:
        error.add_note(f"mirviz {' '.join(words)}")
        raise
