"""The recipe for containers, with a mount namespace in the place of Docker's engine."""

import os
import shlex
import subprocess
import sys

import pytest
import yaml

from support.captures import KREPLAY
from support.recorder import EXAMPLES, Capture, environment

TEST = """\
from client import *

def test_it():
    image = compiled(source("y[i] = A;", prelude='#include "a.h"'), "-I" + os.getcwd() + "/lib")
    apply(load(image), upload())
"""


def test_paths_inside_a_container_map_back_to_the_repository(project, tmp_path):
    unshare = ["unshare", "--mount"] + (["--map-root-user"] if os.geteuid() else [])
    if subprocess.run([*unshare, "true"], capture_output=True).returncode:
        pytest.skip("needs root or unprivileged user namespaces")
    project.write("tests/test_it.py", TEST)
    project.write("lib/a.h", "#define A 1")
    steps = yaml.safe_load((EXAMPLES / "docker/workflow.yml").read_text())["jobs"]["replay"][
        "steps"
    ]
    (command,) = (step["run"] for step in steps if "/kreplay capture" in step.get("run", ""))
    inside = command.split("/kreplay capture")[1].replace("pytest", f"{sys.executable} -m pytest")
    mounted = tmp_path / "src"
    mounted.mkdir()
    script = (
        f'mount --bind . "$0" && cd "$0" && {shlex.quote(KREPLAY)} capture --device cpu {inside}'
    )
    subprocess.run(
        [*unshare, "sh", "-c", script, mounted], cwd=project.root, env=environment(), check=True
    )

    contained = Capture(project.root / "capture", 0, "", "")
    assert contained.schedule["origin"] == {"file": "tests/test_it.py", "line": 3}
    assert contained.kernels["k"]["files"] == {"lib/a.h": "#define A 1"}
    assert contained.files() == project.pytest("tests/").files()
