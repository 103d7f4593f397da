"""A missing wait or fence in a Hopper kernel is named, and a GPU's rules for launches hold."""

import ctypes
import platform
import subprocess

import numpy as np
import pytest
from hopper_model import (
    CLUSTER_SYNC,
    FINISH_STORES,
    OPEN_GATE,
    REPORTS,
    WAIT,
    descriptor,
    encode_map,
    expect,
    hopper_module,
    run_with_map,
)
from ptx_model import module

from support.cuda import CudaError

OWN = "mad.lo.u32 %r0, %t, 16, %r39;"
STORE = "st.shared.v4.b32 [%r0], {%t, %t, %t, %t};"
READ = "ld.shared.b32 %r1, [%r0]; st.global.b32 [io_4], %r1;"
LOAD = f"@%p7 cp.async.bulk.shared::cluster.global.{REPORTS} [s+%d], [io], 1024, [gate];"
LOAD = "".join(LOAD.replace("%d", str(offset)) for offset in (0, 1024))
SEND = "@%p7 cp.async.bulk.global.shared::cta.bulk_group [io], [s], 2048;"
SUMS = "{%f0, %f1, %f2, %f3}"
DESCRIBE = descriptor("%rd0", 0, 8 << 16 | 16 << 32)
MULTIPLY = f"""wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {SUMS}, %rd0, %rd0, 0, 1, 1, 0, 0;
wgmma.commit_group.sync.aligned;"""
FENCE, FINISH = "wgmma.fence.sync.aligned;", "wgmma.wait_group.sync.aligned 0;"
PROXY, BARRIER = "fence.proxy.async;", "bar.sync 0;"
USE = "add.f32 %f0, %f0, %f1; st.global.f32 [io_4], %f0;"
FILLED = f"{OWN} {STORE} {PROXY} {BARRIER} {DESCRIBE}"
PEER = OWN + "mov.u32 %r2, %cluster_ctarank; xor.b32 %r3, %r2, 1;"
PEER += "mapa.shared::cluster.u32 %r4, %r0, %r3;"
READ_PEER = "ld.shared::cluster.b32 %r1, [%r4]; st.shared.b32 [%r0+2048], %r1;"
WRITE_PEER = "st.shared::cluster.b32 [%r4], %r3;"
KEEP = "ld.shared.b32 %r1, [%r0]; st.shared.b32 [%r0+2048], %r1;"

