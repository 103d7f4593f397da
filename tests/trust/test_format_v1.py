"""tests/fixtures/v1 is what version 1 wrote and read. Every later version must read all of it.

If a test here fails, mend the reader. A new format gets a folder of its own.
"""

import json
import struct
from pathlib import Path

import numpy as np
import pytest
from baselines import staged_files
from fake_github import FakeGitHub
from runner import Job
from scenes import contents

from support import captures
from support.captures import buffer, only_on_cpu, output, schedule, source
from support.cuda import compile_cubin
from support.schema import check_schema, fields

V1 = captures.ROOT / "tests" / "fixtures" / "v1"
CAPTURE = V1 / "capture"


def changed(*edits):
    """The capture's files. Each edit is a file, some text in it, and what replaces that."""
    files = contents(CAPTURE)
    for name, old, new in edits:
        assert old.encode() in files[name]
        files[name] = files[name].replace(old.encode(), new.encode(), 1)
    return files


def listed(report):
    return sorted((finding["kind"], finding["name"]) for finding in report["findings"])


SCALARS = struct.pack("<7qQ", -8, -1600, -320000, -(2**53) - 1, 200, 0xBEEF, 4 * 10**9, 2**64 - 1)
SCALARS += (
    struct.pack("<e6x", 1.5) + struct.pack("<f6x", 2.5)[2:] + struct.pack("<f4xd", 0.1, 1e-300)
)
X = np.float32([1, 2, 3, 4])
RESULTS = {
    "arguments": ("u64", SCALARS + struct.pack("<3q", True, 42, 71)),
    "contents": (
        "u8",
        struct.pack("<4h", 1, -2, 3, -4)
        + bytes(start + n for start in (0x10, 0x20, 0x30) for n in range(8))
        + b"\xcd\xab" * 4,
    ),
    "headers": ("f32", ((X * 3 * 2 + 10 + 100 + 1000) / 2).tobytes()),
}


@pytest.mark.parametrize("name", RESULTS)
def test_a_schedule_gives_the_results_that_its_records_mean(diff, name):
    """Head only copies the answer to the output, so kreplay compares the capture's with it."""
    dtype, right = RESULTS[name]
    form = dtype, len(right) // captures.SIZES[dtype]
    for answer, differs in (right, False), (right[:-1] + b"\x7e", True):
        given = buffer("answer", *form, name="answer", contents=answer.hex())
        copy = {"op": "copy", "to": {"buffer": "y"}, "from": {"buffer": "answer"}}
        head = schedule(copy, name=name, buffers=[given, output("y", *form)])
        result = diff(CAPTURE, [captures.HEADER | {"partial": True}, head])
        assert (result.report["schedules"]["judged"], "output" in result.kinds) == (1, differs)


@only_on_cpu
def test_all_of_the_capture_is_counted_and_searched(diff):
    report = diff(CAPTURE, CAPTURE, "--launch", "all").report
    assert listed(report) == [("unclear", "clustered"), ("unclear", "gaps")]
    assert (report["kernels"]["identical"], report["schedules"]["judged"]) == (11, 7)
    assert {s["name"]: sorted(c["name"] for c in s["survivors"]) for s in report["searches"]} == {
        "space": ["space[STEP=1]", "space[STEP=2]"],
        "tuned": ["tuned: one block", "tuned: two blocks"],
    }
    values = {row["name"]: (row["base"], row["unit"]) for row in report["benchmarks"]["results"]}
    assert values == {"gemm": (10, "ms"), "copy": (800, "GB/s"), "softmax": (40, "us")}


ONE, TWO = "one.jsonl", "more/two.jsonl"


