/* A libcuda that passes for a GPU's. The CPU device computes; this adds a clock and misfortunes.
 *
 * CUDA_SCRIPT holds words such as "noise=0.02 gpus=2". A kernel takes 2 us and 10 ns for each warp
 * instruction, half of that unless the L2 cache was flushed, and up to 200 us more unless it was
 * queued behind a shut gate. Kernels named hangs, crashes or hungry do as their names say.
 */
#include <dlfcn.h>
#include <limits.h>
#include <math.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cuda/call.h"
#include "cuda/cpu_device.h"
#include "cuda/cuda_api.h"
#include "cuda/cuda_types.h"

enum { L2_SIZE = 4096, MOST_FUNCTIONS = 4096 };

static struct {
	void *cpu;
	int ordinal;
	double clock, slowdown;
	bool cold;
	volatile unsigned *gate;
	const CUlaunchConfig *config; /* of the current launch, if its attributes are to count */
	struct {
		CUfunction handle;
		char name[64];
		size_t shared_limit;
	} functions[MOST_FUNCTIONS];
	size_t function_count;
} state = { .slowdown = 1 };

static void *cpu_call(const char *name)
{
	if (!state.cpu)
		state.cpu = dlopen(getenv("CUDA_SCRIPT_CPU"), RTLD_NOW);
	return dlsym(state.cpu, name);
}

#define CPU(name) ((__typeof__(&(name)))cpu_call(#name))
#define FORWARD(name, parameters, arguments)                                                       \
	CUresult name parameters                                                                   \
	{                                                                                          \
		return CPU(name) arguments;                                                        \
	}

static double setting(const char *name, double fallback)
{
	const char *at = strstr(getenv("CUDA_SCRIPT"), name);

	return at ? strtod(at + strlen(name) + 1, NULL) : fallback;
}

static void __attribute__((format(printf, 1, 2))) record(const char *format, ...)
{
	FILE *log = fopen(getenv("CUDA_SCRIPT_LOG"), "a");
	va_list args;

	fprintf(log, "%d ", state.ordinal);
	va_start(args, format);
	vfprintf(log, format, args);
	va_end(args);
	fputc('\n', log);
	fclose(log);
}

static double gaussian(void)
{
	return sqrt(-2 * log(1 - drand48())) * cos(2 * M_PI * drand48());
}

/* clang-format off */
FORWARD(cuDriverGetVersion, (int *version), (version))
FORWARD(cuGetErrorName, (CUresult error, const char **name), (error, name))
FORWARD(cuGetErrorString, (CUresult error, const char **words), (error, words))
FORWARD(cuDevicePrimaryCtxRetain, (CUcontext *context, CUdevice device), (context, device))
CUresult cuDevicePrimaryCtxReset_v2(CUdevice device);
FORWARD(cuDevicePrimaryCtxReset_v2, (CUdevice device), (device))
FORWARD(cuCtxSetCurrent, (CUcontext context), (context))
FORWARD(cuModuleUnload, (CUmodule module), (module))
FORWARD(cuModuleGetGlobal_v2, (CUdeviceptr *at, size_t *size, CUmodule module, const char *name), (at, size, module, name))
FORWARD(cuMemAlloc_v2, (CUdeviceptr *at, size_t size), (at, size))
FORWARD(cuMemFree_v2, (CUdeviceptr at), (at))
FORWARD(cuMemcpyHtoD_v2, (CUdeviceptr to, const void *from, size_t size), (to, from, size))
FORWARD(cuMemcpyDtoH_v2, (void *to, CUdeviceptr from, size_t size), (to, from, size))
FORWARD(cuMemcpyDtoDAsync_v2, (CUdeviceptr to, CUdeviceptr from, size_t size, CUstream on), (to, from, size, on))
FORWARD(cuMemsetD32Async, (CUdeviceptr to, unsigned value, size_t count, CUstream on), (to, value, count, on))
/* clang-format on */

#define FORWARD_ROW(name)                                                                          \
	CUresult name(CALL_TYPES(name));                                                           \
	FORWARD(name, (CALL_PARAMS(name)), (CALL_ARGS(name)))

FORWARD_ROW(cuTensorMapEncodeTiled)
FORWARD_ROW(cuTensorMapEncodeIm2col)
CUresult cuLaunchKernelEx(CALL_TYPES(cuLaunchKernelEx));

CUresult cuInit(unsigned flags)
{
	srand48((long)setting("seed", 1));
	return setting("init", 0) ? (CUresult)setting("init", 0) : CPU(cuInit)(flags);
}

