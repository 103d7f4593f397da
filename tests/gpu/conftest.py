import os
import subprocess
from pathlib import Path

import pytest

from support.captures import ROOT
from support.cuda import CPU_DEVICE

# On a GPU these count the host's seconds, of which a busy machine would leave too few.
AMPLE = "--timing-budget", "120", "--edge-budget", "600"


@pytest.fixture(scope="session")
def driver_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("driver")
    source = Path(__file__).with_name("scripted_driver.c")
    options = ["-shared", "-fPIC", "-Wall", "-Wextra", "-Werror", "-D_GNU_SOURCE", f"-I{ROOT}/src"]
    subprocess.run(
        ["cc", *options, source, "-o", folder / "libcuda.so.1", "-ldl", "-lm"], check=True
    )
    return folder


class ScriptedGpu:
    def __init__(self, diff, driver_folder, log):
        self._diff, self._folder, self._log = diff, driver_folder, log

    def environment(self, **script):
        self._log.write_text("")
        return {
            "LD_LIBRARY_PATH": str(self._folder),
            "CUDA_SCRIPT": " ".join(f"{name}={value}" for name, value in script.items()),
            "CUDA_SCRIPT_CPU": str(CPU_DEVICE),
            "CUDA_SCRIPT_LOG": str(self._log),
        }

    def diff(self, base, head, *options, env=None, **script):
        env = self.environment(**script) | (env or {})
        return self._diff(base, head, "--device", "auto", *AMPLE, *options, env=env)

    def calls(self):
        """(ordinal, what) for each notable call of the last run."""
        return [tuple(line.split(" ", 1)) for line in self._log.read_text().splitlines()]


@pytest.fixture
def gpu(diff, driver_folder, tmp_path, monkeypatch):
    """`kreplay diff` against the driver in scripted_driver.c."""
    if os.path.exists("/dev/nvidiactl"):
        pytest.skip("the scripted driver is for machines without a GPU")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    return ScriptedGpu(diff, driver_folder, tmp_path / "driver.log")
