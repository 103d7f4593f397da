"""The tables of NVBench, Google Benchmark, CUTLASS, llama-bench, Liger, ncu and tritonbench."""

import csv
import io
import json
import re

import pytest
from bench_gate import Folder
from result_files import google, nvbench, nvbench_state, pytest_benchmark, tilegym
from tool_tables import (
    CUTLASS,
    GOOGLE,
    LIGER,
    LLAMA_MARKDOWN,
    MOVING,
    NCU_DETAILS,
    NCU_RAW,
    NVBENCH,
    SCALE,
    SLOWED,
    TOOL_SAMPLES,
    TRITONBENCH,
    llama_record,
    table,
)

COMMA_SEPARATED = ["nvbench-csv", "google-csv", "cutlass", "llama-csv", "liger", "ncu-raw"]


def rules(*listed):
    return {"benchmarks": {"rules": list(listed)}}


def rows_of(sample):
    """From the header on."""
    rows = list(csv.reader(io.StringIO(TOOL_SAMPLES[sample][0])))
    return rows[next(index for index, row in enumerate(rows) if len(row) > 5) :]


@pytest.mark.parametrize("sample", TOOL_SAMPLES)
def test_one_slowdown_is_one_finding(gate, sample):
    text = TOOL_SAMPLES[sample][0]
    worse = "20.625" if "llama" in sample else "82.5"
    run = gate.diff(text, text.replace(MOVING, worse))
    assert (run.status, run.kinds) == (1, {SLOWED[sample]: "slower"})


@pytest.mark.parametrize("sample", COMMA_SEPARATED)
def test_a_spreadsheet_may_save_it_with_semicolons_and_decimal_commas(gate, sample):
    def localised(cell):
        return cell.translate({44: ".", 46: ","}) if re.fullmatch(r"[\d,]+\.?\d*", cell) else cell

    rows = [[localised(cell) for cell in row] for row in rows_of(sample)]
    assert gate.read(table(*rows, delimiter=";")).values == TOOL_SAMPLES[sample][1]


@pytest.mark.parametrize("sample", ["cutlass", "llama-csv", "liger", "ncu-raw"])
def test_the_order_of_columns_is_not_in_the_name(gate, sample):
    rows = [row[::-1] for row in rows_of(sample)]
    assert gate.read(table(*rows)).values == TOOL_SAMPLES[sample][1]


@pytest.mark.parametrize("sample", ["nvbench-csv", "google-csv", "cutlass", "llama-csv", "liger"])
def test_a_row_of_units_or_totals_is_no_result(gate, sample):
    header, *rows = rows_of(sample)
    units, total = (["-", "", "ms"], ["Total", "", "7"])
    padded = [row + [""] * (len(header) - len(row)) for row in (units, *rows, total)]
    assert gate.read(table(header, *padded)).values == TOOL_SAMPLES[sample][1]


@pytest.mark.parametrize(
    "text",
    [text for text, _ in TOOL_SAMPLES.values() if "A100" in text]
    + [json.dumps(pytest_benchmark("t", median=1) | {"machine_info": {"gpu_name": "A100"}})],
    ids=lambda text: text[:20],
)
def test_the_gpu_is_read_wherever_a_format_has_it(gate, text):
    run = gate.diff(text, text.replace("A100", "H100"))
    assert set(run.kinds.values()) == {"unclear"}
    assert "another GPU model" in run.report["findings"][0]["message"]


@pytest.mark.parametrize(
    "text, old, new",
    [
        (CUTLASS, "passed,success,universal,256", "incorrect,success,universal,256"),
        (CUTLASS, "passed,success,universal,256", "failed,internal,universal,256"),
        (GOOGLE, '"scan/8",274,41.25,0.5,us,,,"a, ""b""",,,5', '"scan/8",,,,,,,,true,"no, memory"'),
        (TRITONBENCH, "41.25;10.5;0.01", "CUDA OOM;;"),
        ("N;a-latency;a-accuracy\n8;0.5;1.0\n", "1.0", "0.0"),
        ("name,time_ms,status\na,1,Passed\nb,2,ok\n", "Passed", "Failed"),
        ("name,time_ms,correct\na,1,True\nb,2,1.0\n", "True", "False"),
    ],
    ids=lambda text: text[:12],
)
def test_a_failure_is_one_broken_result(gate, text, old, new):
    assert gate.diff(text, text.replace(old, new)).finding["kind"] == "broken"


