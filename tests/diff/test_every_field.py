"""Edits each field of a capture in turn, so that no difference can pass unnoticed.

The fields are read from the sources. A new one fails the first test until it is listed here.
"""

import copy
import re

import pytest

from support.captures import HEADER, ROOT, buffer, kernel, launch, output, schedule

ROWS = (ROOT / "src/capture/rows.h").read_text()
MANUAL = (ROOT / "docs/reference/capture-format.md").read_text()
STRUCTS = ["kernel", "include", "buffer", "reference", "arg", "op", "gap", "schedule"]

PRELUDE = """#include "a.h"
struct pair { float *p, *q; int n, m; };
struct map { char bytes[128]; };
__constant__ float g[2], h[2];
template <int N> __global__ void t(float *y) { *y = N; }
"""
PARAMS = "float *y, const float *x, int n, pair s, map m"
BODY = "y[i] = x[i] + n + A + g[0] + h[0];"
STRUCT = {"bytes": "00" * 24, "pointers": [{"at": 0, "buffer": "x"}]}
TENSOR = {"at": 0, "buffer": "x", "tensor_map": {"dtype": "f32", "sizes": [64], "box": [4]}}
ARGS = [
    "y",
    {"buffer": "x", "access": "r"},
    {"i32": 1},
    STRUCT,
    {"bytes": "00" * 128, "pointers": [TENSOR]},
]
BASE = [
    HEADER,
    kernel(
        "k",
        BODY,
        PARAMS,
        PRELUDE,
        headers={"a.h": "#define A 1", "b.h": ""},
        name_expressions=["t<1>"],
    ),
    kernel("other", "y[i] = n;", PARAMS, PRELUDE, headers={"a.h": ""}),
    schedule(
        launch("k", *ARGS, globals=[{"buffer": "g"}]),
        {"op": "copy", "to": {"buffer": "z"}, "from": {"buffer": "y"}},
        {"op": "fill", "to": {"buffer": "y"}, "value": {"f32": 1}},
        launch("other", *ARGS),
        buffers=[
            buffer("x", name="x", contents=[1] * 64),
            output("y"),
            buffer("z"),
            buffer("g", count=2, name="g") | {"global": "g"},
            buffer("large", name="large", checksum=1),
            buffer("sampled", name="sampled", sample={"hex": "00" * 48}),
        ],
    ),
    {"type": "schedule", "name": "gaps", "launches": [], "gaps": [{"what": "a texture"}]},
]
CAPTURE, KERNEL, SCHEDULE, GAP = (0,), (1,), (3,), (4, "gaps", 0)
X, Y, Z, G, LARGE, SAMPLED = ((*SCHEDULE, "buffers", i) for i in range(6))
LAUNCH, COPY, FILL = ((*SCHEDULE, "launches", i) for i in range(3))
POINTER, SCALAR, BYTES = ((*LAUNCH, "args", i) for i in (1, 2, 3))
MAP = (*LAUNCH, "args", 4, "pointers", 0)
SOURCE = BASE[1]["source"]


def edit(path, **changes):
    """BASE with one object's keys changed; None takes a key away."""
    records = place = copy.deepcopy(BASE)
    for step in path[:-1]:
        place = place[step]
    changed = place[path[-1]] | changes
    place[path[-1]] = {key: value for key, value in changed.items() if value is not None}
    return records


def with_one_more(path, key, item):
    place = BASE
    for step in path:
        place = place[step]
    return edit(path, **{key: [*place[key], item]})


def renamed(key, old, new):
    def walk(value):
        if isinstance(value, list):
            return list(map(walk, value))
        if not isinstance(value, dict):
            return value
        return {k: new if k in ("id", key) and v == old else walk(v) for k, v in value.items()}

    return walk(BASE)


def swapped_arguments():
    return edit(LAUNCH, args=[ARGS[1], {"buffer": "y"}, *ARGS[2:]])


