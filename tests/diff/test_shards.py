"""`--shard` and `kreplay merge`. The unsharded run is the reference."""

import json

import pytest
from sharded_suite import suite

from support import captures, tuning
from support.captures import CORPUS, HEADER, kernel, launch, needs_corpus, schedule


def texts(value, count=6):
    records = [kernel(f"k{n}", f"y[i] = {n}{value};", language="metal") for n in range(count)]
    return records + [schedule(launch(f"k{n}", "y", "x"), name=f"s{n}") for n in range(count)]


@pytest.fixture
def merge(tmp_path):
    def join(*shards):
        paths = [tmp_path / f"shard{index}.json" for index in range(len(shards))]
        for path, shard in zip(paths, shards, strict=True):
            path.write_text(json.dumps(shard.report))
        return captures.run(tmp_path, "merge", *paths)

    return join


def split(diff, count, *arguments):
    return [diff(*arguments, "--shard", f"{index}/{count}") for index in range(1, count + 1)]


def assert_same(merged, whole):
    assert merged.status == whole.status, merged.stdout
    assert merged.report | {"compiled": 0} == whole.report | {"compiled": 0}
    assert merged.stdout == whole.stdout


@pytest.mark.parametrize(
    "count, options", [(1, []), (3, ["--message", "[run_process_replay: code, typo]"])]
)
def test_the_merge_is_the_unsharded_report(diff, merge, count, options):
    arguments = (suite(False), suite(True), *options)
    whole, shards = diff(*arguments), split(diff, count, *arguments)
    assert {"broken", "output", "slower", "code", "schedule", "removed"} <= set(whole.kinds)
    assert_same(merge(*reversed(shards)), whole)
    assert sorted(kind for shard in shards for kind in shard.kinds) == whole.kinds


def test_searches_are_shared_out(diff, merge):
    def searches(rounds):
        records = [kernel(f"c{n}", tuning.spin(rounds + n)) for n in range(2)]
        return records + [
            schedule(launch(f"c{n}", "y", "x"), name=f"{search}{n}", search=search)
            for search in "ab"
            for n in range(2)
        ]

    arguments = (searches(5), searches(9), "--device", "cpu")
    assert_same(merge(*split(diff, 2, *arguments)), diff(*arguments))


@pytest.mark.full
@needs_corpus
@pytest.mark.parametrize("name", ["codegen", "schedule"])
def test_the_merge_of_real_kernels_is_the_unsharded_report(diff, merge, name):
    arguments = (CORPUS / name / "base.jsonl", CORPUS / name / "head.jsonl", "--device", "cpu")
    assert_same(merge(*split(diff, 3, *arguments)), diff(*arguments))


def test_the_split_is_even_whatever_the_order_of_records(diff, merge):
    base, head = texts(1, 30), texts(2, 30)
    shards = split(diff, 4, base, head)
    assert sorted(len(shard.all("code")) for shard in shards) == [7, 7, 8, 8]
    assert diff(base[::-1], head[::-1], "--shard=2/4").all("code") == shards[1].all("code")


@pytest.mark.parametrize(
    "value, options",
    [
        (1, []),
        (2, ["--message=[run_process_replay]"]),
        (2, ["--message=[skip_process_replay]"]),
        (2, ["--fail-on=output"]),
    ],
)
def test_every_verdict_survives_more_shards_than_work(diff, merge, value, options):
    arguments = (texts(1, 2), texts(value, 2), *options)
    assert_same(merge(*split(diff, 5, *arguments)), diff(*arguments))


def test_shards_that_do_not_make_a_whole_are_an_error(diff, merge):
    same = texts(1)
    first, second = split(diff, 2, same, same)
    for others, cause in [
        ([], "2/2 is missing"),
        ([first, second], "twice"),
        ([diff(same, same, "--shard=2/3")], "does not belong to a split into 2 shards"),
        ([diff(texts(2), texts(2), "--shard=2/2")], "other captures"),
        ([diff(same, same, "--shard=2/2", "--fail-on=none")], "another policy"),
        ([diff(same, same, "--shard=2/2", "--message=[skip_process_replay]")], "other flags"),
        ([diff(same, [HEADER], "--shard=2/2")], "empty"),
        ([diff(same, same)], "--shard"),
    ]:
        merged = merge(first, *others)
        assert (merged.status, merged.report["verdict"]) == (2, "error"), cause
        assert cause in merged.stderr


