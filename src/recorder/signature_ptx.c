/* One pass over an entry's PTX, which follows parameters into addresses, and floats into stores. */
#include "base/map.h"
#include "base/tokens.h"
#include "recorder/signature.h"

/* A register, or the name of a parameter. */
struct value {
	bool is_read;         /* by any instruction; assignments leave this alone */
	uint64_t slots;       /* that it derives from, a bit each */
	uint64_t loaded_from; /* the slots that it was read through */
	enum dtype holds;     /* a float type, or BYTES */
	size_t address_of;    /* a parameter's index + 1 */
};

enum { MAX_OPERANDS = 16 };

struct statement {
	struct span opcode;
	struct value *results[MAX_OPERANDS], *sources[MAX_OPERANDS], *address;
	size_t result_count, source_count, offset;
};

/* A compiler may load padding along with its neighbour, so only a register that is read counts. */
struct struct_load {
	const struct value *into;
	struct parameter *param;
	size_t at, size;
};

struct pass {
	struct signature *signature;
	struct arena *arena, scratch;
	struct map values;
	VEC(struct struct_load) loads;
	struct slot slots[MAX_SLOTS];
};

static struct value *value_named(struct pass *pass, struct span name)
{
	void **slot = map_slot(&pass->values, name);

	if (!*slot)
		*slot = ARENA_NEW(&pass->scratch, struct value, 1);
	return *slot;
}

static void assign(struct value *target, struct value value)
{
	value.is_read = target->is_read;
	*target = value;
}

static struct value *value_read(struct pass *pass, struct span name)
{
	struct value *value = value_named(pass, name);

	value->is_read = true;
	return value;
}

struct types {
	enum dtype first, last; /* BYTES unless it is a float */
	size_t element;         /* bytes of the last type */
};

static struct types types_of(struct span opcode)
{
	struct types types = { 0 };
	const char *end = opcode.data + opcode.size;

	for (const char *at = opcode.data; (at = memchr(at, '.', (size_t)(end - at)));) {
		at++;
		const char *digits = at + strspn(at, "bfsu");
		size_t number = strtoul(digits, NULL, 10);
		enum dtype dtype = dtype_named((struct span){ at, (size_t)(digits - at) + 2 });

		if (digits == at || !number)
			continue;
		types.last = dtype != DTYPE_COUNT && dtypes[dtype].class == CLASS_FLOAT
				     ? dtype
				     : DTYPE_BYTES;
		types.first = types.element ? types.first : types.last;
		types.element = number / 8;
	}
	return types;
}

static void read_declarations(struct pass *pass, struct span *rest)
{
	struct signature *signature = pass->signature;
	VEC(struct parameter) params = { 0 };
	struct span token;

	while ((token = token_take_ptx(rest)).size && !span_is(token, "{")) {
		struct parameter *last = params.count ? &params.items[params.count - 1] : NULL;

		if (span_starts(token, ".param"))
			VEC_PUSH(params, (struct parameter){ types_of(token).last, 0, NULL });
		else if (last && span_is(token, "["))
			last->struct_size = (uint16_t)strtoul(token_take_ptx(rest).data, NULL, 0);
		else if (last && span_starts(token, ".f"))
			last->scalar = types_of(token).last;
		else if (last && token.data[0] != '.' && token_is_word_char(token.data[0]))
			value_named(pass, token)->address_of =
				token.data[0] > '9' || token.data[0] == '$' ? params.count : 0;
	}
	signature->params = ARENA_NEW(pass->arena, struct parameter, params.count);
	VEC_EACH (param, params) {
		param->loaded = param->struct_size
					? ARENA_NEW(pass->arena, bool, param->struct_size)
					: NULL;
		signature->params[signature->param_count++] = *param;
	}
	VEC_RELEASE(params);
}

