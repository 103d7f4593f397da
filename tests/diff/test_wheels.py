"""A wheel's libraries are read in memory, a few at a time, and give what their folder gives."""

import io
import struct
import zipfile

import pytest

from support import builds, captures
from support.builds import library

NO_NVRTC = {"KREPLAY_NVRTC": "/nonexistent/libnvrtc.so"}
COUNT = 11  # more than are in memory at once on any machine


def source(number, value):
    return f"__global__ void k{number}(int *x) {{ x[threadIdx.x] = {value}; }}\n"


def libraries(changed=()):
    """Each has a module of its own, and one that all of them hold."""
    return {
        f"k/lib{n}.so": library(source(n, n + 100 * (n in changed)), source(COUNT, 7))
        for n in range(COUNT)
    }


class Pipe(io.BytesIO):
    """A zip that is written to it has each entry's CRC and sizes only after the data."""

    def seek(self, *_):
        raise OSError


def zipped(files, stream=io.BytesIO, method=zipfile.ZIP_DEFLATED):
    data = stream()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return data.getvalue()


WRITERS = {
    "plain": zipped,
    "stored": lambda files: zipped(files, method=zipfile.ZIP_STORED),
    "streamed": lambda files: zipped(files, Pipe),
    "dot": lambda files: zipped({f"./{name}": data for name, data in files.items()}),
    "slashes": lambda files: zipped({n.replace("/", "//"): data for n, data in files.items()}),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_every_library_is_compared(diff, writer):
    sides = [{"k.whl": WRITERS[writer](libraries(changed))} for changed in ((), (0, 5, 10))]
    report = diff(*sides, env=NO_NVRTC).report
    found = sorted((finding["kind"], finding["name"]) for finding in report["findings"])
    assert found == [("code", "k0"), ("code", "k10"), ("code", "k5")]
    assert report["kernels"]["identical"] == COUNT + 1 - 3


def test_a_wheel_equals_its_folder(diff):
    result = diff({"k.whl": builds.wheel(libraries())}, libraries(), env=NO_NVRTC)
    assert (result.status, result.report["kernels"]["identical"]) == (0, COUNT + 1)


@pytest.mark.parametrize("part", ["data", "CRC"])
def test_a_damaged_library_is_named(tmp_path, part):
    whole = builds.wheel(libraries())
    entry = zipfile.ZipFile(io.BytesIO(whole)).getinfo("k/lib9.so")
    if part == "data":
        middle = entry.header_offset + 30 + len(entry.filename) + entry.compress_size // 2
        damaged = whole[:middle] + bytes([whole[middle] ^ 0x55]) + whole[middle + 1 :]
    else:  # in both of its headers, which would otherwise disagree
        damaged = whole.replace(struct.pack("<I", entry.CRC), b"CRC!")
    captures.write(tmp_path, {"a.whl": whole, "b.whl": damaged})
    result = captures.run(tmp_path, "diff", "a.whl", "b.whl")
    assert result.status == 2
    assert "b.whl: k/lib9.so: the archive is corrupt or cut off" in result.stderr
