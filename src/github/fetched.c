#include "github/fetched.h"

#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

#define ARTIFACT_FILE "artifact.zip"
#define RECORD_FILE ".baseline.json"

static const char *inside(struct arena *arena, const char *folder, const char *name)
{
	return arena_printf(arena, "%s/%s", folder, name);
}

bool fetched_prepare(const char *folder, struct error *error)
{
	struct arena arena = { 0 };
	struct strings paths = { 0 };

	if (unlink(inside(&arena, folder, RECORD_FILE)) == 0)
		unlink(inside(&arena, folder, ARTIFACT_FILE));
	bool ok = folder_create(folder, error) && folder_list(folder, &arena, &paths, error);

	if (ok && paths.count)
		ok = error_set(error, "%s holds other files, such as %s; name an empty folder",
			       folder, paths.items[0]);
	VEC_RELEASE(paths);
	arena_release(&arena);
	return ok;
}

static bool move_file(const char *from, const char *to, struct error *error)
{
	struct strbuf bytes = STRBUF_INIT;
	bool ok = rename(from, to) == 0 ||
		  (file_read(from, &bytes, error) && file_write(to, strbuf_span(&bytes), error));

	strbuf_release(&bytes);
	return ok;
}

bool fetched_save(const char *folder, const struct baseline_query *query,
		  const struct baseline *baseline, struct error *error)
{
	struct arena arena = { 0 };
	cJSON *record = cJSON_CreateObject();

	json_add_text(record, "branch", query->branch);
	json_add_text(record, "artifact", query->artifact_name);
	json_add_text(record, "commit", baseline->run.sha);
	json_add_text(record, "created_at", baseline->run.created_at);
	cJSON_AddNumberToObject(record, "run", (double)baseline->run.id);
	char *text = cJSON_Print(record);
	bool ok = move_file(baseline->file, inside(&arena, folder, ARTIFACT_FILE), error) &&
		  file_write(inside(&arena, folder, RECORD_FILE), span_of(text), error);

	cJSON_free(text);
	cJSON_Delete(record);
	arena_release(&arena);
	return ok;
}

static bool read_record(const cJSON *record, const struct baseline_query *query,
			struct arena *arena, struct run *run, struct error *error)
{
	run->id = api_number(record, "run");
	run->sha = arena_strdup(arena, api_sha(json_get_string(record, "commit")));
	run->created_at = arena_strdup(arena, json_get_string(record, "created_at"));
	if (!run->id || !run->sha || !run->created_at)
		return error_set(error, "it names no run and commit");
	if (!text_equal(json_get_string(record, "branch"), query->branch) ||
	    !text_equal(json_get_string(record, "artifact"), query->artifact_name))
		return error_set(error, "it is not the artifact '%s' of %s", query->artifact_name,
				 query->branch);
	return true;
}

bool fetched_load(const char *folder, const struct baseline_query *query, struct arena *arena,
		  struct baseline *baseline, struct error *error)
{
	const char *path = inside(arena, folder, RECORD_FILE);
	struct strbuf text = STRBUF_INIT;

	*baseline = (struct baseline){ .state = BASELINE_NONE };
	if (!file_is_regular(path))
		return true;
	if (!file_read(path, &text, error))
		return false;
	cJSON *record = json_parse(strbuf_span(&text), error);
	bool ok = record && read_record(record, query, arena, &baseline->run, error);

	baseline->state = BASELINE_FOUND;
	baseline->file = inside(arena, folder, ARTIFACT_FILE);
	cJSON_Delete(record);
	strbuf_release(&text);
	return ok || error_prefix(error, "%s: ", path);
}
