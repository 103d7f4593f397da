/* elf.h - the tables of a cubin, checked against its size. */
#ifndef KREPLAY_BINARY_ELF_H
#define KREPLAY_BINARY_ELF_H

#include "base/arena.h"
#include "binary/sections.h"

/* Every name and every section's bytes are there; those that take no room in the file are empty. */
struct elf {
	Elf64_Ehdr header;
	struct elf_section *sections;
	size_t section_count;
	struct elf_symbol *symbols;
	size_t symbol_count;
};

/* Names and bytes point into `image`; the tables live in `arena`. */
bool elf_read(struct elf *elf, struct span image, struct arena *arena, struct error *error);
/* Returns false past the end of the table. A row of a table without addends gets 0. */
bool elf_relocation_at(const struct elf_section *table, size_t index, Elf64_Rela *row);

#endif
