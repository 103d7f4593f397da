/* Threads and processes interleave by chance, yet inputs and outputs are named by their order.
 *
 * So steps are split into strands that share no memory, but for what the host fills once and the
 * device only reads. The strands are sorted by what they do, the host's side of it first, since
 * that is what a change to the kernels leaves alone.
 */
#include "recorder/recording.h"

enum key { KEY_HOST, KEY_SHAPES, KEY_CODE, KEY_CONTENTS, KEYS };

struct strand {
	struct steps steps;
	struct digest keys[KEYS];
};

#define NO_STEP SIZE_MAX
#define SHARED (SIZE_MAX - 1)

/* What a track does to one allocation. */
struct usage {
	size_t first; /* step */
	bool read, changes;
	size_t reader; /* if it never changes: the one strand that reads it, NO_STEP or SHARED */
};

struct splitter {
	struct arena *arena;
	const struct steps *steps;
	unsigned visit;
	VEC(struct usage) usages;
	size_t *parents; /* a union-find over the steps */
};

static struct usage *usage_of(struct splitter *splitter, struct memory *memory, size_t step)
{
	size_t *mark = memory_mark(memory, splitter->visit);

	if (!*mark) {
		VEC_PUSH(splitter->usages, (struct usage){ .first = step, .reader = NO_STEP });
		*mark = splitter->usages.count;
	}
	return &splitter->usages.items[*mark - 1];
}

static size_t root_of(struct splitter *splitter, size_t step)
{
	while (splitter->parents[step] != step)
		step = splitter->parents[step] = splitter->parents[splitter->parents[step]];
	return step;
}

typedef void use_visitor(struct splitter *splitter, size_t index, const struct step *step,
			 const struct use *use, struct usage *usage);

static void visit_uses(struct splitter *splitter, use_visitor *visit)
{
	for (size_t i = 0; i < splitter->steps->count; i++) {
		const struct step *step = splitter->steps->items[i];

		for (const struct use *use = step->uses; use < step->uses + step->use_count; use++)
			visit(splitter, i, step, use, usage_of(splitter, use->memory, i));
	}
}

static void find_changes(struct splitter *splitter, size_t index, const struct step *step,
			 const struct use *use, struct usage *usage)
{
	(void)splitter, (void)index;
	usage->changes |=
		step_access(step, use) & ACCESS_WRITE && (usage->read || step->kind != EVENT_WRITE);
	usage->read |= step->kind != EVENT_WRITE;
}

static void join_changers(struct splitter *splitter, size_t index, const struct step *step,
			  const struct use *use, struct usage *usage)
{
	(void)step, (void)use;
	if (usage->changes)
		splitter->parents[root_of(splitter, index)] = root_of(splitter, usage->first);
}

static void find_readers(struct splitter *splitter, size_t index, const struct step *step,
			 const struct use *use, struct usage *usage)
{
	size_t root = root_of(splitter, index);

	(void)use;
	if (step->kind != EVENT_WRITE)
		usage->reader = usage->reader == NO_STEP || usage->reader == root ? root : SHARED;
}

/* A step's index, or SHARED. */
static size_t strand_of(struct splitter *splitter, size_t index)
{
	const struct step *step = splitter->steps->items[index];

	if (step->kind != EVENT_WRITE)
		return root_of(splitter, index);
	const struct usage *usage = usage_of(splitter, step->uses->memory, index);

	if (usage->changes)
		return root_of(splitter, index);
	return usage->reader == NO_STEP ? root_of(splitter, usage->first) : usage->reader;
}

static void find_keys(struct strand *strand)
{
	struct hasher hashers[KEYS];

	for (size_t i = 0; i < KEYS; i++)
		hasher_init(&hashers[i]);
	VEC_EACH (listed, strand->steps) {
		const struct step *step = *listed;
		bool by_host = step->kind == EVENT_WRITE || step->kind == EVENT_READ;

		hasher_add_number(&hashers[by_host ? KEY_HOST : KEY_SHAPES],
				  step->size * EVENT_KINDS + step->kind);
		hasher_add_span(&hashers[by_host ? KEY_CONTENTS : KEY_SHAPES], step->contents);
		if (!step->function || !step->function->entry)
			continue;
		hasher_add_text(&hashers[KEY_SHAPES], step->function->name);
		step_hash_shape(step, &hashers[KEY_SHAPES]);
		hasher_add_digest(&hashers[KEY_CODE], &step->function->entry->kernel.identity);
	}
	for (size_t i = 0; i < KEYS; i++)
		strand->keys[i] = hasher_finish(&hashers[i]);
}

static int strand_order(const void *left, const void *right)
{
	const struct strand *a = left, *b = right;

	return memcmp(a->keys, b->keys, sizeof a->keys);
}

/* Kernels reach a module's globals without any argument, so their order must stand. */
static bool uses_globals(const struct track *track)
{
	VEC_EACH (step, track->steps)
		for (size_t i = 0; i < (*step)->use_count; i++)
			if ((*step)->uses[i].memory->module)
				return true;
	return false;
}

/* Puts the shared writes in *shared, and returns how many strands there are. */
static size_t split(struct splitter *splitter, struct steps *shared, struct strand *strands)
{
	size_t count = splitter->steps->count, kept = 0;

	for (size_t i = 0; i < count; i++)
		splitter->parents[i] = i;
	visit_uses(splitter, find_changes);
	visit_uses(splitter, join_changers);
	visit_uses(splitter, find_readers);
	for (size_t i = 0; i < count; i++) {
		size_t root = strand_of(splitter, i);
		struct steps *steps = root == SHARED ? shared : &strands[root].steps;

		ARENA_PUSH(splitter->arena, *steps, splitter->steps->items[i]);
	}
	for (size_t i = 0; i < count; i++)
		if (strands[i].steps.count)
			strands[kept++] = strands[i];
	return kept;
}

void order_steps(struct recording *recording, struct track *track)
{
	if (!track->steps.count || uses_globals(track))
		return;
	struct splitter splitter = { .arena = recording->arena,
				     .steps = &track->steps,
				     .visit = ++recording->visits,
				     .parents = xcalloc(track->steps.count, sizeof(size_t)) };
	struct strand *strands = xcalloc(track->steps.count, sizeof *strands);
	struct steps ordered = { 0 };
	size_t count = split(&splitter, &ordered, strands);

	for (size_t i = 0; i < count; i++)
		find_keys(&strands[i]);
	qsort(strands, count, sizeof *strands, strand_order);
	for (struct strand *strand = strands; strand < strands + count; strand++) {
		bool repeats = track->outside_tests && strand > strands &&
			       memcmp(strand->keys, strand[-1].keys,
				      KEY_CONTENTS * sizeof(struct digest)) == 0;

		for (size_t i = 0; !repeats && i < strand->steps.count; i++)
			ARENA_PUSH(recording->arena, ordered, strand->steps.items[i]);
	}
	track->steps = ordered;
	VEC_RELEASE(splitter.usages);
	free(splitter.parents);
	free(strands);
}
