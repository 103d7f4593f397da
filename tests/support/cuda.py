"""NVRTC and the Driver API through ctypes, for tests that compile and launch kernels."""

import ctypes
import functools
import hashlib
import os
import re
import shutil
import sysconfig
import tempfile
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["KREPLAY"]).parent if "KREPLAY" in os.environ else ROOT / "build"
CPU_DEVICE = BUILD / "parts" / "libcuda.so.1"
# What a program needs to load the CPU device: the sanitizer's runtime, if it was built with one.
DEVICE_ENVIRONMENT = {
    name: os.environ[name] for name in ("LD_PRELOAD", "ASAN_OPTIONS") if name in os.environ
}
PTX_CACHE = BUILD / "tests" / "ptx-cache"
TOOLKIT_VARIABLES = ["KREPLAY_NVRTC", "CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"]

_HEADER = (ROOT / "src/cuda/cpu_device.h").read_text()
COUNTS = re.findall(r'ROW\(\w+, "(\w+)"', _HEADER)
PROBLEMS = [name.lower() for name in re.findall(r"^\tCPU_PROBLEM_(\w+),", _HEADER, re.M)]


@functools.cache
def toolkit():
    """(NVRTC's path, the include folders) of the first toolkit or set of wheels found."""
    named = [Path(os.environ[name]) for name in TOOLKIT_VARIABLES if os.environ.get(name)]
    named += [parent for path in named if path.is_file() for parent in list(path.parents)[:2]]
    for prefix in [*named, Path("/usr/local/cuda"), Path(sysconfig.get_path("purelib"))]:
        for folder in ["lib64", "lib", "nvidia/cu13/lib", "cu13/lib", "nvidia/cuda_nvrtc/lib"]:
            for library in sorted((prefix / folder).glob("libnvrtc.so.*")):
                home = library.parent.parent
                homes = [home, home.parent / "cuda_runtime", home.parent / "cuda_cccl"]
                homes.append(home.parent / "cuda_nvcc")
                includes = [h / tail for h in homes for tail in ("include", "include/cccl")]
                return library, [include for include in includes if include.is_dir()]
    raise RuntimeError("no NVRTC: set KREPLAY_NVRTC, or run the tests with make test")


@functools.cache
def _nvrtc():
    library = toolkit()[0]
    for builtins in library.parent.glob("libnvrtc-builtins.so.*"):
        ctypes.CDLL(str(builtins))  # NVRTC opens it by name, and wheels are on no search path
    return ctypes.CDLL(str(library))


def _nvrtc_output(program, what):
    size = ctypes.c_size_t()
    getattr(_nvrtc(), f"nvrtcGet{what}Size")(program, ctypes.byref(size))
    output = ctypes.create_string_buffer(size.value)
    getattr(_nvrtc(), f"nvrtcGet{what}")(program, output)
    return output.raw


def compile_with_nvrtc(source, options, what):
    program = ctypes.c_void_p()
    _nvrtc().nvrtcCreateProgram(ctypes.byref(program), source.encode(), b"k.cu", 0, None, None)
    words = [*options, *(f"-I{folder}" for folder in toolkit()[1])]
    array = (ctypes.c_char_p * len(words))(*(word.encode() for word in words))
    try:
        if _nvrtc().nvrtcCompileProgram(program, len(words), array):
            raise RuntimeError(_nvrtc_output(program, "ProgramLog").decode())
        return _nvrtc_output(program, what)
    finally:
        _nvrtc().nvrtcDestroyProgram(ctypes.byref(program))


def compile_cubin(source, arch=80, options=()):
    return compile_with_nvrtc(source, [f"-arch=sm_{arch}", *options], "CUBIN")


def compile_ptx(source, *options, arch=80):
    """PTX from CUDA C++. Results are kept in the build folder."""
    options = [f"-arch=compute_{arch}", *options]
    key = hashlib.sha256(repr((source, options, toolkit()[0].resolve())).encode())
    cached = PTX_CACHE / key.hexdigest()
    if not cached.exists():
        PTX_CACHE.mkdir(parents=True, exist_ok=True)
        partial = cached.with_suffix(f".{os.getpid()}")
        partial.write_bytes(compile_with_nvrtc(source, options, "PTX").rstrip(b"\0"))
        partial.rename(cached)
    return cached.read_text()


