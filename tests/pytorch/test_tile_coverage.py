"""What the report says of unreached lines and narrowed offsets in Triton and cuTile."""

import pytest
from torch_project import TorchProject

from support.captures import only_on_cpu

pytestmark = [pytest.mark.full, only_on_cpu]

ROWS = """import torch
import triton
import triton.language as tl


@triton.jit
def add_tail(y, x, count, n):
    columns = tl.arange(0, 64)
    tl.store(y + 64 + columns, tl.load(x + 64 + columns) + 1, mask=columns < n - 64)
    tl.atomic_add(count, 1.0)


@triton.jit
def rows(y, x, count, stride, n):
    row = tl.program_id(0).to(tl.int64)
    x += row * stride
    y += row * stride
    columns = tl.arange(0, 64)
    tl.store(y + columns, tl.load(x + columns, mask=columns < n) + 1, mask=columns < n)
    if n > 64:
        add_tail(y, x, count, n)


x = torch.arange(200.0).reshape(4, 50).cuda()
y, count = torch.empty_like(x), torch.zeros(1).cuda()
rows[(4,)](y, x, count, 50, 50)
print(y.cpu().sum())
"""


def test_lines_and_offsets_are_named_in_python(torch_python, tmp_path, diff):
    project = TorchProject(tmp_path / "repository", torch_python)
    project.write("rows.py", ROWS)
    base = project.python("rows.py")
    project.write("rows.py", ROWS.replace(".to(tl.int64)", "").replace("1.0)", "2.0)"))
    result = diff(base.path, project.python("rows.py").path)
    assert result.kinds == ["code"]
    assert result.one("code")["unexecuted"] == [
        {"file": "rows.py", "line": 10, "text": "tl.atomic_add(count, 2.0)"}
    ]
    assert result.one("code")["narrowed"] == "from argument 1"


TILES = """import cuda.tile as ct
import torch


@ct.kernel
def scale(y, x, n):
    tile = ct.load(x, index=(ct.bid(0),), shape=(64,))
    ct.store(y, index=(ct.bid(0),), tile=tile * 3.0)
    if n > 64:
        ct.store(y, index=(ct.bid(0) + 2,), tile=ct.exp(tile) + 5.0)


x = torch.arange(128.0).cuda()
y = torch.zeros(256).cuda()
ct.launch(torch.cuda.current_stream(), (2,), scale, (y, x, 50))
print(y.cpu().sum())
"""


def test_a_cutile_kernel_s_unreached_line_is_named(torch_python, tmp_path, diff):
    project = TorchProject(tmp_path / "repository", torch_python)
    project.settings["CUDA_TILE_CACHE_DIR"] = str(tmp_path / "tiles")
    project.write("tiles.py", TILES)
    base = project.python("tiles.py")
    project.write("tiles.py", TILES.replace("5.0", "6.0").replace("* 3.0", "* 3.0 * 1.0"))
    lines = diff(base.path, project.python("tiles.py").path).one("code")["unexecuted"]
    assert [(line["file"], line["line"]) for line in lines] == [("tiles.py", 10)]
