/* loose.c - .cu, .ptx and .cubin files, and the headers that they include.
 *
 * A kernel gets every file of the capture that an #include of its own could name, whatever #if
 * says. The compiler is later shown those files and no others, so nothing outside a kernel's
 * identity can change its code.
 */
#include "base/file.h"
#include "base/text.h"
#include "capture/compiler_options.h"
#include "capture/includes.h"
#include "capture/reader.h"

struct loose_file {
	struct include include;
	VEC(struct loose_file *) named; /* what it includes, once `scanned` */
	bool scanned;
	enum file_role role;
	const struct loose_file *last_user;
};

struct loose_files {
	struct loose_file **items;
	size_t count, capacity;
};

struct loose_reader {
	struct reader *reader;
	const char *root;
	const struct strings *paths;
	struct strings options, search_path;
	struct map by_path;
	struct loose_files files;
	struct outside outside;
	bool failed;
};

static const char *language_of(const char *path)
{
	return path_has_ending(path, ".cu .cu.cc .cu.cpp .cu.cxx") ? "cuda"
	       : path_has_ending(path, ".ptx")                     ? "ptx"
	       : path_has_ending(path, ".cubin")                   ? "cubin"
								   : NULL;
}

bool loose_is_kernel(const char *path)
{
	return language_of(path);
}

/* NULL if the capture has no such file. */
static struct loose_file *file_at(struct loose_reader *state, const char *path)
{
	struct arena *arena = state->reader->arena;
	struct error *error = state->reader->error;
	struct loose_file *file = map_get(&state->by_path, span_of(path));
	struct strbuf text = STRBUF_INIT;

	if (file)
		return file;
	const char *full = arena_printf(arena, "%s/%s", state->root, path);

	if (!file_is_regular(full))
		return NULL;
	/* A folder's links were checked as it was listed, but not those beside a lone file. */
	bool beside_lone_file = !state->reader->capture->root && state->files.count;

	state->failed = state->failed ||
			(beside_lone_file && !folder_check_holds(state->root, full, error)) ||
			!file_read_at_most(full, FILE_MOST_MIB, &text, error);
	text_decode(&text);
	file = ARENA_NEW(arena, struct loose_file, 1);
	file->include =
		(struct include){ path, strbuf_span(&text), digest_of(strbuf_span(&text)), true };
	file->include.text.data = strbuf_move_to(&text, arena);
	file->role = FILE_HEADER;
	*map_slot(&state->by_path, span_of(path)) = file;
	VEC_PUSH(state->files, file);
	return file;
}

/* No part of a capture, and where a checkout keeps its token. */
static bool is_hidden(const char *path)
{
	return *path == '.' || strstr(path, "/.");
}

static void link_if_present(struct loose_reader *state, struct loose_file *file, const char *folder,
			    struct span name)
{
	struct arena *arena = state->reader->arena;
	const char *path = path_confine(
		arena, arena_printf(arena, "%s/%.*s", folder, (int)name.size, name.data));
	struct loose_file *found = path && !is_hidden(path) ? file_at(state, path) : NULL;

	if (found)
		VEC_PUSH(file->named, found);
}

static void link_name(struct loose_reader *state, struct loose_file *file, struct span name)
{
	link_if_present(state, file, path_parent(state->reader->arena, file->include.name), name);
	VEC_EACH (folder, state->search_path)
		link_if_present(state, file, *folder, name);
}

static void link_directive(struct loose_reader *state, struct loose_file *file,
			   struct directive directive)
{
	size_t before = file->named.count;

	if (!directive.name.data) {
		/* A macro can name any header. */
		VEC_EACH (path, *state->paths)
			if (path_is_header(*path))
				link_if_present(state, file, ".", span_of(*path));
		return;
	}
	link_name(state, file, directive.name);
	if (file->named.count == before && !state->failed)
		state->failed = !outside_follow(&state->outside, file->include.name, directive,
						state->reader->error);
}

static void scan(struct loose_reader *state, struct loose_file *file)
{
	struct span rest = file->include.text;

	file->scanned = true;
	for (struct directive directive; directive_take(&rest, &directive);)
		link_directive(state, file, directive);
}

/* Lists `source` and all that it includes, and gives the role to those that are not yet read. */
static void reach(struct loose_reader *state, struct loose_file *source, enum file_role role,
		  struct loose_files *reached)
{
	source->last_user = source;
	VEC_PUSH(*reached, source);
	for (size_t i = 0; i < reached->count; i++) {
		struct loose_file *file = reached->items[i];

		if (file->role != FILE_READ)
			file->role = role;
		if (!file->scanned)
			scan(state, file);
		VEC_EACH (named, file->named) {
			if ((*named)->last_user != source)
				VEC_PUSH(*reached, *named);
			(*named)->last_user = source;
		}
	}
}

