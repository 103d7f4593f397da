#include "benchmark/headings.h"

#include <ctype.h>
#include <math.h>

#include "base/match.h"
#include "base/text.h"

/* Whole headings, in lower case with "_" for blanks; an earlier one wins over a later. */
static const struct {
	enum role role;
	const char *headings[16];
} known[] = {
	{ ROLE_NAME,
	  { "name", "benchmark", "benchmark_name", "bench", "test", "test_name", "kernel",
	    "kernel_name", "command", "case", "metric" } },
	{ ROLE_VALUE,
	  { "value", "median", "real_time", "mean", "average", "avg", "result", "time", "duration",
	    "elapsed", "latency", "throughput", "score" } },
	{ ROLE_UNIT, { "unit", "units", "time_unit" } },
	{ ROLE_BETTER, { "better", "direction" } },
	{ ROLE_RANGE, { "range", "stddev", "stdev" } },
	{ ROLE_GPU, { "gpu", "gpu_name", "gpu_model", "device_name" } },
};

/* These are words that a heading may hold. */
static const char of_the_run[] =
	"run rep repeat repetition trial round iteration iter sample date timestamp datetime";
static const char counts[] =
	"iterations iters samples rounds reps repeats repetitions runs calls instances warmup "
	"index id seed note notes remark remarks description comment comments extra version build driver error message "
	"commit sha rev revision branch host hostname runner job pid";
static const char statistics[] =
	"min max mean median med average avg std stddev stdev var variance cv "
	"mad iqr err ci total user system cpu";
static const char measurements[] =
	"time latency duration elapsed runtime throughput bandwidth bw speedup "
	"flops gflops tflops tops gbps memory mem peak util utilization occupancy "
	"efficiency loss accuracy score spills regs registers cycles binary code";
static const char parameters[] =
	"size len length dim dims batch heads seq seqlen ctx num tokens rows cols "
	"hidden width height depth vocab experts topk shape dtype type precision "
	"layout backend provider impl variant mode label metric op config threads "
	"block tile sparsity density dropout alpha beta scale input timeout delay interval elements elems numel";

bool heading_names_measurement(const char *heading)
{
	return words_occur(measurements, heading);
}

bool heading_names_parameter(const char *heading)
{
	return (strlen(heading) <= 2 && !words_hold("id ns us ms bw", span_of(heading))) ||
	       words_occur(parameters, heading);
}

struct heading {
	const char *words; /* without the unit */
	const char *unit;  /* may be NULL */
};

static struct heading heading_of(struct reader *reader, const char *cell)
{
	struct span name, label = unit_split_label(span_of(cell), &name);
	char *words = arena_copy(&reader->scratch, name.data, name.size);
	const char *unit = unit_in_heading(cell, &reader->scratch);

	for (char *c = words; *c; c++)
		*c = *c == ' ' || *c == '-' ? '_' : (char)tolower((unsigned char)*c);
	/* "time_ms" is "time", and "gflops" stays whole. */
	if (unit && !label.data && unit > cell && unit < cell + name.size)
		words[unit - cell - 1] = '\0';
	/* Version 1 read "time_MS" as "ms", and "mb" is not "Mb". */
	if (unit && !label.data && text_equal(unit_parse(unit).dimension, "s") && unit > cell &&
	    unit < cell + name.size)
		unit = words + (unit - cell);
	return (struct heading){ words, unit };
}

/* For each row of `known`, the index of the column that has its role, or the row's count. */
static void find_known(struct reader *reader, const struct row *row, size_t *found)
{
	size_t ranks[COUNT_OF(known)];

	for (size_t k = 0; k < COUNT_OF(known); k++) {
		found[k] = row->count;
		ranks[k] = SIZE_MAX;
	}
	for (size_t at = 0; row->count > 1 && at < row->count; at++) {
		if (!isalpha((unsigned char)*row->cells[at]))
			continue;
		const char *words = heading_of(reader, row->cells[at]).words;

		for (size_t k = 0; k < COUNT_OF(known); k++)
			for (size_t rank = 0; rank < ranks[k] && known[k].headings[rank]; rank++)
				if (text_equal(known[k].headings[rank], words)) {
					ranks[k] = rank;
					found[k] = at;
				}
	}
}

static bool is_time_or_rate(const char *name)
{
	struct unit unit = unit_parse(name);

	return unit.better == BETTER_HIGHER || text_equal(unit.dimension, "s");
}

enum plain_evidence plain_evidence_of(struct reader *reader, const struct row *row)
{
	size_t found[COUNT_OF(known)];

	/* Every row of a table without a header is asked, so most are turned away quickly. */
	if (row->count < 2 || cell_is_number(row->cells[1]))
		return PLAIN_NOTHING;
	find_known(reader, row, found);
	if (found[0] == row->count)
		return PLAIN_NOTHING;
	const char *value = found[1] < row->count ? row->cells[found[1]] : NULL;
	struct unit unit = unit_parse(value ? unit_in_heading(value, &reader->scratch) : NULL);

