#include "capture/includes.h"

#include <limits.h>

#include "base/file.h"
#include "base/json.h"
#include "base/match.h"
#include "base/tokens.h"
#include "capture/limits.h"

bool directive_take(struct span *rest, struct directive *directive)
{
	struct span token, previous = { 0 };

	for (; (token = token_take(rest)).size; previous = token) {
		*directive = (struct directive){ .only_asks = span_is(token, "__has_include") };
		if (directive->only_asks ||
		    (span_is(previous, "#") && span_starts(token, "include")))
			break;
	}
	if (!token.size)
		return false;
	struct span after = *rest, name = token_take(&after);

	if (span_is(name, "("))
		name = token_take(&after);
	directive->quoted = span_starts(name, "\"");
	if (directive->quoted || span_is(name, "<"))
		directive->name = (struct span){ name.data + 1, strcspn(name.data + 1, "\">\n") };
	return true;
}

static bool comes_with_compiler(const char *name)
{
	static const char *const patterns[] = {
		"cuda.h",
		"cuda_*.h",
		"cuda/*",
		"cub/*",
		"thrust/*",
		"nv/*",
		"crt/*",
		"cublas*.h",
		"mma.h",
		"curand*.h",
		"vector_*.h",
		"std*.h",
		"math.h",
		"float.h",
		"limits.h",
		"assert.h",
		"cooperative_groups*",
		"device_launch_parameters.h",
		"math_constants.h",
		"sys/*",
	};

	for (size_t i = 0; i < COUNT_OF(patterns); i++)
		if (pattern_matches(patterns[i], name))
			return true;
	return false;
}

/* With ".." only at its start. NULL unless it leads out of the capture, to nothing hidden. */
static const char *outer_path(struct arena *arena, const char *path)
{
	const char *clean = path_normalise(arena, path), *below = clean;

	while (text_starts(below, "../"))
		below += strlen("../");
	bool leads_out = *clean == '/' || below > clean;

	return leads_out && *below != '.' && !strstr(below, "/.") ? clean : NULL;
}

static void list(struct outside *outside, struct listed_file file)
{
	if (map_keep_first(&outside->listed, span_of(file.path), file.path) == file.path)
		VEC_PUSH(outside->capture->inventory, file);
}

/* Lists it if it is on disk, and is named as a source even after links are followed. */
static bool find_in(struct outside *outside, const char *folder, const char *name)
{
	struct arena *arena = &outside->capture->arena;
	const char *path = outer_path(arena, arena_printf(arena, "%s/%s", folder, name));
	char real[PATH_MAX];

	if (!path || map_get(&outside->listed, span_of(path)))
		return path;
	if (!outside->root ||
	    !realpath(*path == '/' ? path : arena_printf(arena, "%s/%s", outside->root, path),
		      real) ||
	    !file_is_regular(real) || !path_is_c_source(real))
		return false;
	list(outside, (struct listed_file){ .path = path,
					    .role = FILE_OUTSIDE,
					    .on_disk = arena_strdup(arena, real) });
	return true;
}

static bool find(struct outside *outside, const char *includer, const char *name)
{
	if (comes_with_compiler(name))
		return true;
	bool found = find_in(outside, path_parent(&outside->capture->arena, includer), name);

	VEC_EACH (folder, *outside->search_path)
		found |= find_in(outside, *folder, name);
	return found;
}

static bool read_header(struct outside *outside, size_t index, struct error *error)
{
	struct listed_file *file = &outside->capture->inventory.items[index];
	struct strbuf text = STRBUF_INIT;
	const char *path = file->path;
	bool ok = file_read_at_most(file->on_disk, FILE_MOST_MIB, &text, error);
	struct directive directive = { 0 };

	text_decode(&text);
	struct span rest = strbuf_span(&text);

	file->digest = digest_of(rest);
	while (ok && directive_take(&rest, &directive))
		if (directive.name.size)
			find(outside, path,
			     arena_copy(&outside->capture->arena, directive.name.data,
					directive.name.size));
	strbuf_release(&text);
	return ok;
}

bool outside_follow(struct outside *outside, const char *includer, struct directive directive,
		    struct error *error)
{
	struct capture *capture = outside->capture;
	const char *name = arena_copy(&capture->arena, directive.name.data, directive.name.size);
	size_t next = capture->inventory.count;
	/* Other names in angle brackets are the system's, as a rule. */
	bool is_expected = directive.quoted || strchr(name, '/') || path_has_ending(name, ".cuh");

	if (!find(outside, includer, name) && is_expected && !directive.only_asks)
		list(outside,
		     (struct listed_file){
			     .path = arena_printf(&capture->arena,
						  directive.quoted ? "\"%s\"" : "<%s>", name),
			     .role = FILE_MISSING });
	for (; next < capture->inventory.count; next++)
		if (capture->inventory.items[next].on_disk && !read_header(outside, next, error))
			return false;
	return true;
}

bool outside_load(struct outside *outside, const char *file, struct error *error)
{
	const cJSON *record = json_read_file(&outside->capture->arena, file, error);
	bool ok = json_is(record, cJSON_Object);

	outside->root = NULL;
	for (const cJSON *member = ok ? record->child : NULL; ok && member; member = member->next) {
		struct listed_file header = { member->string, .role = FILE_OUTSIDE };

		ok = digest_from_hex(cJSON_GetStringValue(member), &header.digest);
		list(outside, header);
	}
	if (record && !ok)
		error_format(error,
			     "%s/" OUTSIDE_HEADERS_FILE ": it must map paths to SHA-256 digests",
			     outside->capture->shown_as);
	return ok;
}

struct span outside_record(const struct capture *capture, struct arena *arena)
{
	cJSON *record = cJSON_CreateObject();

	VEC_EACH (file, capture->inventory)
		if (file->role == FILE_OUTSIDE && file->on_disk)
			json_add_text(record, file->path, digest_hex(&file->digest).text);
	char *printed = record->child ? cJSON_Print(record) : NULL;
	struct span text = span_of(arena_strdup(arena, printed));

	cJSON_free(printed);
	cJSON_Delete(record);
	return text;
}
