/* line_edits.h - the edits behind a finished kernel, in the Python or C++ that it was made from. */
#ifndef KREPLAY_COMPARE_CODE_LINE_EDITS_H
#define KREPLAY_COMPARE_CODE_LINE_EDITS_H

#include "capture/capture.h"
#include "compare/code/edits.h"

/* Whether both sides have `lines`, which then explain a change in place of their PTX. */
bool line_edits_apply(const struct kernel *const sides[SIDES]);
/* Adds the edits, with their files and their line numbers there; none if the lines are the same. */
void line_edits_find(const struct kernel *const sides[SIDES], struct arena *arena,
		     struct source_edits *edits);
/* Head's first edited line in the repository, or else the kernel's origin. Base may be NULL. */
struct origin line_edits_origin(const struct kernel *const sides[SIDES], struct arena *arena);
/* Takes the next line off a kernel's `lines`. *place starts as zeros, and is left at that line. */
bool line_edits_take(struct span *rest, struct origin *place, struct span *line,
		     struct arena *arena);
/* The lines alone, without their places and comments. */
const char *line_edits_text(const struct kernel *kernel, struct arena *arena);

#endif
