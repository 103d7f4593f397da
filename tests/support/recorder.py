"""Runs `kreplay capture` on small programs, and reads what it wrote."""

import itertools
import json
import os
import shlex
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest

from support import captures
from support.cuda import CPU_DEVICE, toolkit

PROGRAMS = Path(__file__).parent / "programs"
EXAMPLES = captures.ROOT / "examples"
needs_clients = pytest.mark.skipif(
    sys.version_info < (3, 11), reason="tinygrad and cuda.core need Python 3.11"
)


def environment(**extra):
    """Without what this run of pytest would otherwise pass on to the captured program."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    library, includes = toolkit()
    return kept | {
        "PYTHONPATH": str(PROGRAMS),
        "PYTHONDONTWRITEBYTECODE": "1",
        "LD_LIBRARY_PATH": str(library.parent),
        "CLIENT_NVRTC": str(library),
        "CLIENT_INCLUDES": ":".join(map(str, includes)),
        **extra,
    }


def one_launch_command(value):
    """A line of shell that launches one kernel, whatever its environment."""
    program = f"from client import *; download(apply(kernel('y[i] = {value};'), upload()))"
    wanted = ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE", "CLIENT_NVRTC", "CLIENT_INCLUDES")
    settings = [f"{name}={environment()[name]}" for name in wanted]
    return shlex.join(["env", *settings, sys.executable, "-c", program])


def c_compiler_options():
    """To build a program that links NVRTC and the driver."""
    library, includes = toolkit()
    return [*(f"-I{folder}" for folder in includes), str(library), str(CPU_DEVICE)]


@dataclass
class Capture:
    path: Path
    status: int
    stdout: str
    stderr: str

    def records(self, kind):
        lines = [line for file in sorted(self.path.glob("*.jsonl")) for line in file.open()]
        return [record for record in map(json.loads, lines) if record["type"] == kind]

    @property
    def kernels(self):
        return {kernel["name"]: kernel for kernel in self.records("kernel")}

    @property
    def schedules(self):
        return {schedule["name"]: schedule for schedule in self.records("schedule")}

    @property
    def schedule(self):
        (only,) = self.records("schedule")
        return only

    def data(self, value):
        if isinstance(value, str):
            return value.encode()
        if "hex" in value:
            return bytes.fromhex(value["hex"])
        return (self.path / "blobs" / value["blob"]).read_bytes()

    def steps(self, schedule=None):
        """Each launch, copy and fill as words, with buffers by their names."""
        schedule = schedule or self.schedule
        kernels = {kernel["id"]: kernel["name"] for kernel in self.records("kernel")}
        names = {buffer["id"]: buffer.get("name", "temporary") for buffer in schedule["buffers"]}

        def word(arg):
            if "buffer" not in arg:
                return "struct" if "bytes" in arg else str(*arg.values())
            return names[arg["buffer"]] + (f"+{arg['offset']}" if "offset" in arg else "")

        def words(step):
            if "kernel" in step:
                return [kernels[step["kernel"]], *map(word, step["args"])]
            return [step["op"], word(step["to"]), word(step.get("from") or step["value"])]

        return [" ".join(words(step)) for step in schedule["launches"]]

    def files(self):
        return {
            str(file.relative_to(self.path)): file.read_bytes()
            for file in self.path.rglob("*")
            if file.is_file()
        }


class Project:
    def __init__(self, root):
        self.root = root
        self.scratch = root.with_name(root.name + " tmp")
        self.numbers = itertools.count()
        (root / ".git").mkdir(parents=True)
        self.scratch.mkdir()

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))
        return path

    def capture(self, *command, options=(), status=0, output=None, cwd=".", **env):
        path = output or self.root / f"capture-{next(self.numbers)}"
        done = subprocess.run(
            [captures.KREPLAY, "capture", f"--device={captures.DEVICE}", "-o", path, *options]
            + ["--", *command],
            cwd=self.root / cwd,
            env=environment(TMPDIR=str(self.scratch), **env),
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert done.returncode == status, done.stdout + done.stderr
        assert not list(self.scratch.glob("kreplay-*"))
        return Capture(path, done.returncode, done.stdout, done.stderr)

    def script(self, text, *arguments, **settings):
        """Captures Python that has all of client.py's names."""
        self.write("main.py", "from client import *\n" + textwrap.dedent(text))
        return self.capture(sys.executable, "main.py", *arguments, **settings)

    def pytest(self, *arguments, **settings):
        command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments]
        return self.capture(*command, **settings)

    def build(self, name, text, *options):
        source = self.write(name + ".c", text)
        command = ["cc", source, "-o", self.root / name, *options]
        subprocess.run(command, check=True, env=environment())
        return self.root / name
