#include "base/seed_pattern.h"

enum { WORD = sizeof(uint64_t), ROW_WORDS = 127, ROW = ROW_WORDS * WORD };

/* Two words at a time, which every 64-bit processor can do. */
typedef uint64_t word_pair __attribute__((vector_size(2 * WORD), aligned(1), may_alias));

static uint64_t scramble(uint64_t bits)
{
	__uint128_t product = (__uint128_t)(bits ^ 0x9e3779b97f4a7c15U) * 0xbf58476d1ce4e5b9U;

	return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

/* The length is odd, so that these rows do not line up with a matrix's. */
static void make_row(const struct seed_pattern *pattern, uint64_t row, char *bytes)
{
	uint64_t random = scramble(scramble(row) ^ pattern->key);
	uint64_t flips = scramble(random) & pattern->free_bits;
	const uint64_t *from = pattern->pool + random % (PATTERN_WORDS - ROW_WORDS + 1);

#pragma GCC unroll 8
	for (size_t i = 0; i < ROW_WORDS - 1; i += 2)
		*(word_pair *)(bytes + i * WORD) = *(const word_pair *)(from + i) ^ flips;
	uint64_t last = from[ROW_WORDS - 1] ^ flips;

	memcpy(bytes + ROW - WORD, &last, WORD);
}

void seed_pattern_expand(const struct seed_pattern *pattern, uint64_t offset, char *bytes,
			 size_t size)
{
	for (size_t done = 0, count; done < size; done += count) {
		size_t skipped = (offset + done) % ROW;
		char part[ROW];

		count = ROW - skipped < size - done ? ROW - skipped : size - done;
		make_row(pattern, (offset + done) / ROW, count == ROW ? bytes + done : part);
		if (count < ROW)
			memcpy(bytes + done, part + skipped, count);
	}
}
