#include "cli/steps.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/progress.h"
#include "base/text.h"
#include "benchmark/find.h"
#include "capture/capture.h"
#include "compare/benchmarks/benchmarks.h"
#include "compare/builds/builds.h"
#include "compare/compare.h"
#include "finding/demangled.h"
#include "report/html.h"
#include "report/json_report.h"
#include "report/markdown.h"
#include "report/terminal.h"

/* A name may hold brackets of its own. */
static bool is_glob(const char *path)
{
	return strpbrk(path, "*?[\n") && access(path, F_OK) != 0;
}

struct capture *step_read(const struct capture *sibling, const char *path, const char *shown_as,
			  struct capture_defaults defaults, struct error *error)
{
	struct arena scratch = { 0 };
	struct capture *capture = NULL;

	if (!is_glob(path) ||
	    files_find(&(struct strings){ &path, 1, 1 }, &scratch, &defaults.matches, error))
		capture = capture_load_beside(sibling, path, shown_as, &defaults, error);
	arena_release(&scratch);
	if (!capture || device_code_read(capture, error))
		return capture;
	capture_free(capture);
	return NULL;
}

struct capture *step_load_beside(const struct options *options, const struct capture *head,
				 const char *path, const char *shown_as, struct outcome *outcome)
{
	const struct replay_settings *settings = &options->compare.replay;
	struct capture_defaults defaults = { settings->arch, settings->nvrtc_options,
					     .lazy_sources = true };
	struct error error;
	struct capture *capture = step_read(head, path, shown_as, defaults, &error);

	if (!capture)
		outcome_conclude(outcome, VERDICT_ERROR, "%s", error.message);
	return capture;
}

struct capture *step_load(const struct options *options, const char *path, const char *shown_as,
			  struct outcome *outcome)
{
	return step_load_beside(options, NULL, path, shown_as, outcome);
}

static bool check_command(const struct capture *head, struct outcome *outcome)
{
	if (head->exit_status)
		outcome_conclude(outcome, VERDICT_ERROR,
				 "%s: the captured command failed with exit status %d, "
				 "and no flag accepts that.",
				 head->shown_as, head->exit_status);
	return !head->exit_status;
}

bool step_check_head(const struct capture *head, struct outcome *outcome)
{
	if (!check_command(head, outcome))
		return false;
	if (!capture_is_empty(head))
		return true;
	outcome_conclude(outcome, VERDICT_ERROR,
			 "%s: the capture is empty: it holds no kernel, launch or benchmark.",
			 head->shown_as);
	outcome->next_step = "Check that the step which makes the capture ran, and wrote it there.";
	return false;
}

static bool check_parts(const struct capture *capture, struct outcome *outcome)
{
	unsigned missing = capture_missing_part(capture);

	if (missing)
		outcome_conclude(outcome, VERDICT_ERROR, "%s: part %u/%u is missing.",
				 capture->shown_as, missing, capture->part_count);
	return !missing;
}

bool step_check_fit_for_baseline(const struct capture *head, struct outcome *outcome)
{
	if (!step_check_head(head, outcome) || !check_parts(head, outcome))
		return false;
	if (head->partial)
		outcome_conclude(outcome, VERDICT_ERROR,
				 "%s: a partial capture cannot become a baseline.", head->shown_as);
	return !head->partial;
}

void step_skip(const struct capture *head, struct outcome *outcome)
{
	if (!head || step_check_head(head, outcome))
		outcome_conclude(outcome, VERDICT_SKIPPED,
				 "Nothing was compared, because the author asked for that with "
				 "[skip_process_replay].");
}

static bool check_variants(const struct capture *base, const struct capture *head,
			   struct outcome *outcome)
{
	if (!base->variant || !head->variant || text_equal(base->variant, head->variant))
		return true;
	outcome_conclude(outcome, VERDICT_ERROR, "%s is of variant '%s', but %s is of '%s'.",
			 base->shown_as, base->variant, head->shown_as, head->variant);
	outcome->next_step = "Give each leg of the matrix an artifact-name of its own.";
	return false;
}

static bool has_folder(const struct capture *capture, const char *prefix)
{
	VEC_EACH (file, capture->inventory)
		if (text_starts(file->path, prefix))
			return true;
	return false;
}

