"""Both sides run on the CPU device from the same inputs, and their results are compared."""

import struct

import numpy as np
import pytest

from support.captures import buffer, kernel, launch, only_on_cpu, output, schedule, single

TWO = "float *y, const float *a, const float *b"
INPUTS = [buffer(name, name=name) for name in "ab"]
UNFUSED = [
    kernel("add", "y[i] = a[i] - b[i];", TWO),
    kernel("relu", "y[i] = fmaxf(x[i], 0);"),
    schedule(
        launch("add", "t", "a", "b"), launch("relu", "y", "t"), buffers=[*INPUTS, output("y")]
    ),
]


@pytest.fixture
def diff(diff):
    """Under `make gpu-test`, times would add findings that these tests are not about."""
    return lambda *args: diff(*args, "--threshold", "1000000", "--timing-budget", "0.01")


def fused(body, buffers):
    params = "const float *b, const float *a, float *y"
    return [
        kernel("fused", body, params),
        schedule(launch("fused", "b", "a", "y"), buffers=buffers),
    ]


def test_a_right_and_a_wrong_fusion_are_told_apart(diff):
    buffers = [*INPUTS, output("y")]
    right = diff(UNFUSED, fused("y[i] = fmaxf(a[i] - b[i], 0);", buffers), "--fail-on", "output")
    wrong = diff(UNFUSED, fused("y[i] = fmaxf(b[i] - a[i], 0);", buffers), "--fail-on", "output")
    assert (right.status, right.report["schedules"]["judged"]) == (0, 1)
    assert "schedule" in right.kinds and "unclear" not in right.kinds
    assert wrong.status == 1 and "element 0 of 'y'" in wrong.one("output")["message"]


def test_unnamed_inputs_are_matched_by_order_of_first_use(diff):
    base = UNFUSED[:2] + [schedule(*UNFUSED[2]["launches"], buffers=[output("y")])]
    result = diff(
        base, fused("y[i] = fmaxf(b[i] - a[i], 0);", [output("y")]), "--fail-on", "output"
    )
    assert (result.status, result.report["schedules"]["judged"]) == (0, 1)


def test_a_fusion_without_named_outputs_is_unclear(diff):
    head = fused("y[i] = 0;", INPUTS)
    assert "no named outputs" in diff(UNFUSED, head).one("unclear")["message"]
    assert diff(UNFUSED, head, "--fail-on", "output").status == 2


def test_the_first_launch_and_element_that_differ_are_named(diff):
    def side(body):
        kernels = [kernel("first"), kernel("second", body), kernel("third", "y[i] = x[i] * 2;")]
        launches = launch("first", "t", "x"), launch("second", "t", "t"), launch("third", "t", "t")
        return [*kernels, schedule(*launches, buffers=[buffer("x", contents=list(range(64)))])]

    finding = diff(side("y[i] = x[i];"), side("y[i] = x[i] + (i >= 37);")).one("output")
    assert finding["message"] == (
        "first at launch 2 (second), element 37 of 't' is 39, where base has 38 (27 of 64 differ)"
    )
    assert finding["head"] == "second"


def test_a_last_element_left_unwritten_is_seen(diff):
    assert (
        "element 63"
        in diff(single("y[i] = 0;"), single("if (i < 63) y[i] = 0;")).one("output")["message"]
    )


def test_bases_contents_feed_both_sides(diff):
    base = single("y[i] = x[i];", [buffer("x", contents=[7] * 64)])
    head = single("y[i] = x[i] == 7 ? 7 : 0;", [buffer("x", contents=[8] * 64)])
    assert diff(base, head).kinds == ["code", "edge"]


@pytest.mark.parametrize(
    "dtype, ctype, within, beyond",
    [
        ("f32", "float", 1e-5, 1e-3),
        ("f64", "double", 1e-12, 1e-7),
        ("f16", "half", 5e-4, 3e-2),
        ("bf16", "__nv_bfloat16", 4e-3, 1e-1),
    ],
)
def test_tolerances_follow_the_dtype(diff, dtype, ctype, within, beyond):
    def side(error):
        prelude = {"f16": "#include <cuda_fp16.h>\n", "bf16": "#include <cuda_bf16.h>\n"}
        wide = "double" if dtype == "f64" else "float"
        body = f"y[i] = ({wide})x[i] * ({wide}){1 + error!r};"
        buffers = [buffer("x", dtype), buffer("y", dtype)]
        return single(
            body, buffers, params=f"{ctype} *y, {ctype} *x", prelude=prelude.get(dtype, "")
        )

    # Base only copies, so in f64 head is the first to compute in doubles.
    kinds = ["code", "resources"] if dtype == "f64" else ["code"]
    assert diff(side(0.0), side(within)).kinds == kinds
    assert diff(side(0.0), side(beyond)).kinds == sorted([*kinds, "output"])


def test_tolerances_can_be_set(diff):
    sides = single("y[i] = x[i];"), single("y[i] = x[i] * 1.01f;")
    assert (
        diff(*sides, "--rtol", "f32=0.02").kinds == diff(*sides, "--atol", "0.03").kinds == ["code"]
    )
    assert "output" in diff(*sides, "--rtol", "f16=0.02").kinds


