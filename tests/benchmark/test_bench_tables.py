"""Tables that no tool defines: which rows are one result, and what is refused or described."""

import json
import re

import pytest
from bench_gate import Folder
from result_files import custom


def tables(*described):
    return {"benchmarks": {"tables": list(described)}}


@pytest.mark.parametrize(
    "heading, cells",
    [
        ("density", ["0.1", "0.5", "0.75"]),
        ("gamma", ["0.1", "0.5", "0.75"]),
        ("size (KiB)", ["4", "16", "64"]),
        ("max_seq", ["4", "16", "64"]),
        ("label", ["a", "b", "c"]),
        ("round_mode", ["up", "down", "even"]),
        ("flavour", ["a", "b", "c"]),
    ],
)
def test_rows_that_differ_in_a_parameter_are_different_results(gate, heading, cells):
    def side(last):
        rows = zip(cells, (1.0, 1.05, last), strict=True)
        return f"name,{heading},time_ms\n" + "".join(f"k,{cell},{time}\n" for cell, time in rows)

    assert gate.diff(side(1.1), side(1.4)).kinds == {f"k {heading}={cells[2]}": "slower"}


def test_a_name_does_not_depend_on_other_rows(gate):
    run = gate.diff("name,size,time_ms\nk,8,1\n", "time_ms,size,name\n3,8,k\n9,16,k\n")
    assert run.kinds == {"k size=8": "slower", "k size=16": "added"}
    run = gate.diff("name,size,time_ms\nk,8,1\nz,1,1\n", "name,size,time_ms\nk,16,1\nz,1,1\n")
    assert run.kinds == {"k size=8": "removed", "k size=16": "added"}


def test_counts_and_facts_of_the_run_are_in_no_name(gate):
    header = "name,run,iterations,commit,date,time_ms\n"
    base = header + "k,1,274,abc,2026-01-01,1.0\nk,2,270,abc,2026-01-01,1.02\n"
    head = header + "k,1,139,def,2026-01-02,2.0\nk,2,137,def,2026-01-02,2.02\n"
    run = gate.diff(base, head)
    assert (run.kinds, run.rows["k"]["samples"]) == ({"k": "slower"}, 2)
    assert "pooled as repetitions" in run.output


def test_a_count_that_sets_the_work_tells_rows_apart(gate):
    text = "name,iterations,time_ms\nk,5,1\nk,50,10\nk,500,100\n"
    assert gate.diff(text, text.replace("100\n", "130\n")).kinds == {"k iterations=500": "slower"}


def test_every_measured_column_is_compared(gate):
    text = "kernel,time_ms,bwd_us,memory (MB),TFLOPS,quality\nk,1,2,3,4,0.5\n"
    run = gate.diff(text, text.replace("1,2,3,4,0.5", "1,4,6,2,0.9"))
    worse = dict.fromkeys(["k bwd_us", "k memory (MB)", "k TFLOPS"], "slower")
    assert run.kinds == worse | {"k quality": "unclear"}


@pytest.mark.parametrize("key", ["size", "extra"])
def test_custom_jsons_other_members_keep_results_apart(gate, key):
    def side(time):
        rows = zip(custom(("k", 1, "ms"), ("k", 4, "ms"), ("k", time, "ms")), "abc", strict=True)
        return [row | {key: size} for row, size in rows]

    assert gate.diff(side(16), side(20)).kinds == {f"k {key}=c": "slower"}


def files(names, *times):
    return Folder({name: f"k,{time},ms\n" for name, time in zip(names, times, strict=False)})


def test_one_name_in_unlike_files_is_several_results(gate):
    names = ["fp8.csv", "fp16.csv", "bf16.csv"]
    run = gate.diff(files(names, 1), files(names, 2, 5))
    assert run.kinds == {"k file=fp8.csv": "slower", "k file=fp16.csv": "added"}
    run = gate.diff(files(names, 1, 1.01, 1.02), files(names, 1, 1.01, 1.3))
    assert run.kinds == {"k file=bf16.csv": "slower"}


def test_numbered_files_are_repetitions_unless_their_values_always_differ(gate):
    names = ["bench.csv", "2/bench.csv", "3/bench.csv"]
    run = gate.diff(files(names, 1, 1.01, 1.02), files(names, 1, 1.01, 3))
    assert (run.kinds, run.rows["k"]["samples"]) == ({}, 3)
    assert "although their values lie far apart" in run.output
    run = gate.diff(files(names, 1, 4, 16), files(names, 1, 4, 20))
    assert run.kinds == {"k file=3/bench.csv": "slower"}


def test_files_with_new_names_in_each_run_are_repetitions(gate):
    run = gate.diff(files(["qx.csv", "rt.csv"], 1, 1.01), files(["ab.csv", "zk.csv"], 2, 2.01))
    assert run.kinds == {"k": "slower"}


