"""Files from the real tools, against the counts and values that come with them."""

import re

import pytest
from bench_gate import ROOT

FILES = ROOT.parent / "shared" / "benchmarks"

pytestmark = pytest.mark.skipif(not FILES.exists(), reason=f"{FILES} is absent")


def expectations():
    text = (FILES / "README.md").read_text() if FILES.exists() else ""
    entry = r"^\*\*(\S+)\*\*: (\d+) results?(?:, (\d+) without value)?\..*\n((?:- .*\n?)+)"
    return [
        pytest.param(
            file,
            int(count),
            int(valueless or 0),
            re.findall(r"- \(`(.*)`, (\S+), (\S+), (.*)\)", rows),
            id=file,
        )
        for file, count, valueless, rows in re.findall(entry, text, re.MULTILINE)
    ]


def test_every_file_has_expectations():
    files = {str(path.relative_to(FILES)) for path in FILES.glob("*/*")}
    assert files == {case.id for case in expectations()}


@pytest.mark.parametrize("file, count, valueless, samples", expectations())
def test_counts_values_units_and_directions(gate, file, count, valueless, samples):
    run = gate.read(FILES / file)
    rows = run.report["benchmarks"]["results"]
    measured = [row for row in rows if row["head"] is not None]
    assert run.status == 0, run
    assert (len(measured), len(rows) - len(measured)) == (count, valueless)
    assert samples
    for name, value, unit, better in samples:
        row = run.rows[name]
        assert row["head"] == pytest.approx(float(value), rel=1e-8, abs=0)
        assert row["unit"] == ("" if unit == "none" or unit.endswith("*") else unit)
        if better.endswith("*"):
            assert row["better"] in (None, better[:-1]), "a guess, and a wrong one"
        else:
            assert row["better"] == (None if better == "not in file" else better)


def test_two_runs_of_one_commit_flag_nothing(gate):
    run = gate.diff(FILES / "nvbench/axes-ref.json", FILES / "nvbench/axes-cmp.json")
    assert (run.status, run.kinds) == (0, {})
    assert run.report["benchmarks"]["judged"] == 88


def test_the_old_layout_pairs_with_the_new(gate):
    run = gate.diff(FILES / "nvbench/layout-2021.json", FILES / "nvbench/axes-ref.json")
    assert run.rows["simple Device=0"]["status"] == run.rows["simple Device=1"]["status"] == "same"