# Each: a correct kernel with «a part» that it needs, what may take its place, and the message.
FAULTS = {
    "mbarrier wait": (
        f"{OWN} {OPEN_GATE} {expect(2048)} {LOAD} {BARRIER} «{WAIT}» {READ}",
        "",
        "copy to it is in flight: a wait is missing",
    ),
    "too few bytes": (
        f"{OWN} {OPEN_GATE} «{expect(2048)}» {LOAD} {WAIT} {READ}",
        expect(1024),
        "byte 1024 of `s`, while an asynchronous copy",
    ),
    "too many bytes": (
        f"{OPEN_GATE} «{expect(2048)}» {LOAD} {WAIT}",
        expect(2064),
        "never end: its mbarrier expects 0 more arrivals and 16 more bytes",
    ),
    "arrival": (f"{OPEN_GATE} «{expect(2048)}» {LOAD} {WAIT}", "", "expects 1 more arrivals"),
    "barrier before a load": (
        f"{FILLED} {OPEN_GATE} {KEEP} «{BARRIER}» {expect(2048)} {LOAD} {WAIT}",
        "",
        "race on shared memory|in flight",
    ),
    "bulk wait": (
        f"{FILLED} {SEND} «{FINISH_STORES}» {BARRIER} st.shared.b32 [%r0], 999;",
        "cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 1;",
        "operation that reads it is in flight: a wait is missing",
    ),
    "bulk commit": (
        f"{FILLED} {SEND} «{FINISH_STORES}» {BARRIER} st.shared.b32 [%r0], 999;",
        "cp.async.bulk.wait_group 0;",
        "a wait is missing",
    ),
    "proxy fence before a store": (
        f"{OWN} {PROXY} {STORE} «{PROXY}» {BARRIER} {SEND} {FINISH_STORES}",
        "",
        "a fence.proxy.async is missing",
    ),
    "proxy fence before a wgmma": (
        f"{OWN} {STORE} «{PROXY}» {BARRIER} {DESCRIBE} {FENCE} {MULTIPLY} {FINISH}",
        "",
        "a fence.proxy.async is missing",
    ),
    "barrier before a wgmma": (
        f"{OWN} {STORE} {PROXY} «{BARRIER}» {DESCRIBE} {FENCE} {MULTIPLY} {FINISH}",
        "",
        "race on shared memory: a read",
    ),
    "mbarrier wait before a wgmma": (
        f"{OPEN_GATE} {expect(2048)} {LOAD} «{WAIT}» {DESCRIBE} {FENCE} {MULTIPLY} {FINISH}",
        "",
        "copy to it is in flight",
    ),
    "first wgmma fence": (f"{FILLED} «{FENCE}» {MULTIPLY} {FINISH}", "", "wgmma.fence is missing"),
    "later wgmma fence": (
        f"{FILLED} {FENCE} {MULTIPLY} {FINISH} {USE} «{FENCE}» {MULTIPLY} {FINISH}",
        "",
        "wgmma.fence is missing",
    ),
    "wgmma wait before its result": (
        f"{FILLED} {FENCE} {MULTIPLY} «{FINISH}» {USE}",
        FINISH.replace("0", "1"),
        "a wgmma.wait_group is missing",
    ),
    # One thread's wait speaks for its warpgroup.
    "wgmma wait before a load": (
        f"{FILLED} {OPEN_GATE} {FENCE} {MULTIPLY} «{FINISH}» {expect(2048)} {LOAD} {WAIT}",
        "",
        "operation that reads it is in flight",
    ),
    "a warp of the group": (
        f"{FILLED} setp.ge.u32 %p0, %t, «128»; @%p0 ret; {FENCE} {MULTIPLY} {FINISH}",
        "96",
        "not reached by all threads of its warpgroup: 3 of 4",
    ),
    "matrix in bounds": (
        f"{FILLED} add.u64 %rd0, %rd0, «0»; {FENCE} {MULTIPLY} {FINISH}",
        "1984",
        "out-of-bounds read of a matrix at offset 32768 of the shared variable `s`",
    ),
    "size": (f"{FILLED} mov.u32 %r1, «32»; {SEND.replace('2048', '%r1')}", "24", "multiple of 16"),
    "global bounds": (
        f"{FILLED} {SEND.replace('[io]', '[io+«0»]')}",
        "16",
        "out-of-bounds write of 2048 bytes at offset 16",
    ),
}
CLUSTER_FAULTS = {
    "barrier before a read": (
        f"{PEER} {CLUSTER_SYNC} {STORE} «{CLUSTER_SYNC}» {READ_PEER} {CLUSTER_SYNC}",
        BARRIER,
        "races with that block|which nothing wrote",
    ),
    "barrier after a read": (
        f"{PEER} {STORE} {CLUSTER_SYNC} {READ_PEER} «{CLUSTER_SYNC}» st.shared.b32 [%r0], 999;"
        + CLUSTER_SYNC,
        "",
        "race",
    ),
    "barrier after a write": (
        f"{PEER} {STORE} {CLUSTER_SYNC} {WRITE_PEER} «{CLUSTER_SYNC}» {KEEP} {CLUSTER_SYNC}",
        "",
        "race",
    ),
    "first barrier": (f"{PEER} «{CLUSTER_SYNC}» {WRITE_PEER} {CLUSTER_SYNC}", "", "not have start"),
    "last barrier": (
        f"{PEER} {STORE} {CLUSTER_SYNC} {READ_PEER} «{CLUSTER_SYNC}»",
        "",
        r"shared memory of block \(\d,0,0\), which has exited",
    ),
    "rank": (
        f"{PEER} {CLUSTER_SYNC} mapa.shared::cluster.u32 %r4, %r0, «%r3»; {WRITE_PEER}"
        + CLUSTER_SYNC,
        "2",
        "not allocated shared memory",
    ),
    "state space": (
        f"{PEER} {CLUSTER_SYNC} st.shared«::cluster».b32 [%r4], 1; {CLUSTER_SYNC}",
        "::cta",
        "not allocated shared memory",
    ),
    "a thread of the cluster": (
        f"{OPEN_GATE} «» {CLUSTER_SYNC}",
        f"@!%p7 bra ON; {WAIT} ON:",
        "can never end|waits for ever",
    ),
}


