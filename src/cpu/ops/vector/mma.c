/* mma.c - D = A * B + C on tensor cores, for mma and wmma.
 *
 * PTX leaves the order and precision of the sum open. Here it runs along k in f32 (or f64, or
 * exactly for integers), and is rounded to D's type at the end.
 */
#include "cpu/ops/vector/strip.h"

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

/* One element of every lane's fragment. */
typedef struct {
	float_strip strips[STRIPS];
} plane;

/* An e5m2 is the high byte of an f16. An e4m3 is an f16 with its exponent one place further up and
 * 8 less in its bias, and has no infinity. */
INLINE void unpack_bytes(strip words, enum type type, float_strip *low, float_strip *high)
{
	if (type == TYPE_E5M2) {
		strip_from_halves(words & 0xff00ff00, low, high);
		return;
	}
	strip magnitudes = words >> 1 & 0x3f803f80, nans = (magnitudes + 0x00800080) & 0x40004000;
	strip_from_halves((words & 0x80008000) | magnitudes | nans, low, high);
	*low *= 256;
	*high *= 256;
}

INLINE float_strip byte_values(strip words, enum type type)
{
	uint32_t sign = type == TYPE_S8 ? 0x80 : 0;
	return __builtin_convertvector((signed_strip)(((words & 0xff) ^ sign) - sign), float_strip);
}

/* A register's elements, as so many planes. */
INLINE void unpack_floats(const uint32_t *words, enum type type, plane *planes)
{
	FOR_UNROLLED (unsigned i = 0; i < STRIPS; i++) {
		strip s = strip_load(words + i * STRIP);
		if (type == TYPE_F16) {
			strip_from_halves(s, &planes[0].strips[i], &planes[1].strips[i]);
		} else if (type == TYPE_BF16) {
			planes[0].strips[i] = (float_strip)(s << 16);
			planes[1].strips[i] = (float_strip)(s & 0xffff0000);
		} else if (type == TYPE_F32 || type == TYPE_TF32) {
			planes[0].strips[i] = (float_strip)(type == TYPE_F32 ? s : s & 0xffffe000);
		} else if (type == TYPE_S8 || type == TYPE_U8) {
			FOR_UNROLLED (unsigned k = 0; k < 4; k++)
				planes[k].strips[i] = byte_values(s >> 8 * k, type);
		} else {
			unpack_bytes(s << 8, type, &planes[0].strips[i], &planes[2].strips[i]);
			unpack_bytes(s, type, &planes[1].strips[i], &planes[3].strips[i]);
		}
	}
}

/* A register of B, rearranged so that quad 2 * member + parity holds what that member has of the
 * even or the odd columns. A lane of C holds one column of each parity. */
INLINE void sort_columns(const uint32_t *words, uint32_t *sorted)
{
	FOR_UNROLLED (unsigned first = 0; first < 8; first += STRIP) {
		strip s[4];
		FOR_UNROLLED (unsigned i = 0; i < 4; i++)
			s[i] = strip_load(words + 8 * i + first);
		strips_transpose(s);
		FOR_UNROLLED (unsigned i = 0; i < 4; i++)
			strip_store(sorted + 8 * i + first, s[i]);
	}
}

/* Adds to an 8x8 tile of C what one register of A and one of B give, in the order of k. The sums
 * stay in the layout of C's registers, so only the factors have to move. */
INLINE void add_products(plane sums[2], const plane *a, const plane *b, unsigned run)
{
	FOR_UNROLLED (unsigned member = 0; member < 4; member++) {
		FOR_UNROLLED (unsigned element = 0; element < run; element++) {
			const uint8_t *columns = (const uint8_t *)&b[element] + 32 * member;
			float_strip even = (float_strip)strip_repeating(columns),
				    odd = (float_strip)strip_repeating(columns + 16);
			FOR_UNROLLED (unsigned i = 0; i < STRIPS; i++) {
				float_strip rows = (float_strip)strip_spread(
					(strip)a[element].strips[i], member);
				sums[0].strips[i] =
					strip_add_product(rows, even, sums[0].strips[i]);
				sums[1].strips[i] = strip_add_product(rows, odd, sums[1].strips[i]);
			}
		}
	}
}

INLINE void store_sums(uint32_t *even, uint32_t *odd, const plane sums[2])
{
	strip nans = { 0 };
	FOR_UNROLLED (unsigned i = 0; i < STRIPS; i++) {
		strip_store(even + i * STRIP, (strip)sums[0].strips[i]);
		strip_store(odd + i * STRIP, (strip)sums[1].strips[i]);
		nans |= strip_unordered(sums[0].strips[i], sums[1].strips[i]);
	}
	if (UNLIKELY(strip_any(nans))) {
		replace_nans(even);
		replace_nans(odd);
	}
}

