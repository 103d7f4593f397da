#include "report/sample.h"

#include "base/text.h"
#include "base/words.h"
#include "report/built.h"
#include "report/totals.h"

static void pad(struct strbuf *marks, size_t size, char mark)
{
	while (marks->size < size)
		strbuf_putc(marks, mark);
}

/* The dots of a line that was cut are not its words, and where it was cut is no change. */
static void mark_words(const struct source_edit *edit, struct words words[2])
{
	bool cut[2];

	for (int side = 0; side < 2; side++) {
		struct span text = span_of(edit->text[side]);

		cut[side] = text_ends(edit->text[side], "...");
		text.size -= cut[side] ? strlen("...") : 0;
		words_split(text, &words[side]);
	}
	words_mark(&words[0], &words[1], WORDS_EXACTLY);
	for (int side = 0; side < 2; side++) {
		struct words *own = &words[side];
		size_t tail = own->count;

		while (tail && own->items[tail - 1].changed)
			tail--;
		/* Unless the difference starts there. */
		if (cut[!side] && words_changed(&(struct words){ own->items, tail, 0 }).data)
			own->count = tail;
	}
}

void sample_add_side(struct strbuf *out, struct strbuf *marks, const struct source_edit *edit,
		     int side)
{
	struct words words[2] = { 0 };
	size_t start = out->size;

	strbuf_printf(out, "%c %3u | ", side ? '+' : '-', edit->line[side]);
	size_t indent = out->size - start;

	for (const char *c = edit->text[side]; *c; c++)
		strbuf_add(out, *c == '\t' ? " " : c, 1);
	strbuf_set_size(marks, 0);
	if (edit->text[!side])
		mark_words(edit, words);
	VEC_EACH (word, words[side]) {
		size_t column = indent + (size_t)(word->text.data - edit->text[side]);

		pad(marks, column,
		    word > words[side].items && word[-1].changed && word->changed ? '^' : ' ');
		pad(marks, column + word->text.size, word->changed ? '^' : ' ');
	}
	pad(marks, out->size - start, ' ');
	VEC_RELEASE(words[0]);
	VEC_RELEASE(words[1]);
}

/* A column for each character of `line`; nothing if none is marked. */
static void add_carets(struct strbuf *out, struct span line, struct span marks)
{
	while (marks.size && marks.data[marks.size - 1] == ' ')
		marks.size--;
	for (size_t i = 0; i < marks.size; i++)
		if (((unsigned char)line.data[i] & 0xc0) != 0x80)
			strbuf_putc(out, marks.data[i]);
	strbuf_puts(out, marks.size ? "\n" : "");
}

static void add_edit(struct strbuf *out, const struct source_edit *edit)
{
	struct strbuf line = STRBUF_INIT, marks = STRBUF_INIT;

	if (edit->header)
		strbuf_printf(out, "in %s:\n", edit->header);
	for (int side = 0; side < 2; side++) {
		if (!edit->text[side])
			continue;
		strbuf_set_size(&line, 0);
		sample_add_side(&line, &marks, edit, side);
		strbuf_printf(out, "%s\n", line.data);
		add_carets(out, strbuf_span(&line), strbuf_span(&marks));
	}
	strbuf_release(&line);
	strbuf_release(&marks);
}

const char *sample_detail(const struct group *group)
{
	const struct finding *example = group->example;

	if (example->fusions)
		return example->fusions;
	/* The edits show a diff already. A kernel that compiles on neither side has a log too. */
	return !group->edit_count || example->detail_is_log ? example->detail : NULL;
}

void sample_add(struct strbuf *out, const struct group *group)
{
	for (size_t i = 0; i < group->edit_count; i++)
		add_edit(out, group->edits[i]);
	if (group->count == 1)
		built_add_archs(out, group->example);
	if (sample_detail(group))
		strbuf_puts(out, sample_detail(group));
}

void sample_add_name(struct strbuf *out, const struct finding *finding)
{
	strbuf_puts(out, finding->name);
	if (finding->schedule && !text_equal(finding->schedule, finding->name))
		strbuf_printf(out, " in %s", finding->schedule);
}

void sample_add_rise(struct strbuf *out, const struct finding *finding)
{
	struct rise rise = totals_largest_rise(finding);

	if (rise.change >= NOTABLE_RISE)
		strbuf_printf(out, " (%+.0f%% %s)", 100 * rise.change, rise.words);
}

void sample_add_followers(struct strbuf *out, const struct groups *groups,
			  const struct group *leader)
{
	const struct finding *worst = NULL;
	double most = NOTABLE_RISE;
	size_t count = 0;

	VEC_EACH (group, *groups) {
		for (size_t i = 0; group->follows == leader && i < group->count; i++, count++) {
			double change = totals_largest_rise(group->members[i]).change;

			worst = change > most ? group->members[i] : worst;
			most = MAX_OF(most, change);
		}
	}
	strbuf_printf(out, "%zu kernel%s changed along with these launches", count,
		      text_plural(count));
	if (!worst)
		return;
	strbuf_printf(out, "; the largest rise is in %s", worst->name);
	sample_add_rise(out, worst);
}

void sample_add_names(struct strbuf *out, const struct group *group, size_t most)
{
	size_t named = 1;

	strbuf_puts(out, group->example->name);
	for (size_t i = 0; i < group->count && named < most; i++) {
		if (group->members[i] != group->example) {
			strbuf_printf(out, ", %s", group->members[i]->name);
			named++;
		}
	}
	if (group->count > named)
		strbuf_printf(out, " and %zu more", group->count - named);
}
