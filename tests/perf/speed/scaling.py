"""Ten times the kernels, launches in a schedule, or benchmarks, beside the smaller size.

scale-kernels-few    schedules of one to three launches; one kernel in a hundred is edited
scale-kernels-all    the same, with every kernel edited
scale-kernels-alone  every kernel is edited, and no schedule says which are partners
scale-launches-few   one schedule; one launch in a hundred is edited, and one is dropped
scale-launches-all   the same, with every kernel edited
scale-benchmarks     results of ten samples each; one in a hundred doubles

Kernels are compared as text and nothing is launched, so that all of the time is kreplay's own: a
compiler's would grow in step and hide it. Times are CPU times, with both reports written.
"""

import json
import random
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from . import synthetic
from .measure import Failed, Usage, measure, side_by_side
from .rows import KREPLAY, Bench, Figure, Row, at_most

FACTOR, ALLOWED, FEW = 10, 12, 100

# Writes "base" and "head" into a folder, for a size. Returns the findings that they must give.
Maker = Callable[[Path, int], dict[str, int]]


def edit_every(step: int, suite: list[synthetic.Schedule]) -> int:
    kernels = list(dict.fromkeys(kernel for schedule in suite for kernel in schedule.kernels))
    edits = {kernel: synthetic.edited(kernel) for kernel in kernels[step - 1 :: step]}
    for schedule in suite:
        schedule.kernels[:] = [edits.get(kernel, kernel) for kernel in schedule.kernels]
    return len(edits)


def write_side(path: Path, suite: list[synthetic.Schedule], scheduled: bool = True) -> None:
    records = synthetic.records(suite, "metal")
    synthetic.write(path, (r for r in records if scheduled or r["type"] == "kernel"))


def many_kernels(step: int, scheduled: bool, folder: Path, size: int) -> dict[str, int]:
    suite = synthetic.make_suite(size)
    write_side(folder / "base", suite, scheduled)
    edits = edit_every(step, suite)
    write_side(folder / "head", suite, scheduled)
    return {"code": edits}


def many_launches(step: int, folder: Path, size: int) -> dict[str, int]:
    kernels = [synthetic.make_kernel(number) for number in range(size)]
    suite = [synthetic.Schedule("train", kernels)]
    write_side(folder / "base", suite)
    del kernels[size // 2]
    edits = edit_every(step, suite)
    write_side(folder / "head", suite)
    return {"code": edits, "schedule": 1}


def many_benchmarks(folder: Path, size: int) -> dict[str, int]:
    for side in "base", "head":
        choose, results = random.Random(side), []
        for number in range(size):
            usual = (1 + number % 97) * (2 if side == "head" and number % FEW == 0 else 1)
            times = [usual * choose.gauss(1, 0.005) for _ in range(10)]
            results.append({"command": f"gemm/{number}", "median": usual, "times": times})
        (folder / side).write_text(json.dumps({"results": results}))
    return {"slower": size // FEW}


def prepare(folder: Path, make: Maker, size: int) -> Callable[[], Usage]:
    folder.mkdir()
    expected = make(folder, size)

    def diff() -> Usage:
        options = "--launch=none", "--fail-on=none", "--json=report.json", "--html=report.html"
        usage = measure([KREPLAY, "diff", "base", "head", *options], cwd=folder)
        findings = json.loads((folder / "report.json").read_text())["findings"]
        found = dict(Counter(finding["kind"] for finding in findings))
        if found != expected:
            raise Failed(f"at size {size} the findings are {found}, not {expected}")
        return usage

    return diff


def grow(make: Maker, size: int, things: str, bench: Bench) -> Iterator[Figure]:
    sizes = size, size * FACTOR
    small, large = side_by_side(
        bench.rounds, *(prepare(bench.folder / str(each), make, each) for each in sizes)
    )
    yield Figure(
        f"{sizes[1]:,} {things}, {large.cpu:.2f} CPU s",
        f"{size:,}, {small.cpu:.3f} CPU s",
        large.cpu / small.cpu,
        at_most(ALLOWED),
    )
    yield Figure(
        "its memory",
        f"{small.peak / 1e6:.0f} MB",
        large.peak / small.peak,
        at_most(ALLOWED),
        large.peak,
    )


ROWS: dict[str, Row] = {
    "scale-kernels-few": partial(grow, partial(many_kernels, FEW, True), 10_000, "kernels"),
    "scale-kernels-all": partial(grow, partial(many_kernels, 1, True), 5_000, "kernels"),
    "scale-kernels-alone": partial(grow, partial(many_kernels, 1, False), 5_000, "kernels"),
    "scale-launches-few": partial(grow, partial(many_launches, FEW), 5_000, "launches"),
    "scale-launches-all": partial(grow, partial(many_launches, 1), 2_000, "launches"),
    "scale-benchmarks": partial(grow, many_benchmarks, 10_000, "benchmarks"),
}
