#include "compare/run/input_plan.h"

#include "base/map.h"
#include "base/text.h"
#include "compare/run/stored_types.h"
#include "compile/arguments.h"
#include "ptx/effects.h"

/* What a schedule does with its buffers. */
struct usage {
	bool *is_input; /* read before it is written */
	bool *is_written;
	bool *is_result;        /* written, and not read by a later op */
	size_t *unnamed_inputs; /* in order of first use */
	size_t unnamed_count;
};

struct planner {
	const struct pairing *pairing;
	const bool *own_uploads;
	struct arena *arena;
	struct usage usages[SIDES];
	struct input_plan plan;
};

static struct usage trace_usage(const struct schedule *schedule, const struct builder *builder,
				struct arena *arena)
{
	struct usage usage = { ARENA_NEW(arena, bool, schedule->buffer_count),
			       ARENA_NEW(arena, bool, schedule->buffer_count),
			       ARENA_NEW(arena, bool, schedule->buffer_count),
			       ARENA_NEW(arena, size_t, schedule->buffer_count), 0 };
	bool *used = ARENA_NEW(arena, bool, schedule->buffer_count);

	for (const struct op *op = schedule->ops; op < schedule->ops + schedule->op_count; op++) {
		for (enum access access = ACCESS_READ; access <= ACCESS_WRITE; access++) {
			for (const struct reference *ref = op->refs; ref < op->refs + op->ref_count;
			     ref++) {
				if (!(arguments_access(builder, op, ref) & access))
					continue;
				usage.is_written[ref->buffer] |= access == ACCESS_WRITE;
				usage.is_result[ref->buffer] = access == ACCESS_WRITE;
				if (access == ACCESS_READ && !used[ref->buffer]) {
					usage.is_input[ref->buffer] = true;
					if (!schedule->buffers[ref->buffer].name)
						usage.unnamed_inputs[usage.unnamed_count++] =
							ref->buffer;
				}
				used[ref->buffer] = true;
			}
		}
	}
	return usage;
}

static const struct buffer *buffer_at(const struct planner *planner, enum side side, size_t index)
{
	return &planner->pairing->sides[side]->buffers[index];
}

/* Buffers that nothing reads first share one key, so what a kernel leaves unwritten is the same
 * on both sides. */
static struct seed *own_seeds(const struct schedule *schedule, const struct usage *usage,
			      struct arena *arena)
{
	struct seed *seeds = ARENA_NEW(arena, struct seed, schedule->buffer_count);

	for (size_t i = 0; i < schedule->buffer_count; i++)
		seeds[i] = (struct seed){ .contents = schedule->buffers[i].contents,
					  .key = seed_key(span_of(schedule->buffers[i].name)),
					  .sample = schedule->buffers[i].sample,
					  .sampled_size = schedule->buffers[i].size };
	for (size_t i = 0; i < usage->unnamed_count; i++)
		seeds[usage->unnamed_inputs[i]].key = hash_mix(1, i);
	return seeds;
}

/* Small integers would be denormals to a kernel that reads floats through a uint4*. */
static void seed_as_read(const struct schedule *schedule, const struct usage *usage,
			 const struct builder *builder, struct seed *seeds, struct arena *arena)
{
	struct map known = { 0 };

	for (const struct op *op = schedule->ops; op < schedule->ops + schedule->op_count; op++)
		for (size_t r = 0; op->kernel && r < op->ref_count; r++) {
			const struct buffer *buffer = &schedule->buffers[op->refs[r].buffer];
			const struct dtype_info *declared = &dtypes[buffer->dtype];
			struct seed *seed = &seeds[op->refs[r].buffer];

			if (!usage->is_input[op->refs[r].buffer] || seed->contents.data ||
			    seed->sample.size || seed->floats ||
			    (buffer->dtype &&
			     (declared->class == CLASS_FLOAT || declared->size == 1)))
				continue;
			enum dtype read =
				reference_slot(op, &op->refs[r], builder, &known, arena)->points_to;

			if (dtypes[read].class == CLASS_FLOAT &&
			    buffer->size % dtypes[read].size == 0)
				seed->floats = read;
		}
	map_release(&known);
}

