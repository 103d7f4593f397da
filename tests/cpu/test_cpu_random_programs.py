"""Random programs with tangled control flow give what the host's C compiler makes of them.

This tests the parts that no single instruction does: divergence, hoisting and shared slots.
"""

import ctypes
import random
import subprocess

import numpy as np
import pytest

from support.cuda import compile_ptx

VARIABLES = ["a", "b", "c", "d", "wide", "narrow"]


class Writer:
    def __init__(self, seed):
        self.pick = random.Random(seed).choice
        self.loops = 0

    def expression(self, depth=2):
        if not depth:
            leaves = ["t", "block", "seed", f"{self.pick(range(99))}u", "in[t]", "in[t + 3]"]
            return f"(unsigned){self.pick(VARIABLES * 2 + leaves)}"
        x, y = self.expression(depth - 1), self.expression(self.pick(range(depth)))
        forms = [f"({x} {operator} {y})" for operator in "+-*^&|"]
        forms += [f"({x} >> {y} % 32)", f"({x} / ({y} | 1))", f"in[{x} % 256]", f"local[{x} % 4]"]
        return self.pick([*forms, f"({x} < {y} ? {y} : ~{x})", f"helper({x}, {y} % 4)"])

    def condition(self):
        return (
            f"{self.expression(self.pick([0, 1]))} % {self.pick([2, 3, 7, 50])} {self.pick('<>')} 1"
        )

    def statement(self, depth, in_loop):
        kinds = ["assign"] * 3 + ["store", "leave"] + ["if", "if", "loop", "switch"] * (depth > 0)
        kind, x = self.pick(kinds), self.expression()
        if kind == "assign":
            return f"{self.pick(VARIABLES)} {self.pick(['=', '+=', '^=', '*='])} {x};"
        if kind == "store":
            return f"{self.pick(['local', 'own'])}[{self.expression(0)} % 4] += {x};"
        if kind == "leave":
            ways = ["goto end", "return"] + ["break", "continue"] * 3 * in_loop
            return f"if ({x} % 5 == 0) {self.pick(ways)};"
        if kind == "loop":
            self.loops += 1
            i, body = f"i{self.loops}", self.block(depth - 1, True)
            return f"for (unsigned {i} = {x} % 5; {i} < 6; {i}++) {{ a += {i}; {body} }}"
        first, second = self.block(depth - 1, in_loop), self.block(depth - 1, in_loop)
        if kind == "if":
            return f"if ({self.condition()}) {{ {first} }} else {{ {second} }}"
        return f"switch ({x} % 4) {{ case 0: {first} case 1: b++; break; case 3: {second} }}"

    def block(self, depth, in_loop=False):
        return " ".join(self.statement(depth, in_loop) for _ in range(self.pick([1, 2, 3])))


def program(seed):
    writer = Writer(seed)
    return f"""
    CALLED unsigned helper(unsigned x, unsigned n) {{
      return n ? helper(x * 3 + n, n - 1) ^ (x & 1 ? helper(x / 2, n / 2) : x) : x + 1; }}
    INLINED void work(unsigned *own, const unsigned *in, unsigned seed,
                      unsigned block, unsigned t) {{
      unsigned a = t, b = seed, c = in[t], d = block, local[4] = {{1, 2, t, 4}};
      unsigned long long wide = seed * 0x123456789ull; unsigned char narrow = t;
      {" ".join(writer.block(3) for _ in range(3))}
      end: own[4] = a; own[5] = b ^ narrow; own[6] = c + local[t % 4];
      own[7] = d ^ wide ^ wide >> 32; }}
    """


ON_DEVICE = """#define CALLED __device__ __noinline__
#define INLINED __device__ __forceinline__
%s extern "C" __global__ void k(unsigned (*out)[70][8], const unsigned *in, unsigned seed) {
  work(out[blockIdx.x][threadIdx.x], in, seed, blockIdx.x, threadIdx.x); }"""
ON_HOST = """#define CALLED static
#define INLINED static
%s void k(unsigned (*out)[70][8], const unsigned *in, unsigned seed) {
  for (int i = 0; i < 3 * 70; i++) work(out[i / 70][i %% 70], in, seed, i / 70, i %% 70); }"""


@pytest.mark.parametrize(
    "seed", [pytest.param(n, marks=[pytest.mark.full] * (n >= 8)) for n in range(150)]
)
def test_random_program(all_devices, tmp_path, seed):
    source, library = program(seed), tmp_path / "host.so"
    command = ["cc", "-w", "-shared", "-fPIC", "-x", "c", "-", "-o", library]
    subprocess.run(command, input=ON_HOST % source, text=True, check=True)
    given = np.random.default_rng(seed).integers(0, 2**32, 256, np.uint32)
    expected = np.zeros((3, 70, 8), np.uint32)
    ctypes.CDLL(library).k(*(ctypes.c_void_p(x.ctypes.data) for x in (expected, given)), seed)
    ptx = compile_ptx(ON_DEVICE % source, "-w", *["-G"] * (seed % 5 == 4))
    for device in all_devices:
        out = np.zeros_like(expected)
        device.run(ptx, out, given, np.uint32(seed), grid=3, block=70)
        np.testing.assert_array_equal(out, expected)
