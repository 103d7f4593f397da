"""Writes an edit of some kernels as the two captures of a pull request.

Data is named in keywords: a buffer is (dtype, count or recorded values), a scalar {dtype: value}.
Buffers whose names start with `o` are outputs, those with `tmp` temporaries, the rest constant.
A kernel takes the data that its body names.
"""

import re
import struct
from dataclasses import dataclass, replace

from support.captures import buffer, kernel, launch, schedule

CTYPES = {"f16": "half", "bf16": "__nv_bfloat16", "f32": "float", "f64": "double", "bool": "bool"}
CTYPES |= {"i8": "signed char", "u8": "unsigned char", "i16": "short", "u16": "unsigned short"}
CTYPES |= {"i32": "int", "u32": "unsigned", "i64": "long long", "u64": "unsigned long long"}
CODES = {"f16": "e", "f32": "f", "f64": "d", "i32": "i", "u32": "I", "i64": "q", "u8": "B"}
CODES |= {"bool": "?", "i8": "b"}
HEADERS = {"half": "#include <cuda_fp16.h>\n", "bfloat16": "#include <cuda_bf16.h>\n"}
HEADERS |= {"wmma": "#include <mma.h>\n", "fp8": "#include <cuda_fp8.h>\n"}
PRELUDE = """#define INF __int_as_float(0x7f800000)
#define FOR(j, n) for (int j = 0; j < (n); j++)
#define WARP(v, op) for (int d = 16; d; d /= 2) { auto u = __shfl_xor_sync(~0u, v, d); v = op; }
#define t ((int)threadIdx.x)
#define b ((int)blockIdx.x)
"""


@dataclass
class Run:
    body: str
    grid: int = 2
    block: int = 32
    options: tuple = ()


@dataclass
class Zero:
    buffer: str


def as_steps(code):
    return [Run(s) if isinstance(s, str) else s for s in (code if type(code) is list else [code])]


def edited(steps, old, new):
    assert any(old in step.body for step in steps if isinstance(step, Run)), old
    return [replace(s, body=s.body.replace(old, new)) if isinstance(s, Run) else s for s in steps]


def as_buffer(id, dtype, values):
    fields = {"name": id, "output": id.startswith("o")}
    if isinstance(values, int):
        return buffer(id, dtype, values, **fields)
    contents = struct.pack(f"<{len(values)}{CODES[dtype]}", *values).hex()
    return buffer(id, dtype, len(values), contents=contents, **fields)


def parameter(id, value):
    if isinstance(value, dict):
        return f"{CTYPES[next(iter(value))]} {id}"
    return f"{'' if id.startswith(('o', 'tmp')) else 'const '}{CTYPES[value[0]]} *{id}"


def records(name, steps, data):
    kernels, launches, used = {}, [], set()
    for step in steps:
        if isinstance(step, Zero):
            launches.append({"op": "fill", "to": {"buffer": step.buffer}, "value": {"u8": 0}})
            used.add(step.buffer)
            continue
        mine = {id: v for id, v in data.items() if re.search(rf"(?<!\.)\b{id}\b", step.body)}
        params = ", ".join(parameter(*each) for each in mine.items())
        prelude = "".join(text for word, text in HEADERS.items() if word in params + step.body)
        new = kernel(f"{name}_{len(kernels)}", step.body, params, prelude + PRELUDE)
        record = kernels.setdefault(step.body, new | {"options": list(step.options)})
        args = [value if isinstance(value, dict) else id for id, value in mine.items()]
        launches.append(launch(record["id"], *args, grid=step.grid, block=step.block))
        used |= set(mine)
    buffers = [as_buffer(id, *v) for id, v in data.items() if id in used and type(v) is tuple]
    return [*kernels.values(), schedule(*launches, name=name, buffers=buffers)]


class Edit:
    """`head` is (old, new) to replace in base, or its own steps: a body, a Run, or a list."""

    def __init__(self, base, head, head_data=None, **data):
        self.steps = [as_steps(base)]
        self.steps.append(edited(self.steps[0], *head) if type(head) is tuple else as_steps(head))
        self.data = [data, data | (head_data or {})]


def sides(edits):
    return [
        [
            record
            for name, edit in edits.items()
            for record in records(name, edit.steps[side], edit.data[side])
        ]
        for side in (0, 1)
    ]
