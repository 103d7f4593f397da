/* Reads the events of one journal into the recording. */
#include "base/sample.h"
#include "base/text.h"
#include "recorder/recording.h"

struct gatherer {
	struct recording *recording;
	struct arena *arena;
	struct journal_reader reader;
	struct process *process;
	struct map modules, functions, memories; /* by id */
	struct map compiled;                     /* PTX or cubin -> the latest program to make it */
	struct track *track;
	unsigned arch, runtime_causes;
	VEC(struct program *) outside_searches;
	bool launches, has_steps;
};

static struct span take_id(struct gatherer *gatherer)
{
	struct span id = { gatherer->reader.fields.data, sizeof(uint64_t) };

	return journal_number(&gatherer->reader) ? id : span_of("");
}

static void read_process(struct gatherer *gatherer)
{
	struct journal_reader *reader = &gatherer->reader;

	gatherer->process->folder = journal_text(reader);
	for (size_t left = journal_count(reader); left; left--)
		ARENA_PUSH(gatherer->arena, gatherer->process->arguments, journal_text(reader));
}

static void read_context(struct gatherer *gatherer)
{
	enum context_source source = journal_number(&gatherer->reader);
	const char *schedule = journal_text(&gatherer->reader);
	const char *search = journal_text(&gatherer->reader);

	gatherer->track =
		track_for_context(gatherer->recording, gatherer->process, source, schedule, search);
}

static void read_device(struct gatherer *gatherer)
{
	struct capture *capture = gatherer->recording->capture;
	const char *name = journal_text(&gatherer->reader);
	unsigned version = journal_number(&gatherer->reader);

	gatherer->arch = journal_number(&gatherer->reader);
	if (!gatherer->arch)
		return;
	text_keep_least(&capture->device,
			arena_printf(gatherer->arena, "%s (sm_%u)", name, gatherer->arch));
	text_keep_least(&capture->driver, arena_printf(gatherer->arena, "CUDA %u.%u",
						       version / 1000, version % 1000 / 10));
}

static void note_product(struct gatherer *gatherer, struct span product, struct program *program)
{
	if (!product.size)
		return;
	void **first = map_slot(&gatherer->recording->makers, product);
	struct made_by *maker = ARENA_NEW(gatherer->arena, struct made_by, 1);

	*maker = (struct made_by){ program, gatherer->track, *first };
	*first = maker;
	*map_slot(&gatherer->compiled, product) = program;
}

static void read_compile(struct gatherer *gatherer)
{
	struct program *fresh = program_read(gatherer->recording, &gatherer->reader);

	if (!fresh) {
		gatherer->recording->report->failed_compiles++;
		return;
	}
	struct program *program = program_intern(gatherer->recording, fresh);

	if (!gatherer->track->is_search)
		ARENA_PUSH(gatherer->arena, gatherer->outside_searches, program);
	note_product(gatherer, fresh->ptx, program);
	note_product(gatherer, fresh->cubin, program);
}

static void read_module(struct gatherer *gatherer)
{
	struct module *module = ARENA_NEW(gatherer->arena, struct module, 1);

	*map_slot(&gatherer->modules, take_id(gatherer)) = module;
	module->image = journal_take_blob(&gatherer->reader);
	module->library = journal_text(&gatherer->reader);
	module->options = journal_text(&gatherer->reader);
	module->role = journal_number(&gatherer->reader);
	module->ptx = journal_take_blob(&gatherer->reader);
	module->track = gatherer->track;
	module->arch = gatherer->arch;
	module->program = module->image.size ? map_get(&gatherer->compiled, module->image) : NULL;
	ARENA_PUSH(gatherer->arena, gatherer->recording->modules, module);
}

