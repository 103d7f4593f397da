#include "compare/code/edits.h"

#include <ctype.h>

#include "base/diff.h"
#include "base/map.h"
#include "base/text.h"
#include "base/words.h"
#include "capture/capture.h"
#include "compare/code/edit_topic.h"

enum {
	MOST_EDITS = 12,
	MOST_FOUND = 48,  /* of which those are kept that matter most */
	MOST_LINES = 200, /* of the changed lines on a side, those that are looked into */
	PAIRING_REACH = 8,
	SHOWN_WIDTH = 84,
	LEAD_IN = 28,
	SUMMARY_WIDTH = 28,
	PATTERN_LIMIT = 200,
};
#define NO_LINE SIZE_MAX

struct text {
	VEC(struct span) lines;
	uint64_t *keys;
	bool *changed;
	size_t *anchors;      /* for each line, how many unchanged ones come before it */
	VEC(size_t) rewrites; /* the changed lines that did not merely move */
	size_t first_moved, moved_barrier;
	const char *name;
	struct words words; /* of the line in hand */
};

struct search {
	struct text sides[SIDES];
	struct arena *arena, scratch;
	struct source_edits *edits;
	struct map touched; /* the stems of the names on rewritten lines */
};

static void load_line(struct text *text, size_t line)
{
	words_split(line == NO_LINE ? span_of("") : text->lines.items[line], &text->words);
}

static bool has_barrier(struct text *text, size_t line)
{
	load_line(text, line);
	return line_has_barrier(&text->words);
}

/* For comparing only: the kernel's name no longer points into the line. */
static void load_masked_line(struct text *text, size_t line)
{
	load_line(text, line);
	VEC_EACH (word, text->words)
		if (word->class == WORD_NAME && span_is(word->text, text->name))
			word->text = span_of("kernel");
}

static void read_text(struct text *text, struct span source, struct arena *arena)
{
	for (struct span line; span_take_line(&source, &line);)
		VEC_PUSH(text->lines, line);
	text->keys = ARENA_NEW(arena, uint64_t, text->lines.count);
	text->changed = ARENA_NEW(arena, bool, text->lines.count);
	text->anchors = ARENA_NEW(arena, size_t, text->lines.count);
	text->first_moved = text->moved_barrier = NO_LINE;
	for (size_t i = 0; i < text->lines.count; i++) {
		load_masked_line(text, i);
		text->keys[i] = words_key(&text->words, WORDS_BY_STEM);
	}
}

static struct span key_span(const uint64_t *key)
{
	return (struct span){ (const char *)key, sizeof *key };
}

/* A changed line has only moved if the other side has as many changed lines like it. */
static void list_rewrites(struct text *text, const struct text *other, struct arena *arena)
{
	uint64_t blank = words_key(&(struct words){ 0 }, WORDS_BY_STEM);
	struct map spares = { 0 };
	size_t unchanged = 0;

	for (size_t i = 0; i < other->lines.count; i++)
		if (other->changed[i])
			++*(size_t *)map_keep_first(&spares, key_span(&other->keys[i]),
						    ARENA_NEW(arena, size_t, 1));
	for (size_t i = 0; i < text->lines.count; i++) {
		size_t *spare = map_get(&spares, key_span(&text->keys[i]));

		text->anchors[i] = unchanged;
		unchanged += !text->changed[i];
		if (!text->changed[i] || text->keys[i] == blank)
			continue;
		if (spare && *spare) {
			--*spare;
			text->first_moved = MIN_OF(text->first_moved, i);
			if (text->moved_barrier == NO_LINE && has_barrier(text, i))
				text->moved_barrier = i;
		} else if (text->rewrites.count < MOST_LINES ||
			   (text->rewrites.count < 2 * (size_t)MOST_LINES &&
			    has_barrier(text, i))) {
			VEC_PUSH(text->rewrites, i);
		}
	}
	map_release(&spares);
}

