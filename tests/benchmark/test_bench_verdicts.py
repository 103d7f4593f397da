"""What counts as slower, faster, broken, removed or unclear."""

import os
import random
import subprocess

import pytest
from bench_gate import KREPLAY, Folder
from result_files import (
    custom,
    google,
    hyperfine,
    nvbench,
    nvbench_state,
    pytest_benchmark,
    tilegym,
)

STEADY = [10, 10.1, 9.9, 10.05, 9.95]
NOISY = [10, 13, 7.5, 12, 8]


def scaled(samples, factor):
    return [sample * factor for sample in samples]


def rules(*listed):
    return {"benchmarks": {"rules": list(listed)}}


@pytest.mark.parametrize(
    "base, head, kind",
    [
        ([100], [105], None),
        ([100], [105.1], "slower"),
        ([100], [94], "faster"),
        (STEADY, scaled(STEADY, 1.04), None),
        (STEADY, scaled(STEADY, 1.08), "slower"),
        (STEADY, [11], "slower"),
        (NOISY, scaled(NOISY, 1.1), "unclear"),
        (NOISY, [11], "unclear"),
        ([10, 14], [15.5, 21], "slower"),
        ([10, 16], [15, 25], "unclear"),
        (STEADY + [40], scaled(STEADY, 1.1) + [3], "slower"),
        (STEADY + [10], STEADY + [400], None),
    ],
)
def test_threshold_and_noise(gate, base, head, kind):
    run = gate.diff(hyperfine(k=base, other=[1]), hyperfine(k=head, other=[1]))
    assert run.kinds == ({"k": kind} if kind else {})
    assert run.status == (kind in ("slower", "faster"))


@pytest.mark.parametrize("samples", [1, 3, 5])
def test_a_doubling_among_200_is_slower(gate, samples):
    generator = random.Random(samples)

    def suite(factor):
        noise = 0.1 if samples > 1 else 0
        levels = {f"k{index}": factor if index == 7 else 1 for index in range(200)}
        return hyperfine(
            **{
                name: [level * generator.gauss(1, noise) for _ in range(samples)]
                for name, level in levels.items()
            }
        )

    run = gate.diff(suite(1), suite(2))
    assert {name for name, kind in run.kinds.items() if kind == "slower"} == {"k7"}
    assert run.status == 1


@pytest.mark.parametrize("spread, kind", [(0.01, "slower"), (0.2, "unclear")])
@pytest.mark.parametrize(
    "make",
    [
        lambda value, spread: nvbench(nvbench_state(value, spread, 10)),
        lambda value, spread: nvbench(nvbench_state(value, spread, None)),
        lambda value, spread: pytest_benchmark("t", median=value, stddev=spread, rounds=5),
        lambda value, spread: custom(("k", value, "s", f"± {spread:.0%}")),
        lambda value, spread: custom(("k", value, "s", spread)),
        lambda value, spread: f"name,value,unit,stddev\nk,{value},s,{spread}\n",
        lambda value, spread: {
            "k": {
                "latency": {
                    "value": value,
                    "lower_value": value - spread,
                    "upper_value": value + spread,
                }
            }
        },
    ],
)
def test_a_stated_spread_is_noise(gate, make, spread, kind):
    assert gate.diff(make(1, spread), make(1.1, spread)).finding["kind"] == kind


def test_an_unclear_that_hides_a_listed_kind_is_an_error(gate):
    base, head = hyperfine(k=NOISY, other=[1]), hyperfine(k=scaled(NOISY, 1.1), other=[1])
    assert gate.diff(base, head, "--fail-on", "slower").status == 2
    assert gate.diff(base, head, "--fail-on", "faster").status == 0


def test_thresholds_by_flag_and_by_pattern(gate):
    base, head = (
        custom(*((name, value, "s") for name in ("a[1]", "a[2]", "b"))) for value in (10, 12)
    )
    config = rules({"match": "a[*", "threshold": 30}, {"match": "a[2]", "threshold": 10})
    assert gate.diff(base, head, "--threshold", "25").kinds == {}
    assert gate.diff(base, head, config=config).kinds == {"a[2]": "slower", "b": "slower"}
    assert gate.diff(base, head, "--threshold", "25", config=config).kinds == {"a[2]": "slower"}


def test_a_floor_applies_to_its_own_dimension(gate):
    base = custom(("tick", 5, "us"), ("long", 0.05, "ms"), ("rate", 5, "GB/s"))
    head = custom(("tick", 6, "us"), ("long", 0.06, "ms"), ("rate", 4, "GB/s"))
    assert gate.diff(base, head, "--floor", "2us").kinds == {"long": "slower", "rate": "slower"}
    run = gate.diff(base, head, config=rules({"match": "rate", "floor": 1}))
    assert run.kinds == {"tick": "slower", "long": "slower"}


@pytest.mark.parametrize("name, unit", [("load", "%"), ("score", ""), ("free memory", "MB")])
def test_a_direction_is_never_guessed(gate, name, unit):
    base, head = (custom((name, value, unit), ("k", 1, "s")) for value in (50, 100))
    run = gate.diff(base, head)
    assert (run.status, run.kinds) == (0, {name: "unclear"})
    assert "lower or higher is better" in run.finding["message"]
    for better, kind in (("lower", "slower"), ("higher", "faster")):
        assert gate.diff(base, head, config=rules({"match": "*", "better": better})).kinds == {
            name: kind
        }


