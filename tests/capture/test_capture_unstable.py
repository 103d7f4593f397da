"""A test that differs from run to run still shows a change to its kernels."""

import pytest

# Each run takes the next size, so that no two agree by chance.
PROGRAM = """
    with open("sizes", "a+") as file:
        file.write("x")
        n = 10 + file.tell()
    x = upload()
    for body in sys.argv[1:]:
        x = apply(kernel(body.replace("SIZE", str(n)).replace("SIGN", "+-*"[n % 3])), x)
    download(x)
"""
BAKED = "if (i < SIZE) y[i] = x[i] + 1;"


@pytest.mark.parametrize(
    "head, kinds",
    [
        (BAKED, ["unclear"]),
        (BAKED.replace("+", "-"), ["code", "unclear"]),
        (BAKED + " y[i] *= 2;", ["code", "unclear"]),
    ],
    ids=["same commit", "wrong operator", "further statement"],
)
def test_a_baked_size_hides_no_edit(project, diff, head, kinds):
    base = project.script(PROGRAM, BAKED, options=["--twice"])
    result = diff(base.path, project.script(PROGRAM, head).path)
    assert (result.status, result.kinds) == (int("code" in kinds), kinds)


@pytest.mark.parametrize(
    "head, status",
    [("int at = i * 1; y[at] = x[at] + SIZE;", 0), ("y[i] = x[i] - SIZE;", 1)],
    ids=["indexed otherwise", "wrong operator"],
)
def test_at_another_size_only_a_replaced_operation_counts(project, diff, head, status):
    program = PROGRAM.replace("upload()", "upload([1] * (N + n))")
    base = project.script(program, "y[i] = x[i] + SIZE;", options=["--twice"])
    assert diff(base.path, project.script(program, head).path).status == status


def test_a_test_that_draws_its_operator_does_not_fail_for_that(project, diff):
    body = "y[i] = x[i] SIGN 3;"
    base = project.script(PROGRAM, body, options=["--twice"])
    result = diff(base.path, project.script(PROGRAM, body).path)
    assert (result.status, result.kinds) == (0, ["unclear"])


def test_a_steady_launch_that_is_gone_fails(project, diff):
    base = project.script(PROGRAM, BAKED, "y[i] = sqrtf(fabsf(x[i]));", options=["--twice"])
    result = diff(base.path, project.script(PROGRAM, BAKED).path)
    assert result.status == 1 and "schedule" in result.kinds
