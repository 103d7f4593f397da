"""Captures for the reports' tests, and the check of a report against its schema."""

import json

from jsonschema import Draft202012Validator

from support.captures import ROOT, buffer, kernel, launch, output, schedule

SCHEMA = json.loads((ROOT / "docs" / "report.schema.json").read_text())


def closed(schema):
    """The published schema allows new fields; this one shows those that it does not describe."""
    if not isinstance(schema, dict):
        return schema
    copy = {key: closed(value) for key, value in schema.items()}
    return copy | ({"additionalProperties": False} if "properties" in schema else {})


def check_schema(report):
    Draft202012Validator(closed(SCHEMA)).validate(report)
    grouped = sorted(index for group in report["groups"] for index in group["findings"])
    assert grouped == list(range(len(report["findings"])))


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
