/* settings.h - the options of `kreplay capture`. */
#ifndef KREPLAY_RECORDER_SETTINGS_H
#define KREPLAY_RECORDER_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

struct record_settings {
	bool replace, append, twice, no_execute, partial;
	uint64_t max_input;    /* KiB */
	uint64_t max_contents; /* MiB */
	uint64_t cpu_devices;
	const char *root, *variant, *part; /* each may be NULL */
};

#endif
