#include "compare/run/hard_plan.h"

#include <math.h>

#include "compare/pairs/inputs.h"
#include "compare/run/stored_types.h"
#include "compile/arguments.h"
#include "ptx/effects.h"
#include "ptx/scan.h"

/* Sums of products of larger constants would overflow, in an order that is no fault of head's. */
#define LARGEST_CONSTANT 1e9
#define LARGEST_INTEGER 0x1p53

enum { SNIFFED_WORDS = 4096, TABLE_CONSTANTS = 8, SHORTEST_ROW = 8 };

/* What one side's launches do with a buffer. */
struct use {
	bool passed, written, paired;
	const struct op *first_reader; /* a launch; or NULL */
	const struct reference *ref;   /* by which that reads it */
};

struct planner {
	struct run_pair *run;
	struct use *uses[SIDES];
	struct hard_plan plan;
	size_t float_inputs;
	struct map signatures;
};

static const struct buffer *buffer_at(const struct planner *planner, enum side side, size_t index)
{
	return &planner->run->pair->pairing.sides[side]->buffers[index];
}

static struct use *trace_uses(struct run_pair *run, const struct schedule *schedule)
{
	struct use *uses = ARENA_NEW(&run->arena, struct use, schedule->buffer_count);

	for (const struct op *op = schedule->ops; op < schedule->ops + schedule->op_count; op++)
		for (const struct reference *ref = op->refs; ref < op->refs + op->ref_count;
		     ref++) {
			enum access access = arguments_access(run->builder, op, ref);
			struct use *use = &uses[ref->buffer];

			use->passed = true;
			use->written |= access & ACCESS_WRITE;
			if (op->kernel && access & ACCESS_READ && !use->first_reader) {
				use->first_reader = op;
				use->ref = ref;
			}
		}
	return uses;
}

static struct span entry_text(const struct builder *builder, const struct kernel *kernel)
{
	struct span ptx = builder_get(builder, kernel)->ptx;

	return ptx.size ? ptx_find_entry(ptx, builder_entry(builder, kernel)->symbol) : ptx;
}

/* Empty if the values are seeded. */
static struct span recorded(const struct seed *seed)
{
	return seed->contents.data ? seed->contents : seed->sample;
}

static bool is_uniform(struct span bytes, size_t width)
{
	return bytes.size >= width &&
	       memcmp(bytes.data, bytes.data + width, bytes.size - width) == 0;
}

static bool has_same_values(const struct planner *planner, size_t base, size_t head)
{
	const struct seed *a = &planner->run->plan.seeds[BASE][base],
			  *b = &planner->run->plan.seeds[HEAD][head];

	return buffer_at(planner, BASE, base)->size == buffer_at(planner, HEAD, head)->size &&
	       span_equal(recorded(a), recorded(b)) && (a->contents.data || a->key == b->key);
}

static size_t counterpart(const struct planner *planner, size_t base)
{
	const struct run_pair *run = planner->run;
	size_t partner = run->pair->pairing.buffers[BASE][base];

	if (partner != UNPAIRED && !planner->uses[HEAD][partner].paired &&
	    has_same_values(planner, base, partner))
		return partner;
	for (size_t head = 0; head < run->pair->pairing.sides[HEAD]->buffer_count; head++)
		if (run->plan.is_input[HEAD][head] && !planner->uses[HEAD][head].paired &&
		    has_same_values(planner, base, head))
			return head;
	return UNPAIRED;
}

/* Words of any float type have a moderate exponent as f32. Of random bits, one in three does. */
static bool looks_like_floats(struct span bytes)
{
	size_t words = MIN_OF(bytes.size / dtypes[DTYPE_F32].size, SNIFFED_WORDS), moderate = 0,
	       others = 0;

	for (size_t i = 0; i < words; i++) {
		double size =
			fabs(dtype_to_double(DTYPE_F32, dtype_load(DTYPE_F32, bytes.data, i)));

		moderate += size > 0x1p-60 && size < 0x1p30;
		others += size != 0 && !(size > 0x1p-60 && size < 0x1p30);
	}
	return moderate > 2 * others;
}

static struct slot slot_of(struct planner *planner, const struct use *use)
{
	struct run_pair *run = planner->run;

	return use->first_reader ? *reference_slot(use->first_reader, use->ref, run->builder,
						   &planner->signatures, &run->arena)
				 : (struct slot){ 0 };
}

