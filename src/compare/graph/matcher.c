/* matcher.c - each pair of ops fixes some buffers, and those buffers pick the next pairs.
 *
 * Pairing spreads along the least used buffers first: a temporary ties two launches together,
 * while weights that every launch reads say little. Sure pairs are made in a sweep before
 * doubtful ones, so that an op which lost its partner does not take another's.
 */
#include "compare/graph/matcher.h"

#include "base/map.h"

enum sweep { SWEEP_SAME_PLACE, SWEEP_FITTING, SWEEP_ANY, SWEEP_COUNT };
enum { MOST_CANDIDATES = 128, USE_RANKS = 64 };

struct matcher {
	struct pairing *pairing;
	struct wiring *wirings;
	uint64_t *const *classes;
	struct arena arena;
	struct map queues; /* of head's ops: a class, or a class and colour -> struct op_list */
	enum sweep sweep;
	bool *tried;                     /* per op of base, in this sweep */
	bool *reached;                   /* per buffer of base */
	VEC(size_t) frontier[USE_RANKS]; /* buffers of base, by the logarithm of their use */
};

struct candidate {
	size_t op;
	long score;
	bool perfect;
};

static uint64_t queue_key(const struct matcher *matcher, enum side side, size_t op, bool coloured)
{
	return hash_mix(matcher->classes[side][op], coloured ? matcher->wirings[side].deep[op] : 0);
}

static struct op_list *queue_of(struct matcher *matcher, uint64_t key)
{
	struct span bytes = { (const char *)&key, sizeof key };
	struct op_list *queue = map_get(&matcher->queues, bytes);

	if (!queue) {
		queue = ARENA_NEW(&matcher->arena, struct op_list, 1);
		bytes.data = arena_copy(&matcher->arena, &key, sizeof key);
		*map_slot(&matcher->queues, bytes) = queue;
	}
	return queue;
}

static bool is_open(const struct matcher *matcher, enum side side, size_t op)
{
	return matcher->pairing->ops[side][op] == UNPAIRED &&
	       matcher->classes[side][op] != NO_CLASS;
}

static void fill_queues(struct matcher *matcher, bool coloured)
{
	size_t count = matcher->pairing->sides[HEAD]->op_count;

	for (size_t op = 0; op < count; op++)
		if (is_open(matcher, HEAD, op))
			queue_of(matcher, queue_key(matcher, HEAD, op, coloured))->count++;
	for (size_t op = 0; op < count; op++) {
		if (!is_open(matcher, HEAD, op))
			continue;
		struct op_list *queue = queue_of(matcher, queue_key(matcher, HEAD, op, coloured));

		if (!queue->items)
			*queue = (struct op_list){ .items = ARENA_NEW(&matcher->arena, size_t,
								      queue->count) };
		queue->items[queue->count++] = op;
	}
}

static void consider(const struct matcher *matcher, size_t base, size_t head,
		     struct candidate *best)
{
	const struct wiring *wirings = matcher->wirings;
	struct agreement agreement = pairing_agreement(matcher->pairing, base, head);
	bool deep = wirings[BASE].deep[base] == wirings[HEAD].deep[head];
	bool near = wirings[BASE].near[base] == wirings[HEAD].near[head];
	bool perfect = deep && !agreement.conflicting;
	bool fitting = !agreement.conflicting && (near || agreement.agreeing);
	long score =
		4 * ((long)agreement.agreeing - (long)agreement.conflicting) + 2L * deep + near;

	if (!(matcher->sweep == SWEEP_SAME_PLACE ? perfect
						 : matcher->sweep == SWEEP_ANY || fitting))
		return;
	if (best->op == UNPAIRED || score > best->score ||
	    (score == best->score && head < best->op))
		*best = (struct candidate){ head, score, perfect };
}

