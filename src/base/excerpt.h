/* excerpt.h - a few lines that show where two texts differ. */
#ifndef KREPLAY_BASE_EXCERPT_H
#define KREPLAY_BASE_EXCERPT_H

#include "base/strbuf.h"

/* Adds the first few differences as "- old" and "+ new" lines, with line numbers. Returns the line
 * of `after` where the first one is, or 0 if the texts are equal. */
unsigned excerpt_differences(struct span before, struct span after, struct strbuf *out);

/* Adds the first `count` lines that are not blank. */
void excerpt_start(struct span text, size_t count, struct strbuf *out);

#endif
