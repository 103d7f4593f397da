/* A recorded compile, made independent of where the checkout and any temporary folders lie.
 *
 * Headers that were read from disk become `files`. One in the repository goes by its path there,
 * and any other is put under "outside-N/". Include folders that gave no header are dropped.
 */
#include "base/file.h"
#include "base/text.h"
#include "binary/image.h"
#include "capture/compiler_options.h"
#include "recorder/recording.h"

struct header {
	struct include include;
	const char *opened_as; /* a search path, then the words of the #include */
	bool placed;
};

struct relocation {
	struct recording *recording;
	struct arena *arena;
	struct kernel *model;
	const char *folder; /* the compiler's working folder */
	VEC(struct header) headers;
	unsigned outside_count;
};

/* What follows a search folder in the path that a header was opened by; NULL if it was another. */
static const char *below(const char *opened_as, const char *folder)
{
	size_t size = strlen(folder);

	while (size && folder[size - 1] == '/')
		size--;
	if (!*folder)
		return *opened_as == '/' ? NULL : opened_as;
	return strncmp(opened_as, folder, size) == 0 && opened_as[size] == '/'
		       ? opened_as + size + 1
		       : NULL;
}

/* Gives the headers found through `folder` their names, and returns the folder's; NULL if it gave
 * none. Unless `is_option`, only headers that are not yet placed count. */
static const char *place_folder(struct relocation *relocation, const char *folder, bool is_option)
{
	struct arena *arena = relocation->arena;
	const char *placed = NULL;

	VEC_EACH (header, relocation->headers) {
		const char *rest = header->opened_as ? below(header->opened_as, folder) : NULL;

		if (!rest || (header->placed && !is_option))
			continue;
		if (!placed)
			placed =
				path_in_repository(relocation->recording,
						   path_resolve(arena, relocation->folder, folder));
		if (!placed) /* with room above it for "../" */
			placed = arena_printf(arena, "outside-%u/in/clude",
					      ++relocation->outside_count);
		const char *name =
			path_resolve(arena, "/", arena_printf(arena, "%s/%s", placed, rest)) + 1;

		/* Folders may nest, and each must then find the header. */
		if (header->placed && !text_equal(header->include.name, name)) {
			struct header twin = { header->include, NULL, true };
			size_t index = (size_t)(header - relocation->headers.items);

			twin.include.name = name;
			VEC_PUSH(relocation->headers, twin);
			header = &relocation->headers.items[index];
			continue;
		}
		header->include.name = name;
		header->placed = true;
	}
	return placed;
}

static void add_folder(struct relocation *relocation, const char *folder, bool is_option)
{
	const char *placed = place_folder(relocation, folder, is_option);

	if (placed)
		ARENA_PUSH(relocation->arena, relocation->model->options,
			   arena_printf(relocation->arena, "-I%s", placed));
}

static struct span replace_all(struct arena *arena, struct span text, const char *old,
			       const char *new)
{
	struct strbuf out = STRBUF_INIT;
	const char *at = text.data;

	if (!span_contains(text, old))
		return text;
	for (const char *found; (found = strstr(at, old)); at = found + strlen(old)) {
		strbuf_add(&out, at, (size_t)(found - at));
		strbuf_puts(&out, new);
	}
	strbuf_puts(&out, at);
	return span_of(strbuf_move_to(&out, arena));
}

/* What is left was included by an absolute path, or from beside such a header. */
static void place_absolute(struct relocation *relocation)
{
	struct arena *arena = relocation->arena;
	struct kernel *model = relocation->model;

	for (size_t i = 0; i < relocation->headers.count; i++) {
		if (relocation->headers.items[i].placed)
			continue;
		const char *folder = path_parent(arena, relocation->headers.items[i].opened_as);
		const char *placed = place_folder(relocation, folder, false);
		const char *old = arena_printf(arena, "%s/", folder);
		const char *new = arena_printf(arena, "%s/", placed ? placed : folder);

		if (strlen(old) <= 2) /* the root folder: every slash would match */
			continue;
		model->source = replace_all(arena, model->source, old, new);
		VEC_EACH (header, relocation->headers)
			header->include.text = replace_all(arena, header->include.text, old, new);
		VEC_EACH (option, model->options)
			*option = replace_all(arena, span_of(*option), old, new).data;
	}
}

/* Precompiled headers only save time, and their paths are the machine's. */
static bool is_about_caches(const char *option)
{
	option += strspn(option, "-");
	return text_starts(option, "pch") || text_starts(option, "use-pch") ||
	       text_starts(option, "create-pch") || text_starts(option, "fdevice-time-trace");
}

