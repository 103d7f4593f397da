#include "compare/graph/dependencies.h"

#include "base/map.h"
#include "compare/graph/wiring.h"
#include "compile/arguments.h"

/* The ops of head that share one buffer, or one program if `buffer` is UNPAIRED. */
struct sharers {
	struct op_list ops;
	size_t buffer;
};

struct shared_things {
	struct arena arena;
	VEC(struct sharers) list;
};

static bool keeps_order(const struct pairing *pairing, const struct op_list *ops)
{
	size_t latest = 0;

	for (size_t i = 0; i < (ops ? ops->count : pairing->sides[HEAD]->op_count); i++) {
		size_t place = pairing->ops[HEAD][ops ? ops->items[i] : i];

		if (place < latest)
			return false;
		latest = place == UNPAIRED ? latest : place;
	}
	return true;
}

static void add_programs(const struct pairing *pairing, struct shared_things *things)
{
	const struct schedule *head = pairing->sides[HEAD];
	VEC(struct op_list *) programs = { 0 };
	struct map by_program = { 0 };

	for (int filling = 0; filling < 2; filling++) {
		for (size_t i = 0; i < head->op_count; i++) {
			if (!head->ops[i].kernel || head->ops[i].kernel->language == LANGUAGE_OTHER)
				continue;
			void **slot =
				map_slot(&by_program, digest_span(&head->ops[i].kernel->program));

			if (!*slot)
				VEC_PUSH(programs,
					 *slot = ARENA_NEW(&things->arena, struct op_list, 1));
			struct op_list *ops = *slot;

			if (filling && !ops->items)
				*ops = (struct op_list){ .items = ARENA_NEW(&things->arena, size_t,
									    ops->count) };
			if (filling)
				ops->items[ops->count] = i;
			ops->count++;
		}
	}
	VEC_EACH (ops, programs)
		if (!keeps_order(pairing, *ops))
			VEC_PUSH(things->list, (struct sharers){ **ops, UNPAIRED });
	VEC_RELEASE(programs);
	map_release(&by_program);
}

/* Only the things whose users come in another order. */
static struct shared_things list_reordered(const struct pairing *pairing)
{
	struct shared_things things = { 0 };

	if (keeps_order(pairing, NULL))
		return things;
	const struct op_list *uses = wiring_uses(pairing->sides[HEAD], &things.arena);

	for (size_t i = 0; i < pairing->sides[HEAD]->buffer_count; i++)
		if (!keeps_order(pairing, &uses[i]))
			VEC_PUSH(things.list, (struct sharers){ uses[i], i });
	add_programs(pairing, &things);
	return things;
}

static void release(struct shared_things *things)
{
	VEC_RELEASE(things->list);
	arena_release(&things->arena);
}

static bool needs_proof(const struct op *op, size_t buffer)
{
	for (size_t i = 0; i < op->ref_count; i++)
		if (op->refs[i].buffer == buffer && !op->refs[i].access)
			return true;
	/* Without these words, a source with no headers or options can declare no variable to
	 * write. */
	return buffer == UNPAIRED &&
	       (op->kernel->language != LANGUAGE_CUDA || op->kernel->include_count ||
		op->kernel->options.count || span_contains(op->kernel->source, "__device__") ||
		span_contains(op->kernel->source, "__managed__"));
}

void dependencies_want(const struct pairing *pairing, struct builder *builder)
{
	struct shared_things things = list_reordered(pairing);

	VEC_EACH (sharers, things.list) {
		for (size_t i = 0; i < sharers->ops.count; i++) {
			const struct op *op = &pairing->sides[HEAD]->ops[sharers->ops.items[i]];

			if (needs_proof(op, sharers->buffer))
				builder_want(builder, op->kernel);
		}
	}
	release(&things);
}

static bool may_write(const struct builder *builder, const struct op *op, size_t buffer)
{
	if (buffer == UNPAIRED) {
		const struct entry *entry = builder_entry(builder, op->kernel);

		return needs_proof(op, buffer) && !(entry && entry->spares_globals);
	}
	for (size_t i = 0; i < op->ref_count; i++)
		if (op->refs[i].buffer == buffer &&
		    arguments_access(builder, op, &op->refs[i]) & ACCESS_WRITE)
			return true;
	return false;
}

/* A writer must not have followed any op that now follows it, nor a reader any such writer. */
static bool find_among(const struct pairing *pairing, const struct builder *builder,
		       const struct sharers *sharers, struct inversion *inversion)
{
	const struct schedule *head = pairing->sides[HEAD];
	const size_t *place = pairing->ops[HEAD];
	size_t latest = UNPAIRED, latest_writer = UNPAIRED; /* by their places on base */

	for (size_t i = 0; i < sharers->ops.count; i++) {
		size_t op = sharers->ops.items[i];

		if (place[op] == UNPAIRED)
			continue;
		bool writes = may_write(builder, &head->ops[op], sharers->buffer);
		size_t rival = writes ? latest : latest_writer;

		if (rival != UNPAIRED && place[rival] > place[op]) {
			*inversion = (struct inversion){
				rival, op,
				sharers->buffer == UNPAIRED ? NULL : &head->buffers[sharers->buffer]
			};
			return true;
		}
		if (latest == UNPAIRED || place[op] > place[latest])
			latest = op;
		if (writes)
			latest_writer = op;
	}
	return false;
}

bool dependencies_find_inversion(const struct pairing *pairing, const struct builder *builder,
				 struct inversion *inversion)
{
	struct shared_things things = list_reordered(pairing);
	bool found = false;

	VEC_EACH (sharers, things.list)
		found = found || find_among(pairing, builder, sharers, inversion);
	release(&things);
	return found;
}
