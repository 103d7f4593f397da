/* replay.c - `kreplay replay`: profiles one capture, or has the project's generator remake it. */
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/steps.h"
#include "compare/compare.h"
#include "generator/generator.h"
#include "recorder/folder.h"

#define REGENERATED_FILE "regenerated.jsonl"

enum { MOST_FAILURES_SHOWN = 5 };

static void print_line(const char *label, struct span text)
{
	fputs(label, stdout);
	text_print_safe(stdout, text.data, text.size);
	putchar('\n');
}

/* The last result goes before the generator starts, so that it cannot pass for the new one. */
static bool prepare_output(const char *folder, struct arena *arena, struct error *error)
{
	struct strings paths = { 0 };
	bool ok = folder_create(folder, error) && folder_list(folder, arena, &paths, error);

	VEC_EACH (path, paths)
		if (ok && !text_equal(*path, REGENERATED_FILE) && !text_starts(*path, "blobs/"))
			ok = error_set(error, "%s already holds %s; name an empty or new folder",
				       folder, *path);
	VEC_RELEASE(paths);
	return ok;
}

static bool clear_output(const struct options *options, struct arena *arena, struct error *error)
{
	const char *file = arena_printf(arena, "%s/" REGENERATED_FILE, options->output);

	if (!prepare_output(options->output, arena, error))
		return false;
	if (!file_is_regular(file))
		return true;
	if (!options->record.replace)
		return error_set(error, "%s already holds a capture; --replace replaces it",
				 options->output);
	unlink(file);
	folder_remove(arena_printf(arena, "%s/blobs", options->output));
	return true;
}

static bool check_base(const struct capture *base, const struct draft *draft, struct error *error)
{
	if (base->regenerated)
		return error_set(error,
				 "%s was itself regenerated; give the capture that it came from",
				 base->shown_as);
	if (capture_missing_part(base))
		return error_set(error, "%s: part %u/%u is missing", base->shown_as,
				 capture_missing_part(base), base->part_count);
	return draft->tasks.count ||
	       error_set(error, "%s: no kernel has an \"input\", so there is nothing to regenerate",
			 base->shown_as);
}

static void print_failures(const struct draft *draft, struct arena *arena)
{
	size_t shown = 0;

	VEC_EACH (task, draft->tasks) {
		const struct kernel *kernel = (*task)->kernels.items[0];

		if (!shortfall_is_failure(kernel->shortfall.kind) || shown++ >= MOST_FAILURES_SHOWN)
			continue;
		print_line("broken   ", span_of(arena_printf(arena, "%s: %s", kernel->name,
							     kernel->shortfall.message)));
		struct span rest = span_of(shown == 1 ? kernel->shortfall.log : NULL);

		for (struct span line; span_take_line(&rest, &line);)
			print_line("       | ", line);
	}
}

static void print_tally(const struct draft *draft, const struct generator_tally *tally)
{
	printf("kreplay replay: %zu distinct input%s: %zu unchanged, %zu changed, %zu broken.\n",
	       draft->tasks.count, text_plural(draft->tasks.count), tally->unchanged,
	       tally->changed, tally->broken);
	if (tally->left)
		printf("Not regenerated: %zu input%s; %s.\n", tally->left, text_plural(tally->left),
		       tally->stopped);
	if (draft->without_input)
		printf("Not regenerated: %zu kernel%s without an \"input\".\n",
		       draft->without_input, text_plural(draft->without_input));
}

static int regenerate(const struct options *options, const struct capture *base)
{
	struct generator_tally tally;
	struct arena arena = { 0 };
	struct draft draft;
	struct error error;
	int status = EXIT_TROUBLE;

	draft_init(&draft, base);
	if (check_base(base, &draft, &error) && clear_output(options, &arena, &error) &&
	    generator_run(&draft, &options->generator, options->compare.replay.jobs, &tally,
			  &error) &&
	    folder_add(options->output, REGENERATED_FILE, &draft.head, &error)) {
		print_failures(&draft, &arena);
		print_tally(&draft, &tally);
		status = tally.broken ? EXIT_FINDINGS : tally.left ? EXIT_TROUBLE : EXIT_PASSED;
	} else {
		complain("%s", error.message);
	}
	draft_release(&draft);
	arena_release(&arena);
	return status;
}

static void conclude_profile(struct outcome *outcome)
{
	size_t kernels = outcome->measured.profile.count,
	       searches = outcome->measured.searches.count;

	if (outcome->verdict == VERDICT_FAIL)
		return;
	outcome_conclude(
		outcome, VERDICT_PASS,
		"Nothing is broken in %zu kernel%s, %zu search%s and the %zu schedule%s that ran on %s.",
		kernels, text_plural(kernels), searches, searches == 1 ? "" : "es",
		outcome->schedules.launched, text_plural(outcome->schedules.launched),
		outcome->device == ON_GPU ? "the GPU" : "the CPU device");
}

static int profile(const struct options *options, const char *path)
{
	struct outcome outcome = { 0 };
	struct capture *capture = step_load(options, path, path, &outcome);
	struct error error;

	if (capture && !capture->kernels.count && !capture->schedules.count &&
	    !capture->benchmarks.count && !capture_is_empty(capture))
		outcome_conclude(
			&outcome, VERDICT_ERROR,
			"%s: it holds only build outputs, which have no launch to replay. `kreplay show` lists their kernels.",
			path);
	else if (capture && step_check_head(capture, &outcome) &&
		 !profile_capture(capture, &options->compare, &outcome, &error))
		outcome_conclude(&outcome, VERDICT_ERROR, "%s", error.message);
	policy_apply(&options->policy, &(struct commit_tags){ 0 }, &outcome);
	conclude_profile(&outcome);
	int status = step_report(options, &outcome);

	outcome_release(&outcome);
	capture_free(capture);
	return status;
}

int command_replay(const struct options *options)
{
	const struct replay_settings *settings = &options->compare.replay;
	struct capture_defaults defaults = { settings->arch, settings->nvrtc_options,
					     .lazy_sources = false };
	const char *path = options->operands.items[0];
	struct error error;

	if (!options->generator.command && !options->output)
		return profile(options, path);
	if (!options->generator.command || !options->output) {
		complain("usage: kreplay replay BASE --generator CMD -o DIR");
		return EXIT_TROUBLE;
	}
	struct capture *capture = capture_load(path, path, &defaults, &error);

	if (!capture) {
		complain("%s", error.message);
		return EXIT_TROUBLE;
	}
	int status = regenerate(options, capture);

	capture_free(capture);
	return status;
}
