"""Triton and cuTile kernels for sm_90 agree with NumPy, and a bug in each is found."""

import pytest
from torch_project import TorchProject

from support.captures import only_on_cpu

pytestmark = [pytest.mark.full, only_on_cpu]

BUGS = {
    "test_matmul": ("b.load([column, step * STEP])", "b.load([column, step * STEP + 8])"),
    "test_attention": ("weight * scale + tl.sum", "weight + tl.sum"),
    "test_cutile": ("ct.num_tiles(a, 1, (TILE, STEP))", "a.shape[1] // STEP"),
}


@pytest.fixture
def project(torch_python, tmp_path):
    project = TorchProject(tmp_path / "repository", torch_python)
    project.settings |= {
        "CUDA_TILE_CACHE_DIR": str(tmp_path / "tiles"),
        "options": ["--arch=sm_90"],
    }
    return project


def test_hopper_kernels_pass_and_a_bug_in_each_is_found(project, diff):
    assert "11 passed" in project.pytest("hopper_cases.py").stdout

    tests = [f"hopper_cases.py::{test}" for test in BUGS]
    base = project.pytest(*tests)
    text = (project.root / "hopper_cases.py").read_text()
    for right, wrong in BUGS.values():
        assert text.count(right) == 1
        text = text.replace(right, wrong)
    project.write("hopper_cases.py", text)
    head = project.pytest(*tests, status=1)
    assert "3 failed" in head.stdout and "cannot be replayed" not in head.stderr
    result = diff(base.path, head.path)
    assert {f["name"] for f in result.report["findings"] if f["kind"] == "output"} == set(tests)
    assert set(result.kinds) <= {"output", "code", "work"}, result.stdout


def test_a_missing_wait_is_named_though_the_test_passes(project, diff):
    del project.settings["KREPLAY_CPU_HAZARDS"]
    base = project.pytest("hopper_cases.py::test_im2col")
    text = (project.root / "hopper_cases.py").read_text()
    project.write("hopper_cases.py", text.replace("    mbarrier.wait(gate, 0)\n", ""))
    result = diff(base.path, project.pytest("hopper_cases.py::test_im2col").path)
    assert result.status == 1
    assert any("a wait is missing" in f["message"] for f in result.report["findings"]), (
        result.stdout
    )
