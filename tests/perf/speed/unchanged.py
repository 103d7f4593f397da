"""100,000 kernels a side, of which none or few changed.

Times are CPU times, with the files in the page cache. The two sides always differ in their
header's commit, and further:

unchanged            in nothing else
unchanged-reordered  head ran its tests in another order, so that every id and place differs
unchanged-but-few    a new test near the start renumbers all ids, and ten kernels are edited.
                     Their language is compared as text, which leaves the compiler's time out.

Both baselines call json.loads on every line of both captures, hash with hashlib, compare the two
sets, and validate nothing. The "bare" one hashes only each kernel's source and each schedule's
line. That is the least that a script can do, and it takes every schedule for changed once ids are
renumbered. There the target is held against a script that hashes "by content": each record
without its id, and with launches naming their kernels by digest. Both are always shown.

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

BARE = """
def digests(lines):
    for line in lines:
        record = json.loads(line)
        if record["type"] != "capture":
            yield sha256(record.get("source", line).encode()).digest()
"""
BY_CONTENT = """
def digests(lines):
    kernels = {}
    for line in lines:
        record = json.loads(line)
        if record["type"] == "kernel":
            text = repr([record[key] for key in ("name", "language", "arch", "options")])
            kernels[record["id"]] = sha256((text + record["source"]).encode()).hexdigest()
            yield kernels[record["id"]]
        elif record["type"] == "schedule":
            for launch in record["launches"]:
                launch["kernel"] = kernels[launch["kernel"]]
            yield sha256(json.dumps(record).encode()).hexdigest()
"""
SCRIPT = """
import json, sys
from hashlib import sha256
{}
with open(sys.argv[1], encoding="utf-8") as base, open(sys.argv[2], encoding="utf-8") as head:
    print(len(set(digests(base)) ^ set(digests(head))))
"""


def compare(
    bench: Bench, base: Path, head: Path, renumbered: bool, edits: int = 0
) -> Iterator[Figure]:
    report = bench.folder / "report.json"
    diff = [KREPLAY, "diff", base, head, "--fail-on=none", "--json", report]
    ours, bare, by_content = side_by_side(
        bench.rounds,
        lambda: measure(diff, {"KREPLAY_NVRTC": str(bench.folder / "absent.so")}),
        lambda: measure([sys.executable, "-c", SCRIPT.format(BARE), base, head]),
        lambda: measure([sys.executable, "-c", SCRIPT.format(BY_CONTENT), base, head]),
    )
    counts = json.loads(report.read_text())["kernels"]
    if (counts["identical"], counts["code"]) != (KERNELS - edits, edits):
        raise Failed(f"{edits} kernels were edited, but the report counts {counts}")
    if bool(int(by_content.output)) != bool(edits):
        raise Failed(f"the script found {int(by_content.output)} differences")
    for words, theirs, binds in ("bare", bare, not renumbered), ("by content", by_content, True):
        yield Figure(
            f"diff, {ours.cpu:.2f} CPU s",
            f"Python, {words}, {theirs.cpu:.2f} CPU s",
            theirs.cpu / ours.cpu,
            at_least(2) if binds else None,
        )
    size = head.stat().st_size
    yield Figure(
        "its memory", f"one capture, {size / 1e6:.0f} MB", ours.peak / size, at_most(1.5), ours.peak
    )


def same_order(bench: Bench) -> Iterator[Figure]:
    suite = synthetic.make_suite(KERNELS)
    base = synthetic.write(bench.folder / "base.jsonl", synthetic.records(suite))
    head = synthetic.write(bench.folder / "head.jsonl", synthetic.records(suite))
    yield from compare(bench, base, head, renumbered=False)


def reordered(bench: Bench) -> Iterator[Figure]:
    suite = synthetic.make_suite(KERNELS)
    base = synthetic.write(bench.folder / "base.jsonl", synthetic.records(suite))
    random.Random(1).shuffle(suite)
    head = synthetic.write(bench.folder / "head.jsonl", synthetic.records(suite))
    yield from compare(bench, base, head, renumbered=True)


def few_changed(bench: Bench) -> Iterator[Figure]:
    suite = synthetic.make_suite(KERNELS)
    base = synthetic.write(bench.folder / "base.jsonl", synthetic.records(suite, "metal"))
    chosen = {schedule.kernels[0] for schedule in random.Random(1).sample(suite, EDITS)}
    for schedule in suite:
        schedule.kernels[:] = [synthetic.edited(k) if k in chosen else k for k in schedule.kernels]
    suite.insert(3, synthetic.Schedule("test_new", [synthetic.make_kernel(KERNELS)]))
    head = synthetic.write(bench.folder / "head.jsonl", synthetic.records(suite, "metal"))
    yield from compare(bench, base, head, renumbered=True, edits=len(chosen))


ROWS: dict[str, Row] = {
    "unchanged": same_order,
    "unchanged-reordered": reordered,
    "unchanged-but-few": few_changed,
}
