"""A real run of a test's RUN: lines: LLVM's own lit reads them, and bash runs them."""

import os
import re
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.support.tools import tool

_PIPED_INTO_FILECHECK = re.compile(r"\bllc\b.*\|\s*FileCheck")


def llc_tests(folder):
    """The x86 and AArch64 tests in a folder that pipe llc into FileCheck."""
    for path in sorted(Path(folder).rglob("*")):
        if path.suffix in (".ll", ".mir") and {"X86", "AArch64"} & set(path.parts):
            lines = "\n".join(re.findall(r"RUN:(.*?)\s*$", path.read_text(errors="replace"), re.M))
            if _PIPED_INTO_FILECHECK.search(lines.replace("\\\n", " ")):
                yield path


def real_run(path):
    """Return, for each RUN: line, whether it passes and the first line of the test that FileCheck blames."""
    programs = Path(tool("llc-22")).resolve().parent
    if not (library := programs.parent / "utils" / "lit").is_dir():
        pytest.skip("lit is not installed")
    if str(library) not in sys.path:
        sys.path.append(str(library))
    lit = import_module("lit.TestRunner")
    with TemporaryDirectory() as folder:
        copy = shutil.copy(path, folder)  # llc may write beside its input
        names = [("%%", "#_MARKER_#"), ("%llc_dwarf", "llc"), ("%s", copy), ("%S", str(path.parent))]
        names += [("%t", f"{copy}.tmp"), ("#_MARKER_#", "%")]
        features = {"x86-registered-target": True, "aarch64-registered-target": True}
        script = lit.applySubstitutions(lit._parseKeywords(copy)["RUN:"], names, features)
        environment = {"PATH": f"{programs}{os.pathsep}{os.defpath}", "LLVM_DISABLE_SYMBOLIZATION": "1"}
        results = []
        for line in script:
            command = ["bash", "-o", "pipefail", "-c", re.sub(r"^%dbg\(.*?\)", "", line)]
            done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, cwd=folder, env=environment)
            blamed = re.search(rf"{re.escape(copy)}:(\d+):\d+: error: ".encode(), done.stderr)
            results.append((done.returncode == 0, int(blamed[1]) if blamed and done.returncode else None))
        return results
