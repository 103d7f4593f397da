"""Kernels as people write them, on 4 blocks of 128 threads.

In a fault, `<<right|wrong>>` gives the two versions, and `// !` marks the lines that a report may
name. It must name two of them if the fault is between two instructions.
"""

import re

from support.captures import buffer, kernel, launch, output, schedule

PARAMS = "float *y, const float *x, float *g, unsigned *c, int n"
HEADERS = {"__pipeline": "cuda_pipeline_primitives.h", "cg::": "cooperative_groups.h"}
START = "int t = threadIdx.x, b = blockIdx.x, lane = t % 32; __shared__ __align__(16) float s[256];"
WARP_SUM = "for (int d = 16; d; d /= 2)"
COPY = "__pipeline_memcpy_async"

SHARED, GLOBAL = "race on shared memory", "race on global memory"
IN_FLIGHT, MASK, ABSENT = "in flight", "wrong mask", "absent lane"
UNWRITTEN, ABANDONED = "that nothing wrote", "not reached by all of its threads"


def records(name, body, wrong=False):
    """`n` is 500, `g` is scratch, and `c` holds zeros."""
    body = re.sub(r"<<(?! )(.*?)\|(?!\|)(.*?)>>", r"\2" if wrong else r"\1", body)
    prelude = "".join(f"#include <{file}>\n" for word, file in HEADERS.items() if word in body)
    prelude += "namespace cg = cooperative_groups;\n" * ("cg::" in body)
    buffers = [output("y", count=512), buffer("x", count=2048), buffer("g", count=1024)]
    buffers.append(buffer("c", "u32", 64, contents={"hex": "00" * 256}))
    step = launch(name, "y", "x", "g", "c", {"i32": 500}, grid=4, block=128)
    return [
        kernel(name, f"{START}\n{body}", PARAMS, prelude),
        schedule(step, name=name, buffers=buffers),
    ]


