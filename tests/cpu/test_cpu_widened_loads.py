"""A load may hang over the end of its object, but only by bytes whose value is never used."""

import numpy as np
import pytest

from support.cuda import CudaError, compile_ptx

KERNEL = """.version 8.3
.target sm_80
.address_size 64
.global .align 16 .b8 g[{size}];
.const .align 16 .b8 c[{size}];
.func (.reg .b32 result) passed(.reg .b64 from) {{
ld.global.u32 result, [from];
}}
.visible .entry k(.param .u64 y, .param .u64 x, .param .align 16 .b8 p[{size}]) {{
.reg .b64 %y, %x, %d<3>; .reg .b32 %r<5>, %out; .reg .b16 %h<4>; .reg .pred %p; .reg .b128 %q;
.shared .align 16 .b8 s[{size}]; .local .align 16 .b8 l[{size}];
ld.param.u64 %y, [y]; ld.param.u64 %x, [x];
{body}
st.global.u32 [%y], %out;
}}"""
WORD = "ld.global.u32 %r0, [%x];"
QUAD = "ld.global.v4.u32 {%r0, %r1, %r2, %r3}, [%x];"
LOOP = "mov.b32 %r1, 0; mov.b32 %r2, 0; L: mov.b32 %out, %r1; and.b32 %r1, %r0, 0xffff;"
LOOP += "add.u32 %r2, %r2, 1; setp.lt.u32 %p, %r2, 2; @%p bra L;"

# The body, the bytes that it uses, and its result when x holds 1, 2, 3 and so on.
USES = {
    "vector": (QUAD + "add.u32 %out, %r0, %r2;", 12, 0x04030201 + 0x0C0B0A09),
    "dead arithmetic": (QUAD + "add.u32 %r4, %r3, 1; mov.b32 %out, %r1;", 8, 0x08070605),
    "part of an element": (QUAD + "and.b32 %out, %r3, 255;", 13, 13),
    "generic": ("ld.v2.u32 {%out, _}, [%x];", 4, 0x04030201),
    "volatile": ("ld.volatile.global.v2.u32 {%out, %r1}, [%x];", 4, 0x04030201),
    "mask": (WORD + "and.b32 %out, %r0, 0xffffff;", 3, 0x030201),
    "shift right": (WORD + "shr.u32 %r1, %r0, 8; and.b32 %out, 255, %r1;", 2, 2),
    "shift left": (WORD + "shl.b32 %out, %r0, 8;", 3, 0x03020100),
    "sign": (WORD + "shr.s32 %r1, %r0, 16; and.b32 %out, %r1, 0x1000000;", 4, 0),
    "field": (WORD + "bfe.s32 %out, %r0, 16, 8;", 3, 3),
    "permute": (WORD + "prmt.b32 %out, %r0, 0, 0x7712;", 3, 0x0203),
    "permute second": (WORD + "prmt.b32 %out, 0, %r0, 0x0005;", 2, 2),
    "convert": (WORD + "shr.u32 %r1, %r0, 8; cvt.s32.s8 %out, %r1;", 2, 2),
    "narrow": (WORD + "cvt.u16.u32 %h0, %r0; cvt.u32.u16 %out, %h0;", 2, 0x0201),
    "saturate": (WORD + "cvt.sat.u16.u32 %h0, %r0; cvt.u32.u16 %out, %h0;", 4, 0xFFFF),
    "unpack": (WORD + "mov.b32 {%h0, %h1}, %r0; cvt.u32.u16 %out, %h0;", 2, 0x0201),
    "pack": (QUAD + "mov.b64 %d0, {%r1, %r3}; cvt.u32.u64 %out, %d0;", 8, 0x08070605),
    "128 bits": (
        "ld.global.b128 %q, [%x]; mov.b128 {%d0, %d1}, %q; cvt.u32.u64 %out, %d1;",
        12,
        0x0C0B0A09,
    ),
    "sum": (WORD + "add.u32 %r1, %r0, 255; and.b32 %out, %r1, 0xff00;", 2, 0x0300),
    "high product": (WORD + "mul.hi.u32 %r1, %r0, 256; and.b32 %out, %r1, 255;", 4, 4),
    "narrow store": (WORD + "st.shared.u8 [s], %r0; ld.shared.u8 %out, [s];", 1, 1),
    "condition": (WORD + "setp.ne.u32 %p, %r0, 0; mov.b32 %out, 0; @%p mov.b32 %out, 9;", 4, 9),
    "next time round": (WORD + LOOP, 2, 0x0201),
    "returned": ("call (%out), passed, (%x);", 4, 0x04030201),
}


def run(device, body, size):
    y, x = np.zeros(1, np.uint32), np.arange(1, size + 1, dtype=np.uint8)
    device.run(KERNEL.format(size=size, body=body), y, x, x.tobytes(), block=1)
    return y[0]


@pytest.mark.parametrize("name", USES)
def test_only_the_bytes_that_are_used_must_exist(all_devices, name):
    body, used, expected = USES[name]
    for device in all_devices:
        assert run(device, body, used) == expected
        if used > 1:
            with pytest.raises(CudaError, match="out-of-bounds read"):
                run(device, body, used - 1)


@pytest.mark.parametrize("space", ["global g", "const c", "shared s", "param p"])
def test_every_state_space(device, space):
    space, name = space.split()
    load = "st.shared.v2.u32 [s], {1, 2}; st.shared.u32 [s + 8], 3;"
    load += f"ld.{space}.v4.u32 {{%r0, %r1, %r2, %r3}}, [{name}];"
    assert run(device, load + "mov.b32 %out, %r2;", 12) == {"s": 3, "p": 0x0C0B0A09}.get(name, 0)
    with pytest.raises(CudaError, match="out-of-bounds read of 16 bytes"):
        run(device, load + "mov.b32 %out, %r3;", 12)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("ld.global.v2.u32 {%r0, %r1}, [%x + 16];", "out-of-bounds read"),
        ("ld.global.v2.u32 {%out, %r1}, [%x + 4];", "misaligned read"),
        ("ld.global.v4.u32 {%r0, %r1, %r2, %out}, [%x + -16];", "out-of-bounds read"),
        ("st.global.v4.u32 [%x], {1, 2, 3, %r3};", "out-of-bounds write"),
        ("atom.global.add.u64 %d0, [%x + 8], 1;", "out-of-bounds write"),
    ],
)
def test_nothing_else_is_excused(device, body, words):
    with pytest.raises(CudaError, match=words):
        run(device, body, 12)


def test_what_nvrtc_makes_of_seven_floats(device):
    source = """extern "C" __global__ void k(float *y, float *x) {
      float c = x[6]; float4 a = *(float4 *)x; float2 b = *(float2 *)(x + 4);
      y[0] = a.x + a.y + a.z + a.w + b.x + b.y + c; }"""
    y = np.zeros(1, np.float32)
    device.run(compile_ptx(source), y, np.arange(7, dtype=np.float32))
    assert y[0] == 21
    with pytest.raises(CudaError, match="out-of-bounds read"):
        device.run(compile_ptx(source), y, np.arange(6, dtype=np.float32))
