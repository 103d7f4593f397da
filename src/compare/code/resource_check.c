/* resource_check.c - only what a change made worse counts, so old spills and old excesses pass. */
#include "compare/code/resource_check.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/match.h"
#include "binary/entry_change.h"
#include "binary/occupancy.h"
#include "binary/symbol_name.h"

struct check {
	const struct resource_case *kernel;
	struct resource_rule rule;
	struct resource_verdict verdict;
	struct strbuf crossed, unknown;
};

static const struct measure {
	enum resource resource;
	const char *words, *unit;
} measures[REASON_COUNT] = {
	[REASON_SPILL] = { RESOURCE_SPILL_STORES, "spill stores", " B" },
	[REASON_STACK] = { RESOURCE_STACK, "stack", " B" },
	[REASON_REGISTERS] = { RESOURCE_REGISTERS, "registers", "" },
	[REASON_SHARED] = { RESOURCE_SHARED, "shared memory", " B" },
	[REASON_SIZE] = { RESOURCE_SIZE, "size", " B" },
};

static void overlay(struct resource_rule *rule, const struct resource_rule *over)
{
	for (enum reason reason = 0; reason < REASON_COUNT; reason++) {
		if (over->limit[reason].given)
			rule->limit[reason] = over->limit[reason];
		if (over->growth[reason].given)
			rule->growth[reason] = over->growth[reason];
		if (over->has_allowed)
			rule->allowed[reason] = over->allowed[reason];
	}
}

static struct resource_rule rule_for(const struct resource_rules *rules,
				     const struct resource_case *kernel)
{
	const char *symbol = kernel->sides[HEAD] ? kernel->sides[HEAD]->symbol : kernel->label;
	struct strbuf name = STRBUF_INIT, signature = STRBUF_INIT;
	struct resource_rule rule = { 0 };

	if (!rules->count)
		return rule;
	symbol_name_short(&name, symbol);
	symbol_name_display(&signature, symbol);
	VEC_EACH (over, *rules)
		if (pattern_matches(over->match, name.data) ||
		    pattern_matches(over->match, signature.data) ||
		    pattern_matches(over->match, symbol) ||
		    (kernel->label && pattern_matches(over->match, kernel->label)))
			overlay(&rule, over);
	strbuf_release(&name);
	strbuf_release(&signature);
	return rule;
}

static void PRINTF_LIKE(3) cross(struct check *check, enum reason reason, const char *format, ...)
{
	va_list args;

	if (!check->verdict.reason)
		check->verdict.reason = reason;
	strbuf_separate(&check->crossed, "; ");
	va_start(args, format);
	strbuf_vprintf(&check->crossed, format, args);
	va_end(args);
}

static void mark_unjudged(struct check *check, const char *why)
{
	strbuf_separate(&check->unknown, "; ");
	strbuf_puts(&check->unknown, why);
}

/* 0 on the side that lacks the kernel. Shared memory is what the source and the launch ask for. */
static int64_t amount_of(const struct check *check, enum side side, enum reason reason)
{
	const struct entry *entry = check->kernel->sides[side];
	const struct op *launch = check->kernel->launches[side];

	if (!entry)
		return 0;
	if (reason != REASON_SHARED)
		return entry->resources.amount[measures[reason].resource];
	return (int64_t)(occupancy_declared_shared(entry->code->arch, &entry->resources) +
			 (launch ? launch->shared : 0));
}

static void check_bounds(struct check *check, enum reason reason)
{
	struct resource_bound limit = check->rule.limit[reason],
			      growth = check->rule.growth[reason];
	int64_t base = amount_of(check, BASE, reason), head = amount_of(check, HEAD, reason);
	const struct measure *measure = &measures[reason];
	bool is_new = !check->kernel->sides[BASE];

	if (base == RESOURCE_UNKNOWN || head <= base)
		return;
	if (limit.given && (double)head > limit.value && is_new)
		cross(check, reason, "it is new, with %s %" PRId64 "%s, over the limit of %.0f",
		      measure->words, head, measure->unit, limit.value);
	else if (limit.given && (double)head > limit.value)
		cross(check, reason, "%s %" PRId64 " -> %" PRId64 "%s, over the limit of %.0f",
		      measure->words, base, head, measure->unit, limit.value);
	else if (growth.given && !is_new &&
		 100 * (double)(head - base) > growth.value * (double)base)
		cross(check, reason, "%s %" PRId64 " -> %" PRId64 "%s, a growth of more than %g%%",
		      measure->words, base, head, measure->unit, growth.value);
}

