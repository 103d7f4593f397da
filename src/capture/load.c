/* load.c - from a path to a capture: a file, a folder, or an archive of a folder. */
#include <fnmatch.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "base/unpack.h"
#include "capture/reader.h"

/* An artifact is a zip, which may hold the user's own zip or tar. */
enum { MOST_NESTED_ARCHIVES = 2 };

static bool read_archive(struct reader *reader, const char *path, unsigned depth);

static bool read_benchmark(struct reader *reader, const char *full, const char *path)
{
	struct span contents = file_load(reader->arena, full, FILE_MOST_MIB, reader->error);

	VEC_PUSH(reader->capture->benchmarks, (struct capture_file){ path, .contents = contents });
	return contents.data;
}

static bool is_named_as_records(const char *path)
{
	return path_has_ending(path, ".jsonl");
}

/* A record that uses a blob has it in its identity or its contents. */
bool capture_file_is_blob(const char *path)
{
	return fnmatch("*blobs/*", path, 0) == 0 &&
	       strspn(path_name(path), "0123456789abcdef") == 2 * sizeof(struct digest);
}

bool capture_file_holds_records(const char *path, const char *on_disk)
{
	return capture_file_is_blob(path) ||
	       (is_named_as_records(path) && jsonl_recognises(on_disk));
}

/* A build folder's sources were for its own compiler, and its logs are no records. */
static bool read_file(struct reader *reader, const char *path, bool in_build, struct strings *loose)
{
	struct capture *capture = reader->capture;
	const char *full = path_join(reader->arena, capture->root, path);
	const char *shown_as = arena_printf(reader->arena, "%s/%s", capture->shown_as, path);
	bool is_loose_code = path_has_ending(path, ".ptx .cubin"), added = false;

	if (capture_file_is_blob(path) || path_is_compiler_test(path))
		return true;
	if (in_build ? capture_file_holds_records(path, full)
		     : is_named_as_records(path) && !text_starts(path, "benchmarks/"))
		return jsonl_read(reader, full, shown_as);
	if (!is_loose_code && (in_build || build_output_recognises(full)) &&
	    !build_outputs_add(capture, path, full, shown_as, &added, reader->error))
		return false;
	if (added || strstr(full + strlen(capture->root), "/.libs/"))
		return true;
	/* A library may keep the sources of its benchmarks in a folder of that name. */
	if (!in_build && text_starts(path, "benchmarks/") && !loose_is_kernel(path))
		return read_benchmark(reader, full, path);
	VEC_PUSH(*loose, path);
	return true;
}

static bool read_files(struct reader *reader, const struct strings *paths, bool unpacked)
{
	struct capture *capture = reader->capture;
	struct strings loose = { 0 };
	bool ok = true, in_build = folder_is_build(capture->root, reader->arena);

	VEC_EACH (path, *paths)
		ok = ok && read_file(reader, *path, in_build, &loose);
	ok = ok && loose_read(reader, capture->root, &loose, unpacked ? NULL : capture->root);
	VEC_RELEASE(loose);
	return ok;
}

/* An archive of a folder often has that folder's name before every path. */
static void enter_top_folder(struct reader *reader, struct strings *paths)
{
	const char *slash = paths->count ? strchr(paths->items[0], '/') : NULL;

	if (!slash || text_starts(paths->items[0], "benchmarks/"))
		return;
	size_t size = (size_t)(slash - paths->items[0]);
	struct capture *capture = reader->capture;

	VEC_EACH (path, *paths)
		if (strncmp(*path, paths->items[0], size + 1) != 0)
			return;
	capture->top_folder = arena_copy(reader->arena, paths->items[0], size);
	capture->root = arena_printf(reader->arena, "%s/%s", capture->root, capture->top_folder);
	VEC_EACH (path, *paths)
		*path += size + 1;
}

static bool read_lone_benchmark(struct reader *reader, const char *path)
{
	bool ok = read_benchmark(reader, path,
				 arena_printf(reader->arena, "benchmarks/%s", path_name(path)));

	reader->capture->benchmarks.items->shown_as = reader->capture->shown_as;
	return ok;
}

