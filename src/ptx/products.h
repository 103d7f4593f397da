/* products.h - which addresses one entry multiplies out in 64 bits, and another in 32. */
#ifndef KREPLAY_PTX_PRODUCTS_H
#define KREPLAY_PTX_PRODUCTS_H

#include <stdint.h>

#include "base/span.h"

struct narrowing {
	bool found;
	unsigned argument; /* from 1: head's first that such an address starts from; 0 if unknown */
};

/* Takes base's entry and head's, each from its name on. */
struct narrowing products_find_narrowing(const struct span entries[2]);

#endif
