/* find.h - the files that a list of paths and globs names. */
#ifndef KREPLAY_BENCHMARK_FIND_H
#define KREPLAY_BENCHMARK_FIND_H

#include "base/alloc.h"
#include "base/arena.h"

/* Each list holds a path or glob a line; a line that names nothing as a whole is split at blanks
 * and commas. `**` is any depth of folders, a folder is the files below it, and "!glob" takes files
 * out again. Adds each file once, in the arena. A path or glob that matches nothing is an error. */
bool files_find(const struct strings *lists, struct arena *arena, struct strings *files,
		struct error *error);

bool files_are_one(const char *a, const char *b);

#endif
