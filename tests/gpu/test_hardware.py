"""What only a real card can show. `make gpu-test` runs these."""

import ctypes
import importlib
import json
import os
import re
import subprocess
import sys

import numpy as np
import pytest

from support import captures
from support.captures import buffer, kernel, launch, schedule, single
from support.cuda import CudaError, Device, compile_ptx
from support.recorder import Project
from support.tuning import THREE_BAD, search, spin

if captures.DEVICE != "gpu":
    pytest.skip("needs a GPU: make gpu-test", allow_module_level=True)

sys.path.insert(0, str(captures.ROOT / "tests" / "cpu"))
# A trap's case checks the CPU device's own words.
CASES = [c for c in importlib.import_module("test_cpu_instructions").CASES if "trap" not in c.name]
CLIENT_PYTHON = os.environ.get("KREPLAY_CLIENT_PYTHON", "python3")
ROUNDS = int(os.environ.get("KREPLAY_TEST_ROUNDS", "20000"))


class Gpu(Device):
    """The machine's own driver. Resetting its context for every case would take minutes."""

    def __init__(self):
        self.library, self.buffers = ctypes.CDLL("libcuda.so.1"), []
        self.library.kreplayCpuReport = lambda report: None
        self.call("cuInit", 0)
        self.call("cuCtxSetCurrent", self.get(ctypes.c_void_p, "cuDevicePrimaryCtxRetain", 0))
        major, minor = (self.get(ctypes.c_int, "cuDeviceGetAttribute", n, 0) for n in (75, 76))
        self.arch = 10 * major.value + minor.value

    def upload(self, array):
        self.buffers.append(super().upload(array))
        return self.buffers[-1]

    def reset(self):
        if self.library.cuCtxSynchronize():
            self.buffers.clear()
            super().reset()
        while self.buffers:
            self.call("cuMemFree_v2", ctypes.c_uint64(int(self.buffers.pop())))


@pytest.fixture(scope="module")
def card():
    return Gpu()


@pytest.mark.parametrize("case", CASES, ids=[case.name for case in CASES])
def test_the_card_gives_what_the_cpu_device_is_held_to(card, case):
    # A case for sm_90a or sm_100a needs the card's own features, and so its very architecture.
    target = f"{card.arch}a" if re.search(r"\.target sm_\d+a", case.ptx) else min(90, card.arch)
    ptx = re.sub(r"\.target sm_\w+", f".target sm_{target}", case.ptx)
    card.reset()
    try:
        card.load(ptx)
    except CudaError as error:
        pytest.skip(f"this card or driver refuses the PTX ({error.name})")
    case.check(card, ptx)


