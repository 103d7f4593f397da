"""Tuning searches, the time budget and reproducers."""

import json
import os
import subprocess

import pytest

from support.captures import KREPLAY, buffer, kernel, launch, run, schedule, single, write
from support.schema import check_schema
from support.tuning import ENDLESS, NEVER_COMPILES, THREE_BAD, search, spin

BAD_NAMES = {"c01": "timeout", "c05": "timeout", "c08": "wrong"}


def failures(result):
    return {f["name"]: f["reason"] for f in result.report["searches"][0]["failures"]}


def test_bad_candidates_are_named_and_fail_nothing(tmp_path):
    result = run(
        tmp_path, "replay", write(tmp_path / "one", search(**THREE_BAD)), "--device", "cpu"
    )
    (row,) = result.report["searches"]
    assert (result.status, failures(result), row["winner"], row["ranked_by"]) == (
        0,
        BAD_NAMES,
        "c03",
        "counts",
    )
    assert all(f"{name} fails ({reason})" in result.stdout for name, reason in BAD_NAMES.items())
    assert "not time" in result.stdout and "5 s (--search-timeout)" in result.stdout


def test_candidates_that_newly_fail_are_reported(gpu):
    result = gpu.diff(search(), search(c01="nope", c05="y[i + 1] = 1;", c08=THREE_BAD["c08"]))
    (row,) = result.report["searches"]
    assert (result.status, row["ranked_by"], row["winner"]) == (0, "time", "c03")
    assert failures(result) == {"c01": "compile-error", "c05": "fault", "c08": "wrong"}
    assert all(f["new"] for f in row["failures"]) and result.stdout.count("newly fails") == 3


def few(**changes):
    return search(**changes)[4:10]  # c02, c03 and c04


def test_an_unchanged_search_costs_nothing(diff):
    result = diff(search(), search()[::-1], "--nvrtc", "/nowhere")
    assert (result.status, result.kinds) == (0, [])


def test_only_an_edit_to_a_winner_fails(diff):
    loser = diff(few(), few(c04=spin(300)))
    assert loser.status == 0 and loser.stdout.startswith("Results: Close. The tuning candidates")
    winner = diff(few(), few(c03=spin(21)))
    assert (winner.status, winner.one("code")["name"]) == (1, "c03")


def test_best_is_compared_with_best(gpu, diff):
    result = gpu.diff(few(), few(c03="nope"))
    assert (result.report["searches"][0]["winner"], result.one("slower")["name"]) == ("c02", "c02")
    check_schema(result.report)
    on_cpu = diff(few(), few(c03="nope"))
    assert on_cpu.status == 0 and "takes the place of c03" in on_cpu.stdout
    assert diff(few(), few(c03="nope"), "--count-threshold", "10").status == 1


def test_base_tells_right_from_wrong_even_against_a_majority(diff):
    result = diff(few(), few(c02=spin(1, "0"), c04=spin(2, "0")))
    assert (result.status, failures(result)) == (0, {"c02": "wrong", "c04": "wrong"})
    assert result.stdout.startswith("Results: Some candidates fail. 2 tuning candidates fail")


def test_a_search_that_is_wrong_throughout_gives_output(diff):
    assert "output" in diff(few(), few(**{f"c0{n}": spin(n, "0") for n in (2, 3, 4)})).kinds


def test_renaming_every_candidate_hides_no_edit(diff):
    head = [
        r | {"name": "new " + r["name"]} if r["type"] == "schedule" else r
        for r in few(c03=spin(21))
    ]
    assert diff(few(), head, "--fail-on", "code").status == 1


def test_a_search_is_broken_only_when_none_survives(diff):
    result = diff(few(), few(c02="a", c03="b", c04="c"), "--message", "[run_process_replay]")
    assert (result.status, result.one("broken")["name"]) == (1, "tune")


def test_searches_on_one_side(diff):
    assert diff(single(), single() + few()).kinds == ["added"]
    assert diff(single() + few(), single()).kinds == ["removed"]


