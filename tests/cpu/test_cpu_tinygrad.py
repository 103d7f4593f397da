"""tinygrad, running on the CPU device as on a GPU, agrees with NumPy."""

import importlib.util
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from support.cuda import CPU_DEVICE, DEVICE_ENVIRONMENT, ROOT, toolkit

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("tinygrad"), reason="no tinygrad")


def run_operations(folder, stride):
    library, includes = toolkit()
    for name, target in {
        "libcuda.so": CPU_DEVICE,
        "libcuda.so.1": CPU_DEVICE,
        "libnvrtc.so": library,
    }.items():
        (folder / name).symlink_to(target)
    environment = os.environ | {
        **DEVICE_ENVIRONMENT,
        "DEV": "CUDA",
        "CCACHE": "0",
        "PARALLEL": "0",
        "ALLOW_TF32": "1",
        "XDG_CACHE_HOME": str(folder),
        "KREPLAY_CPU_ARCH": "sm_89",  # the first with fp8
        "LD_LIBRARY_PATH": f"{folder}:{library.parent}",
        "CUDA_PATH": str(next(i for i in includes if (i / "cuda_fp16.h").exists()).parent),
        "PYTHONPATH": str(ROOT / "tests"),
    }
    script = Path(__file__).with_name("tinygrad_differential.py")
    command = [sys.executable, script, "1", str(stride)]
    result = subprocess.run(command, env=environment, text=True, capture_output=True)
    assert result.returncode == 0, result.stderr
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    failures = [
        f"{x['name']} {x['dtype']}: {x['error']} {x['message']}" for x in lines if x["error"]
    ]
    assert not failures, "\n".join(failures)
    assert all(line["warp_instructions"] for line in lines)
    return lines


def test_a_few_operations(tmp_path):
    assert len(run_operations(tmp_path, 37)) >= 8


@pytest.mark.full
def test_every_operation_in_every_dtype(tmp_path):
    lines = run_operations(tmp_path, 1)
    assert len(lines) >= 300 and len({line["dtype"] for line in lines}) == 15
    assert len({line["dtype"] for line in lines if line["tensor_instructions"]}) == 5