def integers(body, dtype="i64", ctype="long long"):
    return single(body, [buffer("x", dtype), buffer("y", dtype)], params=f"{ctype} *y, {ctype} *x")


def test_integers_are_exact(diff):
    sides = (integers(f"y[i] = (1LL << 62) + {n};") for n in (0, 1))
    assert (
        f"is {2**62 + 1}, where base has {2**62}"
        in diff(*sides, "--rtol", "1").one("output")["message"]
    )


@only_on_cpu
def test_seeded_integers_show_faults_of_sign_yet_serve_as_indexes(diff):
    assert "output" in diff(integers("y[i] = x[i] / 4;"), integers("y[i] = x[i] >> 2;")).kinds
    result = diff(integers("y[i] = x[x[i]] * 3;"), integers("y[i] = x[x[i] % 10] * 3;"))
    assert result.kinds == ["code", "edge"]


def test_nan_equals_nan_but_proves_nothing_alone(diff):
    some = single("y[i] = sqrtf(x[i]);"), single('y[i] = x[i] < 0 ? nanf("") : sqrtf(x[i]);')
    every = (single(f"y[i] = sqrtf(-{n} - fabsf(x[i]));") for n in (1, 2))
    assert diff(*some).kinds == ["code"]
    assert "NaN" in diff(*every).one("unclear")["message"]
    assert "output" in diff(some[0], single("y[i] = sqrtf(fabsf(x[i]));")).kinds


def test_kernels_that_write_nothing_prove_nothing(diff):
    assert diff(*(single(f"if (x[i] > {n}) y[i] = 1;") for n in (50, 60))).kinds == [
        "code",
        "unclear",
    ]


def test_an_input_of_another_size_is_unclear(diff):
    assert diff(single(), single(buffers=[buffer("x", count=128)])).kinds == ["schedule", "unclear"]


@only_on_cpu
def test_a_fault_on_head_alone_is_broken_and_the_rest_go_on(diff):
    def side(first, second):
        return [kernel("a", first), kernel("b", second)] + [
            schedule(launch(n, "y", "x"), name=n) for n in "ab"
        ]

    result = diff(side("y[i] = x[i];", "y[i] = 1;"), side("y[i] = x[i + 1];", "y[i] = 2;"))
    broken = result.one("broken")
    assert (broken["reason"], broken["schedule"], result.one("output")["schedule"]) == (
        "fault",
        "a",
        "b",
    )


@pytest.mark.parametrize(
    "body, words",
    [
        ("y[i] = x[i + 1];", "out-of-bounds"),
        ("y[i] = *(float *)((char *)x + 1);", "misaligned"),
        (
            "__shared__ float s[128]; s[2 * threadIdx.x] = 1; y[i] = s[(int)x[0] & 1 | 1];",
            "nothing",
        ),
        ("__shared__ int s[64]; s[i] = 0; __syncthreads(); s[i] = i; y[i] = s[63 - i];", "race"),
        ('if (i % 32 < 9) __syncthreads(); else asm volatile("bar.sync 1;");', "barrier"),
    ],
)
@only_on_cpu
def test_a_new_fault_names_its_thread_block_and_source_line(diff, body, words):
    head = [kernel("k", body), schedule(launch("k", "y", "x", grid=1, block=64))]
    message = diff(single(), head).one("broken")["message"]
    assert words in message and "block (0,0,0), thread (" in message
    assert message.endswith("at source line 3: " + body)


@only_on_cpu
def test_a_fault_on_both_sides_is_unclear(diff):
    result = diff(single("y[i] = x[i + 1];"), single("y[i] = x[i + 2];"))
    assert "both sides fail" in result.one("unclear")["message"]


def test_an_endless_kernel_is_broken(diff):
    result = diff(
        single(), single("while (((volatile float *)x)[0] < 9) {}"), "--launch-timeout", "0.5"
    )
    assert result.one("broken")["reason"] == "timeout"


def test_a_launch_that_a_gpu_would_refuse_is_broken(diff):
    head = [kernel("k"), schedule(launch("k", "y", "x", grid=1, block=2048))]
    assert diff(single(), head).one("broken")["reason"] == "fault"


@only_on_cpu
def test_an_unknown_instruction_is_unclear_by_name(diff):
    body = 'asm volatile("pmevent 1;"); y[i] = %d;'
    result = diff(*(single(body % n, arch="sm_90a") for n in (1, 2)))
    assert result.kinds == ["code", "unclear"] and "pmevent" in result.one("unclear")["message"]


def test_another_language_is_not_launched(diff):
    result = diff(*(single(text, language="metal") for text in "ab"))
    assert result.kinds == ["code", "unclear"] and result.report["schedules"]["launched"] == 0


