"""Changes that are tested together with others: in a merge queue, or in a stack."""

import shutil

import pytest
from baselines import assert_chosen, land
from changes import Queue, stack
from fake_github import Reply
from runner import KREPLAY

OPT_IN = "[run_process_replay]"
ASSERTS = "--policy=assert-when-flagged"


@pytest.fixture(autouse=True)
def baseline(github, old):
    return land(github, old)


@pytest.fixture
def queue(github, job):
    return Queue(github, job)


@pytest.mark.parametrize(
    "ahead, verdict",
    [
        ({"title": OPT_IN}, "accepted"),
        ({"message": "[run_process_replay: code]"}, "accepted"),
        ({"title": "[skip_process_replay]"}, "accepted"),
        ({"title": "[run_process_replay: slower]"}, "fail"),
        ({}, "fail"),
    ],
)
def test_an_entry_is_not_ejected_for_what_one_ahead_opted_in_to(job, queue, new, ahead, verdict):
    queue.enter(4, **ahead)
    queue.enter(5)
    queue.enter(6, "Fix the README")
    step = job.ci(new, "--if-stale-baseline=wait")
    assert step.outputs["verdict"] == verdict, step
    assert "ahead in the merge queue (#4, #5)" in step.text("warning")
    assert "the author opted in" not in step.summary
    queue.as_push()
    assert job.ci(new).outputs["verdict"] == verdict


def test_an_opt_in_counts_until_the_baseline_has_its_change(github, job, queue, old, new):
    queue.enter(4, OPT_IN)
    merged = queue.merge_first()
    queue.enter(5)
    assert job.ci(new).result == (0, "accepted")
    github.add_run(new, head_sha=merged, age=0)
    step = job.ci(new)
    assert (step.result, step.annotations("warning")) == ((0, "pass"), [])
    assert job.ci(old).result == (1, "fail")


def test_an_entry_behind_opts_in_for_none_ahead(github, job, queue, new):
    queue.enter(4)
    queue.enter(5)
    event = dict(job.env), (job.folder / "event.json").read_text()
    queue.enter(6, OPT_IN)
    job.env = event[0]
    (job.folder / "event.json").write_text(event[1])
    assert job.ci(new).result == (1, "fail")


@pytest.mark.parametrize("ahead, verdict", [("Tune", "accepted"), ("Tidy [PR]", "fail")])
def test_under_the_other_policy_an_entry_without_flags_may_change(job, queue, new, ahead, verdict):
    queue.enter(4, ahead)
    queue.enter(5, "Tidy [PR]")
    assert job.ci(new, ASSERTS).outputs["verdict"] == verdict


@pytest.mark.parametrize("flag, status", [(OPT_IN, 1), ("[run_process_replay: code]", 0)])
def test_a_kind_that_always_fails_must_be_named_ahead_too(job, queue, new, flag, status):
    queue.enter(4, flag)
    queue.enter(5)
    assert job.ci(new, "--always-fail=code").status == status
    job.ci(new, "--shard=1/1", "--json=1.json")
    assert job.run([KREPLAY, "merge", "1.json", "--always-fail=code"]).status == status


def test_a_queue_that_cannot_be_read_accepts_nothing_and_says_so(github, job, queue, new):
    queue.enter(4, OPT_IN)
    queue.enter(5)
    github.fail("/pulls/4$", Reply(403, {}), times=1)
    step = job.ci(new)
    assert step.result == (1, "fail") and "pull-requests: read" in step.text("warning")
    github.fail("/matching-refs/", Reply(503, b"", {"Retry-After": 0}))
    assert job.ci(new).result == (2, "error")


def test_a_stack_is_compared_with_the_branch_that_it_is_built_on(github, job, baseline, old, new):
    stack(github, job, "Bottom", "Middle")
    land(github, new)
    step = job.ci(old)
    assert_chosen(step, baseline)
    assert "stacked on #9, #8" in step.text("warning")
    assert job.ci(new).result == (1, "fail")
    assert job.ci(old, "--if-stale-baseline=fail").result == (2, "error")


def test_a_stacks_baseline_is_fetched_once(github, job, baseline, old):
    stack(github, job, "Bottom")
    assert job.run([KREPLAY, "fetch", "-o", "base"]).outputs["found"] == "true"
    step = job.ci(old, "--baseline=base")
    assert_chosen(step, baseline)
    assert "stacked on #8" in step.text("warning") and len(github.storage_requests) == 1


def test_an_opt_in_beneath_neither_accepts_nor_blames(github, job, new):
    stack(github, job, OPT_IN)
    job.ci(new, "--shard=1/1", "--json=1.json")
    for step in job.ci(new), job.run([KREPLAY, "merge", "1.json"]):
        assert step.result == (2, "error"), step
        assert "cannot tell" in step.summary and "if-stale-baseline: capture" in step.summary
    stack(github, job, OPT_IN, title=OPT_IN)
    assert job.ci(new).result == (0, "accepted")


def test_a_base_branch_with_baselines_of_its_own_is_no_stack(github, job, new):
    stack(github, job, "Release")
    run = github.add_run(new, head_branch="part/8", head_sha=github.branches["part/8"])
    assert_chosen(job.ci(new), run)


def test_a_forks_branch_of_the_same_name_is_not_the_base(github, job, new):
    stack(github, job, "Theirs")
    github.pulls[8]["fork"] = True
    step = job.ci(new)
    assert step.result == (0, "skipped") and "starts no run" in step.text("warning")


def test_an_outage_does_not_make_a_stack_skipped(github, job, new):
    stack(github, job, "Bottom")
    github.fail("/pulls$", Reply(503, b"", {"Retry-After": 0}))
    assert job.ci(new).result == (2, "error")


@pytest.mark.parametrize("where", ["queue", "stack"])
def test_a_base_captured_in_the_job_judges_the_change_alone(github, job, queue, old, new, where):
    if where == "queue":
        queue.enter(4, OPT_IN)
        queue.enter(5)
        root = queue.entries[0][1]
    else:
        stack(github, job, OPT_IN)
        root = github.branches["part/8"]
    options = ("--if-stale-baseline=capture",)
    assert job.run([KREPLAY, "fetch", "-o", "fetched", *options]).outputs["recapture"] == root
    (job.workspace / "base").mkdir()
    shutil.copy(new, job.workspace / "base")
    results = [job.ci(head, *options, "--base-capture=base").result for head in (new, old)]
    assert results == [(0, "pass"), (1, "fail")]
