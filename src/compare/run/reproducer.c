#include "compare/run/reproducer.h"

#include <ctype.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "capture/write.h"
#include "compare/pairs/rules.h"
#include "compare/run/input_plan.h"
#include "compile/builder.h"

enum { MOST_KEPT = 20, LONGEST_NAME = 60 };
/* A larger input stays seeded, which gives the same values again. */
#define LARGEST_INPUT ((uint64_t)64 << 20)

static const char *const side_names[SIDES] = { "base", "head" };

struct writer {
	struct comparison *comparison;
	const struct pairs *pairs;
	const struct builder *builder;
	struct arena arena;
	struct map kept; /* the schedules and kernel pairs that have a folder */
};

/* What one reproducer holds. Any element may be NULL. */
struct excerpt {
	const struct schedule_pair *schedule;
	const struct kernel_pair *kernel;
};

static const char *file_name(struct arena *arena, const char *foreign)
{
	char *name = arena_copy(arena, foreign, strnlen(foreign, LONGEST_NAME));

	for (char *c = name; *c; c++)
		*c = isalnum((unsigned char)*c) ? *c : '_';
	return name;
}

static struct schedule with_inputs(struct writer *writer, const struct schedule_pair *pair,
				   enum side side, const struct seed *witness)
{
	const struct builder *builder = writer->builder;
	struct schedule schedule = *pair->pairing.sides[side];

	schedule.search = NULL;
	schedule.name = pair->pairing.sides[HEAD]->name;
	if (witness)
		schedule.name = arena_printf(&writer->arena, "%s (witness)", schedule.name);
	if (!builder_has_schedule(builder, pair->pairing.sides[BASE]) ||
	    !builder_has_schedule(builder, pair->pairing.sides[HEAD]))
		return schedule;
	struct input_plan plan = input_plan_make(pair, builder, &writer->arena);

	schedule.buffers = ARENA_COPY(&writer->arena, schedule.buffers, schedule.buffer_count);
	for (size_t i = 0; i < schedule.buffer_count; i++) {
		struct buffer *buffer = &schedule.buffers[i];
		const struct seed *seed = witness ? &witness[i] : &plan.seeds[side][i];

		/* The hard inputs that are tried depend on which inputs are recorded. */
		if (pair->witness[side] && !witness && !seed->contents.data)
			continue;
		if (!seed->variation &&
		    (!plan.is_input[side][i] || buffer->size > LARGEST_INPUT || buffer->global))
			continue;
		char *bytes = arena_alloc(&writer->arena, buffer->size, 1);

		seed_fill(seed, buffer->dtype, pair->outliers, 0, bytes, buffer->size);
		buffer->contents = (struct span){ bytes, buffer->size };
	}
	return schedule;
}

/* Beside the capture and not in it, where it would be a loose kernel. */
static bool write_source(struct writer *writer, const char *folder, const struct kernel *kernel,
			 size_t number)
{
	static const char *const endings[] = { "cu", "ptx", "cubin", "txt" };
	const char *path =
		arena_printf(&writer->arena, "%s-sources/%zu-%s.%s", folder, number,
			     file_name(&writer->arena, kernel->name), endings[kernel->language]);

	return file_write(path, kernel->source, &writer->comparison->error);
}

static bool write_loose(struct writer *writer, const char *folder, const struct kernel *kernel)
{
	struct error *error = &writer->comparison->error;
	bool ok = file_write(arena_printf(&writer->arena, "%s/%s", folder, kernel->name),
			     kernel->source, error);

	for (size_t i = 0; ok && i < kernel->include_count; i++)
		ok = file_write(
			arena_printf(&writer->arena, "%s/%s", folder, kernel->includes[i].name),
			kernel->includes[i].text, error);
	return ok;
}

static bool write_side(struct writer *writer, const char *folder, struct excerpt excerpt,
		       enum side side)
{
	struct capture capture = { .producer = "kreplay --keep",
				   .compiler = writer->comparison->sides[side]->compiler };
	const struct kernel *lone = excerpt.kernel ? excerpt.kernel->sides[side] : NULL;
	struct map listed = { 0 };

	if (lone && lone->loose)
		return write_loose(writer, folder, lone);
	if (lone)
		VEC_PUSH(capture.kernels, (struct kernel *)lone);
	if (excerpt.schedule && excerpt.schedule->pairing.sides[side]) {
		const struct seed *witness = excerpt.schedule->witness[side];

		VEC_PUSH(capture.schedules, with_inputs(writer, excerpt.schedule, side, NULL));
		if (witness)
			VEC_PUSH(capture.schedules,
				 with_inputs(writer, excerpt.schedule, side, witness));
	}
	VEC_EACH (schedule, capture.schedules)
		for (const struct op *op = schedule->ops; op < schedule->ops + schedule->op_count;
		     op++)
			if (op->kernel && map_keep_first(&listed,
							 (struct span){ (const char *)&op->kernel,
									sizeof(void *) },
							 op) == op)
				VEC_PUSH(capture.kernels, (struct kernel *)op->kernel);
	bool ok =
		capture_write(&capture, folder, "capture.jsonl", NULL, &writer->comparison->error);

