"""The CPU device says, and enforces, the limits of the architecture that it is given."""

import ctypes

import pytest

from support.cuda import CudaError, Device

MAJOR, MINOR, THREADS, SHARED, OPT_IN, CLUSTERS, TENSOR_MAPS = 75, 76, 39, 81, 97, 120, 127
MULTIPROCESSORS = 16

# From the programming guide's table: threads and KiB of a multiprocessor, and KiB of a block.
GUIDE = {
    75: (1024, 64, 64),
    80: (2048, 164, 163),
    86: (1536, 100, 99),
    89: (1536, 100, 99),
    90: (2048, 228, 227),
    100: (2048, 228, 227),
    120: (1536, 100, 99),
}


def empty_kernel(target):
    return f".version 8.8\n.target sm_{target}\n.address_size 64\n.entry k() {{ ret; }}"


def assert_most_shared(device, target, kib):
    assert device.run(empty_kernel(target), shared=kib * 1024).blocks_run == 1
    with pytest.raises(CudaError, match=f"exceed the limit of {kib * 1024}"):
        device.run(empty_kernel(target), shared=kib * 1024 + 1)


@pytest.mark.parametrize("arch", GUIDE)
def test_the_device_says_and_enforces_an_architectures_limits(arch):
    device = Device(arch=f"sm_{arch}")
    threads, shared, opt_in = GUIDE[arch]
    wanted = {MAJOR: arch // 10, MINOR: arch % 10, THREADS: threads, SHARED: shared * 1024}
    wanted |= {OPT_IN: opt_in * 1024, CLUSTERS: arch >= 90, TENSOR_MAPS: arch >= 90}
    said = {key: device.get(ctypes.c_int, "cuDeviceGetAttribute", key, 0).value for key in wanted}
    assert said == wanted
    assert_most_shared(device, 75, opt_in)


@pytest.mark.parametrize("target", [86, 90, 120])
def test_a_kernel_for_a_later_architecture_has_that_ones_limits(device, target):
    assert_most_shared(device, target, GUIDE[target][2])


@pytest.mark.parametrize(("arch", "count"), [(80, 1), (90, 8), (120, 8)])
def test_the_runtime_finds_enough_multiprocessors_for_a_cluster(arch, count):
    device = Device(arch=f"sm_{arch}")
    ask = ctypes.c_int, "cuDeviceGetAttribute", MULTIPROCESSORS, 0
    assert device.get(*ask).value == 1
    device.library.kreplayCpuNoteRuntime()
    assert device.get(*ask).value == count
