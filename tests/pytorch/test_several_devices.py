"""Tests that need two GPUs run, and their kernels are judged."""

import pytest
from torch_project import TorchProject

from support.captures import only_on_cpu

pytestmark = [pytest.mark.full, only_on_cpu]


def test_a_bug_in_a_kernel_on_the_second_device_is_found(torch_python, tmp_path, diff):
    project = TorchProject(tmp_path / "repository", torch_python)
    project.settings |= {
        "CUDA_TILE_CACHE_DIR": str(tmp_path / "tiles"),
        "options": ["--cpu-devices=2"],
    }
    base = project.pytest("device_cases.py")
    assert "5 passed" in base.stdout and "cannot be replayed" not in base.stderr
    text = (project.root / "device_cases.py").read_text()
    project.write("device_cases.py", text.replace("at) * 2", "at) * 3"))
    result = diff(base.path, project.pytest("device_cases.py", status=1).path)
    assert result.one("output")["name"] == "device_cases.py::test_triton"
    assert set(result.kinds) <= {"output", "code"}, result.stdout
