/* executor.c - answers kreplay's calls with the CUDA driver's. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "worker/driver.h"
#include "worker/protocol.h"
#include "worker/roles.h"

enum { WARP_SIZE = 32 };

static const char *load_trouble;

static enum open_status load_driver(const char *path)
{
	/* With it each launch waits for its end, so nothing can be queued behind the gate. */
	unsetenv("CUDA_LAUNCH_BLOCKING");
	void *library = dlopen(path, RTLD_NOW);

	if (library) {
		driver_bind(library);
		return OPEN_OK;
	}
	load_trouble = dlerror();
	/* The loader names the file that it could not find, which may be one that libcuda needs. */
	bool absent =
		span_starts(span_of(load_trouble), path) && strstr(load_trouble, "No such file");

	return absent ? OPEN_NO_LIBRARY : OPEN_BROKEN;
}

struct opened {
	char name[256];
	int version, arch, count;
};

static CUresult open_device(int ordinal, struct opened *opened)
{
	CUcontext context = NULL;
	CUresult result = DRIVER(cuInit, 0);

	result = result ? result : DRIVER(cuDeviceGetCount, &opened->count);
	result = result || opened->count ? result : CUDA_ERROR_NO_DEVICE;
	result = result ? result : DRIVER(cuDeviceGet, &driver.device, ordinal);
	result = result ? result
			: DRIVER(cuDeviceGetName, opened->name, sizeof opened->name - 1,
				 driver.device);
	result = result ? result : DRIVER(cuDevicePrimaryCtxRetain, &context, driver.device);
	if (result)
		return result;
	DRIVER(cuDriverGetVersion, &opened->version);
	opened->arch = 10 * driver_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
		       driver_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
	return DRIVER(cuCtxSetCurrent, context);
}

static CUresult call_open(struct wire *request, struct wire *reply)
{
	enum open_status status = load_driver(wire_get_text(request));
	struct opened opened = { .name = "" };
	CUresult result = status ? CUDA_ERROR_NOT_INITIALIZED
				 : open_device((int)wire_get_number(request), &opened);

	if (!status && result)
		status = result == CUDA_ERROR_NO_DEVICE || result == CUDA_ERROR_STUB_LIBRARY
				 ? OPEN_NO_DEVICE
				 : OPEN_BROKEN;
	wire_put_number(reply, status);
	wire_put_text(reply, opened.name);
	wire_put_number(reply, (uint64_t)opened.version);
	wire_put_number(reply, (uint64_t)opened.arch);
	wire_put_number(reply, (uint64_t)opened.count);
	return result;
}

/* Drivers read a cubin's tables in place, so it must be aligned. */
static CUresult load_image(CUmodule *module, struct span image)
{
	void *aligned = malloc(image.size + 1);

	if (!aligned)
		return CUDA_ERROR_OUT_OF_MEMORY;
	memcpy(aligned, image.data, image.size + 1);
	CUresult result = DRIVER(cuModuleLoadData, module, aligned);

	free(aligned);
	return result;
}

static void take_report(struct cpu_report *report)
{
	*report = (struct cpu_report){ 0 };
	if (driver.cpu_report)
		driver.cpu_report(report);
}

/* The machine code that was compared, where the device can run it; else the PTX it came from. */
static CUresult call_load(struct wire *request, struct wire *reply)
{
	struct span cubin = wire_get_span(request), ptx = wire_get_span(request);
	CUmodule module = NULL;
	CUresult result = cubin.size ? load_image(&module, cubin) : CUDA_ERROR_NO_BINARY_FOR_GPU;
	bool from_ptx = result && ptx.size;
	struct cpu_report refusal;

	if (from_ptx) {
		take_report(&refusal);
		result = load_image(&module, ptx);
	}
	wire_put_number(reply, (uintptr_t)module);
	wire_put_number(reply, from_ptx);
	return result;
}

static CUresult call_unload(struct wire *request, struct wire *reply)
{
	(void)reply;
	return DRIVER(cuModuleUnload, wire_get_handle(request));
}

static CUresult call_function(struct wire *request, struct wire *reply)
{
	CUmodule module = wire_get_handle(request);
	CUfunction function = NULL;
	CUresult result = DRIVER(cuModuleGetFunction, &function, module, wire_get_text(request));

	wire_put_number(reply, (uintptr_t)function);
	return result;
}

static CUresult call_global(struct wire *request, struct wire *reply)
{
	CUmodule module = wire_get_handle(request);
	CUdeviceptr address = 0;
	CUresult result =
		DRIVER(cuModuleGetGlobal_v2, &address, NULL, module, wire_get_text(request));

	wire_put_number(reply, address);
	return result;
}

