"""What is past a limit is refused by that limit's name, in little memory and time."""

import gzip
import json
import os
import resource
import struct
import tarfile
import zipfile
import zlib

import machine
import pytest

from support.captures import KREPLAY, buffer, jsonl, kernel, launch, schedule, single, write

MIB, GIB = 1 << 20, 1 << 30
ENTRIES = 500_000


def confined_diff(folder, base, head, *options, memory=GIB):
    """As under `ulimit -v`, `ulimit -f` and `timeout`."""

    def confine():
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
        resource.setrlimit(resource.RLIMIT_FSIZE, (64 * MIB, 64 * MIB))

    scratch = folder / "tmp"
    scratch.mkdir(exist_ok=True)
    command = [KREPLAY, "diff", base, head, "--device=cpu", "--json=report.json", *options]
    ending = machine.run(command, os.environ | {"TMPDIR": str(scratch)}, folder, confine)
    assert list(scratch.iterdir()) == []
    return ending


def sparse(path, size):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.truncate(size)
    return path


def with_extra(path, text):
    """A kernel with an unknown field, which is parsed like any other."""
    path.write_text(jsonl([kernel("k", extra="HERE")]).replace('"HERE"', text))
    return path


def long_record(path):
    return sparse(path, 256 * MIB + 1)


def endless_record(_):
    return "/dev/zero"


def deep_record(path):
    return with_extra(path, "[" * 1000 + "]" * 1000)


def many_values(path):
    return with_extra(path, f"[{'0,' * 30_000_000}0]")


def deep_benchmark(path):
    return write(path, {"benchmarks/a.json": '{"a":' * 100_000})


def large_loose_file(path):
    return sparse(path / "k.cu", GIB + 1).parent


def large_header(path):
    sparse(path / "a.h", GIB + 1)
    return write(path, {"k.cu": '#include "a.h"\n'})


def large_benchmark(path):
    sparse(path / "benchmarks" / "a.csv", GIB + 1)
    return path


def large_blob(path):
    sparse(path / "blobs" / ("0" * 64), 4 * GIB + 1)
    return write(path, {"a.jsonl": [kernel("k", cubin={"blob": "0" * 64})]})


def large_buffer(path):
    return write(path, single(buffers=[buffer("y", "u8", 2**48 + 1)]))


def large_grid(path):
    return write(path, [kernel("k"), schedule(launch("k", "y", "x", grid=2**32))])


def large_space(path):
    return write(path, single(space={"defines": {name: [0, 1] for name in "ABCDEFGHIJKLM"}}))


def multiplied_spaces(path):
    kernels = [kernel(name, space={"defines": {"N": list(range(1000))}}) for name in "abc"]
    return write(path, [*kernels, schedule(*(launch(name, "y", "x") for name in "abc"))])


def large_tar(path):
    entry = tarfile.TarInfo("a.jsonl")
    entry.size = 16 * GIB + 1
    path.write_bytes(gzip.compress(entry.tobuf() + bytes(MIB)))
    return path


