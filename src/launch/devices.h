/* devices.h - every device that a run may use: one executor per visible GPU, or the CPU device. */
#ifndef KREPLAY_LAUNCH_DEVICES_H
#define KREPLAY_LAUNCH_DEVICES_H

#include "compile/builder.h"
#include "launch/device.h"

/* All zeros: not open. */
struct devices {
	const struct replay_settings *settings;
	VEC(struct device *)
	open; /* the first at once, the others when there is work for them */
};

bool devices_open(struct devices *devices, const struct replay_settings *settings,
		  struct error *error);
void devices_close(struct devices *devices);

struct device_jobs {
	size_t count;
	void *context;
	/* Gets a device that works, and may leave it failed. Returning false ends all jobs. */
	bool (*run)(void *context, size_t job, struct device *device, struct error *error);
	/* Optional: a builder to run meanwhile, and whether it has built enough for a job. */
	struct builder *builder;
	bool (*is_ready)(void *context, size_t job);
};

/* Starts the jobs in order, each on the next free device. */
bool devices_run(struct devices *devices, const struct device_jobs *jobs, struct error *error);

#endif
