#include "binary/sass_range.h"

#include "base/alloc.h"

enum { JOIN_UNIT = 8, MOST_STEPS = 512 };

static const struct range anything = { .extent = UNBOUNDED };

static void mark_join(struct range_finder *finder, int64_t offset)
{
	if (offset >= 0 && (uint64_t)offset < finder->code->text.size)
		finder->joins[offset / JOIN_UNIT] = true;
}

static void find_joins(struct range_finder *finder)
{
	const struct sass *code = finder->code;
	struct instruction instruction;

	finder->joins = xcalloc(code->text.size / JOIN_UNIT + 1, sizeof *finder->joins);
	for (size_t at = 0; at < code->text.size; at += code->family->size) {
		if (!sass_decode(code, at, &instruction))
			continue;
		if (instruction.branches)
			mark_join(finder,
				  (int64_t)(at + code->family->size) + instruction.distance);
		finder->lost |= instruction.jumps_anywhere && !finder->jump_targets.size;
	}
	for (size_t at = 0; at < finder->jump_targets.size; at += sizeof(uint32_t))
		mark_join(finder,
			  (int64_t)span_number_at(finder->jump_targets, at, sizeof(uint32_t)));
}

/* Moves *offset back to the instruction that surely gave the register its value. */
static bool find_writer(struct range_finder *finder, size_t *offset, unsigned reg,
			struct instruction *writer)
{
	while (*offset && !finder->joins[*offset / JOIN_UNIT] && finder->steps_left) {
		finder->steps_left--;
		*offset -= finder->code->family->size;
		if (!sass_decode(finder->code, *offset, writer))
			continue;
		if (writer->opaque)
			return false;
		if (writer->destination <= reg && reg < writer->destination + writer->may_write)
			return writer->destination == reg && !writer->predicated;
	}
	return false;
}

static bool is_bounded(struct range range)
{
	return range.extent < UNBOUNDED;
}

static struct range clamped(struct range range)
{
	range.extent = MIN_OF(range.extent, UNBOUNDED);
	return range.least < INT32_MIN || range.least > INT32_MAX ? anything : range;
}

static struct range product(struct range a, struct range b)
{
	if (b.extent)
		return a.extent ? anything : product(b, a);
	if (b.least < 0)
		return anything;
	if (b.least == 1)
		return a;
	return clamped((struct range){ .least = a.least * b.least, .extent = a.extent * b.least });
}

static struct range sum(struct range a, struct range b)
{
	struct range total =
		b.addend.field.count && (!a.addend.field.count || b.addend.value > a.addend.value)
			? b
			: a;

	total.least = a.least + b.least;
	total.extent = a.extent + b.extent;
	return clamped(total);
}

/* The largest value, if none is negative. */
static int64_t most_of(struct range range)
{
	return is_bounded(range) && range.least >= 0 ? range.least + range.extent : UINT32_MAX;
}

static struct range up_to(int64_t most)
{
	return clamped((struct range){ .extent = most });
}

static struct range range_of(struct range_finder *finder, size_t offset, struct term term)
{
	struct instruction writer;

	if (term.kind == TERM_NUMBER)
		return clamped((struct range){ term.value, 0, term, offset });
	if (term.kind == TERM_UNKNOWN || !find_writer(finder, &offset, term.value, &writer))
		return anything;
	struct formula formula = finder->code->family->formula(finder->code->arch, &writer);

	if (formula.kind == FORMULA_UNKNOWN)
		return anything;
	struct range b = range_of(finder, offset, formula.b);
	struct range c = range_of(finder, offset, formula.c);
	struct range d = range_of(finder, offset, formula.d);
	struct range a = range_of(finder, offset, formula.a);

	switch (formula.kind) {
	case FORMULA_SUM:
		return sum(sum(product(a, b), c), d);
	case FORMULA_AND:
		return up_to(MIN_OF(most_of(a), most_of(b)));
	case FORMULA_SHIFT_RIGHT:
		return up_to(most_of(a) >> b.least);
	default:
		return up_to(most_of(a));
	}
}

struct range range_find(struct range_finder *finder, size_t offset, unsigned reg)
{
	if (reg == NO_REGISTER)
		return (struct range){ 0 };
	if (!finder->joins)
		find_joins(finder);
	finder->steps_left = MOST_STEPS;
	return finder->lost ? anything : range_of(finder, offset, term_of_register(reg));
}

void range_finder_release(struct range_finder *finder)
{
	free(finder->joins);
	finder->joins = NULL;
}
