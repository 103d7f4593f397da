/* effects.c - follows parameters through registers to the addresses of loads and stores.
 *
 * Each statement adds edges from its sources to its results, and origins spread along the edges
 * until none grows, so a loop counts however it is laid out. An edge is crossed at most once for
 * each bit, which makes the time linear. A pointer that is itself stored, or passed to a function,
 * is out of sight from then on and counts as read and written.
 */
#include "ptx/effects.h"

#include "ptx/lexer.h"
#include "ptx/opcodes.h"
#include "ptx/syntax.h"

/* Parameters past the 63rd share bits, which only widens what they may do. */
enum { PARAM_BITS = 63, MAX_SLOTS = 64, LARGEST_STRUCT = 1 << 16 };
#define FROM_VARIABLE ((uint64_t)1 << PARAM_BITS)
#define ALL_PARAMS (FROM_VARIABLE - 1)

struct origins {
	uint64_t params; /* that a value may derive from, in any way */
	uint64_t slots;  /* that it may be an offset from */
};

struct edge {
	struct value *to;
	struct origins passes;
	struct edge *next;
};

/* Unlike origins, this is replaced by each assignment, in the order of the text. */
struct contents {
	enum dtype dtype;     /* a float type, or BYTES */
	uint64_t points_into; /* the slots that it is an offset from */
	uint64_t loaded_from; /* the slots that it was read through */
	enum dtype proven;    /* as a slot's `stored` */
	bool is_condition;    /* a comparison made it */
	size_t address_of;    /* a parameter's index + 1 */
};

/* A register, a name, or all the sources of one statement. */
struct value {
	struct origins origins;
	struct edge *edges;
	struct contents holds;
	enum access access;     /* through it, as an address */
	enum access map_access; /* to a tensor, through the map at this address */
	bool escapes;
	bool is_used; /* other than to receive a parameter */
};

/* A compiler may load padding along with its neighbour, so only a register that is used counts. */
struct struct_load {
	const struct value *into;
	struct parameter *param;
	uint64_t at, size;
};

struct pass {
	struct signature *signature;
	struct arena arena;
	const struct ptx_module *module;
	const struct ptx_function *function;
	struct value **named; /* by a register's number, and then by a parameter's */
	struct map mnemonics;
	VEC(struct value *) values, grown;
	VEC(struct struct_load) loads;
	enum dtype staged; /* what the latest run of stores to shared memory all held, or BYTES */
	bool staging;      /* no load has ended that run */
	/* The statement at hand. */
	const struct ptx_statement *statement;
	const struct mnemonic *mnemonic;
	VEC(struct value *) results, sources, addresses;
};

static struct value *new_value(struct pass *pass, uint64_t params)
{
	struct value *value = *ARENA_ADD(&pass->arena, pass->values) =
		ARENA_NEW(&pass->arena, struct value, 1);

	value->origins.params = params;
	return value;
}

static struct value *value_named(struct pass *pass, const char *name)
{
	const char *dot = strchr(name, '.'); /* "v.x" is a part of the vector register v */
	uint32_t number;
	const struct ptx_symbol *symbol = ptx_lookup(
		pass->module, pass->function, pass->statement->scope,
		dot ? arena_copy(&pass->arena, name, (size_t)(dot - name)) : name, &number);

	if (symbol && symbol->is_kernel_param)
		return pass->named[pass->function->register_count + symbol->ordinal];
	if (!symbol || symbol->kind != PTX_REGISTER)
		return new_value(pass, !symbol && *name == '%' ? 0 : FROM_VARIABLE);
	if (!pass->named[number])
		pass->named[number] = new_value(pass, 0);
	return pass->named[number];
}

static void grow(struct pass *pass, struct value *value, struct origins more, struct origins passes)
{
	struct origins was = value->origins;

	value->origins.params |= more.params & passes.params;
	value->origins.slots |= more.slots & passes.slots;
	if (value->origins.params != was.params || value->origins.slots != was.slots)
		ARENA_PUSH(&pass->arena, pass->grown, value);
}

static void connect(struct pass *pass, struct value *from, struct value *to, struct origins passes)
{
	struct edge *added = ARENA_NEW(&pass->arena, struct edge, 1);

	*added = (struct edge){ to, passes, from->edges };
	from->edges = added;
	for (grow(pass, to, from->origins, passes); pass->grown.count;) {
		const struct value *value = pass->grown.items[--pass->grown.count];

		for (const struct edge *edge = value->edges; edge; edge = edge->next)
			grow(pass, edge->to, value->origins, edge->passes);
	}
}

