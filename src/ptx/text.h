/* text.h - what can be told from the text of PTX without running it. */
#ifndef KREPLAY_PTX_TEXT_H
#define KREPLAY_PTX_TEXT_H

#include "cuda/entry.h"

/* Gives each entry its parameters' types and proven accesses, adding entries that are missing. */
void ptx_read_entries(struct span ptx, struct arena *arena, struct entries *entries);

/* A digest that ignores comments, spacing, debug directives, and the name `masked` (or none). */
struct digest ptx_digest(struct span ptx, const char *masked);

#endif
