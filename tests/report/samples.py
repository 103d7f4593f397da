"""Captures for the reports' tests."""

import json

from support.captures import buffer, kernel, launch, output, schedule
from support.schema import check_schema


def groups(result):
    """The kind of each group, and the names in it."""
    check_schema(result.report)
    findings = result.report["findings"]
    return [
        (group["kind"], sorted(findings[index]["name"] for index in group["findings"]))
        for group in result.report["groups"]
    ]


def kernels(bodies, **fields):
    """A schedule of one kernel for each item of {name: body}."""
    records = []
    for name, body in bodies.items():
        records.append(kernel(name, body, **fields))
        records.append(schedule(launch(name, "y", "x"), name=f"test_{name}", buffers=[output("y")]))
    return records


def texts(bodies, **fields):
    """The same in a language that is compared as text, so that nothing is compiled."""
    return kernels(bodies, language="metal", **fields)


def resized(body, block):
    steps = launch("k", "y", "x", grid=64 // block, block=block)
    return [kernel("k", body), schedule(steps, buffers=[output("y")])]


def chain(*steps):
    """Each step is (kernel's name, body, the buffer that it writes, the one that it reads)."""
    launches = [launch(name, to, source) for name, _, to, source in steps]
    inputs = [output("out"), buffer("in", name="in")]
    return [*(kernel(*step[:2]) for step in steps), schedule(*launches, buffers=inputs)]


APART = chain(
    ("twice", "y[i] = x[i] * 2;", "a", "in"),
    ("plus", "y[i] = x[i] + 1;", "b", "a"),
    ("root", "y[i] = sqrtf(fabsf(x[i]));", "out", "b"),
)
FUSED = chain(
    ("both", "y[i] = x[i] * 2 + 1;", "b", "in"),
    ("root", "y[i] = sqrtf(fabsf(x[i]));", "out", "b"),
)


def benchmarks(**samples):
    results = [{"command": name, "times": times} for name, times in samples.items()]
    for result in results:
        result |= {"mean": sum(result["times"]) / len(result["times"]), "exit_codes": [0]}
    return {"benchmarks/b.json": json.dumps({"results": results})}
