"""Each format's own traps, and each format as people save it."""

import json
import random

import pytest
from bench_gate import Folder
from result_files import (
    JSON_SAMPLES,
    LOG_PATTERNS,
    SAMPLES,
    custom,
    google,
    nvbench,
    nvbench_state,
    pytest_benchmark,
    tilegym,
)

CHATTER = "[INFO] warming up\n[1/3] Building\n{'seed': 1}\n"

SAVED = {
    "clean": lambda text: text,
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "title": lambda text: "Nightly results\n\n" + text,
    "blank-rows": lambda text: "\n" + text.replace("\n", "\n\n"),
    "colour": lambda text: "".join(f"\033[1;32m{line}\033[0m\n" for line in text.splitlines()),
    "log-before": lambda text: CHATTER + text,
    "no-final-newline": lambda text: text.rstrip(),
}


def config_for(name):
    return {"benchmarks": {"logs": LOG_PATTERNS}} if name == "log" else None


def logs(*patterns):
    return {"benchmarks": {"logs": list(patterns)}}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", SAMPLES)
def test_every_format_reads_however_it_was_saved(gate, name, saved):
    text, values = SAMPLES[name]
    run = gate.diff(text, SAVED[saved](text), config=config_for(name))
    assert run.status == 0, run
    assert (run.values, run.kinds) == (values, {})


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("name", SAMPLES)
def test_utf_16_without_its_mark_is_refused_by_that_name(gate, name, encoding):
    message = gate.refusal(SAMPLES[name][0].encode(encoding), config=config_for(name))
    assert "head.out: " in message
    assert "UTF-16 without a byte order mark; save it as UTF-8" in message


@pytest.mark.parametrize("name", JSON_SAMPLES)
def test_json_may_stand_among_a_loggers_lines(gate, name):
    text, values = SAMPLES[name]
    assert gate.read(f'{{"level": "info"}}\n{text}done, 0 errors\n').values == values


@pytest.mark.parametrize("name", JSON_SAMPLES)
def test_cut_off_json_is_refused_with_its_line(gate, name):
    lines = SAMPLES[name][0].splitlines()
    message = gate.refusal(CHATTER + "\n".join(lines[:-2]))
    assert "head.out: malformed or cut-off JSON at line" in message


@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_files_never_crash(gate, name):
    generator = random.Random(name)
    for _ in range(25):
        damaged = bytearray(SAMPLES[name][0].encode())
        for _ in range(3):
            at = generator.randrange(len(damaged))
            damaged[at : at + generator.randrange(3)] = generator.choice(
                [b"", b'"', b",", b"\n", b"-", b"0", b"e999", b"\xff", b"\033", b" ", b"null"]
            )
        run = gate.diff(SAMPLES[name][0], bytes(damaged), config=config_for(name))
        assert run.status in (0, 1, 2), damaged
        assert run.report["verdict"] == ("pass", "fail", "error")[run.status]


@pytest.mark.parametrize(
    "contents, cause",
    [
        ("", "the file is empty"),
        ("\ufeff \r\n", "the file is empty"),
        ("[]", "holds no benchmark results"),
        (google(), "holds no benchmark results"),
        ("name,value,unit\n", "holds no benchmark results"),
        ("All tests passed.\n", "not in a known benchmark format"),
        ("step 1, total 20.00 ms, 50.00 tok/s\n", "a log that the --config file has patterns for"),
        ({"version": 3}, "not in a known benchmark format"),
        (b"\x89PNG\r\n\x1a\n\0\0", "binary"),
        (custom(("k", "fast", "s")), "\"value\" of k: 'fast' is not a number"),
        ([{"name": "k", "unit": "s"}], '"value" of k is missing'),
        ([{"name": "k", "value": 1}, {"value": 2}], 'result 2 has no "name"'),
        ("name,value,unit\na,1,ms\nb,2\n", "line 3 has 2 cells, but the table has 3 columns"),
        ("name,value,unit\na,1,234.5,ms\n", "line 2 has 4 cells"),
        ("name,value,unit\na,12.5.1,ms\n", "line 2: '12.5.1' is not a number"),
        ("name,value,unit\n,1,ms\n", "line 2: the name is empty"),
        ("name,value,unit\na,1,5\n", "line 2: the unit '5' is a number"),
        ("name,value,better\na,1,sideways\n", "'sideways' is neither lower nor higher"),
        (nvbench(nvbench_state(1)) | {"meta": {"version": {"json": {"major": 2}}}}, "is newer"),
        (pytest_benchmark("t", median="fast", rounds=1), "'fast' is not a number"),
        ({"a": {"latency": {"value": 1}}, "b": {"latency": {"value": "x"}}}, "'x' is not a number"),
        ("a,about 1,ms\nb,2,ms\n", "line 1: 'about 1' is not a number"),
        ("Title\na,slow,ms\nb,2,ms\n", "line 2: 'slow' is not a number"),
        ("a\t\uff11\uff12\tms\nb\t2\tms\n", "line 1: '\uff11\uff12' is not a number"),
        ('name,value,unit\n"a,1,ms\n', "line 2: a quote is never closed"),
        ("name\tvalue\tunit\na\t1,234\tms\n", "line 2: the separator in '1,234' could mark"),
        ("p:\n   N  A  ...  Z\n0  1.0  2.0  ...  3.0\n[1 rows x 9 columns]\n", "pandas shortened"),
    ],
)
def test_bad_files_are_refused_by_name_and_cause(gate, contents, cause):
    message = gate.refusal(contents)
    assert "head.out: " in message and cause in message


