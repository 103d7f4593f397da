#include "compile/tree_digest.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/file.h"
#include "base/text.h"

/* A file that changed this lately could change again within the same tick of its clock. */
enum { SETTLING_SECONDS = 2, MOST_PATHS = 50000, DEEPEST = 24 };

struct tree {
	struct arena arena;
	struct strings files;
	size_t paths;
	struct hasher stamps; /* changes if any file is written, replaced, added or removed */
	time_t last_change;
};

static void add_file(struct tree *tree, const char *path, const struct stat *status)
{
	const int64_t stamp[] = { (int64_t)status->st_dev, (int64_t)status->st_ino, status->st_size,
				  status->st_ctim.tv_sec, status->st_ctim.tv_nsec };

	hasher_add_text(&tree->stamps, path);
	hasher_add(&tree->stamps, stamp, sizeof stamp);
	tree->last_change = MAX_OF(tree->last_change, status->st_ctim.tv_sec);
	ARENA_PUSH(&tree->arena, tree->files, path);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as DEEPEST */
static bool walk(struct tree *tree, const char *path, int depth)
{
	struct stat status;

	if (++tree->paths > MOST_PATHS || depth > DEEPEST)
		return false;
	if (stat(path, &status) != 0)
		return true;
	if (S_ISREG(status.st_mode))
		add_file(tree, path, &status);
	if (!S_ISDIR(status.st_mode))
		return true;
	struct strings names;
	bool ok = folder_names(&tree->arena, path, &names);

	VEC_EACH (name, names)
		ok = ok && walk(tree, path_join(&tree->arena, path, *name), depth + 1);
	return ok;
}

/* In pieces, since NVRTC alone is 100 MB. */
static bool add_contents(struct hasher *whole, const char *path)
{
	static char piece[1 << 16];
	int file = open(path, O_RDONLY | O_CLOEXEC);
	struct hasher hasher;
	ssize_t size;

	if (file < 0)
		return false;
	hasher_init(&hasher);
	while ((size = read(file, piece, sizeof piece)) > 0)
		hasher_add(&hasher, piece, (size_t)size);
	close(file);
	struct digest digest = hasher_finish(&hasher);

	hasher_add_text(whole, path);
	hasher_add_digest(whole, &digest);
	return size == 0;
}

static bool read_tree(struct tree *tree, struct digest *digest)
{
	struct hasher hasher;

	hasher_init(&hasher);
	VEC_SORT(tree->files, strings_order);
	VEC_EACH (path, tree->files)
		if (!add_contents(&hasher, *path))
			return false;
	*digest = hasher_finish(&hasher);
	return true;
}

bool tree_digest(const char *path, struct cache *cache, struct digest *digest)
{
	struct tree tree = { 0 };
	struct wire memo = { 0 };

	hasher_init(&tree.stamps);
	hasher_add_text(&tree.stamps, "stamps");
	bool ok = walk(&tree, path, 0);
	struct digest key = hasher_finish(&tree.stamps);
	struct span known =
		ok && cache_get(cache, &key, &memo) ? wire_get_span(&memo) : span_of("");

	if (known.size == sizeof *digest) {
		memcpy(digest, known.data, known.size);
	} else {
		bool settled = tree.last_change + SETTLING_SECONDS < time(NULL);

		ok = ok && read_tree(&tree, digest);
		if (ok && settled) {
			wire_clear(&memo);
			wire_put_span(&memo, digest_span(digest));
			cache_put(cache, &key, &memo);
		}
	}
	wire_release(&memo);
	arena_release(&tree.arena);
	return ok;
}
