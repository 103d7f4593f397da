/* A result file in any format, compared with itself and then carried into a history. */
#include "compare/benchmarks/benchmarks.h"
#include "../target.h"
#include "benchmark/history.h"
#include "benchmark/settings.h"
#include "capture/capture.h"
#include "finding/policy.h"

static bool succeed(const struct bench_settings *settings, struct span input)
{
	struct capture_file file = { .path = "benchmarks/results", .contents = input };
	struct capture capture = { .shown_as = "input", .benchmarks = { &file, 1, 1 } };
	struct history_update update = { .reset = &(struct strings){ 0 } };
	struct strbuf written = STRBUF_INIT;
	struct history history = { 0 };
	struct outcome outcome = { 0 };
	struct error error;
	bool ok = benchmarks_succeed(settings, &capture, &capture, &update, &written, &outcome);

	if (ok) {
		EXPECT(!outcome_count(&outcome, FINDING_SLOWER) &&
		       !outcome_count(&outcome, FINDING_FASTER) &&
		       !outcome_count(&outcome, FINDING_ADDED) &&
		       !outcome_count(&outcome, FINDING_REMOVED));
		EXPECT(!written.size || history_read(&history, strbuf_span(&written), &error));
		policy_apply(&(struct policy){ .fail_on = DEFAULT_FAIL_ON },
			     &(struct commit_tags){ 0 }, &outcome);
	}
	fuzz_report(&outcome);
	history_release(&history);
	strbuf_release(&written);
	return ok;
}

bool fuzz_one(struct span input)
{
	struct log_metric total = { .name = "total", .pattern = "total {value} {unit}" };
	struct bench_settings plain = { .threshold = 5 };
	struct bench_settings for_logs = { .threshold = 5, .logs = { &total, 1, 1 } };
	struct column columns[] = { { "op", .role = ROLE_NAME },
				    { "n", .role = ROLE_KEY },
				    { "ms", .role = ROLE_VALUE } };
	struct table_description table = { .columns = { columns, 3, 3 } };
	struct bench_settings described = { .threshold = 5, .tables = { &table, 1, 1 } };

	return succeed(&plain, input) || succeed(&described, input) || succeed(&for_logs, input);
}
