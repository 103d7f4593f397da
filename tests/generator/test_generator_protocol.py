"""What the generator is asked, and what its answers become."""

import json
import random

import pytest
from generator_runs import BODY, SCRIPTED, Replay, kreplay, many, scripted

from support.captures import HEADER, jsonl, kernel, launch, schedule, single


def test_an_unchanged_generator_passes_without_compiling(tmp_path):
    replay = Replay(tmp_path, many(3))
    assert replay.status == 0 and "3 unchanged, 0 changed, 0 broken" in replay.said
    result = replay.diff()
    assert (result.status, result.kinds) == (0, [])
    assert result.report["kernels"]["identical"] == 3
    assert "regenerated from recorded inputs" in result.stdout


@pytest.mark.parametrize(
    "change, kinds",
    [
        ({"new_body": "int j = i; y[j] = x[j] + 1;"}, ["source"]),
        ({"new_body": "y[i] = x[i] - 1;"}, ["code", "output"]),
        ({"reply": {"grid": [1]}}, ["output", "schedule"]),
        ({"reply": {"grid": [1], "block": [64]}}, ["schedule"]),
        ({"reply": {"shared": 128}}, ["schedule"]),
        ({"reply": {"options": ["-DUNUSED"]}}, ["source"]),
        ({"new_body": "y[i] = undeclared;"}, ["broken"]),
    ],
)
def test_each_change_gives_its_kind(tmp_path, change, kinds):
    replay = Replay(tmp_path, scripted("k", **change) + scripted("other"))
    assert "1 unchanged, 1 changed" in replay.said
    result = replay.diff()
    assert (result.status, result.kinds) == (1, kinds)


def test_a_renamed_kernel_is_launched_under_its_new_name(tmp_path):
    reply = {"name": "fresh", "source": kernel("fresh", "y[i] = 0;")["source"]}
    result = Replay(tmp_path, scripted("old", reply=reply)).diff()
    assert result.kinds == ["code", "output"] and result.one("code")["name"] == "fresh"


def test_options_and_headers_are_never_carried_over(tmp_path):
    """Base's copies would hide what the pull request did to them."""
    records = scripted("k")
    records[0] |= {"options": ["--use_fast_math"], "headers": {"a.h": ""}, "ptx": "// old"}
    [made] = Replay(tmp_path, records).records("kernel")
    assert not {"options", "headers", "ptx"} & made.keys()


def test_a_repeated_input_is_sent_once_with_its_distinct_launches(tmp_path):
    params = "float *y, const float *x, int n"
    reply = {
        "source": kernel("k", BODY, params)["source"],
        "launches": [{"grid": [5], "block": [8, 2]}, {"grid": [7], "block": [4], "shared": 16}],
    }

    def file(name):
        launches = [launch("k", "y", "x", {"i32": n}, grid=abs(n)) for n in (1, -2, 1)]
        return [kernel("k", BODY, params, input={"reply": reply}), schedule(*launches, name=name)]

    replay = Replay(tmp_path, {"a.jsonl": file("a"), "b.jsonl": file("b")})
    [(_, line)] = replay.log
    shape = {"name": "k", "block": [32, 1, 1], "shared": 0}
    assert json.loads(line) == {
        "id": 0,
        "language": "cuda",
        "arch": "sm_80",
        "input": {"reply": reply},
        "launches": [
            shape | {"grid": [1, 1, 1], "args": [None, None, 1]},
            shape | {"grid": [2, 1, 1], "args": [None, None, -2]},
        ],
    }
    first, second = ([5, 1, 1], [8, 2, 1], None), ([7, 1, 1], [4, 1, 1], 16)
    assert [
        [(op["grid"], op["block"], op.get("shared")) for op in record["launches"]]
        for record in replay.records("schedule")
    ] == [[first, second, first]] * 2


def test_pick_drops_and_reorders_arguments(tmp_path):
    new = kernel("k", BODY, "const float *x, float *y")["source"]
    reply = {"source": new, "grid": [2], "block": [32], "pick": [2, 0]}
    old = kernel("k", BODY, "float *y, int unused, const float *x", input={"reply": reply})
    replay = Replay(tmp_path, [old, schedule(launch("k", "y", {"i32": 7}, "x"))])
    [record] = replay.records("schedule")
    assert record["launches"][0]["args"] == [{"buffer": "x"}, {"buffer": "y"}]
    result = replay.diff()
    assert "schedule" in result.kinds and result.report["schedules"]["launched"] == 1


def random_json(rng, depth):
    choice = rng.randrange(5 if depth else 3)
    if choice == 0:
        return "".join(rng.choices('\\",:{}[] \né😀a', k=rng.randrange(6)))
    if choice == 1:
        return rng.choice([rng.getrandbits(70), -1, 1.0, -0.0, 1e300, rng.random()])
    if choice == 2:
        return rng.choice([True, False, None])
    items = [random_json(rng, depth - 1) for _ in range(rng.randrange(4))]
    return items if choice == 3 else {f'"input":{n}\\': item for n, item in enumerate(items)}


