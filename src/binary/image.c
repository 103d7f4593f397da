#include "binary/image.h"

#include <ctype.h>
#include <stdlib.h>

#include "binary/fatbin.h"
#include "binary/sections.h"

#define FATBIN_WRAPPER_MAGIC "\xb1\x43\x62\x46"

static struct span rest_from(struct span whole, uint64_t offset)
{
	return span_slice(whole, offset, whole.size - offset);
}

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

/* Takes the next word or mark off *rest, passing over comments and strings. Empty at the end. */
static struct span take_token(struct span *rest)
{
	while (rest->size) {
		const char *closer = span_starts(*rest, "//")   ? "\n"
				     : span_starts(*rest, "/*") ? "*/"
				     : *rest->data == '"'       ? "\""
								: NULL;

		if (closer) {
			const char *end =
				memmem(rest->data + 1, rest->size - 1, closer, strlen(closer));

			*rest = rest_from(*rest, end ? (size_t)(end - rest->data) + strlen(closer)
						     : rest->size);
		} else if (isspace((unsigned char)*rest->data)) {
			*rest = rest_from(*rest, 1);
		} else {
			break;
		}
	}
	size_t size = rest->size ? 1 : 0;

	if (size && (isalnum((unsigned char)*rest->data) || strchr("._$%", *rest->data)))
		while (size < rest->size && (isalnum((unsigned char)rest->data[size]) ||
					     rest->data[size] == '_' || rest->data[size] == '$'))
			size++;
	struct span token = { rest->data, size };

	*rest = rest_from(*rest, size);
	return token;
}

static unsigned leading_number(struct span text)
{
	unsigned number = 0;

	for (size_t i = 0; i < text.size && isdigit((unsigned char)text.data[i]); i++)
		number = number * 10 + (unsigned)(text.data[i] - '0');
	return number;
}

unsigned image_arch(struct span image)
{
	if (image_kind(image) == IMAGE_CUBIN) {
		Elf64_Ehdr header = elf_header(image);

		return elf_arch(&header);
	}
	for (struct span token; (token = take_token(&image)).size;)
		if (span_is(token, ".target"))
			return leading_number(rest_from(take_token(&image), strlen("sm_")));
	return 0;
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
	struct span rest = rest_from(image, *cursor);

	/* Only lines that mention the directive are worth splitting into tokens. */
	for (const char *at; rest.size && (at = memmem(rest.data, rest.size, ".entry", 6));) {
		const char *line = memrchr(rest.data, '\n', (size_t)(at - rest.data));
		struct span token;

		rest = rest_from(rest, line ? (size_t)(line - rest.data) : 0);
		while ((token = take_token(&rest)).size && token.data < at)
			continue;
		if (span_is(token, ".entry")) {
			*name = take_token(&rest);
			*cursor = (size_t)(rest.data - image.data);
			return name->size > 0;
		}
	}
	return false;
}

struct span image_ptx_entry(struct span ptx, const char *name)
{
	struct span entry, token;

	for (size_t cursor = 0; image_next_entry(ptx, &cursor, &entry);) {
		struct span rest = rest_from(ptx, cursor);
		size_t depth = 0;

		while (span_is(entry, name) && (token = take_token(&rest)).size) {
			if (*token.data == ';' && !depth) /* only a declaration */
				break;
			depth += *token.data == '{';
			if (*token.data == '}' && depth && !--depth)
				return span_slice(ptx, cursor,
						  (size_t)(rest.data - ptx.data) - cursor);
		}
	}
	return (struct span){ 0 };
}

/* Reads one declaration, such as ".param .align 8 .b8 name[16]", and returns the mark after it. */
static struct span take_ptx_param(struct span *rest, uint32_t *size, uint32_t *align)
{
	struct span token;
	bool of_pointee = false;

	*size = *align = 0;
	while ((token = take_token(rest)).size && *token.data != ',' && *token.data != ')') {
		if (span_is(token, ".ptr")) {
			of_pointee = true;
		} else if (span_is(token, ".align")) {
			unsigned bytes = leading_number(take_token(rest));

			*align = of_pointee ? *align : bytes;
		} else if (*token.data == '[') {
			*size *= leading_number(take_token(rest));
		} else if (*token.data == '.' && !*size) {
			*size = leading_number(rest_from(token, 2)) / 8;
			*align = *align ? *align : *size;
		}
	}
	return token;
}

static int ptx_params(struct span entry, struct image_param *params)
{
	uint32_t offset = 0, size, align;
	int count = 0;

	if (!entry.data)
		return -1;
	if (!span_is(take_token(&entry), "("))
		return 0;
	for (bool more = true; more;) {
		more = span_is(take_ptx_param(&entry, &size, &align), ",");
		if (!size || !align)
			return more || count ? -1 : 0;
		if (count == IMAGE_MAX_PARAMS)
			return -1;
		offset = (offset + align - 1) / align * align;
		params[count++] = (struct image_param){ offset, size };
		offset += size;
	}
	return count;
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
	return ptx_params(image_ptx_entry(image, entry), params);
}

/* The section has NULs for newlines, and lacks the .file and .section directives that .loc needs.
 */
static struct span debug_ptx(struct span elf)
{
	struct span lines = elf_section_named(elf, ".nv_debug_ptx_txt", "").bytes;
	char *text = lines.size ? calloc(lines.size + 2, 1) : NULL;
	size_t size = 0;

	for (size_t at = 0; text && at < lines.size;) {
		struct span line = { lines.data + at, strnlen(lines.data + at, lines.size - at) };
		struct span words = line;

		at += line.size + 1;
		if (!line.size || span_is(take_token(&words), ".loc"))
			continue;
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