@pytest.mark.parametrize(
    "damage",
    [
        {"verdict": "9"},
        {"why": None},
        {"findings": [{"kind": "99", "name": "", "message": ""}]},
        {"findings": [7]},
        {"findings": [{"name": "", "message": "", "reason": "boredom"}]},
        {"device": "tpu"},
        {"share.note_count": "99"},
        {"share.flags": None},
        {"baseline.commit": "a\nverdict=pass"},
        {"baseline.url": "https://x.example) @all"},
    ],
    ids=str,
)
def test_a_damaged_shard_is_an_error(diff, merge, damage):
    shard = diff(texts(1), texts(1), "--shard=1/1")
    shard.report["shard"]["outcome"] |= damage
    merged = merge(shard)
    assert merged.status == 2 and "shard0.json: the shard is damaged" in merged.stderr


@pytest.mark.parametrize(
    "stored, kind", [(2, "slower"), (3, "code"), (7, "source"), (10, "edge"), (11, "resources")]
)
def test_a_kind_keeps_the_number_that_shards_store(diff, merge, stored, kind):
    def merged(*options):
        shard = diff(texts(1), texts(1), "--shard=1/1", *options)
        outcome = shard.report["shard"]["outcome"]
        outcome["findings"] = [{"kind": str(stored), "name": "k", "message": "m"}]
        return merge(shard), outcome["share.policy"][0]["fail_on"]

    by_default, _ = merged()
    assert (by_default.status, by_default.kinds) == (1, [kind])
    listed, mask = merged("--fail-on", kind)
    assert (listed.status, mask) == (1, str(1 << stored))
    assert merged("--fail-on", "removed")[0].status == 0
    assert merged("--message", f"[run_process_replay: {kind}]")[0].report["verdict"] == "accepted"


@pytest.mark.parametrize("text", ["0/2", "3/2", "1", "1/", "-1/2", "1/2x", "1/99999"])
def test_a_bad_shard_is_a_usage_error(diff, text):
    assert "expected I/N" in diff(texts(1), texts(1), f"--shard={text}").stderr


def in_parts(*groups, variant="cuda13"):
    records = texts(1)
    return {
        f"part-{index}/capture.jsonl": [
            HEADER | {"part": f"{index}/{len(groups)}", "variant": variant},
            *(records[n + offset] for offset in (0, 6) for n in group),
        ]
        for index, group in enumerate(groups, 1)
    }


def test_tests_may_move_between_parts_but_no_part_may_be_missing(diff):
    base, head = in_parts([0, 1, 2], [3, 4, 5]), in_parts([5, 0], [1, 3], [2, 4])
    assert (diff(base, head).status, diff(base, head).kinds) == (0, [])
    assert diff(base, in_parts(range(6), variant="cuda12")).status == 2
    del head["part-2/capture.jsonl"]
    missing = diff(base, head, "--fail-on=none")
    assert missing.status == 2 and "part 2/3" in missing.stderr


def test_shards_of_different_baselines_are_not_joined(diff, merge):
    shards = split(diff, 2, texts(1), texts(1))
    shards[1].report["shard"]["outcome"]["baseline.commit"] = "a" * 40
    merged = merge(*shards)
    assert merged.status == 2 and "Shard 2/2 had another baseline" in merged.stderr


def test_a_moved_file_is_reported_once(diff, merge):
    def moved(file, value):
        return [
            item | {"name": f"{file}::{item['name']}"} if item["type"] == "schedule" else item
            for item in texts(value)
        ]

    arguments = (moved("a/t.py", 1), moved("b/t.py", 2), "--launch", "none")
    whole = diff(*arguments)
    assert whole.one("added")["message"] == "renamed from a/t.py, with 6 schedules"
    assert_same(merge(*split(diff, 2, *arguments)), whole)
