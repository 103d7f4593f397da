#include "compare/graph/alignment.h"

#include "base/text.h"
#include "compare/graph/matcher.h"
#include "compare/graph/similarity.h"

#define SIMILAR_ENOUGH 0.5
/* Past so many changed kernels, each is set only beside those that stand about where it does. */
enum { NEIGHBOURHOOD = 256, MOST_ROUNDS = 32 };

struct aligner {
	struct pairing pairing;
	struct wiring wirings[SIDES];
	uint64_t *classes[SIDES];
	struct similarity similarity;
	struct arena arena;
};

/* A source whose launches have not all found partners. */
struct leftover {
	size_t op; /* the first such launch */
	uint64_t class;
};

struct leftovers {
	VEC(struct leftover *) list;
	struct map by_source;
};

struct proposal {
	struct leftover *sides[SIDES];
	double score;
};

static const struct op *op_at(const struct pairing *pairing, enum side side, size_t index)
{
	return &pairing->sides[side]->ops[index];
}

static void list_leftovers(const struct pairing *pairing, enum side side, struct arena *arena,
			   struct leftovers *leftovers)
{
	for (size_t i = 0; i < pairing->sides[side]->op_count; i++) {
		const struct kernel *kernel = op_at(pairing, side, i)->kernel;

		if (!kernel || pairing->ops[side][i] != UNPAIRED)
			continue;
		void **slot = map_slot(&leftovers->by_source, digest_span(kernel_likeness(kernel)));

		if (!*slot) {
			struct leftover *leftover = *slot = ARENA_NEW(arena, struct leftover, 1);

			*leftover = (struct leftover){ i, NO_CLASS };
			VEC_PUSH(leftovers->list, leftover);
		}
	}
}

/* 0 if the two launches should not pair. */
static double score_of(struct aligner *aligner, size_t base, size_t head)
{
	const struct op *a = op_at(&aligner->pairing, BASE, base),
			*b = op_at(&aligner->pairing, HEAD, head);
	bool same_name = text_equal(a->kernel->name, b->kernel->name);
	bool same_signature = op_signature(a) == op_signature(b);

	if (!same_signature && !same_name)
		return 0;
	struct agreement agreement = pairing_agreement(&aligner->pairing, base, head);
	double similarity = similarity_of(&aligner->similarity, a->kernel, b->kernel);
	double wired = ((double)agreement.agreeing - (double)agreement.conflicting) /
		       (double)MAX_OF(a->ref_count, 1);
	bool deep = aligner->wirings[BASE].deep[base] == aligner->wirings[HEAD].deep[head];
	bool near = aligner->wirings[BASE].near[base] == aligner->wirings[HEAD].near[head];

	if (similarity < SIMILAR_ENOUGH && !(same_signature && (deep || same_name || wired == 1)))
		return 0;
	/* Generators number their kernels in order of appearance, so a name only breaks ties. */
	return 1 + similarity + 0.5 * deep + 0.1 * near + 0.3 * wired + 0.01 * same_name;
}

static int best_first(const void *left, const void *right)
{
	const struct proposal *a = left, *b = right;

	if (a->score != b->score)
		return a->score > b->score ? -1 : 1;
	enum side side = a->sides[BASE] == b->sides[BASE] ? HEAD : BASE;

	return a->sides[side]->op < b->sides[side]->op ? -1 : 1;
}

/* Gives a class of its own to each pair of leftovers, and returns how many there are. */
static uint64_t pair_leftovers(struct aligner *aligner, const struct leftovers sides[SIDES])
{
	size_t bases = sides[BASE].list.count, heads = sides[HEAD].list.count;
	VEC(struct proposal) proposals = { 0 };
	uint64_t classes = 0;

	for (size_t i = 0; i < bases; i++) {
		size_t centre = i * heads / bases, end = MIN_OF(centre + NEIGHBOURHOOD, heads);

		for (size_t j = centre - MIN_OF(centre, NEIGHBOURHOOD); j < end; j++) {
			struct proposal proposal = { .sides = { sides[BASE].list.items[i],
								sides[HEAD].list.items[j] } };

			proposal.score = score_of(aligner, proposal.sides[BASE]->op,
						  proposal.sides[HEAD]->op);
			if (proposal.score > 0)
				VEC_PUSH(proposals, proposal);
		}
	}
	VEC_SORT(proposals, best_first);
	VEC_EACH (proposal, proposals)
		if (proposal->sides[BASE]->class == NO_CLASS &&
		    proposal->sides[HEAD]->class == NO_CLASS)
			proposal->sides[BASE]->class = proposal->sides[HEAD]->class = classes++;
	VEC_RELEASE(proposals);
	return classes;
}

