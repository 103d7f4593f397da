/* titles.h - names a group's cause in plain words, from its findings' fields. */
#ifndef KREPLAY_REPORT_TITLES_H
#define KREPLAY_REPORT_TITLES_H

#include "base/arena.h"

struct group;

/* Sets the group's `what`, `where`, `title`, `remark` and `cause`. Its other members must be
 * complete. */
void titles_write(struct group *group, struct arena *arena);

#endif
