/* statements.c - from a function's statements to steps: each finds its row, and its operands are
 * read as the row's signature says. */
#include "cpu/decode/decoder.h"

#include <stdio.h>
#include <string.h>

enum { LONGEST_LIST = 255, MOST_OPERANDS = 2 * LONGEST_LIST };

static const struct ptx_operand sink = { .kind = PTX_NAME, .name = "_" },
				zero = { .kind = PTX_INTEGER };

static bool is_wide_access(const char *mnemonic)
{
	return (strncmp(mnemonic, "ld.", 3) == 0 || strncmp(mnemonic, "st.", 3) == 0) &&
	       (strstr(mnemonic, ".v8.") ||
		(strstr(mnemonic, ".v4.") && strcmp(mnemonic + strlen(mnemonic) - 2, "64") == 0));
}

/* Some rows differ only in the shape of their operands, which becomes a further modifier. */
static struct form statement_form(struct decoder *decoder)
{
	const struct ptx_statement *statement = decoder->statement;
	const struct ptx_operand *operands = statement->operands.items;
	const char *shape = NULL;
	if (strncmp(statement->mnemonic, "mov.", 4) == 0 && statement->operands.count == 2)
		shape = operands[0].item_count > 1   ? "{unpack}"
			: operands[1].item_count > 1 ? "{pack}"
						     : NULL;
	if (strncmp(statement->mnemonic, "setp.", 5) == 0 && statement->operands.count > 1 &&
	    operands[1].paired)
		shape = "{pair}";
	if ((strncmp(statement->mnemonic, "min.", 4) == 0 ||
	     strncmp(statement->mnemonic, "max.", 4) == 0) &&
	    statement->operands.count == 4)
		shape = "{three}";
	if (is_wide_access(statement->mnemonic))
		shape = "{wide}";
	if (!shape)
		return find_form(decoder, statement->mnemonic);
	char mnemonic[256];
	snprintf(mnemonic, sizeof(mnemonic), "%.240s.%s", statement->mnemonic, shape);
	return find_form(decoder, mnemonic);
}

static enum type entry_type(struct decoder *decoder, const struct form *form, char letter,
			    uint32_t count)
{
	switch (letter) {
	case 'p':
		return TYPE_PRED;
	case 'w':
		return TYPE_U32;
	case 'i':
		return TYPE_S32;
	case 'l':
		return TYPE_U64;
	case 'f':
		return TYPE_F32;
	case '*':
	case 's':
	case 'g':
		return TYPE_NONE;
	case 'x':
		return form->type[0] + 1; /* PTX_TYPES lists each kind by size */
	case 'h':
		if ((count != 2 && count != 4) || type_bits(form->type[0]) / count < 8)
			refuse(decoder, "a register cannot be split into %u parts", count);
		return form->type[0] - count / 2;
	default:
		return form->type[letter - '0'];
	}
}

/* Reading one statement's operands. */
struct reading {
	struct step *step;
	const struct ptx_operand *next, *end;
	struct operand operands[MOST_OPERANDS];
	size_t count, addresses;
	size_t room; /* a list that is both read and written may take twice what others do */
};

static void add_operand(struct decoder *decoder, struct reading *reading, struct operand operand)
{
	if (reading->count == reading->room)
		refuse(decoder, "it has too many operands");
	reading->operands[reading->count++] = operand;
}

static void add_label(struct decoder *decoder, struct step *step, const struct ptx_operand *written,
		      bool may_be_list)
{
	uint32_t statement;
	const struct ptx_symbol *symbol =
		written->kind == PTX_NAME ? symbol_named(decoder, written->name, &statement) : NULL;
	if (symbol && symbol->kind == PTX_TARGETS && may_be_list) {
		for (uint32_t i = 0; i < symbol->targets.item_count; i++)
			add_label(decoder, step, &symbol->targets.items[i], false);
	} else if (symbol && symbol->kind == PTX_LABEL && !may_be_list) {
		ARENA_PUSH(&decoder->scratch, step->labels, statement);
	} else {
		refuse(decoder, "its target is not a label of this function");
	}
}

