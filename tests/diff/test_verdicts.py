"""The policy: --fail-on, the flags, and what reports say. Nothing here needs a compiler."""

import pytest

from support.captures import HEADER, kernel, launch, run, schedule, single

ASSERT = ("--policy", "assert-when-flagged")


@pytest.fixture
def judge(diff):
    """One `code` and one `schedule` finding."""

    def side(text, grid):
        return [kernel("k", text, language="metal"), schedule(launch("k", "y", grid=grid))]

    return lambda *options: diff(side("a", 1), side("b", 2), "--launch", "none", *options)


@pytest.mark.parametrize(
    "options, message, verdict, failing",
    [
        ((), "", "fail", ["code", "schedule"]),
        ((), "tidy\n\n[run_process_replay]", "accepted", []),
        ((), "[RUN_PROCESS_REPLAY]", "accepted", []),
        ((), "[run_process_replay: code]", "fail", ["schedule"]),
        ((), "[run_process_replay:code, schedule]", "accepted", []),
        ((), "[run_process_replay: kernels]", "accepted", []),
        ((), "[run_process_replay: benchmarks]", "fail", ["code", "schedule"]),
        ((), "[run_process_replay: cod]", "fail", ["code", "schedule"]),
        ((), "[run_process_replay:]", "fail", ["code", "schedule"]),
        ((), "run_process_replay [run_process_replay [PR]", "fail", ["code", "schedule"]),
        ((), "[skip_process_replay]", "skipped", []),
        (("--fail-on", "code"), "", "fail", ["code"]),
        (("--fail-on", "source,removed"), "", "pass", []),
        (("--fail-on", "none"), "", "pass", []),
        (ASSERT, "", "accepted", []),
        (ASSERT, "[run_process_replay]", "fail", ["code", "schedule"]),
        (ASSERT, "x [pr]", "fail", ["code", "schedule"]),
        (ASSERT, "[run_process_replay: code]", "fail", ["code"]),
        (ASSERT, "[PR] [skip_process_replay]", "skipped", []),
    ],
)
def test_verdict(judge, options, message, verdict, failing):
    result = judge(*options, "--message", message)
    assert (result.report["verdict"], result.status) == (verdict, int(verdict == "fail"))
    assert [f["kind"] for f in result.report["findings"] if f["fails"]] == failing
    assert result.report["why"] in result.stdout
    assert ("next_step" in result.report) == (verdict == "fail")


def test_a_word_that_names_no_kind_is_pointed_out(judge):
    assert "'cod'" in judge("--message", "[run_process_replay: cod]").report["notes"][0]


@pytest.mark.parametrize("message", ["[skip_process_replay]", "[run_process_replay]"])
def test_a_failed_command_or_an_empty_capture_fails_under_every_flag(diff, message):
    for head in [HEADER | {"exit_status": 1}, *single()], []:
        assert diff(single(), head, "--message", message, "--fail-on", "none").status == 2


def test_foreign_text_cannot_start_a_line_or_a_command(diff):
    name = "x\n::error::a\r::error::b ##[error]c \x1b[2J"
    result = diff(single() + [schedule(name=name)], single())
    assert result.one("removed")["name"] == name
    assert not any(line.lstrip().startswith("::") for line in result.stdout.splitlines())
    assert "##[" not in result.stdout and "\x1b" not in result.stdout


@pytest.mark.parametrize(
    "options, words",
    [
        (["--fail-no", "code"], "did you mean --fail-on?"),
        (["--fail-on", "cod"], "'cod' is not one of"),
        (["--launch", "some"], "expected changed|all|none"),
        (["--jobs", "0"], "whole number from 1"),
        (["--compile-timeout", "nan"], "above 0"),
        (["--rtol", "i32=1"], "integers are compared exactly"),
        (["--arch", "80"], "sm_80"),
        (["third"], "usage: kreplay diff"),
    ],
)
def test_bad_usage(tmp_path, options, words):
    result = run(tmp_path, "diff", "a", "b", *options)
    assert result.status == 2 and words in result.stderr
