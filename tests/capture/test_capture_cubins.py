"""A program that loads a finished cubin with PTX inside, as Triton and cuTile do."""

import shutil
import subprocess

import pytest

from support import captures
from support.cuda import compile_ptx

PTXAS = shutil.which("ptxas")
SCALE = 'extern "C" __global__ void k(float *y, const float *x) { *y = *x * 2 + x[1] / 3; }'
LOAD = """
    for path in sys.argv[1:]:
        download(apply(load(open(path, "rb").read()), upload(), block=1))
"""
needs_ptxas = pytest.mark.skipif(not PTXAS, reason="ptxas is not installed")


def assemble(project, name, ptx, *options):
    source = project.write(name + ".ptx", ptx)
    command = [PTXAS, "-arch=sm_80", "-lineinfo", *options, source, "-o", project.root / name]
    subprocess.run(command, check=True)
    return name


@pytest.fixture(scope="module")
def ptx():
    return compile_ptx(SCALE)


@needs_ptxas
def test_other_machine_code_for_the_same_ptx_is_a_change(project, diff, ptx):
    base = project.script(LOAD, assemble(project, "quick", ptx))
    head = project.script(LOAD, assemble(project, "slow", ptx, "-O0"))
    assert base.kernels["k"]["source"] == head.kernels["k"]["source"]
    result = diff(base.path, head.path)
    messages = {found["kind"]: found["message"] for found in result.report["findings"]}
    assert result.status == 1 and "changed: how its PTX was assembled" in messages["code"]
    if captures.DEVICE == "cpu":
        assert "the CPU device runs only PTX" in messages["unclear"]


@needs_ptxas
def test_two_cubins_of_one_ptx_are_two_kernels(project, diff, ptx):
    quick, slow = assemble(project, "quick", ptx), assemble(project, "slow", ptx, "-O0")
    base, head = project.script(LOAD, quick, quick), project.script(LOAD, quick, slow)
    assert len(head.records("kernel")) == 2
    assert "code" in diff(base.path, head.path).kinds


@needs_ptxas
def test_the_paths_in_a_cubin_are_no_change(projects, diff):
    def capture(project):
        source = project.write("k.cu", SCALE)
        subprocess.run(["nvcc", "-arch=sm_80", "-lineinfo", "-cubin", source], cwd=project.root)
        return project.script(LOAD, "k.cubin")

    base, head = capture(projects()), capture(projects())
    assert base.kernels["k"]["cubin"] != head.kernels["k"]["cubin"]
    result = diff(base.path, head.path)
    assert (result.status, result.kinds) == (0, [])
