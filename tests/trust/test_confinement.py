"""No kernel can bring a file from outside its capture into a report, with or without Landlock."""

import ctypes
import json
import os
import shutil

import machine
import pytest
from scenes import contents

from support.captures import KREPLAY, kernel, launch, schedule, single, write
from support.cuda import compile_ptx

WORD, NUMBER = "swordfish", "73519"
HAS_LANDLOCK = ctypes.CDLL(None).syscall(444, 0, 0, 1) > 0


def routes(secrets):
    """Kernels that would quote the secret in an error, in their results, or in their listing."""
    words, number, climb = f"{secrets}/words.h", f"{secrets}/number.h", "../" * 40
    ptx = compile_ptx(kernel("ptx_file")["source"], "-lineinfo")
    assert ".file" in ptx
    ptx = "\n".join(f'.file 1 "{words}"' if ".file" in line else line for line in ptx.splitlines())
    return {
        "absolute": {"prelude": f'#include "{words}"\n'},
        "angled": {"prelude": f"#include <{words}>\n"},
        "relative": {"prelude": f'#include "{climb}{words}"\n'},
        "from_cuda": {"prelude": f"#include <crt/{climb}{words}>\n"},
        "through_proc": {"prelude": f'#include "/proc/self/root{words}"\n'},
        "by_macro": {"prelude": "#include PATH\n", "options": [f'-DPATH="{words}"']},
        "from_header": {"prelude": '#include "a.h"\n', "headers": {"a.h": f'#include "{words}"'}},
        "from_file": {"prelude": '#include "a.h"\n', "files": {"a.h": f'#include "{words}"'}},
        "pre_include": {"options": [f"--pre-include={words}"]},
        "include_path": {"prelude": '#include "words.h"\n', "options": [f"-I{secrets}"]},
        "climbing_path": {"prelude": '#include "words.h"\n', "options": [f"-I{climb}{secrets}"]},
        "ptxas_options": {"options": [f"-Xptxas=--options-file={words}"]},
        "line_error": {"body": "y[i] = nothing;", "prelude": f'#line 1 "{words}"\n'},
        "line_listing": {"prelude": f'#line 1 "{words}"\n', "options": ["-G", "-src-in-ptx"]},
        "ptx_file": {"language": "ptx", "source": ptx.replace("add.f32", "sub.f32")},
        "value": {"body": f'y[i] =\n#include "{number}"\n;'},
        "inherited": {"prelude": '#include "/proc/self/fd/77"\n'},
    }


@pytest.fixture(params=["with Landlock", "without Landlock"])
def prepare(request):
    if request.param == "without Landlock":
        return machine.without("landlock_create_ruleset")
    if not HAS_LANDLOCK:
        pytest.skip("this kernel has no Landlock")
    return lambda: None


@pytest.fixture
def secrets(tmp_path):
    files = {"words.h": f"{WORD} --{WORD};\n" * 9, "number.h": NUMBER}
    return write(tmp_path / "secrets", files)


def reports(folder, base, head, prepare, *options):
    """The findings, and all that was written anywhere."""
    sides = write(folder / "base", base), write(folder / "head", head)
    shutil.rmtree(folder / "out", ignore_errors=True)
    outputs = ["--json", "out/report.json", "--html", "out/report.html", "--keep", "out/kept"]
    command = [KREPLAY, "diff", *sides, "--device", "cpu", *outputs, *options]
    ending = machine.run(command, dict(os.environ), folder, prepare, close_fds=False)
    assert ending.status in (0, 1), ending
    files = contents(folder / "out")
    text = repr(ending) + b"".join(files.values()).decode(errors="replace")
    return json.loads(files["report.json"])["findings"], text


def test_no_route_leads_to_another_file(tmp_path, secrets, prepare):
    def prepare_and_inherit():
        os.write(memory := os.memfd_create("secret"), (secrets / "words.h").read_bytes())
        os.dup2(memory, 77)
        prepare()

    ways = routes(secrets)
    base = [schedule(launch(name, "y", "x"), name=name) for name in ways]
    head = [*base, *(kernel(name, **fields) for name, fields in ways.items())]
    base += map(kernel, ways)
    findings, text = reports(tmp_path, base, head, prepare_and_inherit)
    assert {finding["schedule"] for finding in findings} == ways.keys()
    assert WORD not in text and NUMBER not in text

    # The same kernels do quote the files once the user has opened their folder to the compiler.
    findings, text = reports(tmp_path, base, head, prepare, f"--nvrtc-options=-I{secrets}")
    quoting = {f["schedule"] for f in findings if WORD in str(f) or NUMBER in str(f)}
    assert quoting >= ways.keys() - {"line_error", "line_listing", "ptx_file", "inherited"}


