/* External work, which is a library's launch or an operator that the PyTorch plug-in computed, is
 * not replayed. What it left for the project's launches becomes a write by the host, and what those
 * launches left for it becomes a read. So does whatever they wrote and nothing used afterwards.
 *
 * Each such write starts a new buffer, so that no copy is needed to keep the result before it. The
 * writes then come first, in the order of allocation, which a changed fusion leaves alone.
 */
#include "recorder/recording.h"

struct usage {
	struct memory *memory; /* the allocation, or what has stood for it since the last write */
	const struct step *holds; /* the write whose contents it still has, or NULL */
	bool used;
	bool unread;   /* the device wrote it, and the host has yet to read that */
	bool consumed; /* but the device has */
};

struct expander {
	struct recording *recording;
	unsigned visit;
	VEC(struct usage) usages;
	struct steps first_writes, rest;
	bool has_launch, has_results;
};

static bool is_external(const struct step *step)
{
	return step->kind == EVENT_EXTERNAL_READ || step->kind == EVENT_EXTERNAL_WRITE ||
	       step->by_library;
}

/* A library that ran only in earlier schedules leaves this one as it would be without it. */
static bool has_external_work(const struct track *track)
{
	VEC_EACH (step, track->steps)
		if ((*step)->by_library || (*step)->evidence == EXTERNAL_OPERAND)
			return true;
	return false;
}

/* Memory that a library was not given and that is overwritten next holds only leftovers. */
static void mark_needed_writes(struct recording *recording, const struct steps *steps)
{
	unsigned visit = ++recording->visits;

	for (size_t i = steps->count; i--;) {
		struct step *step = steps->items[i];

		if (step->kind == EVENT_EXTERNAL_WRITE && !step->evidence &&
		    *memory_mark(step->uses->memory, visit))
			step->evidence = EXTERNAL_ARGUMENT;
		for (size_t j = 0; j < step->use_count; j++)
			*memory_mark(step->uses[j].memory, visit) = false;
		for (size_t j = 0; !is_external(step) && j < step->use_count; j++)
			if (step_access(step, &step->uses[j]) & ACCESS_READ)
				*memory_mark(step->uses[j].memory, visit) = true;
	}
}

static struct usage *usage_of(struct expander *expander, struct memory *memory)
{
	size_t *mark = memory_mark(memory, expander->visit);

	if (!*mark) {
		VEC_PUSH(expander->usages, (struct usage){ .memory = memory });
		*mark = expander->usages.count;
	}
	return &expander->usages.items[*mark - 1];
}

static void read_result(struct expander *expander, struct usage *usage, struct steps *reads)
{
	if (usage->unread)
		VEC_PUSH(*reads, step_new_read(expander->recording, usage->memory));
	usage->unread = false;
}

static void read_last_results(struct expander *expander)
{
	struct steps reads = { 0 };

	for (size_t i = 0; expander->has_results && i < expander->usages.count; i++)
		if (!expander->usages.items[i].consumed)
			read_result(expander, &expander->usages.items[i], &reads);
	expander->has_results = false;
	VEC_SORT(reads, step_allocation_order);
	VEC_EACH (read, reads)
		VEC_PUSH(expander->rest, *read);
	VEC_RELEASE(reads);
}

/* Whether a replay would give both writes the same values. */
static bool write_the_same(const struct step *a, const struct step *b)
{
	if (a->omitted && b->omitted)
		return a->omitted->checksum == b->omitted->checksum &&
		       span_equal(a->omitted->sample, b->omitted->sample);
	return a->contents.data && span_equal(a->contents, b->contents);
}

static void add_input(struct expander *expander, struct step *step)
{
	struct usage *usage = usage_of(expander, step->uses->memory);
	bool is_variable = usage->memory->module;

	if (!step->evidence || (usage->holds && write_the_same(usage->holds, step)))
		return;
	read_result(expander, usage, &expander->rest);
	if (usage->used && !is_variable) /* the copy has the same mark, and so the same usage */
		usage->memory = ARENA_COPY(expander->recording->arena, usage->memory, 1);
	step->kind = EVENT_WRITE;
	step->uses->memory = usage->memory;
	usage->holds = step;
	usage->used = true;
	if (is_variable)
		VEC_PUSH(expander->rest, step);
	else
		ARENA_PUSH(expander->recording->arena, expander->first_writes, step);
}

static void add_own_step(struct expander *expander, struct step *step)
{
	bool by_device = step->kind == EVENT_LAUNCH || step->kind == EVENT_COPY;

	for (size_t i = 0; i < step->use_count; i++) { /* a step's reads come before its writes */
		struct usage *usage = usage_of(expander, step->uses[i].memory);

		step->uses[i].memory = usage->memory;
		usage->used = true;
		usage->consumed |= step_access(step, &step->uses[i]) & ACCESS_READ;
		if (!by_device && step->size == usage->memory->size)
			usage->unread = false;
	}
	for (size_t i = 0; i < step->use_count; i++) {
		struct usage *usage = usage_of(expander, step->uses[i].memory);
		enum memory_kind kind = usage->memory->kind;

		if (!(step_access(step, &step->uses[i]) & ACCESS_WRITE))
			continue;
		usage->holds = step->kind == EVENT_WRITE && step->size == usage->memory->size
				       ? step
				       : NULL;
		if (by_device && kind != MEMORY_PINNED && kind != MEMORY_MANAGED) {
			usage->unread = expander->has_results = true;
			usage->consumed = false;
		}
	}
	expander->has_launch |= step->kind == EVENT_LAUNCH;
	VEC_PUSH(expander->rest, step);
}

static void add_step(struct expander *expander, struct step *step)
{
	if (step->by_library)
		read_last_results(expander);
	else if (step->kind == EVENT_EXTERNAL_READ)
		read_result(expander, usage_of(expander, step->uses->memory), &expander->rest);
	else if (step->kind == EVENT_EXTERNAL_WRITE)
		add_input(expander, step);
	else
		add_own_step(expander, step);
}

void external_expand(struct recording *recording, struct track *track)
{
	struct expander expander = { .recording = recording };
	size_t kept = 0;

	if (!has_external_work(track)) {
		VEC_EACH (step, track->steps)
			if (!is_external(*step))
				track->steps.items[kept++] = *step;
		track->steps.count = kept;
		return;
	}
	mark_needed_writes(recording, &track->steps);
	expander.visit = ++recording->visits;
	VEC_EACH (step, track->steps)
		add_step(&expander, *step);
	read_last_results(&expander);
	VEC_SORT(expander.first_writes, step_allocation_order);
	VEC_EACH (step, expander.rest)
		ARENA_PUSH(recording->arena, expander.first_writes, *step);
	track->steps = expander.first_writes;
	if (!expander.has_launch)
		track->steps.count = 0;
	VEC_RELEASE(expander.rest);
	VEC_RELEASE(expander.usages);
}
