"""No blame for the base branch's changes, and the inputs that choose a baseline."""

import shutil
import threading

import pytest
from action_player import STEPS, run_step
from baselines import assert_chosen, land
from fake_github import REPOSITORY, TOKEN, Reply, sha
from runner import KREPLAY, PULL_NUMBER, Job

from support.recorder import one_launch_command


def test_the_very_commits_run_needs_no_warning(github, job, old, new):
    land(github, old)
    run = land(github, new)
    job.pull_request("One", "Two")
    step = job.ci(new, "--comment")
    assert_chosen(step, run)
    assert not step.annotations("warning") and len(github.requests) <= 10


@pytest.mark.parametrize("later", [1, 40, 130])
def test_later_runs_are_passed_over(github, job, old, new, later):
    run = land(github, old)
    job.pull_request()
    for _ in range(later):
        land(github, new)
    assert_chosen(job.ci(old), run)


def test_the_commits_since_the_nearest_ancestor_are_listed(github, job, old, new):
    land(github, new)
    run = land(github, old)
    between = [github.add_commit(f"Change {n} @all\n\nDetails") for n in range(12)]
    job.pull_request("One", "Two")
    step = job.ci(old)
    assert_chosen(step, run)
    assert len(github.requests) <= 10
    for words in (f"{between[0][:12]} Change 0", "and 2 more", "may come from"):
        assert words in step.text("warning") and words in step.summary
    assert "@all" not in step.summary and "Details" not in step.summary
    assert job.ci(old, "--if-stale-baseline=fail").result == (2, "error")
    for _ in range(60):
        land(github, new)
    github.requests.clear()
    assert_chosen(job.ci(old), run)
    assert len(github.paths("/compare/")) <= 9


def test_a_checkout_of_the_head_is_built_on_its_merge_base(github, job, old, new):
    forked_from = land(github, old)
    tip = land(github, new)
    job.pull_request()
    head = github.pulls[PULL_NUMBER]["commits"][-1]
    github.built_on[head] = forked_from["head_sha"]
    assert_chosen(job.ci(new), tip)
    job.check_out(head)
    assert_chosen(job.ci(old), forked_from)


def test_a_run_of_a_discarded_history_is_passed_over(github, job, old, new):
    run = land(github, old)
    github.add_commit("After the force push")
    github.built_on[github.add_run(new, age=0.2)["head_sha"]] = run["head_sha"]
    github.add_run(new, age=0.1)
    job.pull_request()
    assert_chosen(job.ci(old), run)


def test_with_no_ancestor_the_nearest_later_run_is_taken_and_explained(github, job, old, new):
    github.add_artifact(land(github), new, expired=True)
    job.pull_request()
    nearest = land(github, old, "Came later")
    land(github, new)
    step = job.ci(old)
    assert_chosen(step, nearest)
    assert "newer than" in step.text("warning") and "Came later" in step.text("warning")


def test_an_outage_of_the_comparison_is_an_error(github, job, old):
    land(github, old)
    github.fail("/compare/", Reply(503, b"", {"Retry-After": 0}))
    assert job.ci(old).result == (2, "error")


@pytest.mark.parametrize("conclusion", ["success", "failure", None])
def test_the_run_in_progress_is_waited_for(github, job, old, new, conclusion):
    earlier = land(github, old)
    running = land(github, old, conclusion=None, status="in_progress")
    job.pull_request()
    assert_chosen(job.ci(old), earlier)
    asked, answer = threading.Event(), github.get_run

    def finish_at_the_first_question(request, run_id):
        asked.set()
        running["conclusion"] = conclusion
        return answer(request, run_id)

    github.get_run = finish_at_the_first_question
    step = job.ci(old, "--if-stale-baseline=wait", "--baseline-wait=2.5")
    assert_chosen(step, running if conclusion == "success" else earlier)
    assert asked.is_set() and bool(step.annotations("warning")) == (conclusion != "success")


def test_inputs_choose_the_branch_or_a_fixed_run(github, job, old, new):
    fixed = github.add_run(old, age=9, workflow="other.yml", head_branch="stable")
    stable = github.add_run(old, age=5, head_branch="stable")
    github.add_run(new)
    assert_chosen(job.ci(old, "--base-branch=stable"), stable)
    assert_chosen(job.ci(old, f"--baseline-run={fixed['id']}"), fixed)


@pytest.mark.parametrize(
    "fields", [{"fork": True}, {"event": "issue_comment"}, {"conclusion": "failure"}, {}], ids=str
)
def test_a_fixed_run_must_be_fit_and_hold_the_artifact(github, job, old, fields):
    github.add_run(old)
    run = github.add_run(old if fields else None, **fields)
    assert job.ci(old, f"--baseline-run={run['id']}").result == (2, "error")


def test_having_no_baseline_can_be_an_error(job, old):
    assert job.ci(old, "--if-no-baseline=fail").result == (2, "error")


