/* device_code.h - the device code of a capture's build outputs.
 *
 * A module is one cubin, or the PTX of one source file. Only what is known of its entries stays in
 * memory, and a module that several files hold is read once. All of it lives in the capture's
 * arena.
 */
#ifndef KREPLAY_BINARY_DEVICE_CODE_H
#define KREPLAY_BINARY_DEVICE_CODE_H

#include "binary/build_output.h"
#include "cuda/entry.h"

struct code_module {
	/* Where it is stored: */
	enum code_form form;
	const char *on_disk;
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

struct module_copy {
	const struct code_module *module; /* may be the lender's */
	const char *file;                 /* inside the capture or wheel; "lib.a(unit.o)" */
};

/* Code that is compared by its bytes. */
struct opaque_code {
	const char *file, *what;
	struct digest digest;
};

struct device_code {
	VEC(struct module_copy) modules;
	VEC(struct opaque_code) opaque;
	struct map by_hash;
};

/* Sets capture->device_code if it has build outputs. An error names the file and the offset. */
bool device_code_read(struct capture *capture, struct error *error);

/* Both read the module again, and fail if its file has changed. The first gives it as it is stored,
 * and the second as a cubin or PTX. The caller frees the data. */
bool module_load_stored(const struct code_module *module, struct span *stored, struct error *error);
bool module_load_image(const struct code_module *module, struct span *image, struct error *error);

#endif
