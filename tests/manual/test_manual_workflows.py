"""Every YAML example makes a baseline on the default branch, and fails the sample's change."""

import json

import pytest
import yaml
from action_player import Run
from pages import pieces


def steps_of(example):
    """It may be a workflow, a job, some steps, or only inputs."""
    if isinstance(example, list):
        return example
    if "jobs" in example:
        (example,) = example["jobs"].values()
    inputs = {"run": "pytest tests/"} | example
    return example.get("steps") or [{"uses": "org/kreplay-action@v1", "with": inputs}]


@pytest.mark.parametrize("block", pieces("yaml"), ids=str)
def test_a_workflow(project, block):
    steps = steps_of(yaml.safe_load(block.text))
    project.switch("main")
    project.job.push("refs/heads/master")
    run = Run(project.job).play(steps)
    assert (run.failed, run.outputs.get("verdict")) == (False, "baseline"), run.log
    project.github.add_run(run.uploads["kreplay"])

    project.switch("my-branch")
    project.job.pull_request()
    run = Run(project.job).play(steps)
    assert (run.failed, run.outputs.get("verdict")) == (True, "fail"), run.log
    report = json.loads((run.uploads["kreplay-report"] / "report.json").read_text())
    kinds = {finding["kind"] for finding in report["findings"]}
    assert kinds and kinds <= {"code", "output", "slower"}, run.log


@pytest.mark.parametrize(("run", "kind"), [("", "slower"), ("touch out/times.json", "unclear")])
def test_only_times_written_under_the_cpu_device_are_unclear(project, run, kind):
    steps = steps_of({"run": f"pytest tests/\n{run}", "benchmarks": "out/*.json", "device": "cpu"})
    project.switch("main")
    project.job.push("refs/heads/master")
    project.github.add_run(Run(project.job).play(steps).uploads["kreplay"])

    project.switch("my-branch")
    project.job.pull_request()
    uploads = Run(project.job).play(steps).uploads
    findings = json.loads((uploads["kreplay-report"] / "report.json").read_text())["findings"]
    assert [finding["kind"] for finding in findings if finding["name"] == "gemm"] == [kind]
