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


def from_the_future(ptx):
    before, after = ptx.split(".version ")
    return f"{before}.version 9.9{after[3:]}"


def test_ptx_that_is_too_new_to_assemble_is_still_run(project, diff, ptx):
    def capture(text):
        project.write("k.ptx", from_the_future(text))
        return project.script(LOAD, "k.ptx")

    if captures.DEVICE != "cpu":
        pytest.skip("a GPU's driver refuses it too")
    base, head = capture(ptx), capture(compile_ptx(SCALE.replace("x[1]", "x[2]")))
    result = diff(base.path, head.path)
    assert result.kinds == ["code", "output"]
    assert "Unsupported .version 9.9" in " ".join(result.stdout.split())


def test_an_assembler_that_gives_up_says_why(diff, tmp_path, ptx):
    base, head = tmp_path / "old.ptx", tmp_path / "new.ptx"
    base.write_text(ptx)
    head.write_text(ptx.replace("ret;", "ret; ]"))
    (finding,) = diff(base, head).report["findings"]
    assert finding["kind"] == "broken" and "syntax error" in finding["message"]


KERNELS = """
    __global__ void other(float *y) { *y = 7; }

    __device__ float helper(float x)
    {
        return x + 1;
    }

    extern "C" __global__ void k(float *y, const float *x)
    {
        // the first element alone
        *y = helper(*x) * x[3];
    }
"""


@needs_ptxas
@pytest.mark.parametrize("product", ["cubin", "ptx"])
def test_findings_show_and_annotate_the_source_lines(projects, diff, product):
    def capture(text):
        project = projects()
        source = project.write("src/k.cu", text)
        command = ["nvcc", "-arch=sm_80", "-lineinfo", f"-{product}", source]
        subprocess.run(command, cwd=project.root, check=True)
        return project.script(LOAD, f"k.{product}")

    base, head = capture(KERNELS), capture("\n\n" + KERNELS.replace("x + 1", "x - 1"))
    assert base.kernels["k"]["origin"] == {"file": "src/k.cu", "line": 9}
    assert b"other" not in base.data(base.kernels["k"]["lines"])
    result = diff(base.path, head.path)
    findings = {found["kind"]: found for found in result.report["findings"]}
    for kind in "code", "output":
        assert findings[kind]["origin"] == {"file": "src/k.cu", "line": 8}
    assert "-   6 | return x + 1;" in result.stdout and "+   8 | return x - 1;" in result.stdout
    assert "%f" not in result.stdout and "%r" not in result.stdout
