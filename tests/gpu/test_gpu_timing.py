"""Timing, against a driver whose clock is known."""

import pytest

from support.captures import buffer, kernel, launch, run, schedule, single, write
from support.schema import check_schema
from support.tuning import spin


def total(result, name="s"):
    return next(r for r in result.report["timings"] if r["schedule"] == name and "launch" not in r)


def scripted_seconds(diff, base, head):
    """The script's time for each side, from the CPU device's own counts."""
    counts = diff(base, head).one("code")["counts"]
    return [2e-6 + 1e-8 * counts[side]["warp_instructions"] for side in ("base", "head")]


def test_times_are_cold_and_free_of_the_hosts_delay(gpu, diff):
    sides = single(spin(500)), single(spin(600))
    result = gpu.diff(*sides)
    before, after = scripted_seconds(diff, *sides)
    row, slower = total(result), result.one("slower")
    assert (row["base"]["seconds"], row["head"]["seconds"]) == pytest.approx(
        (before, after), rel=1e-4
    )
    assert slower["change"] == pytest.approx(after / before - 1, rel=1e-3) and slower["fails"]
    assert row["head"]["occupancy"] == 0.25 and "occupancy 25% -> 25%" in slower["message"]
    assert result.report["device"] == "gpu" and "counts" not in result.one("code")
    assert "Cost:    Slower. 1 GPU time got worse" in result.stdout
    assert "Scripted GPU 0 (sm_80), CUDA driver 1" in result.stdout


def test_an_executor_that_is_killed_while_timing_hides_no_slowdown(gpu, tmp_path):
    assert gpu.diff(single(spin(500)), single(spin(600)), killed_once=1).kinds == ["code", "slower"]
    assert (tmp_path / "driver.log.killed").exists()


def test_the_cpu_device_claims_no_time(diff):
    result = diff(single(spin(500)), single(spin(5000)))
    assert result.kinds == ["code"] and "timings" not in result.report


@pytest.mark.parametrize(
    "base, head, options, kinds",
    [
        (500, 560, (), ["code", "slower"]),
        (560, 500, (), ["code", "faster"]),
        (500, 510, (), ["code"]),
        (500, 560, ("--threshold", "20"), ["code"]),
        (2, 8, (), ["code"]),  # a fifth slower, but by less than a microsecond
    ],
)
def test_threshold_and_floor(gpu, base, head, options, kinds):
    assert gpu.diff(single(spin(base)), single(spin(head)), *options, noise=0.02).kinds == kinds


def test_repeats_adapt_to_the_noise(gpu):
    sides, options = (single(spin(500)), single(spin(501))), ("--timing-budget", "60")
    quiet, noisy = (total(gpu.diff(*sides, *options, noise=n))["head"] for n in (0.001, 0.05))
    assert quiet["samples"] <= 10 and noisy["samples"] > 80
    assert max(quiet["uncertainty"], noisy["uncertainty"]) <= 0.01


def test_noise_that_outlasts_the_budget_is_unclear(gpu):
    result = gpu.diff(single(spin(500)), single(spin(501)), "--timing-budget", "1e-6", noise=0.2)
    assert result.kinds == ["code", "unclear"] and "too noisy" in result.one("unclear")["message"]


def test_sides_take_turns_so_that_drift_cancels(gpu):
    sides = (
        [kernel(name, spin(n)), schedule(launch(name, "y", "x"))]
        for name, n in (("a", 500), ("b", 501))
    )
    assert gpu.diff(*sides, drift=0.002, noise=0.01).kinds == ["code"]
    timed = "".join(what[-1] for _, what in gpu.calls() if what.startswith("time"))
    assert timed.startswith("aabb" + "abba" * 5)