def test_a_loose_file_finds_only_its_own_captures_headers(tmp_path, secrets, prepare):
    head = {"k.cu": '#include "../secrets/words.h"\n', "l.cu": f'#include "{secrets}/words.h"\n'}
    findings, text = reports(tmp_path, single(), head, prepare)
    assert sorted(f["name"] for f in findings if f["kind"] == "broken") == ["k.cu", "l.cu"]
    assert WORD not in text


@pytest.mark.parametrize(
    "link, target",
    [
        ("words.h", "../secrets/words.h"),
        ("other.cu", "../secrets/words.h"),
        ("include", "../secrets"),
        ("words.h", ".git/config"),
        ("words.h", "../head2/words.h"),
    ],
)
def test_a_link_cannot_lead_out_of_a_capture(diff, tmp_path, secrets, link, target):
    source = '#include "words.h"\n#include "include/words.h"\n'
    head = write(tmp_path / "head", {"k.cu": source, ".git/config": WORD, "../head2/words.h": WORD})
    (head / link).symlink_to(target)
    result = diff(single(), head)
    assert result.status == 2 and f"{link}: this link leads out" in result.stderr
    assert WORD not in repr(result)


@pytest.mark.parametrize("name", [".git/config", "a/.env", "a/../.link"])
def test_a_loose_file_cannot_include_what_is_hidden(tmp_path, secrets, prepare, name):
    files = {"k.cu": f'#include "{name}"\n', ".git/config": WORD, "a/.env": WORD}
    head = write(tmp_path / "head", files)
    (head / ".link").symlink_to(secrets / "words.h")
    for capture in head, head / "k.cu":
        findings, text = reports(tmp_path, single(), capture, prepare)
        assert [f["name"] for f in findings if f["kind"] == "broken"] == ["k.cu"]
        assert WORD not in text


def test_a_link_beside_a_lone_file_cannot_lead_out(diff, tmp_path, secrets):
    head = write(tmp_path / "head", {"k.cu": '#include "include/words.h"\n'})
    (head / "include").symlink_to(secrets)
    result = diff(single(), head / "k.cu")
    assert result.status == 2 and "words.h: this link leads out" in result.stderr
    assert WORD not in repr(result)


def test_no_name_in_a_capture_places_a_file(tmp_path, secrets, prepare):
    before, name = contents(secrets), f"{'../' * 40}{secrets}/words.h"
    headers = {name: "", f"{secrets}/new.h": ""}
    sides = [
        [
            kernel("k", f"y[i] = {n};", id=name, headers=headers, origin={"file": name}),
            schedule(launch(name, "y", "x"), name=name),
        ]
        for n in (1, 2)
    ]
    findings, text = reports(tmp_path, *sides, prepare, "--cache=out/cache")
    assert sorted(finding["kind"] for finding in findings) == ["code", "output"]
    assert contents(secrets) == before and WORD not in text


def test_a_link_within_a_capture_is_followed(diff, tmp_path):
    sides = []
    for value in 1, 2:
        source = kernel("k", "y[i] = VALUE;", prelude='#include "value.h"\n')["source"]
        side = write(tmp_path / f".{value}", {"k.cu": source, "a/b.h": f"#define VALUE {value}\n"})
        (side / "value.h").symlink_to("a/b.h")
        (side / "a" / "loop").symlink_to("..")
        (tmp_path / f"to{value}").symlink_to(side)
        sides.append(tmp_path / f"to{value}")
    assert diff(*sides).one("code")["name"] == "k.cu"


def test_an_option_cannot_write_outside(tmp_path, secrets, prepare):
    before = contents(secrets)
    options = {
        "trace": f"--fdevice-time-trace={secrets}/t",
        "pch": f"--create-pch={secrets}/words.h",
    }
    prelude = "#include <vector_types.h>\n"
    head = [kernel(name, prelude=prelude, options=[option]) for name, option in options.items()]
    assert len(reports(tmp_path, [*map(kernel, options)], head, prepare)[0]) == len(options)
    assert contents(secrets) == before


def test_cudas_headers_are_found(tmp_path, prepare):
    base, head = (single(f"y[i] = half({n});", prelude="#include <cuda_fp16.h>\n") for n in (1, 2))
    findings, _ = reports(tmp_path, base, head, prepare)
    assert sorted(finding["kind"] for finding in findings) == ["code", "output"]
