/* changed_lines.h - the lines of head's source, and of its headers, that base lacks. */
#ifndef KREPLAY_COMPARE_CODE_CHANGED_LINES_H
#define KREPLAY_COMPARE_CODE_CHANGED_LINES_H

#include "capture/capture.h"

struct changed_line {
	const char *file; /* a header, or the file behind PTX; NULL for the kernel's own source */
	unsigned line;
	struct span text;
};

struct changed_lines {
	struct changed_line *items;
	size_t count, capacity;
};

/* Where both sides have `lines`, those stand for the source. The list lives in `arena`. */
struct changed_lines changed_lines_of(const struct kernel *const sides[SIDES], struct arena *arena);

#endif
