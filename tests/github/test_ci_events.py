"""Each event's commit, message, title and base; proxies, stalls and the time budget."""

import json
import time

import pytest
from api_description import SHARED
from fake_github import FORK_ID, REPOSITORY_ID, Reply, sha
from runner import PULL_NUMBER
from tiny_captures import write_capture

OPT_IN = "[run_process_replay]"


@pytest.fixture(autouse=True)
def only_the_release_branch_differs(github, old, new):
    github.add_run(new)
    github.add_run(old, head_branch="release/1")


def add_pull(github, title="Tune", message="Tune", **fields):
    return github.add_pull(PULL_NUMBER, title, [message], base="release/1", **fields)


def test_a_copied_pull_request_has_its_title_and_base(github, job, new):
    job.push(f"refs/heads/pull-request/{PULL_NUMBER}")
    add_pull(github)
    assert job.ci(new, "--baseline-branches", "*").result == (1, "fail")
    add_pull(github, title=OPT_IN)
    assert job.ci(new).result == (0, "accepted")


def test_a_copied_pull_request_that_cannot_be_read_is_an_error(github, job, new):
    job.push(f"refs/heads/pull-request/{PULL_NUMBER}")
    github.fail("/pulls/", Reply(403, {}))
    step = job.ci(new)
    assert step.result == (2, "error") and "pull-requests: read" in step.text("error")


def test_a_branch_that_only_looks_copied_is_a_branch(github, job, new):
    job.push("refs/heads/pull-request/7-fix")
    assert (job.ci(new).result, github.paths("/pulls/")) == ((0, "pass"), [])


QUEUE = f"refs/heads/gh-readonly-queue/release/1/pr-{PULL_NUMBER}-{sha('parent')}"


def enqueue(job, message="Merge"):
    group = {"head_sha": sha("group"), "head_ref": QUEUE, "head_commit": {"message": message}}
    group |= {"base_sha": sha("parent"), "base_ref": "refs/heads/release/1"}
    payload = {"merge_group": group, "repository": job.repository}
    job.event("merge_group", QUEUE, sha("group"), payload)


@pytest.mark.parametrize(
    "pull, verdict",
    [({}, "fail"), ({"title": OPT_IN}, "accepted"), ({"message": OPT_IN}, "accepted")],
)
def test_the_queued_pull_requests_opt_in_carries_over(github, job, new, pull, verdict):
    add_pull(github, **pull)
    enqueue(job, "Tune (#7)\n\n* An earlier commit [skip_process_replay]")
    assert job.ci(new).outputs["verdict"] == verdict
    job.push(QUEUE)
    assert job.ci(new, "--baseline-branches", "*").outputs["verdict"] == verdict


def test_a_queue_that_may_not_read_pull_requests_says_so(github, job, new):
    github.fail("/pulls/", Reply(403, {}))
    enqueue(job, f"Tune {OPT_IN} (#7)")
    step = job.ci(new)
    assert step.result == (0, "accepted") and "pull-requests: read" in step.text("warning")


def follow(job, head, fork=False, **fields):
    base = {"ref": "release/1", "repo": {"id": REPOSITORY_ID}}
    theirs = {"number": 99, "base": {"ref": "master", "repo": {"id": FORK_ID}}}
    run = {"head_sha": head, "head_branch": "topic", "event": "pull_request", "workflow_id": 71}
    run["head_commit"] = {"message": "Tune"}
    run["repository"] = {"id": REPOSITORY_ID}
    run["head_repository"] = {
        "id": FORK_ID if fork else REPOSITORY_ID,
        "owner": {"login": "visitor"},
    }
    run["pull_requests"] = [] if fork else [theirs, {"number": PULL_NUMBER, "base": base}]
    payload = {"workflow_run": run | fields, "repository": job.repository}
    job.event("workflow_run", "refs/heads/master", sha("tip"), payload)
    job.env["GITHUB_WORKFLOW_REF"] = "acme/kernels/.github/workflows/other.yml@refs/heads/master"


