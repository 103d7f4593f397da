#include "compare/graph/fusion.h"

#include "base/text.h"
#include "compare/graph/wiring.h"
#include "compile/arguments.h"

enum { MOST_LINES = 20, MOST_NAMED = 8 };
/* Of one buffer, that a search passes: a long schedule must not take quadratic time. */
enum { MOST_READERS = 64 };

struct flow_side {
	const struct schedule *schedule;
	const struct op_list *uses; /* per buffer */
	size_t *host;               /* per op: its partner, or the op that it went into */
	size_t *guests;             /* per op: how many ops of the other side it is the host of */
};

struct flow {
	const struct pairing *pairing;
	const struct builder *builder;
	struct flow_side sides[SIDES];
};

/* Where neither the capture nor the PTX tells, the first to use a buffer is taken to fill it. */
static bool writes(const struct flow *flow, enum side side, size_t index,
		   const struct reference *ref)
{
	const struct op *op = &flow->sides[side].schedule->ops[index];

	if (ref->access || (op->kernel && builder_entry(flow->builder, op->kernel)))
		return arguments_access(flow->builder, op, ref) & ACCESS_WRITE;
	return flow->sides[side].uses[ref->buffer].items[0] == index;
}

static bool writes_buffer(const struct flow *flow, enum side side, size_t index, size_t buffer)
{
	const struct op *op = &flow->sides[side].schedule->ops[index];

	for (const struct reference *ref = op->refs; ref < op->refs + op->ref_count; ref++)
		if (ref->buffer == buffer && writes(flow, side, index, ref))
			return true;
	return false;
}