static void add_operand(struct pass *pass, const struct ptx_operand *operand, bool is_result)
{
	if (operand->name) {
		struct value *value = value_named(pass, operand->name);

		value->is_used |= !is_result || !pass->mnemonic->is_param;
		if (operand->is_address ||
		    (operand->element_size && !(pass->mnemonic->opcode->flags & OPCODE_OFFSETS)))
			ARENA_PUSH(&pass->arena, pass->addresses, value);
		else if (is_result)
			ARENA_PUSH(&pass->arena, pass->results, value);
		else
			ARENA_PUSH(&pass->arena, pass->sources, value);
	} else if (operand->is_address) {
		ARENA_PUSH(&pass->arena, pass->addresses, new_value(pass, 0));
	}
	if (operand->index)
		add_operand(pass, &(struct ptx_operand){ .name = operand->index }, false);
	for (uint32_t i = 0; i < operand->item_count; i++)
		add_operand(pass, &operand->items[i], is_result && !operand->is_address);
}

static void read_statement(struct pass *pass, const struct ptx_statement *statement)
{
	void **known = map_slot(&pass->mnemonics, span_of(statement->mnemonic));

	if (!*known)
		*(struct mnemonic *)(*known = ARENA_NEW(&pass->arena, struct mnemonic, 1)) =
			mnemonic_read(span_of(statement->mnemonic));
	pass->mnemonic = *known;
	pass->statement = statement;
	pass->results.count = pass->sources.count = pass->addresses.count = 0;
	VEC_EACH (operand, statement->operands)
		add_operand(pass, operand,
			    (operand == statement->operands.items || operand->paired) &&
				    !(pass->mnemonic->opcode->flags & OPCODE_CALLS));
}

static enum access access_through(const struct mnemonic *mnemonic, size_t address)
{
	return address && mnemonic->opcode->flags & OPCODE_COPIES ? ACCESS_READ
								  : mnemonic->opcode->access;
}

static void follow_origins(struct pass *pass)
{
	const struct mnemonic *mnemonic = pass->mnemonic;
	unsigned flags = mnemonic->opcode->flags;
	enum access access = mnemonic->opcode->access;
	struct value *all = new_value(
		pass, flags & OPCODE_CASTS && mnemonic->off_buffers[0] ? FROM_VARIABLE : 0);
	/* A generic load may be from a __grid_constant__ parameter, and bring a pointer with it. */
	bool loads_pointer =
		access == ACCESS_READ &&
		(mnemonic->is_param || (mnemonic->element >= 8 && !mnemonic->is_global));

	for (size_t i = 0; i < pass->addresses.count; i++) {
		struct value *address = pass->addresses.items[i];
		/* A copy's third address is that of its barrier, in shared memory. */
		bool is_off = mnemonic->off_buffers[i > 0] || (i > 1 && flags & OPCODE_COPIES);

		*(flags & (OPCODE_USES_MAP | OPCODE_MAKES_MAP) ? &address->map_access
							       : &address->access) |=
			is_off ? 0 : access_through(mnemonic, i);
		if (loads_pointer)
			connect(pass, address, all, (struct origins){ ALL_PARAMS, 0 });
	}
	VEC_EACH (source, pass->sources) {
		(*source)->escapes |=
			flags & OPCODE_CALLS || (pass->addresses.count && access & ACCESS_WRITE &&
						 !(flags & OPCODE_COPIES));
		if (!(flags & OPCODE_COMPARES))
			connect(pass, *source, all,
				(struct origins){ UINT64_MAX,
						  flags & OPCODE_OFFSETS ? UINT64_MAX : 0 });
	}
	VEC_EACH (result, pass->results)
		connect(pass, all, *result, (struct origins){ UINT64_MAX, UINT64_MAX });
	pass->signature->writes_globals |= flags & OPCODE_CALLS;
}

static uint64_t slot_bit(struct signature *signature, size_t param, size_t at)
{
	size_t i = 0;

	while (i < signature->slot_count &&
	       (signature->slots[i].param != param || signature->slots[i].at != at))
		i++;
	if (i == MAX_SLOTS)
		return 0;
	if (i == signature->slot_count)
		signature->slots[signature->slot_count++] =
			(struct slot){ .param = param, .at = at };
	return (uint64_t)1 << i;
}

