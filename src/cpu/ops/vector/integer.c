/* integer.c - the common integer, logic, comparison and move instructions. */
#include "cpu/ops/vector/simd.h"

#include "cpu/run/quad.h"

#define S(word) ((int32_t)(word))
#define SIGN(word) (S(word) >> 31)

INLINE uint32_t high_product(uint32_t a, uint32_t b)
{
	return (uint32_t)((uint64_t)a * b >> 32);
}

INLINE uint32_t signed_high_product(uint32_t a, uint32_t b)
{
	return high_product(a, b) - (SIGN(a) & b) - (SIGN(b) & a);
}

/* PTX clamps a shift to the register's width. */
INLINE uint32_t left(uint32_t word, uint32_t count)
{
	return word << (count & 31) & -(uint32_t)(count < 32);
}

INLINE uint32_t right(uint32_t word, uint32_t count)
{
	return word >> (count & 31) & -(uint32_t)(count < 32);
}

INLINE uint32_t signed_right(uint32_t word, uint32_t count)
{
	return (uint32_t)(S(word) >> (count < 31 ? count : 31));
}

INLINE uint32_t low_word_right(uint32_t low, uint32_t high, uint32_t count)
{
	return right(low, count) | left(high, 32 - count) | right(high, count - 32);
}

/* A double holds both numbers, and their quotient closely enough to be cut off. PTX leaves
 * division by zero to the machine; here it gives all ones. */
INLINE uint32_t quotient(uint32_t a, uint32_t b)
{
	bool is_special = (b == 0) | (b == UINT32_MAX);
	uint32_t whole = (uint32_t)(int32_t)((double)S(a) / (double)S(is_special ? 1 : b));
	return b ? is_special ? -a : whole : UINT32_MAX;
}

INLINE uint32_t unsigned_quotient(uint32_t a, uint32_t b)
{
	double whole = (S(a ^ 0x80000000) + 0x1p31) / (S((b < 2 ? 2 : b) ^ 0x80000000) + 0x1p31);
	return b > 1 ? (uint32_t)(int32_t)whole : b ? a : UINT32_MAX;
}

/* Of the 64 bits b:a, the byte that a selector's low four bits name, or its sign. */
INLINE uint32_t selected_byte(uint32_t a, uint32_t b, uint32_t selector)
{
	uint32_t top = (selector & 4 ? b : a) << (~selector << 3 & 24);
	return (selector & 8 ? (uint32_t)SIGN(top) : top) >> 24;
}

/* Bit i of the table is the result where a, b and c are the bits of i, from the highest. */
INLINE uint32_t looked_up(uint32_t table, uint32_t a, uint32_t b, uint32_t c)
{
	uint32_t by_ab[4];
	FOR_UNROLLED (unsigned i = 0; i < 4; i++)
		by_ab[i] = (c & -(table >> (2 * i + 1) & 1)) | (~c & -(table >> 2 * i & 1));
	return (a & ((b & by_ab[3]) | (~b & by_ab[2]))) | (~a & ((b & by_ab[1]) | (~b & by_ab[0])));
}

INLINE uint32_t signed_field(uint32_t word, uint32_t place, uint32_t length)
{
	uint32_t spare = length < 32 ? 32 - length : 0;
	return length ? signed_right(left(signed_right(word, place), spare), spare) : 0;
}

INLINE uint32_t inserted(uint32_t field, uint32_t word, uint32_t place, uint32_t length)
{
	uint32_t mask = left(~left(UINT32_MAX, length), place);
	return (word & ~mask) | (left(field, place) & mask);
}

INLINE uint32_t byte_products(const struct form *form, uint32_t a, uint32_t b)
{
	uint32_t sum = 0, a_sign = type_is_signed(form->type[0]) ? 0x80 : 0,
		 b_sign = type_is_signed(form->type[1]) ? 0x80 : 0;
	FOR_UNROLLED (unsigned at = 0; at < 32; at += 8)
		sum += (((a >> at & 0xff) ^ a_sign) - a_sign) *
		       (((b >> at & 0xff) ^ b_sign) - b_sign);
	return sum;
}

LANEWISE(dp4a, INTEGER, "dp4a u32|s32 u32|s32", "dw sw sw sw", c + byte_products(&ins->form, a, b));
LANEWISE(prmt_any, INTEGER, "prmt b32", "d0 s0 s0 s0",
	 selected_byte(a, b, c) | selected_byte(a, b, c >> 4) << 8 |
		 selected_byte(a, b, c >> 8) << 16 | selected_byte(a, b, c >> 12) << 24);
