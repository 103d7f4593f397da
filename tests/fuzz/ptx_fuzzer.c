/* ptx_fuzzer.c - libFuzzer's entry point: loads any text as PTX, and runs what it can of it. */
#include "cpu/engine.h"

#include <stdlib.h>
#include <string.h>

enum { BUFFER_BYTES = 16384, MOST_KERNELS = 2 };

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

/* Changed bytes seldom get past the parser. So mostly a modifier, an operand or a whole statement
 * is replaced by another from the same text. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
	static const char *const separators[] = { " \t\n.,;[]{}()+", " \t\n,;", ",;", ";" };
	unsigned kind = (unsigned)rand_r(&seed) % 5;
	if (!size || kind == 4)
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

/* Every eight bytes of the parameters point at one buffer. */
static void launch_kernel(struct kernel *kernel)
{
	static uint64_t params[LIMIT_PARAM_BYTES / 8 + 1];
	uint64_t buffer = memory_allocate(BUFFER_BYTES, ALLOCATION_BUFFER, NULL);
	for (uint32_t i = 0; i * 8 < kernel_describe(kernel)->param_bytes; i++)
		params[i] = buffer;
	kernel_launch(kernel, &(struct launch){ { 2, 1, 1 }, { 64, 1, 1 }, 256, params, false });
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static bool initialised;
	if (!initialised && (setenv(CPU_ENV_STEP_BUDGET, "3000", 1) ||
			     setenv(CPU_ENV_THREADS, "1", 1) || engine_init()))
		abort();
	initialised = true;
	char *text = calloc(size + 1, 1);
	struct module *module;
	if (!text)
		abort();
	if (module_load(memcpy(text, data, size), &module) == CUDA_SUCCESS)
		for (uint32_t i = 0; i < module_kernel_count(module) && i < MOST_KERNELS; i++)
			launch_kernel(module_kernel_at(module, i));
	free(text);
	engine_reset();
	struct cpu_report report;
	engine_report(&report);
	if (report.problem && (!report.message[0] || strchr(report.message, '\n')))
		abort();
	return 0;
}
