#include "ptx/text.h"

#include "base/map.h"
#include "ptx/effects.h"
#include "ptx/lexer.h"
#include "ptx/scan.h"

struct digest ptx_digest(struct span ptx, const char *masked)
{
	struct hasher hasher;

	hasher_init(&hasher);
	for (struct lexer lexer = lexer_start(ptx, NULL); lexer_skip_debug(&lexer);
	     lexer_next(&lexer)) {
		struct span token = lexer_token(&lexer);
		bool named = masked && span_starts(token, masked);

		if (named) {
			struct span suffix = span_from(token, strlen(masked));

			named = !suffix.size || span_starts(suffix, "_param_");
			token = named ? suffix : token;
		}
		hasher_add_number(&hasher, named);
		hasher_add_span(&hasher, token);
	}
	return hasher_finish(&hasher);
}

void ptx_read_entries(struct span ptx, struct arena *arena, struct entries *entries)
{
	struct arena index = { 0 };
	struct map places = { 0 }; /* by symbol, since the entries may move */

	for (size_t i = 0; i < entries->count; i++)
		map_put_tagged(&index, &places, 0, span_of(entries->items[i].symbol),
			       ARENA_COPY(&index, &i, 1));
	for (struct span name; (name = ptx_next_entry(&ptx)).size;) {
		struct arena scratch = { 0 };
		struct signature signature;

		if (effects_read(&ptx, &scratch, &signature)) {
			const size_t *place = map_get(&places, name);

			if (!place) {
				place = ARENA_COPY(&index, &entries->count, 1);
				map_put_tagged(&index, &places, 0, name, (void *)place);
				VEC_PUSH(*entries,
					 (struct entry){
						 .symbol = arena_copy(arena, name.data, name.size),
						 .launchable = true });
			}
			struct entry *entry = &entries->items[*place];

			entry->spares_globals = !signature.writes_globals;
			entry->param_count = signature.param_count;
			entry->params = ARENA_NEW(arena, struct param, entry->param_count);
			for (size_t i = 0; i < entry->param_count; i++)
				entry->params[i] = signature.params[i].proven;
		}
		arena_release(&scratch);
	}
	arena_release(&index);
}
