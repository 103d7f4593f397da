"""Unchanged nvcc projects build, run and are judged on the CPU device."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from support import captures

pytestmark = [
    captures.only_on_cpu,
    pytest.mark.full,
    pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc"),
]
needs_cmake = pytest.mark.skipif(not shutil.which("cmake"), reason="needs CMake")

SCALE = """\
__global__ void scale(float *x)
{
    int i = threadIdx.x;
    x[i] = x[i] * 3 + 1;
}
__global__ void never_launched(float *x) { x[0] = sinf(x[1]) / x[2]; }

float run(float value)
{
    float host[32], *x;
    for (float &element : host) element = value++;
    cudaMalloc(&x, sizeof host);
    cudaMemcpy(x, host, sizeof host, cudaMemcpyHostToDevice);
    scale<<<1, 32>>>(x);
    return cudaMemcpy(host, x, sizeof host, cudaMemcpyDeviceToHost) ? -1 : host[1];
}
"""
MAIN = "float run(float); int main(int count, char **) { return run(count) < 5; }"


def names(capture):
    return sorted(kernel["name"] for kernel in capture.records("kernel"))


def diff(base, head, report):
    command = [captures.KREPLAY, "diff", base.path, head.path, "--json", report]
    subprocess.run(command, capture_output=True)
    return json.loads(report.read_text())["findings"]


@needs_cmake
def test_a_cmake_project_is_judged_by_its_tests_on_its_own_lines(project):
    project.write("scale.cu", SCALE)
    project.write("unused.cu", "__global__ void never_linked(int *x) { *x = 1; }")
    project.write("main.cpp", MAIN)
    project.write(
        "CMakeLists.txt",
        """
        cmake_minimum_required(VERSION 3.18)
        project(scale LANGUAGES CXX CUDA)
        add_library(kernels STATIC scale.cu unused.cu)
        add_executable(check main.cpp)
        target_link_libraries(check kernels)
        enable_testing()
        add_test(NAME small COMMAND check)
        add_test(NAME large COMMAND sh -c "./check a b")
        set_tests_properties(large PROPERTIES ENVIRONMENT OWN=1)
        add_test(NAME own COMMAND sh -c "test $OWN = 2")
        set_tests_properties(own PROPERTIES ENVIRONMENT OWN=2)
        """,
    )
    subprocess.run(["cmake", "-B", "build"], cwd=project.root, check=True, capture_output=True)
    build = ("sh", "-c", "cmake --build build && ctest --test-dir build -j2")
    base = project.capture(*build)
    assert sorted(base.schedules) == ["large", "small"]
    assert names(base) == ["_Z12never_linkedPi", "_Z14never_launchedPf", "_Z5scalePf"]

    again = project.capture("sh", "-c", "cmake --build build --target clean && " + build[2])
    assert again.files() == base.files()

    project.write("scale.cu", SCALE.replace("* 3 + 1", "* 3 + 2"))
    (project.root / "unused.cu").touch()
    findings = diff(base, project.capture(*build), project.root / "report.json")
    wrong = [finding for finding in findings if finding["kind"] == "output"]
    assert [(finding["origin"]["file"], finding["origin"]["line"]) for finding in wrong] == [
        ("scale.cu", 4)
    ] * 2


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["-gencode=arch=compute_90,code=sm_90", "--use_fast_math", "-Xptxas=-O1"],
        ["-gencode=arch=compute_75,code=sm_75", "-gencode=arch=compute_80,code=sm_80", "-G"],
    ],
    ids=["default", "newer-without-ptx", "two-for-debugging"],
)
def test_the_machine_code_is_what_the_projects_flags_give(project, flags):
    project.write("scale.cu", SCALE + MAIN)
    capture = project.capture("sh", "-c", f"nvcc {' '.join(flags)} scale.cu && ./a.out")
    nearest = flags[1:] if "-G" in flags else flags
    command = ["nvcc", *nearest, "-cubin", "scale.cu"]
    subprocess.run(command, cwd=project.root, check=True)
    own = project.root / "scale.cubin"
    recorded = project.root / "recorded.cubin"
    recorded.write_bytes(capture.data(capture.kernels["_Z5scalePf"]["cubin"]))

    def code(cubin):
        sections = ["-x.text._Z5scalePf", "-x.text._Z14never_launchedPf"]
        return subprocess.check_output(["readelf", *sections, cubin], stderr=subprocess.DEVNULL)

    assert len(code(own)) > 1000 and code(recorded) == code(own)
    assert capture.steps()[0] == "_Z5scalePf in0@128"


UNIT = """
#include <cstdio>
static __device__ int mine = NUMBER;
template <class T> __device__ __noinline__ T weak(T x) { return x + 1; }
static __device__ __noinline__ int private_one() { printf("unit NUMBER\\n"); return mine; }
"""


def test_units_that_were_compiled_separately_are_linked(project):
    project.write(
        "a.cu",
        UNIT.replace("NUMBER", "3")
        + """