/* A limit takes the place of the rule that there be none at all. */
static bool newly_has(const struct check *check, enum reason reason)
{
	return check->kernel->sides[BASE] && !check->rule.limit[reason].given &&
	       !amount_of(check, BASE, reason) && amount_of(check, HEAD, reason) > 0;
}

/* Spills take room on the stack, so where they are unknown, it shows whether there may be more. */
static void check_spills(struct check *check)
{
	int64_t base = amount_of(check, BASE, REASON_SPILL),
		head = amount_of(check, HEAD, REASON_SPILL);
	bool matters = check->rule.limit[REASON_SPILL].given ||
		       check->rule.growth[REASON_SPILL].given ||
		       (check->kernel->sides[BASE] && base <= 0);

	if (newly_has(check, REASON_SPILL))
		cross(check, REASON_SPILL, "it newly spills (%" PRId64 " B of stores)", head);
	else if (matters && head && (base == RESOURCE_UNKNOWN || head == RESOURCE_UNKNOWN) &&
		 amount_of(check, HEAD, REASON_STACK) > amount_of(check, BASE, REASON_STACK))
		mark_unjudged(
			check,
			"its stack grew, and a cubin from before CUDA 12.9 does not tell whether spills did that");
}

/* A stack that comes with spills is governed by what governs those. */
static void check_stack(struct check *check)
{
	if (newly_has(check, REASON_STACK) && amount_of(check, HEAD, REASON_SPILL) <= 0)
		cross(check, REASON_STACK, "it newly uses a stack in local memory (%" PRId64 " B)",
		      amount_of(check, HEAD, REASON_STACK));
}

static void check_fp64(struct check *check)
{
	const struct entry *base = check->kernel->sides[BASE], *head = check->kernel->sides[HEAD];
	uint32_t count = head->code->counts[CLASS_FP64];

	if (base && entry_uses_fp64(head) && !entry_uses_fp64(base))
		cross(check, REASON_FP64, "it newly uses FP64 (%" PRIu32 " instruction%s)", count,
		      count == 1 ? "" : "s");
}

/* 0 stands for the best size. */
static uint64_t threads_of(const struct check *check, enum side side)
{
	const struct op *launch = check->kernel->launches[side];

	return launch ? launch_threads(launch) : check->kernel->sides[side]->code->block_limit;
}

static double occupancy_with(const struct check *check, enum side side, uint64_t threads)
{
	const struct entry *entry = check->kernel->sides[side];
	const struct op *launch = check->kernel->launches[side];
	char arch[sizeof "sm_4294967295"];

	snprintf(arch, sizeof arch, "sm_%u", entry->code->arch);
	return occupancy_of(arch, &entry->resources, threads, launch ? launch->shared : 0);
}

static bool grew(const struct check *check, enum reason reason)
{
	return amount_of(check, HEAD, reason) > amount_of(check, BASE, reason);
}

/* A loss that another size of block explains alone is a choice, which `schedule` reports. One that
 * leaves no room for a single block's registers is `broken`. */
