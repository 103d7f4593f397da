"""Device code is read from whatever a build makes, and compared kernel by kernel."""

import json
import re
import subprocess

import pytest

from support import builds, captures
from support.builds import fat_binary, host_object, library, member, unit
from support.cuda import compile_cubin
from support.schema import check_schema

NO_NVRTC = {"KREPLAY_NVRTC": "/nonexistent/libnvrtc.so"}
KEPT = "__global__ void kept(int *x) { x[threadIdx.x] += 7; }\n"
OLD = KEPT + "__global__ void triple(float *x) { x[threadIdx.x] *= 3; }\n"
NEW = OLD.replace("*= 3", "= 0")
SCALE = """template <int N> __global__ void scale(float *x) { x[threadIdx.x] *= N + STEP; }
template __global__ void scale<2>(float *);
template __global__ void scale<3>(float *);
template __global__ void scale<5>(float *);
"""


def store(name, value, head="__global__ void"):
    return f"{head} {name}(int *x) {{ x[threadIdx.x] = {value}; }}\n"


def named(result):
    return sorted((finding["kind"], finding["name"]) for finding in result.report["findings"])


@pytest.fixture
def compare(diff):
    """Each side is a dict of files, or the bytes of one library."""

    def run(base, head, *options):
        sides = ({"lib.so": side} if isinstance(side, bytes) else side for side in (base, head))
        return diff(*sides, *options, env=NO_NVRTC)

    return run


def whole_build(source):
    code = host_object(unit(source))
    return {
        "CMakeCache.txt": "",
        "CMakeFiles/p.dir/k.cu.o": code,
        "CMakeFiles/3.25.1/CompilerIdCUDA/a.out": library(source.replace("triple", "probe")),
        "benchmarks/Makefile": "all:\n",
        "log.jsonl": '{"step": 1}\n',
        "libp.a": builds.static_library(code),
        "libp.so": builds.shared_library(code),
    }


