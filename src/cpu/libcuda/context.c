/* context.c - initialisation, and contexts. They all share the one device's memory and modules. */
#include "cpu/libcuda/entry.h"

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

ENTRY(cuInit, 2000, (unsigned flags))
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

const char *kreplayCpuRecover(void)
{
	(void)driver_enter(NEED_NOTHING);
	const char *kernel = engine_recover();

	driver_leave(NULL);
	return kernel;
}

ENTRY(cuDriverGetVersion, 2020, (int *version))
{
	return ANSWER(version, DRIVER_VERSION);
}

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

ENTRY(cuDevicePrimaryCtxRetain, 7000, (CUcontext * context, CUdevice device))
{
	ENTER(NEED_INIT);
	primary_users += context && !device;
	return device ? CUDA_ERROR_INVALID_DEVICE : ANSWER(context, &primary);
}

ENTRY(cuDevicePrimaryCtxRelease_v2, 11000, (CUdevice device))
{
	ENTER(NEED_INIT);
	if (device || !primary_users)
		return device ? CUDA_ERROR_INVALID_DEVICE : CUDA_ERROR_INVALID_CONTEXT;
	primary_users--;
	reset_if_unused();
	return CUDA_SUCCESS;
}
ENTRY_ALIAS(cuDevicePrimaryCtxRelease, 7000, cuDevicePrimaryCtxRelease_v2);

ENTRY(cuDevicePrimaryCtxReset_v2, 11000, (CUdevice device))
{
	ENTER(NEED_INIT);
	if (device)
		return CUDA_ERROR_INVALID_DEVICE;
	engine_reset();
	return CUDA_SUCCESS;
}
ENTRY_ALIAS(cuDevicePrimaryCtxReset, 7000, cuDevicePrimaryCtxReset_v2);

ENTRY(cuDevicePrimaryCtxSetFlags_v2, 11000, (CUdevice device, unsigned flags))
{
	ENTER(NEED_INIT);
	return device ? CUDA_ERROR_INVALID_DEVICE : (primary.flags = flags, CUDA_SUCCESS);
}

ENTRY(cuDevicePrimaryCtxGetState, 7000, (CUdevice device, unsigned *flags, int *active))
{
	ENTER(NEED_INIT);
	if (device)
		return CUDA_ERROR_INVALID_DEVICE;
	return ANSWER(flags, primary.flags) ?: ANSWER(active, primary_users > 0);
}

ENTRY(cuCtxCreate_v2, 3020, (CUcontext * context, unsigned flags, CUdevice device))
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

ENTRY(cuCtxCreate_v3, 11040,
      (CUcontext * context, void *affinities, int count, unsigned flags, CUdevice device))
{
	(void)affinities, (void)count;
	return cuCtxCreate_v2(context, flags, device);
}

ENTRY(cuCtxCreate_v4, 12050, (CUcontext * context, void *params, unsigned flags, CUdevice device))
{
	(void)params;
	return cuCtxCreate_v2(context, flags, device);
}

ENTRY(cuCtxDestroy_v2, 4000, (CUcontext context))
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
ENTRY_ALIAS(cuCtxDetach, 2000, cuCtxDestroy_v2);

ENTRY(cuCtxSetCurrent, 4000, (CUcontext context))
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

ENTRY(cuCtxGetCurrent, 4000, (CUcontext * context))
{
	ENTER(NEED_INIT);
	return ANSWER(context, stack[top]);
}

ENTRY(cuCtxPushCurrent_v2, 4000, (CUcontext context))
{
	ENTER(NEED_INIT);
	if (!is_context(context) || top + 1 == STACK_DEPTH)
		return CUDA_ERROR_INVALID_CONTEXT;
	stack[++top] = context;
	return CUDA_SUCCESS;
}

ENTRY(cuCtxPopCurrent_v2, 4000, (CUcontext * context))
{
	ENTER(NEED_INIT);
	if (!top)
		return CUDA_ERROR_INVALID_CONTEXT;
	if (context)
		*context = stack[top];
	top--;
	return CUDA_SUCCESS;
}

ENTRY(cuCtxGetDevice_v2, 13000, (CUdevice * device, CUcontext context))
{
	ENTER(NEED_INIT);
	return context || top ? ANSWER(device, 0) : CUDA_ERROR_INVALID_CONTEXT;
}

ENTRY(cuCtxGetDevice, 2000, (CUdevice * device))
{
	return cuCtxGetDevice_v2(device, NULL);
}

ENTRY(cuCtxGetFlags, 7000, (unsigned *flags))
{
	ENTER(NEED_CONTEXT);
	return is_context(stack[top]) ? ANSWER(flags, stack[top]->flags)
				      : CUDA_ERROR_INVALID_CONTEXT;
}

ENTRY(cuCtxGetId, 12000, (CUcontext context, unsigned long long *id))
{
	ENTER(NEED_INIT);
	context = context ? context : stack[top];
	return is_context(context) ? ANSWER(id, (uintptr_t)context) : CUDA_ERROR_INVALID_CONTEXT;
}

ENTRY(cuCtxGetApiVersion, 3020, (CUcontext context, unsigned *version))
{
	(void)context;
	return ANSWER(version, CONTEXT_API_VERSION);
}

ENTRY(cuCtxGetStreamPriorityRange, 5050, (int *least, int *greatest))
{
	ENTER(NEED_CONTEXT);
	(void)ANSWER(least, 0);
	(void)ANSWER(greatest, -5);
	return CUDA_SUCCESS;
}

/* Stack, printf buffer and heap sizes, and so on. They are remembered, but bind nothing. */
static size_t limits[LIMIT_KINDS] = { 1024, 1 << 20, 8 << 20 };

ENTRY(cuCtxSetLimit, 3010, (unsigned limit, size_t value))
{
	ENTER(NEED_CONTEXT);
	return limit < LIMIT_KINDS ? (limits[limit] = value, CUDA_SUCCESS)
				   : CUDA_ERROR_INVALID_VALUE;
}

ENTRY(cuCtxGetLimit, 3010, (size_t * value, unsigned limit))
{
	ENTER(NEED_CONTEXT);
	return limit < LIMIT_KINDS ? ANSWER(value, limits[limit]) : CUDA_ERROR_INVALID_VALUE;
}

ENTRY(cuCtxSynchronize_v2, 13000, (CUcontext context))
{
	ENTER(context ? NEED_INIT : NEED_CONTEXT);
	return engine_sticky_error();
}

ENTRY_NO_EFFECT(cuCtxSynchronize, 2000, NEED_CONTEXT)
ENTRY_NO_EFFECT(cuCtxSetCacheConfig, 3020, NEED_CONTEXT)
ENTRY_NO_EFFECT(cuCtxSetSharedMemConfig, 4020, NEED_CONTEXT)
ENTRY_NO_EFFECT(cuProfilerStart, 4000, NEED_CONTEXT)
ENTRY_NO_EFFECT(cuProfilerStop, 4000, NEED_CONTEXT)
