"""CUDA C++ as people write it: the maths library, calls, cooperative groups, CUB and wmma."""

import math

import ml_dtypes
import numpy as np
import pytest
from calling_kernels import CALLS

from support.cuda import compile_ptx, toolkit

full = pytest.mark.full


def seeded():
    """A generator for each test, so that its data does not depend on which tests ran before."""
    return np.random.default_rng(6)


def each(function):
    return np.vectorize(function, otypes=[np.float64])


# Name: reference, and the range of the argument.
MATHS = {
    **{name: (getattr(np, name), -1e6, 1e6) for name in ["sin", "cos", "tan", "cbrt", "rint"]},
    **{name: (getattr(np, name), -60, 60) for name in ["exp", "exp2", "expm1", "sinh", "cosh"]},
    **{name: (getattr(np, name), 0, 1e4) for name in ["log", "log2", "log10", "log1p", "sqrt"]},
    **{name: (getattr(np, f"arc{name[1:]}"), -1, 1) for name in ["asin", "acos", "atanh"]},
    "tanh": (np.tanh, -5, 5),
    "atan": (np.arctan, -50, 50),
    "asinh": (np.arcsinh, -50, 50),
    "acosh": (np.arccosh, 1, 50),
    "rsqrt": (lambda x: x**-0.5, 0, 50),
    "erf": (each(math.erf), -3, 3),
    "erfc": (each(math.erfc), -3, 8),
    "tgamma": (each(math.gamma), 0, 30),
    "lgamma": (each(math.lgamma), 3, 300),
    "pow(x, (T)2.7)": (lambda x: x**2.7, 0, 2),
    "atan2(x, (T)2)": (lambda x: np.arctan2(x, 2), -9, 9),
    "fmod(x, (T)0.75)": (lambda x: np.fmod(x, 0.75), -999, 999),
    "hypot(x, (T)3)": (lambda x: np.hypot(x, 3), -9, 9),
}


@pytest.mark.parametrize(("name", "dtype"), [("float", np.float32), ("double", np.float64)])
def test_the_maths_library_is_within_its_documented_error(device, name, dtype):
    calls = [call if "(" in call else f"{call}(x)" for call in MATHS]
    lines = [f"x = p[{i}][threadIdx.x]; p[{i}][threadIdx.x] = {c};" for i, c in enumerate(calls)]
    source = (
        f'typedef {name} T; extern "C" __global__ void k(T (*p)[128]) {{ T x; {"".join(lines)} }}'
    )
    given = np.array([seeded().uniform(low, high, 128) for _, low, high in MATHS.values()], dtype)
    out = given.copy()
    device.run(compile_ptx(source), out, block=128)
    for (call, (reference, _, _)), x, got in zip(MATHS.items(), given, out, strict=True):
        ulps = 32 if "gamma" in call else 8
        expected = reference(x.astype(np.float64))
        np.testing.assert_allclose(got, expected, rtol=ulps * np.finfo(dtype).eps, err_msg=call)


def test_sine_of_huge_arguments_takes_the_slow_path_correctly(device):
    source = """extern "C" __global__ void k(float *f, double *d) {
      f[threadIdx.x] = sinf(f[threadIdx.x]); d[threadIdx.x] = sin(d[threadIdx.x]); }"""
    singles, doubles = np.float32(10 ** np.linspace(0, 38, 32)), 10 ** np.linspace(0, 300, 32)
    expected = np.sin(singles.astype(np.float64)), each(math.sin)(doubles)
    device.run(compile_ptx(source), singles, doubles)
    np.testing.assert_allclose(singles, expected[0], rtol=3e-7)
    np.testing.assert_allclose(doubles, expected[1], rtol=5e-16)


@pytest.mark.parametrize("options", [[], ["-G"], ["-lineinfo"]], ids=str)
def test_recursion_structs_function_pointers_and_virtual_calls(device, options):
    out = np.zeros((64, 7), np.int32)
    device.run(compile_ptx(CALLS, *options), out, block=64)
    fibonacci = [0, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89]
    assert out.tolist() == [
        [
            fibonacci[t % 12],
            2 + t * (t % 3 == 1),
            sum(range(t % 9 + 1)),
            -t if t % 2 else 2 * t,
            3 if t % 3 else 4,
            2 * (t - 1) if t % 2 else -(t + 1),
            [13, 9, 5, t, 0, -1][t % 6],
        ]
        for t in range(64)
    ]


