"""Kernels with a hazard, and correct ones that look like them. Each runs as 3 blocks of 64.

The lines that the device must name are marked `// 1` (where it is seen) and `// 2` (the other).
"""

PREAMBLE = """extern "C" __global__ void k(int *out, const int *in, int *g, int one) {
  __shared__ __align__(16) int s[64]; volatile int *v = s, *vg = g;
  int t = threadIdx.x, b = blockIdx.x, i = b * 64 + t;
"""
HEADERS = {"__pipeline": "cuda_pipeline_primitives.h", "this_grid": "cooperative_groups.h"}
GRID_SYNC = "cooperative_groups::this_grid().sync();"
SUM = "for (int d = 16; d; d /= 2)"
LAST_BLOCK = """if (!t) g[8 + b] = in[b]; // 2
if (!t) { BEFORE s[0] = atomicInc((unsigned *)g, 9) == 2; AFTER } __syncthreads();
if (s[0] && t < 3) out[t] = g[8 + t]; // 1"""


def source_of(body):
    includes = "".join(f"#include <{name}>\n" for word, name in HEADERS.items() if word in body)
    return includes + PREAMBLE + body + "\n}"


def last_block(before="", after=""):
    return LAST_BLOCK.replace("BEFORE", before).replace("AFTER", after)