static void search(const struct matcher *matcher, size_t base, struct op_list *list,
		   struct candidate *best)
{
	while (list->first < list->count &&
	       matcher->pairing->ops[HEAD][list->items[list->first]] != UNPAIRED)
		list->first++;
	size_t end = MIN_OF(list->count, list->first + MOST_CANDIDATES);

	for (size_t i = list->first; i < end && !best->perfect; i++)
		if (is_open(matcher, HEAD, list->items[i]) &&
		    matcher->classes[HEAD][list->items[i]] == matcher->classes[BASE][base])
			consider(matcher, base, list->items[i], best);
}

/* Head's users of the least used buffer that this op of base has a partner for; or NULL. */
static struct op_list *narrowest_users(const struct matcher *matcher, const struct op *op)
{
	struct op_list *narrowest = NULL;

	for (size_t i = 0; i < op->ref_count; i++) {
		size_t partner = matcher->pairing->buffers[BASE][op->refs[i].buffer];
		struct op_list *users =
			partner == UNPAIRED ? NULL : &matcher->wirings[HEAD].uses[partner];

		if (users && (!narrowest || users->count < narrowest->count))
			narrowest = users;
	}
	return narrowest;
}

static void reach_buffers(struct matcher *matcher, const struct op *op)
{
	for (size_t i = 0; i < op->ref_count; i++) {
		size_t buffer = op->refs[i].buffer;
		struct op_list *users = &matcher->wirings[BASE].uses[buffer];
		int rank = USE_RANKS - 1 - __builtin_clzll(users->count);

		if (matcher->reached[buffer])
			continue;
		matcher->reached[buffer] = true;
		users->first = 0;
		VEC_PUSH(matcher->frontier[rank], buffer);
	}
}

static void try_op(struct matcher *matcher, size_t base)
{
	const struct op *op = &matcher->pairing->sides[BASE]->ops[base];
	struct candidate best = { .op = UNPAIRED };

	if (matcher->tried[base] || !is_open(matcher, BASE, base))
		return;
	matcher->tried[base] = true;
	struct op_list *users = narrowest_users(matcher, op);

	if (users)
		search(matcher, base, users, &best);
	search(matcher, base, queue_of(matcher, queue_key(matcher, BASE, base, true)), &best);
	if (matcher->sweep != SWEEP_SAME_PLACE)
		search(matcher, base, queue_of(matcher, queue_key(matcher, BASE, base, false)),
		       &best);
	if (best.op == UNPAIRED)
		return;
	pairing_link(matcher->pairing, base, best.op);
	reach_buffers(matcher, op);
}

static void spread(struct matcher *matcher)
{
	for (int rank = 0; rank < USE_RANKS;) {
		size_t waiting = matcher->frontier[rank].count;

		if (!waiting) {
			rank++;
			continue;
		}
		struct op_list *users =
			&matcher->wirings[BASE].uses[matcher->frontier[rank].items[waiting - 1]];

		if (users->first == users->count) {
			matcher->frontier[rank].count--;
		} else {
			try_op(matcher, users->items[users->first++]);
			rank = 0;
		}
	}
}

void matcher_run(struct pairing *pairing, struct wiring wirings[SIDES],
		 uint64_t *const classes[SIDES])
{
	const struct schedule *base = pairing->sides[BASE];
	struct matcher matcher = { .pairing = pairing, .wirings = wirings, .classes = classes };

	fill_queues(&matcher, true);
	fill_queues(&matcher, false);
	for (; matcher.sweep < SWEEP_COUNT; matcher.sweep++) {
		matcher.tried = ARENA_NEW(&matcher.arena, bool, base->op_count);
		matcher.reached = ARENA_NEW(&matcher.arena, bool, base->buffer_count);
		for (size_t op = 0; op < base->op_count; op++) {
			try_op(&matcher, op);
			spread(&matcher);
		}
	}
	for (int rank = 0; rank < USE_RANKS; rank++)
		VEC_RELEASE(matcher.frontier[rank]);
	map_release(&matcher.queues);
	arena_release(&matcher.arena);
}
