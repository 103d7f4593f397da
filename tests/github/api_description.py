"""Holds the loopback GitHub to GitHub's own OpenAPI description, where that file is present.

Where it is not, test_fake_github.py is skipped by name to say that nothing was checked.
"""

import functools
import json
import re
from pathlib import Path

import jsonschema

SHARED = Path(__file__).resolve().parents[3] / "shared"
DESCRIPTION = SHARED / "github" / "openapi-subset.json"

PLACEHOLDERS = {"string": "", "integer": 0, "number": 0, "boolean": False, "array": []}


@functools.cache
def description():
    def allow_null(node):
        if node.get("nullable") is True:
            if "type" in node:
                node["type"] = [node["type"], "null"]
            if "enum" in node:
                node["enum"].append(None)
            if "oneOf" in node:
                node["oneOf"].append({"type": "null"})
        return node

    return json.loads(DESCRIPTION.read_text(), object_hook=allow_null)


def resolve(node):
    while "$ref" in node:
        target = description()
        for key in node["$ref"].split("/")[1:]:
            target = target[key]
        node = target
    return node


def find_operation(path, method="GET"):
    for template, methods in description()["paths"].items():
        if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", template), path):
            return methods[method.lower()]
    raise AssertionError(f"GitHub has no {method} {path}")


def placeholder(schema):
    schema = resolve(schema)
    if schema.get("nullable"):
        return None
    if "enum" in schema:
        return schema["enum"][0]
    for choice in ("oneOf", "anyOf", "allOf"):
        if choice in schema:
            return placeholder(schema[choice][0])
    return complete({}, schema) if schema["type"] == "object" else PLACEHOLDERS[schema["type"]]


def complete(value, schema):
    """Adds the required fields that a test does not care about; refuses invented ones."""
    schema = resolve(schema)
    if isinstance(value, list):
        return [complete(item, schema["items"]) for item in value]
    if not isinstance(value, dict):
        return value
    fields = schema.get("properties", {})
    assert set(value) <= set(fields), f"GitHub has no field {set(value) - set(fields)}"
    missing = [name for name in schema.get("required", []) if name not in value]
    return {name: placeholder(fields[name]) for name in missing} | {
        name: complete(item, fields[name]) for name, item in value.items()
    }


def checked_reply(path, query, status, body):
    """Checks a request and its successful reply, and returns the reply in full."""
    if not DESCRIPTION.exists():
        return body
    operation = find_operation(path)
    known = {resolve(parameter)["name"] for parameter in operation["parameters"]}
    assert set(query) <= known, f"GET {path} has no parameter {set(query) - known}"
    response = resolve(operation["responses"][str(status)])
    if body is None:
        return None
    schema = response["content"]["application/json"]["schema"]
    body = complete(body, schema)
    root = {"allOf": [schema], "components": description()["components"]}
    jsonschema.Draft4Validator(root).validate(sample(body))
    return body


def check_request(method, path, body):
    if DESCRIPTION.exists():
        schema = find_operation(path, method)["requestBody"]["content"]["application/json"][
            "schema"
        ]
        assert set(body) <= set(schema["properties"])
        jsonschema.Draft4Validator(schema).validate(body)


def sample(value):
    """The first items of each list: one function builds them all, and validation is slow."""
    if isinstance(value, list):
        return [sample(item) for item in value[:3]]
    if isinstance(value, dict):
        return {name: sample(item) for name, item in value.items()}
    return value
