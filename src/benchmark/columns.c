#include "benchmark/columns.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>

#include "base/match.h"
#include "base/text.h"

/* With more, only those that vary in the table are kept, so that a name made of them is short. */
enum { MOST_DETAILS = 3 };

bool heading_matches(const char *patterns, const char *heading)
{
	size_t length = strlen(heading);

	for (size_t size; *patterns; patterns += size + (patterns[size] == '|')) {
		size = strcspn(patterns, "|");
		bool any_start = *patterns == '*', any_end = patterns[size - 1] == '*';
		const char *part = patterns + any_start;
		size_t fixed = size - any_start - any_end;

		for (size_t at = any_start && !any_end ? length - MIN_OF(fixed, length) : 0;
		     at + fixed <= length; at++) {
			if ((any_end || at + fixed == length) &&
			    strncasecmp(heading + at, part, fixed) == 0)
				return true;
			if (!any_start)
				break;
		}
	}
	return false;
}

size_t row_find(const struct row *row, const char *patterns)
{
	size_t at = 0;

	while (at < row->count && !heading_matches(patterns, row->cells[at]))
		at++;
	return at;
}

size_t layout_find(const struct layout *layout, const char *patterns)
{
	return row_find(layout->table->rows.items, patterns);
}

const char *layout_cell(const struct layout *layout, const struct row *row, const char *patterns)
{
	size_t at = layout_find(layout, patterns);

	return at < layout->count ? row->cells[at] : "";
}

struct layout layout_of(struct reader *reader, struct table *table)
{
	size_t count = table->rows.items[0].count;

	return (struct layout){ reader, table,
				ARENA_NEW(&reader->scratch, struct column, count + 1),
				.count = count };
}

static const char *heading_of(const struct layout *layout, size_t at)
{
	return layout->table->rows.items[0].cells[at];
}

static const char *label_of(const struct layout *layout, size_t at)
{
	return layout->columns[at].label ? layout->columns[at].label : heading_of(layout, at);
}

/* Names go by rank and the others by label, so that the file's order does not matter. K follows N,
 * as a matrix product's sizes are said. */
static int column_order(const void *left, const void *right, void *context)
{
	const struct layout *layout = context;
	const size_t at[] = { *(const size_t *)left, *(const size_t *)right };
	const char *labels[2];
	unsigned ranks[2];

	for (int i = 0; i < 2; i++) {
		const struct column *column = &layout->columns[at[i]];

		ranks[i] = column->role == ROLE_NAME     ? column->rank
			   : column->role == ROLE_DEVICE ? ~1u
							 : ~0u;
		labels[i] = label_of(layout, at[i]);
		labels[i] = strcasecmp(labels[i], "k") == 0 ? "n\x01" : labels[i];
	}
	if (ranks[0] != ranks[1])
		return ranks[0] < ranks[1] ? -1 : 1;
	int order = strcasecmp(labels[0], labels[1]);

	return order ? order : strcmp(heading_of(layout, at[0]), heading_of(layout, at[1]));
}

static bool varies(const struct layout *layout, size_t at)
{
	EACH_ROW (row, layout->table)
		if (!text_equal(row->cells[at], layout->table->rows.items[1].cells[at]))
			return true;
	return false;
}

static void order_columns(struct layout *layout)
{
	size_t details = 0;

	layout->order = ARENA_NEW(&layout->reader->scratch, size_t, layout->count + 1);
	for (size_t i = 0; i < layout->count; i++) {
		layout->order[i] = i;
		details += layout->columns[i].role == ROLE_DETAIL;
	}
	qsort_r(layout->order, layout->count, sizeof(size_t), column_order, layout);
	for (size_t i = 0; i < layout->count; i++) {
		struct column *column = &layout->columns[i];

		if (column->role == ROLE_DETAIL && details > MOST_DETAILS && !varies(layout, i))
			column->role = ROLE_IGNORED;
		/* "0" and "-1" may both be usual, but are not the same. */
		column->also_detail |=
			column->usual && column->role != ROLE_STATUS && varies(layout, i);
	}
}

/* The cell of the first filled column with the role that describes column `of`; NULL if none. */
static const char *cell_about(const struct layout *layout, const struct row *row, enum role role,
			      size_t of, bool is_main)
{
	for (size_t i = 0; i < layout->count; i++) {
		const struct column *column = &layout->columns[i];

		if (column->role == role && *row->cells[i] &&
		    (column->of ? column->of == of + 1 : is_main))
			return row->cells[i];
	}
	return NULL;
}

/* How many GPUs of the row's model have a lower index. */
static unsigned twin_of(struct layout *layout, const struct row *row, size_t at, const char *gpu)
{
	double own = table_number(layout->table, row->cells[at]);
	uint64_t lower = 0;

	if (!(own > 0 && own <= 64))
		return 0;
	unsigned char *known = &layout->twins[(size_t)own];

	if (*known)
		return *known - 1u;
	EACH_ROW (other, layout->table) {
		double index = strtod(other->cells[at], NULL);

		if (index >= 0 && index < own &&
		    text_equal(cell_about(layout, other, ROLE_GPU, 0, true), gpu))
			lower |= UINT64_C(1) << (unsigned)index;
	}
	*known = (unsigned char)(__builtin_popcountll(lower) + 1);
	return *known - 1u;
}

