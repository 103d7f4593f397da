"""Released builds, compared kernel by kernel. The wheels are downloaded once.

builds-wheels     two bitsandbytes wheels, against a script that unzips them, unpacks each cubin
                  and hashes each kernel's code, relocations and attributes. It explains nothing.
builds-cuobjdump  one library of each, against `cuobjdump -sass` and `diff`, which run once.
builds-torch      libtorch_cuda.so of two releases, and its time for each byte.
"""

import json
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path

from .measure import Failed, Usage, measure, side_by_side
from .rows import KREPLAY, Bench, Figure, Row, at_least, at_most
from .wheels import wheel

BITSANDBYTES = "bitsandbytes", ("0.48.1", "0.49.0")
TORCH = "torch", ("2.15.0", "2.16.0")
LIBRARY = "bitsandbytes/libbitsandbytes_cuda130.so"

SCRIPT = """
import struct, sys, zipfile
from hashlib import sha256
import lz4.block, zstandard

def sections(elf):
    table, count, names = struct.unpack_from("<Q12xHH", elf, 40)
    headers = list(struct.iter_unpack("<II16xQQ24x", elf[table : table + 64 * count]))
    start = headers[names][2]
    for name, _, offset, size in headers:
        yield elf[start + name : elf.index(0, start + name)], elf[offset : offset + size]

def cubins(data):
    at = 0
    while (at := data.find(b"\\x50\\xed\\x55\\xba", at)) >= 0:
        at, end = at + 16, at + 16 + struct.unpack_from("<Q", data, at + 8)[0]
        while at < end:
            kind, header, size, packed, arch, flags, whole = struct.unpack_from(
                "<H2xIQI8xI8xQ8xQ", data, at)
            body = data[at + header : at + header + (packed if flags & 0xA000 else size)]
            at += header + size
            if kind == 2:
                yield arch, (zstandard.decompress(body, whole) if flags & 0x8000
                             else lz4.block.decompress(body, whole) if flags & 0x2000 else body)

def kernels(path):
    found, archive = {}, zipfile.ZipFile(path)
    for file in archive.namelist():
        if file.endswith(".so"):
            for arch, cubin in cubins(dict(sections(archive.read(file))).get(b".nv_fatbin", b"")):
                parts = dict(sections(cubin))
                for name in (name[6:] for name in parts if name.startswith(b".text.")):
                    kinds = b".text.", b".rel.text.", b".rela.text.", b".nv.info."
                    whole = b"".join(parts.get(kind + name, b"") for kind in kinds)
                    found[file, arch, name] = sha256(whole).digest()
    return found

base, head = map(kernels, sys.argv[1:])
print(len({key[2] for key in base if head.get(key) != base[key]}))
"""


def wheels_of(name: str, versions: tuple[str, str]) -> list[Path]:
    return [wheel(name, version) for version in versions]


def extracted(bench: Bench, wheels: list[Path], member: str) -> list[Path]:
    return [
        Path(zipfile.ZipFile(each).extract(member, bench.folder / each.stem)) for each in wheels
    ]


def install(bench: Bench, *packages: str) -> Path:
    target = bench.folder / "packages"
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target"]
    subprocess.run([*pip, str(target), *packages], check=True)
    return target


def diff(bench: Bench, sides: list[Path], expected: tuple[int, int] | None = (72, 20)) -> Usage:
    report = bench.folder / "report.json"
    usage = measure([KREPLAY, "diff", *sides, "--fail-on=none", "--json", report])
    counts = json.loads(report.read_text())["kernels"]
    if not counts["identical"] or (expected and (counts["code"], counts["removed"]) != expected):
        raise Failed(f"the report counts {counts}")
    return usage


def times(label: str, usage: Usage) -> str:
    return f"{label}, {usage.wall:.2f} s ({usage.cpu:.2f} CPU s)"


def memory(usage: Usage, gigabytes: int) -> Figure:
    return Figure(
        "its memory", f"{gigabytes} GB", usage.peak / gigabytes / 1e9, at_most(1), usage.peak
    )


def against_a_script(bench: Bench) -> Iterator[Figure]:
    sides, packages = wheels_of(*BITSANDBYTES), install(bench, "lz4", "zstandard")
    ours, theirs = side_by_side(
        bench.rounds,
        lambda: diff(bench, sides),
        lambda: measure([sys.executable, "-c", SCRIPT, *sides], {"PYTHONPATH": str(packages)}),
    )
    if int(theirs.output) < 72 + 20:
        raise Failed(f"the script found {int(theirs.output)} differences")
    yield Figure(times("diff", ours), times("Python", theirs), theirs.wall / ours.wall, at_least(3))
    yield memory(ours, 1)


def against_cuobjdump(bench: Bench) -> Iterator[Figure]:
    sides = extracted(bench, wheels_of(*BITSANDBYTES), LIBRARY)
    packages = install(bench, "nvidia-cuda-cuobjdump==13.*", "nvidia-cuda-nvdisasm==13.*")
    script = 'PATH=$1:$PATH; cuobjdump -sass "$2" >a && cuobjdump -sass "$3" >b && diff a b >c'
    tools = next(packages.rglob("cuobjdump")).parent
    theirs = measure(["sh", "-c", script, "sh", tools, *sides], cwd=bench.folder, statuses=(1,))
    [ours] = side_by_side(bench.rounds, lambda: diff(bench, sides))
    if not (bench.folder / "c").exists():
        raise Failed(f"cuobjdump failed: {theirs.output}")
    yield Figure(
        times("diff", ours),
        times("cuobjdump and diff", theirs),
        theirs.cpu / ours.cpu,
        at_least(50),
    )


def torch(bench: Bench) -> Iterator[Figure]:
    def per_byte(usage: Usage) -> float:
        sizes = json.loads((bench.folder / "report.json").read_text())["device_code"]
        return usage.cpu / int(sizes["base"] + sizes["head"])

    small = per_byte(diff(bench, extracted(bench, wheels_of(*BITSANDBYTES), LIBRARY)))
    usage = diff(bench, extracted(bench, wheels_of(*TORCH), "torch/lib/libtorch_cuda.so"), None)
    yield Figure(
        times("diff", usage), "a byte of bitsandbytes", per_byte(usage) / small, at_most(2)
    )
    yield memory(usage, 2)


ROWS: dict[str, Row] = {
    "builds-wheels": against_a_script,
    "builds-cuobjdump": against_cuobjdump,
    "builds-torch": torch,
}
