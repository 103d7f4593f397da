/* calls.c - calls, returns and indexed branches, one lane at a time.
 *
 * Every function has slots of its own, so only recursion has to save any. A call's operands are
 * the function's address, then its results, then its arguments.
 */
#include "cpu/run/strands.h"
#include "cpu/run/undefined.h"

#include <stdlib.h>
#include <string.h>

enum { DEEPEST_CALL = 4096, MOST_BUILTIN_ARGUMENTS = 5 };

/* On the call stack, above the callee's saved registers. */
struct activation {
	const struct segment *caller;
	const struct function *callee;
	uint32_t frame;
};

static uint8_t *push(struct warp *warp, const struct instruction *call, unsigned lane, size_t size)
{
	struct call_stack *stack = &warp->calls[lane];
	if (!stack->bytes || size > stack->capacity - stack->used) {
		size_t capacity = 2 * (stack->used + size) + 256;
		uint8_t *larger = capacity < UINT32_MAX ? realloc(stack->bytes, capacity) : NULL;
		if (!larger)
			fault(warp, call, lane, CUDA_ERROR_OUT_OF_MEMORY,
			      "the CPU device has no memory for a call");
		stack->bytes = larger;
		stack->capacity = (uint32_t)capacity;
	}
	stack->used += (uint32_t)size;
	return stack->bytes + stack->used - size;
}

static size_t place_size(const struct operand *place)
{
	return place->role == ROLE_FRAME ? place->size : (type_bits(place->type) + 7) / 8;
}

static size_t total_size(const struct operand *places, uint32_t count)
{
	size_t size = 0;
	for (uint32_t i = 0; i < count; i++)
		size += place_size(&places[i]);
	return size;
}

static uint8_t *frame_of(struct warp *warp, unsigned lane)
{
	return warp->stack + (size_t)lane * warp->block->program->stack_bytes +
	       warp->frame[0][lane];
}

static void places_read(struct warp *warp, unsigned lane, const struct operand *places,
			uint32_t count, uint8_t *bytes)
{
	for (const struct operand *place = places; count--; bytes += place_size(place++)) {
		if (place->role == ROLE_FRAME) {
			memcpy(bytes, frame_of(warp, lane) + place->slot, place->size);
		} else {
			uint64_t value = operand_get(warp, place, lane);
			memcpy(bytes, &value, place_size(place));
		}
	}
}

static void places_write(struct warp *warp, unsigned lane, const struct operand *places,
			 uint32_t count, const uint8_t *bytes)
{
	for (const struct operand *place = places; count--; bytes += place_size(place++)) {
		if (place->role == ROLE_FRAME) {
			memcpy(frame_of(warp, lane) + place->slot, bytes, place->size);
		} else {
			uint64_t value = 0;
			memcpy(&value, bytes, place_size(place));
			operand_set(warp, place, lane, value);
		}
	}
}

static bool places_match(const struct operand *actual, uint32_t count, const operand_array *formal)
{
	if (count != formal->count)
		return false;
	for (uint32_t i = 0; i < count; i++)
		if (place_size(&actual[i]) != place_size(&formal->items[i]))
			return false;
	return true;
}

const struct function *call_target(struct warp *warp, const struct instruction *call, unsigned lane)
{
	const struct program *program = warp->block->program;
	uint64_t address = operand_get(warp, &call->operands[0], lane);
	uint64_t index = (address - WINDOW_FUNCTION) / FUNCTION_SPACING;
	return index < program->function_count && address % FUNCTION_SPACING == 0
		       ? program->functions[index]
		       : NULL;
}

static const struct function *find_callee(struct warp *warp, const struct instruction *call,
					  unsigned lane)
{
	const struct function *callee = call_target(warp, call, lane);
	if (!callee || callee->source->is_kernel)
		fault(warp, call, lane, CUDA_ERROR_INVALID_PC,
		      "a call through 0x%llx, which is not a function's address",
		      (unsigned long long)operand_get(warp, &call->operands[0], lane));
	if (!places_match(call->operands + 1, call->group[1], &callee->results) ||
	    !places_match(call->operands + 1 + call->group[1], call->group[2], &callee->params))
		fault(warp, call, lane, CUDA_ERROR_LAUNCH_FAILED,
		      "a call does not match the parameters of `%.200s`",
		      callee->source->symbol->name);
	return callee;
}

