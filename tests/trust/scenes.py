"""Commands to disturb. Each scene knows what its command may leave behind, however it ends."""

import hashlib
import json
import os
import shutil
import signal
import sys
import time

import machine
from baselines import staged_files
from fake_github import FakeGitHub, zip_of
from runner import Job, parse_outputs
from tiny_captures import records

from support import captures
from support.captures import KREPLAY, buffer, kernel, launch, schedule, single
from support.recorder import environment

WRITTEN = "tmp", "out", "cache"


def contents(folder):
    """Hidden files too, since drafts are hidden."""
    files = [path for path in folder.rglob("*") if path.is_file() and path.name != ".ballast"]
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


class Scene:
    """The command works in `workspace`, and writes only to `tmp`, `out` and `cache`."""

    status = 0

    def __init__(self, folder):
        self.folder, self.disk = folder, None
        for name in "workspace", *WRITTEN:
            (folder / name).mkdir(exist_ok=True)
        self.env = environment(TMPDIR=str(folder / "tmp"))
        self.env["PATH"] = f"{os.path.dirname(sys.executable)}:/usr/bin:/bin"

    def mount(self, name):
        self.disk = machine.Disk(self.folder / name)
        return self.disk

    def view(self, name):
        on_disk = self.disk and self.disk.folder.name == name
        return self.disk.view if on_disk else self.folder / name

    def reset(self):
        if self.disk:
            self.disk.remount()
        for path in [path for name in WRITTEN for path in self.view(name).iterdir()]:
            if path.name != ".ballast":
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        self.prepare()

    def prepare(self):
        pass

    def run(self, *options, **faults):
        """Checks the ending, and returns it."""
        workspace = self.folder / "workspace"
        prefix = [*self.disk.prefix, "env", "-C", workspace] if self.disk else []
        command = [*prefix, KREPLAY, self.command[0], *options, *self.command[1:]]
        ending = machine.run(command, self.env, workspace, **faults)
        if ending.status != -signal.SIGKILL:
            assert not list(self.view("tmp").glob("[!.]*")), ending
            if ending.status == 2:
                assert "kreplay: " in ending.stderr, ending
            self.check(contents(self.view("out")), ending)
        return ending

    def close(self):
        if self.disk:
            self.disk.close()


def check_reports(files, ending, verdict, findings):
    """A report is whole, and is either right or an error. They leave `files`."""
    report, page = files.pop("report.json", None), files.pop("report.html", None)
    assert page is None or page.rstrip().endswith(b"</html>"), ending
    report = report and json.loads(report)
    if ending.status in (0, 1):
        assert page and report["verdict"] == verdict, ending
    if report is not None and report["verdict"] != "error":
        assert report["verdict"] == verdict, ending
        assert {(f["kind"], f["name"]) for f in report["findings"]} == findings, ending


REPORTS = "--json", "../out/report.json", "--html", "../out/report.html"


class Diff(Scene):
    """Its flag accepts `source` and `code`, so a finding that is lost or softened shows."""

    status = 1
    findings = {("source", "respelled"), ("code", "wrong"), ("output", "s"), ("broken", "invalid")}

    def __init__(self, folder):
        super().__init__(folder)
        for side, n in ("base", 1), ("head", 2):
            table = {"include/table.h": f"__device__ float table[] = {{{n}}};\n" + "\n" * 9000}
            wrong = {"prelude": '#include "table.h"\n', "files": table, "options": ["-Iinclude"]}
            side_records = [
                kernel("unchanged"),
                kernel("wrong", "y[i] = x[i] + table[0];", **wrong),
                kernel("respelled", f"int v{n} = i; y[v{n}] = 3;"),
                kernel("invalid", "y[i] = 4;" if side == "base" else "y[i] = nothing;"),
                schedule(launch("unchanged", "t", "x"), launch("wrong", "y", "t")),
            ]
            captures.write(folder / "workspace" / side, side_records)
        (folder / "workspace" / "base.zip").write_bytes(
            zip_of({"base.jsonl": (folder / "workspace" / "base.jsonl").read_text()})
        )
        self.command = ["diff", "base.zip", "head.jsonl", "--device", "cpu", "--jobs", "1"]
        self.command += ["--message", "[run_process_replay: source,code]", *REPORTS]

    def check(self, files, ending):
        assert ending.status != 0, ending
        check_reports(files, ending, "fail", self.findings)
        assert not files, ending