@pytest.mark.parametrize("name", FAULTS | CLUSTER_FAULTS)
def test_what_is_missing_is_named(device, name):
    body, wrong, message = (FAULTS | CLUSTER_FAULTS)[name]
    before, right, after = body.replace("»", "«").split("«")
    blocks = 1 + (name in CLUSTER_FAULTS)

    def run(part):
        ptx = hopper_module(before + part + after, "io", blocks)
        device.run(ptx, np.zeros(2048, np.uint8), grid=blocks, block=128)

    run(right)
    with pytest.raises(CudaError, match=message) as caught:
        run(wrong)
    assert caught.value.report.problem == "fault"


@pytest.mark.parametrize(
    ("corner", "target", "message"),
    [
        ("{1, 0}", "s", "starts at element 1 of a row"),
        ("{0, 0}", "s+64", "multiple of 128 bytes"),
        ("{0, 0}", "s+32640", "out-of-bounds write of 256 bytes"),
        ("{0, 0, 0}", "s", "3 coordinates, but its tensor map has 2"),
    ],
)
def test_a_box_that_a_gpu_refuses_is_a_fault(device, corner, target, message):
    start = f"@%p7 cp.async.bulk.tensor.{corner.count(',') + 1}d.shared::cluster.global.{REPORTS}"
    ptx = hopper_module(f"{OPEN_GATE} {start} [{target}], [map, {corner}], [gate];", "map out")
    with pytest.raises(CudaError, match=message):
        run_with_map(device, ptx, np.zeros((8, 8), np.float32), np.zeros(1), box=(8, 8))


@pytest.mark.parametrize(
    ("mode", "start", "message"),
    [
        ("im2col", "{0, -2, 0}], [gate], {0}", "starts at -2, outside its tensor map's -1 to 5"),
        ("im2col", "{0, 6, 0}], [gate], {0}", "starts at 6, outside"),
        ("im2col", "{0, 0, 0}], [gate], {0, 0}", "an offset for all but two"),
        ("tile", "{0, 0, 0}], [gate]", "made for another mode"),
    ],
)
def test_pixels_that_a_map_does_not_describe_are_refused(device, mode, start, message):
    copy = f"@%p7 cp.async.bulk.tensor.3d.shared::cluster.global.{mode}.{REPORTS}"
    ptx = hopper_module(f"{OPEN_GATE} {copy} [s], [map, {start};", "map out")
    tensor = np.zeros((2, 8, 4), np.float32)
    with pytest.raises(CudaError, match=message):
        run_with_map(device, ptx, tensor, np.zeros(1), box=(8, 4), corners=[(-1,), (-2,)])


def test_a_map_that_claims_more_than_its_buffer_is_out_of_bounds(device):
    body = f"@%p7 cp.async.bulk.tensor.2d.shared::cluster.global.{REPORTS} [s], [map, {{0, 0}}]"
    device.reset()
    tensor = np.zeros((8, 8), np.float32)
    made = device.upload(encode_map(device, device.upload(tensor[:7]), tensor, (8, 8)))
    function = device.function(
        device.load(hopper_module(f"{OPEN_GATE}{body}, [gate];", "map")), "k"
    )
    with pytest.raises(CudaError, match="read of 32 bytes at offset 224 of a global buffer of 224"):
        device.launch(function, 1, 32, [made])


