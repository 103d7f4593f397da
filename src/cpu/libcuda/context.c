/* context.c - initialisation, and contexts. Those of a device share its memory, and all share
 * their modules and faults. */
#include "cpu/libcuda/entry.h"
#include "cpu/run/hazard_list.h"

#include <pthread.h>

enum { DRIVER_VERSION = 13000, CONTEXT_API_VERSION = 3020, STACK_DEPTH = 64, LIMIT_KINDS = 7 };

struct CUctx_st {
	unsigned flags;
	CUdevice device;
	size_t users; /* of a primary context */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool initialised;
static struct CUctx_st primaries[CPU_MOST_DEVICES];
static size_t context_counts[CPU_MOST_DEVICES];    /* retained and created ones */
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
	for (CUdevice device = 0; device < CPU_MOST_DEVICES; device++)
		primaries[device].device = device;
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
	for (CUdevice device = 0; device_exists(device); device++)
		if (context == &primaries[device])
			return true;
	return handle_is(HANDLE_CONTEXT, context);
}

CUdevice context_device(CUcontext context)
{
	return is_context(context) ? context->device : -1;
}

CUdevice context_current_device(void)
{
	return is_context(stack[top]) ? stack[top]->device : 0;
}

CUcontext context_of_device(CUdevice device)
{
	return context_device(stack[top]) == device ? stack[top] : &primaries[device];
}

/* Its buffers go. So do all modules and any fault, unless another device is in use. */
static void reset(CUdevice device)
{
	bool is_alone = true;

	for (CUdevice other = 0; device_exists(other); other++)
		is_alone &= other == device || !context_counts[other];
	peers_forget(device);
	if (is_alone)
		engine_reset();
	else
		memory_free_device((unsigned)device);
}

static void drop_context(CUdevice device)
{
	if (!--context_counts[device])
		reset(device);
}

ENTRY(cuDevicePrimaryCtxRetain)
{
	ENTER_DEVICE(device);
	if (context && !primaries[device].users++)
		context_counts[device]++;
	return ANSWER(context, &primaries[device]);
}

ENTRY(cuDevicePrimaryCtxRelease_v2)
{
	ENTER_DEVICE(device);
	if (!primaries[device].users)
		return CUDA_ERROR_INVALID_CONTEXT;
	if (!--primaries[device].users)
		drop_context(device);
	return CUDA_SUCCESS;
}

ENTRY_LIKE(cuDevicePrimaryCtxRelease, cuDevicePrimaryCtxRelease_v2)
ENTRY_AFTER(ENTER_DEVICE(device), cuDevicePrimaryCtxReset_v2, (reset(device), CUDA_SUCCESS))
ENTRY_LIKE(cuDevicePrimaryCtxReset, cuDevicePrimaryCtxReset_v2)
ENTRY_AFTER(ENTER_DEVICE(device), cuDevicePrimaryCtxSetFlags_v2,
	    (primaries[device].flags = flags, CUDA_SUCCESS))
ENTRY_AFTER(ENTER_DEVICE(device), cuDevicePrimaryCtxGetState,
	    ANSWER(flags, primaries[device].flags) ?: ANSWER(active, primaries[device].users > 0))

ENTRY(cuCtxCreate_v2)
{
	ENTER_DEVICE(device);
	if (!context)
		return CUDA_ERROR_INVALID_VALUE;
	if (top + 1 == STACK_DEPTH || !(*context = handle_new(HANDLE_CONTEXT, sizeof **context)))
		return CUDA_ERROR_OUT_OF_MEMORY;
	**context = (struct CUctx_st){ .flags = flags, .device = device };
	stack[++top] = *context;
	context_counts[device]++;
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
	drop_context(context->device);
	handle_free(HANDLE_CONTEXT, context);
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

ENTRY(cuCtxGetDevice_v2)
{
	ENTER(NEED_INIT);
	context = context ? context : stack[top];
	return is_context(context) ? ANSWER(device, context->device) : CUDA_ERROR_INVALID_CONTEXT;
}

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
