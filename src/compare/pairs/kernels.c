#include "compare/pairs/kernels.h"

#include "base/text.h"
#include "compare/graph/similarity.h"
#include "compile/builder.h"

/* Past so many kernels of one name, the closest is looked for among the next ones only. */
enum { MOST_NAMESAKES = 256 };

struct kernel_list {
	const struct kernel **items;
	size_t count, capacity;
	size_t first; /* those before it have partners */
};

/* The bytes of a pointer to a kernel, as a key. */
static struct span address_of(const void *pointer)
{
	return (struct span){ pointer, sizeof(struct kernel *) };
}

static void index_aliases(struct pair_finder *finder)
{
	const struct capture *base = finder->comparison->sides[BASE];
	struct map listed = { 0 };

	if (!base->sibling)
		return;
	VEC_EACH (kernel, base->kernels)
		map_keep_first(&listed, address_of(kernel), kernel);
	VEC_EACH (original, base->sibling->kernels) {
		const struct alias *alias = &base->aliases[original - base->sibling->kernels.items];

		if (alias->id && map_get(&listed, address_of(original)))
			map_keep_first(&finder->aliases, address_of(original), alias);
	}
	map_release(&listed);
}

/* Findings name a kernel by base's id, even if base shares it with head. Accepts NULL. */
static const struct kernel *as_base_has_it(struct pair_finder *finder, const struct kernel *kernel)
{
	const struct alias *alias = map_get(&finder->aliases, address_of(&kernel));

	if (!alias)
		return kernel;
	struct kernel *copy = ARENA_NEW(&finder->comparison->arena, struct kernel, 1);

	*copy = *kernel;
	copy->id = alias->id;
	copy->place = alias->place;
	return copy;
}

void kernels_index(struct pair_finder *finder)
{
	index_aliases(finder);
	for (int side = 0; side < SIDES; side++)
		VEC_EACH (kernel, finder->comparison->sides[side]->kernels)
			map_keep_first(&finder->known[side], digest_span(&(*kernel)->identity),
				       *kernel);
}

struct kernel_pair *kernels_note_pair(struct pair_finder *finder, const struct kernel *base,
				      const struct kernel *head, const struct schedule *schedule)
{
	struct kernel_pair fresh = { .schedule = schedule };

	/* A kernel without a partner here is still not new if base has it anywhere. */
	fresh.sides[BASE] =
		base ? base : map_get(&finder->known[BASE], digest_span(&head->identity));
	fresh.sides[HEAD] = head;
	for (int side = 0; side < SIDES; side++)
		if (fresh.sides[side])
			fresh.key[side] = fresh.sides[side]->identity;
	struct kernel_pair *pair =
		map_get(&finder->by_key, (struct span){ (char *)fresh.key, sizeof fresh.key });

	if (pair) {
		pair->unneeded = false;
		return pair;
	}
	pair = ARENA_NEW(&finder->comparison->arena, struct kernel_pair, 1);
	*pair = fresh;
	pair->sides[BASE] = as_base_has_it(finder, pair->sides[BASE]);
	pair->same_inputs = pair->sides[BASE] && head &&
			    builder_same_inputs(finder->builder, pair->sides[BASE], head);
	*map_slot(&finder->by_key, (struct span){ (char *)pair->key, sizeof pair->key }) = pair;
	VEC_PUSH(finder->pairs->kernels, pair);
	for (int side = 0; side < SIDES; side++)
		if (pair->sides[side])
			map_keep_first(&finder->paired[side], digest_span(&pair->key[side]),
				       pair->sides[side]);
	return pair;
}

static bool is_paired(const struct pair_finder *finder, enum side side, const struct kernel *kernel)
{
	return map_get(&finder->paired[side], digest_span(&kernel->identity));
}

static int kernel_order(const void *left, const void *right)
{
	const struct kernel *a = *(const struct kernel *const *)left,
			    *b = *(const struct kernel *const *)right;
	int order = strcmp(a->name, b->name);

	return order ? order : digest_order(&a->identity, &b->identity);
}

