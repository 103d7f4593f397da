/* instance.h - one schedule set up on a device, with buffers and modules of its own.
 *
 * When a function here returns false, device_failure() says why.
 */
#ifndef KREPLAY_LAUNCH_INSTANCE_H
#define KREPLAY_LAUNCH_INSTANCE_H

#include "base/map.h"
#include "compile/builder.h"
#include "launch/coverage.h"
#include "launch/device.h"
#include "launch/seed.h"

/* Buffers move in pieces of at most this many bytes, so their size costs kreplay no memory. */
enum { PIECE_SIZE = 1 << 20 };

struct instance_hazard {
	size_t op;
	struct cpu_hazard found;
};

struct instance {
	/* Set by the caller, with all else zero: */
	struct device *device;
	const struct builder *builder; /* has an entry for every kernel of the schedule */
	const struct schedule *schedule;
	const struct seed *seeds; /* one for each buffer */
	bool outliers;
	uint32_t tolerated; /* a bit for each kind of hazard that does not fail its op */
	uint64_t dither;    /* if not 0, the seed by which kernels with PTX round at random */
	void (*rewrite)(struct span ptx, struct strbuf *out); /* or else how their PTX is changed */
	struct coverage *const
		*coverage; /* NULL, or for each op: NULL, or where to note what ran */

	struct launch_cost *costs;           /* one for each op */
	const struct op *failed;             /* NULL if none did, or setting up did */
	uint64_t *addresses, *allocations;   /* for each buffer; the second 0 if it is a module's */
	uint64_t *functions;                 /* for each op that has run */
	bool may_hold_maps;                  /* tensor maps may lie in its buffers */
	VEC(struct instance_hazard) hazards; /* of the ops that have run */
	bool hazards_are_cut;
	struct arena arena;
	struct map modules; /* build's key -> handle */
	VEC(uint64_t) loaded;
};

/* Allocates and fills the buffers. */
bool instance_set_up(struct instance *instance);
bool instance_step(struct instance *instance, size_t op);
/* Takes every step. */
bool instance_finish(struct instance *instance);
/* Both: sets up, and takes every step. */
bool instance_run(struct instance *instance);
/* A tensor map holds an address that no other instance has, so it reads as what was there before.
 */
bool instance_read(const struct instance *instance, size_t buffer, uint64_t offset, void *bytes,
		   size_t size);

/* How many bytes from `offset` on are sure to hold their seeded values still. Much quicker than
 * reading them, and 0 for inputs that are not seeded. */
uint64_t instance_untouched(const struct instance *instance, size_t buffer, uint64_t offset);
/* Whether some grid was too large for the CPU device to run whole. */
bool instance_was_sampled(const struct instance *instance);

/* Another of the same schedule and inputs, not yet set up. */
struct instance instance_like(const struct instance *instance);
/* Keeps the caller's fields, so it can be set up again. Call it before restarting the device. */
void instance_release(struct instance *instance);

#endif