/* Floats may come behind a void* or a uint4*, and a compiled program declares no types at all. */
static enum dtype element_type(struct planner *planner, size_t base)
{
	static const enum dtype integers[] = {
		[1] = DTYPE_U8, [2] = DTYPE_I16, [4] = DTYPE_I32, [8] = DTYPE_I64
	};
	const struct buffer *buffer = buffer_at(planner, BASE, base);
	struct span values = recorded(&planner->run->plan.seeds[BASE][base]);
	enum dtype declared = buffer->dtype;

	if (declared && (dtypes[declared].class == CLASS_FLOAT || dtypes[declared].size == 1))
		return declared;
	struct slot slot = slot_of(planner, &planner->uses[BASE][base]);
	enum dtype dtype = slot.points_to;

	if (!dtype && !values.size)
		dtype = declared ? declared : DTYPE_F32; /* as it is seeded */
	else if (!dtype && looks_like_floats(values))    /* which go to tensor cores, perhaps */
		dtype = dtypes[declared].class == CLASS_SIGNED ? declared : DTYPE_BYTES;
	else if (!dtype)
		dtype = declared || slot.load_size >= COUNT_OF(integers) ? declared
									 : integers[slot.load_size];
	return buffer->size % dtypes[dtype].size ? declared : dtype;
}

/* The size of the largest other input of the launch that first reads this one. */
static uint64_t largest_beside(const struct planner *planner, size_t base, bool of_floats)
{
	const struct op *op = planner->uses[BASE][base].first_reader;
	uint64_t largest = 0;

	for (size_t r = 0; op && r < op->ref_count; r++) {
		const struct buffer *other = buffer_at(planner, BASE, op->refs[r].buffer);

		if (op->refs[r].buffer != base &&
		    planner->run->plan.is_input[BASE][op->refs[r].buffer] &&
		    !planner->uses[BASE][op->refs[r].buffer].written &&
		    (!of_floats || dtypes[other->dtype].class == CLASS_FLOAT))
			largest = MAX_OF(largest, other->size);
	}
	return largest;
}

struct spread {
	double least, most;
	bool ascends, has_even_steps;
};

static struct spread spread_of(struct span bytes, enum dtype dtype)
{
	struct spread spread = { INFINITY, -INFINITY, true, true };
	double step = 0;
	size_t count = bytes.size / dtypes[dtype].size;
	bool is_float = dtypes[dtype].class == CLASS_FLOAT;

	for (size_t i = 0; i < count && (spread.ascends || !is_float); i++) {
		double value = dtype_to_double(dtype, dtype_load(dtype, bytes.data, i));

		step = i == 1 ? value - spread.most : step;
		spread.has_even_steps &= !i || value - spread.most == step;
		spread.ascends &= value >= spread.most;
		spread.least = fmin(spread.least, value);
		spread.most = fmax(spread.most, value);
	}
	spread.ascends &= spread.least < spread.most;
	return spread;
}

/* A kernel compares with the values of a sorted table as it does with literals. */
static void add_table_constants(struct planner *planner, struct span table, enum dtype dtype)
{
	size_t last = table.size / dtypes[dtype].size - 1;

	for (size_t i = 0; i < TABLE_CONSTANTS; i++)
		constants_add(&planner->plan.comparisons.floats,
			      dtype_to_double(dtype, dtype_load(dtype, table.data,
								i * last / (TABLE_CONSTANTS - 1))),
			      &planner->run->arena);
}

/* Recorded values show what a kernel may rely on: that a table is sorted, or a mask 0 or 1. */
static void choose_role(struct planner *planner, struct hard_input *input)
{
	struct variation *variation = &input->variation;
	size_t base = input->sides[BASE];
	uint64_t size = buffer_at(planner, BASE, base)->size;
	struct span values = recorded(&planner->run->plan.seeds[BASE][base]);
	struct spread spread = spread_of(values, variation->dtype);

	if (dtypes[variation->dtype].class == CLASS_FLOAT) {
		if (spread.ascends && variation->count > 3 &&
		    largest_beside(planner, base, false) > size) {
			add_table_constants(planner, values, variation->dtype);
			return;
		}
		variation->role =
			largest_beside(planner, base, true) / 4 > size ? ROLE_WEIGHTS : ROLE_FLOATS;
	} else if (variation->dtype == DTYPE_BOOL ||
		   (spread.least == 0 && spread.most == 1 && variation->count > 8)) {
		variation->role = ROLE_FLAGS;
	} else {
		variation->role = ROLE_INTEGERS;
		/* A launch's only input may count up just because that was easy to write. */
		variation->ascending =
			spread.ascends && (largest_beside(planner, base, false) ||
					   (!spread.has_even_steps && variation->count > 8));
		variation->may_be_offsets =
			spread.ascends && largest_beside(planner, base, false) > size;
		input->largest_recorded = (uint64_t)fmin(fmax(spread.most, 0), LARGEST_INTEGER);
	}
}

