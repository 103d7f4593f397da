"""The loopback GitHub is held to GitHub's own description of its API."""

import jsonschema
import pytest
from api_description import DESCRIPTION
from fake_github import REPOSITORY, TOKEN, Request

pytestmark = pytest.mark.skipif(
    not DESCRIPTION.exists(),
    reason="../shared/github is absent, so no test checks the loopback GitHub against the real API",
)
HEADERS = {
    "user-agent": "test",
    "accept": "application/vnd.github+json",
    "content-type": "application/json",
    "x-github-api-version": "2022-11-28",
    "authorization": f"Bearer {TOKEN}",
}


def ask(github, path, query=None, **request):
    return github.answer_api(
        Request(f"/repos/{REPOSITORY}/{path}", query or {}, HEADERS, **request)
    )


def test_a_reply_gets_the_fields_that_github_always_sends(github):
    run = github.add_run()
    assert "run_number" not in run and "run_number" in ask(github, f"actions/runs/{run['id']}").body


@pytest.mark.parametrize(
    "fields, error",
    [({"colour": "red"}, AssertionError), ({"event": 1}, jsonschema.ValidationError)],
)
def test_a_reply_that_github_would_not_give_is_refused(github, fields, error):
    run = github.add_run(**fields)
    with pytest.raises(error, match="no field|not of type"):
        ask(github, f"actions/runs/{run['id']}")


def test_a_request_that_github_does_not_know_is_refused(github):
    with pytest.raises(AssertionError, match="no parameter"):
        ask(github, "actions/runs", {"sort": "date"})
    with pytest.raises(jsonschema.ValidationError, match="is not one of"):
        ask(github, "statuses/abc", method="POST", body={"state": "green", "description": ""})
