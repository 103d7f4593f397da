/* fault_line.h - the line of a kernel's source at which it faults on the CPU device. */
#ifndef KREPLAY_COMPARE_RUN_FAULT_LINE_H
#define KREPLAY_COMPARE_RUN_FAULT_LINE_H

#include "compare/run/run_pair.h"

/* Adds the line, where one is found, to *message, in the broken attempt's arena. Returns false if
 * the compiler or the device gave out. */
bool fault_line_add(struct run_pair *run, const char **message, struct error *error);

#endif
