"""Which edit a cause shows, what it is titled, and where it stands."""

import re

import pytest
from samples import APART, FUSED, benchmarks, groups, kernels, resized, texts

from support.captures import only_on_cpu

NO_LAUNCH = "--launch", "none"
BODY = """// Sums a row.
float t1 = x[i];
float t2 = x[i + 64];
s[i] = t1 + t2;
__syncthreads();
for (int k = 0; k < n; k++) sum += s[k];
double total = sum;
y[i] = sum * scale;"""
NOISE = {"a row": "one row", "t2": "t3", "t1": "t2"}
EDITS = {
    "a barrier was removed": ("__syncthreads();\n", ""),
    "a bound or condition changed (< -> <=)": ("k < n", "k <= n"),
    "an operator changed (* -> /)": ("sum * scale", "sum / scale"),
    "a type changed (double -> float)": ("double total", "float total"),
}


def edited(*edits):
    body = BODY
    for old, new in edits:
        assert old in body
        body = body.replace(old, new)
    return body


def titles(result):
    return [group["title"] for group in result.report["groups"] if group["kind"] != "unclear"]


@pytest.mark.parametrize("title", EDITS)
def test_the_edit_that_matters_comes_before_signatures_comments_and_renumbering(diff, title):
    head = texts({"k": edited(*NOISE.items(), EDITS[title])}, params="float *y, float *x")
    result = diff(texts({"k": BODY}), head, *NO_LAUNCH)
    assert titles(result) == [f"{title} in k"]
    assert EDITS[title][0].strip() in result.body.splitlines()[1]


LINES = [
    ("for (int k = 0; k < 4; k++) s += x[k] / n;", "/", "*", "an operator changed"),
    ("for (int k = 0; k < 4; k++) s += x[k] / n;", "4", "5", "a bound or condition changed"),
    ("if (f(i) && j) y[i] = 2.f;", "2.f", "3.f", "a constant changed"),
    ("if (f(i) && j) y[i] = 2.f;", "&&", "||", "a bound or condition changed"),
    ("v = tl.load(x + i, mask=i < n - 1, other=0.0)", "0.0", "9.0", "a constant changed"),
    ("v = tl.load(x + i, mask=i < n - 1, other=0.0)", "1", "2", "a bound or condition changed"),
    ("for k in range(0, 4): s += 7", "4", "5", "a bound or condition changed"),
    ("for k in range(0, 4): s += 7", "7", "8", "a constant changed"),
    ("y[i] = (bits & mask) + 1;", "+", "-", "an operator changed"),
]


def test_a_title_goes_by_the_edit_and_not_by_the_rest_of_its_line(diff):
    for line, old, new, title in LINES:
        result = diff(texts({"k": line}), texts({"k": line.replace(old, new)}), *NO_LAUNCH)
        assert titles(result) == [f"{title} ({old} -> {new}) in k"], line


def test_an_edit_in_the_body_of_a_one_line_kernel_is_not_of_its_signature(diff):
    def side(params, sign):
        return [texts({"k": ""})[0] | {"source": f"__global__ void k({params}) {{ *y {sign} 2; }}"}]

    base = side("float *y", "+=")
    assert titles(diff(base, side("float *y", "-="))) == ["an operator changed (+= -> -=) in k"]
    assert titles(diff(base, side("float *y, int n", "+="))) == ["the signature changed in k"]


def test_a_lost_barrier_in_one_kernel_stands_above_an_edit_that_many_share(diff):
    shared = EDITS["an operator changed (* -> /)"]
    head = dict.fromkeys("abc", edited(shared))
    head["d"] = edited(shared, EDITS["a barrier was removed"])
    result = diff(texts(dict.fromkeys(head, BODY)), texts(head), *NO_LAUNCH)
    assert titles(result) == [
        "a barrier was removed in d",
        "an operator changed (* -> /) in 3 kernels",
    ]


def test_a_barrier_is_found_among_hundreds_of_other_edits(diff):
    def side(word, barrier):
        lines = [f"y[{n}] = {word}{'_' * (n % 90)}(x[{n}]);" for n in range(300)]
        return texts({"k": "\n".join([*lines, barrier])})

    result = diff(side("f", "__syncthreads();"), side("g", ""), *NO_LAUNCH)
    assert titles(result) == ["a barrier was removed in k"]


