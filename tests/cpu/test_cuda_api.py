"""Our declarations of the Driver API say what NVIDIA's header says."""

import re
import subprocess

import pytest

from support.cuda import ROOT, toolkit

OURS = ROOT / "src/cuda/cuda_api.h"


# `int` may stand for an enumeration, and `void` for what kreplay does not read.
MATCHES = """
#include <type_traits>
#include <cstdint>
using namespace std;
template <class Ours, class Theirs> constexpr bool fits() {
    using O = remove_cv_t<Ours>; using T = remove_cv_t<Theirs>;
    if constexpr (is_same_v<O, T>) return true;
    else if constexpr (is_void_v<O>) return true;
    else if constexpr (is_pointer_v<O> && is_pointer_v<T>)
        return fits<remove_pointer_t<O>, remove_pointer_t<T>>();
    else if constexpr (is_integral_v<O> && (is_enum_v<T> || is_integral_v<T>))
        return sizeof(O) == sizeof(T) && (is_enum_v<T> || is_signed_v<O> == is_signed_v<T>);
    else return false;
}
template <class... Ours, class... Theirs>
constexpr bool matches(CUresult (*)(Ours...), CUresult (*)(Theirs...)) {
    if constexpr (sizeof...(Ours) != sizeof...(Theirs)) return false;
    else return (fits<Ours, Theirs>() && ...);
}
"""


def compile_c(source, *options, language="c"):
    command = ["cc", "-Werror", "-x", language, "-", f"-I{ROOT}/src", *options]
    return subprocess.run(command, input=source, text=True, capture_output=True)


@pytest.fixture(scope="module")
def headers():
    folders = [folder for folder in toolkit()[1] if (folder / "cuda.h").exists()]
    return folders[0] if folders else pytest.skip("there is no cuda.h")


def test_values_match_cuda_h(headers):
    expanded = compile_c(f'#include "{OURS}"', "-E", "-P").stdout
    values = re.findall(r"\b(CU\w+) = (\(?\w+\)?)", expanded)
    values += re.findall(r"#define (CU_LAUNCH_PARAM_\w+) \(\(void \*\)(\d)\)", OURS.read_text())
    assert len(values) > 50
    lines = ["#include <cuda.h>"]
    lines += [f'_Static_assert((long){name} == {value}, "{name}");' for name, value in values]
    result = compile_c("\n".join(lines), "-fsyntax-only", f"-I{headers}")
    assert result.returncode == 0, result.stderr


@pytest.fixture(scope="module")
def rows():
    """Each: name, version, suffix, parameter types."""
    names = re.findall(r"#define CALL_(cu\w+)", (ROOT / "src/cuda/calls.h").read_text())
    lines = [f"@{n};CALL_SINCE({n});CALL_SUFFIX({n});CALL_TYPES({n})" for n in names]
    expanded = compile_c("\n".join(['#include "cuda/call.h"', *lines]), "-E", "-P").stdout
    assert len(names) > 200
    return [[cell.strip() for cell in row.split(";")] for row in expanded.split("@")[1:]]


def test_each_row_has_the_parameters_that_nvidia_gives_its_version(headers, rows):
    """The wrong version would give a caller of cuGetProcAddress the wrong signature."""
    lines = ["#define __CUDA_API_VERSION_INTERNAL", "#include <cudaTypedefs.h>", MATCHES]
    lines += [f"typedef CUresult (*PFN_cuProfiler{end}_v4000)();" for end in ("Start", "Stop")]
    for name, version, _, types in rows:
        theirs = f"PFN_{name.split('_')[0]}_v{version}"
        lines += [f'static_assert(matches((CUresult(*)({types}))0, ({theirs})0), "{name}");']
    options = ["-fsyntax-only", "-std=c++17", "-w", f"-I{headers}"]
    result = compile_c("\n".join(lines), *options, language="c++")
    assert result.returncode == 0, re.findall(".*error.*", result.stderr)


def test_each_row_has_the_stream_suffix_that_nvidia_lists(headers, rows):
    text = (headers / "cudaTypedefs.h").read_text()
    variants = dict(re.findall(r"\*PFN_(cu[A-Za-z0-9]+)_v\d+_(pt[dszs]+)\)", text))
    wanted = {row[0]: variants.get(row[0].split("_")[0], "plain").upper() for row in rows}
    assert {name: suffix for name, _, suffix, _ in rows} == wanted