def is_whole(name, entry):
    """It starts with a digest of its key, its value's size and its value."""
    key, size = bytes.fromhex(name.split(".")[0]), (len(entry) - 32).to_bytes(8, "little")
    return entry[:32] == hashlib.sha256(key + size + entry[32:]).digest()


class Cached(Diff):
    """Starts with an empty cache. `entries` are those of an undisturbed run."""

    def __init__(self, folder):
        super().__init__(folder)
        self.command += ["--cache", "../cache"]
        # The binary's own digest gets an entry only once the file is some seconds old.
        assert machine.wait_until(lambda: time.time() > os.stat(KREPLAY).st_ctime + 3)
        assert machine.run([KREPLAY, *self.command], self.env, folder / "workspace").status == 1
        self.entries = contents(folder / "cache")
        assert len(self.entries) > 1

    def check(self, files, ending):
        super().check(files, ending)
        for name, entry in contents(self.view("cache")).items():
            assert name in self.entries and is_whole(name, entry), ending


class OnGitHub(Scene):
    """`out` also holds the runner's files and its temporary folder."""

    def __init__(self, folder):
        self.github = FakeGitHub()
        self.job = Job(self.github, folder)
        super().__init__(folder)
        self.env = self.job.env
        self.env |= {"GITHUB_OUTPUT": "../out/output", "GITHUB_STEP_SUMMARY": "../out/summary"}
        self.env["RUNNER_TEMP"] = str(folder / "out")

    def prepare(self):
        # Nearly a page, so that a full disk cuts what is added.
        self.earlier = f"earlier={'x' * (machine.PAGE - 20)}\n"
        for name in "output", "summary":
            (self.view("out") / name).write_text(self.earlier)

    def take_outputs(self, files, ending, verdict):
        output, summary = (files.pop(name).decode() for name in ("output", "summary"))
        assert output.startswith(self.earlier) and output.endswith("\n"), ending
        assert summary.startswith(self.earlier) and summary.endswith("\n"), ending
        outputs = parse_outputs(output)
        assert outputs.get("verdict", "error") in (verdict, "error"), ending
        if ending.status in (0, 1):
            assert ending.status == self.status and summary != self.earlier, ending
            assert outputs["verdict"] == verdict, ending
        return outputs

    def close(self):
        super().close()
        self.github.close()


def text_capture(values):
    return captures.jsonl(list(records(values)))


class PullRequest(OnGitHub):
    """If the baseline's last file went missing, its schedule would pass as `added`."""

    status = 1

    def __init__(self, folder):
        super().__init__(folder)
        self.files = {"a.jsonl": text_capture({"same": 1}), "b.jsonl": text_capture({"other": 2})}
        self.artifact = self.github.add_artifact(self.github.add_run(), zip_of(self.files))
        (folder / "workspace" / "head.jsonl").write_text(text_capture({"same": 1, "other": 3}))
        self.command = ["ci", "--capture", "head.jsonl", "--launch", "none", *REPORTS]

    def check(self, files, ending):
        self.take_outputs(files, ending, "fail")
        check_reports(files, ending, "fail", {("code", "k1")})
        assert not files, ending


class Fetch(PullRequest):
    status = 0

    def __init__(self, folder):
        super().__init__(folder)
        self.command = ["fetch", "-o", "../out/base"]

    def check(self, files, ending):
        found = "found" in parse_outputs(files.pop("output").decode())
        del files["summary"]
        assert found or ending.status != 0, ending
        if files or found:
            assert sorted(files) == ["base/.baseline.json", "base/artifact.zip"], ending
            assert files["base/artifact.zip"] == self.github.contents[self.artifact["id"]]
            assert json.loads(files["base/.baseline.json"])["run"] == self.github.runs[0]["id"]