static CUresult call_allocate(struct wire *request, struct wire *reply)
{
	CUdeviceptr address = 0;
	CUresult result = DRIVER(cuMemAlloc_v2, &address, wire_get_number(request));

	wire_put_number(reply, address);
	return result;
}

static CUresult call_free(struct wire *request, struct wire *reply)
{
	(void)reply;
	return DRIVER(cuMemFree_v2, wire_get_number(request));
}

static CUresult call_write(struct wire *request, struct wire *reply)
{
	CUdeviceptr address = wire_get_number(request);
	struct span bytes = wire_get_span(request);

	(void)reply;
	return DRIVER(cuMemcpyHtoD_v2, address, bytes.data, bytes.size);
}

static CUresult call_read(struct wire *request, struct wire *reply)
{
	CUdeviceptr address = wire_get_number(request);
	size_t size = wire_get_number(request);
	char *room = wire_put_room(reply, size);

	return room ? DRIVER(cuMemcpyDtoH_v2, room, address, size) : CUDA_ERROR_OUT_OF_MEMORY;
}

static CUresult call_step(struct wire *request, struct wire *reply)
{
	CUresult result = step_queue(request);

	(void)reply;
	return result ? result : DRIVER(cuCtxSynchronize);
}

/* A driver that will not say gives 0, which fails nothing. */
static CUresult call_occupancy(struct wire *request, struct wire *reply)
{
	CUfunction function = wire_get_handle(request);
	uint64_t threads = wire_get_number(request), warps = (threads + WARP_SIZE - 1) / WARP_SIZE;
	size_t shared = wire_get_number(request);
	int blocks = 0, room = driver_attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);

	/* The limit is that of the function's last launch, which may have needed less. */
	if (shared)
		DRIVER(cuFuncSetAttribute, function,
		       CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)shared);
	DRIVER(cuOccupancyMaxActiveBlocksPerMultiprocessor, &blocks, function, (int)threads,
	       shared);
	wire_put_number(reply,
			room > 0 ? (uint64_t)blocks * warps * WARP_SIZE * 1000000 / (uint64_t)room
				 : 0);
	return CUDA_SUCCESS;
}

/* Asking for them after CALL_OPEN is also what keeps them from ending a launch. */
static void put_hazards(struct wire *reply)
{
	static struct cpu_hazards hazards;
	size_t size = 0;

	if (driver.cpu_hazards && !driver.cpu_hazards(&hazards))
		size = offsetof(struct cpu_hazards, items) + hazards.count * sizeof *hazards.items;
	wire_put_span(reply, (struct span){ (char *)&hazards, size });
}

static CUresult call_coverage(struct wire *request, struct wire *reply)
{
	const struct cpu_basic_block *blocks = NULL;
	const void *function = wire_get_handle(request);
	size_t count = driver.cpu_coverage ? driver.cpu_coverage(function, &blocks) : 0;

	wire_put_span(reply,
		      (struct span){ count ? (const char *)blocks : "", count * sizeof *blocks });
	return CUDA_SUCCESS;
}

static void put_words(struct wire *reply, CUresult result)
{
	const char *name = NULL, *words = NULL;
	char text[512] = "";

	if (result && !load_trouble) {
		DRIVER(cuGetErrorName, result, &name);
		DRIVER(cuGetErrorString, result, &words);
		if (name && words)
			snprintf(text, sizeof text, "%s (%s)", words, name);
		else
			snprintf(text, sizeof text, "CUDA error %d", (int)result);
	}
	wire_put_text(reply, load_trouble ? load_trouble : text);
}

void executor_answer(struct wire *request, struct wire *reply)
{
	static CUresult (*const calls[CALL_COUNT])(struct wire *, struct wire *) = {
		[CALL_OPEN] = call_open,           [CALL_LOAD] = call_load,
		[CALL_UNLOAD] = call_unload,       [CALL_FUNCTION] = call_function,
		[CALL_GLOBAL] = call_global,       [CALL_ALLOCATE] = call_allocate,
		[CALL_FREE] = call_free,           [CALL_WRITE] = call_write,
		[CALL_READ] = call_read,           [CALL_STEP] = call_step,
		[CALL_OCCUPANCY] = call_occupancy, [CALL_TIME] = timer_call,
		[CALL_SEED] = seeding_fill,        [CALL_CHECK_SEED] = seeding_check,
		[CALL_COVERAGE] = call_coverage,
	};
	uint64_t call = wire_get_number(request);
	struct cpu_report report;

	if (call >= CALL_COUNT)
		abort();
	CUresult result = calls[call](request, reply);

	wire_put_number(reply, result);
	put_words(reply, result);
	take_report(&report);
	wire_put_span(reply,
		      (struct span){ (char *)&report, driver.cpu_report ? sizeof report : 0 });
	put_hazards(reply);
}
