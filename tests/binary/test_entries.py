"""What a finding says of the entries of a loose file."""

import re

import pytest

from support.cuda import compile_cubin, compile_ptx, compile_with_nvrtc

KERNELS = """template <int N> __global__ void scale(float *x) {
  float v = x[threadIdx.x];
  x[threadIdx.x + 32] = v + N;
  x[threadIdx.x] = v * FACTOR;
}
template __global__ void scale<1>(float *);
template __global__ void scale<2>(float *);
__global__ void idle() {}
"""
CROWDED = """extern "C" __global__ void k(float *x, int n) {
  float a[48];
  _Pragma("unroll") for (int i = 0; i < 48; i++) a[i] = x[i * n];
  for (int j = 0; j < n; j++)
    _Pragma("unroll") for (int i = 0; i < 48; i++) a[i] = a[i] * a[(i + 7) % 48] + j;
  _Pragma("unroll") for (int i = 0; i < 48; i++) x[i * n] = a[i];
}"""


@pytest.mark.parametrize("ending, build", [("cubin", compile_cubin), ("ptx", compile_ptx)])
def test_every_changed_entry_is_listed_and_counts_in_the_totals(diff, ending, build):
    sides = ({f"m.{ending}": build(KERNELS.replace("FACTOR", f))} for f in ("0.3f", "0.3"))
    result = diff(*sides)
    entries = result.one("code")["entries"]
    assert sorted(e["name"] for e in entries) == [f"void scale<{n}>(float*)" for n in (1, 2)]
    assert all("FP64 0 -> 1" in entry["message"] for entry in entries)
    (total,) = [
        m for m in result.report["totals"]["kernels"]["measures"] if m["key"] == "registers"
    ]
    assert total["head"] == sum(e["resources"]["head"]["registers"] for e in entries)


@pytest.mark.parametrize("arch", [80, 120])
def test_lineinfo_gives_the_line_that_changed(diff, arch):
    def side(factor):
        return {"m.cubin": compile_cubin(KERNELS.replace("FACTOR", factor), arch, ["-lineinfo"])}

    for entry in diff(side("0.3f"), side("0.7f")).one("code")["entries"]:
        assert entry["source"]["file"].endswith("k.cu") and entry["source"]["line"] == 4


@pytest.mark.parametrize("arch", [80, 120])
def test_a_cubins_spills_are_those_that_the_assembler_reports(diff, arch):
    options = ["-maxrregcount=32", "-Xptxas=-v", "--no-cache"]
    log = compile_with_nvrtc(CROWDED, [f"-arch=sm_{arch}", *options], "ProgramLog").decode()
    stores, loads = map(int, re.search(r"(\d+) bytes spill stores, (\d+) bytes", log).groups())
    base, head = compile_cubin(CROWDED, arch), compile_cubin(CROWDED, arch, options)
    result = diff({"m.cubin": base}, {"m.cubin": head})
    used = result.one("code")["entries"][0]["resources"]
    assert (used["head"]["spill_stores"], used["head"]["spill_loads"]) == (stores, loads)
    assert used["base"]["spill_stores"] == 0 < stores
    assert result.report["totals"]["newly_spill"]


def test_renamed_registers_are_told_from_swapped_operands(diff):
    """The test rewrites FADD Rd, Ra, -Rb, and the STG that stores Rd."""
    cubin = compile_cubin('extern "C" __global__ void k(float *x) { x[0] = x[1] - x[2]; }')
    add = re.search(rb"\x21\x72...\x00\x00\x80", cubin, re.S).start()
    assert cubin[add + 16 : add + 18] == b"\x86\x79" and cubin[add + 20] == cubin[add + 2]

    def message(changes):
        edited = bytearray(cubin)
        for offset, value in changes.items():
            edited[add + offset] = value
        return diff({"m.cubin": cubin}, {"m.cubin": bytes(edited)}).one("code")["message"]

    assert "only registers were renamed" in message({2: 6, 20: 6})
    assert "renamed" not in message({3: cubin[add + 4], 4: cubin[add + 3]})
