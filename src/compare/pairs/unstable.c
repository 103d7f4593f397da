#include "compare/pairs/unstable.h"

#include <inttypes.h>

#include "base/text.h"
#include "capture/equal.h"
#include "capture/form.h"
#include "compare/graph/wiring.h"
#include "compare/pairs/findings.h"
#include "ptx/arithmetic.h"

const char *unstable_reason(const struct schedule *schedule)
{
	if (!schedule)
		return NULL;
	return schedule->incomplete ? "its process was killed" : schedule->unstable;
}

static size_t count_transfers(const struct schedule *schedule)
{
	size_t count = schedule->op_count;

	for (size_t i = 0; i < schedule->buffer_count; i++)
		count += schedule->buffers[i].output + !!schedule->buffers[i].name;
	return count;
}

static const struct op *next_launch(const struct schedule *schedule, size_t *at)
{
	while (*at < schedule->op_count && !schedule->ops[*at].kernel)
		++*at;
	return *at < schedule->op_count ? &schedule->ops[(*at)++] : NULL;
}

static bool lacks_tensor_maps(const struct schedule *schedule)
{
	for (size_t i = 0; i < schedule->gap_count; i++)
		if (text_starts(schedule->gaps[i].what, GAP_OF_TENSOR_MAP))
			return true;
	return false;
}

/* Released recorders dropped each argument that had the size of tensor maps, with its pointers. */
static uint64_t shape_without_maps(const struct op *op)
{
	struct op sizes = *op;

	sizes.arg_count = sizes.ref_count = 0;
	uint64_t hash = op_shape(&sizes);

	for (size_t i = 0; i < op->arg_count; i++)
		if (op->args[i].bytes.size % TENSOR_MAP_BYTES)
			hash = hash_mix(hash, hash_span(op->args[i].bytes));
	return hash;
}

bool unstable_base_predates(struct comparison *comparison, const struct schedule *base,
			    const struct schedule *head)
{
	const struct op *a, *b;
	size_t i = 0, j = 0;
	bool gained_maps = lacks_tensor_maps(base) && !lacks_tensor_maps(head);
	uint64_t (*shape)(const struct op *) = gained_maps ? shape_without_maps : op_shape;

	if (!gained_maps &&
	    (base->indirect || !head->indirect || count_transfers(base) == count_transfers(head)))
		return false;
	do {
		a = next_launch(base, &i);
		b = next_launch(head, &j);
	} while (a && b && kernels_are_same(a->kernel, b->kernel) && shape(a) == shape(b));
	if (a || b)
		return false;
	outcome_note(
		comparison->outcome, true,
		"%s has the same launches on both sides, but its buffers and copies are not compared: an earlier kreplay recorded base, and missed some of its inputs or outputs.",
		head->name);
	comparison->outcome->notes.items[comparison->outcome->notes.count - 1].about_inputs = true;
	return true;
}

static bool vary_and_differ(const struct op *base, const struct op *head)
{
	return (base->varies || head->varies) &&
	       !digest_equal(&base->kernel->identity, &head->kernel->identity);
}

static bool varies_in_numbers(const struct schedule *schedule)
{
	return text_equal(schedule->unstable, UNSTABLE_IN_NUMBERS);
}

/* Whether a side that ran twice saw only numbers change, and no side saw more. */
static bool only_numbers_vary(const struct pairing *pairing)
{
	for (int side = 0; side < SIDES; side++)
		if (pairing->sides[side]->incomplete ||
		    (pairing->sides[side]->unstable && !varies_in_numbers(pairing->sides[side])))
			return false;
	return pairing->sides[BASE]->unstable || pairing->sides[HEAD]->unstable;
}

static bool have_same_sizes(const struct pairing *pairing, const struct op *base,
			    const struct op *head)
{
	bool same = base->ref_count == head->ref_count &&
		    !memcmp(base->grid, head->grid, sizeof base->grid) &&
		    !memcmp(base->block, head->block, sizeof base->block);

	for (size_t i = 0; same && i < base->ref_count; i++)
		same = pairing->sides[BASE]->buffers[base->refs[i].buffer].size ==
		       pairing->sides[HEAD]->buffers[head->refs[i].buffer].size;
	return same;
}

static bool kernels_may_differ(const struct pairing *pairing, size_t head_op)
{
	const struct op *base = &pairing->sides[BASE]->ops[pairing->ops[HEAD][head_op]],
			*head = &pairing->sides[HEAD]->ops[head_op];

	if (!vary_and_differ(base, head) || !only_numbers_vary(pairing))
		return vary_and_differ(base, head);
	struct form before = kernel_form(base->kernel), after = kernel_form(head->kernel);

	/* For a size that neither run drew, a generator may index or unroll in another way. */
	return digest_equal(&before.digest, &after.digest) ||
	       (before.frame != after.frame && !have_same_sizes(pairing, base, head));
}

static uint64_t most_elements(const struct schedule *schedule)
{
	uint64_t most = 1;

	for (size_t i = 0; i < schedule->buffer_count; i++)
		most = MAX_OF(most,
			      schedule->buffers[i].size / dtypes[schedule->buffers[i].dtype].size);
	return most;
}

