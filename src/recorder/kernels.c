/* Traces each launched function back to the program that it came from. */
#include <zstd.h>

#include "base/strbuf.h"
#include "binary/image.h"
#include "binary/symbol_name.h"
#include "ptx/lexer.h"
#include "ptx/scan.h"
#include "recorder/recording.h"

/* For a module that another process compiled. Sources that differ only in names give one image, so
 * there may be several: one from the same schedule wins, and then the least digest. */
static struct program *find_maker(const struct recording *recording, const struct module *module)
{
	const struct made_by *best = map_get(&recording->makers, module->image);

	for (const struct made_by *maker = best; maker; maker = maker->next) {
		int nearer = (maker->track == module->track) - (best->track == module->track);

		if (nearer > 0 || (!nearer && digest_order(&maker->program->model.program,
							   &best->program->model.program) < 0))
			best = maker;
	}
	return best ? best->program : NULL;
}

static struct span extract(struct arena *arena, struct span image, enum image_kind wanted,
			   unsigned arch)
{
	if (image_kind(image) == wanted)
		return image;
	struct span found = image_extract(image, wanted, arch, ZSTD_decompress);
	struct span kept = arena_span(arena, found);

	free((void *)found.data);
	return kept;
}

/* A .file directive holds a path of the machine that built the PTX, and maybe a time. */
static struct span without_paths(struct recording *recording, struct span ptx)
{
	struct strbuf out = STRBUF_INIT;

	if (!ptx.data || !span_contains(ptx, ".file"))
		return ptx;
	for (struct span line; span_take_line(&ptx, &line);) {
		struct lexer lexer = lexer_start(line, NULL);
		bool is_file = lexer_accept(&lexer, ".file");
		struct span number = lexer_token(&lexer);

		lexer_next(&lexer);
		struct span quoted = lexer_token(&lexer);

		if (is_file && quoted.size > 2 && span_starts(quoted, "\"/")) {
			const char *path =
				arena_copy(recording->arena, quoted.data + 1, quoted.size - 2);
			const char *ours = path_in_repository(recording, path);

			strbuf_printf(&out, "\t.file %.*s \"%s\"\n", (int)number.size, number.data,
				      ours ? ours : "outside");
		} else {
			strbuf_add(&out, line.data, line.size);
			strbuf_putc(&out, '\n');
		}
	}
	return span_of(strbuf_move_to(&out, recording->arena));
}

/* PTX is preferred: it can be read in a report, and run without a GPU. */
static struct program *program_from_image(struct recording *recording, const struct module *module)
{
	struct program *program = ARENA_NEW(recording->arena, struct program, 1);
	struct kernel *model = &program->model;

	program->cubin = extract(recording->arena, module->image, IMAGE_CUBIN, module->arch);
	program->ptx = module->ptx.data
			       ? module->ptx
			       : extract(recording->arena, module->image, IMAGE_PTX, module->arch);
	if (!program->ptx.data && program->cubin.data)
		program->ptx = extract(recording->arena, program->cubin, IMAGE_PTX, module->arch);
	if (!program->ptx.size && !program->cubin.size)
		return NULL;
	model->language = program->ptx.size ? LANGUAGE_PTX : LANGUAGE_CUBIN;
	model->language_name = program->ptx.size ? "ptx" : "cubin";
	model->source = program->ptx.size ? without_paths(recording, program->ptx) : program->cubin;
	model->built_cubin = program->ptx.size ? program->cubin : (struct span){ 0 };
	program = program_intern(recording, program);
	/* A fat binary comes with a program or library, and holds far more than is ever used. */
	program->stands_alone |=
		image_kind(module->image) != IMAGE_FATBIN && !module->track->is_search;
	return program;
}

/* An instance of a template goes by the expression that asked for it. */
static const char *name_for(const struct program *program, const char *symbol)
{
	const char *name = NULL;

	for (size_t i = 0; i < program->lowered.count; i += 2)
		if (strcmp(program->lowered.items[i + 1], symbol) == 0 &&
		    (!name || strcmp(program->lowered.items[i], name) < 0))
			name = program->lowered.items[i];
	return name ? name : symbol;
}

