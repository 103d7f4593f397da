/* bits.c - instructions on the bits and bytes of a register, one lane at a time. */
#include "cpu/ops/row.h"

static uint64_t at_most(uint64_t value, uint64_t limit)
{
	return value < limit ? value : limit;
}

/* An amount of bits under .clamp or .wrap. */
static unsigned amount(const struct lane *x, uint64_t value)
{
	return (unsigned)(HAS(x->ins, clamp) ? at_most(value, 32) : value % 32);
}

SCALAR(shr_signed, INTEGER, "shr s16", "d0 s0 sw")
{
	return (uint64_t)((int64_t)x->a >> at_most(x->b, 63));
}
SCALAR(cnot, INTEGER, "cnot BITS", "d0 s0")
{
	return !x->a;
}
SCALAR(popc, INTEGER, "popc b32|b64", "dw s0")
{
	return (uint64_t)__builtin_popcountll(x->a);
}
SCALAR(clz, INTEGER, "clz b32|b64", "dw s0")
{
	return type_bits(x->type) - (x->a ? 64u - (unsigned)__builtin_clzll(x->a) : 0);
}

SCALAR(brev, INTEGER, "brev b32|b64", "d0 s0")
{
	uint64_t reversed = 0;
	for (unsigned i = 0; i < type_bits(x->type); i++)
		reversed = reversed << 1 | (x->a >> i & 1);
	return reversed;
}

/* The highest bit that differs from the sign. */
SCALAR(bfind, INTEGER, "bfind shiftamt? u32|u64|s32|s64", "dw s0")
{
	uint64_t bits = type_is_signed(x->type) && (int64_t)x->a < 0 ? ~x->a : x->a;
	if (!bits)
		return UINT32_MAX;
	unsigned place = 63u - (unsigned)__builtin_clzll(bits);
	return HAS(x->ins, shiftamt) ? type_bits(x->type) - 1 - place : place;
}

/* The c-th set bit of a, counting up or down from bit b. */
SCALAR(fns, INTEGER, "fns b32", "d0 s0 sw si")
{
	int64_t left = (int64_t)x->c, direction = left < 0 ? -1 : 1;
	if (!left)
		return x->b < 32 && x->a >> x->b & 1 ? x->b : UINT32_MAX;
	for (uint64_t place = x->b; place < 32; place += (uint64_t)direction)
		if (x->a >> place & 1 && !(left -= direction))
			return place;
	return UINT32_MAX;
}

/* The manual keeps 8 bits of a field's place and length. ptxas 13.0 does so, with PRMT, only for 32
 * bits: for 64 it gives them whole to SHF, which clamps. */
static uint64_t field_measure(const struct lane *x, uint64_t value)
{
	return type_bits(x->type) == 64 ? at_most(value, 64) : value & 0xff;
}

SCALAR(bfe, INTEGER, "bfe u32|u64|s32|s64", "d0 s0 sw sw")
{
	uint64_t place = field_measure(x, x->b), length = field_measure(x, x->c);
	bool is_signed = type_is_signed(x->type);
	uint64_t shifted = is_signed    ? (uint64_t)((int64_t)x->a >> at_most(place, 63))
			   : place < 64 ? x->a >> place
					: 0;
	return length ? extend(shifted, (unsigned)at_most(length, 64), is_signed) : 0;
}

SCALAR(bfi, INTEGER, "bfi b32|b64", "d0 s0 s0 sw sw")
{
	uint64_t place = field_measure(x, x->c);
	if (place >= 64)
		return x->b;
	uint64_t field = low_bits(field_measure(x, x->e)) << place;
	return (x->b & ~field) | (x->a << place & field);
}

SCALAR(szext, INTEGER, "szext clamp|wrap u32|s32", "d0 s0 sw")
{
	return amount(x, x->b) ? extend(x->a, amount(x, x->b), type_is_signed(x->type)) : 0;
}

SCALAR(bmsk, INTEGER, "bmsk clamp|wrap b32", "d0 sw sw")
{
	return low_bits(amount(x, x->b)) << amount(x, x->a);
}

/* Shifts the 64 bits b:a, and keeps the word on the side that it shifts towards. */
SCALAR(shf, INTEGER, "shf l|r clamp|wrap b32", "d0 s0 s0 sw")
{
	uint64_t both = x->b << 32 | x->a;
	return HAS(x->ins, l) ? both << amount(x, x->c) >> 32 : both >> amount(x, x->c);
}

static const char *check_halves(struct instruction *ins)
{
	return ins->group[0] == 2 && ins->group[1] == 2 ? NULL
							: "it can only move two halves of 64 bits";
}

WARPWIDE(mov_128, OTHER, "mov b128 {pack}|{unpack}?", "D0 S0", .flags = ROW_PURE,
	 .prepare = check_halves)
{
	EACH_LANE (lane, warp->active) {
		uint64_t high = operand_get(warp, &ins->operands[3], lane);
		operand_set(warp, &ins->operands[0], lane,
			    operand_get(warp, &ins->operands[2], lane));
		operand_set(warp, &ins->operands[1], lane, high);
	}
}

static const char *check_elements(struct instruction *ins)
{
	return ins->group[0] == ins->form.vector && ins->group[1] == ins->form.vector
		       ? NULL
		       : "its vector does not have as many elements as it says";
}

WARPWIDE(mov_vector, OTHER, "mov v2|v4 BITS|INT|f32|f64 {unpack}", "D0 S0", .flags = ROW_PURE,
	 .prepare = check_elements)
{
	EACH_LANE (lane, warp->active) {
		uint64_t elements[4];
		for (unsigned i = 0; i < ins->form.vector; i++)
			elements[i] = operand_get(warp, &ins->operands[ins->form.vector + i], lane);
		for (unsigned i = 0; i < ins->form.vector; i++)
			operand_set(warp, &ins->operands[i], lane, elements[i]);
	}
}

/* Which byte of b:a goes to byte i, plus 8 to spread its sign instead. */
static unsigned byte_selector(const struct lane *x, unsigned i)
{
	const struct instruction *ins = x->ins;
	unsigned c = x->c & 3;
	if (HAS(ins, f4e) || HAS(ins, b4e))
		return (HAS(ins, f4e) ? c + i : c - i) & 7;
	if (HAS(ins, ecl) || HAS(ins, ecr))
		return (i > c) == HAS(ins, ecl) ? i : c;
	if (HAS(ins, rc16))
		return (c & 1) * 2 + (i & 1);
	return HAS(ins, rc8) ? c : x->c >> 4 * i & 15;
}

SCALAR(prmt, INTEGER, "prmt b32 f4e|b4e|rc8|ecl|ecr|rc16?", "d0 s0 s0 s0")
{
	uint64_t both = x->b << 32 | x->a, result = 0;
	for (unsigned i = 0; i < 4; i++) {
		unsigned selector = byte_selector(x, i);
		uint64_t byte = both >> 8 * (selector & 7) & 0xff;
		result |= (selector & 8 ? (byte >> 7) * 0xff : byte) << 8 * i;
	}
	return result;
}