static void read_tensor(struct decoder *decoder, struct reading *reading,
			const struct ptx_operand *written)
{
	struct ptx_operand map = *written;
	if (!map.is_address || map.item_count != 1 || map.items[0].kind != PTX_LIST)
		refuse(decoder, "a tensor must be given as [map, {coordinates}]");
	map.item_count = 0;
	add_operand(decoder, reading, operand_place(decoder, &map, SPACE_GENERIC));
	for (uint32_t i = 0; i < map.items[0].item_count; i++)
		add_operand(decoder, reading,
			    operand_source(decoder, &map.items[0].items[i], TYPE_S32));
}

static void read_entry(struct decoder *decoder, struct reading *reading, const char *entry,
		       const struct ptx_operand *written)
{
	struct instruction *ins = &reading->step->ins;
	bool is_list = (*entry == 'D' || *entry == 'S') && written->kind == PTX_LIST;
	uint32_t count = is_list ? written->item_count : 1;
	if (!count)
		refuse(decoder, "a list is empty");
	enum type type = entry_type(decoder, &ins->form, entry[1], count);
	struct operand halves[2];
	if ((*entry == 'D' || *entry == 'S') && type == TYPE_B64 &&
	    operand_halves(decoder, written, *entry == 'D' ? ROLE_WRITE : ROLE_READ, halves)) {
		add_operand(decoder, reading, halves[0]);
		add_operand(decoder, reading, halves[1]);
	} else if (*entry == 'l') {
		add_label(decoder, reading->step, written, reading->step->ends == END_SWITCH);
	} else if (*entry == 'a') {
		add_operand(decoder, reading,
			    operand_place(decoder, written,
					  entry[1] == 's' ? SPACE_SHARED : SPACE_GENERIC));
	} else if (*entry == 't') {
		read_tensor(decoder, reading, written);
	} else if (*entry == 'm') {
		/* Only cp.async has a second address. */
		enum space space = reading->addresses ? SPACE_GLOBAL : ins->form.space;
		add_operand(decoder, reading,
			    operand_address(decoder, written, space,
					    &ins->offset[reading->addresses++]));
	} else {
		for (uint32_t i = 0; i < count; i++) {
			const struct ptx_operand *item = is_list ? &written->items[i] : written;
			add_operand(decoder, reading,
				    (*entry | 0x20) == 's'
					    ? operand_source(decoder, item, type)
					    : operand_destination(decoder, item, type));
		}
	}
}

static void add_carry(struct decoder *decoder, struct reading *reading, enum role role)
{
	if (!decoder->body->carry)
		decoder->body->carry = value_new(decoder, TYPE_PRED);
	add_operand(
		decoder, reading,
		(struct operand){ .slot = decoder->body->carry, .type = TYPE_PRED, .role = role });
}

static const char *next_entry(const char *entry)
{
	entry += strcspn(entry, " ");
	return entry + (*entry == ' ');
}

static ptrdiff_t required_operands(const char *entry)
{
	ptrdiff_t count = 0;
	for (; *entry; entry = next_entry(entry))
		count += !strchr("kKq", *entry) && entry[2] != '?';
	return count;
}

static void read_operands(struct decoder *decoder, struct step *step)
{
	const struct ptx_statement *statement = decoder->statement;
	struct reading reading;
	reading.step = step;
	reading.count = reading.addresses = 0;
	reading.room = LONGEST_LIST;
	reading.next = statement->operands.count ? statement->operands.items : &zero;
	reading.end = reading.next + statement->operands.count;
	if (reading.end > reading.next && strstr(statement->mnemonic, ".L2::cache_hint") &&
	    strncmp(statement->mnemonic, "createpolicy", 12) != 0)
		reading.end--; /* the cache policy */
	uint8_t *group = step->ins.group;
	for (const char *entry = step->ins.form.row->signature; *entry;
	     entry = next_entry(entry), group++) {
		ptrdiff_t left = reading.end - reading.next;
		size_t before = reading.count;
		if (*entry == 'k' || *entry == 'K') {
			add_carry(decoder, &reading, *entry == 'k' ? ROLE_WRITE : ROLE_READ);
		} else if (*entry == 'q' ? !left || !reading.next->paired
					 : entry[2] == '?' && left <= required_operands(entry)) {
			read_entry(decoder, &reading, entry, *entry == 's' ? &zero : &sink);
		} else if (!left || (reading.next->paired && *entry != 'q')) {
			refuse(decoder, "an operand is missing");
		} else {
			read_entry(decoder, &reading, *entry == 'U' ? "Sw" : entry, reading.next++);
			*group = (uint8_t)(reading.count - before);
		}
	}
	if (reading.next != reading.end)
		refuse(decoder, "it has too many operands");
	if (*step->ins.form.row->signature == 'U') {
		reading.room = MOST_OPERANDS;
		read_entry(decoder, &reading, "Dw", statement->operands.items);
	}
	set_operands(decoder, &step->ins, reading.operands, reading.count);
}

