/* wiring.h - a schedule as a graph of ops and buffers, in which ids and order play no part. */
#ifndef KREPLAY_COMPARE_GRAPH_WIRING_H
#define KREPLAY_COMPARE_GRAPH_WIRING_H

#include "capture/capture.h"

/* Indexes of ops, rising. */
struct op_list {
	size_t *items;
	size_t count;
	size_t first; /* for the user to skip those that it is done with */
};

/* Ops with equal colours sit alike in their schedules. Colours are hints, never proof. */
struct wiring {
	struct op_list *uses; /* per buffer */
	uint64_t *near;       /* per op: its sizes, scalars and buffers' types */
	uint64_t *deep; /* per op: that and its kernel, and the same of all that it is wired to */
};

/* One list per buffer. */
struct op_list *wiring_uses(const struct schedule *schedule, struct arena *arena);

/* Colours both sides together, so that a kernel which changed does not recolour its neighbours. */
void wiring_colour(const struct schedule *const sides[SIDES], struct arena *arena,
		   struct wiring wirings[SIDES]);

/* Equal for ops of equal source, whatever their entries' names. */
uint64_t op_source_key(const struct op *op);
/* Equal for ops of one kind whose arguments have the same forms. */
uint64_t op_signature(const struct op *op);
/* Equal for ops of equal sizes, scalars and offsets. */
uint64_t op_shape(const struct op *op);

#endif
