/* unchanged.c - a schedule or kernel is settled if both sides have the same and nothing that
 * changed bears on it. What changed is tracked by program, since that is what gets compiled.
 */
#include "compare/pairs/unchanged.h"

#include "capture/equal.h"
#include "capture/lazy_source.h"
#include "compare/graph/pairing.h"
#include "compare/pairs/rules.h"

struct settling {
	const struct capture *sides;
	struct map open;   /* the programs that are not settled */
	struct map inputs; /* of head's kernels that changed */
	size_t *first_of;  /* per kernel of head: the first with its identity */
	size_t *partners;  /* per schedule of head: base's that is the same, or UNPAIRED */
};

static void open_kernel(struct settling *state, const struct kernel *kernel)
{
	map_keep_first(&state->open, digest_span(&kernel->program), kernel);
}

static bool is_open(const struct settling *state, const struct kernel *kernel)
{
	return state->open.count && map_get(&state->open, digest_span(&kernel->program));
}

static void open_schedule(struct settling *state, const struct schedule *schedule)
{
	for (size_t i = 0; i < schedule->op_count; i++)
		if (schedule->ops[i].kernel)
			open_kernel(state, schedule->ops[i].kernel);
}

static void open_changed_on_head(struct settling *state, const struct kernel *kernel)
{
	open_kernel(state, kernel);
	if (kernel->input)
		map_keep_first(&state->inputs, span_of(kernel->input), kernel);
}

/* Loose files pair by path, and shortfalls are reported, even where nothing changed. */
static bool is_plain(const struct kernel *kernel)
{
	return !kernel->loose && !kernel->shortfall.kind;
}

static void open_changed_kernels(struct settling *state)
{
	const struct capture *head = &state->sides[HEAD];
	bool *on_base = xcalloc(head->kernels.count, sizeof *on_base);
	struct kernel_index index = { .capture = head };

	kernel_index_fill(&index, state->first_of);
	VEC_EACH (kernel, state->sides[BASE].kernels) {
		struct kernel **same = kernel_index_find_same(&index, *kernel);

		if (same)
			on_base[same - head->kernels.items] = true;
		else
			open_kernel(state, *kernel);
	}
	for (size_t i = 0; i < head->kernels.count; i++) {
		const struct kernel *kernel = head->kernels.items[i];
		size_t first = state->first_of[i];

		if (!is_plain(kernel) || !(on_base[i] || on_base[first]) ||
		    !kernels_are_same(kernel, head->kernels.items[first]))
			open_changed_on_head(state, kernel);
	}
	kernel_index_release(&index);
	free(on_base);
}

/* A changed kernel may pair with any that was made from the same input. */
static void open_by_input(struct settling *state)
{
	VEC_EACH (kernel, state->sides[BASE].kernels)
		if (state->inputs.count && (*kernel)->input &&
		    map_get(&state->inputs, span_of((*kernel)->input)))
			open_kernel(state, *kernel);
}

/* Both lists are sorted by name. */
static void open_changed_schedules(struct settling *state)
{
	const struct capture *base = &state->sides[BASE], *head = &state->sides[HEAD];
	size_t i = 0;

	for (size_t j = 0; j < head->schedules.count; j++) {
		const struct schedule *ours = &head->schedules.items[j];

		state->partners[j] = UNPAIRED;
		for (; i < base->schedules.count && state->partners[j] == UNPAIRED; i++) {
			const struct schedule *theirs = &base->schedules.items[i];
			int order =
				theirs->name == ours->name ? 0 : strcmp(theirs->name, ours->name);

			if (order > 0)
				break;
			if (!order && !ours->search && schedules_are_same(theirs, ours))
				state->partners[j] = i;
			else
				open_schedule(state, theirs);
		}
		if (state->partners[j] == UNPAIRED)
			open_schedule(state, ours);
	}
	for (; i < base->schedules.count; i++)
		open_schedule(state, &base->schedules.items[i]);
}

static bool launches_open(const struct settling *state, const struct schedule *schedule)
{
	for (size_t i = 0; state->open.count && i < schedule->op_count; i++)
		if (schedule->ops[i].kernel && is_open(state, schedule->ops[i].kernel))
			return true;
	return false;
}

/* Whatever gets compiled has the arguments of all its launches checked. */
static void keep_schedules(struct settling *state, struct capture narrowed[SIDES])
{
	const struct capture *base = &state->sides[BASE], *head = &state->sides[HEAD];
	bool *settled = xcalloc(base->schedules.count, sizeof *settled);

	for (size_t i = 0; i < head->schedules.count; i++) {
		if (state->partners[i] == UNPAIRED ||
		    launches_open(state, &head->schedules.items[i]))
			VEC_PUSH(narrowed[HEAD].schedules, head->schedules.items[i]);
		else
			settled[state->partners[i]] = true;
	}
	for (size_t i = 0; i < base->schedules.count; i++)
		if (!settled[i])
			VEC_PUSH(narrowed[BASE].schedules, base->schedules.items[i]);
	VEC_EACH (schedule, narrowed[HEAD].schedules)
		open_schedule(state, schedule);
	free(settled);
}

/* Returns how many distinct kernels are settled. */
static size_t keep_kernels(const struct settling *state, struct capture narrowed[SIDES])
{
	size_t settled = 0;

	for (int side = 0; side < SIDES; side++) {
		for (size_t i = 0; i < state->sides[side].kernels.count; i++) {
			struct kernel *kernel = state->sides[side].kernels.items[i];

			if (is_open(state, kernel))
				VEC_PUSH(narrowed[side].kernels, kernel);
			else if (side == HEAD)
				settled += state->first_of[i] == i;
		}
	}
	return settled;
}

/* Shards must all see the whole, to divide it and to prove that they read the same captures. */
static bool has_use_for_the_unchanged(const struct comparison *comparison)
{
	const struct compare_settings *settings = comparison->settings;

	return settings->no_shortcuts || settings->launch == LAUNCH_ALL || settings->shard.count ||
	       comparison->profiling || comparison->compilers_differ;
}

static void narrow(struct capture views[SIDES], struct outcome *outcome)
{
	struct settling state = {
		.sides = views,
		.first_of = xcalloc(views[HEAD].kernels.count, sizeof(size_t)),
		.partners = xcalloc(views[HEAD].schedules.count, sizeof(size_t)),
	};
	struct capture narrowed[SIDES] = { rules_empty_view(&views[BASE]),
					   rules_empty_view(&views[HEAD]) };

	open_changed_kernels(&state);
	open_by_input(&state);
	open_changed_schedules(&state);
	keep_schedules(&state, narrowed);
	outcome->kernels.identical += keep_kernels(&state, narrowed);
	outcome->schedules.compared += views[HEAD].schedules.count - narrowed[HEAD].schedules.count;
	rules_release_views(views);
	memcpy(views, narrowed, sizeof narrowed);
	map_release(&state.open);
	map_release(&state.inputs);
	free(state.first_of);
	free(state.partners);
}

bool unchanged_exclude(const struct comparison *comparison, struct capture views[SIDES],
		       struct error *error)
{
	if (!has_use_for_the_unchanged(comparison))
		narrow(views, comparison->outcome);
	if (lazy_source_fetch_all(&views[BASE], error) &&
	    lazy_source_fetch_all(&views[HEAD], error))
		return true;
	rules_release_views(views);
	return false;
}