FAILED = {"error_occurred": True, "error_message": "out of memory\nmore"}
SKIPPED = {"skipped": True, "skip_message": "needs sm_90"}
STATES = {
    "value": [("k", 5)],
    "failed": [("k", 0, FAILED)],
    "failed once": [("k", 5), ("k", 0, FAILED)],
    "skipped": [("k", 0, SKIPPED)],
    "nan": [("k", float("nan"))],
    "infinite": [("k", float("inf"))],
    "negative": [("k", -1)],
    "absent": [],
}


@pytest.mark.parametrize(
    "base, head, kind",
    [
        ("value", "failed", "broken"),
        ("value", "failed once", "broken"),
        ("value", "nan", "broken"),
        ("value", "infinite", "broken"),
        ("value", "negative", "broken"),
        ("value", "skipped", "removed"),
        ("value", "absent", "removed"),
        ("absent", "failed", "broken"),
        ("skipped", "failed", "broken"),
        ("absent", "value", "added"),
        ("failed", "value", "added"),
        ("failed", "failed", "unclear"),
        ("absent", "nan", "unclear"),
        ("skipped", "skipped", None),
    ],
)
def test_a_result_without_a_value_is_never_a_speed_up(gate, base, head, kind):
    run = gate.diff(*(google(("other", 1), *STATES[state]) for state in (base, head)))
    assert run.kinds == ({"k": kind} if kind else {})
    assert run.status == (kind in ("broken", "removed"))
    if kind == "broken":
        assert run.finding["reason"] == "benchmark"


def test_failures_in_other_formats_are_broken_under_any_flag(gate):
    failing = hyperfine(k=[0.001])
    failing["results"][0]["exit_codes"] = [None]
    thrown = {"is_skipped": True, "skip_reason": "Unexpected error: launch", "summaries": None}
    table = tilegym({"N": "8.0", "CuTile": 1.5})
    for base, head in (
        (hyperfine(k=[1]), failing),
        (nvbench(nvbench_state(1)), nvbench(nvbench_state(1) | thrown)),
        (table, table | {"status": "TIMEOUT", "benchmarks": []}),
        ("k,1,s\n", "k,FAILED,s\n"),
        ("N,A (ms),B (ms)\n1,2.5,3.5\n", "N,A (ms),B (ms)\n1,2.5,\n"),
    ):
        run = gate.diff(base, head, "--message", "[run_process_replay]")
        assert run.status == 1 and "broken" in run.kinds.values(), run


def test_no_match_at_all_is_never_a_pass(gate):
    base, head = custom(("old", 1, "s")), custom(("new", 1, "s"))
    assert gate.diff(base, head).status == 1
    assert gate.diff(base, head, "--fail-on", "slower").status == 2
    assert (
        gate.diff(base, head, "--message", "[run_process_replay]").report["verdict"] == "accepted"
    )
    assert gate.read(google(*STATES["skipped"])).status == 2
    assert gate.read(google(*STATES["failed"])).status == 2


def test_an_opt_in_can_name_benchmarks_or_kernels(gate):
    base, head = custom(("k", 1, "s")), custom(("k", 2, "s"))
    assert gate.diff(base, head, "--message", "[run_process_replay: benchmarks]").status == 0
    assert gate.diff(base, head, "--message", "[run_process_replay: kernels]").status == 1


def test_another_gpu_model_is_unclear_unless_overridden(gate):
    base, head = nvbench(nvbench_state(1)), nvbench(nvbench_state(2), gpus=["NVIDIA T4"])
    run = gate.diff(base, head)
    assert (run.status, run.finding["kind"]) == (2, "unclear")
    assert "A100" in run.finding["message"] and "T4" in run.finding["message"]
    run = gate.diff(base, head, "--any-gpu")
    assert run.finding["kind"] == "slower" and "different GPU models" in run.output


def test_the_same_model_under_another_index_is_the_same_hardware(gate):
    base = nvbench(nvbench_state(1), nvbench_state(5, device=1), gpus=["A100", "T4"])
    head = nvbench(nvbench_state(5), nvbench_state(2, device=2), gpus=["T4", "A100", "NVIDIA A100"])
    assert gate.diff(base, head).kinds == {"copy Device=2": "slower"}


def test_two_gpus_of_one_model_are_judged_apart(gate):
    base, head = (
        nvbench(nvbench_state(1), nvbench_state(time, device=1), gpus=["A100"] * 2)
        for time in (1, 2)
    )
    assert gate.diff(base, head).kinds == {"copy Device=1": "slower"}


def test_another_host_cpu_is_only_a_warning(gate):
    run = gate.diff(pytest_benchmark("t", median=1), pytest_benchmark("t", "EPYC", median=2))
    assert run.finding["kind"] == "slower"
    assert "another host CPU (base: Xeon; head: EPYC)" in run.output


def test_a_capture_that_is_partial_has_removed_nothing(gate):
    base = Folder(a=custom(("k", 1, "s"), ("late", 1, "s")))
    gate.write("head.out-folder/run.jsonl", {"type": "capture", "version": 1, "partial": True})
    assert gate.diff(base, Folder(a=custom(("k", 1, "s")))).kinds == {"late": "unclear"}


@pytest.mark.full
def test_the_simulations_hold_over_20000_runs():
    program = os.path.join(os.path.dirname(KREPLAY), "tests", "unit", "test_bench_simulation")
    subprocess.run([program], env={"KREPLAY_SIMULATION_RUNS": "20000"}, check=True)
