/* fatbin.h - the members of a fat binary. The hook links this too. */
#ifndef KREPLAY_BINARY_FATBIN_H
#define KREPLAY_BINARY_FATBIN_H

#include "binary/image.h"

#define FATBIN_MAGIC "\x50\xed\x55\xba"

enum { FATBIN_MEMBER_MOST_MIB = 2047, FATBIN_HEADERS_SIZE = 80 };

enum member_kind { MEMBER_OTHER, MEMBER_PTX = 1, MEMBER_CUBIN = 2, MEMBER_LTO_IR = 8 };

struct fatbin_member {
	enum member_kind kind;
	unsigned arch;      /* 90 for sm_90a */
	const char *suffix; /* "a" for that */
	bool is_packed;
	struct span bytes, payload; /* with its header, and without */
};

/* Of the fat binary that starts the span. Absent if it is damaged or cut off. */
struct span fatbin_members(struct span fatbin);
/* Returns false, and leaves *rest alone, if that starts with no whole member. */
bool fatbin_take_member(struct span *rest, struct fatbin_member *member);
/* A copy that ends in a NUL, whose data the caller frees. Absent if it is damaged. */
struct span fatbin_unpack(const struct fatbin_member *member, image_zstd_fn *zstd);
/* What goes before `size` bytes of members to make a fat binary; returns its size. With `bare`, the
 * bytes are a cubin or PTX of that kind and architecture, without a member's header. */
size_t fatbin_make_headers(char headers[FATBIN_HEADERS_SIZE], size_t size,
			   const struct fatbin_member *bare);

/* As its header states it. */
size_t fatbin_size(struct span fatbin);
/* As image_extract(). */
struct span fatbin_extract(struct span fatbin, enum image_kind wanted, unsigned arch,
			   image_zstd_fn *zstd);

#endif
