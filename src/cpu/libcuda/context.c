/* context.c - initialisation, and contexts. They all share the one device's memory and modules. */
#include "cpu/libcuda/entry.h"
#include "cpu/run/hazard_list.h"

#include <pthread.h>

enum { DRIVER_VERSION = 13000, CONTEXT_API_VERSION = 3020, STACK_DEPTH = 64, LIMIT_KINDS = 7 };

struct CUctx_st {
	unsigned flags;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool initialised;
static struct CUctx_st primary;
static size_t primary_users, created_count;
static _Thread_local CUcontext stack[STACK_DEPTH]; /* stack[0] stays NULL */
static _Thread_local size_t top;

CUcontext context_current(void)
{
	return stack[top];
}

CUresult driver_enter(enum need need)
{
	pthread_mutex_lock(&lock);
	if (need >= NEED_INIT && !initialised)
		return CUDA_ERROR_NOT_INITIALIZED;
	if (need == NEED_CONTEXT)
		return top ? engine_sticky_error() : CUDA_ERROR_INVALID_CONTEXT;
	return CUDA_SUCCESS;
}

void driver_leave(const CUresult *entered)
{
	(void)entered;
	pthread_mutex_unlock(&lock);
	user_objects_destroy_doomed();
}

ENTRY(cuInit)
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

int kreplayCpuHazards(struct cpu_hazards *out)
{
	ENTER(NEED_NOTHING);
	hazard_list_take(out);
	return 0;
}

void *kreplayCpuHostAddress(uint64_t address, uint64_t size)
{
	(void)driver_enter(NEED_NOTHING);
	void *host = memory_host(address, size);

	driver_leave(NULL);
	return host;
}

uint32_t kreplayCpuCoverage(const void *function, const struct cpu_basic_block **blocks)
{
	(void)driver_enter(NEED_NOTHING);
	uint32_t count = kernel_is_loaded(function) ? kernel_coverage(function, blocks) : 0;

	driver_leave(NULL);
	return count;
}

const char *kreplayCpuRecover(void)
{
	(void)driver_enter(NEED_NOTHING);
	const char *kernel = engine_recover();

	driver_leave(NULL);
	return kernel;
}

ENTRY_IS(cuDriverGetVersion, ANSWER(version, DRIVER_VERSION))

static bool is_context(CUcontext context)
{
	return context == &primary || handle_is(HANDLE_CONTEXT, context);
}

/* With the last context go its memory, its modules and any fault. */
static void reset_if_unused(void)
{
	if (!primary_users && !created_count)
		engine_reset();
}

ENTRY(cuDevicePrimaryCtxRetain)
{
	ENTER(NEED_INIT);
	primary_users += context && !device;
	return device ? CUDA_ERROR_INVALID_DEVICE : ANSWER(context, &primary);
}

ENTRY(cuDevicePrimaryCtxRelease_v2)
{
	ENTER(NEED_INIT);
	if (device || !primary_users)
		return device ? CUDA_ERROR_INVALID_DEVICE : CUDA_ERROR_INVALID_CONTEXT;
	primary_users--;
	reset_if_unused();
	return CUDA_SUCCESS;
}

ENTRY_LIKE(cuDevicePrimaryCtxRelease, cuDevicePrimaryCtxRelease_v2)

ENTRY(cuDevicePrimaryCtxReset_v2)
{
	ENTER(NEED_INIT);
	if (device)
		return CUDA_ERROR_INVALID_DEVICE;
	engine_reset();
	return CUDA_SUCCESS;
}

ENTRY_LIKE(cuDevicePrimaryCtxReset, cuDevicePrimaryCtxReset_v2)
ENTRY_AFTER(ENTER(NEED_INIT), cuDevicePrimaryCtxSetFlags_v2,
	    device ? CUDA_ERROR_INVALID_DEVICE : (primary.flags = flags, CUDA_SUCCESS))

ENTRY(cuDevicePrimaryCtxGetState)
{
	ENTER(NEED_INIT);
	if (device)
		return CUDA_ERROR_INVALID_DEVICE;
	return ANSWER(flags, primary.flags) ?: ANSWER(active, primary_users > 0);
}

ENTRY(cuCtxCreate_v2)
{
	ENTER(NEED_INIT);
	if (!context || device)
		return device ? CUDA_ERROR_INVALID_DEVICE : CUDA_ERROR_INVALID_VALUE;
	if (top + 1 == STACK_DEPTH || !(*context = handle_new(HANDLE_CONTEXT, sizeof **context)))
		return CUDA_ERROR_OUT_OF_MEMORY;
	(*context)->flags = flags;
	stack[++top] = *context;
	created_count++;
	return CUDA_SUCCESS;
}

ENTRY_LIKE(cuCtxCreate_v3, cuCtxCreate_v2)
ENTRY_LIKE(cuCtxCreate_v4, cuCtxCreate_v2)

ENTRY(cuCtxDestroy_v2)
{
	ENTER(NEED_INIT);
	if (!handle_is(HANDLE_CONTEXT, context))
		return CUDA_ERROR_INVALID_CONTEXT;
	top -= stack[top] == context;
	handle_free(HANDLE_CONTEXT, context);
	created_count--;
	reset_if_unused();
	return CUDA_SUCCESS;
}

ENTRY_LIKE(cuCtxDetach, cuCtxDestroy_v2)

ENTRY(cuCtxSetCurrent)
{
	ENTER(NEED_INIT);
	if (context && !is_context(context))
		return CUDA_ERROR_INVALID_CONTEXT;
	if (context)
		stack[top += !top] = context;
	else
		top -= top > 0;
	return CUDA_SUCCESS;
}

ENTRY_AFTER(ENTER(NEED_INIT), cuCtxGetCurrent, ANSWER(context, stack[top]))

ENTRY(cuCtxPushCurrent_v2)
{
	ENTER(NEED_INIT);
	if (!is_context(context) || top + 1 == STACK_DEPTH)
		return CUDA_ERROR_INVALID_CONTEXT;
	stack[++top] = context;
	return CUDA_SUCCESS;
}

ENTRY(cuCtxPopCurrent_v2)
{
	ENTER(NEED_INIT);
	if (!top)
		return CUDA_ERROR_INVALID_CONTEXT;
	if (context)
		*context = stack[top];
	top--;
	return CUDA_SUCCESS;
}

ENTRY_AFTER(ENTER(NEED_INIT), cuCtxGetDevice_v2,
	    context || top ? ANSWER(device, 0) : CUDA_ERROR_INVALID_CONTEXT)
ENTRY_IS(cuCtxGetDevice, cuCtxGetDevice_v2(device, NULL))
ENTRY_AFTER(ENTER(NEED_CONTEXT), cuCtxGetFlags,
	    is_context(stack[top]) ? ANSWER(flags, stack[top]->flags) : CUDA_ERROR_INVALID_CONTEXT)

ENTRY(cuCtxGetId)
{
	ENTER(NEED_INIT);
	context = context ? context : stack[top];
	return is_context(context) ? ANSWER(id, (uintptr_t)context) : CUDA_ERROR_INVALID_CONTEXT;
}

ENTRY_IS(cuCtxGetApiVersion, ANSWER(version, CONTEXT_API_VERSION))

ENTRY(cuCtxGetStreamPriorityRange)
{
	ENTER(NEED_CONTEXT);
	(void)ANSWER(least, 0);
	(void)ANSWER(greatest, -5);
	return CUDA_SUCCESS;
}

/* Stack, printf buffer and heap sizes, and so on. They are remembered, but bind nothing. */
static size_t limits[LIMIT_KINDS] = { 1024, 1 << 20, 8 << 20 };

ENTRY_AFTER(ENTER(NEED_CONTEXT), cuCtxSetLimit,
	    limit < LIMIT_KINDS ? (limits[limit] = value, CUDA_SUCCESS) : CUDA_ERROR_INVALID_VALUE)
ENTRY_AFTER(ENTER(NEED_CONTEXT), cuCtxGetLimit,
	    limit < LIMIT_KINDS ? ANSWER(value, limits[limit]) : CUDA_ERROR_INVALID_VALUE)
ENTRY_AFTER(ENTER(context ? NEED_INIT : NEED_CONTEXT), cuCtxSynchronize_v2, engine_sticky_error())
ENTRY_NO_EFFECT(cuCtxSynchronize, NEED_CONTEXT)
ENTRY_NO_EFFECT(cuCtxSetCacheConfig, NEED_CONTEXT)
ENTRY_NO_EFFECT(cuCtxSetSharedMemConfig, NEED_CONTEXT)
ENTRY_NO_EFFECT(cuProfilerStart, NEED_CONTEXT)
ENTRY_NO_EFFECT(cuProfilerStop, NEED_CONTEXT)
