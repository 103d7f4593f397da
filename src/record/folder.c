#include "record/folder.h"

#include <errno.h>
#include <unistd.h>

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

/* Returns whether the file is a capture's. */
static bool read_names(struct contents *contents, const char *path)
{
	struct strbuf text = STRBUF_INIT;
	struct error ignored;
	bool has_header = false;

	file_read(path, &text, &ignored);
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
	strbuf_release(&text);
	return has_header;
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
			VEC_PUSH(contents->blobs, path);
		else if (!strchr(*name, '/') && text_ends(*name, ".jsonl") &&
			 read_names(contents, path))
			VEC_PUSH(contents->records, path);
	}
	VEC_RELEASE(names);
	return ok;
}

static void contents_release(struct contents *contents)
{
	VEC_RELEASE(contents->records);
	VEC_RELEASE(contents->blobs);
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

static bool remove_all(const struct strings *paths, struct error *error)
{
	VEC_EACH (path, *paths)
		if (unlink(*path) != 0)
			return error_set(error, "%s: cannot remove it: %s", *path, strerror(errno));
	return true;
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

	if (mode == FOLDER_REPLACE)
		ok = ok && remove_all(&contents.records, error) &&
		     remove_all(&contents.blobs, error);
	else
		rename_repeats(capture, &contents.names);
	for (unsigned n = 2;
	     access(arena_printf(&contents.arena, "%s/%s", folder, name), F_OK) == 0; n++)
		name = arena_printf(&contents.arena, "%s-%u.jsonl", stem, n);
	ok = ok && capture_write(capture, folder, name, part, error);
	contents_release(&contents);
	return ok;
}
