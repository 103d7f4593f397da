"""What the action uploads as a baseline, under the rules of the real upload-artifact and runner."""

import hashlib
import json
import re
import shutil

import pytest
from action_player import ACTION, Run
from baselines import staged_files
from fake_github import zip_of
from tiny_captures import METAL, records

from support.captures import write

KERNEL = '#include "step.h"\n__global__ void k(float *o) { *o = STEP; }\n'


def play(job, container=False, **inputs):
    return Run(job, container).play([{"uses": "org/kreplay-action@v1", "with": inputs}])


def push(job, container=False, **inputs):
    job.push("refs/heads/master")
    run = play(job, container, **inputs)
    assert (run.failed, run.outputs["verdict"]) == (False, "baseline"), run.log
    job.github.add_run(run.uploads["kreplay"])
    job.pull_request()
    return run


def uploaded(run):
    (archive,) = run.uploads["kreplay"].iterdir()
    return staged_files(archive.read_bytes())


def with_blob(value, name="k.jsonl"):
    """A file of records whose kernel's source is in blobs/."""
    header, kernel, schedule = records({"scale": value})
    digest = hashlib.sha256(kernel["source"].encode()).hexdigest()
    lines = header, kernel | {"source": {"blob": digest}}, schedule
    return {name: "\n".join(map(json.dumps, lines)), f"blobs/{digest}": kernel["source"]}


@pytest.mark.parametrize(
    "folder, capture",
    [
        ("out", "out/k.jsonl"),
        ("out/test_ops.py::test_add", "out"),
        ('out/<a|b> "c" *?\n' + "é" * 100, "out"),
        ("../out", "../out"),
        ("out[sm80]", "out[sm80]"),
        (".hidden", ".hidden"),
    ],
)
def test_a_valid_capture_is_uploaded_whole_whatever_its_paths(job, folder, capture):
    write(job.workspace / folder, with_blob(1))
    push(job, capture=capture)
    assert play(job, capture=capture).outputs["verdict"] == "pass"
    write(job.workspace / folder, with_blob(2))
    assert play(job, capture=capture).outputs["verdict"] == "fail"


def test_a_lone_source_takes_its_headers_and_no_neighbour(job):
    write(job.workspace / "src", {"k.cu": KERNEL, "step.h": "#define STEP 1\n", "other.cu": ""})
    assert uploaded(push(job, capture="src/k.cu")).keys() == {"k.cu", "step.h"}
    assert play(job, capture="src/k.cu").outputs["verdict"] == "pass"


@pytest.mark.parametrize("capture, name", [("out", "k.jsonl"), ("out/k.jsonl", "capture.jsonl")])
def test_exactly_what_was_read_is_staged(job, capture, name):
    read = with_blob(1)
    write(job.workspace / "out", with_blob(2) | read | {".env": "SECRET=1"})
    write(job.workspace, {"times.csv": "gemm,10,ms\n", "kreplay.json": '{"threshold": 9}'})
    inputs = {"capture": capture, "benchmarks": "times.csv", "config": "kreplay.json"}
    files = uploaded(push(job, **inputs))
    assert json.loads(files.pop("benchmarks/kreplay-history.json"))["series"]
    assert files.pop("benchmarks/times.csv") == b"gemm,10,ms\n"
    assert files.pop(".config.json") == b'{"threshold": 9}'
    assert files.pop(name).decode() == read["k.jsonl"]
    assert list(files.values()) == [METAL.format(name="k0", value=1).encode()]
    assert "configuration" not in play(job, **inputs).log
    write(job.workspace, {"kreplay.json": '{"threshold": 99}'})
    assert "kreplay.json differs from the configuration of the baseline" in play(job, **inputs).log


@pytest.mark.parametrize("name", ["kernels.txt", "wrapping/kernels.jsonl"])
def test_a_capture_that_is_an_archive(job, name):
    for value, verdict in [(1, "baseline"), (1, "pass"), (2, "fail")]:
        text = "\n".join(map(json.dumps, records({"scale": value})))
        (job.workspace / "out.zip").write_bytes(zip_of({name: text}))
        run = (push if verdict == "baseline" else play)(job, capture="out.zip")
        assert run.outputs["verdict"] == verdict, run.log


def test_a_capture_whose_files_share_one_folder_keeps_it(job):
    write(job.workspace / "src/ops", {"k.cu": KERNEL, "step.h": "#define STEP 1\n"})
    push(job, capture="src")
    assert play(job, capture="src").outputs["findings"] == "0"
    shutil.copytree(job.workspace / "src/ops", job.workspace / "src/more")
    run = play(job, capture="src")
    assert "more/k.cu" in run.log and "removed" not in run.log


def test_a_job_container_uploads_no_hidden_file(job):
    write(job.workspace / "out", with_blob(1) | {".env": "SECRET=1"})
    inputs = {"container": True, "capture": "${{ github.workspace }}/out"}
    run = push(job, **inputs)
    assert not (run.uploads["kreplay"] / ".env").exists() and ".env" not in uploaded(run)
    assert play(job, **inputs).outputs["verdict"] == "pass"


@pytest.mark.parametrize(
    "name, value",
    [("artifact-name", "cuda:12.8/sm_80"), ("artifact-name", "a "), ("retention-days", "week")],
)
def test_what_the_upload_would_refuse_fails_the_pull_request_that_adds_it(job, old, name, value):
    run = play(job, capture=old, **{name: value})
    assert (run.failed, run.outputs["verdict"]) == (True, "error") and name in run.log


def test_retention_days_reaches_both_uploads(job, old):
    run = push(job, capture=old, **{"retention-days": 14})
    assert run.retention == {"kreplay": "14", "kreplay-report": "14"}


def test_a_job_that_has_failed_already_uploads_no_baseline(job, old):
    job.push("refs/heads/master")
    action = {"if": "!cancelled()", "uses": "org/kreplay-action@v1", "with": {"capture": old}}
    assert Run(job).play([{"run": "false"}, action]).uploads.keys() == {"kreplay-report"}


def test_run_starts_in_the_workspace_whatever_the_jobs_defaults(job):
    (job.workspace / "project").mkdir()
    inputs = {"mode": "capture", "run": "touch by-the-action", "device": "cpu"}
    steps = [{"run": "touch by-a-step"}, {"uses": "org/kreplay-action@v1", "with": inputs}]
    Run(job).play(steps, defaults={"working-directory": "project"})
    made = {str(path.relative_to(job.workspace)) for path in job.workspace.rglob("by-*")}
    assert made == {"project/by-a-step", "by-the-action"}


def test_every_nested_action_is_pinned_by_commit():
    """The runner checks them all as it sets up the job, whatever `if` says."""
    used = [step["uses"] for step in ACTION["runs"]["steps"] if "uses" in step]
    assert used and not [name for name in used if not re.search("@[0-9a-f]{40}$", name)]