/* The line without its indent, from a little before `focus` if it is long. */
static const char *shown_part(struct span line, const char *focus, struct arena *arena)
{
	while (line.size && isspace((unsigned char)line.data[0]))
		line = (struct span){ line.data + 1, line.size - 1 };
	while (line.size && isspace((unsigned char)line.data[line.size - 1]))
		line.size--;
	size_t column = focus ? (size_t)(focus - line.data) : 0;
	size_t start = column > SHOWN_WIDTH - LEAD_IN ? text_cut(line, column - LEAD_IN) : 0;
	struct span rest = { line.data + start, line.size - start };
	size_t shown = text_cut(rest, SHOWN_WIDTH);

	return arena_printf(arena, "%s%.*s%s", start ? "..." : "", (int)shown, rest.data,
			    shown < rest.size ? "..." : "");
}

/* The place of the first word that differs, which is the same on both sides. */
static size_t first_difference(const struct words *a, const struct words *b)
{
	size_t i = 0;

	while (i < a->count && i < b->count && span_equal(a->items[i].text, b->items[i].text))
		i++;
	return i;
}

static bool reads_alone(struct span words)
{
	return words.size && words.size <= SUMMARY_WIDTH && !span_contains(words, "(") &&
	       !span_contains(words, ")");
}

/* Two stretches stand for each other only if they hold the same unchanged words. */
static size_t count_kept_in(const struct words *words, struct span stretch)
{
	size_t count = 0;

	VEC_EACH (word, *words)
		count += !word->changed && word->text.data > stretch.data &&
			 word->text.data < stretch.data + stretch.size;
	return count;
}

static void summarize(struct search *search, struct source_edit *edit)
{
	struct words *before = &search->sides[BASE].words, *after = &search->sides[HEAD].words;

	edit->summary = edit_topic_words[edit->topic];
	if (!before->count || !after->count)
		return;
	words_mark(before, after, WORDS_BY_STEM);
	struct span gone = words_changed(before), come = words_changed(after);

	edit->quotes_words = reads_alone(gone) && reads_alone(come) &&
			     count_kept_in(before, gone) == count_kept_in(after, come);
	if (edit->quotes_words)
		edit->summary = arena_printf(search->arena, "%.*s -> %.*s", (int)gone.size,
					     gone.data, (int)come.size, come.data);
}

static bool is_new(const struct search *search, const char *pattern)
{
	VEC_EACH (edit, *search->edits)
		if (text_equal(edit->pattern, pattern))
			return false;
	return true;
}

/* Where a line that only `from` has would stand in `to`, from 1. */
static unsigned place_in(const struct text *to, const struct text *from, size_t line)
{
	size_t at = 0;

	while (at + 1 < to->lines.count && to->anchors[at] < from->anchors[line])
		at++;
	return (unsigned)at + 1;
}

/* One of the lines may be NO_LINE. Without a summary, the changed words are one. */
static void add_edit(struct search *search, struct source_edit edit, const size_t lines[SIDES])
{
	struct text *sides = search->sides;

	if (!is_new(search, edit.pattern) ||
	    (search->edits->count >= MOST_FOUND && !topic_is_barrier(edit.topic)))
		return;
	edit.pattern = arena_strdup(search->arena, edit.pattern);
	for (int side = 0; side < SIDES; side++)
		load_line(&sides[side], lines[side]);
	size_t first = first_difference(&sides[BASE].words, &sides[HEAD].words);

	for (int side = 0; side < SIDES; side++) {
		const struct words *words = &sides[side].words;

		if (!words->count) {
			edit.line[side] = place_in(&sides[side], &sides[!side], lines[!side]);
			continue;
		}
		edit.line[side] = (unsigned)lines[side] + 1;
		edit.text[side] = shown_part(
			sides[side].lines.items[lines[side]],
			words->items[MIN_OF(first, words->count - 1)].text.data, search->arena);
	}
	if (edit.summary)
		edit.summary = arena_strdup(search->arena, edit.summary);
	else
		summarize(search, &edit);
	VEC_PUSH(*search->edits, edit);
}

static void add_stem(struct strbuf *out, struct span name)
{
	for (size_t i = 0; i < name.size; i++)
		if (!isdigit((unsigned char)name.data[i]))
			strbuf_putc(out, name.data[i]);
}

static bool is_keyword(struct span name)
{
	static const char *const keywords[] = {
		"__restrict__", "__shared__", "const",  "define",  "else",     "include", "inline",
		"pragma",       "return",     "static", "typedef", "volatile", "unroll",
	};

	for (size_t i = 0; i < COUNT_OF(keywords); i++)
		if (span_is(name, keywords[i]))
			return true;
	return false;
}