/* NVRTC calls it without checking that it is there. */
CUresult cuGetExportTable(const void **table, const void *id)
{
	(void)table, (void)id;
	return CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuDeviceGetCount(int *count)
{
	const char *visible = getenv("CUDA_VISIBLE_DEVICES");

	*count = visible ? (int)(strlen(visible) + 1) / 2 : (int)setting("gpus", 1);
	return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
	state.ordinal = ordinal;
	*device = 0;
	record("open");
	return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device)
{
	snprintf(name, (size_t)size, "Scripted GPU %d", device);
	return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
	CUresult result = CPU(cuDeviceGetAttribute)(value, attribute, device);

	if (attribute == CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)
		*value = L2_SIZE;
	if (attribute == CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)
		*value = 2048;
	return result;
}

/* At most 16 blocks fit, and as in cuda_occupancy.h none that is past its function's limit. */
CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction function, int threads,
						     size_t shared)
{
	*blocks = 2048 / threads < 16 ? 2048 / threads : 16;
	for (size_t i = 0; i < state.function_count; i++)
		if (state.functions[i].handle == function &&
		    shared > state.functions[i].shared_limit)
			*blocks = 0;
	return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
	const char *target = memcmp(image, "\177ELF", 4) != 0 ? strstr(image, ".target sm_") : NULL;

	if (target && strtod(target + strlen(".target sm_"), NULL) > setting("newest", 1000))
		return CUDA_ERROR_INVALID_PTX;
	return CPU(cuModuleLoadData)(module, image);
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
	CUresult result = CPU(cuModuleGetFunction)(function, module, name);
	size_t at = 0;

	while (at < state.function_count && state.functions[at].handle != *function)
		at++;
	state.function_count += at == state.function_count;
	state.functions[at].handle = *function;
	state.functions[at].shared_limit = 48 << 10;
	snprintf(state.functions[at].name, sizeof state.functions[at].name, "%s", name);
	return result;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value)
{
	record("attribute %d=%d", attribute, value);
	for (size_t i = 0; i < state.function_count; i++)
		if (state.functions[i].handle == function &&
		    attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
			state.functions[i].shared_limit = (size_t)value;
	return CPU(cuFuncSetAttribute)(function, attribute, value);
}

CUresult cuMemHostAlloc(void **start, size_t size, unsigned flags)
{
	*start = calloc(1, size);
	return flags == 2 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE; /* CU_MEMHOSTALLOC_DEVICEMAP */
}

CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr *address, void *start, unsigned flags)
{
	*address = (CUdeviceptr)start;
	return flags ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream stream)
{
	state.cold |= count >= L2_SIZE;
	return CPU(cuMemsetD8Async)(to, value, count, stream);
}

CUresult cuEventCreate(CUevent *event, unsigned flags)
{
	*event = calloc(1, sizeof(double));
	return flags ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream)
{
	char marker[PATH_MAX];

	(void)stream;
	snprintf(marker, sizeof marker, "%s.killed", getenv("CUDA_SCRIPT_LOG"));
	if (setting("killed_once", 0) > 0 && mkdir(marker, 0700) == 0)
		raise(SIGKILL);
	*(double *)event = state.clock;
	return CUDA_SUCCESS;
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end)
{
	*milliseconds = (float)((*(double *)end - *(double *)start) * 1e3);
	return state.gate ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void)
{
	if (state.gate && !*state.gate)
		return CUDA_ERROR_LAUNCH_TIMEOUT;
	state.cold &= !state.gate;
	state.gate = NULL;
	return CPU(cuCtxSynchronize)();
}

static void advance_clock(void)
{
	struct cpu_report report;

	((cpu_report_fn *)cpu_call(CPU_REPORT_SYMBOL))(&report);
	double seconds = 2e-6 + 1e-8 * (double)report.counts[CPU_COUNT_INSTRUCTIONS];

	state.slowdown += setting("drift", 0);
	state.clock += seconds * (state.cold ? 1 : 0.5) * state.slowdown *
		       exp(setting("noise", 0) * gaussian());
	state.clock += state.gate && !*state.gate ? 0 : 2e-4 * drand48();
}

/* As atomics would: the first float of the first argument comes out a little different. */
static void add_jitter(CUdeviceptr first)
{
	float value = 0;

	cuMemcpyDtoH_v2(&value, first, sizeof value);
	value += (float)(setting("jitter", 0) * (drand48() - 0.5));
	cuMemcpyHtoD_v2(first, &value, sizeof value);
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
			unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
			CUstream stream, void **params, void **extra)
{
	const CUlaunchConfig *config = state.config;
	const char *name = "";

	state.config = NULL;
	for (size_t i = 0; i < state.function_count; i++)
		name = state.functions[i].handle == function ? state.functions[i].name : name;
	if (strcmp(name, "kreplay_gate") == 0) {
		memcpy((void *)&state.gate, params[0], sizeof state.gate);
		if (setting("stalls", 0) || getenv("CUDA_LAUNCH_BLOCKING")) {
			state.gate[1] = 1; /* it gave up before anything else was queued */
			state.gate = NULL;
		}
		return CUDA_SUCCESS;
	}
	record("%s %s", state.gate ? "time" : "launch", name);
	while (strcmp(name, "hangs") == 0)
		pause();
	if (strcmp(name, "crashes") == 0)
		abort();
	if (strcmp(name, "hungry") == 0)
		return CUDA_ERROR_OUT_OF_MEMORY;
	CUresult result =
		config ? CPU(cuLaunchKernelEx)(config, function, params, extra)
		       : CPU(cuLaunchKernel)(function, grid_x, grid_y, grid_z, block_x, block_y,
					     block_z, shared, stream, params, extra);

	advance_clock();
	if (!result && setting("jitter", 0))
		add_jitter(*(CUdeviceptr *)params[0]);
	return result;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **params,
			  void **extra)
{
	for (unsigned i = 0; i < config->attribute_count; i++) {
		const unsigned *numbers = config->attributes[i].value.numbers;

		record("launch-attribute %d=%u,%u,%u", config->attributes[i].id, numbers[0],
		       numbers[1], numbers[2]);
	}
	state.config = setting("clusters", 0) ? config : NULL;
	return cuLaunchKernel(function, config->grid[0], config->grid[1], config->grid[2],
			      config->block[0], config->block[1], config->block[2], config->shared,
			      config->stream, params, extra);
}
