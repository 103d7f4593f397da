"""The advice to use a GPU is for programs that needed a copy of NVIDIA's own libcudart."""

import shutil
import subprocess

import pytest

from support import captures
from support.cuda import toolkit
from support.recorder import needs_clients

pytestmark = captures.only_on_cpu
ADVICE = "capture it on a machine with a GPU"
LAUNCH = "download(apply(kernel(), upload()))"
COUNT = "runtime.cudaGetDeviceCount(byref(c_int()))"


def is_advised(project, *lines, status=0):
    return ADVICE in project.script("\n".join(lines), status=status).stderr


@pytest.mark.parametrize(
    "lines, status, advised",
    [
        ([], 0, False),
        ([COUNT, LAUNCH], 0, False),
        ([COUNT, LAUNCH, "sys.exit(1)"], 1, False),
        ([COUNT], 0, True),
        (["runtime.cudaMalloc(byref(c_void_p()), c_size_t(4))", LAUNCH], 0, True),
    ],
    ids=["loaded", "counted", "counted-and-failed", "gave-up", "used"],
)
def test_a_shared_libcudart(project, lines, status, advised):
    library = next(toolkit()[0].parent.glob("libcudart.so.*"), None)
    if not library:
        pytest.skip("there is no libcudart beside NVRTC")
    loading = f"runtime = ctypes.CDLL({str(library)!r})"
    assert is_advised(project, loading, *lines, status=status) == advised


@needs_clients
def test_the_runtime_in_cuda_bindings_gets_its_own_advice(project):
    program = "from cuda.bindings import runtime; sys.exit(runtime.cudaDeviceSynchronize()[0] != 0)"
    said = project.script(program, status=1).stderr
    assert said.count(ADVICE) == 1 and "upgrade cuda-core, or call a stream's sync()" in said


@pytest.mark.full
@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
@pytest.mark.parametrize("call", ["", "plugin.count()"], ids=["linked", "counted"])
def test_a_static_libcudart_that_does_no_work(project, call):
    text = '__global__ void k() {} extern "C" void count() { int n; cudaGetDeviceCount(&n); }'
    source, plugin = project.write("plugin.cu", text), project.root / "plugin.so"
    subprocess.run(["nvcc", "-shared", "-Xcompiler=-fPIC", source, "-o", plugin], check=True)
    assert not is_advised(project, "plugin = ctypes.CDLL('./plugin.so')", call, LAUNCH)
