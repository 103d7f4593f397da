"""A scratch buffer or an upload in another layout is no `output`, but a wrong result still is."""

import json

import numpy as np
import pytest

from support import captures
from support.captures import buffer, kernel, launch, output, schedule

QUICK = "--skip-inputs", "*"


def two_steps(first, second, *buffers):
    steps = launch("first", "p", "x"), launch("second", "y", "p")
    return [
        kernel("first", first, "float *p, const float *x"),
        kernel("second", second, "float *y, const float *p"),
        schedule(*steps, buffers=buffers or [output("y")]),
    ]


STRAIGHT = two_steps("p[i] = 2 * x[i];", "y[i] = p[i] + 1;")
REVERSED = two_steps("p[63 - i] = 2 * x[i];", "y[i] = p[63 - i] + 1;")


def test_scratch_in_another_layout_passes_and_is_named_even_after_a_merge(diff, tmp_path):
    result = diff(STRAIGHT, REVERSED)
    assert result.kinds == ["code", "code"]
    assert result.report["relaid"] == [{"schedule": "s", "buffer": "p", "role": "scratch"}]
    assert "The scratch buffer 'p' in s differs" in result.stdout
    for index in 1, 2:
        shard = diff(STRAIGHT, REVERSED, "--shard", f"{index}/2", *QUICK)
        (tmp_path / f"{index}.json").write_text(json.dumps(shard.report))
    merged = captures.run(tmp_path, "merge", "1.json", "2.json")
    assert merged.report["relaid"] == result.report["relaid"]


def test_a_buffer_that_the_host_reads_is_no_scratch(diff):
    def read(side):
        return [*side[:2], side[2] | {"buffers": [output("y"), output("p"), buffer("x")]}]

    assert "of 'p'" in diff(read(STRAIGHT), read(REVERSED)).one("output")["message"]


def test_a_bug_beside_a_new_layout_is_found(diff):
    head = two_steps("p[63 - i] = 2 * x[i];", "y[i] = p[i ? 63 - i : 0] + 1;")
    assert "relaid" not in (result := diff(STRAIGHT, head)).report and result.one("output")


@pytest.mark.parametrize("combine", ["s + v", "fmaxf(s, v)"])
def test_partial_results_may_be_shared_out_in_another_way(diff, combine):
    def side(index):
        loop = "float s = 0; for (int j = 0; j < {}; j++) {{ float v = {}; s = " + combine + "; }}"
        first = loop.format(4, f"x[{index}]") + " p[i] = s;"
        second = loop.format(64, "p[j]") + " y[i] = s;"
        return two_steps(first, second, output("y"), buffer("x", count=256))

    assert diff(side("4 * i + j"), side("64 * j + i"), *QUICK).kinds == ["code"]


@pytest.mark.parametrize(
    "wrong, reader",
    [("2.1f * x[i]", "p[i] > p[0]"), ("x[i] < -1 ? 2.2f * x[i] : 2 * x[i]", "fmaxf(p[i], 0)")],
)
def test_a_wrong_intermediate_that_the_outputs_hide_is_still_found(diff, wrong, reader):
    base = two_steps("p[i] = 2 * x[i];", f"y[i] = {reader};")
    head = two_steps(f"p[i] = {wrong};", f"i = 63 - i; y[i] = {reader};")
    assert "of 'p'" in diff(base, head).one("output")["message"]


def test_scratch_of_indexes_may_change_its_layout(diff):
    def side(place):
        steps = launch("first", "p"), launch("second", "y", "p", "x")
        return [
            kernel("first", f"p[{place}] = i < 32 ? 2 * i : 0;", "int *p"),
            kernel("second", f"y[i] = x[p[{place}] + i / 32 * i];", "float *y, int *p, float *x"),
            schedule(*steps, buffers=[output("y"), buffer("p", "i32")]),
        ]

    assert diff(side("i"), side("63 - i"), *QUICK).kinds == ["code", "code"]


def one_launch(body):
    launched = schedule(launch("k", "y", "p", "x"), buffers=[output("y")])
    return [kernel("k", body, "float *y, float *p, const float *x"), launched]


def test_a_launch_s_own_workspace_passes_if_rearranged_and_is_unclear_if_not(diff):
    base = one_launch("p[i] = x[i]; __syncthreads(); y[i] = p[i ^ 1];")
    swapped = one_launch("p[i ^ 1] = x[i]; __syncthreads(); y[i] = p[i];")
    negated = one_launch("p[i] = -x[i]; __syncthreads(); y[i] = -p[i ^ 1];")
    assert diff(base, swapped, *QUICK).kinds == ["code"]
    assert "'p' differs" in diff(base, negated).one("unclear")["message"]


def test_state_that_a_launch_updates_is_no_workspace(diff):
    base, head = (one_launch(f"y[i] = x[i]; p[i] = {rate} * p[i] + x[i];") for rate in (0.9, 0.1))
    assert "of 'p'" in diff(base, head).one("output")["message"]


WEIGHTS = np.random.default_rng(1).normal(size=(64, 4)).astype("f4")


def uploading(weights, term, x=None):
    buffers = [output("y"), buffer("w", count=weights.size, contents=weights.tobytes().hex())]
    buffers += [] if x is None else [buffer("x", contents=x.astype("f4").tobytes().hex())]
    body = f"float s = 0; for (int j = 0; j < 4; j++) s += {term} * x[j]; y[i] = s;"
    return [
        kernel("k", body, "float *y, const float *w, const float *x"),
        schedule(launch("k", "y", "w", "x"), buffers=buffers),
    ]


BY_ROW = "w[4 * i + j]"
BY_COLUMN = "w[64 * j + i]"


@pytest.mark.parametrize(
    "weights, term",
    [
        (WEIGHTS.T, BY_COLUMN),
        (np.pad(WEIGHTS, ((0, 0), (0, 1))), "w[5 * i + j]"),
        (WEIGHTS / 2, "2 * " + BY_ROW),
    ],
)
def test_a_kernel_gets_the_upload_that_it_expects(diff, weights, term):
    result = diff(uploading(WEIGHTS, BY_ROW), uploading(weights, term))
    assert not {"output", "edge", "broken", "unclear"} & set(result.kinds), result.stdout
    assert result.report["relaid"] == [{"schedule": "s", "buffer": "w", "role": "upload"}]


def test_unseeded_data_beside_a_new_layout_is_still_taken_from_base(diff):
    base = uploading(WEIGHTS, BY_ROW, np.arange(64))
    head = uploading(WEIGHTS.T, BY_COLUMN, np.arange(64) + 0.5)
    assert diff(base, head).kinds == ["code"]


def test_a_kernel_that_misreads_the_new_layout_is_found_and_reproduced(diff, tmp_path):
    head = uploading(WEIGHTS.T, "w[64 * j + (i == 5 ? 6 : i)]")
    message = diff(uploading(WEIGHTS, BY_ROW), head, "--keep", tmp_path / "kept").one("output")
    assert "element 5 of 'y'" in message["message"] and "(1 of 64" in message["message"]
    (kept,) = (tmp_path / "kept").iterdir()
    assert diff(kept / "base", kept / "head").one("output")["message"] == message["message"]


def test_one_bit_that_agrees_on_unrelated_data_excuses_nothing(diff):
    def side(limit, value):
        x = buffer("x", contents=[value] * 64)
        launched = schedule(launch("k", "y", "x"), buffers=[output("y"), x])
        return [kernel("k", f"y[i] = x[i] < {limit};"), launched]

    message = diff(side(5, 4), side(3, 2)).one("output")["message"]
    assert "both ran from base's 'x', although head uploads other values" in message
