#include "compare/code/narrowing.h"

#include "base/strbuf.h"
#include "ptx/products.h"
#include "ptx/scan.h"

static struct narrowing find(const struct build *const builds[SIDES], const char *base,
			     const char *head)
{
	return products_find_narrowing((struct span[]){ ptx_find_entry(builds[BASE]->ptx, base),
							ptx_find_entry(builds[HEAD]->ptx, head) });
}

void narrowing_attach(struct finding *finding, const struct builder *builder,
		      const struct kernel *const sides[SIDES], struct arena *arena)
{
	const struct build *builds[SIDES] = { builder_get(builder, sides[BASE]),
					      builder_get(builder, sides[HEAD]) };
	struct narrowing narrowing = { 0 };
	const char *entry = NULL;

	if (!builds[BASE] || !builds[HEAD] || !builds[BASE]->ptx.size || !builds[HEAD]->ptx.size)
		return;
	for (size_t i = 0; !narrowing.found && i < finding->entry_count; i++) {
		narrowing = find(builds, finding->entries[i].symbol, finding->entries[i].symbol);
		entry = finding->entries[i].name;
	}
	const struct entry *base = entry ? NULL : builder_entry(builder, sides[BASE]),
			   *head = entry ? NULL : builder_entry(builder, sides[HEAD]);

	if (base && head)
		narrowing = find(builds, base->symbol, head->symbol);
	if (!narrowing.found)
		return;
	struct strbuf where = STRBUF_INIT;

	if (narrowing.argument)
		strbuf_printf(&where, "from argument %u", narrowing.argument);
	else
		strbuf_puts(&where, "from an argument");
	if (entry)
		strbuf_printf(&where, " of %s", entry);
	finding->narrowed = strbuf_move_to(&where, arena);
	finding->message = arena_printf(
		arena, "%s; an offset %s is now computed in 32 bits, where base used 64",
		finding->message, finding->narrowed);
}
