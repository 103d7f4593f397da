/* rename.c - the words of two kernels must correspond one to one. Those that differ "move".
 *
 * A word that moves is no keyword, macro or name at file scope, and is never looked up in a class
 * or namespace. So it can only name something that the kernel itself declares, in the same place on
 * both sides.
 */
#include "shortcut/rename.h"

#include "base/map.h"

static const char keywords[] =
	"_* alignas alignof auto bool break case catch char char8_t char16_t char32_t co_await "
	"co_return co_yield concept const const_cast consteval constexpr constinit continue decltype "
	"default defined delete do double dynamic_cast else explicit export false float for friend goto "
	"if inline int long mutable namespace new noexcept nullptr private protected public register "
	"reinterpret_cast requires restrict return short signed sizeof static_assert static_cast "
	"switch this thread_local throw true try typedef typeof unsigned virtual void volatile "
	"wchar_t while";

/* After these a word may be a member's name, or mean something to the compiler itself. The
 * operators among them can be macros, which #ifdef may not be asked. */
static const char other_lookups[] =
	"struct union class enum template typename operator typeid asm __asm* __attribute* "
	"__declspec __builtin* __is_* __has_* and and_eq bitand bitor compl not not_eq or or_eq xor xor_eq";

/* The compiler's own macros, which take no names and bring none. */
static const char specifiers[] = "__global__ __shared__ __restrict__ __align__ __launch_bounds__";

struct proof {
	const struct outline *sides;
	struct map partners[SIDES]; /* word -> the other side's, as a struct span */
	struct map macros;          /* word -> the lexeme that defines it, or &unusable */
	struct premises *premises;
};

static const struct lexeme unusable;

/* Object-like, and a number or in parentheses, so that it cannot join with what stands beside it.
 */
static bool is_constant_macro(const struct lexemes *lexemes, size_t name)
{
	struct span word = lexeme_at(lexemes, name)->text;
	const struct lexeme *first = lexeme_at(lexemes, name + 1);
	size_t last = first->kind == LEXEME_NUMBER ? name + 1 : lexeme_closing(lexemes, name + 1);

	for (size_t i = name + 1; i < last; i++)
		if (lexemes->items[i].kind == LEXEME_DIRECTIVE_END)
			return false;
	return first->text.data != word.data + word.size && !lexeme_is(lexemes, name + 1, "{") &&
	       lexeme_at(lexemes, last + 1)->kind == LEXEME_DIRECTIVE_END;
}

/* A macro is usable if its only mention in a directive's head is one sure definition. */
static void list_macros(struct proof *proof)
{
	const struct outline *outline = &proof->sides[HEAD];
	const struct lexemes *lexemes = &outline->lexemes;
	size_t depth = 0;

	for (size_t i = 0; i < outline->start; i++) {
		if (lexemes->items[i].kind != LEXEME_DIRECTIVE)
			continue;
		struct span directive = lexemes->items[i + 1].text;

		depth += span_starts(directive, "if");
		depth -= span_is(directive, "endif");
		if (!word_is_among(directive, "define undef"))
			continue;
		void **slot = map_slot(&proof->macros, lexemes->items[i + 2].text);
		bool usable = !*slot && !depth && span_is(directive, "define") &&
			      is_constant_macro(lexemes, i + 2);

		*slot = (void *)(usable ? &lexemes->items[i + 2] : &unusable);
	}
}

static void assume(struct proof *proof, struct span word, bool undeclared)
{
	if (!word_is_among(word, specifiers))
		VEC_PUSH(*proof->premises, (struct premise){ word, undeclared });
}

/* Returns false if either word has another partner already. */
static bool link_words(struct proof *proof, const struct span *base, const struct span *head,
		       bool *is_new)
{
	size_t known = proof->partners[BASE].count;
	const struct span *of_base = map_keep_first(&proof->partners[BASE], *base, head);
	const struct span *of_head = map_keep_first(&proof->partners[HEAD], *head, base);

	*is_new = proof->partners[BASE].count > known;
	return span_equal(*of_base, *head) && span_equal(*of_head, *base);
}