def test_an_input_arrives_exactly_as_it_was_recorded(tmp_path):
    rng, records = random.Random(1), []
    for index in range(150):
        [record, _] = scripted(f"k{index}", data=random_json(rng, 3))
        fields = [*record.items(), ("unknown", {"input": random_json(rng, 2)})]
        rng.shuffle(fields)
        records.append(dict(fields))
    replay = Replay(tmp_path, records, "--jobs=1")
    received = [json.loads(line)["input"] for _, line in replay.log]
    assert repr(received) == repr([record["input"] for record in records])
    assert repr([record["input"] for record in replay.records("kernel")]) == repr(received)


def test_kernels_that_swap_their_sources_have_changed(tmp_path):
    one, two = kernel("k", "y[i] = 1;"), kernel("k", "y[i] = 2;")
    records = [
        one | {"id": "one", "input": {"reply": {"source": two["source"]}}},
        two | {"id": "two", "input": {"reply": {"source": one["source"]}}},
    ]
    assert Replay(tmp_path, records).diff().kinds == ["code", "code"]


def test_the_entries_of_one_program_keep_their_names(tmp_path):
    source = kernel("a")["source"] + kernel("b")["source"]
    shared = {"source": source, "input": {"reply": {"source": source.replace("+ 1", "+ 2", 1)}}}
    replay = Replay(tmp_path, [kernel("a") | shared, kernel("b") | shared])
    result = replay.diff()
    assert len(replay.log) == 1
    assert (result.one("code")["name"], result.one("source")["name"]) == ("a", "b")


def test_processes_live_long_and_work_at_once(tmp_path):
    replay = Replay(tmp_path, many(20, do="meet"), "--jobs=2", "--generator-timeout=30")
    assert replay.status == 0, replay.said
    assert len(replay.log) == 20 and len({pid for pid, _ in replay.log}) == 2


def test_other_output_and_large_lines_do_no_harm(tmp_path):
    body = BODY + " // " + "z" * 1_000_000
    replay = Replay(tmp_path, scripted("k", body, do="chatter") + scripted("next"), "--jobs=1")
    assert replay.status == 0 and replay.diff().kinds == ["source"]


def test_a_generator_may_exit_between_inputs(tmp_path):
    replay = Replay(tmp_path, many(4), "--jobs=1", generator=SCRIPTED + " --once")
    assert replay.status == 0 and "4 unchanged" in replay.said


@pytest.mark.parametrize("form", ["{}", "{}\r\n", "\ufeff{}\n", "\n  {}\n"], ids=ascii)
def test_a_reply_may_have_any_usual_framing(tmp_path, form):
    records = many(1)
    reply = json.dumps({"id": 0} | records[0]["input"]["reply"])
    (tmp_path / "reply").write_bytes(form.format(reply).encode())
    replay = Replay(tmp_path, records, generator="read line; cat reply")
    assert replay.status == 0 and "1 unchanged" in replay.said


def test_the_generator_gets_the_environment_but_no_token(tmp_path):
    secrets = [
        "GITHUB_TOKEN",
        "GH_TOKEN",
        "INPUT_TOKEN",
        "ACTIONS_RUNTIME_TOKEN",
        "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
    ]
    env = dict.fromkeys(secrets, "a-secret") | {"MY_SETTING": "kept"}
    Replay(tmp_path, many(1), generator=f"env >seen; {SCRIPTED}", env=env)
    seen = (tmp_path / "seen").read_text()
    assert "MY_SETTING=kept" in seen and "a-secret" not in seen


@pytest.mark.parametrize(
    "base, generator, cause",
    [
        (single(), SCRIPTED, 'no kernel has an "input"'),
        (many(1), "no-such-generator", "no-such-generator"),
        ([HEADER | {"part": "1/2"}, *many(1)], SCRIPTED, "part 2/2 is missing"),
        ([HEADER | {"requires": ["regenerated"]}, *many(1)], SCRIPTED, "itself regenerated"),
    ],
    ids=["no input", "no command", "missing part", "regenerated"],
)
def test_what_cannot_be_replayed_is_exit_2_and_writes_no_capture(tmp_path, base, generator, cause):
    replay = Replay(tmp_path, base, generator=generator)
    assert replay.status == 2 and cause in replay.said
    assert not list(tmp_path.glob("head/*"))


def test_a_capture_is_replaced_only_on_request(tmp_path):
    assert Replay(tmp_path, many(2)).status == 0
    again = Replay(tmp_path, many(1))
    assert again.status == 2 and "--replace" in again.said and len(again.records("kernel")) == 2
    assert len(Replay(tmp_path, many(1), "--replace").records("kernel")) == 1
    assert Replay(tmp_path, many(1), "--replace", generator="no-such-generator").status == 2
    assert not list(tmp_path.glob("head/*"))


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "base.jsonl").write_text(jsonl(many(1)))
    done = kreplay(tmp_path, "replay", ".", "--generator", SCRIPTED, "-o", ".", "--replace")
    assert done.returncode == 2 and "base.jsonl" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["base.jsonl"]
