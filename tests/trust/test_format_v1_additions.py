"""tests/fixtures/v1-additions holds what version 1 of the format gained after its first release.

`capture/` and `tests.jsonl` have the new fields. The two archives are the baselines that kreplay
staged from `build/` and from `library/kernels/`.

If a test here fails, mend the reader.
"""

import json

import numpy as np
import pytest
from scenes import contents

from support import builds, captures
from support.captures import buffer, only_on_cpu, output, schedule
from support.cuda import compile_cubin

FROZEN = captures.ROOT / "tests" / "fixtures" / "v1-additions"
CAPTURE = FROZEN / "capture"


def changed(*edits):
    """The capture's files. Each edit is some text of its records, and what replaces that."""
    files = contents(CAPTURE)
    for old, new in edits:
        assert old.encode() in files["capture.jsonl"]
        files["capture.jsonl"] = files["capture.jsonl"].replace(old.encode(), new.encode(), 1)
    return files


def tile(rows):
    """A box of 8 by 8, in which what lies outside the tensor reads as zero."""
    return np.pad(rows, [(0, 8 - size) for size in rows.shape]).ravel()


X = np.arange(80)
RESULTS = {
    "map by value": tile(X[16:].reshape(8, 8)[:, :6]),
    "stored map": tile(X.reshape(5, 16)[:, :8]),
    "sampled": np.full(64, 2 * 1.5),  # the sample holds only 1.5
    "library": 2 * X[:64],
}


@only_on_cpu  # a card may be older than sm_90
@pytest.mark.parametrize("name", RESULTS)
def test_a_schedule_gives_the_results_that_its_records_mean(diff, name):
    """Head only copies the answer to the output, so kreplay compares the capture's with it."""
    right = RESULTS[name].tolist()
    for answer, differs in (right, False), ([*right[:-1], 1000], True):
        copy = {"op": "copy", "to": {"buffer": "y"}, "from": {"buffer": "answer"}}
        given = buffer("answer", name="answer", contents=answer)
        head = schedule(copy, name=name, buffers=[given, output("y")])
        result = diff(CAPTURE, [captures.HEADER | {"partial": True}, head])
        assert (result.report["schedules"]["judged"], "output" in result.kinds) == (1, differs)


@pytest.mark.parametrize(
    "old, new, name, words",
    [
        ('"l2_promotion":"128B"', '"l2_promotion":"64B"', "map by value", "l2_promotion"),
        ('"element_strides":[1,1]', '"element_strides":[1,2]', "map by value", "element_strides"),
        ('"interleave":"none"', '"interleave":"16B"', "map by value", "interleave"),
        ('"mode":"im2col"', '"mode":"im2col_w"', "im2col", "mode"),
        ('"dtype":"tf32"', '"dtype":"f32"', "im2col", "dtype"),
        ('"lower":[-1],', '"lower":[0],', "im2col", "lower"),
        ('"upper":[0]', '"upper":[-1]', "im2col", "upper"),
        ('"channels":4', '"channels":2', "im2col", "channels"),
        ('"pixels":8', '"pixels":4', "im2col", "pixels"),
        ('"swizzle":"32B"', '"swizzle":"none"', "im2col", "swizzle"),
        ('"fill":"nan"', '"fill":"zero"', "im2col", "fill"),
        ("-maxrregcount=32", "-maxrregcount=64", "library", "-maxrregcount=32"),
    ],
)
def test_a_field_that_results_do_not_show_is_read(diff, old, new, name, words):
    finding = diff(CAPTURE, changed((old, new)), "--launch", "none").one("schedule")
    assert finding["name"] == name and words in finding["message"]


def test_an_omitted_input_and_its_checksum_are_read(diff):
    same, other = diff(CAPTURE, CAPTURE), diff(CAPTURE, changed(("1234567", "7654321")))
    assert same.kinds == other.kinds == []
    assert "too large to record" in same.stdout and "not the same" not in same.stdout
    assert "not the same" in other.stdout and "'x' in sampled" in other.stdout


def test_the_cubin_beside_ptx_is_its_machine_code(diff):
    records = map(json.loads, (CAPTURE / "capture.jsonl").read_text().splitlines())
    (recorded,) = [record["cubin"]["blob"] for record in records if "cubin" in record]
    other = compile_cubin('extern "C" __global__ void mark(unsigned *y) { *y = 8; }')
    head = changed((f'"blob":"{recorded}"', f'"hex":"{other.hex()}"'))
    assert diff(CAPTURE, head, "--launch", "none").one("code")["name"] == "mark"


def test_source_lines_explain_a_change(diff):
    head = changed(("[%y], 7", "[%y], 8"), ("store(y, 7)", "store(y, 8)"))
    result = diff(CAPTURE, head, "--launch", "none")
    (finding,) = result.report["findings"]
    (edit,) = finding["edits"]
    assert (edit["file"], edit["base"]) == ("src/ops.py", {"line": 11, "text": "store(y, 7)"})


def test_indirect_excuses_a_base_that_missed_a_result(diff):
    missed = ('"size":4,"dtype":"u32","name":"y","output":true', '"size":4,"dtype":"u32"')
    assert diff(changed(missed), CAPTURE, "--launch", "none").kinds == ["schedule"]
    result = diff(changed(missed, (',"indirect":true', "")), CAPTURE, "--launch", "none")
    assert result.kinds == [] and "an earlier kreplay recorded base" in result.stdout


TESTS = (FROZEN / "tests.jsonl").read_text()


def test_steady_arithmetic_tells_a_change_from_chance(diff):
    add, scale = "add.f32 %a, %a, %b;", "mul.f32 %a, %a, 0f3FC00000"
    other_size = TESTS.replace(add, add * 2)
    edits = {
        None: scale,
        "constant 2.5": "mul.f32 %a, %a, 0f40200000",
        "division": "div.rn.f32 %a, %a, %b",
    }
    for new, edit in edits.items():
        result = diff(FROZEN / "tests.jsonl", {"a.jsonl": other_size.replace(scale, edit)})
        assert result.status == bool(new) and (not new or f"new {new}" in result.stdout)


def test_the_body_tells_a_renamed_test_from_its_replacement(diff):
    renamed = TESTS.replace("test_shift", "test_lower").replace("x[i] + 3", "x[i] - 3")
    for head, kind in (renamed, "output"), (renamed.replace("5d41", "0000"), "removed"):
        assert kind in diff(FROZEN / "tests.jsonl", {"a.jsonl": head}).kinds


def test_a_baseline_of_device_code_is_read(diff):
    baseline, files = FROZEN / "build.tar.zst", contents(FROZEN / "build")
    same = diff(baseline, files)
    assert (same.status, same.kinds, same.report["kernels"]["identical"]) == (0, [], 1)
    assert diff(baseline, files | {"other.dll": b"MZ\0\0other"}).one("code")["name"] == "other.dll"
    source = "__global__ void triple(float *x) { x[threadIdx.x] *= 5; }"
    other = {"triple.fatbin": builds.unit(source, archs=(80, 90), ptx=(90,))}
    finding = diff(baseline, files | other).one("code")
    assert finding["name"] == "triple" and {"sm_80", "sm_90"} <= set(finding["archs"])


def test_a_baselines_digests_of_outside_headers_are_read(diff, tmp_path):
    baseline = FROZEN / "library.tar.zst"
    assert diff(baseline, FROZEN / "library/kernels").kinds == []
    files = contents(FROZEN / "library") | {"include/step.h": "#define STEP 2\n"}
    head = captures.write(tmp_path / "library", files) / "kernels"
    assert "step.h" in json.dumps(diff(baseline, head).one("code"))
