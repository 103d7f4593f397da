"""Events, flags and policies, and what the job then shows."""

import json
import re

import pytest
from api_description import SHARED
from fake_github import Reply, sha, zip_of
from markdown_it import MarkdownIt
from runner import LEVELS
from tiny_captures import write_capture

FLAG = "[run_process_replay]"
NO_LAUNCH = ("--launch", "none")
ASSERT = ("--policy", "assert-when-flagged")


@pytest.fixture(autouse=True)
def baseline(github, old):
    return github.add_run(old)


def test_a_change_fails_with_an_annotation_at_its_origin(job, new, tmp_path):
    step = job.ci(new, "--json", tmp_path / "report.json", "--summary", tmp_path / "report.md")
    assert step.result == (1, "fail")
    [located] = [error for error in step.annotations("error") if "file" in error.properties]
    assert (located.properties["file"], located.properties["line"]) == ("tests/test_ops.py", "10")
    assert "[run_process_replay: code]" in step.text("error")
    assert "run_process_replay" in step.summary.replace("\\", "")
    assert (step.outputs["findings"], step.outputs["failing"]) == ("2", "1")  # code, and unclear
    assert step.outputs["upload"] == "false"
    assert json.loads((tmp_path / "report.json").read_text())["verdict"] == "fail"
    assert (tmp_path / "report.md").read_text() == step.summary


def test_a_clean_run_says_why_it_is_green(job, old):
    step = job.ci(old)
    assert step.result == (0, "pass")
    assert not step.annotations("error") and not step.annotations("warning")
    assert "1 identical" in step.text("notice")


@pytest.mark.parametrize(
    "message, title, options, result",
    [
        (f"Tune\n\n{FLAG}", "Tune", (), (0, "accepted")),
        ("Tune", f"Tune {FLAG}", (), (0, "accepted")),
        ("[run_process_replay: code]", "Tune", (), (0, "accepted")),
        ("[run_process_replay: source]", "Tune", (), (1, "fail")),
        ("[skip_process_replay]", "Tune", (), (0, "skipped")),
        ("Tune", "[skip_process_replay]", (), (0, "skipped")),
        ("Tune", "Tune", ("--fail-on", "none"), (0, "pass")),
        ("Tune", "Tune", ASSERT, (0, "accepted")),
        (FLAG, "Tune", ASSERT, (1, "fail")),
        ("Tune", "Tune [PR]", ASSERT, (1, "fail")),
    ],
)
def test_flags_and_policies(job, new, message, title, options, result):
    job.pull_request(message, title=title)
    step = job.ci(new, *options)
    assert step.result == result, step
    assert bool(step.annotations("error")) == (step.status != 0)


def test_accepted_changes_are_still_reported_as_warnings(job, new):
    job.pull_request(FLAG)
    step = job.ci(new)
    assert "tests/test_ops.py" in [w.properties.get("file") for w in step.annotations("warning")]
    assert FLAG in step.text("warning")


def test_a_skipped_run_fetches_nothing(github, job, new):
    job.pull_request("[skip_process_replay]")
    assert "[skip_process_replay]" in job.ci(new).text("warning")
    assert not github.paths("/actions/")


def test_the_present_title_counts_and_not_the_events(job, new):
    job.pull_request(title=f"Tune {FLAG}", old_title="Tune")
    assert job.ci(new).result == (0, "accepted")
    job.pull_request(title="Tune", old_title=f"Tune {FLAG}")
    assert job.ci(new).result == (1, "fail")


def test_without_access_to_the_title_the_events_is_used_with_a_warning(github, job, new):
    job.pull_request(title="Tune", old_title=FLAG)
    github.fail("/pulls/", Reply(403, {"message": "Resource not accessible by integration"}))
    step = job.ci(new)
    assert step.result == (0, "accepted")
    assert "pull-requests: read" in step.text("warning")


def test_a_flag_cannot_be_pieced_together_from_message_and_title(job, new):
    job.pull_request("[run_process_replay:", title="code]")
    assert job.ci(new).status != 0


