/* STORED_MODULES_FILE is a fat binary for each distinct module, back to back. STORED_INDEX_FILE:
 *
 *     {"version": 1,
 *      "modules": [{"file": "libops.so", "member": 0}],
 *      "opaque": [{"file": "ops.o", "what": "LTO IR", "sha256": "..."}],
 *      "unread": [{"file": "Makefile", "what": "other", "sha256": "..."}]}
 */
#include "binary/stored_code.h"

#include <errno.h>

#include "base/file.h"
#include "base/json.h"
#include "binary/fatbin.h"

enum { STORED_VERSION = 1 };

static const char *const role_words[] = { [FILE_OTHER] = "other",
					  [FILE_HEADER] = "header",
					  [FILE_SOURCE] = "source",
					  [FILE_BINARY] = "binary" };

static bool write_module(FILE *stream, const struct code_module *module, struct error *error)
{
	char headers[FATBIN_HEADERS_SIZE];
	struct fatbin_member bare = { module->is_ptx ? MEMBER_PTX : MEMBER_CUBIN,
				      .arch = module->arch_number };
	struct span stored;

	if (!module_load_stored(module, &stored, error))
		return false;
	size_t size = fatbin_make_headers(headers, stored.size,
					  module->form == CODE_MEMBER ? NULL : &bare);

	fwrite(headers, 1, size, stream);
	fwrite(stored.data, 1, stored.size, stream);
	free((void *)stored.data);
	return true;
}

static bool write_modules(const struct device_code *code, const char *path, cJSON *list,
			  struct error *error)
{
	FILE *stream = fopen(path, "wbe");
	struct map written = { 0 }; /* a module's address -> its first element of the list */
	char empty[FATBIN_HEADERS_SIZE];
	bool ok = true;

	if (!stream)
		return error_set(error, "%s: cannot write: %s", path, strerror(errno));
	/* An empty one first, so that a build without modules still has a fat binary. */
	fwrite(empty, 1, fatbin_make_headers(empty, 0, NULL), stream);
	VEC_EACH (copy, code->modules) {
		void **first = map_slot(
			&written, (struct span){ (const char *)&copy->module, sizeof(void *) });
		cJSON *element = json_add_element(list);

		json_add_text(element, "file", copy->file);
		cJSON_AddNumberToObject(element, "member",
					*first ? json_get(*first, "member")->valuedouble
					       : (double)written.count - 1);
		if (!*first)
			ok = ok && write_module(stream, copy->module, error);
		*first = *first ? *first : element;
	}
	map_release(&written);
	bool failed = ferror(stream);

	if (fclose(stream) != 0 || failed)
		return error_set(error, "%s: cannot write: %s", path, strerror(errno));
	return ok;
}

static void add_digested(cJSON *list, const char *file, const char *what,
			 const struct digest *digest)
{
	cJSON *element = json_add_element(list);

	json_add_text(element, "file", file);
	json_add_text(element, "what", what);
	json_add_text(element, "sha256", digest_hex(digest).text);
}

bool stored_code_write(const struct capture *capture, const char *folder, struct error *error)
{
	const struct device_code *code =
		capture->device_code ? capture->device_code : &(struct device_code){ 0 };
	cJSON *index = cJSON_CreateObject();
	struct arena arena = { 0 };

	cJSON_AddNumberToObject(index, "version", STORED_VERSION);
	bool ok = write_modules(code, arena_printf(&arena, "%s/" STORED_MODULES_FILE, folder),
				cJSON_AddArrayToObject(index, "modules"), error);
	cJSON *opaque = cJSON_AddArrayToObject(index, "opaque");
	cJSON *unread = cJSON_AddArrayToObject(index, "unread");

	VEC_EACH (item, code->opaque)
		add_digested(opaque, item->file, item->what, &item->digest);
	VEC_EACH (file, capture->inventory)
		if (file->role != FILE_READ && file->role < COUNT_OF(role_words))
			add_digested(unread, file->path, role_words[file->role], &file->digest);
	ok = json_write_file(path_join(&arena, folder, STORED_INDEX_FILE), index, error) && ok;
	arena_release(&arena);
	return ok;
}

static bool read_digested(const cJSON *element, struct arena *arena, struct opaque_code *item)
{
	item->file = arena_strdup(arena, json_get_string(element, "file"));
	item->what = arena_strdup(arena, json_get_string(element, "what"));
	return item->file && item->what &&
	       digest_from_hex(json_get_string(element, "sha256"), &item->digest);
}

static bool read_modules(const cJSON *list, const struct device_code *members,
			 struct device_code *code, struct arena *arena)
{
	const cJSON *element;

	cJSON_ArrayForEach (element, list) {
		const char *file = json_get_string(element, "file");
		uint64_t member;

		if (!file || !json_to_u64(json_get(element, "member"), &member) ||
		    member >= members->modules.count)
			return false;
		ARENA_PUSH(arena, code->modules,
			   ((struct module_copy){ members->modules.items[member].module,
						  arena_strdup(arena, file) }));
	}
	return cJSON_IsArray(list);
}

static bool read_opaque(const cJSON *list, struct device_code *code, struct arena *arena)
{
	const cJSON *element;

	cJSON_ArrayForEach (element, list)
		if (!read_digested(element, arena, ARENA_ADD(arena, code->opaque)))
			return false;
	return cJSON_IsArray(list);
}

static bool read_unread(const cJSON *list, struct capture *capture)
{
	const cJSON *element;

	cJSON_ArrayForEach (element, list) {
		enum file_role role = FILE_BINARY;
		struct opaque_code item;

		if (!read_digested(element, &capture->arena, &item))
			return false;
		while (role > FILE_OTHER && !text_equal(item.what, role_words[role]))
			role--;
		VEC_PUSH(capture->inventory,
			 (struct listed_file){ item.file, role, item.digest, "" });
	}
	return cJSON_IsArray(list);
}

bool stored_code_read_index(const char *path, const struct device_code *members,
			    struct device_code *code, struct capture *capture, struct error *error)
{
	struct arena scratch = { 0 };
	const cJSON *index = json_read_file(&scratch, path, error);
	uint64_t version = 0;

	json_to_u64(json_get(index, "version"), &version);
	const char *damaged =
		version != STORED_VERSION ? "version"
		: !read_modules(json_get(index, "modules"), members, code, &capture->arena)
			? "modules"
		: !read_opaque(json_get(index, "opaque"), code, &capture->arena) ? "opaque"
		: !read_unread(json_get(index, "unread"), capture)               ? "unread"
										 : NULL;

	arena_release(&scratch);
	return index &&
	       (!damaged ||
		error_set(error, "\"%s\" is damaged, or was written by a newer kreplay", damaged));
}
