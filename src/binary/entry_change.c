#include "binary/entry_change.h"

#include <inttypes.h>

#include "base/text.h"
#include "binary/symbol_name.h"
#include "binary/variables.h"

enum { MOST_CLASSES_NAMED = 4 };

bool entry_same(const struct entry *base, const struct entry *head)
{
	if (digest_equal(&base->fingerprint, &head->fingerprint))
		return true;
	return base->code && head->code &&
	       digest_equal(&base->code->nameless, &head->code->nameless) &&
	       !variables_find_exchanged(base->code, head->code) &&
	       !variables_find_in_window(base->code, head->code);
}

bool entry_uses_fp64(const struct entry *entry)
{
	return entry->code && entry->code->counts[CLASS_FP64];
}

static void add_resource_changes(const struct entry *base, const struct entry *head,
				 struct strbuf *out)
{
#define RESOURCE_WORDS(id, key, words, unit) { words, unit },
	static const char *const names[RESOURCE_COUNT][2] = { RESOURCES(RESOURCE_WORDS) };
	size_t start = out->size;

	for (int i = 0; i < RESOURCE_COUNT; i++) {
		int64_t before = base->resources.amount[i], after = head->resources.amount[i];

		if (before != after && before != RESOURCE_UNKNOWN && after != RESOURCE_UNKNOWN)
			strbuf_printf(out, "%s%s %" PRId64 " -> %" PRId64 "%s",
				      out->size > start ? ", " : "", names[i][0], before, after,
				      names[i][1]);
	}
	if (out->size == start)
		strbuf_printf(out, "still %" PRId64 " registers and %" PRId64 " B",
			      head->resources.amount[RESOURCE_REGISTERS],
			      head->resources.amount[RESOURCE_SIZE]);
}

static int64_t growth(const struct code_summary *base, const struct code_summary *head, int class)
{
	return llabs((int64_t)head->counts[class] - base->counts[class]);
}

/* The classes whose counts changed most. */
static bool add_class_changes(const struct code_summary *base, const struct code_summary *head,
			      struct strbuf *out)
{
#define INSTRUCTION_CLASS_WORDS(id, words) words,
	static const char *const names[CLASS_COUNT] = { INSTRUCTION_CLASSES(
		INSTRUCTION_CLASS_WORDS) };
	bool is_named[CLASS_COUNT] = { false };
	int named = 0;

	for (; named < MOST_CLASSES_NAMED; named++) {
		int most = -1;

		for (int class = 0; class < CLASS_COUNT; class ++)
			if (!is_named[class] &&
			    growth(base, head, class) > (most < 0 ? 0 : growth(base, head, most)))
				most = class;
		if (most < 0)
			break;
		is_named[most] = true;
		strbuf_printf(out, "%s%s %" PRIu32 " -> %" PRIu32,
			      named ? ", " : "instructions: ", names[most], base->counts[most],
			      head->counts[most]);
	}
	return named;
}

static void add_variable(struct strbuf *out, const char *before,
			 const struct cubin_variable *variable, const char *after)
{
	strbuf_printf(out, "%s'", before);
	symbol_name_display(out, variable->name);
	strbuf_printf(out, "'%s", after);
}

static bool add_data_change(const struct code_summary *base, const struct code_summary *head,
			    struct strbuf *out)
{
	const struct cubin_variable *found;

	if ((found = variables_find_exchanged(base, head)) && window_holds(head->window, found))
		add_variable(out, "a computed address now starts at ", found, "");
	else if (found)
		add_variable(out, "it uses ", found, " in place of another variable");
	else if ((found = variables_find_edited(base, head)) && found->made_up)
		strbuf_puts(out, "a string differs");
	else if (found)
		add_variable(out, "the value of ", found, " differs");
	else if ((found = variables_find_in_window(base, head)))
		add_variable(out, "a computed address may lead to ", found,
			     ", which changed or moved");
	return found;
}

void entry_change_explain(const struct code_summary *base, const struct code_summary *head,
			  struct strbuf *out)
{
	if (base->instructions == head->instructions) {
		strbuf_puts(out, "the instructions are the same, but ");
		if (!add_data_change(base, head, out))
			strbuf_puts(out, base->attributes != head->attributes
						 ? "launch bounds or other attributes differ"
						 : "the memory or data that they use differ");
	} else if (!add_class_changes(base, head, out) && !add_data_change(base, head, out)) {
		strbuf_puts(
			out,
			base->dataflow == head->dataflow && base->attributes == head->attributes
				? "only registers were renamed"
				: "as many instructions of each class, with other operands or order");
	}
}

void entry_change_describe(const struct entry *base, const struct entry *head, struct strbuf *out)
{
	add_resource_changes(base, head, out);
	if (base->code && head->code) {
		strbuf_puts(out, "; ");
		entry_change_explain(base->code, head->code, out);
	}
}
