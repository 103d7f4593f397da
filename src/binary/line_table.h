/* line_table.h - the DWARF table of source lines that -lineinfo adds to a cubin. */
#ifndef KREPLAY_BINARY_LINE_TABLE_H
#define KREPLAY_BINARY_LINE_TABLE_H

#include "binary/elf.h"

/* The code from `offset` up to the next row's. */
struct line_row {
	uint64_t offset;
	const char *file; /* as the compiler was given it */
	unsigned line;
};

struct line_rows {
	struct line_row *items;
	size_t count, capacity;
};

/* Rows for each section, in `arena`. Lines decide nothing, so damage only ends the table early. */
struct line_rows *line_table_read(const struct elf *elf, struct arena *arena);
/* The same for the lines of the PTX that the cubin holds. The rows have no use for a file. */
struct line_rows *line_table_read_ptx(const struct elf *elf, struct arena *arena);

#endif
