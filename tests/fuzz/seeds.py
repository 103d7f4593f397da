"""Usage: seeds.py FOLDER TARGET...

Writes valid inputs for each fuzz target to FOLDER/TARGET, and their words to FOLDER/TARGET.dict.
They are what the other tests use.
"""

import hashlib
import io
import json
import re
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path += [str(TESTS / folder) for folder in ("", "benchmark", "cpu", "diff")]

import result_files
from calling_kernels import CALLS
from checked_kernels import CORRECT, FAULTS, source_of
from instruction_cases import CASES
from renamed_kernels import NOT_RENAMES, RENAMES, renamed
from sharded_suite import suite

from support import builds, captures
from support.captures import HEADER, buffer, kernel, launch, output, schedule
from support.cuda import compile_cubin, compile_ptx
from support.recorder import Project

SHA = "0123456789abcdef0123456789abcdef01234567"
BLOB = hashlib.sha256(b"blob").hexdigest()
SMALL = captures.source("k", "float *y, const float *x, int n", "if (i < n) y[i] = x[i] + 1;")
WITH_DATA = """
    __constant__ float table[4] = {1, 2, 3, 4};
    __device__ int total;
    struct Job { float *to; short count; };
    __device__ __noinline__ float look(int i) { return table[i & 3]; }
    extern "C" __global__ void k(Job job) {
        __shared__ float tile[32];
        tile[threadIdx.x] = look(job.count);
        __syncthreads();
        job.to[atomicAdd(&total, 1)] = tile[0];
    }"""
LOOSE = {
    "a.cu": '#include "lib/a.h"\n/* one */ #include <b.cuh>\n' + SMALL,
    "lib/a.h": '#include "../b.cuh"\n#define A "x\\"" \\\n + 1 // two\n',
    "b.cuh": "#pragma once\n",
    "c.ptx": ".version 8.0\n.target sm_80\n.entry k() { ret; }\n",
    "benchmarks/times.csv": "gemm,1,ms\n",
}


def every_field(step=1, **language):
    """Records that use all of the format. Another step changes most of them."""
    origin = {"file": "tests/test_a.py", "line": 3}
    struct_arg = {"bytes": "00" * 16, "pointers": [{"at": 8, "buffer": "x", "offset": 4}]}
    scalars = {"f32": step}, {"u64": "18446744073709551615"}, {"f16": "0x3c00"}, {"bool": True}
    return [
        HEADER | {"producer": "p", "commit": SHA, "variant": "v", "part": "1/1", "exit_status": 0},
        kernel("k", f"y[i] = {step};", options=["-DA=1"], input={"n": 1.0}, **language),
        kernel(f"r{step}", headers={"a.h": "1"}, files={"b/c.h": {"hex": "31"}}, **language),
        kernel("t<float>", name_expressions=["t<float>"], origin=origin, **language),
        schedule(
            launch("k", "y", {"buffer": "x", "offset": 4, "access": "r"}, *scalars, shared=16),
            {"op": "copy", "to": {"buffer": "z"}, "from": {"buffer": "y"}, "size": 8 * step},
            {"op": "fill", "to": {"buffer": "z"}, "value": {"f32": 0}},
            launch(f"r{step}", "z", struct_arg, cluster=[step], cooperative=True, hints="h"),
            launch("k", "z", "y", globals=[{"buffer": "g"}]),
            buffers=[
                output("y"),
                buffer("x", "i32", 2, contents=[1, -step]),
                buffer("g", "u8", 2, contents="00ff") | {"global": "table"},
            ],
            origin=origin,
        ),
        schedule(*[launch("k", "y", varies=True)] * step, name="u", unstable="it is random"),
        schedule(launch("k", "y"), name="g", gaps=[{"what": "cuBLAS", "count": step}]),
    ]


def as_folder(files):
    return "".join(
        f"==> {name}\n{captures.jsonl(text) if isinstance(text, list) else text}\n"
        for name, text in files.items()
    )


def manual_examples(page):
    text = (captures.ROOT / "docs" / page).read_text()
    return re.findall(r"```json\n(.*?)```", text, re.DOTALL)


