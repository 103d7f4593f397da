"""Each hazard of a library's kind is `broken`, and no correct kernel raises anything."""

import re

import pytest
from hazard_cases import records
from library_hazard_cases import CORRECT, FAULTS

from support.captures import only_on_cpu

pytestmark = [only_on_cpu, pytest.mark.full]

# The manual's section on checks gives each of these as a limit.
LIMITS = {"half_of_an_integer_vector_is_unwritten": "it looks like the padding of a struct"}


def cases(names):
    limit = {name: pytest.mark.xfail(reason=why, strict=True) for name, why in LIMITS.items()}
    return [pytest.param(name, marks=limit.get(name, ())) for name in names]


@pytest.mark.parametrize("name", cases(FAULTS))
def test_a_new_hazard_is_broken(diff, name):
    words, body = FAULTS[name]
    result = diff(records(name, body), records(name, body, wrong=True))
    assert "broken" in result.kinds and not result.report["notes"], result.stdout
    assert re.search(words, result.one("broken")["message"]), result.stdout


@pytest.mark.parametrize("name", cases(CORRECT))
def test_correct_code_raises_nothing(diff, name):
    capture = records(name, CORRECT[name])
    result = diff(capture, capture, "--launch", "all")
    assert (result.kinds, result.report["notes"]) == ([], []), result.stdout
    assert result.report["schedules"]["judged"] == 1
