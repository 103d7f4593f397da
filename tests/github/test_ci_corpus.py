"""Real captures through `kreplay ci`, compiled and launched."""

import pytest
from api_description import SHARED

pytestmark = pytest.mark.full


def pair(github, name):
    folder = SHARED / "corpus" / name
    if not folder.exists():
        pytest.skip("the corpus is absent")
    github.add_run(folder / "base.jsonl")
    return folder / "head.jsonl"


def test_a_refactor_passes(github, job):
    step = job.ci(pair(github, "refactor"))
    assert step.result == (0, "pass"), step
    assert step.outputs["findings"] == "0"


@pytest.mark.parametrize(
    "name, totals",
    [
        ("lidx", ["177 source"]),
        ("codegen", ["24 source", "9 code"]),
        ("preamble", ["195 source", "7 code"]),
        ("schedule", ["6 schedule"]),
    ],
)
def test_a_change_fails_until_its_author_opts_in(github, job, name, totals):
    head = pair(github, name)
    step = job.ci(head)
    assert step.result == (1, "fail"), step
    errors = step.annotations("error")
    assert 1 < len(errors) <= 10
    assert all(total in errors[0].message for total in totals)

    job.pull_request("Change the kernels [run_process_replay]")
    step = job.ci(head)
    assert step.result == (0, "accepted"), step
    assert not step.annotations("error")
    assert all(total in step.text("warning") for total in totals)
