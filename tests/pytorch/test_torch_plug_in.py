"""Real PyTorch programs on the CPU device. Importing it takes seconds, so cases share processes."""

import array
import json
import shutil

import pytest
from torch_project import TorchProject, assert_identical

from support.captures import ROOT, only_on_cpu

pytestmark = [pytest.mark.full, only_on_cpu]

SHARED_CASES = ROOT.parent / "shared/cases/clients/test_torch_triton.py"
RANDOM_AND_SPARSE = 30


@pytest.fixture(params=["torch_python", "torch12_python"])
def each_torch(request, tmp_path):
    return TorchProject(tmp_path / "repository", request.getfixturevalue(request.param))


@pytest.fixture
def project(torch_python, tmp_path):
    return TorchProject(tmp_path / "repository", torch_python)


def test_opinfo_samples_match_the_cpu(each_torch):
    verdicts = json.loads(each_torch.python("opinfo.py").stdout.splitlines()[-1])
    others = {name: verdict for name, verdict in verdicts.items() if verdict != "same"}
    assert {name: why for name, why in others.items() if why not in ("random", "sparse")} == {}
    assert len(verdicts) > 650 and len(others) <= RANDOM_AND_SPARSE


def test_built_in_operators_and_triton_kernels_work_together(each_torch, diff):
    first = each_torch.pytest("builtin_cases.py", "triton_cases.py")
    schedules = {name.partition("::")[2]: value for name, value in first.schedules.items()}
    assert all(name.startswith("triton_cases.py") for name in first.schedules)
    for dtype, name in ("bfloat16", "bf16"), ("int16", "i16"):
        schedule = schedules[f"test_one_kernel[{dtype}]"]
        assert [step.split()[:3] for step in first.steps(schedule)] == [
            ["scale", "in0@200", "out0"]
        ]
        assert [buffer["dtype"] for buffer in schedule["buffers"]] == [name, name]

    def last_input(name):
        buffers = [buffer for buffer in schedules[name]["buffers"] if "contents" in buffer]
        return list(array.array("f", first.data(buffers[-1]["contents"])))

    assert last_input("test_an_operator_between_kernels") == [-2 * i for i in range(100)]
    assert last_input("test_running_statistics_are_an_input") == [0.5] * 100
    assert "out-of-bounds write of 4 bytes at offset 396 of a global buffer of 396" in first.stderr

    tests = [name for name in first.schedules if "overrun" not in name]
    again = each_torch.pytest(*reversed(tests), "triton_cases.py::test_an_overrun_is_stopped")
    assert_identical(diff, first, again)

    # Two tests now fail, and one passes although a built-in operator hands on the wrong result.
    source = each_torch.root / "triton_cases.py"
    source.write_text(source.read_text().replace("* 2, mask", "* 3, mask"))
    result = diff(first.path, each_torch.pytest("triton_cases.py", status=1).path)
    assert len(result.all("output")) == 3 and not result.all("schedule"), result.stdout


def test_liger_goes_forward_and_backward(project, diff):
    first = project.pytest("liger_cases.py")
    assert "10 passed" in first.stdout
    tests = [schedule for schedule in first.schedules.values() if "search" not in schedule]
    assert len(tests) == 10
    assert_identical(diff, first, project.pytest("liger_cases.py"))


def test_compiled_functions_and_an_extension_run(project, diff):
    first = project.pytest("compile_cases.py")
    assert "3 passed" in first.stdout
    assert any(name.startswith("triton_") for name in first.kernels)
    (step,) = first.steps(first.schedules["compile_cases.py::test_extension"])
    assert "cube" in step and step.endswith("in0@600 out0 150")
    assert_identical(diff, first, project.pytest("compile_cases.py"))


@pytest.mark.skipif(not SHARED_CASES.exists(), reason="../shared/cases/clients is absent")
def test_the_shared_triton_cases_pass(project, diff):
    shutil.copy(SHARED_CASES, project.root)
    first = project.pytest(SHARED_CASES.name)
    assert "4 passed" in first.stdout
    assert len(first.steps(first.schedules[f"{SHARED_CASES.name}::test_softmax"])) == 1
    assert_identical(diff, first, project.pytest(SHARED_CASES.name))


def test_a_version_that_does_not_fit_gives_one_message(project):
    program = """
import kreplay_torch, torch
del torch._C._set_neg
kreplay_torch.install()
print(torch.ones(2).sum().item())
torch.ones(2, device="cuda")
"""
    capture = project.python("-c", program, status=1, TORCH_DEVICE_BACKEND_AUTOLOAD="0")
    advice = [line for line in capture.stderr.splitlines() if line.startswith("kreplay: PyTorch")]
    assert capture.stdout == "2.0\n" and len(advice) == 1
    assert "cannot use the CPU device, because it lacks torch._C._set_neg" in advice[0]
