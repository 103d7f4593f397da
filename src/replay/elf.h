/* elf.h - the tables of a cubin, checked against its size. */
#ifndef KREPLAY_REPLAY_ELF_H
#define KREPLAY_REPLAY_ELF_H

#include <elf.h>

#include "base/arena.h"
#include "base/span.h"

struct elf_section {
	Elf64_Shdr header;
	const char *name;
	struct span bytes; /* empty if it takes no room in the file */
};

struct elf_symbol {
	Elf64_Sym header;
	const char *name;
};

struct elf {
	Elf64_Ehdr header;
	struct elf_section *sections;
	size_t section_count;
	struct elf_symbol *symbols;
	size_t symbol_count;
};

/* Names and bytes point into `image`; the tables live in `arena`. */
bool elf_read(struct elf *elf, struct span image, struct arena *arena, struct error *error);

#endif
