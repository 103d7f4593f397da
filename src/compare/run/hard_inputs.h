/* hard_inputs.h - tries a changed schedule, whose ordinary results agree, on harder inputs. */
#ifndef KREPLAY_COMPARE_RUN_HARD_INPUTS_H
#define KREPLAY_COMPARE_RUN_HARD_INPUTS_H

#include "compare/run/run_pair.h"

/* Needs the ordinary results on the device, and releases them. Sets the run's `hard`, and stops at
 * the first family that differs, with RUN_PAIR_EDGE. Returns false if the device gave out. */
bool hard_inputs_try(struct run_pair *run, struct error *error);

#endif
