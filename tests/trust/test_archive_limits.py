"""An archive past a limit is refused before its first file is written."""

import bz2
import gzip
import io
import lzma
import os
import random
import resource
import struct
import subprocess
import tarfile
import zipfile

import machine
import pytest

from support.captures import KREPLAY, single, write

MIB, GIB = 1 << 20, 1 << 30
JUNK = bytes(4 * MIB)


def header(name, size=0, kind=tarfile.REGTYPE):
    entry = tarfile.TarInfo(name)
    entry.size, entry.type = size, kind
    return entry.tobuf(tarfile.GNU_FORMAT)


def tar_of(name, data):
    return header(name, len(data)) + data + bytes(-len(data) % 512)


def zip_of(**files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return out.getvalue()


def claiming(archive, size, claim):
    """A zip in whose headers one entry has another size."""
    assert archive.count(struct.pack("<I", size)) == 2
    return archive.replace(struct.pack("<I", size), struct.pack("<I", claim))


def refusal(folder, archive):
    """The message of a run in which no file may grow past half of JUNK."""

    def confine():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2 * MIB, 2 * MIB))

    (folder / "archive").write_bytes(archive)
    command = [KREPLAY, "diff", write(folder / "small", single()), "archive", "--device=cpu"]
    ending = machine.run(command, os.environ | {"TMPDIR": str(folder)}, folder, confine)
    assert ending.status == 2, ending
    return ending.stderr


def zstd(data):
    return subprocess.check_output(["zstd"], input=data)


TOO_LARGE = tar_of("junk", JUNK) + header("more", 16 * GIB)


@pytest.mark.parametrize("packer", [bytes, gzip.compress, bz2.compress, lzma.compress, zstd])
def test_a_tar_that_is_too_large(tmp_path, packer):
    packed = packer(TOO_LARGE)
    assert "more: the archive unpacks to more than 16 GiB" in refusal(tmp_path, packed)


def test_a_tar_with_too_many_entries(tmp_path):
    folders = gzip.compress(header("folder", kind=tarfile.DIRTYPE) * 1000) * 500
    archive = gzip.compress(tar_of("junk", JUNK)) + folders
    assert "more than 500000 entries" in refusal(tmp_path, archive)


@pytest.mark.parametrize(
    "name, mib", [("k.cu", 1024), ("top/benchmarks/a.csv", 1024), ("blobs/" + "0" * 64, 4096)]
)
def test_a_tar_with_a_file_past_its_own_limit(tmp_path, name, mib):
    archive = tar_of("junk", JUNK) + header(name, mib * MIB + 1)
    assert f"{name}: the file is past the limit of {mib} MiB" in refusal(tmp_path, archive)


def test_a_zip_that_understates_a_size(tmp_path):
    archive = claiming(zip_of(junk=JUNK), len(JUNK), 1000)
    assert "junk: the archive is corrupt" in refusal(tmp_path, archive)


def test_a_tar_in_a_zip(tmp_path):
    assert "more than 16 GiB" in refusal(tmp_path, zip_of(inner=TOO_LARGE))


def test_a_zip_in_a_tar(tmp_path):
    noise = random.Random(1).randbytes(4 * MIB)  # some would hold the size that is replaced
    inner = claiming(zip_of(junk=noise, **{"k.cu": bytes(7654321)}), 7654321, 2 * GIB)
    archive = tar_of("inner", inner) + bytes(1024)
    assert "k.cu: the file is past the limit of 1024 MiB" in refusal(tmp_path, archive)
