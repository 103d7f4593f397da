"""No text crashes the device: it runs, or is refused in one line."""

import random
import re

import numpy as np
import pytest
from instruction_cases import CASES

from support.cuda import CudaError, Device


@pytest.fixture(scope="module")
def impatient():
    return Device(step_budget=3000)


def outcome(device, ptx):
    try:
        return device.run(ptx, *np.zeros((8, 16384), np.uint8), block=64).problem
    except CudaError as error:
        if error.name == "CUDA_ERROR_NOT_FOUND":
            return "no kernel"
        assert error.report.message and "\n" not in error.report.message
        return error.report.problem


def test_damaged_modules_run_or_are_refused(impatient):
    generator, outcomes = random.Random(8), set()
    for case in CASES:
        tokens = re.findall(r"[%\w]+|\s+|.", case.ptx)
        at = generator.randrange(len(tokens) // 2, len(tokens))
        tokens[at] = generator.choice([*tokens, "", "-1", "4294967296"])
        outcomes.add(outcome(impatient, "".join(tokens)))
    assert outcomes >= {"none", "unsupported", "fault"}
