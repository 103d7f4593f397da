#include "recorder/folder.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/json.h"
#include "base/map.h"
#include "base/text.h"
#include "capture/write.h"

struct contents {
	struct arena arena;
	struct strings records, blobs; /* paths */
	struct map names;              /* of the schedules */
};

/* Lists the file if it is a capture's. */
static bool read_names(struct contents *contents, const char *path, struct error *error)
{
	struct strbuf text = STRBUF_INIT;
	struct error ignored;
	bool has_header = false, ok = file_read(path, &text, error);

	text_decode(&text);
	for (struct span rest = strbuf_span(&text), line; span_take_line(&rest, &line);) {
		cJSON *record = json_parse(line, &ignored);
		const char *type = json_get_string(record, "type");
		const char *name = json_get_string(record, "name");

		has_header |= text_equal(type, "capture");
		if (name && text_equal(type, "schedule"))
			map_keep_first(&contents->names,
				       span_of(arena_strdup(&contents->arena, name)), contents);
		cJSON_Delete(record);
	}
	if (has_header)
		ARENA_PUSH(&contents->arena, contents->records, path);
	strbuf_release(&text);
	return ok;
}

static bool is_blob(const char *name)
{
	return text_starts(name, "blobs/") && strlen(name) == strlen("blobs/") + 64;
}

static bool survey(const char *folder, struct contents *contents, struct error *error)
{
	struct strings names = { 0 };
	bool ok = folder_create(folder, error) &&
		  folder_list(folder, &contents->arena, &names, error);

	VEC_EACH (name, names) {
		const char *path = arena_printf(&contents->arena, "%s/%s", folder, *name);

		if (is_blob(*name))
			ARENA_PUSH(&contents->arena, contents->blobs, path);
		else if (!strchr(*name, '/') && text_ends(*name, ".jsonl"))
			ok = ok && read_names(contents, path, error);
	}
	VEC_RELEASE(names);
	return ok;
}

static void contents_release(struct contents *contents)
{
	map_release(&contents->names);
	arena_release(&contents->arena);
}

bool folder_check(const char *folder, enum folder_mode mode, struct error *error)
{
	struct contents contents = { 0 };
	bool ok = survey(folder, &contents, error);

	if (ok && mode == FOLDER_FRESH && contents.records.count)
		ok = error_set(
			error,
			"%s already holds a capture: pass --replace, or --append to add to it",
			folder);
	else if (ok && access(folder, W_OK) != 0)
		ok = error_set(error, "%s: cannot write there: %s", folder, strerror(errno));
	contents_release(&contents);
	return ok;
}

static bool remove_others(const struct strings *paths, const struct map *kept, struct error *error)
{
	VEC_EACH (path, *paths)
		if (!map_get(kept, (struct span){ *path, strlen(*path) }) && unlink(*path) != 0)
			return error_set(error, "%s: cannot remove it: %s", *path, strerror(errno));
	return true;
}

/* In sorted order the blobs come before the records that need them. */
static bool move_in(const char *draft, const char *folder, struct contents *old,
		    struct error *error)
{
	struct strings names = { 0 };
	struct map moved = { 0 };
	bool ok = folder_list(draft, &old->arena, &names, error);

	VEC_EACH (name, names) {
		const char *path = arena_printf(&old->arena, "%s/%s", folder, *name);

		ok = ok && folder_create(path_parent(&old->arena, path), error) &&
		     (rename(arena_printf(&old->arena, "%s/%s", draft, *name), path) == 0 ||
		      error_set(error, "%s: cannot write: %s", path, strerror(errno)));
		map_keep_first(&moved, span_of(path), path);
	}
	ok = ok && remove_others(&old->records, &moved, error) &&
	     remove_others(&old->blobs, &moved, error);
	map_release(&moved);
	VEC_RELEASE(names);
	return ok;
}

/* Neither a full disk nor a signal leaves a part of the new capture, or costs the old one. */
static bool write_in_place_of(struct contents *old, const struct capture *capture,
			      const char *folder, const char *name, const char *part,
			      struct error *error)
{
	const char *draft = provisional_make(&old->arena, folder, ".kreplay-", error);
	bool ok = draft && capture_write(capture, draft, name, part, error);
	sigset_t signals;

	cleanup_hold_signals(&signals);
	ok = ok && move_in(draft, folder, old, error);
	provisional_end(false);
	cleanup_resume_signals(&signals);
	return ok;
}

bool folder_add(const char *folder, const char *name, const struct capture *capture,
		struct error *error)
{
	struct contents nothing = { 0 };
	bool ok = write_in_place_of(&nothing, capture, folder, name, NULL, error);

	contents_release(&nothing);
	return ok;
}

static bool is_taken(struct contents *old, const char *folder, const char *name)
{
	const char *path = arena_printf(&old->arena, "%s/%s", folder, name);

	VEC_EACH (record, old->records)
		if (text_equal(*record, path))
			return false;
	return access(path, F_OK) == 0;
}

static void rename_repeats(struct capture *capture, struct map *taken)
{
	VEC_EACH (schedule, capture->schedules) {
		const char *name = schedule->name;

		for (unsigned n = 2;
		     map_keep_first(taken, span_of(schedule->name), schedule) != schedule; n++)
			schedule->name = arena_printf(&capture->arena, "%s #%u", name, n);
	}
}

bool folder_store(const char *folder, enum folder_mode mode, struct capture *capture,
		  const char *part, struct error *error)
{
	struct contents contents = { 0 };
	bool ok = survey(folder, &contents, error);
	/* Parts are made apart and then put into one folder, so their files must not share a name.
	 */
	const char *stem = part ? arena_printf(&contents.arena, "capture-part%.*s",
					       (int)strspn(part, "0123456789"), part)
				: "capture";
	const char *name = arena_printf(&contents.arena, "%s.jsonl", stem);

	if (mode != FOLDER_REPLACE) {
		rename_repeats(capture, &contents.names);
		contents.records.count = contents.blobs.count = 0; /* they stay */
	}
	for (unsigned n = 2; is_taken(&contents, folder, name); n++)
		name = arena_printf(&contents.arena, "%s-%u.jsonl", stem, n);
	ok = ok && write_in_place_of(&contents, capture, folder, name, part, error);
	contents_release(&contents);
	return ok;
}
