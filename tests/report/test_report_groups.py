import random
import re

import pytest
from samples import APART, FUSED, chain, groups, kernels, texts

from support.captures import CORPUS, kernel, launch, schedule, source

NO_LAUNCH = "--launch", "none"


def test_a_rename_is_one_group_whatever_its_digits(diff):
    def side(shift):
        body = "int lane{0} = i; y[lane{0}] = x[lane{0}] + {1};"
        return kernels({f"k{n}": body.format(n + shift, n) for n in range(4)})

    result = diff(side(1), side(0))
    assert groups(result) == [("source", ["k0", "k1", "k2", "k3"])]
    lines = result.body.splitlines()
    assert lines[0] == (
        "source   a variable was renumbered (such as lane1 -> lane0) in 4 kernels: "
        "the machine code is the same"
    )
    assert [m.start() for m in re.finditer("lane0", lines[3])] == [
        m.start() for m in re.finditer(r"\^{5}", lines[4])
    ]


def test_a_rewrite_is_one_group_whatever_its_names_and_numbers(diff):
    names = {"a": ("row", 8), "b": ("col", 16), "c": ("lane", 32)}
    base = {k: f"y[i] = x[{v} % {n}];" for k, (v, n) in names.items()} | {"d": "y[i] = exp(x[i]);"}
    head = {k: f"y[i] = x[{v} & {n - 1}];" for k, (v, n) in names.items()}
    result = diff(texts(base), texts(head | {"d": "y[i] = exp2f(x[i]);"}), *NO_LAUNCH)
    assert groups(result) == [("code", ["a", "b", "c"]), ("code", ["d"])]


def test_a_shared_line_is_shown_once_and_does_not_hide_a_real_change(diff):
    base = {f"k{n}": f"y[i] = x[i] + {n};" for n in range(4)}
    head = kernels(base | {"k2": "y[i] = x[i] * 7;"}, prelude="typedef int word;\n")
    result = diff(kernels(base), head)
    assert groups(result) == [
        ("output", ["test_k2"]),
        ("code", ["k2"]),
        ("source", ["k0", "k1", "k3"]),
    ]
    assert result.stdout.count("typedef") == 1
    assert result.stdout.index("x[i] * 7") < result.stdout.index("typedef")


def test_variables_renumbered_after_a_new_one_are_no_edit(diff):
    lines = [f"float t{n} = x[i + {n}] * {n + 5};" for n in range(4)]
    moved = [f"float t{n + 1} = x[i + {n}] * {n + 5};" for n in range(4)]
    head = "\n".join(["float t0 = sinf(1);", *moved])
    result = diff(texts({"k": "\n".join(lines)}), texts({"k": head}), *NO_LAUNCH)
    (edit,) = result.one("code")["edits"]
    assert edit["head"] == {"line": 3, "text": "float t0 = sinf(1);"}


def test_every_changed_text_has_an_edit_whose_lines_are_its_own(diff):
    rng = random.Random(8)
    pieces = ["a1", "a2", "b", "é", "(", ")", " ", "\t", "+", "<<", "3", "1e-5", ";", "\n", "\r\n"]
    base, head = {}, {}
    for n in range(300):
        words = rng.choices(pieces, k=rng.choice([1, 10, 300]))
        base[f"k{n}"] = "".join(words)
        for _ in range(rng.randint(1, 5)):
            at = rng.randrange(len(words) + 1)
            words[at : at + rng.randint(0, 3)] = rng.choices(pieces, k=rng.randint(0, 3))
        head[f"k{n}"] = "".join(words)
    result = diff(texts(base), texts(head), *NO_LAUNCH)
    groups(result)
    assert len(result.all("code")) == sum(base[name] != head[name] for name in base)
    for finding in result.all("code"):
        assert finding["edits"]
        for side, bodies in ("base", base), ("head", head):
            lines = source("", "", bodies[finding["name"]]).split("\n")
            for place in (edit.get(side, {}) for edit in finding["edits"]):
                assert "text" not in place or place["text"].strip(".") in lines[place["line"] - 1]


def test_compile_errors_group_by_the_compilers_words(diff):
    base = {name: "y[i] = 1;" for name in "abc"}
    head = {"a": "y[i] = nope;", "b": "\n\ny[i] = 2 * nope;", "c": "y[i] = 1"}
    result = diff(kernels(base), kernels(head))
    assert groups(result) == [("broken", ["a", "b"]), ("broken", ["c"])]
    assert (
        'broken   a compile error in 2 kernels: error: identifier "nope" is undefined'
        in result.stdout
    )


def test_a_kernel_that_compiles_on_neither_side_shows_its_edit_and_the_compilers_words(diff):
    shown = diff(kernels({"k": "y[i] = nope + 1;"}), kernels({"k": "y[i] = nope + 2;"})).stdout
    assert "+   3 | y[i] = nope + 2;" in shown and '"nope" is undefined' in shown


@pytest.mark.parametrize("where", ["k.cu", "inc/util.cuh"])
def test_a_compile_error_is_at_the_compilers_line_not_at_the_first_edit(diff, where):
    base = {"k.cu": '#include "inc/util.cuh"\n' + source("k", "int *y", "y[i] = f();")}
    base["inc/util.cuh"] = "// one\n// two\n// three\n__device__ int f() { return 1; }\n"
    broken = "// new\n" + base[where].replace("= f()", "= g()").replace("return 1", "return z")
    origin = diff(base, base | {where: broken}).one("broken")["origin"]
    assert origin["file"].endswith(f"head/{where}") and origin["line"] == 5


