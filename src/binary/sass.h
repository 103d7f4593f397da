/* sass.h - what kreplay needs to know of one machine instruction, read from its bits.
 *
 * NVIDIA does not publish the encodings. They were learnt from nvdisasm's listings, and
 * tests/unit/test_sass.c holds them to it. Whatever is not known is decoded as the case that
 * proves least.
 */
#ifndef KREPLAY_BINARY_SASS_H
#define KREPLAY_BINARY_SASS_H

#include "base/span.h"

/* Each row: identifier, words for reports. */
#define INSTRUCTION_CLASSES(ROW)                                                                   \
	ROW(OTHER, "other")                                                                        \
	ROW(FP64, "FP64")                                                                          \
	ROW(FP32, "FP32")                                                                          \
	ROW(FP16, "FP16")                                                                          \
	ROW(TENSOR, "tensor")                                                                      \
	ROW(SPECIAL, "special function")                                                           \
	ROW(CONVERSION, "conversion")                                                              \
	ROW(INTEGER, "integer")                                                                    \
	ROW(MOVE, "move")                                                                          \
	ROW(LOAD, "global load")                                                                   \
	ROW(STORE, "global store")                                                                 \
	ROW(SHARED, "shared memory")                                                               \
	ROW(LOCAL, "local memory")                                                                 \
	ROW(CONSTANT, "constant load")                                                             \
	ROW(ATOMIC, "atomic")                                                                      \
	ROW(TEXTURE, "texture")                                                                    \
	ROW(WARP, "warp exchange")                                                                 \
	ROW(BARRIER, "barrier")                                                                    \
	ROW(BRANCH, "branch")

#define INSTRUCTION_CLASS_ENUM(id, words) CLASS_##id,
enum instruction_class { INSTRUCTION_CLASSES(INSTRUCTION_CLASS_ENUM) CLASS_COUNT, CLASS_PADDING };

/* Uniform registers are numbered after the others. The zero register counts as none. */
enum { UNIFORM_REGISTERS = 256, NO_REGISTER = 512 };

/* Bits of an instruction's first 64. */
struct bit_field {
	uint8_t first, count;
};

/* c[bank][index + offset] */
struct constant_operand {
	uint8_t size;  /* the most bytes that it reads; 0 if the instruction has no such operand */
	bool certain;  /* false if these bits may be something else */
	bool any_bank; /* the index chooses the bank too */
	uint8_t bank;
	uint16_t index; /* a register */
	uint16_t offset;
	uint8_t scale; /* the field holds the offset divided by this */
	struct bit_field field;
};

struct instruction {
	uint64_t bits[2];
	uint64_t rest[2]; /* without the registers below, and without scheduling */
	enum instruction_class class;
	bool predicated;
	bool opaque;         /* it may write any register, as a call does */
	bool jumps_anywhere; /* to an address that it computes */
	bool branches;       /* to `distance` bytes past its own end */
	int64_t distance;
	uint16_t destination;
	uint8_t writes, may_write; /* registers from the destination on */
	uint16_t sources[3];
	uint8_t access_size; /* of a load or store, in bytes */
	bool stores;
	struct constant_operand constant;
};

/* A register, a number, or neither if it is not known. */
struct term {
	enum { TERM_UNKNOWN, TERM_REGISTER, TERM_NUMBER } kind;
	int64_t value;
	struct bit_field field; /* of a number that stands in the instruction */
};

/* How an instruction computes its destination, where that is simple enough to bound an index. */
struct formula {
	enum {
		FORMULA_UNKNOWN,
		FORMULA_SUM,         /* a * b + c + d */
		FORMULA_AND,         /* a & b */
		FORMULA_SHIFT_RIGHT, /* a >> b */
		FORMULA_AT_MOST,     /* from 0 to a */
	} kind;
	struct term a, b, c, d;
};

struct sass_family {
	unsigned first_arch, last_arch;
	unsigned size; /* of an instruction, in bytes */
	unsigned
		control_period; /* a word of scheduling, not an instruction, starts so many bytes */
	void (*decode)(unsigned arch, struct instruction *instruction);
	struct formula (*formula)(unsigned arch, const struct instruction *instruction);
};

extern const struct sass_family sass_maxwell, sass_volta;

/* One function's instructions. */
struct sass {
	const struct sass_family *family;
	unsigned arch;
	struct span text;
};

/* The family is NULL for an architecture whose encoding is not known. */
struct sass sass_of(unsigned arch, struct span text);
/* Returns false if no instruction starts at that offset. */
bool sass_decode(const struct sass *code, size_t offset, struct instruction *instruction);
/* Where bank 0 holds the generic address of bank 3. */
unsigned sass_constants_address(unsigned arch);

static inline uint64_t bits_at(uint64_t word, unsigned first, unsigned count)
{
	return word >> first & (((uint64_t)1 << count) - 1);
}

static inline int64_t signed_bits_at(uint64_t word, unsigned first, unsigned count)
{
	int64_t sign = (int64_t)1 << (count - 1);

	return ((int64_t)bits_at(word, first, count) ^ sign) - sign;
}

static inline uint64_t with_bits(uint64_t word, struct bit_field field, uint64_t value)
{
	return word ^ (bits_at(word, field.first, field.count) ^ bits_at(value, 0, field.count))
			      << field.first;
}

static inline struct term term_of_number(int64_t value)
{
	return (struct term){ .kind = TERM_NUMBER, .value = value };
}

static inline struct term term_of_register(unsigned number)
{
	return number == NO_REGISTER ? term_of_number(0)
				     : (struct term){ .kind = TERM_REGISTER, .value = number };
}

static inline struct term term_of_field(uint64_t word, struct bit_field field)
{
	return (struct term){ TERM_NUMBER, signed_bits_at(word, field.first, field.count), field };
}

static inline struct formula formula_of_sum(struct term a, struct term b, struct term c)
{
	return (struct formula){ FORMULA_SUM, a, b, c, term_of_number(0) };
}

/* Both families number the sizes of an access, and the special registers, alike. */
unsigned sass_access_size(unsigned code);
struct formula sass_special_register(unsigned number);

#endif