HAZARDS = {
    "global: another warp's write": (
        "g[i] = in[i]; __syncwarp(); // 2\nout[i] = g[b * 64 + t % 32 * one]; // 1",
        r"race on global memory: a read of byte 0 of the buffer in argument 3, which thread "
        r"\(0,0,0\) wrote with no barrier.*thread \(32,0,0\)",
    ),
    "global: another lane's write": (
        "g[i] = in[i]; // 2\nout[i] = g[i ^ one]; // 1",
        r"a read of byte 4 .* thread \(1,0,0\) wrote",
    ),
    "global: a write over what another warp read": (
        "int x = g[i + one]; __syncwarp(); // 2\ng[i] = x + 1; // 1",
        r"a write of byte 128 .* thread \(31,0,0\) read",
    ),
    "global: two lanes store different values": (
        "out[i / 2] = i; // 1 2",
        r"a write of byte 0 .* thread \(0,0,0\) wrote",
    ),
    "global: a sum without atomics": (
        "if (!t) { int x = *g; // 1\n*g = x + in[b]; } // 2",
        r"a read of byte 0 .* block \(0,0,0\) wrote with no synchronisation",
    ),
    "global: overlapping tiles": (
        "((int4 *)g)[b * 63 + t] = make_int4(i, i, i, i); // 1 2",
        r"a write of byte 1008 .* block \(0,0,0\) wrote",
    ),
    "global: overlapping bytes of a transpose": (
        "((char *)g)[t * 5 + b % 2] = 1 + b; // 1 2",
        r"a write of byte 0 .* block \(0,0,0\) wrote.*block \(2,0,0\)",
    ),
    "global: the last block changes what all read": (
        "out[i] = g[one]; __syncthreads(); // 2\nif (i == 191) g[one] = 5; // 1",
        "other blocks read",
    ),
    "global: zeroed by the kernel that adds": (
        "if (!i) *g = 7; // 2\n__syncthreads();\natomicAdd(g, in[i]); // 1",
        r"an atomic or volatile write .* block \(0,0,0\) wrote",
    ),
    "global: a total is read before all have added": (
        "atomicMax(g, in[i]); // 1\n__syncthreads();\nout[i] = g[one - 1]; // 2",
        r"an atomic or volatile write .* block \(0,0,0\) read",
    ),
    "global: through a pointer from memory": (
        "if (!t) ((int *volatile *)s)[0] = g; __syncthreads();\n"
        "((int *volatile *)s)[0][t] = i; // 1 2",
        "race on global memory",
    ),
    "global: no fence": (last_block(), "did not publish with a fence"),
    "global: a fence for the block only": (last_block("__threadfence_block();"), "did not publish"),
    "global: the fence comes too late": (last_block(after="__threadfence();"), "did not publish"),
    "global: the second grid.sync() is missing": (
        f"g[i] = i; {GRID_SYNC}\nint x = g[191 - i]; // 1 2\ng[i] = x + 1000; // 1 2\n"
        f"{GRID_SYNC} out[i] = g[i ^ one];",
        "race on global memory",
    ),
    "volatile between warps": (
        "s[t] = in[t]; __syncthreads();\nv[t] = t; // 1 2\nout[i] = v[63 - t]; // 1 2",
        "race on shared memory",
    ),
    "several lanes store one value, and another reads it": (
        "s[t / 4] = in[t / 4]; // 2\nif (!t) *out = s[one]; // 1",
        "race on shared memory: a read of byte 4 .* other threads wrote",
    ),
    "a write to where a copy is in flight": (
        "__pipeline_memcpy_async(s + t, in + t, 4); __pipeline_commit(); __syncthreads(); // 2\n"
        "v[63 - t] = 0; // 1",
        "a write of shared memory, .* while an asynchronous copy to it is in flight",
    ),
    "a wait for too few copies": (
        "s[t] = 0; __syncthreads(); __pipeline_memcpy_async(s + t, in + t, 4); // 2\n"
        "__pipeline_commit(); __pipeline_wait_prior(1); __syncthreads();\nout[i] = s[t]; // 1",
        "a read of shared memory, .* in flight",
    ),
    "a write to the source of a copy in flight": (
        "__pipeline_memcpy_async(s + t, g + i, 4); __pipeline_commit(); __syncthreads(); // 2\n"
        "g[i] = 1; __syncthreads(); // 1\n__pipeline_wait_prior(0); out[i] = s[t];",
        "a write of global memory.* in flight",
    ),
    "a lane is not in its mask": (
        "out[i] = __shfl_sync(0xffff, in[i], 0); // 1",
        "wrong mask: lane 16 takes part, but its mask 0x0000ffff leaves it out",
    ),
    "a vote whose masks differ": (
        "out[i] = __ballot_sync(t % 32 < 16 ? ~0u : 0xffff0000, in[i] & 1); // 1",
        "wrong mask: lane 0 gives 0xffffffff, but lane 16",
    ),
    "a shuffle from outside the mask": (
        "if (t < 16) { int x = __shfl_down_sync(0xffff, in[i], 8); // 1\nout[i] = x; } // 2",
        "lane 8 reads lane 16, which is not in its mask|which has exited",
    ),
    "a maximum over lanes that have returned": (
        f"if (t >= 50 * one) return; float x = -in[i]; {SUM} {{\n"
        "x = fminf(x, __shfl_down_sync(~0u, x, d)); } // 1\nif (t % 32 == 0) out[i] = x; // 2",
        "absent lane is used: lane 2 reads lane 18, which has exited",
    ),
    "an absent lane's value, by way of shared memory": (
        f"if (t >= 50 * one) return; int x = in[i]; {SUM} {{\n"
        "x += __shfl_down_sync(~0u, x, d); } // 1\n"
        "if (t % 32 == 0) s[t / 32] = x; __syncthreads();\n"
        "if (!t) atomicAdd(out, s[0] + s[1]); // 2",
        "absent lane is used",
    ),
    "an accumulator that starts unwritten": (
        "int x;\n#pragma unroll 1\nfor (int j = 0; j < 5 * one; j++) x += in[j]; // 1\n"
        "out[i] = x; // 2",
        "read of a register that nothing wrote",
    ),
    "a register that one arm leaves unwritten": (
        "int x; if (t < 60 * one) x = in[i]; __syncthreads();\nout[i] = x; // 1",
        r"read of a register that nothing wrote.*thread \(60,0,0\)",
    ),
    "an unwritten element of a local array": (
        "int a[8]; for (int j = 0; j < 7 * one; j++) a[j] = in[j];\n"
        "int x = a[t % 8 * one]; // 1\nout[i] = x + 1; // 2",
        r"read of local memory that nothing wrote.*thread \(7,0,0\)",
    ),
    "a branch on an unwritten element": (
        "int a[8]; for (int j = 0; j < 7 * one; j++) a[j] = in[j];\n"
        "if (a[7 * one]) { atomicAdd(out, 1); } // 1",
        "read of local memory that nothing wrote",
    ),
}

