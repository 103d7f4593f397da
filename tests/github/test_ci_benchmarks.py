"""Benchmarks through `kreplay ci`: the files' way into the artifact, history and anchors."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest
from act_runner import ACT, WORKFLOW, act, prepare, write
from action_player import run_action, script
from baselines import staged_files
from benchmark_project import Project
from fake_github import FakeGitHub, Reply, zip_of
from namespaces import run_without_network
from runner import ROOT, Job
from tiny_captures import write_capture

HISTORY = "benchmarks/kreplay-history.json"


@pytest.fixture
def project(github, job):
    return Project(github, job)


def test_a_project_with_only_benchmarks(project):
    assert project.pull(10).result == (0, "skipped")
    project.pushes(10)
    assert project.files["benchmarks/bench.csv"] == b"gemm,10,ms\n"
    assert project.pull(10.2).result == (0, "pass")
    step = project.pull(12)
    assert step.result == (1, "fail"), step
    assert "10 ms -> 12 ms (+20.0%)" in step.text("error")
    assert project.pull(12, message="[run_process_replay]").result == (0, "accepted")


@pytest.mark.parametrize("inputs", [{"benchmarks": "*.csv"}, {"config": "kreplay.json"}])
def test_the_action_gets_no_nvrtc_for_benchmarks_alone(github, job, tmp_path, inputs):
    action = tmp_path / "action"
    script(action / "entrypoint.sh", (ROOT / "entrypoint.sh").read_text())
    script(action / "scripts" / "nvrtc.sh", "exit 1")
    (job.workspace / "kreplay.json").write_text('{"benchmarks": ["*.csv"]}')
    (job.workspace / "bench.csv").write_text("gemm,10,ms\n")
    job.push("refs/heads/master")
    step = run_action(job, inputs, action)
    assert step.result == (0, "baseline"), step
    github.add_run(Path(step.outputs["capture"]))
    (job.workspace / "bench.csv").write_text("gemm,11,ms\n")
    job.pull_request()
    assert run_action(job, inputs, action).result == (1, "fail")
    assert run_action(job, inputs | {"threshold": 15}, action).result == (0, "pass")


def test_a_pull_requests_run_never_becomes_the_baseline(github, project):
    project.pushes(10)
    for _ in range(2):
        step = project.pull(20, "--capture", "capture")
        assert (step.result, step.outputs["upload"]) == ((1, "fail"), "false")
        assert step.report["findings"][0]["change"] == pytest.approx(1)
        github.add_run(project.job.workspace / "capture", age=0, event="pull_request")
        github.runs.insert(0, github.runs.pop())


def test_a_report_that_is_too_long_keeps_the_worst_and_the_total(project):
    name = "k{}" + "/long-name" * 25
    project.push(None, text="".join(f"{name.format(i)},1,ms\n" for i in range(5000)))
    project.job.pull_request()
    step = project.ci(
        None, text="".join(f"{name.format(i)},{2 + i // 4999},ms\n" for i in range(5000))
    )
    assert step.result == (1, "fail")
    assert len(step.summary.encode()) < 2**20
    assert "5000 slower" in step.summary and "more findings" in step.summary
    assert step.summary.index("k4999/") < step.summary.index("k0/")
    assert len(step.report["findings"]) == 5000


def test_three_small_losses_are_caught_and_the_trend_is_shown(project):
    project.pushes(100)
    first = project.tip
    last = project.pushes(104, 108.2)
    assert [(found["kind"], found["fails"]) for found in last.report["findings"]] == [
        ("slower", False)
    ]
    assert not last.annotations("error")
    step = project.pull(112.5)
    assert step.result == (1, "fail"), step
    assert f"(+12.5%) against the anchor (first run, commit {first[:12]})" in step.text("error")
    assert "100 ms, 104 ms, 108.2 ms" in step.text("error")
    assert "▁▃▆█" in step.summary
    (row,) = step.report["benchmarks"]["results"]
    assert (row["trend"], row["anchor"]["value"]) == ([100, 104, 108.2], 100)


@pytest.mark.parametrize("where", ["message", "title", "head_message"])
def test_an_accepted_slowdown_blocks_nobody(project, where):
    project.pushes(100)
    step = project.push(130, **{where: "Safer [run_process_replay: slower]"})
    assert "The anchor moved (accepted change)" in step.log
    assert project.pull(130).result == (0, "pass")
    assert project.pull(140).result == (1, "fail")


def test_an_opt_in_outlives_a_cancelled_run(project):
    project.pushes(100)
    project.push(130, earlier=[project.land("Merge", title="[run_process_replay]")])
    assert project.pull(130).result == (0, "pass")


@pytest.mark.parametrize("reset", ["--reset-anchor", "--reset-anchor=ge*"])
def test_a_slowdown_that_nobody_accepted_stays_until_a_reset(project, reset):
    project.pushes(100)
    project.push(130, "--reset-anchor=other", message="[run_process_replay: kernels]")
    assert project.pull(130, reset).result == (1, "fail")
    assert project.pull(100).result == (0, "pass")
    project.push(130, reset)
    assert project.pull(130).result == (0, "pass")


def test_one_lucky_run_blocks_nobody_but_a_gain_that_repeats_is_kept(project):
    project.pushes(100, 60)
    assert project.pull(100).result == project.pull(60).result == (0, "pass")
    project.pushes(61)
    assert project.pull(100).result == (1, "fail")


def test_the_anchor_outlives_a_run_that_gave_no_value(project):
    project.pushes(100, "failed")
    assert project.pull(100).result == (0, "pass")
    assert project.pull(120).result == (1, "fail")


def test_the_history_is_bounded(project):
    project.push(None, text="gemm,100,ms\ngone,1,ms\n")
    project.pushes(*[100] * 31)
    (series,) = json.loads(project.files[HISTORY])["series"]
    assert series["values"] == [0.1] * 30


def test_a_failing_api_never_restarts_the_history_quietly(github, project):
    project.pushes(100)
    github.fail("/actions/", Reply(422, {"message": "Unprocessable"}))
    assert project.push(130).result == (2, "error")
    step = project.push(130, "--reset-anchor")
    assert step.result == (0, "baseline") and "history starts again" in step.text("warning")


def test_an_expired_predecessor_restarts_the_history_with_a_warning(github, project):
    project.pushes(100)
    github.artifacts[0]["expired"] = True
    assert "history starts again" in project.pushes(130).text("warning")


def test_pull_requests_that_the_token_may_not_read_are_a_warning(github, project):
    project.pushes(100)
    github.fail("/pulls$", Reply(403, {"message": "Resource not accessible by integration"}))
    step = project.push(130, title="[run_process_replay]")
    assert step.result == (0, "baseline") and "pull-requests: read" in step.text("warning")


def test_a_damaged_history_is_an_error_that_a_baseline_run_mends(github, project):
    project.pushes(100)
    damaged = project.files | {HISTORY: '{"version": 1, "series": [{}]}'}
    github.add_artifact(github.runs[0], zip_of(damaged))
    step = project.pull(100)
    assert step.status == 2 and HISTORY in step.log
    assert "history starts again" in project.pushes(100).text("warning")
    assert project.pull(100).result == (0, "pass")


@pytest.mark.parametrize("form", ["folder", "file", "zip"])
def test_benchmarks_join_a_capture_of_any_form(project, form):
    def capture(value):
        folder = project.job.workspace / "capture"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        file = write_capture(folder / "kernels.jsonl", {"scale": value})
        with zipfile.ZipFile(folder.with_suffix(".zip"), "w") as archive:
            archive.write(file, file.name)
        return "--capture", {"folder": folder, "file": file, "zip": folder.with_suffix(".zip")}[
            form
        ]

    assert project.push(10, *capture(1)).result == (0, "baseline")
    assert HISTORY in project.files
    assert project.pull(10, *capture(1)).result == (0, "pass")
    findings = project.pull(20, *capture(2)).report["findings"]
    assert {"code", "slower"} <= {finding["kind"] for finding in findings}


def test_globs_folders_and_exclusions(project):
    paths = ["a/x.tsv", "a/b/c/x.tsv", "a/b/skip.tsv", "my results/y.txt", ".saved/deep/z"]
    for index, path in enumerate(paths):
        (project.job.workspace / path).parent.mkdir(parents=True, exist_ok=True)
        (project.job.workspace / path).write_text(f"k{index}\t1\tms\n")
    globs = "a/**/*.tsv\n!**/skip.*\n\nmy results/*\n.saved, a/x.tsv"
    project.push(1, "--benchmarks", globs)
    project.job.pull_request()
    rows = project.ci(1, "--benchmarks", globs).report["benchmarks"]["results"]
    assert {row["name"]: row["samples"] for row in rows} == {
        name: 1 for name in ("gemm", "k0", "k1", "k3", "k4")
    }


@pytest.mark.parametrize("event", ["push", "pull"])
@pytest.mark.parametrize(
    "glob, message",
    [
        ("results/*.json", "no file matches 'results/*.json'"),
        ("empty.json", "empty.json: the file is empty"),
        ("*.txt", "notes.txt: not in a known benchmark format"),
    ],
)
def test_bad_files_stop_every_kind_of_run(project, event, glob, message):
    (project.job.workspace / "empty.json").write_text("")
    (project.job.workspace / "notes.txt").write_text("Nothing to see.\n")
    step = getattr(project, event)(1, "--benchmarks", glob)
    assert step.result == (2, "error") and message in step.text("error")


def play_a_benchmarks_life(folder):
    github = FakeGitHub()
    job = Job(github, folder)
    prepare(job)
    workflow = WORKFLOW.replace("capture: out", "benchmarks: '*.csv'")
    write(job.workspace / ".github" / "workflows" / "ci.yml", workflow)
    write(job.workspace / "bench.csv", "gemm,10,ms\n")
    job.push("refs/heads/master")
    status, verdict, uploads = act(job, 1)
    assert (status, verdict) == (0, "baseline")
    (archive,) = (uploads / "kreplay").iterdir()
    assert HISTORY in staged_files(archive.read_bytes())
    github.add_run(uploads / "kreplay")
    job.pull_request()
    assert act(job, 1)[:2] == (0, "pass")
    write(job.workspace / "bench.csv", "gemm,12,ms\n")
    assert act(job, 1)[:2] == (1, "fail")
    github.close()


@pytest.mark.full
@pytest.mark.skipif(not ACT, reason="needs act, or micromamba to install it")
def test_the_real_action_uploads_benchmarks_that_have_no_capture(tmp_path):
    run_without_network(play_a_benchmarks_life, tmp_path)


def test_a_log_that_heads_settings_no_longer_read_is_removed_and_no_error(project):
    config = project.job.workspace / "config.json"
    config.write_text('{"benchmarks": {"logs": [{"name": "gemm", "pattern": "took {value} s"}]}}')
    assert project.push(0, "--config", config, text="took 10 s\n").result == (0, "baseline")
    step = project.pull(10)
    assert step.result == (1, "fail") and "no longer read it" in step.text("error")
    assert project.pull(10, message="[run_process_replay]").result == (0, "accepted")


def test_a_push_continues_a_released_history_under_new_names(github, project):
    released = ROOT / "tests" / "fixtures" / "released-benchmarks"
    github.add_run(released, age=2)
    project.push(0, text=(released / "benchmarks" / "sizes.csv").read_text())
    series = {
        each["key"].split("\x1f")[0]: each for each in json.loads(project.files[HISTORY])["series"]
    }
    assert series["gemm dtype=fp16 size=128"]["values"] == pytest.approx(
        [3e-3, 3.06e-3, 3.12e-3, 3.12e-3]
    )
    assert "gemm size=128" not in series


def test_the_summarys_table_shows_a_unit_that_suits_the_value(project):
    project.push(0, text="gemm,2e9,ns\n")
    project.job.pull_request()
    assert "| s | 2 | 2 | 2.01 |" in project.ci(0, text="gemm,2.01e9,ns\n").summary
