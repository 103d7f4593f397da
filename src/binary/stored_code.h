/* stored_code.h - device code as a baseline artifact holds it, without the files around it. */
#ifndef KREPLAY_BINARY_STORED_CODE_H
#define KREPLAY_BINARY_STORED_CODE_H

#include "binary/device_code.h"
#include "capture/build_outputs.h"

/* Writes both files into `folder`. The index also lists the capture's files that were not read. */
bool stored_code_write(const struct capture *capture, const char *folder, struct error *error);

/* `members` is what STORED_MODULES_FILE held. Adds to `code`, and to the capture's inventory. */
bool stored_code_read_index(const char *path, const struct device_code *members,
			    struct device_code *code, struct capture *capture, struct error *error);

#endif
