/* wgmma.c - the arithmetic of wgmma. See ops/warpgroup.h.
 *
 * The factors become f32 and are spread out as the lanes of D need them, so D is never rearranged.
 * Each sum runs along k with one rounding a step. Sums of 32 products of bytes are exact in f32,
 * so integers go the same way.
 */
#include "cpu/ops/vector/strip.h"

#include "cpu/ops/warpgroup.h"

enum { MOST_DEPTH = 32, BAND_BYTES = 8 * DEPTH_BYTES, HALVES = 2, TOGETHER = 4 };

INLINE float e4m3_to_float(uint32_t byte)
{
	uint32_t half = (byte & 0x7f) == 0x7f ? 0x7fff : (byte & 0x7f) << 7 | (byte & 0x80) << 8;
	return half_to_float(half) * 256;
}

static void unpack_band(enum type type, const uint8_t *restrict bytes, float *restrict values)
{
	typedef uint16_t __attribute__((may_alias)) half;
	typedef uint32_t __attribute__((may_alias)) word;
	const half *halves = __builtin_assume_aligned(bytes, 64);
	const word *words = __builtin_assume_aligned(bytes, 64);
#define UNPACK(size, expression)                                                                   \
	for (unsigned i = 0; i < BAND_BYTES / (size); i++)                                         \
		values[i] = expression;                                                            \
	return
	switch (type) {
	case TYPE_F16:
		UNPACK(2, half_to_float(halves[i]));
	case TYPE_BF16:
		UNPACK(2, as_float((uint32_t)halves[i] << 16));
	case TYPE_TF32:
		UNPACK(4, as_float(words[i] & 0xffffe000));
	case TYPE_E4M3:
		UNPACK(1, e4m3_to_float(bytes[i]));
	case TYPE_E5M2:
		UNPACK(1, half_to_float((uint32_t)bytes[i] << 8));
	case TYPE_S8:
		UNPACK(1, (int8_t)bytes[i]);
	default:
		UNPACK(1, bytes[i]);
	}
}

/* by_k[k][i]: element k of the band's row order[i]. */
INLINE void read_band(const struct factor *factor, enum type type, unsigned band, unsigned depth,
		      const unsigned order[8], float by_k[][8])
{
	_Alignas(64) float values[8 * MOST_DEPTH];
	unpack_band(type, factor->bytes + band * BAND_BYTES, values);
	for (unsigned k = 0; factor->is_transposed && k < depth; k++)
		FOR_UNROLLED (unsigned i = 0; i < 8; i++)
			by_k[k][i] = values[8 * k + order[i]];
	for (unsigned k = 0; !factor->is_transposed && k < depth; k += 4) {
		for (unsigned first = 0; first < 8; first += STRIP) {
			strip rows[4];
			FOR_UNROLLED (unsigned i = 0; i < 4; i++)
				rows[i] = strip_of_quads(
					&values[order[first + i] * depth + k],
					&values[order[first + STRIP - 4 + i] * depth + k]);
			strips_transpose(rows);
			FOR_UNROLLED (unsigned i = 0; i < 4; i++)
				strip_store(&by_k[k + i][first], rows[i]);
		}
	}
}

/* spread[k][half][lane]: element k of the row that the lane has in that half of a warp's 16. */
typedef float spread_rows[MOST_DEPTH][HALVES * LANES];

INLINE void spread_a(const struct product *product, enum type type, unsigned warp, unsigned depth,
		     spread_rows spread)
{
	static const unsigned in_order[8] = { 0, 1, 2, 3, 4, 5, 6, 7 };
	_Alignas(64) float by_k[MOST_DEPTH + 2][8];
	memset(by_k[depth], 0, 2 * sizeof(by_k[0])); /* vec_pick reads on */
	vec sign = vec_all((uint32_t)product->is_negated << 31);
	for (unsigned half = 0; half < HALVES; half++) {
		read_band(&product->a, type, HALVES * warp + half, depth, in_order, by_k);
		for (unsigned k = 0; k < depth; k++)
			EVERY_VECTOR (i)
				vec_store(&spread[k][half * LANES + i],
					  vec_pick(&by_k[k][i / 4], vec_counting(0) / 4) ^ sign);
	}
}

/* A band of D is four values of each lane: a pair of neighbours in each half. */
INLINE vec load_sums(struct warp *warp, const struct operand *registers, enum type type,
		     unsigned pair, unsigned side, unsigned first)
{
	if (type == TYPE_F32)
		return vec_load(slot_at(warp, registers[2 * pair + side].slot) + first);
	const uint32_t *words = slot_at(warp, registers[pair].slot) + first;
	float values[WIDTH];
	for (unsigned i = 0; i < WIDTH; i++)
		values[i] = half_to_float(words[i] >> 16 * side);
	return vec_load(values);
}

