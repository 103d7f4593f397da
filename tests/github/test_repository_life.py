"""A repository's life, played through the action's steps with real kernels on the CPU device."""

import hashlib
import json
from pathlib import Path

from action_player import STEPS, Run, run_step
from baselines import land, staged_files
from changes import Queue, stack
from fake_github import Reply, sha
from runner import PULL_NUMBER, ROOT
from tiny_captures import write_capture

from support.recorder import one_launch_command

# What the action of commit 3951fb5 uploaded for one_launch_command(1) and "gemm,10,ms".
RELEASED = ROOT / "tests/fixtures/released-baseline/artifact.zip"


class Repository:
    def __init__(self, github, job):
        self.github, self.job = github, job
        self.capture = job.workspace / "kernels.jsonl"

    def step(self, name, **inputs):
        return run_step(self.job, STEPS[name], inputs)

    def replay(self, value, **inputs):
        write_capture(self.capture, {"scale": value}, language="cuda")
        self.github.requests.clear()
        return self.step("kreplay", capture=self.capture, device="cpu", **inputs)

    def upload(self, commit, value, **fields):
        head = {"id": commit, "message": "Merge"}
        payload = {"ref": "refs/heads/master", "head_commit": head}
        self.job.event(
            "push", payload["ref"], commit, payload | {"repository": self.job.repository}
        )
        step = self.replay(value)
        assert (step.result, step.outputs["upload"]) == ((0, "baseline"), "true"), step
        age = 1 / len(self.github.history)
        self.github.add_run(Path(step.outputs["capture"]), head_sha=commit, age=age, **fields)

    def pull(self, value, message="Tune"):
        self.job.pull_request(message)
        return self.replay(value, comment="true")

    def say(self, body, login="maintainer"):
        self.job.comment(body, login)
        return self.step("gate", **{"require-full-sha": "true"}).outputs

    def push_to_fork(self, label):
        self.github.built_on[sha(label)] = self.github.history[-1]
        return self.github.add_pull(PULL_NUMBER, "Tune", [label], fork=True, head=sha(label))

    def finish(self, allowed, value):
        """The two jobs that follow the gate's. Returns the first one's step."""
        self.github.read_only = True
        step = self.replay(value, workflow="ci.yml", pr=allowed["pr"], sha=allowed["sha"])
        self.github.read_only = False
        result = "failure" if step.status else "success"
        final = self.step("status", sha=allowed["sha"], result=result, verdict=step.result[1])
        assert final.status == 0 and step.outputs["upload"] == "false"
        return step

    def states(self, commit):
        return [status["state"] for status in self.github.statuses if status["sha"] == commit]


