#include "binary/cubin_graph.h"

#include "base/text.h"
#include "binary/symbol_name.h"

bool section_is_text(const struct elf_section *section)
{
	return text_starts(section->name, ".text.");
}

/* From sm_100 on, a cubin repeats its code in a second form, with debug lines mixed in. */
static bool is_second_form(const struct elf_section *section)
{
	return text_starts(section->name, ".nv.merc.") ||
	       text_starts(section->name, ".nv.capmerc.");
}

/* -1 if the section holds no variables. */
static int space_of(const struct elf_section *section)
{
	return text_equal(section->name, ".nv.constant3")     ? SPACE_CONSTANT
	       : text_equal(section->name, ".nv.global.init") ? SPACE_GLOBAL
	       : text_equal(section->name, ".nv.global")      ? SPACE_ZEROED
							      : -1;
}

/* 0 if it is undefined. */
static size_t section_of(const struct elf *elf, size_t symbol)
{
	size_t index = symbol < elf->symbol_count ? elf->symbols[symbol].header.st_shndx : 0;

	return index < elf->section_count ? index : 0;
}

static int relocation_order(const void *a, const void *b)
{
	const struct relocation *left = a, *right = b;

	return left->offset != right->offset
		       ? (left->offset > right->offset ? 1 : -1)
		       : (left->type > right->type) - (left->type < right->type);
}

static void index_relocations(struct cubin_graph *graph, const struct elf_section *table)
{
	Elf64_Rela row;

	for (size_t i = 0; elf_relocation_at(table, i, &row); i++) {
		*ARENA_ADD(graph->arena, graph->sections[table->header.sh_info].relocations) =
			(struct relocation){ row.r_offset, ELF64_R_TYPE(row.r_info),
					     ELF64_R_SYM(row.r_info), row.r_addend };
	}
}

/* Pairs of words. A pair that starts with 0 opens a list, and any other starts with a symbol. */
static void index_call_graph(struct cubin_graph *graph, struct span table)
{
	enum { ADDRESS_TAKEN = -2, CALLS_BY_POINTER = -3 };
	int32_t list = 0;

	for (size_t at = 0; at + 8 <= table.size; at += 8) {
		size_t symbol = span_number_at(table, at, 4), text = section_of(graph->elf, symbol);

		if (!symbol)
			list = (int32_t)span_number_at(table, at + 4, 4);
		else if (text && list == ADDRESS_TAKEN)
			ARENA_PUSH(graph->arena, graph->pointed_to, &graph->sections[text].node);
		else if (list == CALLS_BY_POINTER)
			graph->sections[text].calls_by_pointer = true;
	}
}

static void index_section(struct cubin_graph *graph, size_t index)
{
	const struct elf *elf = graph->elf;
	const struct elf_section *section = &elf->sections[index];
	size_t owner = section->header.sh_info < elf->section_count ? section->header.sh_info : 0;

	if (section_is_text(section) || is_second_form(section) || !section->header.sh_size ||
	    section->header.sh_type == SHT_SYMTAB)
		return;
	if (section->header.sh_type == SHT_REL || section->header.sh_type == SHT_RELA) {
		if (owner && elf->sections[owner].header.sh_flags & SHF_ALLOC)
			index_relocations(graph, section);
	} else if (section_is_text(&elf->sections[owner])) {
		ARENA_PUSH(graph->arena, graph->sections[owner].owned, index);
	} else if (text_equal(section->name, ".nv.callgraph")) {
		index_call_graph(graph, section->bytes);
	} else if (space_of(section) == SPACE_CONSTANT && !graph->constants) {
		graph->constants = index;
	} else if (text_equal(section->name, ".nv.constant4") && !graph->addresses) {
		graph->addresses = index;
	} else if (section->header.sh_flags & SHF_ALLOC && section->bytes.size &&
		   space_of(section) <= SPACE_CONSTANT) {
		ARENA_PUSH(graph->arena, graph->shared_by_all, &graph->sections[index].node);
	}
}