def capture(_):
    with_blob = [kernel("k", source={"blob": BLOB}, ptx="", cubin={"hex": "7f"})]
    stopped = {"kind": "stopped", "message": "m", "log": "l"}
    regenerated = [HEADER | {"requires": ["regenerated"]}, kernel("k", shortfall=stopped)]
    space = json.loads(manual_examples("reference/comparing.md")[-1])
    folders = [
        {"a.jsonl": every_field()},
        {"a.jsonl": with_blob, f"blobs/{BLOB}": "blob", "b.jsonl": [kernel("b")]},
        {"a.jsonl": regenerated},
        {"a.jsonl": [space, schedule(launch(space["id"], "y"))]},
        LOOSE,
    ]
    return map(as_folder, folders)


def lines(_):
    records = [HEADER, kernel("é€😀", input={"n": [1.0, -2e-3, 2**64]}), schedule(launch("k", "y"))]
    yield captures.jsonl(records)
    text = [json.dumps(record, ensure_ascii=False, separators=",:") for record in records]
    for ending, encoding in (("\r\n", "utf-8-sig"), ("\r", "utf-16-le"), ("\n", "utf-16-be")):
        yield (("" if encoding == "utf-8-sig" else "\ufeff") + ending.join(text)).encode(encoding)


def zipped(files, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", method) as writer:
        for name, contents in files.items():
            writer.writestr(zipfile.ZipInfo(name), contents, method)
    return packed.getvalue()


def tarred(files, compression):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode=f"w:{compression}") as writer:
        for name, text in files.items():
            member = tarfile.TarInfo(f"top/{name}")
            member.size = len(text)
            writer.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


def archive(_):
    records = captures.jsonl(captures.single())
    files = {"a.jsonl": records, "b.cu": SMALL}
    yield from (tarred(files, compression) for compression in ("", "gz", "bz2", "xz"))
    yield from (zipped(LOOSE), zipped(files, zipfile.ZIP_DEFLATED), zipped({"odd": records}))
    yield from (zipped({"inner.tgz": tarred(files, "gz")}), records, records.encode("utf-16"))


def in_metal(files):
    """Kernels of a language that is compared as text need no compiler."""
    records = [r | {"language": "metal"} if "source" in r else r for r in files["a.jsonl"]]
    return files | {"a.jsonl": records}


def compare(_):
    for pair in (
        [in_metal(suite(changed)) for changed in (False, True)],
        [{"a.jsonl": every_field(step, language="metal")} for step in (1, 2)],
        [{"a.jsonl": every_field(language="metal")}] * 2,
    ):
        sides = zip(("base", "head"), pair, strict=True)
        yield as_folder({f"{side}/{name}": files[name] for side, files in sides for name in files})


def shards(scratch):
    sides = [captures.write(scratch / str(changed), suite(changed)) for changed in (False, True)]
    for count in (1, 2):
        options = [(f"--shard={index + 1}/{count}", "--device=cpu") for index in range(count)]
        runs = [captures.run(scratch, "diff", *sides, *each) for each in options]
        yield "\n".join(json.dumps(run.report["shard"], separators=",:") for run in runs)


def cache(scratch):
    sides = [captures.write(scratch / n, [kernel("k", f"y[i] = {n};")]) for n in "12"]
    captures.run(scratch, "diff", *sides, "--cache", scratch / "cache")
    values = [path.read_bytes()[hashlib.sha256().digest_size :] for path in scratch.glob("cache/*")]
    return [value for value in values if b"\x7fELF" in value]


def benchmarks(_):
    yield from (text for text, _ in result_files.SAMPLES.values())
    yield 'Results\r\nname;value;unit;range\r\n"a;b";1.234,5;µs;± 3\r\n'.encode("utf-16")
    yield from ("op,n,ms,tile\nmm,8,1.5,2\nmm,8,3,4\n", '{"op": "mm", "n": 8, "ms": [1, 2]}\n')
    yield "name,iterations,gamma,time_ms,max\nk,1,0.5,1,2\nk,9,0.7,9,12\nTotal,,,10,\n"
    yield "\x1b[1mstep\x1b[0m\n" + json.dumps(result_files.custom(("a", 1, "GB/s", "5%")))