static bool read_statement(struct pass *pass, struct span *rest, struct statement *statement)
{
	struct span token;
	bool first = true, bracketed = false, braced = false;

	*statement = (struct statement){ 0 };
	while ((token = token_take_ptx(rest)).size && !span_is(token, ";")) {
		char mark = token.data[0];
		bool is_word = token_is_word_char(mark) || mark == '%' || mark == '.';

		if (!statement->opcode.size) {
			statement->opcode = is_word && mark != '%' ? token : statement->opcode;
		} else if (mark == ':') {
			statement->opcode.size = 0; /* it was a label */
		} else if (!is_word) {
			bracketed = mark == '[' || (bracketed && mark != ']');
			braced = mark == '{' || (braced && mark != '}');
			first &= mark != ',' || braced;
		} else if (mark >= '0' && mark <= '9') {
			statement->offset =
				bracketed ? strtoul(token.data, NULL, 0) : statement->offset;
		} else if (bracketed) {
			statement->address = value_read(pass, token);
		} else if (first && statement->result_count < MAX_OPERANDS) {
			/* Some instructions read what stands first: bar, brx, call and so on. */
			value_named(pass, token)->is_read |=
				span_starts(statement->opcode, "b") ||
				span_starts(statement->opcode, "call") ||
				span_starts(statement->opcode, "nanosleep");
			statement->results[statement->result_count++] = value_named(pass, token);
		} else if (statement->source_count < MAX_OPERANDS) {
			statement->sources[statement->source_count++] = value_read(pass, token);
		}
	}
	return token.size > 0;
}

static uint64_t slot_bit(struct pass *pass, size_t param, size_t at)
{
	size_t *count = &pass->signature->slot_count, i = 0;

	while (i < *count && (pass->slots[i].param != param || pass->slots[i].at != at))
		i++;
	if (i == MAX_SLOTS)
		return 0;
	if (i == *count)
		pass->slots[(*count)++] = (struct slot){ .param = param, .at = at };
	return (uint64_t)1 << i;
}

static void note_use(struct pass *pass, uint64_t slots, enum access access, enum dtype dtype)
{
	for (uint64_t left = slots; left; left &= left - 1) {
		struct slot *slot = &pass->slots[__builtin_ctzll(left)];

		slot->access |= access;
		slot->is_pointer |= access && !(slots & (slots - 1));
		slot->points_to = slot->points_to == DTYPE_BYTES ? dtype : slot->points_to;
	}
}

static void load_parameter(struct pass *pass, const struct statement *statement)
{
	size_t index = statement->address->address_of - 1;
	struct parameter *param = &pass->signature->params[index];
	struct types types = types_of(statement->opcode);

	for (size_t i = 0; i < statement->result_count; i++) {
		size_t at = statement->offset + i * types.element;

		VEC_PUSH(pass->loads,
			 (struct struct_load){ statement->results[i], param, at, types.element });
		assign(statement->results[i],
		       (struct value){ .slots = types.element == 8 ? slot_bit(pass, index, at) : 0,
				       .holds = types.last });
	}
}

static void access_memory(struct pass *pass, const struct statement *statement)
{
	struct span opcode = statement->opcode;
	struct types types = types_of(opcode);
	bool loads = span_starts(opcode, "ld") || span_starts(opcode, "cp.") ||
		     span_contains(opcode, "load");
	bool stores = span_starts(opcode, "st") || span_contains(opcode, "store");
	uint64_t slots = statement->address->slots;

	for (size_t i = 0; i < statement->source_count; i++) {
		note_use(pass, statement->sources[i]->slots, ACCESS_UNKNOWN, DTYPE_BYTES);
		if (types.last == DTYPE_BYTES)
			types.last = statement->sources[i]->holds;
	}
	if (span_contains(opcode, ".shared") && !span_contains(opcode, ".global"))
		slots = 0;
	note_use(pass, slots,
		 loads    ? ACCESS_READ
		 : stores ? ACCESS_WRITE
			  : ACCESS_BOTH,
		 types.last);
	for (size_t i = 0; i < statement->result_count; i++)
		assign(statement->results[i],
		       (struct value){ .loaded_from = slots, .holds = types.last });
}

