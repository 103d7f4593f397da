/* mma.c - D = A * B + C on tensor cores, for mma and wmma.
 *
 * PTX leaves the order and precision of the sum open. Here it runs along k in f32 (or f64, or
 * exactly for integers), and is rounded to D's type at the end.
 */
#include "cpu/ops/vector/simd.h"

#include "cpu/ops/formats.h"
#include "cpu/ops/fragment.h"

#include <math.h>

enum { MOST_ELEMENTS = 16 * 256, MOST_RESULTS = 256 };
enum matrix { D, A, B, C };

/* wmma names f16 inputs only by leaving their types out. */
static struct fragment fragment_in(const struct form *form, enum matrix which)
{
	enum type type = form->type[2] ? form->type[which]
			 : which == D  ? form->type[0]
			 : which == C  ? form->type[1]
				       : TYPE_F16;
	if (which == A || which == B)
		return fragment_of(type, which == A ? form->m : form->n, form->k, false);
	return fragment_of(type, form->m, form->n, true);
}

static const struct operand *registers_of(const struct instruction *ins, enum matrix which)
{
	const struct operand *first = ins->operands;
	for (unsigned i = 0; i < which; i++)
		first += ins->group[i];
	return first;
}

/* Element `index` of every lane. */
INLINE void unpack_floats(struct warp *warp, const struct operand *registers,
			  const struct fragment *fragment, unsigned index, float values[LANES])
{
	const uint32_t *words = slot_at(warp, registers[index / fragment->per_register].slot);
	unsigned shift = index % fragment->per_register * type_bits(fragment->type);
	if (fragment->type == TYPE_F16) {
		EVERY_LANE (i)
			values[i] = half_to_float(words[i] >> shift);
	} else if (type_bits(fragment->type) == 8) {
		for (unsigned i = 0; i < LANES; i++)
			values[i] = (float)format_read(fragment->type, words[i] >> shift, false);
	} else {
		uint32_t kept = fragment->type == TYPE_F32    ? 0xffffffff
				: fragment->type == TYPE_TF32 ? 0xffffe000
							      : 0xffff0000;
		unsigned up = fragment->type == TYPE_BF16 ? 16 - shift : 0;
		EVERY_LANE (i)
			values[i] = as_float(words[i] << up & kept);
	}
}

/* by_k[k][r]: element k of row r of A, or of column r of B. */
static void unpack_factor(struct warp *warp, const struct instruction *ins, enum matrix which,
			  float by_k[32][32])
{
	struct fragment fragment = fragment_in(&ins->form, which);
	for (unsigned index = 0; index < fragment.registers * fragment.per_register; index++) {
		float values[LANES];
		unpack_floats(warp, registers_of(ins, which), &fragment, index, values);
		struct cell corner = fragment_cell(&fragment, 0, index);
		for (unsigned member = 0; member < 4; member++)
			for (unsigned group = 0; group < 8; group++)
				by_k[corner.column + member * fragment.run][corner.row + group] =
					values[4 * group + member];
	}
}

static void multiply_floats(struct warp *warp, const struct instruction *ins)
{
	_Alignas(64) float a[32][32], b[32][32], sums[MOST_RESULTS / LANES][LANES] = { 0 };
	struct fragment c = fragment_in(&ins->form, C), d = fragment_in(&ins->form, D);
	unsigned count = c.registers * c.per_register;
	require_whole_warp(warp, ins);
	unpack_factor(warp, ins, A, a);
	unpack_factor(warp, ins, B, b);
	for (unsigned index = 0; index < count; index++) {
		struct cell corner = fragment_cell(&c, 0, index);
		unpack_floats(warp, registers_of(ins, C), &c, index, sums[index]);
		for (unsigned member = 0; member < 4; member++) {
			typedef float rows __attribute__((vector_size(32)));
			rows sum, column;
			for (unsigned group = 0; group < 8; group++)
				sum[group] = sums[index][4 * group + member];
			for (unsigned k = 0; k < ins->form.k; k++) {
				memcpy(&column, &a[k][corner.row], sizeof(column));
				sum += column * b[k][corner.column + 2 * member];
			}
			for (unsigned group = 0; group < 8; group++)
				sums[index][4 * group + member] = sum[group];
		}
	}
	for (unsigned r = 0; r < d.registers; r++) {
		uint32_t *words = slot_at(warp, ins->operands[r].slot);
		if (d.type == TYPE_F32) {
			EVERY_LANE (i)
				words[i] = float_result(sums[r][i]);
		} else {
			EVERY_LANE (i)
				words[i] = float_to_half(sums[2 * r][i]) |
					   float_to_half(sums[2 * r + 1][i]) << 16;
		}
	}
}

/* Row by row, each element extended to 64 bits. */
static void unpack_exactly(struct warp *warp, const struct instruction *ins, enum matrix which,
			   uint64_t *elements)
{
	struct fragment fragment = fragment_in(&ins->form, which);
	for (unsigned index = 0; index < fragment.registers * fragment.per_register; index++) {
		for (unsigned lane = 0; lane < LANES; lane++) {
			uint64_t bits = operand_get(
				warp, &registers_of(ins, which)[index / fragment.per_register],
				lane);
			struct cell cell = fragment_cell(&fragment, lane, index);
			elements[cell.row * fragment.columns + cell.column] = type_extend(
				fragment.type,
				bits >> index % fragment.per_register * type_bits(fragment.type));
		}
	}
}