@pytest.mark.parametrize(
    ("address", "shape", "layout"),
    [
        (8, (8, 8), {"box": (8, 8)}),
        (0, (8, 6), {"box": (8, 4)}),
        (0, (8, 8), {"box": (8, 6)}),
        (0, (8, 8), {"box": (257, 8)}),
        (0, (8, 8), {"box": (0, 8)}),
        (0, (8, 8), {"box": (8, 16), "width": 32}),
        (0, (8, 8), {"box": (8, 8), "steps": (9, 1)}),
        (0, (8, 8), {"box": (8, 8), "nan": True}),
        (0, (8, 8), {"box": (8, 8), "kind": 13}),
        (0, (8, 8), {"box": (8, 8), "corners": [(), ()]}),
        (0, (2, 8, 8), {"box": (1025, 8), "corners": [(0,), (0,)]}),
        (0, (2, 8, 8), {"box": (8, 8), "corners": [(4,), (-4,)]}),
        (0, (2, 8, 8, 8), {"box": (8, 8), "corners": [(0, -129), (0, 0)]}),
    ],
)
def test_a_map_outside_the_limits_of_cuda_h_is_refused(device, address, shape, layout):
    encode_map(device, 0, np.zeros((8, 8), np.int32), (8, 8))
    with pytest.raises(CudaError, match="INVALID_VALUE"):
        encode_map(device, address, np.zeros(shape, np.int32), **layout)


def test_a_map_has_the_bytes_that_cutile_makes(device):
    """These words are from the host code of a cubin, less its hints for the cache."""
    made = encode_map(device, 1 << 40, np.zeros((200, 328), np.float16), (128, 64), width=128)
    words = [1 << 40, 41 << 32 | 0x6310, 0, 0, 199 << 32 | 327, 0, 0x3F << 56, 0x7F]
    assert made.view(np.uint64).tolist() == words + [0] * 8


class Attribute(ctypes.Structure):
    _fields_ = [("id", ctypes.c_uint64), ("value", ctypes.c_uint32 * 16)]


class Config(ctypes.Structure):
    _fields_ = [
        ("sizes", ctypes.c_uint32 * 7),
        ("stream", ctypes.c_void_p),
        ("attributes", ctypes.POINTER(Attribute)),
        ("count", ctypes.c_uint32),
    ]


@pytest.mark.parametrize(
    ("directives", "cluster", "opts_in", "expected"),
    [
        ("", 4, False, 4),
        ("", 16, True, 16),
        (".reqnctapercluster 2", 2, False, 2),
        ("", 16, False, "must have 1 to 8 blocks"),
        ("", 3, False, r"divide the grid \(16,1,1\)"),
        (".maxclusterrank 2", 4, False, "must have 1 to 2 blocks"),
        (".reqnctapercluster 2", 4, False, r"not the \(2,1,1\) that the kernel requires"),
        (".explicitcluster", 0, False, "must be launched with a cluster"),
    ],
)
def test_a_launch_names_its_cluster(device, directives, cluster, opts_in, expected):
    body = "mov.u32 %r0, %cluster_nctarank; red.global.add.u32 [out], %r0;"
    device.reset()
    ptx = module(body, "out").replace(")\n{", f") {directives} {{")
    function, total = device.function(device.load(ptx), "k"), np.zeros(1, np.uint32)
    address = device.upload(total)
    device.call("cuFuncSetAttribute", function, 14, opts_in)
    attribute = ctypes.pointer(Attribute(4, (cluster, 1, 1)))
    config = Config((16, 1, 1, 1, 1, 1, 0), None, attribute, cluster > 0)
    launch = "cuLaunchKernelEx", ctypes.byref(config), function
    arguments = (ctypes.c_char_p * 1)(address.tobytes())
    if isinstance(expected, str):
        with pytest.raises(CudaError, match=f"INVALID_CLUSTER_SIZE.*{expected}"):
            device.call(*launch, arguments, None)
    else:
        device.call(*launch, arguments, None)
        assert (device.download(address, total), device.report().blocks_run) == (16 * expected, 16)