static void check_occupancy(struct check *check)
{
	const struct resource_case *kernel = check->kernel;
	double *share = check->verdict.occupancy;

	if (!kernel->sides[BASE] || !kernel->sides[HEAD]->launchable)
		return;
	uint64_t threads = threads_of(check, HEAD);

	for (int side = 0; side < SIDES; side++)
		share[side] = occupancy_with(check, side, threads_of(check, side));
	if ((!grew(check, REASON_REGISTERS) && !grew(check, REASON_SHARED)) ||
	    !occupancy_block_fits(amount_of(check, HEAD, REASON_REGISTERS), threads))
		return;
	if (share[BASE] < 0 || share[HEAD] < 0) {
		mark_unjudged(
			check,
			"its registers or shared memory grew, and the limits of its architecture are not known");
	} else if (share[HEAD] < MIN_OF(share[BASE], occupancy_with(check, BASE, threads))) {
		enum reason cause = grew(check, REASON_SHARED) ? REASON_SHARED : REASON_REGISTERS;

		cross(check, REASON_OCCUPANCY, "occupancy falls from %.0f%% to %.0f%% (",
		      100 * share[BASE], 100 * share[HEAD]);
		for (enum reason reason = REASON_REGISTERS; reason <= cause; reason++)
			if (grew(check, reason))
				strbuf_printf(&check->crossed, "%s %" PRId64 " -> %" PRId64 "%s%s",
					      measures[reason].words,
					      amount_of(check, BASE, reason),
					      amount_of(check, HEAD, reason), measures[reason].unit,
					      reason < cause ? ", " : ")");
	}
}

static void check_all(struct check *check)
{
	static void (*const checks[REASON_COUNT])(struct check *) = {
		[REASON_SPILL] = check_spills,
		[REASON_STACK] = check_stack,
		[REASON_FP64] = check_fp64,
		[REASON_OCCUPANCY] = check_occupancy,
	};

	for (enum reason reason = 0; reason < REASON_COUNT; reason++) {
		if (checks[reason] && !check->rule.allowed[reason])
			checks[reason](check);
		if (measures[reason].words && !check->rule.allowed[reason])
			check_bounds(check, reason);
	}
}

static bool has_limit(const struct resource_rule *rule)
{
	for (enum reason reason = 0; reason < REASON_COUNT; reason++)
		if (rule->limit[reason].given && !rule->allowed[reason])
			return true;
	return false;
}

struct resource_verdict resources_judge(const struct resource_rules *rules,
					const struct resource_case *kernel, struct arena *arena)
{
	struct check check = { kernel, rule_for(rules, kernel), .verdict.occupancy = { -1, -1 },
			       .crossed = STRBUF_INIT, .unknown = STRBUF_INIT };
	const struct entry *base = kernel->sides[BASE], *head = kernel->sides[HEAD];

	if (head && head->code && (!base || base->code))
		check_all(&check);
	else if (base || has_limit(&check.rule))
		mark_unjudged(&check, "there is no machine code to read them from");
	if (check.crossed.size || check.unknown.size)
		check.verdict.message = arena_strdup(
			arena, check.crossed.size ? check.crossed.data : check.unknown.data);
	for (int side = 0; check.crossed.size && base && side < SIDES; side++)
		check.verdict.resources[side] =
			ARENA_COPY(arena, &kernel->sides[side]->resources, 1);
	strbuf_release(&check.crossed);
	strbuf_release(&check.unknown);
	return check.verdict;
}

struct finding *resources_add_finding(struct outcome *outcome, const char *name, const char *where,
				      const struct resource_verdict *verdict)
{
	struct finding *finding = outcome_add(
		outcome, verdict->reason ? FINDING_RESOURCES : FINDING_UNCLEAR, name, "%s%s%s",
		where, verdict->reason ? "" : "resources not judged: ", verdict->message);

	if (!verdict->reason) {
		finding->hides = KIND_BIT(FINDING_RESOURCES);
		return finding;
	}
	finding->reason = verdict->reason;
	finding->base_resources = verdict->resources[BASE];
	finding->head_resources = verdict->resources[HEAD];
	memcpy(finding->occupancy, verdict->occupancy, sizeof finding->occupancy);
	finding->has_occupancy = verdict->occupancy[BASE] >= 0 && verdict->occupancy[HEAD] >= 0;
	return finding;
}

const char *launch_lacks_registers(const struct entry *entry, const struct op *launch,
				   struct arena *arena)
{
	int64_t registers = entry && entry->code ? entry->resources.amount[RESOURCE_REGISTERS] : 0;
	uint64_t threads = launch_threads(launch), most = threads;

	if (occupancy_block_fits(registers, threads))
		return NULL;
	while (!occupancy_block_fits(registers, most))
		most--;
	return arena_printf(arena,
			    "no GPU can launch %" PRIu64 " threads with %" PRId64
			    " registers each; at most %" PRIu64 " threads fit in a block",
			    threads, registers, most);
}
