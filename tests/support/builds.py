"""Build outputs for tests: cubins from NVRTC, packed as nvcc and the linker would pack them."""

import io
import struct
import subprocess
import tempfile
import zipfile
from functools import cache
from pathlib import Path

from support.cuda import compile_cubin, compile_ptx

PTX, CUBIN, LTO_IR = 1, 2, 8
LZ4, ZSTD = 0x2000, 0x8000


def lz4_literals(data):
    """An LZ4 block of one run of literals, of which there are at least 15."""
    whole, rest = divmod(len(data) - 15, 255)
    return b"\xf0" + b"\xff" * whole + bytes([rest]) + data


def zstd_raw(data):
    """A zstd frame of one raw block."""
    block = struct.pack("<I", len(data) << 3 | 1)[:3]
    return b"\x28\xb5\x2f\xfd\xa0" + struct.pack("<I", len(data)) + block + data


def member(kind, payload, arch=80, flags=0, packed=None):
    """Laid out as src/binary/fatbin.c describes."""
    packer = lz4_literals if flags & LZ4 else zstd_raw if flags & ZSTD else bytes
    stored = packed or packer(payload)
    padded = stored + bytes(-len(stored) % 8)
    fields = kind, 64, len(padded), len(stored), arch, flags | 0x11, len(payload)
    return struct.pack("<H2xIQI8xI8xQ8xQ", *fields) + padded


def fat_binary(*members):
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, sum(map(len, members))) + b"".join(members)


@cache
def unit(source, archs=(80,), flags=0, options=(), ptx=()):
    """The fat binary of one source file."""
    return fat_binary(
        *(member(CUBIN, compile_cubin(source, arch, options), arch, flags) for arch in archs),
        *(member(PTX, compile_ptx(source, *options, arch=arch).encode(), arch) for arch in ptx),
    )


def made_by(command, files):
    with tempfile.TemporaryDirectory() as folder:
        for name, contents in files.items():
            Path(folder, name).write_bytes(contents)
        subprocess.run(command, cwd=folder, check=True)
        return Path(folder, "out").read_bytes()


@cache
def host_object(data, section=".nv_fatbin", host=b"host"):
    text = f'.section {section},"a"\n.balign 8\n.incbin "data"\n.data\n.incbin "host"\n'
    files = {"a.s": text.encode(), "data": data, "host": host}
    return made_by(["as", "--noexecstack", "a.s", "-o", "out"], files)


def linked(command, objects):
    files = {f"a_translation_unit_{i}.o": data for i, data in enumerate(objects)}
    return made_by([*command, *files], files)


def shared_library(*objects):
    return linked(["ld", "-shared", "-o", "out"], objects)


def static_library(*objects):
    return linked(["ar", "rcs", "out"], objects)


def library(*sources, **how):
    return shared_library(*(host_object(unit(source, **how)) for source in sources))


def wheel(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return data.getvalue()
