"""Small tables laid out as each tool's own writer does, with the value of each result in them.

In every one, the text MOVING stands once: in the value of the result that SLOWED names.
"""

import csv
import io
import json

MOVING = "41.25"


def table(*rows, **dialect):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", **dialect).writerows(rows)
    return text.getvalue()


NVBENCH = (
    "Benchmark,Device,Device Name,T,Elements (pow2),Elements,Skipped,Samples,CPU Time (sec),Noise,"
    "GPU Time (sec),Noise,GlobalMem BW (bytes/sec),BWUtil,Samples,Batch GPU (sec),Stride\n"
    "copy,0,NVIDIA A100,F32,2^10,1024,No,800,0.5,0.02,41.25,0.001,9e11,0.5,900,40.5,\n"
    "copy,0,NVIDIA A100,F64,2^10,1024,Yes,,,,,,,,,,\n"
    "gather,0,NVIDIA A100,,,,No,700,0.5,0.02,0.125,0.001,,,800,0.0625,4\n"
)

GOOGLE = (
    "Run on (2 X 2400 MHz CPU s)\nLoad Average: 0.11, 0.39, 0.75\ngpu: NVIDIA A100\n"
    "name,iterations,real_time,cpu_time,time_unit,bytes_per_second,items_per_second,label,"
    'error_occurred,error_message,"peak"\n'
    '"scan/8",274,41.25,0.5,us,,,"a, ""b""",,,5\n'
    '"sort",10,1.5,0.5,ms,,,,,,5\n"sort",11,2.5,0.5,ms,,,,,,5\n'
    '"sort_mean",2,2,0.5,ms,,,,,,5\n"sort_stddev",2,0.7,0,ms,,,,,,0\n"sort_p90",2,2.5,0,ms,,,,,,5\n'
    '"sort_BigO",,3.5,1.5,N,,,,,,\n"sort_RMS",,0.5,0.5,,,,,,,\n'
    '"sort_large",9,7.5,0.5,ms,,,,,,5\n"row_mean",9,3.5,0.5,ns,,,,,,5\n'
    '"wide",,,,,,,,false,"needs sm_90"\n'
)

CUTLASS = (
    "Problem,Provider,OperationKind,Operation,Disposition,Status,gemm_kind,m,n,k,A,B,C,D,alpha,beta,"
    "split_k_slices,cta_m,Bytes,Flops,Flops/Byte,Runtime,GB/s,GFLOPs\n"
) + "".join(
    f"{problem},{provider},gemm,sgemm_nn,{disposition},success,universal,{m},64,32,f32:column,"
    f"f32:column,f32:column,f32:column,1,0,{slices},128,4096,8192,2,{time},1.5,2.5\n"
    for problem, provider, disposition, m, slices, time in [
        (1, "CUTLASS", "passed", 128, 1, MOVING),
        (1, "cuBLAS", "not_verified", 128, 1, 0.5),
        (2, "CUTLASS", "passed", 256, 2, 1.5),
    ]
)


def llama_record(n_prompt, n_gen, rate, **settings):
    return {
        "build_commit": "abc1234",
        "cpu_info": "Xeon",
        "gpu_info": "NVIDIA A100",
        "backends": "CUDA",
        "model_filename": "tiny.gguf",
        "model_type": "tiny 1B Q4_0",
        "n_batch": 2048,
        "type_k": "f16",
        "n_gpu_layers": 99,
        "flash_attn": False,
        "n_prompt": n_prompt,
        "n_gen": n_gen,
        "n_depth": 0,
        "test_time": "2026-01-01T00:00:00Z",
        "avg_ns": 1000,
        "avg_ts": rate,
        "stddev_ts": 0.25,
    } | settings


LLAMA_RECORDS = [
    llama_record(512, 0, 900.5),
    llama_record(0, 128, float(MOVING)),
    llama_record(64, 32, 70.5, n_depth=256, flash_attn=True),
]
LLAMA_VALUES = {
    "tiny 1B Q4_0 pp512": 900.5,
    "tiny 1B Q4_0 tg128": 41.25,
    "tiny 1B Q4_0 pp64+tg32 @ d256 fa=1": 70.5,
}
LLAMA_MARKDOWN = """ggml_cuda_init: found 1 CUDA devices:
  Device 0: NVIDIA A100, compute capability 8.0, VMM: yes
| model        |     size | params | backend | ngl | fa |             test |           t/s |
| ------------ | -------: | -----: | ------- | --: | -: | ---------------: | ------------: |
| tiny 1B Q4_0 | 0.59 GiB | 1.10 B | CUDA    |  99 |  0 |            pp512 | 900.50 ± 0.25 |
| tiny 1B Q4_0 | 0.59 GiB | 1.10 B | CUDA    |  99 |  0 |            tg128 |  41.25 ± 0.25 |
| tiny 1B Q4_0 | 0.59 GiB | 1.10 B | CUDA    |  99 |  1 | pp64+tg32 @ d256 |  70.50 ± 0.25 |

build: abc1234 (1)
"""

LIGER = (
    "kernel_name,kernel_provider,kernel_operation_mode,metric_name,metric_unit,x_name,x_label,"
    "x_value,y_value_50,y_value_20,y_value_80,extra_benchmark_config_str,gpu_name,timestamp,"
    "liger_version\n"
) + table(
    *(
        ["score", "liger", mode, metric, unit, "T", "length", 1024, value, low, high]
        + ['{"H": 8, "B": 2}', "NVIDIA A100", "2026-01-01 10:00:00", "0.5.0"]
        for mode, metric, unit, value, low, high in [
            ("forward", "speed", "ms", MOVING, 41.125, 41.5),
            ("full", "memory", "MB", 256.5, 256.5, 256.5),
        ]
    ),
)

