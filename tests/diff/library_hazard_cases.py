"""Hazards of the kinds that libraries' bug reports tell of, and subtle correct code.

The notation is that of `hazard_cases`, but no lines are marked.
"""

from hazard_cases import ABSENT, COPY, GLOBAL, IN_FLIGHT, SHARED, UNWRITTEN, WARP_SUM

SUM = f"{WARP_SUM} v += __shfl_xor_sync(~0u, v, d);"
WAIT = "__pipeline_commit(); __pipeline_wait_prior(0);"
RELEASE = 'asm volatile("st.release.gpu.u32 [%0], 1;" :: "l"(c + b) : "memory");'
ACQUIRE = """unsigned f; do asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(f) : "l"(c + b - 1)
    : "memory"); while (!f);"""
ARRIVE = 'asm volatile("bar.arrive {}, 128;" ::: "memory");'.format
AWAIT = 'asm volatile("bar.sync {}, 128;" ::: "memory");'.format

FAULTS = {
    "a_producer_arrives_before_it_stores": (
        SHARED,
        f"""if (t < 64) {{ <<s[t] = x[i];|>> {ARRIVE(1)} <<|s[t] = x[i];>> }}
        else {{ {AWAIT(1)} y[i] = s[127 - t]; }}""",
    ),
    "a_consumer_arrives_where_it_should_wait": (
        SHARED,
        f"""if (t < 64) {{ s[t] = x[i]; {AWAIT(1)} }}
        else {{ <<{AWAIT(1)}|{ARRIVE(1)}>> y[i] = s[127 - t]; }}""",
    ),
    "a_consumer_frees_its_tile_before_it_reads": (
        SHARED,
        f"""float v = 0; for (int k = 0; k < n / 250; k++)
        if (t < 64) {{ s[t] = x[i + k]; {ARRIVE(1)} {AWAIT(2)} }}
        else {{ {AWAIT(1)} <<v += s[127 - t];|>> {ARRIVE(2)} <<|v += s[127 - t];>> }} y[i] = v;""",
    ),
    "a_total_is_read_after_a_counter_of_the_block_s_own": (
        GLOBAL,
        """if (t) return; if (b < 3) atomicAdd(g, x[i]); __threadfence();
        if (atomicAdd(c + <<0|b * 8>>, 1) == <<3|0>> && b == 3) y[0] = g[0];""",
    ),
    "mean_and_variance_share_their_scratch": (
        SHARED,
        f"""float v = x[i]; {SUM} if (!lane) s[t / 32] = v; __syncthreads();
        v = lane < 4 ? s[lane] : 0; {SUM} float m = v / 128; <<__syncthreads();|>>
        v = (x[i] - m) * (x[i] - m); {SUM} if (!lane) s[t / 32] = v; __syncthreads();
        v = lane < 4 ? s[lane] : 0; {SUM} y[i] = (x[i] - m) * rsqrtf(v + 1);""",
    ),
    "logits_become_gradients_before_the_loss_is_read": (
        GLOBAL,
        """if (t == 0) y[b] = -g[b * 128 + 77]; <<__syncthreads();|>> g[i] = g[i] * x[i] - 1;""",
    ),
    "a_bitonic_sort_lacks_a_barrier": (
        SHARED,
        """s[t] = x[i]; __syncthreads();
        for (int k = 2; k <= 128; k *= 2) for (int j = k / 2; j; j /= 2) { int o = t ^ j;
        if (o > t && (s[t] > s[o]) == !(t & k)) { float v = s[t]; s[t] = s[o]; s[o] = v; }
        <<__syncthreads();|if (j > 32) __syncthreads(); else __syncwarp();>> }
        __syncthreads(); y[i] = s[t];""",
    ),
    "expert_offsets_are_read_beside_atomics": (
        GLOBAL,
        """atomicAdd(c + b * 8 + t % 8, 1); __syncthreads();
        if (t == 0) { float a = 0; for (int e = 0; e < 8; e++) g[b * 8 + e] = a += c[b * 8 + e]; }
        <<__syncthreads();|>> y[i] = g[b * 8 + t % 8];""",
    ),
    "a_scale_is_zeroed_by_the_first_block": (
        GLOBAL,
        """<<|if (i == 0) c[0] = n - 499;>> __syncthreads();
        atomicMax(c, __float_as_uint(fabsf(x[i]))); y[i] = x[i];""",
    ),
    "a_scale_is_read_while_blocks_still_raise_it": (
        GLOBAL,
        """atomicMax(c + <<b|0>>, __float_as_uint(fabsf(x[i]) + i)); __syncthreads();
        y[i] = x[i] / __uint_as_float(c[<<b|0>>]);""",
    ),
    "the_last_block_races_on_its_own_scratch": (
        SHARED,
        """__shared__ bool last; g[i] = x[i]; __threadfence(); __syncthreads();
        if (!t) last = atomicInc(c, 3) == 3; __syncthreads();
        if (last) { s[t] = g[t] + g[t + 128] + g[t + 256] + g[t + 384]; <<__syncthreads();|>>
        y[t] = s[t] + s[127 - t]; }""",
    ),
    "a_partial_sum_is_stored_after_the_fence": (
        GLOBAL,
        """if (!t) { <<g[b] = x[i]; __threadfence();|__threadfence(); g[b] = x[i];>>
        if (atomicAdd(c, 1) == 3) y[0] = g[0] + g[1] + g[2] + g[3]; }""",
    ),
    "a_fence_of_the_block_before_a_ticket": (
        GLOBAL,
        """if (!t) { g[b] = x[i]; <<__threadfence();|__threadfence_block();>>
        if (atomicAdd(c, 1) == 3) y[0] = g[0] + g[1] + g[2] + g[3]; }""",
    ),
    "volatile_sums_before_a_ticket_lack_their_fence": (
        GLOBAL,
        """volatile float *p = g; if (!t) { p[b] = x[i]; <<__threadfence();|>>
        if (atomicInc(c, 3) == 3) y[0] = p[0] + p[1] + p[2] + p[3]; }""",
    ),
    "volatile_sums_have_only_a_fence_of_the_block": (
        GLOBAL,
        """volatile float *p = g; if (!t) { p[b] = x[i]; <<__threadfence();|__threadfence_block();>>
        if (atomicAdd(c, 1) == 3) y[0] = p[0] + p[1] + p[2] + p[3]; }""",
    ),
    "every_block_takes_itself_for_the_last": (
        GLOBAL,
        """if (!t) { g[b] = x[i]; __threadfence(); unsigned ticket = atomicAdd(c<<| + b>>, 1);
        if (ticket == <<3|0>>) y[b] = g[0] + (b ? g[b - 1] : 0); }""",
    ),
    "a_sum_beside_a_ticket_is_not_atomic": (
        GLOBAL,
        """if (!t) { <<atomicAdd(g + 8, x[i]);|g[8] += x[i];>> g[b] = x[i]; __threadfence();
        if (atomicAdd(c, 1) == 3) y[0] = g[0] + g[1] + g[2] + g[3]; }""",
    ),
    "stream_k_waits_for_the_wrong_flag": (
        GLOBAL,
        """g[i] = x[i]; __threadfence(); __syncthreads(); if (!t) { atomicExch(c + b, 1);
        if (b) while (!atomicAdd(c + <<b - 1|0>>, 0)) {} __threadfence(); }
        __syncthreads(); y[i] = b ? g[i - 128] : 0;""",
    ),
    "only_the_first_thread_waits_for_the_flag": (
        GLOBAL,
        f"""if (b && !t) {{ {ACQUIRE} }} <<__syncthreads();|>>
        g[i] = x[i] + (b ? g[i - 128] : 0); __syncthreads(); if (!t) {RELEASE} y[i] = x[i];""",
    ),
    "a_tile_is_raced_on_beside_a_maximum_by_swap": (
        SHARED,
        """s[t] = x[i]; unsigned old = c[0], seen;
        do { seen = old; old = atomicCAS(c, seen, max(seen, t)); } while (old != seen);
        <<__syncthreads();|>> y[i] = s[(t + 96) % 128];""",
    ),
    "a_rotary_embedding_in_place": (
        GLOBAL,
        """float a = g[i], o = g[i ^ 64]; <<__syncthreads();|>>
        g[i] = a * x[t] + (t < 64 ? -o : o) * x[t + 128]; y[i] = a;""",
    ),
    "a_prefetch_lands_in_the_epilogue_s_scratch": (
        IN_FLIGHT,
        f"""float v = 0; {COPY}(s + t, x + i, 4);
        for (int k = 0; k < n / 250; k++) {{ {WAIT} __syncthreads(); v += s[k % 2 * 128 + 127 - t];
        {COPY}(s + (k + 1) % 2 * 128 + t, x + 512 * (k + 1) + i, 4); }}
        <<{WAIT}|>> __syncthreads(); s[t] = v; __syncthreads(); y[i] = s[t ^ 32];""",
    ),
    "a_loop_copies_twice_to_one_stage": (
        IN_FLIGHT,
        f"""_Pragma("unroll 1") for (int k = 0; k < n / 250; k++) {{
        {COPY}(s + t, x + 512 * k + i, 4); <<{WAIT}|__pipeline_commit();>> }}
        {WAIT} y[i] = s[t];""",
    ),
    "a_sum_of_a_short_last_warp": (
        ABSENT,
        f"""if (i >= n) return; unsigned m = __activemask(); float v = x[i]; {WARP_SUM} {{
        float o = __shfl_down_sync(m, v, d); <<if (i + d < n)|>> v += o; }} if (!lane) y[i] = v;""",
    ),
    "masked_rows_skip_a_barrier": (
        "a barrier is not reached by all",
        """s[t] = x[i]; __syncthreads(); float v = 0; for (int k = 0; k < n / 125; k++) {
        <<|if (t / 32 < k) continue;>> v += s[(t + k) % 128]; __syncthreads(); }
        s[128 + t] = v; __syncthreads(); y[i] = s[255 - t];""",
    ),
    "a_group_norm_reads_32_sums_of_4": (
        UNWRITTEN,
        f"""float v = x[i]; {SUM} if (!lane) s[t / 32] = v; __syncthreads();
        v = <<lane < 4 ? s[lane] : 0|s[lane]>>; {SUM} y[i] = x[i] - v;""",
    ),
    "unwritten_scores_go_through_a_sine": (
        UNWRITTEN,
        """if (<<true|t < n / 5>>) s[t] = x[i]; __syncthreads(); y[i] = sinf(s[t ^ 1]);""",
    ),
    "half_of_an_integer_vector_is_unwritten": (
        UNWRITTEN,
        """int *q = (int *)s; q[2 * t] = i; <<q[2 * t + 1] = n;|>> __syncthreads();
        if (t < 64) ((int4 *)y)[b * 32 + t / 2] = ((int4 *)q)[t / 2];""",
    ),
    "a_scale_is_shared_without_a_barrier_before_a_maximum_by_swap": (
        SHARED,
        """if (!t) s[0] = x[i]; <<__syncthreads();|>> unsigned old = c[b], seen;
        do { seen = old; old = atomicCAS(c + b, seen, max(seen, t)); } while (old != seen);
        y[i] = x[i] * s[0];""",
    ),
    "an_unwritten_value_only_chooses_an_arm": (
        UNWRITTEN,
        """if (<<true|t < n / 5>>) s[t] = x[i]; __syncthreads(); float v = 1;
        if (fabsf(s[t ^ 1]) > 9) v = powf(x[i], x[0]); y[i] = v;""",
    ),
    "an_unwritten_value_ends_a_loop": (
        UNWRITTEN,
        """if (<<true|t < n / 5>>) s[t] = x[i]; __syncthreads(); int k = 0;
        for (float v = fabsf(s[t ^ 1]); v > 0.5f && k < n; v /= 2) k++; y[i] = k;""",
    ),
    "an_unwritten_double_goes_through_a_power": (
        UNWRITTEN,
        """if (<<true|t < n / 5>>) s[t] = x[i]; __syncthreads();
        y[i] = pow(fabs((double)s[t ^ 1]) + 1, (double)x[0]);""",
    ),
}

