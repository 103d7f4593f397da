/* cubin_function.c - a function as a node of the graph.
 *
 * Once a cubin is linked, no relocation says where its code reads data. Bank 3 holds the
 * __constant__ variables, and bank 4 the addresses of the others and of the driver's functions, so
 * each operand in those banks is looked up, and its address taken out of a copy of the code.
 */
#include "base/text.h"
#include "binary/cubin_graph.h"
#include "binary/sass_range.h"

enum { BANK_SIZE = 1 << 16, SLOT_SIZE = 8 };

struct function_reader {
	struct node_reader *reader;
	struct function_facts *facts;
	struct sass code;
	char *copy; /* of the code, made when the first address is taken out */
	struct range_finder ranges;
	bool needs_constants, needs_addresses; /* the whole bank, as it lies */
};

static void set_field(struct function_reader *function, size_t at, struct bit_field field,
		      uint64_t value)
{
	struct span text = function->code.text;
	uint64_t word;

	if (!function->copy)
		function->copy = memcpy(xreallocarray(NULL, text.size, 1), text.data, text.size);
	memcpy(&word, function->copy + at, sizeof word);
	word = with_bits(word, field, value);
	memcpy(function->copy + at, &word, sizeof word);
}

/* Rewrites the code as if what it reads lay at the start of the bank. The address is in the operand
 * or in an immediate that went into the index. */
static bool take_out_address(struct function_reader *function, size_t at,
			     const struct constant_operand *operand, struct range index,
			     uint32_t address)
{
	if (!address)
		return true;
	if (operand->certain && operand->offset >= address && address % operand->scale == 0)
		set_field(function, at, operand->field,
			  (operand->offset - address) / operand->scale);
	else if (operand->certain && index.addend.field.count && index.addend.value >= address)
		set_field(function, index.addend_offset, index.addend.field,
			  (uint64_t)index.addend.value - address);
	else
		return false;
	return true;
}

static void widen_window(struct function_reader *function, int64_t start, int64_t end, bool pinned)
{
	struct constant_window *window = &function->facts->window;

	window->start = window->end ? MIN_OF(window->start, start) : start;
	window->end = MAX_OF(window->end, end);
	window->pinned |= pinned;
}

/* The first variable of bank 3 that ends past the offset, as an index. */
static size_t variable_after(const struct cubin_graph *graph, int64_t offset)
{
	size_t first = 0;

	for (size_t end = graph->in_bank.count; first < end;) {
		size_t middle = (first + end) / 2;
		const struct cubin_variable *variable = graph->in_bank.items[middle]->variable;

		if ((int64_t)(variable->offset + variable->size) <= offset)
			first = middle + 1;
		else
			end = middle;
	}
	return first;
}

static void add_constant(struct function_reader *function, size_t at,
			 const struct constant_operand *operand, struct range index)
{
	struct node_reader *reader = function->reader;
	const struct graph_nodes *bank = &reader->graph->in_bank;
	int64_t start = index.least + operand->offset, end = start + index.extent + operand->size;
	bool in_bank = start >= 0 && end <= BANK_SIZE;
	size_t next = variable_after(reader->graph, start);
	const struct cubin_variable *first =
		next < bank->count ? bank->items[next]->variable : NULL;

	if (!first || (int64_t)first->offset > start) {
		widen_window(function, in_bank ? start : 0, in_bank ? end : BANK_SIZE, true);
		return;
	}
	bool taken_out = take_out_address(function, at, operand, index, first->offset);
	bool is_one = end <= (int64_t)(first->offset + first->size);

	/* An index that is not bounded may lead anywhere: the compiler folds the -4 of b[i - 4]
	 * into the address, which then lies in the variable before b. */
	if (index.extent && !is_one)
		widen_window(function, in_bank ? (int64_t)first->offset : 0,
			     in_bank ? end : BANK_SIZE, !taken_out);
	hasher_add_number(&reader->hasher, at);
	do { /* one wide load may take in several small variables */
		hasher_add_number(&reader->hasher, start - bank->items[next]->variable->offset);
		reader_add_edge(reader, bank->items[next++]);
	} while (!index.extent && next < bank->count &&
		 (int64_t)bank->items[next]->variable->offset < end);
}

static void add_slot(struct function_reader *function, size_t at,
		     const struct constant_operand *operand, struct range index)
{
	struct node_reader *reader = function->reader;
	int64_t start = index.least + operand->offset, slot = start - start % SLOT_SIZE;

	if (index.extent || start < 0 || start >= BANK_SIZE) {
		function->needs_addresses = true;
		return;
	}
	take_out_address(function, at, operand, index, slot);
	hasher_add_number(&reader->hasher, at);
	hasher_add_number(&reader->hasher, start - slot);
	reader_add_bytes(reader, reader->graph->addresses, slot,
			 MAX_OF(SLOT_SIZE, start - slot + operand->size));
}

