"""`/ok to test`: the gate, the run that it allows, and that run's commit status."""

import json

import pytest
from api_description import SHARED
from fake_github import Reply, sha
from runner import COMMENT_ID, KREPLAY, PULL_NUMBER
from tiny_captures import write_capture

HEAD = sha("reviewed")
NO = {"allowed": "false"}
YES = {"allowed": "true", "sha": HEAD, "pr": str(PULL_NUMBER)}


@pytest.fixture(autouse=True)
def forks_pull_request(github, job):
    github.add_pull(PULL_NUMBER, "Tune", ["Tune"], fork=True, head=HEAD)
    github.permissions = {"maintainer": "write", "owner": "admin", "visitor": "read"}


def gate(job, body, *options, **comment):
    job.comment(body, **comment)
    return job.run([KREPLAY, "gate", *options])


@pytest.mark.parametrize(
    "body",
    [
        "/ok to test SHA",
        "/okay to test SHA",
        "/ok-to-test SHA",
        "  /OK to test\tSHA \r\n",
        "Thanks!\r\n\r\n/ok to test SHA\r\nI will look again later.",
        "a\r/ok to test SHA",
        "> may I?\n\n/ok to test SHA",
        "```c\nint x;\n```\n/ok to test SHA",
        "`a` and <code>b</code> <!-- c -->\n/ok to test SHA",
        "/ok to test SHA\n/ok to test SHA",
    ],
)
def test_a_maintainer_allows_the_head(github, job, body):
    step = gate(job, body.replace("SHA", HEAD))
    assert (step.status, step.outputs) == (0, YES), step
    assert github.reactions == [(COMMENT_ID, "+1")] and not github.comments
    [status] = github.statuses
    assert (status["sha"], status["state"], status["context"]) == (HEAD, "pending", "kreplay")
    assert status["target_url"].endswith(f"/actions/runs/{job.env['GITHUB_RUN_ID']}")


@pytest.mark.parametrize(
    "body",
    [
        "Looks good",
        "",
        None,
        "Please say /ok to test SHA",
        "/ok to testing SHA",
        "> /ok to test SHA",
        "> they wrote\n/ok to test SHA",
        "`/ok to test SHA`",
        "`one\n/ok to test SHA\n`",
        "    /ok to test SHA",
        "\t/ok to test SHA",
        "```\n/ok to test SHA\n```",
        "~~~text\r\n\r\n/ok to test SHA",
        "````\n```\n/ok to test SHA\n````",
        "```\n~~~\n/ok to test SHA",
        "```\n    ```\n/ok to test SHA",
        "- ```\n\n  /ok to test SHA\n  ```",
        "<!--\n\n/ok to test SHA\n-->",
        "<pre>\n\n/ok to test SHA\n</pre>",
        "<BLOCKQUOTE class=x>\n\n/ok to test SHA",
    ],
)
def test_any_other_comment_costs_no_call(github, job, body):
    step = gate(job, body and body.replace("SHA", HEAD))
    assert (step.status, step.outputs, github.requests) == (0, NO, [])


@pytest.mark.parametrize("change", ["edited", "deleted", "on an issue", "another event"])
def test_only_a_new_comment_on_a_pull_request_counts(github, job, change):
    payload = job.comment(f"/ok to test {HEAD}", action=change if " " not in change else "created")
    if change == "on an issue":
        del payload["issue"]["pull_request"]
    name = "pull_request_review_comment" if change == "another event" else "issue_comment"
    job.event(name, "refs/heads/master", sha("tip"), payload)
    assert (job.run([KREPLAY, "gate"]).outputs, github.requests) == (NO, [])


def test_a_closed_pull_request_is_not_tested(github, job):
    github.pulls[PULL_NUMBER]["state"] = "closed"
    assert gate(job, f"/ok to test {HEAD}").outputs == NO
    assert not github.statuses


@pytest.mark.parametrize(
    "login, association, outputs",
    [("owner", "CONTRIBUTOR", YES), ("visitor", "MEMBER", NO), ("unknown", "OWNER", NO)],
)
def test_the_permission_decides_and_not_the_association(github, job, login, association, outputs):
    payload = job.comment(f"/ok to test {HEAD}", login)
    payload["comment"]["author_association"] = association
    job.event("issue_comment", "refs/heads/master", sha("tip"), payload)
    step = job.run([KREPLAY, "gate"])
    assert (step.status, step.outputs) == (0, outputs)
    assert outputs == YES or {request.method for request in github.requests} == {"GET"}


@pytest.mark.parametrize("vetters, outputs", [("a, @Visitor", YES), ("visit visitors", NO)])
def test_a_listed_vetter_needs_no_write_access(job, vetters, outputs):
    step = gate(job, f"/ok to test {HEAD}", "--vetters", vetters, login="visitor")
    assert step.outputs == outputs


@pytest.mark.parametrize("digits", [HEAD[:7], HEAD[:12].upper(), HEAD[:39]])
def test_a_short_sha_serves_unless_the_full_one_is_required(job, digits):
    assert gate(job, f"/ok to test {digits}").outputs == YES
    assert gate(job, f"/ok to test {digits}", "--require-full-sha").outputs == NO
    assert gate(job, f"/ok to test {HEAD}", "--require-full-sha").outputs == YES


def test_a_bare_command_starts_only_this_repositorys_own_pull_request(github, job):
    github.pulls[PULL_NUMBER]["fork"] = False
    assert gate(job, "/ok to test").outputs == YES
    assert gate(job, "/ok to test", "--require-full-sha").outputs == NO


