/* merge.c - `kreplay merge`: from the shards' reports to the verdict and report of the whole. */
#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "base/unpack.h"
#include "cli/commands.h"
#include "cli/steps.h"
#include "github/artifact.h"
#include "github/change.h"
#include "github/comment.h"
#include "github/publish.h"
#include "shard/codec.h"
#include "shard/join.h"

struct merge {
	const struct options *options;
	struct api *api;
	struct shards shards;
	struct outcome outcome; /* its arena also holds the shards' strings */
	const char *layout;     /* of the first shard */
	struct error error;
};

/* Two versions may divide the work differently, so that some of it is in no shard. */
static bool check_layout(struct merge *merge, const cJSON *share)
{
	const char *layout = json_get_string(share, "layout");

	if (merge->shards.count == 1)
		merge->layout = arena_strdup(&merge->outcome.arena, layout);
	return text_equal(layout, merge->layout) ||
	       error_set(&merge->error,
			 "this shard is from another version of kreplay than the first; run all "
			 "shards with one version");
}

/* The merge's own list adds to the one that the shards ran with. */
static void add_always_fail(struct merge *merge)
{
	VEC_EACH (shard, merge->shards) {
		if (!shard->sharding.policy)
			continue;
		struct policy *policy = ARENA_NEW(&merge->outcome.arena, struct policy, 1);

		*policy = *shard->sharding.policy;
		policy->always_fail |= merge->options->policy.always_fail;
		shard->sharding.policy = policy;
	}
}

/* A folder may hold other JSON files as well. */
static bool read_report(struct merge *merge, const char *path, bool required)
{
	struct arena scratch = { 0 };
	const cJSON *report = json_read_file(&scratch, path, &merge->error);
	const cJSON *share = json_get(report, SHARD_KEY);
	bool ok = !required;

	if (share) {
		VEC_PUSH(merge->shards, (struct outcome){ 0 });
		ok = shard_decode(share, &merge->shards.items[merge->shards.count - 1],
				  &merge->outcome.arena, &merge->error) &&
		     check_layout(merge, share);
	} else if (report) {
		error_format(&merge->error, "it is not the --json report of a run with --shard");
	}
	arena_release(&scratch);
	return report && (ok || error_prefix(&merge->error, "%s: ", path));
}

static bool read_path(struct merge *merge, const char *path)
{
	struct arena *arena = &merge->outcome.arena;
	struct strings files = { 0 };

	if (!file_is_folder(path))
		return read_report(merge, path, true);
	bool ok = folder_list(path, arena, &files, &merge->error);

	VEC_EACH (file, files)
		if (ok && text_ends(*file, ".json"))
			ok = read_report(merge, arena_printf(arena, "%s/%s", path, *file), false);
	VEC_RELEASE(files);
	return ok;
}

/* The action uploads a shard's report as NAME-report-I-of-N. */
static bool is_shards_report(const char *name, const char *prefix)
{
	int end = 0;

	return name && text_starts(name, prefix) &&
	       sscanf(name += strlen(prefix), "%*[0-9]-of-%*[0-9]%n", &end) == 0 && end &&
	       !name[end];
}

static bool read_artifact(struct merge *merge, const cJSON *artifact, const char *name)
{
	struct arena *arena = &merge->outcome.arena;
	const char *folder = tempdir_make(arena, "shard", &merge->error), *file;

	return (folder && artifact_download(merge->api, artifact, &file, &merge->error) &&
		unpack_archive(file, name, folder, NULL, &merge->error) &&
		read_report(merge, arena_printf(arena, "%s/report.json", folder), true)) ||
	       error_prefix(&merge->error, "The artifact '%s': ", name);
}

/* The shards of one run test one commit, so their flags differ only if the title was edited before
 * some of them were run again. The newest report was read first. */
static void take_latest_flags(struct merge *merge)
{
	VEC_EACH (shard, merge->shards)
		if (shard->sharding.flags && merge->shards.items->sharding.flags)
			shard->sharding.flags = merge->shards.items->sharding.flags;
}

static bool read_own_run(struct merge *merge)
{
	const char *prefix = arena_printf(&merge->outcome.arena, "%s-report-",
					  merge->options->github.artifact_name);
	struct api_list list = artifact_list(merge->api, api_own_run(), NULL);
	struct map newest = { 0 };

	if (!api_own_run())
		return error_set(&merge->error, "usage: kreplay merge [options] REPORT...");
	bool ok = artifact_check_name(merge->options->github.artifact_name, &merge->error) &&
		  api_read_all(merge->api, &list, &merge->error);

	VEC_SORT(list.items, artifact_newest_first);
	VEC_EACH (artifact, list.items) {
		const char *name = json_get_string(*artifact, "name");

		if (ok && is_shards_report(name, prefix) &&
		    map_keep_first(&newest, span_of(name), *artifact) == *artifact)
			ok = read_artifact(merge, *artifact, name);
	}
	map_release(&newest);
	take_latest_flags(merge);
	return ok;
}

static bool read_shards(struct merge *merge)
{
	VEC_EACH (path, merge->options->operands)
		if (!read_path(merge, *path))
			return false;
	return merge->options->operands.count || read_own_run(merge);
}

/* The pull request is the event's, never one that a shard names: a fork's code may have run there.
 */
static void write_comment(struct merge *merge)
{
	struct event event;

	if (event_read(&event, &merge->options->github, &merge->error) &&
	    (event.kind != EVENT_WORKFLOW_RUN ||
	     change_complete(merge->api, &event, &merge->outcome, &merge->error)))
		comment_report(merge->api, &event, &merge->outcome);
	else
		outcome_note(&merge->outcome, true,
			     "The pull request's comment was not written. %s",
			     merge->error.message);
	event_release(&event);
}

int command_merge(const struct options *options)
{
	struct merge merge = { .options = options, .api = api_new(NULL) };

	merge.outcome.sharding.is_merged = true;
	if (read_shards(&merge)) {
		add_always_fail(&merge);
		shards_join(&merge.shards, &merge.outcome);
	} else {
		outcome_conclude(&merge.outcome, VERDICT_ERROR, "%s", merge.error.message);
	}
	if (options->github.comment)
		write_comment(&merge);
	step_report(options, &merge.outcome);
	if (getenv("GITHUB_ACTIONS"))
		publish_outcome(&merge.outcome, options->summary);
	else if (options->summary)
		publish_summary(&merge.outcome, options->summary);
	int status = verdict_exit_status(merge.outcome.verdict);

	VEC_EACH (shard, merge.shards)
		outcome_release(shard);
	VEC_RELEASE(merge.shards);
	outcome_release(&merge.outcome);
	api_free(merge.api);
	return status;
}