/* One value throughout, in a buffer that is then written, is an accumulator's or a lock's. */
static bool is_state(const struct planner *planner, enum side side, size_t index)
{
	const struct buffer *buffer = buffer_at(planner, side, index);

	return buffer->global || (planner->uses[side][index].written &&
				  is_uniform(recorded(&planner->run->plan.seeds[side][index]),
					     dtypes[buffer->dtype].size));
}

/* The length of a row is likely to be an argument of the launch that reads it. */
static void guess_lengths(const struct op *reader, struct variation *variation)
{
	size_t found = 0;

	for (size_t i = 0; reader && i < reader->arg_count && found < MOST_LENGTHS; i++) {
		const struct arg *arg = &reader->args[i];

		if (arg->form != ARG_SCALAR || dtypes[arg->dtype].class == CLASS_FLOAT)
			continue;
		uint64_t value = dtype_load(arg->dtype, arg->bytes.data, 0);

		if (value >= SHORTEST_ROW && value < variation->count)
			variation->lengths[found++] = value;
	}
}

static void add_input(struct planner *planner, size_t base, size_t head)
{
	const struct run_pair *run = planner->run;
	enum dtype dtype = element_type(planner, base);
	uint64_t count = buffer_at(planner, BASE, base)->size / dtypes[dtype].size;
	struct hard_input input = { .sides = { base, head },
				    .is_recorded = recorded(&run->plan.seeds[BASE][base]).size,
				    .variation = {
					    .dtype = dtype,
					    .key = hash_mix(run->plan.seeds[BASE][base].key, base),
					    .count = count,
					    .end = count } };

	planner->plan.untyped |= !dtype && count;
	guess_lengths(planner->uses[BASE][base].first_reader, &input.variation);
	if (dtype && count)
		choose_role(planner, &input);
	if (input.variation.role & (ROLE_FLOATS | ROLE_WEIGHTS))
		input.variation.place = planner->float_inputs++;
	if (input.variation.role)
		ARENA_PUSH(&planner->run->arena, planner->plan.inputs, input);
}

/* Recorded data that one side does without, to the same result, follows from another input: the
 * host worked it out, or laid it out otherwise. Changing either would break that tie. */
static bool has_own_data(const struct planner *planner, enum side side)
{
	const struct run_pair *run = planner->run;

	for (size_t i = 0; i < run->pair->pairing.sides[side]->buffer_count; i++) {
		struct span values = recorded(&run->plan.seeds[side][i]);

		if (run->plan.is_input[side][i] && !planner->uses[side][i].paired && values.size &&
		    !is_state(planner, side, i))
			return true;
	}
	return false;
}

/* The same values in another order follow from no other input, so the others can still vary. */
static void pair_rearranged(struct planner *planner)
{
	const struct run_pair *run = planner->run;

	for (size_t base = 0; base < run->pair->pairing.sides[BASE]->buffer_count; base++) {
		size_t head = run->pair->pairing.buffers[BASE][base];

		if (head == UNPAIRED || planner->uses[BASE][base].paired ||
		    planner->uses[HEAD][head].paired || !run->pair->own_uploads ||
		    !run->pair->own_uploads[head] ||
		    !inputs_are_rearranged(buffer_at(planner, BASE, base),
					   buffer_at(planner, HEAD, head)))
			continue;
		planner->uses[BASE][base].paired = planner->uses[HEAD][head].paired = true;
		planner->plan.relaid = true;
	}
}

/* A table that head does without may follow from another input. But positions or indexes that it is
 * still given, and no longer reads, are more likely assumed to be those of the test. */
static bool may_be_derived(struct planner *planner, size_t base, size_t head)
{
	const struct run_pair *run = planner->run;
	struct span values = recorded(&run->plan.seeds[BASE][base]);

	if (run->plan.is_input[HEAD][head] || !values.size ||
	    is_uniform(values, dtypes[buffer_at(planner, BASE, base)->dtype].size))
		return false;
	enum dtype dtype = element_type(planner, base);

	return !dtype || dtypes[dtype].class == CLASS_FLOAT || !planner->uses[HEAD][head].passed ||
	       planner->uses[HEAD][head].written;
}

