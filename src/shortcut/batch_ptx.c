#include "shortcut/batch_ptx.h"

#include "base/map.h"
#include "ptx/lexer.h"
#include "ptx/text.h"
#include "shortcut/batch.h"

/* One declaration or definition at a module's top level. */
struct item {
	struct span text, name;
	bool is_entry, is_import;
};

static bool take_item(struct lexer *lexer, struct item *item)
{
	size_t depth = 0;
	bool external = false, ended = false;

	*item = (struct item){ .text = lexer_rest(lexer) };
	for (; !ended && lexer_skip_debug(lexer); lexer_next(lexer)) {
		char first = *lexer->text;

		item->is_entry |= lexer_is(lexer, ".entry");
		external |= lexer_is(lexer, ".extern");
		item->is_import |= external && lexer_is(lexer, ".func");
		if (!depth && !item->name.size && lexer->kind == TOKEN_WORD)
			item->name = lexer_token(lexer);
		if (lexer_is(lexer, ".target"))
			lexer_next(lexer);
		depth += first == '(' || first == '{';
		depth -= first == ')' || first == '}';
		ended = !depth && item->name.size && (first == ';' || first == '}');
	}
	item->text.size -= lexer_rest(lexer).size;
	return item->name.size;
}

/* The compiler adds these only to a module that uses them. */
static bool is_on_demand(const struct item *item)
{
	return !item->is_entry &&
	       (item->is_import || word_is_among(item->name, "__cudart_* __internal_* $str*"));
}

/* Whether it refers to any of the `shared` items, whose names are then added to `used`. */
static bool mark_uses(const struct item *item, struct map *shared, struct map *used)
{
	struct lexer lexer = lexer_start(item->text, NULL);
	bool any = false;

	for (; shared->count && lexer_skip_debug(&lexer); lexer_next(&lexer)) {
		struct span token = lexer_token(&lexer);

		if (span_equal(token, item->name) || !map_get(shared, token))
			continue;
		map_keep_first(used, token, shared);
		any = true;
	}
	return any;
}

static size_t member_index(const struct item *item)
{
	const char *at =
		memmem(item->name.data, item->name.size, MEMBER_PREFIX, strlen(MEMBER_PREFIX));

	return at && item->is_entry ? strtoul(at + strlen(MEMBER_PREFIX), NULL, 10) : SIZE_MAX;
}

static struct member_ptx read_product(const struct item *item, struct arena *arena)
{
	struct member_ptx product = { .digest = ptx_digest(item->text, NULL) };
	struct entries entries = { 0 };

	ptx_read_entries(item->text, arena, &entries);
	product.self_contained = entries.count == 1;
	if (entries.count)
		product.signature = entries.items[0];
	VEC_RELEASE(entries);
	return product;
}

bool batch_ptx_read(struct span ptx, struct arena *arena, struct member_ptx *products, size_t count)
{
	struct map shared = { 0 }, used = { 0 };
	struct lexer lexer = lexer_start(ptx, NULL);
	bool known = true;

	for (struct item item; known && take_item(&lexer, &item);) {
		bool refers = mark_uses(&item, &shared, &used);
		size_t index = member_index(&item);

		known = index < count || is_on_demand(&item);
		if (index >= count)
			map_keep_first(&shared, item.name, &shared);
		else if (!refers)
			products[index] = read_product(&item, arena);
	}
	known = known && used.count == shared.count;
	map_release(&shared);
	map_release(&used);
	return known;
}
