/* build_outputs.h - which files of a capture a build made. binary/device_code.h reads them. */
#ifndef KREPLAY_CAPTURE_BUILD_OUTPUTS_H
#define KREPLAY_CAPTURE_BUILD_OUTPUTS_H

#include "capture/inventory.h"

/* What a baseline artifact holds in their place; see binary/stored_code.c. */
#define STORED_INDEX_FILE "kreplay-device-code.json"
#define STORED_MODULES_FILE "kreplay-device-code.fatbin"

struct capture;
struct packed_file;

struct build_output {
	/* With FILE_READ it has no digest, since its device code is to be read. With another role
	 * it is compared by its digest. A wheel's files have their paths inside the wheel. */
	struct listed_file file;
	const char *shown_as;
	struct packed_file *packed; /* NULL unless it is still in its wheel */
};

struct build_outputs {
	struct build_output *items;
	size_t count, capacity;
};

/* By its first bytes, or for a wheel its name. */
bool build_output_recognises(const char *on_disk);
/* Whether a build system made the folder, so that its sources are not for kreplay to compile. */
bool folder_is_build(const char *root, struct arena *arena);

/* Adds a file to the capture's build outputs, or for a wheel what it holds. A file that is not
 * recognised is added if it may hold kernels; *added says whether it was. */
bool build_outputs_add(struct capture *capture, const char *path, const char *on_disk,
		       const char *shown_as, bool *added, struct error *error);

#endif
