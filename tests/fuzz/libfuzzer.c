/* libfuzzer.c - hands libFuzzer's inputs to a target. */
#include <stdint.h>

#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

struct stretch {
	size_t start, length;
};

/* What lies around a random place, between two of the separators. */
static struct stretch pick(const uint8_t *data, size_t size, const char *separators, unsigned *seed)
{
	size_t start = (size_t)rand_r(seed) % size, end = start;
	while (start && !strchr(separators, data[start - 1]))
		start--;
	while (end < size && !strchr(separators, data[end]))
		end++;
	return (struct stretch){ start, end - start };
}

/* Changed bytes seldom get past a parser of text. So often a word, a value, a statement or a line
 * is replaced by another from the same text. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
	static const char *const separators[] = { " \t\n.,;[]{}()+", " \t\n,;", ",;", ";\n", "\"",
						  ",:[]{}" };
	const unsigned kinds = sizeof separators / sizeof *separators;
	unsigned kind = (unsigned)rand_r(&seed) % (kinds * 3 / 2);
	if (!size || kind >= kinds || memchr(data, 0, size))
		return LLVMFuzzerMutate(data, size, capacity);
	struct stretch to = pick(data, size, separators[kind], &seed),
		       from = pick(data, size, separators[kind], &seed);
	uint8_t copy[256];
	if (from.length > sizeof(copy) || size - to.length + from.length > capacity)
		return size;
	memcpy(copy, data + from.start, from.length);
	memmove(data + to.start + from.length, data + to.start + to.length,
		size - to.start - to.length);
	memcpy(data + to.start, copy, from.length);
	return size - to.length + from.length;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = calloc(size + 1, 1);

	EXPECT(text);
	fuzz_one((struct span){ memcpy(text, data, size), size });
	free(text);
	return 0;
}
