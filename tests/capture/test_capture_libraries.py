"""Launches of NVIDIA's libraries between a project's own, with a stand-in for cuBLAS."""

import array
import json

import pytest

from support.captures import ROOT, only_on_cpu
from support.cuda import compile_ptx
from support.recorder import c_compiler_options

LIBRARY = """
    #include <cuda.h>
    void call(const char *image, const char *name, CUdeviceptr y, CUdeviceptr x, CUstream stream) {
        CUmodule module;
        CUfunction function;
        void *args[] = { &y, &x };
        cuModuleLoadData(&module, image);
        cuModuleGetFunction(&function, module, name);
        cuLaunchKernel(function, 1, 1, 1, 64, 1, 1, 0, stream, args, 0);
    }"""
KERNELS = """
    extern "C" __global__ void triple(float *y, const float *x) {
        y[threadIdx.x] = 3 * x[threadIdx.x];
    }
    extern "C" __global__ void batched(float **y, const float *x) {
        y[0][threadIdx.x] = 5 * x[threadIdx.x];
    }"""
PRELUDE = """
def library(y, x, name="triple", stream=None):
    image = open("library.ptx", "rb").read()
    ctypes.CDLL("./libcublas.so.13").call(image, name.encode(), y, x, stream)
    return y
"""
CHAIN = """
first = kernel(sys.argv[1], name="first")
second = kernel(sys.argv[2], name="second")
between = library(empty(), apply(first, upload()))
print(download(library(empty(), apply(second, between)))[1])
"""
FIRST, SECOND = "y[i] = x[i] + 1;", "y[i] = x[i] * 2;"
RELEASED = ROOT / "tests/fixtures/released-library"


@pytest.fixture
def capture(project):
    project.build("libcublas.so.13", LIBRARY, "-shared", "-fPIC", *c_compiler_options())
    project.write("library.ptx", compile_ptx(KERNELS))
    return lambda text, *args, **settings: project.script(PRELUDE + text, *args, **settings)


def inputs(capture, schedule=None):
    buffers = (schedule or capture.schedule)["buffers"]
    return {
        buffer["name"]: list(array.array("f", capture.data(buffer["contents"])))
        for buffer in buffers
        if "contents" in buffer
    }


def test_what_a_library_wrote_is_an_input_and_what_it_read_is_a_result(capture):
    head = capture(CHAIN, FIRST, SECOND)
    assert head.stdout == "36.0\n" and "cannot be replayed" not in head.stderr
    assert head.steps() == ["first out0 in1@256", "second out1 in0@256"]
    assert inputs(head)["in0@256"] == [3 * (i + 1) for i in range(64)]
    what = "a launch of triple, from libcublas"
    assert head.schedule["gaps"] == [{"what": what, "count": 2, "external": 2}]


@pytest.mark.parametrize(
    ("first", "second", "kinds"),
    [
        (FIRST, SECOND, []),
        ("y[i] = x[i] + 2;", SECOND, ["code", "output"]),
        (FIRST, "y[i] = x[i] * 4;", ["code", "output"]),
        # Only the library's values, which are multiples of three, make these two agree.
        (FIRST, "y[i] = (int)x[i] / 3 * 6;", ["code"]),
    ],
)
def test_kernels_on_both_sides_of_a_library_are_judged(capture, diff, first, second, kinds):
    result = diff(capture(CHAIN, FIRST, SECOND).path, capture(CHAIN, first, second).path)
    assert sorted(set(result.kinds) - {"edge", "slower", "faster"}) == kinds
    assert "what they wrote is an input" in result.stdout


def test_a_library_may_overwrite_a_result_in_place(capture, diff):
    program = """
y = apply(kernel(sys.argv[1]), upload())
download(apply(kernel(name="after"), library(y, y)))
"""
    base, head = capture(program, FIRST), capture(program, "y[i] = x[i] + (i != 63);")
    assert [3 * (i + 1) for i in range(64)] in inputs(base).values()
    assert "output" in diff(base.path, head.path).kinds


