"""Edits of whole operators: every bug is found, and no optimisation is called wrong."""

import re

import pytest
from edit_cases import BUGS, OPTIMISATIONS, SOUND_IF_FINITE
from edits import sides

from support.captures import only_on_cpu

pytestmark = only_on_cpu
QUICK = {
    "flash_maximum_starts_at_zero",
    "bf16_rounding_loses_nan",
    "clamp_lost_with_the_new_layout",
    "scan_in_two_launches",
    "sparse_rows_by_warps",
}
HARMLESS = {"source", "code", "resources", "schedule"}
SIZES = pytest.mark.parametrize("quick", [True, pytest.param(False, marks=pytest.mark.full)])


def chosen(edits, quick):
    return {name: edit for name, edit in edits.items() if (name in QUICK) == quick}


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


def test_a_wrong_factor_within_the_tolerance_of_bf16_is_measured(diff):
    captures = sides({"mean": BUGS["bf16_mean_divided_by_padded_length"]})
    message = diff(*captures).one("output")["message"]
    share = float(re.search(r"'o' are (\S+)% smaller than base's on average", message)[1])
    assert share == pytest.approx(100 * (1 - 250 / 256), abs=0.2)
    assert not diff(*captures, "--rtol=3e-2").all("output")
