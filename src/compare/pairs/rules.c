#include "compare/pairs/rules.h"

#include "base/map.h"
#include "base/match.h"
#include "finding/outcome.h"

static void overlay(struct tolerance *tolerance, const struct tolerance *over)
{
	for (enum dtype dtype = 0; dtype < DTYPE_COUNT; dtype++)
		if (over->given[dtype]) {
			tolerance->given[dtype] = true;
			tolerance->value[dtype] = over->value[dtype];
		}
}

static void apply(struct compare_settings *settings, const struct name_rule *rule)
{
	overlay(&settings->rtol, &rule->rtol);
	overlay(&settings->atol, &rule->atol);
	if (rule->has_skipped_families)
		settings->skipped_families = rule->skipped_families;
	if (rule->has_count_threshold)
		settings->count_threshold = rule->count_threshold;
}

static bool launches_match(const struct schedule *schedule, const char *pattern)
{
	for (size_t i = 0; schedule && i < schedule->op_count; i++)
		if (schedule->ops[i].kernel &&
		    pattern_matches(pattern, schedule->ops[i].kernel->name))
			return true;
	return false;
}

struct compare_settings rules_apply(const struct compare_settings *settings,
				    const struct schedule *schedule, const struct kernel *kernel)
{
	struct compare_settings applied = *settings;

	VEC_EACH (rule, settings->kernels.rules)
		if (kernel ? pattern_matches(rule->match, kernel->name)
			   : launches_match(schedule, rule->match))
			apply(&applied, rule);
	VEC_EACH (rule, settings->schedules.rules)
		if (schedule && pattern_matches(rule->match, schedule->name))
			apply(&applied, rule);
	return applied;
}

struct candidate_counts {
	struct map kept, dropped;      /* identities, by the schedules that launch them */
	struct map kernels, schedules; /* the names that are ignored */
};

static void filter_schedules(const struct compare_settings *settings, const struct capture *capture,
			     struct capture *view, struct candidate_counts *counts)
{
	VEC_EACH (schedule, capture->schedules) {
		bool ignored = patterns_match(&settings->schedules.ignore, schedule->name);

		if (ignored)
			map_keep_first(&counts->schedules, span_of(schedule->name), schedule);
		else
			VEC_PUSH(view->schedules, *schedule);
		for (size_t i = 0; i < schedule->op_count; i++)
			if (schedule->ops[i].kernel)
				map_keep_first(ignored ? &counts->dropped : &counts->kept,
					       digest_span(&schedule->ops[i].kernel->identity),
					       schedule);
	}
}

static void filter_kernels(const struct compare_settings *settings, const struct capture *capture,
			   struct capture *view, struct candidate_counts *counts)
{
	VEC_EACH (kernel, capture->kernels) {
		struct span identity = digest_span(&(*kernel)->identity);
		bool named = patterns_match(&settings->kernels.ignore, (*kernel)->name);
		bool kept = map_get(&counts->kept, identity) ||
			    !(named || map_get(&counts->dropped, identity));

		if (kept)
			VEC_PUSH(view->kernels, *kernel);
		if (named || !kept)
			map_keep_first(&counts->kernels, span_of((*kernel)->name), *kernel);
	}
}

struct capture rules_empty_view(const struct capture *capture)
{
	struct capture view = *capture;

	memset(&view.kernels, 0, sizeof view.kernels);
	memset(&view.schedules, 0, sizeof view.schedules);
	return view;
}

void rules_make_views(const struct compare_settings *settings,
		      const struct capture *const sides[SIDES], struct capture views[SIDES],
		      struct outcome *outcome)
{
	struct candidate_counts counts = { 0 };

	for (int side = 0; side < SIDES; side++) {
		if (!settings->kernels.ignore.count && !settings->schedules.ignore.count) {
			views[side] = *sides[side];
			views[side].kernels.capacity = views[side].schedules.capacity = 0;
			continue;
		}
		views[side] = rules_empty_view(sides[side]);
		filter_schedules(settings, sides[side], &views[side], &counts);
		filter_kernels(settings, sides[side], &views[side], &counts);
		map_release(&counts.kept);
		map_release(&counts.dropped);
		counts.kept = counts.dropped = (struct map){ 0 };
	}
	outcome->ignored.kernels = counts.kernels.count;
	outcome->ignored.schedules = counts.schedules.count;
	map_release(&counts.kernels);
	map_release(&counts.schedules);
}

void rules_release_views(struct capture views[SIDES])
{
	for (int side = 0; side < SIDES; side++) {
		/* Without a capacity, a list is the capture's own. */
		if (views[side].kernels.capacity)
			VEC_RELEASE(views[side].kernels);
		if (views[side].schedules.capacity)
			VEC_RELEASE(views[side].schedules);
	}
}

void rules_drop_findings(const struct compare_settings *settings, struct outcome *outcome)
{
	size_t kept = 0;

	VEC_EACH (finding, outcome->findings)
		if ((finding->kind != FINDING_SOURCE && finding->kind != FINDING_CODE) ||
		    !patterns_match(&settings->kernels.ignore, finding->name))
			outcome->findings.items[kept++] = *finding;
	outcome->findings.count = kept;
}
