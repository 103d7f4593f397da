#include "compare/code/changed_lines.h"

#include "base/diff.h"
#include "base/text.h"
#include "base/words.h"
#include "compare/code/line_edits.h"

static struct changed_lines split(struct span text, const char *file, struct arena *arena)
{
	struct changed_lines lines = { 0 };

	for (struct span line; span_take_line(&text, &line);)
		ARENA_PUSH(arena, lines,
			   (struct changed_line){ file, (unsigned)lines.count + 1, line });
	return lines;
}

static struct changed_lines unquote(struct span quoted, struct arena *arena)
{
	struct changed_lines lines = { 0 };
	struct origin place = { 0 };

	for (struct span line; line_edits_take(&quoted, &place, &line, arena);)
		ARENA_PUSH(arena, lines,
			   (struct changed_line){ place.file + (*place.file == '/'), place.line,
						  line });
	return lines;
}

static void add_changes(struct changed_lines *changes, const struct changed_lines sides[SIDES],
			enum word_likeness likeness, struct arena *arena)
{
	struct diff_side diffed[SIDES];
	struct words words = { 0 };

	for (int side = 0; side < SIDES; side++) {
		size_t count = sides[side].count;
		uint64_t *keys = ARENA_NEW(arena, uint64_t, count);

		for (size_t i = 0; i < count; i++) {
			words_split(sides[side].items[i].text, &words);
			keys[i] = words_key(&words, likeness);
		}
		diffed[side] = (struct diff_side){ keys, count, ARENA_NEW(arena, bool, count) };
	}
	diff_mark(diffed[BASE], diffed[HEAD]);
	for (size_t i = 0; i < sides[HEAD].count; i++)
		if (diffed[HEAD].changed[i])
			ARENA_PUSH(arena, *changes, sides[HEAD].items[i]);
	VEC_RELEASE(words);
}

static struct span header_text(const struct kernel *kernel, const char *name)
{
	for (size_t i = 0; i < kernel->include_count; i++)
		if (text_equal(kernel->includes[i].name, name))
			return kernel->includes[i].text;
	return span_of("");
}

struct changed_lines changed_lines_of(const struct kernel *const sides[SIDES], struct arena *arena)
{
	struct changed_lines changes = { 0 }, lines[SIDES];
	bool quoted = line_edits_apply(sides);

	for (int side = 0; side < SIDES; side++)
		lines[side] = quoted ? unquote(sides[side]->lines, arena)
				     : split(sides[side]->source, NULL, arena);
	/* One new instruction renumbers the registers of all that follow. */
	add_changes(&changes, lines,
		    !quoted && sides[HEAD]->language == LANGUAGE_PTX ? WORDS_BY_STEM
								     : WORDS_EXACTLY,
		    arena);
	for (size_t i = 0; i < sides[HEAD]->include_count; i++) {
		const struct include *header = &sides[HEAD]->includes[i];
		struct span before = header_text(sides[BASE], header->name);

		if (!span_equal(before, header->text))
			add_changes(&changes,
				    (struct changed_lines[]){
					    split(before, header->name, arena),
					    split(header->text, header->name, arena) },
				    WORDS_EXACTLY, arena);
	}
	return changes;
}
