"""--cache saves compiles, and never changes what a run finds."""

import os
import random
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.captures import kernel, launch, schedule, single
from support.cuda import compile_ptx, toolkit

PLUS, MINUS = single("y[i] = x[i] + 1;"), single("y[i] = x[i] - 1;")


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


@pytest.fixture
def cached(diff, cache):
    return lambda base, head, *options: diff(base, head, "--cache", cache, *options)


def entries(cache):
    return sorted(cache.glob("*.kreplay"))


def test_a_second_run_compiles_nothing_and_finds_the_same(diff, cached):
    plain, cold, warm = diff(PLUS, MINUS), cached(PLUS, MINUS), cached(PLUS, MINUS)
    assert [result.report["compiled"] for result in (plain, cold, warm)] == [2, 2, 0]
    assert plain.kinds == ["code", "output"]
    assert plain.findings == cold.findings == warm.findings
    assert warm.report["compiler"] == plain.report["compiler"]


def test_ptx_is_assembled_once(cached):
    def side(records):
        ptx = compile_ptx(records[0]["source"])
        return [kernel("k", source=ptx, language="ptx"), schedule(launch("k", "y", "x"))]

    cold, warm = (cached(side(PLUS), side(MINUS)) for _ in range(2))
    assert (warm.report["compiled"], warm.findings) == (0, cold.findings)


@pytest.mark.parametrize(
    "first, second",
    [
        ({"options": ["-DV=1"]}, {"options": ["-DV=2"]}),
        ({"options": ["-DV=1"]}, {"options": ["-DV=1"], "arch": "sm_90"}),
        [{"prelude": '#include "v.h"\n', "headers": {"v.h": f"#define V {n}"}} for n in (1, 2)],
        [{"prelude": '#include "v.h"\n', "files": {"v.h": f"#define V {n}"}} for n in (1, 2)],
    ],
)
def test_the_key_covers_the_kernels_own_inputs(cached, first, second):
    assert cached(PLUS, single("y[i] = x[i] + V;", **first)).kinds == ["source"]
    result = cached(PLUS, single("y[i] = x[i] + V;", **second))
    assert result.report["compiled"] == 1 and "code" in result.kinds


def test_the_key_covers_the_machines_headers(cached, tmp_path):
    header = tmp_path / "include" / "v.h"
    header.parent.mkdir()
    flag = f"-I{header.parent}"
    head = single("y[i] = x[i] + V;", prelude="#include <v.h>\n", options=[flag])
    kinds = []
    for value in (1, 2, 1):
        header.write_text(f"#define V {value}\n")
        os.utime(header, (0, 0))
        kinds.append(cached(PLUS, head, f"--nvrtc-options={flag}").kinds)
    assert kinds == [["source"], ["code", "output"], ["source"]]


def test_the_key_covers_the_compiler(cached, tmp_path):
    library = toolkit()[0]
    (tmp_path / "lib").mkdir()
    for builtins in library.parent.glob("libnvrtc-builtins.so.*"):
        (tmp_path / "lib" / builtins.name).symlink_to(builtins)
    copy = shutil.copy(library, tmp_path / "lib")
    counts = [cached(PLUS, MINUS, "--nvrtc", copy).report["compiled"] for _ in range(2)]
    with open(copy, "ab") as file:
        file.write(b"another build of the same version")
    counts.append(cached(PLUS, MINUS, "--nvrtc", copy).report["compiled"])
    os.unlink(copy)
    assert counts == [2, 0, 2]


@pytest.mark.parametrize("body", ["y[i] = undeclared;", "y[i] = __TIME__[7];"])
def test_a_failure_and_a_reading_of_the_clock_are_not_kept(cached, body):
    assert [cached(PLUS, single(body)).report["compiled"] for _ in range(2)] == [2, 1]


@pytest.mark.parametrize("way", ["include", "pre-include", "header", "macro"])
def test_what_reads_a_full_path_or_the_clock_by_any_way_is_not_kept(cached, way):
    header = toolkit()[1][0] / "cuda_fp16.h"
    fields = {
        "include": {"prelude": f'#include "{header}"\n'},
        "pre-include": {"options": [f"--pre-include={header}"]},
        "header": {"prelude": '#include "a.h"\n', "headers": {"a.h": "#define NOW __DATE__"}},
        "macro": {"options": ["-DNOW=__DATE__"]},
    }[way]
    results = [cached(PLUS, single("y[i] = 0;", **fields), "--no-shortcuts") for _ in range(2)]
    assert [(each.kinds, each.report["compiled"]) for each in results] == [
        (["code", "output"], count) for count in (2, 1)
    ]


def flip(data, rng):
    at = rng.randrange(len(data))
    return data[:at] + bytes([data[at] ^ 1 << rng.randrange(8)]) + data[at + 1 :]


def cut(data, rng):
    return data[: rng.randrange(len(data))]


@pytest.mark.parametrize("damage", [flip, cut, lambda data, _: b"", lambda data, _: data + b"\0"])
def test_a_damaged_entry_is_a_miss_and_is_replaced(cached, cache, damage):
    rng = random.Random(9)
    cold = cached(PLUS, MINUS)
    for entry in entries(cache):
        entry.write_bytes(damage(entry.read_bytes(), rng))
    again = cached(PLUS, MINUS)
    assert (again.report["compiled"], again.findings) == (2, cold.findings)
    assert cached(PLUS, MINUS).report["compiled"] == 0


def test_an_entry_under_anothers_name_is_a_miss(cached, cache):
    cached(PLUS, MINUS)
    largest = max((entry.read_bytes() for entry in entries(cache)), key=len)
    for entry in entries(cache):
        entry.write_bytes(largest)
    again = cached(PLUS, MINUS)
    assert (again.report["compiled"], again.kinds) == (1, ["code", "output"])


def test_a_link_in_an_entrys_place_is_not_written_through(cached, cache, tmp_path):
    cached(PLUS, MINUS)
    (tmp_path / "mine").write_text("mine")
    for entry in entries(cache):
        entry.unlink()
        entry.symlink_to(tmp_path / "mine")
    assert cached(PLUS, MINUS).kinds == ["code", "output"]
    assert (tmp_path / "mine").read_text() == "mine"


def test_the_least_recently_used_entries_make_room(cached, cache):
    def large(value):
        table = f"__device__ float table[20000] = {{{value}, 2}};\n"
        return [kernel("k", "y[i] = table[i];", prelude=table)]

    def compiles(value):
        return cached(large(0), large(value), "--cache-size", 1).report["compiled"]

    cache.mkdir()
    (cache / "notes.txt").write_bytes(b"x" * 2_000_000)
    assert [compiles(value) for value in range(1, 16)] == [2] + [1] * 14
    assert sum(entry.stat().st_size for entry in entries(cache)) <= 1 << 20
    assert (compiles(15), compiles(1)) == (0, 1)
    assert (cache / "notes.txt").stat().st_size == 2_000_000


def test_runs_may_share_a_cache(cached, cache):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: cached(PLUS, MINUS), range(4)))
    assert all(result.kinds == ["code", "output"] and not result.stderr for result in results)
    assert cached(PLUS, MINUS).report["compiled"] == 0
    assert sorted(cache.iterdir()) == entries(cache)


def test_a_cache_that_cannot_be_written_is_one_warning(cached, cache):
    cache.write_text("a file")
    result = cached(PLUS, MINUS)
    assert result.kinds == ["code", "output"]
    assert result.stderr.count("warning: --cache") == 1 and str(cache) in result.stderr
