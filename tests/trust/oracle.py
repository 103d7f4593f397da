"""What NVRTC itself makes of an edit, with none of kreplay's code between."""

import functools
import json
import re
import struct
import tempfile
from pathlib import Path

from support.cuda import compile_cubin

CODE_AND_DATA = re.compile(r"\.text\.|\.nv\.constant[1-9]|\.nv\.global\.init")


def sections(cubin):
    (table,) = struct.unpack_from("<Q", cubin, 0x28)
    entry_size, count, names = struct.unpack_from("<HHH", cubin, 0x3A)
    rows = [struct.unpack_from("<I20xQQ", cubin, table + n * entry_size) for n in range(count)]
    for name, offset, size in rows:
        start = rows[names][1] + name
        yield cubin[start : cubin.index(0, start)].decode(), cubin[offset : offset + size]


def code_and_data(cubin):
    return sorted(data for name, data in sections(cubin) if CODE_AND_DATA.match(name))


@functools.lru_cache(maxsize=1024)
def build(record):
    """None if it does not compile."""
    kernel = json.loads(record)
    options = [word for word in kernel["options"] if not re.match("-arch|--gpu-arch", word)]
    with tempfile.TemporaryDirectory() as folder:
        for name, text in kernel.get("headers", {}).items():
            Path(folder, name).write_text(text)
        try:
            return compile_cubin(kernel["source"], kernel["arch"][3:], [*options, f"-I{folder}"])
        except RuntimeError:
            return None


def right_kinds(base, head):
    """Two cubins that differ only in what describes the code may be called either."""
    before, after = build(json.dumps(base)), build(json.dumps(head))
    assert before and code_and_data(before)
    if not after:
        return {"broken"}
    if code_and_data(before) != code_and_data(after):
        return {"code"}
    return {"source"} if before == after else {"source", "code"}
