#include "cpu/host_code.h"

#include "cpu/x86.h"

#include <stdlib.h>
#include <string.h>

/* A GPU aligns parameters within its constant memory, where they start at these offsets. */
enum { FIRST_PARAMETER_SM90 = 0x210, FIRST_PARAMETER_LATER = 0x380 };

CUresult host_code_run(const struct ptx_module *module, const struct ptx_function *kernel,
		       uint8_t *params, struct problem *problem)
{
	uint64_t first = module->target < 100 ? FIRST_PARAMETER_SM90 : FIRST_PARAMETER_LATER;
	uint64_t *places = xcalloc(kernel->params.count, sizeof(*places)), size = 0;
	for (size_t i = 0; i < kernel->params.count; i++) {
		places[i] = align_up(first + size, kernel->params.items[i]->alignment) - first;
		size = places[i] + kernel->params.items[i]->size;
	}
	uint8_t *memory = xcalloc(size + 1, 1);
	for (size_t i = 0; i < kernel->params.count; i++)
		memcpy(memory + places[i], params + kernel->params.items[i]->place,
		       kernel->params.items[i]->size);
	size_t stopped;
	/* The state holds a buffer for drivers that give blocks no memory of their own. */
	bool succeeded = x86_call(kernel->host_code, memory, size, kernel->block_memory, &stopped);
	for (size_t i = 0; i < kernel->params.count; i++)
		memcpy(params + kernel->params.items[i]->place, memory + places[i],
		       kernel->params.items[i]->size);
	free(memory);
	free(places);
	if (succeeded)
		return CUDA_SUCCESS;
	return problem_set(
		problem, CPU_PROBLEM_UNSUPPORTED, CUDA_ERROR_NOT_SUPPORTED,
		"the CPU device does not support the host code that makes this kernel's tensor maps: it stops at byte %zu of %zu",
		stopped, kernel->host_code.size);
}
