"""Neither the order of tests nor that of a test's cases decides what is compared with what."""

import pytest

SHARED = """\
import functools, random
from client import *

PARAMS = "float *y, const float *x, const float *z"
values = lambda n: [random.random() for _ in range(N)] if os.environ["RANDOM"] else [n] * N
weights = functools.cache(lambda: upload(values(2)))
biases = functools.cache(lambda: upload(values(3)))
minus = lambda x, z: download(apply(kernel("y[i] = x[i] - z[i];", PARAMS), x, z))

def test_weights():
    minus(upload(values(5)), weights())
    minus(upload(values(6)), upload(values(7)))

def test_biases():
    weights()
    minus(biases(), upload(values(8)))

def test_both():
    b, w = biases(), weights()
    minus(w, b)
"""
NAMES = [f"test_it.py::test_{name}" for name in ("weights", "biases", "both")]


@pytest.mark.parametrize("random", ["", "yes"], ids=["fixed data", "random data"])
def test_shared_uploads_may_fall_to_any_test(project, diff, random):
    project.write("test_it.py", SHARED)
    base = project.pytest(*NAMES, RANDOM=random)
    for order in (NAMES[::-1], NAMES[1:] + NAMES[:1]):
        head = project.pytest(*order, RANDOM=random)
        assert head.files() != base.files()
        result = diff(base.path, head.path, "--launch", "all")
        assert (result.status, result.kinds) == (0, [])
        assert result.report["schedules"]["judged"] == 3


def test_swapped_arguments_show_in_another_order_too(project, diff):
    project.write("test_it.py", SHARED)
    base = project.pytest(*NAMES, RANDOM="")
    project.write("test_it.py", SHARED.replace("minus(w, b)", "minus(b, w)"))
    result = diff(base.path, project.pytest(*NAMES[::-1], RANDOM="").path)
    assert result.one("output")["schedule"] == NAMES[2]


FIXTURE = """\
import pytest
from client import *

@pytest.fixture(scope="session")
def table():
    return apply(kernel("y[i] = x[i] * 2;"), apply(kernel("y[i] = x[i] + 5;"), upload()))

@pytest.mark.parametrize("n", [3, 4])
def test_it(table, n):
    download(apply(kernel(f"y[i] = x[i] - {n};"), table))
"""
USERS = ["test_it.py::test_it[3]", "test_it.py::test_it[4]"]


def test_a_shared_fixtures_launches_may_fall_to_any_test(project, diff):
    project.write("test_it.py", FIXTURE)
    base = project.pytest(*USERS)
    for arguments in (USERS[::-1], ["-n", "2", *USERS]):
        head = project.pytest(*arguments)
        assert head.files() != base.files()
        assert diff(base.path, head.path).kinds == diff(head.path, base.path).kinds == []
    project.write("test_it.py", FIXTURE.replace("* 2", "* 9"))
    assert diff(base.path, project.pytest(*USERS[::-1]).path).status == 1


@pytest.mark.parametrize("step", ["apply(k, x)", "launch(k, x, x)"])
def test_a_launch_on_shared_state_that_comes_or_goes_is_no_fixture(project, diff, step):
    program = f"""
        k, x = kernel(), upload()
        os.environ["KREPLAY_SCHEDULE"] = "first"
        {step}
        os.environ["KREPLAY_SCHEDULE"] = "second"
        for _ in sys.argv[1:]:
            {step}
        download(apply(k, x))
    """
    one, two = project.script(program, "a").path, project.script(program, "a", "b").path
    assert diff(one, two).one("schedule")["name"] == "second"
    assert diff(two, one).one("schedule")["name"] == "second"


CASES = """
    import random
    stream = random.Random(1 if sys.argv[1] == "stream" else None)
    for case in sys.argv[2:]:
        value, *steps = case.split(";")
        fixed = sys.argv[1] == "fixed"
        x = upload([int(value) if fixed else 1 + stream.random() for _ in range(N)])
        for step in steps:
            x = apply(kernel(f"y[i] = {step};"), x)
        download(x)
"""
A, B, C = "1;x[i] + 1", "2;x[i] * 3", "3;x[i] * x[i];x[i] - 7"


@pytest.fixture
def compare(project, diff):
    def run(data, base, head):
        sides = (project.script(CASES, data, *cases).path for cases in (base, head))
        return diff(*sides, "--fail-on", "output")

    return run


@pytest.mark.parametrize("data", ["fixed", "stream", "random"])
@pytest.mark.parametrize(
    "base, head",
    [([B, C], [A, B, C]), ([A, B, C], [B, C]), ([A, B, C], [C, A, B])],
    ids=["gained", "lost", "reordered"],
)
def test_other_cases_are_no_wrong_results(compare, data, base, head):
    result = compare(data, base, head)
    assert (result.status, result.kinds) == (0, ["schedule"])
    assert result.report["schedules"]["judged"] == 1


@pytest.mark.parametrize(
    "last, wrong",
    [
        ("3;x[i] * x[i];x[i] + 7", True),
        ("3;x[i] * x[i] - 7", False),
        ("3;x[i] * x[i] + 7", True),
    ],
    ids=["wrong operator", "fused", "fused wrongly"],
)
def test_a_changed_case_is_judged_beside_a_new_one(compare, last, wrong):
    result = compare("fixed", [B, C], [B, A, last])
    assert (result.status, "output" in result.kinds) == (wrong, wrong)
    assert "unclear" not in result.kinds


def test_a_new_case_that_takes_over_the_data_is_not_mistaken_for_the_old(compare):
    """Head's generator also puts every expression in brackets."""
    result = compare("stream", [B], ["1;(x[i] + 1)", "2;(x[i] * 3)"])
    assert "output" not in result.kinds


def test_results_that_cannot_be_paired_are_named(compare):
    result = compare("fixed", [A, C], [C, B])
    assert result.status == 2 and "output" not in result.kinds
    assert "could not be paired" in result.one("unclear")["message"]


STATE = """
    counter = upload([0] * N)
    for n in sys.argv[2:]:
        launch(kernel(f"y[i] += {n};", "float *y"), counter)
        download(apply(kernel(f"y[i] = x[i] * {n};{sys.argv[1]}"), counter))
"""


@pytest.mark.parametrize(
    "base, head, kinds",
    [
        (["", "2"], ["", "3", "2"], {"schedule"}),
        (["", "2", "3"], ["", "3", "2"], {"schedule"}),
        (["", "2"], [" ;", "3", "2"], {"schedule", "source", "unclear"}),
    ],
    ids=["gained", "reordered", "gained, with another generator"],
)
def test_another_case_may_advance_shared_state(project, diff, base, head, kinds):
    result = diff(project.script(STATE, *base).path, project.script(STATE, *head).path)
    assert set(result.kinds) == kinds