class RawReport(ctypes.Structure):
    _fields_ = [
        ("problem", ctypes.c_uint32),
        ("source_line", ctypes.c_uint32),
        ("message", ctypes.c_char * 1024),
        ("blocks_launched", ctypes.c_uint64),
        ("blocks_run", ctypes.c_uint64),
        ("counts", ctypes.c_uint64 * len(COUNTS)),
    ]


@dataclass
class Report:
    problem: str  # "none", "unsupported", "fault" or "budget"
    source_line: int
    message: str
    blocks_launched: int
    blocks_run: int
    counts: dict


class CudaError(Exception):
    def __init__(self, name, report):
        super().__init__(f"{name}: {report.message}")
        self.name = name
        self.report = report


def _triple(extents):
    return (*np.atleast_1d(extents).tolist(), 1, 1)[:3]


class Device:
    """A private copy of the CPU device. Keywords set its variables: threads=1, vectors="avx2"."""

    def __init__(self, **settings):
        with tempfile.TemporaryDirectory(dir=BUILD) as folder:
            self.library = ctypes.CDLL(shutil.copy(CPU_DEVICE, f"{folder}/device.so"))
        variables = {f"KREPLAY_CPU_{name.upper()}": str(value) for name, value in settings.items()}
        with mock.patch.dict(os.environ, variables):
            self.call("cuInit", 0)
        self.reset()

    def call(self, name, *arguments):
        result = getattr(self.library, name)(*arguments)
        if result:
            text = ctypes.c_char_p()
            self.library.cuGetErrorName(result, ctypes.byref(text))
            raise CudaError(text.value.decode(), self.report())

    def get(self, kind, name, *arguments):
        """Makes a call whose first parameter is its result."""
        result = kind()
        self.call(name, ctypes.byref(result), *arguments)
        return result

    def reset(self):
        """Frees everything, and forgets faults and counts."""
        self.call("cuDevicePrimaryCtxReset_v2", 0)
        self.call("cuCtxSetCurrent", self.get(ctypes.c_void_p, "cuDevicePrimaryCtxRetain", 0))
        self.report()

    def report(self):
        raw = RawReport()
        self.library.kreplayCpuReport(ctypes.byref(raw))
        counts = dict(zip(COUNTS, raw.counts, strict=True))
        message = raw.message.decode(errors="replace")
        blocks = raw.blocks_launched, raw.blocks_run
        return Report(PROBLEMS[raw.problem], raw.source_line, message, *blocks, counts)

    def load(self, image):
        image = image.encode() if isinstance(image, str) else image
        return self.get(ctypes.c_void_p, "cuModuleLoadData", image)

    def function(self, module, name):
        return self.get(ctypes.c_void_p, "cuModuleGetFunction", module, name.encode())

    def upload(self, array):
        """Copies an array to a new buffer, and returns its address as a NumPy scalar."""
        size = ctypes.c_size_t(array.nbytes)
        address = self.get(ctypes.c_uint64, "cuMemAlloc_v2", size)
        self.call("cuMemcpyHtoD_v2", address, array.tobytes(), size)
        return np.uint64(address.value)

    def download(self, address, array):
        assert array.flags.c_contiguous
        host, size = ctypes.c_void_p(array.ctypes.data), ctypes.c_size_t(array.nbytes)
        self.call("cuMemcpyDtoH_v2", host, ctypes.c_uint64(int(address)), size)
        return array

    def launch(self, function, grid, block, arguments, shared=0):
        """The arguments are NumPy scalars or bytes."""
        values = [a if isinstance(a, bytes) else a.tobytes() for a in arguments]
        pointers = (ctypes.c_char_p * len(values))(*values)
        extents = [ctypes.c_uint(n) for n in (*_triple(grid), *_triple(block), shared)]
        self.call("cuLaunchKernel", function, *extents, None, pointers, None)

    def run(self, ptx, *arguments, grid=1, block=32, shared=0, name="k"):
        """Launches a kernel on a fresh device, updates the arrays in place, and reports."""
        self.reset()
        function = self.function(self.load(ptx), name)
        if shared > 48 * 1024:
            self.call("cuFuncSetAttribute", function, 8, shared)
        values = [self.upload(a) if isinstance(a, np.ndarray) else a for a in arguments]
        self.launch(function, grid, block, values, shared)
        for argument, value in zip(arguments, values, strict=True):
            if isinstance(argument, np.ndarray):
                self.download(value, argument)
        return self.report()