static void load_parameter(struct pass *pass, size_t index)
{
	size_t size = pass->mnemonic->element;
	uint64_t at = pass->statement->operands.items[1].value;

	VEC_EACH (result, pass->results) {
		ARENA_PUSH(&pass->arena, pass->loads,
			   ((struct struct_load){ *result, &pass->signature->params[index], at,
						  size }));
		struct value *slot = new_value(pass, 0);

		slot->origins.slots = size == 8 ? slot_bit(pass->signature, index, at) : 0;
		connect(pass, slot, *result, slot->origins);
		(*result)->holds = (struct contents){ .dtype = pass->mnemonic->last,
						      .points_into = slot->origins.slots };
		at += size;
	}
}

/* The first float type that a slot's elements are used as is kept. */
static void use_as(struct pass *pass, uint64_t slots, enum dtype dtype, enum access access)
{
	for (uint64_t left = slots; left; left &= left - 1) {
		struct slot *slot = &pass->signature->slots[__builtin_ctzll(left)];

		slot->points_to = slot->points_to ? slot->points_to : dtype;
		slot->direct |= access;
		if (access == ACCESS_READ && pass->mnemonic->element)
			slot->load_size =
				MIN_OF(slot->load_size ?: SIZE_MAX, pass->mnemonic->element);
		slot->is_pointer |= access && !(slots & (slots - 1));
	}
}

static bool is_integer(enum dtype dtype)
{
	return dtype && dtypes[dtype].class != CLASS_FLOAT;
}

static enum dtype integer_of(size_t size)
{
	return size == 8 ? DTYPE_I64 : size == 4 ? DTYPE_I32 : size == 2 ? DTYPE_I16 : DTYPE_U8;
}

/* What a move, a choice or a store hands on. A condition's type says nothing of what it chooses. */
static enum dtype proven_of_sources(const struct pass *pass)
{
	enum dtype floats = DTYPE_BYTES;
	bool is_mixed = false, chosen_by_floats = false, may_be_floats = false;

	VEC_EACH (source, pass->sources) {
		const struct contents *from = &(*source)->holds;

		if (from->is_condition) {
			chosen_by_floats |= from->dtype != DTYPE_BYTES;
			continue;
		}
		if (is_integer(from->proven))
			return from->proven;
		is_mixed |= !from->proven || (floats && floats != from->proven);
		floats = from->proven ? from->proven : floats;
		/* Halves have no selp of their own, and what is only loaded shows no type. */
		may_be_floats |= from->proven || from->loaded_from || pass->mnemonic->element == 2;
	}
	if (chosen_by_floats && !may_be_floats)
		return integer_of(pass->mnemonic->element);
	return is_mixed ? DTYPE_BYTES : floats;
}

static void note_store(struct pass *pass, uint64_t slots, enum dtype dtype)
{
	if (is_integer(dtype) && pass->mnemonic->element < dtypes[dtype].size)
		dtype = integer_of(pass->mnemonic->element);
	for (uint64_t left = slots; left; left &= left - 1) {
		struct slot *slot = &pass->signature->slots[__builtin_ctzll(left)];

		if (!slot->is_stored_to || is_integer(dtype))
			slot->stored = dtype;
		else if (slot->stored != dtype && !is_integer(slot->stored))
			slot->stored = DTYPE_BYTES;
		slot->is_stored_to = true;
	}
}

/* A type goes forward from the instruction that made a value to its store, and back from the first
 * that uses a value to its load. */
/* A matmul's result goes through shared memory, untyped, to be stored in whole rows. */
static void follow_staging(struct pass *pass, struct contents *made)
{
	if (pass->addresses.count != 1 || !strstr(pass->statement->mnemonic, ".shared"))
		return;
	if (pass->results.count)
		made->dtype = made->dtype ? made->dtype : pass->staged;
	else
		pass->staged =
			!pass->staging || pass->staged == made->dtype ? made->dtype : DTYPE_BYTES;
	pass->staging = !pass->results.count;
}