@pytest.mark.parametrize("sample", COMMA_SEPARATED)
def test_a_log_may_go_on_below_the_table(gate, sample):
    text, values = TOOL_SAMPLES[sample]
    assert gate.read(text + "Done, in 3 s\n").values == values


def test_a_cut_off_table_is_refused_with_its_line(gate):
    assert "line 4 has" in gate.refusal(CUTLASS[:-30])


def with_batch(state, time):
    batch = {"tag": "nv/batch/time/gpu/mean", "data": [{"name": "value", "value": str(time)}]}
    return nvbench(state | {"summaries": [*state["summaries"], batch]})


def test_a_batch_time_is_judged_beside_the_cold_time(gate):
    run = gate.diff(with_batch(nvbench_state(1), 1), with_batch(nvbench_state(1), 2))
    assert run.kinds == {"copy Device=0 (batch)": "slower"}
    run = gate.diff(NVBENCH, NVBENCH.replace("0.0625", "0.125"))
    assert run.kinds == {"gather Device=0 Stride=4 (batch)": "slower"}


def test_nvbenchs_csv_gives_noise_and_pairs_with_its_json(gate):
    header = "Benchmark,Device,Device Name,T,N,Skipped,Samples,GPU Time (sec),Noise\n"
    base = nvbench(nvbench_state(1, T="F32", N="8"))
    for noise, kind in (("0.001", "slower"), ("0.4", "unclear")):
        head = f"{header}copy,0,A100,F32,8,No,10,1.1,{noise}\n"
        assert gate.diff(base, head).kinds == {"copy Device=0 N=8 T=F32": kind}


def test_two_gpus_of_one_model_in_nvbenchs_csv_stay_apart(gate):
    text = NVBENCH + NVBENCH.splitlines()[3].replace(",0,", ",1,").replace("0.125", "9.5") + "\n"
    assert gate.read(text).values["gather Device=1 Stride=4"] == 9.5


def test_a_counter_that_moves_leads_the_report_and_a_rule_makes_it_fail(gate):
    base, head = (google(("k", 5, {"peak": peak})) for peak in (100, 130))
    run = gate.diff(base, head)
    assert (run.status, run.kinds) == (0, {"k peak": "unclear"})
    assert "could not be judged: k peak (+30.0%)" in run.output.splitlines()[1]
    assert "100 -> 130" in run.output
    assert "Nothing changed" not in run.output
    run = gate.diff(base, head, config=rules({"match": "* peak", "better": "lower"}))
    assert (run.status, run.kinds) == (1, {"k peak": "slower"})


def test_a_counter_follows_its_benchmark(gate):
    def side(time, rate):
        return google(("k", time, {"items_per_second": rate, "gpu_time_us": time}), ("other", 1))

    assert gate.diff(side(5, 100), side(10, 50)).kinds == {"k": "slower"}
    assert gate.diff(side(5, 100), google(("other", 1))).kinds == {"k": "removed"}
    assert gate.diff(side(5, 100), side(5, 50), config={"benchmarks": {"ignore": "k"}}).kinds == {}
    broad = rules({"match": "k*", "better": "lower"})
    assert gate.diff(side(5, 100), side(5, 50), config=broad).kinds == {
        "k items_per_second": "slower"
    }


