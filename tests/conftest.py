import json
import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from mirviz.cli import main
from mirviz.llvm.run import tools
from mirviz.targets.installed import search_again
from mirviz.targets.target import LOADED

_NOT_INSTALLED = {program for program in ("llc", "clang") if not tools.installed(program)}

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def _folder(variable):
    return Path(os.environ.get(variable) or pytest.skip(f"{variable} is not set"))


@pytest.fixture(scope="session")
def corpus():
    return _folder("MIRVIZ_CORPUS")


@pytest.fixture(scope="session")
def lit_tests(corpus):
    """LLVM's `.ll` tests, in the folder `lit` beside the corpus."""
    return folder if (folder := corpus.parent / "lit").is_dir() else pytest.skip(f"there is no {folder}")


@pytest.fixture(scope="session")
def reviews():
    return _folder("MIRVIZ_REVIEWS")


@pytest.fixture(scope="session")
def expected(corpus):
    """The lines of the corpus's expected.jsonl."""
    return [json.loads(line) for line in (corpus / "expected.jsonl").read_text().splitlines()]


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """Keep settings, caches and recovered work away from the user's own."""
    home = tmp_path_factory.mktemp("home")
    for kind in ("CONFIG", "CACHE", "STATE", "DATA"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(home / kind.lower()))
    for kind in ("APPDATA", "LOCAL_APPDATA"):
        monkeypatch.setenv(f"WIN_PD_OVERRIDE_{kind}", str(home / kind.lower()))


@pytest.fixture
def fresh_targets(monkeypatch):
    """Let a test add tables. Other tests hold targets in their globals, so those are put back afterwards."""
    held = dict(LOADED)
    search_again()
    yield
    monkeypatch.undo()
    search_again()
    LOADED.update(held)


@pytest.fixture
def mirviz():
    """Run the command line. With --json, the result has `records`."""

    def run(*args, stdin=None):
        result = CliRunner().invoke(main, [str(arg) for arg in args], input=stdin, catch_exceptions=False)
        if "--json" in args:
            result.records = [json.loads(line) for line in result.stdout.splitlines()]
        return result

    return run


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """Skip a test that fails after mirviz has reported a program which this machine really lacks."""
    lacking, advise = [], tools._how_to_install
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tools, "_how_to_install", lambda program: lacking.append(program) or advise(program))
        try:
            return (yield)
        except Exception:
            if missing := _NOT_INSTALLED.intersection(lacking):
                pytest.skip(f"{min(missing)} is not installed")
            raise


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs everything, so there a skip means that something went untested."""
    report = yield
    if report.skipped and os.environ.get("MIRVIZ_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"skipped, which MIRVIZ_NO_SKIPS forbids: {report.longrepr}"
    return report
