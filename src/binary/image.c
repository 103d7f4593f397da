#include "binary/image.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "binary/fatbin.h"
#include "binary/sections.h"
#include "ptx/lexer.h"

#define FATBIN_WRAPPER_MAGIC "\xb1\x43\x62\x46"

enum image_kind image_kind(struct span image)
{
	if (span_starts(image, ELFMAG))
		return IMAGE_CUBIN;
	return span_starts(image, FATBIN_MAGIC) ? IMAGE_FATBIN : IMAGE_PTX;
}

/* NVIDIA's tools write both tables last. */
static size_t measure_cubin(struct span elf)
{
	Elf64_Ehdr header = elf_header(elf);
	size_t sections = header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr);
	size_t segments = header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr);

	return sections > segments ? sections : segments;
}

struct span image_measure(const void *image)
{
	if (strncmp(image, FATBIN_WRAPPER_MAGIC, 4) == 0)
		memcpy(&image, (const char *)image + 8, sizeof image);
	struct span endless = { image, PTRDIFF_MAX };

	if (strncmp(image, ELFMAG, 4) == 0)
		return (struct span){ image, measure_cubin(endless) };
	if (strncmp(image, FATBIN_MAGIC, 4) == 0)
		return (struct span){ image, fatbin_size(endless) };
	return span_of(image);
}

unsigned image_arch(struct span image)
{
	if (image_kind(image) == IMAGE_CUBIN) {
		Elf64_Ehdr header = elf_header(image);

		return elf_arch(&header);
	}
	struct span target = ptx_target(image);
	unsigned number = 0;

	for (size_t i = strlen("sm_"); i < target.size && isdigit((unsigned char)target.data[i]);
	     i++)
		number = number * 10 + (unsigned)(target.data[i] - '0');
	return number;
}

static bool next_cubin_entry(struct span elf, size_t *cursor, struct span *name)
{
	struct elf_section table = elf_section_named(elf, ".symtab", "");

	for (struct elf_symbol symbol; elf_symbol_at(elf, &table, (*cursor)++, &symbol);) {
		*name = span_of(symbol.name);
		if (name->size && elf_symbol_is_entry(&symbol))
			return true;
	}
	return false;
}

bool image_next_entry(struct span image, size_t *cursor, struct span *name)
{
	if (image_kind(image) != IMAGE_PTX)
		return image_kind(image) == IMAGE_CUBIN && next_cubin_entry(image, cursor, name);
	struct span rest = span_from(image, *cursor);

	*name = ptx_next_entry(&rest);
	*cursor = image.size - rest.size;
	return name->size;
}

static int cubin_params(struct span elf, const char *entry, struct image_param *params)
{
	struct span info = elf_section_named(elf, ".nv.info.", entry).bytes;
	struct attribute_param param;
	size_t count = 0, seen = 0;

	for (struct attribute attribute; attribute_take(&info, &attribute);) {
		if (!attribute_as_param(&attribute, &param))
			continue;
		if (param.ordinal >= IMAGE_MAX_PARAMS)
			return -1;
		params[param.ordinal] = (struct image_param){ param.offset, param.size };
		count = param.ordinal < count ? count : param.ordinal + 1;
		seen++;
	}
	return info.data && seen == count ? (int)count : -1;
}

int image_params(struct span image, const char *entry, struct image_param *params)
{
	if (image_kind(image) == IMAGE_CUBIN)
		return cubin_params(image, entry, params);
	return ptx_scan_params(ptx_find_entry(image, entry), params, IMAGE_MAX_PARAMS);
}

static struct span symbol_bytes(struct span elf, const char *name)
{
	struct elf_section table = elf_section_named(elf, ".symtab", ""), section;
	struct elf_symbol symbol;

	for (size_t i = 0; elf_symbol_at(elf, &table, i, &symbol); i++)
		if (symbol.name && strcmp(symbol.name, name) == 0 &&
		    elf_section_at(elf, symbol.header.st_shndx, &section) &&
		    symbol.header.st_value <= section.bytes.size &&
		    symbol.header.st_size <= section.bytes.size - symbol.header.st_value)
			return (struct span){ section.bytes.data + symbol.header.st_value,
					      symbol.header.st_size };
	return (struct span){ 0 };
}

/* `host` is the object file in a cuTile cubin. It numbers its kernels' names and functions. */
static struct span host_code_of(struct span host, struct span entry)
{
	char symbol[64];

	for (unsigned i = 0; elf_header(host).e_machine == EM_X86_64; i++) {
		snprintf(symbol, sizeof symbol, "__CUDA_TILEIR_FUNC_NAME_%u", i);
		struct span name = symbol_bytes(host, symbol);

		if (!name.size)
			break;
		snprintf(symbol, sizeof symbol, "__CUDA_TILEIR_FUNC_ON_ARGUMENTS_CHANGE_%u", i);
		if (name.size == entry.size + 1 && memcmp(name.data, entry.data, entry.size) == 0)
			return symbol_bytes(host, symbol);
	}
	return (struct span){ 0 };
}

/* Returns the length of the line, which is left out unless it fits. */
static size_t write_host_code(char *text, size_t room, struct span code)
{
	static const char start[] = ".pragma \"" PTX_HOST_CODE, end[] = "\";\n";
	char *at = text;

	if (!code.size || sizeof start + 2 * code.size + sizeof end > room)
		return 0;
	at = stpcpy(at, start);
	for (size_t i = 0; i < code.size; i++)
		at += snprintf(at, 3, "%02x", (unsigned char)code.data[i]);
	return (size_t)(stpcpy(at, end) - text);
}

/* The section has NULs for newlines, and lacks the .file and .section directives that .loc needs.
 */
static struct span debug_ptx(struct span elf)
{
	struct span lines = elf_section_named(elf, ".nv_debug_ptx_txt", "").bytes;
	struct span host = elf_section_named(elf, ".nv.host", "").bytes, entry = { 0 };
	size_t size = 0, spare = 2 * host.size;
	char *text = lines.size ? calloc(lines.size + spare + 2, 1) : NULL;

	for (size_t at = 0; text && at < lines.size;) {
		struct span line = { lines.data + at, strnlen(lines.data + at, lines.size - at) };
		struct lexer lexer = lexer_start(line, NULL);

		at += line.size + 1;
		if (!line.size || lexer_is(&lexer, ".loc"))
			continue;
		if (entry.size && lexer_is(&lexer, "{")) {
			size_t added =
				write_host_code(text + size, spare, host_code_of(host, entry));

			size += added;
			spare -= added;
			entry.size = 0;
		} else if (host.size && !entry.size) {
			entry = ptx_next_entry(&(struct span){ line.data, line.size });
		}
		memcpy(text + size, line.data, line.size);
		size += line.size;
		text[size++] = '\n';
	}
	return (struct span){ text, size };
}

struct span image_extract(struct span image, enum image_kind wanted, unsigned arch,
			  image_zstd_fn *zstd)
{
	if (image_kind(image) == IMAGE_CUBIN && wanted == IMAGE_PTX)
		return debug_ptx(image);
	if (image_kind(image) != IMAGE_FATBIN)
		return (struct span){ 0 };
	return fatbin_extract(image, wanted, arch, zstd);
}
