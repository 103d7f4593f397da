#include "compare/pairs/sharding.h"

#include "base/text.h"
#include "compare/graph/wiring.h"

static void hash_schedule(struct hasher *hasher, const struct schedule *schedule)
{
	hasher_add_text(hasher, schedule->name);
	hasher_add_text(hasher, schedule->search ? schedule->search : "");
	for (size_t i = 0; i < schedule->buffer_count; i++)
		hasher_add_number(hasher, schedule->buffers[i].size);
	for (const struct op *op = schedule->ops; op < schedule->ops + schedule->op_count; op++) {
		hasher_add_number(hasher, op_shape(op));
		if (op->kernel)
			hasher_add_digest(hasher, &op->kernel->identity);
		for (size_t i = 0; i < op->arg_count; i++)
			hasher_add_span(hasher, op->args[i].bytes);
		for (size_t i = 0; i < op->ref_count; i++)
			hasher_add_number(hasher, op->refs[i].buffer);
	}
}

static void hash_capture(struct hasher *hasher, const struct capture *capture)
{
	VEC(struct digest) kernels = { 0 };

	VEC_EACH (kernel, capture->kernels)
		VEC_PUSH(kernels, (*kernel)->identity);
	VEC_SORT(kernels, digest_order);
	hasher_add_number(hasher, kernels.count);
	VEC_EACH (identity, kernels)
		hasher_add_digest(hasher, identity);
	VEC_EACH (schedule, capture->schedules)
		hash_schedule(hasher, schedule);
	/* What lies around a capture differs from job to job, and only the first shard looks. */
	VEC_EACH (file, capture->inventory)
		if (file->role >= FILE_HEADER && file->role < FILE_OUTSIDE)
			hasher_add_digest(hasher, &file->digest);
	hasher_add_number(hasher, capture->partial);
	VEC_RELEASE(kernels);
}

static const char *fingerprint(const struct comparison *comparison)
{
	const struct compare_settings *settings = comparison->settings;
	struct hasher hasher;

	hasher_init(&hasher);
	for (int side = 0; side < SIDES; side++)
		hash_capture(&hasher, comparison->sides[side]);
	hasher_add_number(&hasher, settings->launch);
	hasher_add_number(&hasher, comparison->compilers_differ);
	hasher_add(&hasher, settings->rtol.value, sizeof settings->rtol.value);
	hasher_add(&hasher, settings->atol.value, sizeof settings->atol.value);
	hasher_add(&hasher, &settings->count_threshold, sizeof settings->count_threshold);
	struct digest digest = hasher_finish(&hasher);

	return arena_strdup(&comparison->outcome->arena, digest_hex(&digest).text);
}

/* A schedule with the kernels that it is the first to launch, or a kernel with no schedule. */
struct task {
	struct schedule_pair *schedule;
	struct kernel_pair *kernel;
	size_t weight; /* compiles and launches; 0 if there may be none */
	size_t place;
};

static bool is_edited(const struct kernel_pair *pair)
{
	return pair && pair->sides[HEAD] && !pair->same_inputs;
}

static size_t weigh(struct schedule_pair *pair)
{
	const struct schedule *base = pair->pairing.sides[BASE], *head = pair->pairing.sides[HEAD];
	bool changed = base && !pairing_is_one_to_one(&pair->pairing);
	size_t compiles = 0;

	for (size_t i = 0; i < head->op_count; i++) {
		changed = changed || is_edited(pair->kernels[i]) ||
			  (base && op_shape(&head->ops[i]) !=
					   op_shape(&base->ops[pair->pairing.ops[HEAD][i]]));
		compiles += is_edited(pair->kernels[i]) && pair->kernels[i]->schedule == head;
	}
	return changed + compiles;
}

static int heaviest_first(const void *left, const void *right)
{
	const struct task *a = left, *b = right;

	if (a->weight != b->weight)
		return a->weight > b->weight ? -1 : 1;
	if (a->schedule && b->schedule)
		return (a->place > b->place) - (a->place < b->place);
	if (a->schedule || b->schedule)
		return a->schedule ? -1 : 1;
	/* The order of records must not matter. */
	return memcmp(a->kernel->key, b->kernel->key, sizeof a->kernel->key);
}