FAULTS = {
    "row_total_through_global": (
        GLOBAL,
        """if (t == 127) g[b] = x[i]; // !
        <<__syncthreads();|>>
        y[i] = x[i] * g[b]; // !""",
    ),
    "first_thread_broadcasts_through_global": (
        GLOBAL,
        """if (t == 0) g[b] = x[i]; // !
        <<__syncthreads();|__syncwarp();>>
        y[i] = x[i] * g[b]; // !""",
    ),
    "a_warp_stores_one_value_to_global": (
        GLOBAL,
        """g[i / 32] = x[i / 32]; // !
        <<__syncthreads();|>>
        y[i] = g[i / 32 ^ 1]; // !""",
    ),
    "lanes_store_one_value_to_global": (
        GLOBAL,
        """g[i / 4] = x[i / 4]; // !
        <<__syncwarp();|>>
        y[i] = g[i / 4 ^ 1]; // !""",
    ),
    "two_warps_store_one_value_to_global": (
        GLOBAL,
        """if (t < 64) g[b * 32 + lane] = x[lane]; // !
        <<__syncthreads();|>>
        y[i] = t >= 64 ? g[b * 32 + 31 - lane] : 0; // !""",
    ),
    "rotation_in_place": (
        GLOBAL,
        """float v = y[i ^ 64]; // !
        <<__syncthreads();|>>
        y[i] = v * x[i]; // !""",
    ),
    "row_is_scaled_by_its_first_element": (
        GLOBAL,
        """float first = y[b * 128]; // !
        <<__syncthreads();|>>
        y[i] = x[i] + first; // !""",
    ),
    "stencil_in_place_between_blocks": (
        GLOBAL,
        """float v = <<x|y>>[min(i + 1, 511)]; // !
        __syncthreads();
        y[i] = v + 1; // !""",
    ),
    "split_sum_without_atomics": (
        GLOBAL,
        "<<atomicAdd(y + t, x[i]);|y[t] += x[i];>> // !",
    ),
    "scratch_that_blocks_share": (
        GLOBAL,
        """float *mine = g<<+ b * 128|>>; mine[t] = x[i]; // !
        __syncthreads();
        y[i] = mine[127 - t];""",
    ),
    "counter_without_atomics": (
        GLOBAL,
        """y[i] = x[i];
        if (t == 0) <<atomicAdd(c, 1)|++*c>>; // !""",
    ),
    "tail_is_stored_by_two_blocks": (
        GLOBAL,
        "if (t < <<100|101>>) y[b * 100 + t] = x[i]; // !",
    ),
    "last_block_without_a_fence": (
        GLOBAL,
        """g[i] = x[i]; // !
        <<__threadfence();|>> __syncthreads();
        if (t == 0) s[0] = atomicAdd(c, 1) == 3;
        __syncthreads();
        if (s[0]) y[t] = g[t] + g[t + 128] + g[t + 256]; // !""",
    ),
    "last_block_counts_before_all_have_stored": (
        GLOBAL,
        """g[i] = x[i]; // !
        __threadfence(); <<__syncthreads();|>>
        if (t == 0) s[0] = atomicAdd(c, 1) == 3;
        __syncthreads();
        if (s[0]) y[t] = g[t] + g[t + 128] + g[t + 256]; // !""",
    ),
    "lock_is_freed_too_early": (
        GLOBAL,
        """if (t == 0) { while (atomicCAS(c, 0, 1)); __threadfence(); <<|atomicExch(c, 0);>>
        y[0] += x[b]; // !
        __threadfence(); <<atomicExch(c, 0);|>> }""",
    ),
    "block_barrier_for_a_grid": (
        GLOBAL,
        """g[i] = x[i]; // !
        <<cg::this_grid().sync();|cg::this_thread_block().sync();>>
        y[i] = g[511 - i]; // !""",
    ),
    "a_fence_for_a_barrier": (
        GLOBAL,
        """if (t < 32) g[i] = x[i]; // !
        <<__syncthreads();|__threadfence();>>
        y[i] = g[b * 128 + lane]; // !""",
    ),
    "a_fence_for_a_barrier_over_shared_memory": (
        SHARED,
        """if (t < 32) s[t] = x[i]; // !
        <<__syncthreads();|__threadfence_block();>>
        y[i] = s[lane]; // !""",
    ),
    "volatile_sum_over_two_warps": (
        SHARED,
        """volatile float *v = s; s[t] = x[i]; __syncthreads();
        if (t < 64) v[t] += v[t + 64]; // !
        <<__syncthreads();|>>
        if (t < 32) { v[t] += v[t + 32]; y[i] = v[t]; } // !""",
    ),
    "volatile_broadcast": (
        SHARED,
        """volatile float *v = s;
        if (t == 0) v[0] = x[i]; // !
        <<__syncthreads();|>>
        y[i] = v[0]; // !""",
    ),
    "volatile_scan": (
        SHARED,
        """volatile float *v = s; v[t] = x[i]; __syncthreads();
        for (int d = 1; d < n / 4; d *= 2) {
        float other = t >= d ? v[t - d] : 0; // !
        <<__syncthreads();|>>
        v[t] += other; // !
        __syncthreads(); } y[i] = v[t];""",
    ),
    "volatile_partial_sums_of_warps": (
        SHARED,
        f"""volatile float *v = s; float a = x[i]; {WARP_SUM} a += __shfl_xor_sync(~0u, a, d);
        v[t / 32] = a; // !
        <<__syncthreads();|>>
        y[i] = v[0] + v[1] + v[2] + v[3]; // !""",
    ),
    "all_lanes_store_a_warp_s_sum": (
        SHARED,
        f"""float a = x[i]; {WARP_SUM} a += __shfl_xor_sync(~0u, a, d);
        s[t / 32] = a; // !
        <<__syncthreads();|>>
        if (t == 96) y[b] = s[0] + s[1] + s[2] + s[3]; // !""",
    ),
    "all_warps_store_and_read_another_lane_s": (
        SHARED,
        """s[lane] = x[lane]; // !
        <<__syncthreads();|>>
        y[i] = s[31 - lane]; // !""",
    ),
    "histogram_is_not_zero_yet": (
        SHARED,
        """if (t < 8) s[t] = 0; // !
        <<__syncthreads();|>>
        atomicAdd(s + t % 8, x[i]); // !
        __syncthreads(); if (t < 8) y[b * 8 + t] = s[t];""",
    ),
    "total_is_not_zero_yet": (
        SHARED,
        """int *total = (int *)s; if (t == 0) *total = 0; // !
        <<__syncthreads();|>>
        if (lane == 0) atomicAdd(total, t + 1); // !
        __syncthreads(); y[i] = *total;""",
    ),
    "histogram_is_read_early": (
        SHARED,
        """if (t < 8) s[t] = 0; __syncthreads();
        atomicAdd(s + t % 8, x[i]); // !
        <<__syncthreads();|>>
        if (t < 8) y[b * 8 + t] = s[t]; // !""",
    ),
    "tile_is_refilled_early": (
        SHARED,
        """float a = 0; for (int k = 0; k < n / 125; k++) {
        s[t] = x[k * 512 + i]; // !
        __syncthreads();
        a += s[127 - t]; // !
        <<__syncthreads();|>> } y[i] = a;""",
    ),
    "half_a_mask": (MASK, "y[i] = __shfl_xor_sync(<<~0u|0xffff>>, x[i], 1); // !"),
    "a_mask_of_one_lane": (MASK, "y[i] = __any_sync(<<~0u|1>>, x[i] > 0.9f); // !"),
    "groups_share_the_first_one_s_mask": (
        MASK,
        "y[i] = __shfl_sync(0xffu << (lane & <<24|0>>), x[i], 0, 8); // !",
    ),
    "a_mask_for_a_sum": (MASK, "y[i] = __reduce_add_sync(<<~0u|0x7fffffff>>, t); // !"),
    "a_mask_for_a_warp_barrier": (
        MASK,
        """s[t] = x[i];
        __syncwarp(<<~0u|0xffff>>); // !
        y[i] = s[t ^ 1];""",
    ),
    "a_full_mask_in_a_branch": (
        ABANDONED,
        """float a = x[i];
        if (lane < 16) a += __shfl_xor_sync(<<0xffff|~0u>>, a, 8); // !
        s[t] = a; __syncthreads(); y[i] = s[127 - t];""",
    ),
    "a_vote_in_a_branch": (
        ABANDONED,
        """unsigned m = __ballot_sync(~0u, i < n), votes = 0;
        if (i < n) votes = __ballot_sync(<<m|~0u>>, x[i] > 0); // !
        y[i] = __shfl_sync(~0u, __popc(votes), 0);""",
    ),
    "a_sum_after_an_early_return": (
        ABSENT,
        f"""<<|if (i >= n) return;>> float a = i < n ? x[i] : 0;
        {WARP_SUM} a += __shfl_down_sync(~0u, a, d); // !
        if (lane == 0) y[i / 32] = a; // !""",
    ),
    "a_sum_over_the_active_mask": (
        ABSENT,
        f"""float a = i < n ? x[i] : 0; if (<<true|i < n>>) {{ unsigned m = __activemask();
        {WARP_SUM} a += __shfl_xor_sync(m, a, d); }} // !
        if (lane == 0) atomicAdd(y + b, a); // !""",
    ),
    "a_maximum_of_four_warps": (
        ABSENT,
        """s[t] = x[i]; __syncthreads(); if (t < 4) { float a = s[t * 32];
        for (int d = <<2|16>>; d; d /= 2) a = fmaxf(a, __shfl_down_sync(0xf, a, d)); // !
        if (t == 0) y[b] = a; } // !""",
    ),
    "a_broadcast_from_the_last_lane": (
        ABSENT,
        """if (i >= n) return;
        float a = __shfl_sync(~0u, x[i], <<min(31, n - 1 - (i - lane))|31>>); // !
        y[i] = a + x[i]; // !""",
    ),
    "a_double_from_an_absent_lane": (
        ABSENT,
        """if (i >= n) return;
        double a = __shfl_down_sync(~0u, 3.0 * x[i], 1); // !
        y[i] = <<i + 1 < n ? a : 0|a>>; // !""",
    ),
    "a_copy_is_not_waited_for": (
        IN_FLIGHT,
        f"""{COPY}(s + t, x + i, 4); __pipeline_commit(); // !
        <<__pipeline_wait_prior(0);|>> __syncthreads();
        y[i] = s[127 - t]; // !""",
    ),
    "a_copy_is_not_committed": (
        IN_FLIGHT,
        f"""if (t < 32) {COPY}(s + 4 * t, x + 4 * i, 16); // !
        <<__pipeline_commit();|>> __pipeline_wait_prior(0); __syncthreads();
        y[i] = s[t]; // !""",
    ),
    "no_barrier_after_the_wait": (
        f"{IN_FLIGHT}|{SHARED}",
        f"""if (t < 32) {COPY}(s + 4 * t, x + 4 * i, 16); __pipeline_commit(); // !
        __pipeline_wait_prior(0); <<__syncthreads();|>>
        y[i] = t >= 32 ? s[t] : 0; // !""",
    ),
    "two_stages_wait_for_too_few": (
        IN_FLIGHT,
        f"""float a = 0; {COPY}(s + t, x + i, 4); __pipeline_commit(); // !
        for (int k = 1; k <= n / 125; k++) {{
        if (k < 4) {COPY}(s + k % 2 * 128 + t, x + k * 512 + i, 4); // !
        <<|if (k < 4)>> __pipeline_commit(); __pipeline_wait_prior(1); __syncthreads();
        a += s[(k - 1) % 2 * 128 + 127 - t]; // !
        __syncthreads(); }} y[i] = a;""",
    ),
    "a_copy_over_a_stage_in_use": (
        f"{IN_FLIGHT}|{SHARED}",
        f"""float a = 0; for (int k = 0; k < n / 125; k++) {{
        {COPY}(s + t, x + k * 512 + i, 4); // !
        __pipeline_commit(); __pipeline_wait_prior(0); __syncthreads();
        a += s[127 - t]; // !
        <<__syncthreads();|>> }} y[i] = a;""",
    ),
    "padding_is_zeroed_under_a_copy": (
        IN_FLIGHT,
        f"""{COPY}(s + t, x + i, 4); __pipeline_commit(); // !
        <<__pipeline_wait_prior(0);|>>
        if (i >= n) s[t] = 0; // !
        __pipeline_wait_prior(0); __syncthreads(); y[i] = s[127 - t];""",
    ),
    "a_sum_starts_unwritten": (
        UNWRITTEN,
        """float a<<= 0|>>;
        for (int k = 0; k < n / 100; k++) a += x[k * 128 + i]; // !
        y[i] = a; // !""",
    ),
    "a_maximum_starts_unwritten": (
        UNWRITTEN,
        """float a<<= -1e30f|>>;
        for (int k = 0; k < n / 100; k++) a = fmaxf(a, x[k * 128 + i]); // !
        y[i] = a; // !""",
    ),
    "accumulators_start_unwritten": (
        UNWRITTEN,
        """float a[4]<<= {}|>>;
        for (int k = 0; k < n / 100; k++) for (int j = 0; j < 4; j++) a[j] += x[k * 4 + j + i]; // !
        y[i] = a[0] * a[1] + a[2] * a[3]; // !""",
    ),
    "a_guarded_load_feeds_a_sum": (
        UNWRITTEN,
        f"""float a<<= 0|>>; if (i < n) a = x[i];
        {WARP_SUM} a += __shfl_down_sync(~0u, a, d); // !
        if (lane == 0) y[i / 32] = a; // !""",
    ),
    "a_guarded_load_goes_through_shared_memory": (
        UNWRITTEN,
        """float a<<= 0|>>; if (i < n) a = x[i];
        s[t] = a; __syncthreads(); // !
        y[i] = s[t] + s[127 - t]; // !""",
    ),
    "unwritten_padding_is_multiplied_by_zero": (
        UNWRITTEN,
        """if (i < n) s[t] = x[i]; <<else s[t] = 0;|>> s[128 + t] = i < n; __syncthreads();
        float a = 0; for (int k = 0; k < 128; k++) a += s[k] * s[128 + k]; // !
        y[i] = a; // !""",
    ),
    "local_bins_start_unwritten": (
        UNWRITTEN,
        """float bins[16]<<= {}|>>;
        for (int k = 0; k < n / 10; k++) bins[(k * k + t) % 16] += x[k + i]; // !
        y[i] = bins[(t + n) % 16]; // !""",
    ),
    "an_index_is_not_always_found": (
        UNWRITTEN,
        """int at<<= 0|>>; float best = 0.5f;
        for (int k = 0; k < n / 250; k++) if (x[i + k] > best) { best = x[i + k]; at = k + 1; } // !
        y[i] = best + x[at & 7]; // !""",
    ),
    "half_a_vector_is_unwritten": (
        UNWRITTEN,
        """float2 a<<= {}|>>; a.x = x[i]; if (i < n / 4) a.y = x[i + 1];
        if (i < 256) ((float2 *)y)[i] = a; // !""",
    ),
    "bytes_of_a_local_array": (
        UNWRITTEN,
        """char a[16]<<= {}|>>; for (int k = 0; k < n / 40; k++) a[k] = x[i + k] > 0;
        int v = a[(t + n) % 16]; // !
        y[i] = v; // !""",
    ),
}