def test_printf_prints_in_the_order_of_blocks_and_threads(device, capfd):
    source = r"""extern "C" __global__ void k() { int t = threadIdx.x;
      printf("%d.%u|%5.2f|%-4s|%lld|%#x|%c|%*d|%e|100%%|%n\n", blockIdx.x, t, t * 1.5f, "ab",
             -1ll << 40, 255, 'A' + t, 3, -t, 1e10); }"""
    device.run(compile_ptx(source, "-w"), grid=2, block=2)
    assert capfd.readouterr().out.splitlines() == [
        f"{b}.{t}|{t * 1.5:5.2f}|ab  |{-(2**40)}|0xff|{'AB'[t]}|{-t:3}|1.000000e+10|100%|%n"
        for b in range(2)
        for t in range(2)
    ]


def test_a_block_can_wait_for_the_one_before_it(device):
    source = """extern "C" __global__ void k(volatile int *chain) {
      chain += blockIdx.x;
      if (threadIdx.x == 0) { while (!chain[0]); chain[1] = chain[0] + 1; }
      __syncthreads(); }"""
    chain = np.eye(1, 3001, dtype=np.int32)[0]
    device.run(compile_ptx(source), chain, grid=3000)
    assert chain.tolist() == list(range(1, 3002))


def needs(header):
    found = any((folder / header).exists() for folder in toolkit()[1])
    return pytest.mark.skipif(not found, reason=f"there is no {header}")


ARCHITECTURES = [80, pytest.param(75, marks=full), pytest.param(90, marks=full)]
GROUPS = """
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
namespace cg = cooperative_groups;
extern "C" __global__ void k(int (*out)[7], const int *in) {
  __shared__ __align__(16) int s[64];
  cg::grid_group grid = cg::this_grid();
  cg::thread_block block = cg::this_thread_block();
  int t = block.thread_rank(), *own = out[grid.thread_rank()], x = in[grid.thread_rank()];
  auto eight = cg::tiled_partition<8>(block);
  auto warp = cg::tiled_partition<32>(block);
  own[0] = cg::reduce(eight, x, cg::plus<int>());
  own[1] = cg::inclusive_scan(warp, x);
  own[2] = cg::reduce(warp, (float)x, cg::greater<float>());
  if (x % 3 == 0) own[3] = cg::reduce(cg::coalesced_threads(), x, cg::plus<int>());
  own[4] = cg::labeled_partition(warp, x % 4).size();
  cg::memcpy_async(block, s, in + 64 * blockIdx.x, sizeof(s));
  cg::wait(block);
  own[5] = s[63 - t];
  grid.sync();
  own[6] = out[grid.size() - 1 - grid.thread_rank()][5];
}"""


@needs("cooperative_groups.h")
@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_cooperative_groups(device, arch):
    x, out = seeded().integers(0, 100, 192, np.int32), np.zeros((192, 7), np.int32)
    device.run(compile_ptx(GROUPS, arch=arch), out, x, grid=3, block=64)
    warps, mirrored = x.reshape(6, 32), x.reshape(3, 64)[:, ::-1].ravel()
    thirds = warps % 3 == 0
    expected = [
        x.reshape(-1, 8).sum(1).repeat(8),
        warps.cumsum(1),
        warps.max(1).repeat(32),
        thirds * (warps * thirds).sum(1, keepdims=True),
        (warps[:, :, None] % 4 == warps[:, None] % 4).sum(2),
        mirrored,
        mirrored[::-1],
    ]
    np.testing.assert_array_equal(out.T, [column.ravel() for column in expected])


