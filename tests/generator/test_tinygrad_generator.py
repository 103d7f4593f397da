"""examples/tinygrad-generator, against the real tinygrad and altered copies of it."""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.captures import KREPLAY, ROOT, Result

RECIPE = ROOT / "examples" / "tinygrad-generator"
TINYGRAD = Path(importlib.util.find_spec("tinygrad").origin).parent
WORKLOAD = """
from tinygrad import Context, Tensor, Variable
a, b = Tensor.empty(16, 32), Tensor.empty(16, 32)
(a * b).realize()
with Context(NOOPT=1):
    (a * b).sum(1).realize()
(a[: Variable("n", 1, 16).bind(4)] * 3).contiguous().realize()
"""
KERNELS = 3
RENAME = ("renderer/cstyle.py", 'Ops.LOAD: "val"', 'Ops.LOAD: "loaded"')
OPERATOR = ("renderer/cstyle.py", 'f"({a}*{b})"', 'f"({a}+{b})"')
GRID = ("uop/ops.py", '"test", tuple(global_size),', '"test", (1, 1, 1),')
RAISE = (
    "codegen/__init__.py",
    "  src = ctx.render(",
    "  assert 0, 'no such rule'\n  src = ctx.render(",
)


class Checkout:
    """The cache that a run with CAPTURE_PROCESS_REPLAY=1 left."""

    def __init__(self, folder, device):
        nvrtc = subprocess.check_output([KREPLAY, "doctor", "--nvrtc-path"], text=True)
        self.folder = folder
        self.env = {
            "PATH": os.environ["PATH"],
            "KREPLAY": KREPLAY,
            "KREPLAY_NVRTC": nvrtc.strip(),
            "LD_LIBRARY_PATH": str(Path(nvrtc).parent),
            "CACHEDB": str(folder / "cache.db"),
            "PARALLEL": "0",
        }
        (folder / "test_ops.py").write_text(WORKLOAD)
        capturing = self.env | {"DEV": device, "CAPTURE_PROCESS_REPLAY": "1"}
        subprocess.run([sys.executable, "test_ops.py"], cwd=folder, env=capturing, check=True)

    def replay(self, folder, edit=None, **env):
        if edit:
            name, old, new = edit
            shutil.copytree(TINYGRAD, folder / "tinygrad", dirs_exist_ok=True)
            text = (TINYGRAD / name).read_text()
            assert text.count(old) == 1
            (folder / "tinygrad" / name).write_text(text.replace(old, new))
        report = folder / "report.json"
        report.unlink(missing_ok=True)
        done = subprocess.run(
            [sys.executable, RECIPE / "process_replay.py", "--device=cpu", f"--json={report}"],
            cwd=folder,
            env=self.env | {"PYTHONPATH": str(folder)} | env,
            capture_output=True,
            text=True,
        )
        parsed = json.loads(report.read_text()) if report.exists() else {}
        return Result(done.returncode, done.stdout, done.stderr, parsed)


@pytest.fixture(scope="module")
def cuda(tmp_path_factory):
    return Checkout(tmp_path_factory.mktemp("cuda"), "NULL:CUDA:sm_80")


def test_the_same_commit_passes(cuda, tmp_path):
    result = cuda.replay(tmp_path)
    assert (result.status, result.kinds) == (0, []), result
    assert result.report["kernels"]["identical"] == KERNELS


@pytest.mark.parametrize(
    "edit, kinds",
    [(RENAME, {"source"}), (OPERATOR, {"code", "output"}), (GRID, {"schedule", "output"})],
    ids=["renamed variable", "altered operator", "wrong grid"],
)
def test_each_change_to_tinygrad_gives_its_kind(cuda, tmp_path, edit, kinds):
    result = cuda.replay(tmp_path, edit, PROCESS_REPLAY_MAX_DIFF_PCT="100")
    assert (result.status, set(result.kinds)) == (1, kinds), result
    assert all(f["origin"]["file"].endswith("test_ops.py") for f in result.report["findings"])


def test_a_change_without_the_flag_is_only_reported(cuda, tmp_path):
    result = cuda.replay(tmp_path, RENAME, COMMIT_MESSAGE="rename", PR_TITLE="rename")
    assert (result.status, result.kinds) == (0, ["source"] * KERNELS), result


def test_an_exception_is_broken_even_without_the_flag(cuda, tmp_path):
    result = cuda.replay(tmp_path, RAISE, COMMIT_MESSAGE="", PR_TITLE="")
    assert (result.status, result.kinds) == (1, ["broken"] * KERNELS), result
    assert "no such rule" in result.stdout


@pytest.mark.parametrize(
    "env",
    [
        {"PR_TITLE": "docs [skip_process_replay]"},
        {"COMMIT_MESSAGE": "[skip_process_replay]"},
        {"GITHUB_REF_NAME": "master"},
    ],
    ids=str,
)
def test_skipping(cuda, tmp_path, env):
    result = cuda.replay(tmp_path, **env)
    assert (result.status, result.report) == (0, {}) and "Skipping" in result.stdout


def test_an_empty_cache_is_no_pass(cuda, tmp_path):
    empty = str(tmp_path / "empty.db")
    result = cuda.replay(tmp_path, CACHEDB=empty, ASSERT_PROCESS_REPLAY="0")
    assert result.status == 2 and "CAPTURE_PROCESS_REPLAY=1" in result.stderr


@pytest.mark.full
@pytest.mark.parametrize(
    "env, status, stops",
    [
        ({"COMMIT_MESSAGE": "rename", "PR_TITLE": "rename [PR]"}, 1, True),
        ({"COMMIT_MESSAGE": "[run_process_replay]", "PR_TITLE": ""}, 1, True),
        ({"ASSERT_PROCESS_REPLAY": "0"}, 0, False),
        ({"COMMIT_MESSAGE": "", "PR_TITLE": "", "PROCESS_REPLAY_MAX_DIFF_PCT": "1"}, 2, True),
    ],
    ids=str,
)
def test_flags_and_variables(cuda, tmp_path, env, status, stops):
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})  # with a process for each kernel, none would be left
    try:
        result = cuda.replay(tmp_path, RENAME, **env)
    finally:
        os.sched_setaffinity(0, cores)
    assert (result.status, "stopped early" in result.stdout) == (status, stops), result


@pytest.mark.full
@pytest.mark.parametrize(
    "device, edit, kind",
    [
        (
            "NULL:PTX:sm_80",
            ("renderer/ptx.py", "'mul'}{'.lo' if dtypes.is_int(dt) else ''}", "'add'}"),
            "code",
        ),
        ("NULL:WGSL", RENAME, "code"),
        ("NULL", OPERATOR, "code"),
        ("PYTHON", GRID, "schedule"),
    ],
)
def test_other_renderers(tmp_path, device, edit, kind):
    checkout = Checkout(tmp_path, device)
    same = checkout.replay(tmp_path)
    assert (same.status, same.kinds) == (0, []), same
    changed = checkout.replay(tmp_path, edit)
    assert changed.status == 1 and kind in changed.kinds, changed