@pytest.mark.parametrize(
    "text",
    [
        "name;value;unit\ngemm;1234,5;ms\n",
        "sep=;\nResults;;\n;;\nName;Value;Unit\ngemm;1.234,50;ms\n;;\n",
        "gemm;1\u00a0234,5;ms\n",
        'unit,value,name\n"ms","1,234.5","gemm"\n',
        "Benchmark, Time (ms)\ngemm, 1.2345e3\n",
        "kernel,time_ms,notes\ngemm,1234.5,fine\n",
        "name,value\ngemm,1234.5 ms\n",
        "what,how long,in\ngemm,1234.5,ms\n",
        "# nightly, GPU 0\nname,value,unit\ngemm,1234,ms\nname,value,unit\ngemm,1235,ms\n",
        "name,run,value,unit\ngemm,1,1234.5,ms\ngemm,2,1.2345,s\n",
    ],
)
def test_spreadsheets_read_like_clean_tables(gate, text):
    run = gate.read(text)
    assert (run.values, run.rows["gemm"]["unit"]) == ({"gemm": 1234.5}, "ms")


@pytest.mark.parametrize(
    "text, config, value",
    [
        ("a;1,250;ms\n", None, 1.25),
        ("a\t1,250\tms\nb\t0,5\tms\n", None, 1.25),
        ("a\t1,250\tms\nb\t0.5\tms\n", None, 1250),
        ("a;1.250;ms\nb;0,5;ms\n", None, 1250),
        ("a\t1,250\tms\n", {"benchmarks": {"decimal": "point"}}, 1250),
        ("a\t1,250\tms\n", {"benchmarks": {"decimal": "comma"}}, 1.25),
    ],
)
def test_the_rest_of_the_file_settles_a_doubtful_mark(gate, text, config, value):
    assert gate.read(text, config=config).values["a"] == value


@pytest.mark.parametrize(
    "text",
    [
        "name,size,value,unit\ngemm,1024,1.5,ms\ngemm,2048,8,ms\n",
        "name,size,value,unit\ngemm,1024.0,1.5,ms\ngemm,2048.0,8,ms\n",
        'name,size,value,unit\ngemm,"1,024",1.5,ms\ngemm,"2,048",8,ms\n',
        "name;size;value;unit\ngemm;1.024;1,5;ms\ngemm;2.048;8;ms\n",
        "name;size;value;unit\ngemm;1\u00a0024;1,5;ms\ngemm;2\u00a0048;8;ms\n",
    ],
)
def test_a_parameter_column_keeps_rows_apart(gate, text):
    assert gate.read(text).values == {"gemm size=1024": 1.5, "gemm size=2048": 8}


def test_fractions_keep_rows_apart(gate):
    once = "name,p,value,unit\nk,0.5,1,ms\nk,0.9,3,ms\n"
    assert gate.read(once).values == gate.read(once + once).values == {"k p=0.5": 1, "k p=0.9": 3}


def test_one_name_may_have_a_time_and_a_rate(gate):
    run = gate.diff("k,10,ms\nk,50,GB/s\n", "k,25,GB/s\nk,10,ms\n")
    assert (run.finding["kind"], run.finding["change"]) == ("slower", -0.5)


