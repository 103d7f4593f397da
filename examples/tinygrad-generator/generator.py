#!/usr/bin/env python3
"""tinygrad's code generator as a kreplay generator: one JSON line in, one JSON line out."""

import base64
import json
import os
import pickle
import sys
import traceback
import zlib
from typing import Any

os.environ["CAPTURE_PROCESS_REPLAY"] = "0"  # tinygrad reads it on import

from tinygrad import codegen  # noqa: E402
from tinygrad.helpers import Context, ContextVar  # noqa: E402
from tinygrad.renderer.cstyle import CUDARenderer  # noqa: E402
from tinygrad.renderer.ptx import PTXRenderer  # noqa: E402
from tinygrad.runtime.support.compiler_cuda import PTXCompiler  # noqa: E402

Json = dict[str, Any]


def pack(ast: Any, renderer: Any, context: dict[str, Any]) -> str:
    return base64.b64encode(zlib.compress(pickle.dumps((ast, renderer, context)))).decode()


def unpack(packed: str) -> Any:
    return pickle.loads(zlib.decompress(base64.b64decode(packed)))


def listing(uops: Any) -> str:
    index = {uop: number for number, uop in enumerate(uops)}
    return "".join(f"{u.op} {u.dtype} {u.arg} {[index.get(s) for s in u.src]}\n" for u in uops)


def describe_kernel(program: Any, renderer: Any) -> Json:
    """The fields of a kernel record. kreplay compiles CUDA and PTX, and compares others as text."""
    linear, source = program.src[1], program.src[2].arg
    language = type(renderer).__name__.removesuffix("Renderer").lower()
    kernel = {"name": program.arg.function_name, "language": language, "source": source}
    if isinstance(renderer, CUDARenderer):
        # kreplay finds CUDA's headers itself, wherever this machine has them.
        options = getattr(renderer.compiler, "compile_options", [])
        options = [option for option in options if not option.startswith("-I/")]
        kernel.update(language="cuda", arch=renderer.target.arch, options=options)
    elif isinstance(renderer, PTXRenderer):
        kernel["source"] = PTXCompiler(renderer.target.arch).compile(source).decode()
    elif language == "python":  # its source is a pickle, whose bytes vary from run to run
        kernel["source"] = listing(linear.src)
    return kernel


def describe_sizes(program: Any, values: dict[str, int]) -> Json:
    grid, block = program.arg.launch_dims(values)
    return {"grid": [max(1, int(size)) for size in grid], "block": list(block or [1])}


def parameter_names(program: Any) -> list[str]:
    return [name or f"data{slot}" for name, slot, _, _ in program.to_elf().signature]


def regenerate(recorded: Json) -> Json:
    ast, renderer, context = unpack(recorded["pickle"])
    renderer.compiler.compile_cached = lambda source: b""  # kreplay compiles only what changed
    with Context(**{key: value for key, value in context.items() if key in ContextVar._cache}):
        program = codegen.do_to_program(ast, renderer)
    names = parameter_names(program)
    if unknown := set(names) - set(recorded["parameters"]):
        return {"error": f"the kernel now takes {sorted(unknown)}, which was never recorded"}
    return {
        **describe_kernel(program, renderer),
        **describe_sizes(program, recorded["values"]),
        "pick": [recorded["parameters"].index(name) for name in names],
    }


def main() -> None:
    replies, sys.stdout = sys.stdout, sys.stderr  # whatever tinygrad prints is only a log
    for line in sys.stdin:
        request = json.loads(line)
        try:
            reply = regenerate(request["input"])
        except Exception:
            reply = {"error": traceback.format_exc(limit=-4)}
        print(json.dumps({"id": request["id"], **reply}), file=replies, flush=True)


if __name__ == "__main__":
    main()
