/* cleanup.h - the private tempdir and the child processes, none of which outlives kreplay. */
#ifndef KREPLAY_BASE_CLEANUP_H
#define KREPLAY_BASE_CLEANUP_H

#include <sys/types.h>

#include "base/arena.h"
#include "base/signals.h"

/* From here on, exit and every fatal signal kill the watched children and remove the tempdir. */
void cleanup_install(void);

/* A new, empty folder in the tempdir, which is made under $TMPDIR on first use; an absolute path.
 * NULL on failure. */
char *tempdir_make(struct arena *arena, const char *label, struct error *error);

/* A new folder in `parent`, for files that are of use only together. Until provisional_end() it is
 * removed like the tempdir. There is one at a time. NULL on failure. */
char *provisional_make(struct arena *arena, const char *parent, const char *prefix,
		       struct error *error);
/* Does nothing if there is none. */
void provisional_end(bool keep);

/* Hold signals between starting a child and watching it, and between reaping and forgetting it.
 * A watched child that leads a process group is killed with its group. */
void cleanup_watch_child(pid_t child);
void cleanup_forget_child(pid_t child);

#endif