FORMS = {
    "k.fatbin": unit,
    "lz4.fatbin": lambda source: unit(source, flags=builds.LZ4),
    "zstd.fatbin": lambda source: unit(source, flags=builds.ZSTD),
    "k.o": lambda source: host_object(unit(source)),
    "rdc.o": lambda source: host_object(unit(source, options=("-rdc=true",)), "__nv_relfatbin"),
    "libk.a": lambda source: builds.static_library(host_object(unit(source))),
    "libk.so.1": library,
    "ptx-only.so": lambda source: library(source, archs=(), ptx=(80,)),
    "fatbin-array": lambda source: host_object(b"abc" + unit(source), ".rodata"),
    "cubin-array": lambda source: host_object(b"abc" + compile_cubin(source), ".rodata"),
    "k-1.0.whl": lambda source: builds.wheel(
        {"k/.libs/k.so": library(source), "k/a.py": source[-9:]}
    ),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_alone_and_in_a_folder(diff, tmp_path, name):
    folders = [
        captures.write(tmp_path / side, {f".libs/{name}": FORMS[name](source)})
        for side, source in (("old", OLD), ("new", NEW))
    ]
    for sides in folders, [folder / ".libs" / name for folder in folders]:
        result = diff(*sides, env=NO_NVRTC)
        assert (result.status, named(result)) == (1, [("code", "triple")])
        assert result.report["kernels"]["identical"] == 1
    assert result.one("code")["archs"] == ["compute_80" if "ptx" in name else "sm_80"]


def test_a_kernel_counts_once_in_a_build_folder(diff, tmp_path):
    base, head = (captures.write(tmp_path / n, whole_build(s)) for n, s in (("a", OLD), ("b", NEW)))
    (head / "sources").symlink_to(tmp_path)
    result = diff(base, head, env=NO_NVRTC)
    assert (named(result), result.report["kernels"]["identical"]) == ([("code", "triple")], 1)
    assert named(diff(base / "libp.so", head, env=NO_NVRTC))[-1] == ("code", "triple")
    assert diff(base, base, env=NO_NVRTC).status == 0


def test_links_that_leave_a_build_folder_are_named(diff, tmp_path):
    files = {"CMakeCache.txt": "", "libp.so.1": library(OLD), ".libs/libq.so.1": library(OLD)}
    base, head = (captures.write(tmp_path / name, files) for name in "ab")
    outside = captures.write(tmp_path / "elsewhere", {"libk.so": library(NEW)})
    (head / "libp.so").symlink_to("libp.so.1")
    (head / ".libs/libq.so").symlink_to("libq.so.1")
    (head / "dangling").symlink_to("nothing")
    assert "links lead out" not in diff(base, head, env=NO_NVRTC).stdout
    (head / "libk.so").symlink_to(outside / "libk.so")
    for side in base, head:
        (side / "vendor").symlink_to(outside)
    result = diff(base, head, env=NO_NVRTC)
    words = " ".join(result.stdout.split())
    assert (result.status, named(result)) == (0, [])
    assert "lead out of the build folder, or to something hidden: libk.so, vendor." in words
    assert "Nothing changed in what was read." in words


def test_globs(tmp_path):
    for side, version, source in ("a", 1, OLD), ("b", 2, NEW):
        files = {f"k-{version}.whl": FORMS["k-1.0.whl"](source), f"k-{version}.tar.gz": "x"}
        captures.write(tmp_path / side, files)
    assert named(captures.run(tmp_path, "diff", "a/*.whl", "b/*.whl")) == [("code", "triple")]
    none = captures.run(tmp_path, "diff", "a/*.whl", "b/*.so")
    assert (none.status, "no file matches 'b/*.so'" in none.stderr) == (2, True)


def test_what_changes_no_kernel(compare):
    a, b = store("a", 1), store("b", 2)
    base = library(a, b, ptx=(80,))
    for head in (
        library(b, a, ptx=(80,)),
        library(b + a, ptx=(80,), flags=builds.ZSTD, options=("-lineinfo",)),
        {
            "a.so": library(a, ptx=(80,)),
            "b.so": library(b, ptx=(80,)),
            "c.o": host_object(b"", ".x"),
        },
    ):
        result = compare(base, head)
        assert (result.status, result.kinds, result.report["kernels"]["identical"]) == (0, [], 2)


@pytest.mark.parametrize("how", [{}, {"archs": (), "ptx": (80,)}], ids=["cubin", "ptx"])
@pytest.mark.parametrize(
    "base, head, expected",
    [
        (store("a", 1), store("b", 1), []),
        (store("a", 1), store("b", 2), [("added", "b"), ("removed", "a")]),
        (store("a", 1), store("a", 2) + store("b", 1), [("added", "b"), ("code", "a")]),
        (
            store("a", 1) + store("b", 2),
            store("a", 2) + store("b", 1),
            [("code", "a"), ("code", "b")],
        ),
        (store("a", 1), store("a", "y").replace("*x", "*x, int y"), [("code", "a")]),
        (
            "__constant__ int t[2] = {1, 2};" + store("a", "t[*x & 1]") + KEPT,
            "__constant__ int t[2] = {1, 3};" + store("a", "t[*x & 1]") + KEPT,
            [("code", "a")],
        ),
        (
            "__device__ int u, v;" + store("a", "u") + KEPT,
            "__device__ int u, v;" + store("a", "v") + KEPT,
            [("code", "a")],
        ),
        (
            '__global__ void p(int i) { if (i) printf("p"); }',
            '__global__ void q() { printf("q"); } __global__ void p(int i) { if (i) printf("p"); }',
            [("added", "q")],
        ),
    ],
    ids=["renamed", "replaced", "copied", "swapped", "parameter", "table", "variable", "printing"],
)
def test_pairing(compare, how, base, head, expected):
    assert named(compare(library(base, **how), library(head, **how))) == expected


def test_kernels_of_one_name_in_two_files(compare):
    one, two = store("fill", 1), store("fill", 2) + KEPT
    assert named(compare(library(one, two), library(one, two.replace("= 2", "= 1")))) == [
        ("code", "fill")
    ]
    assert named(compare(library(one, two), library(KEPT, one))) == [("removed", "fill")]


def test_a_variable_that_no_kernel_names(compare):
    sides = (library(KEPT + f"__device__ int table[2] = {{1, {n}}};") for n in (2, 3))
    assert named(compare(*sides)) == [("code", "table")]


def test_a_device_function_that_is_not_linked_yet(compare):
    bias = "__device__ float bias(float x) {{ return x + {}; }}"
    sides = ({"k.o": FORMS["rdc.o"](KEPT + bias.format(n))} for n in (1, 2))
    base, head = sides
    assert named(compare(base, head)) == [("code", "bias")]
    caller = "__device__ float bias(float); __global__ void shift(float *x) { *x = bias(*x); }"
    user = {"user.o": FORMS["rdc.o"](caller)}
    assert named(compare(base | user, head | user)) == [("code", "shift")]


def test_an_architecture_or_a_variant_is_one_finding(compare):
    assert named(compare(library(OLD, archs=(80, 86)), library(OLD, archs=(80, 90)))) == [
        ("added", "sm_90"),
        ("removed", "sm_86"),
    ]
    both = {"new.so": library(NEW), "old.so": library(OLD)}
    assert named(compare(both, {"new.so": both["new.so"]})) == [("removed", "old.so")]
    replaced = compare(library(OLD), library(NEW, archs=(86,)))
    assert (replaced.status, replaced.report["kernels"]["unjudged"]) == (1, 2)


def test_instances_are_grouped_and_sized(compare):
    base = library(SCALE.replace("STEP", "1") + OLD, archs=(80, 90))
    head = library(SCALE.replace("STEP", "1 / x[99]") + NEW, archs=(80, 90))
    result = compare(base, head, "--html", "page.html")
    check_schema(result.report)
    assert [group["title"] for group in result.report["groups"]] == [
        "the machine code changed in 3 instances of scale",
        "triple",
    ]
    worst = result.report["findings"][result.report["device_code"]["grew_most"][0]]
    assert (worst["template"], worst["archs"]) == ("scale", ["sm_80", "sm_90"])
    assert re.fullmatch(r"void scale<\d>\(float\*\)", worst["signature"])
    assert all(
        row["resources"]["head"]["size"] > row["resources"]["base"]["size"]
        for row in worst["by_arch"]
    )
    rows = [
        row
        for finding in result.report["findings"]
        if finding["kind"] == "code"
        for row in finding["by_arch"]
    ]
    totals = {row["key"]: row for row in result.report["totals"]["kernels"]["measures"]}
    assert totals["registers"]["head"] == sum(row["resources"]["head"]["registers"] for row in rows)
    assert re.search(r"Device code: .* -> .*\nGrew most: scale<", result.stdout)


@pytest.mark.parametrize("pattern", ["triple", "triple(float*)", "_Z6triple*"])
def test_a_kernel_can_be_ignored(compare, tmp_path, pattern):
    (tmp_path / "config.json").write_text(json.dumps({"kernels": {"ignore": [pattern]}}))
    result = compare(library(OLD), library(NEW), "--config", tmp_path / "config.json")
    assert (result.kinds, result.report["ignored"]["kernels"]) == ([], 1)


@pytest.mark.parametrize(
    "what, make",
    [
        ("LTO IR", lambda text: host_object(fat_binary(member(builds.LTO_IR, text)))),
        ("ROCm code", lambda text: host_object(text, ".hip_fatbin")),
        ("kernel source in a string", lambda text: host_object(text + b"\0", ".rodata")),
    ],
)
def test_what_has_only_its_bytes(compare, what, make):
    old, new = ({"x.o": make(source.encode()), "k.so": library(OLD)} for source in (OLD, NEW))
    assert what in compare(old, new).one("code")["message"]
    same = compare(old, old)
    assert (same.status, f"and the same: {what}." in same.stdout) == (0, True)
    too = compare(old, new | {"k.so": library(NEW)})
    assert (named(too), f"{what} in x.o" in too.stdout) == ([("code", "triple")], True)


def test_host_code_alone_is_an_empty_capture(compare):
    result = compare(library(OLD), host_object(b"data", ".rodata"))
    assert (result.status, "the capture is empty" in result.stderr) == (2, True)


def damaged_files():
    yield from (FORMS[name](OLD)[:-9] for name in ("k.fatbin", "k.o", "libk.a", "libk.so.1"))
    yield host_object(unit(OLD)[:-64])
    yield host_object(unit(OLD) + b"junk")
    yield fat_binary(member(builds.CUBIN, compile_cubin(OLD)[:-900]))
    yield fat_binary(member(builds.CUBIN, b"x" * 99, flags=builds.ZSTD, packed=b"junk"))
    yield fat_binary(member(builds.PTX, b".target sm_80\n.entry k() {"))


def test_damage_is_an_error_with_file_and_offset(compare):
    for contents in damaged_files():
        for files in {"bad.so": contents}, {"k.whl": builds.wheel({"bad.so": contents})}:
            result = compare(library(OLD), files)
            assert result.status == 2
            assert re.search(r"bad\.so: (\S+: )?offset \d+: ", result.stderr), result.stderr


def test_across_shards(compare, tmp_path):
    sides = library(OLD, archs=(80, 90)), library(NEW + store("a", 1), archs=(80, 90))
    for index in (1, 2):
        shard = compare(*sides, "--shard", f"{index}/2")
        (tmp_path / f"{index}.json").write_text(json.dumps(shard.report))
    merged = captures.run(tmp_path, "merge", "1.json", "2.json")
    assert (merged.status, merged.stdout) == (1, compare(*sides).stdout)


def test_show_lists_the_largest_first(tmp_path):
    big = "__global__ void big(float *x) { *x = sinf(x[1]); }"
    (tmp_path / "k.so").write_bytes(library(OLD + big, archs=(80, 90)))

    def show(*options):
        command = [captures.KREPLAY, "show", tmp_path / "k.so", *options]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        return re.findall(r"^ *(\d+) +(\d+) +\d+ +\d+  (.*)", output, re.MULTILINE)

    rows, builds_of_big = show(), show("--kernel", "big")
    assert (len(rows), rows[0][2]) == (3, "big(float*) (sm_80, sm_90)")
    assert int(rows[0][0]) == sum(int(size) for size, _, _ in builds_of_big)
    assert int(rows[0][1]) == max(int(registers) for _, registers, _ in builds_of_big)


def test_a_recorded_kernel_is_shown_demangled(diff):
    def side(step):
        source = SCALE.replace("STEP", step)
        return [captures.kernel(f"_Z5scaleILi{n}EEvPf", source=source) for n in (2, 3)]

    result = diff(side("1"), side("2"))
    assert "scale<2>" in result.stdout and "_Z5" not in result.stdout
    assert {(f["name"], f["demangled"]) for f in result.report["findings"]} == {
        ("_Z5scaleILi2EEvPf", "scale<2>"),
        ("_Z5scaleILi3EEvPf", "scale<3>"),
    }


def test_a_finding_points_at_its_line(compare):
    result = compare(*(library(source, options=("-lineinfo",)) for source in (OLD, NEW)))
    assert result.one("code")["origin"]["line"] == 2
