#include "report/listing.h"

#include <inttypes.h>

#include "base/text.h"
#include "binary/symbol_name.h"
#include "compile/arguments.h"
#include "report/built_listing.h"

enum { MOST_INPUT_BYTES = 200 };

/* Prints the text as one line, and empties it. */
static void end_line(FILE *stream, struct strbuf *line)
{
	text_print_safe(stream, line->data, line->size);
	fputc('\n', stream);
	strbuf_release(line);
}

static void print_fact(FILE *stream, const char *label, const char *fact)
{
	struct strbuf line = STRBUF_INIT;

	if (!fact)
		return;
	strbuf_printf(&line, "%-10s %s", label, fact);
	end_line(stream, &line);
}

static void add_origin(struct strbuf *line, struct origin origin)
{
	if (origin.file && origin.line)
		strbuf_printf(line, ", from %s:%u", origin.file, origin.line);
	else if (origin.file)
		strbuf_printf(line, ", from %s", origin.file);
}

static void print_schedule_line(FILE *stream, const struct schedule *schedule)
{
	struct strbuf line = STRBUF_INIT;

	strbuf_printf(&line, "schedule   %s: %zu launch%s, %zu buffer%s", schedule->name,
		      schedule->op_count, schedule->op_count == 1 ? "" : "es",
		      schedule->buffer_count, text_plural(schedule->buffer_count));
	add_origin(&line, schedule->origin);
	if (schedule->search)
		strbuf_printf(&line, "; a candidate of %s", schedule->search);
	if (schedule->unstable)
		strbuf_printf(&line, "; unstable: %s", schedule->unstable);
	if (schedule->incomplete)
		strbuf_puts(&line, "; incomplete");
	for (size_t i = 0; i < schedule->gap_count; i++)
		strbuf_printf(&line, "; %s %" PRIu64 " x %s",
			      gap_is_external(&schedule->gaps[i]) ? "leaves out" : "cannot replay",
			      schedule->gaps[i].count, schedule->gaps[i].what);
	end_line(stream, &line);
}

static void print_kernel_line(FILE *stream, const struct kernel *kernel)
{
	struct strbuf line = STRBUF_INIT;

	strbuf_printf(&line, "kernel     %s", kernel->name);
	if (!kernel->loose && text_starts(kernel->name, "_Z")) {
		strbuf_puts(&line, " = ");
		symbol_name_display(&line, kernel->name);
	}
	if (!kernel->loose)
		strbuf_printf(&line, " (%s)", kernel->id);
	strbuf_printf(&line, ": %s%s%s, %zu bytes", kernel->language_name,
		      kernel->arch ? " for " : "", kernel->arch ? kernel->arch : "",
		      kernel->source.size);
	if (kernel->include_count)
		strbuf_printf(&line, ", %zu header%s", kernel->include_count,
			      text_plural(kernel->include_count));
	if (kernel->input)
		strbuf_puts(&line, ", has an input");
	add_origin(&line, kernel->loose ? (struct origin){ 0 } : kernel->origin);
	if (kernel->shortfall.kind)
		strbuf_printf(&line, "; %s", shortfall_words(&kernel->shortfall));
	end_line(stream, &line);
}

static void print_header(FILE *stream, const struct capture *capture)
{
	print_fact(stream, "capture", capture->shown_as);
	print_fact(stream, "producer", capture->producer);
	print_fact(stream, "commit", capture->commit);
	print_fact(stream, "variant", capture->variant);
	print_fact(stream, "compiler", capture->compiler);
	print_fact(stream, "driver", capture->driver);
	print_fact(stream, "device", capture->device);
	if (capture->regenerated || capture->partial)
		fprintf(stream, "note       it is %s, so it cannot be a baseline\n",
			capture->regenerated ? "regenerated" : "partial");
	if (capture->exit_status)
		fprintf(stream, "note       its command failed with exit status %d\n",
			capture->exit_status);
	if (capture_missing_part(capture))
		fprintf(stream, "note       part %u/%u is missing\n", capture_missing_part(capture),
			capture->part_count);
}

