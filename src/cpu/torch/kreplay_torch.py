"""Runs PyTorch's built-in CUDA operators on the CPU device.

PyTorch's wheels hold no PTX, so the CPU device cannot run their kernels. But its memory is the
host's, so each operator is computed by its CPU kernel on the same bytes. The replacements lie below
autograd and autocast, and the hook is told what each one reads and writes.

PyTorch calls `install` at the end of its import; see recorder/hook/python.c.
"""

from __future__ import annotations

import ctypes
import functools
import hashlib
import os
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import kreplay_tuners
import torch

Kernel = Callable[..., Any]

CPU = torch.device("cpu")
CUDA_VERSIONS = ("12", "13")

# Every private name of PyTorch's that is used here.
PRIVATE_NAMES = (
    "DisableTorchFunction",
    "_DisableAutocast",
    "_SDPBackend",
    "_construct_storage_from_data_pointer",
    "_cuda_cudaCachingAllocator_enable",
    "_cuda_isCurrentStreamCapturing",
    "_dispatch_get_registrations_for_dispatch_key",
    "_set_conj",
    "_set_neg",
    "_should_allow_numbers_as_tensors",
    "_dynamo.eval_frame.set_code_exec_strategy",
    "_dynamo.eval_frame._FrameAction",
    "_dynamo.eval_frame._FrameExecStrategy",
)

# These have CUDA kernels, but touch only a tensor's description or its allocation.
LEFT_ALONE = re.compile(
    r"(_?empty\w*|_efficientzerotensor|_?resize_|_resize_output_|set_|is_set_to|record_stream"
    r"|is_pinned|_pin_memory|as_strided|view|view_as_\w+|unfold|_reshape_alias|_nested_view_\w+)"
)
# These have no CUDA kernel of their own, but start one without the dispatcher.
ALSO_REPLACED = ("copy_", "convolution", "convolution_backward")
CROSSES_DEVICES = re.compile("copy_|_copy_from|_foreach_")
# Batch norms update these although their schemas do not say so.
WRITTEN_ANYWAY = ("running_mean", "running_var")

# As the capture format spells them. Any other is compared byte for byte.
DTYPE_NAMES = {
    torch.bool: b"bool",
    torch.int8: b"i8",
    torch.int16: b"i16",
    torch.int32: b"i32",
    torch.int64: b"i64",
    torch.uint8: b"u8",
    torch.float16: b"f16",
    torch.bfloat16: b"bf16",
    torch.float32: b"f32",
    torch.float64: b"f64",
    torch.complex32: b"f16",
    torch.complex64: b"f32",
    torch.complex128: b"f64",
}
WIDER = {
    torch.float16: torch.float32,
    torch.bfloat16: torch.float32,
    torch.complex32: torch.complex64,
}
LACKS_DTYPE = re.compile("not implemented for|nsupported dtype|support tensors of type")

hook = ctypes.CDLL(None)
libraries: list[Any] = []  # a library's kernels are withdrawn when it is collected


def map_leaves(function: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, list | tuple):
        items = [map_leaves(function, item) for item in value]
        return items if isinstance(value, list) else tuple(items)
    return function(value)


