"""Edits of whole operators: every bug is found, and no optimisation is called wrong."""

import re

import edit_cases
import library_edits
import numpy as np
import pytest
import serving_edits
import training_edits
from edits import Edit, Run, Zero, sides

from support.captures import only_on_cpu

pytestmark = only_on_cpu
BATCHES = edit_cases, library_edits, serving_edits, training_edits
BUGS = {name: edit for batch in BATCHES for name, edit in batch.BUGS.items()}
OPTIMISATIONS = {name: edit for batch in BATCHES for name, edit in batch.OPTIMISATIONS.items()}
SOUND_IF_FINITE = (
    edit_cases.SOUND_IF_FINITE | library_edits.SOUND_IF_FINITE | serving_edits.SOUND_IF_FINITE
)
LIMITS = {
    "uniform_can_reach_one": "only one hash in 33 million shows it",
    "sine_intrinsic_for_large_angles": "it errs no more than rounding the angle does",
    "activations_quantised_no_more": "rounding to integers is taken to be meant",
}
QUICK = {
    "tf32_product_in_floats",
    "flash_maximum_starts_at_zero",
    "bf16_rounding_loses_nan",
    "clamp_lost_with_the_new_layout",
    "nan_to_zero_leaves_infinity",
    "scan_in_two_launches",
    "sparse_rows_by_warps",
}
HARMLESS = {"source", "code", "resources", "schedule"}
SIZES = pytest.mark.parametrize("quick", [True, pytest.param(False, marks=pytest.mark.full)])


def chosen(edits, quick):
    return {
        name: edit
        for name, edit in edits.items()
        if (name in QUICK) == quick and name not in LIMITS
    }


@SIZES
def test_every_bug_is_found(diff, quick):
    bugs = chosen(BUGS, quick)
    result = diff(*sides(bugs))
    assert not result.all("unclear"), result.stdout
    found = {each["name"] for kind in ("output", "edge", "broken") for each in result.all(kind)}
    assert found == set(bugs)


@SIZES
def test_no_optimisation_is_called_wrong(diff, quick):
    optimisations = chosen(OPTIMISATIONS, quick)
    result = diff(*sides(optimisations))
    assert set(result.kinds) <= HARMLESS, result.stdout
    assert result.report["hard_inputs"]["tried"] == len(optimisations)


@pytest.mark.full
def test_some_differ_only_on_non_finite_inputs(diff):
    edges = diff(*sides(SOUND_IF_FINITE)).all("edge")
    assert [each["inputs"] for each in edges] == ["non-finite"] * len(SOUND_IF_FINITE)
    finite = diff(*sides(SOUND_IF_FINITE), "--skip-inputs=non-finite")
    assert set(finite.kinds) <= HARMLESS, finite.stdout


@pytest.mark.full
def test_fast_math_differs_only_on_denormals(diff):
    captures = sides(library_edits.SOUND_IF_NORMAL)
    assert diff(*captures).one("edge")["inputs"] == "denormals"
    assert set(diff(*captures, "--skip-inputs=denormals").kinds) <= HARMLESS


@pytest.mark.full
@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=pytest.mark.xfail(reason=why, strict=True, raises=AssertionError))
        for name, why in LIMITS.items()
    ],
)
def test_an_edit_beyond_the_stated_limits(diff, name):
    result = diff(*sides({name: (BUGS | OPTIMISATIONS)[name]}))
    assert (set(result.kinds) <= HARMLESS) == (name in OPTIMISATIONS)


def test_truncating_is_named_unless_a_tolerance_is_given(diff):
    captures = sides({"k": BUGS["bf16_truncated"]})
    assert "truncated to bf16, where base rounds" in diff(*captures).one("output")["message"]
    assert not diff(*captures, "--rtol=1e-2").all("output")


def test_a_wrong_factor_within_the_tolerance_of_bf16_is_measured(diff):
    captures = sides({"mean": BUGS["bf16_mean_divided_by_padded_length"]})
    message = diff(*captures).one("output")["message"]
    share = float(re.search(r"'o' are (\S+)% smaller than base's on average", message)[1])
    assert share == pytest.approx(100 * (1 - 250 / 256), abs=0.2)
    assert not diff(*captures, "--rtol=3e-2").all("output")


def test_a_few_integers_may_flip_only_as_rounding_flips_them(diff):
    scale = np.float32(0.0157)
    x = np.float32([k % 199 + 0.5 * (k % 16 == 0) for k in range(2048)]) * scale
    assert 0 < np.sum(np.rint(x / scale) != np.rint(x * (1 / scale))) < 100

    def quantiser(head):
        data = {"o": ("i32", 2048), "x": ("f32", x.tolist()), "c": {"f32": float(scale)}}
        return sides({"k": Edit(Run("o[i] = __float2int_rn(x[i] / c);", 8, 256), head, **data)})

    multiplied = quantiser(("/ c", "* (1 / c)"))
    assert diff(*multiplied).report["results"]["close"] == 1
    assert diff(*multiplied, "--rtol=0", "--atol=0").all("output")
    assert diff(*quantiser((";", " + (i == 99);"))).all("output")


@pytest.mark.parametrize("grid, block", [(4, 32), (1, 128)])
def test_a_list_in_another_order_is_unclear_only_if_atomics_decide_it(diff, grid, block):
    def listed(place, value):
        steps = [Zero("on"), Run(f"int k = atomicAdd(on, 1); o[{place}] = i;", grid, block)]
        edit = Edit(steps, ("] = i", f"] = {value}"), o=("i32", 128), on=("i32", 1))
        return diff(*sides({"k": edit}))

    assert "order in which its threads run" in listed("k", "i ^ 1").one("unclear")["message"]
    assert listed("k", "i & ~1").all("output") and listed("i", "i ^ 1").all("output")


def test_seeded_words_are_the_floats_that_the_kernel_reads(diff):
    assert diff(*sides({"k": BUGS["floats_in_words_cubed"]})).all("output")
