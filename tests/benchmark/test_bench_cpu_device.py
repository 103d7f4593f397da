"""Results of a capture that ran on the CPU device."""

import pytest

from support.recorder import Project

PROGRAM = """
    import json
    apply(kernel(), upload())
    amount = float(sys.argv[1])
    units = {"time": "ms", "rate": "GB/s", "size": "MB"}
    rows = [{"name": name, "value": amount, "unit": unit} for name, unit in units.items()]
    json.dump(rows, open("results.json", "w"))
"""


@pytest.mark.parametrize("options", [[], ["--any-gpu"]])
def test_times_from_the_cpu_device_are_not_compared(gate, tmp_path, options):
    project = Project(tmp_path / "repository")

    def capture(amount):
        path = project.script(PROGRAM, amount, options=["--device=cpu"]).path
        (path / "benchmarks").mkdir()
        (project.root / "results.json").rename(path / "benchmarks/results.json")
        return path

    run = gate.diff(capture("1"), capture("2"), *options)
    assert run.kinds == {"time": "unclear", "rate": "unclear", "size": "slower"}
    assert "ran on the CPU device" in " ".join(run.output.split())