/* A sum of 32 products of bytes is exact in f32. */
OUT_OF_LINE void add_integers(uint32_t *d, const uint32_t *c, plane sums, bool saturates)
{
	uint32_t products[LANES];
	for (unsigned i = 0; i < STRIPS; i++)
		strip_store(products + i * STRIP,
			    (strip) __builtin_convertvector(sums.strips[i], signed_strip));
	EVERY_LANE (i) {
		uint32_t sum = c[i] + products[i];
		bool overflows = ((sum ^ c[i]) & (sum ^ products[i])) >> 31;
		d[i] = saturates && overflows ? INT32_MAX + (c[i] >> 31) : sum;
	}
}

/* What a multiplication is compiled for. C is made of 8x8 tiles, and `depth` registers of each
 * factor cover k for one of them. */
struct shape {
	enum type a, b, c, d;
	unsigned down, across, depth;
};

INLINE void multiply_tiles(struct warp *warp, const struct instruction *ins, struct shape shape)
{
	enum { MOST_PLANES = 2 * MOST_FRAGMENT_REGISTERS };
	const struct operand *as = ins->operands + ins->group[D], *bs = as + ins->group[A],
			     *cs = bs + ins->group[B], *ds = ins->operands;
	unsigned run = shape.a == TYPE_TF32                          ? 1
		       : shape.a == TYPE_F16 || shape.a == TYPE_BF16 ? 2
								     : 4;
	plane a[MOST_PLANES], b[MOST_PLANES];
	require_whole_warp(warp, ins);
	for (unsigned r = 0; r < shape.down * shape.depth; r++)
		unpack_floats(slot_at(warp, as[r].slot), shape.a, &a[r * run]);
	for (unsigned r = 0; r < shape.across * shape.depth; r++) {
		uint32_t sorted[LANES];
		sort_columns(slot_at(warp, bs[r].slot), sorted);
		unpack_floats(sorted, shape.b, &b[r * run]);
	}
	for (unsigned tile = 0; tile < shape.down * shape.across; tile++) {
		plane sums[2] = { 0 };
		if (shape.c == TYPE_F16) {
			unpack_floats(slot_at(warp, cs[tile].slot), TYPE_F16, sums);
		} else if (shape.c == TYPE_F32) {
			unpack_floats(slot_at(warp, cs[2 * tile].slot), TYPE_F32, &sums[0]);
			unpack_floats(slot_at(warp, cs[2 * tile + 1].slot), TYPE_F32, &sums[1]);
		}
		_Pragma("GCC unroll 1") for (unsigned k = 0; k < shape.depth; k++)
			add_products(sums, &a[(k * shape.down + tile % shape.down) * run],
				     &b[(k * shape.across + tile / shape.down) * run], run);
		if (shape.d == TYPE_S32) {
			FOR_UNROLLED (unsigned r = 0; r < 2; r++)
				add_integers(slot_at(warp, ds[2 * tile + r].slot),
					     slot_at(warp, cs[2 * tile + r].slot), sums[r],
					     HAS(ins, satfinite));
			continue;
		}
		if (shape.d == TYPE_F32) {
			store_sums(slot_at(warp, ds[2 * tile].slot),
				   slot_at(warp, ds[2 * tile + 1].slot), sums);
			continue;
		}
		FOR_UNROLLED (unsigned i = 0; i < STRIPS; i++)
			strip_store(slot_at(warp, ds[tile].slot) + i * STRIP,
				    strip_to_halves(sums[0].strips[i], sums[1].strips[i]));
	}
}

static void multiply_any(struct warp *warp, const struct instruction *ins)
{
	const struct form *form = &ins->form;
	struct fragment a = fragment_in(form, A);
	multiply_tiles(warp, ins,
		       (struct shape){ a.type, fragment_in(form, B).type, fragment_in(form, C).type,
				       fragment_in(form, D).type, form->m / 8u, form->n / 8u,
				       form->k / (4 * a.run) });
}

