#include "replay/elf.h"

#include "base/text.h"

static bool slice(struct span image, uint64_t offset, uint64_t size, struct span *out)
{
	if (offset > image.size || size > image.size - offset)
		return false;
	*out = (struct span){ image.data + offset, size };
	return true;
}

static const char *string_at(const struct elf *elf, size_t table, size_t offset)
{
	if (table >= elf->section_count)
		return NULL;
	struct span strings = elf->sections[table].bytes;

	return offset < strings.size && memchr(strings.data + offset, '\0', strings.size - offset)
		       ? strings.data + offset
		       : NULL;
}

/* Relocatable cubins give such sections types of NVIDIA's own rather than SHT_NOBITS. */
static bool takes_no_room(const struct elf_section *section)
{
	return section->header.sh_type == SHT_NOBITS || strstr(section->name, ".nv.shared") ||
	       text_starts(section->name, ".nv.local") || text_ends(section->name, ".nv.global");
}

static bool read_sections(struct elf *elf, struct span image, struct arena *arena,
			  struct error *error)
{
	size_t names = elf->header.e_shstrndx;
	struct span table;

	elf->section_count = elf->header.e_shnum;
	if (elf->header.e_shentsize != sizeof(Elf64_Shdr) || names >= elf->section_count ||
	    !slice(image, elf->header.e_shoff, elf->section_count * sizeof(Elf64_Shdr), &table))
		return error_set(error, "its section table is damaged or cut off");
	elf->sections = ARENA_NEW(arena, struct elf_section, elf->section_count);
	for (size_t i = 0; i < elf->section_count; i++) {
		struct elf_section *section = &elf->sections[i];

		memcpy(&section->header, table.data + i * sizeof(Elf64_Shdr), sizeof(Elf64_Shdr));
		slice(image, section->header.sh_offset, section->header.sh_size, &section->bytes);
	}
	for (size_t i = 0; i < elf->section_count; i++) {
		struct elf_section *section = &elf->sections[i];

		section->name = string_at(elf, names, section->header.sh_name);
		if (section->name && takes_no_room(section))
			section->bytes = span_of("");
		if (!section->name || !section->bytes.data)
			return error_set(error, "its section %zu is damaged or cut off", i);
	}
	return true;
}

static bool read_symbols(struct elf *elf, const struct elf_section *table, struct arena *arena,
			 struct error *error)
{
	elf->symbol_count = table->bytes.size / sizeof(Elf64_Sym);
	elf->symbols = ARENA_NEW(arena, struct elf_symbol, elf->symbol_count);
	for (size_t i = 0; i < elf->symbol_count; i++) {
		struct elf_symbol *symbol = &elf->symbols[i];

		memcpy(&symbol->header, table->bytes.data + i * sizeof(Elf64_Sym),
		       sizeof(Elf64_Sym));
		symbol->name = string_at(elf, table->header.sh_link, symbol->header.st_name);
		if (!symbol->name)
			return error_set(error, "its symbol %zu is damaged", i);
	}
	return true;
}

bool elf_read(struct elf *elf, struct span image, struct arena *arena, struct error *error)
{
	*elf = (struct elf){ 0 };
	if (image.size < sizeof elf->header || !span_starts(image, ELFMAG))
		return error_set(error, "it is not an ELF file, or is cut off");
	memcpy(&elf->header, image.data, sizeof elf->header);
	if (elf->header.e_ident[EI_CLASS] != ELFCLASS64 || elf->header.e_machine != EM_CUDA)
		return error_set(error, "it is an ELF file, but not 64-bit CUDA code");
	if (!read_sections(elf, image, arena, error))
		return false;
	for (size_t i = 0; i < elf->section_count; i++)
		if (elf->sections[i].header.sh_type == SHT_SYMTAB)
			return read_symbols(elf, &elf->sections[i], arena, error);
	return error_set(error, "it has no symbol table");
}
