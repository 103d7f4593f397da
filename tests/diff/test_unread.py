"""What a comparison does not read is named, and is no pass if it may hold kernels and differs."""

import io
import json
import zipfile

import pytest

from support import captures
from support.captures import jsonl, kernel, single, source

KERNEL = {"k.cu": source("k", "float *y", "y[i] = 1;")}
OPS = "__global__ void h(float *o, float x) { *o = x + STEP; }\n"
BINARY = b"MZ\0\0STEP"  # a library for another system


def sides(files, always=KERNEL):
    """Base has 1 for STEP, and head has 2."""

    def side(step):
        encoded = {name: t.encode() if isinstance(t, str) else t for name, t in files.items()}
        return always | {name: data.replace(b"STEP", step) for name, data in encoded.items()}

    return side(b"1"), side(b"2")


def named(result):
    return [(finding["kind"], finding["name"]) for finding in result.report["findings"]]


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return data.getvalue()


@pytest.mark.parametrize(
    "name, contents",
    [
        ("ops.cuh", OPS),
        ("OPS.HPP", OPS),
        ("ops.cpp", OPS),
        ("dump.txt", " " * ((1 << 16) - 4) + OPS),
        ("ops.py", "@triton.jit\ndef h(x):\n    return x + STEP\n"),
        ("more.json", jsonl([kernel("h", source={"blob": "STEP"})])),
        ("ops.dll", BINARY),
        ("libops.a", b"!<thin>\nSTEP"),
        ("ops.FATBIN", b"STEP"),
        ("more.jsonl.gz", b"\x1f\x8bSTEP"),
        ("cache.db", b"\0\0.nv.info\0STEP"),
    ],
    ids=lambda value: value[:16] if isinstance(value, str) else "",
)
def test_a_file_that_may_hold_kernels(diff, name, contents):
    base, head = sides({name: contents})
    changed, same = diff(base, head), diff(base, base)
    assert (changed.status, named(changed)) == (1, [("code", name)])
    assert "was not read" in changed.one("code")["message"]
    assert (same.status, same.kinds) == (0, [])
    assert f"Not read, but the same on both sides: {name}." in same.stdout
    assert named(diff(base, KERNEL)) == [("removed", name)]
    assert named(diff(KERNEL, head)) == [("added", name)]


@pytest.mark.parametrize("name", ["ops.cu.cc", "ops.cu.cpp", "OPS.CU"])
def test_other_endings_are_compiled(diff, name):
    assert "machine code" in diff(*sides({name: OPS})).one("code")["message"]


def test_records_are_read_in_any_letter_case(diff):
    assert "output" in diff({"A.JSONL": single()}, {"A.JSONL": single("y[i] = 0;")}).kinds


def test_a_header_counts_as_much_as_the_file_that_includes_it(diff):
    alone = sides({"tile.h": "#define TILE STEP\n"})
    assert named(diff(*alone)) == [("unclear", "tile.h")]
    assert diff(*alone, "--fail-on", "code").status == 2
    user = {"z.cpp": '#include "tile.h"\n' + OPS}
    assert named(diff(alone[0] | user, alone[1] | user)) == [("code", "tile.h")]


def test_other_files_are_only_named(diff):
    result = diff(*sides({"README.md": OPS, "build.sh": "make -j STEP\n"}))
    assert (result.status, result.kinds) == (0, [])
    assert "README.md, build.sh." in result.stdout
    assert "Nothing changed in what was read." in result.stdout


def test_results_outside_their_folder(diff):
    files = sides({"Benchmarks/times.json": '[{"name": "gemm", "unit": "ms", "value": STEP}]'})
    result = diff(*files)
    assert (result.status, named(result)) == (2, [("unclear", "Benchmarks/times.json")])
    assert diff(*files, "--message", "[run_process_replay: benchmarks]").status == 0
    assert diff(*files, "--fail-on", "none").status == 0


def test_an_unread_file_can_be_accepted_or_ignored(diff, tmp_path):
    files = sides({"libops.so": BINARY})
    assert diff(*files, "--message", "[run_process_replay: code]").report["verdict"] == "accepted"
    (tmp_path / "config.json").write_text(json.dumps({"kernels": {"ignore": ["*.so"]}}))
    result = diff(*files, "--config", tmp_path / "config.json")
    assert (result.kinds, result.report["ignored"]["kernels"]) == ([], 1)


def test_a_build_folder_without_the_compiler_tests(diff):
    tests = "CMakeFiles/3.25.1/CompilerIdCUDA"
    files = {f"{tests}/CMakeCUDACompilerId.cu": OPS, f"{tests}/a.out": BINARY, "libp.so": BINARY}
    assert named(diff(*sides(files, {}))) == [("code", "libp.so")]