void listing_capture(FILE *stream, const struct capture *capture)
{
	size_t ops = 0;

	print_header(stream, capture);
	VEC_EACH (schedule, capture->schedules) {
		print_schedule_line(stream, schedule);
		ops += schedule->op_count;
	}
	VEC_EACH (kernel, capture->kernels)
		print_kernel_line(stream, *kernel);
	VEC_EACH (file, capture->benchmarks)
		print_fact(stream, "benchmarks", file->path);
	if (capture->device_code)
		built_listing_all(stream, capture->device_code);
	if (capture->device_code && !capture->kernels.count && !capture->benchmarks.count)
		return;
	fprintf(stream,
		"total      %zu schedule%s, %zu launch%s, %zu kernel%s, %zu benchmark file%s\n",
		capture->schedules.count, text_plural(capture->schedules.count), ops,
		ops == 1 ? "" : "es", capture->kernels.count, text_plural(capture->kernels.count),
		capture->benchmarks.count, text_plural(capture->benchmarks.count));
}

static bool launches(const struct schedule *schedule, const struct kernel *kernel)
{
	for (const struct op *op = schedule->ops; op < schedule->ops + schedule->op_count; op++)
		if (op->kernel && digest_equal(&op->kernel->identity, &kernel->identity))
			return true;
	return false;
}

void listing_kernel(FILE *stream, const struct capture *capture, const struct kernel *kernel)
{
	struct span rest = kernel->source, input = span_of(kernel->input);
	struct strbuf line = STRBUF_INIT;
	unsigned number = 0;

	print_kernel_line(stream, kernel);
	VEC_EACH (option, kernel->options)
		print_fact(stream, "option", *option);
	VEC_EACH (expression, kernel->name_expressions)
		print_fact(stream, "expression", *expression);
	for (size_t i = 0; i < kernel->include_count; i++)
		print_fact(stream, "header", kernel->includes[i].name);
	if (input.data) {
		strbuf_printf(&line, "input      %.*s%s", (int)text_cut(input, MOST_INPUT_BYTES),
			      input.data, input.size > MOST_INPUT_BYTES ? "..." : "");
		end_line(stream, &line);
	}
	VEC_EACH (schedule, capture->schedules)
		if (launches(schedule, kernel))
			print_fact(stream, "used by", schedule->name);
	if (kernel->language == LANGUAGE_CUBIN) {
		print_fact(stream, "note", "it is machine code; --raw writes its bytes");
		return;
	}
	for (struct span text; span_take_line(&rest, &text);) {
		strbuf_printf(&line, "%5u | ", ++number);
		strbuf_add(&line, text.data,
			   text.size - (text.size && text.data[text.size - 1] == '\r'));
		end_line(stream, &line);
	}
}

static void print_buffer(FILE *stream, const struct buffer *buffer)
{
	struct strbuf line = STRBUF_INIT;

	strbuf_printf(&line, "buffer     %s: %" PRIu64 " %s%s%s", buffer_label(buffer),
		      buffer->size / dtypes[buffer->dtype].size, dtypes[buffer->dtype].name,
		      buffer->contents.data ? ", with contents" : "",
		      buffer->output ? ", output" : "");
	if (buffer->global)
		strbuf_printf(&line, ", the variable %s", buffer->global);
	end_line(stream, &line);
}

/* Numbers are those of ops, from 1. */
struct history {
	size_t writer;       /* the last; 0 if there was none */
	VEC(size_t) readers; /* since then */
};

struct graph {
	const struct schedule *schedule;
	const struct builder *builder;
	struct history *histories; /* one for each buffer */
};

static void add_references(struct strbuf *line, const struct graph *graph, const struct op *op,
			   size_t arg, const char *before)
{
	static const char *const accesses[] = { "unused", "r", "w", "rw" };

	for (const struct reference *ref = op->refs; ref < op->refs + op->ref_count; ref++) {
		if (ref->arg != arg)
			continue;
		strbuf_printf(line, "%s%s", before,
			      buffer_label(&graph->schedule->buffers[ref->buffer]));
		if (ref->offset)
			strbuf_printf(line, "+%" PRIu64, ref->offset);
		strbuf_printf(line, ":%s", accesses[arguments_access(graph->builder, op, ref)]);
		strbuf_puts(line, ref->map ? " by tensor map" : "");
	}
}

