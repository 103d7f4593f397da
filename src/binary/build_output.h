/* build_output.h - finds the device code in one file that a build made: an ELF executable, library
 * or object, a static library, a fat binary, a cubin or a file of PTX. */
#ifndef KREPLAY_BINARY_BUILD_OUTPUT_H
#define KREPLAY_BINARY_BUILD_OUTPUT_H

#include "base/arena.h"
#include "base/span.h"

enum code_form {
	CODE_MEMBER, /* of a fat binary, with its header */
	CODE_CUBIN,
	CODE_PTX,
	CODE_OPAQUE, /* it can be compared only by its bytes */
};

struct code_range {
	enum code_form form;
	struct span bytes;  /* inside the file */
	const char *what;   /* of opaque code, in words: "LTO IR" */
	const char *object; /* the member of a static library that holds it; or NULL */
	bool in_host_data;  /* it was recognised in an array, and so may be something else */
};

struct code_ranges {
	struct code_range *items;
	size_t count, capacity;
};

/* Adds to `ranges`, which grows in `arena`. An error gives the offset of the damage. */
bool build_output_split(struct span file, struct arena *arena, struct code_ranges *ranges,
			struct error *error);

#endif