CORRECT = {
    "last_block_adds_up": f"""float a = x[i]; {WARP_SUM} a += __shfl_down_sync(~0u, a, d);
        if (lane == 0) s[t / 32] = a; __syncthreads();
        __shared__ bool last;
        if (t == 0) {{ g[b] = s[0] + s[1] + s[2] + s[3]; __threadfence();
        last = atomicInc(c, gridDim.x) == gridDim.x - 1; }} __syncthreads();
        if (last && t == 0) {{ y[0] = g[0] + g[1] + g[2] + g[3]; *c = 0; }}""",
    "one_thread_fences_for_its_block": """g[i] = x[i]; __syncthreads();
        if (t == 0) { __threadfence(); s[0] = atomicAdd(c, 1) == 3; __threadfence(); }
        __syncthreads(); if (s[0]) y[t] = g[t] + g[t + 128] + g[t + 256] + g[t + 384];""",
    "last_block_is_told_by_a_vote": """g[i] = x[i]; __threadfence(); __syncthreads();
        if (__syncthreads_or(t == 0 && atomicAdd(c, 1) == 3)) y[t] = g[t] + g[t + 128];""",
    "last_warp_adds_up": """g[i] = x[i]; __threadfence(); __syncwarp();
        int ticket = __shfl_sync(~0u, lane ? 0 : atomicAdd(c, 1), 0);
        if (ticket == 15) for (int k = lane; k < 512; k += 32) y[k] = g[511 - k];""",
    "a_barrier_of_the_grid_by_hand": """for (int k = 1; k <= n / 250; k++) {
        g[k % 2 * 512 + i] = k == 1 ? x[i] : g[512 + 511 - i] * 2; __syncthreads();
        if (t == 0) { __threadfence(); atomicAdd(c, 1); while (*(volatile unsigned *)c < 4 * k);
        __threadfence(); } __syncthreads(); } y[i] = g[i ^ 256];""",
    "steps_of_a_stencil": """cg::grid_group grid = cg::this_grid(); g[i] = x[i]; grid.sync();
        for (int k = 0; k < n / 100; k++) { float *from = g + k % 2 * 512;
        g[(k + 1) % 2 * 512 + i] = from[(i + 1) % 512] + from[(i + 511) % 512]; grid.sync(); }
        y[i] = g[1023 - i];""",
    "look_back": """__shared__ int tile; if (t == 0) tile = atomicAdd(c, 1); __syncthreads();
        s[t] = x[tile * 128 + t]; __syncthreads(); volatile unsigned *status = c + 1;
        if (t == 0) { float own = 0, before = 0; for (int k = 0; k < 128; k++) own += s[k];
        g[tile] = own; __threadfence(); status[tile] = 1;
        for (int k = tile - 1; k >= 0; k--) { unsigned seen; while (!(seen = status[k]));
        __threadfence(); before += g[seen == 2 ? 8 + k : k]; if (seen == 2) break; }
        g[8 + tile] = before + own; __threadfence(); status[tile] = 2; s[128] = before; }
        __syncthreads(); y[tile * 128 + t] = s[128] + s[t];""",
    "serial_split_sum": """if (t == 0) while (atomicAdd(c, 0) != b); __syncthreads();
        y[t] = (b ? y[t] : 0) + x[i]; __threadfence(); __syncthreads();
        if (t == 0) atomicAdd(c, 1);""",
    "a_semaphore_as_cutlass_has_it": """int state = -1;
        while (__syncthreads_and(state != b)) if (t == 0)
        asm volatile("ld.global.acquire.gpu.b32 %0, [%1];" : "=r"(state) : "l"(c));
        __syncthreads(); y[t] = (b ? y[t] : 0) + x[i]; __syncthreads();
        if (t == 0) asm volatile("st.global.release.gpu.b32 [%0], %1;" :: "l"(c), "r"(b + 1));""",
    "a_lock_for_a_block": """if (t == 0) while (atomicCAS(c, 0, 1)); __syncthreads();
        __threadfence(); y[t] += x[i]; __threadfence(); __syncthreads();
        if (t == 0) atomicExch(c, 0);""",
    "a_lock_for_each_thread": """for (bool done = false; !done;) if (!atomicCAS(c + t % 4, 0, 1)) {
        __threadfence(); y[t % 4] += x[i]; __threadfence(); atomicExch(c + t % 4, 0);
        done = true; }""",
    "a_lock_in_shared_memory": """int *lock = (int *)s; if (t < 2) s[t] = 0; __syncthreads();
        if (lane == 0) { while (atomicCAS(lock, 0, 1)); __threadfence_block(); s[1] += x[i];
        __threadfence_block(); atomicExch(lock, 0); } __syncthreads(); y[i] = s[1];""",
    "a_flag_between_warps": """volatile int *flag = (int *)s + 200; if (t == 0) *flag = 0;
        __syncthreads(); if (t >= 96) { s[lane] = g[i] = x[i]; __threadfence_block(); __syncwarp();
        if (t == 96) *flag = 1; } while (!*flag); __threadfence_block();
        y[i] = s[31 - lane] + g[b * 128 + 127 - lane];""",
    "a_counter_between_warps": """int *count = (int *)s + 200; if (t == 0) *count = 0;
        __syncthreads(); s[t] = x[i]; __threadfence_block(); __syncwarp();
        int before = __shfl_sync(~0u, lane ? 0 : atomicAdd(count, 1), 0);
        if (before == 3) y[b * 32 + lane] = s[lane] + s[lane + 32] + s[lane + 64];""",
    "a_flag_in_global_memory_between_warps": """volatile unsigned *flag = c + b;
        if (t == 127) { g[b] = x[i]; __threadfence(); *flag = 1; }
        if (t < 96) { while (!*flag); __threadfence(); y[i] = g[b]; }""",
    "named_barriers": """if (t < 64) { s[t] = g[i] = x[i]; asm volatile("bar.arrive 1, 128;"); }
        else { asm volatile("bar.sync 1, 128;" ::: "memory"); y[i] = s[127 - t] + g[i ^ 127]; }""",
    "compaction": """if (i % 3) { unsigned m = __activemask(), first = __ffs(m) - 1, at;
        if (lane == first) at = atomicAdd(c, __popc(m));
        y[__shfl_sync(m, at, first) + __popc(m & ((1u << lane) - 1))] = 1; }""",
    "a_queue_of_work": """for (;;) { if (t == 0) s[0] = atomicAdd(c, 1); __syncthreads();
        int job = s[0]; __syncthreads(); if (job >= 4) break; y[job * 128 + t] += x[t]; }""",
    "a_table_claims_its_slots": """for (int at = i % 50; i % 16 == 0; at = (at + 1) % 64)
        if (!atomicCAS(c + at, 0, 1)) { g[at] = 1; break; } y[i] = x[i];""",
    "a_flag_that_any_thread_raises": "if (x[i] > 0) c[0] = 1; y[i] = x[i];",
    "a_shared_flag_that_any_thread_raises": """if (t == 0) s[0] = 0; __syncthreads();
        if (x[i] > 0) s[0] = 1; __syncthreads(); y[i] = s[0];""",
    "a_maximum_by_compare_and_swap": """int *p = (int *)y, old = *p, seen; do { seen = old;
        old = atomicCAS(p, seen, __float_as_int(fmaxf(x[i], __int_as_float(seen))));
        } while (old != seen);""",
    "a_histogram": """if (t < 8) s[t] = 0; __syncthreads(); atomicAdd(s + t % 8, x[i]);
        __syncthreads(); if (t < 8) atomicAdd(y + t, s[t]);""",
    "each_warp_zeroes_its_own_bins": """s[t] = 0; __syncwarp(); atomicAdd(s + (t & ~3), x[i]);
        __syncwarp(); y[i] = s[t];""",
    "the_last_warp_goes_on_by_volatile": """volatile float *v = s; s[t] = x[i]; __syncthreads();
        if (t < 64) s[t] += s[t + 64]; __syncthreads();
        if (t < 32) for (int d = 32; d; d /= 2) v[t] += v[t + d]; if (t == 0) y[b] = s[0];""",
    "a_block_s_sum_reads_past_its_warps": f"""float a = x[i];
        {WARP_SUM} a += __shfl_down_sync(~0u, a, d); if (lane == 0) s[t / 32] = a; __syncthreads();
        if (t < 32) {{ a = t < blockDim.x / 32 ? s[t] : 0;
        {WARP_SUM} a += __shfl_down_sync(~0u, a, d); if (t == 0) y[b] = a; }}""",
    "a_scan_of_a_partial_warp": """unsigned m = __ballot_sync(~0u, i < n); if (i >= n) return;
        float a = x[i]; for (int d = 1; d < 32; d *= 2) { float o = __shfl_up_sync(m, a, d);
        if (lane >= d) a += o; } y[i] = a;""",
    "peers_by_match": """unsigned peers = __match_any_sync(~0u, t % 5);
        y[i] = __shfl_sync(peers, x[i], __ffs(peers) - 1) + __reduce_add_sync(peers, t);""",
    "both_arms_shuffle": """float a = x[i];
        if (t & 1) y[i] = __shfl_xor_sync(~0u, a * 2, 1);
        else g[i] = __shfl_xor_sync(~0u, a, 1);""",
    "tiles_of_a_warp": """auto tile = cg::tiled_partition<8>(cg::this_thread_block());
        float a = x[i];
        if (t % 16 < 8) for (int d = 4; d; d /= 2) a += tile.shfl_down(a, d); y[i] = a;""",
    "two_stages": f"""float a = 0; {COPY}(s + t, x + i, 4); __pipeline_commit();
        for (int k = 1; k <= n / 125; k++) {{ __pipeline_wait_prior(0); __syncthreads();
        {COPY}(s + k % 2 * 128 + t, x + k % 4 * 512 + i, 4); __pipeline_commit();
        a += s[(k - 1) % 2 * 128 + 127 - t]; }} y[i] = a;""",
    "guarded_items": """float a[4];
        for (int k = 0; k < 4; k++) if (i * 4 + k < n) a[k] = x[i * 4 + k];
        __syncthreads(); for (int k = 0; k < 4; k++) a[k] = expf(a[k]) / (1 + a[k] * a[k]);
        for (int k = 0; k < 4; k++) if (i * 4 + k < n) y[i * 4 + k] = a[k];""",
    "only_the_first_lane_loads": """float a; if (lane == 0) a = x[i];
        y[i] = __shfl_sync(~0u, a, 0);""",
    "a_stack": """float stack[16]; int top = 0; for (int k = 0; k < n / 40; k++) {
        while (top && stack[top - 1] < x[i + k]) top--; stack[top++] = x[i + k]; }
        y[i] = stack[top / 2];""",
    "a_word_is_filled_a_byte_at_a_time": """unsigned word; for (int k = 0; k < n / 125; k++)
        word = word & ~(255u << 8 * k) | (x[i + k] > 0) << 8 * k; y[i] = word;""",
    "a_block_waits_for_a_later_one": """volatile unsigned *done = c;
        if (t == 0 && b < 3) while (!done[b + 1]); __threadfence(); __syncthreads();
        y[i] = x[i] + (b < 3 ? y[i + 128] : 0); __threadfence(); __syncthreads(); done[b] = 1;""",
    "lanes_read_the_value_that_they_all_stored": """g[i / 4] = x[i / 4];
        y[i] = g[i / (n / 125)];""",
    "a_local_array_goes_to_a_function": """struct Local { static __device__ __noinline__ float
        fill(float *to, const float *from, int n, float4 by) {
        for (int k = 0; k < n; k++) to[k] = from[k] * (k & 1 ? by.x : by.w); return to[n - 1]; } };
        float a[8], last = Local::fill(a, x + i, n / 100, make_float4(1, 2, 3, x[t]));
        y[i] = a[t % (n / 100)] + last + sinf(1e9f * x[i]) + (float)cos(1e20 * x[i]);""",
}