/* In an order that records and files have no part in. */
static struct kernel_list list_unpaired(const struct pair_finder *finder, enum side side)
{
	struct kernel_list list = { 0 };

	VEC_EACH (kernel, finder->comparison->sides[side]->kernels)
		if (!is_paired(finder, side, *kernel))
			VEC_PUSH(list, *kernel);
	VEC_SORT(list, kernel_order);
	return list;
}

/* What two kernels with no schedule must share to pair, the strongest claim first. */
enum claim { CLAIM_NAME_AND_SOURCE, CLAIM_SOURCE, CLAIM_NAME, CLAIM_COUNT };

static struct span claim_key(const struct kernel *kernel, enum claim claim, struct arena *arena)
{
	if (kernel->loose) /* loose files pair by path alone */
		return span_of(arena_printf(arena, "/%s", kernel->name));
	return span_of(
		arena_printf(arena, ":%s:%s",
			     claim == CLAIM_NAME ? "" : digest_hex(kernel_likeness(kernel)).text,
			     claim == CLAIM_SOURCE ? "" : kernel->name));
}

static const struct kernel *closest(const struct pair_finder *finder, struct similarity *memory,
				    struct kernel_list *candidates, const struct kernel *head)
{
	const struct kernel *best = NULL;
	double best_similarity = -1;

	while (candidates->first < candidates->count &&
	       is_paired(finder, BASE, candidates->items[candidates->first]))
		candidates->first++;
	if (candidates->first + 1 == candidates->count)
		return candidates->items[candidates->first];
	for (size_t i = candidates->first;
	     i < MIN_OF(candidates->count, candidates->first + MOST_NAMESAKES); i++) {
		const struct kernel *base = candidates->items[i];
		double similarity =
			is_paired(finder, BASE, base) ? -1 : similarity_of(memory, base, head);

		if (similarity > best_similarity) {
			best = base;
			best_similarity = similarity;
		}
	}
	return best;
}

static void pair_by_claim(struct pair_finder *finder, const struct kernel_list sides[SIDES],
			  enum claim claim)
{
	VEC(struct kernel_list *) groups = { 0 };
	struct similarity memory = { 0 };
	struct arena arena = { 0 };
	struct map by_key = { 0 };

	VEC_EACH (base, sides[BASE]) {
		void **slot = map_slot(&by_key, claim_key(*base, claim, &arena));

		if (!*slot)
			VEC_PUSH(groups, *slot = ARENA_NEW(&arena, struct kernel_list, 1));
		VEC_PUSH(*(struct kernel_list *)*slot, *base);
	}
	VEC_EACH (head, sides[HEAD]) {
		struct kernel_list *group = map_get(&by_key, claim_key(*head, claim, &arena));
		const struct kernel *base = group && !is_paired(finder, HEAD, *head)
						    ? closest(finder, &memory, group, *head)
						    : NULL;

		if (base)
			kernels_note_pair(finder, base, *head, NULL);
	}
	VEC_EACH (group, groups)
		VEC_RELEASE(**group);
	VEC_RELEASE(groups);
	map_release(&by_key);
	arena_release(&arena);
	similarity_release(&memory);
}

/* `kreplay diff old.cu new.cu` */
static const struct kernel *lone_file(const struct capture *capture)
{
	const struct kernel *first = capture->kernels.count ? capture->kernels.items[0] : NULL;

	return !capture->root && first && first->loose ? first : NULL;
}

/* A kernel that went with its launch or its schedule is part of that schedule's finding. */
static void note_removed(struct pair_finder *finder)
{
	VEC_EACH (schedule, finder->comparison->sides[BASE]->schedules)
		for (size_t i = 0; i < schedule->op_count; i++)
			if (schedule->ops[i].kernel &&
			    !is_paired(finder, BASE, schedule->ops[i].kernel))
				kernels_note_pair(finder, schedule->ops[i].kernel, NULL, schedule);
}

