"""Every way to copy, fill and allocate is replayed as the program meant it, or named as a gap."""

import pytest

from support import captures
from support.cuda import CPU_DEVICE

# Calls that the CPU device lacks or would refuse. The hook sees only that they succeed.
ABSENT = """MemcpyPeer MemcpyPeerAsync Memcpy3DPeer Memcpy3DPeerAsync MemcpyBatchAsync
    MemcpyBatchAsync_v2 MemMap MemUnmap MemcpyAtoD_v2 StreamWriteValue32_v2 LaunchGrid
    Memcpy3DBatchAsync_v2 Memcpy2D_v2"""

PRELUDE = """
import struct

HOST, DEVICE, ARRAY, EITHER = 1, 2, 3, 4
more = ctypes.CDLL("./more")
stream, size = made("StreamCreate", 1), c_size_t
host = (ctypes.c_ubyte * 256)(*range(256))
x, y, wanted = upload(range(256), "B"), upload([9] * 256, "B"), bytearray([9] * 256)
X, Y, H = x.value, y.value, ctypes.addressof(host)


def flat(kind, start, pitch, width, height):
    source = 0, 0, kind, start, start, 0, pitch
    return struct.pack("QQiQQQQ" * 2 + "QQ", *source, 2, 1, DEVICE, 0, Y, 0, 16, width, height)


def solid(kind=DEVICE, start=X):
    source = 1, 1, 1, 0, kind, start, start, 0, 0, 8, 4
    to = 0, 0, 0, 0, DEVICE, 0, Y, 0, 0, 16, 2
    return struct.pack("QQQQiQQQQQQ" * 2 + "QQQ", *source, *to, 2, 2, 2)


def listed(*values):
    return (c_uint64 * len(values))(*values)


def fill(value, rows):
    return struct.pack("QQIIQQ", Y + 4, 16, value, 1, 3, rows)


def graph_of(kind, params):
    graph = made("GraphCreate", 0)
    node = made(f"GraphAdd{kind}Node", graph, None, size(0), params, context)
    return made("GraphInstantiateWithFlags", graph, c_uint64(0)), node
"""

# A kernel that faults unless y holds what the test expects.
CHECK = """
for offset, values in {expected}.items():
    wanted[offset : offset + len(values)] = values
check = kernel("if (y[i] != x[i]) __trap();", "const char *y, const char *x")
launch(check, y, upload(wanted, "B"), block=256)
"""

LINEAR = {8: [4, 5, 6]}
FLAT = {18: [0, 1, 2], 34: [8, 9, 10]}
SOLID = {0: [41, 42], 16: [49, 50], 32: [73, 74], 48: [81, 82]}
BATCH = "listed(Y, Y + 8), listed(H + 1, X + 4), listed(1, 3), size(2), None, None, size(0)"
TRANSFERS = {
    "cu('Memcpy', at(y, 8), at(x, 4), size(3))": LINEAR,
    "cu('MemcpyAsync', at(y, 8), c_uint64(H + 4), size(3), stream)": LINEAR,
    "more.cuMemcpyPeer(at(y, 8), context, at(x, 4), context, size(3))": LINEAR,
    "more.cuMemcpyPeerAsync(at(y, 8), context, at(x, 4), context, size(3), stream)": LINEAR,
    f"more.cuMemcpyBatchAsync({BATCH}, None, stream)": LINEAR | {0: [1]},
    f"more.cuMemcpyBatchAsync_v2({BATCH}, stream)": LINEAR | {0: [1]},
    "cu('Memcpy2DUnaligned_v2', flat(DEVICE, X, 8, 3, 2))": FLAT,
    "cu('Memcpy2DAsync_v2', flat(HOST, H, 8, 3, 2), stream)": FLAT,
    "cu('Memcpy3D_v2', solid(HOST, H))": SOLID,
    "cu('Memcpy3DAsync_v2', solid(EITHER), stream)": SOLID,
    "more.cuMemcpy3DPeer(solid())": SOLID,
    "more.cuMemcpy3DPeerAsync(solid(), stream)": SOLID,
    "cu('MemsetD8_v2', at(y, 1), 0x81, size(3))": {1: [0x81] * 3},
    "cu('MemsetD16Async', at(y, 2), 0x8102, size(2), stream)": {2: [2, 0x81] * 2},
    "cu('MemsetD2D8_v2', y, size(16), 7, size(3), size(2))": {0: [7] * 3, 16: [7] * 3},
    "cu('MemsetD2D16_v2', y, size(4), 0x102, size(2), size(3))": {0: [2, 1] * 6},
    "cu('MemsetD2D32Async', y, size(8), 0x1020304, size(1), size(2), stream)": {
        0: [4, 3, 2, 1],
        8: [4, 3, 2, 1],
    },
    """instance, node = graph_of("Memcpy", solid(DEVICE, X + 100))
cu("GraphExecMemcpyNodeSetParams", instance, node, solid(), context)
cu("GraphLaunch", instance, stream)""": SOLID,
    """instance, node = graph_of("Memset", fill(1, 2))
cu("GraphExecMemsetNodeSetParams", instance, node, fill(5, 2), context)
cu("GraphLaunch", instance, stream)""": {4: [5] * 3, 20: [5] * 3},
    """instance, node = graph_of("Memset", fill(1, 1))
params = struct.pack("i12x", 2) + fill(5, 1) + bytes(context)
cu("GraphExecNodeSetParams", instance, node, params.ljust(256, bytes(1)))
cu("GraphLaunch", instance, stream)""": {4: [5] * 3},
    """instance, node = graph_of("Memcpy", solid(DEVICE, X + 100))
params = struct.pack("i20xQ", 1, context.value) + solid()
cu("GraphExecNodeSetParams", instance, node, params.ljust(256, bytes(1)))
cu("GraphLaunch", instance, stream)""": SOLID,
    """pitch, rows = size(), c_uint64()
cu("MemAllocPitch_v2", byref(rows), byref(pitch), size(12), size(3), 4)
last = write(at(rows, 3 * pitch.value - 3), [4, 5, 6], "B")
cu("MemcpyDtoD_v2", at(y, 8), last, size(3))""": LINEAR,
    """cu("MemHostRegister_v2", host, size(256), 2)
there = made("MemHostGetDevicePointer_v2", host, 0, kind=c_uint64)
launch(kernel("y[i + 8] = x[i + 4];", "char *y, const char *x"), y, there, block=3)
cu("CtxSynchronize")
cu("MemHostUnregister", host)""": LINEAR,
    """START = 1 << 45
for piece in (0, 4096):
    more.cuMemMap(c_uint64(START + piece), size(4096), size(0), c_uint64(1), c_uint64(0))
more.cuMemcpyPeer(c_uint64(START + 4095), context, at(x, 4), context, size(3))
more.cuMemcpyPeer(at(y, 8), context, c_uint64(START + 4095), context, size(3))
more.cuMemUnmap(c_uint64(START), size(8192))""": LINEAR,
}


