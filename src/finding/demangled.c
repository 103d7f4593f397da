#include "finding/demangled.h"

#include <ctype.h>

#include "base/text.h"
#include "binary/symbol_name.h"

static bool is_in_symbol(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

/* Accepts NULL. */
static const char *demangled_text(const char *text, struct arena *arena)
{
	struct strbuf out = STRBUF_INIT;

	if (!text || !strstr(text, "_Z"))
		return text;
	for (size_t size; *text; text += size) {
		for (size = 1; is_in_symbol(*text) && is_in_symbol(text[size]);)
			size++;
		if (text_starts(text, "_Z"))
			symbol_name_short(&out, arena_copy(arena, text, size));
		else
			strbuf_add(&out, text, size);
	}
	return strbuf_move_to(&out, arena);
}

static void demangle_name_of(struct finding *finding, struct arena *arena)
{
	const char *name = demangled_text(finding->name, arena);
	struct strbuf signature = STRBUF_INIT;

	if (text_equal(name, finding->name))
		return;
	symbol_name_display(&signature, finding->name);
	finding->symbol = finding->name;
	finding->name = name;
	finding->signature = strbuf_move_to(&signature, arena);
	finding->template_name = name_of_template(name, arena);
}

static void demangle_graph(const struct launch_graph *graph, struct arena *arena)
{
	struct graph_node *nodes = (struct graph_node *)graph->nodes;

	for (size_t i = 0; i < graph->count; i++)
		nodes[i].name = demangled_text(nodes[i].name, arena);
}

void outcome_demangle(struct outcome *outcome)
{
	struct arena *arena = &outcome->arena;

	VEC_EACH (finding, outcome->findings) {
		if ((finding->base || finding->head) &&
		    !text_equal(finding->name, finding->schedule))
			demangle_name_of(finding, arena);
		/* Two symbols that a `source` finding tells apart may be spelt alike. */
		if (finding->kind != FINDING_SOURCE)
			finding->message = demangled_text(finding->message, arena);
		finding->fusions = demangled_text(finding->fusions, arena);
		for (int side = 0; finding->html_detail && side < 2; side++)
			demangle_graph(&finding->html_detail->graphs[side], arena);
	}
}
