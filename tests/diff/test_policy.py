"""--always-fail, the flag that "Next:" suggests, and flags that are only quoted."""

import json
import re

import pytest

from support.captures import kernel, launch, run, schedule, single

ACCEPT, ASSERT = "--policy=accept-when-flagged", "--policy=assert-when-flagged"
BARE, SKIP = "[run_process_replay]", "[skip_process_replay]"


def side(text, grid):
    return [kernel("k", text, language="metal"), schedule(launch("k", "y", grid=grid))]


@pytest.fixture
def judge(diff):
    """One `code` and one `schedule` finding, without a compiler."""
    return lambda *options: diff(side("a", 1), side("b", 2), "--launch=none", *options)


def failing(result):
    return [finding["kind"] for finding in result.report["findings"] if finding["fails"]]


@pytest.mark.parametrize(
    "option, message, kinds",
    [
        (ACCEPT, "", ["code", "schedule"]),
        (ACCEPT, BARE, ["code"]),
        (ACCEPT, "[run_process_replay: kernels]", ["code"]),
        (ACCEPT, "[run_process_replay: code]", ["schedule"]),
        (ACCEPT, f"{BARE} [run_process_replay: code]", []),
        (ASSERT, "", ["code"]),
        (ASSERT, BARE, ["code", "schedule"]),
        (ASSERT, "[run_process_replay: code]", []),
        (ASSERT, "[run_process_replay: code,schedule]", ["schedule"]),
        (ASSERT, "[PR] [run_process_replay: code]", ["code", "schedule"]),
        ("--fail-on=none", "", ["code"]),
        ("--fail-on=schedule", BARE, ["code"]),
        ("--always-fail=none", BARE, []),
    ],
)
def test_only_a_flag_that_names_the_kind_accepts_it(judge, option, message, kinds):
    result = judge("--always-fail=code", option, "--message", message)
    assert (failing(result), result.status) == (kinds, int(bool(kinds)))


def test_wrong_results_fail_other_changes_warn_and_pr_asserts_everything(diff):
    def status(body, message):
        options = ASSERT, "--always-fail=output", "--message", message
        return diff(single("y[i] = x[i] * 3;"), single(body), *options).status

    harmless = "y[i] = x[i] + x[i] + x[i];"
    assert status("y[i] = x[i] * 4;", "fix") == 1
    assert (status(harmless, "fix"), status(harmless, "[PR]")) == (0, 1)


@pytest.mark.parametrize("policy", [ACCEPT, ASSERT])
@pytest.mark.parametrize("launches", ["--launch=none", "--launch=changed"])
def test_a_kind_that_could_not_be_checked_is_an_error(diff, policy, launches):
    def judged(message):
        options = policy, launches, "--fail-on=none", "--always-fail=output"
        return diff(side("a", 1), side("b", 1), *options, "--message", message)

    for result in judged(""), judged(BARE):
        assert result.status == 2 and "--always-fail lists `output`" in result.report["why"]
    assert judged("[run_process_replay: output]").status == 0


def test_it_is_a_configuration_key(judge, tmp_path):
    for kinds in ["code"], []:
        (tmp_path / "c.json").write_text(json.dumps({"always-fail": kinds}))
        assert failing(judge("--config", tmp_path / "c.json", "--message", BARE)) == kinds


@pytest.mark.parametrize("given_to", ["shards", "merge"])
def test_a_merge_heeds_it(judge, tmp_path, given_to):
    options = {"shards": [], "merge": []} | {given_to: ["--always-fail=code"]}
    for index in 1, 2:
        shard = judge(f"--shard={index}/2", "--message", f"{BARE} `{SKIP}`", *options["shards"])
        (tmp_path / f"{index}.json").write_text(json.dumps(shard.report))
    merged = run(tmp_path, "merge", "1.json", "2.json", *options["merge"])
    assert (merged.status, failing(merged)) == (1, ["code"])
    assert sum("only quoted" in note for note in merged.report["notes"]) == 1


@pytest.mark.parametrize(
    "options, message, kinds",
    [
        ([], "", "code,schedule"),
        ([], "[run_process_replay: code]", "code,schedule"),
        (["--fail-on=schedule"], "", "schedule"),
        (["--always-fail=code"], BARE, "code,schedule"),
        (["--always-fail=code", ASSERT], "", "code"),
        (["--always-fail=code", ASSERT], "[PR]", "code"),
    ],
)
def test_the_suggested_flag_passes_and_no_narrower_one_does(judge, options, message, kinds):
    advice = judge(*options, "--message", message).report["next_step"]
    assert re.findall(r"\[run_process_replay: (.*?)\]", advice) == [kinds]
    assert judge(*options, f"--message=[run_process_replay: {kinds}]").status == 0
    for kind in kinds.split(","):
        narrower = kinds.replace(kind, "")
        assert judge(*options, f"--message=[run_process_replay: {narrower}]").status == 1


@pytest.mark.parametrize(
    "text",
    [
        "Explain `{}`",
        "Explain ``a ` {}``",
        "Explain `the flag\n{}` here",
        "Docs\n\n```text\n\n{}\n```",
        "Docs\r\n\r\n  ~~~\r\n{}\r\n",
        "Docs\n\n````\n```\n{}\n````",
        "Reply\n\n > you could use {}",
        'Revert "Tidy {}" (#12)',
        'Revert "Revert "Tidy" {}"',
        'Reapply "Tidy {}"',
        'Squash\n\n* Revert "Tidy {} and so…',
    ],
)
def test_a_quoted_flag_does_not_count(judge, text):
    for flag, policy, verdict in [
        (SKIP, ACCEPT, "fail"),
        (BARE, ACCEPT, "fail"),
        ("[PR]", ASSERT, "accepted"),
    ]:
        result = judge(policy, "--message", text.format(flag))
        assert result.report["verdict"] == verdict
        assert result.report["notes"][0].startswith(f"{flag} is only quoted")


@pytest.mark.parametrize(
    "text",
    [
        "Rename `a` {} to `b`",
        "Don`t fuse {}",
        "Don`t fuse\n\n{}\n\nIt won`t help",
        "```a``` {}",
        "Log\r\n```\r\na\r\n```\r\n{}",
        "> quoted\n{}",
        "Make a > b {}",
        'Revert "Tidy" {}',
        'Revert "Tidy {0}"\n\n{0}',
    ],
)
def test_a_flag_beside_a_quotation_counts(judge, text):
    result = judge("--message", text.format(BARE))
    assert result.report["verdict"] == "accepted" and "only quoted" not in result.stdout