extern __device__ int other(int), shared_value;
namespace {
__global__ void first(int *x) { *x = other(weak(private_one())) + shared_value; }
}
int main() {
    int *x, value = 1000;
    cudaMalloc(&x, 4);
    cudaMemcpyToSymbol(shared_value, &value, 4);
    first<<<1, 1>>>(x);
    cudaMemcpy(&value, x, 4, cudaMemcpyDeviceToHost);
    printf("%d\\n", value);
}""",
    )
    second = (
        UNIT.replace("NUMBER", "40")
        + """__device__ int shared_value;
__device__ int other(int x) { return 100 * x + weak(private_one()); }
__global__ void second(int *x) { *x = 2; }"""
    )
    project.write("b.cu", second)
    build = ("sh", "-c", "nvcc -rdc=true -gencode arch=compute_80,code=sm_80 a.cu b.cu && ./a.out")
    base = project.capture(*build)
    assert base.stdout.split("\n") == ["unit 3", "unit 40", "1441", ""]
    unused, first = names(base)
    assert unused == "_Z6secondPi" and first.endswith("5firstEPi")
    linked = project.root / "linked.ptx"
    linked.write_bytes(base.data(base.kernels[first]["source"]))
    subprocess.run(["nvcc", "-arch=sm_80", "-cubin", linked], cwd=project.root, check=True)

    project.write("elsewhere/a.cu", (project.root / "a.cu").read_text())
    project.write("elsewhere/b.cu", second)
    (project.root / "elsewhere/.git").mkdir()
    assert diff(base, project.capture(*build, cwd="elsewhere"), project.root / "same.json") == []

    project.write("b.cu", second.replace("100 * x", "200 * x").replace("= 2;", "= x[1];"))
    findings = diff(base, project.capture(*build), project.root / "report.json")
    changed = [finding["message"] for finding in findings if finding["kind"] == "code"]
    assert len(changed) == 2 and not any("not be compared" in message for message in changed)
    wrong = [finding for finding in findings if finding["kind"] == "output"]
    assert [(finding["origin"]["file"], finding["origin"]["line"]) for finding in wrong] == [
        ("a.cu", 9)
    ]


def test_a_managed_variable_works_and_is_said_to_be_beyond_replay(project):
    project.write(
        "managed.cu",
        """
        __managed__ int value = 3, step;
        __global__ void add() { value += step; }
        int main() { step = 4; add<<<1, 1>>>(); cudaDeviceSynchronize(); return value; }
        """,
    )
    capture = project.capture("sh", "-c", "nvcc --keep managed.cu && ./a.out", status=7)
    assert "cannot be replayed: a __managed__ variable" in capture.stderr


@pytest.fixture
def scale_object(project):
    project.write("scale.cu", SCALE)
    project.capture("nvcc", "-c", "scale.cu")
    return f"scale.o -L{Path(shutil.which('nvcc')).resolve().parents[1]}/lib{{64,}}"


def test_any_linker_takes_the_shared_runtime_even_from_a_response_file(project, scale_object):
    project.write("main.cpp", MAIN)
    project.write("libraries", "-lcudart_static -ldl -lrt -lpthread")
    for linker in filter(lambda name: shutil.which(f"ld.{name}"), ["bfd", "gold", "lld"]):
        line = f"g++ -fuse-ld={linker} main.cpp {scale_object} @libraries && ./a.out"
        capture = project.capture("bash", "-c", line)
        assert names(capture) == ["_Z14never_launchedPf", "_Z5scalePf"]
        assert list(capture.schedules) == ["a.out"]


@needs_cmake
@pytest.mark.skipif(not Path("/usr/include/gtest").exists(), reason="needs GoogleTest")
def test_schedules_take_googletests_names(project, scale_object):
    project.write(
        "tests.cpp",
        """
        #include <gtest/gtest.h>
        float run(float);
        TEST(Scale, One) { EXPECT_EQ(run(1), 7); }
        TEST(Scale, Two) { EXPECT_EQ(run(2), 10); }
        """,
    )
    libraries = "-lgtest_main -lgtest -lcudart_static -ldl -lpthread"
    project.capture("bash", "-c", f"g++ tests.cpp {scale_object} {libraries}")
    for command in ["./a.out", "./a.out --gtest_color=yes", "stdbuf -oL ./a.out"]:
        assert sorted(project.capture("sh", "-c", command).schedules) == ["Scale.One", "Scale.Two"]
    project.write(
        "CTestTestfile.cmake",
        """
        add_test([=[all of them]=] "./a.out")
        add_test( Scale.Two ./a.out [==[--gtest_filter=Scale.Two]==])
        """,
    )
    wanted = ["Scale.Two", "all of them/Scale.One", "all of them/Scale.Two"]
    assert sorted(project.capture("ctest").schedules) == wanted