def history(_):
    anchor = {"value": 0.01, "low": 0.009, "high": 0.011, "centre": -4.6, "spread": 0.01}
    anchor |= {"count": 9, "reason": "accepted change", "commit": SHA}
    track = {"idle": 0, "values": [0.01, 0.0101, 0.0099, 0.002, 0.0102, 0.01], "moved": [3]}
    track |= dict.fromkeys(("anchor", "candidate", "former"), anchor)
    series = [{"key": f"{name}\x1fs\x1f\x1f0"} | track for name in ("gemm", "scan")]
    yield json.dumps({"version": 1, "series": series})


def config(_):
    yield from manual_examples("reference/configuration.md")
    yield '{"arch": "sm_90a", "launch": "all", "jobs": 2, "floor": "2 us", "time-budget": 1.5}'
    pattern = r"(?:a|b)+ (?<name>[^\]\s-]{1,3}) (?P<value>[[:digit:]\d.]+) {unit}"
    logs = [{"name": "n", "pattern": pattern, "better": "higher", "files": "*.log"}]
    yield json.dumps({"benchmarks": {"logs": logs, "decimal": "comma", "x-columns": ["M"]}})
    table = {"name": "op", "keys": ["n"], "values": ["ms", {"column": "x", "better": "higher"}]}
    yield json.dumps({"benchmarks": {"tables": [table | {"gpu-column": "gpu", "files": "*.csv"}]}})


def event(_):
    commit, own = {"id": SHA, "message": "Tune\n\nmore"}, {"id": 1}
    pull = {"number": 7, "title": "t", "head": {"sha": SHA}, "base": {"ref": "b", "repo": own}}
    queue = f"refs/heads/gh-readonly-queue/master/pr-7-{SHA}"
    group = {"head_ref": queue, "base_ref": "refs/heads/master", "base_sha": SHA}
    run = {"repository": own, "head_repository": own, "workflow_id": 2, "head_branch": "master"}
    head = {"head_sha": SHA, "head_commit": commit}
    refs = "refs/heads/master", "refs/heads/pull-request/7", "refs/tags/v1", queue
    for name, payload in [
        *(("push", {"ref": ref, "head_commit": commit, "deleted": False}) for ref in refs),
        ("schedule", {}),
        ("workflow_dispatch", {"ref": "master"}),
        ("pull_request", {"pull_request": pull}),
        ("issue_comment", {"issue": {"number": 7, "title": "t", "pull_request": {}}}),
        ("merge_group", {"merge_group": group | head}),
        ("workflow_run", {"workflow_run": run | head | {"pull_requests": [pull]}}),
    ]:
        yield f"{name}\n" + json.dumps(payload | {"repository": {"default_branch": "master"}})


def comment(_):
    yield from ("/ok to test", f"Thanks.\r\n\r\n /OK to test {SHA}\r\n", "/ok to test please")
    yield "> quoted\n/ok to test\n\n```sh\n/ok to test\n```\n~~~\n~~~\n\n    /ok to test\n"
    yield "<!--\n/ok to test\n-->\n<details>\n\n`a\n/ok to test`\n</details>\n- [x](\n)\n"
    yield "[PR] Tune [run_process_replay: code, kernels benchmarks] [skip_process_replay]"


def reply(_):
    sizes = {"grid": [2, 1], "block": [32], "shared": 8, "cluster": [2], "pick": [1, 0]}
    made = {"id": 0, "source": "new", "name": "n", "language": "cuda", "arch": "sm_90"}
    made |= {"options": ["-G"], "headers": {"a.h": ""}, "files": {"b.h": {"hex": "31"}}}
    replies = made, made | sizes, made | {"launches": [sizes, sizes]}, {"id": 0, "error": "no\n"}
    return map(json.dumps, replies)


def source(_):
    prelude = "#include <cuda_fp16.h>\n#ifndef A\n#define A (1 + \\\n 2) // 'a'\n#endif\n"
    prelude += '__device__ float f(float v) { asm("neg.f32 %0, %0;" : "+f"(v)); return v; }\n'
    cases = [(prelude, *case) for case in RENAMES.values()] + list(NOT_RENAMES.values())[:16]
    for prelude, body, names in cases:
        sides = body, renamed(body, names)
        yield "\f".join(kernel("k", side, prelude=prelude)["source"] for side in sides)
    bodies = "y[i] = 1;", 'printf("%f", sin(x[i]));'
    members = [
        captures.source(f"kreplay_k{n:07}", "double *y, double *x", bodies[n]) for n in (0, 1)
    ]
    yield "\f" + compile_ptx("".join(members))