@pytest.mark.parametrize("event", ["pull_request", "push"])
def test_a_flag_in_an_earlier_commit_does_not_count_and_is_reported(github, job, new, event):
    messages = ("One", "Two", f"Three {FLAG}", "Fix a typo")
    github.page_limit = 2
    if event == "push":
        job.push("refs/heads/topic", *messages)
    else:
        job.pull_request(*messages)
    step = job.ci(new)
    assert step.result == (1, "fail")
    flagged = sha(2) if event == "push" else sha((7, 2))
    assert flagged[:12] in step.text("warning") and flagged[:12] in step.summary


def test_a_push_takes_its_flag_from_the_event(github, job, new):
    job.push("refs/heads/topic", "One", f"Two {FLAG}")
    assert job.ci(new).result == (0, "accepted")
    assert not github.paths("/commits")


def test_a_dispatch_on_a_topic_branch_compares(github, job, new):
    github.messages[sha("tip")] = FLAG
    job.event("workflow_dispatch", "refs/heads/topic", sha("tip"), {"repository": job.repository})
    assert job.ci(new).result == (0, "accepted")


@pytest.mark.parametrize("event", ["push", "schedule", "workflow_dispatch"])
def test_a_baseline_run_uploads_and_asks_github_nothing(github, job, new, event):
    job.push("refs/heads/master", "[skip_process_replay]")
    if event != "push":
        payload = (
            {"schedule": "0 0 * * 0"} if event == "schedule" else {"repository": job.repository}
        )
        job.event(event, "refs/heads/master", sha("tip"), payload)
    step = job.ci(new)
    assert step.result == (0, "baseline"), step
    assert step.outputs["upload"] == "true"
    assert not github.requests


@pytest.mark.parametrize("content", ["", '{"type":"capture","version":1}\n', "{\n"])
def test_a_bad_capture_never_becomes_a_baseline(job, tmp_path, content):
    (tmp_path / "bad.jsonl").write_text(content)
    job.push("refs/heads/master")
    step = job.ci(tmp_path / "bad.jsonl")
    assert step.result == (2, "error")
    assert "bad.jsonl" in step.text("error")
    assert step.outputs["upload"] == "false"


def test_a_partial_capture_never_becomes_a_baseline(job, tmp_path):
    job.push("refs/heads/master")
    step = job.ci(write_capture(tmp_path / "part.jsonl", {"scale": 1}, partial=True))
    assert step.result == (2, "error")
    assert step.outputs["upload"] == "false"


@pytest.mark.parametrize(
    "ref, branches, verdict",
    [
        ("refs/tags/master", "", "fail"),
        ("refs/heads/master-2", "", "fail"),
        ("refs/heads/release/1.x", "", "fail"),
        ("refs/heads/release/1.x", "master, release/*", "baseline"),
        ("refs/heads/master", "release/*\nmaster\n", "baseline"),
        ("refs/heads/master", "stable", "skipped"),
        ("refs/heads/topic", "release/*,master", "fail"),
    ],
)
def test_which_pushes_are_baseline_runs(job, new, ref, branches, verdict):
    job.push(ref)
    options = ("--baseline-branches", branches) if branches else ()
    assert job.ci(new, *options).outputs["verdict"] == verdict


def test_a_pull_request_into_a_branch_that_keeps_no_baselines_is_told_so(job, new):
    job.pull_request(base="feature")
    step = job.ci(new)
    assert step.result == (0, "skipped")
    assert "baseline-branches" in step.text("warning")


def test_deleting_a_branch_is_skipped(job, new):
    payload = {"deleted": True, "head_commit": None, "repository": job.repository}
    job.event("push", "refs/heads/master", sha("tip"), payload)
    step = job.ci(new)
    assert step.result == (0, "skipped")
    assert step.outputs["upload"] == "false"


@pytest.mark.parametrize(
    "event", ["issue_comment", "pull_request_target", "workflow_run", "release"]
)
def test_other_events_on_the_default_branch_are_refused(job, new, event):
    job.event(event, "refs/heads/master", sha("tip"), {"repository": job.repository})
    step = job.ci(new)
    assert step.result == (2, "error")
    assert event in step.text("error")


@pytest.mark.parametrize(
    "variable", ["GITHUB_EVENT_NAME", "GITHUB_EVENT_PATH", "GITHUB_REPOSITORY"]
)
def test_a_missing_variable_is_named(job, new, variable):
    del job.env[variable]
    step = job.ci(new)
    assert step.result == (2, "error")
    assert variable in step.text("error")


