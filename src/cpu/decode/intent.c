/* intent.c - which accesses are meant to race.
 *
 * PTX has words for that, but code that is older than they are does without them. Its idioms are
 * recognised here, so that the checks for races let them pass.
 */
#include "cpu/decode/decoder.h"

#include <string.h>

static bool is_load(const struct instruction *ins)
{
	return (ins->form.row->flags & (ROW_PATTERNED | ROW_STORES)) == ROW_PATTERNED &&
	       strncmp(ins->form.row->syntax, "ld|", 3) == 0;
}

static bool is_atomic(const struct instruction *ins)
{
	return (ins->form.row->flags & (ROW_ATOMIC | ROW_STORES)) == (ROW_ATOMIC | ROW_STORES);
}

static bool is_fence(const struct instruction *ins)
{
	return strncmp(ins->form.row->syntax, "membar ", 7) == 0 ||
	       strncmp(ins->form.row->syntax, "fence sc", 8) == 0;
}

static bool writes_any(const struct instruction *ins, const bool *values)
{
	for (unsigned i = 0; i < ins->operand_count; i++)
		if (ins->operands[i].role == ROLE_WRITE && values[ins->operands[i].slot])
			return true;
	return false;
}

/* Adds the values from which the given ones are computed without going through memory. */
static void add_sources(const struct body *body, bool *values)
{
	for (bool grew = true; grew;) {
		grew = false;
		for (uint32_t at = body->steps.count; at-- > 0;) {
			const struct instruction *ins = &body->steps.items[at].ins;
			if (ins->form.row->flags & ROW_ACCESSES || !writes_any(ins, values))
				continue;
			for (unsigned i = 0; i < ins->operand_count; i++) {
				if (ins->operands[i].role != ROLE_READ)
					continue;
				grew |= !values[ins->operands[i].slot];
				values[ins->operands[i].slot] = true;
			}
		}
	}
}

static bool ends_a_turn(const struct body *body, const struct step_span *span)
{
	for (uint32_t i = 0; i < span->successors.count; i++) {
		const struct step_span *next = &body->spans.items[span->successors.items[i]];
		if (next->depth < span->depth || next->rank <= span->rank)
			return true;
	}
	return false;
}

/* A loop that ends when a volatile load says so waits for another thread. Without one, volatile
 * accesses cannot put two warps in order. */
static bool polls_volatile(struct decoder *decoder, enum space other_than)
{
	const struct body *body = decoder->body;
	bool *decides = ARENA_NEW(&decoder->scratch, bool, decoder->values.count);
	for (uint32_t rank = 0; rank < body->order.count; rank++) {
		const struct step_span *span = &body->spans.items[body->order.items[rank]];
		const struct step *last = &body->steps.items[span->last - 1];
		if (last->is_control && last->ins.guard && ends_a_turn(body, span))
			decides[last->ins.guard] = true;
	}
	add_sources(body, decides);
	for (uint32_t rank = 0; rank < body->order.count; rank++) {
		const struct step_span *span = &body->spans.items[body->order.items[rank]];
		for (uint32_t at = span->first; span->depth && at < span->last; at++) {
			const struct instruction *ins = &body->steps.items[at].ins;
			if (HAS(ins, volatile) && ins->form.space != other_than &&
			    writes_any(ins, decides))
				return true;
		}
	}
	return false;
}

/* For each value, the one that it is a copy of, in whichever state space. */
static uint32_t *find_originals(struct decoder *decoder)
{
	const struct body *body = decoder->body;
	uint32_t *original = ARENA_NEW(&decoder->scratch, uint32_t, decoder->values.count);
	for (uint32_t i = 0; i < decoder->values.count; i++)
		original[i] = i;
	for (uint32_t at = 0; at < body->steps.count; at++) {
		const struct instruction *ins = &body->steps.items[at].ins;
		const char *syntax = ins->form.row->syntax;
		if (ins->operand_count == 2 &&
		    (strncmp(syntax, "cvta ", 5) == 0 || strncmp(syntax, "mov ", 4) == 0))
			original[ins->operands[0].slot] = original[ins->operands[1].slot];
	}
	return original;
}

/* A plain load may look at what atomics update: for the first guess of a compare-and-swap, or to
 * skip an atomic maximum that would change nothing. A stale answer does no harm there. */
