/* remainder.h - the device code of a build for which no kernel answers. */
#ifndef KREPLAY_COMPARE_BUILDS_REMAINDER_H
#define KREPLAY_COMPARE_BUILDS_REMAINDER_H

#include "binary/device_code.h"
#include "finding/outcome.h"

/* Variables that no kernel names. The host may still hand one its address. */
void variables_compare(const struct device_code *const sides[SIDES], const struct strings *ignore,
		       struct outcome *outcome);

/* Code that has only its bytes to go by. It is usually made from the sources of the kernels that
 * were read, so once those have changed, a warning names it in the place of further findings. */
void opaque_compare(const struct device_code *const sides[SIDES], const struct strings *ignore,
		    bool kernels_changed, struct outcome *outcome);

#endif