static const char *stable_name(const char *symbol, struct arena *arena)
{
	struct strbuf name = STRBUF_INIT;

	symbol_name_stable(&name, symbol);
	return strbuf_move_to(&name, arena);
}

static bool is_variable(const struct elf *elf, size_t symbol)
{
	const Elf64_Sym *header = &elf->symbols[symbol].header;

	return header->st_size && ELF64_ST_TYPE(header->st_info) != STT_SECTION &&
	       space_of(&elf->sections[section_of(elf, symbol)]) >= 0;
}

static void index_variables(struct cubin_graph *graph, struct arena *lasting)
{
	const struct elf *elf = graph->elf;
	struct cubin_variables *variables = graph->variables;
	size_t count = 0;

	for (size_t i = 0; i < elf->symbol_count; i++)
		count += is_variable(elf, i);
	variables->items = ARENA_NEW(lasting, struct cubin_variable, count);
	for (size_t i = 0; i < elf->symbol_count; i++) {
		if (!is_variable(elf, i))
			continue;
		const Elf64_Sym *header = &elf->symbols[i].header;
		const char *name = stable_name(elf->symbols[i].name, lasting);
		struct cubin_variable *variable = &variables->items[variables->count++];

		*variable = (struct cubin_variable){
			.name = name,
			.made_up = text_starts(name, "$str") || text_starts(name, "__unnamed_"),
			.exported = ELF64_ST_BIND(header->st_info) != STB_LOCAL,
			.space = space_of(&elf->sections[header->st_shndx]),
			.offset = header->st_value,
			.size = header->st_size,
			.namesake = map_get(&variables->by_name, span_of(name)),
		};
		map_put_tagged(lasting, &variables->by_name, 0, span_of(name), variable);
		graph->symbols[i].variable = variable;
		if (header->st_shndx == graph->constants)
			ARENA_PUSH(graph->arena, graph->in_bank, &graph->symbols[i]);
	}
}

static int offset_order(const void *a, const void *b)
{
	uint64_t left = (*(struct graph_node *const *)a)->variable->offset;
	uint64_t right = (*(struct graph_node *const *)b)->variable->offset;

	return (left > right) - (left < right);
}

static bool are_zeros(struct span bytes, uint64_t start, uint64_t end)
{
	for (uint64_t at = start; at < end; at++)
		if (bytes.data[at])
			return false;
	return true;
}

static bool is_bank_named(const struct cubin_graph *graph)
{
	struct span bank = graph->elf->sections[graph->constants].bytes;
	uint64_t end = 0;

	VEC_EACH (node, graph->in_bank) {
		const struct cubin_variable *variable = (*node)->variable;

		if (variable->offset < end ||
		    !span_slice(bank, variable->offset, variable->size).data ||
		    !are_zeros(bank, end, variable->offset))
			return false;
		end = variable->offset + variable->size;
	}
	return end && are_zeros(bank, end, bank.size);
}

void graph_init(struct cubin_graph *graph, const struct elf *elf, struct arena *arena,
		struct arena *lasting)
{
	*graph = (struct cubin_graph){
		.elf = elf,
		.arena = arena,
		.arch = elf_arch(&elf->header),
		.sections = ARENA_NEW(arena, struct graph_section, elf->section_count),
		.symbols = ARENA_NEW(arena, struct graph_node, elf->symbol_count),
		.variables = ARENA_NEW(lasting, struct cubin_variables, 1),
	};
	for (size_t i = 1; i < elf->section_count; i++)
		index_section(graph, i);
	for (size_t i = 1; i < elf->section_count; i++)
		VEC_SORT(graph->sections[i].relocations, relocation_order);
	index_variables(graph, lasting);
	VEC_SORT(graph->in_bank, offset_order);
	graph->bank_is_named = is_bank_named(graph);
}

void reader_add_edge(struct node_reader *reader, struct graph_node *target)
{
	ARENA_PUSH(reader->graph->arena, reader->node->edges, target);
}

/* An assert names its file by the path that the compiler was given. Returns the last part of the
 * symbol's value if that is such a path, or NULL. */
