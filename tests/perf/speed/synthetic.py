"""Seeded captures of any size, shaped like a tensor compiler's.

A source is about 1.1 KB, a schedule has one to three launches, and a sixth of the launches use a
kernel again. Kernel ids go by order of first use, and each kernel stands before its schedule.
"""

import json
import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Record = dict[str, Any]

PREAMBLE = """\
typedef unsigned int uint;
#define INFINITY (__int_as_float(0x7f800000))
#define NAN (__int_as_float(0x7fffffff))
"""


@dataclass(frozen=True)
class Kernel:
    name: str
    source: str
    inputs: int


@dataclass(frozen=True)
class Schedule:
    name: str
    kernels: list[Kernel]  # each reads what the one before it wrote


def make_kernel(number: int) -> Kernel:
    """Its source differs from that of every other number."""
    choose = random.Random(number)
    name = f"{choose.choice('Er')}_{choose.randrange(2, 64)}_{choose.randrange(2, 64)}_4"
    inputs, values = choose.randint(1, 3), choose.randint(4, 12)
    parameters = ", ".join(f"float* data{i}" for i in range(inputs + 1))
    lines = [
        f'extern "C" __global__ void __launch_bounds__(64) {name}({parameters}) {{',
        "  int gidx0 = blockIdx.x; /* 4 */",
        "  int lidx0 = threadIdx.x; /* 64 */",
        "  int alu0 = (lidx0+(gidx0<<6));",
        f"  float acc0 = {number}.0f;",
    ]
    for i in range(values):
        offset, sign = choose.randrange(768), choose.choice("+-*")
        lines.append(f"  float val{i} = (*(data{1 + i % inputs}+(alu0+{offset})));")
        lines.append(f"  float acc{i + 1} = ((acc{i}{sign}val{i})*{choose.random():.9f}f);")
    lines += [f"  *(data0+alu0) = acc{values};", "}"]
    return Kernel(name, PREAMBLE + "\n".join(lines), inputs)


def edited(kernel: Kernel) -> Kernel:
    return Kernel(kernel.name, kernel.source.replace("(gidx0<<6)", "(gidx0*32)"), kernel.inputs)


def make_suite(kernel_count: int) -> list[Schedule]:
    choose = random.Random(0)
    kernels: list[Kernel] = []
    suite: list[Schedule] = []
    while len(kernels) < kernel_count:
        launched = []
        for _ in range(choose.choice((1, 1, 2, 2, 3))):
            if kernels and (choose.randrange(6) == 0 or len(kernels) == kernel_count):
                launched.append(choose.choice(kernels))
            else:
                kernels.append(make_kernel(len(kernels)))
                launched.append(kernels[-1])
        suite.append(Schedule(f"tests/test_ops.py::test_op[{len(suite)}]", launched))
    return suite


def schedule_record(schedule: Schedule, ids: dict[Kernel, str]) -> Record:
    launches = []
    for index, kernel in enumerate(schedule.kernels):
        used = [index + 2, index + 1, 0, 1][: kernel.inputs + 1]
        arguments = [{"buffer": f"b{buffer}"} for buffer in used]
        launches.append(
            {"kernel": ids[kernel], "grid": [4, 1, 1], "block": [64, 1, 1], "args": arguments}
        )
    buffers = [{"id": f"b{i}", "size": 4096, "dtype": "f32"} for i in range(len(launches) + 2)]
    return {"type": "schedule", "name": schedule.name, "buffers": buffers, "launches": launches}


def records(suite: Iterable[Schedule], language: str = "cuda") -> Iterator[Record]:
    ids: dict[Kernel, str] = {}
    for schedule in suite:
        for kernel in schedule.kernels:
            if kernel not in ids:
                ids[kernel] = f"k{len(ids)}"
                yield {
                    "type": "kernel",
                    "id": ids[kernel],
                    "name": kernel.name,
                    "language": language,
                    "arch": "sm_80",
                    "options": [],
                    "source": kernel.source,
                }
        yield schedule_record(schedule, ids)


def write(path: Path, body: Iterable[Record]) -> Path:
    """The header names a commit of the file's own."""
    commit = random.Random(path.name).randbytes(20).hex()
    with path.open("w") as file:
        print(json.dumps({"type": "capture", "version": 1, "commit": commit}), file=file)
        for record in body:
            print(json.dumps(record, separators=(",", ":")), file=file)
    return path
