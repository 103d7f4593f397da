#include "shortcut/batch.h"

#include "base/map.h"
#include "base/strbuf.h"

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
	strbuf_printf(out, MEMBER_PREFIX "%07zu", index);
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

static struct strbuf start_program(const struct member *member)
{
	struct strbuf text = STRBUF_INIT;

	strbuf_add(&text, member->layout.preamble.data, member->layout.preamble.size);
	/* It fails if the preamble leaves something open, as only the first member would notice. */
	strbuf_puts(&text, "\nstatic_assert(true, \"\");");
	return text;
}

static const struct kernel *finish_program(const struct member *member, struct strbuf *text,
					   struct arena *arena)
{
	struct kernel *program = ARENA_NEW(arena, struct kernel, 1);

	*program = (struct kernel){ .id = "batch",
				    .name = "batch",
				    .language = LANGUAGE_CUDA,
				    .arch = member->kernel->arch,
				    .options = member->kernel->options,
				    .source.size = text->size };
	program->source.data = strbuf_move_to(text, arena);
	return program;
}

const struct kernel *batch_write(const struct member *members, size_t count, struct arena *arena)
{
	struct strbuf text = start_program(members);
	struct map asked[2] = { 0 };

	for (size_t i = 0; i < count; i++)
		add_member(&members[i], i, &text);
	strbuf_putc(&text, '\n');
	for (size_t i = 0; i < count; i++) {
		add_probe((struct premise){ members[i].layout.name, true }, asked, &text);
		VEC_EACH (premise, members[i].premises)
			add_probe(*premise, asked, &text);
	}
	map_release(&asked[false]);
	map_release(&asked[true]);
	return finish_program(members, &text, arena);
}

const struct kernel *batch_write_witness(const struct member *member,
					 const struct wrappers *wrappers, struct arena *arena)
{
	struct strbuf text = start_program(member);

	strbuf_puts(&text, "\n__global__ void " RESERVED_PREFIX "witness(void **out) {");
	VEC_EACH (name, *wrappers)
		strbuf_printf(&text, " *out++ = (void *)&%.*s;", (int)name->size, name->data);
	strbuf_puts(&text, " }\n");
	return finish_program(member, &text, arena);
}
