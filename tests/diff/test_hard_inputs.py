"""Hard inputs: what each family shows, what it must not, and what is said of those left out."""

import json
import os
import re
import struct
import subprocess

import numpy as np
import pytest
from hard_cases import BUGS, HALF_BUGS, HALF_SOUND, SOUND, Change, each, sides

from support import captures, schema
from support.captures import buffer, kernel, launch, only_on_cpu, output, schedule, single

pytestmark = only_on_cpu
FAMILIES = sorted({change.family for change in BUGS.values()})
SIGMOID = sides({"sigmoid": BUGS["sigmoid_overflows"]})
HARMLESS = sides({"sum": SOUND["sum_backwards"]})


def edges(result):
    return {finding["name"]: finding["inputs"] for finding in result.all("edge")}


def dropped(result):
    return {each["inputs"]: each["reason"] for each in result.report["hard_inputs"]["dropped"]}


def assert_found_by(family, bugs, diff):
    bugs = {name: change for name, change in bugs.items() if change.family == family}
    others = ",".join(set(FAMILIES) - {family})
    result = diff(*sides(bugs), "--skip-inputs", others)
    assert edges(result) == dict.fromkeys(bugs, family), result.stdout


def assert_sound(changes, diff):
    result = diff(*sides(changes))
    assert set(result.kinds) <= {"code", "resources"}, result.stdout
    assert result.report["hard_inputs"]["tried"] == len(changes)


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_alone_finds_its_bugs(diff, family):
    assert_found_by(family, BUGS, diff)


def test_sound_changes_and_repairs_raise_nothing(diff):
    assert_sound(SOUND, diff)


@pytest.mark.full
def test_16_bit_floats(diff):
    for family in {change.family for change in HALF_BUGS.values()}:
        assert_found_by(family, HALF_BUGS, diff)
    assert_sound(HALF_SOUND, diff)


def test_the_witness_is_true_and_fails_until_it_is_accepted(diff):
    change = sides({"relu6": each("fminf(fmaxf(v, 0), 6)", "fmaxf(v, 0)")})
    result = diff(*change, "--fail-on", "edge")
    words = r"for x\[(\d+)\] = (\S+), head gives (\S+) where base gives 6, in y\[\1\];"
    _, x, head = re.match(words, result.one("edge")["message"]).groups()
    assert (result.status, head) == (1, x) and float(x) > 6
    assert result.report["results"]["different"] == 1
    schema.check_schema(result.report)
    assert diff(*change, "--message", "[run_process_replay: code]").status == 1
    assert diff(*change, "--message", "[run_process_replay: code, edge]").status == 0


def named_witness(diff, params, launches=(), **fields):
    buffers = [buffer("x", name="in0@256"), buffer("y", name="out0", output=True)]

    def side(body):
        changed = kernel("k", f"result[i] = {body};", params, **fields)
        steps = [*launches, launch("k", "y", "t" if launches else "x")]
        return [kernel("first"), changed, schedule(*steps, buffers=buffers)]

    return diff(side("fminf(logits[i], 6)"), side("logits[i]")).one("edge")["message"]


def test_a_witness_calls_a_numbered_buffer_by_its_parameter(diff):
    params = "float *__restrict__ result /* a, b */, const float logits[]"
    assert re.match(r"for logits\[\d+\] = .* in result\[", named_witness(diff, params))
    assert named_witness(diff, params, [launch("first", "t", "x")]).startswith("for first's x[")
    hidden = named_witness(diff, "BOTH", prelude="#define BOTH float *result, float *logits\n")
    assert re.match(r"for in0@256\[\d+\] = .* in out0\[", hidden)


@pytest.mark.parametrize(
    "params, name",
    [
        ("out,  # it's first, too\n    logits, N: tl.constexpr = max(1, 2)", "logits"),
        ("out, absent_bias, logits", "in0@256"),
    ],
)
def test_a_witness_takes_names_from_python_only_if_all_were_passed(diff, params, name):
    def side(instruction):
        ptx = f""".version 8.0 .target sm_80 .address_size 64
            .visible .entry k(.param .u64 y, .param .u64 x, .param .u64 s, .param .u64 p) {{
            .reg .b64 a; .reg .f32 v; ld.param.u64 a, [x]; ld.global.f32 v, [a]; {instruction}
            ld.param.u64 a, [y]; st.global.f32 [a], v; ret; }}"""
        lines = f"@1 ops.py\n def k({params}):\n"
        buffers = [buffer("x", name="in0@256"), buffer("y", name="out0", output=True)]
        only = launch("k", "y", "x", {"u64": 0}, {"u64": 0}, grid=1, block=1)
        return [
            kernel("k", language="ptx", source=ptx, lines=lines),
            schedule(only, buffers=buffers),
        ]

    edge = diff(side("min.f32 v, v, 6.0;"), side("")).one("edge")
    assert edge["message"].startswith(f"for {name}[0] = ")