static void follow_contents(struct pass *pass)
{
	const struct mnemonic *mnemonic = pass->mnemonic;
	unsigned flags = mnemonic->opcode->flags;
	struct contents made = { .dtype =
					 pass->addresses.count ? mnemonic->last : mnemonic->first };

	bool is_of_map = flags & (OPCODE_USES_MAP | OPCODE_MAKES_MAP);

	made.is_condition = flags & OPCODE_COMPARES;
	made.proven = mnemonic->makes_fp8 ? DTYPE_U8 : made.dtype;
	if (!made.proven && (flags & OPCODE_MOVES || pass->addresses.count))
		made.proven = proven_of_sources(pass);
	if (pass->addresses.count && !mnemonic->off_buffers[0] &&
	    mnemonic->opcode->access & ACCESS_WRITE && !is_of_map)
		note_store(pass, pass->addresses.items[0]->holds.points_into, made.proven);
	VEC_EACH (source, pass->sources) {
		struct contents from = (*source)->holds;

		made.points_into |= flags & OPCODE_OFFSETS ? from.points_into : 0;
		made.loaded_from |= flags & OPCODE_MOVES ? from.loaded_from : 0;
		made.address_of = flags & OPCODE_MOVES ? from.address_of : 0;
		if (flags & OPCODE_MOVES || pass->addresses.count)
			made.dtype = made.dtype ? made.dtype : from.dtype;
		else if (!(flags & OPCODE_PACKED))
			use_as(pass, from.loaded_from, mnemonic->last, 0);
	}
	follow_staging(pass, &made);
	for (size_t i = 0; i < pass->addresses.count && !mnemonic->opcode->needs && !is_of_map; i++)
		if (!mnemonic->off_buffers[i > 0]) {
			made.loaded_from |= pass->addresses.items[i]->holds.points_into;
			use_as(pass, made.loaded_from, made.dtype,
			       flags & OPCODE_HINTS ? ACCESS_BOTH : access_through(mnemonic, i));
		}
	VEC_EACH (result, pass->results) {
		made.points_into |= pass->addresses.count ? 0 : (*result)->holds.points_into;
		/* The zeros for a loop that never ran may come after it in the text. */
		if (flags & OPCODE_MOVES && !pass->sources.count && !made.dtype)
			made.dtype = (*result)->holds.dtype;
		(*result)->holds = made;
	}
}

/* Once its address goes anywhere but into a load, any byte of a parameter may be read. */
static void expose_parameters(struct pass *pass, struct value *const *values, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (values[i]->holds.address_of)
			pass->signature->params[values[i]->holds.address_of - 1].loaded = NULL;
}

static void note_needs(struct signature *signature, const struct opcode *opcode)
{
	signature->unreplayable = opcode->needs ? opcode->needs : signature->unreplayable;
	signature->uses_maps |= opcode->flags & OPCODE_USES_MAP;
	signature->makes_maps |= opcode->flags & OPCODE_MAKES_MAP;
}

static void follow(struct pass *pass, const struct ptx_statement *statement)
{
	read_statement(pass, statement);
	const struct opcode *opcode = pass->mnemonic->opcode;
	bool is_binary = statement->operands.count == 2;

	follow_origins(pass);
	if (pass->mnemonic->is_param && is_binary && pass->addresses.count && pass->results.count &&
	    pass->addresses.items[0]->holds.address_of && !statement->operands.items[1].index) {
		load_parameter(pass, pass->addresses.items[0]->holds.address_of - 1);
		return;
	}
	if (!(opcode->flags & OPCODE_MOVES && is_binary && !statement->operands.items[1].value)) {
		expose_parameters(pass, pass->sources.items, pass->sources.count);
		expose_parameters(pass, pass->addresses.items, pass->addresses.count);
	}
	follow_contents(pass);
	note_needs(pass->signature, opcode);
}

static void declare_parameters(struct pass *pass, struct arena *arena)
{
	struct signature *signature = pass->signature;
	size_t count = pass->function->params.count;

	*signature =
		(struct signature){ .params = ARENA_NEW(arena, struct parameter, count),
				    .param_count = count,
				    .slots = ARENA_NEW(arena, struct slot, MAX_SLOTS + count) };
	pass->named =
		ARENA_NEW(&pass->arena, struct value *, pass->function->register_count + count);
	for (size_t i = 0; i < count; i++) {
		const struct ptx_symbol *symbol = pass->function->params.items[i];
		struct parameter *param = &signature->params[i];
		struct value *value = pass->named[pass->function->register_count + i] =
			new_value(pass, (uint64_t)1 << i % PARAM_BITS);

		value->holds.address_of = i + 1;
		param->proven.size = (uint32_t)symbol->size;
		if (!symbol->is_array && type_info[symbol->type].kind != KIND_BITS)
			param->proven.class =
				type_is_float(symbol->type) ? PARAM_FLOAT : PARAM_INTEGER;
		param->scalar = type_dtype(symbol->type) == DTYPE_COUNT ? DTYPE_BYTES
									: type_dtype(symbol->type);
		param->struct_size = symbol->is_array ? symbol->size : 0;
		if (symbol->is_array && symbol->size < LARGEST_STRUCT && pass->function->is_parsed)
			param->loaded = ARENA_NEW(arena, bool, symbol->size);
	}
}

