"""The files of tests/fixtures/released-benchmarks, whose results the first release named otherwise.

That release wrote the fixture in three baseline runs, at the factors in RUNS and with CONFIG.
"""

import json

from result_files import pytest_benchmark
from tool_tables import CUTLASS, MOVING

RUNS = (1, 1.02, 1.04)

CONFIG = {
    "benchmarks": {
        "ignore": ["flaky size=1"],
        "rules": [
            {"match": "loose size=1", "threshold": 50},
            {"match": "ruled *-latency", "better": "lower"},
        ],
    }
}


def files(factor):
    def times(value):
        return f"{value * factor:.6g}"

    fuser = pytest_benchmark("softmax", median=float(times(0.002)), rounds=1)
    fuser["machine_info"]["gpu_name"] = "NVIDIA A100"
    return {
        "sizes.csv": "name,size,dtype,time_ms\n"
        f"gemm,128,fp16,{times(3)}\ngemm,256,fp16,{times(3)}\nrelu,128,fp16,{times(3)}\n"
        f"flaky,1,fp16,{factor**50}\nflaky,2,fp16,1\nloose,1,fp16,{factor**4}\nTotal,,,{times(9)}\n",
        "bench.csv": "gemm,1,ms\n",
        "fuser.json": json.dumps(fuser),
        "google.csv": "name,iterations,real_time,cpu_time,time_unit\n"
        + "".join(f"sort{suffix},2,{times(7)},1,us\n" for suffix in ("", "", "_mean", "_stddev")),
        "ruled.csv": f"N;ours-latency\n64;{times(5)}\naverage;{times(5)}\n",
        "sweep.csv": f"N,fwd_ms\n64,{times(11) if factor > 1 else 1}\n",
        "fp16.csv": f"scan,{times(13)},ms\n",
        "fp32.csv": f"scan,{times(29)},ms\n",
        "fp64.csv": f"scan,{times(61)},ms\n",
        "cutlass.csv": CUTLASS.replace(MOVING, times(17)),
    }