def test_a_write_through_a_table_of_pointers_is_seen(capture):
    head = capture("""
y, x, table = empty(), upload(), empty(8)
launch(kernel("*y = x;", "float **y, float *x", name="point"), table, y, block=1)
library(table, x, "batched")
download(apply(kernel(), y))
""")
    assert [5 * i for i in range(64)] in inputs(head).values()


def test_copies_of_a_librarys_results_are_its_own_work(capture):
    head = capture("""
y, clone, out = library(empty(), upload()), empty(), empty()
cu("MemcpyDtoD_v2", clone, y, c_size_t(4 * N))
download(y)
write(at(clone, 4), [7])
launch(kernel(), out, clone)
""")
    assert head.steps() == ["k out0 in0@256"]
    assert inputs(head)["in0@256"] == [0, 7, *range(6, 192, 3)]


def test_an_input_that_no_library_changed_is_recorded_once(capture):
    head = capture("""
x, k = upload(), kernel()
for _ in range(3):
    library(empty(), apply(k, x))
""")
    assert head.steps() == [f"k out{i} in0@256" for i in range(3)]


def test_a_search_and_a_later_test_each_get_what_the_library_wrote(capture):
    head = capture("""
os.environ["KREPLAY_SCHEDULE"] = "one"
x, k = library(empty(), upload()), kernel()
os.environ["KREPLAY_SEARCH"] = "tuning"
apply(k, x)
del os.environ["KREPLAY_SEARCH"]
apply(k, x)
os.environ["KREPLAY_SCHEDULE"] = "two"
apply(k, x)
""")
    assert len(head.schedules) == 3
    for schedule in head.schedules.values():
        assert list(range(0, 192, 3)) in inputs(head, schedule).values()


GRAPH = """
x, y, z, k, stream = upload(), empty(), empty(), kernel(), made("StreamCreate", 1)
library(y, x)
cu("StreamBeginCapture_v2", stream, 2)
library(y, x, stream=stream)
if sys.argv[1] == "inside":
    launch(k, z, y, stream=stream)
graph = c_void_p()
cu("StreamEndCapture", stream, byref(graph))
cu("GraphLaunch", made("GraphInstantiateWithFlags", graph, c_uint64(0)), stream)
cu("StreamSynchronize", stream)
launch(k, z, y)
"""


def test_a_graph_that_mixes_both_kinds_of_launch_is_not_replayed(capture, diff):
    apart, mixed = capture(GRAPH, "outside"), capture(GRAPH, "inside")
    assert [side.schedule["gaps"][0]["external"] for side in (apart, mixed)] == [2, 1]
    assert "cannot be replayed: a launch of triple" in mixed.stderr
    assert diff(apart.path, apart.path, "--launch=all").kinds == []
    assert diff(mixed.path, mixed.path, "--launch=all").kinds == ["unclear"]


def test_without_execution_a_librarys_launches_are_only_counted(capture, diff):
    idle = capture(CHAIN, FIRST, SECOND, options=["--no-execute"])
    assert "external" not in idle.schedule["gaps"][0]
    assert diff(idle.path, capture(CHAIN, FIRST, SECOND).path).kinds == []


@only_on_cpu
def test_a_released_baseline_raises_no_finding_but_shows_changes(capture, diff):
    head = capture(CHAIN, FIRST, SECOND)
    header = json.loads((RELEASED / "capture.jsonl").read_text().splitlines()[0])
    if header["compiler"] != head.records("capture")[0]["compiler"]:
        pytest.skip("the baseline was built by another NVRTC")
    same = diff(RELEASED, head.path)
    assert (same.status, same.kinds) == (0, [])
    changed = capture(CHAIN, FIRST, "y[i] = x[i] * 4;")
    assert sorted(diff(RELEASED, changed.path).kinds) == ["code", "unclear"]
    longer = capture(CHAIN + "apply(first, between)", FIRST, SECOND)
    assert "schedule" in diff(RELEASED, longer.path).kinds
