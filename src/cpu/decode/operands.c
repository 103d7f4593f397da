/* operands.c - from names and numbers to values. */
#include "cpu/decode/decoder.h"

#include <string.h>

enum { LARGEST_STATIC_SHARED = 256 * 1024, MOST_SHARED_VARIABLES = 2048 };

#define SPECIAL_NAME(id, name) name,
static const char *const special_names[] = { SPECIAL_REGISTERS(SPECIAL_NAME) };

/* What the driver sets aside in each block, beyond the kernel's limit, for cooperative groups. */
static const struct ptx_symbol reserved_shared = { .name = "%reserved_smem", .size = 1024 };

uint32_t value_new(struct decoder *decoder, enum type type)
{
	*ARENA_ADD(&decoder->scratch, decoder->values) =
		(struct value){ .type = type, .first = NOWHERE };
	return decoder->values.count - 1;
}

/* The number kept for a key: 0 at first, for the caller to fill in. */
static uint32_t *remembered(struct decoder *decoder, uint32_t tag, const void *key, size_t length)
{
	uint32_t *number =
		map_get_tagged(&decoder->known, tag, (struct span){ (const char *)key, length });
	if (!number) {
		number = ARENA_NEW(&decoder->scratch, uint32_t, 1);
		map_put_tagged(&decoder->scratch, &decoder->known, tag,
			       (struct span){ (const char *)key, length }, number);
	}
	return number;
}

static struct value *fixed_value(struct decoder *decoder, uint32_t *number, enum type type,
				 bool is_invariant)
{
	*number = value_new(decoder, type);
	struct value *value = &decoder->values.items[*number];
	value->is_invariant = is_invariant;
	value->is_pinned = true;
	value->slot = slot_new(decoder, type);
	return value;
}

static uint32_t value_constant(struct decoder *decoder, enum type type, uint64_t bits)
{
	const uint64_t key[2] = { type_planes(type),
				  type_planes(type) == 2 ? bits : (uint32_t)bits };
	uint32_t *number = remembered(decoder, KNOWN_CONSTANT, key, sizeof(key));
	if (!*number) {
		struct operand operand = { .slot = fixed_value(decoder, number, type, true)->slot,
					   .type = type };
		*ARENA_ADD(decoder->arena, decoder->program->constants) =
			(struct constant){ operand, bits };
		decoder->values.items[*number].is_constant = true;
		decoder->values.items[*number].is_uniform = true;
		decoder->values.items[*number].constant = key[1];
	}
	return *number;
}

uint32_t value_register(struct decoder *decoder, const struct ptx_symbol *symbol, uint32_t number)
{
	if (type_bits(symbol->type) > 64)
		refuse(decoder, "it cannot take a 128-bit register");
	uint32_t *value = remembered(decoder, KNOWN_REGISTER + decoder->body->source->index,
				     &number, sizeof(number));
	if (!*value)
		*value = value_new(decoder, symbol->type);
	return *value;
}

const struct ptx_symbol *symbol_named(const struct decoder *decoder, const char *name,
				      uint32_t *number)
{
	return ptx_lookup(decoder->module, decoder->body->source, decoder->statement->scope, name,
			  number);
}

/* Computes a new value just before the current instruction. */
static uint32_t computed(struct decoder *decoder, const char *mnemonic, enum type type, uint32_t a,
			 uint32_t b)
{
	uint32_t result = value_new(decoder, type);
	ARENA_PUSH(&decoder->scratch, decoder->body->steps,
		   helper_step(decoder, mnemonic, result, a, b));
	return result;
}

/* In their low bits, dynamic memory starts at 0 and the other variables fill the space from its
 * end. Each starts in the first bank, and a tile of any size where a swizzle repeats. */
