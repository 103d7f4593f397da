/* executor.c - the one door to the CUDA driver, whether NVIDIA's or the CPU device. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "driver/cpu_device.h"
#include "driver/cuda_api.h"
#include "worker/protocol.h"
#include "worker/roles.h"

#define DRIVER_CALLS(ROW)                                                                          \
	ROW(cuInit)                                                                                \
	ROW(cuDriverGetVersion) ROW(cuGetErrorName) ROW(cuGetErrorString) ROW(cuDeviceGetCount)    \
		ROW(cuDeviceGet) ROW(cuDeviceGetName) ROW(cuDevicePrimaryCtxRetain)                \
			ROW(cuCtxSetCurrent) ROW(cuCtxSynchronize) ROW(cuModuleLoadData)           \
				ROW(cuModuleUnload) ROW(cuModuleGetFunction) ROW(cuModuleGetGlobal_v2)                       \
					ROW(cuFuncSetAttribute) ROW(cuMemAlloc_v2)                 \
						ROW(cuMemFree_v2) ROW(cuMemcpyHtoD_v2)             \
							ROW(cuMemcpyDtoH_v2) ROW(cuMemcpyDtoD_v2)  \
								ROW(cuLaunchKernel)

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration */
#define DRIVER_FIELD(name) name##_fn *name;
static struct {
	DRIVER_CALLS(DRIVER_FIELD)
	cpu_report_fn *cpu_report;
	const char *load_trouble;
} driver;

/* Handles cross the wire as numbers; kreplay only hands back what it was given. */
static void *get_handle(struct wire *request)
{
	return (void *)(uintptr_t)wire_get_number(request); /* NOLINT(performance-no-int-to-ptr) */
}

static enum open_status load_driver(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);

#define DRIVER_FIND(name) &&(driver.name = dlsym(library, #name))
	if (library DRIVER_CALLS(DRIVER_FIND)) {
		driver.cpu_report = dlsym(library, CPU_REPORT_SYMBOL);
		return OPEN_OK;
	}
	driver.load_trouble = dlerror();
	/* The loader names the file that it could not find, which may be one that libcuda needs. */
	bool absent = !library && span_starts(span_of(driver.load_trouble), path) &&
		      strstr(driver.load_trouble, "No such file");

	return absent ? OPEN_NO_LIBRARY : OPEN_BROKEN;
}

static CUresult open_device(char *name, int name_size)
{
	CUcontext context = NULL;
	CUdevice device = 0;
	int count = 0;
	CUresult result = driver.cuInit(0);

	result = result ? result : driver.cuDeviceGetCount(&count);
	result = result || count ? result : CUDA_ERROR_NO_DEVICE;
	result = result ? result : driver.cuDeviceGet(&device, 0);
	result = result ? result : driver.cuDeviceGetName(name, name_size, device);
	result = result ? result : driver.cuDevicePrimaryCtxRetain(&context, device);
	return result ? result : driver.cuCtxSetCurrent(context);
}

static CUresult call_open(struct wire *request, struct wire *reply)
{
	enum open_status status = load_driver(wire_get_text(request));
	char name[256] = "";
	int version = 0;
	CUresult result = status ? CUDA_ERROR_NOT_INITIALIZED : open_device(name, sizeof name - 1);

	if (!status && result)
		status = result == CUDA_ERROR_NO_DEVICE || result == CUDA_ERROR_STUB_LIBRARY
				 ? OPEN_NO_DEVICE
				 : OPEN_BROKEN;
	if (!status)
		driver.cuDriverGetVersion(&version);
	wire_put_number(reply, status);
	wire_put_text(reply, name);
	wire_put_number(reply, (uint64_t)version);
	return result;
}

/* Drivers read a cubin's tables in place, so it must be aligned. */
static CUresult load_image(CUmodule *module, struct span image)
{
	void *aligned = malloc(image.size + 1);

	if (!aligned)
		return CUDA_ERROR_OUT_OF_MEMORY;
	memcpy(aligned, image.data, image.size + 1);
	CUresult result = driver.cuModuleLoadData(module, aligned);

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
	struct cpu_report refusal;

	if (result && ptx.size) {
		take_report(&refusal);
		result = load_image(&module, ptx);
	}
	wire_put_number(reply, (uintptr_t)module);
	return result;
}