static void add_access(struct signature *signature, struct origins origins, enum access access)
{
	for (size_t i = 0; access && i < MIN_OF(signature->param_count, PARAM_BITS); i++)
		signature->params[i].proven.access |= origins.params >> i & 1 ? access : 0;
	for (uint64_t slots = origins.slots; slots; slots &= slots - 1)
		signature->slots[__builtin_ctzll(slots)].access |= access;
	signature->writes_globals |= origins.params & FROM_VARIABLE && access & ACCESS_WRITE;
}

static void sum_up(struct pass *pass)
{
	struct signature *signature = pass->signature;
	uint64_t pointers = FROM_VARIABLE, by_value = 0, map_slots = 0;

	for (size_t i = 0; i < signature->param_count; i++) {
		uint32_t size = signature->params[i].proven.size;

		pointers |= (uint64_t)(size >= 8) << i % PARAM_BITS;
		by_value |= (uint64_t)(size >= TENSOR_MAP_BYTES) << i % PARAM_BITS;
	}
	VEC_EACH (value, pass->values) {
		struct origins origins = (*value)->origins;

		if ((*value)->escapes)
			add_access(signature,
				   (struct origins){ origins.params & ALL_PARAMS, origins.slots },
				   ACCESS_BOTH);
		/* A pointer from nowhere that can be seen may be any. */
		origins.params = origins.params & pointers ? origins.params : UINT64_MAX;
		add_access(signature, origins, (*value)->access);
		add_access(signature, (struct origins){ origins.params & by_value, 0 },
			   (*value)->map_access);
		map_slots |= (*value)->map_access ? origins.slots : 0;
	}
	for (size_t i = PARAM_BITS; i < signature->param_count; i++)
		signature->params[i].proven.access =
			signature->params[i % PARAM_BITS].proven.access;
	for (struct slot *slot = signature->slots; slot < signature->slots + signature->slot_count;
	     slot++) {
		enum access unseen =
			map_slots >> (slot - signature->slots) & 1 ? ACCESS_READ : ACCESS_BOTH;

		slot->access = slot->access ? slot->access : unseen;
		slot->direct = slot->direct ? slot->direct : unseen;
	}
	VEC_EACH (load, pass->loads)
		if (load->param->loaded && load->into->is_used &&
		    load->at < load->param->struct_size)
			memset(load->param->loaded + load->at, true,
			       MIN_OF(load->size, load->param->struct_size - load->at));
}

/* cuTile's tensor maps are hidden parameters. The PTX does not show which pointer each is made of.
 */
static void drop_hidden_parameters(struct signature *signature, const struct ptx_function *function)
{
	enum access access = ACCESS_UNKNOWN;

	while (signature->param_count &&
	       function->params.items[signature->param_count - 1]->is_hidden) {
		access |= ACCESS_READ | signature->params[--signature->param_count].proven.access;
		signature->makes_maps = true;
	}
	for (size_t i = 0; i < signature->param_count; i++)
		if (signature->params[i].proven.size >= sizeof(uint64_t))
			signature->params[i].proven.access |= access;
	for (size_t i = 0; i < signature->slot_count; i++) {
		signature->slots[i].access |= access;
		signature->slots[i].direct |= access;
	}
}

/* Only the words of its body can be told. */
static void assume_the_worst(struct signature *signature, struct span text)
{
	add_access(signature, (struct origins){ UINT64_MAX, 0 }, ACCESS_BOTH);
	for (struct lexer lexer = lexer_start(text, NULL); lexer.kind; lexer_next(&lexer))
		note_needs(signature, mnemonic_read(lexer_token(&lexer)).opcode);
}

bool effects_read(struct span *rest, struct arena *arena, struct signature *signature)
{
	struct span text = *rest;
	struct pass pass = { .signature = signature };

	if ((pass.module = ptx_parse_entry(&pass.arena, rest))) {
		pass.function = pass.module->functions.items[0];
		declare_parameters(&pass, arena);
		if (pass.function->is_parsed)
			VEC_EACH (statement, pass.function->statements)
				follow(&pass, statement);
		else
			assume_the_worst(signature,
					 (struct span){ text.data, text.size - rest->size });
		sum_up(&pass);
		drop_hidden_parameters(signature, pass.function);
	}
	map_release(&pass.mnemonics);
	arena_release(&pass.arena);
	return pass.module;
}

const struct slot *signature_slot(const struct signature *signature, size_t param, size_t at)
{
	static const struct slot unknown = { .access = ACCESS_BOTH, .direct = ACCESS_BOTH };

	for (size_t i = 0; i < signature->slot_count; i++)
		if (signature->slots[i].param == param && signature->slots[i].at == at)
			return &signature->slots[i];
	return &unknown;
}
