"""Kernels with a fault that the CPU device must find, and correct ones that look like them."""

import numpy as np

HEAD = "#include <cuda_pipeline_primitives.h>"
PREAMBLE = """__constant__ int table[4]; __device__ int variable[4];
extern "C" __global__ void k(int *out, const int *in, int one) {
  __shared__ __align__(16) int s[64]; __shared__ int other[64]; extern __shared__ int dynamic[];
  int t = threadIdx.x; volatile int *v = s;
"""


def source_of(body):
    return (HEAD if "__pipeline" in body else "") + "\n" + PREAMBLE + body + "\n}"


FAULTS = {
    "global overrun": (
        "out[blockIdx.x * 64 + t + one] = 1; // here",
        r"out-of-bounds write of 4 bytes at offset 512 of a global buffer of 512 bytes"
        r".*block \(1,0,0\), thread \(63,0,0\)",
    ),
    "global underrun": ("out[t] = in[t - one]; // here", r"read of 4 bytes at offset -4 "),
    "huge index": ("out[t] = in[one * 0x7fffffff]; // here", "out-of-bounds read"),
    "null pointer": ("*(int *)(size_t)(one - 1) = 1; // here", "address 0x0, which is not"),
    "misaligned": ("out[t] = *(int *)((char *)in + 2 * one); // here", "misaligned read of 4"),
    "one lane misaligned": (
        "out[t] = *(int *)((char *)in + 4 * t + (t == 37)); // here",
        r"misaligned.*thread \(37,0,0\)",
    ),
    "misaligned vector": ("*(int4 *)(out + one) = *(int4 *)in; // here", "misaligned write of 16"),
    "shared overrun": (
        "other[t] = t;\ns[t + one] = t; // here\n__syncthreads(); out[t] = s[t] + other[63 - t];",
        r"offset 256 of the shared variable `\w+` of 256 bytes.*thread \(63,0,0\)",
    ),
    "dynamic shared overrun": ("dynamic[t] = 1; // here", r"`dynamic` of 64 bytes.*\(16,0,0\)"),
    "local overrun": (
        "int a[8]; for (int i = 0; i < 8; i++) a[i] = in[i];\nout[t] = a[t * one]; // here",
        r"local memory.*thread \(8,0,0\)",
    ),
    "constant overrun": ("out[t] = table[t]; // here", r"`table` of 16 bytes"),
    "variable overrun": ("atomicAdd(variable + t, 1); // here", r"`variable` of 16 bytes"),
    "use after free": (
        "int *p = (int *)malloc(4 * one); out[0] = (size_t)p; free(p);\n"
        "*(volatile int *)p = 1; // here",
        "not allocated",
    ),
    "unwritten": (
        "if (t < 63) s[t] = t; __syncthreads();\nout[t] = s[63 - t]; // here",
        r"nothing wrote: byte 252 .*thread \(0,0,0\)",
    ),
    "unwritten, at a fixed address": (
        "if (!one) s[0] = in[0]; __syncthreads();\nout[t] = s[0] > 3 ? s[0] : t; // here",
        "nothing wrote: byte 0 ",
    ),
    "written only by the block before": (
        "if (blockIdx.x == 0) s[t] = t; __syncthreads();\nout[t] = s[t ^ one]; // here",
        r"nothing wrote.*block \(1,0,0\)",
    ),
    "unwritten element of a vector": (
        "if (t != 2) s[t] = t; __syncthreads();\n"
        "int4 x = *(int4 *)s; out[t] = x.x + x.y + x.z + x.w; // here",
        "nothing wrote: byte 8 ",
    ),
    "read after write": (
        "s[t] = 0; __syncthreads(); s[t] = in[t];\nout[t] = s[t ^ one]; // here",
        r"race on shared memory: a read .* thread \(1,0,0\) wrote",
    ),
    "read after another warp's write": (
        "s[t] = in[t]; __syncwarp();\nif (t >= 32) out[t] = s[t - 32 * one]; // here",
        r"race.*thread \(0,0,0\) wrote.*thread \(32,0,0\)",
    ),
    "write after read": (
        "s[t] = in[t]; __syncthreads(); out[t] = s[t % 32 * one]; __syncwarp();\n"
        "if (t >= 32) s[t - 32] = -1; // here\n__syncthreads(); out[t] += s[one];",
        "race on shared memory: a write",
    ),
    "write after many reads": (
        "s[t] = in[t]; __syncthreads(); out[t] = s[one]; __syncwarp();\n"
        "if (t == 63) s[one] = -1; // here\n__syncthreads(); out[t] += s[2 * one];",
        "a write of byte 4 .* other threads read",
    ),
    "write after write": (
        "s[t / 2] = t; // here\n__syncthreads(); out[t] = s[one];",
        r"a write of byte 0 .* thread \(0,0,0\) wrote",
    ),
    "atomics, then no barrier": (
        "s[t] = 0; __syncthreads(); atomicAdd(s + one, 1);\nif (t == 40) *out = s[one]; // here",
        "race",
    ),
    "copy that is not waited for": (
        "__pipeline_memcpy_async(s + t, in + t, 4); __pipeline_commit(); __syncthreads();\n"
        "out[t] = s[t]; // here",
        "a read of shared memory.* while an asynchronous copy to it is in flight",
    ),
    "copy over what another warp reads": (
        "s[t] = in[t]; __syncthreads(); if (t < 32) out[t] = s[63 - t];\n"
        'asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" :: '
        '"r"((int)__cvta_generic_to_shared(s + t)), "l"(in + t) : "memory"); // here',
        "race on shared memory: a write",
    ),
    "double free": (
        "int *p = (int *)malloc(4 * one); out[0] = (size_t)p; free(p);\nfree(p); // here",
        "not a live result of malloc",
    ),
    "call through data": ("((void (*)(int *))in)(out); // here", "not a function's address"),
    "barrier in a branch": (
        "if (t < 16 * one)\n__syncthreads(); // here\nout[t] = 1;",
        "a barrier is not reached by all threads",
    ),
    "barrier that a warp skips": (
        "if (t < 32 * one)\n__syncthreads(); // here\nout[t] = 1;",
        r"not reached by all threads.*thread \(32,0,0\)",
    ),
    "barrier in an uneven loop": (
        "for (int i = t; i < 100 * one; i += 64) { out[i] = i; __syncthreads(); } // here",
        "a barrier is not reached by all threads",
    ),
    "barriers in both arms": (
        'if (t & one) asm volatile("bar.sync 0; // a"); else asm volatile("bar.sync 0;"); // here',
        "waits at another",
    ),
    "barrier for too many": ('asm volatile("bar.sync 1, 96;"); // here', "2 of 3 warps wait"),
    "shuffle that a lane skips": (
        "if (t != one)\nout[t] = __shfl_sync(~0u, t, 0); // here\n__syncthreads();",
        "lanes 0x00000002 never come",
    ),
    "assertion": ("assert(t != 41 * one); // here", r"`t != 41 \* one` failed.*thread \(41,0,0\)"),
}


