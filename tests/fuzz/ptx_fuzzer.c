/* ptx_fuzzer.c - libFuzzer's entry point: loads any text as PTX, and runs what it can of it. */
#include "cpu/engine.h"

#include <stdlib.h>
#include <string.h>

enum { BUFFER_BYTES = 16384, MOST_KERNELS = 2 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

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
