"""What judging results costs. Times are CPU times.

results-corpus   real changes with every family of hard inputs and every check, against the first
                 release, which had none. KREPLAY_RELEASED names its binary, or it is built.
results-seeding  a gigabyte of seeded buffers a side, against a script that writes as much memory;
                 and a wrong kernel there, against a right one.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .measure import Failed, Usage, measure, side_by_side
from .rows import KREPLAY, ROOT, Bench, Figure, Row, Skipped, at_most

RELEASE = "3951fb5"
GIGABYTE = 1 << 30
WRITE = f"sides = b'x' * {GIGABYTE}, b'y' * {GIGABYTE}"
SOURCE = 'extern "C" __global__ void k(float *y, const float *x) { y[threadIdx.x] = %s; }'


def released(bench: Bench) -> Path:
    if named := os.environ.get("KREPLAY_RELEASED"):
        return Path(named)
    tree = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True, check=False)
    if tree.returncode:
        raise Skipped(f"this checkout lacks commit {RELEASE}, and KREPLAY_RELEASED is not set")
    subprocess.run(["tar", "-x"], input=tree.stdout, cwd=bench.folder, check=True)
    # It links other libraries, and would overwrite the flags in a shared KREPLAY_DEPS.
    folders = "BUILD=build", "DEPS=build/deps"
    measure(["make", f"-j{len(os.sched_getaffinity(0))}", *folders], cwd=bench.folder)
    return bench.folder / "build" / "kreplay"


def diff(bench: Bench, binary: Path, *arguments: object) -> Usage:
    options = "--fail-on=none", "--device=cpu", "--json=report.json"
    return measure([binary, "diff", *arguments, *options], cwd=bench.folder)


def corpus(bench: Bench) -> Iterator[Figure]:
    pairs = [bench.corpus(name).resolve() for name in ("codegen", "preamble", "schedule")]
    old = released(bench)
    for pair in pairs:
        sides = pair / "base.jsonl", pair / "head.jsonl"
        theirs, ours = side_by_side(
            bench.rounds, *(partial(diff, bench, binary, *sides) for binary in (old, KREPLAY))
        )
        report = json.loads((bench.folder / "report.json").read_text())
        hard = report.get("hard_inputs", {"tried": 0, "dropped": []})
        reasons = {each["reason"] for each in hard["dropped"]}
        if hard["tried"] < report["schedules"]["judged"] or "budget" in reasons:
            raise Failed(f"hard inputs were left out: {hard}")
        yield Figure(
            f"{pair.name}, {ours.cpu:.2f} CPU s",
            f"{RELEASE}, {theirs.cpu:.2f} CPU s",
            ours.cpu / theirs.cpu,
            at_most(3),
            ours.peak,
        )


def write_capture(bench: Bench, name: str, expression: str) -> Path:
    buffers = [{"id": id, "dtype": "f32", "size": GIGABYTE // 2} for id in "yx"]
    launch = {"kernel": "k", "grid": [1], "block": [64], "args": [{"buffer": id} for id in "yx"]}
    records = [
        {"type": "capture", "version": 1},
        {"type": "kernel", "id": "k", "name": "k", "arch": "sm_80", "source": SOURCE % expression},
        {"type": "schedule", "name": "s", "buffers": buffers, "launches": [launch]},
    ]
    path = bench.folder / f"{name}.jsonl"
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def seeding(bench: Bench) -> Iterator[Figure]:
    base = write_capture(bench, "base", "x[threadIdx.x] / 3")

    def judged(verdict: str, factor: str) -> Usage:
        head = write_capture(bench, verdict, f"x[threadIdx.x] * {factor}")
        usage = diff(bench, KREPLAY, base, head, "--skip-inputs=*")
        if not json.loads((bench.folder / "report.json").read_text())["results"][verdict]:
            raise Failed(f"the results are not {verdict}")
        return usage

    right, wrong, written = side_by_side(
        bench.rounds,
        lambda: judged("close", "(1.f / 3)"),
        lambda: judged("different", ".25f"),
        lambda: measure([sys.executable, "-c", WRITE]),
    )
    yield Figure(
        f"1 GB a side, {right.cpu:.2f} CPU s",
        f"writing it, {written.cpu:.2f} CPU s",
        right.cpu / written.cpu,
        at_most(2),
        right.peak,
    )
    # A wrong kernel costs one more run of base, and three comparisons in place of one.
    yield Figure(
        f"a wrong kernel, {wrong.cpu:.2f} CPU s", "a right one", wrong.cpu / right.cpu, at_most(3)
    )


ROWS: dict[str, Row] = {"results-corpus": corpus, "results-seeding": seeding}
