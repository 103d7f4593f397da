"""What the real GitHub, its runner and a newer libcurl do that is easy to overlook."""

import re

import pytest
import yaml
from action_player import STEPS, run_step
from baselines import assert_chosen, land
from benchmark_project import Project
from changes import Queue
from fake_github import Reply, sha
from runner import KREPLAY, PULL_NUMBER, ROOT


@pytest.mark.parametrize("status", [422, 500])
def test_a_huge_diff_keeps_neither_the_flags_nor_the_baseline_from_a_run(
    github, job, old, new, status
):
    land(github, new)
    run = land(github, old)
    vendored = github.add_commit("Vendor a library")
    job.pull_request("Double it [run_process_replay]")
    for _ in range(3):
        land(github, new)
    github.huge_diffs, github.page_limit = status, 2
    step = job.ci(new)
    assert (step.result, step.outputs["baseline-run"]) == ((0, "accepted"), str(run["id"])), step
    assert f"is older than {vendored[:12]}" in step.text("warning")
    assert "Vendor a library" in step.text("warning") and "trying again" not in step.log


def test_commits_too_far_apart_to_list_are_said_to_be(github, job, old):
    run = land(github, old)
    for _ in range(12):
        github.add_commit("Grow")
    job.pull_request()
    github.huge_diffs, github.page_limit = 500, 2
    step = job.ci(old)
    assert_chosen(step, run)
    assert "not known to be an ancestor" in step.text("warning")


def test_a_huge_diff_loses_no_opt_in_in_a_queue(github, job, old, new):
    land(github, old)
    queue = Queue(github, job)
    queue.enter(4, message="[run_process_replay]")
    queue.enter(5)
    github.huge_diffs = 500
    assert job.ci(new).result == (0, "accepted")


def test_a_huge_diff_does_not_fail_the_default_branch(github, job):
    project = Project(github, job)
    project.pushes(100)
    commit = project.land("Merge", title="[run_process_replay]")
    github.history, github.huge_diffs = [project.tip, commit], 500
    job.event("push", "refs/heads/master", commit, {"repository": job.repository})
    step = project.ci(130)
    assert step.result == (0, "baseline") and "The anchor moved" in step.log, step


@pytest.mark.parametrize("status, ending", [(201, 0), (300, 2)])
def test_a_location_is_followed_only_on_a_redirect(github, job, status, ending):
    """Before 8.17, libcurl hides that of a 201, but not that of a 300."""
    here = f"{github.api.url}/repos/acme/kernels/statuses/{sha(1)}"
    github.fail("/statuses/", Reply(status, {}, {"Location": here}))
    step = job.run([KREPLAY, "status", "--sha", sha(1), "--result=success"])
    assert (step.status, len(github.requests)) == (ending, 1), step


def test_nothing_advises_a_schedule_in_the_workflow_that_checks(github, job, old):
    """GitHub disables such a workflow, with all its triggers, after 60 idle days."""
    pages = "".join(path.read_text() for path in (ROOT / "README.md", *ROOT.glob("docs/*/*.md")))
    texts = re.findall(r"```yaml\n(.*?)```", pages, re.DOTALL)
    texts += [path.read_text() for path in ROOT.glob("examples/**/*.yml")]
    # YAML reads the key `on` as true.
    events = [set(item.get(True, ())) for item in map(yaml.safe_load, texts) if True in item]
    assert events and not [names for names in events if {"schedule", "pull_request"} <= names]
    github.add_artifact(github.add_run(), old, expired=True)
    advice = job.ci(old).text("error")
    assert "if-stale-baseline: capture" in advice and "schedule" not in advice


def test_a_container_without_git_is_told_so(github, job, old):
    github.add_run(old)
    head = github.pulls[PULL_NUMBER]["commits"][-1]
    job.comment("/ok to test")
    step = run_step(job, STEPS["kreplay"], {"capture": old, "sha": head})
    assert step.result == (2, "error") and "install git" in step.text("error"), step


@pytest.mark.parametrize("message", ["Tune", "[skip_process_replay]"])
def test_a_skipped_run_does_not_look_like_a_checked_one(github, job, old, message):
    job.pull_request(message)
    step = job.ci(old, "--comment")
    assert step.result == (0, "skipped") and not step.annotations("notice")
    for text in step.summary.splitlines()[0], step.text("warning"), github.comments[0]["body"]:
        assert "skipped: nothing was checked" in text


@pytest.mark.parametrize(
    "field, value", [("head_branch", None), ("head_branch", ""), ("event", ""), ("name", None)]
)
def test_a_run_that_github_does_not_identify_is_not_no_baseline(github, job, old, field, value):
    run = github.add_run(old, **{field: value})
    if field == "name":
        del job.env["GITHUB_WORKFLOW_REF"]
    step = job.ci(old)
    assert step.result == (2, "error") and str(run["id"]) in step.text("error"), step
    other = github.add_run(old, age=2)
    assert_chosen(job.ci(old), other)