static bool is_bracket(const struct word *word)
{
	return span_is(word->text, "(") || span_is(word->text, ")");
}

/* Numbers become 0 and names x, except those of what is called. Brackets say little. */
static void add_shape(struct strbuf *out, const struct words *words, size_t index)
{
	const struct word *word = &words->items[index];
	bool called = index + 1 < words->count && span_is(word[1].text, "(");

	if (is_bracket(word))
		return;
	if (word->class == WORD_NUMBER)
		strbuf_putc(out, '0');
	else if (word->class == WORD_NAME && !called && !is_keyword(word->text))
		strbuf_putc(out, 'x');
	else
		add_stem(out, word->text);
	strbuf_putc(out, ' ');
}

/* Takes the changed words that start at *at. */
static void add_run(struct strbuf *out, const struct words *words, size_t *at)
{
	for (; *at < words->count && words->items[*at].changed; ++*at)
		add_shape(out, words, *at);
}

/* Each distinct replacement once, so that it does not matter how often a line has it. */
static void describe_rewrite(struct strbuf *pattern, const struct words *before,
			     const struct words *after)
{
	struct strbuf run = STRBUF_INIT;

	for (size_t i = 0, j = 0;
	     (i < before->count || j < after->count) && pattern->size < PATTERN_LIMIT; i++, j++) {
		size_t start = i;

		strbuf_set_size(&run, 0);
		strbuf_puts(&run, "{ ");
		add_run(&run, before, &i);
		strbuf_puts(&run, "=> ");
		add_run(&run, after, &j);
		/* That a number changed says too little without what it follows. */
		if (start && text_equal(run.data, "{ 0 => 0 ")) {
			strbuf_puts(&run, "after ");
			add_shape(&run, before, start - 1);
		}
		strbuf_putc(&run, '}');
		if (!text_equal(run.data, "{ => }") && !strstr(pattern->data, run.data))
			strbuf_puts(pattern, run.data);
	}
	if (!pattern->size)
		strbuf_puts(pattern, "brackets");
	strbuf_release(&run);
}

static bool differ_in_names_only(const struct words *before, const struct words *after)
{
	for (size_t i = 0; before->count == after->count && i < before->count; i++)
		if (!span_equal(before->items[i].text, after->items[i].text) &&
		    (before->items[i].class != WORD_NAME || after->items[i].class != WORD_NAME))
			return false;
	return before->count == after->count;
}

static bool is_renumbered_in_passing(const struct search *search, const struct word *before,
				     const struct word *after)
{
	uint64_t stem = word_key(before, WORDS_BY_STEM);

	return stem == word_key(after, WORDS_BY_STEM) && map_get(&search->touched, key_span(&stem));
}

static struct source_edit rename_at(struct search *search, struct words words[SIDES], size_t index,
				    const char *pattern)
{
	struct word *before = &words[BASE].items[index], *after = &words[HEAD].items[index];
	struct source_edit edit = { .pattern = pattern, .quotes_words = true };

	before->changed = after->changed = true;
	edit.topic = edit_topic_of(&words[BASE], &words[HEAD]);
	before->changed = after->changed = false;
	if (edit.topic == TOPIC_NAME &&
	    word_key(before, WORDS_BY_STEM) == word_key(after, WORDS_BY_STEM))
		edit.topic = TOPIC_RENUMBERING;
	edit.summary = arena_printf(&search->scratch, "%.*s -> %.*s",
				    (int)text_cut(before->text, SHOWN_WIDTH), before->text.data,
				    (int)text_cut(after->text, SHOWN_WIDTH), after->text.data);
	return edit;
}

