/* cubin.c - what machine code means.
 *
 * Neither the file nor .text is a kernel's identity: debug lines and generated names change the
 * file alone, and a __constant__ table's values lie outside .text. So a fingerprint covers
 *   - the architecture;
 *   - the entry's .text, and the sections linked to it: constant banks, shared memory, and the
 *     attributes in .nv.info.NAME (parameters, launch bounds, barriers, cluster shape);
 *   - the module's own constant and global data;
 *   - whatever their relocations reach, other functions included.
 * A symbol counts as its place and size. Only one that the driver supplies counts by its name.
 */
#include "binary/cubin.h"

#include "base/text.h"
#include "binary/elf.h"

/* Sections are hashed in the order in which they are reached, which stands in for their names. */
struct walk {
	const struct elf *elf;
	struct hasher hasher;
	size_t *queue, queued;
	size_t *rank; /* per section: its place in the queue, from 1 */
};

static bool is_text(const struct elf_section *section)
{
	return text_starts(section->name, ".text.");
}

static bool is_relocations(const struct elf_section *section)
{
	return section->header.sh_type == SHT_REL || section->header.sh_type == SHT_RELA;
}

/* From sm_100 on, a cubin repeats its code in a second form, with debug lines mixed in. */
static bool is_second_form(const struct elf_section *section)
{
	return text_starts(section->name, ".nv.merc.") ||
	       text_starts(section->name, ".nv.capmerc.");
}

/* The section that this one belongs to, or 0. */
static size_t owner_of(const struct elf *elf, const struct elf_section *section)
{
	size_t owner = section->header.sh_info;

	if (owner >= elf->section_count || is_text(section) || is_second_form(section) ||
	    section->header.sh_type == SHT_SYMTAB)
		return 0;
	return is_relocations(section) || is_text(&elf->sections[owner]) ? owner : 0;
}

static bool is_module_data(const struct elf *elf, const struct elf_section *section)
{
	return section->header.sh_flags & SHF_ALLOC && section->header.sh_size &&
	       !is_text(section) && !is_second_form(section) && !owner_of(elf, section);
}

static size_t reach(struct walk *walk, size_t section)
{
	if (!walk->rank[section]) {
		walk->queue[walk->queued++] = section;
		walk->rank[section] = walk->queued;
	}
	return walk->rank[section];
}

static void hash_symbol(struct walk *walk, size_t index)
{
	const struct elf_symbol *symbol =
		index < walk->elf->symbol_count ? &walk->elf->symbols[index] : NULL;
	size_t section = symbol ? symbol->header.st_shndx : SHN_UNDEF;
	bool placed = section != SHN_UNDEF && section < walk->elf->section_count;

	hasher_add_number(&walk->hasher, placed ? reach(walk, section) : 0);
	hasher_add_text(&walk->hasher, symbol && !placed ? symbol->name : "");
	hasher_add_number(&walk->hasher, symbol ? symbol->header.st_value : index);
	hasher_add_number(&walk->hasher, symbol ? symbol->header.st_size : 0);
}

static void hash_relocations(struct walk *walk, const struct elf_section *section)
{
	size_t size = section->header.sh_type == SHT_RELA ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);

	hasher_add_number(&walk->hasher, section->bytes.size);
	for (size_t at = 0; at + size <= section->bytes.size; at += size) {
		Elf64_Rela relocation = { 0 };

		memcpy(&relocation, section->bytes.data + at, size);
		hasher_add_number(&walk->hasher, relocation.r_offset);
		hasher_add_number(&walk->hasher, ELF64_R_TYPE(relocation.r_info));
		hasher_add_number(&walk->hasher, (uint64_t)relocation.r_addend);
		hash_symbol(walk, ELF64_R_SYM(relocation.r_info));
	}
}

static void hash_attributes(struct walk *walk, struct span rest)
{
	for (struct attribute record; attribute_take(&rest, &record);) {
		size_t symbols = record.kind == ATTRIBUTE_EXTERNS      ? record.value.size / 4
				 : record.kind == ATTRIBUTE_PARAM_BANK ? record.value.size >= 4
								       : 0;

		if (record.kind == ATTRIBUTE_API_VERSION)
			continue;
		hasher_add_number(&walk->hasher, record.kind);
		for (size_t i = 0; i < symbols; i++)
			hash_symbol(walk, attribute_word(&record, i));
		hasher_add_span(&walk->hasher, span_from(record.value, 4 * symbols));
	}
}

