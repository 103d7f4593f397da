"""The PTX of the kernel that timed launches are queued behind, run on the CPU device."""

import re

import numpy as np
import pytest

from support.captures import ROOT
from support.cuda import Device


@pytest.mark.parametrize("opened, gave_up", [(1, 0), (0, 1)])
def test_the_gate_says_whether_it_gave_up(opened, gave_up):
    ptx = "\n".join(re.findall(r'"(.*)\\n"', (ROOT / "src/worker/timer.c").read_text()))
    # The CPU device's clock counts steps, and a second of them would take too long.
    ptx = ptx.replace("1000000000", "1000")
    flags = np.array([opened, 0], np.uint32)
    Device().run(ptx, flags, block=1, name="kreplay_gate")
    assert flags.tolist() == [opened, gave_up]
