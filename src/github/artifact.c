#include "github/artifact.h"

#include <errno.h>
#include <inttypes.h>
#include <strings.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/match.h"
#include "base/text.h"
#include "base/unpack.h"
#include "github/http.h"

bool artifact_check_name(const char *name, struct error *error)
{
	if (strpbrk(name, "\":<>|*?/\\\r\n"))
		return error_set(
			error,
			"artifact-name is '%s', but GitHub refuses a name that holds a line "
			"break or any of \" : < > | * ? / \\.",
			name);
	return span_trim(span_of(name)).size == strlen(name) ||
	       error_set(error,
			 "artifact-name is '%s', but the upload would drop the blanks around it.",
			 name);
}

struct api_list artifact_list(struct api *api, uint64_t run, const char *name)
{
	struct arena *arena = api_arena(api);

	return (struct api_list){
		.next = arena_printf(arena, "/actions%s/artifacts?per_page=100%s%s",
				     run ? arena_printf(arena, "/runs/%" PRIu64, run) : "",
				     name ? "&name=" : "", name ? http_escape(arena, name) : ""),
		.key = "artifacts",
		.kind = REPLY_ARTIFACT,
	};
}

int artifact_newest_first(const void *left, const void *right)
{
	const cJSON *a = *(const cJSON *const *)left, *b = *(const cJSON *const *)right;
	const char *a_time = json_get_string(a, "created_at");
	const char *b_time = json_get_string(b, "created_at");
	uint64_t a_id = api_number(a, "id"), b_id = api_number(b, "id");
	int order = strcmp(b_time ? b_time : "", a_time ? a_time : "");

	return order ? order : (b_id > a_id) - (b_id < a_id);
}

/* Older servers state no digest; then the zip's own checksums are the only check. */
static bool check_digest(const cJSON *artifact, const struct digest *digest, struct error *error)
{
	const char *stated = json_get_string(artifact, "digest");
	struct digest_hex actual = digest_hex(digest);

	if (!stated || !text_starts(stated, "sha256:") ||
	    strcasecmp(stated + strlen("sha256:"), actual.text) == 0)
		return true;
	return error_set(error,
			 "the download's digest is sha256:%s, but GitHub states %s; run the job "
			 "again",
			 actual.text, stated);
}

/* An upload with `archive: false` is the bare file, and the artifact has that file's name. */
static bool name_bare_file(struct arena *arena, const cJSON *artifact, const char **file,
			   struct error *error)
{
	const char *stated = json_get_string(artifact, "name"), *download = *file;
	const char *name = stated ? path_name(stated) : "";

	if (unpack_recognises(download))
		return true;
	name += strspn(name, ".");
	*file = arena_printf(arena, "%s/%s%s", path_parent(arena, download),
			     *name ? name : "capture", strchr(name, '.') ? "" : ".jsonl");
	return rename(download, *file) == 0 || error_set(error, "%s: %s", *file, strerror(errno));
}

bool artifact_download(struct api *api, const cJSON *artifact, const char **file,
		       struct error *error)
{
	struct arena *arena = api_arena(api);
	const char *folder = tempdir_make(arena, "artifact", error);
	const char *path = arena_printf(arena, "/actions/artifacts/%" PRIu64 "/zip",
					api_number(artifact, "id"));
	struct digest digest;

	if (!folder)
		return false;
	*file = arena_printf(arena, "%s/artifact.zip", folder);
	return api_download(api, path, *file, &digest, error) &&
	       check_digest(artifact, &digest, error) &&
	       name_bare_file(arena, artifact, file, error);
}

/* A zip starts with a header of 30 bytes, and then the name of its first file. */
bool artifact_is_staged(const char *file)
{
	char start[30 + sizeof STAGED_ARCHIVE];
	FILE *stream = fopen(file, "rbe");

	if (!stream)
		return false;
	struct span header = { start, fread(start, 1, sizeof start, stream) };

	fclose(stream);
	return span_starts(header, "PK") && span_contains(header, STAGED_ARCHIVE);
}
