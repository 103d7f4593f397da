#include "github/fetched.h"

#include <unistd.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"

#define RECORD_FILE ".baseline.json"

static const char *artifact_in(struct arena *arena, const char *folder, const cJSON *record)
{
	const char *name = json_get_string(record, "file");

	return path_join(arena, folder, name ? path_name(name) : "artifact.zip");
}

bool fetched_prepare(const char *folder, struct error *error)
{
	struct arena arena = { 0 };
	struct strings paths = { 0 };
	const char *path = path_join(&arena, folder, RECORD_FILE);
	const cJSON *record = file_is_regular(path) ? json_read_file(&arena, path, error) : NULL;

	if (unlink(path) == 0)
		unlink(artifact_in(&arena, folder, record));
	bool ok = folder_create(folder, error) && folder_list(folder, &arena, &paths, error);

	if (ok && paths.count)
		ok = error_set(error, "%s holds other files, such as %s; name an empty folder",
			       folder, paths.items[0]);
	VEC_RELEASE(paths);
	arena_release(&arena);
	return ok;
}

static cJSON *describe(const struct baseline_query *query, const struct baseline *baseline)
{
	cJSON *record = cJSON_CreateObject();

	json_add_text(record, "branch", query->branch);
	json_add_text(record, "artifact", query->settings->artifact_name);
	json_add_text(record, "file", path_name(baseline->file));
	json_add_text(record, "run_branch", baseline->run.branch);
	json_add_text(record, "commit", baseline->run.sha);
	json_add_text(record, "created_at", baseline->run.created_at);
	cJSON_AddNumberToObject(record, "run", (double)baseline->run.id);
	cJSON_AddNumberToObject(record, "end", baseline->run.end);
	return record;
}

bool fetched_save(const char *folder, const struct baseline_query *query,
		  const struct baseline *baseline, struct error *error)
{
	struct arena arena = { 0 };
	const char *artifact = path_join(&arena, folder, path_name(baseline->file));
	sigset_t signals;

	/* Without its record, the artifact would be a stranger's file to the next fetch. */
	cleanup_hold_signals(&signals);
	bool ok =
		rename(baseline->file, artifact) == 0 || file_copy(baseline->file, artifact, error);

	ok = ok && json_write_file(path_join(&arena, folder, RECORD_FILE),
				   describe(query, baseline), error);
	if (!ok)
		unlink(artifact);
	cleanup_resume_signals(&signals);
	arena_release(&arena);
	return ok;
}

static bool read_record(const cJSON *record, const struct baseline_query *query, struct run *run,
			struct error *error)
{
	run->id = api_number(record, "run");
	run->sha = api_sha(json_get_string(record, "commit"));
	run->branch = json_get_string(record, "run_branch");
	run->created_at = json_get_string(record, "created_at");
	run->end = (enum run_end)MIN_OF(api_number(record, "end"), RUN_UNFINISHED);
	if (!run->id || !run->sha || !run->branch || !run->created_at)
		return error_set(error, "it names no run and commit");
	if (!text_equal(json_get_string(record, "branch"), query->branch) ||
	    !text_equal(json_get_string(record, "artifact"), query->settings->artifact_name))
		return error_set(error, "it is not the artifact '%s' of %s",
				 query->settings->artifact_name, query->branch);
	return true;
}

bool fetched_load(const char *folder, const struct baseline_query *query, struct arena *arena,
		  struct baseline *baseline, struct error *error)
{
	const char *path = path_join(arena, folder, RECORD_FILE);

	*baseline = (struct baseline){ .state = BASELINE_NONE };
	if (!file_is_regular(path))
		return true;
	const cJSON *record = json_read_file(arena, path, error);

	if (!record)
		return false;
	*baseline = (struct baseline){ BASELINE_FOUND, .file = artifact_in(arena, folder, record) };
	return read_record(record, query, &baseline->run, error) ||
	       error_prefix(error, "%s: ", path);
}
