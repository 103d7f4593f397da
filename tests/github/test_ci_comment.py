"""The report as a comment on the pull request."""

import pytest
from fake_github import Reply
from markdown_it import MarkdownIt
from tiny_captures import write_capture


@pytest.fixture(autouse=True)
def baseline(github, old):
    github.add_artifact(github.add_run(old), old, name="sm 90 --!")


def test_nothing_is_written_unless_asked_for(github, job, new):
    job.ci(new)
    job.push("refs/heads/topic")
    job.ci(new, "--comment")
    assert not github.paths("/issues/")


def test_each_artifact_name_has_one_comment_that_is_updated(github, job, old, new):
    github.page_limit = 2
    for _ in range(5):
        github.add_comment("Nice", "visitor")
    job.ci(new, "--comment")
    job.ci(new, "--comment", "--artifact-name", "sm 90 --!")
    first, second = (comment["body"] for comment in github.comments[5:])
    step = job.ci(old, "--comment")
    updated, untouched = (comment["body"] for comment in github.comments[5:])
    assert untouched == second and updated != first and step.summary in updated


def test_a_copy_of_the_comment_by_someone_else_is_left_alone(github, job, old, new):
    job.ci(new, "--comment")
    copy = github.add_comment(github.comments.pop()["body"], "visitor")
    body = copy["body"]
    job.ci(old, "--comment")
    assert copy["body"] == body and len(github.comments) == 2


def test_a_personal_tokens_comment_is_updated_too(github, job, old, new):
    job.ci(new, "--comment")
    github.comments[0]["user"] = {"login": "robot", "type": "User"}
    github.fail("^/user$", Reply(200, {"login": "robot"}))
    step = job.ci(old, "--comment")
    assert len(github.comments) == 1 and step.summary in github.comments[0]["body"]


def test_a_huge_report_is_cut_and_mentions_nobody(github, job, tmp_path):
    names = [f"é{index} @all <img src=x> {'λ' * 100}" for index in range(1500)]
    github.add_run(write_capture(tmp_path / "a.jsonl", dict.fromkeys(names, 1)), age=0.1)
    head = write_capture(tmp_path / "b.jsonl", {"other": 1})
    assert job.ci(head, "--comment").result == (1, "fail")
    [comment] = github.comments
    html = MarkdownIt().render(comment["body"])
    assert "@all" not in html and "<img" not in html
    assert f"/actions/runs/{job.env['GITHUB_RUN_ID']}" in html


@pytest.mark.parametrize("changed, result", [(False, (0, "pass")), (True, (1, "fail"))])
def test_a_forks_read_only_token_changes_no_verdict(github, job, old, new, changed, result):
    github.read_only = True
    step = job.ci(new if changed else old, "--comment")
    assert step.result == result
    assert "pull-requests: write" in step.text("warning")


def test_a_post_that_may_have_arrived_is_not_repeated(github, job, old):
    github.fail("/comments$", Reply(200, []), times=1)
    github.fail("/comments$", Reply(502, b"", {"Retry-After": 0}))
    assert job.ci(old, "--comment").result == (0, "pass")
    assert [request.method for request in github.requests].count("POST") == 1