def is_on_device(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and value.is_cuda


def widened(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.to(WIDER.get(tensor.dtype, tensor.dtype))


def host_view(tensor: torch.Tensor, writes: bool) -> torch.Tensor:
    """A CPU tensor on the same bytes."""
    storage = tensor.untyped_storage()
    if not tensor.numel():
        return torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype, device=CPU)
    name = DTYPE_NAMES.get(tensor.dtype, b"bytes")
    address = hook.kreplayHostAccess(storage.data_ptr(), storage.nbytes(), writes, name)
    if not address:
        raise RuntimeError("kreplay: the memory of this CUDA tensor was freed or never allocated")
    on_host = torch._C._construct_storage_from_data_pointer(address, CPU, storage.nbytes())
    view = torch.empty(0, dtype=tensor.dtype, device=CPU)
    view.set_(on_host, tensor.storage_offset(), tensor.shape, tensor.stride())
    torch._C._set_conj(view, tensor.is_conj())
    torch._C._set_neg(view, tensor.is_neg())
    return view


def to_device(value: Any, device: torch.device) -> Any:
    if not isinstance(value, torch.Tensor):
        return value
    if value.layout != torch.strided or value.is_quantized:
        return value.to(device)
    tensor = torch.empty_like(value, device=device)
    host_view(tensor, writes=True).copy_(value)
    return tensor


@contextmanager
def drawing_from(generator: torch.Generator | None, device: torch.device) -> Iterator[None]:
    """Makes the CPU's random numbers a function of a CUDA generator's state, and advances that."""
    generator = generator or torch.cuda.default_generators[device.index]
    offset = generator.get_offset()
    digest = hashlib.sha256(f"{generator.initial_seed()} {offset}".encode()).digest()
    generator.set_offset(offset + 4)  # PyTorch demands multiples of four
    before = torch.default_generator.get_state()
    torch.default_generator.manual_seed(int.from_bytes(digest[:8], "little"))
    try:
        yield
    finally:
        torch.default_generator.set_state(before)


class Operator:
    """One overload of an ATen operator, computed on the host."""

    def __init__(self, name: str) -> None:
        base, _, overload = name.partition(".")
        self.name = name
        self.op = getattr(getattr(torch.ops.aten, base), overload or "default")
        arguments = self.op._schema.arguments
        self.names = [argument.name for argument in arguments]
        self.outs = [argument.name for argument in arguments if argument.is_out]
        self.written = {
            argument.name
            for argument in arguments
            if (argument.alias_info and argument.alias_info.is_write)
            or argument.name in WRITTEN_ANYWAY
        }
        takes_numbers = torch._C._should_allow_numbers_as_tensors(base)
        self.needs_tensor = {
            argument.name
            for argument in arguments
            if str(argument.type) in ("Tensor", "Optional[Tensor]") and not takes_numbers
        }
        self.crosses_devices = bool(CROSSES_DEVICES.match(base))
        self.is_random = torch.Tag.nondeterministic_seeded in self.op.tags
        self.is_random |= "generator" in self.names
        self.adapter: Kernel = ADAPTERS.get(base, lambda op, given: op(**given))

    def __call__(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if torch._C._cuda_isCurrentStreamCapturing():
            raise RuntimeError(
                f"kreplay: aten::{self.name} cannot be captured into a CUDA graph on the CPU "
                "device, which computes built-in operators at once. A graph may hold only your own "
                "kernels there; capture this test on a GPU, or leave it out."
            )
        given = dict(zip(self.names, args, strict=False)) | kwargs
        generator = given.pop("generator", None)
        if "generator" in self.names:
            given["generator"] = None
        with drawing_from(generator, self.device_of(given)) if self.is_random else nullcontext():
            return self.compute(given)

    def device_of(self, given: dict[str, Any]) -> torch.device:
        """Where the results go. As on GPUs, only a few operators take tensors of several."""
        values = [x for v in given.values() for x in (v if isinstance(v, list | tuple) else [v])]
        devices = list(dict.fromkeys(x.device for x in values if is_on_device(x)))
        if len(devices) > 1 and not self.crosses_devices:
            raise RuntimeError(
                "Expected all tensors to be on the same device, but found at least two devices, "
                f"{devices[0]} and {devices[1]}! (in aten::{self.name})"
            )
        named = [x for x in values if isinstance(x, torch.device) and x.type == "cuda"]
        index = (named + devices)[0].index if named or devices else None
        return torch.device("cuda", torch.cuda.current_device() if index is None else index)

    def compute(self, given: dict[str, Any]) -> Any:
        """Works in place, or else on copies if the CPU kernel cannot use the tensors."""
        try:
            return self.compute_on(given, lambda view: view)
        except RuntimeError as error:
            if "from the 'CPU' backend" in str(error):
                raise NotImplementedError(
                    f"kreplay: aten::{self.name} has no CPU kernel, so it needs a GPU"
                ) from None
            if "not resizable" in str(error):
                return self.compute_on(given, torch.clone)
            tensors = [x for x in given.values() if is_on_device(x) and x.dtype in WIDER]
            if not tensors or not LACKS_DTYPE.search(str(error)):
                raise
        real = torch.bfloat16 if tensors[0].dtype == torch.bfloat16 else torch.float16
        narrower = {torch.float32: real, torch.complex64: torch.complex32}
        return self.compute_on(given, widened, narrower)

    def compute_on(
        self, given: dict[str, Any], prepare: Kernel, narrower: dict[Any, Any] | None = None
    ) -> Any:
        device = self.device_of(given)
        operands: dict[int, torch.Tensor] = {}  # by the id of the CUDA tensor
        written: dict[int, tuple[torch.Tensor, torch.Tensor, Any]] = {}  # by that of its operand

        def operand(name: str, value: Any) -> Any:
            if isinstance(value, torch.device):
                return CPU
            if name in self.needs_tensor and isinstance(value, int | float | complex):
                dtype = torch.result_type(next(filter(is_on_device, given.values())), value)
                return torch.tensor(value, dtype=dtype, device=CPU)
            if not isinstance(value, torch.Tensor):
                return value
            writes = name in self.written
            view = host_view(value, writes) if value.is_cuda else value
            made = operands.setdefault(id(value), prepare(view))
            if writes:
                written[id(made)] = value, made, (view.data_ptr(), view.shape, view.stride())
            return made

        def result(value: Any) -> Any:
            if id(value) in written:
                return written[id(value)][0]
            if narrower and isinstance(value, torch.Tensor):
                value = value.to(narrower.get(value.dtype, value.dtype))
            return to_device(value, device)

        on_host = {
            name: map_leaves(functools.partial(operand, name), value)
            for name, value in given.items()
        }
        results = self.adapter(self.op, on_host)
        for tensor, made, before in written.values():
            if (made.data_ptr(), made.shape, made.stride()) != before:
                write_back(tensor, made)
        return map_leaves(result, results)


def write_back(tensor: torch.Tensor, value: torch.Tensor) -> None:
    """Gives an operand what the CPU kernel resized, or computed in a copy."""
    if tensor.shape != value.shape:
        tensor.resize_(value.shape)
        tensor.as_strided_(value.shape, torch.empty_like(value, device="meta").stride())
    (host_view(tensor, writes=True) if tensor.is_cuda else tensor).copy_(value)


# Adapters: where a CPU kernel lacks an option of the CUDA kernel's.


def softmax(op: Kernel, given: dict[str, Any]) -> Any:
    if given["half_to_float"]:
        given |= {"self": given["self"].float(), "half_to_float": False}
    return op(**given)


def softmax_backward(op: Kernel, given: dict[str, Any]) -> Any:
    wanted, computed = given["input_dtype"], given["grad_output"].dtype
    result = op(**given | {"input_dtype": computed})
    return result.to(wanted) if wanted != computed else result


def matrix_product(op: Any, given: dict[str, Any]) -> Any:
    """Also widens 16-bit floats, whose product is many times slower on most CPUs."""
    factor = given.get("mat2", given.get("batch2"))
    dtype = given.pop("out_dtype", factor.dtype)
    if dtype == factor.dtype and dtype not in WIDER:
        return op(**given)
    out = given.pop("out", None)
    wide = {name: widened(x) if torch.is_tensor(x) else x for name, x in given.items()}
    product = op.overloadpacket(**wide).to(dtype)
    return product if out is None else out.resize_(product.shape).copy_(product)


ADAPTERS: dict[str, Callable[[Any, dict[str, Any]], Any]] = {
    "_softmax": softmax,
    "_log_softmax": softmax,
    "_softmax_backward_data": softmax_backward,
    "_log_softmax_backward_data": softmax_backward,
    "mm": matrix_product,
    "bmm": matrix_product,
    "addmm": matrix_product,
    "baddbmm": matrix_product,
    "_use_cudnn_ctc_loss": lambda op, given: False,
    "_use_miopen_ctc_loss": lambda op, given: False,
    "_fused_sdp_choice": lambda op, given: int(torch._C._SDPBackend.MATH),
}


# Compositions: fused operators that only CUDA has, in terms of others. Autograd sees the parts.


def attention(
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    mask: torch.Tensor | None = None,
    *args: Any,
    **kwargs: Any,
) -> Any:
    if mask is not None and mask.dtype == torch.bool:
        mask = torch.zeros_like(mask, dtype=query.dtype).masked_fill(~mask, -torch.inf)
    math = torch.ops.aten._scaled_dot_product_attention_math
    return math(query, key, value, mask, *args, **kwargs)[0]


def rms_norm(
    x: torch.Tensor, shape: list[int], weight: torch.Tensor | None, eps: float | None
) -> Any:
    wide = widened(x)
    mean = wide.square().mean(list(range(-len(shape), 0)), keepdim=True)
    scale = torch.rsqrt(mean + (torch.finfo(wide.dtype).eps if eps is None else eps))
    return (wide * scale if weight is None else wide * scale * weight).to(x.dtype), scale


def biased(gates: torch.Tensor, bias: torch.Tensor | None) -> torch.Tensor:
    return gates if bias is None else gates + bias


def lstm_cell(x: Any, h: Any, cell: Any, x_bias: Any = None, h_bias: Any = None) -> Any:
    gates = biased(x, x_bias) + biased(h, h_bias)
    enter, forget, candidate, leave = gates.chunk(4, 1)
    cell = forget.sigmoid() * cell + enter.sigmoid() * candidate.tanh()
    return leave.sigmoid() * cell.tanh(), cell, gates


def gru_cell(x: Any, h: Any, hidden: Any, x_bias: Any = None, h_bias: Any = None) -> Any:
    x_reset, x_update, x_new = biased(x, x_bias).chunk(3, 1)
    h_reset, h_update, h_new = biased(h, h_bias).chunk(3, 1)
    new = (x_new + (x_reset + h_reset).sigmoid() * h_new).tanh()
    return new + (x_update + h_update).sigmoid() * (hidden - new), new


COMPOSITIONS: dict[str, Kernel] = {
    "scaled_dot_product_attention": attention,
    "_fused_rms_norm": rms_norm,
    "_thnn_fused_lstm_cell": lstm_cell,
    "_thnn_fused_gru_cell": gru_cell,
}


def hidden_from_dynamo(function: Kernel) -> Kernel:
    """Or torch.compile would trace it after a graph break. The public way takes seconds to load."""
    frames = torch._C._dynamo.eval_frame
    skip = frames._FrameAction.SKIP
    frames.set_code_exec_strategy(function.__code__, frames._FrameExecStrategy(skip, skip))
    return function


operator_named = functools.cache(Operator)


def run_on_host(name: str, /, *args: Any, **kwargs: Any) -> Any:
    with torch._C.DisableTorchFunction(), torch._C._DisableAutocast(), torch.no_grad():
        return operator_named(name)(args, kwargs)


def replace_operators() -> None:
    library = torch.library.Library("aten", "IMPL")
    libraries.append(library)
    hidden_from_dynamo(run_on_host)
    registered = torch._C._dispatch_get_registrations_for_dispatch_key("CUDA")
    names = {name.removeprefix("aten::") for name in registered if name.startswith("aten::")}
    for name in sorted(names.union(ALSO_REPLACED) - COMPOSITIONS.keys()):
        if not LEFT_ALONE.fullmatch(name.partition(".")[0]):
            library.impl(name, functools.partial(run_on_host, name), "CUDA")
    for name, composition in COMPOSITIONS.items():
        for key in ("AutogradCUDA", "CUDA") if hasattr(torch.ops.aten, name) else ():
            library.impl(name, hidden_from_dynamo(composition), key)


def pool_only_in_graphs() -> None:
    """Each tensor gets an allocation of its own, so that the device can tell an overrun.

    Memory that a graph's kernels use must outlive its tensors, and PyTorch's pool sees to that.
    """
    enable_pool = torch._C._cuda_cudaCachingAllocator_enable
    begin, end = torch.cuda.CUDAGraph.capture_begin, torch.cuda.CUDAGraph.capture_end

    @functools.wraps(begin)
    def capture_begin(*args: Any, **kwargs: Any) -> None:
        begin(*args, **kwargs)
        enable_pool(True)

    @functools.wraps(end)
    def capture_end(*args: Any, **kwargs: Any) -> None:
        enable_pool(False)
        end(*args, **kwargs)

    enable_pool(False)
    torch.cuda.CUDAGraph.capture_begin = capture_begin
    torch.cuda.CUDAGraph.capture_end = capture_end


def find_misfit() -> str | None:
    if sys.hexversion < 0x030A0000:
        return "its Python is older than 3.10"
    if torch.version.cuda.partition(".")[0] not in CUDA_VERSIONS:
        return f"it was built for CUDA {torch.version.cuda}"
    for name in PRIVATE_NAMES:
        try:
            functools.reduce(getattr, name.split("."), torch._C)
        except AttributeError:
            return f"it lacks torch._C.{name}"
    return None


def refuse_cuda(misfit: str) -> None:
    """Work on the CPU goes on as before; the first use of CUDA says why it cannot."""
    message = (
        f"PyTorch {torch.__version__} cannot use the CPU device, because {misfit}. Install PyTorch "
        f"2.8 or later, built for CUDA {' or '.join(CUDA_VERSIONS)}, or capture on a GPU"
    )

    def refuse() -> None:
        hook.kreplayAdvise(message.encode())
        raise RuntimeError(f"kreplay: {message}")

    torch.cuda._lazy_init = refuse


def install() -> None:
    if not torch.version.cuda or not hasattr(hook, "kreplayHostAccess"):
        return
    if misfit := find_misfit():
        refuse_cuda(misfit)
        return
    access = hook.kreplayHostAccess
    access.argtypes = ctypes.c_uint64, ctypes.c_uint64, ctypes.c_bool, ctypes.c_char_p
    access.restype = ctypes.c_void_p
    # PyTorch's own Triton kernels would pass for the project's.
    os.environ["TORCH_DISABLE_NATIVE_JIT"] = "1"
    torch.backends.cudnn.enabled = False
    pool_only_in_graphs()
    kreplay_tuners.install()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that kernels are overridden
        replace_operators()
