#include "compare/graph/wiring.h"

#include "base/map.h"

/* Colours spread one op further each round, and a long chain would take as many rounds as it has
 * ops. Order settles what is still tied after this much work. */
enum { MOST_ROUNDS = 64, LEAST_ROUNDS = 4, WORK_LIMIT = 1 << 20 };

struct op_list *wiring_uses(const struct schedule *schedule, struct arena *arena)
{
	struct op_list *uses = ARENA_NEW(arena, struct op_list, schedule->buffer_count);

	for (size_t i = 0; i < schedule->op_count; i++)
		for (size_t r = 0; r < schedule->ops[i].ref_count; r++)
			uses[schedule->ops[i].refs[r].buffer].count++;
	for (size_t i = 0; i < schedule->buffer_count; i++)
		uses[i] = (struct op_list){ .items = ARENA_NEW(arena, size_t, uses[i].count) };
	for (size_t i = 0; i < schedule->op_count; i++) {
		for (size_t r = 0; r < schedule->ops[i].ref_count; r++) {
			struct op_list *list = &uses[schedule->ops[i].refs[r].buffer];

			if (!list->count || list->items[list->count - 1] != i)
				list->items[list->count++] = i;
		}
	}
	return uses;
}

uint64_t op_source_key(const struct op *op)
{
	return op->kernel ? hash_span(digest_span(kernel_likeness(op->kernel))) : op->kind;
}

uint64_t op_signature(const struct op *op)
{
	uint64_t hash = hash_mix(op->kind, op->ref_count);

	for (size_t i = 0; i < op->arg_count; i++)
		hash = hash_mix(hash_mix(hash, op->args[i].form), op->args[i].bytes.size);
	return hash;
}

uint64_t op_shape(const struct op *op)
{
	uint64_t hash = hash_mix(hash_mix(op_signature(op), op->size), op->shared);

	for (int i = 0; i < 3; i++)
		hash = hash_mix(hash_mix(hash, op->grid[i]), op->block[i]);
	for (size_t i = 0; i < op->arg_count; i++)
		hash = hash_mix(hash, hash_span(op->args[i].bytes));
	for (const struct reference *ref = op->refs; ref < op->refs + op->ref_count; ref++) {
		hash = hash_mix(hash, ref->offset);
		if (ref->map)
			hash = hash_mix(hash, hash_span((struct span){ (const char *)ref->map,
								       sizeof *ref->map }));
	}
	return hash;
}

static uint64_t buffer_colour(const struct buffer *buffer)
{
	uint64_t hash = hash_mix(hash_mix(buffer->size, buffer->dtype), buffer->output);

	return hash_mix(hash, hash_span(span_of(buffer->name)));
}

static uint64_t with_buffers(uint64_t colour, const struct op *op, const uint64_t *buffer_colours)
{
	for (size_t r = 0; r < op->ref_count; r++)
		colour = hash_mix(colour, buffer_colours[op->refs[r].buffer]);
	return colour;
}

/* How many more launches base has than head of a digest's kernel. */
static long *surplus(struct map *counts, const struct digest *digest, struct arena *arena)
{
	void **slot = map_slot(counts, digest_span(digest));

	if (!*slot)
		*slot = ARENA_NEW(arena, long, 1);
	return *slot;
}

static uint64_t kernel_colour(struct map *counts, const struct kernel *kernel, struct arena *arena)
{
	if (kernel && !*surplus(counts, &kernel->identity, arena))
		return hash_span(digest_span(&kernel->identity));
	if (kernel && !*surplus(counts, kernel_likeness(kernel), arena))
		return hash_span(digest_span(kernel_likeness(kernel)));
	return 0;
}

static void spread(const struct schedule *schedule, uint64_t *op_colours, uint64_t *buffer_colours)
{
	/* A sum, so that the order of a buffer's users is lost. */
	for (size_t i = 0; i < schedule->op_count; i++)
		for (size_t r = 0; r < schedule->ops[i].ref_count; r++)
			buffer_colours[schedule->ops[i].refs[r].buffer] +=
				hash_mix(op_colours[i], r);
	for (size_t i = 0; i < schedule->op_count; i++)
		op_colours[i] = with_buffers(op_colours[i], &schedule->ops[i], buffer_colours);
}

static void colour_side(const struct schedule *schedule, struct map *counts, size_t rounds,
			struct arena *arena, struct wiring *wiring)
{
	uint64_t *buffer_colours = ARENA_NEW(arena, uint64_t, schedule->buffer_count);

	wiring->uses = wiring_uses(schedule, arena);
	wiring->near = ARENA_NEW(arena, uint64_t, schedule->op_count);
	wiring->deep = ARENA_NEW(arena, uint64_t, schedule->op_count);
	for (size_t i = 0; i < schedule->buffer_count; i++)
		buffer_colours[i] = buffer_colour(&schedule->buffers[i]);
	for (size_t i = 0; i < schedule->op_count; i++) {
		const struct op *op = &schedule->ops[i];

		wiring->near[i] = with_buffers(op_shape(op), op, buffer_colours);
		wiring->deep[i] =
			hash_mix(wiring->near[i], kernel_colour(counts, op->kernel, arena));
	}
	while (rounds--)
		spread(schedule, wiring->deep, buffer_colours);
}

void wiring_colour(const struct schedule *const sides[SIDES], struct arena *arena,
		   struct wiring wirings[SIDES])
{
	size_t ops = MAX_OF(sides[BASE]->op_count, sides[HEAD]->op_count) + 1;
	size_t rounds = MIN_OF(ops, MOST_ROUNDS);
	struct map counts = { 0 };

	if (rounds * ops > WORK_LIMIT)
		rounds = MAX_OF(WORK_LIMIT / ops, LEAST_ROUNDS);
	for (int side = 0; side < SIDES; side++) {
		for (size_t i = 0; i < sides[side]->op_count; i++) {
			const struct kernel *kernel = sides[side]->ops[i].kernel;

			if (kernel) {
				*surplus(&counts, &kernel->identity, arena) +=
					side == BASE ? 1 : -1;
				*surplus(&counts, kernel_likeness(kernel), arena) +=
					side == BASE ? 1 : -1;
			}
		}
	}
	for (int side = 0; side < SIDES; side++)
		colour_side(sides[side], &counts, rounds, arena, &wirings[side]);
	map_release(&counts);
}
