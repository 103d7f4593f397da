/* record_kernel.c - the "kernel" record. */
#include <strings.h>

#include "base/file.h"
#include "capture/compiler_options.h"
#include "capture/reader.h"

struct kernel *reader_kernel(struct reader *reader, const char *id)
{
	struct kernel *kernel = map_get(&reader->kernels, span_of(id));

	if (!kernel) {
		kernel = ARENA_NEW(reader->arena, struct kernel, 1);
		kernel->id = arena_strdup(reader->arena, id);
		kernel->place = reader->place;
		*map_slot(&reader->kernels, span_of(kernel->id)) = kernel;
		VEC_PUSH(reader->capture->kernels, kernel);
	}
	return kernel;
}

static void settle_language(struct kernel *kernel)
{
	static const char *const names[] = { "cuda", "ptx", "cubin" };

	for (kernel->language = 0; kernel->language < LANGUAGE_OTHER; kernel->language++) {
		if (strcasecmp(kernel->language_name, names[kernel->language]) == 0) {
			kernel->language_name = names[kernel->language];
			return;
		}
	}
}

/* An option wins over the field, since it is what the producer's compiler was told. */
static bool settle_arch(struct reader *reader, struct kernel *kernel)
{
	const char *arch = kernel->arch ? kernel->arch : reader->defaults->arch;

	if (kernel->language != LANGUAGE_CUDA)
		return true;
	for (size_t i = 0; i < kernel->options.count; i++) {
		const char *value = compiler_option_value(&kernel->options, &i, OPTION_ARCH);

		arch = value ? value : arch;
	}
	kernel->arch = compiler_real_arch(reader->arena, arch);
	return kernel->arch ||
	       error_set(reader->error, "'%s' is not a CUDA architecture such as sm_80", arch);
}

/* NVRTC hands PTX over with a final NUL, which producers often keep. */
static bool trim_text(struct reader *reader, struct span *text)
{
	while (text->size && !text->data[text->size - 1])
		text->size--;
	return !text->size || !memchr(text->data, '\0', text->size) ||
	       error_set(reader->error, "its text holds a NUL character");
}

bool reader_finish_kernel(struct reader *reader, struct kernel *kernel)
{
	settle_language(kernel);
	if (kernel->language == LANGUAGE_CUBIN && !span_starts(kernel->source, "\177ELF"))
		return error_set(reader->error,
				 "it is not a cubin: it does not start as an ELF file");
	if (kernel->language < LANGUAGE_CUBIN && !trim_text(reader, &kernel->source))
		return false;
	if (!trim_text(reader, &kernel->built_ptx) || !settle_arch(reader, kernel))
		return false;
	kernel_identify(kernel);
	return true;
}

/* A member of {"name": text, ...}, or an element of [{"name": ..., "source": ...}, ...]. */
static bool read_include(struct reader *reader, const cJSON *item, struct include *include)
{
	include->name = arena_strdup(reader->arena, item->string);
	if (include->name ? !value_data(reader, item, &include->text)
			  : !field_string(reader, item, "name", REQUIRED, &include->name) ||
				    !field_data(reader, item, "source", REQUIRED, &include->text))
		return false;
	include->digest = digest_of(include->text);
	if (!include->on_disk)
		return true;
	const char *path = path_confine(reader->arena, include->name);

	if (!path || !*path)
		return error_set(reader->error, "'%s' is not a relative path inside the capture",
				 include->name);
	include->name = path;
	return true;
}

static bool read_includes(struct reader *reader, const cJSON *record, struct kernel *kernel)
{
	const cJSON *lists[] = { json_get(record, "headers"), json_get(record, "files") }, *item;

	kernel->includes = ARENA_NEW(reader->arena, struct include,
				     cJSON_GetArraySize(lists[0]) + cJSON_GetArraySize(lists[1]));
	for (size_t i = 0; i < COUNT_OF(lists); i++) {
		if (lists[i] && !cJSON_IsObject(lists[i]) && !cJSON_IsArray(lists[i]))
			return error_set(reader->error, "\"%s\" must map names to text",
					 lists[i]->string);
		cJSON_ArrayForEach (item, lists[i]) {
			struct include *include = &kernel->includes[kernel->include_count++];

			include->on_disk = i == 1;
			if (!read_include(reader, item, include))
				return error_prefix(reader->error, "\"%s\": ", lists[i]->string);
		}
	}
	return true;
}

bool record_read_program(struct reader *reader, const cJSON *record, struct kernel *kernel)
{
	return field_string(reader, record, "language", OPTIONAL, &kernel->language_name) &&
	       field_string(reader, record, "arch", OPTIONAL, &kernel->arch) &&
	       field_strings(reader, record, "options", &kernel->options) &&
	       field_strings(reader, record, "name_expressions", &kernel->name_expressions) &&
	       field_data(reader, record, "source", REQUIRED, &kernel->source) &&
	       field_data(reader, record, "ptx", OPTIONAL, &kernel->built_ptx) &&
	       field_data(reader, record, "cubin", OPTIONAL, &kernel->built_cubin) &&
	       field_origin(reader, record, &kernel->origin) &&
	       read_includes(reader, record, kernel) && reader_finish_kernel(reader, kernel);
}

bool record_read_kernel(struct reader *reader, const cJSON *record)
{
	const char *id;

	if (!field_string(reader, record, "id", REQUIRED, &id))
		return error_prefix(reader->error, "kernel: ");
	struct kernel *kernel = reader_kernel(reader, id);

	if (kernel->name)
		return error_set(reader->error, "kernel id '%s' is repeated: line %u has it too",
				 id, kernel->place.line);
	kernel->place = reader->place;
	kernel->language_name = "cuda";
	kernel->input = json_member_as_written(reader->line, record, "input", reader->arena);
	bool ok = field_string(reader, record, "name", REQUIRED, &kernel->name) &&
		  record_read_shortfall(reader, record, &kernel->shortfall) &&
		  record_read_program(reader, record, kernel);

	if (json_get(record, "space"))
		VEC_PUSH(
			reader->spaces,
			(struct space){ kernel, cJSON_Duplicate(json_get(record, "space"), true) });
	return ok || error_prefix(reader->error, "kernel '%s': ", id);
}