/* An artifact holds a capture of one file under that file's own name, whatever it is. */
static bool is_oddly_named_lone_file(const char *path, const char *on_disk)
{
	struct listed_file file = { .path = path, .on_disk = on_disk };
	struct error ignored;

	return !strchr(path, '/') && !is_named_as_records(path) && !loose_is_kernel(path) &&
	       !(listed_file_inspect(&file, &ignored) && file.role == FILE_BINARY);
}

static bool read_folder(struct reader *reader, const char *root, unsigned depth)
{
	struct strings paths = { 0 };
	bool ok = folder_list_build(root, folder_is_build(root, reader->arena), reader->arena,
				    &paths, &reader->capture->unfollowed_links, reader->error);
	const char *only = paths.count == 1 && depth < MOST_NESTED_ARCHIVES
				   ? arena_printf(reader->arena, "%s/%s", root, paths.items[0])
				   : NULL;

	reader->capture->root = root;
	if (ok && only && unpack_recognises(only) && !build_output_recognises(only)) {
		ok = read_archive(reader, only, depth);
	} else if (ok && only && depth && is_oddly_named_lone_file(paths.items[0], only)) {
		ok = jsonl_recognises(only) ? jsonl_read(reader, only, reader->capture->shown_as)
					    : read_lone_benchmark(reader, only);
	} else if (ok) {
		if (depth)
			enter_top_folder(reader, &paths);
		ok = read_files(reader, &paths, depth > 0);
	}
	VEC_RELEASE(paths);
	return ok;
}

static unsigned limit_of_file(const char *path)
{
	if (capture_file_is_blob(path))
		return BLOB_MOST_MIB;
	return loose_is_kernel(path) || text_starts(path, "benchmarks/") ||
			       strstr(path, "/benchmarks/")
		       ? FILE_MOST_MIB
		       : 0;
}

static bool read_archive(struct reader *reader, const char *path, unsigned depth)
{
	const char *folder = tempdir_make(reader->arena, "capture", reader->error);

	return folder &&
	       unpack_archive(path, reader->capture->shown_as, folder, limit_of_file,
			      reader->error) &&
	       read_folder(reader, folder, depth + 1);
}

static bool is_named_as_archive(const char *path)
{
	return text_ends(path, ".zip") || text_ends(path, ".tar") || text_ends(path, ".tgz") ||
	       strstr(path_name(path), ".tar.");
}

/* Whatever a file holds, it is read as part of a build or else compared by its bytes. */
static bool read_build_output(struct reader *reader, const char *path, const char *name,
			      const char *shown_as)
{
	struct listed_file file = { name, .on_disk = path };
	bool added;

	if (!build_outputs_add(reader->capture, name, path, shown_as, &added, reader->error) ||
	    (!added && !listed_file_inspect(&file, reader->error)))
		return false;
	if (!added)
		VEC_PUSH(reader->capture->inventory, file);
	return true;
}

static bool read_listed(struct reader *reader, const struct strings *paths)
{
	VEC_EACH (item, *paths) {
		const char *path = arena_strdup(reader->arena, *item);

		if (!path_is_compiler_test(path) && !read_build_output(reader, path, path, path))
			return false;
	}
	return true;
}

/* Benchmarks are written as JSON Lines too, but every record has a type. */
static bool is_records_by_name(const char *path)
{
	struct strbuf text = STRBUF_INIT;
	struct error ignored;

	if (!is_named_as_records(path))
		return false;
	bool whole = file_read_at_most(path, FILE_MOST_MIB, &text, &ignored);

	text_decode(&text);
	bool untyped = whole && span_contains(strbuf_span(&text), "\":") &&
		       !span_contains(strbuf_span(&text), "\"type\"");

	strbuf_release(&text);
	return !untyped;
}

