"""What a check adds to a tinygrad workload that did not change: kreplay's, and tinygrad's own.

kreplay adds the cost of recording and a `diff`. Recording is the workload's CPU time with capture
less that without. That difference is within noise at times, so it counts as no less than zero.

tinygrad's process replay generates every kernel again, in one process. What it costs tinygrad to
store the kernels, to compile them again and to compare them is left out, in its favour.

tinygrad-tests  operators on many shapes, so that most launches are of a new kernel
tinygrad-train  a training loop, which launches a few kernels over and over. It has no target:
                recording costs by the launch and regenerating by the kernel.
"""

import json
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from .capturing import SETTINGS, TRAIN, captured, without_and_with
from .measure import Failed, Usage, measure, side_by_side
from .rows import KREPLAY, ROOT, Bench, Figure, Row, Target, at_least

RECIPE = ROOT / "examples" / "tinygrad-generator"

TESTS = """
import numpy as np
from tinygrad import Tensor

def softmax(a):
    return np.exp(a) / np.exp(a).sum(1, keepdims=True)

CASES = [
    (lambda a, b: (a * b - a).relu(), lambda a, b: np.maximum(a * b - a, 0)),
    (lambda a, b: (a * b).sum(1), None),
    (lambda a, b: (a - b).max(0), None),
    (lambda a, b: a @ b.T, None),
    (lambda a, b: a.softmax(), lambda a, b: softmax(a)),
    (lambda a, b: (a + b).cumsum(1), None),
]
for rows in range(2, 22):
    a, b = np.random.default_rng(rows).normal(size=(2, rows, 16)).astype(np.float32)
    for ours, numpys in CASES:
        got = ours(Tensor(a), Tensor(b)).numpy()
        np.testing.assert_allclose(got, (numpys or ours)(a, b), atol=1e-4)
"""
REGENERATE = """
import json, generator
records = map(json.loads, open("stored/tinygrad.jsonl"))
kernels = [record for record in records if record["type"] == "kernel"]
sources = {generator.regenerate(kernel["input"])["source"] for kernel in kernels}
print(len(sources))
"""


def added_by_kreplay(workload: Sequence[object], folder: Path, env: dict[str, str]) -> Usage:
    plain, recorded = without_and_with(workload, folder, env)
    diff = measure([KREPLAY, "diff", "base", "head", "--json=report.json"], cwd=folder)
    return replace(diff, cpu=diff.cpu + max(0, recorded - plain))


def compare(workload: Sequence[object], target: Target | None, bench: Bench) -> Iterator[Figure]:
    folder = bench.folder
    nvrtc = measure([KREPLAY, "doctor", "--nvrtc-path"]).output.strip()
    env = SETTINGS | {"CACHEDB": str(folder / "cache.db"), "NVRTC_PATH": nvrtc}
    measure(captured(workload, "base"), env | {"CAPTURE_PROCESS_REPLAY": "1"}, folder)
    measure([sys.executable, RECIPE / "export.py", "stored"], env, folder)
    regenerate = [sys.executable, "-c", REGENERATE]
    ours, theirs = side_by_side(
        bench.rounds,
        lambda: added_by_kreplay(workload, folder, env),
        lambda: measure(regenerate, env | {"PYTHONPATH": str(RECIPE)}, folder),
    )
    kernels = json.loads((folder / "report.json").read_text())["kernels"]["identical"]
    if kernels != int(theirs.output):
        raise Failed(f"kreplay compared {kernels} kernels, and tinygrad made {theirs.output}")
    yield Figure(
        f"recording and diff, {ours.cpu:.3f} CPU s",
        f"regenerating {kernels} kernels, {theirs.cpu:.2f} CPU s",
        theirs.cpu / ours.cpu,
        target,
    )


ROWS: dict[str, Row] = {
    "tinygrad-tests": partial(compare, [sys.executable, "-c", TESTS], at_least(20)),
    "tinygrad-train": partial(compare, TRAIN, None),
}
