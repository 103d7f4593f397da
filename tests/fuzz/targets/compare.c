/* Two captures, in base/ and head/: pairing and every report, as far as they go with no compiler.
 */
#include "../target.h"
#include "capture/capture.h"
#include "cli/check.h"

static enum verdict compare(const struct options *options, const struct capture *base,
			    const struct capture *head)
{
	struct outcome outcome = { 0 };

	check_compare(options, base, head, &(struct flags){ 0 }, &outcome);
	enum verdict verdict = outcome.verdict;

	fuzz_report(&outcome);
	return verdict;
}

bool fuzz_one(struct span input)
{
	char *argv[] = { "--launch=none", "--nvrtc=/nonexistent", "base", "head", NULL };
	const char *folder = fuzz_folder(input);
	struct options options;
	struct error error;

	EXPECT(options_parse(&options, FOR_DIFF, argv, &error));
	struct capture *base = fuzz_load(arena_printf(&options.arena, "%s/base", folder));
	struct capture *head = fuzz_load(arena_printf(&options.arena, "%s/head", folder));
	bool judged = base && head && compare(&options, base, head) != VERDICT_ERROR;

	capture_free(base);
	capture_free(head);
	options_release(&options);
	return judged;
}
