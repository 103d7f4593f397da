"""Which run is the baseline. The right one holds the head's own capture, so only it passes."""

import io
import tarfile

import pytest
from baselines import assert_chosen
from fake_github import Reply, days_ago, zip_of


def test_the_baseline_is_named_by_commit_run_and_age(github, job, old):
    run = github.add_run(old, age=3.1)
    step = job.ci(old)
    assert_chosen(step, run)
    for text in (step.log, step.summary):
        assert run["head_sha"][:12] in text and str(run["id"]) in text and "3 days" in text
    assert len(github.requests) <= 10


def test_the_newest_run_wins_in_any_order(github, job, old, new):
    github.add_run(old, age=5)
    newest = github.add_run(new, age=1)
    github.add_run(old, age=3)
    assert_chosen(job.ci(new), newest)


def test_a_run_missing_from_the_stale_filtered_list_is_found(github, job, old, new):
    newest = github.add_run(new, age=1)
    github.add_run(old, age=14)
    github.unindexed.add(newest["id"])
    assert_chosen(job.ci(new), newest)


@pytest.mark.parametrize("crowded", [False, True])
@pytest.mark.parametrize(
    "impostor",
    [
        {"fork": True},
        {"event": "pull_request"},
        {"event": "pull_request_target"},
        {"event": "issue_comment"},
        {"event": "workflow_run"},
        {"conclusion": "failure"},
        {"conclusion": None, "status": "in_progress"},
        {"head_branch": "topic"},
        {"head_branch": None},
        {"workflow": "other.yml"},
    ],
    ids=str,
)
def test_only_this_repositorys_own_good_runs_count(github, job, old, new, impostor, crowded):
    for _ in range(8 if crowded else 0):
        github.add_run(age=0.5)
    github.add_run(old, age=1, **impostor)
    genuine = github.add_run(new, age=2)
    assert_chosen(job.ci(new), genuine)


@pytest.mark.parametrize("event", ["push", "schedule", "workflow_dispatch"])
def test_each_kind_of_baseline_run_counts(github, job, old, event):
    run = github.add_run(old, event=event)
    assert_chosen(job.ci(old), run)


def test_runs_without_a_live_artifact_are_passed_over(github, job, old, new):
    github.add_run(age=1)
    github.add_artifact(github.add_run(age=2), old, name="coverage")
    github.add_artifact(github.add_run(age=3), old, expired=True)
    github.gone.add(github.add_artifact(github.add_run(age=4), old)["id"])
    run = github.add_run(new, age=5)
    assert_chosen(job.ci(new), run)


def test_a_baseline_behind_hundreds_of_runs_costs_few_calls(github, job, old):
    for index in range(250):
        github.add_run(age=1 + index / 100)
    run = github.add_run(old, age=9)
    assert_chosen(job.ci(old), run)
    assert len(github.requests) <= 15


def test_an_old_artifact_that_names_no_run_is_still_found(github, job, old):
    for _ in range(8):
        github.add_run(age=1)
    run = github.add_run(age=2)
    github.add_artifact(run, old, workflow_run=None)
    assert_chosen(job.ci(old), run)


def test_pages_of_runs_and_artifacts_are_followed(github, job, old, new):
    github.page_limit = 2
    for _ in range(5):
        github.add_run(old, age=1, fork=True, event="pull_request")
    run = github.add_run(age=2)
    for age in (1.9, 1.8, 1.7, 1.6):
        github.add_artifact(run, old, created_at=days_ago(age))
    github.add_artifact(run, new, created_at=days_ago(1.5))
    assert_chosen(job.ci(new), run)


def test_the_newest_attempts_artifact_wins_whatever_its_id(github, job, old, new):
    run = github.add_run(age=2)
    github.add_artifact(run, new, created_at=days_ago(1))
    github.add_artifact(run, old, created_at=days_ago(2))
    assert_chosen(job.ci(new), run)


@pytest.mark.parametrize("branch", ["main", "release/1.x", "a+b&c=d#é"])
def test_a_pull_request_compares_with_its_base_branch(github, job, old, new, branch):
    github.add_run(old, age=1)
    run = github.add_run(new, age=2, head_branch=branch)
    github.page_limit = 1
    job.pull_request(base=branch)
    assert_chosen(job.ci(new), run)


def test_a_pushed_topic_branch_compares_with_the_default_branch(github, job, old, new):
    job.repository["default_branch"] = "trunk"
    github.add_run(old, age=1)
    run = github.add_run(new, age=2, head_branch="trunk")
    job.push("refs/heads/topic")
    assert_chosen(job.ci(new), run)


def test_options_choose_the_workflow_and_the_artifact(github, job, old, new):
    github.add_artifact(github.add_run(age=1), old, name="sm 90")
    run = github.add_run(old, age=2, workflow="other.yml")
    github.add_artifact(run, new, name="sm 90")
    assert_chosen(job.ci(new, "--workflow", "other.yml", "--artifact-name", "sm 90"), run)


