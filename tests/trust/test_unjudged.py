"""What was not judged is said, and is not judged for less reason than there is."""

import pytest

from support.captures import N, kernel, launch, only_on_cpu, schedule, single

RACE = f"__shared__ float s[{N}]; s[threadIdx.x] = x[i]; y[i] = s[threadIdx.x ^ 1];"
OVERRUN = f"y[i] = x[i + {N}];"


def test_the_headline_counts_unjudged_kernels_beside_benchmarks(diff):
    header = {"type": "capture", "version": 1, "requires": ["regenerated"], "partial": True}
    stale = kernel("k", shortfall={"kind": "no-input"})
    times = {"benchmarks/times.csv": "gemm,10,ms\n"}
    result = diff({"c.jsonl": [kernel("k")]} | times, {"c.jsonl": [header, stale]} | times)
    assert result.report["kernels"]["unjudged"] == 1
    for text in result.stdout, result.report["coverage"]:
        assert "left 1 more kernel unjudged" in text and "1 benchmark" in text


def chain(first, second):
    launches = launch("first", "t", "x"), launch("second", "y", "t")
    return [kernel("first", first), kernel("second", second), schedule(*launches)]


@only_on_cpu
def test_a_race_on_both_sides_leaves_results_to_be_judged(diff):
    sides = chain(RACE, "y[i] = x[i] + 1;"), chain(RACE, "y[i] = x[i] + 2;")
    for checked in True, False:
        result = diff(*sides, env={"KREPLAY_CPU_HAZARDS": str(int(checked))})
        assert result.kinds == ["code", "output"]


@only_on_cpu
@pytest.mark.parametrize("later", [RACE, OVERRUN])
def test_a_new_fault_is_broken_although_base_fails_later(diff, later):
    flag = "--message", "[run_process_replay]"
    result = diff(chain("y[i] = x[i];", later), chain(OVERRUN, later), *flag)
    assert result.status == 1 and "launch 1 (first)" in result.one("broken")["message"]


@only_on_cpu
def test_a_fault_where_base_fails_too_or_never_came_is_unclear(diff):
    assert diff(single(f"y[i + {N}] = 1;"), single(OVERRUN)).kinds == ["code", "unclear"]
    result = diff(chain(OVERRUN, "y[i] = 1;"), chain("y[i] = x[i];", f"y[i + {N}] = 1;"))
    assert result.kinds == ["code", "code", "unclear"]
