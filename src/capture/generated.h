/* generated.h - the parts of a generator's reply that are written as in a capture. */
#ifndef KREPLAY_CAPTURE_GENERATED_H
#define KREPLAY_CAPTURE_GENERATED_H

#include "base/json.h"
#include "capture/capture.h"

/* Reads the fields of a kernel record into a new kernel of `owner`. It has the input of `recorded`
 * and, unless the reply gives others, its name, language, arch and origin, all of them borrowed.
 * NULL if the reply is not valid. */
const struct kernel *generated_read_kernel(struct capture *owner, const cJSON *reply,
					   const struct kernel *recorded, struct error *error);

/* Sets the grid, block, cluster and shared bytes of an op that is all zeros. */
bool generated_read_sizes(const cJSON *launch, struct op *op, struct error *error);

#endif
