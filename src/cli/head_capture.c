#include "cli/head_capture.h"

#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "benchmark/find.h"
#include "benchmark/history.h"
#include "capture/capture.h"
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

static bool write_added_files(struct capture *head, const char *folder, struct error *error)
{
	VEC_EACH (file, head->benchmarks)
		if (file->shown_as &&
		    !file_write(path_join(&head->arena, folder, file->path), file->contents, error))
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
	return ok && (!is_own_folder(head, path) || write_added_files(head, path, error));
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

bool head_capture_keep_history(const struct capture *head, const char *path, struct span history,
			       struct error *error)
{
	struct arena arena = { 0 };
	bool ok = !history.data || !is_own_folder(head, path) ||
		  file_write(path_join(&arena, path, HISTORY_PATH), history, error);

	arena_release(&arena);
	return ok;
}