def test_a_repositorys_life(github, job):
    repository = Repository(github, job)
    github.permissions = {"maintainer": "write", "visitor": "read"}
    first = github.add_commit("Start")

    # No baseline yet; then master uploads one.
    assert repository.pull(1).result == (0, "skipped")
    repository.upload(first, 1)

    # A clean, a changed and an opted-in pull request share one comment.
    clean = repository.pull(1)
    assert clean.result == (0, "pass") and not clean.annotations("warning"), clean
    assert len(github.requests) <= 10
    changed = repository.pull(2)
    assert changed.result == (1, "fail") and "output" in changed.text("error")
    opted_in = repository.pull(2, "Double it [run_process_replay]")
    assert opted_in.result == (0, "accepted")
    [comment] = github.comments
    assert opted_in.summary in comment["body"]

    # It is merged. Until master has uploaded again, an unrelated one is told whose change it sees.
    merged = github.add_commit("Double it")
    unrelated = repository.pull(2, "Fix a typo")
    assert unrelated.result == (1, "fail")
    assert f"{merged[:12]} Double it" in unrelated.text("warning")
    repository.upload(merged, 2)
    assert repository.pull(2, "Fix a typo").result == (0, "pass")

    # A fork's is refused twice, then allowed.
    reviewed = repository.push_to_fork("reviewed")
    assert repository.say(f"/ok to test {reviewed}", "visitor")["allowed"] == "false"
    assert repository.say("/ok to test")["allowed"] == "false"
    line = github.comments[-1]["body"].split("```")[1].strip()
    allowed = repository.say(line)
    assert (allowed["allowed"], allowed["sha"]) == ("true", reviewed)

    # Its author pushes after the approval, which covers only what was reviewed.
    unreviewed = repository.push_to_fork("unreviewed")
    job.check_out(unreviewed)
    assert repository.finish(allowed, 3).result == (2, "error")
    job.check_out(reviewed)
    assert repository.finish(allowed, 2).result == (0, "pass")
    assert repository.say(line)["allowed"] == "false"
    assert repository.states(reviewed) == ["pending", "error", "success"]
    assert repository.states(unreviewed) == []

    # Whatever that run uploaded is no baseline.
    write_capture(repository.capture, {"scale": 3}, language="cuda")
    github.add_run(repository.capture, event="issue_comment", head_sha=merged, age=0)
    assert repository.pull(3).result == (1, "fail")

    # In an outage nothing passes and nothing is allowed; afterwards all is as before.
    github.fail("", Reply(503, b"<html>Unicorn!</html>", {"Retry-After": 0}))
    assert repository.pull(2).result == (2, "error")
    assert repository.say(f"/ok to test {unreviewed}")["allowed"] == "false"
    github.faults.clear()
    assert repository.pull(2).result == (0, "pass")

    # A fix of the README is queued behind an opted-in change, and is not ejected for it.
    queue = Queue(github, job)
    queue.enter(20, "Triple it [run_process_replay]")
    assert repository.replay(3).result == (0, "accepted")
    queue.enter(21, "Fix the README")
    behind = repository.replay(3)
    assert behind.result == (0, "accepted") and "(#20)" in behind.text("warning")

    # Both are merged. Master's run is red for another job's sake, and still gives the baseline.
    queue.merge_first()
    repository.upload(queue.merge_first(), 3, conclusion="failure")
    queue.enter(22, "Change it again")
    assert repository.replay(2).result == (1, "fail")

    # A stacked pull request is compared too, and is not taken for the one beneath it.
    stack(github, job, "Tidy")
    assert repository.replay(3).result == (0, "pass")
    assert repository.replay(4).result == (1, "fail")
    stack(github, job, "Quadruple it [run_process_replay]")
    undecided = repository.replay(4)
    assert undecided.result == (2, "error") and "cannot tell" in undecided.text("error")


def test_a_repository_that_kept_a_baseline_of_the_first_release(github, job):
    def play(value, time):
        (job.workspace / "times.csv").write_text(f"gemm,{time},ms\n")
        inputs = {"run": one_launch_command(value), "device": "cpu", "benchmarks": "times.csv"}
        return Run(job).play([{"uses": "org/kreplay-action@v1", "with": inputs}])

    def kinds(run):
        report = json.loads((run.uploads["kreplay-report"] / "report.json").read_text())
        return report["verdict"], {finding["kind"] for finding in report["findings"]}

    stored = RELEASED.read_bytes()
    assert hashlib.sha256(stored).hexdigest().startswith("32f06a603db349128e131771ded64920")
    land(github, stored)
    job.pull_request()
    assert kinds(play(1, 10)) == ("pass", set())
    assert kinds(play(2, 20)) == ("fail", {"code", "output", "slower"})

    # The next baseline carries its history on.
    job.push("refs/heads/master")
    (archive,) = play(1, 10.1).uploads["kreplay"].iterdir()
    history = json.loads(staged_files(archive.read_bytes())["benchmarks/kreplay-history.json"])
    assert [series["values"] for series in history["series"]] == [[0.01, 0.0101]]
    land(github, archive)
    job.pull_request()
    assert kinds(play(1, 10)) == ("pass", set())
