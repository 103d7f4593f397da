import pytest

from support.cuda import CudaError, Device

# Ends a kernel that a fault in the device has made endless.
STEP_BUDGET = 50_000_000


@pytest.fixture(scope="session")
def device():
    return Device(step_budget=STEP_BUDGET)


@pytest.fixture(scope="session", params=["portable", "avx2", "avx512"])
def each_device(request):
    """The device with each build of its vector code."""
    try:
        return Device(step_budget=STEP_BUDGET, vectors=request.param)
    except CudaError as error:
        pytest.skip(error.report.message)