def long_tar(path):
    entry = tarfile.TarInfo("folder")
    entry.type = tarfile.DIRTYPE
    path.write_bytes(gzip.compress(entry.tobuf() * 1000) * (ENTRIES // 1000 + 1))
    return path


def large_zip(path):
    """Seventeen entries of 1 GiB of zeros each; their checksums are never reached."""
    packer = zlib.compressobj(wbits=-15)
    piece = packer.compress(bytes(MIB)) + packer.flush(zlib.Z_FULL_FLUSH)
    packed = piece * 1024 + packer.flush()
    sizes = struct.pack("<HHHIIIIHH", 20, 0, zipfile.ZIP_DEFLATED, 0, 0, len(packed), GIB, 2, 0)
    body = directory = b""
    for name in (b"%02d" % number for number in range(17)):
        directory += b"PK\1\2\24\0" + sizes + struct.pack("<10xI", len(body)) + name
        body += b"PK\3\4" + sizes + name + packed
    end = struct.pack("<4xHHII2x", 17, 17, len(directory), len(body))
    path.write_bytes(body + directory + b"PK\5\6" + end)
    return path


def long_zip(path):
    with zipfile.ZipFile(path, "w") as archive:
        for number in range(ENTRIES + 1):
            archive.writestr(str(number), b"")
    return path


def multiplied_links(path):
    """Three levels of 100 links or files each look like a million files."""
    write(path, {f"c/{number}": "" for number in range(100)})
    for level, below in "ab", "bc":
        (path / level).mkdir()
        for number in range(100):
            (path / level / str(number)).symlink_to(f"../{below}")
    return path


@pytest.mark.parametrize(
    "make, words",
    [
        (long_record, "large.jsonl:1: the record is past the limit of 256 MiB"),
        (endless_record, "/dev/zero:1: the record is past the limit of 256 MiB"),
        (deep_record, "large.jsonl:2: the JSON is nested past the limit of 1000 levels"),
        (many_values, "large.jsonl:2: the JSON is past the limit of 30000000 values"),
        (deep_benchmark, "a.json: the JSON is nested past the limit of 1000 levels"),
        (large_loose_file, "k.cu: the file is past the limit of 1024 MiB"),
        (large_header, "a.h: the file is past the limit of 1024 MiB"),
        (large_benchmark, "a.csv: the file is past the limit of 1024 MiB"),
        (large_blob, "0000: the file is past the limit of 4096 MiB"),
        (large_buffer, f'buffer 1: "size" must be a whole number from 0 to {2**48}'),
        (large_grid, f'"grid" must be one to three whole numbers from 1 to {2**32 - 1}'),
        (large_space, "kernel 'k': \"space\": it gives more than 4096 combinations"),
        (multiplied_spaces, "spaces expand past the limit of 1000000 kernels and launches"),
        (large_tar, "a.jsonl: the archive unpacks to more than 16 GiB"),
        (large_zip, "16: the archive unpacks to more than 16 GiB"),
        (long_tar, "the archive has more than 500000 entries"),
        pytest.param(long_zip, "archive has more than 500000 entries", marks=pytest.mark.full),
        (multiplied_links, "the folder has more than 500000 entries"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_what_is_past_a_limit_is_refused(tmp_path, make, words):
    large, small = make(tmp_path / "large.jsonl"), write(tmp_path / "small", single())
    ending = confined_diff(tmp_path, small, large)
    assert ending.status == 2 and words in ending.stderr, ending


def test_what_is_just_within_a_limit_is_read(tmp_path):
    deep = with_extra(tmp_path / "deep.jsonl", "[" * 999 + "]" * 999)
    assert confined_diff(tmp_path, deep, deep).status == 0

    padding = 256 * MIB - len(json.dumps(kernel("k", extra="")))
    long = with_extra(tmp_path / "long.jsonl", f'"{"x" * padding}"')
    assert confined_diff(tmp_path, deep, long).status == 0
    long.unlink()


@pytest.mark.parametrize(
    "size, grid, words",
    [
        (2**48, [1, 1, 1], "more than a quarter of this machine's memory"),
        (256, [2**32 - 1] * 3, "grid"),
        (256, [2**31 - 1, 65535, 65535], "timeout"),
    ],
)
def test_the_largest_launch_that_is_read_ends_as_unclear(tmp_path, size, grid, words):
    largest = launch("k", "y", "x") | {"grid": grid}
    record = schedule(largest, buffers=[buffer("y", count=size // 4)])
    sides = [write(tmp_path / str(n), [kernel("k", f"y[0] = {n};"), record]) for n in (1, 2)]
    ending = confined_diff(tmp_path, *sides, "--launch-timeout=0.5", memory=4 * GIB)
    findings = json.loads((tmp_path / "report.json").read_text())["findings"]
    assert [finding["kind"] for finding in findings] == ["code", "unclear"], ending
    assert ending.status == 1 and words in findings[1]["message"]