# The kind of finding that each edit must raise.
FINDS = {
    "kernel.name": ("broken", edit(KERNEL, name="absent")),
    "kernel.language": ("code", edit(KERNEL, language="metal")),
    "kernel.arch": ("code", edit(KERNEL, arch="sm_90")),
    "kernel.options": ("source", edit(KERNEL, options=["-DUNUSED"])),
    "kernel.name_expressions": ("source", edit(KERNEL, name_expressions=["t<2>"])),
    "kernel.source": ("code", edit(KERNEL, source=SOURCE.replace("+ n", "- n"))),
    "kernel.includes": ("source", edit(KERNEL, headers={"a.h": "#define A 1"})),
    "include.name": ("source", edit(KERNEL, headers={"a.h": "#define A 1", "c.h": ""})),
    "include.text": ("code", edit(KERNEL, headers={"a.h": "#define A 2", "b.h": ""})),
    "include.on_disk": ("source", edit(KERNEL, headers={"a.h": "#define A 1"}, files={"b.h": ""})),
    "buffer.size": ("schedule", edit(Z, size=512)),
    "buffer.dtype": ("schedule", edit(Z, dtype="i32")),
    "buffer.output": ("schedule", edit(Y, output=None)),
    "buffer.name": ("schedule", edit(Z, name="z")),
    "buffer.global": ("schedule", edit(G, **{"global": "h"})),
    "reference.buffer": ("schedule", edit(POINTER, buffer="z")),
    "reference.offset": ("schedule", edit(POINTER, offset=4)),
    "reference.access": ("schedule", edit(POINTER, access="rw")),
    "reference.arg": ("schedule", swapped_arguments()),
    "reference.at": ("schedule", edit((*BYTES, "pointers", 0), at=8)),
    "reference.map": ("schedule", edit((*MAP, "tensor_map"), box=[8])),
    "arg.form": ("schedule", edit(SCALAR, i32=None, bytes="01000000")),
    "arg.dtype": ("schedule", edit(SCALAR, i32=None, u32=1)),
    "arg.bytes": ("schedule", edit(SCALAR, i32=2)),
    "op.kernel": ("code", edit(LAUNCH, kernel="other")),
    "op.args": ("schedule", edit(FILL, value={"f32": 2})),
    "op.refs": ("schedule", edit(LAUNCH, globals=None)),
    "op.size": ("schedule", edit(COPY, size=4)),
    "op.kind": ("schedule", edit(COPY, op="fill", value={"f32": 0})),
    "op.grid": ("schedule", edit(LAUNCH, grid=[2, 1, 2])),
    "op.block": ("schedule", edit(LAUNCH, block=[32, 1, 2])),
    "op.cluster": ("schedule", edit(LAUNCH, cluster=[2])),
    "op.shared": ("schedule", edit(LAUNCH, shared=16)),
    "op.cooperative": ("schedule", edit(LAUNCH, cooperative=True)),
    "op.hints": ("schedule", edit(LAUNCH, hints="priority=1")),
    "gap.what": ("schedule", edit(GAP, what="a surface")),
    "gap.count": ("schedule", edit(GAP, count=2)),
    "schedule.search": ("removed", edit(SCHEDULE, search="tuning")),
    "schedule.buffers": ("schedule", with_one_more(SCHEDULE, "buffers", buffer("new"))),
    "schedule.ops": ("schedule", with_one_more(SCHEDULE, "launches", BASE[3]["launches"][2])),
    "schedule.gaps": ("schedule", edit(SCHEDULE, gaps=[{"what": "a texture"}])),
}
# These raise a finding whose kind depends on what else the captures hold.
FINDS_SOMETHING = {
    "schedule.name": edit(SCHEDULE, name="t"),
    "kernel.shortfall": [
        HEADER | {"requires": ["regenerated"]},
        *edit(KERNEL, shortfall={"kind": "crash", "message": "no"})[1:],
    ],
}
# Inputs may be random, so they raise no finding. The report names them.
NOTED = {
    "buffer.contents": ("'x' in s", edit(X, contents=[1] * 63 + [2])),
    "buffer.omitted": ("'large' in s", edit(LARGE, omitted=True)),
    "buffer.checksum": ("'large' in s", edit(LARGE, checksum=3)),
    "buffer.sample": ("'sampled' in s", edit(SAMPLED, sample={"hex": "00" * 47 + "01"})),
}
PLACE = {"file": "a.py", "line": 2}
DOUBT = "it only says how far to trust a difference in another field"
BUILT = "for CUDA source it counts only where the two captures name different compilers"
# By design these raise nothing, each for the reason given.
SILENT = {
    "kernel.id": ("it means nothing outside its file", renamed("kernel", "k", "k2")),
    "buffer.id": ("it means nothing outside its schedule", renamed("buffer", "z", "z2")),
    "kernel.origin": ("it only places annotations", edit(KERNEL, origin=PLACE)),
    "kernel.lines": ("it only explains a change", edit(KERNEL, lines="@1 a.py\n x = 1\n")),
    "schedule.origin": ("it only places annotations", edit(SCHEDULE, origin=PLACE)),
    "kernel.input": ("what was generated from it is compared", edit(KERNEL, input=[1])),
    "kernel.built_ptx": (BUILT, edit(KERNEL, ptx="// other")),
    "kernel.built_cubin": (BUILT, edit(KERNEL, cubin={"hex": "00"})),
    "gap.external": ("it only says whether the schedule can be launched", edit(GAP, external=1)),
    "op.varies": (DOUBT, edit(LAUNCH, varies=True)),
    "schedule.unstable": (DOUBT, edit(SCHEDULE, unstable="it is random")),
    "schedule.body": ("it only guides the pairing of renamed tests", edit(SCHEDULE, body="0f")),
    "schedule.steady_operations": (DOUBT, edit(SCHEDULE, steady_operations=True)),
    "schedule.steady_constants": (DOUBT, edit(SCHEDULE, steady_constants=True)),
    "schedule.indirect": (DOUBT, edit(SCHEDULE, indirect=True)),
    "schedule.incomplete": (DOUBT, edit(SCHEDULE, incomplete=True)),
}
# Members that no file sets: the reader works them out from the fields above.
DERIVED = {
    "kernel": "loose has_likeness language_name lazy include_count place program identity "
    "likeness_once_known register_cap",
    "include": "digest",
    "op": "arg_count ref_count",
    "schedule": "buffer_count op_count gap_count place",
}
# The header describes a run and not its kernels, so it raises no finding. Each edit has its exit
# status, and the words that the report must hold.
UNCHANGED = 0, "Nothing changed."
HEADER_EDITS = {
    "version": (2, (2, "version")),
    "requires": (["teleport"], (2, "teleport")),
    "part": ("1/2", (2, "part 2")),
    "exit_status": (3, (2, "3")),
    "partial": (True, UNCHANGED),  # it only says how to read a missing schedule
    "compiler": ("nvcc 1", UNCHANGED),  # base names none to differ from
    **{key: ("other", UNCHANGED) for key in ("producer", "driver", "device", "commit", "variant")},
}


