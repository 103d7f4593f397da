/* A fat binary, little-endian: u32 magic, u16 version, u16 header size, u64 size of its members.
 * A member: u16 kind (1 PTX, 2 cubin, 8 LTO IR), at 4 u32 header size, at 8 u64 padded payload
 * size, at 16 u32 compressed size, at 28 u32 architecture, at 40 u64 flags, at 56 u64 size when
 * unpacked.
 */
#include "binary/fatbin.h"

#include <lz4.h>
#include <stdlib.h>

enum { FATBIN_HEADER = 16, MEMBER_HEADER = 64, MEMBER_LEAST_HEADER = 48 };

enum {
	FLAGS_ALWAYS = 0x11,
	FLAG_LZ4 = 0x2000,
	FLAG_ZSTD = 0x8000,
	FLAG_SCRAMBLED = 0x10000,
	FLAG_ARCH_A = 0x100000,
	FLAG_ARCH_F = 0x200000,
};

size_t fatbin_size(struct span fatbin)
{
	return span_number_at(fatbin, 6, 2) + span_number_at(fatbin, 8, 8);
}

struct span fatbin_members(struct span fatbin)
{
	size_t header = span_number_at(fatbin, 6, 2);

	if (!span_starts(fatbin, FATBIN_MAGIC) || header < FATBIN_HEADER)
		return (struct span){ 0 };
	return span_slice(fatbin, header, span_number_at(fatbin, 8, 8));
}

bool fatbin_take_member(struct span *rest, struct fatbin_member *member)
{
	uint64_t header = span_number_at(*rest, 4, 4), flags = span_number_at(*rest, 40, 8);
	struct span padded = span_slice(*rest, header, span_number_at(*rest, 8, 8));
	unsigned kind = span_number_at(*rest, 0, 2);
	bool is_packed = flags & (FLAG_LZ4 | FLAG_ZSTD);
	bool is_code = (kind == MEMBER_PTX || kind == MEMBER_CUBIN) && !(flags & FLAG_SCRAMBLED);

	if (header < MEMBER_LEAST_HEADER || !padded.data)
		return false;
	*member = (struct fatbin_member){
		.kind = is_code || kind == MEMBER_LTO_IR ? kind : MEMBER_OTHER,
		.arch = span_number_at(*rest, 28, 4),
		.suffix = flags & FLAG_ARCH_A   ? "a"
			  : flags & FLAG_ARCH_F ? "f"
						: "",
		.is_packed = is_packed,
		.bytes = { rest->data, header + padded.size },
		.payload = is_packed && is_code
				   ? span_slice(padded, 0, span_number_at(*rest, 16, 4))
				   : padded,
	};
	if (member->payload.data)
		*rest = span_from(*rest, member->bytes.size);
	return member->payload.data;
}

struct span fatbin_unpack(const struct fatbin_member *member, image_zstd_fn *zstd)
{
	uint64_t flags = span_number_at(member->bytes, 40, 8);
	struct span payload = member->payload;
	size_t size = member->is_packed ? span_number_at(member->bytes, 56, 8) : payload.size,
	       made = size;
	char *data = payload.data && size <= (size_t)FATBIN_MEMBER_MOST_MIB << 20 ? malloc(size + 1)
										  : NULL;

	if (!data)
		return (struct span){ 0 };
	data[size] = '\0';
	if (flags & FLAG_ZSTD)
		made = zstd ? zstd(data, size, payload.data, payload.size) : 0;
	else if (flags & FLAG_LZ4)
		made = (size_t)LZ4_decompress_safe_partial(payload.data, data, (int)payload.size,
							   (int)size, (int)size);
	else
		memcpy(data, payload.data, size);
	if (made == size && size)
		return (struct span){ data, member->kind == MEMBER_PTX ? strlen(data) : size };
	free(data);
	return (struct span){ 0 };
}

struct span fatbin_extract(struct span fatbin, enum image_kind wanted, unsigned arch,
			   image_zstd_fn *zstd)
{
	enum member_kind kind = wanted == IMAGE_PTX ? MEMBER_PTX : MEMBER_CUBIN;
	struct fatbin_member best = { 0 }, member;

	for (struct span rest = fatbin_members(fatbin); fatbin_take_member(&rest, &member);)
		if (member.kind == kind && member.arch <= arch && member.arch > best.arch &&
		    (kind == MEMBER_PTX || member.arch / 10 == arch / 10))
			best = member;
	return fatbin_unpack(&best, zstd);
}

static void put(char *at, uint64_t number, size_t size)
{
	memcpy(at, &number, size);
}

size_t fatbin_make_headers(char headers[FATBIN_HEADERS_SIZE], size_t size,
			   const struct fatbin_member *bare)
{
	char *member = headers + FATBIN_HEADER;

	memset(headers, 0, FATBIN_HEADERS_SIZE);
	put(headers, span_number_at(span_of(FATBIN_MAGIC), 0, 4), 4);
	put(headers + 4, 1, 2);
	put(headers + 6, FATBIN_HEADER, 2);
	put(headers + 8, size + (bare ? MEMBER_HEADER : 0), 8);
	if (!bare)
		return FATBIN_HEADER;
	put(member, bare->kind, 2);
	put(member + 4, MEMBER_HEADER, 4);
	put(member + 8, size, 8);
	put(member + 28, bare->arch, 4);
	put(member + 40, FLAGS_ALWAYS, 8);
	return FATBIN_HEADERS_SIZE;
}
