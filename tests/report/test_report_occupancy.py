import os
import subprocess
from pathlib import Path

import pytest
from samples import kernels

from support.captures import ROOT


def test_occupancy_agrees_with_nvidias_calculator(tmp_path):
    toolkit = Path(os.environ.get("KREPLAY_NVRTC") or "/usr/local/cuda")
    header = next(toolkit.resolve().glob("**/cuda_occupancy.h"), None)
    if not header:
        pytest.skip("cuda_occupancy.h is not installed")
    sources = Path(__file__).with_name("occupancy_oracle.c"), ROOT / "src/binary/occupancy.c"
    folders = "-D_GNU_SOURCE", f"-I{ROOT / 'src'}", "-isystem", header.parent
    subprocess.run(["cc", *folders, *sources, "-o", tmp_path / "oracle"], check=True)
    *disagreements, tried = subprocess.check_output(tmp_path / "oracle", text=True).splitlines()
    assert disagreements[:5] == [] and int(tried) >= 100_000


@pytest.mark.parametrize(("arch", "floats", "blocks"), [("sm_80", 10240, 4), ("sm_90", 11392, 5)])
def test_the_drivers_kibibyte_of_shared_memory_is_counted_once(diff, arch, floats, blocks):
    """With 1 KiB each, so many tiles fit in 164 and 228 KiB; with 2 KiB each they do not."""
    tile = f"__shared__ float s[{floats}]; s[i] = x[i]; __syncthreads(); y[i] = s[63 - i];"
    sides = (kernels({"k": body}, arch=arch) for body in ("y[i] = 1;", tile))
    assert diff(*sides, "--launch", "none").one("code")["occupancy"]["head"] == blocks / 64
