"""`make gpu-test` on a machine whose Python is not the builder's."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from support.captures import KREPLAY, ROOT
from support.cuda import BUILD

VERSION = sysconfig.get_python_version()


@pytest.fixture
def gpu_test(gpu, tmp_path):
    """Runs the script with `python` as python3, beside a kit that is for another version."""
    build = tmp_path / "build"
    (build / "gpu-kit/3.9").mkdir(parents=True)
    (build / "gpu-kit/3.9/numpy-2.0.2-cp39-cp39-manylinux2014_x86_64.whl").touch()
    shutil.copy(KREPLAY, build / "kreplay")
    (build / "parts").symlink_to(BUILD / "parts")

    def run(python):
        env = os.environ | gpu.environment() | {"KREPLAY_VENV": str(tmp_path / "none")}
        env["PATH"] = f"{Path(python).parent}:{env['PATH']}"
        command = [ROOT / "scripts/gpu-test.sh", build / "kreplay", "--collect-only"]
        return subprocess.run(command, env=env, capture_output=True, text=True)

    return run


@pytest.fixture
def bare_python(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    return tmp_path / "bare/bin/python3"


@pytest.mark.full
def test_the_machines_own_packages_serve(gpu_test):
    done = gpu_test(sys.executable)
    assert done.returncode == 0 and "test_hardware.py" in done.stdout, done.stdout + done.stderr


def test_a_kit_for_another_python_is_named(gpu_test, bare_python):
    done = gpu_test(bare_python)
    assert done.returncode == 2 and f"make gpu-kit GPU_PYTHON={VERSION}" in done.stderr