@pytest.mark.parametrize("side", ["before", "after"])
def test_the_card_and_the_cpu_device_agree_on_the_demo(card, side):
    text = (captures.ROOT / "examples" / "demo" / f"{side}.jsonl").read_text()
    records = [json.loads(line) for line in text.splitlines()]
    sources = {r["id"]: r["source"] for r in records if r["type"] == "kernel"}
    for record in (r for r in records if r["type"] == "schedule"):
        (step,), results = record["launches"], []
        for device in card, Device():
            rng = np.random.default_rng(0)
            arrays = {b["id"]: rng.random(b["size"] // 4, np.float32) for b in record["buffers"]}
            args = [
                arrays[a["buffer"]] if "buffer" in a else np.float32(a["f32"]) for a in step["args"]
            ]
            device.run(
                compile_ptx(sources[step["kernel"]], arch=75),
                *args,
                grid=step["grid"],
                block=step["block"],
                name=step["kernel"],
            )
            results.append(arrays["y"])
        np.testing.assert_allclose(*results, rtol=1e-6)


@pytest.mark.parametrize("run", range(20))
def test_five_self_comparisons_are_neither_slower_nor_faster(diff, run):
    def side(*spare):
        """A spare buffer makes a schedule count as changed, and costs no time."""
        sizes = [ROUNDS // divisor for divisor in (1, 5, 25, 125, 625)]
        kernels = [kernel(f"k{n}", spin(size + run)) for n, size in enumerate(sizes)]
        return kernels + [
            schedule(launch(k["id"], "y", "x"), name=k["id"], buffers=spare) for k in kernels
        ]

    result = diff(side(), side(buffer("spare")))
    assert sum("launch" not in row for row in result.report["timings"]) == 5
    assert not result.all("slower") and not result.all("faster"), result.stdout


def test_a_planted_slowdown_of_a_tenth_is_caught(diff):
    result = diff(single(spin(ROUNDS)), single(spin(ROUNDS * 11 // 10)))
    assert result.one("slower")["change"] == pytest.approx(0.1, abs=0.03)


def test_a_stray_write_and_a_wild_one_are_broken(diff):
    for index in "i + 1", "i + (1LL << 40)":
        assert diff(single(), single(f"y[{index}] = 1;")).one("broken")["reason"] == "fault"


def test_hard_inputs_find_their_bugs_and_pass_sound_changes(diff):
    sys.path.insert(0, str(captures.ROOT / "tests" / "diff"))
    cases = importlib.import_module("hard_cases")
    result = diff(*cases.sides(cases.BUGS | cases.SOUND), "--timing-budget", "0.01")
    assert {finding["name"] for finding in result.all("edge")} == set(cases.BUGS)


def test_much_shared_memory_in_a_cooperative_launch(diff):
    def side(value):
        body = f"extern __shared__ float s[]; s[14000 + i] = {value}; __syncthreads();"
        body += "y[i] = s[14000 + (i ^ 1)];"
        return [kernel("k", body), schedule(launch("k", "y", "x", shared=60000, cooperative=True))]

    assert "is 2, where base has 1" in diff(side(1), side(2)).one("output")["message"]


def test_a_cluster_launch(diff):
    def side(value):
        body = f'int n; asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(n)); y[i] = n * {value};'
        return [kernel("k", body, arch="sm_90"), schedule(launch("k", "y", "x", cluster=[2, 1, 1]))]

    result = diff(side(1), side(2))
    if result.all("unclear"):
        pytest.skip(result.one("unclear")["message"])
    assert "is 4, where base has 2" in result.one("output")["message"]


def test_a_search_is_ranked_by_time(tmp_path):
    result = captures.run(tmp_path, "replay", captures.write(tmp_path / "one", search(**THREE_BAD)))
    (row,) = result.report["searches"]
    assert (result.status, row["ranked_by"], len(row["failures"])) == (0, "time", 3)


CLIENTS = {
    "torch": """
        import torch
        code = "template <typename T> T scale(T x) { return x * FACTOR; }"
        print(torch.cuda.jiterator._create_jit_fn(code)(torch.arange(64.0).cuda()).cpu())
    """,
    "cupy": """
        import cupy, numpy
        scale = cupy.ElementwiseKernel("float32 x", "float32 y", "y = x * FACTOR", "scale")
        print(scale(cupy.asarray(numpy.arange(64, dtype="float32"))).get())
    """,
    "triton": """
        import torch, triton, triton.language as tl

        @triton.jit
        def scale(x):
            at = x + tl.arange(0, 64)
            tl.store(at, tl.load(at) * FACTOR)

        x = torch.arange(64.0).cuda()
        scale[(1,)](x)
        print(x.cpu())
    """,
}


@pytest.mark.parametrize("client", CLIENTS)
def test_a_program_on_libcudart_is_captured(diff, tmp_path, client):
    needs = {"cupy": "cupy", "torch": "torch", "triton": "torch, triton"}[client]
    if subprocess.run([CLIENT_PYTHON, "-c", f"import {needs}"], capture_output=True).returncode:
        pytest.skip(f"{CLIENT_PYTHON} cannot import {needs}")
    project = Project(tmp_path / "repository")

    def capture(factor):
        project.write("main.py", CLIENTS[client].replace("FACTOR", factor))
        return project.capture(CLIENT_PYTHON, "main.py").path

    first = capture("2")
    assert diff(first, capture("2")).status == 0
    assert {"code", "output"} <= set(diff(first, capture("3")).kinds)
