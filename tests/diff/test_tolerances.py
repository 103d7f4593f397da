"""Default tolerances follow the values, and allow for base's own rounding."""

import pytest

from support.captures import buffer, kernel, launch, only_on_cpu, output, schedule

pytestmark = only_on_cpu
CTYPES = {"f16": "half", "bf16": "__nv_bfloat16", "f32": "float", "f64": "double"}
HEADERS = {"f16": "#include <cuda_fp16.h>\n", "bf16": "#include <cuda_bf16.h>\n"}
ROW = "for (int j = 0; j < 512; j++)"
X = "(float)x[i * 512 + j]"


def side(dtype, body, inputs=64 * 512, grid=2):
    prelude = f"{HEADERS.get(dtype, '')}typedef {CTYPES[dtype]} T;\n"
    buffers = [buffer("x", dtype, count=inputs, name="x"), output("y", dtype)]
    return [
        kernel("k", body, "T *y, const T *x", prelude),
        schedule(launch("k", "y", "x", grid=grid, block=32), buffers=buffers),
    ]


def change(dtype, body, old, new):
    assert old in body
    return side(dtype, body), side(dtype, body.replace(old, new))


PROBABILITY = f"float s = 0; {ROW} s += expf({X}); y[i] = expf(x[i * 512]) / s / 8;"
SUM = f"float s = 0; {ROW} s += {X}; y[i] = s;"
HALF_SUM = f"T s = 0.f; {ROW} s += x[i * 512 + j] * x[j]; y[i] = s;"
FLOAT_SUM = f"float s = 0; {ROW} s += {X} * (float)x[j]; y[i] = s;"
CENTRED = (
    f"T m = 0, s = 0; {ROW} m += x[i * 512 + j]; {ROW} s += x[i * 512 + j] - m / 512; y[i] = s;"
)
BUGS = {
    "zeros for probabilities": change("f16", PROBABILITY, "/ 8", "* 0"),
    "a tenth off small values": change("bf16", PROBABILITY, "/ 8", "/ 9"),
    "tiny gradients doubled": change("f32", "y[i] = x[i] * 1e-7f;", "1e-7", "2e-7"),
    "tiny doubles negated": change("f64", "y[i] = x[i] * 1e-14;", "1e-14", "-1e-14"),
    "an error beside masks": change("f32", "y[i] = i % 4 ? -1e30f : x[i] * 1e-4f;", "1e-4", "2e-4"),
    "a step the wrong way": change("f16", "y[i] = __hfma(x[i], 1e-3f, y[i]);", "1e-3", "-1e-3"),
    "weight decay dropped": change("f32", "y[i] -= 1e-5f * (x[i] + y[i]);", " + y[i]", ""),
    "a step halved": change("bf16", "y[i] = (float)y[i] + .01f * (float)x[i];", ".01", ".005"),
    "a term dropped": change("f32", SUM, "j < 512", "j < 511"),
    "an accumulator narrowed": (side("f16", FLOAT_SUM), side("f16", HALF_SUM)),
}
OPTIMISATIONS = {
    "an accumulator widened": (side("f16", HALF_SUM), side("f16", FLOAT_SUM)),
    "a pair of accumulators widened": (
        side("f16", f"half2 s(0.f, 0.f); {ROW} s += half2(x[i * 512 + j], x[j]); y[i] = s.x;"),
        side("f16", SUM),
    ),
    "atomics of halves replaced": (
        side("f16", f"y[i] = 0.f; {ROW} atomicAdd(y + i, x[i * 512 + j]);"),
        side("f16", SUM),
    ),
    "a long sum in doubles": change(
        "f32", "float s = 0; for (int j = 0; j < 40000; j++) s += .1f; y[i] = s;", "float", "double"
    ),
    "a long atomic sum replaced": (
        side("f32", "y[i] = 0; for (int j = 0; j < 40000; j++) atomicAdd(y + i, .1f);"),
        side("f32", "y[i] = 4000;"),
    ),
    "residuals summed backwards": change("f64", CENTRED, "512 + j", "512 + 511 - j"),
    "large sums that cancel": change(
        "f32", SUM.replace("+= ", "+= 1e7f * "), "512 + j", "512 + 511 - j"
    ),
    "a step factored": change(
        "f32",
        "y[i] = y[i] - 1e-5f * y[i] - 1e-4f * x[i];",
        "y[i] - 1e-5f * y[i]",
        "y[i] * (1 - 1e-5f)",
    ),
    "a step in halves": (
        side("f16", "y[i] = (float)y[i] + 1e-3f * (float)x[i];"),
        side("f16", "y[i] = __hfma(x[i], 1e-3f, y[i]);"),
    ),
    "fast probabilities": change("f16", PROBABILITY, "expf", "__expf"),
}


