"""The --config file: options, settings by name, and its errors."""

import json
import re
import subprocess

import pytest
from bench_gate import KREPLAY, ROOT, Run
from result_files import custom

BASE, HEAD = (custom(("gemm", value, "s"), ("scan", 1, "s")) for value in (10, 11))


def test_options_come_from_the_file_and_flags_override_them(gate):
    assert gate.diff(BASE, HEAD, config={}).status == 1
    assert gate.diff(BASE, HEAD, config={"threshold": 15, "// why": "noisy"}).status == 0
    assert gate.diff(BASE, HEAD, "--threshold=5", config={"threshold": 15}).status == 1
    assert gate.diff(BASE, HEAD, "--threshold=", config={"threshold": "15%"}).status == 0
    assert gate.diff(BASE, HEAD, config={"fail-on": ["code", "faster"]}).status == 0
    assert gate.diff(BASE, HEAD, config='{"floor": "2 s"}\r\n'.encode("utf-16")).status == 0


def test_ignored_benchmarks_are_counted(gate):
    run = gate.diff(BASE, HEAD, config={"benchmarks": {"ignore": "ge*"}})
    assert (run.status, run.rows["gemm"]["status"]) == (0, "ignored")
    assert run.report["ignored"] == {"kernels": 0, "schedules": 0, "benchmarks": 1}
    assert "Ignored by the configuration: 1 benchmark." in run.output


def test_the_manuals_example_is_valid(gate):
    page = (ROOT / "docs/reference/configuration.md").read_text()
    example = re.search(r"```json\n(.*?)```", page, re.DOTALL)[1]
    run = gate.read("".join(f"total {time} ms\n" for time in (9, 9, 9, 2)), config=example)
    assert (run.status, run.values) == (0, {"llama": 2})


def rule(section, **keys):
    return {section: {"rules": [{"match": "*"}, {"match": "*", **keys}]}}


def log(**keys):
    return {"benchmarks": {"logs": [{"name": "k", "pattern": "{value}"} | keys]}}


@pytest.mark.parametrize(
    "config, message",
    [
        ({"treshold": 5}, 'unknown key "treshold"; did you mean "threshold"?'),
        ({"fail_on": "code"}, 'did you mean "fail-on"?'),
        ({"kernel": {}}, 'did you mean "kernels"?'),
        (
            {"schedules": {"zzz": 1}},
            'schedules: unknown key "zzz"; the keys here are ignore, rules',
        ),
        (
            rule("benchmarks", flor=1),
            'benchmarks: rules[1]: unknown key "flor"; did you mean "floor"?',
        ),
        (rule("benchmarks", threshold=-1), "rules[1]: threshold: expected a percentage"),
        (rule("benchmarks", floor="2 parsecs"), "floor: '2 parsecs' ends in an unknown unit"),
        (rule("benchmarks", better="up"), 'better: expected "lower" or "higher"'),
        (rule("kernels", rtol={"i32": 1}), "kernels: rules[1]: rtol: 'i32' is not"),
        ({"kernels": {"rules": [{"rtol": 1}]}}, '"match" is missing'),
        ({"kernels": {"rules": {}}}, "rules: expected a list"),
        ({"kernels": {"ignore": [1]}}, "ignore: expected a string"),
        (log(pattern="total ms"), "logs[0]: pattern: it needs {value}"),
        (log(pattern="({value}"), "logs[0]: pattern: Unmatched"),
        (log(pattern=".*?{value}"), "no lazy repeats"),
        (log(skip=-1), "skip: expected a whole number"),
        ('{"threshold": 5,\n}', "JSON has no comma before a closing bracket"),
        ('// noisy\n{"threshold": 5}', "a key that starts with // is ignored"),
        ({"device": "tpu"}, "device: expected auto|gpu|cpu"),
        ({"fail-on": []}, "fail-on: expected a value"),
        ({"artifact-name": "x"}, '"artifact-name" cannot be set in this file'),
        ('{"jobs": 1, "jobs": 2}', 'the key "jobs" is repeated'),
        ('{\n"jobs": 1,\n}', "malformed JSON at line 3"),
        ([], "expected an object"),
        ("", "empty"),
    ],
)
def test_errors_name_the_file_the_key_and_the_cause(gate, config, message):
    run = gate.diff(BASE, HEAD, config=config)
    assert run.status == 2
    assert "config.json: " in run.output and message in run.output


