/* Debug lines can change machine code, so only a kernel that has faulted is compiled with them. */
#include "compare/run/fault_line.h"

#include "base/diff.h"
#include "base/file.h"
#include "base/text.h"
#include "binary/ptx_places.h"
#include "compare/code/line_edits.h"
#include "compare/run/obstacle.h"
#include "ptx/line_table.h"

enum { LONGEST_QUOTE = 120, LARGEST_SOURCE_MIB = 4 };

static const char *quote(struct span line, struct arena *arena)
{
	line = span_from(line, MIN_OF(strspn(line.data, " \t"), line.size));
	line.size -= line.size && line.data[line.size - 1] == '\r';
	return arena_copy(arena, line.data, text_cut(line, LONGEST_QUOTE));
}

static struct source_place place_in(struct span text, const char *file, unsigned number,
				    struct arena *arena)
{
	struct span line;

	for (unsigned i = 1; span_take_line(&text, &line); i++)
		if (i == number)
			return (struct source_place){ .file = file,
						      .line = number,
						      .text = quote(line, arena) };
	return (struct source_place){ .line = number };
}

/* A NULL file is the kernel's own. The place has no text unless the capture holds that line. */
static struct source_place find_place(const struct kernel *kernel, const char *file,
				      unsigned number, struct arena *arena)
{
	struct origin at = { 0 };

	if (kernel->language == LANGUAGE_CUDA &&
	    (!file || text_equal(path_name(file), SOURCE_NAME)))
		return place_in(kernel->source, NULL, number, arena);
	for (struct span rest = kernel->lines, line; line_edits_take(&rest, &at, &line, arena);) {
		file = file ? file : at.file;
		if (at.line == number && text_equal(path_name(at.file), path_name(file)))
			return (struct source_place){ .file = at.file + (*at.file == '/'),
						      .line = number,
						      .text = quote(line, arena),
						      .is_in_repository = *at.file != '/' };
	}
	for (size_t i = 0; file && i < kernel->include_count; i++)
		if (text_equal(path_name(kernel->includes[i].name), path_name(file)))
			return place_in(kernel->includes[i].text, kernel->includes[i].name, number,
					arena);
	return (struct source_place){ .line = number };
}

/* Of inlined code, the innermost line that the capture holds, and so not one of CUDA's headers. */
static struct source_place place_of_row(const struct kernel *kernel, struct ptx_rows rows,
					uint32_t ptx_line, unsigned outermost, struct arena *arena)
{
	VEC_EACH (row, rows) {
		for (const struct ptx_place *at = row->ptx_line == ptx_line ? row->place : NULL; at;
		     at = at->caller) {
			struct source_place place = find_place(kernel, at->file, at->line, arena);

			place.called_from = at->caller ? outermost : 0;
			if (place.text)
				return place;
		}
	}
	return outermost ? find_place(kernel, NULL, outermost, arena) : (struct source_place){ 0 };
}

static const char *object_of(const struct instance *instance, const struct cpu_hazard *found,
			     struct arena *arena)
{
	const struct schedule *schedule = instance->schedule;

	for (size_t i = 0; found->kind == HAZARD_GLOBAL_RACE && i < schedule->buffer_count; i++)
		if (instance->addresses[i] >= found->object &&
		    instance->addresses[i] - found->object <=
			    schedule->buffers[i].size + PIECE_SIZE)
			return buffer_label(&schedule->buffers[i]);
	return arena_printf(arena, "%" PRIu64,
			    found->kind == HAZARD_GLOBAL_RACE ? 0 : found->object);
}

struct diff_side fault_line_keys(struct ptx_rows rows, struct arena *arena)
{
	uint64_t *keys = ARENA_NEW(arena, uint64_t, rows.count);

	for (size_t i = 0; i < rows.count; i++)
		keys[i] = rows.items[i].key;
	return (struct diff_side){ keys, rows.count, ARENA_NEW(arena, bool, rows.count) };
}

/* The PTX of Triton and cuTile has its lines in its cubin. */
static struct ptx_rows rows_of(const struct build *build, bool has_lines, struct arena *arena)
{
	struct ptx_rows rows = ptx_line_table(build->ptx, arena);

	if (has_lines)
		return rows;
	struct ptx_rows lined = ptx_places_of_cubin(build->cubin, arena);
	struct diff_side to = fault_line_keys(rows, arena), from = fault_line_keys(lined, arena);

