/* engine.h - all that the driver's entry points need from the CPU device.
 *
 * Device memory is in "cpu/run/memory.h". Call either from one thread at a time. A launch has
 * finished when its call returns. Whatever fails with a cause also leaves it for engine_report.
 */
#ifndef KREPLAY_CPU_ENGINE_H
#define KREPLAY_CPU_ENGINE_H

#include "cpu/run/memory.h"
#include "cuda/architectures.h"
#include "cuda/cpu_device.h"
#include "cuda/cuda_api.h"

#include <stdbool.h>
#include <stdint.h>

/* The limits that all architectures share. */
enum {
	LIMIT_BLOCK_THREADS = 1024,
	LIMIT_BLOCK_Z = 64,
	LIMIT_GRID_X = INT32_MAX,
	LIMIT_GRID_YZ = 65535,
	LIMIT_SHARED = 48 * 1024,
	LIMIT_PORTABLE_CLUSTER = 8,
	LIMIT_PARAM_BYTES = 32764,
};

struct module;
struct kernel;

struct kernel_param {
	uint32_t offset, size;
};

struct kernel_info {
	const char *name;
	struct module *module;
	uint32_t param_count, param_bytes;
	const struct kernel_param *params;
	uint32_t max_threads;
	uint32_t static_shared, max_dynamic_shared, local_bytes, const_bytes;
	uint32_t cluster[3];  /* the one that it requires, or zeros */
	uint32_t max_cluster; /* blocks */
	uint32_t target;      /* 80 for sm_80 */
	/* Its limits: the device's, or its target's if that is later. */
	const struct architecture *architecture;
};

struct launch {
	uint32_t grid[3], block[3];
	uint32_t cluster[3]; /* zeros if the launch names none */
	uint32_t dynamic_shared;
	const void *params; /* param_bytes, laid out as kernel_info says */
	bool cooperative;   /* all blocks are resident at once, so they may wait for each other */
};

/* Reads the environment (see cpu_device.h). CUDA_ERROR_INVALID_VALUE if a setting is bad. */
CUresult engine_init(void);
/* The compute capability that the device says it has: 80 for sm_80. */
unsigned engine_arch(void);
/* How many devices it says there are. */
unsigned engine_device_count(void);
/* What kreplayCpuReport returns. */
void engine_report(struct cpu_report *out);
/* The error of the first kernel that faulted or ran out of steps. As on a GPU, calls that
 * need the context should return it from then on, until the context is reset. */
CUresult engine_sticky_error(void);
/* The device's time in nanoseconds. It follows the launches' counts, so it repeats from run to run
 * and says nothing of a GPU. Each reading is later than the last. */
uint64_t engine_read_clock(void);
/* What kreplayCpuRecover does. */
const char *engine_recover(void);
/* Unloads every module, frees all memory and forgets that error. */
void engine_reset(void);

/* `image` is NUL-terminated PTX, and is not needed afterwards. A cubin or a fat binary gives
 * CUDA_ERROR_NO_BINARY_FOR_GPU. A kernel that the device cannot run fails only when launched. */
CUresult module_load(const void *image, struct module **out);
/* Also frees its kernels and its globals. */
void module_unload(struct module *module);
/* These compare addresses only, so any pointer may be tested. */
bool module_is_loaded(const struct module *module);
bool kernel_is_loaded(const struct kernel *kernel);

uint32_t module_kernel_count(const struct module *module);
struct kernel *module_kernel_at(struct module *module, uint32_t index);
/* NULL if there is none of that name. */
struct kernel *module_kernel(struct module *module, const char *name);
/* Finds a .global or .const variable. */
bool module_global(const struct module *module, const char *name, uint64_t *address,
		   uint64_t *size);

/* Valid until the module is unloaded. */
const struct kernel_info *kernel_describe(struct kernel *kernel);
/* What kreplayCpuCoverage does. */
uint32_t kernel_coverage(const struct kernel *kernel, const struct cpu_basic_block **blocks);
CUresult kernel_allow_dynamic_shared(struct kernel *kernel, int bytes);
CUresult kernel_allow_large_clusters(struct kernel *kernel, bool allowed);
/* Sets one extent of the cluster that it requires, unless its PTX does. */
CUresult kernel_require_cluster(struct kernel *kernel, unsigned axis, int blocks);
/* Refuses what a GPU would, with CUDA_ERROR_INVALID_VALUE; runs nothing. */
CUresult kernel_check_launch(struct kernel *kernel, const struct launch *launch);
/* Checks, then runs. CUDA_ERROR_NOT_SUPPORTED if the kernel holds an unknown instruction. */
CUresult kernel_launch(struct kernel *kernel, const struct launch *launch);

#endif
