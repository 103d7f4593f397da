"""What has gone wrong in other benchmark gates. The two faults that need a CI run, a wrong baseline
and a report that is too long, are in tests/github/test_ci_benchmarks.py."""

import pytest
from result_files import custom, nvbench, nvbench_state


def test_units_are_converted(gate):
    run = gate.diff(custom(("k", 990, "us")), custom(("k", 1.2, "ms")))
    assert (run.status, run.kinds) == (1, {"k": "slower"})
    assert run.finding["change"] == pytest.approx(1200 / 990 - 1)
    assert "+21.2%" in run.output


def test_units_that_do_not_convert_are_not_divided(gate):
    run = gate.diff(custom(("k", 990, "ms")), custom(("k", 1.2, "GB/s")))
    assert (run.status, run.kinds) == (2, {"k": "unclear"})
    assert "change" not in run.finding
    assert "990 ms -> 1.2 GB/s" in run.finding["message"]


def test_a_zero_baseline_has_no_percentage(gate):
    zero = custom(("spills", 0, "bytes"))
    assert gate.read(zero).rows["spills"]["status"] == "same"
    run = gate.diff(zero, custom(("spills", 8, "bytes")))
    assert (run.status, run.kinds) == (1, {"spills": "slower"})
    assert run.finding["message"] == "0 bytes -> 8 bytes"
    assert "change" not in run.finding


def test_each_result_has_its_own_direction(gate):
    base = custom(("a", 100, "ops/s"), ("b", 10, "ms"))
    run = gate.diff(base, custom(("a", 50, "ops/s"), ("b", 5, "ms")))
    assert run.kinds == {"a": "slower", "b": "faster"}


@pytest.mark.parametrize(
    "options, status",
    [((), 1), (("--message", "[run_process_replay]"), 0), (("--fail-on", "slower"), 0)],
)
def test_a_huge_improvement_fails_unless_accepted(gate, options, status):
    run = gate.diff(custom(("launches", 54, "count")), custom(("launches", 2, "count")), *options)
    assert (run.status, run.kinds) == (status, {"launches": "faster"})


def test_repeated_names_are_pooled_unless_parameters_differ(gate):
    rows = [{"command": "k", "median": time, "times": [time]} for time in (1, 3)]
    (row,) = gate.read({"results": rows}).report["benchmarks"]["results"]
    assert (row["head"], row["unit"], row["samples"]) == (2, "s", 2)
    rows = [row | {"parameters": {"n": str(index)}} for index, row in enumerate(rows)]
    assert gate.read({"results": rows}).values == {"k n=0": 1, "k n=1": 3}


@pytest.mark.parametrize("pattern", ["gemm: {value} ns", ".*{value} ns/iter", r"([\d,.]+) ns/"])
def test_grouped_digits_are_one_number(gate, pattern):
    config = {"benchmarks": {"logs": [{"name": "gemm", "pattern": pattern, "unit": "ns"}]}}
    run = gate.read("gemm: 1,234,567.50 ns/iter (+/- 2,000.25)\n", config=config)
    assert run.values == {"gemm": 1234567.5}


@pytest.mark.parametrize("pattern", [r"gemm: ([\d.]+)", r"([\d.]+) ns/iter"])
def test_part_of_a_number_is_never_taken(gate, pattern):
    config = {"benchmarks": {"logs": [{"name": "gemm", "pattern": pattern}]}}
    message = gate.refusal("start\ngemm: 1,234,567.50 ns/iter (+/- 2,000.25)\n", config)
    assert "head.out: line 2" in message and "1,234,567.50" in message


def test_a_change_above_the_smaller_noise_is_no_alarm(gate):
    base = nvbench(nvbench_state("0.000100", "0.002"))
    run = gate.diff(base, nvbench(nvbench_state("0.0001008", "0.03")))
    assert (run.status, run.kinds) == (0, {})


def test_counters_that_are_not_finite_leave_the_time(gate):
    row = '{"name":"k","real_time":5,"cpu_time":5,"time_unit":"us","a":NaN,"b":-inf}'
    run = gate.read(f'{{"benchmarks":[{row}]}}')
    assert (run.status, run.values, run.rows["k"]["unit"]) == (0, {"k": 5}, "us")