	diff_mark(to, from);
	for (size_t i = 0, k = 0; i < to.count; i++) {
		while (k < from.count && from.changed[k])
			k++;
		if (!to.changed[i] && k < from.count)
			rows.items[i].place = lined.items[k++].place;
	}
	return rows;
}

struct run_hazards fault_line_hazards(const struct instance *instance, struct arena *arena)
{
	struct run_hazards hazards = { 0 };
	struct arena scratch = { 0 };
	const struct kernel *read = NULL;
	struct ptx_rows rows = { 0 };

	VEC_EACH (seen, instance->hazards) {
		const struct kernel *kernel = instance->schedule->ops[seen->op].kernel;
		struct run_hazard hazard = { .op = seen->op,
					     .found = seen->found,
					     .object = object_of(instance, &seen->found, arena) };

		if (kernel != read && (seen->found.source_lines[0] || kernel->lines.size))
			rows = rows_of(builder_get(instance->builder, read = kernel),
				       seen->found.source_lines[0], &scratch);
		for (int i = 0; i < 2 && read && kernel == read; i++)
			hazard.places[i] = place_of_row(kernel, rows, seen->found.ptx_lines[i],
							seen->found.source_lines[i], arena);
		ARENA_PUSH(arena, hazards, hazard);
	}
	arena_release(&scratch);
	return hazards;
}

const struct kernel *kernel_with_lines(const struct kernel *kernel, struct arena *arena)
{
	struct kernel *lined = ARENA_COPY(arena, kernel, 1);

	lined->options = (struct strings){ 0 };
	VEC_EACH (option, kernel->options)
		ARENA_PUSH(arena, lined->options, *option);
	ARENA_PUSH(arena, lined->options, "-lineinfo");
	lined->built_ptx = lined->built_cubin = (struct span){ 0 };
	kernel_identify(lined);
	return lined;
}

/* What a run with debug lines showed. */
struct second_run {
	struct schedule schedule;
	struct instance instance;
	struct run_hazards hazards;
	size_t failed; /* or UNPAIRED */
	unsigned source_line;
};

static void second_run_start(struct second_run *second, struct run_pair *run, enum side side,
			     size_t op_count)
{
	*second = (struct second_run){ .schedule = *run->sides[side].schedule,
				       .instance = instance_like(&run->sides[side]),
				       .failed = UNPAIRED };
	second->schedule.op_count = MIN_OF(op_count, second->schedule.op_count);
	second->schedule.ops =
		ARENA_COPY(&run->arena, second->schedule.ops, second->schedule.op_count);
	second->instance.schedule = &second->schedule;
	second->instance.coverage = NULL;
}

/* In every launch of that op's kernel. */
static void second_run_add_lines(struct second_run *second, struct run_pair *run, size_t op)
{
	const struct kernel *plain = second->schedule.ops[op].kernel,
			    *lined = kernel_with_lines(plain, &run->arena);

	for (size_t i = 0; i < second->schedule.op_count; i++)
		if (second->schedule.ops[i].kernel == plain)
			second->schedule.ops[i].kernel = lined;
}

static bool second_run_finish(struct second_run *second, struct run_pair *run, struct error *error)
{
	struct instance *instance = &second->instance;
	struct builder *builder = builder_new(&run->settings->replay, false);

	builder_want_schedule(builder, &second->schedule);
	bool ok = builder_run(builder, IN_BEST_ORDER, error);

	instance->builder = builder;
	if (ok && !obstacle_find(builder, &second->schedule, &run->arena) &&
	    !instance_run(instance) && instance->failed) {
		second->failed = (size_t)(instance->failed - second->schedule.ops);
		second->source_line = device_failure(run->device)->source_line;
	}
	second->hazards = fault_line_hazards(instance, &run->arena);
	instance_release(instance);
	builder_free(builder);
	return ok && device_restart(run->device, error);
}

static bool lacks_lines(const struct schedule *schedule, const struct run_hazard *hazard)
{
	return !hazard->found.source_lines[0] &&
	       schedule->ops[hazard->op].kernel->language == LANGUAGE_CUDA;
}

