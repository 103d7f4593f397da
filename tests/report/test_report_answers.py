"""The three leading lines, in every state that a run can end in."""

import json

import pytest
from samples import APART, FUSED, benchmarks, kernels, texts

from support import captures
from support.builds import library
from support.captures import HEADER, only_on_cpu, source
from support.schema import check_schema

pytestmark = only_on_cpu
NO_LAUNCH = "--launch", "none"


def one(body, **fields):
    return kernels({"k": body}, **fields)


def lines(result):
    """As the JSON has them, once the terminal is seen to start with the same."""
    check_schema(result.report)
    found = [f"{own['answer']}. {own['text']}".strip() for own in result.report["answers"].values()]
    labels = "Results:", "Cost:", "Code:"
    assert result.stdout.splitlines()[:3] == [
        f"{label:9}{line}" for label, line in zip(labels, found, strict=True)
    ]
    return found


def tones(result):
    return [own["tone"] for own in result.report["answers"].values()]


def unsteady(body):
    records = kernels({"j": "y[i] = 1;", "k": body})
    (random,) = (record for record in records if record.get("name") == "test_k")
    random["unstable"], random["launches"][0]["varies"] = "it is random", True
    return records


PLAIN = one("y[i] = x[i] * 3;")
COPY, SLOW_COPY = (
    one("y[i] = x[i];"),
    one("for (int k = 0; k < 9; k++) y[i] = ((volatile float *)x)[i];"),
)
RACE = "__shared__ float s[32]; s[i % 32] = x[i]; y[i] = s[31 - i % 32]"
STEADY = benchmarks(gemm=[1, 1.01, 0.99])

# Each row: base, head, options; then the tone and the words of the first line.
RESULTS = {
    "nothing changed": (PLAIN, PLAIN, (), "good", "The same. No machine code or launch changed"),
    "one differs by chance": (
        unsteady("y[i] = x[i];"),
        unsteady("y[i] = x[i / 2];"),
        (),
        "warning",
        "changed in the schedules that could be judged.",
    ),
    "bit for bit": (
        COPY,
        SLOW_COPY,
        (),
        "good",
        "agrees bit for bit, and within the tolerance on hard inputs.",
    ),
    "close": (PLAIN, one("y[i] = x[i] * 3.000001f;"), (), "good", "Close. The one changed"),
    "close and large": (
        one("y[i] = 0x1p40f;"),
        one("y[i] = 0x1p40f + 0x1p17f;"),
        (),
        "plain",
        "(off by at most 1.3e+05, on a value of 1.1e+12)",
    ),
    "wrong": (PLAIN, COPY, (), "bad", "Different. Head computes other values in test_k."),
    "wrong but accepted": (PLAIN, COPY, ("--message", "[run_process_replay]"), "bad", "Different."),
    "edge": (COPY, one("y[i] = fminf(x[i], 50);"), (), "bad", "Different on hard inputs."),
    "no compile": (COPY, one("y[i] = nope;"), (), "bad", "Broken. The compiler rejects k."),
    "new race": (COPY, one(RACE + ";"), (), "bad", "Broken. A launch faults or races in test_k."),
    "old race": (one(RACE + " * 3;"), one(RACE + " * 3.000001f;"), (), "warning", "share a race"),
    "unreached": (
        COPY,
        one("y[i] = x[i];\nif (i > 999)\ny[0] = 5;"),
        (),
        "warning",
        "No input reached some changed lines of 1 kernel.",
    ),
    "hard inputs dropped": (
        COPY,
        SLOW_COPY,
        ("--edge-budget", "0.000001"),
        "warning",
        "hard inputs",
    ),
    "hard inputs off": (COPY, SLOW_COPY, ("--skip-inputs", "*"), "plain", "no hard inputs"),
    "not launched": (PLAIN, COPY, NO_LAUNCH, "warning", "Not judged. Under --launch none, 1"),
    "unclear": (texts({"k": "a;"}), texts({"k": "b;"}), (), "warning", "Not judged."),
    "no schedule": (PLAIN[:1], COPY[:1], (), "warning", "No launch uses 1 changed kernel"),
    "nothing in common": (PLAIN[:1], PLAIN[:1], (), "plain", "no schedule in common"),
    "partial head": (
        [*PLAIN, *kernels({"j": "y[i] = 1;"})],
        [HEADER | {"partial": True}, *PLAIN],
        (),
        "warning",
        "The same where judged.",
    ),
    "skipped": (
        PLAIN,
        COPY,
        ("--message", "[skip_process_replay]"),
        "warning",
        "This run was skipped.",
    ),
    "error": (PLAIN, {"a.jsonl": "{"}, (), "warning", "Not judged. An error stopped this run."),
    "benchmarks": (STEADY, STEADY, (), "plain", "Not judged. No kernel was run."),
}


@pytest.mark.parametrize("state", RESULTS)
def test_the_first_line_says_whether_results_are_the_same_and_how_surely(diff, state):
    base, head, options, tone, words = RESULTS[state]
    result = diff(base, head, *options)
    assert words in lines(result)[0] and tones(result)[0] == tone, result.stdout