static const char *asserting_file(const struct cubin_graph *graph, size_t symbol)
{
	static const char *const endings[] = { ".cu", ".cuh", ".h",   ".hpp", ".hxx",
					       ".cc", ".cpp", ".cxx", ".inl" };
	const struct cubin_variable *variable = graph->symbols[symbol].variable;

	if (!variable || !variable->made_up)
		return NULL;
	struct span text = span_slice(graph->elf->sections[section_of(graph->elf, symbol)].bytes,
				      variable->offset, variable->size);

	if (!text.data || strnlen(text.data, text.size) != text.size - 1 ||
	    strpbrk(text.data, *text.data == '/' ? "%\n" : "%\n "))
		return NULL;
	for (size_t i = 0; i < COUNT_OF(endings); i++)
		if (text_ends(text.data, endings[i]))
			return strrchr(text.data, '/') ? strrchr(text.data, '/') + 1 : text.data;
	return NULL;
}

static void add_target(struct node_reader *reader, size_t symbol)
{
	struct cubin_graph *graph = reader->graph;
	size_t section = section_of(graph->elf, symbol);
	const Elf64_Sym *header = &graph->elf->symbols[symbol].header;
	const char *file = reader->asserts ? asserting_file(graph, symbol) : NULL;
	bool is_whole =
		section &&
		(section_is_text(&graph->elf->sections[section]) ||
		 (!graph->symbols[symbol].variable && graph->elf->sections[section].bytes.size));

	hasher_add_text(&reader->hasher, file ? file : "");
	hasher_add_number(&reader->hasher, is_whole ? header->st_value : 0);
	if (!file)
		reader_add_edge(reader, is_whole ? &graph->sections[section].node
						 : &graph->symbols[symbol]);
}

void reader_add_relocations(struct node_reader *reader, size_t section, uint64_t offset,
			    uint64_t size)
{
	const struct graph_section *facts = &reader->graph->sections[section];
	size_t first = 0;

	for (size_t end = facts->relocations.count; first < end;) {
		size_t middle = (first + end) / 2;

		if (facts->relocations.items[middle].offset < offset)
			first = middle + 1;
		else
			end = middle;
	}
	for (size_t i = first; i < facts->relocations.count; i++) {
		const struct relocation *relocation = &facts->relocations.items[i];

		if (relocation->offset - offset >= size)
			break;
		hasher_add_number(&reader->hasher, relocation->offset - offset);
		hasher_add_number(&reader->hasher, relocation->type);
		hasher_add_number(&reader->hasher, (uint64_t)relocation->addend);
		if (relocation->symbol < reader->graph->elf->symbol_count)
			add_target(reader, relocation->symbol);
	}
	hasher_add_number(&reader->hasher, UINT64_MAX);
}

void reader_add_bytes(struct node_reader *reader, size_t section, uint64_t offset, uint64_t size)
{
	struct span all = reader->graph->elf->sections[section].bytes;
	struct span rest = span_from(all, MIN_OF(offset, all.size));

	hasher_add_number(&reader->hasher, size);
	hasher_add_span(&reader->hasher, span_slice(rest, 0, MIN_OF(size, rest.size)));
	reader_add_relocations(reader, section, offset, size);
}

void reader_add_symbol(struct node_reader *reader, size_t index)
{
	const struct elf *elf = reader->graph->elf;
	const struct elf_symbol *symbol = &elf->symbols[index];
	const struct cubin_variable *variable = reader->node->variable;

	hasher_add_number(&reader->hasher, variable ? variable->space : UINT64_MAX);
	hasher_add_number(&reader->hasher, symbol->header.st_other); /* managed memory, for one */
	if (variable) {
		reader_add_bytes(reader, symbol->header.st_shndx, variable->offset, variable->size);
		return;
	}
	if (!section_of(elf, index))
		reader->node->extern_name = stable_name(symbol->name, reader->graph->arena);
	hasher_add_text(&reader->hasher,
			reader->node->extern_name ? reader->node->extern_name : "");
	hasher_add_number(&reader->hasher, symbol->header.st_value);
	hasher_add_number(&reader->hasher, symbol->header.st_size);
}
