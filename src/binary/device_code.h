/* device_code.h - the device code of a capture's build outputs.
 *
 * A module that several files hold is read once. All of it lives in the capture's
 * arena.
 */
#ifndef KREPLAY_BINARY_DEVICE_CODE_H
#define KREPLAY_BINARY_DEVICE_CODE_H

#include "binary/code_module.h"
#include "binary/sass_survey.h"

struct module_copy {
	const struct code_module *module; /* may be the sibling's */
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
	struct surveys surveys;
};

/* Sets capture->device_code if it has build outputs. An error names the file and the offset. */
bool device_code_read(struct capture *capture, struct error *error);

#endif