@pytest.mark.parametrize(
    "text, names",
    [
        (
            "M,N,K,cuBLAS,Triton\n1.0,2.0,3.0,4.0,5.0\n",
            ["M=1 N=2 K=3 cuBLAS", "M=1 N=2 K=3 Triton"],
        ),
        ("N,dtype,Triton\n1.0,fp16,5.5\n", ["N=1 dtype=fp16 Triton"]),
        ("N;Triton (ms)\n1024,000000;0,250000\n", ["N=1024 Triton"]),
        ("A (ms),B (ms),N\n2.5,3.5,8.0\n", ["N=8 A", "N=8 B"]),
        ("```csv\nN,Triton,dtype\n8.0,2.5,fp8\n```\n", ["N=8 dtype=fp8 Triton"]),
        (",N,Triton\n0,8.0,1.5\n", ["N=8 Triton"]),
    ],
)
def test_tritons_x_columns_are_found(gate, text, names):
    assert list(gate.read(text).values) == [f"head {name}" for name in names]


@pytest.mark.parametrize(
    "top",
    [
        "N,Triton,Torch\n,GB/s,GB/s",
        "N,Triton,Torch\n-,(GB/s),[GB/s]",
        "N,Triton,Torch\nelements,GB/s,GB/s",
        "N,Triton (GB/s),Torch (GB/s)\n-,GB/s,",
        "N,Triton (GB/s),Torch (GB/s)\n-,-,-",
    ],
)
def test_a_row_of_units_labels_tritons_columns(gate, top):
    rows = "\n8.000000,100.000000,50.000000\n"
    run = gate.diff("N,Triton (GB/s),Torch (GB/s)" + rows, top + rows.replace("100.", "80."))
    assert run.values == {"head N=8 Triton": 80, "head N=8 Torch": 50}
    assert run.kinds == {"head N=8 Triton": "slower"}


@pytest.mark.parametrize("top", ["name,value\n-,ms", "kernel,time_ms\n,ms", "name,time\n,ms"])
def test_a_row_of_units_labels_a_plain_table(gate, top):
    run = gate.diff("k,0.002,s\n", top + "\nk,3\n")
    assert (run.finding["kind"], run.finding["change"]) == ("slower", pytest.approx(0.5))


def test_a_row_of_unknown_units_is_not_taken_for_the_header(gate):
    text = "N,Triton,Torch\n,frobs,frobs\n8.000000,{},5.000000\n"
    run = gate.diff(text.format("1.000000"), text.format("2.000000"))
    assert run.kinds == {"head N=8 Triton (frobs)": "unclear"}


def test_a_parameter_above_a_unit_stays_in_the_name(gate):
    run = gate.read("M,N,Triton\nbytes,bytes,ms\n1,2,1.5\n1,4,2.5\n")
    assert run.values == {"head M=1 N=2 Triton": 1.5, "head M=1 N=4 Triton": 2.5}


def test_a_row_of_units_labels_a_described_table(gate):
    values = [{"column": "fwd", "unit": "us"}]
    config = {"benchmarks": {"tables": [{"name": "layer", "values": values}]}}
    text = "layer,fwd\n,{}\nfirst,{}\n"
    run = gate.diff(text.format("s", 0.002), text.format("ms", 3), config=config)
    assert (run.kinds, run.finding["change"]) == ({"first fwd": "slower"}, pytest.approx(0.5))


def test_a_header_of_units_and_words_stays_the_header_below_a_title(gate):
    assert list(gate.read("A100, CUDA 12\nsize,TFLOPS\n8,2.5\n").values) == ["head size=8 TFLOPS"]


def test_printed_x_values_may_hold_blanks(gate):
    run = gate.read("p:\n    shape  A & B\n0  (1, 2)   10.5\n1  (3, 4)    2.5\n")
    assert run.values == {"p shape=(1, 2) A & B": 10.5, "p shape=(3, 4) A & B": 2.5}


def test_x_columns_can_be_listed(gate):
    config = {"benchmarks": {"x-columns": ["N", "dropout"]}}
    run = gate.read("N,dropout,FA,Torch\n8.0,0.1,2.0,3.0\n", config=config)
    assert list(run.values) == ["head N=8 dropout=0.1 FA", "head N=8 dropout=0.1 Torch"]


def test_a_triton_that_adds_labels_keeps_its_names(gate):
    config = {"benchmarks": {"rules": [{"match": "*", "unit": "GB/s"}]}}
    run = gate.diff("N,Triton\n8.0,100.0\n", "N,Triton (GB/s)\n8.000000,80.0\n", config=config)
    assert run.kinds == {"head N=8 Triton": "slower"}


def test_other_output_may_interrupt_a_printed_table(gate):
    run = gate.read("mm-TFLOPS:\n  N  A\n0  1.0  2.5\n1 warning generated.\n1  2.0  NaN\nbye\n")
    assert run.values == {"mm-TFLOPS N=1 A": 2.5, "mm-TFLOPS N=2 A": None}
    assert run.rows["mm-TFLOPS N=1 A"]["better"] == "higher"


