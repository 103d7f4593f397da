/* settings.h - how kernels are compiled and launched. */
#ifndef KREPLAY_COMPILE_SETTINGS_H
#define KREPLAY_COMPILE_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

enum device_choice { DEVICE_AUTO, DEVICE_GPU, DEVICE_CPU };

struct replay_settings {
	const char *arch;          /* for kernels that name none */
	const char *nvrtc;         /* where to look for it; NULL searches the machine */
	const char *nvrtc_options; /* the user's own, whose -I folders compilers may read */
	uint64_t jobs;             /* 0: one per usable core */
	double compile_timeout;    /* seconds */
	uint64_t compile_memory;   /* MiB */
	const char *cache;         /* a folder, or NULL */
	uint64_t cache_size;       /* MiB */
	enum device_choice device;
	double launch_timeout; /* seconds */
	double timing_budget;  /* seconds of sampling for one schedule */
	double search_timeout; /* the compile timeout of a tuning search's candidates */
};

#endif
