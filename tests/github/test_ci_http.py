"""A GitHub that fails is retried within a bound, and then is an error, never a pass."""

import time

import pytest
from fake_github import Reply

AT_ONCE = {"Retry-After": 0}
TRIES = 4


@pytest.fixture(autouse=True)
def baseline(github, old):
    github.add_run(old)


@pytest.mark.parametrize("call", ["/commits/", "/pulls/", "/runs$", "/artifacts$", "/zip$"])
def test_an_outage_of_any_call_is_an_error(github, job, old, call):
    github.fail(call, Reply(503, b"<html>Unicorn!</html>", AT_ONCE))
    step = job.ci(old)
    assert step.result == (2, "error")
    assert "503" in step.text("error") and "503" in step.summary
    assert len(github.paths(call)) == TRIES


@pytest.mark.parametrize(
    "reply",
    [
        Reply(502, b"Bad Gateway"),
        Reply(429, {"message": "Slow down"}, AT_ONCE),
        Reply(403, {"message": "You have exceeded a secondary rate limit"}, AT_ONCE),
        Reply(403, {}, {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": 1}),
        Reply(200, {"total_count": 0, "workflow_runs": []}, cut_after=9),
    ],
    ids=["5xx", "429", "secondary limit", "primary limit", "reset"],
)
def test_a_passing_fault_is_retried(github, job, old, reply):
    github.fail("/runs$", reply, times=1)
    assert job.ci(old).result == (0, "pass")


def test_a_limit_that_lifts_in_an_hour_is_not_waited_for(github, job, old):
    headers = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time()) + 3600}
    github.fail("/runs$", Reply(403, {"message": "API rate limit exceeded"}, headers))
    step = job.ci(old)
    assert step.result == (2, "error")
    assert "rate limit" in step.text("error")
    assert len(github.paths("/runs$")) == 1


def test_a_missing_permission_is_named_with_its_yaml(github, job, old):
    headers = {"X-Accepted-GitHub-Permissions": "actions=read"}
    github.fail("/runs$", Reply(403, {"message": "Resource not accessible"}, headers))
    step = job.ci(old)
    assert step.result == (2, "error")
    assert "permissions: { actions: read }" in step.text("error")
    assert len(github.paths("/runs$")) == 1


def test_no_access_is_not_taken_for_no_baseline(github, job, old):
    github.fail("/actions/", Reply(404, {"message": "Not Found"}))
    step = job.ci(old)
    assert step.result == (2, "error")
    assert "actions: read" in step.text("error")


@pytest.mark.parametrize("call", ["/commits/", "/pulls/", "/runs$", "/artifacts$"])
@pytest.mark.parametrize("body", [b"<html>Sign in</html>", b"{}", b""])
def test_a_reply_that_makes_no_sense_is_an_error(github, job, old, call, body):
    github.fail(call, Reply(200, body, AT_ONCE))
    assert job.ci(old).result == (2, "error")


@pytest.mark.parametrize("token", ["", "wrong", "two\nlines"])
def test_a_missing_or_wrong_token_is_an_error(job, old, token):
    job.env["GITHUB_TOKEN"] = token
    step = job.ci(old)
    assert step.result == (2, "error")
    assert "token" in step.text("error").lower()


def test_a_server_that_is_down_is_an_error(job, old, shut):
    job.env["GITHUB_API_URL"] = shut
    step = job.ci(old)
    assert step.result == (2, "error")
    assert shut in step.text("error")


def test_storage_gets_no_token(github, job, old):
    assert job.ci(old).result == (0, "pass")
    [request] = github.storage_requests
    assert "authorization" not in request.headers


@pytest.mark.parametrize(
    "reply",
    [Reply(403, b"<Error>Signature expired</Error>"), Reply(200, b"PK" * 5000, cut_after=9000)],
    ids=["refused", "cut off"],
)
def test_each_try_of_a_download_gets_a_fresh_address(github, job, old, reply):
    github.fail("^/storage/", reply, times=1)
    assert job.ci(old).result == (0, "pass")
    assert len(github.paths("/zip$")) == 2


def test_failing_storage_is_an_error(github, job, old):
    github.fail("^/storage/", Reply(500, b"<Error/>", AT_ONCE))
    assert job.ci(old).result == (2, "error")
    assert len(github.storage_requests) == TRIES


@pytest.mark.parametrize("status", [200, 301])
def test_the_token_follows_no_link_to_another_origin(github, job, old, status):
    elsewhere = f"{github.storage.url}/elsewhere"
    headers = {"Link": f'<{elsewhere}>; rel="next"', "Location": elsewhere}
    github.fail("/artifacts$", Reply(status, {"total_count": 1, "artifacts": []}, headers))
    assert job.ci(old).result == (2, "error")
    assert not github.storage_requests


def test_a_renamed_repository_is_followed(github, job, old):
    moved = f"{github.api.url}/repos/acme/kernels/actions/workflows/71/runs"
    github.fail("ci.yml/runs$", Reply(301, {}, {"Location": moved}))
    assert job.ci(old).result == (0, "pass")


def test_pages_that_never_end_are_an_error(github, job, old):
    again = {"Link": f'<{github.api.url}/again/artifacts>; rel="next"'}
    github.fail("/artifacts$", Reply(200, {"total_count": 0, "artifacts": []}, again))
    assert job.ci(old).result == (2, "error")


def test_an_enterprise_servers_base_url_is_kept(github, job, old):
    job.env["GITHUB_API_URL"] += "/api/v3/"
    assert job.ci(old).result == (0, "pass")
    assert github.paths("^/api/v3/repos/") == github.paths("")
