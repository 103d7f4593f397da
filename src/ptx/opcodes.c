#include "ptx/opcodes.h"

#define TEXTURE "a texture or surface"

/* The first row that fits is used. */
static const struct opcode opcodes[] = {
	{ "ld", ACCESS_READ, 0, NULL },
	{ "ldu", ACCESS_READ, 0, NULL },
	{ "ldmatrix", ACCESS_READ, 0, NULL },
	{ "prefetch", ACCESS_READ, OPCODE_HINTS, NULL },
	{ "prefetchu", ACCESS_READ, OPCODE_HINTS, NULL },
	{ "wmma.load", ACCESS_READ, 0, NULL },
	{ "cp.async.ca", ACCESS_READ, 0, NULL },
	{ "cp.async.cg", ACCESS_READ, 0, NULL },
	{ "st", ACCESS_WRITE, 0, NULL },
	{ "stmatrix", ACCESS_WRITE, 0, NULL },
	{ "wmma.store", ACCESS_WRITE, 0, NULL },
	{ "cp.async.bulk.prefetch.tensor", ACCESS_READ, OPCODE_USES_MAP, NULL },
	{ "cp.async.bulk.prefetch", ACCESS_READ, OPCODE_HINTS, NULL },
	{ "cp.async.bulk.tensor", ACCESS_WRITE, OPCODE_COPIES | OPCODE_USES_MAP, NULL },
	{ "cp.async.bulk", ACCESS_WRITE, OPCODE_COPIES, NULL },
	{ "cp.reduce.async.bulk.tensor", ACCESS_BOTH, OPCODE_COPIES | OPCODE_USES_MAP, NULL },
	{ "cp.reduce.async.bulk", ACCESS_BOTH, OPCODE_COPIES, NULL },
	{ "tensormap", ACCESS_BOTH, OPCODE_MAKES_MAP, NULL },
	{ "fence", ACCESS_UNKNOWN, 0, NULL },
	{ "tex", ACCESS_BOTH, 0, TEXTURE },
	{ "tld4", ACCESS_BOTH, 0, TEXTURE },
	{ "suld", ACCESS_BOTH, 0, TEXTURE },
	{ "sust", ACCESS_BOTH, 0, TEXTURE },
	{ "mov", ACCESS_BOTH, OPCODE_OFFSETS | OPCODE_MOVES, NULL },
	{ "movmatrix", ACCESS_BOTH, OPCODE_MOVES, NULL },
	{ "selp", ACCESS_BOTH, OPCODE_OFFSETS | OPCODE_MOVES, NULL },
	{ "cvta", ACCESS_BOTH, OPCODE_OFFSETS | OPCODE_CASTS, NULL },
	{ "add", ACCESS_BOTH, OPCODE_OFFSETS, NULL },
	{ "addc", ACCESS_BOTH, OPCODE_OFFSETS, NULL },
	{ "sub", ACCESS_BOTH, OPCODE_OFFSETS, NULL },
	{ "subc", ACCESS_BOTH, OPCODE_OFFSETS, NULL },
	{ "mad", ACCESS_BOTH, OPCODE_OFFSETS, NULL },
	{ "madc", ACCESS_BOTH, OPCODE_OFFSETS, NULL },
	{ "set", ACCESS_BOTH, OPCODE_COMPARES, NULL },
	{ "setp", ACCESS_BOTH, OPCODE_COMPARES, NULL },
	{ "mma", ACCESS_BOTH, OPCODE_PACKED, NULL },
	{ "wmma.mma", ACCESS_BOTH, OPCODE_PACKED, NULL },
	{ "wgmma", ACCESS_BOTH, OPCODE_PACKED, NULL },
	{ "call", ACCESS_BOTH, OPCODE_CALLS, NULL },
	{ "", ACCESS_BOTH, 0, NULL },
};

static const struct opcode *opcode_of(struct span text)
{
	for (const struct opcode *row = opcodes;; row++) {
		size_t size = strlen(row->name);
		if (!size ||
		    (span_starts(text, row->name) && (text.size == size || text.data[size] == '.')))
			return row;
	}
}

enum dtype type_dtype(enum type type)
{
	return type_is_float(type) ? dtype_named(span_of(type_info[type_info[type].element].name))
				   : DTYPE_BYTES;
}

struct mnemonic mnemonic_read(struct span text)
{
	struct mnemonic mnemonic = { .opcode = opcode_of(text) };
	const char *end = text.data + text.size;
	size_t spaces = 0;

	for (const char *at = text.data; (at = memchr(at, '.', (size_t)(end - at)));) {
		at++;
		const char *dot = memchr(at, '.', (size_t)(end - at));
		struct span word = { at, (size_t)((dot ? dot : end) - at) };
		enum type type = type_named(word.data, word.size);
		enum space space = space_named(word.data, word.size);

		mnemonic.is_param |= space == SPACE_PARAM;
		mnemonic.is_global |= space == SPACE_GLOBAL;
		if (space && spaces < 2)
			mnemonic.off_buffers[spaces++] = space != SPACE_GLOBAL;
		enum dtype dtype = type_dtype(type);

		mnemonic.makes_fp8 |= !mnemonic.element && type_is_float(type) &&
				      type_bits(type_info[type].element) <= 8;
		if (!type || type == TYPE_PRED || dtype == DTYPE_COUNT)
			continue;
		mnemonic.first = mnemonic.element ? mnemonic.first : dtype;
		mnemonic.last = dtype;
		mnemonic.element = type_bits(type) / 8;
	}
	if (spaces == 1)
		mnemonic.off_buffers[1] = mnemonic.off_buffers[0];
	return mnemonic;
}
