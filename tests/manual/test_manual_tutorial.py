"""The tutorial is followed from top to bottom. Each push starts its workflow."""

import importlib.util
import re
import subprocess

import pytest
import yaml
from action_player import Run
from pages import TUTORIAL, assert_quotes


def write_file(root, text):
    """Its first line is a comment that names it."""
    path = root / re.match(r"(?://|#) (\S+)\n", text)[1]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def apply_diff(path, text):
    old, new = (
        "".join(line[1:] for line in text.splitlines(keepends=True) if line[0] != other)
        for other in "+-"
    )
    assert path.read_text().count(old) == 1
    path.write_text(path.read_text().replace(old, new))


def run_workflow(project):
    job = project.job
    branch, message = job.git("branch", "--show-current"), job.git("log", "-1", "--format=%B")
    if branch == "main":
        job.push("refs/heads/main", message)
    else:
        job.pull_request(message, base="main")
    workflow = yaml.safe_load(job.git("show", f"origin/{branch}:.github/workflows/kernels.yml"))
    run = Run(job).play(workflow["jobs"]["replay"]["steps"])
    if "kreplay" in run.uploads:
        uploaded = project.github.add_run(run.uploads["kreplay"], head_branch="main")
        project.github.history.append(uploaded["head_sha"])
    return run


def test_the_tutorial(empty_project):
    if not importlib.util.find_spec("cuda"):
        pytest.skip("cuda.core needs Python 3.11")
    project, runs = empty_project, []
    project.job.repository["default_branch"] = "main"
    project.job.git("init", "-q", "--bare", project.job.folder / "origin")
    project.job.git("remote", "add", "origin", project.job.folder / "origin")
    project.job.git("config", "user.name", "test")
    project.job.git("config", "user.email", "test@example.com")

    for block in TUTORIAL:
        if block.kind in ("cuda", "python", "yaml"):
            write_file(project.root, block.text)
        elif block.kind == "diff":
            apply_diff(project.root / "softmax.cu", block.text)
        elif block.kind == "sh":
            subprocess.run(["bash", "-ec", block.text], cwd=project.root, check=True)
            runs.append(run_workflow(project))
        else:
            assert block.kind == "text"
            assert_quotes(block, runs[-1].log)

    outcomes = [(run.outputs["verdict"], run.failed) for run in runs]
    assert outcomes == [("baseline", False), ("fail", True), ("fail", True), ("accepted", False)]
    assert all("1 passed" in run.log for run in runs)
    assert (runs[1].uploads["kreplay-report"] / "report.html").exists()