@pytest.mark.parametrize(
    "file, old, new, kind, name, words",
    [
        (ONE, '"hints":"priority=1"', '"hints":"none"', "schedule", "headers", "priority=1"),
        (ONE, '"access":"w"', '"access":"rw"', "schedule", "headers", "access"),
        (ONE, '"shared":8', '"shared":16', "schedule", "headers", "8 -> 16"),
        (ONE, '"affine<5>"', '"affine<6>"', "source", "affine<3>", "affine<5> -> affine<6>"),
        (ONE, '"arch":"compute_80"', '"arch":"sm_86"', "code", "affine<3>", "sm_80 -> sm_86"),
        (ONE, "y[13] = ", "y[13] = -", "code", "echo", '"file": "src/echo.cu", "line": 3'),
        (ONE, '"i8":-8', '"i8":8', "schedule", "arguments", '"tests/test_ops.py", "line": 12'),
        (TWO, '"cluster":[2]', '"cluster":[1]', "schedule", "clustered", "2x1x1 -> 1x1x1"),
        (TWO, ',"cooperative":true', "", "schedule", "clustered", "no longer cooperative"),
        (TWO, '"count":2', '"count":3', "schedule", "gaps", "cuBLAS 2 -> 3"),
        (TWO, '"grid":[1,1],', '"grid":[1,2],', "unclear", "unstable", "its shapes are random"),
        (TWO, '"grid":[1,1,1],', '"grid":[1,1,2],', "unclear", "incomplete", "killed"),
        (TWO, "x[0] = 1;", "x[0] = 2;", "code", "metallic", "metal"),
        ("library/include/factor.cuh", "3.0f", "4.0f", "code", "library/scale.cu", "factor.cuh"),
        ("library/increment.ptx", "add.f32", "sub.f32", "code", "library/increment.ptx", ""),
    ],
)
def test_a_field_that_results_do_not_show_is_read(diff, file, old, new, kind, name, words):
    result = diff(CAPTURE, changed((file, old, new)), "--launch", "none")
    (finding,) = result.report["findings"]
    assert finding["kind"] == kind and finding["name"] == name and words in json.dumps(finding)


@pytest.mark.parametrize(
    "old, new, words",
    [
        ('"part":"2/2"', '"part":"1/2"', "part"),
        ('"variant":"sm80"', '"variant":"sm90"', "sm80"),
        ('"commit":"0', '"commit":"1', "commit"),
        ('"exit_status":0', '"exit_status":3', "exit status 3"),
    ],
)
def test_the_headers_are_read(diff, old, new, words):
    result = diff(CAPTURE, changed((TWO, old, new)))
    assert result.status == 2 and words in result.stderr


def test_what_the_producers_compiler_built_is_read(diff):
    """With another compiler named on head, only the recorded cubin can give this finding."""
    recorded = json.loads((CAPTURE / TWO).read_text().splitlines()[1])["cubin"]["blob"]
    other = compile_cubin(source("negate", "float *y, const float *x", "y[i] = x[i];"))
    edits = [(file, "NVRTC 13.0", "NVRTC 14.0") for file in (ONE, TWO)]
    edits += [(TWO, f'"blob":"{recorded}"', f'"hex":"{other.hex()}"')]
    result = diff(CAPTURE, changed(*edits), "--launch", "none")
    assert "NVRTC 13.0" in result.stdout and result.one("code")["name"] == "negate"


def test_a_loose_cubin_is_read(diff):
    other = {"library/zero.cubin": compile_cubin(source("zero", "float *y", "y[i] = 1;"))}
    assert "differ" in diff(CAPTURE, changed() | other).one("code")["message"]


def test_a_regenerated_capture_is_read(diff):
    result = diff(CAPTURE, V1 / "regenerated.jsonl")
    assert "no rule for echo" in result.one("broken")["message"]
    assert "Traceback: line 7" in result.stdout and not result.all("removed")


# What the frozen reports are about.
CHANGES = [
    (ONE, "SCALE 2", "SCALE 2.5f"),
    (ONE, "y[13] = pair.tag", "y[13] = pair.tag + 0"),
    (TWO, '"count":2', '"count":3'),
    (TWO, '"name":"clustered"', '"name":"renamed"'),
    (TWO, "x[0] = 1;", "x[0] = 2;"),
    ("library/include/factor.cuh", "3.0f", "three"),
    ("benchmarks/times.csv", "gemm,10,", "gemm,12,"),
    ("benchmarks/times.csv", "copy,800,", "copy,900,"),
]
FINDINGS = [
    ("added", "renamed"),
    ("broken", "library/scale.cu"),
    ("code", "affine<3>"),
    ("code", "metallic"),
    ("faster", "copy"),
    ("output", "headers"),
    ("removed", "clustered"),
    ("schedule", "gaps"),
    ("slower", "gemm"),
    ("source", "echo"),
    ("unclear", "gaps"),
]


def check_same_report(report, pairs_renames=False):
    """Later versions may add fields and reword messages."""
    frozen = json.loads((V1 / "report.json").read_text())
    assert listed(frozen) == FINDINGS
    if pairs_renames:  # version 1 took the renamed schedule for removed, and did not compare it
        frozen["findings"] = [old for old in frozen["findings"] if old["name"] != "clustered"]
        frozen["schedules"]["compared"] += 1
    assert listed(report) == listed(frozen)
    assert set(fields(frozen)) <= set(fields(report))
    for key in "version", "verdict", "device":
        assert report[key] == frozen[key]
    for key in "kernels", "schedules":
        assert report[key].items() >= frozen[key].items()
    kept = "kind", "name", "schedule", "base", "head", "reason", "fails", "accepted", "change"
    for old, new in zip(frozen["findings"], report["findings"], strict=True):
        assert [new.get(key) for key in kept] == [old.get(key) for key in kept]


