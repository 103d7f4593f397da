/* used_bits.c - which bits of each value can reach a store, an address, a branch or a call.
 *
 * Compilers widen a load past the end of its object when the alignment shows that no page ends
 * there, and then drop what they gained. Those bytes are no fault of the kernel's. A register has
 * one answer for its whole function, which can only overstate what is used.
 */
#include "cpu/decode/decoder.h"

#include <string.h>

enum { MOST_PASSES = 32 };

/* Gives the bits of a source that the used bits of the results depend on. */
typedef uint64_t flow_fn(const struct value *values, const struct instruction *ins,
			 unsigned source);

static const struct value *value_of(const struct value *values, const struct instruction *ins,
				    unsigned index)
{
	return &values[ins->operands[index].slot];
}

/* From the used bits of a number after it was extended, those of the number itself. */
static uint64_t before_extending(uint64_t used, unsigned bits, bool is_signed)
{
	bool uses_sign = is_signed && used & ~low_bits(bits);
	return (used & low_bits(bits)) | (uses_sign ? UINT64_C(1) << (bits - 1) : 0);
}

static uint64_t used_of(const struct value *values, const struct instruction *ins, unsigned index)
{
	enum type type = ins->operands[index].type;
	return before_extending(value_of(values, ins, index)->used_bits, type_bits(type),
				type_is_signed(type));
}

/* Both sides may be lists, whose parts lie side by side. */
static uint64_t through_mov(const struct value *values, const struct instruction *ins,
			    unsigned source)
{
	unsigned results = 0;
	while (ins->operands[results].role == ROLE_WRITE)
		results++;
	uint64_t used = 0;
	int from = (int)((source - results) * type_bits(ins->operands[source].type));
	for (unsigned i = 0; i < results; i++) {
		int shift = (int)(i * type_bits(ins->operands[i].type)) - from;
		if (shift > -64 && shift < 64)
			used |= shift < 0 ? used_of(values, ins, i) >> -shift
					  : used_of(values, ins, i) << shift;
	}
	return used;
}

static uint64_t through_cvt(const struct value *values, const struct instruction *ins,
			    unsigned source)
{
	enum type from = ins->operands[source].type;
	if (HAS(ins, sat) || type_is_float(from) || type_is_float(ins->form.type[0]) ||
	    ins->operand_count != 2)
		return UINT64_MAX;
	return before_extending(used_of(values, ins, 0), type_bits(from), type_is_signed(from));
}

static uint64_t through_same_place(const struct value *values, const struct instruction *ins,
				   unsigned source)
{
	return ins->operands[source].type == TYPE_PRED ? 1 : used_of(values, ins, 0);
}

static uint64_t through_and(const struct value *values, const struct instruction *ins,
			    unsigned source)
{
	const struct value *other = value_of(values, ins, 3 - source);
	return used_of(values, ins, 0) & (other->is_constant ? other->constant : UINT64_MAX);
}

/* A carry only moves upwards. */
static uint64_t through_carries(const struct value *values, const struct instruction *ins,
				unsigned source)
{
	(void)source;
	if (type_is_float(ins->form.type[0]) || ins->form.modifiers & ~MOD(lo))
		return UINT64_MAX;
	return UINT64_MAX >> __builtin_clzll(used_of(values, ins, 0) | 1);
}

static uint64_t through_shl(const struct value *values, const struct instruction *ins,
			    unsigned source)
{
	const struct value *count = value_of(values, ins, 2);
	if (source != 1 || !count->is_constant || count->constant > 63)
		return UINT64_MAX;
	return used_of(values, ins, 0) >> count->constant;
}

/* Of the `length` bits from `place` upwards, which become the whole result. */
static uint64_t through_field(const struct value *values, const struct instruction *ins,
			      uint64_t place, uint64_t length)
{
	enum type type = ins->form.type[0];
	if (place >= type_bits(type) || !length || length > type_bits(type) - place)
		return UINT64_MAX;
	return before_extending(used_of(values, ins, 0), (unsigned)length, type_is_signed(type))
	       << place;
}

static uint64_t through_shr(const struct value *values, const struct instruction *ins,
			    unsigned source)
{
	const struct value *count = value_of(values, ins, 2);
	if (source != 1 || !count->is_constant)
		return UINT64_MAX;
	return through_field(values, ins, count->constant,
			     type_bits(ins->form.type[0]) - count->constant);
}

