"""A hazard is `broken` only if it is new on head; one that head removes is told of, and passes."""

import re

import pytest
from hazard_cases import CORRECT, FAULTS, records

from support.captures import N, kernel, launch, only_on_cpu, run, schedule, single, write

pytestmark = only_on_cpu

STORE = f"__shared__ float s[{N}]; s[threadIdx.x] = x[i];"
LOAD = "y[i] = s[threadIdx.x ^ 1];"
SAFE, RACE = f"{STORE}\n__syncthreads();\n{LOAD}", f"{STORE}\n{LOAD}"


def notes(result):
    return " ".join(result.report["notes"])


def line_of(capture, words):
    return capture[0]["source"].partition(words)[0].count("\n") + 1


def test_a_new_race_names_both_lines_and_is_annotated_where_it_is_seen(tmp_path):
    head = single(RACE, origin={"file": "kernels.py", "line": 1})
    (tmp_path / "kernels.py").write_text(f'\n\nSOURCE = """{head[0]["source"]}"""')
    sides = write(tmp_path / "base", single(SAFE)), write(tmp_path / "head", head)
    result = run(tmp_path, "diff", *sides, "--device", "cpu", "--fail-on", "output")
    finding, line = result.one("broken"), line_of(head, LOAD)
    assert result.status == 1 and finding["reason"] == "fault"
    assert f"at source line {line}: {LOAD}" in finding["message"]
    assert f"the write is at source line {line - 1}: {STORE}" in finding["message"]
    assert finding["origin"] == {"file": "kernels.py", "line": line + 2}


def test_an_inlined_line_is_named_with_its_caller(diff):
    prelude = "__device__ void put(float *p, float v) {\n*p = v;\n}\n"
    head = single("put(y + i / 2, x[i]);", prelude=prelude)
    message = diff(single(), head).one("broken")["message"]
    assert f"source line 2 (called from line {line_of(head, 'put(y')}): *p = v;" in message


def test_lines_of_the_file_behind_ptx_are_named(diff):
    def side(index):
        ptx = f""".version 8.0\n.target sm_80\n.address_size 64\n.file 1 "/build/ops.py"
        .entry k(.param .u64 y) {{ .reg .b64 %rd<3>; .reg .b32 %r<2>;
        ld.param.u64 %rd1, [y]; mov.u32 %r1, %tid.x; mad.wide.u32 %rd2, %r1, {index}, %rd1;
        .loc 1 8 0\nst.global.u32 [%rd2], %r1;\nret; }}"""
        lines = "@7 src/ops.py\n def k(y):\n     store(y, index)\n"
        record = kernel("k", language="ptx") | {"source": ptx, "lines": lines}
        return [record, schedule(launch("k", "y", grid=1))]

    finding = diff(side(4), side(0)).one("broken")
    assert "at line 8 of src/ops.py: store(y, index)" in finding["message"]
    assert finding["origin"] == {"file": "src/ops.py", "line": 8}


def test_a_change_that_removes_a_race_passes_although_results_differ(diff):
    far = f"^ {N // 4}"
    sides = single(RACE.replace("^ 1", far)), single(SAFE.replace("^ 1", far))
    result = diff(*sides, "--fail-on", "output")
    assert (result.status, result.kinds) == (0, ["code"])
    assert "base has a race on shared memory" in notes(result) and "no longer" in notes(result)


def test_a_fix_does_not_excuse_a_difference_in_an_earlier_launch(diff):
    def side(first, second):
        launches = launch("first", "t", "x"), launch("second", "y", "t")
        return [kernel("first", first), kernel("second", second), schedule(*launches)]

    result = diff(side("y[i] = x[i];", RACE), side("y[i] = -x[i];", SAFE))
    assert "launch 1" in result.one("output")["message"] and "no longer" in notes(result)


