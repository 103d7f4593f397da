"""What a user would script instead of kreplay: python loop.py NVRTC BASE HEAD PROCESSES FOLDER...

Long-lived processes compile to a cubin each source that only one side has, longest first. It
prints how many those were, and compares nothing.
"""

import ctypes
import json
import multiprocessing
import sys
from pathlib import Path

Program = tuple[str, tuple[str, ...]]  # a source and its options


def programs(path: str) -> set[Program]:
    with open(path, encoding="utf-8") as lines:
        records = [record for record in map(json.loads, lines) if record["type"] == "kernel"]
    return {
        (record["source"], (f"-arch={record['arch']}", *record.get("options", ())))
        for record in records
    }


def compile_all(
    library: Path, folders: list[str], queue: "multiprocessing.SimpleQueue[Program | None]"
) -> None:
    for builtins in library.parent.glob("libnvrtc-builtins.so.*"):
        ctypes.CDLL(str(builtins))  # NVRTC opens it by name, and wheels are on no search path
    nvrtc = ctypes.CDLL(str(library))
    for source, options in iter(queue.get, None):
        words = [word.encode() for word in (*options, *(f"-I{folder}" for folder in folders))]
        program, size = ctypes.c_void_p(), ctypes.c_size_t()
        nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.encode(), b"k.cu", 0, None, None)
        if nvrtc.nvrtcCompileProgram(program, len(words), (ctypes.c_char_p * len(words))(*words)):
            print("a kernel does not compile")
        nvrtc.nvrtcGetCUBINSize(program, ctypes.byref(size))
        nvrtc.nvrtcGetCUBIN(program, ctypes.create_string_buffer(size.value))
        nvrtc.nvrtcDestroyProgram(ctypes.byref(program))


def main() -> None:
    library, base, head, processes, *folders = sys.argv[1:]
    context = multiprocessing.get_context("fork")
    queue: multiprocessing.SimpleQueue[Program | None] = context.SimpleQueue()
    workers = [
        context.Process(target=compile_all, args=(Path(library), folders, queue))
        for _ in range(int(processes))
    ]
    for worker in workers:
        worker.start()
    work = sorted(programs(base) ^ programs(head), key=lambda program: -len(program[0]))
    for item in [*work, *[None] * len(workers)]:
        queue.put(item)
    for worker in workers:
        worker.join()
    print(len(work))


if __name__ == "__main__":
    main()
