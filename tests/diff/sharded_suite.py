"""A capture with enough kinds of change to give every shard some."""

import json

from support.captures import kernel, launch, schedule


def suite(changed):
    """Every kind of finding, with kernels that several schedules share."""
    step = 2 if changed else 1
    records = [
        kernel("shared", f"y[i] = x[i] * {step + 1};"),
        kernel("same"),
        kernel("renamed", "int j = i; y[j] = x[j];" if changed else "y[i] = x[i];"),
        kernel("breaks", "y[i] = nothing;" if changed else "y[i] = 0;"),
        kernel("lone", f"y[i] = {step + 7};"),
        kernel("came" if changed else "went", f"y[i] = x[i / {step + 4}];"),
        kernel("metal", f"y[i] = {step};", language="metal"),
        # The first schedule of "shared" cannot run, so another shard counts its cost.
        schedule(launch("shared", "y", "x"), launch("metal", "z", "y"), name="a"),
        schedule(launch("same", "y", "x", grid=step), name="grid"),
        schedule(launch("same", "y", "x"), name="new" if changed else "old"),
        schedule(launch("breaks", "y", "x"), name="breaks"),
    ]
    for n in range(4):
        records.append(schedule(launch("shared", "y", "x"), name=f"shared{n}"))
        records.append(schedule(launch("renamed", "y", "x"), name=f"renamed{n}"))
    times = [{"name": "gemm", "unit": "ms", "value": 10 * step}]
    return {"a.jsonl": records, "benchmarks/times.json": json.dumps(times)}