bool fault_line_place(struct run_pair *run, enum side side, size_t op_count,
		      struct run_hazards *hazards, struct error *error)
{
	const struct schedule *plain = run->sides[side].schedule;
	struct second_run second;
	bool is_needed = false;

	if (!hazards->count)
		return true;
	second_run_start(&second, run, side,
			 MIN_OF(op_count, hazards->items[hazards->count - 1].op + 1));
	VEC_EACH (hazard, *hazards) {
		if (hazard->op < second.schedule.op_count && lacks_lines(plain, hazard) &&
		    second.schedule.ops[hazard->op].kernel == plain->ops[hazard->op].kernel) {
			second_run_add_lines(&second, run, hazard->op);
			is_needed = true;
		}
	}
	if (is_needed && !second_run_finish(&second, run, error))
		return false;
	if (second.hazards.count && second.failed == UNPAIRED)
		*hazards = second.hazards;
	return true;
}

static const char *words_for(const struct source_place *place, struct arena *arena)
{
	const char *where = place->file
				    ? arena_printf(arena, "line %u of %s", place->line, place->file)
				    : arena_printf(arena, "source line %u", place->line);

	if (place->called_from)
		where = arena_printf(arena, "%s (called from line %u)", where, place->called_from);
	return place->text && *place->text ? arena_printf(arena, "%s: %s", where, place->text)
					   : where;
}

const char *fault_line_words(const struct run_hazard *hazard, struct arena *arena)
{
	const struct source_place *places = hazard->places;
	const char *first =
		places->line ? arena_printf(arena, ", at %s", words_for(places, arena)) : "";

	if (!places[1].line || !*hazard->found.other)
		return first;
	return arena_printf(arena, "%s%s %s is at %s", first,
			    text_ends(first, ";") ? " and" : ", and", hazard->found.other,
			    words_for(&places[1], arena));
}

bool fault_line_add(struct run_pair *run, const char **message, struct error *error)
{
	const struct kernel *kernel = run->pair->pairing.sides[HEAD]->ops[run->op].kernel;
	bool needs_lines = kernel && kernel->language == LANGUAGE_CUDA && !run->source_line;
	struct second_run second = { .failed = run->op, .source_line = run->source_line };

	if (!kernel || run->hazards.is_new)
		return true;
	/* Only on hard inputs does a hazard end a run, and its second line is not kept. */
	if (run->reason == REASON_FAULT && (needs_lines || run->end == RUN_PAIR_EDGE)) {
		second_run_start(&second, run, HEAD, run->op + 1);
		if (run->end == RUN_PAIR_EDGE)
			second.instance.seeds = run->hard.witness[HEAD];
		if (needs_lines)
			second_run_add_lines(&second, run, run->op);
		if (!second_run_finish(&second, run, error))
			return false;
	}
	if (second.failed != run->op || !second.source_line)
		return true;
	struct run_hazard fault = { .places = { find_place(kernel, NULL, second.source_line,
							   &run->arena) } };

	VEC_EACH (hazard, second.hazards)
		if (hazard->op == run->op && !(second.instance.tolerated >> hazard->found.kind & 1))
			fault = *hazard;
	run->place = fault.places[0];
	*message =
		arena_printf(&run->arena, "%s%s", *message, fault_line_words(&fault, &run->arena));
	return true;
}

/* CUDA C++ often stands in a file of its own, or as a string in the file that compiles it. */
static unsigned only_line_with(const char *path, const char *words)
{
	struct strbuf text = STRBUF_INIT;
	struct error ignored;
	unsigned found = 0, count = 0, number = 1;

	if (*path != '/' && !strstr(path, "..") && file_is_regular(path) &&
	    file_read_at_most(path, LARGEST_SOURCE_MIB, &text, &ignored)) {
		for (struct span rest = strbuf_span(&text), line; span_take_line(&rest, &line);
		     number++) {
			count += span_contains(line, words);
			found = span_contains(line, words) ? number : found;
		}
	}
	strbuf_release(&text);
	return count == 1 ? found : 0;
}

struct origin fault_line_origin(const struct kernel *kernel, const struct source_place *place)
{
	if (place->is_in_repository)
		return (struct origin){ place->file, place->line };
	const char *file = place->file ? place->file : kernel->origin.file;
	unsigned line = file && place->text && *place->text ? only_line_with(file, place->text) : 0;

	return (struct origin){ line ? file : NULL, line };
}
