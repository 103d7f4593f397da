/* source_line.h - the line of head's source at which a kernel's machine code changed. */
#ifndef KREPLAY_BINARY_SOURCE_LINE_H
#define KREPLAY_BINARY_SOURCE_LINE_H

#include "base/arena.h"
#include "capture/origin.h"

struct source_lines;

/* Base's cubin, which may be absent, and head's; both are borrowed. NULL unless head was built with
 * -lineinfo. It lives in `arena`, as do the names of files that it gives. */
struct source_lines *source_lines_open(const struct span cubins[2], struct arena *arena);

/* The line of the first instruction that base's function lacks, or else the function's first. Code
 * that was inlined from the toolkit's headers counts as the line before it. The file is named as it
 * was to the compiler, and is NULL if nothing is known. `lines` and base's symbol may be NULL. */
struct origin source_lines_find(const struct source_lines *lines, const char *const symbols[2]);

#endif
