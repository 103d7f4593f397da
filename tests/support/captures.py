"""Writes captures, and runs the real binary on them."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
KREPLAY = os.environ.get("KREPLAY", str(ROOT / "build" / "kreplay"))
CORPUS = ROOT.parent / "shared" / "corpus"
DEVICE = os.environ.get("KREPLAY_TEST_DEVICE", "cpu")
needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="../shared/corpus is absent")
only_on_cpu = pytest.mark.skipif(DEVICE != "cpu", reason="it is about the CPU device")
HEADER = {"type": "capture", "version": 1}
SIZES = {"bool": 1, "f16": 2, "bf16": 2, "f32": 4, "f64": 8}
SIZES |= {f"{sign}{bits}": bits // 8 for sign in "iu" for bits in (8, 16, 32, 64)}
N = 64


def source(name, params, body, prelude=""):
    return (
        f'{prelude}extern "C" __global__ void {name}({params}) {{\n'
        f"  int i = blockIdx.x * blockDim.x + threadIdx.x;\n  {body}\n}}\n"
    )


def kernel(name, body="y[i] = x[i] + 1;", params="float *y, const float *x", prelude="", **fields):
    record = {"type": "kernel", "id": name, "name": name, "language": "cuda", "arch": "sm_80"}
    return record | {"source": source(name, params, body, prelude)} | fields


def buffer(id, dtype="f32", count=N, **fields):
    return {"id": id, "size": count * SIZES[dtype], "dtype": dtype} | fields


def output(id, dtype="f32", count=N, **fields):
    return buffer(id, dtype, count, name=id, output=True, **fields)


def launch(kernel, *args, grid=2, block=N // 2, **fields):
    """An argument that is a string names a buffer."""
    args = [{"buffer": arg} if isinstance(arg, str) else arg for arg in args]
    return {"kernel": kernel, "grid": [grid, 1, 1], "block": [block, 1, 1], "args": args} | fields


def schedule(*launches, name="s", buffers=(), **fields):
    """Buffers that the launches use and `buffers` lacks are N floats."""
    declared = {item["id"]: item for item in buffers}
    for entry in launches:
        for arg in entry.get("args", []) + [entry.get("to", {}), entry.get("from", {})]:
            if "buffer" in arg:
                declared.setdefault(arg["buffer"], buffer(arg["buffer"]))
    record = {"type": "schedule", "name": name, "buffers": list(declared.values())}
    return record | {"launches": list(launches)} | fields


def single(body="y[i] = x[i] + 1;", buffers=(), **fields):
    """One kernel k(y, x), launched once."""
    return [kernel("k", body, **fields), schedule(launch("k", "y", "x"), buffers=buffers)]


def jsonl(records):
    if not any(record.get("type") == "capture" for record in records):
        records = [HEADER, *records]
    return "".join(json.dumps(record) + "\n" for record in records)


def write(path, capture):
    """Records become a .jsonl file, a dict of paths a folder, and a Path stays as it is."""
    if isinstance(capture, Path):
        return capture
    if isinstance(capture, list):
        path = path.with_suffix(".jsonl")
        path.write_text(jsonl(capture))
        return path
    for name, contents in capture.items():
        contents = jsonl(contents) if isinstance(contents, list) else contents
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return path


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str
    report: dict

    @property
    def kinds(self):
        return sorted(finding["kind"] for finding in self.report["findings"])

    @property
    def findings(self):
        """Without their places, since each run has its captures in a folder of its own."""
        return [
            {key: value for key, value in finding.items() if key not in ("file", "origin")}
            for finding in self.report["findings"]
        ]

    @property
    def body(self):
        """What the terminal shows below its three leading lines."""
        return self.stdout.split("\n\n", 1)[1]

    def all(self, kind):
        return [finding for finding in self.report["findings"] if finding["kind"] == kind]

    def one(self, kind):
        assert len(self.all(kind)) == 1, self.stdout + self.stderr
        return self.all(kind)[0]


def run(folder, *args, env=None):
    """Runs a command with --json, and checks that it left nothing in its TMPDIR."""
    scratch, report = folder / "tmp", folder / "report.json"
    scratch.mkdir(exist_ok=True)
    report.unlink(missing_ok=True)
    done = subprocess.run(
        [KREPLAY, *map(str, args), "--json", report],
        capture_output=True,
        text=True,
        cwd=folder,
        env=os.environ | {"TMPDIR": str(scratch)} | (env or {}),
        timeout=900,
    )
    assert list(scratch.iterdir()) == []
    parsed = json.loads(report.read_text()) if report.exists() else {}
    return Result(done.returncode, done.stdout, done.stderr, parsed)
