"""The baseline of a build holds its device code, and nothing else of it."""

from pathlib import Path

import pytest
from baselines import staged_files

from support import builds
from support.captures import write
from support.cuda import compile_cubin

SOURCE = "__global__ void triple(float *x) {{ x[threadIdx.x] *= {}; }}"
PRIVATE = b"neither host code nor the build's other files"


def build(factor):
    code = builds.host_object(builds.unit(SOURCE.format(factor)), host=PRIVATE)
    files = {
        "k.o": code,
        "libk.so": builds.shared_library(code),
        "hip.o": builds.host_object(PRIVATE, ".hip_fatbin"),
        "embedded.o": builds.host_object(compile_cubin(SOURCE.format(factor), 90), ".rodata"),
        "CMakeCache.txt": PRIVATE,
        "generated.cu": PRIVATE,
    }
    wheel = {f"dist/k-{factor}.whl": builds.wheel(files)}
    return {f"build/{name}": contents for name, contents in files.items()} | wheel


@pytest.mark.parametrize("capture", ["build", "build/libk.so", "dist/*.whl", "dist"])
def test_a_baseline_of_device_code(github, job, capture):
    write(job.workspace, build(3))
    job.push("refs/heads/master")
    step = job.ci(capture)
    assert step.result == (0, "baseline"), step
    stored = Path(step.outputs["capture"])
    files = staged_files(stored.read_bytes())
    assert not any(PRIVATE in contents for contents in files.values())
    assert files["kreplay-device-code.fatbin"].count(b"\x7fELF") <= 2
    github.add_run(stored)
    job.pull_request()
    step = job.ci(capture)
    assert (step.result, step.annotations("warning")) == ((0, "pass"), []), step
    (job.workspace / "dist/k-3.whl").unlink()
    write(job.workspace, build(4))
    step = job.ci(capture)
    assert (step.result, "fail: 1 code\n" in step.text("error")) == ((1, "fail"), True), step


def test_benchmarks_go_along_and_stay_out_of_the_build(github, job):
    write(job.workspace, build(3) | {"times.csv": "gemm,10,ms\n"})
    job.push("refs/heads/master")
    github.add_run(Path(job.ci("build", "--benchmarks", "times.csv").outputs["capture"]))
    assert not (job.workspace / "build/benchmarks").exists()
    write(job.workspace, {"times.csv": "gemm,30,ms\n"})
    job.pull_request()
    assert "1 slower" in job.ci("build", "--benchmarks", "times.csv").text("error")
