#include "report/headline.h"

#include "base/text.h"
#include "finding/outcome.h"

void headline_add_totals(struct strbuf *out, const struct outcome *outcome)
{
	const char *separator = ": ";

	strbuf_puts(out, verdict_name(outcome->verdict));
	for (enum finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++) {
		size_t count = outcome_count(outcome, kind);

		if (count) {
			strbuf_printf(out, "%s%zu %s", separator, count, finding_kind_name(kind));
			separator = ", ";
		}
	}
	if (!outcome->findings.count && outcome->verdict == VERDICT_PASS)
		strbuf_puts(out, ": no findings");
	if (outcome->verdict == VERDICT_SKIPPED)
		strbuf_puts(out, ": nothing was checked");
}

/* The finding about a file that was not read names no kernel. */
static size_t count_unscheduled_changes(const struct outcome *outcome)
{
	size_t count = 0;

	VEC_EACH (finding, outcome->findings)
		count += finding->kind == FINDING_CODE && finding->head && !finding->schedule;
	return count;
}

static void add_kernel_coverage(struct strbuf *out, const struct outcome *outcome, size_t kernels)
{
	const char *device = outcome->device == ON_GPU ? "the GPU" : "the CPU device";
	size_t unscheduled = count_unscheduled_changes(outcome);
	bool only_built = outcome->device_code_size[1] && !outcome->schedules.compared;

	strbuf_printf(out, "Compared %zu kernel%s (%zu identical)", kernels, text_plural(kernels),
		      outcome->kernels.identical);
	if (!only_built)
		strbuf_printf(out, " and %zu schedule%s; ", outcome->schedules.compared,
			      text_plural(outcome->schedules.compared));
	if (only_built)
		strbuf_puts(out, " by their code; none was run, so no result was judged");
	else if (outcome->schedules.launched)
		strbuf_printf(out, "launched %zu on %s and judged the results of %zu",
			      outcome->schedules.launched, device, outcome->schedules.judged);
	else
		strbuf_printf(out, "launched none on %s", device);
	if (outcome->kernels.unjudged)
		strbuf_printf(out, "; left %zu more kernel%s unjudged", outcome->kernels.unjudged,
			      text_plural(outcome->kernels.unjudged));
	if (unscheduled && !only_built)
		strbuf_printf(out, "; nothing launched %zu changed kernel%s", unscheduled,
			      text_plural(unscheduled));
	if (outcome->schedules.unlaunched)
		strbuf_printf(out, "; --launch none left the results of %zu changed unjudged",
			      outcome->schedules.unlaunched);
	strbuf_putc(out, '.');
}

static void add_results(struct strbuf *out, const struct outcome *outcome)
{
	static const char *const words[] = { "bit-identical", "close (within tolerance)",
					     "different", "unjudged" };
	const size_t counts[] = { outcome->results.identical, outcome->results.close,
				  outcome->results.different, outcome->results.unjudged };
	const struct largest_error *largest = &outcome->results.largest;
	bool any = false;

	for (size_t i = 0; i < COUNT_OF(counts); i++) {
		if (counts[i])
			strbuf_printf(out, "%s %zu %s",
				      any ? "," : " Results of changed schedules:", counts[i],
				      words[i]);
		any |= counts[i] > 0;
	}
	strbuf_puts(out, any ? "." : "");
	if (largest->schedule && largest->error > 0)
		strbuf_printf(out,
			      " The largest error among the close is %.3g, on a value of %.3g.",
			      largest->error, largest->base);
}

static void add_dropped(struct strbuf *out, const struct outcome *outcome, enum drop_cause cause)
{
	const char *last = NULL;
	unsigned families = 0;
	size_t schedules = 0;

	VEC_EACH (dropped, outcome->hard_inputs.dropped) {
		if (dropped->cause != cause)
			continue;
		families |= 1U << dropped->family;
		schedules += !text_equal(last, dropped->schedule);
		last = dropped->schedule;
	}
	if (!schedules)
		return;
	strbuf_puts(out, " Dropped hard inputs (");
	families_format(families, ", ", out);
	strbuf_printf(out, ") for %zu schedule%s, where %s.", schedules, text_plural(schedules),
		      drop_cause_words[cause]);
}

static void add_relaid(struct strbuf *out, const struct outcome *outcome, bool uploads)
{
	const struct relaid_buffer *first = NULL;
	size_t count = 0;

	VEC_EACH (buffer, outcome->relaid)
		if (buffer->is_upload == uploads && !count++)
			first = buffer;
	if (!first)
		return;
	strbuf_printf(out, " The %s '%s' in %s", uploads ? "upload" : "scratch buffer",
		      first->buffer, first->schedule);
	if (count > 1)
		strbuf_printf(out, ", like %zu more,", count - 1);
	strbuf_puts(out, uploads ? " differs, and results agree once each side starts from its own."
				 : " differs, and the results that depend on it agree.");
}

static void add_hard_inputs(struct strbuf *out, const struct outcome *outcome)
{
	if (outcome->hard_inputs.tried)
		strbuf_printf(out, " Hard inputs were tried on %zu.", outcome->hard_inputs.tried);
	for (enum drop_cause cause = DROP_NONE + 1; cause < DROP_CAUSE_COUNT; cause++)
		add_dropped(out, outcome, cause);
}

static void add_ignored(struct strbuf *out, const struct outcome *outcome)
{
	static const char *const nouns[] = { "kernel", "schedule", "benchmark" };
	const size_t counts[] = { outcome->ignored.kernels, outcome->ignored.schedules,
				  outcome->ignored.benchmarks };
	bool any = false;

	for (size_t i = 0; i < COUNT_OF(counts); i++) {
		if (counts[i])
			strbuf_printf(out, "%s %zu %s%s",
				      any ? "," : " Ignored by the configuration:", counts[i],
				      nouns[i], text_plural(counts[i]));
		any |= counts[i] > 0;
	}
	strbuf_puts(out, any ? "." : "");
}

void headline_add_coverage(struct strbuf *out, const struct outcome *outcome)
{
	size_t kernels = outcome->kernels.identical + outcome->kernels.source +
			 outcome->kernels.code + outcome->kernels.broken;
	bool only_benchmarks = outcome->benchmarks.rows.count && !kernels &&
			       !outcome->kernels.unjudged && !outcome->schedules.compared;

	if (!outcome->compared)
		return;
	if (!only_benchmarks)
		add_kernel_coverage(out, outcome, kernels);
	add_results(out, outcome);
	add_relaid(out, outcome, false);
	add_relaid(out, outcome, true);
	add_hard_inputs(out, outcome);
	if (outcome->benchmarks.rows.count)
		strbuf_printf(out, "%sJudged %zu of %zu benchmark%s.", only_benchmarks ? "" : " ",
			      outcome->benchmarks.judged, outcome->benchmarks.compared,
			      text_plural(outcome->benchmarks.compared));
	add_ignored(out, outcome);
}