def test_structs_offsets_copies_and_fills_match_numpy(diff):
    x = np.arange(64, dtype=np.float32)
    expected = np.concatenate([x[32:] * 2.5 + 3, np.full(32, 3, np.float32)])
    body = "p.y[i] += p.x[i] * p.a;"
    axpy = kernel("axpy", body, "P p", "struct P { float a; float *x, *y; };\n")
    pointers = [{"at": 16, "buffer": "t"}, {"at": 8, "buffer": "x", "offset": 128}]
    argument = {"bytes": (struct.pack("<f", 2.5) + bytes(20)).hex(), "pointers": pointers}
    copy = {"op": "copy", "to": {"buffer": "y"}, "from": {"buffer": "t"}}
    fill = {"op": "fill", "to": {"buffer": "t"}, "value": {"f32": 3}}
    buffers = [buffer("x", name="x", contents=x.tolist()), output("y")]
    base = [axpy, schedule(fill, launch("axpy", argument, grid=1), copy, buffers=buffers)]

    def answer(values):
        return [
            schedule(
                copy, buffers=[buffer("t", name="answer", contents=values.tolist()), output("y")]
            )
        ]

    assert diff(base, answer(expected)).kinds == ["schedule"]
    assert "output" in diff(base, answer(expected[::-1])).kinds


def test_what_is_launched(diff):
    sides = single("y[i] = 1;"), single("y[i] = 2;")
    assert diff(*sides, "--launch", "none").kinds == ["code"]
    assert diff(*sides, "--launch", "none", "--fail-on", "output").status == 2
    assert diff(single(), single(), "--launch", "all").report["schedules"] == {
        "compared": 1,
        "launched": 1,
        "judged": 1,
    }


def strided(stride):
    return single(f"y[i] = x[i * {stride}] > 9 ? 0 : 1;", [buffer("x", count=512)])


@only_on_cpu
def test_counts_show_lost_coalescing_and_can_gate(diff):
    options = "--fail-on", "output", "--count-threshold"
    code = diff(strided(1), strided(8)).one("code")
    # Two warps each store 128 bytes, and load 128 bytes that touch 4 or 32 sectors.
    assert (code["counts"]["base"]["global_sectors"], code["counts"]["head"]["global_sectors"]) == (
        16,
        72,
    )
    assert "4.5x global sectors (16 -> 72): these accesses are less coalesced" in code["message"]
    assert diff(strided(1), strided(8), *options, "300").status == 1
    assert diff(strided(1), strided(8), *options, "400").status == 0
    assert diff(strided(8), strided(1), *options, "10").status == 0
    assert diff(strided(1), strided(8), *options, "10", "--launch", "none").status == 2


@only_on_cpu
def test_a_grid_past_the_budget_is_sampled_and_unclear(diff):
    def side(value):
        return [
            kernel("k", f"if (blockIdx.x < 2) y[i] = {value};"),
            schedule(launch("k", "y", "x", grid=2**30)),
        ]

    result = diff(side(1), side(2), "--launch-timeout", "2")
    assert "sample" in result.one("unclear")["message"] and result.one("code")["counts"]["sampled"]


@pytest.mark.parametrize("dtype, value", [("u8", 0x81), ("i16", -2), ("i64", -(2**40) - 3)])
def test_fills_of_every_width(diff, dtype, value):
    def side(values):
        copy = {"op": "copy", "to": {"buffer": "y"}, "from": {"buffer": "t"}}
        answer = buffer("t", dtype, name="answer", contents=values)
        return [schedule(copy, buffers=[answer, output("y", dtype)])]

    fill = {"op": "fill", "to": {"buffer": "y"}, "value": {dtype: value}}
    base = [schedule(fill, buffers=[output("y", dtype)])]
    assert diff(base, side([value] * 64)).kinds == ["schedule"]
    assert "output" in diff(base, side([value] * 63 + [0])).kinds


def test_seeded_bools_are_both_true_and_false_and_nothing_else(diff):
    def kinds(body):
        def side(text):
            return single(text, [buffer("x", "bool")], params="float *y, const char *x")

        return diff(side("y[i] = x[i];"), side(body)).kinds

    assert kinds("y[i] = x[i] & 1;") == ["code"]
    assert kinds("y[i] = 0 * x[i];") == kinds("y[i] = 1 | x[i];") == ["code", "output"]


@only_on_cpu
@pytest.mark.parametrize(
    "fields, count, words",
    [
        ({"cluster": [2, 1, 1]}, 64, "the cluster (2,1,1)"),
        ({}, 2**37, "quarter of this machine's memory"),
    ],
)
def test_what_the_cpu_device_cannot_hold_is_unclear(diff, fields, count, words):
    def side(value):
        only = launch("k", "y", "x", **fields)
        return [kernel("k", f"y[i] = {value};"), schedule(only, buffers=[buffer("y", count=count)])]

    assert words in diff(side(1), side(2)).one("unclear")["message"]
    assert diff(side(1), side(2), "--fail-on", "output").status == 2


def test_another_variable_of_the_module_is_another_schedule(diff):
    def side(name):
        table = buffer("g", count=1, name="g", contents=[1]) | {"global": name}
        return [
            kernel("k", "y[i] = a - b;", prelude="__device__ float a, b;\n"),
            schedule(launch("k", "y", "x", globals=[{"buffer": "g"}]), buffers=[table]),
        ]

    result = diff(side("a"), side("b"))
    assert "another variable" in result.one("schedule")["message"] and result.one("output")
