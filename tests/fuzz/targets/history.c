/* A baseline's history of results, read and extended. */
#include "benchmark/history.h"
#include "../target.h"
#include "benchmark/settings.h"
#include "capture/capture.h"
#include "compare/benchmarks/benchmarks.h"
#include "finding/policy.h"

bool fuzz_one(struct span input)
{
	struct capture_file before[] = { { "benchmarks/a",
					   .contents = span_of("gemm,10,ms\nscan,2,ms") },
					 { HISTORY_PATH, .contents = input } };
	struct capture_file after = { "benchmarks/a",
				      .contents = span_of("gemm,12,ms\nscan,1,ms") };
	struct capture base = { .shown_as = "base", .benchmarks = { before, 2, 2 } };
	struct capture head = { .shown_as = "head", .benchmarks = { &after, 1, 1 } };
	struct history_update update = { .reset = &(struct strings){ 0 } };
	struct history given = { 0 }, extended = { 0 };
	struct strbuf written = STRBUF_INIT;
	struct outcome outcome = { 0 };
	struct error error = { "" };
	bool ok = fuzz_judge(history_read(&given, input, &error), &error);

	if (benchmarks_succeed(&(struct bench_settings){ .threshold = 5 }, &base, &head, &update,
			       &written, &outcome)) {
		EXPECT(history_read(&extended, strbuf_span(&written), &error));
		policy_apply(&(struct policy){ .fail_on = DEFAULT_FAIL_ON },
			     &(struct commit_tags){ 0 }, &outcome);
	}
	fuzz_report(&outcome);
	history_release(&given);
	history_release(&extended);
	strbuf_release(&written);
	return ok;
}
