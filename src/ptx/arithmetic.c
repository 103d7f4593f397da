#include "ptx/arithmetic.h"

#include <float.h>
#include <math.h>

#include "base/map.h"
#include "ptx/lexer.h"

enum { ROUNDINGS = 4 }; /* that a generator may have made in working out a constant */

/* A compiler chooses among the opcodes of a row by what surrounds them. It also chooses between a
 * comparison and `min` or `max`, so none of those counts. */
static const struct {
	const char *name, *opcodes[6];
} operations[] = {
	{ "addition", { "add.", "fma.", "mad.", "mma.", "wmma.mma.", "wgmma." } },
	{ "multiplication", { "mul.", "fma.", "mad.", "mma.", "wmma.mma.", "wgmma." } },
	{ "subtraction", { "sub.", "neg." } },
	{ "division", { "div.", "rcp." } },
	{ "square root", { "sqrt.", "rsqrt." } },
	{ "exponential", { "ex2." } },
	{ "logarithm", { "lg2." } },
	{ "sine", { "sin." } },
	{ "cosine", { "cos." } },
	{ "tanh", { "tanh." } },
};

static unsigned operations_of(struct span word)
{
	unsigned found = 0;

	if (!span_contains(word, ".f16") && !span_contains(word, ".bf16") &&
	    !span_contains(word, ".f32") && !span_contains(word, ".f64"))
		return 0;
	for (size_t i = 0; i < COUNT_OF(operations); i++)
		for (size_t j = 0; j < COUNT_OF(operations->opcodes) && operations[i].opcodes[j];
		     j++)
			found |= (unsigned)span_starts(word, operations[i].opcodes[j]) << i;
	return found;
}

static void add_ptx(struct arithmetic *arithmetic, struct span ptx)
{
	arithmetic->known &= ptx.size > 0;
	for (struct lexer lexer = lexer_start(ptx.size ? ptx : span_of(""), NULL);
	     lexer.kind != TOKEN_END; lexer_next(&lexer)) {
		if (lexer.kind == TOKEN_WORD)
			arithmetic->operations |= operations_of(lexer_token(&lexer));
		if (lexer.kind != TOKEN_FLOAT32 && lexer.kind != TOKEN_FLOAT64)
			continue;
		double value = dtype_to_double(lexer.kind == TOKEN_FLOAT32 ? DTYPE_F32 : DTYPE_F64,
					       lexer.value);

		/* An unrolled reduction has no need of its starting value. */
		if (isfinite(value) && value != 0 && value != 1)
			VEC_PUSH(arithmetic->constants, value);
	}
}

static int constant_order(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

struct arithmetic arithmetic_of(const struct op *ops, size_t count)
{
	struct arithmetic arithmetic = { .known = true };
	struct map seen = { 0 };

	for (size_t i = 0; i < count; i++) {
		const struct kernel *kernel = ops[i].kernel;

		if (!kernel || map_get(&seen, digest_span(&kernel->identity)))
			continue;
		map_keep_first(&seen, digest_span(&kernel->identity), kernel);
		add_ptx(&arithmetic,
			kernel->language == LANGUAGE_PTX ? kernel->source : kernel->built_ptx);
	}
	VEC_SORT(arithmetic.constants, constant_order);
	size_t distinct = 0;

	VEC_EACH (constant, arithmetic.constants)
		if (!distinct || *constant != arithmetic.constants.items[distinct - 1])
			arithmetic.constants.items[distinct++] = *constant;
	arithmetic.constants.count = distinct;
	map_release(&seen);
	return arithmetic;
}

const char *arithmetic_own_operation(const struct arithmetic *ours, const struct arithmetic *theirs)
{
	unsigned own = ours->operations & ~theirs->operations;

	return own ? operations[__builtin_ctz(own)].name : NULL;
}

bool arithmetic_same_constants(const struct arithmetic *a, const struct arithmetic *b)
{
	bool same = a->constants.count == b->constants.count;

	for (size_t i = 0; same && i < a->constants.count; i++)
		same = a->constants.items[i] == b->constants.items[i];
	return same;
}

static bool is_whole(double value)
{
	return value > 0.5 && fabs(value - round(value)) <= ROUNDINGS * FLT_EPSILON * value;
}

/* Whether the ratio is that of a factor of base's count to one of head's, either way up. */
static bool is_ratio_of_sizes(double ratio, const uint64_t counts[2])
{
	double base = (double)counts[0], head = (double)counts[1];

	return (is_whole(base / ratio) && is_whole(head * ratio)) ||
	       (is_whole(base * ratio) && is_whole(head / ratio));
}

static bool follows_from(double before, double after, const uint64_t counts[2])
{
	double ratio = after / before;

	/* Attention scales by the root of a size. */
	return ratio == 1 || (ratio > 0 && (is_ratio_of_sizes(ratio, counts) ||
					    is_ratio_of_sizes(ratio * ratio, counts)));
}

const double *arithmetic_new_constant(const struct arithmetic *base, const struct arithmetic *head,
				      const uint64_t counts[2])
{
	VEC_EACH (after, head->constants) {
		/* A variance divides by n - 1. */
		bool known =
			follows_from(1, *after, counts) ||
			(is_whole(1 / *after) && is_whole((double)counts[1] / (1 / *after + 1)));

		VEC_EACH (before, base->constants)
			known = known || follows_from(*before, *after, counts);
		if (!known)
			return after;
	}
	return NULL;
}