static void read_function(struct gatherer *gatherer)
{
	struct function *function = ARENA_NEW(gatherer->arena, struct function, 1);

	*map_slot(&gatherer->functions, take_id(gatherer)) = function;
	function->module = map_get(&gatherer->modules, take_id(gatherer));
	function->name = journal_text(&gatherer->reader);
	ARENA_PUSH(gatherer->arena, gatherer->recording->functions, function);
}

/* An allocation that has grown is announced again. */
static void read_memory(struct gatherer *gatherer)
{
	struct span id = take_id(gatherer);
	struct memory *memory = map_keep_first(&gatherer->memories, id,
					       ARENA_NEW(gatherer->arena, struct memory, 1));
	bool is_new = !memory->size;

	memcpy(&memory->id, id.data, id.size);
	memory->kind = journal_number(&gatherer->reader);
	uint64_t size = journal_number(&gatherer->reader);

	memory->size = MAX_OF(memory->size, size);
	memory->module = map_get(&gatherer->modules, take_id(gatherer));
	memory->name = journal_text(&gatherer->reader);
	memory->dtype = journal_text(&gatherer->reader);
	if (is_new && memory->module)
		ARENA_PUSH(gatherer->arena, memory->module->globals, memory);
}

static struct use take_use(struct gatherer *gatherer, bool has_offset)
{
	static struct memory nowhere;
	struct memory *memory = map_get(&gatherer->memories, take_id(gatherer));
	uint64_t offset = has_offset ? journal_number(&gatherer->reader) : 0;

	if (memory && offset <= memory->size) {
		memory->first_user = memory->first_user ? memory->first_user : gatherer->track;
		return (struct use){ memory, offset, .earlier = memory->last_written,
				     .earlier_omitted = memory->last_omitted,
				     .inherited = memory->first_user != gatherer->track };
	}
	gatherer->reader.damaged = true;
	return (struct use){ .memory = &nowhere };
}

static void take_sizes(struct journal_reader *reader, uint32_t sizes[3], uint32_t least)
{
	for (size_t i = 0; i < 3; i++) {
		sizes[i] = journal_number(reader);
		sizes[i] = MAX_OF(sizes[i], least);
	}
}

/* NULL where there is none. One with a choice that a later driver added leaves a gap. */
static const struct tensor_map *take_map(struct gatherer *gatherer)
{
	struct span bytes = journal_bytes(&gatherer->reader);

	gatherer->reader.damaged |= bytes.size && bytes.size != sizeof(struct tensor_map);
	if (bytes.size != sizeof(struct tensor_map))
		return NULL;
	struct tensor_map *map = ARENA_NEW(gatherer->arena, struct tensor_map, 1);

	if (!tensor_map_is_known(memcpy(map, bytes.data, bytes.size))) {
		gaps_add(gatherer->arena, &gatherer->track->gaps, "a tensor map of an unknown kind",
			 1);
		*map = (struct tensor_map){ .rank = 1 };
	}
	return map;
}