/* An archive's one top folder is taken for its wrapping, unless the other capture has it too. */
static struct capture *reload_with_top_folder(const struct options *options,
					      const struct capture *capture,
					      const struct capture *other, struct outcome *outcome)
{
	if (!capture->top_folder || text_equal(capture->top_folder, other->top_folder) ||
	    !has_folder(other, arena_printf(&outcome->arena, "%s/", capture->top_folder)))
		return NULL;
	struct capture *whole = step_load(options, path_parent(&outcome->arena, capture->root),
					  capture->shown_as, outcome);

	for (size_t i = 0; whole && i < whole->kernels.count; i++)
		if (whole->kernels.items[i]->loose)
			whole->kernels.items[i]->origin.file = NULL; /* it is in the tempdir */
	return whole;
}

static void compare_kernels(const struct options *options, const struct capture *base,
			    const struct capture *head, struct outcome *outcome)
{
	struct capture *whole_base = reload_with_top_folder(options, base, head, outcome);
	struct capture *whole_head = reload_with_top_folder(options, head, base, outcome);
	struct error error;

	if (!compare_captures(whole_base ? whole_base : base, whole_head ? whole_head : head,
			      &options->compare, outcome, &error))
		outcome_conclude(outcome, VERDICT_ERROR, "%s", error.message);
	capture_free(whole_base);
	capture_free(whole_head);
}

static void compare_builds(const struct compare_settings *settings, const struct capture *base,
			   const struct capture *head, struct outcome *outcome)
{
	const struct device_code *sides[SIDES] = { base->device_code, head->device_code };

	builds_compare(sides,
		       &(struct build_settings){ &settings->kernels.ignore,
						 &settings->resource_rules, settings->html_details,
						 settings->shard.count > 0 },
		       outcome);
}

/* `merge` judges all shards' findings again, on these terms. */
static void keep_terms(const struct options *options, const struct commit_tags *flags,
		       struct outcome *outcome)
{
	struct partition shard = options->compare.shard;
	struct commit_tags *kept = ARENA_NEW(&outcome->arena, struct commit_tags, 1);

	*kept = *flags;
	outcome->sharding.flags = kept;
	outcome->sharding.policy = &options->policy;
	outcome->sharding.note_count = outcome->notes.count;
	outcome_note(
		outcome, false,
		"This is shard %u of %u, which judged only its share. `kreplay merge` gives the "
		"verdict on the whole.",
		shard.index, shard.count);
}

void step_compare(const struct options *options, const struct capture *base,
		  const struct capture *head, const struct commit_tags *flags,
		  struct outcome *outcome)
{
	/* What a failed command did capture is still compared, to help find out why it failed. */
	step_check_head(head, outcome);
	if (capture_is_empty(head) || !check_parts(head, outcome) ||
	    !check_variants(base, head, outcome))
		return;
	if (shard_leads(options->compare.shard) &&
	    !benchmarks_compare(&options->compare.bench, base, head, outcome))
		return;
	compare_kernels(options, base, head, outcome);
	outcome_demangle(outcome);
	if (shard_leads(options->compare.shard))
		compare_builds(&options->compare, base, head, outcome);
	if (options->compare.shard.count && outcome->verdict != VERDICT_ERROR)
		keep_terms(options, flags, outcome);
	policy_apply(&options->policy, flags, outcome);
}

/* An earlier run's report must not be taken for this one's. */
static void note_unwritten(const char *path, const struct error *error, struct outcome *outcome)
{
	struct stat status;

	outcome_conclude(outcome, VERDICT_ERROR, "%s", error->message);
	if (lstat(path, &status) == 0 && S_ISREG(status.st_mode))
		unlink(path);
}

int step_report(const struct options *options, struct outcome *outcome)
{
	struct error error;

	progress_clear();
	outcome->sharding.shard = options->compare.shard;
	if (options->markdown && !markdown_report_write(options->markdown, outcome, &error))
		note_unwritten(options->markdown, &error, outcome);
	if (options->html && !html_report_write(options->html, outcome, &error))
		note_unwritten(options->html, &error, outcome);
	if (options->json && !json_report_write(options->json, outcome, &error))
		note_unwritten(options->json, &error, outcome);
	terminal_report(stdout, outcome);
	if (outcome->verdict == VERDICT_ERROR)
		complain("%s", outcome->why);
	return verdict_exit_status(outcome->verdict);
}
