/* built_listing.h - what `kreplay show` prints of a capture's build outputs. */
#ifndef KREPLAY_REPORT_BUILT_LISTING_H
#define KREPLAY_REPORT_BUILT_LISTING_H

#include <stdio.h>

#include "binary/device_code.h"

/* A line for each kernel, the largest first, and then the totals. */
void built_listing_all(FILE *stream, const struct device_code *code);
/* A line for each build of the kernels that have this name or symbol. Returns whether any has. */
bool built_listing_kernel(FILE *stream, const struct device_code *code, const char *wanted);

#endif