enum { NAME, IDENTITY, FAMILY, ALIAS, DETAILS, COUNTS, TEXT_COUNT };

/* A number may have been saved again as "1.0" or "2,048". */
static bool is_usual(const struct layout *layout, const struct column *column, const char *cell)
{
	double value = column->usual ? table_number(layout->table, cell) : NAN;
	char plain[32];

	snprintf(plain, sizeof plain, "%.15g", value);
	return column->usual && words_hold(column->usual, span_of(isnan(value) ? cell : plain));
}

/* The texts that the column's cell joins, as bits. */
static unsigned texts_for(const struct layout *layout, const struct column *column,
			  const char *cell)
{
	unsigned detail = column->also_detail ? 1u << DETAILS : 0;

	if (!*cell)
		return 0;
	if (is_usual(layout, column, cell))
		return detail;
	switch (column->role) {
	case ROLE_NAME:
		return 1u << NAME | 1u << IDENTITY | 1u << FAMILY | 1u << ALIAS;
	case ROLE_KEY:
		return 1u << NAME | 1u << IDENTITY | 1u << FAMILY;
	case ROLE_SETTING:
		return 1u << NAME | 1u << IDENTITY;
	case ROLE_DEVICE:
		return 1u << NAME;
	case ROLE_DETAIL:
		return 1u << DETAILS;
	case ROLE_COUNT:
		return 1u << COUNTS;
	default:
		return detail;
	}
}

bool layout_describe(struct layout *layout, const struct row *row, struct entry *entry)
{
	struct reader *reader = layout->reader;
	struct strbuf texts[TEXT_COUNT];
	const char *cpu = cell_about(layout, row, ROLE_CPU, 0, true);

	if (!layout->order)
		order_columns(layout);
	*entry = (struct entry){ .gpu = cell_about(layout, row, ROLE_GPU, 0, true) };
	if (cpu && !text_equal(cpu, reader->results->cpu))
		reader->results->cpu = arena_strdup(&reader->results->arena, cpu);
	for (int text = 0; text < TEXT_COUNT; text++) {
		texts[text] = (struct strbuf)STRBUF_INIT;
		strbuf_puts(&texts[text], layout->title && text <= ALIAS ? layout->title : "");
	}
	for (const size_t *at = layout->order; at < layout->order + layout->count; at++) {
		const struct column *column = &layout->columns[*at];
		unsigned wanted = texts_for(layout, column, row->cells[*at]);

		if (column->role == ROLE_DEVICE)
			entry->twin = twin_of(layout, row, *at, entry->gpu);
		for (; wanted; wanted &= wanted - 1) {
			struct strbuf *text = &texts[__builtin_ctz(wanted)];

			if (column->role == ROLE_NAME) {
				strbuf_separate(text, " ");
				strbuf_puts(text, row->cells[*at]);
			} else {
				table_add_parameter(reader, layout->table, label_of(layout, *at),
						    row->cells[*at], text);
			}
		}
	}
	for (size_t i = 0; i < layout->count; i++)
		if (layout->columns[i].in_alias)
			table_add_parameter(reader, layout->table, heading_of(layout, i),
					    row->cells[i], &texts[ALIAS]);
	const char **const kept[] = { &entry->name,
				      &entry->identity,
				      &entry->family,
				      &entry->alias,
				      &entry->origins[ORIGIN_DETAILS],
				      &entry->origins[ORIGIN_COUNTS] };

	for (int text = 0; text < TEXT_COUNT; text++)
		*kept[text] = strbuf_move_to(&texts[text], &reader->scratch);
	return *entry->name || row_fail(reader, row, "the name is empty");
}

/* RESULT_MEASURED unless a status says otherwise, which is then put in *why. */
static enum result_state state_of(const struct layout *layout, const struct row *row, size_t of,
				  const char **why)
{
	enum result_state state = RESULT_MEASURED;

	for (size_t i = 0; i < layout->count && state != RESULT_FAILED; i++) {
		const struct column *column = &layout->columns[i];
		const char *cell = row->cells[i];

		if (column->role != ROLE_STATUS || !*cell || (column->of && column->of != of + 1))
			continue;
		if (words_occur("skip skipped unsupported", cell))
			state = RESULT_SKIPPED;
		else if (column->usual
				 ? !is_usual(layout, column, cell)
				 : words_occur(
					   "fail failed failure error crash crashed timeout oom "
					   "incorrect wrong mismatch invalid internal misaligned",
					   cell))
			state = RESULT_FAILED;
		else
			continue;
		*why = arena_printf(&layout->reader->scratch, "%s: %s", heading_of(layout, i),
				    cell);
	}
	return state;
}

static bool add_samples(struct reader *reader, const struct entry *entry, const char *list)
{
	struct error ignored;
	cJSON *samples = list && *list == '[' ? json_parse(span_of(list), &ignored) : NULL;
	bool added =
		reader_add_samples(reader, entry, samples, (size_t)cJSON_GetArraySize(samples));

	cJSON_Delete(samples);
	return added;
}

