#include "binary/elf.h"

#include "base/text.h"

/* Relocatable cubins give such sections types of NVIDIA's own rather than SHT_NOBITS. */
static bool takes_no_room(const struct elf_section *section)
{
	return section->header.sh_type == SHT_NOBITS || strstr(section->name, ".nv.shared") ||
	       text_starts(section->name, ".nv.local") || text_ends(section->name, ".nv.global");
}

static bool read_sections(struct elf *elf, struct span image, struct arena *arena,
			  struct error *error)
{
	struct elf_section names;

	elf->section_count = elf->header.e_shnum;
	if (elf->header.e_shentsize != sizeof(Elf64_Shdr) ||
	    !elf_section_at(image, elf->header.e_shstrndx, &names))
		return error_set(error, "its section table is damaged or cut off");
	elf->sections = ARENA_NEW(arena, struct elf_section, elf->section_count);
	for (size_t i = 0; i < elf->section_count; i++) {
		struct elf_section *section = &elf->sections[i];

		elf_section_at(image, i, section);
		if (section->name && takes_no_room(section))
			section->bytes = span_of("");
		if (!section->name || !section->bytes.data)
			return error_set(error, "its section %zu is damaged or cut off", i);
	}
	return true;
}

static bool read_symbols(struct elf *elf, struct span image, const struct elf_section *table,
			 struct arena *arena, struct error *error)
{
	elf->symbol_count = table->bytes.size / sizeof(Elf64_Sym);
	elf->symbols = ARENA_NEW(arena, struct elf_symbol, elf->symbol_count);
	for (size_t i = 0; i < elf->symbol_count; i++)
		if (!elf_symbol_at(image, table, i, &elf->symbols[i]) || !elf->symbols[i].name)
			return error_set(error, "its symbol %zu is damaged", i);
	return true;
}

bool elf_read(struct elf *elf, struct span image, struct arena *arena, struct error *error)
{
	*elf = (struct elf){ .header = elf_header(image) };
	if (image.size < sizeof elf->header || !span_starts(image, ELFMAG))
		return error_set(error, "it is not an ELF file, or is cut off");
	if (elf->header.e_ident[EI_CLASS] != ELFCLASS64 || elf->header.e_machine != EM_CUDA)
		return error_set(error, "it is an ELF file, but not 64-bit CUDA code");
	if (!read_sections(elf, image, arena, error))
		return false;
	for (size_t i = 0; i < elf->section_count; i++)
		if (elf->sections[i].header.sh_type == SHT_SYMTAB)
			return read_symbols(elf, image, &elf->sections[i], arena, error);
	return error_set(error, "it has no symbol table");
}

bool elf_relocation_at(const struct elf_section *table, size_t index, Elf64_Rela *row)
{
	size_t size = table->header.sh_type == SHT_RELA ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);

	*row = (Elf64_Rela){ 0 };
	if (index >= table->bytes.size / size)
		return false;
	memcpy(row, table->bytes.data + index * size, size);
	return true;
}
