/* similarity.c - the share of runs of three tokens that two sources have in common.
 *
 * Each run counts twice: as written, and with its variables blanked, so that a kernel whose
 * variables were all renamed is still closer to itself than to one that computes something else.
 */
#include "compare/graph/similarity.h"

#include <ctype.h>

#include "base/tokens.h"

struct sketch {
	uint32_t *runs; /* their hashes, sorted */
	size_t count;
};

/* A radix sort, since qsort took a third of a comparison of many namesakes (perf). */
static void sort_runs(uint32_t *runs, uint32_t *spare, size_t count)
{
	for (unsigned shift = 0; shift < 32; shift += 8) {
		size_t starts[256 + 1] = { 0 };
		uint32_t *sorted = spare;

		for (size_t i = 0; i < count; i++)
			starts[(runs[i] >> shift & 0xff) + 1]++;
		for (size_t digit = 1; digit < 256; digit++)
			starts[digit] += starts[digit - 1];
		for (size_t i = 0; i < count; i++)
			sorted[starts[runs[i] >> shift & 0xff]++] = runs[i];
		spare = runs;
		runs = sorted;
	}
}

static bool is_variable(struct span token, struct span rest)
{
	return token_is_word_char(token.data[0]) && !isdigit((unsigned char)token.data[0]) &&
	       !span_starts(rest, "(");
}

static const struct sketch *sketch_of(struct similarity *memory, const struct kernel *kernel)
{
	void **slot = map_slot(&memory->sketches, digest_span(kernel_likeness(kernel)));
	struct span rest = kernel->language == LANGUAGE_CUBIN && kernel->built_ptx.size
				   ? kernel->built_ptx
				   : kernel->source;
	uint64_t last[2][2] = { { 0, 0 }, { 1, 1 } }; /* per form: of two tokens, and of one */
	VEC(uint32_t) runs = { 0 };

	if (*slot)
		return *slot;
	for (struct span token; (token = token_take(&rest)).size;) {
		uint64_t written = span_is(token, kernel->name) ? 0 : hash_span(token);
		uint64_t forms[2] = { written, is_variable(token, rest) ? 1 : written };

		for (unsigned i = 0; i < 2; i++) {
			VEC_PUSH(runs, (uint32_t)hash_mix(last[i][0], forms[i]));
			last[i][0] = hash_mix(last[i][1], forms[i]);
			last[i][1] = forms[i] + i;
		}
	}
	struct sketch *sketch = *slot = ARENA_NEW(&memory->arena, struct sketch, 1);

	sketch->runs = ARENA_COPY(&memory->arena, runs.items, runs.count);
	sketch->count = runs.count;
	sort_runs(sketch->runs, runs.items, runs.count);
	VEC_RELEASE(runs);
	return sketch;
}

double similarity_of(struct similarity *memory, const struct kernel *a, const struct kernel *b)
{
	if (digest_equal(kernel_likeness(a), kernel_likeness(b)))
		return 1;
	const struct sketch *x = sketch_of(memory, a), *y = sketch_of(memory, b);
	size_t shared = 0;

	for (size_t i = 0, j = 0; i < x->count && j < y->count;) {
		uint32_t from_x = x->runs[i], from_y = y->runs[j];

		shared += from_x == from_y;
		i += from_x <= from_y;
		j += from_y <= from_x;
	}
	return shared ? 2.0 * (double)shared / (double)(x->count + y->count) : 0;
}

void similarity_release(struct similarity *memory)
{
	map_release(&memory->sketches);
	arena_release(&memory->arena);
}
