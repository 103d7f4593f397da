"""A program that is captured on a GPU keeps NVIDIA's runtime."""

import os
import subprocess

from support.captures import KREPLAY


def test_only_the_cpu_device_brings_a_libcudart(gpu, tmp_path):
    def preloaded(device):
        command = [KREPLAY, "capture", f"--device={device}", "-o", tmp_path / device]
        command += ["--", "sh", "-c", "echo $LD_PRELOAD"]
        return subprocess.check_output(command, env=os.environ | gpu.environment(), text=True)

    assert "cudart.so.12" in preloaded("cpu")
    on_gpu = preloaded("gpu")
    assert "hook" in on_gpu and "cudart" not in on_gpu