@pytest.mark.parametrize(
    "text, old, new, label",
    [
        (NCU_RAW, '"1,024"', '"2,048"', "lts__t_sectors.sum"),
        (NCU_DETAILS, "1,410,000.50", "2,410,000.50", "SM Frequency"),
        (NVBENCH, "800,0.5,", "800,1.5,", "CPU Time (sec)"),
        (GOOGLE, "41.25,0.5", "41.25,1.5", "cpu_time"),
        ("name,time_ms,max_ms\na,1,2\n", ",2", ",4", "max_ms"),
    ],
    ids=lambda text: text[:12],
)
def test_a_measurement_is_named_as_unread_until_a_rule_asks_for_it(gate, text, old, new, label):
    run = gate.diff(text, text.replace(old, new))
    assert run.kinds == {} and f"'{label}'" in run.output and "Nothing changed." not in run.output
    config = rules({"match": f"* {label}", "better": "lower"})
    finding = gate.diff(text, text.replace(old, new), config=config).finding
    assert finding["kind"] == "slower" and finding["name"].endswith(label)


def test_ncu_judges_the_metrics_it_has_where_there_is_no_duration(gate):
    text = NCU_RAW.replace("gpu__time_duration.sum", "dram__bytes_read.sum").replace(
        '"us"', '"Kbyte"'
    )
    run = gate.diff(text, text.replace(MOVING, "82.5"))
    assert run.kinds == {f"{SCALE(64)} dram__bytes_read.sum": "slower"}


def test_a_kernel_that_is_launched_one_way_may_change_its_launch(gate):
    base = "".join(NCU_RAW.splitlines(keepends=True)[:-1])
    run = gate.diff(base, base.replace("(64,", "(32,").replace(MOVING, "82.5"))
    assert run.kinds == {SCALE(32): "slower"}
    assert "Settings differ" in run.output
    run = gate.diff(NCU_RAW, NCU_RAW.replace("(64,", "(32,"))
    assert run.kinds == {SCALE(64): "removed", SCALE(32): "added"}


def test_llama_benchs_forms_and_versions_pair(gate):
    head = TOOL_SAMPLES["llama-jsonl"][0].replace('"n_batch"', '"new_option": 3, "n_batch"')
    run = gate.diff(LLAMA_MARKDOWN, head)
    assert (run.kinds, run.report["benchmarks"]["judged"]) == ({}, 3)


def test_llama_benchs_models_of_one_type_stay_apart(gate):
    def side(rate):
        return [llama_record(8, 0, 50), llama_record(8, 0, rate, model_filename="other.gguf")]

    name = "tiny 1B Q4_0 pp8 model_filename=other.gguf"
    assert gate.diff(side(51), side(40)).kinds == {name: "slower"}


def test_llama_benchs_samples_are_its_noise(gate):
    row = gate.read([llama_record(8, 0, 4, samples_ts=[1, 2, 9])]).rows["tiny 1B Q4_0 pp8"]
    assert (row["head"], row["samples"]) == (2, 3)


def test_json_lines_may_be_named_so(gate, tmp_path):
    path = tmp_path / "results.jsonl"
    text, values = TOOL_SAMPLES["llama-jsonl"]
    path.write_text("loading the model\n" + text)
    assert gate.read(path).values == values


def test_ligers_quantiles_are_a_range_and_its_memory_is_a_cost(gate):
    assert (
        gate.diff(LIGER, LIGER.replace("41.25,41.125,41.5", "45,40,46")).finding["kind"]
        == "unclear"
    )
    assert gate.diff(LIGER, LIGER.replace("256.5", "300")).finding["kind"] == "slower"


def test_tritonbenchs_random_file_names_pair(gate):
    base, head = (
        Folder({f"op_sum_{random}.csv": TRITONBENCH}) for random in ("a1b2c3d4", "x_y9z8w7")
    )
    assert gate.diff(base, head).rows["sum (M, N)=(64, 8) torch_sum-latency"]["status"] == "same"


def test_tilegyms_status_has_any_case_and_its_keys_any_order(gate):
    file = tilegym({"M": "8.0", "N": 2.0, "K": 4.0, "CuTile": 1.5})
    run = gate.diff(file, json.dumps(file | {"status": "passed"}, sort_keys=True))
    assert (run.status, run.kinds, run.report["benchmarks"]["judged"]) == (0, {}, 1)
