#include "capture/build_outputs.h"

#include <elf.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "base/unpack.h"
#include "capture/capture.h"

static bool is_wheel(const char *path)
{
	return path_has_ending(path, ".whl");
}

static bool is_compiled(const char *on_disk)
{
	static const char *const starts[] = { ELFMAG, "!<arch>\n", "\x50\xed\x55\xba" };
	FILE *stream = fopen(on_disk, "rbe");
	char bytes[8];

	if (!stream)
		return false;
	struct span start = { bytes, fread(bytes, 1, sizeof bytes, stream) };

	fclose(stream);
	for (size_t i = 0; i < COUNT_OF(starts); i++)
		if (span_starts(start, starts[i]))
			return true;
	return false;
}

bool build_output_recognises(const char *on_disk)
{
	return is_wheel(on_disk) || text_equal(path_name(on_disk), STORED_INDEX_FILE) ||
	       is_compiled(on_disk);
}

static bool holds(const char *root, const char *name, struct arena *arena)
{
	return file_is_regular(arena_printf(arena, "%s/%s", root, name));
}

bool folder_is_build(const char *root, struct arena *arena)
{
	return (holds(root, "CMakeCache.txt", arena) && !holds(root, "CMakeLists.txt", arena)) ||
	       holds(root, "meson-info/meson-info.json", arena);
}

static bool add_file(struct capture *capture, const char *path, const char *on_disk,
		     const char *shown_as, struct packed_file *packed, bool *added,
		     struct error *error)
{
	struct listed_file file = { path, FILE_READ, .on_disk = on_disk };
	bool is_read = is_compiled(on_disk) || path_has_ending(path, ".ptx .cubin") ||
		       text_equal(path, STORED_INDEX_FILE);

	if (!is_read && !listed_file_inspect(&file, error))
		return false;
	if (!is_read && path_has_ending(path, ".cu .cu.cc .cu.cpp .cu.cxx"))
		file.role = FILE_SOURCE;
	*added = is_read || file.role >= FILE_SOURCE;
	if (*added)
		ARENA_PUSH(&capture->arena, capture->build_outputs,
			   ((struct build_output){ file, shown_as, packed }));
	return true;
}

static bool add_wheel(struct capture *capture, const char *on_disk, const char *shown_as,
		      struct error *error)
{
	struct arena *arena = &capture->arena;
	const char *folder = tempdir_make(arena, "wheel", error);
	struct strings paths = { 0 };
	struct packed_files libraries = { ELFMAG, .arena = arena };
	bool added, ok = folder &&
			 unpack_archive_except(on_disk, shown_as, folder, &libraries, error) &&
			 folder_list_build(folder, true, arena, &paths, NULL, error);

	VEC_EACH (path, paths) {
		const char *file = arena_printf(arena, "%s/%s", folder, *path);

		if (ok && !strstr(*path, ".dist-info/")) /* which quotes the README */
			ok = add_file(capture, *path, file,
				      arena_printf(arena, "%s: %s", shown_as, *path),
				      map_get(&libraries.by_path, span_of(file)), &added, error);
	}
	map_release(&libraries.by_path);
	VEC_RELEASE(paths);
	return ok;
}

bool build_outputs_add(struct capture *capture, const char *path, const char *on_disk,
		       const char *shown_as, bool *added, struct error *error)
{
	*added = true;
	if (text_equal(path, STORED_MODULES_FILE) &&
	    holds(path_parent(&capture->arena, on_disk), STORED_INDEX_FILE, &capture->arena))
		return true;
	return is_wheel(path) ? add_wheel(capture, on_disk, shown_as, error)
			      : add_file(capture, path, on_disk, shown_as, NULL, added, error);
}
