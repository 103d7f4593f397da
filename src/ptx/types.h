/* types.h - PTX's data types and state spaces. */
#ifndef KREPLAY_PTX_TYPES_H
#define KREPLAY_PTX_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum type_kind { KIND_BITS, KIND_UNSIGNED, KIND_SIGNED, KIND_FLOAT, KIND_PAIR };

/* Each row: identifier, name, bits, kind, and the type of one element if it packs two. */
#define PTX_TYPES(ROW)                                                                             \
	ROW(PRED, "pred", 1, BITS, PRED)                                                           \
	ROW(B1, "b1", 1, BITS, B1)                                                                 \
	ROW(B8, "b8", 8, BITS, B8)                                                                 \
	ROW(B16, "b16", 16, BITS, B16)                                                             \
	ROW(B32, "b32", 32, BITS, B32)                                                             \
	ROW(B64, "b64", 64, BITS, B64)                                                             \
	ROW(B128, "b128", 128, BITS, B128)                                                         \
	ROW(U4, "u4", 4, UNSIGNED, U4)                                                             \
	ROW(U8, "u8", 8, UNSIGNED, U8)                                                             \
	ROW(U16, "u16", 16, UNSIGNED, U16)                                                         \
	ROW(U32, "u32", 32, UNSIGNED, U32)                                                         \
	ROW(U64, "u64", 64, UNSIGNED, U64)                                                         \
	ROW(S4, "s4", 4, SIGNED, S4)                                                               \
	ROW(S8, "s8", 8, SIGNED, S8)                                                               \
	ROW(S16, "s16", 16, SIGNED, S16)                                                           \
	ROW(S32, "s32", 32, SIGNED, S32)                                                           \
	ROW(S64, "s64", 64, SIGNED, S64)                                                           \
	ROW(E2M1, "e2m1", 4, FLOAT, E2M1)                                                          \
	ROW(E2M3, "e2m3", 8, FLOAT, E2M3)                                                          \
	ROW(E3M2, "e3m2", 8, FLOAT, E3M2)                                                          \
	ROW(UE8M0, "ue8m0", 8, FLOAT, UE8M0)                                                       \
	ROW(E4M3, "e4m3", 8, FLOAT, E4M3)                                                          \
	ROW(E5M2, "e5m2", 8, FLOAT, E5M2)                                                          \
	ROW(F16, "f16", 16, FLOAT, F16)                                                            \
	ROW(BF16, "bf16", 16, FLOAT, BF16)                                                         \
	ROW(TF32, "tf32", 32, FLOAT, TF32)                                                         \
	ROW(F32, "f32", 32, FLOAT, F32)                                                            \
	ROW(F64, "f64", 64, FLOAT, F64)                                                            \
	ROW(U16X2, "u16x2", 32, PAIR, U16)                                                         \
	ROW(S16X2, "s16x2", 32, PAIR, S16)                                                         \
	ROW(E2M1X2, "e2m1x2", 8, PAIR, E2M1)                                                       \
	ROW(E2M3X2, "e2m3x2", 16, PAIR, E2M3)                                                      \
	ROW(E3M2X2, "e3m2x2", 16, PAIR, E3M2)                                                      \
	ROW(UE8M0X2, "ue8m0x2", 16, PAIR, UE8M0)                                                   \
	ROW(E4M3X2, "e4m3x2", 16, PAIR, E4M3)                                                      \
	ROW(E5M2X2, "e5m2x2", 16, PAIR, E5M2)                                                      \
	ROW(F16X2, "f16x2", 32, PAIR, F16)                                                         \
	ROW(BF16X2, "bf16x2", 32, PAIR, BF16)                                                      \
	ROW(F32X2, "f32x2", 64, PAIR, F32)

#define PTX_TYPE_ENUM(id, name, bits, kind, element) TYPE_##id,
enum __attribute__((packed)) type { TYPE_NONE, PTX_TYPES(PTX_TYPE_ENUM) TYPE_COUNT };

enum __attribute__((packed)) space {
	SPACE_GENERIC,
	SPACE_GLOBAL,
	SPACE_CONST,
	SPACE_SHARED,
	SPACE_LOCAL,
	SPACE_PARAM,
};

extern const struct type_info {
	const char *name;
	uint8_t bits, kind;
	enum type element;
} type_info[TYPE_COUNT];

/* Names are given without their dot. An unknown one gives TYPE_NONE or SPACE_GENERIC. */
enum type type_named(const char *name, size_t length);
enum space space_named(const char *name, size_t length);

static inline unsigned type_bits(enum type type)
{
	return type_info[type].bits;
}

static inline bool type_is_signed(enum type type)
{
	return type_info[type].kind == KIND_SIGNED;
}

static inline bool type_is_float(enum type type)
{
	return type_info[type_info[type].element].kind == KIND_FLOAT;
}

/* A mask of the low `count` bits, for 0 to 64. */
static inline uint64_t low_bits(unsigned count)
{
	return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

/* The low `bits` (1 to 64) of a value, extended with their sign or with zeros. */
static inline uint64_t extend(uint64_t value, unsigned bits, bool is_signed)
{
	value <<= 64 - bits;
	return is_signed ? (uint64_t)((int64_t)value >> (64 - bits)) : value >> (64 - bits);
}

static inline uint64_t type_extend(enum type type, uint64_t value)
{
	return extend(value, type_bits(type), type_is_signed(type));
}

#endif
