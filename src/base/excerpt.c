#include "base/excerpt.h"

#include "base/alloc.h"
#include "base/text.h"

enum { MOST_HUNKS = 2, MOST_LINES = 3, SEARCH_REACH = 40, WIDTH = 140, LEAD_IN = 50 };

struct lines {
	struct span *items;
	size_t count, capacity;
	size_t at;
};

static struct lines split(struct span text)
{
	struct lines lines = { 0 };

	for (struct span line; span_take_line(&text, &line);)
		VEC_PUSH(lines, line);
	return lines;
}

static void add_line(struct strbuf *out, struct span line, size_t column)
{
	size_t start = line.size > WIDTH && column > LEAD_IN ? text_cut(line, column - LEAD_IN) : 0;
	struct span rest = { line.data + start, line.size - start };

	rest.size -= rest.size && rest.data[rest.size - 1] == '\r';
	size_t shown = text_cut(rest, WIDTH);

	strbuf_puts(out, start ? "..." : "");
	strbuf_add(out, rest.data, shown);
	strbuf_puts(out, shown < rest.size ? "...\n" : "\n");
}

static bool agree(const struct lines *a, size_t a_skip, const struct lines *b, size_t b_skip)
{
	return a->at + a_skip < a->count && b->at + b_skip < b->count &&
	       span_equal(a->items[a->at + a_skip], b->items[b->at + b_skip]);
}

/* The fewest lines to skip on each side until they agree again. */
static void measure_hunk(const struct lines *a, const struct lines *b, size_t *gone, size_t *come)
{
	for (size_t reach = 1; reach <= SEARCH_REACH; reach++) {
		for (*gone = 0; *gone <= reach; ++*gone) {
			*come = reach - *gone;
			if (agree(a, *gone, b, *come))
				return;
		}
	}
	*gone = a->count - a->at;
	*come = b->count - b->at;
}

static size_t first_differing_column(const struct lines *a, const struct lines *b)
{
	size_t column = 0;

	if (a->at >= a->count || b->at >= b->count)
		return 0;
	struct span x = a->items[a->at], y = b->items[b->at];

	while (column < x.size && column < y.size && x.data[column] == y.data[column])
		column++;
	return column;
}

static void add_side(struct strbuf *out, char sign, struct lines *lines, size_t count,
		     size_t column)
{
	for (size_t i = 0; lines->items && i < MIN_OF(count, MOST_LINES); i++) {
		strbuf_printf(out, "%c %3zu | ", sign, lines->at + i + 1);
		add_line(out, lines->items[lines->at + i], i ? 0 : column);
	}
	if (count > MOST_LINES)
		strbuf_printf(out, "%c (%zu more)\n", sign, count - MOST_LINES);
	lines->at += count;
}

unsigned excerpt_differences(struct span before, struct span after, struct strbuf *out)
{
	struct lines a = split(before), b = split(after);
	size_t first = 0, gone, come;

	for (int hunk = 0;; hunk++) {
		for (; agree(&a, 0, &b, 0); b.at++)
			a.at++;
		if (a.at == a.count && b.at == b.count)
			break;
		if (hunk == MOST_HUNKS) {
			strbuf_puts(out, "(more differences follow)\n");
			break;
		}
		size_t column = first_differing_column(&a, &b);

		first = first ? first : MAX_OF(MIN_OF(b.at + 1, b.count), 1);
		measure_hunk(&a, &b, &gone, &come);
		add_side(out, '-', &a, gone, column);
		add_side(out, '+', &b, come, column);
	}
	VEC_RELEASE(a);
	VEC_RELEASE(b);
	return (unsigned)first;
}

void excerpt_start(struct span text, size_t count, struct strbuf *out)
{
	for (struct span line; count && span_take_line(&text, &line);) {
		if (line.size) {
			add_line(out, line, 0);
			count--;
		}
	}
}