static uint32_t next_shared_address(const struct program *program, const struct ptx_symbol *symbol)
{
	uint64_t least = symbol->size >= 1024 ? 1024 : 128, place = 0;
	for (uint32_t i = program->shared.count; !place && i-- > 0;)
		place = program->shared.items[i].address & low_bits(SHARED_SHORT_BITS);
	place = (place - symbol->size) & -(symbol->alignment > least ? symbol->alignment : least);
	return (program->shared.count << SHARED_SPACING_BITS) + SHARED_PLACE +
	       (symbol->is_extern ? 0 : (uint32_t)(place & low_bits(SHARED_SHORT_BITS)));
}

static uint64_t shared_address(struct decoder *decoder, const struct ptx_symbol *symbol)
{
	struct program *program = decoder->program;
	uintptr_t key = symbol->is_extern ? 0 : (uintptr_t)symbol;
	uint32_t *number = remembered(decoder, KNOWN_SHARED, &key, sizeof(key));
	if (!*number) {
		uint64_t total = symbol->is_extern || symbol == &reserved_shared
					 ? program->static_shared
					 : align_up(program->static_shared, symbol->alignment) +
						   symbol->size;
		if (total > LARGEST_STATIC_SHARED || program->shared.count == MOST_SHARED_VARIABLES)
			refuse(decoder, "`%.200s` does not fit in shared memory", symbol->name);
		program->static_shared = (uint32_t)total;
		uint32_t address = next_shared_address(program, symbol);
		*ARENA_ADD(decoder->arena, program->shared) =
			(struct shared_variable){ symbol, address, (uint32_t)symbol->size,
						  symbol == &reserved_shared };
		*number = program->shared.count;
	}
	return program->shared.items[*number - 1].address;
}

static uint32_t special_value(struct decoder *decoder, const char *name)
{
	static const char *const clocks[] = { "%clock", "%clock64", "%globaltimer",
					      "%globaltimer_lo" };
	for (size_t i = 0; i < COUNT_OF(clocks); i++)
		if (strcmp(name, clocks[i]) == 0)
			return computed(decoder, "mov.{clock}", TYPE_U64, 0, 0);
	if (strcmp(name, "%perctamemoryoffset") == 0)
		return computed(decoder, "mov.{block_memory}", TYPE_U64, 0, 0);
	if (strcmp(name, "%is_explicit_cluster") == 0)
		return computed(decoder, "mov.{explicit_cluster}", TYPE_PRED, 0, 0);
	if (strcmp(name, "%reserved_smem_offset_1") == 0)
		return value_constant(decoder, TYPE_U32, shared_address(decoder, &reserved_shared));
	for (enum special special = 0; special < SPECIAL_COUNT; special++) {
		if (strcmp(name, special_names[special]) != 0)
			continue;
		uint32_t *number = remembered(decoder, KNOWN_SPECIAL, &special, sizeof(special));
		if (!*number)
			decoder->program->special[special] =
				fixed_value(decoder, number,
					    special == SPECIAL_GRIDID ? TYPE_U64 : TYPE_U32,
					    special < SPECIAL_CTAID_X)
					->slot;
		decoder->values.items[*number].is_block_index = special >= SPECIAL_CTAID_X;
		return *number;
	}
	refuse(decoder, "the name `%.200s` is unknown", name);
}

/* A symbol's address in its own space is the returned offset, plus the frame's if *in_frame. */
static uint64_t symbol_address(struct decoder *decoder, const struct ptx_symbol *symbol,
			       bool *in_frame)
{
	*in_frame = false;
	if (symbol->kind != PTX_VARIABLE && symbol->kind != PTX_FUNCTION)
		refuse(decoder, "`%.200s` is a label, texture or surface", symbol->name);
	if (symbol->space == SPACE_SHARED)
		return shared_address(decoder, symbol);
	if (symbol->is_extern)
		refuse(decoder, "`%.200s` is defined in another module", symbol->name);
	if (symbol->is_kernel_param)
		return WINDOW_PARAM + symbol->place;
	*in_frame = (symbol->space == SPACE_LOCAL || symbol->space == SPACE_PARAM) &&
		    !decoder->body->source->is_kernel;
	return symbol->place;
}