@pytest.mark.parametrize(
    "text, names",
    [
        ("name,time_ms\nsum,1\nmean,2\nTOTAL,3\n", ["sum", "mean"]),
        ("name,n,time_ms\na,2,1\nb,4,2\nAverage,3,1.5\n", ["a n=2", "b n=4"]),
        ("N,A (ms)\n1,2.5\n2,3.5\nmean,3.0\n", ["head N=1 A", "head N=2 A"]),
    ],
)
def test_a_summary_row_is_no_benchmark(gate, text, names):
    run = gate.read(text)
    assert list(run.values) == names and "sum up others" in run.output


def test_a_lone_total_is_a_benchmark(gate):
    assert gate.read("total,5,ms\n").values == {"total": 5}


@pytest.mark.parametrize(
    "text, columns",
    [
        ("op,shape,cuda_us\nmm,8x8,1.5\nmm,4x4,7.25\n", "op, shape, cuda_us"),
        ("starting\nop;ms;dtype\nmm;1,5;fp16\nadd;7.25;fp16\n", "op, ms, dtype"),
        ("| foo | bar |\n|---|--:|\n| x | 1.5 |\n| y | 7.25 |\n", "foo, bar"),
        (
            '{"op": "mm", "n": 8, "t": {"us": 1.5}}\n{"op": "mm", "n": 4, "t": {"us": 7.25}}\n',
            "op, n, t.us",
        ),
    ],
)
def test_an_unknown_table_is_refused_with_a_configuration_that_reads_it(gate, text, columns):
    message = gate.refusal(text)
    assert f"with the columns {columns}." in message
    config = json.loads(re.search(r'\{"benchmarks".*\}', message)[0])
    run = gate.diff(text, text.replace("7.25", "14.5"), config=config)
    assert (run.finding["kind"], run.report["benchmarks"]["judged"]) == ("slower", 2)


@pytest.mark.parametrize(
    "text",
    [
        "threads,time\n1,2.5\n",
        "dtype,Triton,Torch\nfp16,1.5,2.25\n",
        "choice,A,B\nfirst,1.500000,2.250000\n",
        "shape,Time (ms),TFLOPS\n8x8,1.5,20.25\n",
    ],
)
def test_a_sweep_needs_no_configuration(gate, text):
    assert len(gate.read(text).values) == text.split("\n")[0].count(",")


def test_a_rule_for_its_results_declares_a_sweep(gate):
    config = {"benchmarks": {"rules": [{"match": "head *", "unit": "us"}]}}
    assert gate.read("foo,bar\nx,1.5\n", config=config).values == {"head foo=x bar": 1.5}


def test_a_description_gives_names_units_directions_and_the_gpu(gate):
    values = [{"column": "fwd", "unit": "us"}, {"column": "hit", "better": "higher"}]
    config = tables({"name": "op", "keys": ["n"], "values": values, "gpu-column": "card"})
    text = "card,n,op,fwd,hit,bwd_ms,tile\nT4,8,mm,10,0.5,1.5,4\nT4,8,mm,11,0.5,1.5,8\n"
    run = gate.diff(text, text.replace("11,0.5", "22,0.25"), config=config)
    assert run.kinds == {"mm n=8 fwd tile=8": "slower", "mm n=8 hit tile=8": "slower"}
    assert "not compared: 'bwd_ms'" in run.output
    assert set(gate.diff(text, text.replace("T4", "L4"), config=config).kinds.values()) == {
        "unclear"
    }


def test_a_description_comes_before_the_formats_but_only_in_its_files(gate):
    config = tables({"name": "name", "values": ["value"], "unit-column": "unit", "files": "a.*"})
    folder = Folder({"a.json": custom(("x", 1, "ms")), "b.json": custom(("y", 2, "ms"))})
    assert gate.read(folder, config=config).values == {"x value": 1, "y": 2}


def test_described_json_lines_that_are_cut_off_are_refused(gate):
    config = tables({"keys": ["op"], "values": ["us"]})
    assert "cut-off JSON" in gate.refusal('{"op": "a", "us": 1}\n{"op": "b", "u', config)


@pytest.mark.parametrize(
    "description, cause",
    [
        ({"keys": ["a"]}, 'tables[0]: "values" must list a column'),
        ({"keys": ["a"], "values": ["a"]}, 'the column "a" is listed twice'),
        ({"values": [{"unit": "ms"}]}, 'values[0]: "column" is missing'),
        ({"key": ["a"], "values": ["b"]}, 'did you mean "keys"'),
    ],
)
def test_a_bad_description_is_refused(gate, description, cause):
    assert cause in gate.refusal("a,b\nx,1\n", tables(description))


@pytest.mark.parametrize(
    "value, unit, shown",
    [
        (2e9, "ns", "2 s -> 4 s"),
        (0.004, "ms", "4 us -> 8 us"),
        (3e6, "bytes", "3 MB -> 6 MB"),
        (4e10, "bytes/s", "40 GB/s -> 80 GB/s"),
        (250, "MiB", "250 MiB -> 500 MiB"),
    ],
)
def test_values_are_shown_in_a_unit_that_suits_them(gate, value, unit, shown):
    base, head = custom(("k", value, unit)), custom(("k", 2 * value, unit))
    assert gate.diff(base, head).finding["message"].startswith(shown)
