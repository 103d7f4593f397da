import os
import pty
import re
import subprocess

import pytest
from samples import APART, FUSED, benchmarks, kernels, texts

from support import captures
from support.captures import KREPLAY, ROOT
from support.schema import check_schema

DEMO = [ROOT / "examples" / "demo" / f"{side}.jsonl" for side in ("before", "after")]
COLOURS = re.compile(r"\x1b\[[\d;]*m")
PLAIN = {name: value for name, value in os.environ.items() if "COLOR" not in name}


def on_a_terminal(tmp_path, base, head, *options, **variables):
    sides = captures.write(tmp_path / "base", base), captures.write(tmp_path / "head", head)
    ours, theirs = pty.openpty()
    command = [KREPLAY, "diff", *sides, "--launch", "none", *options]
    shown = b""
    env = PLAIN | {"TERM": "xterm"} | variables
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=env):
        os.close(theirs)
        with pytest.raises(OSError):  # which is how a terminal tells that its other end has closed
            while True:
                shown += os.read(ours, 1 << 16)
    os.close(ours)
    return shown.decode()


def test_a_terminal_gets_colour_and_the_changed_word_inverted(tmp_path):
    sides = texts({"k": "y[i] = old;"}), texts({"k": "y[i] = new;"})
    shown = on_a_terminal(tmp_path, *sides)
    assert re.findall(r";7m(.*?)\x1b", shown) == ["old", "new"] and "^" not in shown
    assert "+   3 | y[i] = new;" in COLOURS.sub("", shown)
    for variables in {"NO_COLOR": "1"}, {"TERM": "dumb"}, {"NO_COLOR": "1", "FORCE_COLOR": "1"}:
        shown = on_a_terminal(tmp_path, *sides, **variables)
        assert "\x1b" not in shown and "^^^" in shown


def test_a_pipe_gets_colour_only_if_it_is_forced(diff):
    sides = texts({"k": "old;"}), texts({"k": "new; \x1b[2J ##[error]x"})
    assert "\x1b" not in diff(*sides).stdout
    forced = diff(*sides, env={"FORCE_COLOR": "1", "NO_COLOR": ""}).stdout
    assert COLOURS.search(forced) and "\x1b" not in COLOURS.sub("", forced) and "##[" not in forced


def test_a_terminal_sees_progress_that_is_gone_before_the_report(tmp_path):
    sides = (kernels({f"k{n}": f"y[i] = x[i] * {m}{n};" for n in range(30)}) for m in (1, 2))
    shown = on_a_terminal(tmp_path, *sides, "--jobs", "1", "--no-shortcuts", NO_COLOR="1")
    progress, report = shown.rsplit("\r\x1b[K", 1)
    assert re.search(r"\rkreplay: compiled \d+ of 60; about \d+ (s|min) left", progress)
    assert "\n" not in progress and report.startswith("Results: ")


def test_the_same_inputs_give_the_same_reports_on_any_number_of_cores(diff, tmp_path):
    runs = [diff(*DEMO, "--jobs", n, "--html", tmp_path / f"{n}.html") for n in (1, 4)]
    assert (runs[0].stdout, runs[0].report) == (runs[1].stdout, runs[1].report)
    assert (tmp_path / "1.html").read_bytes() == (tmp_path / "4.html").read_bytes()


def test_every_sort_of_report_follows_the_schema(diff, tmp_path):
    timed = benchmarks(a=[1, 1.01, 0.99], b=[1, 1, 1]), benchmarks(a=[2, 2.02, 1.98], c=[1, 2])
    tuned = [[r | {"search": "tune"} if "launches" in r else r for r in s] for s in (APART, FUSED)]
    results = [diff(*sides) for sides in (DEMO, (APART, FUSED), timed, tuned, (APART, []))]
    results.append(diff(APART, FUSED, "--message", "[skip_process_replay]"))
    results.append(captures.run(tmp_path, "replay", DEMO[0], "--device", "cpu"))
    for result in results:
        check_schema(result.report)
    assert {"searches", "profile"} <= {key for result in results for key in result.report}
    assert results[2].report["benchmarks"]["results"][0]["head_range"] == [1.98, 2.02]


def test_a_page_that_cannot_be_written_is_an_error(diff, tmp_path):
    result = diff(APART, APART, "--html", tmp_path)
    assert (result.status, result.report["verdict"]) == (2, "error")
    assert str(tmp_path) in result.stderr


def kreplay(*args):
    return subprocess.run([KREPLAY, *args], capture_output=True, text=True)


def test_each_commands_help_has_examples_that_use_its_own_options():
    commands = re.findall(r"^  (\w+) ", kreplay("--help").stdout, re.MULTILINE)
    assert "diff" in commands
    for command in commands:
        options, examples = kreplay(command, "--help").stdout.split("\nexamples:\n")
        assert examples.splitlines()
        for example in examples.splitlines():
            assert example.startswith(f"  kreplay {command}")
            for flag in re.findall(r" (--[\w-]+)", example.split(" -- ")[0]):
                assert f"  {flag}" in options


def test_help_has_a_heading_only_over_options_that_the_command_takes():
    groups = re.findall(r"^(\w[\w ]*):\n  (\S+)", kreplay("show", "--help").stdout, re.MULTILINE)
    assert groups == [
        ("compiling", "--nvrtc"),
        ("what to print", "--kernel"),
        ("help", "--help"),
        ("examples", "kreplay"),
    ]


@pytest.mark.parametrize(
    ("args", "advice"),
    [
        (["diff", "--hmtl", "x"], "did you mean --html?"),
        (["diff", "--fail", "x"], "did you mean --fail-on?"),
        (["dif"], "did you mean `kreplay diff`?"),
        (["frobnicate"], "`kreplay --help` lists them"),
    ],
)
def test_a_slip_of_the_keyboard_gets_a_suggestion(args, advice):
    done = kreplay(*args)
    assert done.returncode == 2 and advice in done.stderr
