"""Triton kernels under a capture on the CPU device, against Triton's own interpreter."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from .measure import measure
from .rows import KREPLAY, Bench, Figure, Row, Skipped, at_least

PROGRAM = Path(__file__).with_name("triton_program.py")


def against_interpreter(bench: Bench) -> Iterator[Figure]:
    python = Path(os.environ.get("KREPLAY_TORCH_VENV", "")) / "bin" / "python"
    if not python.exists():
        raise Skipped("KREPLAY_TORCH_VENV names no environment with PyTorch")
    capture = [KREPLAY, "capture", "--device=cpu", "--replace", "-o", "head", "--"]
    settings = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYTHONSAFEPATH": "1"}
    runs = (
        measure([*capture, python, PROGRAM], settings, bench.folder),
        measure([python, PROGRAM], settings | {"TRITON_INTERPRET": "1"}, bench.folder),
    )
    ours, theirs = (dict(re.findall(r"seconds (\w+) (\S+)", run.output)) for run in runs)
    for name in "add", "softmax", "matmul":
        work, baseline = float(ours[name]), float(theirs[name])
        yield Figure(
            f"Triton's {name}, {work * 1e3:.1f} CPU ms",
            f"TRITON_INTERPRET=1, {baseline * 1e3:.0f} CPU ms",
            baseline / work,
            at_least(15),
        )


ROWS: dict[str, Row] = {"triton": against_interpreter}
