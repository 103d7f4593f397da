#include "compare/code/line_edits.h"

#include "base/strbuf.h"

struct quoted {
	struct strbuf text;
	VEC(struct origin) places; /* one for each line of the text */
};

/* A blank after # tells Python's comments from the preprocessor's lines. */
static bool says_nothing(struct span line)
{
	struct span words = span_from(line, strspn(line.data, " \t\r"));

	return !words.size || span_is(words, "#") || span_starts(words, "# ") ||
	       span_starts(words, "//");
}

bool line_edits_take(struct span *rest, struct origin *place, struct span *line,
		     struct arena *arena)
{
	place->file = place->file ? place->file : "";
	for (place->line++; span_take_line(rest, line);) {
		if (!span_starts(*line, "@")) {
			*line = span_from(*line, MIN_OF(line->size, 1));
			return true;
		}
		char *name = arena_copy(arena, line->data + 1, line->size - 1);

		place->line = (unsigned)strtoul(name, &name, 10);
		place->file = name + (*name == ' ');
	}
	return false;
}

static struct quoted read_lines(struct span lines, struct arena *arena)
{
	struct quoted quoted = { .text = STRBUF_INIT };
	struct origin place = { 0 };

	for (struct span line; line_edits_take(&lines, &place, &line, arena);) {
		if (says_nothing(line))
			continue;
		strbuf_add(&quoted.text, line.data, line.size);
		strbuf_putc(&quoted.text, '\n');
		VEC_PUSH(quoted.places,
			 (struct origin){ *place.file && *place.file != '/' ? place.file : NULL,
					  place.line });
	}
	return quoted;
}

bool line_edits_apply(const struct kernel *const sides[SIDES])
{
	return sides[BASE] && sides[HEAD] && sides[BASE]->lines.size && sides[HEAD]->lines.size;
}

void line_edits_find(const struct kernel *const sides[SIDES], struct arena *arena,
		     struct source_edits *edits)
{
	struct quoted quoted[SIDES] = { read_lines(sides[BASE]->lines, arena),
					read_lines(sides[HEAD]->lines, arena) };
	struct span texts[SIDES] = { strbuf_span(&quoted[BASE].text),
				     strbuf_span(&quoted[HEAD].text) };
	size_t first = edits->count;

	if (texts[BASE].size && texts[HEAD].size && !span_equal(texts[BASE], texts[HEAD]))
		edits_find(texts, (const char *[]){ NULL, NULL }, arena, edits);
	/* People write these lines, so two that only look alike are two causes. */
	for (size_t i = first; i < edits->count; i++)
		if (edits->items[i].text[HEAD])
			edits->items[i].pattern =
				arena_printf(arena, "%s %s", edits->items[i].pattern,
					     edits->items[i].text[HEAD]);
	for (int side = 0; side < SIDES; side++) {
		for (size_t i = first; i < edits->count; i++) {
			struct source_edit *edit = &edits->items[i];
			size_t number = MIN_OF(edit->line[side], quoted[side].places.count);

			if (!number)
				continue;
			edit->line[side] = quoted[side].places.items[number - 1].line;
			edit->file =
				quoted[side].places.items[number - 1].file; /* head's, in the end */
		}
		strbuf_release(&quoted[side].text);
		VEC_RELEASE(quoted[side].places);
	}
}

struct origin line_edits_origin(const struct kernel *const sides[SIDES], struct arena *arena)
{
	struct source_edits edits = { 0 };
	struct origin origin = sides[HEAD]->origin;

	if (line_edits_apply(sides))
		line_edits_find(sides, arena, &edits);
	for (size_t i = edits.count; i--;)
		if (edits.items[i].file && edits.items[i].line[HEAD])
			origin = (struct origin){ edits.items[i].file, edits.items[i].line[HEAD] };
	VEC_RELEASE(edits);
	return origin;
}

const char *line_edits_text(const struct kernel *kernel, struct arena *arena)
{
	struct quoted quoted = read_lines(kernel->lines, arena);

	VEC_RELEASE(quoted.places);
	return strbuf_move_to(&quoted.text, arena);
}
