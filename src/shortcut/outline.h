/* outline.h - a source that is a preamble and then one kernel, as generators write them.
 *
 * Kernels with the same preamble can follow it in one program, since none of them can declare or
 * define anything that the next would see.
 */
#ifndef KREPLAY_SHORTCUT_OUTLINE_H
#define KREPLAY_SHORTCUT_OUTLINE_H

#include "capture/capture.h"
#include "shortcut/lexer.h"

/* The words of a batch's own start with this. */
#define RESERVED_PREFIX "kreplay_"

/* Parts of the source. */
struct layout {
	struct span preamble, kernel, name;
};

struct outline {
	struct lexemes lexemes; /* reused from one reading to the next; release it after the last */
	size_t start, name, body; /* the kernel's first lexeme, its name, and its '{' */
	struct layout layout;
};

/* Whether the kernel's language, headers and options allow an outline. It does not read the source.
 */
bool outline_is_possible(const struct kernel *kernel);

/* Returns false for a source of any other shape. */
bool outline_read(const struct kernel *kernel, struct outline *outline);

#endif
