/* run_hazard.h - the hazards that the CPU device met in one run of a schedule. */
#ifndef KREPLAY_COMPARE_RUN_RUN_HAZARD_H
#define KREPLAY_COMPARE_RUN_RUN_HAZARD_H

#include "cuda/cpu_hazards.h"

#include <stdbool.h>
#include <stddef.h>

struct source_place {
	const char *file; /* a header, or the file behind PTX; NULL for the kernel's own source */
	unsigned line;    /* 0 if it is unknown */
	unsigned called_from; /* the kernel's own line, if this one was inlined there */
	const char *text;     /* NULL if the capture does not hold it */
	bool is_in_repository;
};

/* How well the best of the other side's hazards answers to it. */
enum hazard_match { MATCH_NONE, MATCH_SIMILAR, MATCH_SAME };

struct run_hazard {
	size_t op;
	struct cpu_hazard found;
	const char *object;            /* names its buffer or shared variable alike on both sides */
	struct source_place places[2]; /* as found.source_lines */
	enum hazard_match match;
};

/* In the order of their launches. */
struct run_hazards {
	struct run_hazard *items;
	size_t count, capacity;
};

#endif
