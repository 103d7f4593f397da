"""The report names the changed lines that no input reached, and offsets that lost 32 bits."""

import html
import json

import pytest

from support import captures
from support.captures import kernel, launch, only_on_cpu, schedule

pytestmark = only_on_cpu
PARAMS = "float *y, const float *x, int n"
BODY = """y[i] = x[i] + 1;
  if (n > 1000) {
    y[i ^ 1] = 2;
    y[i ^ 2] = 3;
  }
  if (n == 7)
    atomicAdd(y, 4);"""
EDITED = BODY.replace("+ 1", "+ 1.000001f").replace("= 3", "= 5")


def capture(body, *sizes, **fields):
    """The body starts on line 3."""
    schedules = [schedule(launch("k", "y", "x", {"i32": n}), name=f"n{n}") for n in sizes or [64]]
    return [kernel("k", body, PARAMS, **fields), *schedules]


def test_only_lines_that_changed_and_did_not_run_are_named(diff, tmp_path):
    page = tmp_path / "report.html"
    result = diff(capture(BODY), capture(EDITED), "--html", page)
    assert result.one("code")["unexecuted"] == [{"line": 6, "text": "y[i ^ 2] = 5;"}]
    assert "Changed lines that no input reached: k (line 6: y[i ^ 2] = 5;)" in result.stdout
    assert "y[i ^ 2] = 5;" in html.unescape(page.read_text())


def test_a_line_that_any_schedule_reaches_is_not_named_even_across_shards(diff, tmp_path):
    base = capture("if (n > 1000)\n y[i] = 1;\n else if (n < 9)\n atomicAdd(y + i, 2);", 64, 2000)
    head = capture("if (n > 1000)\n y[i] = 3;\n else if (n < 9)\n atomicAdd(y + i, 4);", 64, 2000)
    expected = [{"line": 6, "text": "atomicAdd(y + i, 4);"}]
    assert diff(base, head).one("code")["unexecuted"] == expected
    for index in 1, 2:
        shard = diff(base, head, "--shard", f"{index}/2")
        assert shard.report["schedules"]["launched"] == 1
        (tmp_path / f"{index}.json").write_text(json.dumps(shard.report))
    merged = captures.run(tmp_path, "merge", "1.json", "2.json")
    assert merged.one("code")["unexecuted"] == expected


def test_all_reached_is_told_from_not_known(diff):
    base, head = capture("y[i] = x[i];"), capture("y[i] = -x[i];")
    assert diff(base, head).one("code")["unexecuted"] == []
    assert "unexecuted" not in diff(base, head, "--launch", "none").one("code")


def test_a_header_s_line_and_the_call_that_inlines_it_are_named(diff):
    def side(factor, call):
        header = f"__device__ void put(float *p) {{\n  atomicAdd(p, {factor});\n}}\n"
        body = f"y[i] = x[i];\n  if (n > 1000)\n    {call};"
        return capture(body, prelude='#include "put.h"\n', headers={"put.h": header})

    assert diff(side(1, "put(y)"), side(2, "put(y + 1)")).one("code")["unexecuted"] == [
        {"line": 6, "text": "put(y + 1);"},
        {"file": "put.h", "line": 2, "text": "atomicAdd(p, 2);"},
    ]


def test_an_instance_of_a_template_is_covered(diff):
    def side(body):
        record, launched = capture(body)
        source = record["source"].replace('extern "C"', "template <int>")
        return [record | {"source": source, "name": "k<3>"}, launched]

    assert [line["line"] for line in diff(side(BODY), side(EDITED)).one("code")["unexecuted"]] == [
        6
    ]


PTX = """.version 8.0
.target sm_80
.address_size 64
.visible .entry k(.param .u64 y, .param .u64 x, .param .u32 n) {
  .reg .b64 %y; .reg .b32 %n; .reg .pred %p;
  .loc 1 11 0
  ld.param.u64 %y, [y]; ld.param.u32 %n, [n];
  atom.global.or.b32 %n, [%y], %n; ld.param.u32 %n, [n];
  setp.lt.s32 %p, %n, 1000;
  @%p bra done;
  .loc 1 13 0
  red.global.add.u32 [%y], STEP;
done:
  .loc 1 11 0
  ret;
}
.file 1 "/site-packages/ops/add.py"
"""


def ptx(step, **fields):
    return capture("", language="ptx", source=PTX.replace("STEP", step), **fields)


def test_ptx_is_its_own_source(diff):
    assert diff(ptx("1"), ptx("2")).one("code")["unexecuted"] == [
        {"line": 12, "text": "red.global.add.u32 [%y], 2;"}
    ]


def test_ptx_with_a_line_table_names_the_python_behind_it(diff):
    def side(step):
        lines = f"@10 src/ops/add.py\n def k(y, n):\n     mark(y, {step})\n     if n >= 1000:\n"
        return ptx(step, lines=lines + f"         add(y, {step})\n")

    assert diff(side("1"), side("2")).one("code")["unexecuted"] == [
        {"file": "src/ops/add.py", "line": 13, "text": "add(y, 2)"}
    ]


ROW = "WIDE row = blockIdx.x; y[i] = x[row * n + threadIdx.x];"
NARROWED = {
    "a row times a stride": (ROW, 2),
    "a row times a constant": ("y[(WIDE)blockIdx.x * 32 + threadIdx.x] = x[i];", 1),
    "the thread's index": ("y[(WIDE)blockIdx.x * blockDim.x + threadIdx.x] = x[0];", 1),
    "a loaded index": ("y[i] = x[(WIDE)(__float_as_uint(x[i]) % 2) * n];", 2),
    "one product of two": ("y[i] = x[(WIDE)blockIdx.x * n + (long)(blockIdx.y * n)];", 2),
    "in a loop": ("for (int j = 0; j < n; j++) y[i] += x[(WIDE)blockIdx.x * n + j];", 2),
}


@pytest.mark.parametrize("case", NARROWED)
def test_an_offset_that_is_now_computed_in_32_bits_is_named(diff, case):
    body, argument = NARROWED[case]
    wide, narrow = (capture(body.replace("WIDE", name), 32) for name in ("long long", "int"))
    result = diff(wide, narrow)
    assert result.kinds == ["code"]
    assert result.one("code")["narrowed"] == f"from argument {argument}"
    assert f"Offsets now computed in 32 bits: k (from argument {argument})" in result.stdout
    assert "narrowed" not in diff(narrow, wide, "--launch", "none").one("code")


@pytest.mark.parametrize(
    "base, head",
    [
        ("y[i] = x[i];", "y[i] = x[i * 4 % 64];"),
        ("y[i] = x[i];", "y[i] = x[blockIdx.x * n];"),
        (ROW.replace("WIDE", "long"), ROW.replace("WIDE", "long") + " y[i] += blockIdx.x * n;"),
    ],
)
def test_other_integer_arithmetic_is_no_narrowing(diff, base, head):
    result = diff(capture(base, 32), capture(head, 32), "--launch", "none")
    assert "narrowed" not in result.one("code")


def test_a_loose_file_names_the_entry_whose_offset_was_narrowed(diff):
    def side(name):
        return {"k.cu": captures.source("rows", PARAMS, ROW.replace("WIDE", name))}

    assert diff(side("long"), side("int")).one("code")["narrowed"] == "from argument 2 of rows"
