"""Real pull requests from the corpus, against loop.py on the same cores. Times are wall times.

compile-lidx      every kernel's locals are renamed
compile-preamble  a line is added to every kernel's preamble, and a few kernels change
compile-codegen   a change to the generator; some of the text that it alters is the same code

A warm run is the same command again, with the cache that a first run filled.
"""

import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from .measure import Failed, Usage, measure, side_by_side
from .rows import KREPLAY, Bench, Figure, Row, Target, at_least

CORES = min(len(os.sched_getaffinity(0)), 4)
LOOP = Path(__file__).with_name("loop.py")


class Change:
    def __init__(self, bench: Bench, name: str, *options: str) -> None:
        self.bench = bench
        self.sides = [bench.corpus(name) / f"{side}.jsonl" for side in ("base", "head")]
        self.options = ["--fail-on=none", "--device=cpu", f"--jobs={CORES}", *options]
        self.report = bench.folder / "report.json"
        found = measure([KREPLAY, "doctor", "--device=cpu"]).output
        self.nvrtc = re.findall(r"^ok +NVRTC +(.*)", found, re.M)[0]
        self.headers = re.findall(r"^ok +headers +(.*)", found, re.M)
        self.diff("--no-shortcuts")
        self.expected = json.loads(self.report.read_text())["kernels"]

    def diff(self, *more: object) -> Usage:
        return measure([KREPLAY, "diff", *self.sides, *self.options, "--json", self.report, *more])

    def checked_diff(self, *more: object) -> Usage:
        usage = self.diff(*more)
        if (found := json.loads(self.report.read_text())["kernels"]) != self.expected:
            raise Failed(f"it finds {found}, but with --no-shortcuts {self.expected}")
        return usage

    def loop(self) -> Usage:
        usage = measure([sys.executable, LOOP, self.nvrtc, *self.sides, CORES, *self.headers])
        if not usage.output.strip().isdigit():
            raise Failed(f"the loop failed: {usage.output[-2000:]}")
        return usage

    def cold(self, target: Target, busy: Target | None = None) -> Iterator[Figure]:
        ours, theirs = side_by_side(self.bench.rounds, self.checked_diff, self.loop)
        yield Figure(
            f"diff, {ours.wall:.2f} s, {ours.cpu:.2f} CPU s",
            f"the loop, {theirs.wall:.2f} s, {theirs.cpu:.2f} CPU s",
            theirs.wall / ours.wall,
            target,
            ours.peak,
        )
        if busy:
            yield Figure(
                "its CPU time",
                f"{CORES} cores from start to end",
                ours.cpu / ours.wall / CORES,
                busy,
            )

    def warm(self) -> Iterator[Figure]:
        cache = ["--cache", self.bench.folder / "cache"]
        self.checked_diff(*cache)
        cold, warm = side_by_side(
            self.bench.rounds, self.checked_diff, lambda: self.checked_diff(*cache)
        )
        if compiled := json.loads(self.report.read_text())["compiled"]:
            raise Failed(f"the warm run compiled {compiled} kernels")
        yield Figure(
            f"warm, no compiles, {warm.wall:.3f} s",
            f"cold, {cold.wall:.2f} s",
            cold.wall / warm.wall,
            at_least(20),
            warm.peak,
        )


def lidx(bench: Bench) -> Iterator[Figure]:
    yield from Change(bench, "lidx").cold(at_least(10))


def preamble(bench: Bench) -> Iterator[Figure]:
    change = Change(bench, "preamble", "--launch=none")
    yield from change.cold(at_least(2))
    yield from change.warm()


def codegen(bench: Bench) -> Iterator[Figure]:
    change = Change(bench, "codegen", "--launch=none")
    yield from change.cold(at_least(1), busy=at_least(0.9))
    yield from change.warm()


ROWS: dict[str, Row] = {
    "compile-lidx": lidx,
    "compile-preamble": preamble,
    "compile-codegen": codegen,
}
