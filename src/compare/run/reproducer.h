/* reproducer.h - writes a folder under --keep that reproduces each finding. */
#ifndef KREPLAY_COMPARE_RUN_REPRODUCER_H
#define KREPLAY_COMPARE_RUN_REPRODUCER_H

#include "compare/pairs/pairs.h"

bool reproducers_write(struct comparison *comparison, const struct pairs *pairs,
		       const struct builder *builder);

#endif
