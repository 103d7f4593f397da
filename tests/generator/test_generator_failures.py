"""Whatever the generator did not remake is said, and is never taken for unchanged."""

import time
from pathlib import Path

import pytest
from generator_runs import Replay, many, scripted

from support.captures import kernel, launch, schedule

ACCEPT = ("--message", "[run_process_replay]")
RENAMED = "int j = i; y[j] = x[j] + 1;"


@pytest.mark.parametrize(
    "script, reason, words",
    [
        ({"do": "segfault"}, "crash", "generator"),
        ({"do": "raise"}, "crash", "no rule for this operator"),
        ({"do": "exit"}, "crash", "exited with status 0"),
        ({"do": "exit-leaving-a-child"}, "crash", "exited with status 3"),
        ({"reply": {"error": "too many axes"}}, "compile-error", "too many axes"),
        ({"reply": {"error": True}}, "crash", '"error" must be a string'),
        ({"line": '{"id": 1, "source": '}, "crash", "cut-off JSON"),
        ({"reply": {"id": 99}}, "crash", '"id"'),
        ({"reply": {"source": None}}, "crash", '"source" is missing'),
        ({"reply": {"grid": [0]}}, "crash", '"grid"'),
        ({"reply": {"block": None}}, "crash", '"block" is missing'),
        ({"reply": {"launches": []}}, "crash", '"launches" must be an array of 1'),
        ({"reply": {"launches": [7]}}, "crash", "launch 1"),
        ({"reply": {"pick": [2]}}, "crash", '"pick"'),
        ({"reply": {"arch": "gfx90a"}}, "crash", "gfx90a"),
    ],
    ids=str,
)
def test_a_failure_is_charged_to_its_input_alone(tmp_path, script, reason, words):
    records = scripted("before") + scripted("victim", **script) + scripted("after")
    replay = Replay(tmp_path, records, "--jobs=1")
    assert replay.status == 1 and "2 unchanged, 0 changed, 1 broken" in replay.said
    result = replay.diff(*ACCEPT, "--fail-on", "source")
    assert (result.status, result.kinds) == (1, ["broken"])
    finding = result.one("broken")
    assert (finding["name"], finding["schedule"]) == ("victim", "test_victim")
    assert finding["reason"] == reason and words in result.stdout
    assert (result.report["kernels"]["identical"], result.report["kernels"]["broken"]) == (2, 1)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_a_hang_is_broken_and_its_children_are_killed(tmp_path):
    records = scripted("victim", do="hang") + scripted("after")
    replay = Replay(tmp_path, records, "--jobs=1", "--generator-timeout=4")
    result = replay.diff()
    assert result.kinds == ["broken"] and result.one("broken")["reason"] == "timeout"
    assert result.report["kernels"]["identical"] == 1
    pid, deadline = (tmp_path / "child.pid").read_text(), time.monotonic() + 30
    while is_running(pid) and time.monotonic() < deadline:
        time.sleep(0.01)
    assert not is_running(pid)


def test_a_failure_is_not_hidden_by_a_twin_that_was_regenerated(tmp_path):
    twin = kernel("k")
    records = [
        twin | {"id": "good", "input": {"reply": {"source": twin["source"]}}},
        twin | {"id": "bad", "input": {"do": "raise"}},
    ]
    assert Replay(tmp_path, records).diff().kinds == ["broken"]


def test_a_generator_that_never_answers_is_given_up_on(tmp_path):
    replay = Replay(
        tmp_path, many(60), "--jobs=1", generator="echo 'no module tinygrad' >&2; exit 1"
    )
    assert replay.status == 1 and "24 broken" in replay.said and "36 inputs" in replay.said
    result = replay.diff(*ACCEPT)
    assert result.status == 1 and "no module tinygrad" in result.stdout
    assert result.report["kernels"]["identical"] == 0


def test_the_generators_words_stay_text(tmp_path):
    words = "::error::one\n\x1b[2J##[error]two\n::stop-commands::three"
    replay = Replay(tmp_path, scripted("k", reply={"error": words}))
    for text in (replay.said, replay.diff().stdout):
        assert "three" in text and "\x1b" not in text and "##[" not in text
        assert not [line for line in text.splitlines() if line.lstrip().startswith("::")]


def test_a_kernel_without_an_input_is_unclear(tmp_path):
    by_hand = [kernel("by_hand"), schedule(launch("by_hand", "y", "x"))]
    replay = Replay(tmp_path, scripted("k") + by_hand)
    assert replay.status == 0 and '1 kernel without an "input"' in replay.said
    result = replay.diff()
    assert (result.status, result.kinds) == (0, ["unclear"])
    assert result.one("unclear")["name"] == "by_hand"
    assert (result.report["kernels"]["identical"], result.report["kernels"]["unjudged"]) == (1, 1)
    assert replay.diff("--fail-on", "code").status == 2


def test_loose_files_and_benchmarks_are_neither_removed_nor_passed(tmp_path):
    base = {
        "a.jsonl": scripted("k"),
        "lib/by_hand.cu": kernel("by_hand")["source"],
        "benchmarks/times.json": '[{"name": "gemm", "unit": "ms", "value": 2}]',
    }
    result = Replay(tmp_path, base).diff()
    assert set(result.kinds) == {"unclear"}
    assert {"lib/by_hand.cu", "gemm"} <= {finding["name"] for finding in result.all("unclear")}


def test_launch_sizes_that_were_not_given_are_unclear(tmp_path):
    replay = Replay(tmp_path, scripted("k", reply={"grid": None, "block": None}))
    result = replay.diff()
    assert result.kinds == ["unclear"] and "no launch sizes" in result.stdout
    assert replay.diff("--fail-on", "schedule").status == 2


def test_max_changed_stops_early_and_is_never_green(tmp_path):
    replay = Replay(tmp_path, many(10, new_body=RENAMED), "--jobs=1", "--max-changed=20")
    assert len(replay.log) == 3
    assert replay.status == 2 and "7 inputs" in replay.said and "--max-changed" in replay.said
    result = replay.diff()
    assert (result.status, result.kinds) == (1, ["source"] * 3 + ["unclear"])
    assert "--max-changed" in result.one("unclear")["message"]
    assert (result.report["kernels"]["identical"], result.report["kernels"]["unjudged"]) == (0, 7)
    for lenient in (ACCEPT, ("--fail-on=code",), ("--policy=assert-when-flagged",)):
        result = replay.diff(*lenient)
        assert result.status == 2 and "left undone" in result.stderr


@pytest.mark.parametrize("limit, asked", [("0", 1), ("19.9", 2), ("20", 10)])
def test_max_changed_is_a_share_of_all_inputs(tmp_path, limit, asked):
    records = scripted("a", RENAMED) + scripted("b", reply={"grid": [1]}) + many(8)
    replay = Replay(tmp_path, records, "--jobs=1", "--max-changed", limit)
    assert (len(replay.log), replay.status) == (asked, 0 if asked == 10 else 2)


def test_a_spent_time_budget_blames_no_input_and_is_not_green(tmp_path):
    replay = Replay(tmp_path, many(2, do="hang"), "--jobs=1", "--time-budget=1")
    assert replay.status == 2 and "2 inputs" in replay.said and "--time-budget" in replay.said
    result = replay.diff(*ACCEPT)
    assert (result.status, result.kinds) == (2, ["unclear"])