	for (size_t i = 0; ok && i < capture.kernels.count; i++)
		ok = write_source(writer, folder, capture.kernels.items[i], i + 1);
	VEC_RELEASE(capture.kernels);
	VEC_RELEASE(capture.schedules);
	map_release(&listed);
	return ok;
}

static void add_quoted_option(struct strbuf *script, const char *name, const char *value)
{
	if (!value || !*value)
		return;
	strbuf_printf(script, " --%s='", name);
	for (; *value; value++)
		strbuf_printf(script, *value == '\'' ? "'\\'%c" : "%c", *value);
	strbuf_putc(script, '\'');
}

static void add_tolerance(struct strbuf *script, const char *name,
			  const struct tolerance *tolerance)
{
	for (enum dtype dtype = 0; dtype < DTYPE_COUNT; dtype++)
		if (tolerance->given[dtype] && dtypes[dtype].class == CLASS_FLOAT)
			strbuf_printf(script, " --%s=%s=%.9g", name, dtypes[dtype].name,
				      tolerance->value[dtype]);
}

static void add_hard_inputs(struct strbuf *script, const struct compare_settings *settings)
{
	struct strbuf skipped = STRBUF_INIT;

	families_format(settings->skipped_families, ",", &skipped);
	strbuf_printf(script, " --edge-budget=%g", settings->edge_budget);
	add_quoted_option(script, "skip-inputs", skipped.data);
	strbuf_release(&skipped);
}

static bool write_script(struct writer *writer, const char *folder, const struct schedule *head)
{
	struct compare_settings settings = rules_apply(writer->comparison->settings, head, NULL);
	const char *path = arena_printf(&writer->arena, "%s/run.sh", folder);
	struct strbuf script = STRBUF_INIT;

	strbuf_puts(
		&script,
		"#!/bin/sh\ncd \"$(dirname \"$0\")\" || exit 2\nexec \"${KREPLAY:-kreplay}\" diff base head --launch=all");
	strbuf_printf(&script, " --compile-timeout=%g --launch-timeout=%g --threshold=%g",
		      settings.replay.compile_timeout, settings.replay.launch_timeout,
		      settings.bench.threshold);
	add_quoted_option(&script, "arch", settings.replay.arch);
	add_quoted_option(&script, "nvrtc-options", settings.replay.nvrtc_options);
	add_tolerance(&script, "rtol", &settings.rtol);
	add_tolerance(&script, "atol", &settings.atol);
	add_hard_inputs(&script, &settings);
	strbuf_puts(&script, " \"$@\"\n");
	bool ok = file_write(path, strbuf_span(&script), &writer->comparison->error);

	chmod(path, 0755);
	strbuf_release(&script);
	return ok;
}

static struct excerpt excerpt_for(const struct pairs *pairs, const struct finding *finding)
{
	VEC_EACH (pair, pairs->schedules)
		if (text_equal(pair->pairing.sides[HEAD]->name, finding->schedule))
			return (struct excerpt){ pair, NULL };
	VEC_EACH (pair, pairs->kernels) {
		const struct kernel *head = (*pair)->sides[HEAD];

		if (head && text_equal(head->id, finding->head) &&
		    text_equal(head->name, finding->name))
			return (struct excerpt){ NULL, *pair };
	}
	return (struct excerpt){ NULL, NULL };
}

static bool keep_finding(struct writer *writer, const struct finding *finding)
{
	const char *subject = finding->schedule ? finding->schedule : finding->name;
	struct excerpt excerpt = excerpt_for(writer->pairs, finding);

	if ((!excerpt.schedule && !excerpt.kernel) ||
	    map_keep_first(&writer->kept, span_of(subject), finding) != finding)
		return true;
	const char *folder =
		arena_printf(&writer->arena, "%s/%02zu-%s", writer->comparison->settings->keep,
			     writer->kept.count, file_name(&writer->arena, subject));
	bool ok = true;

	folder_remove(folder); /* of an earlier run, whose files would join this capture */
	for (int side = 0; ok && side < SIDES; side++)
		ok = write_side(writer,
				arena_printf(&writer->arena, "%s/%s", folder, side_names[side]),
				excerpt, side);
	return ok && write_script(writer, folder,
				  excerpt.schedule ? excerpt.schedule->pairing.sides[HEAD] : NULL);
}

bool reproducers_write(struct comparison *comparison, const struct pairs *pairs,
		       const struct builder *builder)
{
	struct writer writer = { .comparison = comparison, .pairs = pairs, .builder = builder };
	struct outcome *outcome = comparison->outcome;
	bool ok = true;

	outcome_sort(outcome);
	VEC_EACH (finding, outcome->findings)
		if (ok && writer.kept.count < MOST_KEPT && finding->kind != FINDING_ADDED &&
		    finding->subject == SUBJECT_KERNELS)
			ok = keep_finding(&writer, finding);
	if (writer.kept.count)
		outcome_note(
			outcome, false,
			"%s has a folder for each of the %zu worst finding%s; its run.sh reproduces it.",
			comparison->settings->keep, writer.kept.count,
			text_plural(writer.kept.count));
	map_release(&writer.kept);
	arena_release(&writer.arena);
	return ok;
}
