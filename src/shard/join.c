#include "shard/join.h"

#include "base/map.h"
#include "base/text.h"
#include "compare/code/machine_code.h"
#include "finding/policy.h"

#define RUN_ALL_AGAIN                                                                              \
	"Run all shards again: on GitHub, \"Re-run all jobs\", not only the failed ones."

static int index_order(const void *left, const void *right)
{
	const struct outcome *a = left, *b = right;

	return (int)a->sharding.shard.index - (int)b->sharding.shard.index;
}

static void refuse(struct outcome *whole, struct partition shard, const char *what,
		   const char *next_step)
{
	if (whole->verdict == VERDICT_ERROR)
		return;
	outcome_conclude(whole, VERDICT_ERROR, "Shard %u/%u %s", shard.index, shard.count, what);
	whole->next_step = next_step;
}

static void check_complete(const struct shards *shards, struct outcome *whole)
{
	struct partition due = { 1, shards->items[0].sharding.shard.count };

	VEC_EACH (item, *shards)
		if (item->sharding.shard.count != due.count)
			refuse(whole, item->sharding.shard,
			       arena_printf(&whole->arena,
					    "does not belong to a split into %u shards.",
					    due.count),
			       "Give every shard the same N.");
	VEC_EACH (item, *shards) {
		if (item->sharding.shard.index < due.index)
			refuse(whole, item->sharding.shard, "was given twice.", NULL);
		due.index += item->sharding.shard.index == due.index;
	}
	if (due.index <= due.count)
		refuse(whole, due, "is missing.",
		       "See why its job left no report, and run it again.");
}

static bool judge_alike(const struct sharding *a, const struct sharding *b)
{
	if (!a->policy || !b->policy)
		return a->policy == b->policy;
	return a->policy->mode == b->policy->mode && a->policy->fail_on == b->policy->fail_on &&
	       a->policy->explicit == b->policy->explicit &&
	       a->policy->always_fail == b->policy->always_fail && a->flags->pr == b->flags->pr &&
	       a->flags->named == b->flags->named &&
	       memcmp(a->flags->kinds, b->flags->kinds, sizeof a->flags->kinds) == 0;
}

static void check_alike(const struct shards *shards, struct outcome *whole)
{
	const struct outcome *first = &shards->items[0];

	VEC_EACH (item, *shards)
		if (!item->sharding.policy && item->verdict == VERDICT_ERROR)
			refuse(whole, item->sharding.shard,
			       arena_printf(&whole->arena, "could not do its job. %s", item->why),
			       item->next_step);
	VEC_EACH (item, *shards) {
		if (!text_equal(item->baseline.commit, first->baseline.commit))
			refuse(whole, item->sharding.shard, "had another baseline than the first.",
			       RUN_ALL_AGAIN
			       " Set baseline-run to give them all the same baseline.");
		if (!judge_alike(&item->sharding, &first->sharding) ||
		    (!item->sharding.policy && item->verdict != first->verdict))
			refuse(whole, item->sharding.shard,
			       "had another policy or other flags than the first.", RUN_ALL_AGAIN);
		if (!text_equal(item->sharding.fingerprint, first->sharding.fingerprint))
			refuse(whole, item->sharding.shard,
			       "compared other captures, or with other settings, than the first.",
			       "Capture once, and give every shard that capture and the same options.");
		if (item->device != first->device)
			refuse(whole, item->sharding.shard,
			       "had another kind of device than the first.",
			       "Name one with --device.");
	}
}

static void join_notes(const struct shards *shards, struct outcome *whole)
{
	struct map seen = { 0 };

	VEC_EACH (item, *shards) {
		size_t count =
			item->sharding.policy ? item->sharding.note_count : item->notes.count;

		for (size_t i = 0; i < count; i++)
			if (map_keep_first(&seen, span_of(item->notes.items[i].text), item) == item)
				VEC_PUSH(whole->notes, item->notes.items[i]);
	}
	map_release(&seen);
}

/* A kernel is counted in the first schedule that ran it, and named with the first that has it. */
static bool is_earlier(const struct finding *a, const struct finding *b)
{
	if (!text_equal(a->counted_in, b->counted_in))
		return a->counted_in &&
		       (!b->counted_in || strcmp(a->counted_in, b->counted_in) < 0);
	return a->schedule && b->schedule && strcmp(a->schedule, b->schedule) < 0;
}

static void offer(struct map *by_pair, const struct finding *finding, bool may_be_first)
{
	if (!finding->pair || (!may_be_first && !map_get(by_pair, span_of(finding->pair))))
		return;
	void **best = map_slot(by_pair, span_of(finding->pair));

	if (!*best || is_earlier(finding, *best))
		*best = (void *)finding;
}

static bool lists(const struct unexecuted *unexecuted, const struct source_line *line)
{
	for (size_t i = 0; i < unexecuted->count; i++)
		if (unexecuted->lines[i].line == line->line &&
		    text_equal(unexecuted->lines[i].file, line->file))
			return true;
	return false;
}

/* A line is unexecuted only if no shard reached it. */
static void join_unexecuted(const struct map *by_pair, const struct finding *other,
			    struct arena *arena)
{
	struct finding *kept = other->pair ? map_get(by_pair, span_of(other->pair)) : NULL;
	VEC(struct source_line) lines = { 0 };

