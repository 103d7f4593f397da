"""The check of a JSON report against its published schema."""

import json

from jsonschema import Draft202012Validator

from support.captures import ROOT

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


def fields(value, path=""):
    """Every path in a JSON value, with its type."""
    yield path, "number" if type(value) in (int, float) else type(value).__name__
    children = value.items() if isinstance(value, dict) else []
    for key, child in [("[]", item) for item in value] if isinstance(value, list) else children:
        yield from fields(child, f"{path}.{key}")