/* For lines that differ in names only: an edit for each pair of stems. */
static void add_renames(struct search *search, const size_t lines[SIDES])
{
	struct words words[SIDES];
	struct strbuf pattern = STRBUF_INIT;

	for (int side = 0; side < SIDES; side++) {
		load_masked_line(&search->sides[side], lines[side]);
		words[side] = search->sides[side].words;
		search->sides[side].words = (struct words){ 0 };
	}
	for (size_t i = 0; i < MIN_OF(words[BASE].count, words[HEAD].count); i++) {
		const struct word *before = &words[BASE].items[i], *after = &words[HEAD].items[i];

		if (span_equal(before->text, after->text) ||
		    is_renumbered_in_passing(search, before, after))
			continue;
		strbuf_set_size(&pattern, 0);
		strbuf_puts(&pattern, "name ");
		add_stem(&pattern, before->text);
		strbuf_puts(&pattern, " => ");
		add_stem(&pattern, after->text);
		if (is_new(search, pattern.data))
			add_edit(search, rename_at(search, words, i, pattern.data), lines);
	}
	VEC_RELEASE(words[BASE]);
	VEC_RELEASE(words[HEAD]);
	strbuf_release(&pattern);
}

static void note_stems(struct search *search, const struct words *words)
{
	VEC_EACH (word, *words) {
		uint64_t stem = word_key(word, WORDS_BY_STEM);

		if (word->class == WORD_NAME && !map_get(&search->touched, key_span(&stem))) {
			void *kept = arena_copy(&search->scratch, &stem, sizeof stem);

			map_keep_first(&search->touched, key_span(kept), kept);
		}
	}
}

static void add_rewrite(struct search *search, size_t base_line, size_t head_line)
{
	const size_t lines[SIDES] = { base_line, head_line };
	struct words *before = &search->sides[BASE].words, *after = &search->sides[HEAD].words;
	struct strbuf pattern = STRBUF_INIT;

	for (int side = 0; side < SIDES; side++)
		load_masked_line(&search->sides[side], lines[side]);
	if (differ_in_names_only(before, after)) {
		add_renames(search, lines);
		return;
	}
	note_stems(search, before);
	note_stems(search, after);
	words_mark(before, after, WORDS_BY_STEM);
	describe_rewrite(&pattern, before, after);
	enum edit_topic topic = edit_topic_of(before, after);

	/* The same words may be a bound in one line and a comment in the next. */
	if (topic > TOPIC_NAME)
		strbuf_printf(&pattern, " %d", topic);
	add_edit(search, (struct source_edit){ .pattern = pattern.data, .topic = topic }, lines);
	strbuf_release(&pattern);
}

static double common_share(const struct words words[SIDES])
{
	size_t common = 0, all = 0;

	for (int side = 0; side < SIDES; side++) {
		VEC_EACH (word, words[side]) {
			all += !is_bracket(word);
			common += !is_bracket(word) && !word->changed;
		}
	}
	return all ? (double)common / (double)all : 1;
}

/* The share of two lines' words that they have in common; less if they start differently. */
static double likeness(struct search *search, size_t base_line, size_t head_line)
{
	struct words *before = &search->sides[BASE].words, *after = &search->sides[HEAD].words;

	load_masked_line(&search->sides[BASE], base_line);
	load_masked_line(&search->sides[HEAD], head_line);
	words_mark(before, after, WORDS_BY_STEM);
	return common_share((struct words[]){ *before, *after }) -
	       (before->count && before->items[0].changed ? 0.1 : 0);
}

/* One line in the place of one line is its rewrite, however little they share. */
static bool is_lone_replacement(const struct search *search, size_t base_line, size_t head_line)
{
	const size_t lines[SIDES] = { base_line, head_line };

	for (int side = 0; side < SIDES; side++) {
		const struct text *text = &search->sides[side];

		if ((lines[side] && text->changed[lines[side] - 1]) ||
		    (lines[side] + 1 < text->lines.count && text->changed[lines[side] + 1]))
			return false;
	}
	return search->sides[BASE].anchors[base_line] == search->sides[HEAD].anchors[head_line];
}

/* Takes the line of base that `head_line` was most likely made from off the list; or NO_LINE. */
static size_t take_original(struct search *search, size_t head_line)
{
	struct text *base = &search->sides[BASE];
	size_t anchor = search->sides[HEAD].anchors[head_line], tried = 0, *best = NULL;
	double most = 0.5;

	VEC_EACH (line, base->rewrites) {
		if (*line == NO_LINE || base->anchors[*line] + PAIRING_REACH < anchor)
			continue;
		if (base->anchors[*line] > anchor + PAIRING_REACH || tried++ == PAIRING_REACH)
			break;
		/* Of two that are about as like it, the nearer wins. */
		double distance = (double)MAX_OF(base->anchors[*line], anchor) -
				  (double)MIN_OF(base->anchors[*line], anchor);
		double score = likeness(search, *line, head_line) - distance / 50;

		if (score > most || (!best && is_lone_replacement(search, *line, head_line))) {
			most = score;
			best = line;
		}
	}
	size_t original = best ? *best : NO_LINE;

	if (best)
		*best = NO_LINE;
	return original;
}

