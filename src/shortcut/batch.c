#include "shortcut/batch.h"

#include "base/map.h"
#include "base/strbuf.h"
#include "capture/tokens.h"
#include "replay/ptx.h"

/* Of one length, so that a mangled name holds it in the same way for every member. */
#define MEMBER_PREFIX RESERVED_PREFIX "k"
#define MEMBER_FORMAT MEMBER_PREFIX "%07zu"

static size_t line_of(struct span source, const char *place)
{
	size_t line = 1;

	for (const char *at = source.data; at < place; at++)
		line += *at == '\n';
	return line;
}

static void add_member(const struct member *member, size_t index, struct strbuf *out)
{
	struct span kernel = member->layout.kernel, name = member->layout.name;
	size_t before = (size_t)(name.data - kernel.data);
	struct span after = span_from(kernel, before + name.size);

	strbuf_printf(out, "\n#line %zu\n", line_of(member->kernel->source, kernel.data));
	strbuf_add(out, kernel.data, before);
	strbuf_printf(out, MEMBER_FORMAT, index);
	strbuf_add(out, after.data, after.size);
}

/* The first typedef clashes with a declaration of the word, and the second is ambiguous if a
 * using-directive brings one. They come last, where they cannot help a member to compile. */
static void add_probe(struct premise premise, struct map asked[2], struct strbuf *out)
{
	int size = (int)premise.word.size;
	const char *word = premise.word.data;

	if (map_keep_first(&asked[premise.undeclared], premise.word, word) != word)
		return;
	strbuf_printf(out, "#ifdef %.*s\n#error\n#endif\n", size, word);
	if (premise.undeclared)
		strbuf_printf(out,
			      "typedef struct " RESERVED_PREFIX "probe %.*s;\n"
			      "typedef %.*s " RESERVED_PREFIX "use;\n",
			      size, word, size, word);
}

const struct kernel *batch_write(const struct member *members, size_t count, struct arena *arena)
{
	struct kernel *program = ARENA_NEW(arena, struct kernel, 1);
	struct strbuf text = STRBUF_INIT;
	struct map asked[2] = { 0 };

	strbuf_add(&text, members->layout.preamble.data, members->layout.preamble.size);
	/* It fails if the preamble leaves something open, as only the first member would notice. */
	strbuf_puts(&text, "\nstatic_assert(true, \"\");");
	for (size_t i = 0; i < count; i++)
		add_member(&members[i], i, &text);
	strbuf_putc(&text, '\n');
	for (size_t i = 0; i < count; i++) {
		add_probe((struct premise){ members[i].layout.name, true }, asked, &text);
		VEC_EACH (premise, members[i].premises)
			add_probe(*premise, asked, &text);
	}
	*program = (struct kernel){ .id = "batch",
				    .name = "batch",
				    .language = LANGUAGE_CUDA,
				    .arch = members->kernel->arch,
				    .options = members->kernel->options,
				    .source.size = text.size };
	program->source.data = strbuf_move_to(&text, arena);
	map_release(&asked[false]);
	map_release(&asked[true]);
	return program;
}

/* One declaration or definition at a module's top level. */
struct item {
	struct span text, name;
	bool is_entry, is_import;
};

static bool take_item(struct span *rest, struct item *item)
{
	size_t depth = 0;
	struct span token;

	*item = (struct item){ .text = *rest };
	while ((token = token_take_ptx(rest)).size) {
		char first = token.data[0];

		if (word_is_among(token, ".version .address_size .target") && !item->name.size)
			token_take_ptx(rest);
		item->is_entry |= span_is(token, ".entry");
		item->is_import |=
			span_is(token, ".func") && !depth && !item->name.size &&
			span_contains((struct span){ item->text.data,
						     (size_t)(token.data - item->text.data) },
				      ".extern");
		if (!depth && !item->name.size && token_is_word_char(first) &&
		    !(first >= '0' && first <= '9'))
			item->name = token;
		depth += first == '(' || first == '{';
		depth -= first == ')' || first == '}';
		if (!depth && item->name.size && (first == ';' || first == '}'))
			break;
	}
	item->text.size -= rest->size;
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
	struct span rest = item->text;
	bool any = false;

	for (struct span token; shared->count && (token = token_take_ptx(&rest)).size;) {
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

static struct product read_product(const struct item *item, struct arena *arena)
{
	struct product product = { .digest = ptx_digest(item->text, NULL) };
	struct entries entries = { 0 };

	ptx_read_entries(item->text, arena, &entries);
	product.self_contained = entries.count == 1;
	if (entries.count)
		product.signature = entries.items[0];
	VEC_RELEASE(entries);
	return product;
}

bool batch_read(struct span ptx, struct arena *arena, struct product *products, size_t count)
{
	struct map shared = { 0 }, used = { 0 };
	bool known = true;

	for (struct item item; known && take_item(&ptx, &item);) {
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
