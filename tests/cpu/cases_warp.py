"""Control flow, barriers, and instructions in which lanes exchange values."""

import functools
import math
from itertools import product

import numpy as np
import pytest
from cases_integer import LOGIC
from ptx_model import whole_kernel, wrap

from support.cuda import CudaError

CASES = []
kernel = functools.partial(whole_kernel, CASES)
MASKS = [[0xFFFFFFFF] * 32, [0xFFFF] * 16 + [0xFFFF0000] * 16, [0x55555555, 0xAAAAAAAA] * 16]


def threads(body, expected, block=32, outside=""):
    """Each thread leaves expected(its number) in %r0."""

    @kernel(f"{body} st.global.u32 [out_4], %r0;", "out", outside)
    def computes(device, ptx):
        out = np.zeros(block, np.uint32)
        device.run(ptx, out, block=block)
        assert out.tolist() == [wrap("u32", expected(t)) for t in range(block)]


def collective(statement, meaning):
    """%r1 is a small number, %p1 whether it is odd, and %r2 the mask. %r0 and %p0 are kept."""

    @kernel(
        f"""// {statement}
        ld.v2.u32 {{%r1, %r2}}, [io_8]; and.b32 %r3, %r1, 1; setp.ne.u32 %p1, %r3, 0;
        cvt.s64.s32 %rd1, %r1; mov.u32 %r0, 0; mov.pred %p0, 0; {statement};
        selp.u32 %r3, 1, 0, %p0; st.v2.u32 [io_8], {{%r0, %r3}};""",
        "io",
    )
    def exchanges(device, ptx):
        mixed = np.random.default_rng(4).integers(-3, 4, 32).tolist()
        for values, masks in product([mixed, [1] * 32, [2, 1] * 16], MASKS):
            cells = np.array([values, masks]).T.astype(np.uint32, order="C")
            device.run(ptx, cells)
            for lane, got in enumerate(cells.tolist()):
                group = {i: values[i] for i in range(32) if masks[lane] >> i & 1}
                number, truth = meaning(group, lane)
                assert got == [wrap("u32", number), truth], (values, masks[lane], lane)


def mask_of(lanes):
    return sum(1 << lane for lane in lanes)


def odd(group):
    return [value % 2 for value in group.values()]


def alike(group):
    return len(set(group.values())) == 1


collective("vote.sync.all.pred %p0, %p1, %r2", lambda g, _: (0, all(odd(g))))
collective("vote.sync.any.pred %p0, !%p1, %r2", lambda g, _: (0, not all(odd(g))))
collective("vote.sync.uni.pred %p0, %p1, %r2", lambda g, _: (0, len(set(odd(g))) == 1))
collective(
    "vote.sync.ballot.b32 %r0, %p1, %r2", lambda g, _: (mask_of(i for i in g if g[i] % 2), 0)
)
collective(
    "match.any.sync.b64 %r0, %rd1, %r2", lambda g, me: (mask_of(i for i in g if g[i] == g[me]), 0)
)
collective("match.all.sync.b32 %r0|%p0, %r1, %r2", lambda g, _: (mask_of(g) * alike(g), alike(g)))
collective("elect.sync %r0|%p0, %r2", lambda g, me: (min(g), me == min(g)))
collective("redux.sync.max.u32 %r0, %r1, %r2", lambda g, _: (max(v % 2**32 for v in g.values()), 0))
for name, function in {"add.s32": sum, "min.s32": min, "max.s32": max}.items():
    collective(f"redux.sync.{name} %r0, %r1, %r2", lambda g, _, f=function: (f(g.values()), 0))
for name, function in LOGIC.items():
    collective(
        f"redux.sync.{name}.b32 %r0, %r1, %r2",
        lambda g, _, f=function: (functools.reduce(f, g.values()), 0),
    )


def shuffled(mode, step, size, t):
    """As CUDA's __shfl functions describe it, for sub-groups of `size` lanes."""
    start = t - t % size
    source = {"up": t - step, "down": t + step, "bfly": t ^ step, "idx": start + step % size}[mode]
    valid = source < start + size and (source >= start or mode == "bfly")
    return source + 100 if valid else t


for way, distance, span in product(["up", "down", "bfly", "idx"], [1, 11], [32, 8]):
    control = (32 - span) << 8 | (0 if way == "up" else 31)
    threads(
        f"shfl.sync.{way}.b32 %r0|%p0, %t, {distance}, {control}, -1; @%p0 add.u32 %r0, %r0, 100;",
        functools.partial(shuffled, way, distance, span),
    )

