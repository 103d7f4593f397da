"""What is the same on both sides is read once and set aside, and that never changes a report."""

import copy
import os
import random
import threading

import pytest

from support.captures import buffer, jsonl, kernel, launch, run, schedule, single, write

NO_NVRTC = ("--nvrtc", "/nowhere")
IN_FULL = ("--no-shortcuts",)


def text(name, number=0, **fields):
    return kernel(name, f"y[i] = {number};", language="metal", **fields)


def test_nvrtc_is_not_loaded_unless_a_kernel_changed(diff, tmp_path):
    unloadable = tmp_path / "libnvrtc.so"
    unloadable.write_text("not a library")
    head = [schedule(launch("other", "y", "x")), kernel("k", id="other")]
    assert diff(single(), head, "--nvrtc", unloadable).status == 0
    assert diff(single(), single("y[i] = 2;"), "--nvrtc", unloadable).status == 2


FULL = schedule(
    launch(
        "a",
        {"buffer": "y", "offset": 4, "access": "w"},
        {"i32": 1},
        {"bytes": "00" * 24, "pointers": [{"at": 8, "buffer": "x"}]},
        globals=[{"buffer": "g"}],
    ),
    {"op": "copy", "to": {"buffer": "x"}, "from": {"buffer": "y"}, "size": 8},
    {"op": "fill", "to": {"buffer": "x"}, "value": {"f32": 1}},
    buffers=[buffer("y", name="y"), buffer("x"), buffer("g") | {"global": "table"}],
    gaps=[{"what": "a texture", "count": 1}],
)
ARGS = ("launches", 0, "args")


@pytest.mark.parametrize(
    "path, value",
    [
        (("buffers", 0, "size"), 512),
        (("buffers", 0, "dtype"), "i32"),
        (("buffers", 0, "name"), "z"),
        (("buffers", 0, "output"), True),
        (("buffers", 2, "global"), "other"),
        (("gaps", 0, "what"), "a surface"),
        (("gaps", 0, "count"), 2),
        (("launches", 0, "kernel"), "b"),
        (("launches", 0, "grid", 2), 2),
        (("launches", 0, "block", 2), 2),
        (("launches", 0, "cluster"), [2]),
        (("launches", 0, "shared"), 16),
        (("launches", 0, "cooperative"), True),
        (("launches", 0, "hints"), "priority 1"),
        (("launches", 0, "globals"), []),
        ((*ARGS, 0, "buffer"), "x"),
        ((*ARGS, 0, "offset"), 8),
        ((*ARGS, 0, "access"), "rw"),
        ((*ARGS, 1), {"i32": 2}),
        ((*ARGS, 1), {"u32": 1}),
        ((*ARGS, 1), {"bytes": "01000000"}),
        ((*ARGS, 2, "bytes"), "00" * 23 + "01"),
        ((*ARGS, 2, "pointers", 0, "at"), 16),
        (("launches", 1, "size"), 4),
        (("launches", 1, "from", "buffer"), "g"),
        (("launches", 2, "value"), {"f32": 2}),
    ],
)
def test_no_field_of_a_schedule_is_overlooked(diff, path, value):
    changed = target = copy.deepcopy(FULL)
    for step in path[:-1]:
        target = target[step]
    target[path[-1]] = value
    kernels = [text("a"), text("b", 1)]
    assert diff([*kernels, FULL], [*kernels, changed], "--launch=none", *NO_NVRTC).status == 1


def test_a_kernel_that_both_sides_have_keeps_bases_id(diff):
    def side(prefix, launched):
        kernels = [text("k", number, id=f"{prefix}{number}") for number in (0, 1)]
        return [*kernels, schedule(launch(f"{prefix}{launched}", "y", "x"))]

    finding = diff(side("old", 0), side("new", 1), "--launch=none").one("code")
    assert (finding["base"], finding["head"]) == ("old0", "new1")


def random_side(seed, edits, prefix):
    """Few names and sources, so that kernels repeat, swap places and share inputs."""
    alike, unlike = random.Random(seed), random.Random(f"{seed}{prefix}")

    def pick(count):
        usual = alike.randrange(count)
        return unlike.randrange(count) if unlike.random() < edits else usual

    records = [
        text(f"n{pick(6)}", pick(8), id=f"{prefix}{i}", input=pick(12) if seed % 2 else None)
        for i in range(14)
    ]
    for _ in range(6):
        launches = [launch(f"{prefix}{pick(10)}", "y", "x", grid=1 + pick(2)) for _ in range(2)]
        records.append(schedule(*launches, name=f"s{len(records)}.{pick(2)}"))
    if seed % 3 == 0:
        unlike.shuffle(records)
    return records


@pytest.mark.parametrize("seed", range(60))
def test_setting_aside_changes_no_report(diff, seed):
    sides = random_side(seed, 0, "old"), random_side(seed, 0.06, "new")
    quick, full = (diff(*sides, "--launch=none", *more).report for more in ((), IN_FULL))
    for key in "verdict", "kernels", "schedules", "findings":
        assert quick[key] == full[key]


def test_sources_are_found_again_wherever_they_stand(diff):
    def side(number):
        filler = [text(f"f{i}", "0" * 1000) for i in range(300)]
        return ("\ufeff" + jsonl([*filler, text("k", number)]).replace("\n", "\r\n")).encode()

    result = diff({"a.jsonl": side(41)}, {"a.jsonl": side(42)})
    assert result.report["kernels"]["identical"] == 300
    assert "y[i] = 41;" in result.stdout and "y[i] = 42;" in result.stdout


@pytest.mark.parametrize("rewritten", [jsonl([text("k", 1)]), "", None])
def test_a_capture_that_changes_meanwhile_is_an_error(tmp_path, rewritten):
    head, base = write(tmp_path / "head", [text("k", 2)]), tmp_path / "base.jsonl"
    os.mkfifo(base)

    def feed_base():
        with base.open("w") as pipe:  # head has been read by the time that this opens
            head.unlink() if rewritten is None else head.write_text(rewritten)
            pipe.write(jsonl([text("k", 1)]))

    threading.Thread(target=feed_base, daemon=True).start()
    result = run(tmp_path, "diff", base, head)
    cause = "cannot read it again" if rewritten is None else "the file changed while"
    assert result.status == 2 and f"head.jsonl: {cause}" in result.stderr


def test_a_blob_is_checked_though_the_other_side_has_it(diff):
    name = "ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb"  # of "a"
    records = [text("k") | {"source": {"blob": name}}]
    sound, damaged = ({"a.jsonl": records, f"blobs/{name}": data} for data in "ab")
    assert diff(sound, sound).status == 0
    assert "is damaged" in diff(damaged, sound).stderr


def test_a_repeated_id_is_refused_though_the_other_side_has_the_kernel(diff):
    result = diff([text("k"), text("k")], [text("k")])
    assert "base.jsonl:3: kernel id 'k' is repeated: line 2" in result.stderr
