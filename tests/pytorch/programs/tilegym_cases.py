"""Fifteen of TileGym's cuTile operations, against PyTorch on the CPU."""

import pytest
import tilegym
import torch
from tilegym import ops
from torch.nn import functional

tilegym.set_backend("cutile")
HALF = torch.float16


@pytest.fixture(autouse=True)
def untuned(monkeypatch):
    torch.manual_seed(0)
    monkeypatch.setenv("TILEGYM_DISABLE_AUTOTUNE", "1")


def check(operation, reference, *shapes, dtype=torch.float32):
    inputs = [torch.randn(shape).to(dtype) for shape in shapes]
    result = operation(*(x.cuda() for x in inputs))
    tolerance = 1e-2 if dtype == HALF else 1e-4
    expected = reference(*(x.float() for x in inputs))
    torch.testing.assert_close(result.cpu().float(), expected, atol=tolerance, rtol=tolerance)


def gated(activation):
    return lambda x: activation(x[..., :128]) * x[..., 128:]


def test_autotuned_softmax(monkeypatch):
    monkeypatch.delenv("TILEGYM_DISABLE_AUTOTUNE")
    check(ops.softmax, lambda x: x.softmax(-1), (8, 200))


def test_relu():
    check(ops.activation.relu, torch.relu, (8, 256))


def test_gelu():
    check(
        lambda x: ops.activation.gelu(x, "tanh"),
        lambda x: functional.gelu(x, approximate="tanh"),
        (8, 256),
    )


def test_geglu():
    check(
        lambda x: ops.activation.geglu(x, approximate="tanh"),
        lambda x: x[:, :128] * functional.gelu(x[:, 128:], approximate="tanh"),
        (8, 256),
    )


def test_silu_and_mul():
    check(ops.silu_and_mul, gated(functional.silu), (8, 256))


def test_swiglu():
    check(ops.get_swiglu(), lambda a, b: functional.silu(a) * b, (2, 4, 128), (2, 4, 128))


def test_rms_norm():
    check(
        lambda x, w: ops.rms_norm(x, (128,), w, 1e-5),
        lambda x, w: functional.rms_norm(x, (128,), w, 1e-5),
        (8, 128),
        (128,),
    )


def test_layer_norm():
    check(
        lambda x, w, b: ops.layer_norm_legacy(x, (128,), w, b, 1e-5),
        lambda x, w, b: functional.layer_norm(x, (128,), w, b),
        (8, 128),
        (128,),
        (128,),
    )


def test_dropout():
    kept = ops.dropout(torch.ones(4096, device="cuda"), 1, 0.5).cpu()
    assert set(kept.tolist()) == {0, 2} and 0.9 < kept.mean() < 1.1


def test_transpose():
    check(ops.transpose, torch.t, (128, 64))


def test_rope():
    def reference(q, cos, sin):
        cos, sin = (torch.cat([x[..., :32]] * 2, -1) for x in (cos, sin))
        return q * cos + torch.cat([-q[..., 32:], q[..., :32]], -1) * sin

    def rotate(q, cos, sin):
        cos, sin = (torch.cat([x[..., :32]] * 2, -1) for x in (cos, sin))
        return ops.apply_rope_base(q, q.clone(), cos, sin)[0]

    check(rotate, reference, (1, 2, 8, 64), (1, 8, 64), (1, 8, 64))


def test_bmm():
    check(
        lambda a, b: ops.bmm(a, b, False, False, static_persistent=False),
        torch.bmm,
        (2, 128, 64),
        (2, 64, 128),
        dtype=HALF,
    )


def attention(causal):
    return lambda *qkv: functional.scaled_dot_product_attention(*qkv, is_causal=causal)


def test_attention():
    check(ops.fmha, attention(True), *[(1, 2, 128, 64)] * 3, dtype=HALF)


def test_attention_decoding():
    shapes = (1, 4, 1, 64), (1, 4, 128, 64), (1, 4, 128, 64)
    check(lambda *qkv: ops.fmha_decode(*qkv, 0.125), attention(False), *shapes, dtype=HALF)


def test_latent_attention_decoding():
    def reference(q, qpe, kv, kpe):
        return ((q @ kv.mT + qpe @ kpe.mT) * 0.1).softmax(-1) @ kv

    shapes = (1, 16, 64), (1, 16, 32), (1, 128, 64), (1, 128, 32)
    check(lambda *inputs: ops.mla_decoding(*inputs, 0.1)[0], reference, *shapes, dtype=HALF)