static void find_loads_before_atomics(struct decoder *decoder)
{
	struct body *body = decoder->body;
	const uint32_t *original = find_originals(decoder);
	bool *is_guess = ARENA_NEW(&decoder->scratch, bool, decoder->values.count);
	const struct instruction **next_atomic =
		ARENA_NEW(&decoder->scratch, const struct instruction *, decoder->values.count);
	for (uint32_t rank = body->order.count; rank-- > 0;) {
		const struct step_span *span = &body->spans.items[body->order.items[rank]];
		for (uint32_t at = span->last; at-- > span->first;) {
			struct instruction *ins = &body->steps.items[at].ins;
			if (is_atomic(ins) && !HAS(ins, add) && !HAS(ins, inc) && !HAS(ins, dec)) {
				const struct operand *address = ins->operands;
				while (address->role == ROLE_WRITE)
					address++;
				next_atomic[original[address->slot]] = ins;
				is_guess[address[1].slot] |= HAS(ins, cas);
			} else if (is_load(ins) && ins->form.space != SPACE_PARAM) {
				const struct instruction *atomic = next_atomic
					[original[ins->operands[ins->operand_count - 1].slot]];
				ins->form.is_strong |=
					atomic && atomic->offset[0] == ins->offset[0];
			}
		}
	}
	add_sources(body, is_guess);
	for (uint32_t at = 0; at < body->steps.count; at++) {
		struct instruction *ins = &body->steps.items[at].ins;
		ins->form.is_strong |=
			is_load(ins) && ins->form.space != SPACE_PARAM && writes_any(ins, is_guess);
	}
}

/* A butterfly of shuffles leaves the same sum in every lane but for its rounding, which differs
 * once a multiplication is fused with the first addition. All lanes may then store it to one word.
 */
static void find_reduced_stores(struct decoder *decoder)
{
	struct body *body = decoder->body;
	bool *is_reduced = ARENA_NEW(&decoder->scratch, bool, decoder->values.count);
	for (uint32_t rank = 0; rank < body->order.count; rank++) {
		const struct step_span *span = &body->spans.items[body->order.items[rank]];
		for (uint32_t at = span->first; at < span->last; at++) {
			struct instruction *ins = &body->steps.items[at].ins;
			bool accesses = ins->form.row->flags & ROW_ACCESSES, is = HAS(ins, bfly);
			for (unsigned i = accesses; i < ins->operand_count; i++)
				is |= ins->operands[i].role == ROLE_READ &&
				      is_reduced[ins->operands[i].slot];
			ins->form.is_reduced = is && ins->form.row->flags & ROW_STORES;
			for (unsigned i = 0; is && !accesses && i < ins->operand_count; i++)
				if (ins->operands[i].role == ROLE_WRITE)
					is_reduced[ins->operands[i].slot] = true;
		}
	}
}

static void describe_order(const struct decoder *decoder, struct instruction *ins, bool has_fence)
{
	struct form *form = &ins->form;
	if (form->row->counted_as != CPU_COUNT_MEMORY)
		return;
	/* Beside a fence, an access that skips the first cache stands for a volatile one. */
	form->is_strong |= has_fence && form->modifiers & (MOD(cg) | MOD(cv) | MOD(wt)) &&
			   strncmp(form->row->syntax, "cp ", 3) != 0;
	form->is_within_block = strstr(ins->source->mnemonic, ".cta");
	for (unsigned i = 0; form->is_strong && i < ins->operand_count; i++)
		form->is_result_used |= ins->operands[i].role == ROLE_WRITE &&
					decoder->values.items[ins->operands[i].slot].used_bits;
}

/* A block may store its part of a result and then count itself done, so that the last can read all
 * parts. If nothing waits for the store itself it is data, and volatile does not replace a fence.
 */
static void find_unfenced_stores(struct body *body)
{
	bool counter_follows = false;
	for (uint32_t rank = body->order.count; rank-- > 0;) {
		const struct step_span *span = &body->spans.items[body->order.items[rank]];
		for (uint32_t at = span->last; at-- > span->first;) {
			struct instruction *ins = &body->steps.items[at].ins;
			if (is_fence(ins))
				counter_follows &= ins->form.is_within_block;
			else if (ins->form.space != SPACE_GLOBAL)
				continue;
			else if (is_atomic(ins))
				counter_follows |=
					ins->form.is_result_used &&
					(HAS(ins, add) || HAS(ins, inc) || HAS(ins, dec));
			else
				ins->form.is_unfenced = counter_follows && HAS(ins, volatile) &&
							ins->form.row->flags & ROW_STORES;
		}
	}
}

void find_intent(struct decoder *decoder)
{
	struct body *body = decoder->body;
	bool has_volatile = false, has_atomics = false, has_fence = false;
	for (uint32_t at = 0; at < body->steps.count; at++) {
		const struct instruction *ins = &body->steps.items[at].ins;
		has_volatile |= HAS(ins, volatile);
		has_atomics |= is_atomic(ins);
		has_fence |= is_fence(ins);
	}
	if (has_volatile)
		decoder->program->polls_volatile |= polls_volatile(decoder, SPACE_GLOBAL);
	find_reduced_stores(decoder);
	if (has_atomics)
		find_loads_before_atomics(decoder);
	for (uint32_t at = 0; at < body->steps.count; at++)
		describe_order(decoder, &body->steps.items[at].ins, has_fence);
	if (has_volatile && has_atomics && !polls_volatile(decoder, SPACE_SHARED))
		find_unfenced_stores(body);
}
