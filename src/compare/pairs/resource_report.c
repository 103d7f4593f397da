#include "compare/pairs/resource_report.h"

#include "base/match.h"
#include "binary/occupancy.h"
#include "binary/symbol_name.h"
#include "compare/code/entry_pairs.h"
#include "compare/code/resource_check.h"
#include "compare/pairs/findings.h"
#include "compile/builder.h"

enum { MOST_REGISTERS = 255 }; /* of a thread */

struct reporter {
	struct comparison *comparison;
	const struct builder *builder;
	struct map judged;   /* launches, by all that bears on their verdict */
	struct map reported; /* pairs of kernels, tagged by whether a line was crossed */
};

/* NULL if base has no launch that stands for head's. */
static const struct op *launch_on_base(const struct schedule_pair *pair, size_t op)
{
	const struct schedule *base = pair->pairing.sides[BASE];
	size_t partner = base ? pair->pairing.ops[HEAD][op] : UNPAIRED;

	return partner != UNPAIRED && base->ops[partner].kernel ? &base->ops[partner] : NULL;
}

void resources_want(const struct schedule_pair *pair, struct builder *builder)
{
	const struct schedule *head = pair->pairing.sides[HEAD];

	for (size_t i = 0; i < head->op_count; i++) {
		const struct op *before = launch_on_base(pair, i), *after = &head->ops[i];

		if (pair->kernels[i] && !shortfall_is_stale(after->kernel->shortfall.kind) &&
		    !occupancy_block_fits(MOST_REGISTERS, launch_threads(after)) &&
		    (!before || launch_threads(before) < launch_threads(after)))
			builder_want(builder, after->kernel);
	}
}

static void name_kernels(struct outcome *outcome, struct finding *finding,
			 const struct kernel_pair *pair)
{
	finding->base =
		pair->sides[BASE] ? arena_strdup(&outcome->arena, pair->sides[BASE]->id) : NULL;
	finding->head = arena_strdup(&outcome->arena, pair->sides[HEAD]->id);
	if (pair->sides[HEAD]->origin.file)
		finding_locate(outcome, finding, pair->sides[HEAD]->origin);
}

bool resources_report_unlaunchable(struct comparison *comparison, const struct builder *builder,
				   const struct schedule_pair *pair)
{
	const struct schedule *head = pair->pairing.sides[HEAD];
	struct outcome *outcome = comparison->outcome;

	for (size_t i = 0; i < head->op_count; i++) {
		const struct kernel_pair *kernel = pair->kernels[i];
		const struct op *before = launch_on_base(pair, i), *after = &head->ops[i];
		const struct entry *entry = kernel ? builder_entry(builder, after->kernel) : NULL;
		const char *why = launch_lacks_registers(entry, after, &comparison->arena);

		if (!kernel || !why)
			continue;
		if (before && kernel->verdict.change == KERNEL_CODE)
			entry = builder_entry(builder, before->kernel);
		if (before && launch_lacks_registers(entry, before, &comparison->arena))
			continue;
		struct finding *finding = schedule_finding(
			outcome, head,
			outcome_add(outcome, FINDING_BROKEN, head->name, "launch %zu (%s): %s",
				    i + 1, op_label(after), why));

		finding->reason = REASON_REGISTERS;
		name_kernels(outcome, finding, kernel);
		return true;
	}
	return false;
}

/* Code that could not be compared says so itself. */
static bool is_to_be_judged(const struct reporter *reporter, const struct kernel_pair *pair)
{
	return pair && pair->judged && !pair->verdict.uncompared &&
	       (pair->verdict.change == KERNEL_CODE || pair->verdict.change == KERNEL_ADDED) &&
	       !patterns_match(&reporter->comparison->settings->kernels.ignore,
			       pair->sides[HEAD]->name);
}

static struct resource_verdict judge(const struct reporter *reporter,
				     const struct resource_case *kernel)
{
	return resources_judge(&reporter->comparison->settings->resource_rules, kernel,
			       &reporter->comparison->outcome->arena);
}

/* Whether the key is met for the first time. */
static bool is_first(struct reporter *reporter, struct map *map, uint32_t tag, struct span key)
{
	if (map_get_tagged(map, tag, key))
		return false;
	map_put_tagged(&reporter->comparison->arena, map, tag, key, reporter);
	return true;
}

