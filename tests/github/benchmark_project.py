"""A repository whose runs of `kreplay ci` upload benchmarks."""

import json
from pathlib import Path

from api_description import checked_reply
from baselines import staged_files
from fake_github import REPOSITORY, Reply, sha
from runner import KREPLAY


class Project:
    """A repository whose one benchmark, gemm, takes so many milliseconds."""

    def __init__(self, github, job):
        self.github, self.job = github, job
        self.tip = self.artifact = self.files = None

    def ci(self, time, *options, text=None):
        (self.job.workspace / "out").mkdir(exist_ok=True)
        (self.job.workspace / "out" / "bench.csv").write_text(text or f"gemm,{time},ms\n")
        report = self.job.folder / "report.json"
        command = [KREPLAY, "ci", "--benchmarks", "out/*.csv", "--json", report, *options]
        step = self.job.run(command, {"KREPLAY_NVRTC": "/nonexistent"})
        step.report = json.loads(report.read_text())
        return step

    def pull(self, time, *options, message="Tune"):
        self.job.pull_request(message)
        return self.ci(time, *options)

    def reply(self, path, body):
        full = checked_reply(f"/repos/{REPOSITORY}{path}", {}, 200, body)
        self.github.fail(f"{path}$", Reply(200, full))

    def land(self, message, title=None, head_message=None):
        """Adds a commit to master: with a title or a head commit's message, a pull request's."""
        commit = sha(("master", len(self.github.messages)))
        self.github.messages[commit] = message
        pulls = []
        if title or head_message:
            self.github.messages[sha(commit)] = head_message or "Tune"
            merged = {"title": title or "Tune", "merged_at": "2026-01-01T00:00:00Z"}
            pulls = [merged | {"head": {"sha": sha(commit)}}]
        self.reply(f"/commits/{commit}/pulls", pulls)
        return commit

    def push(self, time, *options, message="Merge", earlier=(), text=None, **pull):
        """`earlier` are commits that landed since the last baseline, and whose runs failed."""
        commit = self.land(message, **pull)
        commits = [self.github.commit(each) for each in (*earlier, commit)]
        self.reply(f"/compare/{self.tip}...{commit}", {"commits": commits})
        head = {"id": commit, "message": message}
        payload = {"ref": "refs/heads/master", "after": commit, "repository": self.job.repository}
        self.job.event("push", payload["ref"], commit, payload | {"head_commit": head})
        step = self.ci(time, *options, text=text)
        if step.outputs["upload"] == "true":
            self.tip = commit
            self.artifact = Path(step.outputs["capture"])
            self.files = staged_files(self.artifact.read_bytes())
            age = 1 / (len(self.github.runs) + 1)
            self.github.add_run(self.artifact, head_sha=commit, age=age)
            self.github.runs.insert(0, self.github.runs.pop())
        return step

    def pushes(self, *times):
        for time in times:
            step = self.push(time)
            assert step.result == (0, "baseline"), step
        return step