@pytest.mark.parametrize("options", [(), NO_LAUNCH])
def test_a_fusion_and_a_split_name_their_launches(diff, options):
    fusions = diff(APART, FUSED, *options).one("schedule")["fusions"]
    assert fusions == "fused: twice (#1) + plus (#2) -> both (#1)\n"
    result = diff(FUSED, APART, *options)
    assert "split: both (#1) -> twice (#1) + plus (#2)\n" in result.stdout


def test_a_launch_that_was_only_dropped_is_not_called_fused(diff):
    steps = [("twice", "y[i] = x[i] * 2;", "a", "in"), ("plus", "y[i] = x[i] + 1;", "out", "a")]
    assert "fusions" not in diff(chain(*steps), chain(steps[0])).one("schedule")
    assert "fusions" not in diff(chain(*steps), chain(steps[1])).one("schedule")


def test_fewer_runs_of_a_kernel_that_changed_are_not_called_fused(diff):
    def side(body, times):
        return [kernel("k", body), schedule(*[launch("k", "y", "x")] * times)]

    assert "fusions" not in diff(side("y[i] += 1;", 3), side("y[i] += 2;", 2)).one("schedule")


def test_totals_add_up_the_findings_and_name_new_spills_and_lost_occupancy(diff):
    busy = """float v[64];
        for (int k = 0; k < 64; k++) v[k] = x[i + k * 3];
        __syncthreads();
        for (int k = 0; k < 64; k++) y[i + k] = v[k] * v[63 - k];"""
    tile = "__shared__ float s[12000]; s[i] = x[i]; __syncthreads(); y[i] = s[63 - i];"
    base = {"spills": "y[i] = 1;", "crowds": "y[i] = 2;", "shrinks": "y[i] = powf(x[i], x[1]);"}
    head = {"spills": busy, "crowds": tile, "shrinks": "y[i] = 3;"}
    sides = (kernels(side, options=["--maxrregcount=32"]) for side in (base, head))
    result = diff(*sides, *NO_LAUNCH)
    findings, totals = result.report["findings"], result.report["totals"]
    assert groups(result) == [
        ("resources", ["spills"]),
        ("resources", ["crowds"]),
        ("code", ["spills"]),
        ("code", ["crowds"]),
        ("code", ["shrinks"]),
    ]
    assert [findings[index]["name"] for index in totals["newly_spill"]] == ["spills"]
    (crowds,) = (findings[index] for index in totals["lose_occupancy"])
    # Blocks of one warp: sm_80 holds 32 of its 64 warps so, and 3 blocks of 48,000 B in 164 KiB.
    assert crowds["occupancy"] == {"base": 32 / 64, "head": 3 / 64}
    assert "Lower occupancy: crowds (50% -> 5%)" in result.stdout
    rows = {row["key"]: row for row in totals["kernels"]["measures"]}
    registers = [finding["resources"]["head"]["registers"] for finding in result.all("code")]
    assert rows["registers"]["head"] == sum(registers)
    assert (rows["instructions"]["helped"], rows["instructions"]["hurt"]) == (1, 2)
    assert (rows["shared"]["base"], rows["shared"]["head"]) == (0, 48000)


def test_many_causes_are_counted_rather_than_printed(diff):
    names = [a + b for a in "abcdef" for b in "ghijk"]
    base = texts({name: "y[i] = f(x[i]);" for name in names})
    result = diff(base, texts({name: f"y[i] = {name}(x[i]);" for name in names}), *NO_LAUNCH)
    assert len(groups(result)) == 30 and "and 22 more of 22 other causes" in result.stdout


def test_failing_findings_never_share_a_group_with_accepted_ones(diff):
    base = [*kernels({"k": "y[i] = 1;"}), schedule(launch("k", "y", "x"), name="gone")]
    result = diff(base, kernels({"k": "y[i] = 2;"}), "--message", "[run_process_replay: code]")
    assert [kind for kind, _ in groups(result)] == ["output", "removed", "code"]


@pytest.fixture
def corpus(diff):
    if not CORPUS.exists():
        pytest.skip("the corpus is absent")
    return lambda name: diff(CORPUS / name / "base.jsonl", CORPUS / name / "head.jsonl")


@pytest.mark.full
def test_one_rename_in_177_kernels_takes_a_few_lines(corpus):
    result = corpus("lidx")
    assert len(groups(result)) <= 3 and len(result.stdout.splitlines()) <= 60


@pytest.mark.full
def test_the_seven_real_changes_come_before_the_shared_line(corpus):
    result = corpus("preamble")
    before, _ = result.stdout.split("typedef unsigned int uint;")
    assert len(result.all("code")) == 7
    assert all(f"{f['name']} in {f['schedule']}" in before for f in result.all("code"))


@pytest.mark.full
def test_each_lost_launch_is_shown_as_fused(corpus):
    result = corpus("schedule")
    groups(result)
    lost = {"convnet_train_f32": 3, "transformer_train_f32": 2, "log_softmax_grad": 1}
    lost |= {"layernorm_grad": 1, "conv_stride2_train": 1, "conv_depthwise_train": 1}
    assert {f["name"]: f["fusions"].count(" + ") for f in result.all("schedule")} == lost
    # tinygrad names a reduction that has two outputs r2_.
    assert len(re.findall(r"fused: r_\w* \(#\d+\) \+ E_\w* \(#\d+\) -> r2_", result.stdout)) == 9
