/* flow.c - a function's control flow graph, and the order in which its parts should run.
 *
 * Compilers lay code out for the instruction cache, often with a branch's arm after the point
 * where it joins again. So spans are ranked afresh: each after all that lead to it, and a loop's
 * body before whatever follows the loop.
 */
#include "cpu/decode/decoder.h"

struct walk {
	struct decoder *decoder;
	struct step_span *spans;
	uint32_t count;
	uint32_t *stack;
	uint32_t *finished; /* each span's place in a depth-first postorder, from 1; 0 if
			       unreachable */
};

static uint32_t *per_span(const struct walk *walk)
{
	return ARENA_NEW(&walk->decoder->scratch, uint32_t, walk->count);
}

static bool falls_through(const struct step *step)
{
	if (!step->is_control)
		return true;
	if (step->ends == END_BRANCH)
		return step->ins.guard;
	return step->ends == END_CALL || step->ends == END_BARRIER || step->ends == END_MEET;
}

static void cut_spans(struct decoder *decoder)
{
	struct body *body = decoder->body;
	struct arena *scratch = &decoder->scratch;
	uint32_t *span_at = ARENA_NEW(scratch, uint32_t, body->steps.count);
	for (uint32_t i = 0; i < body->steps.count; i++)
		for (uint32_t k = 0; k < body->steps.items[i].labels.count; k++)
			span_at[body->step_of_statement[body->steps.items[i].labels.items[k]]] =
				NOWHERE;
	for (uint32_t i = 0; i < body->steps.count; i++) {
		if (i == 0 || span_at[i] == NOWHERE || body->steps.items[i - 1].is_control)
			*ARENA_ADD(scratch, body->spans) =
				(struct step_span){ .first = i, .rank = NOWHERE };
		span_at[i] = body->spans.count - 1;
		body->spans.items[span_at[i]].last = i + 1;
	}
	for (uint32_t s = 0; s < body->spans.count; s++) {
		struct step_span *span = &body->spans.items[s];
		const struct step *last = &body->steps.items[span->last - 1];
		for (uint32_t k = 0; k < last->labels.count; k++)
			ARENA_PUSH(scratch, span->successors,
				   span_at[body->step_of_statement[last->labels.items[k]]]);
		if (falls_through(last))
			ARENA_PUSH(scratch, span->successors, s + 1);
	}
}

/* Also fills in the predecessors, which thus are all reachable. */
static void number_postorder(struct walk *walk)
{
	uint32_t *visited = per_span(walk); /* successors looked at, plus 1 */
	uint32_t depth = 1, done = 0;
	visited[0] = 1;
	walk->stack[0] = 0;
	while (depth) {
		uint32_t at = walk->stack[depth - 1];
		const struct step_span *span = &walk->spans[at];
		if (visited[at] > span->successors.count) {
			walk->finished[at] = ++done;
			depth--;
			continue;
		}
		uint32_t next = span->successors.items[visited[at]++ - 1];
		ARENA_PUSH(&walk->decoder->scratch, walk->spans[next].predecessors, at);
		if (!visited[next])
			visited[walk->stack[depth++] = next] = 1;
	}
}

static bool goes_back(const struct walk *walk, uint32_t from, uint32_t to)
{
	return walk->finished[to] >= walk->finished[from];
}

/* A loop is all that reaches an edge back to its header without passing the header. */
static void measure_loops(struct walk *walk)
{
	uint32_t *in_loop = per_span(walk); /* the last header, plus 1 */
	for (uint32_t header = 0; header < walk->count; header++) {
		uint32_t depth = 1;
		bool is_loop = false;
		in_loop[walk->stack[0] = header] = header + 1;
		while (depth) {
			const struct step_span *span = &walk->spans[walk->stack[--depth]];
			for (uint32_t i = 0; i < span->predecessors.count; i++) {
				uint32_t from = span->predecessors.items[i];
				if (!goes_back(walk, from, header))
					continue;
				is_loop = true;
				if (in_loop[from] != header + 1) {
					in_loop[walk->stack[depth++] = from] = header + 1;
					walk->spans[from].depth++;
				}
			}
		}
		walk->spans[header].depth += is_loop;
	}
}

static void rank_spans(struct walk *walk)
{
	struct body *body = walk->decoder->body;
	uint32_t *waiting = per_span(walk), *ready = walk->stack, ready_count = 1;
	for (uint32_t s = 0; s < walk->count; s++)
		for (uint32_t i = 0; i < walk->spans[s].predecessors.count; i++)
			waiting[s] += !goes_back(walk, walk->spans[s].predecessors.items[i], s);
	for (ready[0] = 0; ready_count;) {
		uint32_t best = ready_count - 1;
		for (uint32_t i = best; i-- > 0;)
			best = walk->spans[ready[i]].depth > walk->spans[ready[best]].depth ? i
											    : best;
		uint32_t at = ready[best];
		struct step_span *span = &walk->spans[at];
		ready[best] = ready[--ready_count];
		span->rank = body->order.count;
		ARENA_PUSH(&walk->decoder->scratch, body->order, at);
		for (uint32_t i = 0; i < span->successors.count; i++) {
			uint32_t next = span->successors.items[i];
			if (!goes_back(walk, at, next) && !--waiting[next])
				ready[ready_count++] = next;
		}
	}
}

void build_spans(struct decoder *decoder)
{
	cut_spans(decoder);
	struct walk walk = { .decoder = decoder,
			     .spans = decoder->body->spans.items,
			     .count = decoder->body->spans.count };
	walk.stack = per_span(&walk);
	walk.finished = per_span(&walk);
	number_postorder(&walk);
	measure_loops(&walk);
	rank_spans(&walk);
}
