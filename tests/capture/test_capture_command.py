"""`kreplay capture` leaves its command alone, and its folder as it was asked to."""

import os
import signal
import subprocess
import sys

import pytest

from support.captures import KREPLAY
from support.cuda import toolkit
from support.recorder import environment

ONE_LAUNCH = "download(apply(kernel(), upload()))"


def test_output_and_status_are_the_commands_own(project):
    capture = project.capture("sh", "-c", "echo out; echo err >&2; exit 7", status=7)
    assert capture.stdout == "out\n"
    assert capture.stderr.startswith("err\nkreplay: ")
    assert capture.records("capture")[0]["exit_status"] == 7


@pytest.mark.parametrize(
    "command, status", [(["sh", "-c", "kill -SEGV $$"], 139), (["absent"], 127), (["/"], 126)]
)
def test_a_command_that_dies_or_cannot_start_has_a_shells_status(project, command, status):
    assert project.capture(*command, status=status).records("capture")[0]["exit_status"] == status


def test_a_failed_commands_capture_fails_the_comparison(project, diff):
    base, head = project.script(ONE_LAUNCH), project.script(ONE_LAUNCH + "; exit(3)", status=3)
    assert diff(base.path, head.path, "--fail-on", "none").status != 0


def test_an_empty_capture_says_so_and_does_not_compare(project, diff):
    capture = project.capture("true")
    assert "the capture is empty" in capture.stderr
    assert diff(capture.path, capture.path).status == 2


def test_an_empty_capture_of_docker_prints_the_recipe(project):
    project.write("docker", "#!/bin/sh\n").chmod(0o755)
    capture = project.capture("sh", "-c", "./docker run image pytest")
    assert "/kreplay capture -o capture --" in capture.stderr
    assert "mode: install" in capture.stderr


def test_caches_are_turned_off_unless_the_user_set_them(project):
    capture = project.capture("sh", "-c", "echo $CCACHE $CUPY_CACHE_IN_MEMORY $LRU", LRU="1")
    assert capture.stdout == "0 1 1\n"
    assert "CCACHE=0" in capture.stderr and "LRU" not in capture.stderr


def test_a_capture_is_replaced_or_appended_to_only_on_request(project, diff):
    folder = project.script(ONE_LAUNCH).path
    (folder / "benchmarks").mkdir()
    project.write(folder / "notes.txt", "mine")
    refused = project.capture("touch", "ran", output=folder, status=2)
    assert "already holds a capture" in refused.stderr and not (project.root / "ran").exists()

    appended = project.script(ONE_LAUNCH, output=folder, options=["--append"])
    assert sorted(appended.schedules) == ["main.py", "main.py #2"]
    assert diff(folder, folder).report["schedules"]["compared"] == 2

    replaced = project.script("kernel(name='other')", output=folder, options=["--replace"])
    assert list(replaced.kernels) == ["other"] and not replaced.schedules
    assert (folder / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    "options, words",
    [
        (["--replace", "--append"], "not both"),
        (["--part", "3/2"], "expected I/N"),
        (["--part", "1/5000"], "N <= 4096"),  # No reader would take the capture.
        (["--root", "/no/such/folder"], "/no/such/folder"),
        (["--max-input", "lots"], "expected a whole number"),
    ],
)
def test_bad_options_stop_before_the_command(project, options, words):
    assert words in project.capture("touch", "ran", options=options, status=2).stderr
    assert not (project.root / "ran").exists()


def test_parts_are_joined(project, diff):
    folder = project.script(ONE_LAUNCH, options=["--part", "1/2"], KREPLAY_SCHEDULE="a").path
    assert diff(folder, folder).status == 2
    options = ["--part", "2/2", "--append"]
    project.script(ONE_LAUNCH, output=folder, options=options, KREPLAY_SCHEDULE="b")
    assert diff(folder, folder).status == 0


def test_sigterm_reaches_the_command_and_what_it_did_is_kept(project):
    program = f"from client import *\n{ONE_LAUNCH}\nprint('ready', flush=True)\nsys.stdin.read()"
    with subprocess.Popen(
        [KREPLAY, "capture", "--device", "cpu", "-o", "out", "--", sys.executable, "-c", program],
        cwd=project.root,
        env=environment(TMPDIR=str(project.scratch)),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as process:
        assert process.stdout.readline() == b"ready\n"
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 128 + signal.SIGTERM
    text = (project.root / "out/capture.jsonl").read_text()
    assert '"partial":true' in text and '"incomplete":true' in text
    assert not os.listdir(project.scratch)


def test_a_journal_that_cannot_be_written_is_an_error_and_the_program_goes_on(project):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))"
    capture = project.script(f"{limit}\n{ONE_LAUNCH}\nprint('done')", status=2)
    assert capture.stdout == "done\n" and "could not write its journal" in capture.stderr
    assert not capture.records("capture")


def test_a_program_that_closes_every_descriptor_is_still_recorded(project):
    capture = project.script("""
        k, x = kernel(), upload()
        os.closerange(3, 1000)
        mine = open("mine.txt", "w")
        for _ in range(2000):
            launch(k, x, x)
    """)
    assert len(capture.steps()) == 2000 and (project.root / "mine.txt").read_text() == ""


def test_kreplay_inside_a_captured_command_is_not_recorded(project):
    inner = project.script(ONE_LAUNCH).path
    outer = project.capture(KREPLAY, "diff", inner, inner, "--launch", "all", "--json", "r.json")
    assert '"launched":1' in (project.root / "r.json").read_text().replace("\t", "")
    assert not outer.kernels


def test_contents_are_stored_once_and_capped(project, diff):
    program = """
        k = kernel()
        for values in [range(512), range(512), range(1024), range(200_000), range(1, 200_001)]:
            download(apply(k, upload(values)))
    """

    def kept(capture):
        inputs = [b for b in capture.schedule["buffers"] if b["name"].startswith("in")]
        return ["contents" in buffer for buffer in inputs]

    small = project.script(program, options=["--max-input", "2"])
    assert kept(small) == [True, True, False, False, False]
    assert len(list((small.path / "blobs").iterdir())) == 1
    capped = project.script(program, options=["--max-contents", "1"])
    assert kept(capped)[:3] == [True] * 3 and sorted(kept(capped)[3:]) == [False, True]
    assert "1 input past --max-input or --max-contents" in capped.stderr
    assert diff(small.path, capped.path).kinds == []


def test_a_named_nvrtc_is_offered_to_the_command(project):
    library = toolkit()[0]
    settings = {"LD_LIBRARY_PATH": "/first", "options": ["--nvrtc", library]}
    capture = project.capture("printenv", "LD_LIBRARY_PATH", **settings)
    *_, own, offered = capture.stdout.strip().split(":")
    assert own == "/first" and os.path.samefile(offered, library.parent)