static void mark_inconclusive(struct planner *planner, const char *why)
{
	planner->plan.inconclusive = planner->plan.inconclusive ? planner->plan.inconclusive : why;
}

static bool same_type(const struct buffer *a, const struct buffer *b)
{
	return a->size == b->size && a->dtype == b->dtype;
}

static bool is_own_upload(const struct planner *planner, size_t head)
{
	return planner->own_uploads && planner->own_uploads[head];
}

static void share_seed(struct planner *planner, size_t base, size_t head)
{
	struct seed *from = &planner->plan.seeds[BASE][base],
		    *to = &planner->plan.seeds[HEAD][head];
	const struct buffer *buffer = buffer_at(planner, HEAD, head);

	if (is_own_upload(planner, head))
		return;
	if (!same_type(buffer_at(planner, BASE, base), buffer)) {
		to->key = from->key;
		if (!planner->usages[BASE].is_input[base] && !planner->usages[HEAD].is_input[head])
			return;
		mark_inconclusive(
			planner,
			arena_printf(planner->arena,
				     "the input '%s' has another size or dtype on head, so "
				     "the two sides cannot start from the same values",
				     buffer_label(buffer)));
		return;
	}
	if (!from->contents.data)
		from->contents = to->contents;
	if (!from->sample.size)
		from->sample = to->sample;
	*to = *from;
}

static void compare(struct planner *planner, size_t base, size_t head)
{
	if (is_own_upload(planner, head) && !planner->usages[BASE].is_written[base] &&
	    !planner->usages[HEAD].is_written[head])
		return;
	planner->plan.compared[planner->plan.compared_count++] =
		(struct buffer_pair){ { base, head } };
}

static bool is_named_output(const struct planner *planner, size_t base)
{
	size_t head = planner->pairing->buffers[BASE][base];
	const struct buffer *buffer = buffer_at(planner, BASE, base);

	return buffer->name && head != UNPAIRED &&
	       text_equal(buffer->name, buffer_at(planner, HEAD, head)->name) &&
	       (buffer->output || buffer_at(planner, HEAD, head)->output);
}

static void plan_by_name(struct planner *planner)
{
	const struct pairing *pairing = planner->pairing;
	const struct usage *usages = planner->usages;

	planner->plan.by_name = true;
	for (size_t base = 0; base < pairing->sides[BASE]->buffer_count; base++)
		if (is_named_output(planner, base))
			compare(planner, base, pairing->buffers[BASE][base]);
	if (!planner->plan.compared_count)
		mark_inconclusive(
			planner,
			"the launches do not pair one to one, and there are no named outputs to compare");
	for (size_t base = 0; base < pairing->sides[BASE]->buffer_count; base++) {
		const struct buffer *buffer = buffer_at(planner, BASE, base);
		size_t head = pairing->buffers[BASE][base];

		if (buffer->name && head != UNPAIRED &&
		    text_equal(buffer->name, buffer_at(planner, HEAD, head)->name))
			share_seed(planner, base, head);
	}
	for (size_t i = 0; i < MIN_OF(usages[BASE].unnamed_count, usages[HEAD].unnamed_count); i++)
		share_seed(planner, usages[BASE].unnamed_inputs[i], usages[HEAD].unnamed_inputs[i]);
	planner->plan.inputs_by_order = usages[BASE].unnamed_count + usages[HEAD].unnamed_count > 2;
}

static void plan_by_partner(struct planner *planner)
{
	const struct pairing *pairing = planner->pairing;

	for (size_t base = 0; base < pairing->sides[BASE]->buffer_count; base++) {
		size_t head = pairing->buffers[BASE][base];

		if (head == UNPAIRED)
			continue;
		const struct buffer *buffer = buffer_at(planner, HEAD, head);

		share_seed(planner, base, head);
		/* A temporary may change its size or type; the launch that reads it shows the
		 * effect. */
		if (same_type(buffer_at(planner, BASE, base), buffer) || buffer->output ||
		    planner->usages[HEAD].is_result[head])
			compare(planner, base, head);
	}
}

