"""The project that the manual's examples are about, with every file that they name.

On `my-branch`, each kind of kernel gives other results than on `main`, and the benchmark is slower.
An example that names a new file needs it here.
"""

import json
import os
import re
import shutil
import sys

from fake_github import REPOSITORY, TOKEN, FakeGitHub
from pages import pieces
from runner import Job

from support import builds, captures
from support.captures import KREPLAY, ROOT
from support.recorder import environment

FORMULAS = {"main": "x[i] + 1", "my-branch": "x[i] * 2"}
MICROSECONDS = {"main": 10, "my-branch": 20}
PYTHON = f"#!/bin/sh\n''''exec {sys.executable} \"$0\" \"$@\" # '''\n"

INCLUDE = '#include "formula.cuh"\n'
TEST = """
import pytest

def test_scale():
    try:
        from client import apply, download, kernel, upload
    except OSError:
        pytest.skip("no driver")
    download(apply(kernel("y[i] = FORMULA;"), upload()))
"""
TINYGRAD_TEST = """
from tinygrad import Tensor

def test_product():
    (Tensor.empty(64) * Tensor.empty(64)).realize()
"""
GENERATE = """
import json, sys, types

def generate(template):
    source = template.replace("@", "FORMULA")
    return types.SimpleNamespace(source=source, grid=[2], block=[32])
"""
EXPORT = """
import os, shutil, sys
os.mkdir(sys.argv[1])
shutil.copy("exported.jsonl", sys.argv[1])
"""
BENCH = """#!/bin/sh
mkdir -p out && cp times.json "${2#--benchmark_out=}"
"""
NVFUSER = """#!/bin/sh
echo '__global__ void k(float *y, float *x, int i) { y[i] = FORMULA; }' >__tmp_k.cu
"""
# Runs the command here, with each mount's path in the container turned back into the host's.
DOCKER = """
import os, sys
words, mounts = sys.argv[2:], {}
while words[0].startswith("-"):
    option, value, *words = words
    if option == "-v":
        mounts[value.split(":")[1]] = value.split(":")[0]
    else:
        assert option == "-w"
        os.chdir(mounts[value])
os.execv(mounts[words[1]], words[1:])
"""
# The tests' own environment has the packages that the sample needs.
PIP = '#!/bin/sh\n[ "$1" = install ]'
PROGRAMS = {"docker": PYTHON + DOCKER, "gh": f"#!/bin/sh\necho {TOKEN}", "pip": PIP}


def records(branch):
    template = captures.source("NAME", "float *y, const float *x", "y[i] = @;")
    made = captures.kernel("NAME", f"y[i] = {FORMULAS[branch]};", input=template)
    return [made, captures.schedule(captures.launch("NAME", "y", "x"), name="NAME")]


def times(branch):
    row = {"name": "gemm", "run_name": "gemm", "run_type": "iteration", "time_unit": "us"}
    return json.dumps({"context": {}, "benchmarks": [row | {"real_time": MICROSECONDS[branch]}]})


def tracked(branch):
    (protocol,) = pieces("python", "for line in sys.stdin")
    files = {
        "pytest.ini": "[pytest]\ntestpaths = tests\n",
        "tests/test_ops.py": TEST,
        "test/test_tinygrad.py": TINYGRAD_TEST,
        "generate.py": GENERATE + protocol.text,
        "export_kernels.py": EXPORT,
        "exported.jsonl": captures.jsonl(records(branch)),
        "bench": BENCH,
        "times.json": times(branch),
        "out/times.json": times(branch),
        "bin/test_nvfuser": NVFUSER,
        "tests.txt": "Fusion.Add\n",
        "kernels/include/formula.cuh": "#define VALUE FORMULA\n",
        "kernels/k.cu": captures.source("k", "float *y, float *x", "y[i] = VALUE;", INCLUDE),
    }
    return {name: text.replace("FORMULA", FORMULAS[branch]) for name, text in files.items()}


OLD, NEW = ({"kernels.jsonl": records(branch)} for branch in FORMULAS)
CAPTURES = {"base": OLD, "BASE": OLD, "CAPTURE": OLD, "head": NEW, "HEAD": NEW, "out/capture": NEW}


def write_programs(folder, files):
    captures.write(folder, files)
    for name in files:
        (folder / name).chmod(0o755)


class SampleProject:
    """`env` is a developer's, and `job.env` a runner's. Either leads to the loopback GitHub."""

    def __init__(self, folder):
        self.github = FakeGitHub()
        self.job = Job(self.github, folder)
        self.root = self.job.workspace
        write_programs(folder / "bin", PROGRAMS)
        (folder / "bin" / "kreplay").symlink_to(KREPLAY)
        path = [str(folder / "bin"), os.path.dirname(sys.executable), os.environ["PATH"]]
        env = environment(PATH=":".join(path), KREPLAY=KREPLAY, TMPDIR=str(folder / "tmp"))
        self.env = {name: env[name] for name in env if not re.match("GITHUB_|GH_|CI$", name)}
        self.env |= {"GITHUB_API_URL": self.github.api.url, "CACHEDB": str(folder / "cache.db")}
        self.job.env |= self.env
        self.job.git("init", "-q", "-b", "main")

    def add_branches(self):
        self.job.git("remote", "add", "origin", f"{self.github.api.url}/{REPOSITORY}.git")
        for branch in FORMULAS:
            self.job.git("checkout", "-q", "-B", branch)
            write_programs(self.root, tracked(branch))
            kernel = captures.source("k", "float *y, const float *x", f"y[i] = {FORMULAS[branch]};")
            captures.write(self.root, {"build/libkernels.so": builds.library(kernel)})
            self.job.git("add", ".")
            self.job.git("commit", "-q", "-m", branch)
        self.switch("my-branch")

    def switch(self, branch):
        """Leaves a fresh checkout."""
        self.job.git("checkout", "-q", "--force", branch)
        self.job.git("clean", "-q", "-d", "--force")
        (self.root / "examples").symlink_to(ROOT / "examples")

    def add_captures(self, but=()):
        """What earlier commands would have left."""
        for name, capture in CAPTURES.items():
            if name not in but:
                captures.write(self.root / name, capture)
        captures.write(self.root, {"old.json": times("main"), "new.json": times("my-branch")})
        shutil.copy(ROOT / "tests/fixtures/v1/report.json", self.root)