def test_a_witness_does_not_shrink_into_rounding(diff):
    message = diff(*sides({"k": BUGS["variance_in_one_pass"]})).one("edge")["message"]
    head, base = map(float, re.search(r"gives (\S+) where base gives (\S+),", message).groups())
    assert abs(head - base) > 0.05 * base


def test_a_fault_on_head_alone_names_its_line(diff):
    edge = diff(*sides({"k": BUGS["ignored_label_read"]})).one("edge")
    assert edge["reason"] == "fault"
    assert re.match(r"for t\[\d+\] = -100, head fails where base runs; .* line 3", edge["message"])


def test_keep_reproduces_the_finding_and_holds_the_witness(diff, tmp_path):
    edge = diff(*SIGMOID, "--keep", tmp_path / "kept").one("edge")
    [folder] = (tmp_path / "kept").iterdir()
    report = tmp_path / "again.json"
    command = [folder / "run.sh", "--device=cpu", "--json", report]
    done = subprocess.run(command, env=os.environ | {"KREPLAY": captures.KREPLAY})
    again = captures.Result(done.returncode, "", "", json.loads(report.read_text()))
    assert (again.status, again.one("edge")["message"]) == (1, edge["message"])
    index = re.match(r"for x\[(\d+)\]", edge["message"])[1]
    assert again.one("output")["name"] == "sigmoid (witness)"
    assert (
        f"element {index} of 'y' is NaN, where base has 1 (1 of" in again.one("output")["message"]
    )


def test_families_are_turned_off_by_name_pattern(diff, tmp_path):
    def with_rules(config):
        (tmp_path / "config.json").write_text(json.dumps(config))
        changes = dict.fromkeys(("fast_a", "exact_b"), BUGS["denormals_flushed"])
        return diff(*sides(changes), "--config", tmp_path / "config.json")

    rule = {"match": "fast_*", "skip-inputs": ["denormal*", "constants"]}
    for names in "kernels", "schedules":
        result = with_rules({names: {"rules": [rule]}})
        assert set(edges(result)) == {"exact_b"}
        assert dropped(result) == {"denormals": "skipped", "constants": "skipped"}
    again = {"match": "exact_*", "skip-inputs": []}
    assert set(edges(with_rules({"skip-inputs": "*", "kernels": {"rules": [again]}}))) == {
        "exact_b"
    }
    wrong = with_rules({"kernels": {"rules": [rule | {"skip-inputs": "nans"}]}})
    assert wrong.status == 2
    assert "rules[0]: skip-inputs: 'nans' matches none of wide, offset" in wrong.stderr


def test_a_family_that_base_cannot_take_is_dropped_and_named(diff):
    binned = Change("y[i] = x[(int)(x[i] + 2)];", "y[i] = __ldg(x + (int)(x[i] + 2)) * 1.000001f;")
    result = diff(*sides({"k": binned}), "--fail-on", "edge")
    assert (result.status, dropped(result)["wide"]) == (0, "base-fails")
    assert re.search(r"Dropped hard inputs \(wide.*where base faults on them", result.stdout)
    roots = each("sqrtf(v) + 1", "sqrtf(v) + 1.000001f")
    assert dropped(diff(*sides({"k": roots}), "--skip-inputs=w*")) == {"wide": "skipped"}


def test_inputs_that_one_side_derives_are_left_alone(diff):
    values = np.linspace(1, 2, 64, dtype=np.float32)[::-1]
    x = buffer("x", name="x", contents=values.tobytes().hex())
    squares = buffer("s", name="s", contents=(values * values).tobytes().hex())

    def side(body):
        params = "float *y, const float *x, const float *s"
        buffers = [output("y"), x, squares]
        return [kernel("k", body, params), schedule(launch("k", "y", "x", "s"), buffers=buffers)]

    result = diff(side("y[i] = x[i] + s[i];"), side("y[i] = x[i] + x[i] * x[i];"))
    assert (result.kinds, set(dropped(result).values())) == (["code"], {"unlike-inputs"})


