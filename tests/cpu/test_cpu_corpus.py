"""Real tinygrad schedules run without a false alarm, and agree with NumPy."""

import functools
import json
import re

import ml_dtypes
import numpy as np
import pytest

from support.captures import CORPUS, needs_corpus
from support.cuda import compile_ptx

pytestmark = needs_corpus

SPECIAL_DTYPES = {"bf16": ml_dtypes.bfloat16, "bool": np.bool_}


def dtype_of(name):
    return np.dtype(SPECIAL_DTYPES.get(name) or f"{name[0]}{int(name[1:]) // 8}")


@functools.cache
def read_capture(name):
    records = [json.loads(line) for line in (CORPUS / f"{name}.jsonl").read_text().splitlines()]
    kernels = {record["id"]: record for record in records if record["type"] == "kernel"}
    return kernels, [record for record in records if record["type"] == "schedule"]


def seeded(buffer, random):
    dtype = dtype_of(buffer["dtype"])
    count = buffer["size"] // dtype.itemsize
    if "f" in buffer["dtype"]:
        return (random.integers(-128, 128, count) / 128).astype(dtype)  # exact even as bf16
    return random.integers(0, 2 if dtype.kind == "b" else 10, count).astype(dtype)


def argument_value(argument, addresses):
    if "buffer" in argument:
        return addresses[argument["buffer"]] + np.uint64(argument.get("offset", 0))
    ((dtype, value),) = argument.items()
    return dtype_of(dtype).type(value)


def run_schedule(device, kernels, schedule):
    """Returns the buffers afterwards, in the order of their first use."""
    device.reset()
    random = np.random.default_rng(1)
    arrays = {buffer["id"]: seeded(buffer, random) for buffer in schedule["buffers"]}
    addresses = {name: device.upload(array) for name, array in arrays.items()}
    for launch in schedule["launches"]:
        kernel = kernels[launch["kernel"]]
        module = device.load(compile_ptx(kernel["source"], *kernel["options"]))
        arguments = [argument_value(argument, addresses) for argument in launch["args"]]
        function = device.function(module, kernel["name"])
        device.launch(function, launch["grid"], launch["block"], arguments)
    report = device.report()
    assert report.problem == "none", schedule["name"]
    blocks = sum(int(np.prod(launch["grid"])) for launch in schedule["launches"])
    assert report.blocks_run == report.blocks_launched == blocks
    return [device.download(addresses[name], array) for name, array in arrays.items()]


PAIRS = ["lidx", "refactor", "codegen", "preamble", "schedule"]
CAPTURES = [f"{pair}/{side}" for pair in PAIRS for side in ("base", "head")]


@pytest.mark.full
@pytest.mark.parametrize("name", [*CAPTURES, "large/head"])
def test_every_schedule_runs(device, name):
    kernels, schedules = read_capture(name)
    assert len(schedules) == (2571 if name.startswith("large") else 91)
    for schedule in schedules:
        run_schedule(device, kernels, schedule)


def softmax(x):
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def expected_result(name, inputs):
    """NumPy's answer for the workloads whose name says what they compute."""
    shape = [int(n) for n in re.findall(r"(?<=[_x])\d+", name)]
    values = [array.astype(np.float64) for array in inputs]
    if name.startswith("matmul_"):
        m, n, k = shape
        return values[0].reshape(m, k) @ values[1].reshape(k, n)
    x = values[0].reshape(shape)
    operations = {"softmax": softmax(x), "argmax": x.argmax(-1), "std": x.std(0, ddof=1)}
    return operations.get(name.split("_")[0], x.sum())


def test_a_sample_of_schedules_agrees_with_numpy(device):
    kernels, schedules = read_capture("refactor/head")
    pattern = r"matmul_\w+_\d+x\d+x\d+|(softmax|argmax|std)_[\dx]+|sum_\d+"
    sample = [schedule for schedule in schedules if re.fullmatch(pattern, schedule["name"])]
    assert len(sample) > 20
    for schedule in sample:
        names = [buffer["id"] for buffer in schedule["buffers"]]
        arrays = dict(zip(names, run_schedule(device, kernels, schedule), strict=True))
        written = [launch["args"][0]["buffer"] for launch in schedule["launches"]]
        inputs = [array for name, array in arrays.items() if name not in written]
        result = arrays[written[-1]]
        expected = expected_result(schedule["name"], inputs).ravel()
        tolerance = 0.1 if result.itemsize == 2 else 1e-5
        np.testing.assert_allclose(
            result.astype(np.float64), expected, atol=tolerance, err_msg=schedule["name"]
        )
