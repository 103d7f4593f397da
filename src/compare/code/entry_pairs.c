/* entry_pairs.c - names come before content, so that two kernels which swapped names count as
 * changed. A lambda is the exception: its name is only its position among the others. */
#include "compare/code/entry_pairs.h"

#include "base/map.h"
#include "binary/entry_change.h"
#include "binary/symbol_name.h"

struct candidate {
	const struct entry *entry;
	const char *name; /* stable */
	struct candidate *partner, *next_alike;
};

struct pairing {
	struct candidate *sides[SIDES];
	size_t counts[SIDES];
	struct arena *arena;
};

/* Each gives the key by which a candidate pairs in one round, or an absent one. */
static struct span by_name_and_content(const struct candidate *candidate, struct arena *arena)
{
	return span_of(arena_printf(arena, "%s %s", digest_hex(&candidate->entry->fingerprint).text,
				    candidate->name));
}

static struct span by_content(const struct candidate *candidate, struct arena *arena)
{
	(void)arena;
	return digest_span(&candidate->entry->fingerprint);
}

static struct span by_lambda_content(const struct candidate *candidate, struct arena *arena)
{
	struct strbuf name = STRBUF_INIT;

	if (strstr(candidate->name, "Ul"))
		symbol_name_display(&name, candidate->name);
	bool has_lambda = strstr(name.data, "{lambda(");

	strbuf_release(&name);
	return has_lambda ? by_content(candidate, arena) : span_of(NULL);
}

static struct span by_name(const struct candidate *candidate, struct arena *arena)
{
	(void)arena;
	return span_of(candidate->name);
}

static void join(struct candidate *base, struct candidate *head)
{
	base->partner = head;
	head->partner = base;
}

static void pair_by(struct pairing *pairing,
		    struct span (*key_of)(const struct candidate *, struct arena *))
{
	struct map waiting = { 0 };

	for (size_t i = pairing->counts[BASE]; i--;) {
		struct candidate *base = &pairing->sides[BASE][i];
		struct span key = base->partner ? span_of(NULL) : key_of(base, pairing->arena);

		if (key.data) {
			base->next_alike = map_get(&waiting, key);
			*map_slot(&waiting, key) = base;
		}
	}
	for (size_t i = 0; i < pairing->counts[HEAD]; i++) {
		struct candidate *head = &pairing->sides[HEAD][i];
		struct span key = head->partner ? span_of(NULL) : key_of(head, pairing->arena);
		struct candidate *base = key.data ? map_get(&waiting, key) : NULL;

		if (base) {
			*map_slot(&waiting, key) = base->next_alike;
			join(base, head);
		}
	}
	map_release(&waiting);
}

static struct candidate *candidates_of(const struct entries *entries, struct arena *arena)
{
	struct candidate *candidates = ARENA_NEW(arena, struct candidate, entries->count);

	for (size_t i = 0; i < entries->count; i++) {
		struct strbuf name = STRBUF_INIT;

		symbol_name_stable(&name, entries->items[i].symbol);
		candidates[i] = (struct candidate){ .entry = &entries->items[i],
						    .name = strbuf_move_to(&name, arena) };
	}
	return candidates;
}

struct entry_pairs entry_pairs_changed(const struct entries *base, const struct entries *head,
				       struct arena *arena)
{
	struct pairing pairing = { { candidates_of(base, arena), candidates_of(head, arena) },
				   { base->count, head->count },
				   arena };
	struct entry_pairs changed = { 0 };

	pair_by(&pairing, by_name_and_content);
	pair_by(&pairing, by_lambda_content);
	pair_by(&pairing, by_name);
	pair_by(&pairing, by_content);
	if (base->count == 1 && head->count == 1)
		join(pairing.sides[BASE], pairing.sides[HEAD]);
	for (size_t i = 0; i < head->count; i++) {
		const struct candidate *partner = pairing.sides[HEAD][i].partner;

		if (!partner || !entry_same(partner->entry, &head->items[i]))
			*ARENA_ADD(arena, changed) =
				(struct entry_pair){ { partner ? partner->entry : NULL,
						       &head->items[i] } };
	}
	for (size_t i = 0; i < base->count; i++)
		if (!pairing.sides[BASE][i].partner)
			*ARENA_ADD(arena, changed) =
				(struct entry_pair){ { &base->items[i], NULL } };
	return changed;
}
