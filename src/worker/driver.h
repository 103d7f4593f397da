/* driver.h - the CUDA driver as the executor has loaded it, whether NVIDIA's or the CPU device. */
#ifndef KREPLAY_WORKER_DRIVER_H
#define KREPLAY_WORKER_DRIVER_H

#include "base/wire.h"
#include "cuda/call.h"
#include "cuda/cpu_device.h"
#include "cuda/cpu_hazards.h"

extern struct driver {
	cpu_report_fn *cpu_report;     /* NULL for a GPU's driver */
	cpu_hazards_fn *cpu_hazards;   /* likewise */
	cpu_host_fn *cpu_host;         /* likewise */
	cpu_coverage_fn *cpu_coverage; /* likewise */
	CUdevice device;
} driver;

void driver_bind(void *library);
/* Of the open device; 0 if it does not say. */
int driver_attribute(CUdevice_attribute attribute);

/* Handles cross the wire as numbers; kreplay only hands back what it was given. */
void *wire_get_handle(struct wire *request);

/* steps.c: takes one step off the request, and queues it without waiting. */
CUresult step_queue(struct wire *request);

/* tensor_maps.c: takes a tensor's address and a struct tensor_map, and writes the encoded map. */
CUresult tensor_map_encode(struct wire *request, void *out);

/* seeding.c */
CUresult seeding_fill(struct wire *request, struct wire *reply);
CUresult seeding_check(struct wire *request, struct wire *reply);

/* timer.c */
CUresult timer_call(struct wire *request, struct wire *reply);

#endif
