/* cubin.c - what machine code means.
 *
 * Neither the file nor .text is a kernel's identity: debug lines and generated names change the
 * file alone, a table's values lie outside .text, and its address changes with its neighbours. So a
 * fingerprint covers the architecture, and all that the entry reaches in the cubin's graph: its
 * code and attributes, the functions that it calls, and the variables that they use. Nodes count in
 * the order in which they are reached. Only variables and undefined symbols count by name as well.
 */
#include "binary/cubin.h"

#include "base/text.h"
#include "binary/cubin_graph.h"

struct usage {
	int64_t registers, stack;
};

struct module {
	struct cubin_graph graph;
	struct arena *lasting;
	struct usage *usage; /* by symbol */
	struct graph_nodes reached;
	size_t walks;
};

static size_t reach(struct module *module, struct graph_node *node)
{
	if (node->walk != module->walks) {
		node->walk = module->walks;
		node->rank = module->reached.count;
		VEC_PUSH(module->reached, node);
	}
	return node->rank;
}

/* Hashes all that `start` reaches, and leaves the list of it in the module. */
static void walk(struct module *module, struct graph_node *start, struct hasher *hasher)
{
	module->walks++;
	module->reached.count = 0;
	reach(module, start);
	if (!start->variable)
		VEC_EACH (node, module->graph.shared_by_all)
			reach(module, *node);
	for (size_t i = 0; i < module->reached.count; i++) {
		struct graph_node *node = module->reached.items[i];

		graph_read_node(&module->graph, node);
		hasher_add_digest(hasher, &node->digest);
		hasher_add_number(hasher, node->edges.count);
		VEC_EACH (edge, node->edges)
			hasher_add_number(hasher, reach(module, *edge));
	}
}

/* Adds the names of what the last walk reached, but for that of its start. */
static void add_names(struct module *module, struct hasher *hasher, struct strings *externs)
{
	for (size_t i = 1; i < module->reached.count; i++) {
		const struct graph_node *node = module->reached.items[i];

		if (node->variable && !node->variable->made_up)
			hasher_add_text(hasher, node->variable->name);
		if (node->extern_name)
			ARENA_PUSH(module->lasting, *externs,
				   arena_strdup(module->lasting, node->extern_name));
	}
}

static void read_variable(struct module *module, struct graph_node *node)
{
	struct hasher hasher;

	hasher_init(&hasher);
	walk(module, node, &hasher);
	add_names(module, &hasher, &node->variable->externs);
	node->variable->digest = hasher_finish(&hasher);
}

static void add_facts(struct code_summary *summary, const struct function_facts *facts)
{
	struct constant_window *window = &summary->window;

	summary->instructions = hash_mix(summary->instructions, facts->instructions);
	summary->dataflow = hash_mix(summary->dataflow, facts->survey->dataflow);
	summary->attributes = hash_mix(summary->attributes, facts->attributes);
	for (int i = 0; i < CLASS_COUNT; i++)
		summary->counts[i] += facts->survey->counts[i];
	if (facts->window.end)
		*window = (struct constant_window){ window->end ? MIN_OF(window->start,
									 facts->window.start)
								: facts->window.start,
						    MAX_OF(window->end, facts->window.end),
						    window->pinned || facts->window.pinned };
}

static void add_window(const struct module *module, struct constant_window window,
		       struct hasher *hasher)
{
	for (size_t i = 0; window.end && i < module->graph.in_bank.count; i++) {
		const struct cubin_variable *variable = module->graph.in_bank.items[i]->variable;

		if (!window_holds(window, variable))
			continue;
		hasher_add_text(hasher, variable->name);
		hasher_add_number(hasher, variable->offset);
		hasher_add_digest(hasher, &variable->digest);
	}
}

static struct code_summary *take_fingerprint(struct module *module, size_t text,
					     struct entry *entry)
{
	struct code_summary *summary = ARENA_NEW(module->lasting, struct code_summary, 1);
	struct hasher hasher;

