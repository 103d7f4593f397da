"""100,000 kernels a side, of which none or few changed.

The baseline is the least that a script must do: json.loads on every line of both captures, SHA-256
of each kernel's source and each schedule's line, and a comparison of the two sets. It validates
nothing and does not see through renumbered ids. Times are CPU times, with the files in the page
cache. The sides always differ in their header's commit, and further:

unchanged            in nothing else
unchanged-reordered  head ran its tests in another order, so that every id and place differs
unchanged-but-few    a new test near the start renumbers all ids, and ten kernels are edited.
                     Their language is compared as text, which leaves the compiler's time out.

kreplay is pointed at an NVRTC that does not exist, so that an attempt to load it fails the row.
"""

import json
import random
import sys
from collections.abc import Iterator
from pathlib import Path

from . import synthetic
from .measure import Failed, measure, side_by_side
from .rows import KREPLAY, Bench, Figure, Row, at_least, at_most

KERNELS, EDITS = 100_000, 10

SCRIPT = """
import hashlib, json, sys

def digests(path):
    found = set()
    with open(path, encoding="utf-8") as lines:
        for line in lines:
            record = json.loads(line)
            if record["type"] != "capture":
                found.add(hashlib.sha256(record.get("source", line).encode()).digest())
    return found

print(len(digests(sys.argv[1]) ^ digests(sys.argv[2])), "records differ")
"""


def compare(bench: Bench, base: Path, head: Path, edits: int = 0) -> Iterator[Figure]:
    report = bench.folder / "report.json"
    diff = [KREPLAY, "diff", base, head, "--fail-on=none", "--json", report]
    ours, theirs = side_by_side(
        bench.rounds,
        lambda: measure(diff, {"KREPLAY_NVRTC": str(bench.folder / "absent.so")}),
        lambda: measure([sys.executable, "-c", SCRIPT, base, head]),
    )
    counts = json.loads(report.read_text())["kernels"]
    if (counts["identical"], counts["code"]) != (KERNELS - edits, edits):
        raise Failed(f"{edits} kernels were edited, but the report counts {counts}")
    size = head.stat().st_size
    yield Figure(
        f"diff, {ours.cpu:.2f} CPU s",
        f"parse and hash in Python, {theirs.cpu:.2f} CPU s",
        theirs.cpu / ours.cpu,
        at_least(3),
        ours.peak,
    )
    yield Figure("its memory", f"one capture, {size / 1e6:.0f} MB", ours.peak / size, at_most(1.5))


def same_order(bench: Bench) -> Iterator[Figure]:
    suite = synthetic.make_suite(KERNELS)
    base = synthetic.write(bench.folder / "base.jsonl", synthetic.records(suite))
    head = synthetic.write(bench.folder / "head.jsonl", synthetic.records(suite))
    yield from compare(bench, base, head)


def reordered(bench: Bench) -> Iterator[Figure]:
    suite = synthetic.make_suite(KERNELS)
    base = synthetic.write(bench.folder / "base.jsonl", synthetic.records(suite))
    random.Random(1).shuffle(suite)
    head = synthetic.write(bench.folder / "head.jsonl", synthetic.records(suite))
    yield from compare(bench, base, head)


def few_changed(bench: Bench) -> Iterator[Figure]:
    suite = synthetic.make_suite(KERNELS)
    base = synthetic.write(bench.folder / "base.jsonl", synthetic.records(suite, "metal"))
    chosen = {schedule.kernels[0] for schedule in random.Random(1).sample(suite, EDITS)}
    for schedule in suite:
        schedule.kernels[:] = [synthetic.edited(k) if k in chosen else k for k in schedule.kernels]
    suite.insert(3, synthetic.Schedule("test_new", [synthetic.make_kernel(KERNELS)]))
    head = synthetic.write(bench.folder / "head.jsonl", synthetic.records(suite, "metal"))
    yield from compare(bench, base, head, len(chosen))


ROWS: dict[str, Row] = {
    "unchanged": same_order,
    "unchanged-reordered": reordered,
    "unchanged-but-few": few_changed,
}
