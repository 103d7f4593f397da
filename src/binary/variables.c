#include "binary/variables.h"

#include <stdlib.h>

#include "base/map.h"
#include "base/text.h"
#include "binary/elf.h"

/* NULL unless the symbol is a variable of the module. */
static const char *section_of_variable(const struct elf *elf, const struct elf_symbol *symbol)
{
	size_t index = symbol->header.st_shndx;
	const char *name = index < elf->section_count ? elf->sections[index].name : "";
	bool holds_variables = text_starts(name, ".nv.global") || text_equal(name, ".nv.constant3");

	return holds_variables && symbol->header.st_size ? name : NULL;
}

/* The compiler wraps a static variable, or one of an unnamed namespace, in scopes with made-up
 * names that can change with any edit. */
static struct span stable_name(const char *symbol)
{
	const char *rest = text_starts(symbol, "_ZN") ? symbol + strlen("_ZN") : symbol;

	for (;;) {
		char *scope;
		unsigned long size = strtoul(rest, &scope, 10);

		if (!size || size > strlen(scope) ||
		    !(text_starts(scope, "_INTERNAL") || text_starts(scope, "_GLOBAL__N")))
			return span_of(rest);
		rest = scope + size;
	}
}

const char *variables_find_moved(struct span base_cubin, struct span head_cubin,
				 struct arena *arena)
{
	struct arena tables = { 0 };
	struct map on_base = { 0 };
	struct elf base, head;
	struct error error; /* whoever built them has reported damage */
	const char *moved = NULL;
	bool ok = elf_read(&base, base_cubin, &tables, &error) &&
		  elf_read(&head, head_cubin, &tables, &error);

	for (size_t i = 0; ok && i < base.symbol_count; i++)
		if (section_of_variable(&base, &base.symbols[i]))
			map_keep_first(&on_base, stable_name(base.symbols[i].name),
				       &base.symbols[i]);
	for (size_t i = 0; ok && !moved && i < head.symbol_count; i++) {
		const struct elf_symbol *after = &head.symbols[i];
		const char *section = section_of_variable(&head, after);
		void **slot = section ? map_slot(&on_base, stable_name(after->name)) : NULL;
		const struct elf_symbol *before = slot ? *slot : NULL;

		if (!before)
			continue;
		*slot = NULL; /* a static variable and an unnamed namespace's may share a name */
		if (before->header.st_value != after->header.st_value ||
		    before->header.st_size != after->header.st_size ||
		    !text_equal(section_of_variable(&base, before), section))
			moved = arena_strdup(arena, after->name);
	}
	map_release(&on_base);
	arena_release(&tables);
	return moved;
}
