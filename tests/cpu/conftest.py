import contextlib

import pytest

from support.cuda import CudaError, Device

# Ends a kernel that a fault in the device has made endless.
STEP_BUDGET = 50_000_000


@pytest.fixture(scope="session")
def device():
    return Device(step_budget=STEP_BUDGET, hazards=1)


@pytest.fixture(scope="session")
def all_devices():
    """The device with each build of its vector code that this processor can run."""
    devices = [Device(step_budget=STEP_BUDGET, vectors="portable")]
    for vectors in ("avx2", "avx512"):
        with contextlib.suppress(CudaError):
            devices.append(Device(step_budget=STEP_BUDGET, vectors=vectors))
    return devices
