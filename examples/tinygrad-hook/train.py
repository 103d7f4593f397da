"""Trains a small network with tinygrad, and checks each step against NumPy.

DEV=CUDA kreplay capture -o capture -- python train.py [--jit] [--steps N]
"""

import argparse

import numpy as np
from numpy.typing import NDArray
from tinygrad import Tensor, TinyJit

Array = NDArray[np.float32]
RATE = 0.1


def numpy_step(x: Array, y: Array, first: Array, second: Array) -> float:
    hidden = np.maximum(x @ first, 0)
    error = hidden @ second - y
    slope = 2 * error / error.size
    first -= RATE * (x.T @ ((slope @ second.T) * (hidden > 0)))
    second -= RATE * (hidden.T @ slope)
    return float((error**2).mean())


def train(steps: int, jit: bool) -> None:
    random = np.random.default_rng(0)
    expected = [random.normal(0, 0.3, shape).astype(np.float32) for shape in [(16, 32), (32, 4)]]
    first, second = (Tensor(weights.copy()).realize() for weights in expected)
    truth = random.normal(0, 0.3, (16, 4)).astype(np.float32)

    def step(x: Tensor, y: Tensor) -> Tensor:
        loss = ((x @ first).relu() @ second - y).square().mean()
        slopes = loss.gradient(first, second)
        Tensor.realize(loss, *slopes)
        for weights, slope in zip((first, second), slopes, strict=True):
            weights.assign(weights - RATE * slope).realize()
        return loss

    run_step = TinyJit(step) if jit else step
    losses = []
    for _ in range(steps):
        x = random.normal(0, 1, (64, 16)).astype(np.float32)
        y = np.tanh(x @ truth)
        losses.append(run_step(Tensor(x).realize(), Tensor(y).realize()).item())
        np.testing.assert_allclose(losses[-1], numpy_step(x, y, *expected), rtol=1e-3)
    np.testing.assert_allclose(first.numpy(), expected[0], atol=1e-3)
    np.testing.assert_allclose(second.numpy(), expected[1], atol=1e-3)
    print(f"loss {losses[0]:.4f} -> {losses[-1]:.4f}, as NumPy has it")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--jit", action="store_true")
    parser.add_argument("--steps", type=int, default=6)
    arguments = parser.parse_args()
    train(arguments.steps, arguments.jit)