static uint32_t plus_constant(struct decoder *decoder, uint32_t value, uint64_t constant)
{
	enum type type = decoder->values.items[value].type;
	if (!constant)
		return value;
	if (type == TYPE_PRED || type_is_float(type))
		refuse(decoder, "an offset is added to a register that holds no integer");
	return computed(decoder, type_planes(type) == 2 ? "add.u64" : "add.u32", type, value,
			value_constant(decoder, type, constant));
}

/* Adds to a 64-bit address the bytes that the register in name[register] stands for. */
static uint32_t plus_index(struct decoder *decoder, uint32_t address,
			   const struct ptx_operand *written)
{
	uint32_t number;
	const struct ptx_symbol *symbol = symbol_named(decoder, written->index, &number);
	if (!symbol || symbol->kind != PTX_REGISTER || type_bits(symbol->type) < 32)
		refuse(decoder, "the index `%.200s` is not a 32- or 64-bit register",
		       written->index);
	uint32_t index = value_register(decoder, symbol, number);
	if (type_planes(symbol->type) < 2)
		index = computed(decoder, "cvt.s64.s32", TYPE_S64, index, 0);
	uint32_t bytes = computed(decoder, "mul.lo.u64", TYPE_U64, index,
				  value_constant(decoder, TYPE_U64, written->element_size));
	return computed(decoder, "add.u64", TYPE_U64, address, bytes);
}

static uint32_t named_source(struct decoder *decoder, const struct ptx_operand *written,
			     enum type type)
{
	uint32_t number;
	const struct ptx_symbol *symbol = symbol_named(decoder, written->name, &number);
	if (!symbol || symbol->kind == PTX_REGISTER)
		return plus_constant(decoder,
				     symbol ? value_register(decoder, symbol, number)
					    : special_value(decoder, written->name),
				     written->value);
	bool in_frame;
	uint64_t address = symbol_address(decoder, symbol, &in_frame) + written->value;
	/* The low half of a kernel parameter's address is enough for cvta. */
	if (!in_frame && !symbol->is_kernel_param && address > UINT32_MAX && type_planes(type) < 2)
		refuse(decoder, "the address of `%.200s` needs 64 bits", written->name);
	uint32_t value =
		value_constant(decoder, in_frame || written->index ? TYPE_U64 : type, address);
	if (in_frame)
		value = computed(decoder, "add.u64", TYPE_U64, decoder->frame, value);
	return written->index ? plus_index(decoder, value, written) : value;
}

static const struct ptx_operand *single(struct decoder *decoder, const struct ptx_operand *written)
{
	if (written->kind == PTX_LIST && written->item_count == 1)
		return &written->items[0];
	if (written->kind == PTX_LIST || written->is_address)
		refuse(decoder, "an operand must be a register or a number");
	return written;
}

/* A register may be wider than the type that an instruction gives it. */
static void check_width(struct decoder *decoder, uint32_t value, enum type type)
{
	unsigned has = type_planes(decoder->values.items[value].type), needs = type_planes(type);
	if (has < needs || (has && !needs))
		refuse(decoder, "a register does not have the type .%s", type_info[type].name);
}

struct operand operand_source(struct decoder *decoder, const struct ptx_operand *written,
			      enum type type)
{
	written = single(decoder, written);
	enum type literal_type = type ? type : TYPE_B32;
	uint32_t value = written->kind == PTX_NAME
				 ? named_source(decoder, written, literal_type)
				 : value_constant(decoder, literal_type,
						  literal_bits(written, literal_type));
	type = type ? type : decoder->values.items[value].type;
	check_width(decoder, value, type);
	if (written->negated) {
		check_width(decoder, value, TYPE_PRED);
		value = computed(decoder, "not.pred", TYPE_PRED, value, 0);
	}
	return (struct operand){ .slot = value, .type = type, .role = ROLE_READ };
}

