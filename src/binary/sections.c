/* An .nv.info section is a run of records: u8 format, u8 kind, then a u16 that is the value or, in
 * format 4, the size of the value that follows.
 */
#include "binary/sections.h"

enum { RECORD_HEAD = 4, FORMAT_SIZED = 4, OTHER_IS_ENTRY = 0x10 };

static bool copy_element(struct span table, size_t index, void *element, size_t size)
{
	if (index >= table.size / size)
		return false;
	memcpy(element, table.data + index * size, size);
	return true;
}

Elf64_Ehdr elf_header(struct span elf)
{
	Elf64_Ehdr header = { 0 };

	copy_element(elf, 0, &header, sizeof header);
	return header;
}

unsigned elf_arch(const Elf64_Ehdr *header)
{
	return header->e_flags >> (header->e_ident[EI_ABIVERSION] >= 8 ? 8 : 0) & 0xff;
}

static bool section_header(struct span elf, size_t index, Elf64_Shdr *section)
{
	Elf64_Ehdr header = elf_header(elf);

	return copy_element(span_slice(elf, header.e_shoff, header.e_shnum * sizeof *section),
			    index, section, sizeof *section);
}

static const char *string_at(struct span elf, size_t table, size_t offset)
{
	Elf64_Shdr header;

	if (!section_header(elf, table, &header))
		return NULL;
	struct span strings = span_slice(elf, header.sh_offset, header.sh_size);

	return offset < strings.size && memchr(strings.data + offset, '\0', strings.size - offset)
		       ? strings.data + offset
		       : NULL;
}

bool elf_section_at(struct span elf, size_t index, struct elf_section *section)
{
	if (!section_header(elf, index, &section->header))
		return false;
	section->name = string_at(elf, elf_header(elf).e_shstrndx, section->header.sh_name);
	section->bytes = span_slice(elf, section->header.sh_offset, section->header.sh_size);
	return true;
}

bool elf_symbol_at(struct span elf, const struct elf_section *table, size_t index,
		   struct elf_symbol *symbol)
{
	if (!copy_element(table->bytes, index, &symbol->header, sizeof symbol->header))
		return false;
	symbol->name = string_at(elf, table->header.sh_link, symbol->header.st_name);
	return true;
}

struct elf_section elf_section_named(struct span elf, const char *prefix, const char *suffix)
{
	size_t size = strlen(prefix);
	struct elf_section section;

	for (size_t i = 0; elf_section_at(elf, i, &section); i++)
		if (section.name && strncmp(section.name, prefix, size) == 0 &&
		    strcmp(section.name + size, suffix) == 0)
			return section;
	return (struct elf_section){ 0 };
}

bool elf_symbol_is_entry(const struct elf_symbol *symbol)
{
	return ELF64_ST_TYPE(symbol->header.st_info) == STT_FUNC &&
	       symbol->header.st_other & OTHER_IS_ENTRY;
}

bool attribute_take(struct span *rest, struct attribute *attribute)
{
	if (rest->size < RECORD_HEAD)
		return false;
	bool sized = span_number_at(*rest, 0, 1) == FORMAT_SIZED;
	size_t stated = sized ? span_number_at(*rest, 2, 2) : 0, left = rest->size - RECORD_HEAD;
	size_t size = stated < left ? stated : left;

	attribute->kind = span_number_at(*rest, 1, 1);
	attribute->value = sized ? span_slice(*rest, RECORD_HEAD, size) : span_slice(*rest, 2, 2);
	*rest = span_from(*rest, RECORD_HEAD + size);
	return true;
}

uint32_t attribute_word(const struct attribute *attribute, size_t index)
{
	return span_number_at(attribute->value, index * sizeof(uint32_t), sizeof(uint32_t));
}

bool attribute_as_param(const struct attribute *attribute, struct attribute_param *param)
{
	uint32_t place = attribute_word(attribute, 1), size = attribute_word(attribute, 2);

	*param = (struct attribute_param){ .ordinal = place & 0xffff,
					   .offset = place >> 16,
					   .size = attribute->kind == ATTRIBUTE_PARAM
							   ? size >> 18
							   : size & 0xffff };
	return attribute->kind == ATTRIBUTE_PARAM || attribute->kind == ATTRIBUTE_LARGE_PARAM;
}