@pytest.mark.parametrize("log", ["CMakeConfigureLog.yaml", "CMakeOutput.log", "CMakeError.log"])
def test_the_logs_of_the_compiler_tests_are_not_named_as_unread(diff, log):
    def unread(folder):
        result = diff(*sides({f"{folder}/{log}": "cmTC_4f1a2\n"}))
        return log in json.dumps(result.report["notes"])

    assert (unread("CMakeFiles"), unread("elsewhere")) == (False, True)


@pytest.mark.parametrize("name", ["libp.so", "lib/libp.so"])
def test_an_artifact_of_one_library(diff, tmp_path, name):
    base, head = sides({name: BINARY}, {})
    (tmp_path / "base.zip").write_bytes(zipped(base))
    assert named(diff(tmp_path / "base.zip", head)) == [("code", name)]
    same = diff(tmp_path / "base.zip", base)
    assert (same.status, same.kinds) == (0, [])


def checkouts(tmp_path, directive):
    files = {
        "kernels/k.cu": directive + "\n" + KERNEL["k.cu"],
        "include/common.cuh": '#include "deep/step.h"\n',
        "include/deep/step.h": '#include "../common.cuh"\n#define PRIVATE STEP\n',
    }
    pairs = zip(("old", "new"), sides(files, {}), strict=True)
    return [captures.write(tmp_path / name, side) / "kernels" for name, side in pairs]


@pytest.mark.parametrize(
    "directive, options",
    [
        ('#include "../include/common.cuh"', []),
        ("#include <common.cuh>", ["--nvrtc-options=-I../include"]),
        ("", ["--nvrtc-options=--pre-include=../include/common.cuh"]),
    ],
)
def test_a_header_outside_the_capture(diff, tmp_path, directive, options):
    result = diff(*checkouts(tmp_path, directive), *options)
    assert (result.status, named(result)) == (1, [("code", "../include/deep/step.h")])
    assert "PRIVATE" not in result.stdout + json.dumps(result.report)


def test_a_header_that_both_sides_share_proves_nothing(diff, tmp_path):
    _, head = checkouts(tmp_path, '#include "../include/common.cuh"')
    base = captures.write(head.with_name("fetched"), {"k.cu": (head / "k.cu").read_text()})
    result = diff(base, head)
    assert (result.status, result.kinds) == (0, [])
    assert "base has no copy of its own" in result.stdout
    assert "Nothing changed in what was read." in result.stdout


def test_a_header_that_is_nowhere(diff):
    lines = '#include "gone.h"\n#include <lib/x.cuh>\n#include <cstdio>\n#include "cuda_fp16.h"\n'
    files = {"k.cu": lines + KERNEL["k.cu"]}
    result = diff(files, files)
    assert (result.status, result.kinds) == (0, [])
    assert 'was not found in the capture: "gone.h", <lib/x.cuh>.' in result.stdout


@pytest.mark.parametrize("text", ["[]", '{"../a.h": "abc"}', "{"])
def test_a_damaged_record_of_outside_headers(diff, text):
    result = diff(KERNEL | {"kreplay-includes.json": text}, KERNEL)
    assert result.status == 2
    assert "kreplay-includes.json" in result.stderr


@pytest.mark.parametrize(
    "files, status",
    [({"libp.so": BINARY}, 1), ({"notes.md": "STEP"}, 0), ({"times.csv": "gemm,STEP,ms\n"}, 2)],
)
def test_across_shards(diff, tmp_path, files, status):
    whole = diff(*sides(files))
    for index in (1, 2):
        shard = diff(*sides(files), "--shard", f"{index}/2")
        (tmp_path / f"{index}.json").write_text(json.dumps(shard.report))
    merged = captures.run(tmp_path, "merge", "1.json", "2.json")
    assert (merged.status, merged.stdout) == (status, whole.stdout)


@pytest.mark.parametrize("option", ["--fail-on", "--always-fail"])
def test_results_were_demanded_and_nothing_is_launched(diff, option):
    options = option, "output", "--message", "[run_process_replay: code]"
    result = diff(*sides({"ops.cu": OPS}), *options)
    assert result.status == 2
    assert f"{option} lists `output`, but kernels changed and not one result" in result.stderr
    assert diff(KERNEL, KERNEL, *options).status == 0


def test_changed_kernels_that_nothing_launched_are_counted(diff):
    base, head = sides({"ops.cu": OPS, "libp.so": BINARY})
    base["a.jsonl"] = single("y[i] = x[i];")
    head["a.jsonl"] = single("if (i < 99) y[i] = x[i];")
    result = diff(base, head, "--fail-on", "output")
    assert result.status == 0
    assert "judged the results of 1; nothing launched 1 changed kernel." in result.stdout


def test_a_profile_names_what_it_did_not_read(tmp_path):
    captures.write(tmp_path / "build", {"libp.so": BINARY})
    assert captures.run(tmp_path, "replay", "build").status == 2
    captures.write(tmp_path / "build", KERNEL)
    result = captures.run(tmp_path, "replay", "build", "--device", captures.DEVICE)
    assert (result.status, result.kinds) == (0, [])
    assert "Not read: libp.so." in result.stdout
