/* code_module.h - one cubin of a build output, or the PTX of one source file. Only what is known of
 * its entries stays in memory. */
#ifndef KREPLAY_BINARY_CODE_MODULE_H
#define KREPLAY_BINARY_CODE_MODULE_H

#include "binary/build_output.h"
#include "cuda/entry.h"

struct packed_file;
struct surveys;

struct code_module {
	/* Where it is stored: */
	enum code_form form;
	const char *on_disk;
	struct packed_file *packed; /* NULL unless that file was left in its wheel */
	uint64_t offset, stored_size;
	uint64_t hash; /* a quick one, of those bytes */

	bool is_ptx;      /* its entries have fingerprints, and no code */
	bool relocatable; /* a device link is still to come */
	bool has_lines;   /* it was built with -lineinfo */
	unsigned arch_number;
	char arch[24]; /* "sm_90a", "compute_80" */
	uint64_t size; /* unpacked */
	struct entries entries;
};

/* Fills in all but where it is stored. It may run on any thread. */
bool module_read(struct code_module *module, struct span stored, struct arena *arena,
		 struct surveys *surveys, struct error *error);

/* Both read the module again, and fail if its file has changed. The first gives it as it is stored,
 * and the second as a cubin or PTX. The caller frees the data. */
bool module_load_stored(const struct code_module *module, struct span *stored, struct error *error);
bool module_load_image(const struct code_module *module, struct span *image, struct error *error);

#endif