	hasher_init(&hasher);
	hasher_add_number(&hasher, module->graph.arch);
	hasher_add_number(&hasher, (uint64_t)entry->resources.amount[RESOURCE_REGISTERS]);
	hasher_add_number(&hasher, (uint64_t)entry->resources.amount[RESOURCE_STACK]);
	walk(module, &module->graph.sections[text].node, &hasher);
	summary->nameless = hasher_finish(&hasher);
	summary->module = module->graph.variables;
	VEC_EACH (node, module->reached) {
		if ((*node)->function)
			add_facts(summary, (*node)->function);
		if ((*node)->variable) {
			(*node)->variable->reached |= entry->launchable;
			ARENA_PUSH(module->lasting, summary->variables, (*node)->variable);
		}
	}
	hasher_init(&hasher);
	hasher_add_digest(&hasher, &summary->nameless);
	add_names(module, &hasher, &summary->externs);
	add_window(module, summary->window, &hasher);
	entry->fingerprint = hasher_finish(&hasher);
	return summary;
}

/* The module's own .nv.info, whose records start with the symbol that they describe. */
static void read_usage(struct module *module, struct span rest)
{
	for (struct attribute record; attribute_take(&rest, &record);) {
		if (attribute_word(&record, 0) >= module->graph.elf->symbol_count)
			continue;
		struct usage *usage = &module->usage[attribute_word(&record, 0)];
		int64_t value =
			(int32_t)attribute_word(&record, 1); /* -1: recursion, so no bound */

		if (record.kind == ATTRIBUTE_REGISTERS)
			usage->registers = value;
		if (record.kind == ATTRIBUTE_FRAME_SIZE || record.kind == ATTRIBUTE_STACK_SIZE)
			usage->stack = MAX_OF(usage->stack, value);
	}
}

/* Newer assemblers list the instructions that spill or refill. Without that list, it is only known
 * that a function with no stack spills nothing. */
static void read_spills(const struct sass *code, struct span rest, int64_t *amount)
{
	enum { SPILL = 1, FIRST_VERSION_WITH_LIST = 129 };
	bool is_known = !amount[RESOURCE_STACK];
	struct instruction instruction;

	amount[RESOURCE_SPILL_STORES] = amount[RESOURCE_SPILL_LOADS] = 0;
	for (struct attribute record; attribute_take(&rest, &record);) {
		if (record.kind == ATTRIBUTE_API_VERSION)
			is_known |= code->arch >= 70 && code->family &&
				    attribute_word(&record, 0) >= FIRST_VERSION_WITH_LIST;
		for (size_t i = 0;
		     record.kind == ATTRIBUTE_ANNOTATIONS && attribute_word(&record, i) == SPILL &&
		     sass_decode(code, attribute_word(&record, i + 1), &instruction);
		     i += 2) {
			amount[instruction.stores ? RESOURCE_SPILL_STORES : RESOURCE_SPILL_LOADS] +=
				instruction.access_size;
			is_known = true;
		}
	}
	if (!is_known)
		amount[RESOURCE_SPILL_STORES] = amount[RESOURCE_SPILL_LOADS] = RESOURCE_UNKNOWN;
}

static void read_params(struct span attributes, struct arena *arena, struct entry *entry)
{
	struct span rest = attributes;
	struct attribute record;
	struct attribute_param param;

	entry->param_count = 0;
	while (attribute_take(&rest, &record))
		entry->param_count += attribute_as_param(&record, &param);
	entry->params = ARENA_NEW(arena, struct param, entry->param_count);
	while (attribute_take(&attributes, &record))
		if (attribute_as_param(&record, &param) && param.ordinal < entry->param_count)
			entry->params[param.ordinal] =
				(struct param){ param.size, PARAM_ANY, ACCESS_BOTH };
}