CORRECT = {
    "two_stages_between_producers_and_consumers": """float v = 0;
        for (int k = 0; k < n / 100; k++) { int full = 1 + k % 2, empty = 3 + k % 2;
        if (t < 64) { if (k > 1) asm volatile("bar.sync %0, 128;" :: "r"(empty) : "memory");
        s[k % 2 * 64 + t] = g[b * 128 + k % 2 * 64 + t] = x[i + k];
        asm volatile("bar.arrive %0, 128;" :: "r"(full) : "memory"); }
        else { asm volatile("bar.sync %0, 128;" :: "r"(full) : "memory");
        v += s[k % 2 * 64 + 127 - t] + g[b * 128 + k % 2 * 64 + 127 - t];
        if (k < 3) asm volatile("bar.arrive %0, 128;" :: "r"(empty) : "memory"); } } y[i] = v;""",
    "an_arrival_hands_on_what_its_warp_waited_for": """if (t < 32) s[t] = x[i];
        if (t < 64) asm volatile("bar.sync 1, 64;" ::: "memory");
        if (t / 32 == 1) asm volatile("bar.arrive 2, 96;" ::: "memory");
        if (t >= 64) { asm volatile("bar.sync 2, 96;" ::: "memory"); y[i] = s[31 - lane]; }""",
    "padding_goes_through_maths_in_doubles": """if (t < n / 5) s[t] = x[i]; __syncthreads();
        double v = s[t]; s[128 + t] = cos(v + 1e12) + pow(fabs(v), (double)x[0]) + log(v * v + 1);
        __syncthreads(); y[i] = t >= 28 ? s[255 - t] : 0;""",
    "padding_is_added_to_a_large_angle": """if (t < n / 5) s[t] = x[i]; __syncthreads();
        float v = s[t]; s[128 + t] = cosf(v + 1e9f) + fmodf(v, 3) + atan2f(v, x[0]) + sqrtf(v * v);
        __syncthreads(); y[i] = t >= 28 ? s[255 - t] : 0;""",
    "the_last_block_resets_its_counter": """__shared__ bool last; g[i] = x[i]; __threadfence();
        __syncthreads(); if (!t) last = atomicAdd(c, 1) == 3; __syncthreads();
        if (last) { y[t] = g[t] + g[t + 128] + g[t + 256] + g[t + 384]; if (!t) c[0] = 0; }""",
    "volatile_sums_are_released_by_their_ticket": """volatile float *p = g; if (t) return;
        unsigned k; p[b] = x[i];
        asm volatile("atom.acq_rel.gpu.global.add.u32 %0, [%1], 1;" : "=r"(k)
        : "l"(__cvta_generic_to_global(c)) : "memory");
        if (k == 3) y[0] = p[0] + p[1] + p[2] + p[3];""",
    "volatile_sums_are_waited_for_after_a_ticket": """volatile unsigned *p = c + 8; if (t) return;
        p[b] = n + b; if (atomicAdd(c, 1) == 3) for (int k = 0; k < 4; k++) {
        while (!p[k]) {} y[k] = p[k]; }""",
    "a_queue_of_work_stops_at_a_volatile_flag": """volatile unsigned *found = c + 8; y[i] = x[i];
        if (t || *found) return; unsigned k = atomicAdd(c, 1); if (k == 1) *found = n;""",
    "a_tree_of_tickets": """if (t) return; g[b] = x[i]; __threadfence();
        if (!atomicAdd(c + 1 + b / 2, 1)) return; __threadfence();
        g[4 + b / 2] = g[b] + g[b ^ 1]; __threadfence();
        if (atomicAdd(c, 1)) { __threadfence(); y[0] = g[4] + g[5]; }""",
    "a_chain_of_flags_orders_all_before_it": f"""if (b && !t) {{ {ACQUIRE} }} __syncthreads();
        float v = x[i]; for (int k = 0; k < b; k++) v += g[k * 128 + 127 - t];
        y[i] = g[i] = v; __syncthreads(); if (!t) {RELEASE}""",
    "flags_of_bytes_are_read_as_a_word": """g[i] = x[i]; __threadfence(); __syncthreads();
        if (!t) { ((volatile char *)c)[b] = 1; while (*(volatile unsigned *)c != 0x1010101) {}
        __threadfence(); } __syncthreads(); y[i] = g[511 - i];""",
    "each_lane_waits_for_one_block": """g[i] = x[i]; __syncthreads(); if (!t) { __threadfence();
        atomicExch(c + b * 16, 1); } if (t < 4) while (!((volatile unsigned *)c)[t * 16]) {}
        __threadfence(); __syncthreads(); y[i] = g[511 - i];""",
    "one_block_gathers_flags_and_answers": """volatile unsigned *f = c; g[i] = x[i];
        __threadfence(); __syncthreads(); if (!t) f[b] = 1;
        if (!b) { if (t < 4) while (!f[t]) {} __syncthreads(); if (t < 4) f[32 + t] = 1; }
        if (!t) while (!f[32 + b]) {} __syncthreads(); y[i] = __ldcg(g + 511 - i);""",
    "a_barrier_with_a_generation": """volatile unsigned *turn = c + 32; float v = x[i];
        for (int k = 0; k < 4; k++) { if (k % 2) v += g[511 - i]; else g[i] = v; __syncthreads();
        if (!t) { __threadfence(); if (atomicInc(c, 3) == 3) *turn = k + 1;
        while (*turn <= k) {} __threadfence(); } __syncthreads(); } y[i] = v;""",
    "a_ticket_lock": """if (!lane) { unsigned mine = atomicAdd(c, 1);
        while (atomicAdd(c + 32, 0) != mine) {} __threadfence(); g[0] = fmaxf(g[0], x[i]);
        __threadfence(); atomicAdd(c + 32, 1); } y[i] = x[i];""",
    "a_lock_for_each_bin": """if (!lane) { int k = t / 32 % 2; while (atomicCAS(c + k, 0, 1)) {}
        __threadfence(); g[k] = fmaxf(g[k], x[i]); __threadfence(); atomicExch(c + k, 0); }
        y[i] = x[i];""",
    "arrival_by_a_reduction": """g[i] = x[i]; __syncthreads(); if (!t) {
        asm volatile("fence.acq_rel.gpu; red.relaxed.gpu.add.u32 [%0], 1;" :: "l"(c) : "memory");
        if (b == 3) while (__ldcv(c) < 4) {} __threadfence(); } __syncthreads();
        if (b == 3) y[t] = g[t] + g[t + 128] + g[t + 256];""",
    "warps_take_tickets_and_tell_their_lanes": """g[i] = x[i]; __threadfence(); __syncwarp();
        unsigned k = 0; if (!lane) k = atomicAdd(c + t / 32, 1); k = __shfl_sync(~0u, k, 0);
        if (k == 3) { __threadfence(); y[t] = g[t] + g[t + 128] + g[t + 256] + g[t + 384]; }""",
    "a_ring_between_two_warps": """__shared__ volatile int made, used; if (!t) made = used = 0;
        __syncthreads(); float v = 0; for (int k = 0; k < 4; k++) { float *slot = s + k % 2 * 32;
        if (t < 32) { while (used + 2 <= k) {} slot[lane] = x[i + k]; __threadfence_block();
        __syncwarp(); if (!lane) made = k + 1; } else if (t < 64) { while (made <= k) {}
        __threadfence_block(); v += slot[31 - lane]; __threadfence_block(); __syncwarp();
        if (!lane) used = k + 1; } } y[i] = v;""",
    "padding_goes_through_the_maths_library": """if (t < n / 5) s[t] = x[i]; __syncthreads();
        float v = s[t]; s[128 + t] = sinf(v) + powf(fabsf(v), x[0]) + log1pf(v * v);
        __syncthreads(); y[i] = t >= 28 ? s[255 - t] : 0;""",
    "padding_is_divided_and_dropped": """if (t < n / 5) s[t] = x[i]; __syncthreads();
        float v = s[t]; s[128 + t] = v / (1 + expf(-v)) + tanhf(v) + erff(v);
        __syncthreads(); y[i] = t >= 28 ? s[255 - t] : 0;""",
    "rows_past_the_end_are_copied_to_one_place": f"""_Pragma("unroll 1")
        for (int k = 0; k < n / 125; k++)
        {COPY}(s + min(k, 1) * 128 + t, x + min(k, 1) * 512 + i, 4);
        {WAIT} __syncthreads(); y[i] = s[t ^ 64] + s[255 - t];""",
    "a_struct_with_padding_is_copied": """struct __align__(16) P { long long key; int at; };
        P *p = (P *)s; if (t < 32) { p[t].key = i; p[t].at = n; } __syncthreads();
        if (t < 32) ((P *)g)[b * 32 + t] = p[31 - t]; y[i] = x[i];""",
}
