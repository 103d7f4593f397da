"""Triton and cuTile kernels, and their autotuners. Cases share processes, as imports are slow."""

import re
import shutil

import pytest
from torch_project import TorchProject, assert_identical

from support.captures import ROOT, only_on_cpu

pytestmark = [pytest.mark.full, only_on_cpu]

SHARED_CASES = ROOT.parent / "shared/cases/clients/test_cutile.py"
BUGS = {"test_triton": ("total * 0.5", "total * 0.25"), "test_cutile": ("* 3.0", "* 4.0")}


@pytest.fixture
def project(torch_python, tmp_path):
    project = TorchProject(tmp_path / "repository", torch_python)
    project.settings["CUDA_TILE_CACHE_DIR"] = str(tmp_path / "tiles")
    return project


def searches(capture):
    """How many candidates each search has, by its kernel's name."""
    names = [schedule.get("search") for schedule in capture.schedules.values()]
    return {re.match(r"autotune:(\w+)", name)[1]: names.count(name) for name in names if name}


def test_tuned_kernels_repeat_and_a_bug_is_found_on_its_own_line(project, diff):
    first = project.pytest("-s", "tuned_cases.py")
    assert re.findall("winner (.*)", first.stdout) == ["{'TILE': 32}", "512"]
    assert searches(first) == {"product": 2, "scaled_sum": 2}
    for test in BUGS:
        schedule = first.schedules[f"tuned_cases.py::{test}"]
        assert len(schedule["launches"]) == 1 and "unstable" not in schedule
        assert [b["dtype"] for b in schedule["buffers"] if b.get("output")] == ["f32"]
    assert_identical(diff, first, project.pytest("tuned_cases.py"))

    text = "# moved down\n" + (project.root / "tuned_cases.py").read_text()
    for right, wrong in BUGS.values():
        text = text.replace(right, wrong)
    project.write("tuned_cases.py", text)
    result = diff(first.path, project.pytest("tuned_cases.py").path)
    outputs = {f["name"]: f["origin"] for f in result.report["findings"] if f["kind"] == "output"}
    for test, (_, wrong) in BUGS.items():
        line = text[: text.index(wrong)].count("\n") + 1
        assert outputs[f"tuned_cases.py::{test}"] == {"file": "tuned_cases.py", "line": line}
        assert wrong in result.stdout
    assert "%r" not in result.stdout and "unclear" not in result.kinds


def test_tilegym_and_inductor_pass_and_repeat(project, diff):
    first = project.pytest("tilegym_cases.py", "inductor_cases.py")
    assert "16 passed" in first.stdout
    assert {"softmax" in name for name in searches(first)} == {True, False}
    assert not any("unstable" in schedule for schedule in first.schedules.values())
    assert_identical(diff, first, project.pytest("tilegym_cases.py", "inductor_cases.py"))


def test_the_shared_cutile_program_passes(project):
    if not SHARED_CASES.exists():
        pytest.skip("../shared/cases is absent")
    shutil.copy(SHARED_CASES, project.root)
    capture = project.pytest(SHARED_CASES.name)
    assert [len(schedule["launches"]) for schedule in capture.schedules.values()] == [1, 1]
