"""Inputs that differ between two captures, or that are too large to record."""

import array
import json

import pytest

from support import captures

SMALL_LIMIT = ["--max-input", "32"]
GATHER = """
    n = 16384
    ids = eval(sys.argv[2])
    body = f"{sys.argv[1]} id = ids[i]; y[i] = id;"
    y = empty(4 * n)
    launch(kernel(body, "float *y, const int *ids"), y, upload(ids, "i"), grid=n // N)
    download(y, n)
"""
TABLE = """
    k = kernel("y[i] = w[0] * x[i] + w[1];", prelude="__constant__ float w[2];")
    write(symbol(k, "w"), eval(sys.argv[1]))
    download(apply(k, upload()))
"""


def words(result):
    return " ".join(result.stdout.split())


def large_input(capture):
    (found,) = (item for item in capture.schedule["buffers"] if item.get("omitted"))
    return found


def test_a_changed_table_is_named_in_every_shard_and_fails_nothing(project, diff, tmp_path):
    base, head = (project.script(TABLE, table).path for table in ("[1, 2]", "[1, 3]"))
    for n in (1, 2):
        report = diff(base, head, "--shard", f"{n}/2").report
        (tmp_path / f"{n}.json").write_text(json.dumps(report))
    for result in diff(base, head), captures.run(tmp_path, "merge", "1.json", "2.json"):
        assert (result.status, result.kinds) == (0, [])
        assert "1 input was not the same on base and head: the variable 'w' in" in words(result)
        assert "Nothing changed" not in result.stdout
    assert "Nothing changed." in diff(base, base).stdout


@pytest.mark.parametrize(
    "ids", ["[7 * i for i in range(n)]", "[70000 if i == 9001 else i % 50 for i in range(n)]"]
)
def test_the_stand_in_for_large_ids_shows_their_truncation(project, diff, ids):
    base, head = (
        project.script(GATHER, name, ids, options=SMALL_LIMIT) for name in ("int", "unsigned short")
    )
    result = diff(base.path, head.path)
    assert result.kinds == ["code", "output"]
    assert "1 input was too large to record: 'in0@65536' in" in words(result)


def test_the_stand_in_holds_only_values_of_the_input(project, diff):
    ids = "[7 * i for i in range(n)]"
    base = project.script(GATHER, "int", ids, options=SMALL_LIMIT)
    checking = "if (ids[i] % 7 || abs(ids[i] / 7 - i) > 600) return; int"
    head = project.script(GATHER, checking, ids, options=SMALL_LIMIT)
    result = diff(base.path, head.path)
    # Only the hard inputs hold ids that head turns away.
    assert result.kinds == ["code", "edge"] and result.report["schedules"]["judged"] == 1
    sample = array.array("i", base.data(large_input(base)["sample"])).tolist()
    assert sample == sorted(set(sample)) and all(value % 7 == 0 for value in sample)


def test_large_inputs_are_named_and_one_changed_element_shows(project, diff):
    def capture(place, *options):
        ids = f"[100 if i < 12 else int(i == {place}) for i in range(n)]"
        return project.script(GATHER, "int", ids, options=options)

    base, head = capture(20, *SMALL_LIMIT), capture(21, *SMALL_LIMIT)
    same = diff(base.path, base.path)
    assert (same.status, same.kinds) == (0, []) and "Nothing changed" not in same.stdout
    assert "too large to record" in words(same) and "not the same" not in words(same)
    assert "1 input was not the same" in words(diff(base.path, head.path))
    assert "1 input was not the same" in words(diff(base.path, capture(21).path))
    for options in (["--max-input", "4"], ["--max-input", "23"]):
        bare = capture(20, *options)
        assert "sample" not in large_input(bare)
        assert large_input(bare)["checksum"] == large_input(base)["checksum"]


def test_a_capture_without_samples_takes_those_of_the_other_side(project, diff):
    ids = "[7 * i for i in range(n)]"
    base = project.script(GATHER, "int", ids, options=["--max-input", "1"])
    head = project.script(GATHER, "unsigned short", ids, options=SMALL_LIMIT)
    assert diff(base.path, head.path).kinds == ["code", "output"]


def test_an_input_past_max_contents_and_one_that_an_earlier_test_left_have_samples(project):
    capture = project.script(
        """
        k, first, second = kernel(), upload(range(200_000)), upload(range(1, 200_001))
        large = upload(range(300_000))
        for name in "ab":
            os.environ["KREPLAY_SCHEDULE"] = name
            download(apply(k, first)), download(apply(k, second)), download(apply(k, large))
        """,
        options=["--max-contents", "1"],
    )
    for name in "ab":
        omitted = [item for item in capture.schedules[name]["buffers"] if item.get("omitted")]
        assert sorted(item["size"] for item in omitted) == [800_000, 1_200_000]
        assert all(len(capture.data(item["sample"])) == 24 << 10 for item in omitted)
