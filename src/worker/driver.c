#include "worker/driver.h"

#include <dlfcn.h>

struct driver driver;

/* Stands in for any call: in the C calling conventions the caller clears up the arguments. */
static CUresult not_supported(void)
{
	return CUDA_ERROR_NOT_SUPPORTED;
}

static void *find_call(void *library, const char *name)
{
	void *call = dlsym(library, name);

	return call ? call : (void *)not_supported;
}

void driver_bind(void *library)
{
#define DRIVER_BIND(name, parameters) driver.name = find_call(library, #name);
	CUDA_CALLS(DRIVER_BIND)
	FURTHER_CALLS(DRIVER_BIND)
	driver.cpu_report = dlsym(library, CPU_REPORT_SYMBOL);
}

int driver_attribute(CUdevice_attribute attribute)
{
	int value = 0;

	return driver.cuDeviceGetAttribute(&value, attribute, driver.device) ? 0 : value;
}

void *wire_get_handle(struct wire *request)
{
	return (void *)(uintptr_t)wire_get_number(request); /* NOLINT(performance-no-int-to-ptr) */
}
