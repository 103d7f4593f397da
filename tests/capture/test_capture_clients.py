"""Real clients on the CPU device: tinygrad, cuda.bindings and cuda.core."""

import shutil
import sys

import pytest

from support.cuda import toolkit
from support.recorder import EXAMPLES, Project, needs_clients

pytestmark = needs_clients


def train(project, *arguments, patch="", options=(), workers="0"):
    """`patch` is run first, and stands for a commit to tinygrad."""
    shutil.copy(EXAMPLES / "tinygrad-hook/train.py", project.root)
    project.write("patched/sitecustomize.py", patch)
    return project.capture(
        *(sys.executable, "train.py", "--steps", "4", *arguments),
        options=options,
        DEV="CUDA",
        PARALLEL=workers,
        PYTHONPATH=str(project.root / "patched"),
        CACHEDB=str(project.root / "cache.db"),
    )


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return train(Project(tmp_path_factory.mktemp("trained") / "repository"))


def test_a_network_trains_and_captures_alike_twice(trained, project, diff):
    assert "as NumPy has it" in trained.stdout
    assert {kernel["language"] for kernel in trained.records("kernel")} == {"cuda"}
    again = train(project, workers="2")
    result = diff(trained.path, again.path, "--launch", "all")
    assert (result.status, result.kinds) == (0, [])
    assert result.report["schedules"]["launched"] == 1


def test_it_trains_with_tinyjit_to_the_same_results(trained, project, diff):
    jitted = train(project, "--jit", options=["--twice"])
    assert "as NumPy has it" in jitted.stdout and "unstable" not in jitted.schedule
    assert diff(jitted.path, train(project, "--jit").path).status == 0
    assert diff(trained.path, jitted.path).kinds == ["schedule"]


RENDERED = """
from tinygrad.renderer.cstyle import CUDARenderer
render = CUDARenderer.render
CUDARenderer.render = lambda self, uops: render(self, uops).replace({!r}, {!r})
"""


def test_a_renamed_variable_gives_only_source(trained, project, diff):
    result = diff(trained.path, train(project, patch=RENDERED.format("val0", "loaded0")).path)
    assert result.status == 1 and set(result.kinds) == {"source"}


UNCHECKED = "import numpy.testing\nnumpy.testing.assert_allclose = lambda *_, **__: None\n"


def test_an_altered_operator_gives_code_and_output(trained, project, diff):
    patch = """
from tinygrad.renderer.cstyle import CUDARenderer
from tinygrad.uop.ops import Ops
CUDARenderer.code_for_op[Ops.CMPLT] = lambda a, b, dtype: (
    f"({a}>{b})" if "f" in a + b else f"({a}<{b})")
"""
    result = diff(trained.path, train(project, patch=UNCHECKED + patch).path)
    assert set(result.kinds) == {"code", "output"}


def test_a_forced_wrong_grid_gives_schedule(trained, project, diff):
    patch = """
from tinygrad.runtime.ops_cuda import CUDAProgram
call = CUDAProgram.__call__
CUDAProgram.__call__ = lambda *a, global_size=None, **k: call(*a, global_size=(1, 1, 1), **k)
"""
    result = diff(trained.path, train(project, patch=UNCHECKED + patch).path)
    assert "grid" in result.one("schedule")["message"]
    assert not {"source", "code"} & set(result.kinds)


def test_the_cuda_core_example(project, diff):
    def capture(old="", new=""):
        text = (EXAMPLES / "cuda-core/saxpy.py").read_text()
        return project.capture(sys.executable, project.write("saxpy.py", text.replace(old, new)))

    base = capture()
    assert base.stdout == "saxpy agrees with NumPy\n"
    assert [step.split()[:2] for step in base.steps() if "saxpy" in step] == [
        ["saxpy<float>", "2"],
        ["saxpy<float>", "3"],
    ]
    head = capture("y[i] += a * x[i];", "y[i] = a * x[i] + y[i] * (i < 5000);")
    assert diff(base.path, head.path).kinds == ["code"]


def test_cuda_bindings(project):
    program = """
        import numpy as np
        from cuda.bindings import driver, nvrtc

        def check(result):
            assert result[0] == 0, result[0]
            return result[1] if len(result) > 1 else None

        source = b'extern "C" __global__ void k(int *y, int n) { y[threadIdx.x] += n; }'
        program = check(nvrtc.nvrtcCreateProgram(source, b"k.cu", 0, [], []))
        check(nvrtc.nvrtcCompileProgram(program, 1, [b"-arch=sm_80"]))
        cubin = b" " * check(nvrtc.nvrtcGetCUBINSize(program))
        check(nvrtc.nvrtcGetCUBIN(program, cubin))
        check(driver.cuInit(0))
        check(driver.cuCtxCreate(None, 0, check(driver.cuDeviceGet(0))))
        k = check(driver.cuModuleGetFunction(check(driver.cuModuleLoadData(cubin)), b"k"))
        stream, values = check(driver.cuStreamCreate(0)), np.arange(8, dtype=np.int32)
        y = check(driver.cuMemAllocAsync(32, stream))
        check(driver.cuMemcpyHtoDAsync(y, values, 32, stream))
        import ctypes
        arguments = (y, 5), (None, ctypes.c_int)
        check(driver.cuLaunchKernel(k, 1, 1, 1, 8, 1, 1, 0, stream, arguments, 0))
        check(driver.cuMemcpyDtoHAsync(values, y, 32, stream))
        check(driver.cuStreamSynchronize(stream))
        assert list(values) == list(range(5, 13))
    """
    capture = project.capture(sys.executable, project.write("bound.py", program))
    assert capture.steps() == ["k in0@32 5", "copy out0 in0@32"]


def test_ptx_that_goes_through_the_linker_is_traced_to_its_source(project, diff):
    program = """
        import sys
        from cuda.core import Device, LaunchConfig, Linker, LinkerOptions
        from cuda.core import Program, ProgramOptions, launch
        device = Device()
        device.set_current()
        source = 'extern "C" __global__ void k(int *y) { *y = 1; }'
        ptx = Program(source, "c++", ProgramOptions(arch="sm_80")).compile("ptx")
        options = LinkerOptions(arch="sm_80", max_register_count=int(sys.argv[1]))
        k = Linker(ptx, options=options).link("cubin").get_kernel("k")
        stream = device.create_stream()
        launch(stream, LaunchConfig(grid=1, block=1), k, device.allocate(4, stream=stream))
    """
    if not list(toolkit()[0].parent.glob("libnvJitLink.so*")):
        pytest.skip("there is no nvJitLink beside NVRTC")
    path = project.write("linked.py", program)
    base, head = (project.capture(sys.executable, path, count) for count in ("32", "64"))
    assert [kernel["language"] for kernel in base.records("kernel")] == ["cuda"]
    assert "maxrregcount=64" in diff(base.path, head.path).one("schedule")["message"]