static void hash_section(struct walk *walk, size_t index)
{
	const struct elf *elf = walk->elf;
	const struct elf_section *section = &elf->sections[index];
	size_t owner = owner_of(elf, section);
	const char *function = is_text(section)                 ? section->name
			       : is_text(&elf->sections[owner]) ? elf->sections[owner].name
								: NULL;
	struct span role = span_of(section->name);

	if (function && text_ends(section->name, function + strlen(".text")))
		role.size -= strlen(function) - strlen(".text");
	hasher_add_span(&walk->hasher, role);
	hasher_add_number(&walk->hasher, section->header.sh_flags);
	if (is_relocations(section)) {
		hash_relocations(walk, section);
	} else if (text_starts(section->name, ".nv.info.")) {
		hash_attributes(walk, section->bytes);
	} else {
		hasher_add_number(&walk->hasher, section->header.sh_size);
		hasher_add_span(&walk->hasher, section->bytes);
	}
	for (size_t i = 1; i < elf->section_count; i++)
		if (owner_of(elf, &elf->sections[i]) == index && elf->sections[i].header.sh_size)
			reach(walk, i);
}

static void take_fingerprint(const struct elf *elf, size_t text, struct entry *entry)
{
	struct walk walk = { .elf = elf,
			     .queue = xcalloc(elf->section_count, sizeof *walk.queue),
			     .rank = xcalloc(elf->section_count, sizeof *walk.rank) };

	hasher_init(&walk.hasher);
	hasher_add_number(&walk.hasher, elf_arch(&elf->header));
	hasher_add_number(&walk.hasher, (uint64_t)entry->resources.amount[RESOURCE_REGISTERS]);
	hasher_add_number(&walk.hasher, (uint64_t)entry->resources.amount[RESOURCE_STACK]);
	reach(&walk, text);
	for (size_t i = 1; i < elf->section_count; i++)
		if (is_module_data(elf, &elf->sections[i]))
			reach(&walk, i);
	for (size_t i = 0; i < walk.queued; i++)
		hash_section(&walk, walk.queue[i]);
	entry->fingerprint = hasher_finish(&walk.hasher);
	free(walk.queue);
	free(walk.rank);
}

/* The module's own .nv.info, whose records start with the symbol that they describe. */
static void read_usage(struct span rest, size_t symbol, int64_t *amount)
{
	for (struct attribute record; attribute_take(&rest, &record);) {
		int64_t value =
			(int32_t)attribute_word(&record, 1); /* -1: recursion, so no bound */

		if (attribute_word(&record, 0) != symbol)
			continue;
		if (record.kind == ATTRIBUTE_REGISTERS)
			amount[RESOURCE_REGISTERS] = value;
		if (record.kind == ATTRIBUTE_FRAME_SIZE || record.kind == ATTRIBUTE_STACK_SIZE)
			amount[RESOURCE_STACK] = MAX_OF(amount[RESOURCE_STACK], value);
	}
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

static struct entry read_entry(const struct elf *elf, size_t symbol_index, struct arena *arena)
{
	const struct elf_symbol *symbol = &elf->symbols[symbol_index];
	size_t text = symbol->header.st_shndx;
	struct entry entry = { .symbol = arena_strdup(arena, symbol->name),
			       .launchable = elf_symbol_is_entry(symbol),
			       .has_code = true };
	int64_t *amount = entry.resources.amount;

	amount[RESOURCE_SIZE] = (int64_t)elf->sections[text].bytes.size;
	amount[RESOURCE_REGISTERS] = elf->sections[text].header.sh_info >> 24;
	amount[RESOURCE_SPILL_STORES] = amount[RESOURCE_SPILL_LOADS] = RESOURCE_UNKNOWN;
	for (size_t i = 1; i < elf->section_count; i++) {
		const struct elf_section *section = &elf->sections[i];
		bool own = owner_of(elf, section) == text;

		if (text_equal(section->name, ".nv.info"))
			read_usage(section->bytes, symbol_index, amount);
		else if (own && text_starts(section->name, ".nv.info."))
			read_params(section->bytes, arena, &entry);
		else if (own && text_starts(section->name, ".nv.shared."))
			amount[RESOURCE_SHARED] = (int64_t)(section->header.sh_size & INT64_MAX);
	}
	take_fingerprint(elf, text, &entry);
	return entry;
}

bool cubin_read(struct span image, struct arena *arena, struct entries *entries,
		struct error *error)
{
	struct arena tables = { 0 };
	struct elf elf;
	bool ok = elf_read(&elf, image, &tables, error);

	for (size_t i = 0; ok && i < elf.symbol_count; i++) {
		const Elf64_Sym *symbol = &elf.symbols[i].header;

		/* A function further in is part of the one that starts the section. */
		if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && !symbol->st_value &&
		    symbol->st_shndx < elf.section_count &&
		    is_text(&elf.sections[symbol->st_shndx]))
			VEC_PUSH(*entries, read_entry(&elf, i, arena));
	}
	arena_release(&tables);
	return ok;
}
