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


# As a generator does, this writes other code for each size, so that no two runs have one form.
UNROLLED = """
    with open("sizes", "a+") as file:
        file.write("x")
        n = 1 + file.tell()
    terms = " + ".join(f"x[(i + {j}) % 64]" for j in range(n))
    x = upload()
    for body in sys.argv[1:]:
        x = apply(kernel(body.replace("SUM", f"({terms})").replace("SIZE", str(n))), x)
    download(x)
"""
SCALED, MEAN = "y[i] = SUM * 1.5f;", "y[i] = SUM * (1.f / SIZE);"


@pytest.mark.parametrize(
    "base, head, kind, new",
    [
        (SCALED, [SCALED], None, None),
        (MEAN, [MEAN], None, None),
        (SCALED, [SCALED.replace("1.5", "2.5")], "code", "constant 2.5"),
        (MEAN, [MEAN.replace("SUM", "sqrtf(SUM)")], "code", "square root"),
        (SCALED, [SCALED, "y[i] = 0.25f - x[i];"], "schedule", "subtraction"),
    ],
    ids=["same commit", "constant from the size", "other constant", "other function", "launch"],
)
def test_new_arithmetic_fails_however_the_code_varies(project, diff, base, head, kind, new):
    first = project.script(UNROLLED, base, options=["--twice"])
    result = diff(first.path, project.script(UNROLLED, *head).path)
    if kind:
        assert result.status == 1 and kind in result.kinds
        assert f"chance does not explain the new {new} in k" in result.one("unclear")["message"]
    else:
        assert (result.status, result.kinds) == (0, ["unclear"])


@pytest.mark.parametrize(
    "head", ["y[i] = sqrtf((int)SUM ^ 3);", "y[i] = (int)SUM | 3;"], ids=["integer", "dropped"]
)
def test_an_edit_that_another_size_could_cause_is_no_pass_for_results(project, diff, head):
    first = project.script(UNROLLED, "y[i] = sqrtf((int)SUM | 3);", options=["--twice"])
    result = diff(first.path, project.script(UNROLLED, head).path, "--fail-on", "output")
    assert (result.status, result.kinds) == (2, ["unclear"])


@pytest.mark.parametrize("scale", ["1 / n", "1 / (n - 1)", "1.4427 / n ** 0.5", "n"])
def test_a_size_that_both_runs_drew_by_chance_explains_a_constant(project, diff, scale):
    program = f"""
        with open("sizes", "a+") as file:
            file.write("x")
            rows, n = [(7, 11), (9, 11), (8, 13)][file.tell() - 1]
        body = "if (i < %d) y[i] = x[i] * %#.9gf;" % (rows, {scale})
        download(apply(kernel(body), upload([1] * rows * n)))
    """
    base = project.script(program, options=["--twice"])
    assert base.schedule["steady_constants"]
    result = diff(base.path, project.script(program).path)
    assert (result.status, result.kinds) == (0, ["unclear"])
