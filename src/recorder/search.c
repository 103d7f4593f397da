/* Each distinct launch under KREPLAY_SEARCH becomes a schedule of its own, once.
 *
 * Its name tells its configuration and not its text, so that an edited candidate pairs with its
 * former self. Only where generated candidates share all of that does the text come into it.
 *
 * A tuner that always chooses alike says "autotune:SEARCH::CANDIDATE", and so names them itself.
 */
#include "base/text.h"
#include "recorder/recording.h"

struct candidate {
	struct step *step;
	const char *name;
};

/* What follows the search's own name in KREPLAY_SEARCH; NULL unless its winner is always the same.
 */
static const char *repeatable_candidate(const char *search)
{
	return text_starts(search, "autotune:") ? strstr(search, "::") : NULL;
}

static const char *configuration_name(struct arena *arena, const char *search,
				      const struct step *step)
{
	const struct kernel *kernel = &step->function->entry->kernel;
	const uint32_t *grid = step->shape.grid, *block = step->shape.block;
	struct hasher hasher;

	hasher_init(&hasher);
	step_hash_shape(step, &hasher);
	VEC_EACH (option, kernel->options)
		hasher_add_text(&hasher, *option);
	struct digest digest = hasher_finish(&hasher);

	return arena_printf(arena, "%s/%s %ux%ux%u of %ux%ux%u %.8s", search, kernel->name, grid[0],
			    grid[1], grid[2], block[0], block[1], block[2],
			    digest_hex(&digest).text);
}

static void add_candidate(struct recording *recording, const struct track *search, const char *name,
			  struct step *step)
{
	struct track *track = track_named(recording, name);
	unsigned visit = ++recording->visits;

	if (track->steps.count)
		return;
	track->search = search->search;
	track->origin = search->origin;
	/* This also gives `add` the gaps of `add_bias`. Stored baselines have those, and would
	 * differ from a capture without them. */
	VEC_EACH (gap, search->gaps)
		if (strstr(gap->what, step->function->name))
			gaps_add(recording->arena, &track->gaps, gap->what, 1);
	ARENA_PUSH(recording->arena, track->steps, step);
	for (size_t i = 0; i < step->use_count; i++)
		if (step_access(step, &step->uses[i]) & ACCESS_WRITE &&
		    !(*memory_mark(step->uses[i].memory, visit))++)
			ARENA_PUSH(recording->arena, track->steps,
				   step_new_read(recording, step->uses[i].memory));
}

void search_split(struct recording *recording, struct track *search)
{
	static char several;
	VEC(struct candidate) candidates = { 0 };
	const char *label = repeatable_candidate(search->search);
	struct map entries = { 0 }; /* name -> the one entry point with it, or &several */

	if (label)
		search->search = arena_copy(recording->arena, search->search,
					    (size_t)(label - search->search));
	VEC_EACH (step, search->steps) {
		struct entry_point *entry = (*step)->function ? (*step)->function->entry : NULL;

		if (!entry)
			continue;
		const char *name =
			label ? arena_printf(recording->arena, "%s/%s", search->search, label + 2)
			      : configuration_name(recording->arena, search->search, *step);
		void **seen = map_slot(&entries, span_of(name));

		if (*seen != entry)
			ARENA_PUSH(recording->arena, candidates, (struct candidate){ *step, name });
		*seen = !*seen || *seen == entry ? (void *)entry : &several;
		if (!label)
			text_keep_least(&entry->search, search->search);
	}
	VEC_EACH (candidate, candidates) {
		const struct kernel *kernel = &candidate->step->function->entry->kernel;

		if (map_get(&entries, span_of(candidate->name)) == &several)
			candidate->name = arena_printf(recording->arena, "%s %.8s", candidate->name,
						       digest_hex(&kernel->identity).text);
		add_candidate(recording, search, candidate->name, candidate->step);
	}
	map_release(&entries);
}
