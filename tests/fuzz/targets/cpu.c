/* The CPU device: loads any text as PTX, and runs what it can of it. */
#include "../target.h"
#include "cpu/engine.h"

enum { BUFFER_BYTES = 16384, MOST_KERNELS = 2 };

/* Every eight bytes of the parameters point at one buffer. */
static void launch_kernel(struct kernel *kernel)
{
	static uint64_t params[LIMIT_PARAM_BYTES / 8 + 1];
	uint64_t buffer = memory_allocate(BUFFER_BYTES, ALLOCATION_BUFFER, NULL);
	for (uint32_t i = 0; i * 8 < kernel_describe(kernel)->param_bytes; i++)
		params[i] = buffer;
	kernel_launch(kernel, &(struct launch){ .grid = { 2, 1, 1 },
						.block = { 64, 1, 1 },
						.dynamic_shared = 256,
						.params = params });
}

bool fuzz_one(struct span input)
{
	static bool initialised;
	struct module *module;
	struct cpu_report report;

	EXPECT(initialised || !(setenv(CPU_ENV_STEP_BUDGET, "3000", 1) ||
				setenv(CPU_ENV_THREADS, "1", 1) || engine_init()));
	initialised = true;
	bool loaded = module_load(input.data, &module) == CUDA_SUCCESS;

	for (uint32_t i = 0; loaded && i < module_kernel_count(module) && i < MOST_KERNELS; i++)
		launch_kernel(module_kernel_at(module, i));
	engine_reset();
	engine_report(&report);
	EXPECT(!report.problem || (report.message[0] && !strchr(report.message, '\n')));
	return loaded;
}