LANEWISE(lop3, INTEGER, "lop3 b32", "d0 s0 s0 s0 sw", looked_up(OPERAND(4)[i], a, b, c));
LANEWISE(bfe_u32, INTEGER, "bfe u32", "d0 s0 sw sw",
	 right(a, b & 0xff) & ~left(UINT32_MAX, c & 0xff));
LANEWISE(bfe_s32, INTEGER, "bfe s32", "d0 s0 sw sw", signed_field(a, b & 0xff, c & 0xff));
LANEWISE(bfi_32, INTEGER, "bfi b32", "d0 s0 s0 sw sw",
	 inserted(a, b, c & 0xff, OPERAND(4)[i] & 0xff));
LANEWISE(shf_left, INTEGER, "shf l wrap b32", "d0 s0 s0 sw",
	 left(b, c & 31) | right(a, 32 - (c & 31)));
LANEWISE(abs_s32, INTEGER, "abs s32", "d0 s0", S(a) < 0 ? -a : a);
LANEWISE(div_u32, INTEGER, "div u32", "d0 s0 s0", unsigned_quotient(a, b));
LANEWISE(rem_u32, INTEGER, "rem u32", "d0 s0 s0", b ? a - unsigned_quotient(a, b) * b : UINT32_MAX);
LANEWISE(div_s32, INTEGER, "div s32", "d0 s0 s0", quotient(a, b));
LANEWISE(rem_s32, INTEGER, "rem s32", "d0 s0 s0", b ? a - quotient(a, b) * b : UINT32_MAX);
LANEWISE(add_32, INTEGER, "add s16|u16|s32|u32", "d0 s0 s0", a + b);
LANEWISE(sub_32, INTEGER, "sub s16|u16|s32|u32", "d0 s0 s0", a - b);
LANEWISE(neg_32, INTEGER, "neg s16|s32", "d0 s0", -a);
LANEWISE(mul_lo_32, INTEGER, "mul lo s16|u16|s32|u32", "d0 s0 s0", (a * b));
LANEWISE(mad_lo_32, INTEGER, "mad lo s16|u16|s32|u32", "d0 s0 s0 s0", (a * b) + c);
LANEWISE(mul_hi_u32, INTEGER, "mul hi u32", "d0 s0 s0", high_product(a, b));
LANEWISE(mul_hi_s32, INTEGER, "mul hi s32", "d0 s0 s0", signed_high_product(a, b));
LANEWISE(mul_wide_u16, INTEGER, "mul wide u16", "dx s0 s0", (a & 0xffff) * (b & 0xffff));
LANEWISE(min_s32, INTEGER, "min s32", "d0 s0 s0", S(a) < S(b) ? a : b);
LANEWISE(max_s32, INTEGER, "max s32", "d0 s0 s0", S(a) > S(b) ? a : b);
LANEWISE(min_u32, INTEGER, "min u32", "d0 s0 s0", a < b ? a : b);
LANEWISE(max_u32, INTEGER, "max u32", "d0 s0 s0", a > b ? a : b);
LANEWISE(and_32, INTEGER, "and b16|b32", "d0 s0 s0", (a & b));
LANEWISE(or_32, INTEGER, "or b16|b32", "d0 s0 s0", a | b);
LANEWISE(xor_32, INTEGER, "xor b16|b32", "d0 s0 s0", a ^ b);
LANEWISE(not_32, INTEGER, "not b16|b32", "d0 s0", ~a);
LANEWISE(shl_32, INTEGER, "shl b16|b32", "d0 s0 sw", left(a, b));
LANEWISE(shr_u16, INTEGER, "shr b16|u16", "d0 s0 sw", right(a & 0xffff, b));
LANEWISE(shr_u32, INTEGER, "shr b32|u32", "d0 s0 sw", right(a, b));
LANEWISE(shr_s32, INTEGER, "shr s32", "d0 s0 sw", signed_right(a, b));

LANEWISE_64(add_64, INTEGER, "add s64|u64", "d0 s0 s0", a + b, ah + bh + (a + b < a));
LANEWISE_64(sub_64, INTEGER, "sub s64|u64", "d0 s0 s0", a - b, ah - bh - (a < b));
LANEWISE_64(mul_lo_64, INTEGER, "mul lo s64|u64", "d0 s0 s0", (a * b),
	    high_product(a, b) + a * bh + ah * b);
