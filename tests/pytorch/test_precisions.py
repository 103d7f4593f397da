"""A Triton product may become more precise, but not less, on mma (sm_80) and on wgmma (sm_90)."""

import pytest
from torch_project import TorchProject

from support.captures import only_on_cpu

pytestmark = [pytest.mark.full, only_on_cpu]
BETTER = [("tf32", "ieee"), ("tf32", "tf32x3"), ("half-sums", "float-sums")]


@pytest.mark.parametrize("arch", ["sm_80", "sm_90"])
def test_only_a_loss_of_precision_is_a_finding(torch_python, tmp_path, diff, arch):
    project = TorchProject(tmp_path / "repository", torch_python)
    captures = {}
    for precision in dict.fromkeys(name for pair in BETTER for name in pair):
        project.settings |= {"PRECISION": precision, "options": [f"--arch={arch}"]}
        captures[precision] = project.pytest("precision_cases.py").path
    for worse, better in BETTER:
        gain = diff(captures[worse], captures[better])
        assert gain.report["results"]["close"] == 1, gain.stdout
        assert not {"output", "edge", "unclear", "broken"} & set(gain.kinds), gain.stdout
        loss = diff(captures[better], captures[worse])
        assert "output" in loss.kinds, loss.stdout