static void add_scalar(struct strbuf *line, const struct arg *arg)
{
	dtype_format(arg->dtype, dtype_load(arg->dtype, arg->bytes.data, 0), line);
	strbuf_printf(line, ":%s", dtypes[arg->dtype].name);
}

static void add_sizes(struct strbuf *line, const char *label, const uint32_t sizes[3])
{
	strbuf_printf(line, " %s %ux%ux%u", label, sizes[0], sizes[1], sizes[2]);
}

static void add_launch(struct strbuf *line, const struct graph *graph, const struct op *op)
{
	strbuf_printf(line, " [%s] (", op->kernel->id);
	for (size_t i = 0; i < op->arg_count; i++) {
		bool is_struct = op->args[i].form == ARG_BYTES;

		strbuf_puts(line, i ? ", " : "");
		if (op->args[i].form == ARG_SCALAR)
			add_scalar(line, &op->args[i]);
		else if (is_struct)
			strbuf_printf(line, "{%zu bytes", op->args[i].bytes.size);
		add_references(line, graph, op, i, is_struct ? ", " : "");
		strbuf_puts(line, is_struct ? "}" : "");
	}
	strbuf_putc(line, ')');
	add_references(line, graph, op, ARG_OF_GLOBAL, " global ");
	add_references(line, graph, op, ARG_OF_MAP, " through ");
	add_sizes(line, "grid", op->grid);
	add_sizes(line, "block", op->block);
	if (op->cluster[0])
		add_sizes(line, "cluster", op->cluster);
	if (op->shared)
		strbuf_printf(line, " shared %u", op->shared);
	strbuf_puts(line, op->cooperative ? " cooperative" : "");
}

static void add_transfer(struct strbuf *line, const struct graph *graph, const struct op *op)
{
	strbuf_printf(line, " %" PRIu64 " bytes", op->size);
	add_references(line, graph, op, op->refs[0].arg, " ");
	if (op->kind == OP_FILL) {
		strbuf_puts(line, " with ");
		add_scalar(line, op->args);
	}
}

static int number_order(const void *left, const void *right)
{
	size_t a = *(const size_t *)left, b = *(const size_t *)right;

	return (a > b) - (a < b);
}

/* Adds the last op that wrote each of its buffers, and those that read what it overwrites. */
static void add_dependencies(struct strbuf *line, struct graph *graph, size_t number)
{
	const struct op *op = &graph->schedule->ops[number - 1];
	VEC(size_t) earlier = { 0 };
	size_t last = 0;

	for (const struct reference *ref = op->refs; ref < op->refs + op->ref_count; ref++) {
		struct history *history = &graph->histories[ref->buffer];
		enum access access = arguments_access(graph->builder, op, ref);

		if (access)
			VEC_PUSH(earlier, history->writer);
		if (access & ACCESS_WRITE) {
			VEC_EACH (reader, history->readers)
				VEC_PUSH(earlier, *reader);
			history->readers.count = 0;
			history->writer = number;
		} else if (access) {
			VEC_PUSH(history->readers, number);
		}
	}
	VEC_SORT(earlier, number_order);
	VEC_EACH (other, earlier) {
		if (*other != last && *other != number)
			strbuf_printf(line, "%s#%zu", last ? ", " : "; after ", *other);
		last = *other;
	}
	VEC_RELEASE(earlier);
}

void listing_schedule(FILE *stream, const struct schedule *schedule, const struct builder *builder)
{
	struct graph graph = { schedule, builder,
			       xcalloc(schedule->buffer_count, sizeof(struct history)) };
	struct strbuf line = STRBUF_INIT;

	print_schedule_line(stream, schedule);
	for (size_t i = 0; i < schedule->buffer_count; i++)
		print_buffer(stream, &schedule->buffers[i]);
	for (size_t i = 0; i < schedule->op_count; i++) {
		const struct op *op = &schedule->ops[i];

		strbuf_printf(&line, "#%-9zu %s", i + 1, op_label(op));
		if (op->kind == OP_LAUNCH)
			add_launch(&line, &graph, op);
		else
			add_transfer(&line, &graph, op);
		add_dependencies(&line, &graph, i + 1);
		end_line(stream, &line);
	}
	for (size_t i = 0; i < schedule->buffer_count; i++)
		VEC_RELEASE(graph.histories[i].readers);
	free(graph.histories);
}
