import re

import pytest
from generator_runs import kreplay

from support import captures
from support.captures import HEADER, kernel, launch, schedule, single


@pytest.fixture
def show(tmp_path):
    return lambda capture, *options: kreplay(
        tmp_path, "show", captures.write(tmp_path / "capture", capture).name, *options
    )


def test_the_listing_has_every_schedule_kernel_and_doubt(show):
    records = [
        HEADER | {"producer": "mygen 1.2", "exit_status": 3},
        kernel("k"),
        schedule(launch("k", "y", "x"), name="first", origin={"file": "t.py", "line": 4}),
        schedule(name="second", gaps=[{"what": "cuBLAS", "count": 2}], incomplete=True),
    ]
    done = show({"a.jsonl": records, "lib.cu": "// empty", "benchmarks/b.json": "[]"})
    assert done.returncode == 0
    for words in (
        "mygen 1.2",
        "exit status 3",
        "first: 1 launch, 2 buffers, from t.py:4",
        "incomplete; cannot replay 2 x cuBLAS",
        "lib.cu: cuda for sm_80",
        "2 schedules, 1 launch, 2 kernels, 1 benchmark file",
    ):
        assert words in done.stdout


def test_the_graph_orders_only_launches_that_share_a_written_buffer(show):
    launches = [
        launch("k", "a", "x"),
        launch("k", "b", "x"),
        launch("k", "c", "a"),
        {"op": "copy", "to": {"buffer": "c"}, "from": {"buffer": "b"}},
        {"op": "fill", "to": {"buffer": "x"}, "value": {"f32": 0.5}},
    ]
    done = show([kernel("k"), schedule(*launches)], "--schedule", "s")
    lines = [" ".join(line.split()) for line in done.stdout.splitlines() if line[0] == "#"]
    assert lines == [
        "#1 k [k] (a:w, x:r) grid 2x1x1 block 32x1x1",
        "#2 k [k] (b:w, x:r) grid 2x1x1 block 32x1x1",
        "#3 k [k] (c:w, a:r) grid 2x1x1 block 32x1x1; after #1",
        "#4 copy 256 bytes c:w b:r; after #2, #3",
        "#5 fill 256 bytes x:w with 0.5:f32; after #1, #2",
    ]


def test_without_nvrtc_the_graph_assumes_writes_and_says_so(show):
    records = [kernel("k"), schedule(launch("k", "a", "x"), launch("k", "b", "x"))]
    done = show(records, "--schedule=s", "--nvrtc=/nonexistent")
    assert done.returncode == 0 and "after #1" in done.stdout and "writes all its" in done.stderr


def test_a_kernel_prints_as_safe_text_or_raw(show):
    records = single(prelude="/*\n::error::x \x1b[2J\n*/\n", options=["-DN=1"])
    listed = show(records, "--kernel", "k").stdout
    assert "-DN=1" in listed and re.search(r"used by +s\n", listed)
    assert "    2 | ::error::x" in listed and "\x1b" not in listed
    assert show(records, "--kernel", "k", "--raw").stdout == records[0]["source"]


def test_namesakes_are_told_apart_by_id_or_place(show):
    records = [kernel("k", "y[i] = 1;", id="a"), kernel("k", "y[i] = 2;", id="b")]
    done = show(records, "--kernel", "k")
    assert done.returncode == 2 and "b (capture.jsonl:3)" in done.stderr
    for wanted in ("b", "capture.jsonl:3"):
        assert "y[i] = 2;" in show(records, "--kernel", wanted).stdout


@pytest.mark.parametrize("option", ["--kernel=absent", "--schedule=absent", "--raw"])
def test_asking_for_what_is_not_there_is_exit_2(show, option):
    done = show(single(), option)
    assert (done.returncode, done.stdout) == (2, "") and option[2:5] in done.stderr


def test_doctor_compiles_and_launches(tmp_path):
    done = kreplay(tmp_path, "doctor", "--device", "cpu")
    assert done.returncode == 0 and "PROBLEM" not in done.stdout
    assert "32 of its 32 results are right" in done.stdout and "need a GPU" in done.stdout


@pytest.mark.parametrize(
    "options, topic", [(["--nvrtc=/nonexistent"], "NVRTC"), (["--arch=sm_10"], "compile")]
)
def test_doctor_names_a_problem_and_goes_on(tmp_path, options, topic):
    done = kreplay(tmp_path, "doctor", "--device", "cpu", *options)
    assert done.returncode == 2 and re.search(rf"^PROBLEM +{topic}", done.stdout, re.MULTILINE)
    assert "usable core" in done.stdout


def test_doctor_does_not_take_a_file_of_the_right_name_for_nvrtc(tmp_path):
    (tmp_path / "libnvrtc.so.13").write_text("not a library")
    done = kreplay(tmp_path, "doctor", "--device", "cpu", "--nvrtc", tmp_path)
    assert done.returncode == 2 and "could not be loaded" in done.stdout
