/* line_table.h - the instructions of a PTX module, each with the source lines that it came from. */
#ifndef KREPLAY_PTX_LINE_TABLE_H
#define KREPLAY_PTX_LINE_TABLE_H

#include "base/arena.h"

struct ptx_place {
	const char *file; /* as the compiler was given it */
	unsigned line;
	const struct ptx_place *caller; /* that it was inlined into, or NULL */
};

struct ptx_row {
	uint32_t ptx_line;
	uint64_t key;                  /* equal for instructions of the same mnemonic */
	const struct ptx_place *place; /* NULL if it has none */
};

struct ptx_rows {
	struct ptx_row *items;
	size_t count, capacity;
};

/* In the order of the text, and in `arena`. */
struct ptx_rows ptx_line_table(struct span ptx, struct arena *arena);

#endif