def rows(macro):
    """Pairs of member and key."""
    body = re.search(rf"#define {macro}\(ROW\)((?:.*\\\n)*.*)", ROWS)[1]
    nested = [row for name in re.findall(r"(\w+_FIELDS)\(ROW\)", body) for row in rows(name)]
    return re.findall(r'ROW\(\w+, (\w+), "(\w+)"', body) + nested


def members(struct):
    header = (ROOT / "src/capture/capture.h").read_text()
    body = re.search(rf"^struct {struct} {{(.*?)^}};", header, re.S | re.M)[1]
    body = re.sub(r"/\*.*?\*/", "", body, flags=re.S)
    lists = re.findall(r"(\w+)\(FIELD_MEMBER\)", body)
    own = re.findall(r"(\w+)(?:\[\w+\])*\s*[,;]", body)
    return own + [member for macro in lists for member, _ in rows(macro)]


def test_every_field_is_listed_here_once():
    derived = [f"{struct}.{name}" for struct, names in DERIVED.items() for name in names.split()]
    declared = [f"{struct}.{name}" for struct in STRUCTS for name in members(struct)]
    assert sorted([*FINDS, *FINDS_SOMETHING, *NOTED, *SILENT, *derived]) == sorted(declared)


def test_every_row_is_in_the_manual():
    keys = {key for macro in re.findall(r"#define (\w+_FIELDS)", ROWS) for _, key in rows(macro)}
    assert "grid" in keys and {key for key in keys if f"`{key}`" not in MANUAL} == set()


