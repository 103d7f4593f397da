#include "compare/graph/host_names.h"

#include "base/text.h"
#include "compare/graph/result_match.h"
#include "compare/graph/wiring.h"

struct input {
	const struct buffer *buffer;
	uint64_t key;
	size_t use; /* its place in the order of first use */
};

struct inputs {
	struct input *items;
	size_t count, capacity;
};

struct namer {
	const struct schedule *sides[SIDES];
	bool *taken[SIDES]; /* per buffer */
	const char **names; /* per buffer of base: head's name for it, or NULL */
	struct arena arena;
};

static void link_buffers(struct namer *namer, const struct buffer *base, const struct buffer *head)
{
	namer->names[base - namer->sides[BASE]->buffers] = head->name;
	namer->taken[BASE][base - namer->sides[BASE]->buffers] = true;
	namer->taken[HEAD][head - namer->sides[HEAD]->buffers] = true;
}

static int number_order(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static int key_order(const void *left, const void *right)
{
	const struct input *a = left, *b = right;

	return a->key != b->key ? number_order(a->key, b->key) : number_order(a->use, b->use);
}

static int ordinal_order(const void *left, const void *right)
{
	return number_order(buffer_host_ordinal(((const struct input *)left)->buffer),
			    buffer_host_ordinal(((const struct input *)right)->buffer));
}

/* Inputs pair in the order of first use. Those that both sides uploaded then keep the order of
 * their uploads, or else swapped arguments would pass. Held ones are numbered in the order of
 * earlier tests, which is only a last resort for when the launches changed. */
static void link_in_order(struct namer *namer, const struct inputs runs[SIDES], bool same_launches)
{
	size_t count = MIN_OF(runs[BASE].count, runs[HEAD].count);

	for (enum host_role role = HOST_NONE; role <= HOST_HELD; role++) {
		struct inputs alike[SIDES] = { 0 };

		for (size_t i = 0; i < count; i++) {
			enum host_role own = buffer_host_role(runs[BASE].items[i].buffer);

			if (own != buffer_host_role(runs[HEAD].items[i].buffer) ||
			    (own == HOST_HELD && same_launches))
				own = HOST_NONE;
			for (int side = 0; own == role && side < SIDES; side++)
				VEC_PUSH(alike[side], runs[side].items[i]);
		}
		for (int side = 0; role != HOST_NONE && side < SIDES; side++)
			VEC_SORT(alike[side], ordinal_order);
		for (size_t i = 0; i < alike[BASE].count; i++)
			link_buffers(namer, alike[BASE].items[i].buffer,
				     alike[HEAD].items[i].buffer);
		VEC_RELEASE(alike[BASE]);
		VEC_RELEASE(alike[HEAD]);
	}
}

static struct inputs take_run(struct inputs *rest, uint64_t key)
{
	struct inputs run = { .items = rest->items };

	for (; rest->count && rest->items->key == key; rest->count--, rest->items++)
		run.count++;
	return run;
}

typedef void run_linker(struct namer *namer, const struct inputs runs[SIDES], bool same_launches);

/* Hands `link` the free inputs of each size, or of each size and contents. */
static void link_runs(struct namer *namer, const struct inputs lists[SIDES], bool by_contents,
		      run_linker *link, bool same_launches)
{
	struct inputs free_ones[SIDES] = { 0 };

	for (int side = 0; side < SIDES; side++) {
		VEC_EACH (input, lists[side]) {
			const struct buffer *buffer = input->buffer;
			uint64_t key = by_contents ? hash_span(buffer->contents) : buffer->size;

			if (!namer->taken[side][buffer - namer->sides[side]->buffers])
				VEC_PUSH(free_ones[side],
					 (struct input){ buffer, key, input->use });
		}
		VEC_SORT(free_ones[side], key_order);
	}
	for (struct inputs rest[SIDES] = { free_ones[BASE], free_ones[HEAD] };
	     rest[BASE].count && rest[HEAD].count;) {
		uint64_t key = MIN_OF(rest[BASE].items->key, rest[HEAD].items->key);
		struct inputs runs[SIDES] = { take_run(&rest[BASE], key),
					      take_run(&rest[HEAD], key) };

		link(namer, runs, same_launches);
	}
	VEC_RELEASE(free_ones[BASE]);
	VEC_RELEASE(free_ones[HEAD]);
}

/* Where only some contents recur, they may be other draws from one stream of random numbers. */
static void link_one_size(struct namer *namer, const struct inputs runs[SIDES], bool same_launches)
{
	uint64_t sums[SIDES] = { 0, 0 };

	for (int side = 0; side < SIDES; side++)
		VEC_EACH (input, runs[side])
			sums[side] += hash_span(input->buffer->contents);
	if (sums[BASE] == sums[HEAD] || runs[BASE].count != runs[HEAD].count)
		link_runs(namer, runs, true, link_in_order, same_launches);
	link_runs(namer, runs, false, link_in_order, same_launches);
}

static void link_inputs(struct namer *namer, struct inputs lists[SIDES], bool same_launches)
{
	link_runs(namer, lists, false, link_one_size, same_launches);
	VEC_RELEASE(lists[BASE]);
	VEC_RELEASE(lists[HEAD]);
}

static struct inputs inputs_in_use(const struct schedule *schedule)
{
	bool *listed = xcalloc(schedule->buffer_count, sizeof *listed);
	struct inputs inputs = { 0 };

	for (const struct op *op = schedule->ops; op < schedule->ops + schedule->op_count; op++) {
		for (size_t i = 0; i < op->ref_count; i++) {
			size_t index = op->refs[i].buffer;

			if (!listed[index] && buffer_is_host_input(&schedule->buffers[index]))
				VEC_PUSH(inputs,
					 (struct input){ .buffer = &schedule->buffers[index],
							 .use = inputs.count });
			listed[index] = true;
		}
	}
	free(listed);
	return inputs;
}

enum walk { WALK_FOR_KERNELS = 1, WALK_FOR_INPUTS = 2 };

struct values {
	struct value **items;
	size_t count, capacity;
};

/* Leaves out what the walk has passed already, so that all results take one pass. */
static struct values values_behind(struct value *result, enum walk walk)
{
	struct values stack = { 0 }, found = { 0 };

	VEC_PUSH(stack, result);
	while (stack.count) {
		struct value *value = stack.items[--stack.count];

		if (value->walks & walk)
			continue;
		value->walks |= walk;
		VEC_PUSH(found, value);
		for (size_t i = value->source_count; i--;)
			VEC_PUSH(stack, value->sources[i]);
	}
	VEC_RELEASE(stack);
	return found;
}

static struct inputs inputs_behind(const struct schedule *schedule, struct value *result)
{
	struct values values = values_behind(result, WALK_FOR_INPUTS);
	struct inputs inputs = { 0 };

	VEC_EACH (value, values) {
		const struct buffer *buffer = &schedule->buffers[(*value)->buffer];

		if (!(*value)->source_count && buffer_is_host_input(buffer))
			VEC_PUSH(inputs, (struct input){ .buffer = buffer, .use = inputs.count });
	}
	VEC_RELEASE(values);
	return inputs;
}

/* Whether a result that is compared with none comes from a kernel that `other` does not launch. */
static bool leaves_a_kernel_unjudged(const struct results *results, const struct schedule *other)
{
	struct map known = { 0 };
	bool leaves = false;

	for (const struct op *op = other->ops; op < other->ops + other->op_count; op++)
		if (op->kernel)
			map_keep_first(&known, digest_span(&op->kernel->identity), op);
	VEC_EACH (result, *results) {
		if (result->partner && !result->withheld)
			continue;
		struct values values = values_behind(result->value, WALK_FOR_KERNELS);

		VEC_EACH (value, values)
			leaves |= (*value)->kernel &&
				  !map_get(&known, digest_span(&(*value)->kernel->identity));
		VEC_RELEASE(values);
	}
	map_release(&known);
	return leaves;
}

static struct case_changes sum_up(const struct namer *namer, const struct results sides[SIDES])
{
	const struct schedule *base = namer->sides[BASE], *head = namer->sides[HEAD];
	struct case_changes changes = { 0 };
	const struct result *previous = NULL;
	size_t compared = 0;

	VEC_EACH (result, sides[BASE]) {
		if (!result->partner || result->withheld)
			continue;
		changes.reordered |= previous && result->partner < previous;
		previous = result->partner;
		compared++;
	}
	changes.unpaired = sides[BASE].count && sides[HEAD].count &&
			   compared < MAX_OF(sides[BASE].count, sides[HEAD].count);
	changes.may_hide = leaves_a_kernel_unjudged(&sides[BASE], head) &&
			   leaves_a_kernel_unjudged(&sides[HEAD], base);
	changes.nothing_to_judge = changes.unpaired && !compared && !changes.may_hide;
	return changes;
}

static struct case_changes link_results(struct namer *namer)
{
	const struct schedule *const *sides = namer->sides;
	struct results results[SIDES];

	for (int side = 0; side < SIDES; side++)
		results[side] =
			results_list(sides[side], lineage_trace(sides[side], &namer->arena));
	results_match(results);
	struct case_changes changes = sum_up(namer, results);

	VEC_EACH (base, results[BASE]) {
		const struct result *head = base->partner;

		if (head && !base->withheld)
			link_buffers(namer, base->buffer, head->buffer);
		if (head && (changes.reordered || changes.unpaired))
			link_inputs(namer,
				    (struct inputs[]){ inputs_behind(sides[BASE], base->value),
						       inputs_behind(sides[HEAD], head->value) },
				    base->value->code == head->value->code);
	}
	VEC_RELEASE(results[BASE]);
	VEC_RELEASE(results[HEAD]);
	return changes;
}

static bool same_in_order(const struct schedule *base, const struct schedule *head,
			  uint64_t (*key)(const struct op *))
{
	for (size_t i = 0; base->op_count == head->op_count && i < base->op_count; i++)
		if (key(&base->ops[i]) != key(&head->ops[i]))
			return false;
	return base->op_count == head->op_count;
}

static bool named_alike(const struct inputs lists[SIDES])
{
	for (size_t i = 0; lists[BASE].count == lists[HEAD].count && i < lists[BASE].count; i++)
		if (!text_equal(lists[BASE].items[i].buffer->name,
				lists[HEAD].items[i].buffer->name))
			return false;
	return lists[BASE].count == lists[HEAD].count;
}

static const struct schedule *renamed(const struct namer *namer, bool results_too,
				      struct arena *arena)
{
	struct schedule *copy = ARENA_COPY(arena, namer->sides[BASE], 1);

	copy->buffers = ARENA_COPY(arena, copy->buffers, copy->buffer_count);
	for (size_t i = 0; i < copy->buffer_count; i++) {
		struct buffer *buffer = &copy->buffers[i];

		if (namer->names[i])
			buffer->name = namer->names[i];
		else if (results_too ? buffer_host_role(buffer) : buffer_is_host_input(buffer))
			buffer->name = arena_printf(arena, "%s (base)", buffer->name);
	}
	return copy;
}

/* Outputs that the user named pair by those names. */
static bool is_recorded(const struct schedule *schedule)
{
	bool any = false;

	for (size_t i = 0; i < schedule->buffer_count; i++) {
		const struct buffer *buffer = &schedule->buffers[i];

		if (buffer_host_role(buffer))
			any = true;
		else if (buffer->output && !buffer->global)
			return false;
	}
	return any;
}

static size_t count_results(const struct schedule *schedule)
{
	size_t count = 0;

	for (size_t i = 0; i < schedule->buffer_count; i++)
		count += schedule->buffers[i].output;
	return count;
}

const struct schedule *host_names_match(const struct schedule *base, const struct schedule *head,
					struct arena *arena, struct case_changes *changes)
{
	struct namer namer = { .sides = { base, head } };

	*changes = (struct case_changes){ 0 };
	if (!is_recorded(base) || !is_recorded(head))
		return base;
	struct inputs inputs[SIDES] = { inputs_in_use(base), inputs_in_use(head) };
	bool same_shapes = same_in_order(base, head, op_shape);
	/* With the very same launches, results that changed places are a fault of the host's. */
	bool same_cases = same_shapes && same_in_order(base, head, op_source_key) &&
			  count_results(base) == count_results(head);

	if (same_cases && named_alike(inputs)) {
		VEC_RELEASE(inputs[BASE]);
		VEC_RELEASE(inputs[HEAD]);
		return base;
	}
	namer.names = ARENA_NEW(&namer.arena, const char *, base->buffer_count);
	for (int side = 0; side < SIDES; side++)
		namer.taken[side] = ARENA_NEW(&namer.arena, bool, namer.sides[side]->buffer_count);
	if (!same_cases)
		*changes = link_results(&namer);
	link_inputs(&namer, inputs, same_shapes);
	base = renamed(&namer, !same_cases, arena);
	arena_release(&namer.arena);
	return base;
}
