"""Every form of capture is read, and bad input is refused with its place and cause."""

import copy
import hashlib
import json
import shutil

import pytest

from support.captures import HEADER, buffer, jsonl, kernel, launch, schedule, single, source, write

NO_NVRTC = ("--nvrtc", "/nowhere")
LIBRARY = {
    "ops/scale.cu": source("scale", "float *y", "y[i] *= FACTOR;", '#include "../factor.h"\n'),
    "factor.h": "#define FACTOR 2.0f\n",
    "run.jsonl": single(),
}


def test_equal_captures_pass_without_a_compiler(diff):
    result = diff(single(), single(), *NO_NVRTC)
    assert (result.status, result.kinds, result.report["compiled"]) == (0, [], 0)
    assert result.report["kernels"]["identical"] == result.report["schedules"]["compared"] == 1


@pytest.mark.parametrize("form", ["zip", "tar", "gztar"])
@pytest.mark.parametrize("wrapped", [False, True])
def test_an_archive_equals_its_folder(diff, tmp_path, form, wrapped):
    folder = write(tmp_path / "lib", LIBRARY)
    where = (tmp_path, "lib") if wrapped else (folder, ".")
    archive = tmp_path / shutil.make_archive(tmp_path / "packed", form, *where)
    result = diff(archive, folder, *NO_NVRTC)
    assert (result.status, result.report["kernels"]["identical"]) == (0, 2)


def test_an_archives_only_folder_stays_if_the_other_side_has_it(diff, tmp_path):
    folder = write(tmp_path / "lib", {"src/a.cu": source("a", "", "")})
    archive = tmp_path / shutil.make_archive(tmp_path / "packed", "zip", folder, ".")
    for sides in (archive, folder), (folder, archive):
        assert diff(*sides, *NO_NVRTC).report["kernels"]["identical"] == 1


def test_files_ids_and_the_order_of_records_do_not_matter(diff):
    def part(name, id):
        return [schedule(launch(id, "y", "x"), name=name), kernel(name, id=id), HEADER]

    base = part("a", "k0")[:2] + part("b", "k1")
    result = diff(base, {"2.jsonl": part("a", "k"), "x/1.jsonl": part("b", "k")}, *NO_NVRTC)
    assert (result.status, result.report["kernels"]["identical"]) == (0, 2)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: ("\ufeff" + text).encode("utf-16-be"),
        lambda text: text.replace("\n", "\r\n\r\n").encode(),
        lambda text: text.rstrip().encode(),
    ],
)
def test_files_as_editors_save_them(diff, save):
    records = single("y[i] = 1; // größer 😀")
    text = "".join(json.dumps(item, ensure_ascii=False) + "\n" for item in [HEADER, *records])
    assert diff(records, {"a.jsonl": save(text)}, *NO_NVRTC).status == 0


def test_unknown_fields_are_ignored(diff):
    head = [record | {"later": [1]} for record in [HEADER, *single()]]
    head[2]["launches"][0]["args"][0]["note"] = "x"
    assert diff(single(), head, *NO_NVRTC).status == 0


@pytest.mark.parametrize(
    "spellings",
    [
        [{"f32": 0.1}, {"f32": "0.1"}, {"f32": "0x3dcccccd"}],
        [{"f32": float("-inf")}, {"f32": "-inf"}, {"f32": "0xff800000"}],
        [{"f16": 1.5}, {"f16": "0x3e00"}],
        [{"bf16": -2}, {"bf16": "0xC000"}],
        [{"i32": -1}, {"i32": "0xffffffff"}],
        [{"u64": "18446744073709551615"}, {"u64": "0xffffffffffffffff"}],
        [{"bool": True}, {"bool": 1}],
    ],
)
def test_a_scalars_spellings_are_one_value(diff, spellings):
    first, *others = ([kernel("k"), schedule(launch("k", arg))] for arg in spellings)
    assert [diff(first, other, *NO_NVRTC).status for other in others] == [0] * len(others)