def captured(project, program):
    """Nothing is launched while it is captured, so the verdict is the replay's alone."""
    calls = "".join(f"int cu{name}(void) {{ return 0; }}\n" for name in ABSENT.split())
    project.build("more", calls, "-shared", "-fPIC", "-Wl,--no-as-needed", CPU_DEVICE)
    return project.script(PRELUDE + program, options=["--no-execute"])


def replayed(project, calls, expected):
    capture = captured(project, calls + CHECK.format(expected=expected))
    assert "gaps" not in capture.schedule
    result = captures.run(project.root, "replay", capture.path, "--device", captures.DEVICE)
    assert result.report["schedules"]["launched"] == 1
    return result


@captures.only_on_cpu
@pytest.mark.parametrize("calls", TRANSFERS, ids=range(len(TRANSFERS)))
def test_a_transfer_is_replayed(project, calls):
    result = replayed(project, calls, TRANSFERS[calls])
    assert result.status == 0, result.stdout


@captures.only_on_cpu
def test_the_check_sees_one_wrong_byte(project):
    result = replayed(project, "cu('MemsetD8_v2', y, 1, size(3))", {0: [1] * 4})
    assert result.one("broken")["reason"] == "fault"


@captures.only_on_cpu
@pytest.mark.parametrize(
    ("call", "gap"),
    [
        ("more.cuMemcpyAtoD_v2(y, None, size(0), size(4))", "a CUDA array"),
        ("more.cuMemcpy2D_v2(flat(ARRAY, 0, 8, 3, 2))", "a CUDA array"),
        ("more.cuMemcpy2D_v2(flat(DEVICE, X, 8, 3, 1025))", "a strided copy of over 1024 rows"),
        ("cu('MemsetD2D8_v2', empty(4096), size(2), 0, size(1), size(1025))", "a strided fill"),
        ("more.cuMemcpyPeer(y, context, c_uint64(4096), context, size(4))", "no recorded call"),
        ("more.cuMemcpyPeer(y, context, x, context, size(257))", "no recorded call"),
        ("more.cuMemcpy3DBatchAsync_v2(size(1), None, c_uint64(0), stream)", "3D copies"),
        ("more.cuStreamWriteValue32_v2(stream, y, 1, 0)", "a stream memory operation"),
        ("more.cuLaunchGrid(None, 1, 1)", "cuLaunchGrid"),
    ],
)
def test_what_cannot_be_replayed_is_named(project, call, gap):
    capture = captured(project, call + CHECK.format(expected={}))
    (only,) = capture.schedule["gaps"]
    assert gap in only["what"] and gap in capture.stderr


PIECES = """
START, PIECE = 1 << 45, 4096
def place(piece, offset=0): return c_uint64(START + piece * PIECE + offset)
def mapped(*pieces):
    for piece in pieces: more.cuMemMap(place(piece), size(PIECE), size(0), c_uint64(1), c_uint64(0))
def unmapped(*pieces):
    for piece in pieces: more.cuMemUnmap(place(piece), size(PIECE))
def put(to): more.cuMemcpyPeer(to, context, at(x, 4), context, size(3))
def get(source): more.cuMemcpyPeer(at(y, 8), context, source, context, size(3))
"""


@captures.only_on_cpu
@pytest.mark.parametrize(
    "calls",
    [
        "mapped(0, 1, 2); put(place(0)); unmapped(2); mapped(2); get(place(0))",
        "mapped(0, 1, 2); put(place(2)); unmapped(0); mapped(0); get(place(2))",
        "mapped(0, 1, 2); put(place(2)); unmapped(1); mapped(1); get(place(2))",
        "mapped(0, 1, 2); put(place(1)); unmapped(0, 2); mapped(2, 3); get(place(1))",
        "mapped(0, 2, 1); put(place(2, -1)); get(place(2, -1))",
        "mapped(1, 0); put(place(1, -1)); get(place(1, -1))",
        "mapped(0, 2); put(place(2, 9)); mapped(1); get(place(2, 9))",
    ],
)
def test_pieces_that_are_mapped_in_any_order_keep_their_contents(project, calls):
    result = replayed(project, PIECES + calls, LINEAR)
    assert result.status == 0, result.stdout


@captures.only_on_cpu
def test_memory_is_forgotten_with_its_last_piece(project):
    calls = "mapped(0, 1); unmapped(1, 0); get(place(0))"
    (only,) = captured(project, PIECES + calls + CHECK.format(expected={})).schedule["gaps"]
    assert "no recorded call" in only["what"]