SLOWER = benchmarks(gemm=[1.5, 1.51, 1.49])
COSTS = {
    "nothing changed": (PLAIN, PLAIN, (), "good", "The same."),
    "more work": (COPY, SLOW_COPY, (), "warning", "+800.0% global bytes"),  # nine copies for one
    "less work": (SLOW_COPY, COPY, (), "good", "-88.9% global bytes"),
    "less work, but wrong": (SLOW_COPY, PLAIN, (), "plain", "Lower."),
    "less work, and broken": (
        kernels({"k": "y[i] = powf(x[i], 3.5f);", "j": "y[i] = 1;"}),
        kernels({"k": "y[i] = x[i];", "j": "y[i] = nope;"}),
        (),
        "warning",
        "may be work left undone",
    ),
    "less code": (one("y[i] = powf(x[i], 3.5f);"), COPY, NO_LAUNCH, "plain", "Smaller."),
    "fused": (APART, FUSED, (), "good", "Lower. There is 1 fewer launch."),
    "split, not run": (FUSED, APART, NO_LAUNCH, "warning", "There is 1 more launch."),
    "no compiler": (texts({"k": "a;"}), texts({"k": "b;"}), (), "warning", "Not measured."),
    "slower": (STEADY, SLOWER, (), "bad", "Slower. 1 benchmark got worse: gemm (+50.0%)."),
    "faster": (SLOWER, STEADY, (), "good", "Faster. 1 benchmark got better: gemm (-33.3%)."),
    "steady": (STEADY, STEADY, (), "good", "The same. No benchmark moved"),
    "noisy": (STEADY, benchmarks(gemm=[0.5, 1.2, 2.5]), (), "warning", "Unclear."),
    "benchmark gone": (
        benchmarks(gemm=[1, 1], copy=[1, 1]),
        STEADY,
        (),
        "warning",
        "not be judged for copy.",
    ),
}


@pytest.mark.parametrize("state", COSTS)
def test_the_second_line_says_what_it_cost_or_saved(diff, state):
    base, head, options, tone, words = COSTS[state]
    result = diff(base, head, *options)
    assert words in lines(result)[1] and tones(result)[1] == tone, result.stdout


RENAMED = [PLAIN[0], PLAIN[1] | {"name": "test_other"}]
CODE = {
    "nothing changed": (PLAIN, PLAIN, "The same. 1 kernel is identical."),
    "a comment": (
        PLAIN,
        one("y[i] = x[i] * 3; // thrice"),
        "Source only. A comment changed in k. The machine code is the same.",
    ),
    "an operator": (PLAIN, one("y[i] = x[i] + 3;"), "Changed. An operator changed (* -> +) in k."),
    "fused": (APART, FUSED, "Changed. Launches were fused in s"),
    "gone": ([*PLAIN, *kernels({"j": "y[i] = 1;"})], PLAIN, "Changed. Only base has test_j."),
    "renamed": (PLAIN, RENAMED, "Changed. A new name was given to test_other."),
    "no compiler": (texts({"k": "a;"}), texts({"k": "b;"}), "of 1 kernel could not be compared."),
    "benchmarks": (STEADY, SLOWER, "Not compared. Only benchmarks were compared."),
}


@pytest.mark.parametrize("state", CODE)
def test_the_third_line_says_what_changed(diff, state):
    base, head, words = CODE[state]
    assert words in lines(diff(base, head, *NO_LAUNCH))[2]


@pytest.mark.parametrize("value, tone", [("1", "plain"), ("2", "warning")])
def test_build_outputs_are_never_said_to_give_the_same_results(diff, value, tone):
    sides = ({"k.so": library(source("k", "float *y", f"y[i] = {v};"))} for v in ("1", value))
    result = diff(*sides)
    assert lines(result)[0].startswith("Not judged. Build outputs") and tones(result)[0] == tone


def test_nothing_is_good_while_the_configuration_hides_a_kernel(diff, tmp_path):
    (tmp_path / "c.json").write_text(json.dumps({"kernels": {"ignore": ["k"]}}))
    other = kernels({"j": "y[i] = 1;"})
    result = diff([*SLOW_COPY, *other], [*COPY, *other], "--config", tmp_path / "c.json")
    assert result.status == 0 and "good" not in tones(result)


def test_a_shard_vouches_for_nothing_and_the_merged_report_does(diff, tmp_path):
    sides = [[*side, *kernels({"j": "y[i] = 1;"})] for side in (SLOW_COPY, COPY)]
    for index in 1, 2:
        result = diff(*sides, "--shard", f"{index}/2")
        assert "good" not in tones(result) and f"only shard {index} of 2" in lines(result)[0]
        (tmp_path / f"{index}.json").write_text(json.dumps(result.report))
    merged = captures.run(tmp_path, "merge", "1.json", "2.json", "--markdown", "merged.md")
    assert lines(merged) == lines(diff(*sides)) and tones(merged)[0] == "good"
    assert "**Results: Bit-identical.**" in (tmp_path / "merged.md").read_text()
    assert "good" not in tones(captures.run(tmp_path, "merge", "1.json"))


def test_markdown_leads_with_the_same_lines(diff, tmp_path):
    result = diff(STEADY, SLOWER, "--markdown", tmp_path / "r.md")
    page = (tmp_path / "r.md").read_text()
    shown = [line.replace("**", "").split(": ", 1)[1] for line in page.splitlines()[2:5]]
    assert shown == lines(result) and "| slower | s | 1 | 1.5 | +50.0% |" in page


def test_the_configuration_cannot_aim_markdown_at_another_file(diff, tmp_path):
    (tmp_path / "run.sh").write_text("kept")
    (tmp_path / "link.md").symlink_to("run.sh")
    for name, status in ("run.sh", 2), ("link.md", 2), ("fine.md", 0):
        (tmp_path / "c.json").write_text(json.dumps({"markdown": str(tmp_path / name)}))
        assert diff(STEADY, STEADY, "--config", tmp_path / "c.json").status == status
    assert (tmp_path / "run.sh").read_text() == "kept" and (tmp_path / "fine.md").exists()
