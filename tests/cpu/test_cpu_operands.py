"""Each way to write an operand means here what it means to NVIDIA's assembler."""

import shutil
import subprocess

import numpy as np
import pytest

from support.cuda import CudaError

KERNEL = """.version 8.0
.target sm_80
.address_size 64
.global .u32 g[4] = {10, 11, 12, 13};
.const .u16 c[4] = {20, 21, 22, 23};
.visible .entry k(.param .u64 y, .param .align 4 .u32 p[4]) {
.reg .u64 %d, %y; .reg .u32 %r, %one; .reg .u16 %h; .reg .f32 %f; .reg .f64 %g; .reg .pred %p;
.shared .u32 w[16]; .shared .u32 m[4][4]; .shared .v2 .u32 v[4]; .local .u32 l[4];
ld.param.u64 %y, [y]; ld.global.u32 %one, [%y];
BODY
st.global.u64 [%y], %d;
ret;
}"""
WIDEN = " cvt.u64.u32 %d, %r;"

# A statement, an unusual way to fill its gap, and a plain way.
FORMS = [
    ("mov.u64 %d, {};", "w[0]", "w"),
    ("mov.u64 %d, {};", "w[1 + 2]", "w+12"),
    ("mov.u64 %d, {};", "w[-1]", "w+-4"),
    ("mov.u64 %d, {};", "m[1]", "m+4"),
    ("mov.u64 %d, {};", "v[1]", "v+4"),
    ("cvta.shared.u64 %d, {};", "w[2]", "w+8"),
    ("ld.global.u32 %r, {};" + WIDEN, "g[2]", "[g+8]"),
    ("ld.const.u16 %h, {}; cvt.u64.u16 %d, %h;", "c[3]", "[c+6]"),
    ("ld.param.u32 %r, {};" + WIDEN, "p[3]", "[p+12]"),
    ("st.shared.u32 {}, %one; ld.shared.u32 %r, [w+20];" + WIDEN, "w[5]", "[w+20]"),
    ("{}" + WIDEN, "mov.u32 %r, %one+5;", "add.u32 %r, %one, 5;"),
    ("mov.pred %p, {}; selp.u64 %d, 1, 2, %p;", "!0", "1"),
    *(
        ("mov.u64 %d, {};", *pair)
        for pair in {
            "1 + 2 * 3 << 1 | 1": "15",
            "10 - 3 - 2": "5",
            "(1 < 2) + (2 <= 2) + (3 > 3) + (3 >= 4) + (1 == 1) + (1 != 1)": "3",
            "-1 < 0": "1",
            "-1 < 0U": "0",
            "2 && 0 || !0": "1",
            "0 ? 1 : 0 ? 2 : 3": "3",
            "(1 ? -1 : 0U) >> 60": "-1",
            "(.u64)-5 >> 60": "15",
            "(.s64)~0 >> 60": "-1",
            "~0 >> 60": "15",
            "0x8000000000000000 >> 60": "8",
            "(-1 & -1) >> 60": "-1",
            "-5 / 2": "-2",
            "-5U / 2": "0x7ffffffffffffffd",
            "-5 % 3": "2",
            "(-5 % 3) - 3 >> 62": "3",
            "1.5 < 2.0": "1",
            "WARP_SZ - 1": "31",
        }.items()
    ),
    ("mov.f64 %g, {}; mov.b64 %d, %g;", "(1.0 + .5) * 3.0 / 2.0 - +1e0", "1.25"),
]

each_form = pytest.mark.parametrize(("statement", "unusual", "plain"), FORMS)


def result_of(device, body):
    y = np.ones(1, np.uint64)
    device.run(KERNEL.replace("BODY", body), y, np.arange(30, 34, dtype="u4").tobytes(), block=1)
    return int(y[0])


@each_form
def test_the_device_reads_both_forms_alike(device, statement, unusual, plain):
    first, second = (result_of(device, statement.format(form)) for form in (unusual, plain))
    assert first == second


@pytest.mark.full
@pytest.mark.skipif(not shutil.which("ptxas"), reason="no ptxas")
@each_form
def test_the_assembler_reads_both_forms_alike(tmp_path, statement, unusual, plain):
    def machine_code(form):
        (tmp_path / "k.ptx").write_text(KERNEL.replace("BODY", statement.format(form)))
        subprocess.run(["ptxas", "-arch=sm_80", "k.ptx", "-o", "k.o"], cwd=tmp_path, check=True)
        return (tmp_path / "k.o").read_bytes()

    assert machine_code(unusual) == machine_code(plain)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("ld.global.u32 %r, g[%one + 1];", 12),
        ("ld.param.u32 %r, p[%one];", 31),
        ("cvt.u64.u32 %d, %one; mov.u64 %d, g[%d + 2]; ld.global.u32 %r, [%d];", 13),
        ("st.shared.u32 w[%one + 2], 7; ld.shared.u32 %r, [w + 12];", 7),
        ("st.local.u32 [l + 4], 8; mov.u32 %r, l[%one]; ld.local.u32 %r, [%r];", 8),
    ],
)
def test_a_register_indexes_an_array(device, body, expected):
    assert result_of(device, body + WIDEN) == expected


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("mov.u64 %d, %y[1];", "`%y` is indexed, but is not an array"),
        ("mov.u64 %d, w[g];", "the index `g` is not"),
        ("mov.f32 %f, 1.0 + 2;", "has a float where it needs an integer"),
        ("mov.f32 %f, -(0f3f800000);", "cannot be part of an expression"),
        ("mov.u64 %d, 1 / 0;", "divided by zero"),
        ("mov.u64 %d, " + "1 ? " * 100 + "1;", "nested too deeply"),
        ("ld.global.u32 %r, g[4];" + WIDEN, "out-of-bounds read"),
    ],
)
def test_a_bad_operand_is_named(device, body, words):
    with pytest.raises(CudaError, match=words):
        result_of(device, body)
