/* inventory.h - the files of a capture that are neither records nor benchmarks, and the headers
 * outside it. A comparison uses it to say what it did not read. */
#ifndef KREPLAY_CAPTURE_INVENTORY_H
#define KREPLAY_CAPTURE_INVENTORY_H

#include "base/arena.h"
#include "base/error.h"
#include "base/hash.h"

enum file_role {
	FILE_READ,    /* a loose kernel, or a header of one */
	FILE_OTHER,   /* nothing suggests that it holds a kernel */
	FILE_HEADER,  /* the same, and no kernel's source includes it */
	FILE_SOURCE,  /* it holds kernels as text, or such a file includes it */
	FILE_BINARY,  /* a build output or an archive */
	FILE_OUTSIDE, /* a header outside the capture, of which the digest is known */
	FILE_MISSING, /* the words of an #include that was not found */
};

struct listed_file {
	const char *path; /* from the top of the capture */
	enum file_role role;
	struct digest digest; /* zeros if it is missing */
	const char *on_disk;  /* or NULL: where it can be opened */
};

struct inventory {
	struct listed_file *items;
	size_t count, capacity;
};

/* Whether the path ends in one of `endings`, which has a blank after each but the last. Letter
 * case is ignored. */
bool path_has_ending(const char *path, const char *endings);
bool path_is_header(const char *path);
/* Of C, C++ or CUDA; a header is one too. */
bool path_is_c_source(const char *path);
/* What CMake writes while it tests the compilers. */
bool path_is_compiler_test(const char *path);

/* Fills in the role and digest of a file that is on disk, as far as the file alone shows them. */
bool listed_file_inspect(struct listed_file *file, struct error *error);

#endif
