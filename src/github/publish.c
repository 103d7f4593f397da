#include "github/publish.h"

#include "base/environment.h"
#include "base/file.h"
#include "base/text.h"
#include "finding/outcome.h"
#include "report/annotations.h"
#include "report/markdown.h"

static bool append_to_runner_file(const char *variable, struct span text, struct error *error)
{
	const char *path = environment_get(variable, NULL);

	return !path || file_append(path, text, error);
}

static bool write_summary(const struct outcome *outcome, const char *copy, struct error *error)
{
	struct strbuf page = STRBUF_INIT;

	markdown_add_report(&page, outcome, MARKDOWN_SUMMARY_LIMIT);
	bool ok = (!copy || file_write(copy, strbuf_span(&page), error)) &&
		  append_to_runner_file("GITHUB_STEP_SUMMARY", strbuf_span(&page), error);

	strbuf_release(&page);
	return ok;
}

bool publish_outputs(const char *lines, struct error *error)
{
	return append_to_runner_file("GITHUB_OUTPUT", span_of(lines), error);
}

/* The file has no escaping, so every value is a word of ours, a number, a checked sha or a file
 * that we made. */
static bool write_outputs(const struct outcome *outcome, struct error *error)
{
	struct strbuf lines = STRBUF_INIT;
	size_t failing = 0;
	bool uploads = outcome->verdict == VERDICT_BASELINE && outcome->staged;

	VEC_EACH (finding, outcome->findings)
		failing += finding->fails;
	strbuf_printf(&lines, "verdict=%s\nfindings=%zu\nfailing=%zu\nupload=%s\n",
		      verdict_name(outcome->verdict), outcome->findings.count, failing,
		      uploads ? "true" : "false");
	if (outcome->baseline.commit)
		strbuf_printf(&lines, "baseline-sha=%s\n", outcome->baseline.commit);
	if (outcome->baseline.run_id)
		strbuf_printf(&lines, "baseline-run=%s\n", outcome->baseline.run_id);
	if (outcome->sharding.shard.count)
		strbuf_printf(&lines, "suffix=-%u-of-%u\n", outcome->sharding.shard.index,
			      outcome->sharding.shard.count);
	if (outcome->kernels.compiled)
		strbuf_printf(&lines, "compiled=%zu\n", outcome->kernels.compiled);
	if (outcome->staged)
		strbuf_printf(&lines, "capture=%s\n", outcome->staged);
	bool ok = publish_outputs(lines.data, error);

	strbuf_release(&lines);
	return ok;
}

/* The terminal report, which would have said it, is out already. */
static void fail_late(struct outcome *outcome, const struct error *error)
{
	complain("%s", error->message);
	outcome_conclude(outcome, VERDICT_ERROR, "%s", error->message);
}

void publish_summary(struct outcome *outcome, const char *summary_copy)
{
	struct error error;

	if (!write_summary(outcome, summary_copy, &error))
		fail_late(outcome, &error);
}

void publish_outcome(struct outcome *outcome, const char *summary_copy)
{
	struct error error;

	publish_summary(outcome, summary_copy);
	if (!write_outputs(outcome, &error))
		fail_late(outcome, &error);
	annotations_print(stdout, outcome);
}