def test_a_source_may_be_a_blob(diff):
    head = single()
    text = head[0]["source"]
    name = hashlib.sha256(text.encode()).hexdigest()
    head[0]["source"] = {"blob": name}
    assert diff(single(), {"a.jsonl": head, f"blobs/{name}": text}, *NO_NVRTC).status == 0
    assert "is damaged" in diff(single(), {"a.jsonl": head, f"blobs/{name}": "x"}).stderr
    assert f"blobs/{name} is missing" in diff(single(), {"a.jsonl": head}).stderr


def edited(line, path, value):
    records = copy.deepcopy([HEADER, *single()])
    *steps, last = path
    target = records[line - 1]
    for step in steps:
        target = target[step]
    target[last] = value
    return records


ARG = ("launches", 0, "args", 1)


@pytest.mark.parametrize(
    "line, path, value, cause",
    [
        (1, ["version"], 2, "version 2"),
        (1, ["requires"], ["wings"], "requires 'wings'"),
        (1, ["part"], "3/2", '"part"'),
        (1, ["version"], None, '"version" is missing'),
        (1, ["partial"], "no", '"partial" must be true or false'),
        (1, ["exit_status"], "failed", '"exit_status": '),
        (2, ["type"], None, 'it has no "type"'),
        (2, ["id"], 7, '"id" must be a string'),
        (2, ["name"], "", '"name" is empty'),
        (2, ["options"], [3], "must hold only strings"),
        (2, ["origin"], {"line": 3}, '"origin": "file" is missing'),
        (2, ["source"], 7, "expected a string"),
        (2, ["source"], {"blob": "../secret"}, "64 lower-case hex digits"),
        (2, ["language"], "cubin", "it is not a cubin"),
        (2, ["headers"], "a.h", "must map names to text"),
        (2, ["headers"], [{"name": "a.h"}], '"source" is missing'),
        (2, ["shortfall"], {"kind": "late"}, "unknown kind 'late'"),
        (2, ["type"], "kernal", "unknown record type 'kernal'"),
        (2, ["source"], None, '"source" is missing'),
        (2, ["source"], "a\0b", "NUL"),
        (2, ["options"], "-O3", '"options" must be an array'),
        (2, ["arch"], "gfx90a", "not a CUDA architecture"),
        (2, ["files"], {"../x.h": ""}, "not a relative path inside"),
        (3, ["launches", 0, "kernel"], "k9", "unknown kernel id 'k9'"),
        (3, ["launches", 0, "op"], "jump", "unknown op 'jump'"),
        (3, ["launches", 0, "grid"], [0, 1, 1], '"grid"'),
        (3, ["launches", 0, "block"], [1.5], '"block"'),
        (3, ARG, {"buffer": "z"}, "unknown buffer id 'z'"),
        (3, ARG, {"buffer": "x", "offset": 257}, '"offset"'),
        (3, ARG, {"buffer": "x", "access": "x"}, '"access"'),
        (3, ARG, {"texture": 1}, "unknown argument form 'texture'"),
        (3, ARG, {"i8": 128}, "128 is not a value of type i8"),
        (3, ARG, {"u32": -1}, "-1 is not a value of type u32"),
        (3, ARG, {"f16": 1e6}, "not a value of type f16"),
        (3, ARG, {"i64": 2**53 + 1}, "must be a string"),
        (3, ARG, {"bytes": "abc"}, "hex digits"),
        (3, ARG, {"bytes": "00", "pointers": [{"at": 0, "buffer": "x"}]}, "does not fit"),
        (3, ARG, "x", "argument"),
        (3, ARG, {"i8": 1, "u8": 1}, "it is both i8 and u8"),
        (3, ARG, {"f32": [1]}, "must be a number or a string"),
        (3, ["name"], None, '"name" is missing'),
        (3, ["launches"], None, '"launches" is missing'),
        (3, ["launches", 0, "kernel"], None, "must be a kernel's id"),
        (3, ["launches", 0, "globals"], [{"buffer": "x"}], "global"),
        (3, ["launches", 0], {"op": "fill", "to": {"buffer": "x"}, "value": 1}, '"value": '),
        (3, ["gaps"], [{"count": 1}], 'gap 1: "what" is missing'),
        (3, ["buffers", 0, "contents"], ["one"], "one is not a value of type f32"),
        (3, ["buffers", 0, "size"], -4, '"size"'),
        (3, ["buffers", 0, "size"], 6, "not a whole number of f32"),
        (3, ["buffers", 0, "dtype"], "f31", "unknown dtype 'f31'"),
        (3, ["buffers", 0, "id"], "x", "the id 'x' is repeated"),
        (3, ["buffers", 0, "contents"], [1, 2], "contents are 8 bytes"),
    ],
)
def test_a_bad_record_is_named(diff, line, path, value, cause):
    result = diff(single(), edited(line, path, value))
    assert (result.status, result.report["verdict"]) == (2, "error")
    assert f"head.jsonl:{line}: " in result.stderr and cause in result.stderr