@pytest.mark.parametrize(
    "head, kinds",
    [
        (f"if (x[i] == 12345.678f) y[i] = 0;\n{RACE}", ["code"]),
        (RACE.replace("y[i] =", "y[i] = 1 +"), ["code", "output"]),
        (
            f"{RACE}\n__syncthreads(); s[threadIdx.x] = 0;\ny[i] += s[threadIdx.x ^ 2];",
            ["broken", "code"],
        ),
        (f"{RACE}\nif (!threadIdx.x) y[0] = blockIdx.x;", ["broken", "code"]),
    ],
)
def test_a_race_that_base_has_too_hides_nothing(diff, head, kinds):
    result = diff(single(RACE), single(head))
    assert sorted(result.kinds) == kinds
    assert "Both base and head have a race on shared memory" in notes(result)


def test_a_race_that_only_hard_inputs_reach_is_an_edge_with_both_lines(diff):
    head = single("y[i] = x[i] + 1;\nif (isnan(x[i])) y[i ^ 1] = i;")
    message = diff(single(), head).one("edge")["message"]
    assert "race on global memory" in message
    assert "y[i] = x[i] + 1;" in message and "y[i ^ 1] = i;" in message


def side(names, wrong):
    return [record for name in names for record in records(name, FAULTS[name][1], wrong)]


QUICK = ["lanes_store_one_value_to_global", "histogram_is_not_zero_yet", "half_a_mask"]
GROUPS = [pytest.param(QUICK, id="quick")] + [
    pytest.param(list(FAULTS)[at : at + 6], marks=pytest.mark.full, id=list(FAULTS)[at])
    for at in range(0, len(FAULTS), 6)
]


@pytest.mark.parametrize("names", GROUPS)
def test_a_new_fault_is_broken_at_its_lines_and_its_removal_passes(diff, names):
    result = diff(side(names, False), side(names, True))
    messages = {finding["name"]: finding["message"] for finding in result.all("broken")}
    assert (sorted(messages), notes(result)) == (sorted(names), "")
    for name, message in messages.items():
        words, body = FAULTS[name]
        source = side([name], True)[0]["source"].split("\n")
        lines = {int(number) for number in re.findall(r"source line (\d+)", message)}
        assert re.search(words, message) and len(lines) == min(body.count("// !"), 2), message
        assert all(source[number - 1].endswith("// !") for number in lines), message

    result = diff(side(names, True), side(names, False), "--fail-on", "output")
    assert result.status == 0 and "Both" not in notes(result), result.stdout
    assert set(re.findall(r"A fault is fixed in '(\w+)'", notes(result))) == set(names)


@pytest.mark.parametrize(
    "names", [["a_barrier_of_the_grid_by_hand"], pytest.param(CORRECT, marks=pytest.mark.full)]
)
def test_correct_code_raises_nothing(diff, names):
    capture = [record for name in names for record in records(name, CORRECT[name])]
    result = diff(capture, capture, "--launch", "all")
    assert (result.kinds, notes(result)) == ([], ""), result.stdout
    assert result.report["schedules"]["judged"] == len(names)


def test_blocks_that_wait_for_each_other_in_vain_are_broken(diff):
    body = "atomicAdd(y, 1 + x[i] * 0); while (*(volatile float *)y < 1e9f) {}"
    head = [kernel("k", body), schedule(launch("k", "y", "x", grid=N, block=1))]
    assert diff(single(), head, "--launch-timeout", "0.5").one("broken")["reason"] == "timeout"


def test_a_change_that_removes_an_overrun_passes_and_says_what_it_left_unjudged(diff):
    result = diff(single("y[i] = x[i + 1];"), single("y[i] = x[i];"), "--fail-on", "output")
    assert (result.status, result.kinds, result.report["results"]["unjudged"]) == (0, ["code"], 1)
    assert "out-of-bounds read" in notes(result) and "head's were not judged" in notes(result)


@pytest.mark.parametrize(
    "base, head",
    [
        ("assert(x[i] > 9); y[i] = x[i];", "y[i] = x[i];"),
        ("if (x[i] < 9) __trap(); y[i] = x[i];", "y[i] = x[i];"),
        ("y[i] = x[i + 1];", RACE),
    ],
)
def test_a_fault_that_is_only_silenced_or_replaced_is_not_fixed(diff, base, head):
    result = diff(single(base), single(head), "--fail-on", "output")
    assert result.status == 2 and "base fails" in result.one("unclear")["message"]
