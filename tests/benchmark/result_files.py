"""Small result files in every format, laid out as their tools write them."""

import json
import statistics

from tool_tables import TOOL_SAMPLES


def custom(*rows):
    """Each row is name, value, unit and perhaps a range."""
    keys = ("name", "value", "unit", "range")
    return [dict(zip(keys, row, strict=False)) for row in rows]


def hyperfine(**times):
    return {
        "results": [
            {
                "command": command,
                "median": statistics.median(samples),
                "times": samples,
                "exit_codes": [0] * len(samples),
            }
            for command, samples in times.items()
        ]
    }


def google(*rows, **context):
    """Each row is a name, a time in microseconds and perhaps further fields."""
    return {
        "context": {"num_cpus": 4, **context},
        "benchmarks": [
            {"name": name, "run_name": name, "run_type": "iteration"}
            | {"real_time": time, "cpu_time": 1, "time_unit": "us"}
            | dict(*more)
            for name, time, *more in rows
        ],
    }


def pytest_benchmark(name, cpu="Xeon", **stats):
    return {
        "machine_info": {"cpu": {"brand_raw": cpu}},
        "benchmarks": [{"name": name, "fullname": f"test_a.py::{name}", "stats": stats}],
    }


def nvbench_state(mean, noise="0.001", count=500, device=0, **axes):
    figures = {"time/gpu/mean": mean, "time/gpu/stdev/relative": noise, "sample_size": count}
    return {
        "name": f"Device={device}",
        "device": device,
        "axis_values": [{"name": key, "value": value} for key, value in axes.items()] or None,
        "summaries": [
            {"tag": f"nv/cold/{tag}", "data": [{"name": "value", "value": str(value)}]}
            for tag, value in figures.items()
            if value is not None
        ],
        "is_skipped": False,
    }


def nvbench(*states, gpus=("NVIDIA A100",)):
    used = sorted({state["device"] for state in states})
    return {
        "meta": {"version": {"json": {"major": 1, "minor": 0}}},
        "devices": [{"id": index, "name": name} for index, name in enumerate(gpus)],
        "benchmarks": [{"name": "copy", "devices": used, "states": list(states)}],
    }


def tilegym(*configs, file="bench_mm.py"):
    table = {"name": "mm", "unit": "TFLOPS", "configs": list(configs)}
    return {"benchmark_file": file, "status": "PASSED", "benchmarks": [table]}


LOG_PATTERNS = [
    {"name": "total", "pattern": "total {value} ms", "unit": "ms"},
    {"name": "speed", "pattern": r"([\d.]+) tok/s", "unit": "tok/s"},
]

JSON_SAMPLES = {
    "google": (google(("gemm/µ", 12.5), ("scan", 3)), {"gemm/µ": 12.5, "scan": 3}),
    "nvbench": (nvbench(nvbench_state("0.25", N="64")), {"copy Device=0 N=64": 0.25}),
    "pytest": (pytest_benchmark("t", median=0.5, rounds=1), {"test_a.py::t": 0.5}),
    "hyperfine": (hyperfine(run=[1, 2, 6]), {"run": 2}),
    "tilegym": (tilegym({"M": "8.0", "K": 8.0, "CuTile": 1.5}), {"mm M=8 K=8 CuTile": 1.5}),
    "custom": (custom(("a {b}", "12.5", "ms")), {"a {b}": 12.5}),
    "bencher": ({"a": {"latency": {"value": 88.5}}}, {"a latency": 88.5}),
}

TEXT_SAMPLES = {
    "csv": ("name,value,unit\ngemm,12.5,ms\nscan,1.25,us\n", {"gemm": 12.5, "scan": 1.25}),
    "tsv": ("gemm, tuned\t12.5\tms\nscan\t3\tus\n", {"gemm, tuned": 12.5, "scan": 3}),
    "triton-csv": (
        "M,N,Triton (GB/s),Torch (GB/s)\n8.000000,16.000000,2.500000,3.000000\n",
        {"head M=8 N=16 Triton": 2.5, "head M=8 N=16 Torch": 3},
    ),
    "triton-printed": (
        "softmax:\n        N  Triton [FP16]  Torch\n"
        "0   256.0         10.500   9.25\n1  1024.0         20.125  19.00\n",
        {
            "softmax N=256 Triton [FP16]": 10.5,
            "softmax N=256 Torch": 9.25,
            "softmax N=1024 Triton [FP16]": 20.125,
            "softmax N=1024 Torch": 19,
        },
    ),
    "log": (
        "enqueue in 1.00 ms\ntotal 20.00 ms, 50.00 tok/s\ntotal 25.00 ms, 40.00 tok/s\n",
        {"total": 22.5, "speed": 45},
    ),
}

# Format: its text, and the value of each result in it.
SAMPLES = (
    TEXT_SAMPLES
    | TOOL_SAMPLES
    | {
        name: (json.dumps(document, indent=1, ensure_ascii=False) + "\n", values)
        for name, (document, values) in JSON_SAMPLES.items()
    }
)
