/* includes.h - #include lines, and the headers outside a capture that they name.
 *
 * Such a header is never compiled or shown, since a pull request chooses the path. Only its digest
 * is kept. An artifact cannot hold the header, so it holds the digests in OUTSIDE_HEADERS_FILE:
 *
 *     {"../include/common.cuh": "<sha256>"}
 */
#ifndef KREPLAY_CAPTURE_INCLUDES_H
#define KREPLAY_CAPTURE_INCLUDES_H

#include "base/map.h"
#include "capture/capture.h"

#define OUTSIDE_HEADERS_FILE "kreplay-includes.json"

struct directive {
	struct span name; /* absent if a macro gives it */
	bool quoted;
	bool only_asks; /* __has_include */
};

/* Takes the next #include off *rest, whatever #if says. `rest` ends in a NUL. */
bool directive_take(struct span *rest, struct directive *directive);

struct outside {
	struct capture *capture;
	const char *root; /* NULL if what lies around the capture has nothing to do with it */
	const struct strings *search_path;
	struct map listed; /* the caller releases it */
};

/* Lists the headers that `file` records. From then on none is looked for on disk. */
bool outside_load(struct outside *outside, const char *file, struct error *error);
/* For a directive of `includer` that names no file of the capture: lists the header and all that it
 * includes, or else that it is missing. */
bool outside_follow(struct outside *outside, const char *includer, struct directive directive,
		    struct error *error);

/* The text of OUTSIDE_HEADERS_FILE. Absent if no header was found on disk. */
struct span outside_record(const struct capture *capture, struct arena *arena);

#endif
