#include "benchmark/find.h"

#include <fnmatch.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/map.h"
#include "base/match.h"
#include "base/text.h"

struct search {
	struct arena *arena;
	struct strings matches;
	struct error *error;
};

static const char *join(struct arena *arena, const char *folder, const char *name)
{
	return arena_printf(arena, "%s%s%s", folder, !*folder || text_ends(folder, "/") ? "" : "/",
			    name);
}

static bool add_path(struct search *search, const char *path)
{
	struct strings below = { 0 };
	bool ok = !file_is_folder(path) || folder_list(path, search->arena, &below, search->error);

	if (file_is_regular(path))
		ARENA_PUSH(search->arena, search->matches, path);
	VEC_EACH (name, below)
		ARENA_PUSH(search->arena, search->matches, join(search->arena, path, *name));
	VEC_RELEASE(below);
	return ok;
}

static bool is_real_folder(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* Matches the steps of `glob` below `path`. */
static bool expand(struct search *search, const char *path, const char *glob)
{
	glob += strspn(glob, "/");
	if (!*glob || text_equal(glob, "**"))
		return add_path(search, *path ? path : ".");
	size_t size = strcspn(glob, "/");
	const char *step = arena_copy(search->arena, glob, size);
	bool deep = text_equal(step, "**");

	if (!strpbrk(step, "*?["))
		return expand(search, join(search->arena, path, step), glob + size);
	bool ok = !deep || expand(search, path, glob + size);
	struct strings names;

	folder_names(search->arena, *path ? path : ".", &names);
	VEC_EACH (name, names) {
		const char *child = join(search->arena, path, *name);

		/* Following links to any depth could go round in circles. */
		if (ok && fnmatch(step, *name, FNM_PERIOD) == 0 && (!deep || is_real_folder(child)))
			ok = expand(search, child, deep ? glob : glob + size);
	}
	return ok;
}

static bool match(struct search *search, const char *glob)
{
	search->matches.count = 0;
	/* A name may hold brackets of its own. */
	bool ok = file_is_regular(glob) || file_is_folder(glob)
			  ? add_path(search, glob)
			  : expand(search, *glob == '/' ? "/" : "", glob);

	VEC_SORT(search->matches, strings_order);
	return ok;
}

/* Absent if the file is. */
static struct span identity_of(const char *path, struct arena *arena)
{
	struct stat status;

	if (stat(path, &status) != 0)
		return (struct span){ 0 };
	return span_of(arena_printf(arena, "%llu:%llu", (unsigned long long)status.st_dev,
				    (unsigned long long)status.st_ino));
}

bool files_are_one(const char *a, const char *b)
{
	struct arena arena = { 0 };
	struct span first = identity_of(a, &arena);
	bool same = first.data && span_equal(first, identity_of(b, &arena));

	arena_release(&arena);
	return same;
}

struct found {
	struct strings wanted;
	struct map unwanted; /* by identity */
};

static bool find_line(struct search *search, struct found *found, struct span line)
{
	bool excluding = span_starts(line, "!");
	const char *glob = arena_copy(search->arena, line.data + excluding, line.size - excluding);
	size_t first = strcspn(glob, ", \t");

	if (!*glob)
		return true;
	if (!match(search, glob))
		return false;
	if (!search->matches.count && glob[first])
		return find_line(search, found, (struct span){ line.data, excluding + first }) &&
		       find_line(search, found, span_trim(span_from(line, excluding + first + 1)));
	VEC_EACH (path, search->matches) {
		if (excluding)
			map_keep_first(&found->unwanted, identity_of(*path, search->arena), *path);
		else
			ARENA_PUSH(search->arena, found->wanted, *path);
	}
	return excluding || search->matches.count ||
	       error_set(search->error, "no file matches '%s'", glob);
}

bool files_find(const struct strings *lists, struct arena *arena, struct strings *files,
		struct error *error)
{
	struct search search = { arena, .error = error };
	struct found found = { 0 };
	bool ok = true;

	VEC_EACH (list, *lists)
		for (struct span rest = span_of(*list), line; ok && span_take_line(&rest, &line);)
			ok = find_line(&search, &found, span_trim(line));
	VEC_EACH (path, found.wanted) {
		void **taken = map_slot(&found.unwanted, identity_of(*path, arena));

		if (!*taken)
			ARENA_PUSH(arena, *files, *path);
		*taken = files;
	}
	map_release(&found.unwanted);
	return ok && (files->count || error_set(error, "no file is left after the exclusions"));
}
