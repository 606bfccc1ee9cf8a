"""The fuzzer is run by hand, so this keeps its subjects working."""

import pytest

from mirviz.targets import installed, search_path
from tests.fuzz.subjects import SUBJECTS
from tests.support import tools


@tools.posix_only
@pytest.mark.parametrize("name", SUBJECTS)
def test_a_subject_makes_its_seeds_and_accepts_one(name, tmp_path, monkeypatch, request):
    pytest.importorskip("llvmlite")
    request.addfinalizer(installed.search_again)
    with monkeypatch.context() as patch:
        patch.setenv(search_path.PATH_VARIABLE, "")  # one subject sets it
        seeds = list(SUBJECTS[name].seeds())
        assert seeds
        SUBJECTS[name].try_out(seeds[0], tmp_path)
