/* timer.c - one cold run of a schedule, with an event after each step.
 *
 * The steps are queued behind a kernel that spins until the host lets it go, so the GPU never
 * waits for the host between two events.
 */
#include <stdlib.h>

#include "worker/driver.h"

/* A driver's queue holds about a thousand entries, and a full one would block the host while the
 * gate is shut. */
enum { BATCH = 128, HOST_ALLOC_DEVICE_MAP = 2, USUAL_L2_SIZE = 64 << 20 };

/* It gives up after a second, so that a host which dies leaves no card spinning. It then sets
 * the word after the flag, since the times that follow include the host's delay. */
static const char gate_ptx[] = ".version 6.0\n"
			       ".target sm_50\n"
			       ".address_size 64\n"
			       ".visible .entry kreplay_gate(.param .u64 flag)\n"
			       "{\n"
			       "	.reg .pred %shut, %wait;\n"
			       "	.reg .b32 %open;\n"
			       "	.reg .b64 %flag, %start, %spent;\n"
			       "	ld.param.u64 %flag, [flag];\n"
			       "	mov.u64 %start, %globaltimer;\n"
			       "spin:\n"
			       "	ld.volatile.u32 %open, [%flag];\n"
			       "	mov.u64 %spent, %globaltimer;\n"
			       "	sub.u64 %spent, %spent, %start;\n"
			       "	setp.eq.u32 %shut, %open, 0;\n"
			       "	setp.lt.and.u64 %wait, %spent, 1000000000, %shut;\n"
			       "	@%wait bra spin;\n"
			       "	@%shut st.volatile.u32 [%flag+4], 1;\n"
			       "	ret;\n"
			       "}\n";

struct gate_flags {
	uint32_t open, gave_up;
};

static struct {
	bool ready;
	CUfunction gate;
	volatile struct gate_flags *flags;
	CUdeviceptr flags_address, sweep;
	size_t sweep_size;
	CUevent events[BATCH + 1];
} timer;

static CUresult prepare(void)
{
	int l2_size = driver_attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
	CUmodule module = NULL;
	void *flag = NULL;
	CUresult result = DRIVER(cuModuleLoadData, &module, gate_ptx);

	/* Twice the size, since the cache does not simply evict its oldest lines. */
	timer.sweep_size = 2 * (size_t)(l2_size > 0 ? l2_size : USUAL_L2_SIZE);
	result = result ? result : DRIVER(cuModuleGetFunction, &timer.gate, module, "kreplay_gate");
	result = result ? result
			: DRIVER(cuMemHostAlloc, &flag, sizeof *timer.flags, HOST_ALLOC_DEVICE_MAP);
	result = result ? result
			: DRIVER(cuMemHostGetDevicePointer_v2, &timer.flags_address, flag, 0);
	result = result ? result : DRIVER(cuMemAlloc_v2, &timer.sweep, timer.sweep_size);
	for (size_t i = 0; !result && i <= BATCH; i++)
		result = DRIVER(cuEventCreate, &timer.events[i], 0);
	timer.flags = flag;
	timer.ready = !result;
	return result;
}

static CUresult time_batch(struct wire *request, size_t count, float *milliseconds)
{
	void *args[] = { &timer.flags_address };

	timer.flags->open = timer.flags->gave_up = 0;
	CUresult result = DRIVER(cuLaunchKernel, timer.gate, 1, 1, 1, 1, 1, 1, 0, NULL, args, NULL);

	result = result ? result : DRIVER(cuEventRecord, timer.events[0], NULL);
	for (size_t i = 0; !result && i < count; i++) {
		result = step_queue(request);
		result = result ? result : DRIVER(cuEventRecord, timer.events[i + 1], NULL);
	}
	timer.flags->open = 1;
	result = result ? result : DRIVER(cuCtxSynchronize);
	for (size_t i = 0; !result && i < count; i++)
		result = DRIVER(cuEventElapsedTime, &milliseconds[i], timer.events[i],
				timer.events[i + 1]);
	return result;
}

CUresult timer_call(struct wire *request, struct wire *reply)
{
	CUresult result = timer.ready ? CUDA_SUCCESS : prepare();

	for (size_t restores = wire_get_number(request); !result && restores; restores--)
		result = step_queue(request);
	result = result ? result : DRIVER(cuMemsetD8Async, timer.sweep, 0, timer.sweep_size, NULL);
	result = result ? result : DRIVER(cuCtxSynchronize);
	size_t count = result ? 0 : wire_get_number(request);
	float *milliseconds = calloc(count + 1, sizeof *milliseconds);
	bool gave_up = false;

	if (!milliseconds)
		abort();
	for (size_t at = 0; !result && !gave_up && at < count; at += BATCH) {
		result = time_batch(request, count - at < BATCH ? count - at : BATCH,
				    milliseconds + at);
		gave_up = timer.flags->gave_up;
	}
	wire_put_number(reply, gave_up);
	wire_put_span(reply, (struct span){ (char *)milliseconds, count * sizeof *milliseconds });
	free(milliseconds);
	return result;
}
