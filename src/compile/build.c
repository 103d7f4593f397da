#include "compile/build.h"

#include <ctype.h>

#include "base/demangle.h"
#include "base/map.h"
#include "base/text.h"
#include "binary/cubin.h"
#include "ptx/text.h"

/* The number that stands before `words` in the line, or 0. */
static int64_t number_before(struct span line, const char *words)
{
	const char *at = memmem(line.data, line.size, words, strlen(words));

	while (at && at > line.data && isdigit((unsigned char)at[-1]))
		at--;
	return at ? strtoll(at, NULL, 10) : 0;
}

/* ptxas -v names an entry, then lists the spills of it and of each function that it calls. */
static void read_spills(struct build *build)
{
	static const char opening[] = "Compiling entry function '";
	struct span rest = span_of(build->log);
	struct map by_symbol = { 0 };
	int64_t *amount = NULL;

	VEC_EACH (entry, build->entries)
		map_keep_first(&by_symbol, span_of(entry->symbol), entry);
	for (struct span line; span_take_line(&rest, &line);) {
		const char *symbol = memmem(line.data, line.size, opening, sizeof opening - 1);

		if (symbol) {
			symbol += sizeof opening - 1;
			struct entry *entry = map_get(
				&by_symbol, (struct span){ symbol, strcspn(symbol, "'\n") });

			amount = entry ? entry->resources.amount : NULL;
			if (amount)
				amount[RESOURCE_SPILL_STORES] = amount[RESOURCE_SPILL_LOADS] = 0;
		} else if (amount) {
			amount[RESOURCE_SPILL_STORES] += number_before(line, " bytes spill stores");
			amount[RESOURCE_SPILL_LOADS] += number_before(line, " bytes spill loads");
		}
	}
	map_release(&by_symbol);
}

bool build_read_entries(struct build *build, struct arena *arena, struct error *error)
{
	if (build->cubin.size && !cubin_read(build->cubin, arena, &build->entries, error))
		return false;
	ptx_read_entries(build->ptx, arena, &build->entries);
	read_spills(build);
	return true;
}

/* A name for display, such as tinygrad's coloured ones, which no symbol or expression can be. */
static bool is_label(const char *name)
{
	for (; *name; name++)
		if (!isalnum((unsigned char)*name) && !strchr("_$<>:,&*-() ", *name))
			return true;
	return false;
}

bool kernel_is_named_by_expression(const struct kernel *kernel)
{
	return !kernel->loose && !is_label(kernel->name) &&
	       (strchr(kernel->name, '<') || strstr(kernel->name, "::"));
}

bool kernel_names_entry(const struct kernel *kernel, struct span name)
{
	return span_is(name, kernel->name) || is_label(kernel->name);
}

bool symbol_has_name(const char *symbol, struct span name)
{
	return span_equal(demangle_own_name(symbol), name);
}

const struct entry *build_entry(const struct build *build, const struct kernel *kernel)
{
	const struct entry *found = entries_find(&build->entries, span_of(kernel->name));

	for (size_t i = 0; !found && i < build->lowered.count; i++)
		if (text_equal(build->expressions.items[i], kernel->name))
			found = entries_find(&build->entries, span_of(build->lowered.items[i]));
	if (found)
		return found;
	VEC_EACH (entry, build->entries) {
		if (!entry->launchable || !(is_label(kernel->name) ||
					    symbol_has_name(entry->symbol, span_of(kernel->name))))
			continue;
		if (found)
			return NULL;
		found = entry;
	}
	return found;
}

void build_release(struct build *build)
{
	VEC_RELEASE(build->entries);
	VEC_RELEASE(build->expressions);
	VEC_RELEASE(build->lowered);
}
