/* device_link.h - what device.c, which keeps the process, shares with device_calls.c. */
#ifndef KREPLAY_LAUNCH_DEVICE_LINK_H
#define KREPLAY_LAUNCH_DEVICE_LINK_H

#include "base/wire.h"
#include "compile/worker_process.h"
#include "launch/device.h"
#include "worker/protocol.h"

/* For all but launches: starting a driver, or compiling PTX for the card, can be slow. */
#define CALL_SECONDS 120.0

struct device {
	const struct replay_settings *settings;
	struct arena arena;
	struct worker_setup setup;
	const char *library;
	unsigned ordinal;
	uint64_t probe_steps; /* 0 unless it is a probe */
	struct device_facts facts;
	struct worker_process child;
	enum call call;
	struct wire request, reply;
	struct cpu_report report;   /* of the last call */
	struct cpu_hazards hazards; /* likewise */
	struct failure failure;
	unsigned kill_count;
};

/* A call is: begin, put its fields, exchange, get its fields, end. */
struct wire *device_begin(struct device *device, enum call call);
bool device_exchange(struct device *device, double seconds);
bool device_end(struct device *device);

#endif