LANEWISE_64(mad_lo_64, INTEGER, "mad lo s64|u64", "d0 s0 s0 s0", (a * b) + c,
	    high_product(a, b) + a * bh + ah * b + ch + (a * b + c < c));
LANEWISE_64(shr_s64, INTEGER, "shr s64", "d0 s0 sw",
	    b < 32 ? low_word_right(a, ah, b) : signed_right(ah, b - 32), signed_right(ah, b));
LANEWISE_64(and_64, INTEGER, "and b64", "d0 s0 s0", (a & b), (ah & bh));
LANEWISE_64(or_64, INTEGER, "or b64", "d0 s0 s0", a | b, ah | bh);
LANEWISE_64(xor_64, INTEGER, "xor b64", "d0 s0 s0", a ^ b, ah ^ bh);
LANEWISE_64(not_64, INTEGER, "not b64", "d0 s0", ~a, ~ah);
LANEWISE_64(shl_64, INTEGER, "shl b64", "d0 s0 sw", left(a, b),
	    left(ah, b) | right(a, 32 - b) | left(a, b - 32));
LANEWISE_64(shr_u64, INTEGER, "shr b64|u64", "d0 s0 sw", low_word_right(a, ah, b), right(ah, b));

/* Nearly every address comes from one of these, which compilers vectorise poorly. */
INLINE void multiply_wide(struct warp *warp, const struct instruction *ins, bool is_signed,
			  bool adds)
{
	uint32_t *d = OPERAND(0);
	const uint32_t *as = OPERAND(1), *bs = OPERAND(2), *cs = OPERAND(3);
	EVERY_VECTOR (i) {
		pair_vec a = (pair_vec)vec_load(as + i), b = (pair_vec)vec_load(bs + i);
		pair_vec even = vec_even_products(a, b, is_signed),
			 odd = vec_even_products(a >> 32, b >> 32, is_signed);
		vec low = (vec)a * (vec)b, high = (vec)(even >> 32 | (odd & ~low_bits(32)));
		if (adds) {
			vec c = vec_load(cs + i);
			low += c;
			high += vec_load(cs + LANES + i) - (vec)(low < c);
		}
		vec_store(d + i, low);
		vec_store(d + LANES + i, high);
	}
}

WARPWIDE(mul_wide_u32, INTEGER, "mul wide u32", "dx s0 s0", .flags = ROW_PURE)
{
	multiply_wide(warp, ins, false, false);
}
WARPWIDE(mul_wide_s32, INTEGER, "mul wide s32", "dx s0 s0", .flags = ROW_PURE)
{
	multiply_wide(warp, ins, true, false);
}
WARPWIDE(mad_wide_u32, INTEGER, "mad wide u32", "dx s0 s0 sx", .flags = ROW_PURE)
{
	multiply_wide(warp, ins, false, true);
}
WARPWIDE(mad_wide_s32, INTEGER, "mad wide s32", "dx s0 s0 sx", .flags = ROW_PURE)
{
	multiply_wide(warp, ins, true, true);
}

WARPWIDE(mov_32, OTHER, "mov b16|u16|s16|WORD|f32", "d0 s0", .flags = ROW_PURE | ROW_COPIES)
{
	uint32_t *d = OPERAND(0);
	const uint32_t *a = OPERAND(1);
	EVERY_VECTOR (i)
		vec_store(d + i, vec_load(a + i));
}

LANEWISE_64(mov_64, OTHER, "mov LONG|f64", "d0 s0", a, ah);
LANEWISE(cvt_to_word, OTHER, "cvt u32|s32 u32|s32|u64|s64", "d0 s1", a);
LANEWISE(cvt_to_u16, OTHER, "cvt u16 u16|s16|u32|s32|u64|s64", "d0 s1", a & 0xffff);
LANEWISE(cvt_from_u16, OTHER, "cvt u32|s32 u16", "d0 s1", a & 0xffff);
LANEWISE(cvt_from_s16, OTHER, "cvt u32|s32 s16", "d0 s1", (int16_t)a);
LANEWISE(cvt_from_s8, OTHER, "cvt u32|s32|s16 s8", "d0 s1", (int8_t)a);
LANEWISE(cvt_from_u8, OTHER, "cvt u32|s32|u16|s16 u8", "d0 s1", a & 0xff);
LANEWISE_64(cvt_from_u32, OTHER, "cvt u64|s64 u32", "d0 s1", a, 0);
LANEWISE_64(cvt_from_s32, OTHER, "cvt u64|s64 s32", "d0 s1", a, SIGN(a));