class Push(OnGitHub):
    """A baseline run with benchmarks, which stages an archive for the action to upload."""

    def __init__(self, folder):
        super().__init__(folder)
        self.job.push("refs/heads/master")
        self.given = {"capture.jsonl": text_capture({"same": 1}), "bench.csv": "gemm,10,ms\n"}
        captures.write(folder / "workspace", self.given)
        self.command = ["ci", "--capture", "capture.jsonl", "--benchmarks", "bench.csv", *REPORTS]

    def check(self, files, ending):
        outputs = self.take_outputs(files, ending, "baseline")
        check_reports(files, ending, "baseline", set())
        if files or outputs.get("upload") == "true" or "capture" in outputs:
            (archive,) = files.values()
            staged = {name: data.decode() for name, data in staged_files(archive).items()}
            history = json.loads(staged.pop("benchmarks/kreplay-history.json", "null"))
            assert history and history["series"][0]["values"] == [0.01], ending
            assert staged.pop("benchmarks/bench.csv") == self.given["bench.csv"], ending
            assert staged == {"capture.jsonl": self.given["capture.jsonl"]}, ending


PROGRAM = """from client import *
download(apply(kernel('y[i] = x[i] + {0};'), upload(range({0}, 4000))))"""


class Capture(Scene):
    """Replaces an earlier capture. The folder then holds all of one of them, and no more."""

    def __init__(self, folder):
        super().__init__(folder)
        self.versions = []
        for value in 1, 2:
            (folder / "workspace" / "main.py").write_text(PROGRAM.format(value))
            self.command = ["capture", "-o", "../out", "--replace", "--device", "cpu"]
            self.command += ["--", sys.executable, "-S", "main.py"]
            assert machine.run([KREPLAY, *self.command], self.env, folder / "workspace").status == 0
            self.versions.append(contents(folder / "out"))
        assert len(self.versions[0].keys() - self.versions[1].keys()) == 1, "each has a blob"

    def prepare(self):
        captures.write(self.view("out"), self.versions[0])

    def check(self, files, ending):
        header = json.loads(files.get("capture.jsonl", b"{}").splitlines()[0])
        if header.get("partial") or header.get("exit_status"):
            self.check_cut_short(files, ending)
        else:
            assert files in self.versions[ending.status == 0 :], (sorted(files), ending)

    def check_cut_short(self, files, ending):
        """The command was ended, and what it had done by then is kept."""
        text = files.pop("capture.jsonl").decode()
        assert text.endswith("\n") and all(map(json.loads, text.splitlines())), ending
        assert all(self.versions[1][name] == data for name, data in files.items()), ending
        assert text.count('"blob"') == len(files), ending


class Regenerate(Scene):
    """Its buffer is large enough to become a blob."""

    def __init__(self, folder):
        super().__init__(folder)
        large = buffer("x", "u8", 9000, contents="07" * 9000)
        base = single(buffers=[large], input="anything")
        reply = {"id": 0, "source": kernel("k", "y[i] = 2;")["source"], "grid": [1], "block": [1]}
        captures.write(
            folder / "workspace", {"base.jsonl": base, "reply": json.dumps(reply) + "\n"}
        )
        self.command = ["replay", "base.jsonl", "-o", "../out", "--jobs", "1"]
        self.command += ["--generator", "read -r request; exec cat reply"]

    def check(self, files, ending):
        if files or ending.status == 0:
            text = files.pop("regenerated.jsonl").decode()
            assert [json.loads(line)["type"] for line in text.splitlines()][-1] == "schedule"
            assert list(files.values()) == [b"\7" * 9000], ending
            assert "y[i] = 2;" in text or ending.status != 0, ending


SCENES = [Diff, PullRequest, Push, Fetch, Capture, Regenerate]
