/* lazy_source.h - sources that were left in their file, since most are never looked at again. */
#ifndef KREPLAY_CAPTURE_LAZY_SOURCE_H
#define KREPLAY_CAPTURE_LAZY_SOURCE_H

#include "capture/capture.h"

/* A .jsonl file, and the arena that takes what is fetched from it. */
struct lazy_source {
	const char *path, *shown_as;
	struct arena *arena;
};

/* Gives a source to each kernel that the capture lists or launches. Fails if a file has changed
 * since it was loaded. */
bool lazy_source_fetch_all(const struct capture *capture, struct error *error);

#endif