def test_a_recorded_accumulator_keeps_its_zeros(diff):
    zeros = [buffer("y", contents=[0] * 64)]
    result = diff(single("y[i] += x[i];", zeros), single("y[i] = x[i] + y[i] * 2;", zeros))
    assert (result.kinds, result.report["hard_inputs"]) == (["code"], {"tried": 1, "dropped": []})


def test_recorded_floats_behind_an_untyped_pointer_are_varied(diff):
    x = {"id": "x", "size": 256, "contents": struct.pack("<64f", *np.sin(range(64))).hex()}
    body = "y[i] = fminf(((const float *)x)[i] * 2, %s);"
    base, head = (single(body % n, [x], params="float *y, const void *x") for n in (50, 60))
    assert diff(base, head).one("edge")["inputs"] == "wide"


def test_recorded_integers_of_no_declared_type_are_varied(diff):
    x = {"id": "x", "size": 256, "contents": struct.pack("<64i", *[3, 1, 4, 2] * 16).hex()}
    params = "float *y, const int *x"
    base, head = (single(f"y[i] = ({to})x[i];", [x], params=params) for to in ("int", "short"))
    assert diff(base, head).one("edge")["inputs"] == "integers"


def test_what_the_budget_leaves_out_is_said_and_is_an_error_if_edge_is_listed(diff):
    result = diff(*HARMLESS, "--edge-budget", "0.001", "--fail-on", "output")
    assert (result.status, dropped(result)["denormals"]) == (0, "budget")
    listed = diff(*HARMLESS, "--edge-budget", "0.001", "--fail-on", "edge")
    assert (listed.status, "--edge-budget" in listed.report["why"]) == (2, True)
    assert diff(*HARMLESS, "--launch", "none", "--fail-on", "edge").status == 2


def test_reports_and_a_merge_of_shards_show_it(diff, tmp_path):
    changes = sides({"a": BUGS["sigmoid_overflows"], "b": SOUND["variance_mended"]})
    whole = diff(*changes, "--html", tmp_path / "report.html")
    for text in whole.stdout, (tmp_path / "report.html").read_text():
        assert "head gives NaN where base gives 1" in text
        assert "Dropped hard inputs" in text
    for index in 1, 2:
        shard = diff(*changes, "--shard", f"{index}/2")
        (tmp_path / f"{index}.json").write_text(json.dumps(shard.report))
    merged = captures.run(tmp_path, "merge", "1.json", "2.json")
    assert merged.report["hard_inputs"] == whole.report["hard_inputs"]
    assert merged.one("edge")["inputs"] == "wide"


@pytest.mark.parametrize("dtype, ctype", [("f32", "float"), ("f64", "double"), ("i16", "short")])
def test_one_wrong_element_deep_in_a_large_seeded_buffer_is_seen(diff, dtype, ctype):
    def side(body):
        buffers = [output("y", dtype, 3_000_000), buffer("x", dtype, 3_000_000)]
        return single(body, buffers, params=f"{ctype} *y, const {ctype} *x")

    body = "y[i] = x[2000000 + i];"
    result = diff(side(body), side(body + " if (!i) y[2999999] = 77;"))
    assert "element 2999999 of 'y' is 77," in result.one("output")["message"]
    assert "(1 of 3000000 differ)" in result.one("output")["message"]


def test_large_seeded_buffers_keep_their_range_and_have_no_period(diff):
    def side(body):
        return single(body, [buffer("x", count=1 << 22)])

    far = "x[100000 + i * 30011]"
    clamped = side(f"y[i] = fminf(fmaxf({far}, -2), 2);")
    assert diff(side(f"y[i] = {far};"), clamped, "--skip-inputs=*").kinds == ["code"]
    shifted = f"y[i] = 0; for (int s = 1; s < 1 << 21; s *= 2) y[i] += {far} == (&{far})[s];"
    assert diff(side("y[i] = 0;"), side(shifted), "--skip-inputs=*").kinds == ["code"]
