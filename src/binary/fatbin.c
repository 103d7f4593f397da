/* A fat binary, little-endian: u32 magic, u16 version, u16 header size, u64 size of its members.
 * A member: u16 kind (1 PTX, 2 cubin), at 4 u32 header size, at 8 u64 padded payload size, at 16
 * u32 compressed size, at 28 u32 architecture, at 40 u64 flags, at 56 u64 size when unpacked.
 */
#include "binary/fatbin.h"

#include <lz4.h>
#include <stdlib.h>

enum {
	MEMBER_PTX = 1,
	MEMBER_CUBIN = 2,
	MEMBER_HEADER = 64,
	MEMBER_LZ4 = 0x2000,
	MEMBER_ZSTD = 0x8000,
	MEMBER_MAX_UNPACKED = 1 << 30,
};

size_t fatbin_size(struct span fatbin)
{
	return span_number_at(fatbin, 6, 2) + span_number_at(fatbin, 8, 8);
}

static struct span unpack_member(struct span member, image_zstd_fn *zstd)
{
	uint64_t flags = span_number_at(member, 40, 8);
	bool packed = flags & (MEMBER_LZ4 | MEMBER_ZSTD);
	struct span payload =
		span_slice(member, span_number_at(member, 4, 4),
			   packed ? span_number_at(member, 16, 4) : span_number_at(member, 8, 8));
	size_t size = packed ? span_number_at(member, 56, 8) : payload.size, made = size;
	char *data = payload.data && size <= MEMBER_MAX_UNPACKED ? calloc(size + 1, 1) : NULL;

	if (!data)
		return (struct span){ 0 };
	if (flags & MEMBER_ZSTD)
		made = zstd ? zstd(data, size, payload.data, payload.size) : 0;
	else if (flags & MEMBER_LZ4)
		made = (size_t)LZ4_decompress_safe_partial(payload.data, data, (int)payload.size,
							   (int)size, (int)size);
	else
		memcpy(data, payload.data, size);
	if (made == size && size)
		return (struct span){ data, span_number_at(member, 0, 2) == MEMBER_PTX
						    ? strlen(data)
						    : size };
	free(data);
	return (struct span){ 0 };
}

static struct span best_member(struct span fatbin, unsigned kind, unsigned arch)
{
	struct span best = { 0 };

	for (size_t at = span_number_at(fatbin, 6, 2); at < fatbin.size;) {
		struct span member = span_slice(fatbin, at,
						span_number_at(fatbin, at + 4, 4) +
							span_number_at(fatbin, at + 8, 8));
		uint64_t built_for = span_number_at(member, 28, 4);

		if (member.size < MEMBER_HEADER)
			break;
		if (span_number_at(member, 0, 2) == kind && built_for <= arch &&
		    (kind == MEMBER_PTX || built_for / 10 == arch / 10) &&
		    built_for > span_number_at(best, 28, 4))
			best = member;
		at += member.size;
	}
	return best;
}

struct span fatbin_extract(struct span fatbin, enum image_kind wanted, unsigned arch,
			   image_zstd_fn *zstd)
{
	return unpack_member(
		best_member(fatbin, wanted == IMAGE_PTX ? MEMBER_PTX : MEMBER_CUBIN, arch), zstd);
}