static struct entry_point *entry_point_of(struct recording *recording, struct program *program,
					  const char *symbol)
{
	void **slot = map_slot(&program->entries, span_of(symbol));

	if (*slot)
		return *slot;
	struct entry_point *entry = *slot = ARENA_NEW(recording->arena, struct entry_point, 1);

	entry->kernel = program->model;
	entry->kernel.name = name_for(program, symbol);
	kernel_identify(&entry->kernel);
	VEC_PUSH(recording->capture->kernels, &entry->kernel);
	return entry;
}

static void resolve_function(struct recording *recording, struct function *function)
{
	struct program *program = function->module ? function->module->program : NULL;

	if (!program || !*function->name)
		return;
	struct entry_point *entry = function->entry =
		entry_point_of(recording, program, function->name);

	if (entry->signature.params || !program->ptx.size)
		return;
	struct span text = ptx_find_entry(program->ptx, function->name);

	effects_read(&text, recording->arena, &entry->signature);
	if (program->model.language == LANGUAGE_CUDA)
		signature_read_source(&entry->signature, program->model.source, function->name);
}

static void add_unlaunched(struct recording *recording, struct program *program)
{
	struct span image = program->ptx.size ? program->ptx : program->cubin, symbol;

	for (size_t cursor = 0; image_next_entry(image, &cursor, &symbol);)
		entry_point_of(recording, program,
			       arena_copy(recording->arena, symbol.data, symbol.size));
	if (!program->entries.count) /* device functions for a later link, or bare templates */
		entry_point_of(recording, program, program->model.name);
}

static char *forget_path(struct arena *arena, struct span bytes)
{
	char *copy = arena_copy(arena, bytes.data, bytes.size);

	symbol_names_forget_path(copy, bytes.size);
	return copy;
}

/* nvcc names a unit's private things after its path, which is the checkout's. */
static void make_units_portable(struct recording *recording)
{
	struct arena *arena = recording->arena;

	VEC_EACH (listed, recording->modules) {
		struct module *module = *listed;

		if (!module->ptx.size || !module->image.size)
			continue;
		module->ptx.data = forget_path(arena, module->ptx);
		module->image.data = forget_path(arena, module->image);
		VEC_EACH (global, module->globals)
			(*global)->name = forget_path(arena, span_of((*global)->name));
	}
	VEC_EACH (function, recording->functions)
		if ((*function)->module && (*function)->module->ptx.size)
			(*function)->name = forget_path(arena, span_of((*function)->name));
}

static bool was_linked(const struct map *linked, const struct module *module)
{
	return module->role != MODULE_LOADED && module->ptx.size && map_get(linked, module->ptx);
}

/* The kernels of a unit that was linked are those of the result, but for any that it left out. */
static void add_left_out(struct recording *recording, const struct map *linked)
{
	struct map known = { 0 };
	struct span symbol;

	VEC_EACH (kernel, recording->capture->kernels)
		map_keep_first(&known, span_of((*kernel)->name), *kernel);
	VEC_EACH (module, recording->modules) {
		struct program *program =
			was_linked(linked, *module) ? program_from_image(recording, *module) : NULL;

		for (size_t cursor = 0;
		     program && image_next_entry(program->ptx, &cursor, &symbol);)
			if (!map_get(&known, symbol))
				entry_point_of(
					recording, program,
					arena_copy(recording->arena, symbol.data, symbol.size));
	}
	map_release(&known);
}

void kernels_resolve(struct recording *recording)
{
	struct map linked = { 0 };

	make_units_portable(recording);
	VEC_EACH (module, recording->modules)
		if ((*module)->role == MODULE_LINKED)
			map_keep_first(&linked, (*module)->ptx, *module);
	VEC_EACH (listed, recording->modules) {
		struct module *module = *listed;

		if (was_linked(&linked, module))
			continue;
		if (module->image.size && !module->program)
			module->program = find_maker(recording, module);
		if (module->image.size && !module->program)
			module->program = program_from_image(recording, module);
	}
	VEC_EACH (function, recording->functions)
		resolve_function(recording, *function);
	/* A tuner's pool of compilers may have started before KREPLAY_SEARCH was set, and what it
	 * builds in vain depends on timing. */
	VEC_EACH (program, recording->programs)
		if ((*program)->stands_alone || ((*program)->from_helper && !recording->has_search))
			add_unlaunched(recording, *program);
	add_left_out(recording, &linked);
	map_release(&linked);
}
