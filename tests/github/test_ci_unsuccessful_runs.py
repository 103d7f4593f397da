"""A run that is red, cancelled or still going, for the sake of some other job."""

from pathlib import Path

import pytest
from baselines import assert_chosen, land
from benchmark_project import Project
from runner import KREPLAY

RUNNING = {"conclusion": None, "status": "in_progress"}


@pytest.fixture
def staged(job, new):
    """What the action uploads for `new`."""
    job.push("refs/heads/master")
    return Path(job.ci(new).outputs["capture"])


@pytest.mark.parametrize(
    "end, words",
    [
        ({"conclusion": "failure"}, "did not succeed"),
        ({"conclusion": "cancelled"}, "did not succeed"),
        (RUNNING, "has not finished"),
    ],
)
def test_what_the_action_uploaded_serves(github, job, old, new, staged, end, words):
    land(github, old)
    run = land(github, staged, **end)
    job.pull_request()
    job.run([KREPLAY, "fetch", "-o", "base"])
    for step in job.ci(new), job.ci(new, "--baseline=base"):
        assert_chosen(step, run)
        assert words in step.summary and not step.annotations("warning")
    assert job.ci(old).result == (1, "fail")
    assert_chosen(job.ci(new, f"--baseline-run={run['id']}"), run)


@pytest.mark.parametrize("fields", [{"fork": True}, {"event": "issue_comment"}], ids=str)
def test_an_untrusted_run_still_never_serves(github, job, old, staged, fields):
    run = land(github, old)
    land(github, staged, conclusion="failure", **fields)
    job.pull_request()
    assert_chosen(job.ci(old), run)


def test_a_branch_that_is_always_red_is_found_among_many_runs(github, job, new, staged):
    run = land(github, staged, conclusion="failure")
    for _ in range(7):
        land(github, conclusion="failure")
    github.page_limit = 10
    for _ in range(10):
        github.add_run(event="pull_request", head_branch="topic", age=0)
        github.runs.insert(0, github.runs.pop())
    job.pull_request()
    assert_chosen(job.ci(new), run)


def test_another_artifact_of_a_red_run_is_passed_over_in_plain_words(github, job, old, new):
    reds = [land(github, new, conclusion="failure") for _ in range(8)]
    job.pull_request()
    step = job.ci(old)
    words = f"Run {reds[-1]['id']} of {reds[-1]['head_sha'][:12]} (which did not succeed) holds no"
    assert step.result == (0, "skipped") and words in step.text("warning")
    assert len(github.storage_requests) == 1
    reds[0]["conclusion"] = "success"
    step = job.ci(new)
    assert_chosen(step, reds[0])
    assert words in step.text("warning")


def test_waiting_ends_with_the_upload_and_not_with_the_run(github, job, old, new, staged):
    land(github, old)
    running, answer = land(github, **RUNNING), github.get_run

    def upload_at_the_first_question(request, run_id):
        github.add_artifact(running, staged)
        return answer(request, run_id)

    github.get_run = upload_at_the_first_question
    job.pull_request()
    assert_chosen(job.ci(new, "--if-stale-baseline=wait", "--baseline-wait=30"), running)
    assert len(github.paths(r"/runs/\d+$")) == 1


def test_the_benchmarks_history_goes_on_through_red_runs(github, job):
    project = Project(github, job)
    for time in 100, 104:
        project.pushes(time)
        github.runs[0]["conclusion"] = "failure"
    assert project.pull(108).report["benchmarks"]["results"][0]["trend"] == [100, 104]