static void relocate(struct relocation *relocation, const char *name, const struct strings *options)
{
	struct kernel *model = relocation->model;

	if (strchr(name, '/'))
		add_folder(relocation, path_parent(relocation->arena, name), false);
	size_t implied = model->options.count;

	for (size_t i = 0; i < options->count; i++) {
		const char *folder = compiler_option_value(options, &i, OPTION_INCLUDE_PATH);

		if (folder)
			add_folder(relocation, folder, true);
		else if (!is_about_caches(options->items[i]))
			ARENA_PUSH(relocation->arena, model->options, options->items[i]);
	}
	const char *working = place_folder(relocation, "", false);

	if (working && !text_equal(working, ".")) { /* it is searched before the options */
		ARENA_PUSH(relocation->arena, model->options, NULL);
		memmove(model->options.items + implied + 1, model->options.items + implied,
			(model->options.count - implied - 1) * sizeof(char *));
		model->options.items[implied] = arena_printf(relocation->arena, "-I%s", working);
	}
	place_absolute(relocation);
}

static void take_headers(struct relocation *relocation, struct journal_reader *reader, bool on_disk)
{
	size_t first = relocation->headers.count;

	for (size_t left = journal_count(reader); left; left--) {
		const char *name = journal_text(reader);
		struct include include = { .name = name,
					   .text = journal_take_blob(reader),
					   .on_disk = on_disk };

		reader->damaged |= !include.text.data;
		VEC_PUSH(relocation->headers,
			 (struct header){ include, on_disk ? name : NULL, !on_disk });
	}
	for (size_t last = relocation->headers.count; first + 1 < last;
	     first++) { /* oldest first */
		struct header newer = relocation->headers.items[first];

		relocation->headers.items[first] = relocation->headers.items[--last];
		relocation->headers.items[last] = newer;
	}
}

static void keep_includes(struct relocation *relocation)
{
	struct kernel *model = relocation->model;
	struct map seen[2] = { 0 };

	model->includes = ARENA_NEW(relocation->arena, struct include, relocation->headers.count);
	VEC_EACH (header, relocation->headers) {
		if (map_keep_first(&seen[header->include.on_disk], span_of(header->include.name),
				   header) != header)
			continue;
		header->include.digest = digest_of(header->include.text);
		model->includes[model->include_count++] = header->include;
	}
	map_release(&seen[0]);
	map_release(&seen[1]);
}

struct program *program_read(struct recording *recording, struct journal_reader *reader)
{
	struct program *program = ARENA_NEW(recording->arena, struct program, 1);
	struct kernel *model = &program->model;
	struct relocation relocation = { .recording = recording,
					 .arena = recording->arena,
					 .model = model };
	struct strings options = { 0 };
	const char *name = journal_text(reader);

	relocation.folder = journal_text(reader);
	unsigned version = journal_number(reader);

	text_keep_least(
		&recording->capture->compiler,
		arena_printf(recording->arena, "NVRTC %u.%u", version / 1000, version % 1000 / 10));
	if (!journal_number(reader))
		return NULL;
	model->language_name = "cuda";
	model->source = journal_take_blob(reader);
	model->built_ptx = program->ptx = journal_take_blob(reader);
	model->built_cubin = program->cubin = journal_take_blob(reader);
	for (size_t left = journal_count(reader); left; left--)
		ARENA_PUSH(recording->arena, options, journal_text(reader));
	for (size_t left = journal_count(reader); left; left--) {
		ARENA_PUSH(recording->arena, model->name_expressions, journal_text(reader));
		ARENA_PUSH(recording->arena, program->lowered,
			   model->name_expressions.items[model->name_expressions.count - 1]);
		ARENA_PUSH(recording->arena, program->lowered, journal_text(reader));
	}
	if (program->ptx.data) /* for NVRTC's default, which the next version may change */
		model->arch = arena_printf(recording->arena, "sm_%u", image_arch(program->ptx));
	take_headers(&relocation, reader, false);
	take_headers(&relocation, reader, true);
	reader->damaged |= !model->source.data;
	if (!reader->damaged) {
		relocate(&relocation, name, &options);
		keep_includes(&relocation);
		const char *path = path_resolve(recording->arena, relocation.folder, name);

		model->origin.file =
			file_is_regular(path) ? path_in_repository(recording, path) : NULL;
	}
	VEC_RELEASE(relocation.headers);
	return reader->damaged ? NULL : program;
}

struct program *program_intern(struct recording *recording, struct program *program)
{
	program->model.name = "(no kernel)";
	kernel_identify(&program->model);
	struct program *kept = map_keep_first(&recording->programs_by_digest,
					      digest_span(&program->model.program), program);

	if (kept == program)
		ARENA_PUSH(recording->arena, recording->programs, program);
	return kept;
}