LAUNCH = [
    "ID",
    "Process ID",
    "Process Name",
    "Kernel Name",
    "Block Size",
    "Grid Size",
    "Device",
    "CC",
]


def launch(index, kernel, blocks=64):
    return [index, 700, "app", kernel, "(256, 1, 1)", f"({blocks}, 1, 1)", 0, "8.0"]


def ncu(*rows):
    return "==PROF== Connected to process 700 (/bin/app)\n" + table(*rows, quoting=csv.QUOTE_ALL)


NCU_DETAILS = ncu(
    LAUNCH
    + ["Section Name", "Metric Name", "Metric Unit", "Metric Value", "Rule Name", "Rule Type"],
    launch(0, "scale(float *, int)") + ["Speed Of Light", "Duration", "usecond", MOVING, ""],
    launch(0, "scale(float *, int)") + ["Speed Of Light", "SM Frequency", "hz", "1,410,000.50"],
    launch(0, "scale(float *, int)") + ["SpeedOfLight", "", "", "", "SOLBottleneck", "OPT"],
    launch(0, "scale(float *, int)") + ["Launch", "Cache Configuration", "", "CachePreferNone"],
    launch(1, "scale(float *, int)", 8) + ["Speed Of Light", "Duration", "ns", "910,016", ""],
)
NCU_RAW = ncu(
    LAUNCH + ["device__attribute_display_name", "gpu__time_duration.sum", "lts__t_sectors.sum"],
    [""] * len(LAUNCH) + ["", "us", "sector"],
    launch(0, "scale(float *, int)") + ["NVIDIA A100", MOVING, "1,024"],
    launch(1, "scale(float *, int)", 8) + ["NVIDIA A100", "2.50", "128"],
)
SCALE = "scale(float *, int) block=(256, 1, 1) grid=({}, 1, 1)".format

TRITONBENCH = (
    "(M, N);torch_sum-latency;triton_sum-latency;triton_sum-gbps;triton_sum-speedup\n"
    "(64, 8);0.5;41.25;10.5;0.01\n(128, 8);1.5;0.75;90.5;2.0\naverage;;;50.5;1.005\n"
)
TRITONBENCH_JSON = {
    "tritonbench_sum_fwd[x_(64, -8)-torch_sum]_latency": "0.5",
    "tritonbench_sum_fwd[x_(64, -8)-triton_sum]_latency": MOVING,
    "tritonbench_sum_fwd[x_(64, -8)-triton_sum]_speedup": 0.01,
    "tritonbench_sum_fwd[x_average-triton_sum]_latency": None,
    "tritonbench_sum_fwd[triton_sum]-latency-avg": 20.5,
}

TOOL_SAMPLES = {
    "nvbench-csv": (
        NVBENCH,
        {
            "copy Device=0 Elements=1024 T=F32": 41.25,
            "copy Device=0 Elements=1024 T=F64": None,
            "gather Device=0 Stride=4": 0.125,
        },
    ),
    "google-csv": (
        GOOGLE,
        {"scan/8": 41.25, "sort": 2, "sort_large": 7.5, "row_mean": 3.5, "wide": None},
    ),
    "cutlass": (
        CUTLASS,
        {
            "sgemm_nn m=128 n=64 k=32": 41.25,
            "sgemm_nn m=128 n=64 k=32 Provider=cuBLAS": 0.5,
            "sgemm_nn m=256 n=64 k=32 split_k_slices=2": 1.5,
        },
    ),
    "llama-json": (json.dumps(LLAMA_RECORDS, indent=2) + "\n", LLAMA_VALUES),
    "llama-jsonl": ("".join(json.dumps(each) + "\n" for each in LLAMA_RECORDS), LLAMA_VALUES),
    "llama-csv": (
        table(LLAMA_RECORDS[0], *(each.values() for each in LLAMA_RECORDS), quoting=csv.QUOTE_ALL),
        LLAMA_VALUES,
    ),
    "llama-markdown": (LLAMA_MARKDOWN, LLAMA_VALUES),
    "liger": (
        LIGER,
        {
            "score liger forward speed T=1024 B=2 H=8": 41.25,
            "score liger full memory T=1024 B=2 H=8": 256.5,
        },
    ),
    "ncu-details": (NCU_DETAILS, {SCALE(64): 41.25, SCALE(8): 910016}),
    "ncu-raw": (NCU_RAW, {SCALE(64): 41.25, SCALE(8): 2.5}),
    "tritonbench-csv": (
        TRITONBENCH,
        {
            "head (M, N)=(64, 8) torch_sum-latency": 0.5,
            "head (M, N)=(64, 8) triton_sum-latency": 41.25,
            "head (M, N)=(128, 8) torch_sum-latency": 1.5,
            "head (M, N)=(128, 8) triton_sum-latency": 0.75,
        },
    ),
    "tritonbench-json": (
        json.dumps(TRITONBENCH_JSON, indent=4) + "\n",
        {
            "sum_fwd x=(64, -8) torch_sum-latency": 0.5,
            "sum_fwd x=(64, -8) triton_sum-latency": 41.25,
        },
    ),
    "plain-jsonl": (
        '{"name": "gemm", "shape": {"m": 8}, "time_ms": 41.25}\n'
        '{"name": "relu", "time_ms": [1, 2, 6]}\n',
        {"gemm shape.m=8": 41.25, "relu": 2},
    ),
}

SLOWED = {
    sample: name
    for sample, (_, values) in TOOL_SAMPLES.items()
    for name, value in values.items()
    if value == float(MOVING)
}