/* Where launches were rewired, paired buffers are a guess: good only if each keeps its part. */
static bool partners_keep_roles(const struct planner *planner)
{
	const struct pairing *pairing = planner->pairing;

	for (size_t base = 0; base < pairing->sides[BASE]->buffer_count; base++) {
		size_t head = pairing->buffers[BASE][base];
		const struct usage *before = &planner->usages[BASE],
				   *after = &planner->usages[HEAD];

		if (head == UNPAIRED ? before->is_result[base]
				     : !buffer_at(planner, BASE, base)->name &&
					       after->is_input[head] && !before->is_input[base])
			return false;
	}
	return true;
}

/* A recorded program's inputs are named in the order of its uploads, which a changed fusion may
 * shuffle. That shows as the very same contents under other names. */
static bool inputs_are_shuffled(const struct pairing *pairing)
{
	uint64_t sums[SIDES] = { 0, 0 };
	bool moved = false;

	for (int side = 0; side < SIDES; side++) {
		for (size_t i = 0; i < pairing->sides[side]->buffer_count; i++) {
			struct span contents = pairing->sides[side]->buffers[i].contents;
			size_t partner = pairing->buffers[side][i];

			if (!contents.data)
				continue;
			sums[side] += hash_span(contents);
			moved |= partner != UNPAIRED &&
				 !span_equal(contents,
					     pairing->sides[!side]->buffers[partner].contents);
		}
	}
	return moved && sums[BASE] == sums[HEAD];
}

static void plan_by_contents(struct planner *planner)
{
	plan_by_name(planner);
	for (int side = 0; side < SIDES; side++)
		for (size_t i = 0; i < planner->pairing->sides[side]->buffer_count; i++)
			if (buffer_at(planner, side, i)->contents.data)
				planner->plan.seeds[side][i].contents =
					buffer_at(planner, side, i)->contents;
}

static bool seeds_integers(const struct planner *planner, enum side side)
{
	const struct schedule *schedule = planner->pairing->sides[side];

	for (size_t i = 0; i < schedule->buffer_count; i++)
		if (planner->usages[side].is_input[i] &&
		    !planner->plan.seeds[side][i].contents.data &&
		    !planner->plan.seeds[side][i].sample.size &&
		    dtypes[schedule->buffers[i].dtype].class != CLASS_FLOAT)
			return true;
	return false;
}

static bool has_named_output(const struct planner *planner)
{
	for (size_t base = 0; base < planner->pairing->sides[BASE]->buffer_count; base++)
		if (is_named_output(planner, base))
			return true;
	return false;
}

struct input_plan input_plan_make(const struct schedule_pair *pair, const struct builder *builder,
				  struct arena *arena)
{
	const struct pairing *pairing = &pair->pairing;
	struct planner planner = { .pairing = pairing,
				   .own_uploads = pair->own_uploads,
				   .arena = arena };

	for (int side = pairing->sides[BASE] ? BASE : HEAD; side < SIDES; side++) {
		planner.usages[side] = trace_usage(pairing->sides[side], builder, arena);
		planner.plan.is_input[side] = planner.usages[side].is_input;
		planner.plan.is_result[side] = planner.usages[side].is_result;
		planner.plan.seeds[side] =
			own_seeds(pairing->sides[side], &planner.usages[side], arena);
		seed_as_read(pairing->sides[side], &planner.usages[side], builder,
			     planner.plan.seeds[side], arena);
	}
	if (!pairing->sides[BASE])
		return planner.plan;
	planner.plan.compared =
		ARENA_NEW(arena, struct buffer_pair, pairing->sides[BASE]->buffer_count);
	if (!(pairing_is_one_to_one(pairing) && pairing_is_wired_alike(pairing)) &&
	    inputs_are_shuffled(pairing))
		plan_by_contents(&planner);
	else if (pairing_is_one_to_one(pairing) && !(pair->rivals && has_named_output(&planner)) &&
		 (pairing_is_wired_alike(pairing) || partners_keep_roles(&planner)))
		plan_by_partner(&planner);
	else
		plan_by_name(&planner);
	planner.plan.seeds_integers = seeds_integers(&planner, BASE);
	return planner.plan;
}