/* A search reports its candidates' kernels itself. */
static void exclude_candidates(struct pair_finder *finder, enum side side)
{
	VEC_EACH (schedule, finder->comparison->sides[side]->schedules)
		for (const struct op *op = schedule->ops;
		     schedule->search && op < schedule->ops + schedule->op_count; op++)
			if (op->kernel)
				map_keep_first(&finder->paired[side],
					       digest_span(&op->kernel->identity), op->kernel);
}

/* One input may stand for several entries, or for several architectures. */
enum closeness { SAME_KERNEL, SAME_ENTRY, SAME_TARGET, CLOSENESS_COUNT };

static struct span input_key(const struct kernel *kernel, enum closeness closeness,
			     struct arena *arena)
{
	struct digest *key = ARENA_NEW(arena, struct digest, 1);
	struct hasher hasher;

	hasher_init(&hasher);
	hasher_add_number(&hasher, closeness);
	hasher_add_text(&hasher, kernel->input);
	hasher_add_text(&hasher, kernel->arch);
	hasher_add_text(&hasher, closeness <= SAME_ENTRY ? kernel->name : "");
	if (closeness == SAME_KERNEL)
		hasher_add_digest(&hasher, &kernel->program);
	*key = hasher_finish(&hasher);
	return digest_span(key);
}

/* Pairing by text would take two kernels that swapped their sources for unchanged ones. */
static void pair_by_input(struct pair_finder *finder)
{
	struct map by_input = { 0 }, launched = { 0 };
	struct arena arena = { 0 };

	VEC_EACH (base, finder->comparison->sides[BASE]->kernels)
		for (enum closeness c = 0; (*base)->input && c < CLOSENESS_COUNT; c++)
			map_keep_first(&by_input, input_key(*base, c, &arena), *base);
	VEC_EACH (schedule, finder->comparison->sides[HEAD]->schedules)
		for (struct op *op = schedule->ops; op < schedule->ops + schedule->op_count; op++)
			if (by_input.count && op->kernel)
				map_keep_first(&launched, address_of(&op->kernel), op);
	VEC_EACH (head, finder->comparison->sides[HEAD]->kernels) {
		const struct kernel *base = NULL;

		if (!(*head)->input || map_get(&launched, address_of(head)))
			continue;
		for (enum closeness c = 0; !base && c < CLOSENESS_COUNT; c++)
			base = map_get(&by_input, input_key(*head, c, &arena));
		if (base)
			kernels_note_pair(finder, base, *head, NULL);
	}
	map_release(&by_input);
	map_release(&launched);
	arena_release(&arena);
}

void kernels_pair_unscheduled(struct pair_finder *finder)
{
	const struct kernel *lone[SIDES] = { lone_file(finder->comparison->sides[BASE]),
					     lone_file(finder->comparison->sides[HEAD]) };

	exclude_candidates(finder, BASE);
	exclude_candidates(finder, HEAD);
	if (lone[BASE] && lone[HEAD])
		kernels_note_pair(finder, lone[BASE], lone[HEAD], NULL);
	pair_by_input(finder);
	VEC_EACH (head, finder->comparison->sides[HEAD]->kernels)
		if (map_get(&finder->known[BASE], digest_span(&(*head)->identity)))
			kernels_note_pair(finder, NULL, *head, NULL);
	note_removed(finder);
	struct kernel_list sides[SIDES] = { list_unpaired(finder, BASE),
					    list_unpaired(finder, HEAD) };

	for (enum claim claim = 0; claim < CLAIM_COUNT; claim++)
		pair_by_claim(finder, sides, claim);
	for (int side = 0; side < SIDES; side++) {
		VEC_EACH (kernel, sides[side])
			if (!is_paired(finder, side, *kernel))
				kernels_note_pair(finder, side == BASE ? *kernel : NULL,
						  side == HEAD ? *kernel : NULL, NULL);
		VEC_RELEASE(sides[side]);
	}
}

void pair_finder_release(struct pair_finder *finder)
{
	for (int side = 0; side < SIDES; side++) {
		map_release(&finder->known[side]);
		map_release(&finder->paired[side]);
	}
	map_release(&finder->by_key);
	map_release(&finder->aliases);
}