static void add_operand(struct function_reader *function, size_t at,
			const struct constant_operand *operand)
{
	const struct cubin_graph *graph = function->reader->graph;
	/* Until a cubin is linked, relocations name every use of bank 3. */
	bool has_constants = graph->constants && graph->elf->header.e_type != ET_REL;

	if (operand->any_bank) {
		function->needs_constants = function->needs_addresses = true;
	} else if (operand->bank == ADDRESS_BANK && graph->addresses) {
		add_slot(function, at, operand, range_find(&function->ranges, at, operand->index));
	} else if (operand->bank == CONSTANT_BANK && has_constants) {
		if (graph->bank_is_named)
			add_constant(function, at, operand,
				     range_find(&function->ranges, at, operand->index));
		else
			function->needs_constants = true;
	} else if (!operand->bank && has_constants) {
		widen_window(function, 0, BANK_SIZE, true); /* it makes a pointer into the bank */
		function->needs_constants |= !graph->bank_is_named;
	}
}

static void add_code(struct function_reader *function)
{
	const struct sass *code = &function->code;
	const struct survey *survey = sass_survey(function->reader->graph->surveys, code);
	struct instruction instruction;

	if (!code->family)
		function->needs_constants = function->needs_addresses = true;
	VEC_EACH (at, survey->data_uses)
		if (sass_decode(code, *at, &instruction))
			add_operand(function, *at, &instruction.constant);
	struct digest digest = function->copy
				       ? digest_of((struct span){ function->copy, code->text.size })
				       : survey->digest;

	hasher_add_digest(&function->reader->hasher, &digest);
	function->facts->instructions = hash_span(digest_span(&digest));
	function->facts->survey = survey;
}

static bool names_assert(const struct elf *elf, const struct attribute *externs)
{
	for (size_t i = 0; i < externs->value.size / sizeof(uint32_t); i++)
		if (attribute_word(externs, i) < elf->symbol_count &&
		    text_equal(elf->symbols[attribute_word(externs, i)].name, "__assertfail"))
			return true;
	return false;
}

/* Symbols are left out: the code's own references name the externs. */
static void add_attributes(struct function_reader *function, struct span rest)
{
	struct node_reader *reader = function->reader;
	uint64_t *hash = &function->facts->attributes;

	for (struct attribute record; attribute_take(&rest, &record);) {
		if (record.kind == ATTRIBUTE_EXTERNS)
			reader->asserts |= names_assert(reader->graph->elf, &record);
		if (record.kind == ATTRIBUTE_EXTERNS || record.kind == ATTRIBUTE_API_VERSION)
			continue;
		if (record.kind == ATTRIBUTE_JUMP_TARGETS)
			function->ranges.jump_targets = record.value;
		if (record.kind == ATTRIBUTE_PARAM_BANK && record.value.size >= sizeof(uint32_t))
			record.value = span_from(record.value, sizeof(uint32_t));
		hasher_add_number(&reader->hasher, record.kind);
		hasher_add_span(&reader->hasher, record.value);
		*hash = hash_mix(hash_mix(*hash, record.kind), hash_span(record.value));
	}
}

static void add_owned(struct function_reader *function, const char *owner, size_t index)
{
	struct node_reader *reader = function->reader;
	const struct elf_section *section = &reader->graph->elf->sections[index];
	struct span role = span_of(section->name);

	if (text_ends(section->name, owner))
		role.size -= strlen(owner);
	hasher_add_span(&reader->hasher, role);
	hasher_add_number(&reader->hasher, section->header.sh_flags);
	if (text_starts(section->name, ".nv.info."))
		add_attributes(function, section->bytes);
	else
		reader_add_bytes(reader, index, 0, section->header.sh_size);
}

void reader_add_function(struct node_reader *reader, size_t text)
{
	struct cubin_graph *graph = reader->graph;
	const struct elf_section *section = &graph->elf->sections[text];
	struct function_reader function = {
		.reader = reader,
		.facts = ARENA_NEW(graph->arena, struct function_facts, 1),
		.code = sass_of(graph->arch, section->bytes),
		.ranges = { .code = &function.code },
	};

	reader->node->function = function.facts;
	hasher_add_number(&reader->hasher, section->header.sh_flags);
	VEC_EACH (owned, graph->sections[text].owned)
		add_owned(&function, section->name + strlen(".text"), *owned);
	add_code(&function);
	reader_add_relocations(reader, text, 0, UINT64_MAX);
	if (function.needs_constants && graph->constants)
		reader_add_edge(reader, &graph->sections[graph->constants].node);
	for (size_t i = 0; function.needs_constants && i < graph->in_bank.count; i++) {
		hasher_add_number(&reader->hasher, graph->in_bank.items[i]->variable->offset);
		reader_add_edge(reader, graph->in_bank.items[i]);
	}
	if (function.needs_addresses && graph->addresses)
		reader_add_bytes(reader, graph->addresses, 0,
				 graph->elf->sections[graph->addresses].bytes.size);
	if (graph->sections[text].calls_by_pointer)
		VEC_EACH (callee, graph->pointed_to)
			reader_add_edge(reader, *callee);
	range_finder_release(&function.ranges);
	free(function.copy);
}
