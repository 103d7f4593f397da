#include "base/sample.h"

enum { ROWS = SAMPLE_SIZE / SAMPLE_ROW, GROUP_ROWS = 16, WORD = sizeof(uint64_t), LANES = 4 };

/* One to one in either argument, so a change to one word always shows. */
static uint64_t mix(uint64_t state, uint64_t value)
{
	state = (state ^ value) * 0x9e3779b97f4a7c15;
	return state ^ state >> 32;
}

static uint64_t draw(uint64_t key, uint64_t index, uint64_t count)
{
	return (uint64_t)((__uint128_t)mix(mix(key, index), count) * count >> 64);
}

/* An input's rows are divided into one stretch for each row of its sample. */
static uint64_t stretch_start(uint64_t stretch, uint64_t stretches, uint64_t rows)
{
	return (uint64_t)(((__uint128_t)stretch * rows + stretches - 1) / stretches);
}

static uint64_t stretch_of(uint64_t row, uint64_t stretches, uint64_t rows)
{
	return (uint64_t)((__uint128_t)row * stretches / rows);
}

static uint64_t row_of_largest(const char *input, uint64_t first_row, uint64_t end_row)
{
	uint64_t found = first_row * SAMPLE_ROW;
	uint32_t largest = 0, word;

	for (uint64_t at = found; at < end_row * SAMPLE_ROW; at += sizeof word) {
		memcpy(&word, input + at, sizeof word);
		if (word > largest) {
			largest = word;
			found = at;
		}
	}
	return found / SAMPLE_ROW;
}

void sample_take(struct span input, bool read_all, char *sample)
{
	uint64_t rows = input.size / SAMPLE_ROW, largest = UINT64_MAX;

	for (uint64_t i = 0; i < ROWS; i++) {
		uint64_t start = stretch_start(i, ROWS, rows),
			 end = stretch_start(i + 1, ROWS, rows);

		if (read_all && i % GROUP_ROWS == 0)
			largest = row_of_largest(input.data, start,
						 stretch_start(i + GROUP_ROWS, ROWS, rows));
		/* Even steps would meet the same few columns of a matrix. */
		uint64_t row = largest >= start && largest < end ? largest
								 : start + draw(1, i, end - start);

		memcpy(sample + i * SAMPLE_ROW, input.data + row * SAMPLE_ROW, SAMPLE_ROW);
	}
}

uint64_t sample_checksum(struct span input)
{
	uint64_t lanes[LANES] = { 0 }, words[LANES], sum = input.size;
	size_t at = 0;

	for (; at + sizeof words <= input.size; at += sizeof words) {
		memcpy(words, input.data + at, sizeof words);
		for (size_t i = 0; i < LANES; i++)
			lanes[i] = mix(lanes[i], words[i]);
	}
	for (; at < input.size; at++)
		sum = mix(sum, (unsigned char)input.data[at]);
	for (size_t i = 0; i < LANES; i++)
		sum = mix(sum, lanes[i]);
	return sum >> 16 | 1;
}

void sample_expand(struct span sample, uint64_t total, uint64_t key, uint64_t offset, char *bytes,
		   size_t size)
{
	uint64_t stretches = sample.size / SAMPLE_ROW, rows = total / SAMPLE_ROW;
	uint64_t stretch = 0, start = 0, end = 0;

	for (uint64_t at = offset, count; at < offset + size; at += count) {
		uint64_t row = at / SAMPLE_ROW;

		if (row >= end && rows) {
			stretch = stretch_of(row < rows ? row : rows - 1, stretches, rows);
			start = stretch_start(stretch, stretches, rows);
			end = stretch_start(stretch + 1, stretches, rows);
		}
		uint64_t group = stretch - stretch % GROUP_ROWS, left = stretches - group;
		uint64_t from = row == start ? stretch
					     : group + draw(key, at / WORD,
							    left < GROUP_ROWS ? left : GROUP_ROWS);

		count = WORD - at % WORD;
		count = count < offset + size - at ? count : offset + size - at;
		memcpy(bytes + (at - offset), sample.data + from * SAMPLE_ROW + at % SAMPLE_ROW,
		       count);
	}
}