static uint64_t through_bfe(const struct value *values, const struct instruction *ins,
			    unsigned source)
{
	const struct value *place = value_of(values, ins, 2), *length = value_of(values, ins, 3);
	if (source != 1 || !place->is_constant || !length->is_constant)
		return UINT64_MAX;
	return through_field(values, ins, place->constant, length->constant);
}

static uint64_t through_prmt(const struct value *values, const struct instruction *ins,
			     unsigned source)
{
	const struct value *selectors = value_of(values, ins, 3);
	if (source == 3 || !selectors->is_constant || ins->form.modifiers)
		return UINT64_MAX;
	uint64_t used = 0;
	for (unsigned i = 0; i < 4; i++)
		if (used_of(values, ins, 0) >> 8 * i & 0xff)
			used |= UINT64_C(0xff) << 8 * (selectors->constant >> 4 * i & 7);
	return used >> 32 * (source - 1);
}

/* Any other instruction uses all of its sources. */
static flow_fn *flow_of(const struct row *row)
{
	static const struct {
		const char *opcode;
		flow_fn *flow;
	} flows[] = {
		{ "mov ", through_mov },         { "cvt ", through_cvt },
		{ "and ", through_and },         { "or ", through_same_place },
		{ "xor ", through_same_place },  { "not ", through_same_place },
		{ "selp ", through_same_place }, { "add ", through_carries },
		{ "sub ", through_carries },     { "mul ", through_carries },
		{ "mad ", through_carries },     { "shl ", through_shl },
		{ "shr ", through_shr },         { "bfe ", through_bfe },
		{ "prmt ", through_prmt },
	};
	for (size_t i = 0; i < COUNT_OF(flows); i++)
		if (*row->syntax == *flows[i].opcode &&
		    strncmp(row->syntax, flows[i].opcode, strlen(flows[i].opcode)) == 0)
			return flows[i].flow;
	return NULL;
}

/* Returns whether a value's used bits grew. */
static bool pass_back(struct value *values, const struct step *step)
{
	const struct instruction *ins = &step->ins;
	bool is_needed = !step->is_pure, grew = ins->guard && !values[ins->guard].used_bits;
	values[ins->guard].used_bits = 1;
	for (unsigned i = 0; i < ins->operand_count; i++)
		is_needed |= ins->operands[i].role == ROLE_WRITE && used_of(values, ins, i);
	flow_fn *flow = is_needed && step->is_pure ? flow_of(ins->form.row) : NULL;
	for (unsigned i = 0; is_needed && i < ins->operand_count; i++) {
		if (ins->operands[i].role != ROLE_READ)
			continue;
		uint64_t *used = &values[ins->operands[i].slot].used_bits;
		uint64_t more = (flow ? flow(values, ins, i) : UINT64_MAX) &
				low_bits(type_bits(ins->operands[i].type));
		grew |= (more & ~*used) != 0;
		*used |= more;
	}
	return grew;
}

void find_used_bits(struct decoder *decoder)
{
	const struct body *body = decoder->body;
	bool grew = true;
	for (unsigned pass = 0; grew && pass < MOST_PASSES; pass++) {
		grew = false;
		for (uint32_t rank = body->order.count; rank-- > 0;) {
			const struct step_span *span = &body->spans.items[body->order.items[rank]];
			for (uint32_t i = span->last; i-- > span->first;)
				grew |= pass_back(decoder->values.items, &body->steps.items[i]);
		}
	}
	for (uint32_t number = body->first_value; grew && number < body->last_value; number++)
		decoder->values.items[number].used_bits = UINT64_MAX;
}

uint8_t unused_tail(const struct decoder *decoder, const struct instruction *load)
{
	unsigned element = load->size / load->form.vector, needed = 1;
	for (unsigned i = 0; i < load->form.vector && i + 1 < load->operand_count; i++) {
		uint64_t used = used_of(decoder->values.items, load, i);
		if (used)
			needed = i * element + 8 - (unsigned)__builtin_clzll(used) / 8;
	}
	return needed < load->size ? (uint8_t)(load->size - needed) : 0;
}