static __attribute__((noinline)) void store_narrowed(struct warp *warp,
						     const struct instruction *ins,
						     const struct product *product, unsigned pair,
						     unsigned first, const float_vec sums[2])
{
	if (ins->form.type[0] == TYPE_F16) {
		uint32_t *words = slot_at(warp, product->results[pair].slot) + first;
		for (unsigned i = 0; i < WIDTH; i++)
			words[i] = float_to_half(sums[0][i]) | float_to_half(sums[1][i]) << 16;
		return;
	}
	for (unsigned r = 2 * pair; r < 2 * pair + 2; r++) {
		const uint32_t *before = slot_at(warp, product->sums[r].slot) + first;
		uint32_t *words = slot_at(warp, product->results[r].slot) + first;
		for (unsigned i = 0; i < WIDTH; i++) {
			int64_t total = (int64_t)(int32_t)sums[r % 2][i] +
					(product->accumulates ? (int32_t)before[i] : 0);
			words[i] = (uint32_t)(!HAS(ins, satfinite) ? total
					      : total < INT32_MIN  ? INT32_MIN
					      : total > INT32_MAX  ? INT32_MAX
								   : total);
		}
	}
}

/* Eight vectors of sums stay in the processor's registers. `from` counts the lanes of both halves.
 */
INLINE void multiply_part(struct warp *warp, const struct instruction *ins,
			  const struct product *product, spread_rows a, float b[][8], unsigned band,
			  unsigned from, unsigned depth)
{
	enum type type = ins->form.type[0];
	bool continues = product->accumulates && type != TYPE_S32;
	float_vec sums[TOGETHER][2];
	FOR_UNROLLED (unsigned v = 0, at = from; v < TOGETHER; v++, at += WIDTH)
		FOR_UNROLLED (unsigned side = 0; side < 2; side++)
			sums[v][side] =
				(float_vec)(continues ? load_sums(warp, product->sums, type,
								  HALVES * band + at / LANES, side,
								  at % LANES)
						      : vec_all(0));
	_Pragma("GCC unroll 2") for (unsigned k = 0; k < depth; k++)
	{
		float_vec even = vec_repeat_four(&b[k][0]), odd = vec_repeat_four(&b[k][4]);
		FOR_UNROLLED (unsigned v = 0; v < TOGETHER; v++) {
			float_vec row = (float_vec)vec_load(&a[k][from + v * WIDTH]);
			sums[v][0] = vec_fused(row, even, sums[v][0]);
			sums[v][1] = vec_fused(row, odd, sums[v][1]);
		}
	}
	FOR_UNROLLED (unsigned v = 0, at = from; v < TOGETHER; v++, at += WIDTH) {
		unsigned pair = HALVES * band + at / LANES;
		if (type != TYPE_F32)
			store_narrowed(warp, ins, product, pair, at % LANES,
				       (const float_vec[2]){ sums[v][0], sums[v][1] });
		FOR_UNROLLED (unsigned side = 0; type == TYPE_F32 && side < 2; side++)
			vec_store(slot_at(warp, product->results[2 * pair + side].slot) +
					  at % LANES,
				  /* NOLINTNEXTLINE(misc-redundant-expression): a test for NaN */
				  vec_select((vec)(sums[v][side] != sums[v][side]),
					     vec_all(0x7fffffff), (vec)sums[v][side]));
	}
}

static void multiply(struct warp *warp, const struct instruction *ins)
{
	/* A lane's two columns are neighbours, and the four lanes of a row follow each other. */
	static const unsigned even_then_odd[8] = { 0, 2, 4, 6, 1, 3, 5, 7 };
	_Alignas(64) spread_rows a[WARPGROUP_WARPS];
	_Alignas(64) float b[MOST_DEPTH][8];
	struct product product;
	unsigned depth = ins->form.k;
	warpgroup_issue(warp, ins, &product);
	for (unsigned i = 0; i < WARPGROUP_WARPS; i++)
		spread_a(&product, ins->form.type[1], i, depth, a[i]);
	for (unsigned band = 0; band < ins->form.n / 8u; band++) {
		read_band(&product.b, ins->form.type[2], band, depth, even_then_odd, b);
		for (unsigned i = 0; i < WARPGROUP_WARPS; i++)
			FOR_UNROLLED (unsigned from = 0; from < HALVES * LANES;
				      from += TOGETHER * WIDTH)
				multiply_part(product.warps[i], ins, &product, a[i], b, band, from,
					      depth);
	}
}

#define WGMMA "wgmma mma_async sync aligned "
#define PRODUCT .ends = END_BARRIER, .run = multiply, .prepare = warpgroup_check_form
#define OPERANDS "Uw S* sl sp"

ROW(wgmma_f16, TENSOR, WGMMA "m64n#k16 f16|f32 f16 f16", OPERANDS " si si si si?", PRODUCT);
ROW(wgmma_bf16, TENSOR, WGMMA "m64n#k16 f32 bf16 bf16", OPERANDS " si si si si?", PRODUCT);
ROW(wgmma_tf32, TENSOR, WGMMA "m64n#k8 f32 tf32 tf32", OPERANDS " si si", PRODUCT);
ROW(wgmma_fp8, TENSOR, WGMMA "m64n#k32 f16|f32 e4m3|e5m2 e4m3|e5m2", OPERANDS " si si", PRODUCT);
ROW(wgmma_int8, TENSOR, WGMMA "m64n#k32 satfinite? s32 s8|u8 s8|u8", OPERANDS, PRODUCT);