/* Tiles are written one by one, so a register of D that is also another tile's C would be lost. */
static void multiply_from_copy(struct warp *warp, const struct instruction *ins)
{
	struct operand operands[4 * MOST_FRAGMENT_REGISTERS];
	struct instruction copy = *ins;
	copy.operands = memcpy(operands, ins->operands, ins->operand_count * sizeof(*operands));
	for (unsigned r = 0; r < ins->group[C]; r++) {
		uint32_t *slot = &operands[ins->operand_count - 1 - r].slot;
		memcpy(slot_at(warp, scratch_slot(r)), slot_at(warp, *slot), PLANE_BYTES);
		*slot = scratch_slot(r);
	}
	multiply_any(warp, &copy);
}

/* What nearly all kernels use: the deepest mma, with sums in f32. */
#define MULTIPLY_USUAL(name, type)                                                                 \
	static void name(struct warp *warp, const struct instruction *ins)                         \
	{                                                                                          \
		multiply_tiles(warp, ins,                                                          \
			       (struct shape){ type, type, TYPE_F32, TYPE_F32, 2, 1, 2 });         \
	}                                                                                          \
	struct requires_semicolon

#if WIDTH == 4
MULTIPLY_USUAL(multiply_f16, TYPE_F16);
#else
/* A register of B as floats: for each k, the four even columns and the four odd ones. Converting
 * from memory yields a column's eight values in order, and is the cheapest conversion. */
INLINE void unpack_columns(const uint32_t *words, float_strip by_k[4][2])
{
	FOR_UNROLLED (unsigned parity = 0; parity < 2; parity++) {
		strip s[4];
		FOR_UNROLLED (unsigned i = 0; i < 4; i++)
			s[i] = (strip)strip_of_halves(words + 4 * (2 * i + parity));
		strips_transpose(s);
		FOR_UNROLLED (unsigned k = 0; k < 4; k++)
			by_k[k][parity] = (float_strip)s[k];
	}
}

/* Four vectors of rows take part at once, so their eight sums stay in the processor's registers. */
enum { TOGETHER = 4, TILE_VECTORS = LANES / WIDTH };

INLINE void multiply_rows(struct warp *warp, const struct operand *operands, unsigned tile,
			  vec a[2][2 * TILE_VECTORS], float_strip b[2][4][2])
{
	enum { FIRST_SUM = 10 };
	float_vec sums[TOGETHER][2];
	FOR_UNROLLED (unsigned v = 0; v < TOGETHER; v++)
		FOR_UNROLLED (unsigned side = 0; side < 2; side++)
			sums[v][side] = (float_vec)vec_load(
				slot_at(warp,
					operands[FIRST_SUM + 2 * (tile + v / TILE_VECTORS) + side]
						.slot) +
				v % TILE_VECTORS * WIDTH);
	FOR_UNROLLED (unsigned part = 0; part < 4; part++) {
		float_vec rows[TOGETHER];
		FOR_UNROLLED (unsigned v = 0; v < TOGETHER; v++)
			rows[v] = vec_of_halves(
				(const uint16_t *)&a[part / 2][tile * TILE_VECTORS + v] +
				part % 2 * WIDTH);
		FOR_UNROLLED (unsigned k = 0; k < 4; k++) {
			float_vec even = vec_repeat_four((const float *)&b[part / 2][k][0] +
							 part % 2 * 4),
				  odd = vec_repeat_four((const float *)&b[part / 2][k][1] +
							part % 2 * 4);
			FOR_UNROLLED (unsigned v = 0; v < TOGETHER; v++) {
				float_vec spread = vec_spread(rows[v], k);
				sums[v][0] = vec_fused(spread, even, sums[v][0]);
				sums[v][1] = vec_fused(spread, odd, sums[v][1]);
			}
		}
	}
	uint32_t nans = 0;
	FOR_UNROLLED (unsigned v = 0; v < TOGETHER; v++) {
		FOR_UNROLLED (unsigned side = 0; side < 2; side++)
			vec_store(
				slot_at(warp, operands[2 * (tile + v / TILE_VECTORS) + side].slot) +
					v % TILE_VECTORS * WIDTH,
				(vec)sums[v][side]);
		nans |= vec_unordered(sums[v][0], sums[v][1]);
	}
	for (unsigned r = 0; UNLIKELY(nans) && r < 2 * TOGETHER / TILE_VECTORS; r++)
		replace_nans(slot_at(warp, operands[2 * tile + r].slot));
}