static void read_launch(struct gatherer *gatherer, struct step *step)
{
	struct journal_reader *reader = &gatherer->reader;
	struct op *shape = &step->shape;
	VEC(struct use) uses = { 0 };

	step->function = map_get(&gatherer->functions, take_id(gatherer));
	reader->damaged |= !step->function;
	take_sizes(reader, shape->grid, 1);
	take_sizes(reader, shape->block, 1);
	shape->shared = journal_number(reader);
	take_sizes(reader, shape->cluster, 1);
	if (shape->cluster[0] == 1 && shape->cluster[1] == 1 && shape->cluster[2] == 1)
		memset(shape->cluster, 0, sizeof shape->cluster);
	shape->cooperative = journal_number(reader);
	shape->hints = journal_text(reader);
	shape->hints = *shape->hints ? shape->hints : NULL;
	step->by_library = journal_number(reader);
	step->arguments_known = journal_number(reader);
	shape->arg_count = journal_count(reader);
	shape->args = ARENA_NEW(gatherer->arena, struct arg, shape->arg_count);
	for (size_t arg = 0; arg < shape->arg_count; arg++) {
		struct span bytes = shape->args[arg].bytes = journal_bytes(reader);

		for (size_t left = journal_count(reader); left; left--) {
			size_t at = journal_number(reader);
			struct use use = take_use(gatherer, true);

			use.map = take_map(gatherer);
			reader->damaged |= at > bytes.size ||
					   bytes.size - at < (use.map ? TENSOR_MAP_BYTES : 8);
			use.arg = arg;
			use.at = at;
			VEC_PUSH(uses, use);
		}
	}
	for (size_t left = journal_count(reader); left; left--) {
		struct use place = take_use(gatherer, true), tensor = take_use(gatherer, true);

		place.arg = tensor.arg = ARG_OF_MAP;
		tensor.map = take_map(gatherer);
		reader->damaged |=
			!tensor.map || place.offset + TENSOR_MAP_BYTES > place.memory->size;
		VEC_PUSH(uses, place);
		VEC_PUSH(uses, tensor);
	}
	step->uses = ARENA_COPY(gatherer->arena, uses.items, uses.count);
	step->use_count = uses.count;
	VEC_RELEASE(uses);
	gatherer->recording->report->launches++;
	gatherer->recording->has_search |= gatherer->track->is_search;
	gatherer->launches = true;
}

static const struct omission *take_omission(struct gatherer *gatherer, const struct step *step)
{
	struct omission omission = { .sample = journal_take_blob(&gatherer->reader) };

	omission.checksum = journal_number(&gatherer->reader);
	gatherer->reader.damaged |= omission.sample.size % SAMPLE_ROW ||
				    omission.sample.size > step->size || omission.checksum >> 48;
	return omission.sample.data || omission.checksum ? ARENA_COPY(gatherer->arena, &omission, 1)
							 : NULL;
}

static void read_transfer(struct gatherer *gatherer, struct step *step)
{
	struct journal_reader *reader = &gatherer->reader;
	bool external = step->kind == EVENT_EXTERNAL_READ || step->kind == EVENT_EXTERNAL_WRITE;
	bool whole = external || step->kind == EVENT_MAPPED;

	step->use_count = step->kind == EVENT_COPY ? 2 : 1;
	step->uses = ARENA_NEW(gatherer->arena, struct use, step->use_count);
	for (size_t i = 0; i < step->use_count; i++)
		step->uses[i] = take_use(gatherer, !whole);
	struct memory *memory = step->uses->memory;

	step->evidence = external ? journal_number(reader) : EXTERNAL_POSSIBLE;
	step->size = whole ? memory->size : journal_number(reader);
	for (size_t i = 0; i < step->use_count; i++)
		reader->damaged |= step->size > step->uses[i].memory->size - step->uses[i].offset;
	if (step->kind == EVENT_FILL) {
		step->contents.size = journal_number(reader);
		step->contents.data = reader->fields.data;
		journal_number(reader);
		reader->damaged |= !step->contents.size || 4 % step->contents.size ||
				   step->size % step->contents.size;
	} else if (whole ? step->kind != EVENT_EXTERNAL_READ : step->kind == EVENT_WRITE) {
		step->contents = journal_take_blob(reader);
		reader->damaged |= step->contents.data && step->contents.size != step->size;
		step->omitted = take_omission(gatherer, step);
		if (step->size == memory->size) {
			memory->last_written = step->contents;
			memory->last_omitted = step->omitted;
		}
		if (memory->module && !reader->damaged)
			ARENA_PUSH(gatherer->arena, memory->writes, step);
	}
}

