#include "compare/pairs/schedules.h"

#include "compare/graph/alignment.h"
#include "compare/graph/external_work.h"
#include "compare/graph/fixtures.h"
#include "compare/graph/host_names.h"
#include "compare/pairs/renames.h"
#include "compare/pairs/unstable.h"

static struct schedule_pair start_pair(const struct schedule *base, const struct schedule *head,
				       struct arena *arena)
{
	struct schedule_pair pair = { .pairing.sides[HEAD] = head };

	if (base) {
		pair.pairing = align_schedules(base, head, arena);
		pair.new_arithmetic = unstable_new_arithmetic(&pair.pairing, arena);
	}
	pair.kernels = ARENA_NEW(arena, struct kernel_pair *, head->op_count);
	return pair;
}

struct schedule_pair schedule_pair_of_rivals(const struct schedule *base,
					     const struct schedule *head, struct arena *arena)
{
	struct schedule_pair pair = start_pair(base, head, arena);

	pair.rivals = true;
	return pair;
}

void schedules_add_pair(struct pair_finder *finder, const struct schedule *base,
			const struct schedule *head)
{
	struct case_changes cases = { 0 };

	if (base) {
		bool outdated = unstable_base_predates(finder->comparison, base, head);

		base = host_names_match(outdated ? head : base, head, &finder->comparison->arena,
					&cases);
	}
	struct schedule_pair pair = start_pair(base, head, &finder->comparison->arena);
	const bool *by_chance =
		base ? unstable_chance_launches(&pair, &finder->comparison->arena) : NULL;

	pair.pairing.cases = cases;
	for (size_t i = 0; i < head->op_count; i++) {
		size_t partner = base ? pair.pairing.ops[HEAD][i] : UNPAIRED;

		if (partner != UNPAIRED && by_chance[i])
			partner = UNPAIRED;
		if (head->ops[i].kernel)
			pair.kernels[i] = kernels_note_pair(
				finder, partner == UNPAIRED ? NULL : base->ops[partner].kernel,
				head->ops[i].kernel, head);
		if (pair.kernels[i] && !pair.kernels[i]->launches++) {
			pair.kernels[i]->first_launch[HEAD] = &head->ops[i];
			pair.kernels[i]->first_launch[BASE] =
				partner == UNPAIRED ? &head->ops[i] : &base->ops[partner];
		}
	}
	finder->comparison->outcome->schedules.compared += base != NULL;
	VEC_PUSH(finder->pairs->schedules, pair);
}

static int name_order(const void *name, const void *schedule)
{
	return strcmp(name, ((const struct schedule *)schedule)->name);
}

static const struct schedule *find_schedule(const struct capture *capture, const char *name)
{
	if (!capture->schedules.count)
		return NULL;
	const struct schedule *found =
		bsearch(name, capture->schedules.items, capture->schedules.count,
			sizeof(struct schedule), name_order);

	return found && !found->search ? found : NULL;
}

void schedules_pair(struct pair_finder *finder)
{
	const struct capture *const *sides = finder->comparison->sides;
	struct fixture_finder fixtures = { .captures = sides };

	for (int side = 0; side < SIDES; side++) {
		finder->pairs->partners[side] =
			ARENA_NEW(&finder->comparison->arena, const struct schedule *,
				  sides[side]->schedules.count);
		for (size_t i = 0; i < sides[side]->schedules.count; i++)
			finder->pairs->partners[side][i] =
				find_schedule(sides[!side], sides[side]->schedules.items[i].name);
	}
	renames_find(finder->comparison, finder->known, finder->pairs->partners);
	for (size_t i = 0; i < sides[HEAD]->schedules.count; i++) {
		const struct schedule *pair[SIDES] = { finder->pairs->partners[HEAD][i],
						       &sides[HEAD]->schedules.items[i] };

		if (pair[HEAD]->search)
			continue;
		if (pair[BASE] && !external_work_reconcile(pair, &finder->comparison->arena))
			fixtures_leave_out(&fixtures, pair, &finder->comparison->arena);
		schedules_add_pair(finder, pair[BASE], pair[HEAD]);
	}
	fixture_finder_release(&fixtures);
}
