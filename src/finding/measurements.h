/* measurements.h - what a run measured, whether or not it gave a finding. Strings may hold foreign
 * text; times are seconds, and NAN where there is none. */
#ifndef KREPLAY_FINDING_MEASUREMENTS_H
#define KREPLAY_FINDING_MEASUREMENTS_H

#include "base/alloc.h"
#include "base/span.h"
#include "cuda/resources.h"
#include "finding/names.h"

/* One side of a launch, or of a whole schedule, on a GPU. */
struct timed_side {
	double seconds;
	double uncertainty; /* half the 95% interval, as a share of the time */
	double occupancy;   /* 0 if unknown */
	size_t samples;
};

struct timing_row {
	const char *schedule;
	size_t launch;          /* of head, from 1; 0 for the whole schedule */
	const char *name;       /* the kernel's; NULL for the whole schedule */
	enum row_status status; /* none if it was not judged */
	struct timed_side base, head;
};

/* One entry of a capture that `kreplay replay` profiled. */
struct profile_row {
	const char *name, *id;
	double compile_seconds;            /* of its whole program */
	const struct resources *resources; /* may be NULL */
	size_t launches;
	double seconds;        /* on a GPU, over all its launches */
	uint64_t instructions; /* on the CPU device, likewise */
};

struct candidate_row {
	const char *name;
	enum reason reason;  /* none if it survived */
	const char *message; /* why it failed, or why it was not checked; or NULL */
	bool newly_fails;
	double score; /* lower is better; NAN if it was not ranked */
};

/* Head's side of a tuning search that was run. */
struct search_row {
	const char *name;
	enum ranking ranked_by;
	const char *base_winner, *head_winner;  /* each may be NULL */
	const struct candidate_row *candidates; /* survivors first, the best leading */
	size_t candidate_count;
};

struct measurements {
	VEC(struct timing_row) timings;
	VEC(struct profile_row) profile;
	VEC(struct search_row) searches;
};

#endif