struct operand operand_destination(struct decoder *decoder, const struct ptx_operand *written,
				   enum type type)
{
	written = single(decoder, written);
	if (written->kind == PTX_NAME && strcmp(written->name, "_") == 0)
		return (struct operand){ .slot = value_new(decoder, type),
					 .type = type,
					 .role = ROLE_WRITE };
	uint32_t number;
	const struct ptx_symbol *symbol =
		written->kind == PTX_NAME ? symbol_named(decoder, written->name, &number) : NULL;
	if (!symbol || symbol->kind != PTX_REGISTER || written->negated || written->value)
		refuse(decoder, "a destination is not a declared register");
	uint32_t value = value_register(decoder, symbol, number);
	type = type ? type : symbol->type;
	check_width(decoder, value, type);
	if (type_planes(symbol->type) > type_planes(type)) {
		uint32_t narrow = value_new(decoder, type);
		ARENA_PUSH(&decoder->scratch, decoder->afterwards,
			   helper_step(decoder,
				       type_is_signed(type) ? "cvt.s64.s32" : "cvt.u64.u32", value,
				       narrow, 0));
		value = narrow;
	}
	return (struct operand){ .slot = value, .type = type, .role = ROLE_WRITE };
}

bool operand_halves(struct decoder *decoder, const struct ptx_operand *written, enum role role,
		    struct operand halves[2])
{
	uint32_t number;
	const struct ptx_symbol *symbol = written->name && !written->is_address
						  ? symbol_named(decoder, written->name, &number)
						  : NULL;
	if (!symbol || symbol->kind != PTX_REGISTER || symbol->type != TYPE_B128)
		return false;
	const struct ptx_symbol half = { .type = TYPE_B64 };
	for (uint32_t i = 0; i < 2; i++)
		halves[i] =
			(struct operand){ .slot = value_register(decoder, &half, number | i << 31),
					  .type = TYPE_B64,
					  .role = role };
	return true;
}

static uint64_t window_of(const struct ptx_symbol *symbol)
{
	if (symbol->space == SPACE_SHARED)
		return WINDOW_SHARED;
	return symbol->space == SPACE_LOCAL ||
			       (symbol->space == SPACE_PARAM && !symbol->is_kernel_param)
		       ? WINDOW_LOCAL
		       : 0;
}

struct operand operand_address(struct decoder *decoder, const struct ptx_operand *written,
			       enum space space, int64_t *offset)
{
	if ((!written->is_address && !written->element_size) || written->negated ||
	    written->item_count || (written->kind != PTX_NAME && written->kind != PTX_INTEGER))
		refuse(decoder, "an operand must be an address in square brackets");
	enum type type = space == SPACE_SHARED || space == SPACE_LOCAL ? TYPE_U32 : TYPE_U64;
	uint32_t number, value;
	const struct ptx_symbol *symbol =
		written->name ? symbol_named(decoder, written->name, &number) : NULL;
	if (written->name && !symbol)
		refuse(decoder, "the name `%.200s` is unknown", written->name);
	*offset = (int64_t)written->value;
	if (symbol && symbol->kind == PTX_REGISTER) {
		value = value_register(decoder, symbol, number);
		check_width(decoder, value, type);
	} else {
		bool in_frame = false;
		uint64_t address = symbol ? symbol_address(decoder, symbol, &in_frame) +
						    (space ? 0 : window_of(symbol))
					  : 0;
		/* The offset takes all but a round base, so that few constants are needed. */
		uint64_t base = in_frame ? 0 : address & ~low_bits(SHARED_SPACING_BITS - 1);
		value = in_frame ? decoder->frame
				 : value_constant(decoder, written->index ? TYPE_U64 : type, base);
		if (written->index)
			value = plus_index(decoder, value, written);
		*offset = (int64_t)(written->value + address - base);
	}
	return (struct operand){ .slot = value, .type = type, .role = ROLE_READ };
}

struct operand operand_place(struct decoder *decoder, const struct ptx_operand *written,
			     enum space space)
{
	int64_t offset;
	struct operand address = operand_address(decoder, written, space, &offset);
	address.slot = plus_constant(decoder, address.slot, (uint64_t)offset);
	return address;
}
