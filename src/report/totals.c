#include "report/totals.h"

#include <inttypes.h>
#include <math.h>

#include "base/map.h"
#include "base/text.h"

enum { INSTRUCTION_BYTES = 16 };

static const struct measure_row {
	const char *key, *words;
	enum { RESOURCE, COUNT } from;
	int index, divisor;
} measures[TOTALS_MOST_ROWS] = {
	{ "registers", "registers", RESOURCE, RESOURCE_REGISTERS, 1 },
	{ "spill_stores", "spilled bytes", RESOURCE, RESOURCE_SPILL_STORES, 1 },
	{ "shared", "shared bytes", RESOURCE, RESOURCE_SHARED, 1 },
	{ "instructions", "instructions", RESOURCE, RESOURCE_SIZE, INSTRUCTION_BYTES },
	{ "warp_instructions", "warp instructions run", COUNT, CPU_COUNT_INSTRUCTIONS, 1 },
	{ "global_bytes", "global bytes", COUNT, CPU_COUNT_GLOBAL_BYTES, 1 },
	{ "global_sectors", "global sectors", COUNT, CPU_COUNT_GLOBAL_SECTORS, 1 },
	{ "bank_conflicts", "bank conflicts", COUNT, CPU_COUNT_BANK_CONFLICTS, 1 },
	{ "divergent_branches", "divergent branches", COUNT, CPU_COUNT_DIVERGENT_BRANCHES, 1 },
	{ "barriers", "barriers", COUNT, CPU_COUNT_BARRIERS, 1 },
};

/* A loose file's finding stands for each of its entries that changed, and any other for one. */
static size_t kernels_in(const struct finding *finding)
{
	return MAX_OF(finding->entry_count, 1);
}

static bool read_resource(const struct finding *finding, size_t kernel, int index, uint64_t *base,
			  uint64_t *head)
{
	const struct changed_entry *entry = finding->entry_count ? &finding->entries[kernel] : NULL;
	const struct resources *before = entry ? entry->base : finding->base_resources;
	const struct resources *after = entry ? entry->head : finding->head_resources;

	if (!before || !after || before->amount[index] < 0 || after->amount[index] < 0)
		return false;
	*base = (uint64_t)before->amount[index];
	*head = (uint64_t)after->amount[index];
	return true;
}

/* A built kernel's own resources are those of its worst architecture, which would skew a total. */
static void sum_over_archs(const struct finding *finding, int index, uint64_t *base, uint64_t *head)
{
	if (finding->arch_count)
		*base = *head = 0;
	for (size_t i = 0; i < finding->arch_count; i++) {
		struct finding one = { .base_resources = finding->archs[i].base_resources,
				       .head_resources = finding->archs[i].head_resources };
		uint64_t before, after;

		if (read_resource(&one, 0, index, &before, &after)) {
			*base += before;
			*head += after;
		}
	}
}

static bool add_to_total(struct total *total, const struct measure_row *row,
			 const struct finding *finding, size_t kernel)
{
	uint64_t base, head;

	if (row->from == COUNT && finding->cost && !kernel) {
		base = finding->cost->base[row->index];
		head = finding->cost->head[row->index];
	} else if (row->from == COUNT ||
		   !read_resource(finding, kernel, row->index, &base, &head)) {
		return false;
	} else {
		sum_over_archs(finding, row->index, &base, &head);
	}
	total->base += base / row->divisor;
	total->head += head / row->divisor;
	total->helped += head < base;
	total->hurt += head > base;
	return true;
}

struct totals totals_of(const struct outcome *outcome, enum finding_kind kind)
{
	struct totals totals = { .key = kind == FINDING_CODE ? "kernels" : "schedules",
				 .noun = kind == FINDING_CODE ? "kernel" : "schedule" };

	for (size_t i = 0; i < COUNT_OF(measures); i++) {
		struct total total = { .key = measures[i].key, .words = measures[i].words };
		size_t measured = 0;

		VEC_EACH (finding, outcome->findings)
			for (size_t k = 0; finding->kind == kind && k < kernels_in(finding); k++)
				measured += add_to_total(&total, &measures[i], finding, k);
		if (measured)
			totals.rows[totals.count++] = total;
		totals.findings = MAX_OF(totals.findings, measured);
	}
	return totals;
}

struct totals totals_of_work(const struct outcome *outcome)
{
	struct totals totals = { 0 };
	struct map changed = { 0 };

	VEC_EACH (finding, outcome->findings)
		if (finding->kind == FINDING_SCHEDULE && finding->cost && finding->schedule)
			map_keep_first(&changed, span_of(finding->schedule), (void *)finding);
	for (const struct measure_row *row = measures; row < measures + COUNT_OF(measures); row++) {
		struct total total = { .key = row->key, .words = row->words };

		if (row->from != COUNT)
			continue;
		totals.findings = 0;
		VEC_EACH (finding, outcome->findings)
			if (finding->kind == FINDING_SCHEDULE || !finding->schedule ||
			    !map_get(&changed, span_of(finding->schedule)))
				totals.findings += add_to_total(&total, row, finding, 0);
		if (totals.findings)
			totals.rows[totals.count++] = total;
	}
	map_release(&changed);
	return totals;
}

/* The others are small numbers, whose ratios say little. */
static bool is_bulk(const struct measure_row *row, bool counted)
{
	if (!counted)
		return row->from == RESOURCE && row->index == RESOURCE_SIZE;
	return row->from == COUNT &&
	       (row->index == CPU_COUNT_INSTRUCTIONS || row->index == CPU_COUNT_GLOBAL_BYTES ||
		row->index == CPU_COUNT_GLOBAL_SECTORS);
}

