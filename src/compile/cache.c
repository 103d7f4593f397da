/* cache.c - an entry is one file, named by its key: a seal, and then the value. */
#include "compile/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/file.h"
#include "base/text.h"

#define SUFFIX ".kreplay"
enum { KEY_DIGITS = 64, BLOCK = 4096, DRAFT_SECONDS = 3600 };

/* Covers the key too, so that an entry under another's name is a miss. */
static struct digest seal_of(const struct digest *key, struct span value)
{
	struct hasher hasher;

	hasher_init(&hasher);
	hasher_add_digest(&hasher, key);
	hasher_add_span(&hasher, value);
	return hasher_finish(&hasher);
}

static char *path_of(const struct cache *cache, const struct digest *key, struct arena *arena)
{
	return arena_printf(arena, "%s/%s" SUFFIX, cache->folder, digest_hex(key).text);
}

static bool unseal(const struct digest *key, struct span file, struct wire *value)
{
	if (file.size < sizeof(struct digest))
		return false;
	struct span bytes = span_from(file, sizeof(struct digest));
	struct digest seal = seal_of(key, bytes);

	if (memcmp(&seal, file.data, sizeof seal) != 0)
		return false;
	wire_clear(value);
	wire_put_span(value, bytes);
	wire_get_number(value); /* past the length, to the value's own first field */
	return !value->broken;
}

bool cache_get(const struct cache *cache, const struct digest *key, struct wire *value)
{
	struct arena arena = { 0 };
	struct strbuf file = STRBUF_INIT;
	struct error ignored;
	struct stat status;
	const char *path = path_of(cache, key, &arena);
	bool hit = lstat(path, &status) == 0 && S_ISREG(status.st_mode) &&
		   (uint64_t)status.st_size <= cache->limit && file_read(path, &file, &ignored) &&
		   unseal(key, strbuf_span(&file), value);

	if (hit)
		utimensat(AT_FDCWD, path, NULL, 0);
	strbuf_release(&file);
	arena_release(&arena);
	return hit;
}

void cache_put(struct cache *cache, const struct digest *key, const struct wire *value)
{
	static bool warned;
	struct span bytes = { value->data, value->size };

	if (cache->full || value->broken || bytes.size >= cache->limit)
		return;
	struct arena arena = { 0 };
	struct strbuf file = STRBUF_INIT;
	struct digest seal = seal_of(key, bytes);
	const char *path = path_of(cache, key, &arena);
	struct error error;
	struct stat status;

	strbuf_add(&file, &seal, sizeof seal);
	strbuf_add(&file, bytes.data, bytes.size);
	/* A link would be written through. */
	bool in_the_way =
		lstat(path, &status) == 0 && !S_ISREG(status.st_mode) && remove(path) != 0;

	cache->grown = true;
	if (!in_the_way && !file_write(path, strbuf_span(&file), &error)) {
		if (!warned)
			complain("warning: --cache takes no more: %s", error.message);
		warned = cache->full = true;
	}
	strbuf_release(&file);
	arena_release(&arena);
}

struct stored {
	const char *name;
	struct timespec used;
	uint64_t size;
};

static int latest_first(const void *left, const void *right)
{
	const struct timespec *a = &((const struct stored *)left)->used,
			      *b = &((const struct stored *)right)->used;

	if (a->tv_sec != b->tv_sec)
		return a->tv_sec > b->tv_sec ? -1 : 1;
	return (a->tv_nsec < b->tv_nsec) - (a->tv_nsec > b->tv_nsec);
}

static bool is_entry(const char *name)
{
	return strspn(name, "0123456789abcdef") == KEY_DIGITS &&
	       text_equal(name + KEY_DIGITS, SUFFIX);
}

/* The folder may hold the user's own files too, and those are left alone. */
void cache_trim(const struct cache *cache)
{
	DIR *folder = cache->grown ? opendir(cache->folder) : NULL;
	VEC(struct stored) entries = { 0 };
	struct arena arena = { 0 };
	uint64_t total = 0;
	struct stat status;

	if (!folder)
		return;
	for (const struct dirent *item; (item = readdir(folder));) {
		if (fstatat(dirfd(folder), item->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
			continue;
		if (is_entry(item->d_name))
			VEC_PUSH(entries,
				 (struct stored){ arena_strdup(&arena, item->d_name),
						  status.st_mtim, (uint64_t)status.st_size });
		else if (file_is_draft(item->d_name) &&
			 status.st_mtime + DRAFT_SECONDS < time(NULL))
			unlinkat(dirfd(folder), item->d_name, 0);
	}
	VEC_SORT(entries, latest_first);
	VEC_EACH (entry, entries) {
		total += (entry->size + BLOCK - 1) / BLOCK * BLOCK;
		if (total > cache->limit)
			unlinkat(dirfd(folder), entry->name, 0);
	}
	closedir(folder);
	VEC_RELEASE(entries);
	arena_release(&arena);
}
