/* context.c - initialisation, errors, the one device and its one context. */
#include "cpu/driver/entry.h"

#include <pthread.h>
#include <stdio.h>

enum { DRIVER_VERSION = 13000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool initialised;
static struct CUctx_st {
	char unused;
} primary;
static _Thread_local CUcontext current;

CUresult driver_enter(enum need need)
{
	pthread_mutex_lock(&lock);
	if (need >= NEED_INIT && !initialised)
		return CUDA_ERROR_NOT_INITIALIZED;
	if (need == NEED_CONTEXT)
		return current ? engine_sticky_error() : CUDA_ERROR_INVALID_CONTEXT;
	return CUDA_SUCCESS;
}

void driver_leave(const CUresult *entered)
{
	(void)entered;
	pthread_mutex_unlock(&lock);
}

CUresult cuInit(unsigned flags)
{
	ENTER(NEED_NOTHING);
	if (flags)
		return CUDA_ERROR_INVALID_VALUE;
	CUresult result = initialised ? CUDA_SUCCESS : engine_init();
	initialised = !result;
	return result;
}

int kreplayCpuReport(struct cpu_report *out)
{
	ENTER(NEED_NOTHING);
	engine_report(out);
	return 0;
}

/* NVRTC calls this, without checking that it exists, in any process that has loaded a driver. */
EXPORTED CUresult cuGetExportTable(const void **table, const void *id);
CUresult cuGetExportTable(const void **table, const void *id)
{
	(void)id;
	if (table)
		*table = NULL;
	return CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuDriverGetVersion(int *version)
{
	if (!version)
		return CUDA_ERROR_INVALID_VALUE;
	*version = DRIVER_VERSION;
	return CUDA_SUCCESS;
}

static CUresult describe_error(CUresult error, const char **text, bool in_words)
{
#define ERROR_ROW(name, value, words) { name, #name, words },
	static const struct {
		CUresult error;
		const char *name, *words;
	} errors[] = { CUDA_RESULTS(ERROR_ROW) };
	if (!text)
		return CUDA_ERROR_INVALID_VALUE;
	*text = NULL;
	for (size_t i = 0; i < sizeof(errors) / sizeof(errors[0]); i++)
		if (errors[i].error == error)
			*text = in_words ? errors[i].words : errors[i].name;
	return *text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorName(CUresult error, const char **name)
{
	return describe_error(error, name, false);
}

CUresult cuGetErrorString(CUresult error, const char **words)
{
	return describe_error(error, words, true);
}

CUresult cuDeviceGetCount(int *count)
{
	ENTER(NEED_INIT);
	if (!count)
		return CUDA_ERROR_INVALID_VALUE;
	*count = 1;
	return CUDA_SUCCESS;
}

static CUresult check_device(const void *out, CUdevice device)
{
	return !out ? CUDA_ERROR_INVALID_VALUE : device ? CUDA_ERROR_INVALID_DEVICE : CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
	ENTER(NEED_INIT);
	CUresult result = check_device(device, ordinal);
	if (!result)
		*device = 0;
	return result;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device)
{
	ENTER(NEED_INIT);
	CUresult result = check_device(size > 0 ? name : NULL, device);
	if (!result)
		snprintf(name, (size_t)size, "kreplay CPU device");
	return result;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
	static const struct {
		CUdevice_attribute attribute;
		int value;
	} attributes[] = {
		{ CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, LIMIT_BLOCK_THREADS },
		{ CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, LIMIT_BLOCK_THREADS },
		{ CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, LIMIT_BLOCK_THREADS },
		{ CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, LIMIT_BLOCK_Z },
		{ CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, LIMIT_GRID_X },
		{ CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, LIMIT_GRID_YZ },
		{ CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, LIMIT_GRID_YZ },
		{ CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, LIMIT_SHARED },
		{ CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY, 65536 },
		{ CU_DEVICE_ATTRIBUTE_WARP_SIZE, 32 },
		{ CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, 65536 },
		{ CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 1 },
		{ CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 0 },
		{ CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 2048 },
		{ CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING, 1 },
		{ CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 8 },
		{ CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0 },
		{ CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR,
		  LIMIT_SHARED_OPT_IN + 1024 },
		{ CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, LIMIT_SHARED_OPT_IN },
	};
	ENTER(NEED_INIT);
	CUresult result = check_device(value, device);
	for (size_t i = 0; !result && i < sizeof(attributes) / sizeof(attributes[0]); i++) {
		if (attributes[i].attribute == attribute) {
			*value = attributes[i].value;
			return CUDA_SUCCESS;
		}
	}
	return result ? result : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
	ENTER(NEED_INIT);
	CUresult result = check_device(context, device);
	if (!result)
		*context = &primary;
	return result;
}

CUresult cuDevicePrimaryCtxReset_v2(CUdevice device)
{
	ENTER(NEED_INIT);
	if (device)
		return CUDA_ERROR_INVALID_DEVICE;
	engine_reset();
	return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context)
{
	ENTER(NEED_INIT);
	if (context && context != &primary)
		return CUDA_ERROR_INVALID_CONTEXT;
	current = context;
	return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void)
{
	ENTER(NEED_CONTEXT);
	return CUDA_SUCCESS;
}
