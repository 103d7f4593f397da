#include "compare/graph/pairing.h"

#include "base/map.h"

static size_t *all_unpaired(struct arena *arena, size_t count)
{
	return memset(ARENA_NEW(arena, size_t, count), 0xff, count * sizeof(size_t));
}

static void link_buffers(struct pairing *pairing, size_t base, size_t head)
{
	if (pairing->buffers[BASE][base] == UNPAIRED && pairing->buffers[HEAD][head] == UNPAIRED) {
		pairing->buffers[BASE][base] = head;
		pairing->buffers[HEAD][head] = base;
	}
}

struct pairing pairing_start(const struct schedule *base, const struct schedule *head,
			     struct arena *arena)
{
	struct pairing pairing = { .sides = { base, head } };
	struct map named = { 0 };

	for (int side = 0; side < SIDES; side++) {
		pairing.ops[side] = all_unpaired(arena, pairing.sides[side]->op_count);
		pairing.buffers[side] = all_unpaired(arena, pairing.sides[side]->buffer_count);
	}
	for (size_t i = 0; i < base->buffer_count; i++)
		if (base->buffers[i].name)
			*map_slot(&named, span_of(base->buffers[i].name)) = &base->buffers[i];
	for (size_t i = 0; i < head->buffer_count; i++) {
		const char *name = head->buffers[i].name;
		const struct buffer *partner = name ? map_get(&named, span_of(name)) : NULL;

		if (partner)
			link_buffers(&pairing, (size_t)(partner - base->buffers), i);
	}
	map_release(&named);
	return pairing;
}

const struct reference *reference_partner(const struct op *op, size_t index, const struct op *other)
{
	/* With as many pointers on both sides, a new scalar between them moves none. */
	if (op->ref_count == other->ref_count)
		return &other->refs[index];
	for (size_t i = 0; i < other->ref_count; i++)
		if (other->refs[i].arg == op->refs[index].arg &&
		    other->refs[i].at == op->refs[index].at)
			return &other->refs[i];
	return NULL;
}

void pairing_link(struct pairing *pairing, size_t base_op, size_t head_op)
{
	const struct op *base = &pairing->sides[BASE]->ops[base_op];

	pairing->ops[BASE][base_op] = head_op;
	pairing->ops[HEAD][head_op] = base_op;
	for (size_t i = 0; i < base->ref_count; i++) {
		const struct reference *partner =
			reference_partner(base, i, &pairing->sides[HEAD]->ops[head_op]);

		if (partner)
			link_buffers(pairing, base->refs[i].buffer, partner->buffer);
	}
}

struct spare {
	uint64_t size;
	enum dtype dtype;
	size_t index;
};

static int type_order(const struct spare *a, const struct spare *b)
{
	if (a->size != b->size)
		return a->size < b->size ? -1 : 1;
	return (int)a->dtype - (int)b->dtype;
}

static int spare_order(const void *left, const void *right)
{
	const struct spare *a = left, *b = right;

	return type_order(a, b) ? type_order(a, b) : a->index < b->index ? -1 : 1;
}

void pairing_finish(struct pairing *pairing)
{
	VEC(struct spare) spares[SIDES] = { { 0 }, { 0 } };

	for (int side = 0; side < SIDES; side++) {
		for (size_t i = 0; i < pairing->sides[side]->buffer_count; i++) {
			const struct buffer *buffer = &pairing->sides[side]->buffers[i];

			if (pairing->buffers[side][i] == UNPAIRED && !buffer->name)
				VEC_PUSH(spares[side],
					 (struct spare){ buffer->size, buffer->dtype, i });
		}
		VEC_SORT(spares[side], spare_order);
	}
	for (size_t i = 0, j = 0; i < spares[BASE].count && j < spares[HEAD].count;) {
		int order = type_order(&spares[BASE].items[i], &spares[HEAD].items[j]);

		if (!order)
			link_buffers(pairing, spares[BASE].items[i].index,
				     spares[HEAD].items[j].index);
		i += order <= 0;
		j += order >= 0;
	}
	VEC_RELEASE(spares[BASE]);
	VEC_RELEASE(spares[HEAD]);
}

struct agreement pairing_agreement(const struct pairing *pairing, size_t base_op, size_t head_op)
{
	const struct op *base = &pairing->sides[BASE]->ops[base_op];
	struct agreement agreement = { 0 };

	for (size_t i = 0; i < base->ref_count; i++) {
		const struct reference *partner =
			reference_partner(base, i, &pairing->sides[HEAD]->ops[head_op]);
		size_t paired = pairing->buffers[BASE][base->refs[i].buffer];

		if (partner && paired == partner->buffer)
			agreement.agreeing++;
		else if (!partner || paired != UNPAIRED ||
			 pairing->buffers[HEAD][partner->buffer] != UNPAIRED)
			agreement.conflicting++;
	}
	return agreement;
}

bool pairing_is_one_to_one(const struct pairing *pairing)
{
	for (size_t i = 0; i < pairing->sides[BASE]->op_count; i++)
		if (pairing->ops[BASE][i] == UNPAIRED)
			return false;
	return pairing->sides[BASE]->op_count == pairing->sides[HEAD]->op_count &&
	       !pairing->cases.unpaired;
}

bool pairing_is_wired_alike(const struct pairing *pairing)
{
	for (size_t i = 0; i < pairing->sides[BASE]->op_count; i++) {
		size_t partner = pairing->ops[BASE][i],
		       refs = pairing->sides[BASE]->ops[i].ref_count;

		if (partner != UNPAIRED &&
		    (pairing->sides[HEAD]->ops[partner].ref_count != refs ||
		     pairing_agreement(pairing, i, partner).agreeing != refs))
			return false;
	}
	return true;
}