static CUresult call_unload(struct wire *request, struct wire *reply)
{
	(void)reply;
	return driver.cuModuleUnload(get_handle(request));
}

static CUresult call_function(struct wire *request, struct wire *reply)
{
	CUmodule module = get_handle(request);
	CUfunction function = NULL;
	CUresult result = driver.cuModuleGetFunction(&function, module, wire_get_text(request));

	wire_put_number(reply, (uintptr_t)function);
	return result;
}

static CUresult call_global(struct wire *request, struct wire *reply)
{
	CUmodule module = get_handle(request);
	CUdeviceptr address = 0;
	CUresult result = driver.cuModuleGetGlobal_v2(&address, NULL, module, wire_get_text(request));

	wire_put_number(reply, address);
	return result;
}

static CUresult call_allocate(struct wire *request, struct wire *reply)
{
	CUdeviceptr address = 0;
	CUresult result = driver.cuMemAlloc_v2(&address, wire_get_number(request));

	wire_put_number(reply, address);
	return result;
}

static CUresult call_free(struct wire *request, struct wire *reply)
{
	(void)reply;
	return driver.cuMemFree_v2(wire_get_number(request));
}

static CUresult call_write(struct wire *request, struct wire *reply)
{
	CUdeviceptr address = wire_get_number(request);
	struct span bytes = wire_get_span(request);

	(void)reply;
	return driver.cuMemcpyHtoD_v2(address, bytes.data, bytes.size);
}

static CUresult call_read(struct wire *request, struct wire *reply)
{
	CUdeviceptr address = wire_get_number(request);
	size_t size = wire_get_number(request);
	char *room = wire_put_room(reply, size);

	return room ? driver.cuMemcpyDtoH_v2(room, address, size) : CUDA_ERROR_OUT_OF_MEMORY;
}

static CUresult call_copy(struct wire *request, struct wire *reply)
{
	CUdeviceptr to = wire_get_number(request), from = wire_get_number(request);

	(void)reply;
	return driver.cuMemcpyDtoD_v2(to, from, wire_get_number(request));
}

static CUresult call_launch(struct wire *request, struct wire *reply)
{
	CUfunction function = get_handle(request);
	unsigned sizes[7]; /* grid, block, dynamic shared bytes */

	(void)reply;
	for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
		sizes[i] = (unsigned)wire_get_number(request);
	size_t count = wire_get_number(request);
	void **args = calloc(count + 1, sizeof(void *));

	if (!args)
		return CUDA_ERROR_OUT_OF_MEMORY;
	for (size_t i = 0; i < count; i++)
		args[i] = (void *)wire_get_span(request).data;
	/* Past 48 KB a kernel must opt in. If it may not, the launch says so. */
	if (sizes[6])
		driver.cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
					  (int)sizes[6]);
	CUresult result = driver.cuLaunchKernel(function, sizes[0], sizes[1], sizes[2], sizes[3],
						sizes[4], sizes[5], sizes[6], NULL, args, NULL);

	free((void *)args);
	return result ? result : driver.cuCtxSynchronize();
}

static void put_words(struct wire *reply, CUresult result)
{
	const char *name = NULL, *words = NULL;
	char text[512] = "";

	if (result && !driver.load_trouble) {
		driver.cuGetErrorName(result, &name);
		driver.cuGetErrorString(result, &words);
		if (name && words)
			snprintf(text, sizeof text, "%s (%s)", words, name);
		else
			snprintf(text, sizeof text, "CUDA error %d", (int)result);
	}
	wire_put_text(reply, driver.load_trouble ? driver.load_trouble : text);
}

void executor_answer(struct wire *request, struct wire *reply)
{
	static CUresult (*const calls[CALL_COUNT])(struct wire *, struct wire *) = {
		[CALL_OPEN] = call_open,         [CALL_LOAD] = call_load,
		[CALL_UNLOAD] = call_unload,     [CALL_FUNCTION] = call_function,
		[CALL_ALLOCATE] = call_allocate, [CALL_FREE] = call_free,
		[CALL_WRITE] = call_write,       [CALL_READ] = call_read,
		[CALL_COPY] = call_copy,         [CALL_LAUNCH] = call_launch,
[CALL_GLOBAL] = call_global,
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
}
