"""`kreplay fetch`, and `ci` on the baseline that it left."""

import pytest
from runner import KREPLAY


def fetch(job, *options):
    return job.run([KREPLAY, "fetch", "-o", "base", *options])


def test_the_folder_is_the_baselines_capture(github, job, old, new):
    run = github.add_run(old)
    step = fetch(job)
    assert (step.status, step.outputs) == (0, {"found": "true"}), step
    assert run["head_sha"][:12] in step.log
    assert job.run([KREPLAY, "diff", "base", old]).status == 0
    assert job.run([KREPLAY, "diff", "base", new]).status == 1


def test_ci_keeps_to_the_fetched_baseline_though_a_newer_one_appears(github, job, old, new):
    run = github.add_run(old, age=2)
    fetch(job)
    github.add_run(new, age=1)
    step = job.ci(old, "--baseline", "base")
    assert step.result == (0, "pass"), step
    assert step.outputs["baseline-run"] == str(run["id"])
    assert len(github.storage_requests) == 1


@pytest.mark.parametrize("expired, verdict", [(False, "skipped"), (True, "error")])
def test_with_nothing_to_fetch_ci_finds_out_why(github, job, old, expired, verdict):
    github.add_run(old)
    fetch(job)
    github.artifacts[0]["expired"] = True
    if not expired:
        github.artifacts.clear()
    step = fetch(job)
    assert (step.status, step.outputs) == ((2, {}) if expired else (0, {"found": "false"}))
    assert ("expired" if expired else "no baseline") in step.log
    assert not list((job.workspace / "base").iterdir())
    assert job.ci(old, "--baseline", "base").outputs["verdict"] == verdict


def test_a_run_that_compares_nothing_is_not_stopped_by_an_expired_baseline(github, job, old):
    github.add_artifact(github.add_run(), old, expired=True)
    job.pull_request("[skip_process_replay]")
    assert fetch(job).outputs == {"found": "false"}
    job.push("refs/heads/master")
    assert fetch(job).outputs == {"found": "false"}


def test_the_configuration_file_chooses_the_workflow_as_it_does_for_ci(github, job, old):
    run = github.add_run(old, workflow="other.yml")
    (job.workspace / "settings.json").write_text('{"workflow": "other.yml", "fail-on": "code"}')
    assert str(run["id"]) in fetch(job, "--config", "settings.json").log


def test_another_artifacts_baseline_is_refused(github, job, old):
    github.add_run(old)
    fetch(job)
    assert job.ci(old, "--baseline", "base", "--artifact-name", "other").result == (2, "error")


def test_a_folder_with_other_files_is_left_alone(github, job, old):
    github.add_run(old)
    (job.workspace / "base").mkdir()
    (job.workspace / "base" / "artifact.zip").write_text("mine")
    assert fetch(job).status == 2
    assert (job.workspace / "base" / "artifact.zip").read_text() == "mine"