/* Global, constant and parameter addresses are generic ones already. The others lie in windows. */
#define WINDOW(ins)                                                                                \
	(uint32_t)(((ins)->form.space == SPACE_SHARED ? WINDOW_SHARED : WINDOW_LOCAL) >> 32)
LANEWISE_64(cvta_same, OTHER, "cvta to? global|const u64", "d0 s0", a, ah);
LANEWISE_64(cvta_param, OTHER, "cvta to? param|param::entry u64", "d0 s0", a, WINDOW_PARAM >> 32);
LANEWISE_64(cvta_from_window, OTHER, "cvta to SHARED|local u64", "d0 s0", a, ah - WINDOW(ins));
LANEWISE_64(cvta_to_window, OTHER, "cvta SHARED|local u64", "d0 s0", a, ah + WINDOW(ins));

#define PREDICATE(name, class, syntax, signature, expression)                                      \
	WARPWIDE(name, class, syntax, signature, .flags = ROW_PURE)                                \
	{                                                                                          \
		UNUSED const uint32_t a = *OPERAND(1), b = *OPERAND(2);                            \
		*OPERAND(0) = (expression);                                                        \
	}                                                                                          \
	struct requires_semicolon

PREDICATE(and_pred, INTEGER, "and pred", "dp sp sp", (a & b));
PREDICATE(or_pred, INTEGER, "or pred", "dp sp sp", a | b);
PREDICATE(xor_pred, INTEGER, "xor pred", "dp sp sp", a ^ b);
PREDICATE(not_pred, INTEGER, "not pred", "dp sp", ~a);
PREDICATE(mov_pred, OTHER, "mov pred", "dp sp", a);

static void pack_halves(struct warp *warp, const struct instruction *ins)
{
	uint32_t *d = OPERAND(0);
	const uint32_t *low = OPERAND(1), *high = OPERAND(2);
	EVERY_VECTOR (i)
		vec_store(d + i, (vec_load(low + i) & 0xffff) | vec_load(high + i) << 16);
}

static void unpack_halves(struct warp *warp, const struct instruction *ins)
{
	uint32_t *low = OPERAND(0), *high = OPERAND(1);
	const uint32_t *a = OPERAND(2);
	EVERY_VECTOR (i) {
		vec words = vec_load(a + i);
		vec_store(low + i, words);
		vec_store(high + i, words >> 16);
	}
}

static const char *choose_packing(struct instruction *ins)
{
	if (ins->form.type[0] == TYPE_B32 && ins->operand_count == 3)
		ins->run = ins->group[0] == 1 ? pack_halves : unpack_halves;
	return NULL;
}

/* The parts of a register, from its low end. Only 64-bit ones have a second plane. */
WARPWIDE(mov_pack, OTHER, "mov BITS {pack}", "d0 Sh", .flags = ROW_PURE, .prepare = choose_packing)
{
	unsigned parts = ins->group[1], bits = type_bits(ins->form.type[0]) / parts;
	uint32_t whole[2][LANES] = { 0 }, mask = (uint32_t)low_bits(bits);
	for (unsigned part = 0; part < parts; part++) {
		const uint32_t *from = OPERAND(1 + part);
		EVERY_LANE (i)
			whole[part * bits / 32][i] |= (from[i] & mask) << part * bits % 32;
	}
	for (unsigned plane = 0; plane < type_planes(ins->form.type[0]); plane++)
		memcpy(OPERAND(0) + plane * LANES, whole[plane], PLANE_BYTES);
}

WARPWIDE(mov_unpack, OTHER, "mov BITS {unpack}", "Dh s0", .flags = ROW_PURE,
	 .prepare = choose_packing)
{
	unsigned parts = ins->group[0], bits = type_bits(ins->form.type[0]) / parts;
	uint32_t whole[2][LANES];
	memcpy(whole, OPERAND(parts), sizeof(whole));
	for (unsigned part = 0; part < parts; part++) {
		uint32_t *to = OPERAND(part);
		EVERY_LANE (i)
			to[i] = whole[part * bits / 32][i] >> part * bits % 32;
	}
}

