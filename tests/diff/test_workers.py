"""Compilers that hang, grow or crash are charged to one kernel, and nothing outlives kreplay."""

import ctypes
import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support.captures import KREPLAY, kernel, single, write
from support.tuning import ENDLESS


def kernels(value, endless=False):
    slow = kernel("slow", "y[i] = Tree<40, int>::size;", prelude=ENDLESS)
    return [slow if endless else kernel("slow")] + [
        kernel(f"k{n}", f"y[i] = {n} + {value};") for n in range(3)
    ]


@pytest.mark.parametrize(
    "option, value, reason",
    [("--compile-timeout", "3", "timeout"), ("--compile-memory", "250", "memory")],
)
def test_one_kernel_is_stopped_and_the_rest_go_on(diff, option, value, reason):
    result = diff(kernels(1), kernels(2, endless=True), option, value, "--jobs", "1")
    broken = result.one("broken")
    assert (broken["name"], broken["reason"], len(result.all("code"))) == ("slow", reason, 3)
    assert option in broken["message"]


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


def stat_of(pid):
    """The fields after the command's name; empty once the process is gone."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    except OSError:
        return []


def busy_child(parent):
    """One that has had a second of CPU, which only the endless kernel takes."""
    for entry in Path("/proc").glob("[0-9]*"):
        stat = stat_of(entry.name)
        if stat and int(stat[1]) == parent and int(stat[11]) > os.sysconf("SC_CLK_TCK"):
            return int(entry.name)
    return None


@pytest.fixture
def compiling(tmp_path):
    """A kreplay, and its worker that is stuck in the endless kernel."""
    sides = write(tmp_path / "base", kernels(1)), write(tmp_path / "head", kernels(2, endless=True))
    (tmp_path / "tmp").mkdir()
    env = os.environ | {"TMPDIR": str(tmp_path / "tmp"), "GITHUB_TOKEN": "hush"}
    command = [KREPLAY, "diff", *sides, "--jobs", "1", "--json", tmp_path / "report.json"]
    with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL) as process:
        try:
            yield process, wait_for(lambda: busy_child(process.pid))
        finally:
            process.kill()


def test_a_crash_is_charged_to_its_kernel(compiling, tmp_path):
    process, worker = compiling
    assert b"hush" not in Path(f"/proc/{worker}/environ").read_bytes()
    os.kill(worker, signal.SIGKILL)
    # The machine may have been at fault, so the kernel gets a second try.
    os.kill(wait_for(lambda: {busy_child(process.pid)} - {worker, None}).pop(), signal.SIGKILL)
    assert process.wait(120) == 1
    findings = json.loads((tmp_path / "report.json").read_text())["findings"]
    assert [(f["name"], f.get("reason")) for f in findings] == [
        ("slow", "crash"),
        ("k0", None),
        ("k1", None),
        ("k2", None),
    ]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_no_worker_and_no_tempdir(compiling, tmp_path, number):
    process, worker = compiling
    assert list((tmp_path / "tmp").iterdir())
    process.send_signal(number)
    assert process.wait(60) == -number
    assert not stat_of(worker) and not list((tmp_path / "tmp").iterdir())


def test_workers_die_with_a_killed_kreplay(compiling):
    process, worker = compiling
    process.kill()
    wait_for(lambda: stat_of(worker)[:1] in ([], ["Z"]))


def test_an_include_cannot_quote_the_machines_files(diff, tmp_path):
    if ctypes.CDLL(None).syscall(444, 0, 0, 1) < 1:
        pytest.skip("this kernel has no Landlock")
    (tmp_path / "private.h").write_text("swordfish swordfish;")
    head = {"k.cu": f'#include "{tmp_path}/private.h"\n'}
    result = diff(single(), head)
    assert "private.h" in result.one("broken")["message"] and "swordfish" not in result.stdout
    assert "swordfish" in diff(single(), head, "--nvrtc-options", f"-I{tmp_path}").stdout


def test_no_nvrtc_is_an_error_when_a_kernel_must_be_compiled(diff, tmp_path):
    (tmp_path / "libnvrtc.so.13").write_text("not a library")
    for where, words in ("/nowhere", "was not found"), (tmp_path, "could not be loaded"):
        result = diff(single("y[i] = 1;"), single("y[i] = 2;"), "--nvrtc", where)
        assert result.status == 2 and words in result.stderr


@pytest.mark.parametrize(
    "variable, library, headers",
    [
        ("CUDA_HOME", "lib64", "include"),
        ("CONDA_PREFIX", "targets/x86_64-linux/lib", "targets/x86_64-linux/include"),
        (
            "VIRTUAL_ENV",
            "lib/python3.12/site-packages/nvidia/cu13/lib",
            "lib/python3.12/site-packages/nvidia/cu13/include",
        ),
        ("PYTHONPATH", "nvidia/cuda_nvrtc/lib", "nvidia/cuda_runtime/include"),
    ],
)
def test_where_nvrtc_and_its_headers_are_found(tmp_path, variable, library, headers):
    root = write(
        tmp_path / "a [root]", {f"{library}/libnvrtc.so.12": "", f"{headers}/cuda_fp16.h": ""}
    )
    said = subprocess.run(
        [KREPLAY, "doctor", "--device", "cpu"],
        env={variable: str(root)},
        capture_output=True,
        text=True,
    ).stdout
    assert f"{root}/{library}/libnvrtc.so.12" in said and f"{root}/{headers}" in said
