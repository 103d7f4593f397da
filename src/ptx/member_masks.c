#include "ptx/member_masks.h"

#include "base/arena.h"
#include "base/hash.h"
#include "base/map.h"
#include "ptx/lexer.h"
#include "ptx/scan.h"

static bool takes_mask(struct span mnemonic)
{
	return span_starts(mnemonic, "shfl.") || span_starts(mnemonic, "vote.") ||
	       span_starts(mnemonic, "match.") || span_starts(mnemonic, "redux.") ||
	       span_starts(mnemonic, "bar.warp.");
}

/* Moves to the statement's end. Returns its last operand if that is a number, or a register that
 * was given one; otherwise 0. */
static uint32_t last_operand(struct lexer *lexer, const struct map *constants)
{
	struct lexer last = *lexer;
	bool is_negative = false;

	for (; lexer->kind != TOKEN_END && !lexer_is(lexer, ";"); lexer_next(lexer)) {
		is_negative = lexer_is(&last, "-");
		last = *lexer;
	}
	if (last.kind == TOKEN_INTEGER)
		return (uint32_t)(is_negative ? -last.value : last.value);
	const uint32_t *known = map_get(constants, lexer_token(&last));

	return known ? *known : 0;
}

uint64_t ptx_member_masks(struct span ptx, const char *entry)
{
	struct span text = ptx_find_entry(ptx, entry);
	struct arena arena = { 0 };
	struct map constants = { 0 };
	uint64_t hash = 0;

	if (!text.size)
		return 0;
	struct lexer lexer = lexer_start(text, NULL);

	for (size_t depth = 0; lexer.kind != TOKEN_END; lexer_next(&lexer)) {
		depth += lexer_is(&lexer, "{");
		if (lexer_is(&lexer, "}") && !--depth)
			break;
		if (takes_mask(lexer_token(&lexer))) {
			hash = hash_mix(hash + 1, last_operand(&lexer, &constants));
		} else if (span_starts(lexer_token(&lexer), "mov.")) {
			lexer_next(&lexer);
			struct span name = lexer_token(&lexer);
			uint32_t value = last_operand(&lexer, &constants);

			map_put_tagged(&arena, &constants, 0, name, ARENA_COPY(&arena, &value, 1));
		}
	}
	arena_release(&arena);
	return hash;
}