@pytest.mark.parametrize("fork", [False, True])
def test_a_run_that_follows_another_tests_that_ones_pull_request(github, job, new, fork):
    follow(job, add_pull(github, fork=fork), fork)
    assert job.ci(new).result == (1, "fail")
    add_pull(github, title=OPT_IN, fork=fork)
    assert job.ci(new).result == (0, "accepted")


def test_a_run_that_follows_a_push_is_no_baseline_run(job, new):
    follow(job, sha("tip"), event="push", head_branch="master", pull_requests=[])
    step = job.ci(new)
    assert (step.result, step.outputs["upload"]) == ((0, "pass"), "false")


@pytest.mark.parametrize(
    "fields, cause",
    [
        ({"repository": {"id": "1"}, "head_repository": {"id": "2"}}, "repository.id"),
        ({"pull_requests": [{"base": {"ref": "b", "repo": {"id": REPOSITORY_ID}}}]}, "its number"),
    ],
)
def test_a_payload_without_its_numbers_is_refused(github, job, new, fields, cause):
    follow(job, add_pull(github), **fields)
    step = job.ci(new)
    assert step.result == (2, "error") and cause in step.text("error")


def test_a_following_run_must_not_capture_the_default_branch(github, job, old, tmp_path):
    follow(job, add_pull(github))
    job.check_out(sha("tip"))
    assert job.ci(old, "--captured-here").result == (2, "error")
    recorded = write_capture(tmp_path / "tip.jsonl", {"scale": 1}, commit=sha("tip"))
    assert job.ci(recorded).result == (2, "error")
    assert "default branch" in job.ci(old).text("warning")


def test_a_following_run_in_a_container_without_git_cannot_show_what_it_captured(github, job, old):
    follow(job, add_pull(github))
    step = job.ci(old, "--captured-here")
    assert step.result == (2, "error") and "install git" in step.text("error")


@pytest.mark.skipif(not SHARED.exists(), reason="needs GitHub's example payloads")
@pytest.mark.parametrize("name", ["merge_group", "workflow_run"])
def test_githubs_own_payloads(github, job, old, name):
    payload = json.loads((SHARED / "github" / "events" / f"{name}.json").read_text())
    for branch in ("main", "master"):
        github.add_run(old, age=0.1, head_branch=branch)
    for number in range(200):
        github.add_pull(number, "Tune", ["Tune"])
    job.event(name, "refs/heads/master", sha("tip"), payload)
    step = job.ci(old, "--workflow=ci.yml")
    assert step.result == (0, "pass"), step


def test_a_proxy_is_used_unless_the_host_is_exempt(github, job, new, shut):
    """The loopback GitHub reads a proxy's request as its own, and the address behind it is shut."""
    job.env |= {"GITHUB_API_URL": shut, "http_proxy": github.api.url}
    job.pull_request("[skip_process_replay]")
    assert job.ci(new).result == (0, "skipped")
    job.env |= {"GITHUB_API_URL": github.api.url, "http_proxy": shut, "no_proxy": "127.0.0.1"}
    assert job.ci(new).result == (0, "skipped")


@pytest.mark.parametrize("reply", [Reply(stall=100), Reply(429, {}, {"Retry-After": 100})])
def test_no_request_or_wait_outlasts_the_time_budget(github, job, new, reply):
    github.fail("/runs$", reply)
    step = job.ci(new, "--time-budget", "3")
    assert step.result == (2, "error") and "--time-budget" in step.text("error")
    assert len(github.paths("/runs$")) <= 1


@pytest.mark.full
def test_a_stall_is_given_up_and_retried(github, job, new):
    github.fail("/runs$", Reply(stall=300), times=1)
    start = time.monotonic()
    assert job.ci(new).result == (0, "pass")
    assert time.monotonic() - start < 300
