/* read_kernel.c - the "kernel" record. */
#include <strings.h>

#include "base/file.h"
#include "capture/compiler_options.h"
#include "capture/reader.h"

static struct listed_kernel *listed_as(struct reader *reader, const char *id)
{
	struct span key = span_of(id);
	struct listed_kernel *listed = map_get(&reader->kernels, key);

	if (!listed) {
		listed = arena_alloc(&reader->listing, 1, sizeof *listed + key.size + 1);
		key.data = memcpy(listed->id, id, key.size);
		*map_slot(&reader->kernels, key) = listed;
	}
	return listed;
}

static void add_kernel(struct reader *reader, struct listed_kernel *listed, struct kernel *kernel)
{
	listed->kernel = kernel;
	VEC_PUSH(reader->capture->kernels, kernel);
}

struct kernel *reader_kernel(struct reader *reader, const char *id)
{
	struct listed_kernel *listed = listed_as(reader, id);

	if (!listed->kernel) {
		add_kernel(reader, listed, ARENA_NEW(reader->arena, struct kernel, 1));
		listed->kernel->id = arena_strdup(reader->arena, id);
		listed->kernel->place = reader->place;
		reader->awaited++;
	}
	return listed->kernel;
}

static void settle_language(struct reader *reader, struct kernel *kernel)
{
	static const char *const names[] = { "cuda", "ptx", "cubin" };

	for (kernel->language = 0; kernel->language < LANGUAGE_OTHER; kernel->language++) {
		if (strcasecmp(kernel->language_name, names[kernel->language]) == 0) {
			kernel->language_name = names[kernel->language];
			return;
		}
	}
	kernel->language_name = arena_strdup(reader->arena, kernel->language_name);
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
	settle_language(reader, kernel);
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
	if (!include->name) {
		if (!field_text(reader, item, "name", REQUIRED, &include->name) ||
		    !field_bytes(reader, item, "source", REQUIRED, &include->text))
			return false;
		include->digest = digest_of(include->text);
	} else if (!value_digested(reader, item, &include->text, &include->digest)) {
		return false;
	}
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

	if (!lists[0] && !lists[1])
		return true;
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

/* A lazy source points into the record only until the kernel has been identified. */
static bool read_source(struct reader *reader, const cJSON *record, struct kernel *kernel)
{
	const char *text = json_get_string(record, "source");

	if (!text || !reader->lazy.lazy_source || json_get(record, "space"))
		return field_bytes(reader, record, "source", REQUIRED, &kernel->source);
	kernel->source = span_of(text);
	kernel->lazy = reader->lazy;
	return true;
}

bool record_read_program(struct reader *reader, const cJSON *json, struct kernel *to)
{
	return field_word(reader, json, "language", OPTIONAL, &to->language_name) &&
	       READ_FIELDS(KERNEL_FIELDS) && read_source(reader, json, to) &&
	       read_includes(reader, json, to) && reader_finish_kernel(reader, to);
}

/* Puts it where earlier schedules expect it. */
static void keep_kernel(struct reader *reader, struct listed_kernel *listed,
			const struct kernel *kernel)
{
	if (listed->kernel)
		reader->awaited--;
	else
		add_kernel(reader, listed, ARENA_NEW(reader->arena, struct kernel, 1));
	*listed->kernel = *kernel;
	listed->kernel->id = arena_strdup(reader->arena, listed->id);
	listed->kernel->place = reader->place;
}

/* An alias has room for one id, so a second record of the same kernel shares only its text. */
static void use_original(struct reader *reader, struct listed_kernel *listed,
			 struct kernel **original)
{
	struct alias *alias =
		&reader->capture->aliases[original - reader->capture->sibling->kernels.items];

	if (listed->kernel || alias->id) {
		keep_kernel(reader, listed, *original);
		return;
	}
	*alias = (struct alias){ arena_strdup(reader->arena, listed->id), reader->place };
	add_kernel(reader, listed, *original);
}

bool record_read_kernel(struct reader *reader, const cJSON *record)
{
	const cJSON *space = json_get(record, "space");
	struct kernel kernel = { .language_name = "cuda" };
	struct arena mark = *reader->arena;
	const char *id;

	if (!field_word(reader, record, "id", REQUIRED, &id))
		return error_prefix(reader->error, "kernel: ");
	map_prefetch(&reader->kernels, span_of(id));
	kernel.input = json_member_as_written(reader->line, record, "input", reader->arena);
	if (!field_text(reader, record, "name", REQUIRED, &kernel.name) ||
	    !record_read_shortfall(reader, record, &kernel.shortfall) ||
	    !record_read_program(reader, record, &kernel))
		return error_prefix(reader->error, "kernel '%s': ", id);
	if (kernel.lazy.lazy_source)
		kernel.source.data = NULL;
	struct listed_kernel *listed = listed_as(reader, id);

	if (listed->line)
		return error_set(reader->error, "kernel id '%s' is repeated: line %u has it too",
				 id, listed->line);
	listed->line = reader->place.line;
	struct kernel **original = space ? NULL : dedup_kernel(reader, &kernel);

	if (original) {
		arena_rewind(reader->arena, &mark);
		use_original(reader, listed, original);
	} else {
		keep_kernel(reader, listed, &kernel);
	}
	if (space)
		VEC_PUSH(reader->spaces,
			 (struct space){ listed->kernel, cJSON_Duplicate(space, true) });
	return true;
}
