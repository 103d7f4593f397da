"""The CPU device's libcudart says and does what NVIDIA's headers for CUDA 12 and 13 say."""

import ctypes
import re
import subprocess
import sysconfig
from dataclasses import dataclass
from pathlib import Path

import pytest

from support import captures
from support.captures import ROOT
from support.cuda import BUILD, toolkit
from support.recorder import PROGRAMS

pytestmark = captures.only_on_cpu


@dataclass
class Runtime:
    major: int
    theirs: Path
    includes: list

    @property
    def ours(self):
        return BUILD / "parts" / f"libkreplay-cudart.so.{self.major}"


@pytest.fixture(params=[12, 13])
def runtime(request):
    """From the toolkit, or else from the wheels that tests/capture/requirements-full.txt lists."""
    wheels = Path(sysconfig.get_path("purelib")) / "nvidia"
    for folder, includes in [
        (toolkit()[0].parent, toolkit()[1]),
        (wheels / "cuda_runtime/lib", [wheels / f"cuda_{n}/include" for n in ("runtime", "nvcc")]),
    ]:
        library = folder / f"libcudart.so.{request.param}"
        if library.exists() and any((path / "crt").is_dir() for path in includes):
            return Runtime(request.param, library, [f"-I{path}" for path in includes])
    return pytest.skip(f"there is no runtime of CUDA {request.param} with its headers")


def preprocess(*options):
    return subprocess.check_output(["cc", "-E", "-P", "-D_GNU_SOURCE", *options], text=True)


@pytest.mark.parametrize(
    "options", [[], ["-DCUDA_API_PER_THREAD_DEFAULT_STREAM"]], ids=["legacy", "per-thread"]
)
def test_results_errors_and_defaults(project, runtime, options):
    source = (PROGRAMS / "runtime_calls.c").read_text()
    found_first = f"-Wl,--disable-new-dtags,-rpath,{runtime.theirs.parent}"  # as in PyTorch
    built = project.build("calls", source, *options, *runtime.includes, runtime.theirs, found_first)
    capture = project.capture(built)
    assert capture.stdout == "done\n"
    assert re.findall(r"the program called (\w+), which", capture.stderr) == ["cudaMallocArray"]
    assert sum(step.startswith("add ") for step in capture.steps()) == 5


def test_it_has_every_call_of_the_header(runtime):
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", runtime.ours], text=True)
    ours = set(re.findall(rf"(\w+)@@{runtime.theirs.name}", symbols))
    for mode in [], ["-DCUDA_API_PER_THREAD_DEFAULT_STREAM"]:
        text = preprocess(
            *runtime.includes, *mode, "-include", "cuda_runtime_api.h", "-xc", "/dev/null"
        )
        theirs = set(re.findall(r"\bextern [\w *]+\b(cuda\w+)\(", text))
        assert len(theirs) > 280 and theirs - ours == set()


SIZES = """
#include <type_traits>
template <class A, class B> constexpr bool fits =
    sizeof(A) == sizeof(B) && std::is_class_v<A> == std::is_class_v<B>;
template <class... A, class... B>
constexpr bool matches(int (*)(A...), cudaError_t (*)(B...)) {
    if constexpr (sizeof...(A) != sizeof...(B)) return false;
    else return (fits<A, B> && ...);
}
"""


def test_parameters_and_structures_have_the_headers_sizes(runtime):
    folder = ROOT / "src/cpu/libcudart"
    options = [f"-I{ROOT}/src", f"-DRUNTIME_VERSION={runtime.major}000"]
    text = preprocess(*options, *sorted(folder.glob("*.c")))
    refusal = r" return [^;]*\((?:cudaErrorNotSupported|cudaErrorInvalidDevice)\)\);"
    calls = dict(re.findall(rf"cudaError_t (cuda\w+) *(\([^;{{]*\)) *\{{(?!{refusal})", text))
    types = preprocess(*options, folder / "types.h")
    constants = re.findall(r"\b(cuda\w+) = ", types)
    types = re.sub(r"\b(cuda\w+) = ", r"our_\1 = ", types)  # some of theirs are macros
    ours = "".join(f"int is_{name}{parameters};" for name, parameters in calls.items())
    lines = ["#define _Bool bool", f"namespace ours {{ {types} {ours} }}"]
    lines += ["#include <cuda_runtime_api.h>", SIZES]
    lines += ["cudaError_t cudaProfilerStart(), cudaProfilerStop();"]
    checks = [f"matches(ours::is_{name}, {name})" for name in calls if "_ptsz" not in name]
    checks += [f"(int)ours::our_{name} == {name}" for name in constants]
    structures = re.findall(r"struct (cuda\w+) \{", types) + ["cudaLaunchConfig_t"]
    checks += [f"sizeof(ours::{name}) == sizeof({name})" for name in structures]
    assert len(calls) > 150 and len(structures) > 5
    lines += [f'static_assert({check}, "{check}");' for check in checks]
    command = [
        "cc",
        "-xc++",
        "-std=gnu++17",
        "-w",
        "-fpermissive",
        "-fsyntax-only",
        *runtime.includes,
        "-",
    ]
    result = subprocess.run(command, input="\n".join(lines), text=True, capture_output=True)
    assert result.returncode == 0, re.findall(".*error:.*", result.stderr)


def test_errors_have_nvidias_names_and_words(runtime):
    """NVIDIA's library gives these without a driver."""
    header = (ROOT / "src/cpu/libcudart/types.h").read_text()
    values = [*map(int, re.findall(r"ROW\(cuda\w+, (\d+),", header)), 12345]
    driver = (ROOT / "src/cuda/cuda_api.h").read_text()
    real_drivers_only = {34, 803}
    assert set(map(int, re.findall(r"ROW\(CUDA_\w+, (\d+),", driver))) <= {
        *values,
        *real_drivers_only,
    }

    def said(path):
        library = ctypes.CDLL(str(path))
        calls = [library.cudaGetErrorName, library.cudaGetErrorString]
        for call in calls:
            call.restype = ctypes.c_char_p
        return [call(value) for value in values for call in calls]

    assert said(runtime.ours) == said(runtime.theirs)
