/* outputs.h - what the buffers of two schedules that have run say of each other. */
#ifndef KREPLAY_COMPARE_RUN_OUTPUTS_H
#define KREPLAY_COMPARE_RUN_OUTPUTS_H

#include "compare/run/run_pair.h"

/* Sets the attempt's end, message and op. Where results differ it runs the schedules again: to see
 * whether base agrees with itself, and to find the first launch that differs. */
void outputs_compare(struct run_pair *run);

#endif