/* Several shards may launch one kernel; by `pair`, merging keeps the first schedule's finding. */
static void report_kernel(struct reporter *reporter, const struct kernel_pair *pair,
			  const struct schedule *schedule, const struct op *before,
			  const struct op *after)
{
	struct resource_case kernel = { pair->sides[HEAD]->name, .launches = { before, after } };
	struct span key = { (const char *)pair->key, sizeof pair->key };
	struct outcome *outcome = reporter->comparison->outcome;

	for (int side = 0; side < SIDES; side++)
		if (pair->sides[side])
			kernel.sides[side] = builder_entry(reporter->builder, pair->sides[side]);
	struct resource_verdict verdict = judge(reporter, &kernel);
	bool crossed = verdict.reason;

	if (!verdict.message || !is_first(reporter, &reporter->reported, crossed, key))
		return;
	struct finding *finding = resources_add_finding(outcome, kernel.label, "", &verdict);
	struct digest digest = digest_of(key);

	if (schedule)
		schedule_finding(outcome, schedule, finding);
	name_kernels(outcome, finding, pair);
	if (reporter->comparison->settings->shard.count)
		finding->pair =
			arena_printf(&outcome->arena, "%s %.32s", finding_kind_name(finding->kind),
				     digest_hex(&digest).text);
}

static void report_launches(struct reporter *reporter, const struct schedule_pair *pair)
{
	const struct schedule *head = pair->pairing.sides[HEAD];

	for (size_t i = 0; i < head->op_count; i++) {
		if (!is_to_be_judged(reporter, pair->kernels[i]))
			continue;
		const struct op *after = &head->ops[i],
				*before = launch_on_base(pair, i) ? launch_on_base(pair, i) : after;
		uint64_t key[] = { (uintptr_t)pair->kernels[i], launch_threads(before),
				   before->shared, launch_threads(after), after->shared };

		if (is_first(reporter, &reporter->judged, 0,
			     (struct span){ (const char *)key, sizeof key }))
			report_kernel(reporter, pair->kernels[i], head, before, after);
	}
}

static void report_entry(struct reporter *reporter, const struct kernel_pair *pair,
			 const struct entry *base, const struct entry *head)
{
	struct comparison *comparison = reporter->comparison;
	const char *file = pair->sides[HEAD]->name;
	struct resource_verdict verdict =
		judge(reporter, &(struct resource_case){ file, .sides = { base, head } });
	struct strbuf where = STRBUF_INIT;

	if (!verdict.message)
		return;
	symbol_name_short(&where, head->symbol);
	if (!patterns_match(&comparison->settings->kernels.ignore, where.data)) {
		strbuf_puts(&where, ": ");
		name_kernels(comparison->outcome,
			     resources_add_finding(comparison->outcome, file, where.data, &verdict),
			     pair);
	}
	strbuf_release(&where);
}

static void report_file(struct reporter *reporter, const struct kernel_pair *pair)
{
	const struct build *base = pair->verdict.builds[BASE],
			   *head = base ? pair->verdict.builds[HEAD]
					: builder_get(reporter->builder, pair->sides[HEAD]);
	struct arena scratch = { 0 };
	struct entry_pairs changed = entry_pairs_changed(
		base ? &base->entries : &(struct entries){ 0 }, &head->entries, &scratch);

	VEC_EACH (entry, changed)
		if (entry->sides[HEAD] && (entry->sides[BASE] || entry->sides[HEAD]->launchable))
			report_entry(reporter, pair, entry->sides[BASE], entry->sides[HEAD]);
	arena_release(&scratch);
}

void resources_report(struct comparison *comparison, const struct pairs *pairs,
		      const struct builder *builder)
{
	struct reporter reporter = { .comparison = comparison, .builder = builder };

	if (comparison->profiling)
		return;
	VEC_EACH (pair, pairs->schedules)
		report_launches(&reporter, pair);
	VEC_EACH (item, pairs->kernels) {
		const struct kernel_pair *pair = *item;

		if (pair->launches || pair->reported_elsewhere || !is_to_be_judged(&reporter, pair))
			continue;
		if (pair->sides[HEAD]->loose)
			report_file(&reporter, pair);
		else
			report_kernel(&reporter, pair, NULL, NULL, NULL);
	}
}
