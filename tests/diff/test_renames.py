"""A test that was renamed or moved pairs with its old self."""

import pytest

from support.captures import kernel, launch, schedule

PLUS, MINUS, TIMES = (f"y[i] = x[i] {sign} 3;" for sign in "+-*")


def side(tests, **header):
    """`tests` maps each name to its kernel's body."""
    ids = {body: f"k{i}" for i, body in enumerate(dict.fromkeys(tests.values()))}
    records = [{"type": "capture", "version": 1} | header]
    records += [kernel("k", body, id=id) for body, id in ids.items()]
    return records + [schedule(launch(ids[b], "y", "x"), name=n) for n, b in tests.items()]


NEW_NAMES = [
    "tests/ops/test_ops.py::test_add[3]",
    "tests/test_math.py::test_add[3]",
    "tests/test_ops.py::TestOps::test_add[3]",
    "tests/test_ops.py::test_plus[3]",
    "other/test_math.py::test_plus[3]",
]
OLD = "tests/test_ops.py::test_add[3]"


@pytest.mark.parametrize("name", [*NEW_NAMES, "tests/test_ops.py::test_add[three]"])
def test_a_pure_rename_is_one_finding_that_passes(diff, name):
    result = diff(side({OLD: PLUS}), side({name: PLUS}))
    assert (result.status, result.kinds) == (0, ["added"])
    assert result.one("added")["message"] == f"renamed from {OLD}"


@pytest.mark.parametrize("name", NEW_NAMES)
def test_a_renamed_test_has_its_kernels_and_results_compared(diff, name):
    result = diff(side({OLD: PLUS}), side({name: MINUS}))
    assert (result.status, result.kinds) == (1, ["added", "code", "output"])
    assert result.one("output")["schedule"] == name


def test_a_moved_file_is_one_finding_and_its_tests_keep_their_partners(diff):
    tests = {f"test_op[{n}]": PLUS if n % 2 else MINUS for n in range(3000)}
    base = side({f"a.py::{name}": body for name, body in tests.items()})
    tests["test_op[7]"] = MINUS
    result = diff(base, side({f"b.py::{name}": body for name, body in tests.items()}))
    assert result.kinds == ["added", "code", "output"]
    assert result.one("added")["message"] == "renamed from a.py, with 3000 schedules"
    assert result.one("output")["schedule"] == "b.py::test_op[7]"


def test_a_renamed_function_keeps_its_parameters_apart(diff):
    base = side({"a.py::old[1]": PLUS, "a.py::old[2]": MINUS})
    result = diff(base, side({"a.py::new[1]": PLUS, "a.py::new[2]": TIMES}))
    assert result.one("added")["message"] == "renamed from a.py::old, with 2 schedules"
    assert result.one("output")["schedule"] == "a.py::new[2]"


def test_another_parameter_is_another_test(diff):
    result = diff(side({"a.py::t[plus]": PLUS}), side({"a.py::t[minus]": MINUS}))
    assert result.kinds == ["added", "removed"]


def test_tests_of_kernels_that_both_sides_have_are_not_guessed_to_be_one(diff):
    steady = {"a.py::one": PLUS, "a.py::two": MINUS}
    result = diff(side(steady | {"a.py::old": PLUS}), side(steady | {"a.py::new": MINUS}))
    assert result.kinds == ["added", "removed"]


def written_as(body, records, **kernel_fields):
    extra = {"schedule": {"body": body}, "kernel": kernel_fields}
    return [record | extra.get(record["type"], {}) for record in records]


@pytest.mark.parametrize(
    "name, body, lines, is_renamed",
    [
        ("a.py::new", "other", "x + 3", False),
        ("a.py::new", "same", "x + 3", True),
        ("a.py::Class::old", "other", "x + 3", True),
        ("a.py::new", "other", "x - 3", True),
    ],
    ids=["replaced", "same code", "same function", "the kernel's own lines were edited"],
)
def test_a_test_with_other_code_replaces_its_lookalike(diff, name, body, lines, is_renamed):
    base = written_as("same", side({"a.py::old": PLUS}), lines="@1 k.py\n x + 3\n")
    result = diff(base, written_as(body, side({name: MINUS}), lines=f"@1 k.py\n {lines}\n"))
    assert result.kinds == (["added", "code", "output"] if is_renamed else ["added", "removed"])
    assert ("is not compared with the removed a.py::old" in result.stdout) != is_renamed


@pytest.mark.parametrize("body", ["same", "other"])
def test_other_results_say_whether_the_test_itself_was_edited(diff, body):
    result = diff(written_as("same", side({OLD: PLUS})), written_as(body, side({OLD: MINUS})))
    assert ("the test's own code changed" in result.one("output")["message"]) == (body == "other")


def test_what_a_partial_capture_did_not_run_was_not_renamed(diff):
    result = diff(side({"a.py::old": PLUS}), side({"a.py::new": MINUS}, partial=True))
    assert result.kinds == ["added", "unclear"]