static void add_rewrites(struct search *search)
{
	VEC_EACH (line, search->sides[HEAD].rewrites)
		if (search->edits->count < MOST_FOUND || has_barrier(&search->sides[HEAD], *line))
			add_rewrite(search, take_original(search, *line), *line);
	VEC_EACH (line, search->sides[BASE].rewrites)
		if (*line != NO_LINE &&
		    (search->edits->count < MOST_FOUND || has_barrier(&search->sides[BASE], *line)))
			add_rewrite(search, *line, NO_LINE);
}

static void add_renumberings(struct search *search)
{
	const struct text *base = &search->sides[BASE], *head = &search->sides[HEAD];

	for (size_t i = 0, j = 0; i < base->lines.count && j < head->lines.count;) {
		if (base->changed[i]) {
			i++;
		} else if (head->changed[j]) {
			j++;
		} else {
			if (!span_equal(base->lines.items[i], head->lines.items[j]))
				add_renames(search, (size_t[]){ i, j });
			i++;
			j++;
		}
	}
}

static void add_move(struct search *search)
{
	const struct text *head = &search->sides[HEAD];

	if (head->moved_barrier != NO_LINE)
		add_edit(search,
			 (struct source_edit){ "moved barrier", "a barrier moved",
					       .topic = TOPIC_MOVED_BARRIER },
			 (size_t[]){ NO_LINE, head->moved_barrier });
	else if (!search->touched.count && head->first_moved != NO_LINE)
		add_edit(search,
			 (struct source_edit){ "moved", "a line moved", .topic = TOPIC_MOVED_LINE },
			 (size_t[]){ NO_LINE, head->first_moved });
}

static int topic_order(const void *left, const void *right)
{
	const struct source_edit *a = left, *b = right;

	if (a->topic != b->topic)
		return a->topic < b->topic ? -1 : 1;
	if (a->line[HEAD] != b->line[HEAD])
		return a->line[HEAD] < b->line[HEAD] ? -1 : 1;
	return strcmp(a->pattern, b->pattern);
}

/* Of those from `first` on. */
static void keep_most_telling(struct source_edits *edits, size_t first)
{
	if (edits->count > first)
		qsort(edits->items + first, edits->count - first, sizeof *edits->items,
		      topic_order);
	edits->count = MIN_OF(edits->count, first + MOST_EDITS);
}

void edits_find(const struct span texts[2], const char *const names[2], struct arena *arena,
		struct source_edits *edits)
{
	struct search search = { .arena = arena, .edits = edits };
	struct text *base = &search.sides[BASE], *head = &search.sides[HEAD];
	size_t known = edits->count;

	for (int side = 0; side < SIDES; side++) {
		search.sides[side].name = text_equal(names[BASE], names[HEAD]) ? NULL : names[side];
		read_text(&search.sides[side], texts[side], &search.scratch);
	}
	diff_mark((struct diff_side){ base->keys, base->lines.count, base->changed },
		  (struct diff_side){ head->keys, head->lines.count, head->changed });
	list_rewrites(base, head, &search.scratch);
	list_rewrites(head, base, &search.scratch);
	add_rewrites(&search);
	add_move(&search);
	add_renumberings(&search);
	keep_most_telling(edits, known);
	if (edits->count == known && !known)
		VEC_PUSH(*edits, (struct source_edit){ .pattern = "spacing",
						       .summary = "only the spacing changed" });
	for (int side = 0; side < SIDES; side++) {
		VEC_RELEASE(search.sides[side].lines);
		VEC_RELEASE(search.sides[side].rewrites);
		VEC_RELEASE(search.sides[side].words);
	}
	map_release(&search.touched);
	arena_release(&search.scratch);
}
