/* templates.h - kernel templates of which a library's cubin holds nothing. */
#ifndef KREPLAY_COMPARE_CODE_TEMPLATES_H
#define KREPLAY_COMPARE_CODE_TEMPLATES_H

#include "compile/build.h"

/* Whether both are loose .cu files, and differ in more than comments and spacing. */
bool loose_tokens_differ(const struct kernel *const sides[SIDES]);

/* For a loose file whose edit went beyond comments and spacing: the name of a __global__ template
 * in it or its headers that has no instance, so that equal machine code proves nothing about it.
 * Empty if there is none. */
struct span templates_unseen(const struct build *const builds[SIDES],
			     const struct kernel *const sides[SIDES]);

#endif
