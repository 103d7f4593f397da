/* dedup.c - keeps in memory once what two captures have in common.
 *
 * Every record is read and validated as if its capture were alone. If the sibling then proves to
 * have the same, the record's memory is taken back and the sibling's is pointed to.
 */
#include "capture/reader.h"

void dedup_begin(struct reader *reader, const struct capture *sibling)
{
	reader->capture->sibling = sibling;
	reader->offered_kernels.capture = sibling;
	reader->capture->aliases = ARENA_NEW(reader->arena, struct alias, sibling->kernels.count);
	map_reserve(&reader->offered_schedules, sibling->schedules.count);
	for (size_t i = 0; i < sibling->schedules.count; i++) {
		const struct schedule *schedule = &sibling->schedules.items[i];

		if (i + MAP_AHEAD < sibling->schedules.count)
			map_prefetch(&reader->offered_schedules, span_of(schedule[MAP_AHEAD].name));
		map_keep_first(&reader->offered_schedules, span_of(schedule->name), schedule);
	}
}

void dedup_end(struct reader *reader)
{
	kernel_index_release(&reader->offered_kernels);
	map_release(&reader->offered_schedules);
}

struct kernel **dedup_kernel(struct reader *reader, const struct kernel *kernel)
{
	return reader->capture->sibling ? kernel_index_find_same(&reader->offered_kernels, kernel)
					: NULL;
}

/* Otherwise it would bring in kernels that this capture has no ids for. */
static bool launch_the_very_same(const struct schedule *a, const struct schedule *b)
{
	for (size_t i = 0; i < a->op_count; i++)
		if (a->ops[i].kernel != b->ops[i].kernel)
			return false;
	return true;
}

const struct schedule *dedup_schedule(struct reader *reader, const struct schedule *schedule)
{
	const struct schedule *offered =
		map_get(&reader->offered_schedules, span_of(schedule->name));

	return offered && schedules_are_same(schedule, offered) &&
			       launch_the_very_same(schedule, offered)
		       ? offered
		       : NULL;
}