/* A macro's own words stay too, or it would catch another variable than before. */
static bool keep_word(struct proof *proof, struct span word)
{
	const struct lexeme *macro = map_get(&proof->macros, word);
	bool is_new;

	if (macro == &unusable || word_is_among(word, other_lookups))
		return false;
	if (!macro) {
		assume(proof, word, false);
		return true;
	}
	for (const struct lexeme *at = macro + 1; at->kind != LEXEME_DIRECTIVE_END; at++) {
		if (at->kind != LEXEME_WORD)
			continue;
		if (map_get(&proof->macros, at->text) || word_is_among(at->text, other_lookups) ||
		    !link_words(proof, &at->text, &at->text, &is_new))
			return false;
		assume(proof, at->text, false);
	}
	return true;
}

static bool move_word(struct proof *proof, struct span word)
{
	assume(proof, word, true);
	return !map_get(&proof->macros, word) && !word_is_among(word, keywords) &&
	       !word_is_among(word, other_lookups);
}

/* No proof, but it keeps an edit such as threadIdx to blockIdx from failing a whole batch. */
static bool looks_declared(const struct lexemes *lexemes, size_t at)
{
	const struct lexeme *before = lexeme_at(lexemes, at - 1);

	return (before->kind == LEXEME_WORD || lexeme_is(lexemes, at - 1, "*") ||
		lexeme_is(lexemes, at - 1, "&") || lexeme_is(lexemes, at - 1, ",")) &&
	       !lexeme_is(lexemes, at + 1, ".");
}

/* Not a member, a function that its arguments' namespace may hold, or the x of GNU's {x: 1}. */
static bool may_move_here(const struct lexemes *lexemes, size_t at)
{
	const struct lexeme *before = lexeme_at(lexemes, at - 1);
	struct span after = lexeme_at(lexemes, at + 1)->text;
	bool follows_member_sign =
		before->kind == LEXEME_SIGN &&
		(span_contains(before->text, ".") || span_contains(before->text, "->") ||
		 span_contains(before->text, "::") || span_contains(before->text, "~"));
	bool starts_item = lexeme_is(lexemes, at - 1, "{") || lexeme_is(lexemes, at - 1, ",");

	return !lexemes->items[at].in_directive && !follows_member_sign && !span_is(after, "(") &&
	       !span_starts(after, "::") && !(starts_item && span_starts(after, ":"));
}

static bool match_words(struct proof *proof, const struct span *base, size_t at, bool is_shared)
{
	const struct lexemes *lexemes = &proof->sides[HEAD].lexemes;
	const struct span *head = &lexemes->items[at].text;
	bool is_new;

	if (!link_words(proof, base, head, &is_new))
		return false;
	if (span_equal(*base, *head))
		return !is_new || keep_word(proof, *head);
	/* A shared variable's name is a symbol, and the order of symbols may decide the layout. */
	return !is_shared && may_move_here(lexemes, at) &&
	       (!is_new || (looks_declared(lexemes, at) && move_word(proof, *base) &&
			    move_word(proof, *head)));
}

static bool match_kernels(struct proof *proof)
{
	const struct outline *base = &proof->sides[BASE], *head = &proof->sides[HEAD];
	const struct lexeme *old = &base->lexemes.items[base->start];
	bool is_shared = false;

	for (size_t at = head->start; at < head->lexemes.count; at++, old++) {
		const struct lexeme *new = &head->lexemes.items[at];

		is_shared = lexeme_is(&head->lexemes, at, "__shared__") ||
			    (is_shared && !lexeme_is(&head->lexemes, at, ";"));
		if (at == head->name)
			continue;
		if (old->kind != new->kind ||
		    (new->kind == LEXEME_WORD ? !match_words(proof, &old->text, at, is_shared)
					      : !span_equal(old->text, new->text)) ||
		    (lexeme_is(&head->lexemes, at, "[") && lexeme_is(&head->lexemes, at + 1, "[")))
			return false;
	}
	return true;
}

bool rename_is_all(const struct outline sides[SIDES], struct premises *premises)
{
	struct proof proof = { .sides = sides, .premises = premises };

	if (sides[BASE].lexemes.count != sides[HEAD].lexemes.count ||
	    sides[BASE].name != sides[HEAD].name ||
	    !span_equal(sides[BASE].layout.preamble, sides[HEAD].layout.preamble))
		return false;
	list_macros(&proof);
	bool matches = match_kernels(&proof);

	VEC_PUSH(*premises, (struct premise){ sides[BASE].layout.name, true });
	for (int side = 0; side < SIDES; side++)
		map_release(&proof.partners[side]);
	map_release(&proof.macros);
	return matches;
}
