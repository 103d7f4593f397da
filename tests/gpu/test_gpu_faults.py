"""Faults, several cards and special launches, against the scripted driver."""

import os
import re
import subprocess
import sys

import pytest

from support.captures import KREPLAY, ROOT, kernel, launch, schedule, single

CHANGED = single("y[i] = x[i] * 2;"), single("y[i] = x[i] * 2.000001f;")


@pytest.mark.parametrize(
    "name, reason", [("hangs", "timeout"), ("crashes", "crash"), ("hungry", "memory")]
)
def test_a_failed_launch_is_charged_and_the_rest_go_on(gpu, name, reason):
    def side(entry, value):
        kernels = [
            kernel("fine"),
            kernel(entry, f"y[i] = {value};"),
            kernel("k", f"y[i] = {value};"),
        ]
        first = schedule(launch("fine", "t", "x"), launch(entry, "y", "t"), name="a")
        return [*kernels, first, schedule(launch("k", "y", "x"), name="b")]

    result = gpu.diff(side("calm", 1), side(name, 2), "--launch-timeout", "3")
    broken = result.one("broken")
    assert (broken["reason"], broken["head"], result.one("output")["schedule"]) == (
        reason,
        name,
        "b",
    )
    assert broken["message"].startswith("launch 2")


@pytest.mark.parametrize("index, offset", [("i + 1", 256), ("i - 2", -8)])
def test_guard_zones_catch_stray_writes(gpu, index, offset):
    message = gpu.diff(single("y[i] = 1;"), single(f"y[{index}] = 1;")).one("broken")["message"]
    assert f"out-of-bounds write at offset {offset} of 'y'" in message


def test_a_stray_read_gives_nan(gpu):
    assert (
        "is NaN"
        in gpu.diff(single("y[i] = x[i];"), single("y[i] = x[i + i / 63];")).one("output")[
            "message"
        ]
    )


def test_results_are_judged_against_bases_own_spread(gpu):
    assert gpu.diff(*CHANGED, jitter=0.01).kinds == ["code"]
    wrong = gpu.diff(CHANGED[0], single("y[i] = x[i] * 2 + 0.5f;"), jitter=0.01)
    assert "differs from itself" in wrong.one("output")["message"]
    assert "differs too much" in gpu.diff(*CHANGED, jitter=5).one("unclear")["message"]


def test_another_architecture_is_recompiled_or_unclear(gpu):
    sides = [single(f"y[i] = {n};", arch="sm_90") for n in (1, 2)]
    assert "recompiled" in gpu.diff(*sides).report["notes"][0]
    assert (
        "built for sm_90, on this sm_80 card"
        in gpu.diff(*sides, newest=80).one("unclear")["message"]
    )


def test_a_broken_driver_is_an_error_and_no_card_is_not(gpu, diff):
    broken = gpu.diff(*CHANGED, init=803)
    assert broken.status == 2 and "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH" in broken.stderr
    assert gpu.diff(*CHANGED, init=100).report["device"] == "cpu"
    assert (
        "there is no GPU"
        in diff(single(), single(), "--device", "gpu", env=gpu.environment(init=100)).stderr
    )


def test_each_visible_card_has_a_worker(gpu):
    sides = [
        [kernel("k", f"y[i] = {n};")] + [schedule(launch("k", "y", "x"), name=s) for s in "abcdef"]
        for n in (1, 2)
    ]
    assert len(gpu.diff(*sides, gpus=3).all("output")) == 6
    assert {ordinal for ordinal, what in gpu.calls() if what == "launch k"} == {"0", "1", "2"}
    gpu.diff(*sides, gpus=3, env={"CUDA_VISIBLE_DEVICES": "2"})
    assert [call for call in gpu.calls() if call[1] == "open"] == [("0", "open")]


def test_special_launches_reach_the_driver(gpu):
    def side(value):
        special = launch(
            "k", "y", "x", grid=16, block=4, shared=60000, cluster=[16, 1, 1], cooperative=True
        )
        return [kernel("k", f"y[i] = {value};"), schedule(special)]

    assert "output" in gpu.diff(side(1), side(2)).kinds
    expected = {
        "attribute 8=60000",
        "attribute 14=1",
        "launch-attribute 4=16,1,1",
        "launch-attribute 2=1,0,0",
    }
    assert expected <= {what for _, what in gpu.calls()}


def test_a_launch_that_lacks_its_tensor_map_is_unclear(gpu):
    prefetch = "cp.async.bulk.prefetch.tensor.1d.L2.global [%%0, {%%1}];"
    body = f'asm volatile("{prefetch}" ::"l"(x), "r"(i)); y[i] = %d;'
    result = gpu.diff(*(single(body % n, arch="sm_90") for n in (1, 2)))
    assert "tensor maps" in result.one("unclear")["message"]


def test_nvidias_assembler_accepts_the_gate_kernel(diff):
    text = (ROOT / "src/worker/timer.c").read_text()
    ptx = "\n".join(re.findall(r'"(.*)\\n"', text))
    result = diff([], {"gate.ptx": ptx})
    assert "kreplay_gate" in ptx and (result.kinds, result.report["compiled"]) == (["added"], 1)


@pytest.mark.full
def test_the_hardware_tests_pass_against_the_scripted_driver(gpu):
    env = os.environ | gpu.environment(noise=0.01, clusters=1) | {"KREPLAY_TEST_ROUNDS": "2000"}
    env |= {"KREPLAY_VENV": sys.prefix, "KREPLAY_CPU_ARCH": "sm_90"}
    only = ["-k", "test_hardware and not libcudart"]
    done = subprocess.run(
        [ROOT / "scripts/gpu-test.sh", KREPLAY, *only], env=env, capture_output=True, text=True
    )
    assert done.returncode == 0 and " passed" in done.stdout, done.stdout + done.stderr
