"""Pieces of kernels for sm_90a, and the layouts of tensor maps and wgmma in NumPy.

The layouts restate the PTX manual, cuda.h and the canonical layouts that CUTLASS lists for its
GMMA descriptors.
"""

import ctypes

import numpy as np
from ptx_model import Case, module

# %r39 is the address of `s` and %r38 that of `gate`. %p7 holds in each block's first thread.
PREAMBLE = """.shared .align 8 .b64 gate; .shared .align 1024 .b8 s[32768];
mov.u32 %r39, s; mov.u32 %r38, gate; setp.eq.u32 %p7, %t, 0;"""
OPEN_GATE = "@%p7 mbarrier.init.shared.b64 [gate], 1; fence.proxy.async; bar.sync 0;"
WAIT = "{ AGAIN: mbarrier.try_wait.parity.shared.b64 %p6, [gate], 0; @!%p6 bra AGAIN; }"
REPORTS = "mbarrier::complete_tx::bytes"
CLUSTER_SYNC = "barrier.cluster.arrive; barrier.cluster.wait;"
FINISH_STORES = "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"
# cuda.h's numbers for the types of a tensor map.
MAP_TYPES = {"uint8": 0, "uint16": 1, "uint32": 2, "int32": 3, "uint64": 4, "float16": 6}
MAP_TYPES |= {"float32": 7, "float64": 8, "bfloat16": 9}


def hopper_module(body, parameters="", cluster=None):
    text = module(PREAMBLE + "\n" + body, parameters).replace("sm_90", "sm_90a")
    return text.replace(")\n{", f") .reqnctapercluster {cluster}\n{{", 1) if cluster else text


def hopper_kernel(cases, name, body, parameters="", cluster=None):
    """Decorates a check of a kernel, adding it to a list of cases."""
    return lambda check: cases.append(Case(name, hopper_module(body, parameters, cluster), check))


def expect(size):
    return f"@%p7 mbarrier.arrive.expect_tx.shared.b64 _, [gate], {size};"


def each_word(size, pointer, statements):
    """%r37 and %rd37 go over the words of `s` and of a buffer, shared out among the threads."""
    return f"""{{ shl.b32 %r36, %t, 2; mov.u32 %r35, %ntid.x;
    NEXT: setp.ge.u32 %p5, %r36, {size}; @%p5 bra DONE;
    add.u32 %r37, %r39, %r36; mad.wide.u32 %rd37, %r36, 1, {pointer}; {statements}
    mad.lo.u32 %r36, %r35, 4, %r36; bra NEXT; DONE: }}"""


def fill(size, pointer="in"):
    move = "ld.global.b32 %r34, [%rd37]; st.shared.b32 [%r37], %r34;"
    return each_word(size, pointer, move) + "fence.proxy.async.shared::cta; bar.sync 0;"


def dump(size, pointer="out"):
    return each_word(size, pointer, "ld.shared.b32 %r34, [%r37]; st.global.b32 [%rd37], %r34;")


def swizzle(offsets, width):
    """Bits from 4 up are xored with as many bits from 7 up: CUTLASS's Swizzle<B,4,3>."""
    return offsets ^ (offsets // 128 % max(width // 16, 1) * 16)


def encode_map(device, address, tensor, box, width=0, steps=None, nan=False, kind=None, corners=()):
    """The map of a C-ordered array at that address. All lists are in NumPy's order.

    With a lower and an upper corner it is for im2col, and its box counts pixels and channels.
    """
    room = np.zeros(192, np.uint8)
    made = room[-room.ctypes.data % 64 :][:128]

    def backwards(numbers, of):
        return (of * 5)(*reversed(numbers))

    extent = [backwards(corner, ctypes.c_int) for corner in corners]
    extent += reversed(box) if corners else [backwards(box, ctypes.c_uint32)]
    device.call(
        "cuTensorMapEncodeIm2col" if corners else "cuTensorMapEncodeTiled",
        ctypes.c_void_p(made.ctypes.data),
        MAP_TYPES[tensor.dtype.name] if kind is None else kind,
        tensor.ndim,
        ctypes.c_uint64(int(address)),
        backwards(tensor.shape, ctypes.c_uint64),
        backwards(tensor.strides[:-1], ctypes.c_uint64),
        *extent,
        backwards(steps or [1] * tensor.ndim, ctypes.c_uint32),
        0,
        {0: 0, 32: 1, 64: 2, 128: 3}[width],
        0,
        int(nan),
    )
    return made


def run_with_map(device, ptx, tensor, other, grid=1, **layout):
    """Launches k(map, other), and updates both arrays."""
    device.reset()
    address, second = device.upload(tensor), device.upload(other)
    arguments = [device.upload(encode_map(device, address, tensor, **layout)), second]
    device.launch(device.function(device.load(ptx), "k"), grid, 32, arguments)
    device.download(address, tensor)
    device.download(second, other)


def coordinates(corner):
    return "{" + ", ".join(map(str, reversed(corner))) + "}"


def swizzled_bytes(box, width):
    plain = np.frombuffer(box.tobytes(), np.uint8)
    return plain[swizzle(np.arange(plain.size), width)]  # a swizzle undoes itself


def place_matrix(image, matrix, start, width, transposed):
    """Puts rows of 32 bytes into an image of shared memory. Returns the rest of the descriptor."""
    (rows, depth), size = matrix.shape, matrix.itemsize
    row, k = np.indices((rows, depth))
    span = max(width, 16)
    if transposed:
        near, far = 8 * span, 16 * span + 1024
        places = row * size % span + row * size // span * far + k % 8 * span + k // 8 * near
        leading, stride = (far, near) if width else (near, far)
    else:
        leading, stride = (16, 16 * span) if width else (144, 304)
        places = row % 8 * span + row // 8 * stride + k * size % 16 + k * size // 16 * leading
    offsets = swizzle(start + places[..., None] + np.arange(size), width)
    image[offsets] = matrix.view(np.uint8).reshape(rows, depth, size)
    return leading // 16 << 16 | stride // 16 << 32 | {0: 0, 128: 1, 64: 2, 32: 3}[width] << 62


def descriptor(name, start, rest):
    return f"""add.u32 %r33, %r39, {start}; bfe.u32 %r33, %r33, 4, 14; cvt.u64.u32 {name}, %r33;
    or.b64 {name}, {name}, {rest:#x};"""


def by_thread(matrix, run):
    """Each thread's elements of A or D in the order of its registers: `run` at a time."""
    parts = matrix.reshape(4, 2, 8, -1, 4, run)  # warp, half, group, band, member
    return np.ascontiguousarray(parts.transpose(0, 2, 4, 3, 1, 5)).reshape(128, -1)