@only_on_cpu
def test_the_report_keeps_its_fields_and_fits_the_schema(diff):
    check_schema(json.loads((V1 / "report.json").read_text()))
    check_same_report(diff(CAPTURE, changed(*CHANGES)).report, pairs_renames=True)


def test_shards_are_merged(tmp_path):
    result = captures.run(tmp_path, "merge", V1 / "shards")
    assert result.status == 1
    check_same_report(result.report)


def test_shards_of_one_other_version_are_merged_unless_they_hold_more(tmp_path):
    def merge(*edits):
        for name, text in contents(V1 / "shards").items():
            report = json.loads(text)
            report["shard"]["layout"] = "other"
            for edit in edits if name == "2.json" else []:
                edit(report["shard"])
            (tmp_path / name).write_text(json.dumps(report))
        return captures.run(tmp_path, "merge", "1.json", "2.json")

    assert listed(merge().report) == FINDINGS
    for result in (
        merge(lambda shard: shard.update(layout="third")),
        merge(lambda shard: shard["outcome"].update(novelty="1")),
    ):
        assert result.status == 2 and "another version" in result.stderr


@pytest.fixture
def job(tmp_path):
    """The baseline is of three pushes, at which gemm took 10, 10.2 and 10.4 ms."""
    github = FakeGitHub()
    github.add_run((V1 / "baseline.zip").read_bytes())
    yield Job(github, tmp_path)
    github.close()


def ci(job, *edits):
    head = captures.write(job.workspace / "head", changed(*edits))
    step = job.ci(head, "--json", "report.json", "--launch", "none")
    return step, json.loads((job.workspace / "report.json").read_text())


def test_a_pull_request_is_compared_with_the_baseline_and_its_anchor(job):
    creep = ("benchmarks/times.csv", "gemm,10,", "gemm,10.8,")  # under 5% above the last push
    step, report = ci(job, creep, CHANGES[0])
    assert (step.status, listed(report)) == (1, [("code", "affine<3>"), ("slower", "gemm")])
    assert (report["kernels"]["identical"], report["schedules"]["compared"]) == (10, 7)


def test_a_push_extends_the_baselines_history(job):
    job.push("refs/heads/master")
    step, _ = ci(job, ("benchmarks/times.csv", "gemm,10,", "gemm,10.1,"))
    assert step.result == (0, "baseline") and "starts again" not in step.log
    uploaded = staged_files(Path(step.outputs["capture"]).read_bytes())
    history = json.loads(uploaded["benchmarks/kreplay-history.json"])
    (gemm,) = [series for series in history["series"] if "gemm" in series["key"]]
    assert gemm["values"] == pytest.approx([0.01, 0.0102, 0.0104, 0.0101])
    assert gemm["anchor"]["value"] == pytest.approx(0.01)


@only_on_cpu
def test_the_configuration_is_obeyed(diff):
    def side(files, score, total, rate):
        return files | {
            "benchmarks/more.csv": f'name,value\nscore,"{score}"\n',
            "benchmarks/run.log": f"total 900 ms\ntotal {total} ms\n",
            "benchmarks/plot.csv": f"size,ours (ms)\n64,{rate}\n",
        }

    edits = [
        (ONE, "SCALE 2", "SCALE 2.5f"),  # within the kernel's rtol
        (ONE, "y[14] = ", "y[14] = 1 / y[13] + "),  # same results, but more instructions
        (TWO, '"count":2', '"count":3'),  # ignored
        (TWO, "x[0] = 1;", "x[0] = 2;"),  # ignored
        ("benchmarks/times.csv", "gemm,10,", "gemm,10.6,"),  # within the threshold
        ("benchmarks/times.csv", "copy,800,", "copy,400,"),  # ignored
        ("benchmarks/custom.json", "40", "41"),  # beyond its own threshold and floor
    ]
    base, head = side(changed(), "1,500", 20, 1), side(changed(*edits), "2", 30, 2)
    report = diff(base, head, "--config", V1 / "config.json").report
    assert {(f["kind"], f["name"]): f["fails"] for f in report["findings"]} == {
        ("code", "affine<3>"): False,
        ("code", "echo"): True,
        ("slower", "softmax"): True,
        ("slower", "score"): True,
        ("slower", "llama"): True,
        ("slower", "plot size=64 ours"): True,
    }
    assert report["ignored"] == {"kernels": 1, "schedules": 1, "benchmarks": 1}