@pytest.mark.parametrize("name", BUGS)
def test_a_bug_is_found_however_small_the_values(diff, name):
    assert diff(*BUGS[name]).kinds == ["code", "output"]


@pytest.mark.parametrize("name", OPTIMISATIONS)
def test_other_rounding_passes(diff, name):
    result = diff(*OPTIMISATIONS[name], "--fail-on", "output")
    assert (result.status, result.kinds) == (0, ["code"])


def test_given_tolerances_are_neither_tightened_nor_loosened(diff):
    assert diff(*BUGS["zeros for probabilities"], "--atol", "1e-2").kinds == ["code"]
    assert diff(*BUGS["a step the wrong way"], "--atol", "1e-2").kinds == ["code"]
    for option in "--rtol", "--atol":
        assert "output" in diff(*OPTIMISATIONS["a long sum in doubles"], option, "1e-6").kinds


def test_a_result_that_is_mostly_rounding_proves_nothing(diff):
    body = f"T s = 300.f; {ROW} s += x[i * 512 + j]; y[i] = s - (T)300.f;"
    assert "rounded" in diff(side("f16", body), side("f16", SUM)).one("unclear")["message"]


def five_schedules(*bodies):
    return [
        record
        for name, body in zip("abcde", bodies, strict=True)
        for record in (
            kernel(name, body),
            schedule(launch(name, "y", "x"), name=name, buffers=[output("y")]),
        )
    ]


def test_reports_count_identical_close_different_and_unjudged_results(diff):
    base = five_schedules("y[i] = x[i];", "y[i] = 1024;", "y[i] = 1;", "y[i] = x[64];", "y[i] = 5;")
    head = five_schedules(
        "y[63 - i] = x[63 - i];", "y[i] = 1024.03125;", "y[i] = 2;", "y[i] = x[65];", "y[i] = 5;"
    )
    result = diff(base, head)
    assert result.report["results"] == {"identical": 1, "close": 1, "different": 1, "unjudged": 1}
    assert result.report["largest_error"] == {
        "error": 1 / 32,
        "base": 1024,
        "schedule": "b",
        "buffer": "y",
    }
    assert "1 bit-identical, 1 close (within tolerance), 1 different, 1 unjudged" in result.stdout
    assert "is 0.0312, on a value of 1.02e+03" in result.stdout
    assert diff(base, head, "--launch", "none").report["results"]["unjudged"] == 4


def test_a_later_launch_may_magnify_rounding_but_not_add_a_bug(diff):
    def chain(ctype, scale):
        total = f"{ctype} s = 0; for (int j = 0; j < 40000; j++) s += .1f; y[i] = s;"
        return [
            kernel("total", total),
            kernel("centre", "y[i] = x[i] - 3999;"),
            kernel("scale", f"y[i] = x[i] * {scale};"),
            schedule(
                launch("total", "t", "x"), launch("centre", "u", "t"), launch("scale", "y", "x")
            ),
        ]

    assert "output" not in diff(chain("float", 3), chain("double", 3)).kinds
    assert "launch 3" in diff(chain("float", 3), chain("double", 3.01)).one("output")["message"]
