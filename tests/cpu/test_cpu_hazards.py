"""Races, wrong masks and undefined values are named with both lines, and nothing else is."""

import ctypes
import re

import numpy as np
import pytest
from hazard_kernels import CORRECT, HAZARDS, source_of

from support.cuda import CudaError, Device, compile_ptx


class Hazard(ctypes.Structure):
    _fields_ = [
        ("kind", ctypes.c_uint32),
        ("source_lines", ctypes.c_uint32 * 2),
        ("ptx_lines", ctypes.c_uint32 * 2),
        ("block", ctypes.c_uint64),
        ("object", ctypes.c_uint64),
        ("other", ctypes.c_char * 32),
        ("message", ctypes.c_char * 768),
    ]


class Hazards(ctypes.Structure):
    _fields_ = [("count", ctypes.c_uint32), ("is_cut", ctypes.c_uint32), ("items", Hazard * 32)]


def take_hazards(device):
    hazards = Hazards()
    device.library.kreplayCpuHazards(ctypes.byref(hazards))
    return hazards.items[: hazards.count]


@pytest.fixture(scope="module")
def listing():
    device = Device(step_budget=1_000_000, threads=4)
    take_hazards(device)
    return device


def run(device, body):
    out, scratch = np.zeros(192, np.int32), np.zeros(1024, np.int32)
    given = np.arange(1, 193, dtype=np.int32)
    ptx = compile_ptx(source_of(body), "-lineinfo")
    device.run(ptx, out, given, scratch, np.int32(1), grid=3, block=64)
    return out


def lines_marked(body, mark):
    lines = enumerate(source_of(body).split("\n"), 1)
    return [number for number, line in lines if mark in line.partition("//")[2]]


@pytest.mark.parametrize("name", HAZARDS)
def test_a_hazard_is_listed_with_both_lines(listing, name):
    body, message = HAZARDS[name]
    run(listing, body)
    found = {hazard.message.decode(): hazard for hazard in take_hazards(listing)}
    named = [hazard for words, hazard in found.items() if re.search(message, words)]
    assert named, list(found)
    assert named[0].source_lines[0] in lines_marked(body, "1")
    assert named[0].source_lines[1] in (lines_marked(body, "2") or [0, named[0].source_lines[0]])


@pytest.mark.parametrize("name", CORRECT)
def test_correct_code_has_no_hazard(listing, name):
    run(listing, CORRECT[name])
    assert [hazard.message for hazard in take_hazards(listing)] == []


def test_a_hazard_ends_the_launch_unless_it_is_listed_or_allowed(device, listing):
    body = HAZARDS["global: two lanes store different values"][0]
    with pytest.raises(CudaError, match="race on global memory"):
        run(device, body)
    for lenient in listing, Device(hazards=0):
        np.testing.assert_array_equal(run(lenient, body)[:96], np.arange(1, 192, 2))
    assert take_hazards(lenient) == []


@pytest.mark.parametrize("last, races", [("9", False), ("9 + (i == 300000)", True)])
def test_blocks_on_several_cores_may_store_one_value_only(listing, last, races):
    source = f"""extern "C" __global__ void k(int *y) {{
      int i = blockIdx.x * 128 + threadIdx.x; y[i % 40000] = {last}; }}"""
    listing.run(compile_ptx(source), np.zeros(40000, np.int32), grid=20000, block=128)
    assert bool(take_hazards(listing)) == races


def random_accesses(random):
    """Stores and loads of whole warps in several shapes, and whether any two of them race."""
    lines, seen, races, epoch = [], {}, False, 0
    for step in range(random.integers(2, 7)):
        size, writes = int(random.choice([1, 2, 4, 8])), random.random() < 0.5
        stride, start = int(random.choice([1, 1, 1, 3])), int(random.integers(0, 200))
        apart, low = int(random.choice([4096, 4096, 4096, 520])), int(random.integers(0, 40))
        high = low + int(random.choice([3, 20, 64]))
        address = f"g + b * {apart} + ({start} + t * {stride}) * {size}"
        kind = {1: "u8", 2: "u16", 4: "u32", 8: "u64"}[size]
        value = f"0x0101010101010101ull * ({step} * 3 + b + 1)"
        access = (
            f'asm volatile("st.{kind} [%0], %1;" :: "l"({address}), "l"({value}));'
            if writes
            else f'{{ asm volatile("ld.{kind} %0, [%1];" : "=l"(x) : "l"({address})); y += x; }}'
        )
        lines.append(f"if (t >= {low} && t < {high}) {access}")
        for b, t in np.ndindex(2, 64):
            first = b * apart + (start + t * stride) * size
            for byte in range(first, first + size) if low <= t < high else ():
                for other_b, other_t, other_epoch, wrote in seen.setdefault(byte, []):
                    unordered = other_b != b or (other_t != t and other_epoch == epoch)
                    races |= unordered and (writes or wrote)
                seen[byte].append((b, t, epoch, writes))
        if random.random() < 0.6:
            lines.append("__syncthreads();")
            epoch += 1
    return "\n".join(lines), races


def test_races_on_global_memory_are_those_of_a_model_that_keeps_every_access(listing):
    random = np.random.default_rng(5)
    cases = [random_accesses(random) for _ in range(60)]
    source = "\n".join(
        f"""extern "C" __global__ void k{number}(char *g, size_t *out) {{
        int t = threadIdx.x, b = blockIdx.x; size_t x, y = 0; {body} out[b * 64 + t] = y; }}"""
        for number, (body, _) in enumerate(cases)
    )
    ptx = compile_ptx(source)
    assert 15 < sum(races for _, races in cases) < 45
    for number, (body, races) in enumerate(cases):
        buffers = np.full(8192, 200, np.uint8), np.zeros(128, np.uint64)
        listing.run(ptx, *buffers, grid=2, block=64, name=f"k{number}")
        assert bool(take_hazards(listing)) == races, body
