/* fault_line.h - the lines of a kernel's source at which it faults on the CPU device. */
#ifndef KREPLAY_COMPARE_RUN_FAULT_LINE_H
#define KREPLAY_COMPARE_RUN_FAULT_LINE_H

#include "base/diff.h"
#include "compare/run/run_pair.h"
#include "ptx/line_table.h"

/* A copy, in `arena`, that is compiled with debug lines. */
const struct kernel *kernel_with_lines(const struct kernel *kernel, struct arena *arena);

/* For aligning the instructions of two builds, of which one has debug lines. */
struct diff_side fault_line_keys(struct ptx_rows rows, struct arena *arena);

/* Adds the line, where one is found, to *message, in the broken attempt's arena, and sets
 * run->place. Returns false if the compiler or the device gave out. */
bool fault_line_add(struct run_pair *run, const char **message, struct error *error);

/* Those of an instance that is still set up, with their places if their kernels have debug lines.
 */
struct run_hazards fault_line_hazards(const struct instance *instance, struct arena *arena);
/* Gives places to the others, by running the side's first `op_count` launches again. */
bool fault_line_place(struct run_pair *run, enum side side, size_t op_count,
		      struct run_hazards *hazards, struct error *error);
/* ", at source line 3: ...; the write is at source line 2: ...", or "" if it has no place. */
const char *fault_line_words(const struct run_hazard *hazard, struct arena *arena);

/* Where a place in a kernel lies in the repository; no file if that is not known. */
struct origin fault_line_origin(const struct kernel *kernel, const struct source_place *place);

#endif