def build(_):
    code = builds.host_object(builds.unit(WITH_DATA, ptx=(80,)))
    packed = builds.unit(SMALL, flags=builds.ZSTD, options=("-rdc=true", "-lineinfo"))
    yield from (code, packed, builds.static_library(code), builds.library(SMALL, flags=builds.LZ4))
    yield builds.host_object(compile_cubin(SMALL) + SMALL.encode() + b"\0", ".rodata")
    yield builds.fat_binary(builds.member(builds.LTO_IR, b"bytes"))
    item = {"file": "k.o", "what": "source", "sha256": "0" * 64, "member": 0}
    index = json.dumps({"version": 1, "modules": [item], "opaque": [item], "unread": [item]})
    yield (
        f"==> kreplay-device-code.json\n{index}\n==> kreplay-device-code.fatbin\n".encode() + packed
    )


def image(_):
    for source in (SMALL, WITH_DATA):
        yield from (compile_ptx(source, "-lineinfo"), compile_cubin(source))
    yield from (compile_cubin(WITH_DATA, options=[each]) for each in ("-lineinfo", "-rdc=true"))
    yield builds.unit(SMALL)
    packed = b"\xb1.entry k(){\x01\x00\x60}}}}}}"
    yield builds.fat_binary(
        builds.member(builds.PTX, b".entry k(){{{{{{}}}}}}", 80, builds.LZ4, packed)
    )


PROGRAM = f"""
    f = load(compiled(source("y[i] = x[i] * A;", prelude='#include "a.h"'), "-DB=1",
                      headers={{"a.h": "#define A 2"}}))
    y = apply(f, upload())
    cu("MemcpyDtoD_v2", at(y, 8), upload(), c_size_t(16))
    cu("MemsetD32_v2", y, 1, c_size_t(2))
    download(y)
    os.environ["PYTEST_CURRENT_TEST"] = "test_a.py::test_b[1] (call)"
    launch(f, made("MemAllocManaged", c_size_t(256), 1, kind=c_uint64), y)
    cu("CtxSynchronize")
    g = load(compiled({WITH_DATA!r}))
    write(symbol(g, "total"), [1], "i")
    launch(g, (c_uint64 * 2)(y.value, 1), block=32)
    os.environ["KREPLAY_SEARCH"] = "search"
    for block in (16, 32):
        apply(f, y, block=block)
"""


def journal(scratch):
    project = Project(scratch / "project")
    project.write("main.py", "    from client import *" + PROGRAM)
    project.capture("sh", "-ec", '"$0" main.py; cp "$KREPLAY_JOURNALS"/j-* .', sys.executable)
    return [path.read_bytes().rstrip(b"\0") + bytes(256) for path in project.root.glob("j-*")]


def cpu(_):
    sources = [CALLS, *(source_of(body) for body, _ in [*FAULTS.values(), *CORRECT.values()])]
    return [case.ptx for case in CASES] + [compile_ptx(text, "-lineinfo") for text in sources]


def write(folder, target):
    """Each target has a function of its name above. Returns the paths of its seeds."""
    with tempfile.TemporaryDirectory() as scratch:
        made = globals()[target](Path(scratch))
        seeds = [seed.encode() if isinstance(seed, str) else seed for seed in made]
    (folder / target).mkdir(parents=True, exist_ok=True)
    paths = [folder / target / f"seed-{number}" for number in range(len(seeds))]
    for path, seed in zip(paths, seeds, strict=True):
        path.write_bytes(seed)
    text = re.sub(r"//.*|[$%]\w+\d", "", b"\n".join(seeds).decode("latin-1"))
    words = set(re.findall(r"[.%]?[A-Za-z][\w:-]{1,30}", text, re.ASCII))
    words |= {"-1", "1e308", "1e-320", "4294967296", "9007199254740992", "null", "NaN", "[]", "{}"}
    (folder / f"{target}.dict").write_text("".join(f'"{word}"\n' for word in sorted(words)))
    return paths


if __name__ == "__main__":
    for name in sys.argv[2:]:
        write(Path(sys.argv[1]), name)