INLINE void select_plane(struct warp *warp, const struct instruction *ins, unsigned first)
{
	uint32_t *d = OPERAND(0) + first, choice = *OPERAND(3);
	const uint32_t *a = OPERAND(1) + first, *b = OPERAND(2) + first;
	EVERY_VECTOR (i)
		vec_store(d + i,
			  vec_select(vec_from_bits(choice, i), vec_load(a + i), vec_load(b + i)));
}

WARPWIDE(selp_32, OTHER, "selp b16|u16|s16|WORD|f32", "d0 s0 s0 sp",
	 .flags = ROW_PURE | ROW_SELECTS)
{
	select_plane(warp, ins, 0);
}

WARPWIDE(selp_64, OTHER, "selp LONG|f64", "d0 s0 s0 sp", .flags = ROW_PURE | ROW_SELECTS)
{
	select_plane(warp, ins, 0);
	select_plane(warp, ins, LANES);
}

struct order {
	uint32_t less, equal;
};

/* Shifting drops the bits above a narrow value; flipping the top bit compares without sign. */
INLINE struct order compare_plane(const uint32_t *a, const uint32_t *b, unsigned shift,
				  bool is_signed)
{
	struct order order = { 0 };
	uint32_t flip = is_signed ? 0 : 0x80000000;
	EVERY_VECTOR (i) {
		signed_vec x = (signed_vec)((vec_load(a + i) << shift) ^ flip),
			   y = (signed_vec)((vec_load(b + i) << shift) ^ flip);
		order.less |= vec_to_bits(x < y, i);
		order.equal |= vec_to_bits(x == y, i);
	}
	return order;
}

INLINE void set_predicate(struct warp *warp, const struct instruction *ins, struct order order)
{
	*OPERAND(0) = relation_bits(ins->form.relation, order.less, order.equal,
				    ~(order.less | order.equal));
}

#define COMPARISON(name, is_signed, outcome)                                                       \
	static void name(struct warp *warp, const struct instruction *ins)                         \
	{                                                                                          \
		struct order order = compare_plane(OPERAND(1), OPERAND(2), 0, is_signed);          \
		*OPERAND(0) = (outcome);                                                           \
	}                                                                                          \
	struct requires_semicolon

COMPARISON(equal, true, order.equal);
COMPARISON(unequal, true, ~order.equal);
COMPARISON(less_signed, true, order.less);
COMPARISON(less_unsigned, false, order.less);
COMPARISON(at_least_signed, true, ~order.less);
COMPARISON(at_least_unsigned, false, ~order.less);

/* Greater and at most are less and at least, with the sources swapped. */
static const char *choose_comparison(struct instruction *ins)
{
	unsigned relation = ins->form.relation;
	bool is_signed = type_is_signed(ins->form.type[0]);
	if (relation == IS_GREATER || relation == (IS_LESS | IS_EQUAL)) {
		ins->op[1] = ins->operands[2].slot;
		ins->op[2] = ins->operands[1].slot;
	}
	if (relation == IS_EQUAL || relation == (IS_LESS | IS_GREATER))
		ins->run = relation == IS_EQUAL ? equal : unequal;
	else if (relation & IS_EQUAL)
		ins->run = is_signed ? at_least_signed : at_least_unsigned;
	else
		ins->run = is_signed ? less_signed : less_unsigned;
	return NULL;
}

ROW(setp_32, INTEGER, "setp UCMP WORD", "dp s0 s0", .flags = ROW_PURE,
    .prepare = choose_comparison);

WARPWIDE(setp_16, INTEGER, "setp ICMP b16|u16|s16", "dp s0 s0", .flags = ROW_PURE)
{
	set_predicate(warp, ins,
		      compare_plane(OPERAND(1), OPERAND(2), 16, type_is_signed(ins->form.type[0])));
}

WARPWIDE(setp_64, INTEGER, "setp ICMP LONG", "dp s0 s0", .flags = ROW_PURE)
{
	struct order low = compare_plane(OPERAND(1), OPERAND(2), 0, false);
	struct order high = compare_plane(OPERAND(1) + LANES, OPERAND(2) + LANES, 0,
					  type_is_signed(ins->form.type[0]));
	set_predicate(
		warp, ins,
		(struct order){ high.less | (high.equal & low.less), high.equal & low.equal });
}