struct rise totals_largest_rise(const struct finding *finding)
{
	struct rise rise = { 0 };

	if (finding->kind != FINDING_CODE && finding->kind != FINDING_SCHEDULE)
		return rise;
	for (const struct measure_row *row = measures; row < measures + COUNT_OF(measures); row++) {
		struct total total = { 0 };

		for (size_t k = 0; is_bulk(row, finding->cost) && k < kernels_in(finding); k++)
			add_to_total(&total, row, finding, k);
		double change = (double)total.head / (double)MAX_OF(total.base, 1) - 1;

		if (total.base && total.base != total.head && (!rise.words || change > rise.change))
			rise = (struct rise){ row->words, change };
	}
	return rise;
}

#define LEAST_SHARE 0.0005 /* a smaller one rounds to 0.0% */

bool total_has_moved(const struct total *total)
{
	return fabs((double)total->head - (double)total->base) > LEAST_SHARE * (double)total->base;
}

void totals_add_share(struct strbuf *out, double share)
{
	if (fabs(share) > LEAST_SHARE)
		strbuf_printf(out, "%+.1f%%", 100 * share);
	else
		strbuf_puts(out, "0.0%");
}

void total_add_change(struct strbuf *out, const struct total *total)
{
	if (total->base)
		totals_add_share(out,
				 ((double)total->head - (double)total->base) / (double)total->base);
}

/* The bytes that its kernels store which spilled nothing before. */
static uint64_t new_spills(const struct finding *finding)
{
	uint64_t base, head, sum = 0;

	for (size_t k = 0; k < kernels_in(finding); k++)
		if (read_resource(finding, k, RESOURCE_SPILL_STORES, &base, &head) && !base)
			sum += head;
	return sum;
}

/* A kernel's `resources` finding repeats the figures of its `code` finding. */
static bool newly_spills(const struct finding *finding)
{
	return finding->kind != FINDING_RESOURCES && new_spills(finding);
}

static void describe_spill(struct strbuf *out, const struct finding *finding)
{
	strbuf_printf(out, "%" PRIu64 " B", new_spills(finding));
}

static bool loses_occupancy(const struct finding *finding)
{
	return finding->kind != FINDING_RESOURCES && finding->has_occupancy &&
	       finding->occupancy[1] < finding->occupancy[0];
}

bool totals_is_set_back(const struct finding *finding)
{
	return newly_spills(finding) || loses_occupancy(finding);
}

static void describe_occupancy(struct strbuf *out, const struct finding *finding)
{
	strbuf_printf(out, "%.0f%% -> %.0f%%", 100 * finding->occupancy[0],
		      100 * finding->occupancy[1]);
}

static bool has_unexecuted(const struct finding *finding)
{
	return finding->unexecuted && finding->unexecuted->count;
}

static void describe_unexecuted(struct strbuf *out, const struct finding *finding)
{
	enum { MOST_RANGES = 4 };
	const struct source_line *first = finding->unexecuted->lines, *line = first,
				 *end = first + finding->unexecuted->count;

	for (int ranges = 0; line < end && ranges < MOST_RANGES; ranges++, line++) {
		const struct source_line *start = line;

		while (line + 1 < end && line[1].line == line->line + 1 &&
		       text_equal(line[1].file, line->file))
			line++;
		strbuf_puts(out, ranges ? ", " : "");
		if (!ranges || !text_equal(start[-1].file, start->file))
			strbuf_printf(out, "%s%s", start->file ? start->file : "line",
				      start->file ? ":" : " ");
		strbuf_printf(out, line > start ? "%u-%u" : "%u", start->line, line->line);
	}
	if (line < end)
		strbuf_printf(out, " and %td more", end - line);
	if (end == first + 1)
		strbuf_printf(out, ": %s", first->text);
}

static bool is_narrowed(const struct finding *finding)
{
	return finding->narrowed;
}

static void describe_narrowed(struct strbuf *out, const struct finding *finding)
{
	strbuf_puts(out, finding->narrowed);
}

const struct setback setbacks[SETBACK_COUNT] = {
	{ "newly_spill", "Newly spilling", newly_spills, describe_spill },
	{ "lose_occupancy", "Lower occupancy", loses_occupancy, describe_occupancy },
	{ "unexecuted", "Changed lines that no input reached", has_unexecuted,
	  describe_unexecuted },
	{ "narrowed", "Offsets now computed in 32 bits", is_narrowed, describe_narrowed },
};

void setback_add_kernels(struct strbuf *out, const struct setback *setback,
			 const struct outcome *outcome, size_t most)
{
	size_t count = 0;

	VEC_EACH (finding, outcome->findings) {
		if (!setback->befell(finding) || count++ >= most)
			continue;
		strbuf_printf(out, "%s%s (", count > 1 ? ", " : "", finding->name);
		setback->describe(out, finding);
		strbuf_putc(out, ')');
	}
	if (count > most)
		strbuf_printf(out, " and %zu more", count - most);
}

double totals_harm(const struct finding *finding)
{
	enum { SETBACK_WEIGHT = 100 }; /* more than any logarithm of a ratio of counts */

	if (finding->kind == FINDING_RESOURCES) /* reasons are listed worst first */
		return REASON_COUNT - finding->reason;
	return SETBACK_WEIGHT * (2 * newly_spills(finding) + loses_occupancy(finding) +
				 is_narrowed(finding)) +
	       log1p(fmax(totals_largest_rise(finding).change, -0.999));
}

int totals_harm_order(const struct finding *a, const struct finding *b)
{
	double x = totals_harm(a), y = totals_harm(b);

	if (x != y)
		return x > y ? -1 : 1;
	return (a > b) - (a < b);
}