static bool read_path(struct reader *reader, const char *path)
{
	if (file_is_folder(path))
		return read_folder(reader, path, 0);
	if (file_is_regular(path) && !loose_is_kernel(path) && build_output_recognises(path))
		return read_build_output(reader, path, path_name(path), reader->capture->shown_as);
	if (file_is_regular(path) && path_has_ending(path, ".so .o .a .fatbin"))
		return error_set(
			reader->error,
			"%s: offset 0: it is damaged, or no ELF file, static library or fat binary",
			reader->capture->shown_as);
	/* Looking into a pipe would use up its first bytes. */
	if (file_is_regular(path) && (unpack_recognises(path) || is_named_as_archive(path)))
		return read_archive(reader, path, 0);
	if (file_is_regular(path) && !loose_is_kernel(path) && !jsonl_recognises(path) &&
	    !is_records_by_name(path))
		return read_lone_benchmark(reader, path);
	if (!loose_is_kernel(path) || !file_is_regular(path))
		return jsonl_read(reader, path, reader->capture->shown_as);
	const char *folder = path_parent(reader->arena, path), *name = path_name(path);

	return loose_read(reader, folder, &(struct strings){ &name, 1, 1 }, folder);
}

static int schedule_order(const void *left, const void *right)
{
	const struct schedule *a = left, *b = right;
	int order = strcmp(a->name, b->name);

	order = order ? order : strcmp(a->place.file, b->place.file);
	return order ? order : (int)a->place.line - (int)b->place.line;
}

static bool sort_schedules(struct capture *capture, struct error *error)
{
	VEC_SORT(capture->schedules, schedule_order);
	for (size_t i = 1; i < capture->schedules.count; i++) {
		const struct schedule *first = &capture->schedules.items[i - 1], *again = first + 1;

		if (text_equal(first->name, again->name))
			return error_set(
				error,
				"%s:%u: the schedule name '%s' is repeated: %s:%u has it too",
				again->place.file, again->place.line, again->name,
				first->place.file, first->place.line);
	}
	return true;
}

/* The cap that a module was loaded with is recorded among the hints of its launches. A kernel has
 * one build, so it takes the lowest cap, with which all of them can be launched. */
static void take_register_caps(const struct capture *capture)
{
	static const char option[] = "maxrregcount=";

	VEC_EACH (schedule, capture->schedules) {
		for (const struct op *op = schedule->ops; op < schedule->ops + schedule->op_count;
		     op++) {
			const char *given = op->hints ? strstr(op->hints, option) : NULL;
			unsigned long cap = given ? strtoul(given + strlen(option), NULL, 10) : 0;
			struct kernel *kernel = (struct kernel *)op->kernel;

			if (cap && cap <= UINT8_MAX &&
			    (!kernel->register_cap || cap < kernel->register_cap))
				kernel->register_cap = (uint8_t)cap;
		}
	}
}

static char *without_final_slashes(struct arena *arena, const char *path)
{
	size_t size = strlen(path);

	while (size > 1 && path[size - 1] == '/')
		size--;
	return arena_copy(arena, path, size);
}

struct capture *capture_load_beside(const struct capture *sibling, const char *path,
				    const char *shown_as, const struct capture_defaults *defaults,
				    struct error *error)
{
	struct capture *capture = xcalloc(1, sizeof *capture);
	struct reader reader = {
		.capture = capture, .arena = &capture->arena, .defaults = defaults, .error = error
	};

	capture->shown_as = without_final_slashes(reader.arena, shown_as);
	if (sibling)
		dedup_begin(&reader, sibling);
	bool ok = (defaults->matches.count
			   ? read_listed(&reader, &defaults->matches)
			   : read_path(&reader, without_final_slashes(reader.arena, path))) &&
		  sort_schedules(capture, error);

	dedup_end(&reader);
	if (!ok) {
		capture_free(capture);
		return NULL;
	}
	take_register_caps(capture);
	return capture;
}

struct capture *capture_load(const char *path, const char *shown_as,
			     const struct capture_defaults *defaults, struct error *error)
{
	return capture_load_beside(NULL, path, shown_as, defaults, error);
}