@full
@needs("cooperative_groups.h")
def test_tiles_of_several_warps(device):
    source = """#include <cooperative_groups.h>
    #include <cooperative_groups/reduce.h>
    namespace cg = cooperative_groups;
    extern "C" __global__ void k(int *x) {
      auto tile = cg::tiled_partition<64>(cg::this_thread_block());
      x[threadIdx.x] = cg::reduce(tile, x[threadIdx.x], cg::plus<int>())
        + tile.shfl(threadIdx.x, 40);
    }"""
    x = np.arange(256, dtype=np.int32)
    expected = (x.reshape(4, 64).sum(1) + x[40::64]).repeat(64)
    device.run(compile_ptx(source), x, block=256)
    np.testing.assert_array_equal(x, expected)


CUB = """
#include <cub/block/block_histogram.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>
using namespace cub;
#define WITH(...) typedef __VA_ARGS__ P; __shared__ P::TempStorage temp[4]; __syncthreads(); \\
  int v[4] = {x[0], x[1], x[2], x[3]};
#define KEEP(row) for (int i = 0; i < 4; i++) out[row][4 * t + i] = v[i];
extern "C" __global__ void k(int (*out)[384], int *in) {
  int t = threadIdx.x, x[4] = {};
  { WITH(BlockLoad<int, 96, 4, BLOCK_LOAD_TRANSPOSE>) P(*temp).Load(in, x); }
  { WITH(BlockStore<int, 96, 4, BLOCK_STORE_WARP_TRANSPOSE>) P(*temp).Store(out[0], v); }
  { WITH(BlockScan<int, 96>) P(*temp).InclusiveSum(v, v); KEEP(1) }
  { WITH(BlockScan<int, 96, BLOCK_SCAN_WARP_SCANS>) P(*temp).ExclusiveSum(v, v); KEEP(2) }
  { WITH(BlockRadixSort<int, 96, 4>) P(*temp).Sort(v); KEEP(3) }
  { WITH(BlockReduce<int, 96>) int s = P(*temp).Sum(v); if (!t) out[5][0] = s; }
  { WITH(BlockReduce<int, 96, BLOCK_REDUCE_RAKING>)
    int s = P(*temp).Sum(*v, 50); if (!t) out[5][1] = s; }
  { WITH(WarpReduce<float>)
    int s = P(temp[t / 32]).Sum((float)*v); if (t % 32 == 0) out[5][2 + t / 32] = s; }
  { WITH(WarpScan<int>) P(temp[t / 32]).InclusiveSum(*v, *v); out[6][t] = *v; }
  { WITH(WarpScan<int, 7>) if (t < 7) { P(*temp).InclusiveSum(*v, *v); out[7][t] = *v; } }
  { WITH(BlockHistogram<int, 96, 4, 100>) __shared__ int bins[100]; P(*temp).Histogram(v, bins);
    __syncthreads(); for (int i = t; i < 100; i += 96) out[4][i] = bins[i]; }
}"""


@needs("cub/block/block_scan.cuh")
@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_cub_block_and_warp_primitives(device, arch):
    x, out = seeded().integers(0, 100, 384, np.int32), np.zeros((8, 384), np.int32)
    device.run(compile_ptx(CUB, arch=arch), out, x, block=96)
    firsts = x[::4].reshape(3, 32)
    np.testing.assert_array_equal(out[:4], [x, x.cumsum(), x.cumsum() - x, np.sort(x)])
    np.testing.assert_array_equal(out[4, :100], np.bincount(x, minlength=100))
    np.testing.assert_array_equal(out[5, :5], [x.sum(), x[:200:4].sum(), *firsts.sum(1)])
    np.testing.assert_array_equal(out[6, :96], firsts.cumsum(1).ravel())
    np.testing.assert_array_equal(out[7, :7], firsts[0, :7].cumsum())


