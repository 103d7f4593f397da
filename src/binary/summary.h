/* summary.h - what is kept of a cubin's functions and variables once it has been read. */
#ifndef KREPLAY_BINARY_SUMMARY_H
#define KREPLAY_BINARY_SUMMARY_H

#include "base/hash.h"
#include "base/map.h"
#include "binary/sass.h"
#include "cuda/entry.h"

enum variable_space { SPACE_CONSTANT, SPACE_GLOBAL, SPACE_ZEROED };

struct cubin_variable {
	const char *name; /* stable; see symbol_name.h */
	bool made_up;     /* by the compiler, as for a string, so that the name means nothing */
	bool exported;
	bool reached; /* by a kernel of its cubin */
	enum variable_space space;
	uint64_t offset, size;
	struct digest digest;   /* of its value and of all that it points to, but not of its name */
	struct strings externs; /* the undefined symbols among those */
	const struct cubin_variable *namesake; /* the next of that name, from another source file */
};

struct cubin_variables {
	struct cubin_variable *items;
	size_t count;
	struct map by_name; /* to the first of its namesakes */
};

/* The part of bank 3 that a function may read through addresses which cannot be tied to one
 * variable. It is empty if there are none. */
struct constant_window {
	uint32_t start, end;
	bool pinned; /* its code may hold such an address in a form that was not recognised */
};

static inline bool window_holds(struct constant_window window,
				const struct cubin_variable *variable)
{
	return variable->space == SPACE_CONSTANT && variable->offset < window.end &&
	       variable->offset + variable->size > window.start;
}

/* Of a function together with all that it calls. */
struct code_summary {
	struct digest nameless; /* the fingerprint, less the variables' names and the window */
	/* Quick hashes, which only choose the words for a change. */
	uint64_t instructions, dataflow, attributes;
	uint32_t counts[CLASS_COUNT];
	unsigned arch;        /* 80 for sm_80 */
	uint32_t block_limit; /* the threads that its launch bounds allow or require; or 0 */
	bool exported;
	VEC(const struct cubin_variable *) variables; /* in the order in which they are reached */
	struct strings externs;
	struct constant_window window;
	const struct cubin_variables *module;
};

#endif
