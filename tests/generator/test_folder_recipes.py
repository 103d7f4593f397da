"""examples/dump-folder and examples/cu-library."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from support.captures import KREPLAY, ROOT

COLLECT = ROOT / "examples" / "dump-folder" / "collect.sh"
LIBRARY = ROOT / "examples" / "cu-library"

# Dumps as nvFuser does: numbered from the start of the process, each file with the whole preamble.
DUMPER = """
import json, os, sys
assert os.environ["NVFUSER_DUMP"] == "cuda_to_file"
preamble, tests = json.loads(sys.argv[1])
open("run.log", "w").close()
for number, value in enumerate(tests[sys.argv[2].removeprefix("--gtest_filter=")]):
    name = f"nvfuser_pointwise_f{number}_c1_r0_g0"
    with open(f"__tmp_{name}.cu", "w") as file:
        file.write(f"namespace {{ {preamble} float twice(float v) {{ return v + v; }}")
        file.write(f"__global__ void {name}(float *t) {{ *t = twice({value}); }} }}")
"""
TESTS = {"Fusion.Add/0": ["t[1]", "t[2]"], "Fusion.Mul & more": ["t[3]"]}
OPTIONS = "--nvrtc-options=--std=c++17 -default-device"


def collect(folder, tests, preamble="", names=None):
    command = [sys.executable, "-c", DUMPER, json.dumps([preamble, tests]), "--gtest_filter={}"]
    return subprocess.run([COLLECT, folder, *command], input="\r\n".join(names or tests), text=True)


@pytest.mark.parametrize(
    "tests, preamble, kinds",
    [
        ({"Fusion.New": ["t[9]"]} | TESTS, "", ["added"]),
        (TESTS, "int unused(int v) { return v; }", ["source"] * 3),
        (TESTS | {"Fusion.Mul & more": ["t[4]"]}, "", ["code"]),
    ],
    ids=["new test", "longer preamble", "other kernel"],
)
def test_dumps_pair_by_test(tmp_path, diff, tests, preamble, kinds):
    assert collect(tmp_path / "old", TESTS).returncode == 0
    assert collect(tmp_path / "new", tests, preamble).returncode == 0
    assert not list(tmp_path.rglob("*.log"))
    result = diff(tmp_path / "old", tmp_path / "new", OPTIONS)
    assert result.kinds == kinds, result
    assert all("machine code" in finding["message"] for finding in result.all("code"))


def test_a_failing_test_fails_the_collection(tmp_path):
    assert collect(tmp_path / "dumps", TESTS, names=["Absent", *TESTS]).returncode != 0


@pytest.mark.parametrize(
    "file, old, new, findings",
    [
        ("saxpy.cu", "", "", []),
        ("saxpy.cu", "int i =", "const int i =", [("source", "saxpy.cu")]),
        ("include/warp.cuh", "= 16", "= 8", [("code", "row_sum.cu")]),
        ("saxpy.cu", "a * x", "b * x", [("broken", "saxpy.cu")]),
    ],
)
def test_a_library_against_its_last_commit(tmp_path, file, old, new, findings):
    kernels = shutil.copytree(LIBRARY / "kernels", tmp_path / "src" / "kernels")
    git = ["git", "-C", tmp_path, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        subprocess.run([*git, *command], check=True)
    (kernels / file).write_text((kernels / file).read_text().replace(old, new))
    options = ["--nvrtc-options=-Iinclude", "--json=report.json"]
    done = subprocess.run(
        [LIBRARY / "compare.sh", "HEAD", "src/kernels", *options],
        cwd=tmp_path,
        env=os.environ | {"KREPLAY": KREPLAY},
    )
    report = json.loads((tmp_path / "report.json").read_text())
    assert [(finding["kind"], finding["name"]) for finding in report["findings"]] == findings
    assert done.returncode == bool(findings)
