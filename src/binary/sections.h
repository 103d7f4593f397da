/* sections.h - a cubin's sections, symbols and attributes, read in place.
 *
 * A cubin is 64-bit ELF. Nothing here allocates, or reads outside the span that it is given.
 */
#ifndef KREPLAY_BINARY_SECTIONS_H
#define KREPLAY_BINARY_SECTIONS_H

#include <elf.h>

#include "base/span.h"

struct elf_section {
	Elf64_Shdr header;
	const char *name;  /* NULL if it is damaged */
	struct span bytes; /* absent if they lie outside the file */
};

struct elf_symbol {
	Elf64_Sym header;
	const char *name; /* NULL if it is damaged */
};

/* All zeros if the file is too short. */
Elf64_Ehdr elf_header(struct span elf);
/* 80 for sm_80. */
unsigned elf_arch(const Elf64_Ehdr *header);

/* Both return false past the end of the table, or of the file. */
bool elf_section_at(struct span elf, size_t index, struct elf_section *section);
bool elf_symbol_at(struct span elf, const struct elf_section *table, size_t index,
		   struct elf_symbol *symbol);

/* The first section whose name is the two joined. Its bytes are absent if there is none. */
struct elf_section elf_section_named(struct span elf, const char *prefix, const char *suffix);
bool elf_symbol_is_entry(const struct elf_symbol *symbol);

enum attribute_kind {
	ATTRIBUTE_MOST_THREADS = 0x05,     /* x, y and z */
	ATTRIBUTE_PARAM_BANK = 0x0a,       /* symbol, offset and size */
	ATTRIBUTE_EXTERNS = 0x0f,          /* symbols */
	ATTRIBUTE_REQUIRED_THREADS = 0x10, /* x, y and z */
	ATTRIBUTE_FRAME_SIZE = 0x11,
	ATTRIBUTE_STACK_SIZE = 0x12,
	ATTRIBUTE_PARAM = 0x17, /* u32, u16 ordinal, u16 offset, u32 with the size from bit 18 */
	ATTRIBUTE_REGISTERS = 0x2f,
	ATTRIBUTE_JUMP_TARGETS = 0x34,
	ATTRIBUTE_API_VERSION = 0x37,
	ATTRIBUTE_LARGE_PARAM = 0x45, /* the same, with the size in the low 16 bits */
	ATTRIBUTE_ANNOTATIONS = 0x55, /* pairs of a kind and an instruction's offset */
};

/* A record of an .nv.info section. */
struct attribute {
	unsigned kind;
	struct span value;
};

struct attribute_param {
	uint32_t ordinal, offset, size;
};

/* Takes the first record off *rest. Returns false when none is left. */
bool attribute_take(struct span *rest, struct attribute *attribute);
/* 0 past the end of the value. */
uint32_t attribute_word(const struct attribute *attribute, size_t index);
/* Returns false if it does not describe a parameter. */
bool attribute_as_param(const struct attribute *attribute, struct attribute_param *param);

#endif