def test_inputs_are_restored_between_runs(gpu, diff):
    def side(step):
        body = spin("y[i]", f"y[i] + {step}")
        return single(body, [buffer("y", contents=[300] * 64)])

    result = gpu.diff(side(100), side(100.001))
    assert total(result)["head"]["seconds"] == pytest.approx(
        scripted_seconds(diff, side(100), side(100.001))[1], rel=1e-4
    )


def test_a_slower_launch_shows_though_the_total_hides_it(gpu):
    def side(rounds):
        launches = launch("big", "t", "x"), launch("small", "y", "t")
        return [kernel("big", spin(9000)), kernel("small", spin(rounds)), schedule(*launches)]

    result = gpu.diff(side(200), side(400))
    assert (result.one("slower")["name"], total(result)["status"]) == ("small", "same")
    assert [row.get("launch") for row in result.report["timings"]] == [None, 1, 2]


def test_a_schedule_longer_than_a_drivers_queue(gpu):
    sides = ([kernel("k", spin(n)), schedule(*[launch("k", "y", "x")] * 300)] for n in (1, 2))
    rows = gpu.diff(*sides).report["timings"]
    whole, *launches = (row["head"]["seconds"] for row in rows)
    assert len(launches) == 300 and max(launches) < 3e-6 and whole == pytest.approx(sum(launches))


def test_replay_profiles_one_capture(gpu, tmp_path):
    launches = launch("small", "t", "x"), launch("big", "y", "t"), launch("small", "z", "y")
    capture = write(
        tmp_path / "one", [kernel("big", spin(900)), kernel("small", spin(9)), schedule(*launches)]
    )
    on_gpu, on_cpu = (
        run(tmp_path, "replay", capture, env=gpu.environment()),
        run(tmp_path, "replay", capture),
    )
    assert (on_gpu.status, on_gpu.kinds, on_cpu.status) == (0, [], 0)
    check_schema(on_gpu.report)
    for timed, counted in zip(on_gpu.report["profile"], on_cpu.report["profile"], strict=True):
        expected = 2e-6 * timed["launches"] + 1e-8 * counted["warp_instructions"]
        assert timed["seconds"] == pytest.approx(expected, rel=1e-4) and "seconds" not in counted
        assert timed["resources"]["registers"] > 0 and timed["compile_seconds"] > 0
    assert [(row["name"], row["launches"]) for row in on_gpu.report["profile"]] == [
        ("big", 1),
        ("small", 2),
    ]


def test_times_behind_a_gate_that_gave_up_are_not_trusted(gpu):
    result = gpu.diff(single(spin(500)), single(spin(600)), stalls=1)
    assert result.kinds == ["code", "unclear"] and not result.report.get("timings")
    assert "not timed: the host took over a second" in result.one("unclear")["message"]


def test_occupancy_is_known_for_a_launch_with_more_shared_memory_than_the_last(gpu):
    def side(value):
        launches = (launch("k", "y", "x", shared=size) for size in (2048, 1024))
        return [kernel("k", f"y[i] = x[i] * {value};"), schedule(*launches)]

    rows = [row for row in gpu.diff(side(2), side(3)).report["timings"] if "launch" in row]
    assert [row["head"].get("occupancy") for row in rows] == [0.25, 0.25]


def test_blocking_launches_are_not_passed_on_to_the_driver(gpu):
    result = gpu.diff(single(spin(500)), single(spin(600)), env={"CUDA_LAUNCH_BLOCKING": "1"})
    assert result.kinds == ["code", "slower"]


@pytest.mark.parametrize(("external", "kinds"), [(2, ["code", "slower"]), (1, ["code", "unclear"])])
def test_launches_around_a_librarys_are_timed_if_its_effects_are_inputs(gpu, external, kinds):
    gaps = [{"what": "a launch of gemm, from libcublas", "count": 2, "external": external}]
    base, head = (
        [kernel("k", spin(rounds)), schedule(launch("k", "y", "x"), gaps=gaps)]
        for rounds in (500, 600)
    )
    assert sorted(gpu.diff(base, head).kinds) == kinds
