/* arguments.h - a launch's arguments against what its compiled kernel declares. */
#ifndef KREPLAY_COMPILE_ARGUMENTS_H
#define KREPLAY_COMPILE_ARGUMENTS_H

#include "compile/builder.h"

/* Checks the launches whose kernels have been built; a misfit is bad input. */
bool arguments_check(const struct builder *builder, const struct schedule *schedule,
		     struct error *error);

/* Whether the launch would pass that check if its kernel had this entry. */
bool arguments_fit(const struct op *op, const struct entry *entry);

/* What the op may do through one of its pointers: as recorded, else as the PTX proves if the
 * kernel has been built, else anything. 0 is nothing at all. */
enum access arguments_access(const struct builder *builder, const struct op *op,
			     const struct reference *ref);

#endif