CORRECT = {
    "in place": "g[i] = g[i] * 3 + 1; __syncwarp(); ((int2 *)g)[128 + i].x += 1;",
    "rows that start anywhere": "for (int j = t; j < 101; j += 64) g[b * 101 + j] += j;",
    "columns of bytes": "for (int j = 0; j < 4 * one; j++) ((char *)g)[j * 192 + t * 3 + b] += 1;",
    "a barrier over global memory": "g[i] = i; __syncthreads(); out[i] = g[b * 64 + 63 - t];",
    "all store one value, and read it": "g[one] = 9; out[i] = g[2 * one - 1];",
    "every warp loads what the first updates": "int x = vg != g ? 0 : g[b * 32 + t % 32];"
    'asm volatile("{ .reg .pred p; setp.lt.s32 p, %2, 32; @p st.global.s32 [%0], %1; }" ::'
    '"l"(__cvta_generic_to_global(g + b * 32 + t % 32)), "r"(x + 1), "r"(t));',
    "the last block adds up": last_block("__threadfence();") + "\nif (s[0] && !t) *g = 0;",
    "all fence, and one counts": "g[8 + i] = i; __threadfence(); __syncthreads();"
    "if (!t) s[0] = atomicAdd(g, 1) == 2; __syncthreads(); if (s[0]) out[t] = g[8 + t * 3];",
    "a lock": "if (t % 32 == 0) { while (atomicCAS(g, 0, 1)); __threadfence(); g[one] += i;"
    "__threadfence(); atomicExch(g, 0); }",
    "a chain of flags": "if (!t) { while (b && !vg[b - 1]); __threadfence();"
    "g[8 + b] = g[7 + b] + 1; __threadfence(); vg[b] = 1; }",
    "release and acquire": 'if (!t) { int x = !b; while (!x) asm volatile("ld.acquire.gpu.s32 %0, '
    '[%1];" : "=r"(x) : "l"(g + b - 1) : "memory"); g[8 + b] = g[7 + b] + 1;'
    'asm volatile("st.release.gpu.s32 [%0], 1;" :: "l"(g + b) : "memory"); }',
    "compare and swap from a plain guess": "int x = *g, y; do { y = x;"
    "x = atomicCAS(g, y, y + in[i]); } while (x != y);",
    "a look before an atomic maximum": "if (in[i] > *g) atomicMax(g, in[i]);",
    "grid.sync()": f"g[i] = i; {GRID_SYNC} int x = g[191 - i]; {GRID_SYNC} g[i] = x + 1000;"
    f"{GRID_SYNC} out[i] = g[191 - i];",
    "a reader is among those that stored": "s[t / 4] = in[t / 4]; out[i] = s[t / 4 * one];",
    "halves of a warp shuffle apart": "out[i] = __shfl_xor_sync(0xffffu << (t & 16), in[i], 8);",
    "absent lanes are dropped": f"if (t >= 50 * one) return; int x = in[i]; {SUM} {{"
    "int y = __shfl_down_sync(~0u, x, d); x += t + d < 50 ? y : 0; } out[i] = x;",
    "absent lanes reach only other lanes": "if (t >= 48 * one) return; int x = in[i];"
    "for (int d = 8; d; d /= 2) x += __shfl_down_sync(~0u, x, d); if (t % 32 == 0) out[i] = x;",
    "an unwritten register is not used": "int x; if (t < 60 * one) x = in[i]; s[t] = x * 3;"
    "__syncthreads(); if (t < 59 * one) out[i] = s[t + 1];",
    "unwritten memory is read, and dropped": "if (t < 9) s[t] = t; __syncthreads();"
    "int x = v[t]; out[i] = t < 9 * one ? x : 0;",
    "padding is copied": "struct __align__(8) P { int x; char c; } a[4];"
    "for (int j = 0; j < 4 * one; j++) a[j].x = a[j].c = j; ((P *)g)[i] = a[t % 4 * one];",
}