/* A parameter or result of a call, or of the function being decoded. */
static struct operand frame_place(const struct ptx_symbol *symbol)
{
	return (struct operand){ .slot = (uint32_t)symbol->place,
				 .size = (uint32_t)symbol->size,
				 .role = ROLE_FRAME };
}

static void read_call_list(struct decoder *decoder, struct reading *reading,
			   const struct ptx_operand *list, const struct ptx_function *callee,
			   bool are_results)
{
	for (uint32_t i = 0; list && i < list->item_count; i++) {
		const struct ptx_operand *item = &list->items[i];
		uint32_t number;
		const struct ptx_symbol *symbol =
			item->name ? symbol_named(decoder, item->name, &number) : NULL;
		enum type type = callee && !symbol && !are_results && i < callee->params.count
					 ? callee->params.items[i]->type
					 : TYPE_NONE;
		if (symbol && symbol->space == SPACE_PARAM && !symbol->is_kernel_param)
			add_operand(decoder, reading, frame_place(symbol));
		else
			add_operand(decoder, reading,
				    are_results ? operand_destination(decoder, item, type)
						: operand_source(decoder, item, type));
		reading->step->ins.group[are_results ? 1 : 2]++;
	}
}

/* call (results), function, (arguments), prototype; all but the function may be left out. */
static void read_call(struct decoder *decoder, struct step *step)
{
	const struct ptx_operand *operands = decoder->statement->operands.items;
	uint32_t count = decoder->statement->operands.count,
		 at = count && operands[0].kind == PTX_LIST, number;
	const struct ptx_symbol *target =
		at < count && operands[at].kind == PTX_NAME
			? symbol_named(decoder, operands[at].name, &number)
			: NULL;
	if (!target || (target->kind != PTX_FUNCTION && target->kind != PTX_REGISTER))
		refuse(decoder, "it names no function");
	for (uint32_t i = 0; i < decoder->module->functions.count; i++) {
		const struct ptx_function *function = decoder->module->functions.items[i];
		if (target->function ? function == target->function
				     : function->symbol->address_taken && !function->is_kernel &&
					       function->has_body)
			ARENA_PUSH(&decoder->scratch, decoder->body->callees, i);
	}
	if (target->function && (target->function->is_kernel ||
				 (!target->function->has_body && !builtin_named(target->name))))
		refuse(decoder, "the function `%.200s` is not available", target->name);
	struct reading reading;
	reading.step = step;
	reading.count = 0;
	reading.room = LONGEST_LIST;
	add_operand(decoder, &reading, operand_source(decoder, &operands[at], TYPE_U64));
	read_call_list(decoder, &reading, at ? &operands[0] : NULL, target->function, true);
	read_call_list(decoder, &reading, at + 1 < count ? &operands[at + 1] : NULL,
		       target->function, false);
	set_operands(decoder, &step->ins, reading.operands, reading.count);
}

/* A load of a kernel's parameter that cannot fault is as good as a constant. */
static bool loads_kernel_param(const struct decoder *decoder, const struct instruction *ins)
{
	const struct ptx_statement *statement = decoder->statement;
	if (ins->form.space != SPACE_PARAM || strncmp(statement->mnemonic, "ld.", 3) != 0 ||
	    !statement->operands.items[1].name || statement->operands.items[1].index)
		return false;
	uint32_t number;
	const struct ptx_symbol *symbol =
		symbol_named(decoder, statement->operands.items[1].name, &number);
	uint64_t size = (uint64_t)type_bits(ins->form.type[0]) / 8 * ins->form.vector,
		 offset = statement->operands.items[1].value;
	return symbol->is_kernel_param && range_fits(offset, size, symbol->size) &&
	       (symbol->place + offset) % size == 0;
}