	/* Version 1 took a table with "throughput_gbps" for Triton's, and rules may name it so. */
	if (value)
		return unit.known && !text_equal(unit.dimension, "s") && !strpbrk(value, "([")
			       ? PLAIN_NAME_AND_UNIT
			       : PLAIN_NAME_AND_VALUE;
	for (size_t at = 0; at < row->count; at++)
		if (is_time_or_rate(heading_of(reader, row->cells[at]).unit))
			return PLAIN_NAME_AND_UNIT;
	return PLAIN_NOTHING;
}

enum contents { WHOLE_NUMBERS, FRACTIONS, TEXT };

static enum contents contents_of(const struct table *table, size_t at)
{
	enum contents contents = WHOLE_NUMBERS;

	EACH_ROW (row, table) {
		const char *cell = row->cells[at];
		double value = table_number(table, cell);
		size_t size = number_size(span_of(cell), true);

		if (value > floor(value) || (size && cell[size] && is_time_or_rate(cell + size)))
			contents = FRACTIONS;
		else if (!cell_is_value(cell))
			return TEXT;
	}
	return contents;
}

/* "max" and "cpu_time" are, and "max_len" is not. */
static bool is_statistic(const char *words)
{
	return words_occur(statistics, words) && !words_occur(parameters, words) &&
	       !words_occur("iter iters iterations", words) && !words_occur("memory mem", words);
}

static struct column guess_by_heading(struct heading heading, enum contents contents)
{
	const char *words = heading.words;
	bool chosen = heading_names_parameter(words), measured = heading_names_measurement(words);

	if (words_hold("status disposition outcome", span_of(words)))
		return (struct column){ .role = ROLE_STATUS };
	if (words_hold("passed correct success ok", span_of(words)))
		return (struct column){ .role = ROLE_STATUS,
					.usual = "1 true yes y ok pass passed" };
	if (contents != TEXT && is_statistic(words))
		return (struct column){ .role = ROLE_OPTIONAL, .unit = heading.unit };
	if (contents != TEXT && !words_occur("timeout delay interval", words) &&
	    (is_time_or_rate(heading.unit) || (measured && (!chosen || heading.unit)) ||
	     (heading.unit && !chosen)) &&
	    !words_occur("timestamp", words) && !(text_equal(words, "time") && !heading.unit))
		return (struct column){ .role = ROLE_VALUE,
					.unit = heading.unit,
					.also_detail =
						!measured && !is_time_or_rate(heading.unit) };
	if (!chosen && !words_occur("max", words) &&
	    (words_occur(of_the_run, words) ||
	     (contents != WHOLE_NUMBERS && words_occur("time", words))))
		return (struct column){ .role = ROLE_IGNORED };
	if (words_occur(counts, words) && !words_occur("size len length", words))
		return (struct column){ .role = contents == FRACTIONS && words_occur("error", words)
							? ROLE_OPTIONAL
							: ROLE_COUNT };
	if (chosen)
		return (struct column){ .role = ROLE_KEY };
	/* A fraction under an unknown heading may be chosen or measured, so it is treated as both.
	 */
	if (contents == FRACTIONS)
		return (struct column){ .role = ROLE_VALUE, .also_detail = true };
	return (struct column){ .role = ROLE_SETTING };
}

struct column plain_guess_column(const struct layout *layout, size_t at)
{
	const char *cell = layout->table->rows.items[0].cells[at];

	if (table_lists_as_x(layout->reader, layout->table, at))
		return (struct column){ .role = ROLE_KEY };
	if (!*cell) /* pandas' index */
		return (struct column){ .role = ROLE_IGNORED };
	return guess_by_heading(heading_of(layout->reader, cell), contents_of(layout->table, at));
}

/* Version 1 put a column in the name only where rows of one name differ in it. */
static bool was_in_name(const struct layout *layout, size_t name, size_t at)
{
	struct map first_of_name = { 0 };
	bool differs = table_lists_as_x(layout->reader, layout->table, at);

	EACH_ROW (row, layout->table)
		differs |= !text_equal(
			map_keep_first(&first_of_name, span_of(row->cells[name]), row->cells[at]),
			row->cells[at]);
	map_release(&first_of_name);
	return differs;
}

void plain_assign_roles(struct layout *layout)
{
	const struct row *header = layout->table->rows.items;
	size_t found[COUNT_OF(known)];

	find_known(layout->reader, header, found);
	for (size_t at = 0; at < layout->count; at++) {
		struct column *column = &layout->columns[at];

		*column = plain_guess_column(layout, at);
		/* With no main value, a statistic such as "min_ms" is no repeat of it. */
		if (found[1] == layout->count && column->role == ROLE_OPTIONAL && column->unit)
			column->role = ROLE_VALUE;
		column->in_alias = (column->role == ROLE_KEY || column->role == ROLE_SETTING) &&
				   was_in_name(layout, found[0], at);
	}
	for (size_t k = 0; k < COUNT_OF(known); k++) {
		size_t at = found[k];

		/* A number there is a GPU's index. */
		if (at == layout->count ||
		    (known[k].role == ROLE_GPU && contents_of(layout->table, at) != TEXT))
			continue;
		layout->columns[at] = (struct column){ .role = known[k].role };
		if (known[k].role == ROLE_VALUE)
			layout->columns[at] = (struct column){
				.role = ROLE_VALUE,
				.rank = 1,
				.label = "",
				.unit = heading_of(layout->reader, header->cells[at]).unit
			};
	}
}