def test_a_missing_file_is_an_error(gate):
    run = gate.diff(BASE, HEAD, "--config", "absent.json")
    assert run.status == 2 and "absent.json: cannot read" in run.output


def capture(path, bodies):
    """For each name, the schedule test_NAME launches the kernel NAME."""
    records = [{"type": "capture", "version": 1}]
    for name, body in bodies.items():
        source = f'extern "C" __global__ void {name}(float *x) {{ {body}; }}'
        launch = {"kernel": name, "grid": [1, 1, 1], "block": [1, 1, 1], "args": [{"buffer": "x"}]}
        buffer = {"id": "x", "size": 4, "dtype": "f32", "name": "x", "output": True}
        records += [
            {"type": "kernel", "id": name, "name": name, "language": "cuda", "source": source},
            {"type": "schedule", "name": f"test_{name}", "buffers": [buffer], "launches": [launch]},
        ]
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.fixture
def kernels(tmp_path):
    """Compares two kernels that have each become 1% wrong, and `extra` ones on head."""

    def diff(config, *options, **extra):
        base = capture(tmp_path / "base.jsonl", {"a": "*x = 1", "b": "*x = 2"})
        head = capture(tmp_path / "head.jsonl", {"a": "*x = 1.01f", "b": "*x = 2.02f"} | extra)
        (tmp_path / "config.json").write_text(json.dumps(config))
        files = ["--config", tmp_path / "config.json", "--json", tmp_path / "report.json"]
        command = [KREPLAY, "diff", base, head, "--device", "cpu", *files, *options]
        process = subprocess.run(command, capture_output=True, text=True)
        run = Run(process.returncode, process.stdout, json.loads(files[-1].read_text()))
        assert run.status != 2, process.stderr
        return run

    return diff


BOTH_CHANGED = {"a": "code", "b": "code"}


@pytest.mark.parametrize(
    "config, options, wrong",
    [
        ({"rtol": {"f32": 0.02}}, (), ""),
        ({"rtol": 0.02}, ("--rtol", "1e-4"), "ab"),
        ({"kernels": {"rules": [{"match": "a", "rtol": 0.02}]}}, (), "b"),
        ({"schedules": {"rules": [{"match": "*_b", "atol": 0.03}]}}, (), "a"),
        (rule("kernels", rtol=0.02) | rule("schedules", match="test_a", rtol=0), (), "a"),
    ],
)
def test_tolerances_by_name(kernels, config, options, wrong):
    expected = BOTH_CHANGED | {f"test_{name}": "output" for name in wrong}
    assert kernels(config, *options).kinds == expected


def test_count_thresholds_by_name(kernels):
    heavy = "for (int i = 0; i < 99; i++) *(volatile float *)x = 1"
    config = {"rtol": 1, "fail-on": "output"}
    assert kernels(config, a=heavy).status == 0
    for section, match, status in (
        ("kernels", "a", 1),
        ("kernels", "b", 0),
        ("schedules", "*a", 1),
    ):
        by_name = rule(section, match=match, **{"count-threshold": 10})
        assert kernels(config | by_name, a=heavy).status == status


def test_an_ignored_schedule_takes_its_kernel_with_it(kernels):
    run = kernels({"schedules": {"ignore": ["test_a", "test_c"]}}, c="does not compile")
    assert run.kinds == {"b": "code", "test_b": "output"}
    assert run.report["ignored"] == {"kernels": 2, "schedules": 2, "benchmarks": 0}
    assert "Ignored by the configuration: 2 kernels, 2 schedules." in run.output


def test_an_ignored_kernels_results_are_still_judged(kernels):
    run = kernels({"kernels": {"ignore": ["a"]}})
    assert run.kinds == {"b": "code", "test_a": "output", "test_b": "output"}
    assert run.report["ignored"]["kernels"] == 1
    assert kernels({"kernels": {"ignore": ["a"]}}, a="does not compile").kinds["a"] == "broken"
