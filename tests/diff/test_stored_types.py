"""Results are compared as what kernels store, whatever dtype a recording gave the buffer."""

import pytest

from support.captures import buffer, kernel, launch, only_on_cpu, output, schedule, single

pytestmark = only_on_cpu
FP8 = (
    'unsigned short v; asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2;" : "=h"(v) '
    ': "f"(x[i]), "f"(x[i] * (i ? 1 : SCALE))); ((unsigned short *)y)[i] = v;'
)


def sides(body, word, values, dtype, **fields):
    return [
        single(
            body.replace(word, value),
            [output("y", dtype)],
            params="void *y, const float *x",
            **fields,
        )
        for value in values
    ]


@pytest.mark.parametrize(
    "body, values, words",
    [
        ("((int *)y)[i] = x[i] > -9 ? N : 7;", ("0", "1"), "is 1, where base has 0"),
        ("((int *)y)[i] = x[i] > 0 ? N : 7;", ("-1", "-2"), "is -2, where base has -1"),
        ("((int *)y)[i] = x[i] > 0 ? N : i;", ("20000000", "20000001"), "is 20000001,"),
        ("((char *)y)[i] = x[i] > (i % 4 ? -9 : N);", ("-8", "8"), "is 0, where base has 1"),
    ],
)
def test_integers_that_floats_chose_are_exact(diff, body, values, words):
    assert words in diff(*sides(body, "N", values, "f32")).one("output")["message"]


def test_fp8_is_not_compared_as_its_source(diff):
    result = diff(*sides(FP8, "SCALE", ("1", "2"), "f32", arch="sm_89"))
    assert "element 0 of 'y'" in result.one("output")["message"]


def test_denormals_alone_are_not_taken_for_zero(diff):
    assert "output" in diff(*sides("((int *)y)[i] = N;", "N", "01", "f32")).kinds


@pytest.mark.parametrize("dtype", ["u32", "u8"])
def test_floats_behind_an_integer_pointer_have_a_tolerance(diff, dtype):
    body = "if (i < 16) ((float *)y)[i] = x[i] * N;"
    close = diff(*sides(body, "N", (".1f", ".1000001f"), dtype))
    assert (close.kinds, close.report["results"]["close"]) == (["code"], 1)
    assert "output" in diff(*sides(body, "N", (".1f", ".101f"), dtype)).kinds


def test_integers_stored_beside_floats_stay_exact(diff):
    body = "if (i % 2) ((float *)y)[i] = x[i] * 3; __syncthreads(); if (!i) *(int *)y = N;"
    assert "output" in diff(*sides(body, "N", ("1000000000", "1000000001"), "u32")).kinds


@pytest.mark.parametrize(
    "changed, words", [("last", "first at launch 13"), ("step", "after launch 9")]
)
def test_a_difference_is_found_among_many_launches_on_a_large_buffer(diff, changed, words):
    def side(wrong):
        bodies = {"step": "y[i] = n == 8 ? N : 1;", "last": "y[i] = N;"}
        kernels = [
            kernel(name, body.replace("N", "3" if name == wrong else "2"), "float *y, int n")
            for name, body in bodies.items()
        ]
        launches = [
            launch("step" if n < 12 else "last", {"buffer": "y", "offset": n << 16}, {"i32": n})
            for n in range(13)
        ]
        return [*kernels, schedule(*launches, buffers=[buffer("y", count=1 << 18)])]

    assert diff(side(None), side(changed)).one("output")["message"].startswith(words)
