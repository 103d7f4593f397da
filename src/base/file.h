/* file.h - files and folders. Every error names the path and the cause. */
#ifndef KREPLAY_BASE_FILE_H
#define KREPLAY_BASE_FILE_H

#include <limits.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/strbuf.h"

/* Of a folder or an archive, at any depth. */
enum { MOST_ENTRIES = 500000 };

bool file_is_regular(const char *path);
bool file_is_folder(const char *path);

/* Appends the whole file to *out. */
bool file_read(const char *path, struct strbuf *out, struct error *error);
/* The same, but a file of more than so many MiB is an error. */
bool file_read_at_most(const char *path, unsigned mib, struct strbuf *out, struct error *error);
/* The same into the arena, with a NUL after it; absent on failure. Text is as text_decode() leaves
 * it. */
struct span file_load(struct arena *arena, const char *path, unsigned mib, struct error *error);
struct span file_load_text(struct arena *arena, const char *path, unsigned mib,
			   struct error *error);
#define FILE_ANY_MIB UINT_MAX
/* Makes the folders above it. A regular file appears whole or not at all. */
bool file_write(const char *path, struct span data, struct error *error);
/* Whether it is the name under which file_write() starts a file, which only SIGKILL leaves. */
bool file_is_draft(const char *name);
/* To a regular file, all of the data or none. */
bool file_append(const char *path, struct span data, struct error *error);
bool file_copy(const char *from, const char *to, struct error *error);
/* Sets errno on failure. */
bool file_write_all(int fd, const void *data, size_t size);

bool folder_create(const char *path, struct error *error);
/* What the folder itself holds, hidden or not, in the arena and in no order. */
bool folder_names(struct arena *arena, const char *path, struct strings *names);
/* Adds the files below `root`, as sorted paths relative to it. Hidden files and folders are left
 * out, as GitHub leaves them out of artifacts. A link is followed, but only to what is
 * listed anyway: any other is an error, since it could bring a secret into a report. */
bool folder_list(const char *root, struct arena *arena, struct strings *paths, struct error *error);
/* The same, and also what libtool builds into .libs. A build links to its sources and to the
 * system's files, so links can be passed over. Those that lead to something that is not listed are
 * added to `unfollowed`, in the arena, unless it is NULL. */
bool folder_list_build(const char *root, bool skips_links, struct arena *arena,
		       struct strings *paths, struct strings *unfollowed, struct error *error);
/* That rule for links, on one file that exists. */
bool folder_check_holds(const char *root, const char *path, struct error *error);
/* Removes a tree without following links. Safe in a signal handler, and needs one descriptor. */
void folder_remove(const char *root);

char *path_join(struct arena *arena, const char *folder, const char *name);
/* Without "." steps, and with ".." only where a relative path starts. Links are not looked at. */
char *path_normalise(struct arena *arena, const char *path);
/* The same, or NULL if it is absolute or climbs out. */
char *path_confine(struct arena *arena, const char *path);
/* What stands before the last slash; "." if there is none. */
char *path_parent(struct arena *arena, const char *path);
const char *path_name(const char *path);

#endif
