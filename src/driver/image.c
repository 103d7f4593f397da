/* A fat binary, little-endian: u32 magic, u16 version, u16 header size, u64 size of its members.
 * A member: u16 kind (1 PTX, 2 cubin), at 4 u32 header size, at 8 u64 padded payload size, at 16
 * u32 compressed size, at 28 u32 architecture, at 40 u64 flags, at 56 u64 size when unpacked.
 *
 * A cubin is ELF. Its section .nv.info.ENTRY holds records: u8 format, u8 attribute, u16 value or,
 * for format 4, the length of the data that follows.
 */
#include "driver/image.h"

#include <ctype.h>
#include <elf.h>
#include <stdlib.h>

#define FATBIN_MAGIC "\x50\xed\x55\xba"
#define FATBIN_WRAPPER_MAGIC "\xb1\x43\x62\x46"

enum {
	MEMBER_PTX = 1,
	MEMBER_CUBIN = 2,
	MEMBER_HEADER = 64,
	MEMBER_LZ4 = 0x2000,
	MEMBER_ZSTD = 0x8000,
	MEMBER_MAX_UNPACKED = 1 << 30,
	INFO_HAS_DATA = 4,
	INFO_PARAM = 0x17,
	INFO_LARGE_PARAM = 0x45,
	SYMBOL_IS_ENTRY = 0x10,
};

static struct span slice(struct span whole, uint64_t offset, uint64_t size)
{
	if (!whole.data || offset > whole.size || size > whole.size - offset)
		return (struct span){ 0 };
	return (struct span){ whole.data + offset, size };
}

/* 0 past the end. */
static uint64_t number_at(struct span whole, uint64_t offset, size_t size)
{
	struct span bytes = slice(whole, offset, size);
	uint64_t number = 0;

	if (bytes.data)
		memcpy(&number, bytes.data, size);
	return number;
}

static struct span rest_from(struct span whole, uint64_t offset)
{
	return slice(whole, offset, whole.size - offset);
}

enum image_kind image_kind(struct span image)
{
	if (span_starts(image, ELFMAG))
		return IMAGE_CUBIN;
	return span_starts(image, FATBIN_MAGIC) ? IMAGE_FATBIN : IMAGE_PTX;
}

#define ELF_FIELD(elf, field)                                                                      \
	number_at(elf, __builtin_offsetof(Elf64_Ehdr, field), sizeof(((Elf64_Ehdr *)0)->field))

static bool section_header(struct span elf, size_t index, Elf64_Shdr *header)
{
	struct span bytes =
		slice(elf, ELF_FIELD(elf, e_shoff) + index * sizeof *header, sizeof *header);

	if (index >= ELF_FIELD(elf, e_shnum) || !bytes.data)
		return false;
	memcpy(header, bytes.data, sizeof *header);
	return true;
}

static struct span string_in(struct span elf, size_t section, size_t offset)
{
	Elf64_Shdr header;

	if (!section_header(elf, section, &header))
		return (struct span){ 0 };
	struct span text = rest_from(slice(elf, header.sh_offset, header.sh_size), offset);

	return (struct span){ text.data, text.data ? strnlen(text.data, text.size) : 0 };
}

static struct span find_section(struct span elf, const char *prefix, const char *suffix,
				Elf64_Shdr *header)
{
	for (size_t i = 0; section_header(elf, i, header); i++) {
		struct span name = string_in(elf, ELF_FIELD(elf, e_shstrndx), header->sh_name);

		if (span_starts(name, prefix) && span_is(rest_from(name, strlen(prefix)), suffix))
			return slice(elf, header->sh_offset, header->sh_size);
	}
	return (struct span){ 0 };
}

static size_t measure_cubin(struct span elf)
{
	size_t sections = ELF_FIELD(elf, e_shoff) + ELF_FIELD(elf, e_shnum) * sizeof(Elf64_Shdr);
	size_t segments = ELF_FIELD(elf, e_phoff) + ELF_FIELD(elf, e_phnum) * sizeof(Elf64_Phdr);

	return sections > segments ? sections
				   : segments; /* NVIDIA's tools write both tables last */
}

struct span image_measure(const void *image)
{
	if (strncmp(image, FATBIN_WRAPPER_MAGIC, 4) == 0)
		memcpy(&image, (const char *)image + 8, sizeof image);
	struct span endless = { image, PTRDIFF_MAX };

	if (strncmp(image, ELFMAG, 4) == 0)
		return (struct span){ image, measure_cubin(endless) };
	if (strncmp(image, FATBIN_MAGIC, 4) == 0)
		return (struct span){ image, number_at(endless, 6, 2) + number_at(endless, 8, 8) };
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
		bool shifted = number_at(image, EI_ABIVERSION, 1) >= 8;

		return (ELF_FIELD(image, e_flags) >> (shifted ? 8 : 0)) & 0xff;
	}
	for (struct span token; (token = take_token(&image)).size;)
		if (span_is(token, ".target"))
			return leading_number(rest_from(take_token(&image), strlen("sm_")));
	return 0;
}