def spaced(space):
    body = "if (blockDim.x == BLOCK) { " + spin("ROUNDS") + " }"
    return [kernel("k", body, space=space), schedule(launch("k", "y", "x"))]


def test_a_space_expands_into_candidates(tmp_path):
    space = {
        "defines": {"BLOCK": [8, 32], "ROUNDS": [9, "1+2"]},
        "grid": ["64/BLOCK"],
        "block": ["BLOCK"],
    }
    result = run(tmp_path, "replay", write(tmp_path / "one", spaced(space)), "--device", "cpu")
    ranking = [c["name"] for c in result.report["searches"][0]["survivors"]]
    assert ranking == [f"s[BLOCK={b},ROUNDS={r}]" for b in (32, 8) for r in ("1+2", 9)]


@pytest.mark.parametrize(
    "space, cause",
    [
        ([], '"defines"'),
        ({"defines": {"A": []}}, "values of 'A'"),
        ({"defines": {"A": 0}, "grid": ["64/A"]}, '"grid"'),
        ({"defines": {"A": 1}, "block": ["B"]}, '"block"'),
        ({"defines": {name: list(range(9)) for name in "ABCD"}}, "more than 4096"),
    ],
)
def test_a_bad_space_is_named(diff, space, cause):
    result = diff(single(), spaced(space))
    assert (
        result.status == 2
        and "head.jsonl:2: kernel 'k'" in result.stderr
        and cause in result.stderr
    )


def test_the_time_budget_names_what_it_left(diff, gpu):
    options = "--time-budget", "4", "--message", "[run_process_replay]"
    compiling = diff(
        [kernel("slow")], [kernel("slow", NEVER_COMPILES % 40, prelude=ENDLESS)], *options
    )
    hanging = gpu.diff(
        single(), [kernel("hangs", "y[i] = 2;"), schedule(launch("hangs", "y", "x"))], *options
    )
    for result, names in (compiling, ["slow"]), (hanging, ["s", "hangs"]):
        assert (result.status, result.report["verdict"]) == (2, "error")
        assert (
            result.one("unclear")["name"] in names
            and "--time-budget" in result.one("unclear")["message"]
        )


def test_a_reproducer_stands_alone(diff, tmp_path):
    def side(body):
        return single(body, [buffer("x", "i32")], params="float *y, int *x") + [
            kernel("other", "nope" * ("2" in body))
        ]

    kept = tmp_path / "kept"
    result = diff(side("y[i] = x[i] / 4;"), side("y[i] = x[i] >> 2;"), "--keep", kept)
    assert sorted(path.name for path in kept.iterdir()) == ["01-other", "02-s"]
    assert ">> 2" in (kept / "02-s/head-sources/1-k.cu").read_text()
    assert '"contents"' in (kept / "02-s/base/capture.jsonl").read_text()
    for folder, kind in ("01-other", "broken"), ("02-s", "output"):
        command = [kept / folder / "run.sh", "--device", "cpu", "--json", tmp_path / "again.json"]
        assert (
            subprocess.run(command, env=os.environ | {"KREPLAY": KREPLAY}, cwd="/").returncode == 1
        )
        assert (
            json.loads((tmp_path / "again.json").read_text())["findings"][0]["message"]
            == result.one(kind)["message"]
        )


def test_a_new_search_whose_candidates_tie_is_unclear(diff):
    head = single() + few(c02=spin(1, "0"), c04=spin(1, "2"))
    assert "no result has a majority" in diff(single(), head).one("unclear")["message"]
    assert diff(single(), head, "--fail-on", "output").status == 2


def test_a_candidate_that_cannot_be_run_is_unclear(diff):
    head = few()
    head[1] |= {"gaps": [{"what": "a texture", "count": 1}]}
    assert "1 candidate could not be checked" in diff(few(), head).one("unclear")["message"]
