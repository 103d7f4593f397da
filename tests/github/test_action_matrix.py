"""Shards and parts through the action's steps."""

import json
import re
from pathlib import Path

import pytest
from action_player import STEPS, run_step
from fake_github import days_ago
from markdown_it import MarkdownIt
from runner import PULL_NUMBER
from tiny_captures import write_capture

from support.recorder import one_launch_command


class Matrix:
    def __init__(self, github, job):
        self.github, self.job = github, job
        self.run = github.add_run(event="pull_request", conclusion=None, age=0)
        job.env["GITHUB_RUN_ID"] = str(self.run["id"])

    def shard(self, index, capture, age=0):
        inputs = {"capture": capture, "shard": f"{index}/2", "comment": "true"}
        step = run_step(self.job, STEPS["kreplay"], inputs)
        name = f"kreplay-report{step.outputs['suffix']}"
        report = Path(step.outputs["report"])
        self.github.add_artifact(self.run, report, name=name, created_at=days_ago(age))
        return step

    def merge(self):
        return run_step(self.job, STEPS["merge"], {"comment": "true"})


def test_the_merge_reports_for_its_runs_shards(github, job, tmp_path):
    github.add_run(write_capture(tmp_path / "base.jsonl", dict.fromkeys("abcd", 1)))
    head = write_capture(tmp_path / "head.jsonl", dict.fromkeys("abcd", 2))
    matrix = Matrix(github, job)
    assert matrix.merge().result == (2, "error")
    matrix.shard(1, head)
    assert "2/2 is missing" in matrix.merge().text("error")
    github.comments.clear()
    matrix.shard(2, tmp_path / "a failed first attempt", age=1)
    matrix.shard(2, head)
    assert not github.comments

    merged, whole = matrix.merge(), run_step(job, STEPS["kreplay"], {"capture": head})
    assert merged.result == (1, "fail"), merged
    assert merged.summary == whole.summary and merged.summary in github.comments[0]["body"]
    assert merged.annotations("error") == whole.annotations("error")
    assert merged.outputs | {"report": ""} == whole.outputs | {"report": ""}


@pytest.mark.parametrize(
    "first, second, result",
    [
        ("Tune", "[run_process_replay]", (0, "accepted")),
        ("[run_process_replay]", "Tune", (1, "fail")),
        ("[skip_process_replay]", "Tune", (2, "error")),
    ],
)
def test_the_title_is_edited_and_one_shard_is_run_again(github, job, first, second, result):
    github.add_run(write_capture(job.folder / "base.jsonl", dict.fromkeys("abcd", 1)))
    head = write_capture(job.folder / "head.jsonl", dict.fromkeys("abcd", 2))
    matrix = Matrix(github, job)
    job.pull_request(title=first)
    for index in 1, 2:
        matrix.shard(index, head, age=1)
    job.pull_request(title=second, old_title=first)
    matrix.shard(2, head)
    merged = matrix.merge()
    assert merged.result == result, merged
    assert ("Re-run all jobs" in merged.summary) == (merged.status == 2)


def test_a_later_job_can_comment_for_a_comments_run(github, job, old, new):
    github.add_run(old)
    head = github.pulls[PULL_NUMBER]["commits"][-1]
    job.comment("/ok to test")
    job.check_out(head)
    step = run_step(job, STEPS["kreplay"], {"capture": new, "sha": head, "shard": "1/1"})
    report = Path(step.outputs["report"])
    github.add_artifact(Matrix(github, job).run, report, name="kreplay-report-1-of-1")
    assert run_step(job, STEPS["merge"], {"comment": "true", "sha": head}).result == (1, "fail")
    assert head in github.comments[0]["body"]


def test_only_the_first_shard_uploads_the_baseline(github, job, old):
    job.push("refs/heads/master")
    matrix = Matrix(github, job)
    steps = [matrix.shard(1, old), matrix.shard(2, old), matrix.merge()]
    assert [step.result for step in steps] == [(0, "baseline")] * 3
    assert [step.outputs["upload"] for step in steps] == ["true", "false", "false"]


def test_a_shard_that_ran_a_forks_code_can_only_supply_text(github, job, old, new):
    def poison(node):
        if isinstance(node, list):
            return [poison(item) for item in node]
        if isinstance(node, dict):
            plain = ("device", "baseline.commit", "baseline.run_id", "baseline.url")
            return {key: item if key in plain else poison(item) for key, item in node.items()}
        return node if node.isdigit() else "@all <img src=x>\n::set-env name=A::b ##[error]c"

    github.add_run(old)
    step = job.ci(new, "--shard=1/1", "--json=report/report.json")
    path = job.workspace / "report" / "report.json"
    report = json.loads(path.read_text())
    report["shard"]["outcome"] = poison(report["shard"]["outcome"])
    path.write_text(json.dumps(report))
    matrix = Matrix(github, job)
    github.add_artifact(matrix.run, path.parent, name=f"kreplay-report{step.outputs['suffix']}")
    merged = matrix.merge()
    assert merged.result == (1, "fail"), merged
    assert {command.name for command in merged.commands} <= {"error", "warning", "notice"}
    assert_only_text(github.comments[0]["body"])


def assert_only_text(markdown):
    html = re.sub(r"<pre>.*?</pre>", "", MarkdownIt().render(markdown), flags=re.DOTALL)
    assert "@all" not in html and "<img" not in html


def test_jobs_capture_parts_that_are_compared_as_one(github, job):
    def capture(folder, part, name):
        command = f"KREPLAY_SCHEDULE={name} {one_launch_command(1)}"
        inputs = {"mode": "capture", "run": command, "part": f"{part}/2", "device": "cpu"}
        step = run_step(job, STEPS["record"], inputs | {"capture": f"{folder}/part-{part}"})
        assert (step.status, step.outputs["verdict"]) == (0, ""), step

    capture("base", 1, "a")
    capture("base", 2, "b")
    github.add_run(job.workspace / "base")
    capture("head", 1, "b")
    assert "part 2/2 is missing" in job.ci("head").text("error")
    capture("head", 2, "a")
    step = job.ci("head")
    assert (step.result, step.outputs["findings"]) == ((0, "pass"), "0"), step