	if (!kept || !other->unexecuted)
		return;
	for (size_t i = 0; i < other->unexecuted->count; i++)
		if (!kept->unexecuted || lists(kept->unexecuted, &other->unexecuted->lines[i]))
			ARENA_PUSH(arena, lines, other->unexecuted->lines[i]);
	kept->unexecuted = ARENA_COPY(arena, (&(struct unexecuted){ lines.items, lines.count }), 1);
}

static void join_findings(const struct shards *shards, struct outcome *whole)
{
	struct map by_pair = { 0 };

	VEC_EACH (item, *shards)
		VEC_EACH (finding, item->findings)
			offer(&by_pair, finding, true);
	VEC_EACH (item, *shards)
		VEC_EACH (finding, item->sharding.spare)
			offer(&by_pair, finding, false);
	VEC_EACH (item, *shards) {
		VEC_EACH (finding, item->findings)
			join_unexecuted(&by_pair, finding, &whole->arena);
		VEC_EACH (finding, item->sharding.spare)
			join_unexecuted(&by_pair, finding, &whole->arena);
	}
	VEC_EACH (item, *shards) {
		VEC_EACH (finding, item->findings)
			if (!finding->pair || map_get(&by_pair, span_of(finding->pair)) == finding)
				VEC_PUSH(whole->findings, *finding);
		VEC_EACH (finding, item->sharding.spare)
			if (finding->pair && map_get(&by_pair, span_of(finding->pair)) == finding)
				VEC_PUSH(whole->findings, *finding);
	}
	map_release(&by_pair);
	outcome_sort(whole);
}

static void count_kernels(const struct shards *shards, struct outcome *whole)
{
	struct map worst = { 0 };

	VEC_EACH (item, *shards) {
		VEC_EACH (kernel, item->sharding.kernels) {
			void **slot = map_slot(&worst, span_of(kernel->identity));
			const struct kernel_tally *earlier = *slot;

			if (earlier && earlier->change >= kernel->change)
				continue;
			if (earlier)
				--*kernel_total(whole, earlier->change);
			++*kernel_total(whole, kernel->change);
			*slot = kernel;
		}
	}
	map_release(&worst);
}

static int timing_order(const void *left, const void *right)
{
	const struct timing_row *a = left, *b = right;
	int order = strcmp(a->schedule, b->schedule);

	return order ? order : (a->launch > b->launch) - (a->launch < b->launch);
}

static void add_totals(const struct outcome *shard, struct outcome *whole)
{
	whole->compared |= shard->compared;
	whole->has_unread |= shard->has_unread;
	whole->has_old_hazard |= shard->has_old_hazard;
	whole->kernels.compiled += shard->kernels.compiled;
	whole->schedules.compared += shard->schedules.compared;
	whole->schedules.launched += shard->schedules.launched;
	whole->schedules.judged += shard->schedules.judged;
	whole->schedules.fixed += shard->schedules.fixed;
	whole->schedules.unlaunched += shard->schedules.unlaunched;
	whole->results.identical += shard->results.identical;
	whole->results.close += shard->results.close;
	whole->results.different += shard->results.different;
	whole->results.unjudged += shard->results.unjudged;
	outcome_add_error(whole, shard->results.largest);
	whole->hard_inputs.tried += shard->hard_inputs.tried;
	VEC_EACH (dropped, shard->hard_inputs.dropped)
		VEC_PUSH(whole->hard_inputs.dropped, *dropped);
	VEC_EACH (buffer, shard->relaid)
		VEC_PUSH(whole->relaid, *buffer);
	whole->benchmarks.compared += shard->benchmarks.compared;
	whole->benchmarks.judged += shard->benchmarks.judged;
	VEC_EACH (row, shard->benchmarks.rows)
		VEC_PUSH(whole->benchmarks.rows, *row);
	VEC_EACH (row, shard->measured.timings)
		VEC_PUSH(whole->measured.timings, *row);
	VEC_EACH (row, shard->measured.searches)
		VEC_PUSH(whole->measured.searches, *row);
	if (!whole->device_name)
		whole->device_name = shard->device_name;
	if (!whole->compiler)
		whole->compiler = shard->compiler;
}

/* A baseline run is the same in every shard, so the first stands for all. */
static struct shards distinct(const struct shards *shards)
{
	return (struct shards){ .items = shards->items,
				.count = shards->items[0].verdict == VERDICT_BASELINE
						 ? 1
						 : shards->count };
}

void shards_join(struct shards *shards, struct outcome *whole)
{
	if (!shards->count) {
		outcome_conclude(whole, VERDICT_ERROR,
				 "Every shard is missing: no report was found.");
		return;
	}
	VEC_SORT(*shards, index_order);
	const struct outcome *first = &shards->items[0];
	struct shards reporting = distinct(shards);

	check_complete(shards, whole);
	check_alike(shards, whole);
	whole->device = first->device;
	whole->ignored = first->ignored;
	memcpy(whole->device_code_size, first->device_code_size, sizeof first->device_code_size);
	whole->baseline = first->baseline;
	join_notes(&reporting, whole);
	join_findings(&reporting, whole);
	count_kernels(&reporting, whole);
	VEC_EACH (item, reporting)
		add_totals(item, whole);
	VEC_SORT(whole->measured.timings, timing_order);
	if (first->sharding.policy)
		policy_apply(first->sharding.policy, first->sharding.flags, whole);
	else
		outcome_conclude(whole, first->verdict, "%s", first->why);
}
