#include "worker/driver.h"

#include <dlfcn.h>

struct driver driver;

void driver_bind(void *library)
{
	driver_import(dlsym, library);
	driver.cpu_report = dlsym(library, CPU_REPORT_SYMBOL);
	driver.cpu_host = dlsym(library, CPU_HOST_SYMBOL);
	driver.cpu_hazards = dlsym(library, CPU_HAZARDS_SYMBOL);
	driver.cpu_coverage = dlsym(library, CPU_COVERAGE_SYMBOL);
}

int driver_attribute(CUdevice_attribute attribute)
{
	int value = 0;

	return DRIVER(cuDeviceGetAttribute, &value, attribute, driver.device) ? 0 : value;
}

void *wire_get_handle(struct wire *request)
{
	return (void *)(uintptr_t)wire_get_number(request); /* NOLINT(performance-no-int-to-ptr) */
}
