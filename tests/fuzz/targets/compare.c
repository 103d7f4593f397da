/* Two captures, in base/ and head/: pairing and every report, as far as they go with no compiler.
 * Borrowing, shelving and setting aside what is unchanged must not alter the result.
 */
#include "../target.h"
#include "base/text.h"
#include "capture/capture.h"
#include "cli/steps.h"
#include "report/json_report.h"

/* NULL if a capture is refused. */
static cJSON *compare(const char *folder, bool plainly)
{
	char *argv[] = { "--launch=none", "--nvrtc=/nonexistent", plainly ? "--no-shortcuts" : NULL,
			 NULL };
	struct capture_defaults defaults = { .arch = "sm_80", .lazy_sources = !plainly };
	struct outcome outcome = { 0 };
	struct options options;
	struct error error;
	cJSON *report = NULL;

	EXPECT(options_parse(&options, FOR_DIFF, argv, &error));
	struct capture *head = capture_load(arena_printf(&options.arena, "%s/head", folder), "head",
					    &defaults, &error);
	struct capture *base = capture_load_beside(plainly ? NULL : head,
						   arena_printf(&options.arena, "%s/base", folder),
						   "base", &defaults, &error);

	if (base && head) {
		step_compare(&options, base, head, &(struct commit_tags){ 0 }, &outcome);
		report = json_report_build(&outcome);
		fuzz_report(&outcome);
	}
	capture_free(base);
	capture_free(head);
	options_release(&options);
	return report;
}

static void expect_same(const cJSON *plain, const cJSON *quick, const char *key)
{
	char *wanted = cJSON_Print(json_get(plain, key)), *got = cJSON_Print(json_get(quick, key));

	if (!text_equal(wanted, got))
		fprintf(stderr, "%s: %s\nbut done quickly: %s\n", key, wanted, got);
	EXPECT(text_equal(wanted, got));
	free(wanted);
	free(got);
}

bool fuzz_one(struct span input)
{
	const char *folder = fuzz_folder(input);
	cJSON *plain = compare(folder, true), *quick = compare(folder, false);
	bool judged = plain && !text_equal(json_get_string(plain, "verdict"), "error");

	expect_same(plain, quick, "verdict");
	if (judged) {
		expect_same(plain, quick, "findings");
		expect_same(plain, quick, "kernels");
		expect_same(plain, quick, "schedules");
	}
	cJSON_Delete(plain);
	cJSON_Delete(quick);
	return judged;
}
