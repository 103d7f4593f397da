#include "cli/stage.h"

#include "base/cleanup.h"
#include "base/environment.h"
#include "base/file.h"
#include "base/pack.h"
#include "base/text.h"
#include "benchmark/history.h"
#include "binary/stored_code.h"
#include "capture/capture.h"
#include "capture/includes.h"
#include "github/artifact.h"

#define CONFIG_FILE ".config.json"

struct staging {
	const struct capture *head;
	VEC(struct packed_file) files;
	struct map names;
	struct arena arena;
	struct error *error;
};

/* The first file of a name is kept. One with neither a place nor contents is left out. */
static void add(struct staging *staging, const char *path, const char *on_disk,
		struct span contents)
{
	const char *name = path_join(&staging->arena, STAGED_NAME, path);

	if ((on_disk || contents.data) &&
	    map_keep_first(&staging->names, span_of(name), name) == name)
		VEC_PUSH(staging->files, (struct packed_file){ name, on_disk, contents });
}

static void add_from(struct staging *staging, const char *folder, const char *path)
{
	add(staging, path, path_join(&staging->arena, folder, path), span_of(NULL));
}

static bool is_unused_blob(const struct capture *head, const char *path)
{
	return capture_file_is_blob(path) && !map_get(&head->blobs, span_of(path_name(path)));
}

/* `anything` also takes the files that hold no records. */
static bool add_folder(struct staging *staging, const char *folder, bool anything)
{
	struct strings paths = { 0 };
	bool ok = folder_list_build(folder, true, &staging->arena, &paths, NULL, staging->error);

	VEC_EACH (path, paths)
		if (!is_unused_blob(staging->head, *path) &&
		    (anything ||
		     capture_file_holds_records(*path, path_join(&staging->arena, folder, *path))))
			add_from(staging, folder, *path);
	VEC_RELEASE(paths);
	return ok;
}

static bool add_lone_records(struct staging *staging, const char *path)
{
	const char *folder = path_parent(&staging->arena, path);
	const char *blobs = path_join(&staging->arena, folder, "blobs");
	struct strings names = { 0 };

	add(staging, "capture.jsonl", path, span_of(NULL));
	if (!staging->head->blobs.count)
		return true;
	if (!folder_names(&staging->arena, blobs, &names))
		return error_set(staging->error, "%s: cannot be listed", blobs);
	VEC_SORT(names, strings_order);
	VEC_EACH (name, names)
		if (map_get(&staging->head->blobs, span_of(*name)))
			add_from(staging, folder, path_join(&staging->arena, "blobs", *name));
	return true;
}

/* Of a build's other files, only the digests go along. */
static bool add_build(struct staging *staging)
{
	const struct capture *head = staging->head;
	const char *folder = tempdir_make(&staging->arena, "code", staging->error);

	return folder && stored_code_write(head, folder, staging->error) &&
	       add_folder(staging, folder, true) &&
	       (!head->root || add_folder(staging, head->root, false));
}

static bool add_whole_folder(struct staging *staging)
{
	const struct capture *head = staging->head;
	struct arena *arena = &staging->arena;
	struct strings paths = { 0 };
	bool ok = folder_list_build(head->root, folder_is_build(head->root, arena), arena, &paths,
				    NULL, staging->error);

	/* An archive's only file is read by its contents, whatever its name. */
	if (ok && paths.count == 1 && !head->inventory.count) {
		if (head->kernels.count || head->schedules.count)
			ok = add_lone_records(staging,
					      path_join(arena, head->root, paths.items[0]));
	} else {
		VEC_EACH (path, paths)
			if (!is_unused_blob(head, *path))
				add_from(staging, head->root, *path);
	}
	VEC_RELEASE(paths);
	return ok;
}

static bool add_capture(struct staging *staging, const char *path)
{
	const struct capture *head = staging->head;

	add(staging, OUTSIDE_HEADERS_FILE, NULL, outside_record(head, &staging->arena));
	VEC_EACH (file, head->benchmarks)
		add(staging, file->path, NULL, file->contents);
	VEC_EACH (file, head->inventory)
		if (file->role == FILE_READ)
			add(staging, file->path, file->on_disk, span_of(NULL));
	if (head->build_outputs.count)
		return add_build(staging);
	if (head->root)
		return add_whole_folder(staging);
	if (head->inventory.count || (!head->kernels.count && !head->schedules.count))
		return true;
	return add_lone_records(staging, path);
}

bool stage_baseline(const struct options *options, const struct capture *head, struct span history,
		    struct outcome *outcome, struct error *error)
{
	struct staging staging = { head, .error = error };
	const char *folder = NULL, *archive = NULL;

	add(&staging, HISTORY_PATH, NULL, history);
	add(&staging, CONFIG_FILE, NULL, options->config_text);
	if (add_capture(&staging, options->capture))
		folder = provisional_make(&staging.arena, environment_get("RUNNER_TEMP", "."),
					  "kreplay-staged.", error);
	if (folder)
		archive = path_join(&outcome->arena, folder, STAGED_ARCHIVE);
	bool ok = archive && pack_archive(archive, staging.files.items, staging.files.count, error);

	provisional_end(ok);
	outcome->staged = ok ? archive : NULL;
	VEC_RELEASE(staging.files);
	map_release(&staging.names);
	arena_release(&staging.arena);
	return ok || error_prefix(error, "The baseline could not be stored. ");
}

void stage_note_configuration(const struct options *options, const struct capture *base,
			      struct outcome *outcome)
{
	struct span ours = options->config_text;
	struct arena arena = { 0 };
	struct error absent;

	if (!text_equal(base->top_folder, STAGED_NAME))
		return;
	struct span theirs = file_load(&arena, path_join(&arena, base->root, CONFIG_FILE),
				       FILE_ANY_MIB, &absent);

	if (ours.data && !span_equal(ours, theirs))
		outcome_note(
			outcome, false,
			"%s differs from the configuration of the baseline's run. This run was "
			"judged by the new one.",
			options->config);
	arena_release(&arena);
}
