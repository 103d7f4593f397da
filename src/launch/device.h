/* device.h - an executor process with a GPU or the CPU device open.
 *
 * A call that fails may have spoiled the context, so it ends the process: every address and handle
 * is void, and further calls fail alike until device_restart().
 */
#ifndef KREPLAY_LAUNCH_DEVICE_H
#define KREPLAY_LAUNCH_DEVICE_H

#include "base/seed_pattern.h"
#include "capture/capture.h"
#include "compile/settings.h"
#include "cuda/cpu_device.h"
#include "cuda/cpu_hazards.h"

struct device;

enum failure_kind {
	FAILURE_NONE,
	FAILURE_LIMIT,  /* this device cannot run it, which says nothing of the kernel */
	FAILURE_UNDONE, /* --time-budget ran out */
	FAILURE_FAULT,  /* from here on, the kernel is to blame */
	FAILURE_TIMEOUT,
	FAILURE_MEMORY,
	FAILURE_CRASH,
};

struct failure {
	enum failure_kind kind;
	char message[1280];
	unsigned source_line; /* 0 if unknown */
	bool aborted;         /* by the kernel's own assertion or trap; only the CPU device tells */
};

/* What launches cost; only the CPU device counts. */
struct launch_cost {
	uint64_t counts[CPU_COUNT_KINDS];
	double gpu_seconds; /* on a GPU instead: how long the host waited */
	bool sampled;       /* some blocks were not run, so buffers hold no whole result */
};

struct device_facts {
	bool is_gpu;
	const char *name;   /* for a GPU, with its architecture and driver */
	unsigned arch;      /* 80 for sm_80 */
	unsigned gpu_count; /* that the driver offers */
	bool recompiled;    /* some cubin did not fit the GPU, so its driver compiled the PTX */
};

struct copy {
	uint64_t to, from, size;
};

struct seeded_range {
	uint64_t address, offset, end; /* of a buffer, and within it */
	struct seed_pattern pattern;
};

/* A whole schedule, as set up on the device. */
struct timed_run {
	const struct schedule *schedule;
	const uint64_t *functions, *addresses; /* one for each op; one for each buffer */
	const struct copy *restores;           /* made first, and not timed */
	size_t restore_count;
};

/* Takes the device that the settings choose. A GPU whose driver is broken is an error, never a
 * reason to use the CPU device. The settings must outlive it. */
struct device *device_open(const struct replay_settings *settings, struct error *error);
/* Another of the GPUs that CUDA_VISIBLE_DEVICES leaves. */
struct device *device_open_gpu(const struct replay_settings *settings, unsigned ordinal,
			       struct error *error);
/* A CPU device that ends a launch after so many steps, and that looks for no races. */
struct device *device_open_probe(const struct replay_settings *settings, uint64_t steps,
				 struct error *error);
/* Does nothing unless a call has failed, or once the time budget is spent. */
bool device_restart(struct device *device, struct error *error);
/* Accepts NULL. */
void device_close(struct device *device);

/* Whether the machine shows a GPU, without asking any driver. */
bool device_gpu_is_present(void);
const struct device_facts *device_facts(const struct device *device);
/* How often something else has killed its process. That says nothing of a kernel unless it happens
 * again, so work during which this rose deserves a second try. */
unsigned device_kill_count(const struct device *device);
/* Why the first failed call did. */
const struct failure *device_failure(const struct device *device);
/* Those of the last call, which they did not fail. Only the CPU device finds any. */
const struct cpu_hazards *device_hazards(const struct device *device);
/* Makes the device fail as if the hazard had ended its launch. Returns false. */
bool device_fail_for(struct device *device, const struct cpu_hazard *hazard);
/* Makes the device fail, for what the caller found. Returns false. */
bool device_fail(struct device *device, enum failure_kind kind, const char *format, ...)
	PRINTF_LIKE(3);

bool device_load(struct device *device, struct span cubin, struct span ptx, uint64_t *module);
bool device_unload(struct device *device, uint64_t module);
bool device_function(struct device *device, uint64_t module, const char *symbol,
		     uint64_t *function);
bool device_global(struct device *device, uint64_t module, const char *symbol, uint64_t *address);
bool device_allocate(struct device *device, uint64_t size, uint64_t *address);
bool device_free(struct device *device, uint64_t address);
bool device_write(struct device *device, uint64_t address, struct span bytes);
bool device_read(struct device *device, uint64_t address, void *bytes, size_t size);
/* Fills the range with the pattern; finds an offset up to which it still holds that. */
bool device_seed(struct device *device, const struct seeded_range *range);
bool device_check_seed(struct device *device, const struct seeded_range *range, uint64_t *offset);
bool device_copy(struct device *device, struct copy copy);
/* Runs one op to its end. `addresses` has one for each buffer of its schedule. */
bool device_step(struct device *device, const struct op *op, uint64_t function,
		 const uint64_t *addresses, struct launch_cost *cost);
bool device_occupancy(struct device *device, const struct op *op, uint64_t function,
		      double *occupancy);
/* One run from a flushed L2 cache; gives the seconds of each op. Only a GPU's mean anything. */
bool device_time(struct device *device, const struct timed_run *run, double *seconds);

#endif