def test_a_deleted_fork_is_still_a_fork(github, job):
    pull = {"state": "open", "head": {"sha": HEAD, "repo": None}, "base": {"repo": None}}
    github.fail("/pulls/", Reply(200, pull))
    assert gate(job, "/ok to test").outputs == NO


@pytest.mark.parametrize(
    "rest",
    ["", sha("earlier"), HEAD[:6], HEAD + "0", f"{HEAD} @all", f"{HEAD}\n/ok to test {sha(1)}"],
)
def test_a_maintainers_near_miss_gets_the_line_to_type(github, job, rest):
    step = gate(job, f"/ok to test {rest}")
    assert (step.status, step.outputs, github.statuses) == (0, NO, [])
    [answer] = [comment["body"] for comment in github.comments]
    assert f"\n/ok to test {HEAD}\n" in answer and "@" not in answer
    assert gate(job, answer).outputs == NO


@pytest.mark.parametrize("call", ["/permission", "/pulls/"])
@pytest.mark.parametrize(
    "reply",
    [
        Reply(503, b"", {"Retry-After": 0}),
        Reply(403, {"message": "\n::x::%"}),
        Reply(200, b"<p>", {"Retry-After": 0}),
    ],
)
def test_a_failing_api_allows_nothing(github, job, call, reply):
    github.fail(call, reply)
    step = gate(job, f"/ok to test {HEAD}")
    assert (step.status, step.outputs, github.statuses) == (2, NO, [])
    assert [command.name for command in step.commands] == ["error"]


def test_a_failed_reaction_or_status_is_a_warning(github, job):
    github.read_only = True
    step = gate(job, f"/ok to test {HEAD}")
    assert (step.status, step.outputs) == (0, YES)
    for yaml in ("{ pull-requests: write }", "{ statuses: write }"):
        assert yaml in step.text("warning")


@pytest.mark.skipif(not SHARED.exists(), reason="needs GitHub's example payloads")
def test_githubs_own_payload(github, job):
    payload = json.loads((SHARED / "github/events/issue_comment.pr.derived.json").read_text())
    head = payload["comment"]["body"].split()[-1].ljust(40, "0")
    github.add_pull(payload["issue"]["number"], "", [""], fork=True, head=head)
    github.permissions[payload["comment"]["user"]["login"]] = "write"
    job.event("issue_comment", "refs/heads/master", sha("tip"), payload)
    assert job.run([KREPLAY, "gate"]).outputs["sha"] == head


@pytest.mark.parametrize(
    "result, verdict, state",
    [
        ("success", "pass", "success"),
        ("success", "@all", "success"),
        ("success", "fail", "failure"),
        ("failure", "pass", "failure"),
        ("failure", "error", "error"),
        ("cancelled", "pass", "error"),
        ("skipped", "", "error"),
    ],
)
def test_the_final_status_follows_the_jobs_result(github, job, result, verdict, state):
    github.fail("/statuses/", Reply(502, b"", {"Retry-After": 0}), times=1)
    options = ["--sha", HEAD, "--result", result, "--verdict", verdict, "--status-context", "gpu"]
    assert job.run([KREPLAY, "status", *options]).status == 0
    [status] = github.statuses
    assert (status["sha"], status["state"], status["context"]) == (HEAD, state, "gpu")
    assert "@" not in status["description"]


@pytest.mark.parametrize(
    "options", [["--result=success"], [f"--sha={HEAD}"], ["--sha=../x", "--result=success"]]
)
def test_a_status_needs_its_commit_and_result(github, job, options):
    assert (job.run([KREPLAY, "status", *options]).status, github.requests) == (2, [])


def allowed_run(job, capture, *options):
    job.comment("/ok to test")
    job.env["GITHUB_WORKFLOW_REF"] = "acme/kernels/.github/workflows/other.yml@refs/heads/master"
    return job.ci(capture, f"--pr={PULL_NUMBER}", f"--sha={HEAD}", "--workflow=ci.yml", *options)


def test_a_comments_run_compares_with_the_pull_requests_base_and_flags(github, job, old, new):
    github.add_run(new)
    github.add_run(old, head_branch="release/1")
    github.pulls[PULL_NUMBER]["base"] = "release/1"
    job.check_out(HEAD)
    step = allowed_run(job, new)
    assert (step.result, step.outputs["upload"]) == ((1, "fail"), "false"), step
    github.messages[HEAD] = "[run_process_replay]"
    assert allowed_run(job, new).result == (0, "accepted")


@pytest.mark.parametrize("checkout", [sha("tip"), None])
def test_another_checkout_is_an_error(github, job, old, checkout):
    github.add_run(old)
    if checkout:
        job.check_out(checkout)
    step = allowed_run(job, old)
    assert step.result == (2, "error") and HEAD in step.text("error")


def test_a_capture_that_records_its_commit_stands_for_the_checkout(github, job, old, tmp_path):
    github.add_run(old)
    right = write_capture(tmp_path / "right.jsonl", {"scale": 1}, commit=HEAD)
    wrong = write_capture(tmp_path / "wrong.jsonl", {"scale": 1}, commit=sha("tip"))
    assert allowed_run(job, right).result == (0, "pass")
    job.check_out(HEAD)
    assert allowed_run(job, wrong).result == (2, "error")


def test_a_comments_run_with_no_baseline_is_an_error(job, old):
    job.check_out(HEAD)
    assert allowed_run(job, old).result == (2, "error")


def test_a_dispatch_cannot_pass_for_a_pull_requests_run(job, old):
    job.event("workflow_dispatch", "refs/heads/master", sha("tip"), {"repository": job.repository})
    step = job.ci(old, f"--pr={PULL_NUMBER}", f"--sha={HEAD}")
    assert (step.result, step.outputs["upload"]) == ((2, "error"), "false")
