/* generator.h - regenerates a capture by asking the project's generator for each recorded input.
 *
 * A process holds one input at a time, so a crash or hang is charged to exactly that input.
 */
#ifndef KREPLAY_GENERATOR_GENERATOR_H
#define KREPLAY_GENERATOR_GENERATOR_H

#include "generator/draft.h"
#include "generator/settings.h"

struct generator_tally {
	size_t unchanged, changed, broken, left; /* distinct inputs */
	const char *stopped;                     /* why some are left; in the draft's arena */
};

/* Fills in the draft. What the generator does wrong is a result; a command that cannot be run at
 * all is an error. `jobs` is the most processes at once, or 0 for one per usable core. */
bool generator_run(struct draft *draft, const struct generator_settings *settings, uint64_t jobs,
		   struct generator_tally *tally, struct error *error);

#endif
