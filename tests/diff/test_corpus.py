"""Real kernels before and after five tinygrad commits; the answers are from the corpus's README."""

import json

import numpy as np
import pytest

from support.captures import CORPUS, buffer, needs_corpus, output, schedule

pytestmark = needs_corpus
FUSED = {
    "convnet_train_f32",
    "transformer_train_f32",
    "log_softmax_grad",
    "layernorm_grad",
    "conv_stride2_train",
    "conv_depthwise_train",
}


def pair(name):
    return CORPUS / name / "base.jsonl", CORPUS / name / "head.jsonl"


def test_refactor_compiles_nothing(diff):
    result = diff(*pair("refactor"), "--nvrtc", "/nowhere")
    assert (result.status, result.report["compiled"], result.report["kernels"]["identical"]) == (
        0,
        0,
        202,
    )


@pytest.mark.full
@pytest.mark.parametrize(
    "name, source, code",
    [
        ("lidx", 177, []),
        ("codegen", 24, [16, 24, 29, 71, 77, 145, 148, 156, 166]),
        ("preamble", 195, [11, 12, 166, 176, 177, 179, 180]),
    ],
)
def test_source_and_code(diff, name, source, code):
    result = diff(*pair(name))
    assert (result.status, result.kinds) == (1, ["code"] * len(code) + ["source"] * source)
    assert sorted(int(f["head"][1:]) for f in result.all("code")) == code
    assert all(f["base"] == f["head"] for f in result.report["findings"])


@pytest.mark.full
def test_lidx_passes_where_only_code_fails(diff):
    assert diff(*pair("lidx"), "--fail-on", "code").status == 0


@pytest.mark.full
def test_six_schedules_were_fused(diff):
    result = diff(*pair("schedule"))
    assert sorted(f["name"] for f in result.all("schedule")) == sorted(FUSED)
    assert sorted(f["name"] for f in result.all("unclear")) == sorted(FUSED)
    assert {f["kind"] for f in result.report["findings"] if f["schedule"] not in FUSED} == {
        "source"
    }


@pytest.mark.full
@pytest.mark.parametrize("name", ["refactor", "lidx", "codegen", "preamble", "schedule"])
def test_every_schedule_runs(diff, name):
    result = diff(*pair(name), "--launch", "all")
    assert result.report["schedules"]["launched"] == 91
    assert not result.all("output") and not result.all("broken")
    assert all(
        "NaN" in f["message"] or "named outputs" in f["message"] for f in result.all("unclear")
    )


def extract(name):
    """One schedule of codegen's head, and its kernels."""
    records = [json.loads(line) for line in pair("codegen")[1].read_text().splitlines()]
    found = next(r for r in records if r["type"] == "schedule" and r["name"] == name)
    used = {item["kernel"] for item in found["launches"]}
    return [r for r in records if r["type"] == "kernel" and r["id"] in used], found


@pytest.mark.parametrize(
    "name, shapes, function",
    [
        ("matmul_f32_64x64x64", [(64, 64)] * 2, np.matmul),
        ("matmul_f16_128x32x256", [(128, 256), (256, 32)], np.matmul),
        ("unary_silu", [(3060,)], lambda x: x / (1 + np.exp(-x))),
        ("unary_sin", [(3060,)], np.sin),
        ("cumsum_2048", [(2048,)], np.cumsum),
        ("int_muladd_i32", [(512,)] * 2, lambda a, b: a * b + 3),
    ],
)
def test_results_match_numpy(diff, name, shapes, function):
    """Head only copies NumPy's answer to the output, so kreplay compares the kernels with it."""
    kernels, base = extract(name)
    buffers = {item["id"]: item for item in base["buffers"]}
    written = [item["args"][0]["buffer"] for item in base["launches"]]
    inputs = [item for id, item in buffers.items() if id not in written]
    rng, values = np.random.default_rng(0), []
    for item, shape in zip(inputs, shapes, strict=True):
        dtype = {"f32": np.float32, "f16": np.float16, "i32": np.int32}[item["dtype"]]
        # Eighths are exact in tf32, which the f32 matmul's tensor cores round their inputs to.
        values.append((rng.integers(-24, 24, shape) / 8).astype(dtype))
        item["contents"] = values[-1].tobytes().hex()
    buffers[written[-1]] |= {"name": "y", "output": True}
    expected = function(*(v.astype(np.float64) for v in values)).astype(values[0].dtype)
    form = buffers[written[-1]]["dtype"], expected.size
    answer = buffer("answer", *form, name="answer", contents=expected.tobytes().hex())
    copy = {"op": "copy", "to": {"buffer": "y"}, "from": {"buffer": "answer"}}
    result = diff(
        [*kernels, base], [schedule(copy, name=name, buffers=[answer, output("y", *form)])]
    )
    assert (result.kinds, result.report["schedules"]["judged"]) == (["schedule"], 1)


def test_a_planted_off_by_one_gives_output(diff):
    kernels, found = extract("matmul_f32_64x64x64")
    assert "Ridx0 < 8;" in kernels[0]["source"]
    wrong = kernels[0] | {"source": kernels[0]["source"].replace("Ridx0 < 8;", "Ridx0 < 7;")}
    assert diff([*kernels, found], [wrong, found]).kinds == ["code", "output"]
