/* relaid.h - a buffer that head lays out in another way, in a schedule whose results agree. */
#ifndef KREPLAY_FINDING_RELAID_H
#define KREPLAY_FINDING_RELAID_H

#include <stdbool.h>

struct relaid_buffer {
	const char *schedule, *buffer;
	bool is_upload; /* each side ran from its own; else it is scratch, and was not compared */
};

#endif