static void read_step(struct gatherer *gatherer)
{
	struct step *step = ARENA_NEW(gatherer->arena, struct step, 1);
	struct track *track = gatherer->track;

	step->kind = gatherer->reader.event.kind;
	step->sequence = gatherer->recording->step_count++;
	step->track = track;
	if (step->kind == EVENT_LAUNCH)
		read_launch(gatherer, step);
	else if (step->kind != EVENT_WAIT)
		read_transfer(gatherer, step);
	if (gatherer->reader.damaged)
		return;
	track->concurrent |= !gatherer->reader.event.on_main_thread ||
			     (track->process && track->process != gatherer->process);
	track->process = gatherer->process;
	gatherer->has_steps = true;
	ARENA_PUSH(gatherer->arena, track->steps, step);
}

static void read_gap(struct gatherer *gatherer)
{
	gaps_add(gatherer->arena, &gatherer->track->gaps, journal_text(&gatherer->reader), 1);
}

static void read_advice(struct gatherer *gatherer)
{
	gaps_add(gatherer->arena, &gatherer->recording->report->advice,
		 journal_text(&gatherer->reader), 1);
}

static void read_runtime(struct gatherer *gatherer)
{
	gatherer->runtime_causes |= 1U << journal_number(&gatherer->reader) % RUNTIME_CAUSES;
	gatherer->recording->report->runtime_in_bindings |= journal_number(&gatherer->reader) != 0;
}

static const struct {
	void (*read)(struct gatherer *gatherer);
	bool needs_track;
} events[EVENT_KINDS] = {
	[EVENT_PROCESS] = { read_process, false },
	[EVENT_CONTEXT] = { read_context, false },
	[EVENT_DEVICE] = { read_device, false },
	[EVENT_COMPILE] = { read_compile, true },
	[EVENT_MODULE] = { read_module, true },
	[EVENT_FUNCTION] = { read_function, false },
	[EVENT_MEMORY] = { read_memory, false },
	[EVENT_LAUNCH] = { read_step, true },
	[EVENT_WRITE] = { read_step, true },
	[EVENT_READ] = { read_step, true },
	[EVENT_COPY] = { read_step, true },
	[EVENT_FILL] = { read_step, true },
	[EVENT_MAPPED] = { read_step, true },
	[EVENT_WAIT] = { read_step, true },
	[EVENT_EXTERNAL_READ] = { read_step, true },
	[EVENT_EXTERNAL_WRITE] = { read_step, true },
	[EVENT_GAP] = { read_gap, true },
	[EVENT_ADVICE] = { read_advice, false },
	[EVENT_RUNTIME] = { read_runtime, false },
};

bool gather_journal(struct recording *recording, const char *path, struct error *error)
{
	struct gatherer gatherer = { .recording = recording,
				     .arena = recording->arena,
				     .process = ARENA_NEW(recording->arena, struct process, 1) };
	struct journal_reader *reader = &gatherer.reader;

	if (!journal_open(reader, path, error))
		return false;
	gatherer.process->folder = recording->settings->root;
	while (journal_next(reader))
		if (events[reader->event.kind].read &&
		    (gatherer.track || !events[reader->event.kind].needs_track))
			events[reader->event.kind].read(&gatherer);
	recording->report->runtime_causes |= gatherer.runtime_causes;
	recording->report->idle_runtime_causes |= gatherer.launches ? 0 : gatherer.runtime_causes;
	/* A pool of compilers is commonly ended by a signal, and no launch is lost with it. */
	if (gatherer.track && gatherer.has_steps && !reader->ended)
		gatherer.track->incomplete = true;
	VEC_EACH (program, gatherer.outside_searches) {
		(*program)->stands_alone |= gatherer.launches;
		(*program)->from_helper |= !gatherer.launches;
	}
	map_release(&gatherer.modules);
	map_release(&gatherer.functions);
	map_release(&gatherer.memories);
	map_release(&gatherer.compiled);
	return !reader->damaged ||
	       error_set(
		       error,
		       "the journal of a process is damaged before byte %zu%s%s: the program may have written through a stray pointer",
		       reader->next, gatherer.track ? ", in " : "",
		       gatherer.track ? gatherer.track->name : "");
}