const char **unstable_new_arithmetic(const struct pairing *pairing, struct arena *arena)
{
	const struct schedule *base = pairing->sides[BASE], *head = pairing->sides[HEAD];
	bool operations = base->unstable || head->unstable, constants = true;

	for (int side = 0; side < SIDES; side++) {
		const struct schedule *schedule = pairing->sides[side];

		operations &= !unstable_reason(schedule) ||
			      (schedule->steady_operations && !schedule->incomplete);
		constants &= !schedule->unstable || schedule->steady_constants;
	}
	if (!operations)
		return NULL;
	const char **news = ARENA_NEW(arena, const char *, head->op_count);
	const uint64_t counts[SIDES] = { most_elements(base), most_elements(head) };
	struct arithmetic before = arithmetic_of(base->ops, base->op_count);

	for (size_t i = 0; before.known && i < head->op_count; i++) {
		struct arithmetic after = arithmetic_of(&head->ops[i], 1);
		const double *constant =
			constants ? arithmetic_new_constant(&before, &after, counts) : NULL;

		news[i] = arithmetic_own_operation(&after, &before);
		if (!news[i] && constant)
			news[i] = arena_printf(arena, "constant %g", *constant);
		VEC_RELEASE(after.constants);
	}
	VEC_RELEASE(before.constants);
	return news;
}

const bool *unstable_chance_launches(const struct schedule_pair *pair, struct arena *arena)
{
	const struct pairing *pairing = &pair->pairing;
	const struct schedule *head = pairing->sides[HEAD];
	const char **news = pair->new_arithmetic;
	bool *by_chance = ARENA_NEW(arena, bool, head->op_count);

	for (size_t i = 0; i < head->op_count; i++)
		by_chance[i] = head->ops[i].kernel && pairing->ops[HEAD][i] != UNPAIRED &&
			       !(news && news[i]) && kernels_may_differ(pairing, i);
	return by_chance;
}

/* Whether a kernel that both runs of one side launched has no partner on the other. */
static bool lacks_a_steady_launch(const struct pairing *pairing)
{
	for (int side = 0; only_numbers_vary(pairing) && side < SIDES; side++) {
		const struct schedule *schedule = pairing->sides[side];

		for (size_t i = 0; schedule->unstable && i < schedule->op_count; i++)
			if (schedule->ops[i].kernel && !schedule->ops[i].varies &&
			    pairing->ops[side][i] == UNPAIRED)
				return true;
	}
	return false;
}

void unstable_report(struct comparison *comparison, struct schedule_pair *pair)
{
	const struct schedule *base = pair->pairing.sides[BASE], *head = pair->pairing.sides[HEAD];
	const char *why = unstable_reason(head) ? unstable_reason(head) : unstable_reason(base);
	const char *difference = pair->diff.message;

	if (!base || !why)
		return;
	for (size_t i = 0; !difference && i < head->op_count; i++)
		if (head->ops[i].kernel &&
		    vary_and_differ(&base->ops[pair->pairing.ops[HEAD][i]], &head->ops[i]))
			difference = arena_printf(&comparison->arena,
						  "launch %zu (%s) is of another kernel", i + 1,
						  head->ops[i].kernel->name);
	if (!difference)
		return;
	const char **news = pair->new_arithmetic, *certain = "";
	bool gained_a_launch = false;

	for (size_t i = head->op_count; news && i--;) {
		if (!news[i])
			continue;
		gained_a_launch |= pair->pairing.ops[HEAD][i] == UNPAIRED;
		certain = arena_printf(&comparison->arena,
				       "; chance does not explain the new %s in %s", news[i],
				       head->ops[i].kernel->name);
	}
	schedule_finding(comparison->outcome, head,
			 outcome_add(comparison->outcome, FINDING_UNCLEAR, head->name,
				     "it differs, but may do so by chance, since on %s %s: %s%s",
				     unstable_reason(head) ? "head" : "base", why, difference,
				     certain))
		->hides = KIND_BIT(FINDING_SCHEDULE) | KIND_BIT(FINDING_OUTPUT);
	if (!gained_a_launch && !lacks_a_steady_launch(&pair->pairing))
		pair->diff = (struct schedule_diff){ 0 };
	pair->to_launch = false;
}

static void note_gaps(struct comparison *comparison, bool external, const char *what_follows)
{
	const char *example = NULL;
	size_t schedules = 0;
	uint64_t count = 0;

	VEC_EACH (schedule, comparison->sides[HEAD]->schedules) {
		bool has_any = false;

		for (size_t i = 0; i < schedule->gap_count; i++) {
			if (gap_is_external(&schedule->gaps[i]) != external)
				continue;
			has_any = true;
			example = example ? example : schedule->gaps[i].what;
			count += schedule->gaps[i].count;
		}
		schedules += has_any;
	}
	if (example)
		outcome_note(
			comparison->outcome, false,
			"%" PRIu64
			" operation%s in %zu schedule%s cannot be replayed, such as %s. They are compared by name and number only%s.",
			count, text_plural(count), schedules, text_plural(schedules), example,
			what_follows);
}

void unstable_note_gaps(struct comparison *comparison)
{
	note_gaps(comparison, false, "");
	note_gaps(comparison, true,
		  ", and what they wrote is an input to the launches that follow");
}