T = np.arange(64)
CORRECT = {
    "early return": (
        "if (t >= 40 * one) return; s[t] = t; __syncthreads(); out[t] = s[39 - t];",
        (39 - T) * (T < 40),
    ),
    "return between barriers": (
        "s[t] = t; __syncthreads(); if (t >= 32 * one) return;"
        "other[t] = s[t + 32]; __syncthreads(); out[t] = other[31 - t];",
        (63 - T) * (T < 32),
    ),
    "constant expressions": (
        'asm("add.s32 %0, %1, (1 << 4 | 3) + (~5 & 255 ^ 1) * (-7 / 2) - 7 %% 4 + (-64 >> 2);"'
        ' : "=r"(out[t]) : "r"(t));',
        T + (1 << 4 | 3) + (~5 & 255 ^ 1) * -3 - 7 % 4 + (-64 >> 2),
    ),
    "size of dynamic shared memory": (
        'asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(out[t]));',
        T * 0 + 64,
    ),
    "all write the same": ("s[0] = in[4]; __syncwarp(); out[t] = s[one - 1];", T * 0 + 5),
    "neighbouring bytes": (
        "((char *)s)[t] = t; __syncthreads(); out[t] = ((char *)s)[63 - t];",
        63 - T,
    ),
    "syncwarp": (
        "s[t] = t; __syncwarp(); int x = s[t ^ one]; __syncwarp(); s[t] = 2 * x; __syncwarp();"
        "out[t] = s[t ^ 2];",
        2 * (T ^ 3),
    ),
    "volatile within a warp": (
        "s[t] = t; __syncthreads(); if (t < 32) for (int d = 32; d; d /= 2) v[t] += v[t + d];"
        "if (t == 0) *out = s[0];",
        T.sum() * (T == 0),
    ),
    "histogram": (
        "s[t] = 0; __syncthreads(); atomicAdd(s + t % 4, 1); __syncthreads(); out[t] = s[t];",
        16 * (T < 4),
    ),
    "lock": (
        "s[t] = 0; __syncthreads(); while (atomicCAS(s, 0, 1)); __threadfence_block(); s[1] += t;"
        "__threadfence_block(); atomicExch(s, 0); __syncthreads(); out[t] = s[1];",
        T * 0 + T.sum(),
    ),
    "flag between warps": (
        "s[t] = 0; __syncthreads();"
        "if (t == 40) { other[one] = 7; __threadfence_block(); v[0] = 1; }"
        "if (t == 0) { while (!v[0]); __threadfence_block(); *out = other[one]; }",
        7 * (T == 0),
    ),
    "lanes take turns from the last": (
        "s[t] = 0; __syncthreads(); while (v[0] != 63 - t); out[t] = v[0]; v[0] = 64 - t;",
        63 - T,
    ),
    "guarded reads of what is partly written": (
        "if (t % 32 == 0) s[t / 32] = 5; if (!one) other[0] = in[0]; __syncthreads();"
        "out[t] = (t < 2 * one ? s[t % 32] : 0) + (one ? 0 : other[0]);",
        5 * (T < 2),
    ),
    "padding": (
        "struct __align__(16) P { int x, y, z; } *p = (P *)s;"
        "if (t < 16) p[t].x = p[t].y = p[t].z = t; __syncthreads();"
        "P q = p[t / 4]; out[t] = q.x + q.y + q.z;",
        T // 4 * 3,
    ),
    "copy that is waited for": (
        "__pipeline_memcpy_async(s + t, in + t, 4); __pipeline_commit(); __pipeline_wait_prior(0);"
        "__syncthreads(); out[t] = s[63 - t];",
        64 - T,
    ),
    "more barriers than the clock has ticks": (
        "int x = t; for (int i = 0; i < 70001 * one; i++) {"
        "s[t] = x; __syncthreads(); x = s[63 - t]; __syncthreads(); } out[t] = x;",
        63 - T,
    ),
}
