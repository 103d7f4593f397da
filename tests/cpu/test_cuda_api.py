"""Our declarations of the Driver API say what NVIDIA's header says."""

import re
import subprocess

import pytest

from support.cuda import ROOT, toolkit

OURS = ROOT / "src/cuda/cuda_api.h"


def compile_c(source, *options):
    command = ["cc", "-std=gnu11", "-Werror", "-x", "c", "-", *options]
    return subprocess.run(command, input=source, text=True, capture_output=True)


def test_values_and_prototypes_match_cuda_h():
    folders = [folder for folder in toolkit()[1] if (folder / "cuda.h").exists()]
    if not folders:
        pytest.skip("there is no cuda.h")
    expanded = compile_c(f'#include "{OURS}"', "-E", "-P").stdout
    values = re.findall(r"\b(CU\w+) = (\(?\w+\)?)", expanded)
    values += re.findall(r"#define (CU_LAUNCH_PARAM_\w+) \(\(void \*\)(\d)\)", OURS.read_text())
    calls = re.findall(r"typedef CUresult (\w+)_fn *(\(.*?\));", expanded, re.S)
    assert len(values) > 50 and len(calls) > 20
    lines = ["#include <cuda.h>"]
    lines += [f'_Static_assert((long){name} == {value}, "{name}");' for name, value in values]
    lines += [f"CUresult (*check_{name}){parameters} = {name};" for name, parameters in calls]
    result = compile_c("\n".join(lines), "-fsyntax-only", f"-I{folders[0]}")
    assert result.returncode == 0, result.stderr
