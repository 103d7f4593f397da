"""A baseline and history that the first release stored. If a test here fails, mend the reader."""

import pytest
from bench_gate import ROOT, Folder
from renamed_results import CONFIG, RUNS, files

BASELINE = ROOT / "tests" / "fixtures" / "released-benchmarks"

# Each result that had a series of its own, with its value in the first run.
CARRIED = {
    "gemm dtype=fp16 size=128": 3,
    "gemm dtype=fp16 size=256": 3,
    "relu dtype=fp16 size=128": 3,
    "test_a.py::softmax": 0.002,
    "sort": 7,
    "ruled N=64 ours-latency": 5,
    "scan file=fp32.csv": 29,
}
# These had no direction, so nothing moved their anchors.
RESTARTED = {"sweep N=64 fwd_ms", "sgemm_nn m=128 n=64 k=32"}


def test_the_same_commit_raises_nothing_and_keeps_its_history(gate):
    run = gate.diff(BASELINE, Folder(files(RUNS[-1])), config=CONFIG)
    assert (run.status, run.kinds) == (0, {})
    for name, first in CARRIED.items():
        assert run.rows[name]["trend"] == pytest.approx([first * factor for factor in RUNS]), name
        assert run.rows[name]["anchor"]["value"] == pytest.approx(first)
    for name in RESTARTED:
        row = run.rows[name]
        assert (len(row["trend"]), row["anchor"]["value"]) == (len(RUNS), row["base"])


def test_old_anchors_catch_creep_and_old_rules_still_match(gate):
    run = gate.diff(BASELINE, Folder(files(1.08)), config=CONFIG)
    assert run.kinds == dict.fromkeys(CARRIED, "slower")
    assert run.rows["flaky dtype=fp16 size=1"]["status"] == "ignored"
