"""What nvcc really made: released wheels, and the example's CMake project."""

import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from perf.speed.wheels import DEPS, wheel
from support import captures

pytestmark = pytest.mark.full
NO_NVRTC = {"KREPLAY_NVRTC": "/nonexistent/libnvrtc.so"}


def test_two_releases_of_bitsandbytes(diff):
    """The counts are those of cuobjdump's SASS, normalised."""
    result = diff(wheel("bitsandbytes", "0.48.1"), wheel("bitsandbytes", "0.49.0"), env=NO_NVRTC)
    assert Counter((f["kind"], f["template"]) for f in result.report["findings"]) == {
        ("resources", "kQuantizeBlockwise"): 2,
        ("code", "kQuantizeBlockwise"): 66,
        ("code", "kDequantizeBlockwise"): 6,
        ("removed", "gemm_device"): 14,
        ("removed", "kgemm_4bit_inference"): 4,
        ("removed", "kgetRowStats"): 2,
    }
    archs = [f"sm_{number}" for number in (60, 70, 75, 80, 86, 89, 90, 100, 120)]
    assert all(finding["archs"] == archs for finding in result.all("code") + result.all("removed"))
    assert all(f["occupancy"] == {"base": 1, "head": 0.75} for f in result.all("resources"))
    assert len(result.stdout.splitlines()) <= 40
    assert "ROCm code" in result.stdout


@pytest.mark.skipif(not shutil.which("nvcc"), reason="nvcc is not installed")
def test_the_example_project(tmp_path):
    project = shutil.copytree(captures.ROOT / "examples/cmake-library", tmp_path / "project")
    subprocess.run("cmake -B build && cmake --build build", shell=True, cwd=project, check=True)
    shutil.copytree(project / "build", project / "base")
    source = (project / "filters.cu").read_text()
    (project / "filters.cu").write_text(source.replace("+ taps[2]", "- taps[2]"))
    subprocess.run(["cmake", "--build", "build"], cwd=project, check=True)
    script = captures.ROOT / "scripts/nvdisasm.sh"
    tools = subprocess.check_output([script, DEPS], text=True).strip()
    plain = captures.run(project, "diff", "base", "build", env=NO_NVRTC).one("code")
    path = {"PATH": f"{Path(tools).parent}:{os.environ['PATH']}"}
    finding = captures.run(project, "diff", "base", "build", env=NO_NVRTC | path).one("code")
    assert (finding["name"], finding["archs"]) == ("smooth", ["sm_80", "sm_90"])
    assert finding["origin"] == {"file": "filters.cu", "line": 7}
    assert "FFMA" in finding["detail"] and finding["message"] == plain["message"]
