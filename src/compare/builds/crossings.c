#include "compare/builds/crossings.h"

#include "base/text.h"

static bool is_worse(const struct resource_verdict *a, const struct resource_verdict *b)
{
	if (a->reason && b->reason)
		return a->reason < b->reason;
	return a->reason || (a->message && !b->message);
}

static struct arch_change row_of(const char *arch, const struct resource_verdict *verdict)
{
	return (struct arch_change){
		.arch = arch,
		.change = verdict->message,
		.base_resources = verdict->resources[BASE],
		.head_resources = verdict->resources[HEAD],
		.occupancy = { verdict->occupancy[BASE], verdict->occupancy[HEAD] },
	};
}

struct finding *crossings_report(const struct resource_rules *rules,
				 const struct instances *changed, struct outcome *outcome)
{
	struct arena *arena = &outcome->arena;
	struct resource_verdict worst = { 0 };
	VEC(struct arch_change) rows = { 0 };
	const char *worst_arch = NULL;

	VEC_EACH (item, *changed) {
		const struct instance *head = *item;
		struct resource_case kernel = {
			.sides = { head->partner ? head->partner->entry : NULL, head->entry }
		};
		struct resource_verdict verdict = resources_judge(rules, &kernel, arena);
		const char *arch = head->module->arch;

		if (is_worse(&verdict, &worst)) {
			worst = verdict;
			worst_arch = arch;
		}
		if (verdict.reason &&
		    !(rows.count && text_equal(rows.items[rows.count - 1].arch, arch)))
			ARENA_PUSH(arena, rows, row_of(arena_strdup(arena, arch), &verdict));
	}
	if (!worst.message)
		return NULL;
	struct finding *finding = resources_add_finding(
		outcome, "", arena_printf(arena, "on %s, ", worst_arch), &worst);

	finding->archs = rows.items;
	finding->arch_count = rows.count;
	return finding;
}