static bool add_value(struct layout *layout, const struct row *row, size_t at, bool is_main,
		      struct entry entry)
{
	struct reader *reader = layout->reader;
	const struct table *table = layout->table;
	const struct column *column = &layout->columns[at];
	const char *about[ROLE_STATUS] = { 0 }, *why = NULL;
	enum result_state state = state_of(layout, row, at, &why);

	for (enum role role = ROLE_UNIT; role < ROLE_STATUS; role++)
		about[role] = cell_about(layout, row, role, at, is_main);
	entry.unit = about[ROLE_UNIT] ? about[ROLE_UNIT] : column->unit;
	entry.better = about[ROLE_BETTER] ? better_named(about[ROLE_BETTER]) : column->better;
	if (entry.unit && cell_is_number(entry.unit) && !isalpha((unsigned char)*entry.unit))
		return row_fail(reader, row,
				"the unit '%s' is a number; does the value hold a comma?",
				entry.unit);
	if (about[ROLE_BETTER] && !entry.better)
		return row_fail(reader, row, "'%s' is neither lower nor higher",
				about[ROLE_BETTER]);
	if (state != RESULT_MEASURED) {
		reader_add_valueless(reader, &entry, state, why);
		return true;
	}
	if (add_samples(reader, &entry, about[ROLE_SAMPLES]) ||
	    add_samples(reader, &entry, row->cells[at]))
		return true;
	double value = table_number(table, row->cells[at]);
	double count = table_number(table, about[ROLE_SAMPLE_COUNT]);

	if (!isfinite(value) || (!about[ROLE_NOISE] && !about[ROLE_LOW]))
		return table_add_value(reader, table, row, entry, row->cells[at],
				       about[ROLE_RANGE]);
	struct measure measure = measure_of_summary(value, table_number(table, about[ROLE_NOISE]),
						    count >= 1 && count < 1e15 ? (size_t)count : 0);

	measure_set_range(&measure, table_number(table, about[ROLE_LOW]),
			  table_number(table, about[ROLE_HIGH]));
	reader_add_summary(reader, &entry, measure);
	return true;
}

static bool is_value(const struct column *column)
{
	return column->role >= ROLE_VALUE && column->role <= ROLE_OPTIONAL;
}

/* `count` if no value has a rank. Where all that have one are empty, it is the first of those. */
static size_t find_main(const struct layout *layout, const struct row *row)
{
	size_t main = layout->count, least = SIZE_MAX;

	for (size_t i = 0; i < layout->count; i++) {
		const struct column *column = &layout->columns[i];
		size_t rank = column->rank + (*row->cells[i] ? 0 : layout->count);

		if (is_value(column) && column->rank && rank < least) {
			least = rank;
			main = i;
		}
	}
	return main;
}

static bool read_value(struct layout *layout, const struct row *row, const struct entry *shared,
		       size_t at, size_t main)
{
	struct reader *reader = layout->reader;
	const struct column *column = &layout->columns[at];
	size_t owner = column->of ? column->of - 1 : main;
	const char *label = label_of(layout, at);
	struct entry entry = entry_labelled(reader, shared, label);

	if (at != main && column->role != ROLE_VALUE && owner < layout->count) {
		struct entry of = entry_labelled(reader, shared, label_of(layout, owner));

		entry = entry_labelled(reader, shared, *label ? label : heading_of(layout, at));
		entry_belongs_to(&entry, &of);
	} else if (at != main) {
		/* What the configuration says of a row's name holds for all its values. */
		entry.inherited[0] = shared->name;
		entry.inherited[1] = shared->alias;
	}
	if (at != main && column->role == ROLE_OPTIONAL &&
	    !reader_wants(reader, &entry, *label ? label : heading_of(layout, at)))
		return true;
	return add_value(layout, row, at, at == main || main == layout->count, entry);
}

/* A kernel may be called "sum" or "mean", and a result with parameters may be called anything. */
static bool is_summary_row(const struct layout *layout, const struct row *row)
{
	const char *only = NULL;

	for (size_t i = 0; i < layout->count; i++) {
		enum role role = layout->columns[i].role;

		if (role < ROLE_NAME || role > ROLE_SETTING || !*row->cells[i] ||
		    text_equal(row->cells[i], "-"))
			continue;
		if (only)
			return false;
		only = row->cells[i];
	}
	return only && table_drops_summary(layout->reader, layout->table, only, false);
}

bool layout_read(struct layout *layout)
{
	EACH_ROW (row, layout->table) {
		size_t main = find_main(layout, row);
		struct entry shared;

		if (is_summary_row(layout, row))
			continue;
		if (!layout_describe(layout, row, &shared) ||
		    (main < layout->count && !read_value(layout, row, &shared, main, main)))
			return false;
		for (size_t i = 0; i < layout->count; i++) {
			const struct column *column = &layout->columns[i];
			bool expected = column->role == ROLE_VALUE && main == layout->count;

			if (i != main && is_value(column) && (*row->cells[i] || expected) &&
			    !read_value(layout, row, &shared, i, main))
				return false;
		}
	}
	return true;
}