WMMA = """
#include <mma.h>
using namespace nvcuda::wmma;
extern "C" __global__ void k(float *c, const half *a, const half *b) {
  __shared__ __align__(32) half tile[32 * 48];
  for (int i = threadIdx.x; i < 32 * 48; i += blockDim.x) tile[i] = a[i];
  __syncthreads();
  int row = threadIdx.x / 64 * 16, column = threadIdx.x / 32 % 2 * 16;
  fragment<matrix_a, 16, 16, 16, half, row_major> x;
  fragment<matrix_b, 16, 16, 16, half, row_major> y;
  fragment<accumulator, 16, 16, 16, float> sum;
  fill_fragment(sum, 1);
  for (int i = 0; i < 48; i += 16) {
    load_matrix_sync(x, tile + row * 48 + i, 48);
    load_matrix_sync(y, b + i * 32 + column, 32);
    for (int e = 0; e < x.num_elements; e++) x.x[e] *= 2;
    mma_sync(sum, x, y, sum);
  }
  store_matrix_sync(c + column * 32 + row, sum, 32, mem_col_major);
}"""


@needs("crt/mma.h")
@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_wmma(device, arch):
    a, b = (seeded().normal(size=shape).astype(np.float16) for shape in [(32, 48), (48, 32)])
    c = np.zeros((32, 32), np.float32)
    report = device.run(compile_ptx(WMMA, arch=arch), c, a, b, block=128)
    np.testing.assert_allclose(c.T, 2 * a.astype(float) @ b.astype(float) + 1, atol=1e-4)
    assert report.counts["tensor_instructions"] == 4 * 3


NARROW = """
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
extern "C" __global__ void k(float (*out)[8], const float *in, half *total) {
  float x = in[threadIdx.x], *own = out[threadIdx.x];
  half h = x; nv_bfloat16 b = x;
  own[0] = h * h; own[1] = b + b * (nv_bfloat16)2; own[2] = hexp(h); own[3] = h / (half)3;
  own[4] = (float)__nv_fp8_e4m3(x); own[5] = (float)__nv_fp8_e5m2(x);
  own[6] = __high2float(__hmax2(__floats2half2_rn(0, x), __float2half2_rn(1)));
  own[7] = __vsadu4(__float_as_int(x), 0x01020304) + __vaddss2(threadIdx.x, 1);
  atomicAdd(total, (half)1);
}"""


@needs("cuda_fp8.h")
@pytest.mark.parametrize("arch", [*ARCHITECTURES, 89])
def test_half_bfloat_and_fp8_types(device, arch):
    x, out = seeded().normal(size=64).astype(np.float32), np.zeros((64, 8), np.float32)
    total = np.zeros(2, np.float16)
    device.run(compile_ptx(NARROW, arch=arch), out, x, total, block=64)
    h, b = x.astype(np.float16), x.astype(ml_dtypes.bfloat16)
    eights = [x.astype(ml_dtypes.float8_e4m3fn), x.astype(ml_dtypes.float8_e5m2)]
    distance = abs(x.view(np.uint8).reshape(-1, 4) - [4, 3, 2, 1]).sum(1) + np.arange(1, 65)
    exponential = np.exp(h.astype(float)).astype(np.float16)
    expected = [h * h, b + (b + b), exponential, h / 3, *eights, np.maximum(h, 1), distance]
    np.testing.assert_array_equal(out.T, [column.astype(np.float32) for column in expected])
    assert total[0] == 64


BARRIER = """
#include <cuda/atomic>
#include <cuda/barrier>
extern "C" __global__ void k(int *out, const int *in) {
  __shared__ __align__(16) int s[64];
  #pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  int t = threadIdx.x;
  if (t == 0) init(&barrier, 64);
  __syncthreads();
  cuda::memcpy_async(s + t, in + t, cuda::aligned_size_t<4>(4), barrier);
  barrier.arrive_and_wait();
  int x = s[63 - t];
  barrier.arrive_and_wait();
  s[t] = 2 * x;
  barrier.arrive_and_wait();
  out[t] = s[t ^ 32];
  cuda::atomic_ref<int, cuda::thread_scope_device>(out[64]).fetch_add(x);
}"""


@needs("cuda/barrier")
@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_libcu_barriers_and_atomics(device, arch):
    x, out = seeded().integers(0, 100, 64, np.int32), np.zeros(65, np.int32)
    device.run(compile_ptx(BARRIER, arch=arch), out, x, block=64)
    np.testing.assert_array_equal(out, [*np.roll(2 * x[::-1], 32), x.sum()])
