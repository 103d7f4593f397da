"""A small CUDA client through ctypes, for the programs that the tests capture."""

import array
import ctypes
import os
import sys  # noqa: F401 (for the programs)
from ctypes import byref, c_char_p, c_float, c_int, c_size_t, c_uint, c_uint64, c_void_p

nvrtc = ctypes.CDLL(os.environ["CLIENT_NVRTC"])
driver = ctypes.CDLL("libcuda.so.1")
CUDA_INCLUDES = ["-I" + folder for folder in os.environ["CLIENT_INCLUDES"].split(":")]
N = 64
RAMP = range(N)


def cu(name, *args):
    result = getattr(driver, "cu" + name)(*args)
    assert result == 0, f"cu{name} gave {result}"


def made(name, *args, kind=c_void_p):
    """Calls a function whose first parameter is its answer."""
    answer = kind()
    cu(name, byref(answer), *args)
    return answer


cu("Init", 0)
context = made("DevicePrimaryCtxRetain", 0)
cu("CtxSetCurrent", context)


def texts(words):
    return (c_char_p * len(words))(*(word.encode() for word in words))


def compiled(source, *options, headers=None, expressions=(), product="PTX", name="k.cu"):
    """NVRTC's PTX or CUBIN; None if the source does not compile."""
    program, size, headers = c_void_p(), c_size_t(), headers or {}
    given = len(headers), texts(list(headers.values())), texts(list(headers))
    nvrtc.nvrtcCreateProgram(byref(program), source.encode(), name.encode(), *given)
    for expression in expressions:
        nvrtc.nvrtcAddNameExpression(program, expression.encode())
    options = ["-arch=" + ("compute_80" if product == "PTX" else "sm_80"), *options]
    if nvrtc.nvrtcCompileProgram(program, len(options), texts(options)):
        return None
    getattr(nvrtc, f"nvrtcGet{product}Size")(program, byref(size))
    image = ctypes.create_string_buffer(size.value)
    getattr(nvrtc, f"nvrtcGet{product}")(program, image)
    nvrtc.nvrtcDestroyProgram(byref(program))
    return image.raw


def source(body="y[i] = x[i] + 1;", params="float *y, const float *x", name="k", prelude=""):
    return (
        f'{prelude}\nextern "C" __global__ void {name}({params}) {{\n'
        f"  int i = blockIdx.x * blockDim.x + threadIdx.x;\n  {body}\n}}\n"
    )


def load(image, name="k"):
    module = made("ModuleLoadData", image)
    function = made("ModuleGetFunction", module, name.encode())
    function.module = module
    return function


def kernel(*args, name="k", **fields):
    return load(compiled(source(*args, name=name, **fields)), name)


def empty(size=4 * N):
    return made("MemAlloc_v2", c_size_t(size), kind=c_uint64)


def write(address, values, code="f"):
    data = array.array(code, values).tobytes()
    cu("MemcpyHtoD_v2", address, data, c_size_t(len(data)))
    return address


def upload(values=RAMP, code="f"):
    return write(empty(array.array(code).itemsize * len(values)), values, code)


def download(address, count=N, code="f"):
    data = ctypes.create_string_buffer(array.array(code).itemsize * count)
    cu("MemcpyDtoH_v2", data, address, c_size_t(len(data)))
    return list(array.array(code, data.raw))


def at(address, offset):
    return c_uint64(address.value + offset)


def pointers(args):
    kept = [{int: c_int, float: c_float}.get(type(arg), lambda same: same)(arg) for arg in args]
    addresses = (c_void_p * len(kept))(*map(ctypes.addressof, kept))
    addresses.kept = kept
    return addresses


def launch(function, *args, grid=1, block=N, stream=None):
    cu("LaunchKernel", function, grid, 1, 1, block, 1, 1, 0, stream, pointers(args), None)


def apply(function, *inputs, **shape):
    result = empty()
    launch(function, result, *inputs, **shape)
    return result


def symbol(function, name):
    return made("ModuleGetGlobal_v2", None, function.module, name.encode(), kind=c_uint64)


class LaunchAttribute(ctypes.Structure):
    _fields_ = [("id", c_uint64), ("value", c_uint * 16)]


class LaunchConfig(ctypes.Structure):
    _fields_ = [
        ("shape", c_uint * 7),
        ("stream", c_void_p),
        ("attributes", ctypes.POINTER(LaunchAttribute)),
        ("count", c_uint),
    ]


def launch_ex(function, *args, attributes):
    listed = [LaunchAttribute(key, value) for key, value in attributes.items()]
    listed = (LaunchAttribute * len(listed))(*listed)
    config = LaunchConfig((2, 1, 1, N // 2, 1, 1, 0), None, listed, len(listed))
    cu("LaunchKernelEx", byref(config), function, pointers(args), None)