def test_google_aggregates_count_only_without_repetitions(gate):
    def aggregate(name, statistic, time):
        fields = {"run_type": "aggregate", "aggregate_name": statistic, "repetitions": 3}
        return name, time, fields | {"name": f"{name}_{statistic}"}

    statistics = {"mean": 7, "median": 6, "stddev": 0.1, "cv": 0.01}
    rows = [aggregate(name, *pair) for name in "ab" for pair in statistics.items()]
    run = gate.read(google(("a", 1), ("a", 2), ("a", 9), *rows, ("a_mean", 4)))
    assert run.values == {"a": 2, "a_mean": 4, "b": 6}
    assert run.rows["b"]["samples"] == 3


def test_google_aggregates_from_before_run_type_are_no_results(gate):
    rows = [{"name": name, "real_time": 5} for name in ("a", "a", "a_mean", "a_stddev", "b_mean")]
    assert list(gate.read({"benchmarks": rows}).values) == ["a", "b_mean"]


def test_nvbench_states_whose_names_collide_stay_apart(gate):
    states = [nvbench_state(1, X="0.1000001"), nvbench_state(2, X="0.10000020000000001")]
    assert gate.read(nvbench(*states)).values == {
        "copy Device=0 X=0.1000001": 1,
        "copy Device=0 X=0.1000002": 2,
    }


def test_pytest_data_counts_only_if_it_is_whole(gate):
    whole = pytest_benchmark("t", median=2, rounds=3, data=[1, 2, 3])
    short = pytest_benchmark("t", median=2, rounds=900, data=[8, 9, "..."])
    assert gate.read(whole).rows["test_a.py::t"]["samples"] == 3
    assert gate.read(short).values == {"test_a.py::t": 2}


def test_tilegyms_two_kinds_of_file_count_once_and_name_the_gpu(gate):
    file = tilegym({"N": "8.0", "CuTile": 1.5})

    def folder(gpu):
        system = {"gpu_info": {"gpus": [{"name": gpu}]}}
        return Folder(all={"benchmarks": [file]}, one=file, system=system)

    assert gate.read(folder("B200")).rows["mm N=8 CuTile"]["samples"] == 1
    assert gate.diff(folder("B200"), folder("RTX 5090")).kinds == {"mm N=8 CuTile": "unclear"}


def test_tilegym_with_sorted_keys(gate):
    text = json.dumps(tilegym({"M": "8.0", "K": 4.0, "CuTile": 1.5}), sort_keys=True)
    assert gate.read(text).values == {"mm M=8 K=4 CuTile": 1.5}


def test_bencher_version_1_and_its_ignore_suffix(gate):
    def file(value):
        variant = {
            "parameters": {"size": 64, "a": "x"},
            "measures": {"throughput": {"value": value}},
        }
        return {"k": [variant], "flaky-bencher-ignore": [{"measures": {"latency": {"p99": value}}}]}

    run = gate.diff(file(100), file(50))
    assert run.kinds == {"k a=x size=64 throughput": "slower"}
    assert run.rows["flaky latency p99"]["status"] == "ignored"


def test_appended_documents_and_numbered_runs_are_repetitions(gate):
    first, second, third = (json.dumps(custom(("k", value, "s"))) for value in (1, 2, 9))
    row = gate.read(Folder(run1=f"{first}\n{second}\n", run2=third)).rows["k"]
    assert (row["head"], row["samples"]) == (2, 3)


def test_log_patterns_take_names_and_units_and_skip_warm_up(gate):
    text = "test a ... 900 us\ntest a ... 10 us\ntest b ... 7 ms\ntest b ... 2 ms\n"
    for pattern in (
        r"test {name} \.+ {value} {unit}",
        r"(?:test) (?<name>\w+) [.\s]+(?P<value>\d+) (?<unit>[a-z]+)",
    ):
        run = gate.read(text, config=logs({"name": "t", "pattern": pattern, "skip": 1}))
        assert run.values == {"t a": 10, "t b": 2}
        assert run.rows["t b"]["unit"] == "ms"


def test_log_patterns_can_be_tied_to_files(gate):
    patterns = [LOG_PATTERNS[0] | {"name": name, "files": f"{name}*"} for name in ("gpt", "llama")]
    folder = Folder({"gpt.txt": "total 1 ms\n", "llama.txt": "total 2 ms\n"})
    assert gate.read(folder, config=logs(*patterns)).values == {"gpt": 1, "llama": 2}


def test_a_pattern_that_matches_nothing_is_an_error(gate):
    message = gate.refusal("total 20.00 ms\n", logs(*LOG_PATTERNS))
    assert "the log pattern of speed" in message
