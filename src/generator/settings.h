/* settings.h - how the project's generator is run. */
#ifndef KREPLAY_GENERATOR_SETTINGS_H
#define KREPLAY_GENERATOR_SETTINGS_H

struct generator_settings {
	const char *command; /* for /bin/sh; NULL if there is no generator */
	double timeout;      /* seconds for one input */
	double max_changed;  /* percent of all inputs */
};

#endif