static void call_builtin(struct warp *warp, const struct instruction *call, unsigned lane,
			 const struct function *callee)
{
	uint64_t arguments[MOST_BUILTIN_ARGUMENTS] = { 0 };
	const struct operand *actual = call->operands + 1 + call->group[1];
	for (unsigned i = 0; i < call->group[2] && i < MOST_BUILTIN_ARGUMENTS; i++)
		if (place_size(&actual[i]) <= sizeof(arguments[i]))
			places_read(warp, lane, &actual[i], 1, (uint8_t *)&arguments[i]);
	uint64_t result = callee->builtin(warp, call, lane, arguments);
	if (total_size(call->operands + 1, call->group[1]) <= sizeof(result))
		places_write(warp, lane, call->operands + 1, call->group[1],
			     (const uint8_t *)&result);
}

static void enter(struct warp *warp, const struct segment *segment, unsigned lane,
		  const struct function *callee)
{
	const struct program *program = warp->block->program;
	const struct instruction *call = segment->control;
	struct call_stack *stack = &warp->calls[lane];
	if (++stack->depth > DEEPEST_CALL ||
	    !range_fits(warp->stack_top[lane], callee->frame_bytes, program->stack_bytes))
		fault(warp, call, lane, CUDA_ERROR_HARDWARE_STACK_ERROR,
		      "the stack overflows at a depth of %u calls", stack->depth);
	if (program->recursive)
		places_read(warp, lane, callee->registers.items, callee->registers.count,
			    push(warp, call, lane,
				 total_size(callee->registers.items, callee->registers.count)));
	struct activation activation = { segment, callee, warp->frame[0][lane] };
	memcpy(push(warp, call, lane, sizeof(activation)), &activation, sizeof(activation));

	size_t size = total_size(callee->params.items, callee->params.count);
	uint8_t *arguments = push(warp, call, lane, size);
	places_read(warp, lane, call->operands + 1 + call->group[1], call->group[2], arguments);
	warp->frame[0][lane] = warp->stack_top[lane];
	warp->stack_top[lane] += callee->frame_bytes;
	memset(frame_of(warp, lane), 0, callee->frame_bytes);
	for (uint32_t i = 0; i < callee->undefined.count; i++)
		operand_set(warp, &callee->undefined.items[i], lane, 0);
	if (warp->shadow)
		undefined_enter(warp, lane, callee);
	places_write(warp, lane, callee->params.items, callee->params.count, arguments);
	stack->used -= (uint32_t)size;
}

void strand_call(struct warp *warp, const struct segment *segment)
{
	EACH_LANE (lane, warp->active) {
		const struct function *callee = find_callee(warp, segment->control, lane);
		if (callee->builtin)
			call_builtin(warp, segment->control, lane, callee);
		else
			enter(warp, segment, lane, callee);
		strand_add(warp, callee->builtin ? segment->next : callee->entry, 1u << lane,
			   STRAND_READY);
	}
}

static const struct segment *leave(struct warp *warp, unsigned lane)
{
	struct call_stack *stack = &warp->calls[lane];
	struct activation activation;
	uint32_t base = stack->used - (uint32_t)sizeof(activation);
	memcpy(&activation, stack->bytes + base, sizeof(activation));
	const struct function *callee = activation.callee;
	const struct instruction *call = activation.caller->control;

	uint8_t *results =
		push(warp, call, lane, total_size(callee->results.items, callee->results.count));
	places_read(warp, lane, callee->results.items, callee->results.count, results);
	if (warp->block->program->recursive) {
		base -= (uint32_t)total_size(callee->registers.items, callee->registers.count);
		places_write(warp, lane, callee->registers.items, callee->registers.count,
			     stack->bytes + base);
	}
	warp->stack_top[lane] = warp->frame[0][lane];
	warp->frame[0][lane] = activation.frame;
	places_write(warp, lane, call->operands + 1, call->group[1], results);
	stack->used = base;
	stack->depth--;
	return activation.caller;
}

void strand_return(struct warp *warp)
{
	EACH_LANE (lane, warp->active)
		strand_add(warp, leave(warp, lane)->next, 1u << lane, STRAND_READY);
}

void strand_switch(struct warp *warp, const struct segment *segment)
{
	const uint32_t *index = slot_at(warp, segment->control->op[0]);
	bool diverges = false;
	EACH_LANE (lane, warp->active) {
		if (index[lane] >= segment->target_count)
			fault(warp, segment->control, lane, CUDA_ERROR_INVALID_PC,
			      "branch target %u of %u does not exist", index[lane],
			      segment->target_count);
		diverges |= segment->targets[index[lane]] !=
			    segment->targets[index[first_lane(warp->active)]];
		strand_add(warp, segment->targets[index[lane]], 1u << lane, STRAND_READY);
	}
	warp->block->counts[CPU_COUNT_DIVERGENT_BRANCHES] += diverges;
}
