#include "report/order.h"

#include "base/map.h"
#include "report/groups.h"
#include "report/totals.h"

/* By a schedule's name. */
struct schedules {
	struct map reshaped; /* its group */
	struct map failed;   /* any finding that it went wrong or slowed down */
};

static struct schedules index_schedules(struct groups *groups)
{
	struct schedules schedules = { 0 };

	VEC_EACH (group, *groups) {
		for (size_t i = 0; i < group->count; i++) {
			const struct finding *finding = group->members[i];

			if (finding->schedule && (finding->reshaped || finding->fusions))
				map_keep_first(&schedules.reshaped, span_of(finding->schedule),
					       group);
			if (finding->schedule && finding->kind <= FINDING_SLOWER)
				map_keep_first(&schedules.failed, span_of(finding->schedule),
					       group);
		}
	}
	return schedules;
}

static void *look_up(struct map *map, const struct finding *finding)
{
	return finding->schedule ? map_get(map, span_of(finding->schedule)) : NULL;
}

/* An edit that also reached kernels of other schedules is a cause of its own, and so is one that
 * may be a mistake. */
static struct group *leader_of(const struct group *group, struct schedules *schedules)
{
	const struct finding *example = group->example;
	struct group *leader = look_up(&schedules->reshaped, example);

	if (!leader || (example->kind != FINDING_CODE && example->kind != FINDING_SOURCE) ||
	    group->explains_failure || (example->fails && !leader->example->fails) ||
	    (group->edit_count && topic_is_barrier(group->edits[0]->topic) &&
	     !leader->example->fusions))
		return NULL;
	for (size_t i = 0; i < group->count; i++)
		if (!look_up(&schedules->reshaped, group->members[i]))
			return NULL;
	return leader;
}

static void link_groups(struct groups *groups)
{
	struct schedules schedules = index_schedules(groups);

	VEC_EACH (group, *groups) {
		for (size_t i = 0; group->example->kind == FINDING_CODE && i < group->count; i++)
			group->explains_failure |=
				look_up(&schedules.failed, group->members[i]) != NULL;
		group->follows = leader_of(group, &schedules);
	}
	map_release(&schedules.reshaped);
	map_release(&schedules.failed);
}

/* The order of kinds, except that schedules come before kernels that explain no failure. */
static int rank_of(const struct group *group)
{
	enum finding_kind kind = group->example->kind;

	if (kind == FINDING_CODE && !group->explains_failure)
		return 2 * FINDING_SCHEDULE + 1;
	/* A result that moved, though no one knows which way, is more than a doubt. */
	if (kind == FINDING_UNCLEAR && group->example->has_change)
		return 2 * FINDING_SLOWER + 1;
	return 2 * (int)kind;
}

static bool is_about_a_barrier(const struct group *group)
{
	return group->edit_count && topic_is_barrier(group->edits[0]->topic);
}

static int group_order(const void *left, const void *right)
{
	const struct group *x = left, *y = right;
	const struct finding *a = x->members[0], *b = y->members[0];

	if (a->fails != b->fails)
		return a->fails ? -1 : 1;
	if (!x->follows != !y->follows)
		return x->follows ? 1 : -1;
	if (rank_of(x) != rank_of(y))
		return rank_of(x) < rank_of(y) ? -1 : 1;
	if (is_about_a_barrier(x) != is_about_a_barrier(y))
		return is_about_a_barrier(x) ? -1 : 1;
	if (totals_harm(a) == totals_harm(b) && x->count != y->count && !a->has_change &&
	    !b->has_change)
		return x->count > y->count ? -1 : 1;
	return totals_harm_order(a, b);
}

/* Counts of work, where there are any, tell more than sizes of code do. */
static const struct finding *find_costliest(const struct groups *groups, bool counted)
{
	const struct finding *costliest = NULL;
	double most = NOTABLE_RISE;

	VEC_EACH (group, *groups) {
		for (size_t i = 0; !group->follows && i < group->count; i++) {
			const struct finding *finding = group->members[i];
			double change = totals_largest_rise(finding).change;

			if (change > most && (finding->cost || !counted)) {
				most = change;
				costliest = finding;
			}
		}
	}
	return costliest;
}

void groups_arrange(struct groups *groups, const struct outcome *outcome)
{
	bool counted = false;

	link_groups(groups);
	VEC_SORT(*groups, group_order);
	link_groups(groups); /* they have moved */
	VEC_EACH (group, *groups)
		if (group->follows)
			groups->items[group->follows - groups->items].followers++;
	VEC_EACH (finding, outcome->findings)
		counted |= finding->cost != NULL;
	groups->costliest = find_costliest(groups, counted);
}