@only_on_cpu
def test_kernels_are_folded_under_the_schedule_that_they_changed_with(diff, tmp_path):
    sides = resized("y[i] = x[i];", 32), resized("if (i < 64) y[i] = x[i];", 64)
    result = diff(*sides, "--markdown", tmp_path / "r.md")
    leader, follower = result.report["groups"]
    assert (leader["kind"], follower["kind"], follower["follows"]) == ("schedule", "code", 0)
    assert re.findall(r"^ *(schedule|code) ", result.body, re.MULTILINE) == ["schedule", "code"]
    before, folded = (tmp_path / "r.md").read_text().split("<details>")[:2]
    assert "**schedule**" in before and "**code**" in folded and "**code**" not in before


@only_on_cpu
def test_an_edit_that_explains_a_wrong_result_is_not_folded(diff):
    result = diff(resized("y[i] = x[i];", 32), resized("y[i] = -x[i];", 64))
    assert [kind for kind, _ in groups(result)] == ["output", "code", "schedule"]
    assert not any("follows" in group for group in result.report["groups"])


def test_a_schedule_finding_counts_the_launches_of_each_side(diff):
    assert diff(APART, FUSED, *NO_LAUNCH).one("schedule")["launches"] == {"base": 3, "head": 2}


def unfolded(page):
    depth, seen = 0, []
    for piece in re.split("(</?details>)", page):
        depth += (piece == "<details>") - (piece == "</details>")
        seen += [] if depth else [piece]
    assert depth == 0
    return "".join(seen)


def test_the_summary_folds_late_causes_but_no_slowdown(diff, tmp_path):
    def side(call, times):
        bodies = {name: f"y[i] = {call(name)}(x[i]);" for name in "abcdefgh"}
        return {"k.jsonl": texts(bodies)} | benchmarks(gemm=times)

    sides = side(lambda _: "old", [1, 1]), side(lambda name: f"new_{name}", [2, 2])
    accepted = "--message", "[run_process_replay: slower]"
    diff(*sides, *NO_LAUNCH, *accepted, "--markdown", tmp_path / "r.md")
    seen = unfolded((tmp_path / "r.md").read_text())
    assert seen.count("**code**") == 5 and "**slower** (accepted)" in seen


@only_on_cpu
def test_the_summary_keeps_the_largest_rise_in_sight(diff, tmp_path):
    """Six causes stand above it, since an edit of a barrier ranks first."""
    barriers = ["__syncthreads()", "__syncwarp()", "__threadfence()", "__threadfence_block()"]
    barriers += ["__threadfence_system()", "__syncthreads_or(i)"]
    head = {f"k{n}": f"y[i] = x[i];\n{barrier};" for n, barrier in enumerate(barriers)}
    head["slow"] = "for (int k = 0; k < 9; k++) y[i] = ((volatile float *)x)[i];"
    base = kernels(dict.fromkeys(head, "y[i] = x[i];"))
    result = diff(base, kernels(head), "--markdown", tmp_path / "r.md")
    assert groups(result)[6] == ("code", ["slow"])
    assert "volatile" in unfolded((tmp_path / "r.md").read_text())


@only_on_cpu
def test_a_total_that_rounds_to_nothing_has_no_sign_and_no_colour(diff):
    loop = "float s = 0; for (int k = 0; k < 9000; k++) s += sinf(x[k % 64]) * k; y[i] = s;"
    base = kernels({"a": loop, "b": "y[i] = x[i];"})
    head = kernels({"a": loop + " __syncwarp();", "b": "y[i] = x[i]; __syncwarp();"})
    shown = diff(base, head, "--skip-inputs", "*", env={"FORCE_COLOR": "1", "NO_COLOR": ""})
    (row,) = [line for line in shown.stdout.splitlines() if line.startswith("  warp instr")]
    assert " 0.0%" in row and "\x1b" not in row and "+0.0%" not in shown.stdout
