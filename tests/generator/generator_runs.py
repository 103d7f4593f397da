"""Runs `kreplay replay --generator`, and then `diff` on what it wrote."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

from support import captures
from support.captures import KREPLAY, kernel, launch, schedule

SCRIPTED = shlex.join(
    [sys.executable, "-S", str(Path(__file__).with_name("scripted_generator.py"))]
)
BODY = "y[i] = x[i] + 1;"
SIZES = {"grid": [2], "block": [32]}


def scripted(name, new_body=BODY, reply=None, **script):
    """A kernel and its schedule, whose input tells the scripted generator what to do."""
    fields = {"source": kernel(name, new_body)["source"]} | SIZES | (reply or {})
    return [
        kernel(name, BODY, input={"reply": fields} | script),
        schedule(launch(name, "y", "x"), name=f"test_{name}"),
    ]


def many(count, **how):
    return [record for index in range(count) for record in scripted(f"k{index}", **how)]


def kreplay(folder, *args, env=None):
    return subprocess.run(
        [KREPLAY, *map(str, args)],
        capture_output=True,
        text=True,
        cwd=folder,
        env=os.environ | (env or {}),
        timeout=300,
    )


class Replay:
    def __init__(self, folder, base, *options, generator=SCRIPTED, env=None):
        self.folder, self.base = folder, captures.write(folder / "base", base)
        arguments = [self.base, "--generator", generator, "-o", "head", *options]
        done = kreplay(folder, "replay", *arguments, env=env)
        self.status, self.said = done.returncode, done.stdout + done.stderr

    def diff(self, *options):
        return captures.run(self.folder, "diff", self.base, "head", "--device", "cpu", *options)

    @property
    def log(self):
        """The pid and the text of each request."""
        lines = (self.folder / "requests.log").read_text().splitlines()
        return [line.split(" ", 1) for line in lines]

    def records(self, kind):
        lines = (self.folder / "head" / "regenerated.jsonl").read_text().splitlines()
        return [record for record in map(json.loads, lines) if record["type"] == kind]