IM2COL = {
    "mode": "im2col",
    "dtype": "f32",
    "sizes": [4, 4, 4],
    "strides": [16, 64],
    "lower": [0],
    "upper": [0],
    "channels": 4,
    "pixels": 4,
}
MAP_EDITS = {
    "mode": "im2col_w",
    "dtype": "tf32",
    "sizes": [4, 4, 2],
    "strides": [16, 32],
    "element_strides": [1, 2, 1],
    "lower": [-1],
    "upper": [-1],
    "channels": 8,
    "pixels": 8,
    "interleave": "16B",
    "swizzle": "64B",
    "l2_promotion": "256B",
    "fill": "nan",
}


def test_every_field_of_a_tensor_map_is_listed_here_and_in_the_manual():
    keys = re.findall(r"^\tFIELD\((\w+),", (ROOT / "src/capture/tensor_map.c").read_text(), re.M)
    assert sorted(keys) == sorted([*MAP_EDITS, "box"])
    assert [key for key in keys if f"`{key}`" not in MANUAL] == []


@pytest.mark.parametrize("key", MAP_EDITS)
def test_an_edited_tensor_map_is_named(diff, key):
    base, head = (edit(MAP, tensor_map=IM2COL | change) for change in ({}, {key: MAP_EDITS[key]}))
    assert f"map of 'x': {key} " in diff(base, head, "--launch", "none").one("schedule")["message"]


@pytest.mark.parametrize(
    "change, words",
    [
        ({"sizes": []}, '"sizes" must be 1 to 5 numbers'),
        ({"strides": [16]}, '"strides" must be 2 whole numbers'),
        ({"pixels": 0.5}, '"pixels" must be 1 whole number'),
        ({"swizzle": "256B"}, "\"swizzle\" is '256B'"),
    ],
)
def test_a_bad_tensor_map_is_refused(diff, change, words):
    result = diff(BASE, edit(MAP, tensor_map=IM2COL | change))
    assert result.status == 2 and f'argument 5: "tensor_map": {words}' in result.stderr


def test_every_field_of_the_header_is_listed_here():
    table = MANUAL.split("### `capture`")[1].split("###")[0]
    cells = " ".join(re.findall(r"^\| (.*?) \|", table, re.M))
    assert sorted(re.findall(r"`(\w+)`", cells)) == sorted(HEADER_EDITS)


@pytest.mark.parametrize("key", HEADER_EDITS)
def test_an_edited_header_is_refused_or_is_only_a_description(diff, key):
    value, (status, words) = HEADER_EDITS[key]
    result = diff(BASE, edit(CAPTURE, **{key: value}))
    assert result.status == status and words in result.stdout + result.stderr


def test_the_unedited_capture_has_not_changed(diff):
    result = diff(BASE, BASE)
    assert result.kinds == [] and "Nothing changed." in result.stdout


@pytest.mark.parametrize("field", FINDS)
def test_an_edit_raises_its_finding(diff, field):
    kind, head = FINDS[field]
    result = diff(BASE, head, "--launch", "none")
    assert kind in result.kinds, result.stdout + result.stderr


@pytest.mark.parametrize("field", FINDS_SOMETHING)
def test_an_edit_raises_a_finding(diff, field):
    assert diff(BASE, FINDS_SOMETHING[field], "--launch", "none").kinds


@pytest.mark.parametrize("field", NOTED)
def test_an_edited_input_is_named(diff, field):
    name, head = NOTED[field]
    result = diff(BASE, head)
    assert (result.status, result.kinds) == (0, [])
    assert name in " ".join(result.stdout.split()) and "Nothing changed" not in result.stdout


@pytest.mark.parametrize("field", SILENT)
def test_a_label_raises_nothing(diff, field):
    reason, head = SILENT[field]
    result = diff(BASE, head)
    assert head != BASE and (result.status, result.kinds) == (0, []), reason