static void gather_includes(struct loose_reader *state, struct loose_file *source,
			    struct kernel *kernel)
{
	struct loose_files reached = { 0 };

	for (size_t i = 0; i < state->options.count; i++) {
		const char *name = compiler_option_value(&state->options, &i, OPTION_PRE_INCLUDE);

		if (name)
			link_directive(state, source, (struct directive){ .name = span_of(name) });
	}
	reach(state, source, FILE_READ, &reached);
	kernel->includes = ARENA_NEW(state->reader->arena, struct include, reached.count);
	for (size_t i = 1; i < reached.count; i++)
		kernel->includes[kernel->include_count++] = reached.items[i]->include;
	VEC_RELEASE(reached);
}

static bool read_kernel(struct loose_reader *state, const char *path, const char *repository_folder)
{
	struct reader *reader = state->reader;
	struct capture *capture = reader->capture;
	struct loose_file *file = file_at(state, path);
	struct kernel *kernel = ARENA_NEW(reader->arena, struct kernel, 1);

	VEC_PUSH(capture->kernels, kernel);
	kernel->id = kernel->name = path;
	kernel->loose = true;
	kernel->language_name = language_of(path);
	kernel->place.file = capture->root
				     ? arena_printf(reader->arena, "%s/%s", capture->shown_as, path)
				     : capture->shown_as;
	if (repository_folder)
		kernel->origin.file =
			text_equal(repository_folder, ".")
				? path
				: arena_printf(reader->arena, "%s/%s", repository_folder, path);
	if (!file)
		return error_set(reader->error, "%s: not a regular file", kernel->place.file);
	kernel->source = file->include.text;
	file->role = FILE_READ;
	if (text_equal(kernel->language_name, "cuda")) {
		kernel->options = arena_strings(reader->arena, &state->options);
		gather_includes(state, file, kernel);
	}
	if (state->failed)
		return false;
	return reader_finish_kernel(reader, kernel) ||
	       error_prefix(reader->error, "%s: ", kernel->place.file);
}

/* A header matters as much as the unread source that includes it. */
static void reach_from_unread(struct loose_reader *state, const char *path)
{
	struct loose_file *file = file_at(state, path);
	struct loose_files reached = { 0 };

	if (file)
		reach(state, file, FILE_SOURCE, &reached);
	VEC_RELEASE(reached);
}

static bool make_inventory(struct loose_reader *state)
{
	struct inventory *inventory = &state->reader->capture->inventory;
	struct arena *arena = state->reader->arena;

	VEC_EACH (path, *state->paths) {
		if (map_get(&state->by_path, span_of(*path)) ||
		    text_equal(*path, OUTSIDE_HEADERS_FILE))
			continue;
		struct listed_file file = { *path, .on_disk = arena_printf(arena, "%s/%s",
									   state->root, *path) };

		if (!listed_file_inspect(&file, state->reader->error))
			return false;
		if (file.role == FILE_SOURCE && path_is_c_source(*path))
			reach_from_unread(state, *path);
		else if (file.role == FILE_HEADER)
			file_at(state, *path);
		else
			VEC_PUSH(*inventory, file);
	}
	VEC_EACH (file, state->files)
		VEC_PUSH(*inventory, (struct listed_file){ (*file)->include.name, (*file)->role,
							   (*file)->include.digest,
							   arena_printf(arena, "%s/%s", state->root,
									(*file)->include.name) });
	return true;
}

bool loose_read(struct reader *reader, const char *root, const struct strings *paths,
		const char *repository_folder)
{
	struct loose_reader state = { .reader = reader, .root = root, .paths = paths };
	bool ok = true;

	compiler_options_split(reader->defaults->nvrtc_options, reader->arena, &state.options);
	VEC_PUSH(state.search_path, ".");
	for (size_t i = 0; i < state.options.count; i++) {
		const char *folder = compiler_option_value(&state.options, &i, OPTION_INCLUDE_PATH);

		if (folder)
			VEC_PUSH(state.search_path, folder);
	}
	state.outside = (struct outside){ .capture = reader->capture,
					  .root = repository_folder,
					  .search_path = &state.search_path };
	VEC_EACH (path, *paths)
		if (text_equal(*path, OUTSIDE_HEADERS_FILE))
			ok = outside_load(&state.outside,
					  arena_printf(reader->arena, "%s/%s", root, *path),
					  reader->error);
	VEC_EACH (path, *paths)
		if (ok && loose_is_kernel(*path))
			ok = read_kernel(&state, *path, repository_folder);
	ok = ok && make_inventory(&state);

	VEC_EACH (file, state.files)
		VEC_RELEASE((*file)->named);
	VEC_RELEASE(state.files);
	VEC_RELEASE(state.options);
	VEC_RELEASE(state.search_path);
	map_release(&state.by_path);
	map_release(&state.outside.listed);
	return ok && !state.failed;
}