static void compute(struct pass *pass, const struct statement *statement)
{
	struct span opcode = statement->opcode;
	struct types types = types_of(opcode);
	bool moves = span_starts(opcode, "mov") || span_starts(opcode, "selp");
	bool offsets = moves || span_starts(opcode, "cvta") || span_starts(opcode, "add") ||
		       span_starts(opcode, "sub") || span_starts(opcode, "mad");
	struct value result = { .holds = types.first };

	for (size_t i = 0; i < statement->source_count; i++) {
		const struct value *source = statement->sources[i];

		result.slots |= offsets ? source->slots : 0;
		if (!moves) {
			note_use(pass, source->loaded_from, ACCESS_UNKNOWN,
				 span_contains(opcode, "mma") ? DTYPE_BYTES : types.last);
			continue;
		}
		result.loaded_from |= source->loaded_from;
		result.address_of = source->address_of;
		result.holds = result.holds == DTYPE_BYTES ? source->holds : result.holds;
	}
	for (size_t i = 0; i < statement->result_count; i++) {
		result.slots |= statement->results[i]->slots;
		assign(statement->results[i], result);
	}
}

/* Once its address goes anywhere but into a load, any byte of a parameter may be read. */
static void note_escapes(struct pass *pass, const struct statement *statement)
{
	for (size_t i = 0; i <= statement->source_count; i++) {
		const struct value *value = i ? statement->sources[i - 1] : statement->address;

		if (value && value->address_of)
			pass->signature->params[value->address_of - 1].loaded = NULL;
	}
}

static void note_unreplayable(struct signature *signature, struct span opcode)
{
	if (span_contains(opcode, "bulk.tensor"))
		signature->unreplayable = "a tensor map";
	else if (span_starts(opcode, "tex.") || span_starts(opcode, "tld4.") ||
		 span_starts(opcode, "suld.") || span_starts(opcode, "sust."))
		signature->unreplayable = "a texture or surface";
}

void signature_read_ptx(struct signature *signature, struct span entry, struct arena *arena)
{
	struct pass pass = { .signature = signature, .arena = arena };
	struct statement statement;

	read_declarations(&pass, &entry);
	while (read_statement(&pass, &entry, &statement)) {
		if (!statement.opcode.size || statement.opcode.data[0] == '.')
			continue;
		if (span_starts(statement.opcode, "ld.param") && statement.address &&
		    statement.address->address_of) {
			load_parameter(&pass, &statement);
			continue;
		}
		if (!span_starts(statement.opcode, "mov"))
			note_escapes(&pass, &statement);
		note_unreplayable(signature, statement.opcode);
		if (statement.address)
			access_memory(&pass, &statement);
		else
			compute(&pass, &statement);
	}
	VEC_EACH (load, pass.loads)
		for (size_t at = load->at;
		     load->param->loaded && load->into->is_read && at < load->at + load->size &&
		     at < load->param->struct_size;
		     at++)
			load->param->loaded[at] = true;
	VEC_RELEASE(pass.loads);
	/* The source may name a pointer that the PTX never loads. */
	signature->slots =
		ARENA_NEW(arena, struct slot, signature->slot_count + signature->param_count);
	for (size_t i = 0; i < signature->slot_count; i++) {
		signature->slots[i] = pass.slots[i];
		signature->slots[i].access =
			pass.slots[i].access ? pass.slots[i].access : ACCESS_BOTH;
	}
	map_release(&pass.values);
	arena_release(&pass.scratch);
}

const struct slot *signature_slot(const struct signature *signature, size_t param, size_t at)
{
	static const struct slot unknown = { .access = ACCESS_BOTH };

	for (size_t i = 0; i < signature->slot_count; i++)
		if (signature->slots[i].param == param && signature->slots[i].at == at)
			return &signature->slots[i];
	return &unknown;
}
