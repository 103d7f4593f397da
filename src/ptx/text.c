#include "ptx/text.h"

#include "base/tokens.h"
#include "ptx/effects.h"

struct span ptx_target(struct span ptx)
{
	struct span token;

	do
		token = token_take_ptx(&ptx);
	while (token.size && !span_is(token, ".target"));
	return token_take_ptx(&ptx);
}

struct digest ptx_digest(struct span ptx, const char *masked)
{
	struct hasher hasher;

	hasher_init(&hasher);
	for (struct span token; (token = token_take_ptx(&ptx)).size;) {
		bool named = masked && span_starts(token, masked);

		if (named) {
			struct span suffix = { token.data + strlen(masked),
					       token.size - strlen(masked) };

			named = !suffix.size || span_starts(suffix, "_param_");
			token = named ? suffix : token;
		}
		hasher_add_number(&hasher, named);
		hasher_add_span(&hasher, token);
	}
	return hasher_finish(&hasher);
}

/* Among words such as ".param", ".u64.ptr.global" and ".align", finds the type. */
static void read_type(struct span word, struct param *param)
{
	for (size_t i = 0; !param->size && i + 2 < word.size; i++) {
		char kind = word.data[i + 1];

		if (word.data[i] != '.' || !strchr("bsuf", kind))
			continue;
		param->size = (uint32_t)strtoul(word.data + i + 2, NULL, 10) / 8;
		param->class = kind == 'f' ? PARAM_FLOAT : kind == 'b' ? PARAM_ANY : PARAM_INTEGER;
	}
}

/* Reads up to the next ',' or ')', and returns whether more parameters follow. */
static bool read_param(struct span *rest, struct param *param, struct span *name)
{
	struct span token;

	while ((token = token_take_ptx(rest)).size && !span_is(token, ",") &&
	       !span_is(token, ")")) {
		if (token.data[0] == '.') {
			read_type(token, param);
		} else if (span_is(token, "[")) {
			param->size *= (uint32_t)strtoul(token_take_ptx(rest).data, NULL, 0);
			param->class = PARAM_ANY;
		} else if (!span_is(token, "]")) {
			*name = token;
		}
	}
	return span_is(token, ",");
}

static void read_entry(struct span *rest, struct arena *arena, struct entries *entries)
{
	struct span symbol = token_take_ptx(rest), token = token_take_ptx(rest);
	VEC(struct param) params = { 0 };
	VEC(struct span) names = { 0 };

	for (bool more = span_is(token, "("); more;) {
		struct param param = { 0 };
		struct span name = { 0 };

		more = read_param(rest, &param, &name);
		if (name.size) {
			VEC_PUSH(params, param);
			VEC_PUSH(names, name);
		}
	}
	while (token.size && !span_is(token, "{") && !span_is(token, ";"))
		token = token_take_ptx(rest);
	if (span_is(token, "{")) {
		const char *name = arena_copy(arena, symbol.data, symbol.size); /* may hold a NUL */

		if (!entries_find(entries, span_of(name)))
			VEC_PUSH(*entries, (struct entry){ .symbol = name, .launchable = true });
		struct entry *entry = entries_find(entries, span_of(name));

		entry->spares_globals =
			!effects_prove(rest, names.items, params.items, params.count);
		entry->params = ARENA_COPY(arena, params.items, params.count);
		entry->param_count = params.count;
	}
	VEC_RELEASE(params);
	VEC_RELEASE(names);
}

void ptx_read_entries(struct span ptx, struct arena *arena, struct entries *entries)
{
	for (struct span token; (token = token_take_ptx(&ptx)).size;)
		if (span_is(token, ".entry"))
			read_entry(&ptx, arena, entries);
}