static uint32_t read_block_limit(struct span rest)
{
	for (struct attribute record; attribute_take(&rest, &record);)
		if (record.kind == ATTRIBUTE_MOST_THREADS ||
		    record.kind == ATTRIBUTE_REQUIRED_THREADS)
			return attribute_word(&record, 0) * attribute_word(&record, 1) *
			       attribute_word(&record, 2);
	return 0;
}

static struct entry read_entry(struct module *module, size_t symbol_index)
{
	const struct elf *elf = module->graph.elf;
	const struct elf_symbol *symbol = &elf->symbols[symbol_index];
	const struct usage *usage = &module->usage[symbol_index];
	size_t text = symbol->header.st_shndx;
	struct sass code = sass_of(module->graph.arch, elf->sections[text].bytes);
	struct entry entry = { .symbol = arena_strdup(module->lasting, symbol->name),
			       .launchable = elf_symbol_is_entry(symbol),
			       .has_code = true };
	int64_t *amount = entry.resources.amount;
	uint32_t block_limit = 0;

	amount[RESOURCE_SIZE] = (int64_t)code.text.size;
	amount[RESOURCE_REGISTERS] =
		usage->registers ? usage->registers : elf->sections[text].header.sh_info >> 24;
	amount[RESOURCE_STACK] = usage->stack;
	amount[RESOURCE_SPILL_STORES] = amount[RESOURCE_SPILL_LOADS] = RESOURCE_UNKNOWN;
	VEC_EACH (owned, module->graph.sections[text].owned) {
		const struct elf_section *section = &elf->sections[*owned];

		if (text_starts(section->name, ".nv.info.")) {
			read_params(section->bytes, module->lasting, &entry);
			read_spills(&code, section->bytes, amount);
			block_limit = read_block_limit(section->bytes);
		} else if (text_starts(section->name, ".nv.shared.")) {
			amount[RESOURCE_SHARED] = (int64_t)(section->header.sh_size & INT64_MAX);
		}
	}
	struct code_summary *summary = take_fingerprint(module, text, &entry);

	summary->arch = code.arch;
	summary->block_limit = block_limit;
	summary->exported = ELF64_ST_BIND(symbol->header.st_info) != STB_LOCAL;
	entry.code = summary;
	return entry;
}

static void read_module(struct module *module, struct entries *entries)
{
	const struct elf *elf = module->graph.elf;

	module->usage = ARENA_NEW(module->graph.arena, struct usage, elf->symbol_count);
	for (size_t i = 1; i < elf->section_count; i++)
		if (text_equal(elf->sections[i].name, ".nv.info"))
			read_usage(module, elf->sections[i].bytes);
	for (size_t i = 0; i < elf->symbol_count; i++)
		if (module->graph.symbols[i].variable)
			read_variable(module, &module->graph.symbols[i]);
	entries->variables = module->graph.variables;
	for (size_t i = 0; i < elf->symbol_count; i++) {
		const Elf64_Sym *symbol = &elf->symbols[i].header;

		/* A function further in is part of the one that starts the section. */
		if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && !symbol->st_value &&
		    symbol->st_shndx && symbol->st_shndx < elf->section_count &&
		    section_is_text(&elf->sections[symbol->st_shndx]))
			VEC_PUSH(*entries, read_entry(module, i));
	}
}

bool cubin_read_sharing(struct span image, struct arena *arena, struct surveys *surveys,
			struct entries *entries, struct error *error)
{
	struct arena tables = { 0 };
	struct surveys own = { 0 };
	struct module module = { .lasting = arena };
	struct elf elf;
	bool ok = elf_read(&elf, image, &tables, error);

	if (ok) {
		graph_init(&module.graph, &elf, &tables, arena);
		module.graph.surveys = surveys ? surveys : &own;
		read_module(&module, entries);
	}
	VEC_RELEASE(module.reached);
	arena_release(&own.arena);
	arena_release(&tables);
	return ok;
}

bool cubin_read(struct span image, struct arena *arena, struct entries *entries,
		struct error *error)
{
	return cubin_read_sharing(image, arena, NULL, entries, error);
}
