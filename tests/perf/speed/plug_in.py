"""What the PyTorch plug-in adds to the start of a program.

It is timed inside the process, since the import of PyTorch varies by more than the plug-in takes.
"""

import os
import re
import statistics
from collections.abc import Iterator
from pathlib import Path

from .measure import measure
from .rows import KREPLAY, Bench, Figure, Row, Skipped, at_most

PROGRAM = """
import time
import torch
imported = time.process_time()
import kreplay_torch
kreplay_torch.install()
assert torch.ones(2, device="cuda").sum().item() == 2
print("seconds", imported, time.process_time() - imported)
"""


def start_up(bench: Bench) -> Iterator[Figure]:
    python = Path(os.environ.get("KREPLAY_TORCH_VENV", "")) / "bin" / "python"
    if not python.exists():
        raise Skipped("KREPLAY_TORCH_VENV names no environment with PyTorch")
    command = [KREPLAY, "capture", "--device=cpu", "--replace", "-o", "head", "--", python]
    settings = {"TORCH_DEVICE_BACKEND_AUTOLOAD": "0", "TORCH_DISABLE_NATIVE_JIT": "1"}
    runs = [measure([*command, "-c", PROGRAM], settings, bench.folder) for _ in range(bench.rounds)]
    times = [re.findall(r"seconds (\S+) (\S+)", run.output)[0] for run in runs]
    imported, added = (statistics.median(map(float, column)) for column in zip(*times, strict=True))
    work = f"the plug-in and its first operators, {added:.2f} CPU s"
    yield Figure(work, "one second", added, at_most(1))
    yield Figure(work, f"importing PyTorch, {imported:.2f} CPU s", added / imported, None)


ROWS: dict[str, Row] = {"torch-start": start_up}