def with_host_code(code):
    """Its hidden parameter lies 48 bytes after the first on a GPU, and is copied to `out`."""
    copies = "".join(
        f"ld.param.u64 word, [made+{i}]; st.u64 [to+{i}], word;" for i in range(0, 128, 8)
    )
    return f""".version 8.5\n.target sm_90a\n.address_size 64
    .entry k(.param .u64 out, .param .u64 a, .param .u64 b, .hidden .param .align 64 .b8 made[128])
    .pragma "kreplay_host_code {code.hex()}"; {{ .reg .b64 to, word; ld.param.u64 to, [out];
    {copies} }}"""


HOST_SOURCE = """#include <stdint.h>
int make(long w, long x, long y, volatile uint64_t *p) {
  uint64_t a = p[1], b = p[2]; int32_t i = a, j = b; volatile uint64_t *made = p + 6;
  *made++ = a * b - 7 * a + (b ^ ~a); *made++ = a < b ? a >> (b & 63) : (int64_t)b >> 9;
  *made++ = i < j; *made++ = (int64_t)a >= (int64_t)b; *made++ = (int8_t)a + (uint16_t)b;
  *made++ = (uint32_t)i * 100003u << (j & 31); *made++ = a << 13 | b >> 51; *made++ = -a & b;
  *made++ = i > 5 ? (int64_t)j : (uint8_t)(a >> 8); *made++ = a << 5 | a >> 59;
  *made++ = ((unsigned __int128)a + b) >> 64; *made++ = (a & 7) ? a - 1 : b + 1;
  for (int n = 0; n < (j & 3); n++) *made++ = a += n;
  ((volatile uint16_t *)made)[1] = b; ((volatile uint8_t *)made)[5] = a <= 300;
  return 0; }"""


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it needs x86-64 code")
@pytest.mark.parametrize("level", ["-O0", "-O2", "-Os"])
def test_host_code_gives_what_the_processor_gives(device, tmp_path, level):
    (tmp_path / "make.c").write_text(HOST_SOURCE)
    flags = f"{level} -fcf-protection=none -fno-stack-protector -mno-sse"
    script = f"cc {flags} -c make.c && cc -shared make.o -o make.so"
    script += " && objcopy -O binary -j .text make.o code"
    subprocess.run(script, shell=True, check=True, cwd=tmp_path)
    ptx, native = (
        with_host_code((tmp_path / "code").read_bytes()),
        ctypes.CDLL(tmp_path / "make.so"),
    )
    edges = np.array([0, 1, 6, 300, 2**31, 2**32 - 1, 2**63, 2**64 - 1], np.uint64)
    pairs = np.random.default_rng(0).integers(0, 2**64, (20, 2), np.uint64)
    for a, b in [*pairs, *((a, b) for a in edges for b in edges)]:
        got, expected = np.zeros(16, np.uint64), np.array([0, a, b] + [0] * 19, np.uint64)
        native.make(0, 0, 0, ctypes.c_void_p(expected.ctypes.data))
        device.run(ptx, got, a, b, block=1)
        np.testing.assert_array_equal(got, expected[6:])


@pytest.mark.parametrize(
    "code",
    ["", "0f05c3", "48894100ebfa", "488981b0000000c3", "488b07c3", "e800000000c3", "b001c3"],
    ids=["none", "syscall", "endless", "past the end", "null", "call", "failure"],
)
def test_host_code_reaches_only_the_parameters(device, code):
    with pytest.raises(CudaError, match="NOT_SUPPORTED.*host code that makes this kernel's"):
        device.run(with_host_code(bytes.fromhex(code)), np.zeros(16), np.uint64(0), np.uint64(0))