@pytest.mark.parametrize("name", ["kreplay", "kernels.jsonl"])
def test_an_artifact_that_was_not_zipped(github, job, old, new, name):
    run = github.add_run()
    github.add_artifact(run, old.read_bytes(), name=name)
    assert_chosen(job.ci(old, "--artifact-name", name), run)
    for _ in range(2):
        assert job.run([KREPLAY, "fetch", "-o", "base", "--artifact-name", name]).status == 0
    assert [job.run([KREPLAY, "diff", "base", head]).status for head in (old, new)] == [0, 1]


@pytest.mark.parametrize(
    "remote", [f"https://git.example/{REPOSITORY}.git", f"git@git.example:{REPOSITORY}"]
)
def test_a_laptop_fetches_the_same_baseline(github, job, old, new, remote):
    forked_from, tip = land(github, old), land(github, new)
    job.git("init", "-q")
    job.git("remote", "add", "origin", remote)
    job.git("commit", "-q", "--allow-empty", "-m", "Mine")
    job.git("pack-refs", "--all")
    job.env = {"GITHUB_API_URL": github.api.url, "GH_TOKEN": TOKEN}

    def fetch(*options):
        return job.run([KREPLAY, "fetch", "-o", "base", *options])

    unpushed = fetch()
    assert str(tip["id"]) in unpushed.log and "unknown" in unpushed.log, unpushed
    github.built_on[job.git("rev-parse", "HEAD")] = forked_from["head_sha"]
    assert str(forked_from["id"]) in fetch().log
    github.built_on[github.add_pull(3, "Theirs", ["Theirs"])] = tip["head_sha"]
    assert str(tip["id"]) in fetch("--pr=3").log
    assert fetch("--base-branch=none").status == 2
    job.git("worktree", "add", "-q", "-b", "other", job.folder / "worktree")
    job.workspace = job.folder / "worktree" / "below"
    job.workspace.mkdir()
    assert str(forked_from["id"]) in fetch().log


class Recapture:
    """A shallow clone whose command stores the value that its commit holds."""

    def __init__(self, github, job, base_command):
        (job.folder / "origin").mkdir()
        origin = Job(github, job.folder / "origin")
        origin.git("init", "-q", "-b", "master")
        github.add_commit("Long ago")
        for command in (base_command, one_launch_command(2)):
            (origin.workspace / "tests.sh").write_text(f"{command}\n")
            origin.git("add", "tests.sh")
            origin.git("commit", "-q", "--allow-empty", "-m", "Change")
        self.job, self.root = job, origin.git("rev-parse", "HEAD~")
        github.history.append(self.root)
        github.messages[self.root] = "Change"
        job.git("clone", "-q", "--depth=1", f"file://{origin.workspace}", ".")
        job.pull_request()

    def play(self):
        inputs = {"run": "bash tests.sh", "device": "cpu", "if-stale-baseline": "capture"}
        outputs = {}
        for name in ("fetch", "recapture", "record", "kreplay"):
            step = run_step(self.job, STEPS[name], inputs, steps=outputs)
            outputs[name] = step.outputs
        assert self.job.git("symbolic-ref", "--short", "HEAD") == "master"
        return step


@pytest.mark.parametrize("value, expired, verdict", [(2, False, "pass"), (1, True, "fail")])
def test_the_base_commit_is_captured_in_the_job(github, job, old, value, expired, verdict):
    clone = Recapture(github, job, one_launch_command(value))
    github.add_artifact(github.add_run(head_sha=github.history[0]), old, expired=expired)
    step = clone.play()
    assert (step.outputs["verdict"], step.outputs["baseline-sha"]) == (verdict, clone.root), step
    assert "token" not in str(STEPS["recapture"]).lower()


def test_a_base_that_cannot_be_captured_is_an_error(github, job, old):
    clone = Recapture(github, job, f"{one_launch_command(2)}; false")
    assert clone.play().result == (2, "error")
    github.history[-1] = github.built_on[sha("merge")] = sha("not in the remote")
    github.messages[github.history[-1]] = "Change"
    assert clone.play().result == (2, "error")


def test_a_base_captured_in_the_job_takes_the_baselines_benchmarks(github, job, old, tmp_path):
    for name in ("uploaded/benchmarks", "base", "head"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "uploaded/benchmarks/times.csv").write_text("gemm,10,ms\n")
    (job.workspace / "times.csv").write_text("gemm,20,ms\n")
    for name in ("base", "head"):
        shutil.copy(old, tmp_path / name)
    options = "--if-stale-baseline=capture", "--base-capture", tmp_path / "base"
    github.add_commit("First")
    job.pull_request()
    step = job.ci(tmp_path / "head", *options, "--benchmarks=times.csv")
    assert step.result == (2, "error") and "No baseline holds benchmarks" in step.text("error")
    land(github, tmp_path / "uploaded")
    github.add_commit("No run")
    job.pull_request()
    step = job.ci(tmp_path / "head", *options, "--benchmarks=times.csv")
    assert step.result == (1, "fail") and "slower: gemm" in step.text("error")
    assert "Benchmarks are compared with commit" in step.text("warning")
