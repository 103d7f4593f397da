#include "compare/builds/remainder.h"

#include "base/match.h"
#include "base/text.h"
#include "binary/summary.h"
#include "binary/symbol_name.h"

enum { MOST_NAMED = 3 };

/* The variables of one name and architecture. */
struct namesakes {
	const char *name;
	bool is_on[SIDES], reached[SIDES], has_new_value;
};

struct census {
	struct arena arena;
	struct map names, values;
	VEC(struct namesakes *) all;
};

static void count_variable(struct census *census, const struct code_module *module,
			   const struct cubin_variable *variable, enum side side)
{
	struct span key =
		span_of(arena_printf(&census->arena, "%s %s", module->arch, variable->name));
	struct span value = span_of(arena_printf(&census->arena, "%s %s", key.data,
						 digest_hex(&variable->digest).text));
	void **slot = map_slot(&census->names, key);

	if (!*slot)
		VEC_PUSH(census->all, *slot = ARENA_NEW(&census->arena, struct namesakes, 1));
	struct namesakes *namesakes = *slot;

	namesakes->name = variable->name;
	namesakes->is_on[side] = true;
	namesakes->reached[side] |= variable->reached;
	if (side == BASE)
		map_keep_first(&census->values, value, variable);
	else
		namesakes->has_new_value |= !map_get(&census->values, value);
}

static void count_variables(struct census *census, const struct device_code *code, enum side side)
{
	VEC_EACH (copy, code->modules) {
		const struct cubin_variables *variables = copy->module->entries.variables;

		for (size_t i = 0; variables && i < variables->count; i++)
			if (!variables->items[i].made_up)
				count_variable(census, copy->module, &variables->items[i], side);
	}
}

void variables_compare(const struct device_code *const sides[SIDES], const struct strings *ignore,
		       struct outcome *outcome)
{
	struct census census = { 0 };
	struct map reported = { 0 };

	for (int side = 0; side < SIDES && sides[BASE] && sides[HEAD]; side++)
		count_variables(&census, sides[side], side);
	VEC_EACH (item, census.all) {
		const struct namesakes *variable = *item;
		struct strbuf name = STRBUF_INIT;

		if (!variable->is_on[BASE] || !variable->has_new_value ||
		    (variable->reached[BASE] && variable->reached[HEAD]) ||
		    map_keep_first(&reported, span_of(variable->name), variable) != variable)
			continue;
		symbol_name_display(&name, variable->name);
		if (!patterns_match(ignore, name.data))
			outcome_add(
				outcome, FINDING_CODE, name.data,
				"the value of this variable differs; no kernel names it, but the "
				"host may pass its address to one");
		strbuf_release(&name);
	}
	VEC_RELEASE(census.all);
	map_release(&reported);
	map_release(&census.names);
	map_release(&census.values);
	arena_release(&census.arena);
}

/* By tag, which is a side. */
struct opaque_sets {
	struct arena arena;
	struct map digests, unmatched, reported;
	struct strings same, differing;
};

static bool is_matched(const struct opaque_sets *sets, const struct opaque_code *item,
		       enum side side)
{
	return map_get_tagged(&sets->digests, !side, digest_span(&item->digest));
}

/* Whether the key is met for the first time. */
static bool is_first(struct opaque_sets *sets, struct span key)
{
	bool known = map_get(&sets->reported, key);

	map_put_tagged(&sets->arena, &sets->reported, 0, key, sets);
	return !known;
}

static void report_opaque(struct opaque_sets *sets, const struct opaque_code *item, enum side side,
			  bool kernels_changed, struct outcome *outcome)
{
	const char *words = arena_printf(&sets->arena, "%s in %s", item->what, item->file);
	bool is_replaced = map_get_tagged(&sets->unmatched, !side, span_of(item->what));

	if (is_matched(sets, item, side)) {
		if (side == HEAD && is_first(sets, span_of(item->what)))
			ARENA_PUSH(&sets->arena, sets->same, item->what);
		return;
	}
	if ((side == BASE && is_replaced) || !is_first(sets, digest_span(&item->digest)) ||
	    !is_first(sets, span_of(words)))
		return;
	if (kernels_changed)
		ARENA_PUSH(&sets->arena, sets->differing, words);
	else if (is_replaced)
		outcome_add(outcome, FINDING_CODE, item->file,
			    "it holds %s, which differs, and can be compared only by its bytes",
			    item->what)
			->uncompared = true;
	else
		outcome_add(outcome, side ? FINDING_ADDED : FINDING_REMOVED, item->file,
			    "it holds %s that is on %s only", item->what, side ? "head" : "base");
}

static void add_note(struct outcome *outcome, bool warning, const char *words,
		     const struct strings *names)
{
	struct strbuf list = STRBUF_INIT;

	for (size_t i = 0; i < MIN_OF(names->count, MOST_NAMED); i++) {
		strbuf_separate(&list, ", ");
		strbuf_puts(&list, names->items[i]);
	}
	if (names->count > MOST_NAMED)
		strbuf_printf(&list, " and %zu more", names->count - MOST_NAMED);
	if (names->count)
		outcome_note(outcome, warning, "%s: %s.", words, list.data);
	strbuf_release(&list);
}

void opaque_compare(const struct device_code *const sides[SIDES], const struct strings *ignore,
		    bool kernels_changed, struct outcome *outcome)
{
	const struct device_code none = { 0 };
	const struct device_code *code[SIDES] = { sides[BASE] ? sides[BASE] : &none,
						  sides[HEAD] ? sides[HEAD] : &none };
	struct opaque_sets sets = { 0 };

	for (int side = 0; side < SIDES; side++)
		VEC_EACH (item, code[side]->opaque)
			map_put_tagged(&sets.arena, &sets.digests, side, digest_span(&item->digest),
				       item);
	for (int side = 0; side < SIDES; side++)
		VEC_EACH (item, code[side]->opaque)
			if (!is_matched(&sets, item, side))
				map_put_tagged(&sets.arena, &sets.unmatched, side,
					       span_of(item->what), item);
	for (int side = HEAD; side >= BASE; side--) {
		VEC_EACH (item, code[side]->opaque)
			if (!patterns_match(ignore, item->file))
				report_opaque(&sets, item, side, kernels_changed, outcome);
			else
				outcome->ignored.kernels += is_first(&sets, span_of(item->file));
	}
	add_note(outcome, false, "Compared only by bytes, and the same", &sets.same);
	add_note(outcome, true, "Compared only by bytes, and different too", &sets.differing);
	outcome->has_unread |= sets.differing.count > 0;
	arena_release(&sets.arena);
}