static void pair_inputs(struct planner *planner)
{
	const struct run_pair *run = planner->run;

	for (size_t base = 0; base < run->pair->pairing.sides[BASE]->buffer_count; base++) {
		size_t head =
			run->plan.is_input[BASE][base] ? counterpart(planner, base) : UNPAIRED;

		if (head == UNPAIRED || may_be_derived(planner, base, head))
			continue;
		planner->uses[BASE][base].paired = planner->uses[HEAD][head].paired = true;
		if (!is_state(planner, BASE, base) && !is_state(planner, HEAD, head))
			add_input(planner, base, head);
	}
	pair_rearranged(planner);
	planner->plan.unlike = has_own_data(planner, BASE) || has_own_data(planner, HEAD);
}

/* A limit is as often an argument as a literal. */
static void read_launch(struct planner *planner, const struct op *op, struct map *known)
{
	struct comparisons *found = &planner->plan.comparisons;
	struct arena *arena = &planner->run->arena;
	const struct builder *builder = planner->run->builder;

	if (map_keep_first(known, digest_span(&op->kernel->identity), op) == op)
		comparisons_read(entry_text(builder, op->kernel), arena, found);
	for (const struct arg *arg = op->args; arg < op->args + op->arg_count; arg++)
		if (arg->form == ARG_SCALAR) {
			enum dtype as = arg->dtype == DTYPE_U32   ? DTYPE_I32
					: arg->dtype == DTYPE_U64 ? DTYPE_I64
								  : arg->dtype;

			constants_add(
				dtypes[as].class == CLASS_FLOAT ? &found->floats : &found->integers,
				dtype_to_double(as, dtype_load(as, arg->bytes.data, 0)), arena);
		}
}

static void keep_within(struct constants *constants, double largest)
{
	size_t kept = 0;

	VEC_EACH (constant, *constants)
		if (fabs(*constant) <= largest)
			constants->items[kept++] = *constant;
	constants->count = kept;
}

static void read_changed_kernels(struct planner *planner)
{
	const struct schedule_pair *pair = planner->run->pair;
	struct map known = { 0 };

	for (int side = 0; side < SIDES; side++)
		for (size_t i = 0; i < pair->pairing.sides[side]->op_count; i++) {
			const struct op *op = &pair->pairing.sides[side]->ops[i];
			size_t on_head = side == HEAD ? i : pair->pairing.ops[BASE][i];

			if (op->kernel && (pair->diff.message || on_head == UNPAIRED ||
					   pair->kernels[on_head]->verdict.change == KERNEL_CODE))
				read_launch(planner, op, &known);
		}
	map_release(&known);
	keep_within(&planner->plan.comparisons.floats, LARGEST_CONSTANT);
	keep_within(&planner->plan.comparisons.integers, LARGEST_INTEGER);
}

struct hard_plan hard_plan_make(struct run_pair *run)
{
	struct planner planner = { .run = run };

	for (int side = 0; side < SIDES; side++)
		planner.uses[side] = trace_uses(run, run->pair->pairing.sides[side]);
	pair_inputs(&planner);
	map_release(&planner.signatures);
	read_changed_kernels(&planner);
	VEC_EACH (input, planner.plan.inputs) {
		const struct comparisons *found = &planner.plan.comparisons;
		const struct constants *constants =
			input->variation.role == ROLE_INTEGERS ? &found->integers : &found->floats;

		/* The host may have followed an index when it laid its upload out. */
		if (planner.plan.relaid && dtypes[input->variation.dtype].class != CLASS_FLOAT)
			input->variation.role = ROLE_FIXED;
		input->variation.constants = constants->items;
		input->variation.constant_count = constants->count;
	}
	return planner.plan;
}

struct instance hard_plan_instance(const struct hard_plan *plan, const struct run_pair *run,
				   enum side side, const struct variation *variations,
				   struct seed *seeds)
{
	struct instance instance = instance_like(&run->sides[side]);

	memcpy(seeds, instance.seeds, instance.schedule->buffer_count * sizeof *seeds);
	for (size_t i = 0; i < plan->inputs.count; i++)
		seeds[plan->inputs.items[i].sides[side]].variation =
			variations[i].round ? &variations[i] : NULL;
	instance.seeds = seeds;
	return instance;
}