static uint64_t exact_dot(const struct instruction *ins, const uint64_t *a, const uint64_t *b,
			  uint64_t sum)
{
	if (ins->form.type[0] == TYPE_F64) {
		double total = format_read(TYPE_F64, sum, false);
		for (unsigned k = 0; k < ins->form.k; k++)
			total = fma(format_read(TYPE_F64, a[k], false),
				    format_read(TYPE_F64, b[k], false), total);
		return format_write(TYPE_F64, isnan(total) ? NAN : total, ROUND_NEAREST, 0);
	}
	for (unsigned k = 0; k < ins->form.k; k++)
		sum += HAS(ins, xor) ? a[k] ^ b[k] : a[k] * b[k];
	int64_t total = (int64_t)sum;
	return HAS(ins, satfinite) ? (uint64_t)(total < INT32_MIN   ? INT32_MIN
						: total > INT32_MAX ? INT32_MAX
								    : total)
				   : sum;
}

static void multiply_exactly(struct warp *warp, const struct instruction *ins)
{
	uint64_t a[MOST_ELEMENTS], b[MOST_ELEMENTS / 2], c[MOST_RESULTS] = { 0 };
	memset(a, 0, sizeof(*a) * ins->form.m * ins->form.k);
	memset(b, 0, sizeof(*b) * ins->form.n * ins->form.k);
	struct fragment d = fragment_in(&ins->form, D);
	require_whole_warp(warp, ins);
	unpack_exactly(warp, ins, A, a);
	unpack_exactly(warp, ins, B, b);
	unpack_exactly(warp, ins, C, c);
	for (unsigned index = 0; index < d.registers; index++) {
		for (unsigned lane = 0; lane < LANES; lane++) {
			struct cell cell = fragment_cell(&d, lane, index);
			operand_set(warp, &ins->operands[index], lane,
				    exact_dot(ins, &a[cell.row * ins->form.k],
					      &b[cell.column * ins->form.k],
					      c[cell.row * d.columns + cell.column]));
		}
	}
}

static const char *check_fragments(struct instruction *ins)
{
	for (enum matrix which = D; which <= C; which++) {
		struct fragment fragment = fragment_in(&ins->form, which);
		bool has_copies = !ins->form.type[2] && (which == A || which == B);
		if (!fragment_is_valid(fragment))
			return "this shape is unknown for these types";
		if (ins->group[which] !=
		    (has_copies ? MOST_FRAGMENT_REGISTERS : fragment.registers))
			return "a matrix does not have the right number of registers";
	}
	return NULL;
}

#define WORDS "Dw Sw Sw Sw", .ends = END_MEET, .prepare = check_fragments
#define DOUBLES "D0 S0 S0 S0", .ends = END_MEET, .prepare = check_fragments
#define MMA "mma sync aligned row col "
#define WMMA "wmma mma sync aligned LAYOUT LAYOUT "
#define SHAPES_16 "m16n16k16|m8n32k16|m32n8k16 "

ROW(mma_f16, TENSOR, MMA "m16n8k8|m16n8k16 f16|f32 f16 f16 f16|f32", WORDS, .run = multiply_floats);
ROW(mma_bf16, TENSOR, MMA "m16n8k8|m16n8k16 f32 bf16 bf16 f32", WORDS, .run = multiply_floats);
ROW(mma_tf32, TENSOR, MMA "m16n8k4|m16n8k8 f32 tf32 tf32 f32", WORDS, .run = multiply_floats);
ROW(mma_fp8, TENSOR, MMA "m16n8k16|m16n8k32 f16|f32 e4m3|e5m2 e4m3|e5m2 f16|f32", WORDS,
    .run = multiply_floats);
ROW(mma_f64, TENSOR, MMA "m8n8k4|m16n8k4|m16n8k8|m16n8k16 rn? f64 f64 f64 f64", DOUBLES,
    .run = multiply_exactly);
ROW(mma_int8, TENSOR, MMA "m8n8k16|m16n8k16|m16n8k32 satfinite? s32 s8|u8 s8|u8 s32", WORDS,
    .run = multiply_exactly);
ROW(mma_int4, TENSOR, MMA "m8n8k32|m16n8k32|m16n8k64 satfinite? s32 s4|u4 s4|u4 s32", WORDS,
    .run = multiply_exactly);
ROW(mma_bits, TENSOR, MMA "m8n8k128|m16n8k128|m16n8k256 s32 b1 b1 s32 xor|and popc", WORDS,
    .run = multiply_exactly);
ROW(wmma_f16, TENSOR, WMMA SHAPES_16 "f16|f32 f16|f32", WORDS, .run = multiply_floats);
ROW(wmma_bf16, TENSOR, WMMA SHAPES_16 "f32 bf16 bf16 f32", WORDS, .run = multiply_floats);
ROW(wmma_tf32, TENSOR, WMMA "m16n16k8 f32 tf32 tf32 f32", WORDS, .run = multiply_floats);
ROW(wmma_f64, TENSOR, WMMA "m8n8k4 rn? f64 f64 f64 f64", DOUBLES, .run = multiply_exactly);
ROW(wmma_int8, TENSOR, WMMA SHAPES_16 "satfinite? s32 s8|u8 s8|u8 s32", WORDS,
    .run = multiply_exactly);
