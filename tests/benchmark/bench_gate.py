"""Runs `kreplay diff` on result files, in an environment that has no NVRTC to find."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
KREPLAY = os.environ.get("KREPLAY", str(ROOT / "build" / "kreplay"))


class Folder(dict):
    """A capture: the contents of each file under benchmarks/."""


@dataclass
class Run:
    status: int
    output: str
    report: dict

    def __repr__(self):
        return f"exit {self.status}\n{self.output}"

    @property
    def kinds(self):
        return {finding["name"]: finding["kind"] for finding in self.report["findings"]}

    @property
    def finding(self):
        (finding,) = self.report["findings"]
        return finding

    @property
    def rows(self):
        return {row["name"]: row for row in self.report["benchmarks"]["results"]}

    @property
    def values(self):
        return {name: row["head"] for name, row in self.rows.items()}


class Gate:
    def __init__(self, folder):
        self.folder = folder

    def write(self, name, contents):
        if isinstance(contents, Path):
            return contents
        path = self.folder / name
        if isinstance(contents, Folder):
            for file, inner in contents.items():
                self.write(f"{name}-folder/benchmarks/{file}", inner)
            return f"{name}-folder"
        if isinstance(contents, dict | list):
            contents = json.dumps(contents)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return name

    def diff(self, base, head, *options, config=None):
        """A side is JSON, text, bytes, a Folder or a path."""
        report = self.folder / "report.json"
        report.unlink(missing_ok=True)
        if config is not None:
            options += ("--config", self.write("config.json", config))
        sides = self.write("base.out", base), self.write("head.out", head)
        process = subprocess.run(
            [KREPLAY, "diff", *sides, "--json", report, *options],
            cwd=self.folder,
            env={"KREPLAY_NVRTC": str(self.folder / "no-nvrtc")},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=120,
        )
        parsed = json.loads(report.read_text()) if report.exists() else {}
        return Run(process.returncode, process.stdout.decode(), parsed)

    def read(self, contents, *options, config=None):
        return self.diff(contents, contents, *options, config=config)

    def refusal(self, contents, config=None):
        """The message with which a head is refused."""
        run = self.diff([{"name": "k", "value": 1, "unit": "s"}], contents, config=config)
        assert run.status == 2, run
        return run.output
