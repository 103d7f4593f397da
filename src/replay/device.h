/* device.h - an executor process with a GPU or the CPU device open.
 *
 * A call that fails may have spoiled the context, so it ends the process: every address and handle
 * is void, and further calls fail alike until device_restart().
 */
#ifndef KREPLAY_REPLAY_DEVICE_H
#define KREPLAY_REPLAY_DEVICE_H

#include "capture/capture.h"
#include "driver/cpu_device.h"
#include "replay/settings.h"

struct device;

enum failure_kind {
	FAILURE_NONE,
	FAILURE_LIMIT, /* this device cannot run it, which says nothing of the kernel */
	FAILURE_FAULT,
	FAILURE_TIMEOUT,
	FAILURE_CRASH,
};

struct failure {
	enum failure_kind kind;
	char message[1280];
	unsigned source_line; /* 0 if unknown */
};

/* What launches cost; only the CPU device counts. */
struct launch_cost {
	uint64_t counts[CPU_COUNT_KINDS];
	bool sampled; /* some blocks were not run, so buffers hold no whole result */
};

/* Takes the device that the settings choose. A GPU whose driver is broken is an error, never a
 * reason to use the CPU device. The settings must outlive it. */
struct device *device_open(const struct replay_settings *settings, struct error *error);
/* Does nothing unless a call has failed. */
bool device_restart(struct device *device, struct error *error);
/* Accepts NULL. */
void device_close(struct device *device);

/* Whether the machine shows a GPU, without asking any driver. */
bool device_gpu_is_present(void);
bool device_is_gpu(const struct device *device);
const char *device_name(const struct device *device);
/* Why the first failed call did. */
const struct failure *device_failure(const struct device *device);

bool device_load(struct device *device, struct span cubin, struct span ptx, uint64_t *module);
bool device_unload(struct device *device, uint64_t module);
bool device_function(struct device *device, uint64_t module, const char *symbol,
		     uint64_t *function);
bool device_global(struct device *device, uint64_t module, const char *symbol, uint64_t *address);
bool device_allocate(struct device *device, uint64_t size, uint64_t *address);
bool device_free(struct device *device, uint64_t address);
bool device_write(struct device *device, uint64_t address, struct span bytes);
bool device_read(struct device *device, uint64_t address, void *bytes, size_t size);
bool device_copy(struct device *device, uint64_t to, uint64_t from, uint64_t size);
/* Waits for the end. `addresses` has one for each buffer of the op's schedule. */
bool device_launch(struct device *device, uint64_t function, const struct op *op,
		   const uint64_t *addresses, struct launch_cost *cost);

#endif
