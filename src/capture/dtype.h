/* dtype.h - element types, and their values as little-endian bits. */
#ifndef KREPLAY_CAPTURE_DTYPE_H
#define KREPLAY_CAPTURE_DTYPE_H

#include <stdint.h>

#include "base/strbuf.h"

enum dtype_class { CLASS_BOOL, CLASS_SIGNED, CLASS_UNSIGNED, CLASS_FLOAT };

/* Each row: identifier, name, bytes, class, fraction bits, default rtol and atol. */
#define DTYPES(ROW)                                                                                \
	ROW(BYTES, "bytes", 1, CLASS_UNSIGNED, 0, 0, 0)                                            \
	ROW(BOOL, "bool", 1, CLASS_BOOL, 0, 0, 0)                                                  \
	ROW(I8, "i8", 1, CLASS_SIGNED, 0, 0, 0)                                                    \
	ROW(I16, "i16", 2, CLASS_SIGNED, 0, 0, 0)                                                  \
	ROW(I32, "i32", 4, CLASS_SIGNED, 0, 0, 0)                                                  \
	ROW(I64, "i64", 8, CLASS_SIGNED, 0, 0, 0)                                                  \
	ROW(U8, "u8", 1, CLASS_UNSIGNED, 0, 0, 0)                                                  \
	ROW(U16, "u16", 2, CLASS_UNSIGNED, 0, 0, 0)                                                \
	ROW(U32, "u32", 4, CLASS_UNSIGNED, 0, 0, 0)                                                \
	ROW(U64, "u64", 8, CLASS_UNSIGNED, 0, 0, 0)                                                \
	ROW(F16, "f16", 2, CLASS_FLOAT, 10, 5e-3, 2e-3)                                            \
	ROW(BF16, "bf16", 2, CLASS_FLOAT, 7, 3e-2, 2e-2)                                           \
	ROW(F32, "f32", 4, CLASS_FLOAT, 23, 1e-4, 1e-5)                                            \
	ROW(F64, "f64", 8, CLASS_FLOAT, 52, 1e-9, 1e-11)

#define DTYPE_ENUM(id, ...) DTYPE_##id,
enum dtype { DTYPES(DTYPE_ENUM) DTYPE_COUNT };

struct dtype_info {
	const char *name;
	unsigned size;
	enum dtype_class class;
	int fraction_bits;
	double rtol, atol;
};

extern const struct dtype_info dtypes[DTYPE_COUNT];

/* Returns DTYPE_COUNT for an unknown name. */
enum dtype dtype_named(struct span name);

uint64_t dtype_load(enum dtype dtype, const void *elements, size_t index);
void dtype_store(enum dtype dtype, void *elements, size_t index, uint64_t bits);
/* Exact but for 64-bit integers past 2^53. */
double dtype_to_double(enum dtype dtype, uint64_t bits);
/* For float types; rounds to nearest, ties to even. */
uint64_t dtype_from_double(enum dtype dtype, double value);

/* Reads a decimal number, or "0x" and bits. False if it is neither, or out of the type's range. */
bool dtype_parse(enum dtype dtype, const char *text, uint64_t *bits);
/* Enough digits to tell any two values apart. */
void dtype_format(enum dtype dtype, uint64_t bits, struct strbuf *out);

#endif