/* The same sums in the same order as multiply_tiles, with fewer shuffles. */
static void multiply_f16(struct warp *warp, const struct instruction *ins)
{
	enum { FIRST_A = 4, FIRST_B = 8 };
	const struct operand *operands = ins->operands;
	vec a[2][2 * TILE_VECTORS];
	float_strip b[2][4][2];
	require_whole_warp(warp, ins);
	FOR_UNROLLED (unsigned r = 0; r < 4; r++) {
		const uint32_t *words = slot_at(warp, operands[FIRST_A + r].slot);
		EVERY_VECTOR (i)
			a[r / 2][r % 2 * TILE_VECTORS + i / WIDTH] =
				vec_sort_pairs(vec_load(words + i));
	}
	FOR_UNROLLED (unsigned r = 0; r < 2; r++)
		unpack_columns(slot_at(warp, operands[FIRST_B + r].slot), b[r]);
	/* Or the compiler would take the factors from registers, and shuffle them again. */
	__asm__("" : "+m"(a), "+m"(b));
	_Pragma("GCC unroll 1") for (unsigned tile = 0; tile < 2; tile += TOGETHER / TILE_VECTORS)
		multiply_rows(warp, operands, tile, a, b);
}
#endif
MULTIPLY_USUAL(multiply_bf16, TYPE_BF16);
MULTIPLY_USUAL(multiply_tf32, TYPE_TF32);

static step_fn *choose_multiplication(const struct instruction *ins)
{
	const struct operand *cs = registers_of(ins, C);
	const enum type *types = ins->form.type;
	for (unsigned d = 0; d < ins->group[D]; d++)
		for (unsigned c = 0; c < ins->group[C]; c++)
			if (ins->operands[d].slot == cs[c].slot &&
			    (c != d || ins->group[C] != ins->group[D]))
				return multiply_from_copy;
	if (types[D] != TYPE_F32 || types[C] != TYPE_F32 || ins->form.m != 16 || ins->form.n != 8 ||
	    ins->group[B] != 2)
		return multiply_any;
	return types[A] == TYPE_F16    ? multiply_f16
	       : types[A] == TYPE_BF16 ? multiply_bf16
	       : types[A] == TYPE_TF32 ? multiply_tf32
				       : multiply_any;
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
	if (!ins->run)
		ins->run = choose_multiplication(ins);
	return NULL;
}

#define WORDS "Dw Sw Sw Sw", .ends = END_MEET, .prepare = check_fragments
#define DOUBLES "D0 S0 S0 S0", .ends = END_MEET, .prepare = check_fragments
#define MMA "mma sync aligned row col "
#define WMMA "wmma mma sync aligned LAYOUT LAYOUT "
#define SHAPES_16 "m16n16k16|m8n32k16|m32n8k16 "

ROW(mma_f16, TENSOR, MMA "m16n8k8|m16n8k16 f16|f32 f16 f16 f16|f32", WORDS);
ROW(mma_bf16, TENSOR, MMA "m16n8k8|m16n8k16 f32 bf16 bf16 f32", WORDS);
ROW(mma_tf32, TENSOR, MMA "m16n8k4|m16n8k8 f32 tf32 tf32 f32", WORDS);
ROW(mma_fp8, TENSOR, MMA "m16n8k16|m16n8k32 f16|f32 e4m3|e5m2 e4m3|e5m2 f16|f32", WORDS);
ROW(mma_f64, TENSOR, MMA "m8n8k4|m16n8k4|m16n8k8|m16n8k16 rn? f64 f64 f64 f64", DOUBLES,
    .run = multiply_exactly);
ROW(mma_int8, TENSOR, MMA "m8n8k16|m16n8k16|m16n8k32 satfinite? s32 s8|u8 s8|u8 s32", WORDS);
ROW(mma_int4, TENSOR, MMA "m8n8k32|m16n8k32|m16n8k64 satfinite? s32 s4|u4 s4|u4 s32", WORDS,
    .run = multiply_exactly);
ROW(mma_bits, TENSOR, MMA "m8n8k128|m16n8k128|m16n8k256 s32 b1 b1 s32 xor|and popc", WORDS,
    .run = multiply_exactly);
ROW(wmma_f16, TENSOR, WMMA SHAPES_16 "f16|f32 f16|f32", WORDS);
ROW(wmma_bf16, TENSOR, WMMA SHAPES_16 "f32 bf16 bf16 f32", WORDS);
ROW(wmma_tf32, TENSOR, WMMA "m16n16k8 f32 tf32 tf32 f32", WORDS);
ROW(wmma_f64, TENSOR, WMMA "m8n8k4 rn? f64 f64 f64 f64", DOUBLES, .run = multiply_exactly);
ROW(wmma_int8, TENSOR, WMMA SHAPES_16 "satfinite? s32 s8|u8 s8|u8 s32", WORDS);