/* How many of the ops come before that one. */
static size_t count_before(const struct op_list *ops, size_t index)
{
	size_t low = 0, high = ops->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (ops->items[middle] < index)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static size_t last_writer(const struct flow *flow, enum side side, size_t buffer, size_t before)
{
	const struct op_list *uses = &flow->sides[side].uses[buffer];
	size_t end = count_before(uses, before);

	for (size_t i = end; i-- && end - i <= MOST_READERS;)
		if (writes_buffer(flow, side, uses->items[i], buffer))
			return uses->items[i];
	return UNPAIRED;
}

static bool is_unchanged(const struct flow *flow, enum side side, size_t index)
{
	size_t partner = flow->pairing->ops[side][index];

	if (partner == UNPAIRED)
		return false;
	const struct kernel *a = flow->sides[side].schedule->ops[index].kernel,
			    *b = flow->sides[!side].schedule->ops[partner].kernel;

	return a && b ? digest_equal(kernel_likeness(a), kernel_likeness(b)) : a == b;
}

/* The op of the other side that fills what an unchanged reader takes in the place of `buffer`. */
static size_t stand_in_writer(const struct flow *flow, enum side side, size_t reader, size_t buffer)
{
	size_t partner = flow->pairing->ops[side][reader];
	const struct op *op = &flow->sides[side].schedule->ops[reader];

	for (size_t i = 0; i < op->ref_count; i++) {
		const struct reference *same =
			reference_partner(op, i, &flow->sides[!side].schedule->ops[partner]);

		if (op->refs[i].buffer == buffer && same)
			return last_writer(flow, !side, same->buffer, partner);
	}
	return UNPAIRED;
}

static bool uses_buffer(const struct op *op, size_t buffer)
{
	for (size_t i = 0; i < op->ref_count; i++)
		if (op->refs[i].buffer == buffer)
			return true;
	return false;
}

static bool takes_over_an_input(const struct flow *flow, enum side side, size_t index, size_t host)
{
	const struct op *op = &flow->sides[side].schedule->ops[index];
	bool any = false;

	for (const struct reference *ref = op->refs; ref < op->refs + op->ref_count; ref++) {
		if (writes(flow, side, index, ref))
			continue;
		any = true;
		size_t maker = last_writer(flow, side, ref->buffer, index);

		/* What an unpaired op made is judged when that op's turn comes. */
		if (uses_buffer(&flow->sides[!side].schedule->ops[host],
				flow->pairing->buffers[side][ref->buffer]) ||
		    (maker != UNPAIRED && !is_unchanged(flow, side, maker)))
			return true;
	}
	return !any;
}

static bool can_host(const struct flow *flow, enum side side, size_t host)
{
	return host != UNPAIRED && flow->sides[side].schedule->ops[host].kernel &&
	       !is_unchanged(flow, side, host);
}

/* The hosts of later ops must be known. */
static size_t host_by_result(const struct flow *flow, enum side side, size_t index, size_t buffer)
{
	const struct op_list *uses = &flow->sides[side].uses[buffer];
	size_t partner = flow->pairing->buffers[side][buffer], inlined = UNPAIRED;
	size_t first = count_before(uses, index + 1);

	for (size_t i = first; i < MIN_OF(uses->count, first + MOST_READERS); i++) {
		size_t reader = uses->items[i], host = flow->sides[side].host[reader];

		if (is_unchanged(flow, side, reader))
			return stand_in_writer(flow, side, reader, buffer);
		if (inlined == UNPAIRED && can_host(flow, !side, host) &&
		    takes_over_an_input(flow, side, index, host))
			inlined = host;
	}
	if (inlined == UNPAIRED && partner != UNPAIRED)
		return last_writer(flow, !side, partner, UNPAIRED);
	return inlined;
}

/* Running one kernel fewer times over one buffer is no fusion, even if that kernel changed too. */
static bool repeats_partner(const struct flow *flow, enum side side, size_t index, size_t buffer,
			    size_t host)
{
	const struct op *ops = flow->sides[side].schedule->ops;
	size_t partner = flow->pairing->ops[!side][host];

	return partner != UNPAIRED && op_source_key(&ops[partner]) == op_source_key(&ops[index]) &&
	       uses_buffer(&ops[partner], buffer);
}

static void find_hosts(struct flow *flow, enum side side)
{
	struct flow_side *own = &flow->sides[side];

	for (size_t index = own->schedule->op_count; index--;) {
		const struct op *op = &own->schedule->ops[index];

		own->host[index] = flow->pairing->ops[side][index];
		for (size_t i = 0; own->host[index] == UNPAIRED && i < op->ref_count; i++) {
			size_t host =
				writes(flow, side, index, &op->refs[i])
					? host_by_result(flow, side, index, op->refs[i].buffer)
					: UNPAIRED;

			if (can_host(flow, !side, host) &&
			    !repeats_partner(flow, side, index, op->refs[i].buffer, host))
				own->host[index] = host;
		}
		if (own->host[index] != UNPAIRED)
			flow->sides[!side].guests[own->host[index]]++;
	}
}

static void add_op(struct strbuf *out, const struct flow *flow, enum side side, size_t index)
{
	strbuf_printf(out, "%s (#%zu)", op_label(&flow->sides[side].schedule->ops[index]),
		      index + 1);
}

static void add_guests(struct strbuf *out, const struct flow *flow, enum side side, size_t host)
{
	const struct flow_side *other = &flow->sides[!side];
	size_t count = flow->sides[side].guests[host], named = 0;

	for (size_t i = 0; i < other->schedule->op_count && named < MOST_NAMED; i++) {
		if (other->host[i] != host)
			continue;
		strbuf_puts(out, named++ ? " + " : "");
		add_op(out, flow, !side, i);
	}
	if (count > named)
		strbuf_printf(out, " + %zu more", count - named);
}

static void add_line(struct strbuf *out, const struct flow *flow, enum side side, size_t host)
{
	strbuf_puts(out, side == HEAD ? "fused: " : "split: ");
	(side == HEAD ? add_guests : add_op)(out, flow, side, host);
	strbuf_puts(out, " -> ");
	(side == HEAD ? add_op : add_guests)(out, flow, side, host);
	strbuf_putc(out, '\n');
}

/* A set is numbered after its one launch: on head, or for a split, on base. */
static void classify(const struct flow *flow, enum side side, size_t index, struct graph_node *node)
{
	const struct flow_side *own = &flow->sides[side], *other = &flow->sides[!side];
	const size_t firsts[SIDES] = { 1 + flow->sides[HEAD].schedule->op_count, 1 };
	size_t host = own->host[index];

	if (own->guests[index] > 1) {
		node->state = side == HEAD ? NODE_FUSED : NODE_SPLIT;
		node->set = firsts[side] + index;
	} else if (host != UNPAIRED && other->guests[host] > 1) {
		node->state = side == BASE ? NODE_FUSED : NODE_SPLIT;
		node->set = firsts[!side] + host;
	} else if (flow->pairing->ops[side][index] == UNPAIRED) {
		node->state = side == BASE ? NODE_GONE : NODE_NEW;
	} else {
		const struct op *a = &own->schedule->ops[index], *b = &other->schedule->ops[host];
		bool same = is_unchanged(flow, side, index) && a->shared == b->shared &&
			    !memcmp(a->grid, b->grid, sizeof a->grid) &&
			    !memcmp(a->block, b->block, sizeof a->block);

		node->state = same ? NODE_SAME : NODE_CHANGED;
		node->set = firsts[HEAD] + (side == HEAD ? index : host);
	}
}

static struct launch_graph draw(const struct flow *flow, enum side side, struct arena *arena)
{
	const struct schedule *schedule = flow->sides[side].schedule;
	struct graph_node *nodes = ARENA_NEW(arena, struct graph_node, schedule->op_count);
	size_t *writers = xcalloc(schedule->buffer_count, sizeof *writers); /* from 1 */

	for (size_t i = 0; i < schedule->op_count; i++) {
		const struct op *op = &schedule->ops[i];
		size_t *after = ARENA_NEW(arena, size_t, op->ref_count);

		nodes[i].name = arena_strdup(arena, op_label(op));
		nodes[i].after = after;
		classify(flow, side, i, &nodes[i]);
		for (const struct reference *ref = op->refs; ref < op->refs + op->ref_count;
		     ref++) {
			size_t writer = writers[ref->buffer];

			if (writer && writer != i + 1)
				after[nodes[i].after_count++] = writer - 1;
			if (writes(flow, side, i, ref))
				writers[ref->buffer] = i + 1;
		}
	}
	free(writers);
	return (struct launch_graph){ nodes, schedule->op_count };
}

const char *fusion_explain(const struct pairing *pairing, const struct builder *builder,
			   struct arena *arena, struct launch_graph graphs[SIDES], bool *fused)
{
	struct flow flow = { .pairing = pairing, .builder = builder };
	struct strbuf lines = STRBUF_INIT;
	struct arena scratch = { 0 };
	size_t count = 0;

	for (int side = 0; side < SIDES; side++) {
		const struct schedule *schedule = pairing->sides[side];

		flow.sides[side] =
			(struct flow_side){ schedule, wiring_uses(schedule, &scratch),
					    ARENA_NEW(&scratch, size_t, schedule->op_count),
					    ARENA_NEW(&scratch, size_t, schedule->op_count) };
	}
	find_hosts(&flow, BASE);
	find_hosts(&flow, HEAD);
	for (int side = HEAD; side >= BASE; side--) {
		for (size_t i = 0; i < pairing->sides[side]->op_count; i++)
			if (flow.sides[side].guests[i] > 1 && count++ < MOST_LINES)
				add_line(&lines, &flow, side, i);
		if (side == HEAD)
			*fused = count;
		if (graphs)
			graphs[side] = draw(&flow, side, arena);
	}
	if (count > MOST_LINES)
		strbuf_printf(&lines, "(%zu more)\n", count - MOST_LINES);
	arena_release(&scratch);
	return count ? strbuf_move_to(&lines, arena) : NULL;
}