ODD = "and.b32 %r1, %t, 1; setp.ne.u32 %p0, %r1, 0;"
# Lanes may meet at different instructions.
threads(
    ODD
    + """@%p0 bra ODD; add.u32 %r2, %t, 100; shfl.sync.bfly.b32 %r0, %r2, 1, 31, -1; bra END;
    ODD: add.u32 %r3, %t, 200; shfl.sync.bfly.b32 %r4, %r3, 1, 31, -1; neg.s32 %r0, %r4; END:""",
    lambda t: -(t + 99) if t % 2 else t + 201,
)
threads(
    ODD + "mov.u32 %r0, 0; @!%p0 bra END; activemask.b32 %r0; END:",
    lambda t: t % 2 * 0xAAAAAAAA,
)
# They join again even where a branch's arm is laid out after the join.
threads(
    ODD + "@%p0 bra FAR; JOIN: activemask.b32 %r0; bra END; FAR: bra JOIN; END:",
    lambda _: 0xFFFFFFFF,
)
threads(
    """mov.u32 %r1, 0; LOOP: add.u32 %r1, %r1, 1; setp.le.u32 %p0, %r1, %t; @%p0 bra LOOP;
    activemask.b32 %r0; add.u32 %r0, %r0, %r1;""",
    lambda t: t,
)
threads(ODD + "@%p0 exit; vote.sync.ballot.b32 %r0, !%p0, -1;", lambda t: (1 - t % 2) * 0x55555555)
threads(
    """rem.u32 %r1, %t, 3; TABLE: .branchtargets A, B, C; brx.idx %r1, TABLE;
    A: mov.u32 %r0, 5; bra END; B: mov.u32 %r0, 6; bra.uni END; C: mov.u32 %r0, 7; END:""",
    lambda t: 5 + t % 3,
)
threads(
    "mov.u32 %r0, 0;"
    + "{ .reg .b32 x; mov.u32 x, 3; bra L; mov.u32 x, 9; L: add.u32 %r0, %r0, x; }" * 2,
    lambda _: 6,
)
threads(
    "rem.u32 %r1, %t, 11; call (%r0), factorial, (%r1);",
    lambda t: math.factorial(t % 11),
    outside=""".func (.reg .b32 result) factorial(.reg .b32 n) {
        .reg .b32 less, rest; .reg .pred done; mov.u32 result, 1; setp.eq.u32 done, n, 0; @done ret;
        sub.u32 less, n, 1; call (rest), factorial, (less); mul.lo.u32 result, rest, n; ret; }""",
)
threads(
    """mov.u32 %r1, %clock; A: mov.u32 %r2, %clock; sub.u32 %r2, %r2, %r1;
    setp.lt.u32 %p0, %r2, 100; @%p0 bra A; mov.u32 %r0, 1;""",
    lambda _: 1,
)
for name, value in {
    "laneid": lambda t: t % 32,
    "warpid": lambda t: t // 32,
    "ntid.x": lambda _: 70,
    "lanemask_eq": lambda t: 1 << t % 32,
    "lanemask_lt": lambda t: mask_of(range(t % 32)),
    "lanemask_le": lambda t: mask_of(range(t % 32 + 1)),
    "lanemask_gt": lambda t: mask_of(range(t % 32 + 1, 32)),
    "lanemask_ge": lambda t: mask_of(range(t % 32, 32)),
}.items():
    threads(f"mov.u32 %r0, %{name};", value, block=70)

OWN_CELL = (
    ".shared .b32 s[128]; mov.u32 %r5, s; mad.lo.u32 %r6, %t, 4, %r5; st.shared.u32 [%r6], %t;"
)
READ_CELL = "xor.b32 %r7, %t, {}; mad.lo.u32 %r7, %r7, 4, %r5; ld.shared.u32 %r0, [%r7];"
threads("// warp\n" + OWN_CELL + "bar.warp.sync -1;" + READ_CELL.format(5), lambda t: t ^ 5)
threads("// block\n" + OWN_CELL + "bar.sync 0;" + READ_CELL.format(64), lambda t: t ^ 64, 128)
threads(
    f"// two pairs of warps\n{OWN_CELL} shr.u32 %r1, %t, 6; add.u32 %r1, %r1, 1; bar.sync %r1, 64;"
    + READ_CELL.format(32),
    lambda t: t ^ 32,
    128,
)
threads(
    f"""// producer and consumer\n{OWN_CELL} mov.u32 %r0, 0; setp.lt.u32 %p0, %t, 32; @%p0 bra TAKE;
    bar.arrive 3, 64; bra END; TAKE: bar.sync 3, 64; {READ_CELL.format(32)} END:""",
    lambda t: (t + 32) * (t < 32),
    64,
)
threads(
    f"""// one warp at two barriers\n{OWN_CELL}{ODD} @%p0 bra ODD; barrier.sync 0; bra END;
    ODD: barrier.sync 0; END: {READ_CELL.format(33)}""",
    lambda t: t ^ 33,
    64,
)
threads(ODD + "bar.red.popc.u32 %r0, 0, !%p0;", lambda _: 35, 70)
for name, limit, outcome in [("and", 70, 1), ("and", 69, 0), ("or", 1, 1), ("or", 0, 0)]:
    threads(
        f"setp.lt.u32 %p0, %t, {limit}; bar.red.{name}.pred %p1, 0, %p0; selp.u32 %r0, 1, 0, %p1;",
        lambda _, outcome=outcome: outcome,
        70,
    )


@kernel("setp.eq.u32 %p0, %t, 9; @%p0 trap;")
def a_trap_is_a_fault(device, ptx):
    with pytest.raises(CudaError, match=r"trapped.*thread \(9,0,0\)") as raised:
        device.run(ptx)
    assert raised.value.report.problem == "abort"