@pytest.mark.parametrize("known_by", ["run", "name"])
def test_the_workflow_is_found_without_its_ref(github, job, old, new, known_by):
    del job.env["GITHUB_WORKFLOW_REF"]
    if known_by == "run":
        job.env["GITHUB_RUN_ID"] = str(github.add_run(age=0, conclusion=None)["id"])
        del job.env["GITHUB_WORKFLOW"]
    github.add_run(old, age=1, workflow="other.yml")
    run = github.add_run(new, age=2)
    assert_chosen(job.ci(new), run)


def test_the_pull_request_that_adds_the_workflow_is_skipped(github, job, old):
    github.fail("workflows/ci.yml", Reply(404, {"message": "Not Found"}))
    job.env["GITHUB_RUN_ID"] = str(github.add_run(age=0, conclusion=None)["id"])
    assert job.ci(old).result == (0, "skipped")


def test_a_misspelt_workflow_is_an_error(github, job, old):
    github.add_run(old)
    step = job.ci(old, "--workflow", "cl.yml")
    assert step.result == (2, "error")
    assert "cl.yml" in step.text("error")


@pytest.mark.parametrize("earlier_runs", [0, 2, 150])
def test_a_branch_that_never_had_a_baseline_is_skipped(github, job, old, earlier_runs):
    for _ in range(earlier_runs):
        github.add_run()
    github.add_artifact(github.add_run(fork=True), old, expired=True)
    step = job.ci(old)
    assert step.result == (0, "skipped"), step
    assert "master has no baseline" in step.text("warning")
    assert "master has no baseline" in step.summary


def test_a_bad_capture_is_an_error_even_with_no_baseline(job, tmp_path):
    (tmp_path / "empty").mkdir()
    assert job.ci(tmp_path / "empty").result == (2, "error")


@pytest.mark.parametrize("how", ["listed", "at download", "long ago"])
def test_an_expired_baseline_is_an_error_with_the_way_to_renew_it(github, job, old, how):
    for _ in range(120 if how == "long ago" else 0):
        github.add_run()
    run = github.add_run(age=95)
    artifact = github.add_artifact(run, old, expired=how != "at download")
    github.gone.add(artifact["id"])
    step = job.ci(old)
    assert step.result == (2, "error"), step
    for words in ("expired", str(run["id"]), "workflow_dispatch"):
        assert words in step.text("error")


def test_a_folder_and_an_archive_come_back_as_they_were_uploaded(github, job, old, new):
    tar = io.BytesIO()
    with tarfile.open(fileobj=tar, mode="w:gz") as archive:
        archive.add(old, "kernels.jsonl")
    uploads = [
        zip_of({"a.jsonl": old.read_bytes(), "notes.txt": "x"}),
        zip_of({"capture.tar.gz": tar.getvalue()}),
        zip_of({"capture.zip": zip_of({"a.jsonl": old.read_bytes()})}),
    ]
    for upload in uploads:
        run = github.add_run(upload)
        assert_chosen(job.ci(old), run)
        assert job.ci(new).result == (1, "fail")


@pytest.mark.parametrize("form", ["nested folder", "file of any name", "lone loose file"])
def test_an_upload_equals_the_capture_that_it_was_made_from(github, job, old, tmp_path, form):
    source = "__global__ void k() {}"
    capture, file, text = {
        "nested folder": ("out", "out/kernels/k.cu", source),
        "file of any name": ("capture.json", "capture.json", old.read_text()),
        "lone loose file": ("k.cu", "k.cu", source),
    }[form]
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / file).write_text(text)
    run = github.add_run(tmp_path / capture)
    step = job.ci(tmp_path / capture)
    assert_chosen(step, run)
    assert step.outputs["findings"] == "0"


def test_a_server_that_gives_no_digest_is_accepted(github, job, old):
    run = github.add_run()
    github.add_artifact(run, old, digest=None)
    assert_chosen(job.ci(old), run)


def test_a_wrong_digest_is_an_error(github, job, old):
    github.add_artifact(github.add_run(), old, digest="sha256:" + "0" * 64)
    step = job.ci(old)
    assert step.result == (2, "error")
    assert "digest" in step.text("error")


@pytest.mark.parametrize("damage", ["cut off", "escapes", "bad record"])
def test_a_damaged_baseline_is_an_error_that_names_its_run(github, job, old, tmp_path, damage):
    content, cause = {
        "cut off": (zip_of({"a.jsonl": old.read_bytes()})[:90], "kreplay"),
        "escapes": (zip_of({"../../escaped": "x"}), "../../escaped"),
        "bad record": (zip_of({"a.jsonl": old.read_bytes() + b"{\n"}), "a.jsonl:4"),
    }[damage]
    github.add_run(old, age=2)
    run = github.add_run(content, age=1)
    step = job.ci(old)
    assert step.result == (2, "error"), step
    assert cause in step.text("error") and str(run["id"]) in step.text("error")
    assert not list(tmp_path.rglob("escaped"))


def test_too_many_artifacts_of_other_workflows_are_an_error_and_no_skip(github, job, old):
    github.add_run(old, age=9)
    for _ in range(6):
        github.add_run(age=2)
    for _ in range(51):
        github.add_run(old, workflow="other.yml")
    step = job.ci(old)
    assert step.result == (2, "error") and "too many artifacts" in step.text("error")
