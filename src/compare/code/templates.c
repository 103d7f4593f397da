#include "compare/code/templates.h"

#include "base/text.h"
#include "base/tokens.h"

static bool has_instance(const struct build *build, struct span name)
{
	VEC_EACH (entry, build->entries)
		if (symbol_has_name(entry->symbol, name))
			return true;
	return false;
}

static struct span first_unseen(const struct build *build, struct span rest)
{
	bool templated = false, global = false;
	struct span previous = { 0 };

	for (struct span token; (token = token_take(&rest)).size; previous = token) {
		templated |= span_is(token, "template");
		global |= span_is(token, "__global__");
		/* Attributes such as __launch_bounds__(...) come before the name. */
		bool named = span_is(token, "(") && templated && global &&
			     !span_starts(previous, "__") && token_is_word_char(previous.data[0]);

		if (named && !has_instance(build, previous))
			return previous;
		if (named || span_is(token, ";") || span_is(token, "{"))
			templated = global = false;
	}
	return span_of(NULL);
}

static bool same_tokens(const struct kernel *base, const struct kernel *head)
{
	if (base->include_count != head->include_count ||
	    base->options.count != head->options.count)
		return false;
	for (size_t i = 0; i < head->include_count; i++)
		if (!tokens_equal(base->includes[i].text, head->includes[i].text))
			return false;
	return tokens_equal(base->source, head->source);
}

bool loose_tokens_differ(const struct kernel *const sides[SIDES])
{
	return sides[HEAD]->loose && sides[HEAD]->language == LANGUAGE_CUDA &&
	       sides[BASE]->language == LANGUAGE_CUDA && !same_tokens(sides[BASE], sides[HEAD]);
}

struct span templates_unseen(const struct build *const builds[SIDES],
			     const struct kernel *const sides[SIDES])
{
	struct span name = { 0 };

	if (!loose_tokens_differ(sides))
		return name;
	for (int side = 0; side < SIDES && !name.size; side++) {
		name = first_unseen(builds[side], sides[side]->source);
		for (size_t i = 0; !name.size && i < sides[side]->include_count; i++)
			name = first_unseen(builds[side], sides[side]->includes[i].text);
	}
	return name;
}
