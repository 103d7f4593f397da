"""A baseline artifact carries what it takes to compare the headers that lie outside a capture."""

from pathlib import Path

import pytest

from support.captures import write

KERNEL = '#include "{}"\n__global__ void k(float *o) {{ *o = STEP; }}\n'
OUTSIDE = {"kernels/k.cu": KERNEL.format("../include/step.h"), "include/step.h": "#define STEP 1\n"}
BESIDE = {"kernels/k.cu": KERNEL.format("step.h"), "kernels/step.h": "#define STEP 1\n"}


@pytest.mark.parametrize(
    "files, capture", [(OUTSIDE, "kernels"), (OUTSIDE, "kernels/k.cu"), (BESIDE, "kernels/k.cu")]
)
def test_a_header_that_the_capture_lacks(github, job, files, capture):
    write(job.workspace, files)
    job.push("refs/heads/master")
    step = job.ci(capture)
    assert step.result == (0, "baseline"), step
    assert not (job.workspace / "kernels" / "kreplay-includes.json").exists()
    github.add_run(Path(step.outputs["capture"]))
    job.pull_request()
    step = job.ci(capture)
    assert (step.result, step.annotations("warning")) == ((0, "pass"), []), step
    next(job.workspace.glob("*/step.h")).write_text("#define STEP 2\n")
    step = job.ci(capture)
    assert step.result == (1, "fail"), step
    assert "step.h" in step.text("error")


def test_a_baseline_that_recorded_no_outside_header(github, job):
    write(job.workspace, OUTSIDE)
    github.add_run(job.workspace / "kernels")
    job.pull_request()
    step = job.ci("kernels")
    assert step.result == (0, "pass"), step
    assert "../include/step.h" in step.text("warning")


def test_results_that_the_benchmarks_option_names_are_read(github, job):
    write(job.workspace, BESIDE | {"kernels/times.csv": "gemm,10,ms\n"})
    job.push("refs/heads/master")
    assert job.ci("kernels", "--benchmarks", "kernels/*.csv").result == (0, "baseline")
    github.add_run(job.workspace / "kernels")
    write(job.workspace, {"kernels/times.csv": "gemm,10.1,ms\n"})
    job.pull_request()
    step = job.ci("kernels", "--benchmarks", "kernels/*.csv")
    assert step.result == (0, "pass"), step
