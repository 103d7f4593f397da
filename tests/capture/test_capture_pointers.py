"""Memory that a kernel writes in a roundabout way is an output all the same."""

import pytest

from support.captures import ROOT, only_on_cpu

RELEASED = ROOT / "tests/fixtures/released-pointers"  # its capture is commit 3951fb5's
PROGRAM = (RELEASED / "main.py").read_text()


def test_pointers_that_a_loop_swaps_or_a_function_is_given_are_outputs(project):
    schedules = project.script(PROGRAM).schedules
    outputs = {
        name: [buffer["dtype"] for buffer in schedule["buffers"] if buffer.get("output")]
        for name, schedule in schedules.items()
    }
    assert outputs == {"swapped": ["f32", "f32"], "called": ["f32", "f32"]}


def test_a_change_to_what_only_the_function_writes_is_found(project, diff):
    edited = PROGRAM.replace("1.0; st.global.f32 [p]", "2.0; st.global.f32 [p]")
    result = diff(project.script(PROGRAM).path, project.script(edited).path)
    assert result.one("output")["name"] == "called"


@only_on_cpu
def test_a_released_baseline_that_missed_an_output_gives_a_note_and_no_finding(project, diff):
    result = diff(RELEASED / "capture", project.script(PROGRAM).path)
    assert (result.status, result.kinds) == (0, [])
    assert result.stdout.count("an earlier kreplay recorded base") == 2
    assert "Nothing changed" not in result.stdout


@only_on_cpu
@pytest.mark.parametrize(
    "program, arguments, kind",
    [(PROGRAM, ["more"], "schedule"), (PROGRAM.replace("1.0", "2.0"), [], "code")],
    ids=["argument", "kernel"],
)
def test_a_change_is_still_found_against_that_baseline(project, diff, program, arguments, kind):
    assert kind in diff(RELEASED / "capture", project.script(program, *arguments).path).kinds


def test_a_baseline_that_lacks_a_results_float_type_raises_no_finding(project, diff):
    base, head = project.script(PROGRAM), project.script(PROGRAM)
    records = base.path / "capture.jsonl"
    assert '"dtype":"f32",' in records.read_text()
    records.write_text(records.read_text().replace('"dtype":"f32",', ""))
    assert diff(base.path, head.path).kinds == []