/* Returns whether anything was paired. */
static bool pair_by_similarity(struct aligner *aligner)
{
	struct leftovers sides[SIDES] = { 0 };
	struct pairing *pairing = &aligner->pairing;

	for (int side = 0; side < SIDES; side++)
		list_leftovers(pairing, side, &aligner->arena, &sides[side]);
	bool found = pair_leftovers(aligner, sides) > 0;

	for (int side = 0; side < SIDES; side++) {
		for (size_t i = 0; found && i < pairing->sides[side]->op_count; i++) {
			const struct kernel *kernel = op_at(pairing, side, i)->kernel;
			const struct leftover *leftover =
				kernel ? map_get(&sides[side].by_source,
						 digest_span(kernel_likeness(kernel)))
				       : NULL;

			aligner->classes[side][i] = leftover ? leftover->class : NO_CLASS;
		}
		VEC_RELEASE(sides[side].list);
		map_release(&sides[side].by_source);
	}
	if (found)
		matcher_run(pairing, aligner->wirings, aligner->classes);
	return found;
}

static void pair_as_graphs(struct aligner *aligner)
{
	struct pairing *pairing = &aligner->pairing;

	wiring_colour(pairing->sides, &aligner->arena, aligner->wirings);
	for (int side = 0; side < SIDES; side++) {
		aligner->classes[side] =
			ARENA_NEW(&aligner->arena, uint64_t, pairing->sides[side]->op_count);
		for (size_t i = 0; i < pairing->sides[side]->op_count; i++)
			aligner->classes[side][i] = op_source_key(op_at(pairing, side, i));
	}
	matcher_run(pairing, aligner->wirings, aligner->classes);
	/* One source may have become several, each of which takes a round. */
	for (int round = 0; round < MOST_ROUNDS && pair_by_similarity(aligner); round++)
		;
}

/* Whether the schedules are the same graph when each op pairs with the one in its place. */
static bool pair_in_order(struct pairing *pairing)
{
	if (pairing->sides[BASE]->op_count != pairing->sides[HEAD]->op_count)
		return false;
	for (size_t i = 0; i < pairing->sides[BASE]->op_count; i++) {
		if (op_signature(op_at(pairing, BASE, i)) != op_signature(op_at(pairing, HEAD, i)))
			return false;
		pairing_link(pairing, i, i);
	}
	return pairing_is_wired_alike(pairing);
}

/* What makes one pairing better than another, the most telling first. */
enum merit { EQUAL_SOURCES, SAME_GRAPH, EQUAL_SHAPES, EQUAL_KERNELS, SIMILARITY, MERIT_COUNT };

static bool same_buffers(const struct pairing *pairing, const struct op *a, const struct op *b)
{
	for (size_t i = 0; i < MIN_OF(a->ref_count, b->ref_count); i++) {
		const struct buffer *x = &pairing->sides[BASE]->buffers[a->refs[i].buffer];
		const struct buffer *y = &pairing->sides[HEAD]->buffers[b->refs[i].buffer];

		if (x->size != y->size || x->dtype != y->dtype || x->output != y->output)
			return false;
	}
	return true;
}

static void weigh(const struct pairing *pairing, struct similarity *similarity, double *merits)
{
	merits[SAME_GRAPH] = pairing_is_one_to_one(pairing) && pairing_is_wired_alike(pairing);
	for (size_t i = 0; i < pairing->sides[BASE]->op_count; i++) {
		if (pairing->ops[BASE][i] == UNPAIRED)
			continue;
		const struct op *a = op_at(pairing, BASE, i),
				*b = op_at(pairing, HEAD, pairing->ops[BASE][i]);

		merits[EQUAL_SOURCES] += op_source_key(a) == op_source_key(b);
		merits[EQUAL_SHAPES] += op_shape(a) == op_shape(b) && same_buffers(pairing, a, b);
		merits[EQUAL_KERNELS] +=
			!a->kernel || digest_equal(&a->kernel->identity, &b->kernel->identity);
		merits[SIMILARITY] +=
			a->kernel ? similarity_of(similarity, a->kernel, b->kernel) : 1;
	}
}

static bool is_better(const double *merits, const double *than)
{
	for (int i = 0; i < MERIT_COUNT; i++)
		if (merits[i] != than[i])
			return merits[i] > than[i];
	return false;
}

struct pairing align_schedules(const struct schedule *base, const struct schedule *head,
			       struct arena *arena)
{
	struct aligner aligner = { 0 };
	struct pairing best = pairing_start(base, head, arena);
	double in_order[MERIT_COUNT] = { -1 }, as_graphs[MERIT_COUNT] = { 0 };

	if (pair_in_order(&best)) {
		in_order[EQUAL_SOURCES] = 0;
		weigh(&best, &aligner.similarity, in_order);
	}
	if (!base->op_count ||
	    in_order[EQUAL_KERNELS] + in_order[EQUAL_SHAPES] < 2 * (double)base->op_count) {
		aligner.pairing = pairing_start(base, head, arena);
		pair_as_graphs(&aligner);
		weigh(&aligner.pairing, &aligner.similarity, as_graphs);
		if (is_better(as_graphs, in_order))
			best = aligner.pairing;
	}
	pairing_finish(&best);
	similarity_release(&aligner.similarity);
	arena_release(&aligner.arena);
	return best;
}
