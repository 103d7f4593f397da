#include "cli/head_capture.h"

#include <unistd.h>

#include "base/cleanup.h"
#include "base/environment.h"
#include "base/file.h"
#include "base/text.h"
#include "benchmark/find.h"
#include "benchmark/history.h"
#include "binary/stored_code.h"
#include "capture/capture.h"
#include "capture/includes.h"
#include "capture/limits.h"
#include "cli/capture_window.h"
#include "cli/steps.h"
#include "compare/benchmarks/benchmarks.h"

/* A folder that holds just an archive is not where the capture's files are, and a build's folder
 * is not uploaded. */
static bool is_own_folder(const struct capture *head, const char *path)
{
	return path && head->root && !head->build_outputs.count && files_are_one(head->root, path);
}

static struct capture_file *file_at(const struct capture *head, const char *path)
{
	VEC_EACH (file, head->benchmarks)
		if (text_equal(file->path, path))
			return file;
	return NULL;
}

static bool is_inside(struct capture *head, const char *source)
{
	VEC_EACH (file, head->benchmarks)
		if (head->root && files_are_one(source, arena_printf(&head->arena, "%s/%s",
								     head->root, file->path)))
			return true;
	return false;
}

/* The file keeps its name, which may be a table's title; namesakes go into numbered folders. A file
 * that an earlier run left in the capture is replaced. */
static bool add_file(struct capture *head, const char *source, struct error *error)
{
	const char *name = path_name(source) + strspn(path_name(source), ".");
	const char *path = arena_printf(&head->arena, "benchmarks/%s", name);
	struct capture_file *taken;

	for (unsigned copy = 2; (taken = file_at(head, path)) && taken->shown_as; copy++)
		path = arena_printf(&head->arena, "benchmarks/%u/%s", copy, name);
	struct capture_file file = { path, file_load(&head->arena, source, FILE_MOST_MIB, error),
				     source, capture_window_excludes(source, &head->arena) };

	if (taken)
		*taken = file;
	else
		VEC_PUSH(head->benchmarks, file);
	return file.contents.data;
}

/* `all` also writes those that came with the capture. */
static bool write_files(const struct capture *head, const char *folder, bool all,
			struct arena *arena, struct error *error)
{
	VEC_EACH (file, head->benchmarks)
		if ((all || file->shown_as) &&
		    !file_write(arena_printf(arena, "%s/%s", folder, file->path), file->contents,
				error))
			return false;
	return true;
}

static bool add_files(struct capture *head, const struct options *options, const char *path,
		      struct error *error)
{
	struct strings sources = { 0 };
	bool ok = files_find(&options->benchmarks, &head->arena, &sources, error) ||
		  error_prefix(error, "benchmarks: ");

	VEC_EACH (source, sources)
		ok = ok && (is_inside(head, *source) || add_file(head, *source, error));
	return ok &&
	       (!is_own_folder(head, path) || write_files(head, path, false, &head->arena, error));
}

struct capture *head_capture_load(const struct options *options, const char *path,
				  struct outcome *outcome)
{
	struct capture *head;
	struct error error;

	/* A missing file is a step that failed to write its kernels; only a folder is made. */
	if (path && options->benchmarks.count && access(path, F_OK) != 0 &&
	    !strpbrk(path, "*?[\n") && !strchr(path_name(path) + 1, '.') &&
	    folder_create(path, &error))
		outcome_note(outcome, true,
			     "%s did not exist, so the capture holds only benchmarks.", path);
	if (path) {
		head = step_load(options, path, path, outcome);
	} else {
		head = xcalloc(1, sizeof *head);
		head->shown_as = "benchmarks";
	}
	if (!head)
		return NULL;
	if (options->benchmarks.count && !add_files(head, options, path, &error))
		outcome_conclude(outcome, VERDICT_ERROR, "%s", error.message);
	else if (benchmarks_validate(&options->compare.bench, head, outcome))
		return head;
	capture_free(head);
	return NULL;
}

static bool copy_folder(const char *from, const char *to, struct arena *arena, struct error *error)
{
	struct strings paths = { 0 };
	bool ok = folder_list(from, arena, &paths, error);

	VEC_EACH (path, paths)
		ok = ok && file_copy(arena_printf(arena, "%s/%s", from, *path),
				     arena_printf(arena, "%s/%s", to, *path), error);
	VEC_RELEASE(paths);
	return ok;
}

static bool copy_read_files(const struct capture *head, const char *folder, struct arena *arena,
			    struct error *error)
{
	VEC_EACH (file, head->inventory)
		if (file->role == FILE_READ &&
		    !file_copy(file->on_disk, path_join(arena, folder, file->path), error))
			return false;
	return true;
}

/* Of the files that were not read, only the digests go along. */
static bool stage_build(const struct capture *head, const char *folder, struct arena *arena,
			struct error *error)
{
	struct strings paths = { 0 };
	bool ok = !head->root || folder_list_build(head->root, true, arena, &paths, NULL, error);

	VEC_EACH (path, paths) {
		const char *full = path_join(arena, head->root, *path);

		if (ok && capture_file_holds_records(*path, full))
			ok = file_copy(full, path_join(arena, folder, *path), error);
	}
	VEC_RELEASE(paths);
	return ok && copy_read_files(head, folder, arena, error) &&
	       stored_code_write(head, folder, error);
}

static bool stage(const struct capture *head, const char *path, const char *folder,
		  struct arena *arena, struct error *error)
{
	if (head->build_outputs.count)
		return stage_build(head, folder, arena, error) &&
		       write_files(head, folder, true, arena, error);
	if (head->root && !copy_folder(head->root, folder, arena, error))
		return false;
	if (!head->root && head->inventory.count) {
		if (!copy_read_files(head, folder, arena, error))
			return false;
	} else if (!head->root && (head->kernels.count || head->schedules.count)) {
		const char *blobs = arena_printf(arena, "%s/blobs", path_parent(arena, path));

		if (!file_copy(path, arena_printf(arena, "%s/capture.jsonl", folder), error) ||
		    (file_is_folder(blobs) &&
		     !copy_folder(blobs, arena_printf(arena, "%s/blobs", folder), arena, error)))
			return false;
	}
	return write_files(head, folder, true, arena, error);
}

static bool write_if_present(const char *folder, const char *name, struct span text,
			     struct arena *arena, struct error *error)
{
	return !text.data || file_write(arena_printf(arena, "%s/%s", folder, name), text, error);
}

static bool is_lone_file_with_headers(const struct capture *head)
{
	return !head->root && head->kernels.count && head->kernels.items[0]->loose &&
	       head->kernels.items[0]->include_count;
}

bool head_capture_store_baseline(const struct capture *head, const char *path, struct span history,
				 struct outcome *outcome, struct error *error)
{
	struct arena *arena = &outcome->arena;
	const char *temp = environment_get("RUNNER_TEMP", ".");
	struct span outside = outside_record(head, arena);

	if (!outside.data && !head->build_outputs.count && !is_lone_file_with_headers(head) &&
	    (!history.data || is_own_folder(head, path)))
		return write_if_present(path, HISTORY_PATH, history, arena, error);
	const char *folder = provisional_make(arena, temp, "kreplay-capture.", error);
	bool ok = folder && stage(head, path, folder, arena, error) &&
		  write_if_present(folder, HISTORY_PATH, history, arena, error) &&
		  write_if_present(folder, OUTSIDE_HEADERS_FILE, outside, arena, error);

	provisional_end(ok);
	outcome->staged = ok ? folder : NULL;
	return ok;
}
