"""A Triton kernel that hands a row from warp to warp through global memory."""

import pytest
from torch_project import TorchProject

from support.captures import only_on_cpu

pytestmark = [pytest.mark.full, only_on_cpu]

REVERSE = """import torch
import triton
import triton.language as tl


@triton.jit
def reverse(y, x, scratch):
    columns = tl.arange(0, 128)
    tl.store(scratch + columns, tl.load(x + columns) * 2)
    tl.debug_barrier()
    tl.store(y + columns, tl.load(scratch + 127 - columns))


x = torch.arange(128.0).cuda()
y, scratch = torch.zeros(128).cuda(), torch.zeros(128).cuda()
reverse[(1,)](y, x, scratch)
print(y.cpu().sum())
"""


def test_a_missing_barrier_is_named_in_python(torch_python, tmp_path, diff):
    project = TorchProject(tmp_path / "repository", torch_python)
    project.write("reverse.py", REVERSE)
    right = project.python("reverse.py")
    project.write("reverse.py", REVERSE.replace("tl.debug_barrier()", "pass"))
    assert "race on global memory" in project.python("reverse.py", status=1).stderr

    del project.settings["KREPLAY_CPU_HAZARDS"]
    wrong = project.python("reverse.py")
    finding = diff(right.path, wrong.path).one("broken")
    assert all(f"line {number} of reverse.py" in finding["message"] for number in (9, 11))
    assert finding["origin"]["file"] == "reverse.py" and finding["origin"]["line"] in (9, 11)
    result = diff(wrong.path, right.path, "--fail-on", "output")
    assert result.status == 0 and "A fault is fixed in 'reverse'" in result.stdout