@pytest.mark.parametrize(
    "text, message",
    [
        (jsonl(single())[:-20], "a.jsonl:3: malformed or cut-off JSON"),
        (jsonl(single()) + "oops\n", "a.jsonl:4: malformed JSON at column 1"),
        (jsonl(single()).replace("\n", " ", 1), "a.jsonl:1: more text after"),
        (jsonl(single()).split("\n", 1)[1], "needs a header"),
        (json.dumps(HEADER, indent=1), "one whole record on each line"),
        ("", "the file is empty"),
        (jsonl([]), "the capture is empty"),
        (jsonl(single() + single()[:1]), "a.jsonl:4: kernel id 'k' is repeated: line 2"),
        (jsonl(single() + single()[1:]), "a.jsonl:4: the schedule name 's' is repeated"),
    ],
)
def test_a_bad_file_is_named(diff, text, message):
    result = diff(single(), {"a.jsonl": text})
    assert result.status == 2 and message in result.stderr


def test_a_corrupt_or_missing_archive_is_named(diff, tmp_path):
    archive = tmp_path / shutil.make_archive(tmp_path / "a", "zip", write(tmp_path / "l", LIBRARY))
    archive.write_bytes(archive.read_bytes()[:150])
    for path in archive, tmp_path / "absent.zip":
        result = diff(path, single())
        assert result.status == 2 and str(path) in result.stderr


@pytest.mark.parametrize(
    "args, cause",
    [
        (["y"], "it has 1 argument, but the kernel takes 2"),
        (["y", {"f64": 1}], "argument 2 is f64 (8 bytes), but the kernel takes 4 bytes"),
        (["y", {"i32": 1}], "argument 2 is i32, but the kernel takes a float"),
    ],
)
def test_arguments_must_fit_the_kernel(diff, args, cause):
    scale = kernel("k", "y[i] *= a;", "float *y, float a")
    result = diff(
        [scale, schedule(launch("k", "y", {"f32": 2}))], [scale, schedule(launch("k", *args))]
    )
    assert result.status == 2 and "head.jsonl:3: schedule 's': launch 1" in result.stderr
    assert cause in result.stderr


def test_parts_join_and_must_all_be_there(diff):
    def part(index):
        return [
            HEADER | {"part": f"{index}/2"},
            kernel("k"),
            schedule(launch("k", "y", "x"), name=str(index)),
        ]

    whole = {"1.jsonl": part(1), "2.jsonl": part(2)}
    assert diff(whole, whole).status == 0
    assert "part 2/2 is missing" in diff(whole, part(1)).stderr


def test_variants_are_never_joined_or_compared(diff):
    def leg(name):
        return [HEADER | {"variant": name}, kernel("k"), schedule(name=name, buffers=[buffer("x")])]

    mixed = diff(leg("a"), {"a.jsonl": leg("a"), "b.jsonl": leg("b")})
    assert "but another file of the capture has the variant" in mixed.stderr
    assert diff(leg("a"), leg("b")).status == 2
