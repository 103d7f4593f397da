"""Runs PyTorch's own samples of each operator on the CPU device and on the CPU, and prints the
operators that disagree, as JSON."""

import json
import re
import warnings

import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map

SAMPLES = 3
ONE_DEVICE_ONLY = re.compile("jiterator.*|.*_for_cpu")
warnings.simplefilter("ignore")


class Survey(TorchDispatchMode):
    """Notes whether a computation draws random numbers or meets a sparse tensor."""

    exempt = None

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        before = torch.get_rng_state()
        result = func(*args, **kwargs or {})
        if not torch.get_rng_state().equal(before):
            self.exempt = "random"
        if any(
            getattr(x, "layout", torch.strided) != torch.strided
            for x in tree_leaves([args, result])
        ):
            self.exempt = "sparse"
        return result


def moved(value, device):
    """With the same storage around it, which as_strided sees."""
    if isinstance(value, str | torch.device) and str(value) == "cpu":
        return device
    if not isinstance(value, torch.Tensor):
        return value
    if value.layout != torch.strided:
        return value.to(device)
    whole = value.as_strided([value.untyped_storage().nbytes() // value.element_size()], [1], 0)
    return whole.to(device, copy=True).as_strided(
        value.shape, value.stride(), value.storage_offset()
    )


def run(op, sample, device):
    first, args, kwargs = tree_map(
        lambda x: moved(x, device), (sample.input, sample.args, sample.kwargs)
    )
    if op.name == "tensor_split":  # its indexes must stay on the host
        args = sample.args
    return op(first, *args, **kwargs)


def forms(result):
    return [(x.shape, x.dtype) for x in tree_leaves(result)]


def check(op, sample):
    actual, expected = run(op, sample, "cuda"), run(op, sample, "cpu")
    if "empty" in op.name or op.name.startswith("resize"):  # their values are undefined
        assert (actual.shape, actual.stride()) == (expected.shape, expected.stride())
    else:
        torch.testing.assert_close(actual, expected, check_device=False, equal_nan=True)


def judge(op, dtype):
    for _, sample in zip(range(SAMPLES), op.sample_inputs("cpu", dtype), strict=False):
        try:
            check(op, sample)
        except Exception as error:
            with Survey() as survey:
                expected = run(op, sample, "cpu")
            if survey.exempt == "random":
                assert forms(run(op, sample, "cuda")) == forms(expected), op.name
            return survey.exempt or f"{type(error).__name__}: {error}"[:300]
    return "same"


verdicts = {}
for op in op_db:
    name = f"{op.name}.{op.variant_test_name}".rstrip(".")
    dtypes = op.supported_dtypes("cpu") & op.supported_dtypes("cuda")
    dtype = next(
        (d for d in (torch.float32, torch.int64, torch.complex64, torch.bool) if d in dtypes), None
    )
    if dtype and not ONE_DEVICE_ONLY.fullmatch(name):
        verdicts[name] = judge(op, dtype)
print(json.dumps(verdicts))
