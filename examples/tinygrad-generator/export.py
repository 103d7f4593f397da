#!/usr/bin/env python3
"""Writes what CAPTURE_PROCESS_REPLAY=1 stored in tinygrad's cache as a kreplay capture.

usage: export.py FOLDER

Each kernel gets a schedule of one launch, so its launch sizes and results are compared too.
"""

import dataclasses
import functools
import hashlib
import json
import math
import pickle
import sqlite3
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tinygrad import dtypes, helpers

import generator  # first, as it turns tinygrad's capture off

Json = dict[str, Any]

# Settings that say how tinygrad runs, not what it generates.
NOT_REPLAYED = {
    "CAPTURE_PROCESS_REPLAY",
    "DEBUG",
    "PARALLEL",
    "PROFILE",
    "TRACK_MATCH_STATS",
    "VIZ",
}
# Its default depends on the machine.
ALWAYS_REPLAYED = {"NUM_CPU_THREADS"}

DTYPES = {
    dtypes.bool: "bool",
    dtypes.bfloat16: "bf16",
    **{dtype: f"f{8 * dtype.itemsize}" for dtype in (dtypes.half, dtypes.float, dtypes.double)},
    **{dtype: f"i{8 * dtype.itemsize}" for dtype in dtypes.sints},
    **{dtype: f"u{8 * dtype.itemsize}" for dtype in dtypes.uints},
}


class ExportError(Exception):
    pass


def read_rows() -> Iterator[Any]:
    table = f"process_replay_{helpers.VERSION}"
    try:
        rows = helpers.db_connection().execute(f"SELECT key, val FROM '{table}'")
    except sqlite3.Error as error:
        raise ExportError(
            f"{helpers.CACHEDB}: {error}. Run the tests with CAPTURE_PROCESS_REPLAY=1 first."
        ) from None
    for key, value in rows:
        try:
            function, arguments, keywords, settings, place, program = pickle.loads(value)
        except Exception as error:
            raise ExportError(f"{helpers.CACHEDB}: row {key} cannot be read: {error!r}") from None
        if function != "do_to_program":
            raise ExportError(f"{helpers.CACHEDB}: row {key} is of {function}, which is not known")
        call = dict(zip(("ast", "renderer"), arguments, strict=False), **keywords)
        yield call["ast"], call["renderer"], settings, place, program


def changed_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """Defaults are left out, so that a change to one shows."""
    now = helpers.ContextVar._cache
    return {
        key: setting.value
        for key, setting in sorted(settings.items())
        if key in ALWAYS_REPLAYED
        or (key in now and key not in NOT_REPLAYED and setting.value != now[key].value)
    }


def without_search(ast: Any, program: Any) -> Any:
    """A BEAM search is replayed by its result."""
    if not getattr(ast.arg, "beam", 0):
        return ast
    found = program.src[0].arg.applied_opts
    return ast.replace(arg=dataclasses.replace(ast.arg, beam=0, opts_to_apply=found))


@functools.cache
def find_test(name: str) -> str:
    """tinygrad records only the last part of the path."""
    found = list(Path("test").rglob(name)) if name.endswith(".py") else []
    return str(found[0]) if len(found) == 1 else name


def describe_origin(place: str) -> Json:
    file, _, line = place.rsplit(" ", 1)[0].rpartition(":")
    return {"file": find_test(file), "line": int(line)}


def describe_schedule(program: Any, kernel_id: str, values: dict[str, int]) -> Json:
    buffers: list[Json] = []
    args: list[Json] = []
    signature = program.to_elf().signature
    for name, (_, slot, dtype, shape) in zip(
        generator.parameter_names(program), signature, strict=True
    ):
        if name in values:
            args.append({DTYPES[dtype]: str(values[name])})
            continue
        size, output = math.prod(shape) * dtype.itemsize, slot in program.arg.outs
        buffers.append(
            {"id": name, "name": name, "size": size, "dtype": DTYPES.get(dtype), "output": output}
        )
        args.append({"buffer": name})
    launch = {"kernel": kernel_id, **generator.describe_sizes(program, values), "args": args}
    return {"buffers": buffers, "launches": [launch]}


def records() -> Iterator[Json]:
    yield {"type": "capture", "version": 1, "producer": "tinygrad process replay"}
    seen: dict[str, list[Json]] = {}
    for ast, renderer, settings, place, program in read_rows():
        ast, context = without_search(ast, program), changed_settings(settings)
        question = repr((ast.key, ast.tag, type(renderer), renderer.target, context))
        key = hashlib.sha256(question.encode()).hexdigest()[:12]
        kernel = generator.describe_kernel(program, renderer)
        answers = seen.setdefault(key, [])
        if kernel in answers:
            continue
        kernel_id = f"{key}-{len(answers)}" if answers else key
        answers.append(kernel)
        values = {variable.expr: int(variable.vmax) for variable in program.arg.vars}
        recorded = {
            "pickle": generator.pack(ast, renderer, context),
            "parameters": generator.parameter_names(program),
            "values": values,
        }
        yield {"type": "kernel", "id": kernel_id, **kernel, "input": recorded}
        yield {
            "type": "schedule",
            "name": f"{kernel['name']}/{kernel_id}",
            "origin": describe_origin(place),
            **describe_schedule(program, kernel_id, values),
        }
    if not seen:
        raise ExportError(f"{helpers.CACHEDB}: no kernel was captured")


def main(folder: Path) -> int:
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / ".tinygrad.jsonl"  # hidden, and so no part of the capture, until it is whole
    try:
        with draft.open("w") as file:
            file.writelines(json.dumps(record) + "\n" for record in records())
    except ExportError as error:
        draft.unlink()
        print(f"export.py: {error}", file=sys.stderr)
        return 2
    draft.replace(folder / "tinygrad.jsonl")
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
