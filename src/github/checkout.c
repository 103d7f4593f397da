#include "github/checkout.h"

#include <unistd.h>

#include "base/file.h"
#include "base/match.h"
#include "base/text.h"
#include "github/api.h"

/* Without the blanks around it; NULL if it cannot be read. */
static const char *read_text(struct arena *arena, const char *folder, const char *name)
{
	const char *path = path_join(arena, folder, name);
	struct error ignored;

	if (!file_is_regular(path))
		return NULL;
	return arena_span(arena, span_trim(file_load(arena, path, FILE_ANY_MIB, &ignored))).data;
}

static const char *resolve(struct arena *arena, const char *folder, const char *path)
{
	return *path == '/' ? path : arena_printf(arena, "%s/%s", folder, path);
}

const char *checkout_root(struct arena *arena)
{
	char *real = realpath(".", NULL), *folder = arena_strdup(arena, real);

	free(real);
	for (char *slash; folder && (slash = strrchr(folder, '/')); *slash = '\0')
		if (access(resolve(arena, folder, ".git"), F_OK) == 0)
			return folder;
	return NULL;
}

/* In a worktree or a submodule, .git is a file that names the folder. */
static const char *find_git_folder(struct arena *arena)
{
	const char *root = checkout_root(arena);
	const char *link = root ? read_text(arena, root, ".git") : NULL;

	if (link && text_starts(link, "gitdir: "))
		return resolve(arena, root, link + strlen("gitdir: "));
	return root ? resolve(arena, root, ".git") : NULL;
}

/* Where worktrees keep what they share. */
static const char *common_folder(struct arena *arena, const char *git)
{
	const char *common = read_text(arena, git, "commondir");

	return common ? resolve(arena, git, common) : git;
}

static const char *read_ref(struct arena *arena, const char *git, const char *ref)
{
	const char *loose = read_text(arena, git, ref);
	struct span rest = span_of(loose ? NULL : read_text(arena, git, "packed-refs")), line;

	while (span_take_line(&rest, &line)) {
		size_t size = strcspn(line.data, " \n");

		if (size < line.size && span_is(span_from(line, size + 1), ref))
			return arena_copy(arena, line.data, size);
	}
	return loose;
}

const char *checkout_commit(struct arena *arena)
{
	const char *git = find_git_folder(arena);
	const char *head = git ? read_text(arena, git, "HEAD") : NULL;

	if (head && text_starts(head, "ref: "))
		head = read_ref(arena, common_folder(arena, git), head + strlen("ref: "));
	return api_sha(head);
}

/* The last two steps of "https://host/owner/name.git" or "git@host:owner/name". */
static const char *repository_in(struct arena *arena, struct span address)
{
	char *url = arena_copy(arena, address.data, address.size);
	size_t end = address.size - text_ends(url, "/"), start;
	int separators = 0;

	url[end] = '\0';
	if (text_ends(url, ".git"))
		url[end -= strlen(".git")] = '\0';
	for (start = end; start > 0; start--)
		if (strchr("/:", url[start - 1]) && ++separators == 2)
			return url + start;
	return NULL;
}

static const char *remote_repository(struct arena *arena, const char *config, const char *section)
{
	bool inside = false;

	for (struct span rest = span_of(config), line; span_take_line(&rest, &line);) {
		line = span_trim(line);
		if (span_starts(line, "["))
			inside = span_is(line, section);
		else if (inside && span_starts(line, "url"))
			return repository_in(arena, line);
	}
	return NULL;
}

const char *checkout_repository(struct arena *arena)
{
	const char *git = find_git_folder(arena);
	const char *config = git ? read_text(arena, common_folder(arena, git), "config") : NULL;
	const char *upstream = remote_repository(arena, config, "[remote \"upstream\"]");

	return upstream ? upstream : remote_repository(arena, config, "[remote \"origin\"]");
}