static bool next_cubin_entry(struct span elf, size_t *cursor, struct span *name)
{
	Elf64_Shdr header;
	struct span symbols = find_section(elf, ".symtab", "", &header);
	Elf64_Sym symbol;

	while (symbols.data && *cursor + sizeof symbol <= symbols.size) {
		memcpy(&symbol, symbols.data + *cursor, sizeof symbol);
		*cursor += sizeof symbol;
		*name = string_in(elf, header.sh_link, symbol.st_name);
		if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && name->size &&
		    symbol.st_other & SYMBOL_IS_ENTRY)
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
				return slice(ptx, cursor, (size_t)(rest.data - ptx.data) - cursor);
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
	Elf64_Shdr header;
	struct span info = find_section(elf, ".nv.info.", entry, &header);
	size_t count = 0, seen = 0;

	for (size_t at = 0; at + 4 <= info.size; at += 4) {
		uint64_t attribute = number_at(info, at + 1, 1);

		if (number_at(info, at, 1) != INFO_HAS_DATA)
			continue;
		if (attribute == INFO_PARAM || attribute == INFO_LARGE_PARAM) {
			size_t index = number_at(info, at + 8, 2);
			uint32_t word = number_at(info, at + 12, 4);

			if (index >= IMAGE_MAX_PARAMS)
				return -1;
			params[index].offset = number_at(info, at + 10, 2);
			params[index].size = attribute == INFO_PARAM ? word >> 18 : word & 0xffff;
			count = index < count ? count : index + 1;
			seen++;
		}
		at += number_at(info, at + 2, 2);
	}
	return info.data && seen == count ? (int)count : -1;
}

int image_params(struct span image, const char *entry, struct image_param *params)
{
	if (image_kind(image) == IMAGE_CUBIN)
		return cubin_params(image, entry, params);
	return ptx_params(image_ptx_entry(image, entry), params);
}

static size_t lz4_length(struct span from, size_t *at, size_t length)
{
	for (bool more = length == 15; more && *at < from.size;) {
		size_t part = number_at(from, (*at)++, 1);

		length += part;
		more = part == 255;
	}
	return length;
}

/* LZ4's block format. Returns how many bytes it made before the input ended or went wrong. */
static size_t lz4_unpack(char *to, size_t room, struct span from)
{
	size_t made = 0;

	for (size_t at = 0; at < from.size;) {
		size_t token = number_at(from, at++, 1);
		size_t length = lz4_length(from, &at, token >> 4);

		if (length > room - made || length > from.size - at)
			break;
		memcpy(to + made, from.data + at, length);
		made += length;
		size_t distance = number_at(from, at + length, 2);

		at += length + 2;
		length = lz4_length(from, &at, token & 15) + 4;
		if (!distance || distance > made || length > room - made)
			break;
		for (; length; length--, made++)
			to[made] = to[made - distance];
	}
	return made;
}

static struct span unpack_member(struct span member, image_zstd_fn *zstd)
{
	uint64_t flags = number_at(member, 40, 8);
	bool packed = flags & (MEMBER_LZ4 | MEMBER_ZSTD);
	struct span payload = slice(member, number_at(member, 4, 4),
				    packed ? number_at(member, 16, 4) : number_at(member, 8, 8));
	size_t size = packed ? number_at(member, 56, 8) : payload.size, made = size;
	char *data = payload.data && size <= MEMBER_MAX_UNPACKED ? calloc(size + 1, 1) : NULL;

	if (!data)
		return (struct span){ 0 };
	if (flags & MEMBER_ZSTD)
		made = zstd ? zstd(data, size, payload.data, payload.size) : 0;
	else if (flags & MEMBER_LZ4)
		made = lz4_unpack(data, size, payload);
	else
		memcpy(data, payload.data, size);
	if (made == size && size)
		return (struct span){ data,
				      number_at(member, 0, 2) == MEMBER_PTX ? strlen(data) : size };
	free(data);
	return (struct span){ 0 };
}

static struct span best_member(struct span fatbin, unsigned kind, unsigned arch)
{
	struct span best = { 0 };

	for (size_t at = number_at(fatbin, 6, 2); at < fatbin.size;) {
		struct span member = slice(
			fatbin, at, number_at(fatbin, at + 4, 4) + number_at(fatbin, at + 8, 8));
		uint64_t built_for = number_at(member, 28, 4);

		if (member.size < MEMBER_HEADER)
			break;
		if (number_at(member, 0, 2) == kind && built_for <= arch &&
		    (kind == MEMBER_PTX || built_for / 10 == arch / 10) &&
		    built_for > number_at(best, 28, 4))
			best = member;
		at += member.size;
	}
	return best;
}

/* The section has NULs for newlines, and lacks the .file and .section directives that .loc needs.
 */
static struct span debug_ptx(struct span elf)
{
	Elf64_Shdr header;
	struct span lines = find_section(elf, ".nv_debug_ptx_txt", "", &header);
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
	return unpack_member(
		best_member(image, wanted == IMAGE_PTX ? MEMBER_PTX : MEMBER_CUBIN, arch), zstd);
}
