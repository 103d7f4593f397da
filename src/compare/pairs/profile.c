#include "compare/pairs/profile.h"

#include <math.h>

#include "compile/builder.h"

static void add_row(struct outcome *outcome, const struct kernel_pair *pair,
		    const struct build *build, const struct entry *entry)
{
	const struct kernel *kernel = pair->sides[HEAD];
	struct arena *arena = &outcome->arena;
	struct profile_row row = {
		.name = arena_strdup(arena, kernel->loose && entry ? entry->symbol : kernel->name),
		.id = arena_strdup(arena, kernel->id),
		.compile_seconds = build->seconds,
		.launches = pair->launches,
		.seconds = pair->seconds > 0 ? pair->seconds : NAN,
		.instructions = pair->instructions
	};

	if (entry && entry->has_code)
		row.resources =
			(void *)arena_copy(arena, &entry->resources, sizeof entry->resources);
	VEC_PUSH(outcome->measured.profile, row);
}

static int costliest_first(const void *left, const void *right)
{
	const struct profile_row *a = left, *b = right;
	double x = isnan(a->seconds) ? (double)a->instructions : a->seconds,
	       y = isnan(b->seconds) ? (double)b->instructions : b->seconds;

	if (x != y)
		return x > y ? -1 : 1;
	return strcmp(a->name, b->name) ? strcmp(a->name, b->name) : strcmp(a->id, b->id);
}

void profile_report(struct outcome *outcome, const struct pairs *pairs,
		    const struct builder *builder)
{
	VEC_EACH (item, pairs->kernels) {
		const struct kernel *kernel = (*item)->sides[HEAD];
		const struct build *build = builder_get(builder, kernel);

		if (!kernel->loose || !build->entries.count) {
			add_row(outcome, *item, build, build_entry(build, kernel));
			continue;
		}
		VEC_EACH (entry, build->entries)
			add_row(outcome, *item, build, entry);
	}
	VEC_SORT(outcome->measured.profile, costliest_first);
}