static void add_guarded(struct decoder *decoder, struct step step, uint32_t guard)
{
	step.ins.guard = guard;
	step.ins.guard_negated = decoder->statement->guard_negated;
	ARENA_PUSH(&decoder->scratch, decoder->body->steps, step);
}

static struct step branch_to(struct decoder *decoder, uint32_t statement, uint32_t guard)
{
	struct step branch = helper_step(decoder, "bra", 0, 0, 0);
	branch.ins.guard = guard;
	ARENA_PUSH(&decoder->scratch, branch.labels, statement);
	return branch;
}

static void decode_statement(struct decoder *decoder, uint32_t index)
{
	const struct ptx_statement *statement = decoder->statement;
	struct step step = new_step(decoder, statement_form(decoder));
	uint32_t guard = statement->guard
				 ? operand_source(decoder,
						  &(struct ptx_operand){ .kind = PTX_NAME,
									 .name = statement->guard },
						  TYPE_PRED)
					   .slot
				 : 0;
	step.is_counted = true;
	bool repeats = step.ins.form.row->flags & ROW_REPEATS;
	if (guard && (repeats || (step.is_control && step.ends != END_BRANCH))) {
		/* Only branches split a warp, so other control instructions are branched around. */
		struct step around = branch_to(decoder, index + 1, guard);
		around.ins.guard_negated = !statement->guard_negated;
		around.is_counted = true;
		ARENA_PUSH(&decoder->scratch, decoder->body->steps, around);
		step.is_counted = false;
		guard = 0;
	}
	if (step.ends == END_CALL)
		read_call(decoder, &step);
	else
		read_operands(decoder, &step);
	step.is_pure |= loads_kernel_param(decoder, &step.ins);
	watch_accumulators(decoder, &step, guard);
	add_guarded(decoder, step, guard);
	if (repeats)
		ARENA_PUSH(&decoder->scratch, decoder->body->steps,
			   branch_to(decoder, index, step.ins.operands[0].slot));
	for (uint32_t i = 0; i < decoder->afterwards.count; i++)
		add_guarded(decoder, decoder->afterwards.items[i], guard);
	decoder->afterwards.count = 0;
}

static void add_formals(struct decoder *decoder, operand_array *places,
			struct ptx_symbol *const *symbols, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		struct operand place = frame_place(symbols[i]);
		if (symbols[i]->kind == PTX_REGISTER) {
			uint32_t number =
				value_register(decoder, symbols[i], (uint32_t)symbols[i]->place);
			struct value *value = &decoder->values.items[number];
			value->is_pinned = true;
			value->writes++;
			value->reads++;
			value->used_bits = UINT64_MAX;
			value->slot = slot_new(decoder, value->type);
			place = (struct operand){ .slot = value->slot, .type = value->type };
			ARENA_PUSH(decoder->arena, decoder->body->function->registers, place);
		}
		ARENA_PUSH(decoder->arena, *places, place);
	}
}

void decode_statements(struct decoder *decoder)
{
	static const struct ptx_statement closing_brace = { .mnemonic = "ret" };
	struct body *body = decoder->body;
	const struct ptx_function *source = body->source;
	decoder->statement = &closing_brace;
	if (!source->is_kernel) {
		add_formals(decoder, &body->function->params, source->params.items,
			    source->params.count);
		add_formals(decoder, &body->function->results, source->results.items,
			    source->results.count);
	}
	find_accumulators(decoder);
	body->step_of_statement =
		ARENA_NEW(&decoder->scratch, uint32_t, source->statements.count + 1);
	for (uint32_t i = 0; i < source->statements.count; i++) {
		decoder->statement = without_selectors(decoder, &source->statements.items[i]);
		body->step_of_statement[i] = body->steps.count;
		decode_statement(decoder, i);
	}
	decoder->statement = &closing_brace;
	body->step_of_statement[source->statements.count] = body->steps.count;
	ARENA_PUSH(&decoder->scratch, body->steps, helper_step(decoder, "ret", 0, 0, 0));
}