static size_t least_loaded(const size_t *loads, size_t count)
{
	size_t least = 0;

	for (size_t i = 1; i < count; i++)
		if (loads[i] < loads[least])
			least = i;
	return least;
}

static void take_task(const struct task *task, bool *schedules_taken)
{
	if (task->kernel) {
		task->kernel->unneeded = task->kernel->reported_elsewhere = false;
		return;
	}
	const struct schedule *head = task->schedule->pairing.sides[HEAD];

	schedules_taken[task->place] = true;
	for (size_t i = 0; i < head->op_count; i++) {
		struct kernel_pair *kernel = task->schedule->kernels[i];

		if (kernel) {
			kernel->unneeded = false;
			kernel->reported_elsewhere &= kernel->schedule != head;
		}
	}
}

static void keep_taken(struct outcome *outcome, struct pairs *pairs, const bool *taken)
{
	size_t kept = 0;

	for (size_t i = 0; i < pairs->schedules.count; i++) {
		struct schedule_pair pair = pairs->schedules.items[i];

		if (taken[i])
			pairs->schedules.items[kept++] = pair;
		else
			outcome->schedules.compared -= pair.pairing.sides[BASE] != NULL;
	}
	pairs->schedules.count = kept;
}

void sharding_divide(struct comparison *comparison, struct pairs *pairs)
{
	struct partition shard = comparison->settings->shard;
	VEC(struct task) tasks = { 0 };

	if (!shard.count)
		return;
	bool *taken = ARENA_NEW(&comparison->arena, bool, pairs->schedules.count);
	size_t *loads = ARENA_NEW(&comparison->arena, size_t, shard.count);

	comparison->outcome->sharding.fingerprint = fingerprint(comparison);
	VEC_EACH (pair, pairs->schedules)
		VEC_PUSH(tasks, (struct task){ .schedule = pair,
					       .weight = weigh(pair),
					       .place = tasks.count });
	VEC_EACH (pair, pairs->kernels) {
		(*pair)->unneeded = (*pair)->reported_elsewhere = true;
		if (!(*pair)->launches)
			VEC_PUSH(tasks,
				 (struct task){ .kernel = *pair, .weight = is_edited(*pair) });
	}
	VEC_SORT(tasks, heaviest_first);
	for (size_t i = 0; i < tasks.count; i++) {
		const struct task *task = &tasks.items[i];
		size_t owner = task->weight ? least_loaded(loads, shard.count) : i % shard.count;

		loads[owner] += task->weight;
		if (owner == shard.index - 1)
			take_task(task, taken);
	}
	keep_taken(comparison->outcome, pairs, taken);
	VEC_RELEASE(tasks);
}

static const char *short_hex(struct arena *arena, struct span bytes)
{
	struct digest digest = digest_of(bytes);

	return arena_printf(arena, "%.32s", digest_hex(&digest).text);
}

void sharding_note_pair(struct comparison *comparison, const struct kernel_pair *pair,
			size_t first_finding)
{
	struct outcome *outcome = comparison->outcome;
	struct arena *arena = &outcome->arena;

	if (!comparison->settings->shard.count)
		return;
	if (!pair->reported_elsewhere &&
	    (pair->sides[HEAD] || comparison_head_is_whole(comparison)))
		VEC_PUSH(
			outcome->sharding.kernels,
			(struct kernel_tally){
				short_hex(arena,
					  digest_span(&pair->key[pair->sides[HEAD] ? HEAD : BASE])),
				pair->verdict.change });
	if (first_finding == outcome->findings.count)
		return;
	struct finding *finding = &outcome->findings.items[first_finding];

	finding->pair =
		short_hex(arena, (struct span){ (const char *)pair->key, sizeof pair->key });
	finding->counted_in = pair->counted_in ? arena_strdup(arena, pair->counted_in->name) : NULL;
	if (pair->reported_elsewhere && (finding->counted_in || finding->unexecuted))
		VEC_PUSH(outcome->sharding.spare, *finding);
	if (pair->reported_elsewhere)
		outcome->findings.count = first_finding;
}