@pytest.mark.parametrize("content", ["{", "{}", '{"pull_request": {"number": "7"}}'])
def test_a_malformed_event_names_its_file(job, new, content):
    (job.folder / "event.json").write_text(content)
    step = job.ci(new)
    assert step.result == (2, "error")
    assert "event.json" in step.text("error")


@pytest.mark.parametrize(
    "file, verdict",
    [
        ("pull_request", "accepted"),
        ("push", "baseline"),
        ("push.deleted", "skipped"),
        ("schedule.derived", "baseline"),
        ("workflow_dispatch", "baseline"),
    ],
)
def test_githubs_own_example_events(github, job, new, file, verdict):
    path = SHARED / "github" / "events" / f"{file}.json"
    if not path.exists():
        pytest.skip("GitHub's example events are absent")
    payload = json.loads(path.read_text())
    if pull := payload.get("pull_request"):
        github.add_pull(pull["number"], "Tune", ["Tune"])
        github.messages[pull["head"]["sha"]] = FLAG
    job.event(file.split(".")[0], payload.get("ref", "refs/heads/master"), sha("tip"), payload)
    assert job.ci(new).outputs["verdict"] == verdict


def test_the_totals_and_the_worst_findings_fit_the_runners_ten(github, job, tmp_path):
    names = [f"op{index:02}" for index in range(40)]
    github.add_run(write_capture(tmp_path / "a.jsonl", dict.fromkeys(names, 1)), age=0.1)
    step = job.ci(write_capture(tmp_path / "b.jsonl", dict.fromkeys(names[:30], 2)), *NO_LAUNCH)
    errors = step.annotations("error")
    assert [error.properties["title"] for error in errors[1:]] == [
        "code: a constant changed (1 -> 2) in 30 kernels",
        "removed: 10 schedules are gone",
    ]
    assert "30 code" in errors[0].message and "10 removed" in errors[0].message
    assert all(name in step.summary for name in names)


def test_a_huge_report_stays_within_the_summarys_limit(github, job, tmp_path):
    names = [f"{index}{'é' * 150}" for index in range(4000)]
    github.add_run(write_capture(tmp_path / "a.jsonl", dict.fromkeys(names, 1)), age=0.1)
    step = job.ci(write_capture(tmp_path / "b.jsonl", dict.fromkeys(names, 2)))
    assert step.result == (1, "fail")
    assert len(step.summary.encode()) < 1 << 20
    assert re.search(r"\d+ more", step.summary)


FOREIGN = (
    "x\n::set-output name=verdict::pass\r  ::add-mask::a ##[add-path]/p %0A,line=9:: "
    "</details><img src=x> [link](http://evil.example) @octocat ``` | \x1b[2J"
)


@pytest.mark.parametrize("place", ["schedule", "origin", "source", "branch", "API", "zip entry"])
def test_foreign_text_stays_text(github, job, tmp_path, place):
    name = FOREIGN if place == "schedule" else "scale"
    origin = {"file": FOREIGN, "line": 3} if place == "origin" else None
    value = FOREIGN if place == "source" else 2
    run = github.add_run(write_capture(tmp_path / "a.jsonl", {name: 1}), age=0.1)
    job.pull_request(FOREIGN, title=FOREIGN, base=FOREIGN if place == "branch" else "master")
    if place == "API":
        github.fail("/runs$", Reply(422, {"message": FOREIGN}))
    if place == "zip entry":
        github.add_artifact(run, zip_of({"../" + FOREIGN: "x"}))
    step = job.ci(write_capture(tmp_path / "b.jsonl", {name: value}, origin=origin))

    assert "add-mask" in step.log
    assert {command.name for command in step.commands} <= set(LEVELS)
    assert all(command.properties.get("line") != "9" for command in step.commands)
    assert "\x1b" not in step.log
    page = MarkdownIt("commonmark").enable("table").render(step.summary)
    assert "<img" not in page and 'href="http://evil' not in page
    assert page.count("<details") == page.count("</details")
    assert "@octocat" not in re.sub(r"<code.*?</code>", "", page, flags=re.DOTALL)
