#include "compare/graph/schedule_diff.h"

#include <inttypes.h>

#include "base/text.h"
#include "compare/graph/dependencies.h"
#include "compare/graph/lineage.h"

enum { MOST_DETAILS = 12 };

struct differences {
	const struct pairing *pairing;
	struct strbuf message, detail;
	size_t count;
	const struct op *op;     /* of head: what the next differences are about; or NULL */
	const char *sort, *gist; /* of the next differences, and of the first */
	bool reshaped;
};

static void PRINTF_LIKE(2) add(struct differences *found, const char *format, ...)
{
	struct strbuf *out = found->count++ ? &found->detail : &found->message;
	va_list args;

	if (!found->gist)
		found->gist = found->sort;
	if (found->count > 1 + MOST_DETAILS)
		return;
	if (found->op)
		strbuf_printf(out,
			      "launch %td (%s): ", found->op - found->pairing->sides[HEAD]->ops + 1,
			      op_label(found->op));
	va_start(args, format);
	strbuf_vprintf(out, format, args);
	va_end(args);
	strbuf_puts(out, out == &found->detail ? "\n" : "");
}

static void compare_counts(struct differences *found, const char *what, uint64_t base,
			   uint64_t head)
{
	if (base != head)
		add(found, "%s %" PRIu64 " -> %" PRIu64, what, base, head);
}

static void compare_dimensions(struct differences *found, const char *what, const uint32_t *base,
			       const uint32_t *head)
{
	if (memcmp(base, head, 3 * sizeof *base) != 0)
		add(found, "%s %ux%ux%u -> %ux%ux%u", what, base[0], base[1], base[2], head[0],
		    head[1], head[2]);
}

static void describe_arg(const struct arg *arg, struct strbuf *out)
{
	if (arg->form == ARG_SCALAR) {
		strbuf_printf(out, "%s ", dtypes[arg->dtype].name);
		dtype_format(arg->dtype, dtype_load(arg->dtype, arg->bytes.data, 0), out);
	} else if (arg->form == ARG_BYTES) {
		strbuf_printf(out, "a struct of %zu bytes", arg->bytes.size);
	} else {
		strbuf_puts(out, "a buffer");
	}
}

static void compare_arg(struct differences *found, size_t index, const struct arg *base,
			const struct arg *head)
{
	struct strbuf before = STRBUF_INIT, after = STRBUF_INIT;

	if (base->form == head->form && base->dtype == head->dtype &&
	    span_equal(base->bytes, head->bytes))
		return;
	describe_arg(base, &before);
	describe_arg(head, &after);
	if (text_equal(before.data, after.data))
		add(found, "argument %zu (%s) has other bits", index + 1, after.data);
	else
		add(found, "argument %zu: %s -> %s", index + 1, before.data, after.data);
	strbuf_release(&before);
	strbuf_release(&after);
}

static void compare_maps(struct differences *found, const char *label,
			 const struct tensor_map *base, const struct tensor_map *head)
{
	for (const struct tensor_map_field *field = tensor_map_fields; field->key; field++) {
		struct strbuf before = STRBUF_INIT, after = STRBUF_INIT;

		tensor_map_format(base, field, &before);
		tensor_map_format(head, field, &after);
		if (!text_equal(before.data, after.data))
			add(found, "the tensor map of '%s': %s %s -> %s", label, field->key,
			    before.data, after.data);
		strbuf_release(&before);
		strbuf_release(&after);
	}
}

static void compare_reference(struct differences *found, const struct reference *base,
			      const struct reference *head)
{
	const struct pairing *pairing = found->pairing;
	const char *label = buffer_label(&pairing->sides[HEAD]->buffers[head->buffer]);

	if (pairing->buffers[BASE][base->buffer] != head->buffer)
		add(found, "it uses '%s' where base used its '%s'", label,
		    buffer_label(&pairing->sides[BASE]->buffers[base->buffer]));
	else if (base->offset != head->offset)
		add(found, "offset into '%s' %" PRIu64 " -> %" PRIu64, label, base->offset,
		    head->offset);
	else if (base->arg != head->arg || base->at != head->at)
		add(found, "the pointer to '%s' moved", label);
	else if (base->access && head->access && base->access != head->access)
		add(found, "its access to '%s' changed", label);
	if (base->map && head->map)
		compare_maps(found, label, base->map, head->map);
	else if (base->map || head->map)
		add(found, "'%s' is %s given by a tensor map", label,
		    head->map ? "now" : "no longer");
}

static void compare_op(struct differences *found, const struct op *base, const struct op *head)
{
	size_t known = found->count;

	found->op = head;
	found->sort = "the grid size changed";
	compare_dimensions(found, "grid", base->grid, head->grid);
	found->sort = "the block size changed";
	compare_dimensions(found, "block", base->block, head->block);
	found->sort = "the cluster size changed";
	compare_dimensions(found, "cluster", base->cluster, head->cluster);
	found->reshaped |= found->count > known;
	found->sort = "a launch's settings changed";
	if (base->cooperative != head->cooperative)
		add(found, "it is %s cooperative", head->cooperative ? "now" : "no longer");
	if (!text_equal(base->hints, head->hints))
		add(found, "attributes: %s -> %s", base->hints ? base->hints : "none",
		    head->hints ? head->hints : "none");
	compare_counts(found, "dynamic shared bytes", base->shared, head->shared);
	compare_counts(found, "bytes", base->size, head->size);
	found->sort = "a launch's arguments changed";
	compare_counts(found, "arguments", base->arg_count, head->arg_count);
	if (base->arg_count == head->arg_count) {
		for (size_t i = 0; i < base->arg_count; i++)
			compare_arg(found, i, &base->args[i], &head->args[i]);
		compare_counts(found, "pointers", base->ref_count, head->ref_count);
	}
	for (size_t i = 0; base->ref_count == head->ref_count && i < base->ref_count; i++)
		compare_reference(found, &base->refs[i], &head->refs[i]);
	found->op = NULL;
}

static void compare_ops(struct differences *found)
{
	const struct pairing *pairing = found->pairing;
	const struct schedule *base = pairing->sides[BASE], *head = pairing->sides[HEAD];

	found->sort = "launches came or went";
	compare_counts(found, "launches", base->op_count, head->op_count);
	for (size_t i = 0; i < base->op_count; i++)
		if (pairing->ops[BASE][i] == UNPAIRED)
			add(found, "base's launch %zu (%s) is gone", i + 1,
			    op_label(&base->ops[i]));
	for (size_t i = 0; i < head->op_count; i++)
		if (pairing->ops[HEAD][i] == UNPAIRED)
			add(found, "launch %zu (%s) is new", i + 1, op_label(&head->ops[i]));
	found->reshaped = found->count > 0;
	for (size_t i = 0; i < head->op_count; i++)
		if (pairing->ops[HEAD][i] != UNPAIRED)
			compare_op(found, &base->ops[pairing->ops[HEAD][i]], &head->ops[i]);
}

static void compare_buffer(struct differences *found, const struct buffer *base,
			   const struct buffer *head)
{
	const char *label = buffer_label(head);

	if (base->size != head->size)
		add(found, "buffer '%s': %" PRIu64 " -> %" PRIu64 " bytes", label, base->size,
		    head->size);
	/* An earlier recorder could not tell the type of some results. */
	if (base->dtype != head->dtype &&
	    !(base->dtype == DTYPE_BYTES && dtypes[head->dtype].class == CLASS_FLOAT))
		add(found, "buffer '%s': %s -> %s", label, dtypes[base->dtype].name,
		    dtypes[head->dtype].name);
	if (!text_equal(base->name, head->name))
		add(found, "a buffer's name: %s -> %s", base->name ? base->name : "none",
		    head->name ? head->name : "none");
	if (!text_equal(base->global, head->global))
		add(found, "buffer '%s' is another variable of the module", label);
	if (base->output != head->output)
		add(found, "buffer '%s' is %s an output", label,
		    head->output ? "now" : "no longer");
}

/* Per buffer. An upload that no op uses is for other tests, and falls to whichever runs first. */
static bool *buffers_that_count(const struct schedule *schedule)
{
	bool *counts = xcalloc(schedule->buffer_count, sizeof *counts);

	for (size_t i = 0; i < schedule->buffer_count; i++)
		counts[i] = !buffer_is_host_input(&schedule->buffers[i]);
	for (size_t i = 0; i < schedule->op_count; i++)
		for (size_t r = 0; r < schedule->ops[i].ref_count; r++)
			counts[schedule->ops[i].refs[r].buffer] = true;
	return counts;
}

static void compare_buffers(struct differences *found)
{
	const struct pairing *pairing = found->pairing;
	const struct schedule *base = pairing->sides[BASE], *head = pairing->sides[HEAD];
	bool *counts[SIDES] = { buffers_that_count(base), buffers_that_count(head) };

	for (size_t i = 0; i < base->buffer_count; i++)
		if (pairing->buffers[BASE][i] == UNPAIRED && counts[BASE][i])
			add(found, "base's buffer '%s' is gone", buffer_label(&base->buffers[i]));
	for (size_t i = 0; i < head->buffer_count; i++) {
		if (pairing->buffers[HEAD][i] != UNPAIRED)
			compare_buffer(found, &base->buffers[pairing->buffers[HEAD][i]],
				       &head->buffers[i]);
		else if (counts[HEAD][i])
			add(found, "buffer '%s' is new", buffer_label(&head->buffers[i]));
	}
	free(counts[BASE]);
	free(counts[HEAD]);
}

static void compare_gaps(struct differences *found)
{
	const struct schedule *base = found->pairing->sides[BASE],
			      *head = found->pairing->sides[HEAD];

	for (size_t i = 0, j = 0; i < base->gap_count || j < head->gap_count;) {
		int order = i == base->gap_count   ? 1
			    : j == head->gap_count ? -1
						   : strcmp(base->gaps[i].what, head->gaps[j].what);

		compare_counts(found, order > 0 ? head->gaps[j].what : base->gaps[i].what,
			       order <= 0 ? base->gaps[i].count : 0,
			       order >= 0 ? head->gaps[j].count : 0);
		i += order <= 0;
		j += order >= 0;
	}
}

static bool compare_order(struct differences *found, const struct builder *builder)
{
	const struct op *ops = found->pairing->sides[HEAD]->ops;
	struct inversion inversion;

	if (!dependencies_find_inversion(found->pairing, builder, &inversion))
		return false;
	add(found, "launches %zu (%s) and %zu (%s) changed places, and one may write %s%s",
	    inversion.first + 1, op_label(&ops[inversion.first]), inversion.second + 1,
	    op_label(&ops[inversion.second]),
	    inversion.buffer ? "their buffer " : "their module's variables",
	    inversion.buffer ? buffer_label(inversion.buffer) : "");
	return true;
}

struct schedule_diff schedule_diff(const struct pairing *pairing, const struct builder *builder,
				   struct arena *arena)
{
	struct differences found = { pairing, STRBUF_INIT, STRBUF_INIT, .count = 0 };
	struct schedule_diff diff = { 0 };

	compare_ops(&found);
	found.sort = "the order changed";
	diff.reordered = compare_order(&found, builder);
	if (pairing->cases.reordered)
		add(&found, "the host reads the results in another order");
	found.sort = "work outside the kernels changed";
	compare_gaps(&found);
	found.sort = "a buffer changed";
	compare_buffers(&found);
	if (found.count > 1 + MOST_DETAILS)
		strbuf_printf(&found.detail, "(%zu more)\n", found.count - 1 - MOST_DETAILS);
	if (found.count > 1) {
		strbuf_printf(&found.message, ", and %zu more difference%s", found.count - 1,
			      text_plural(found.count - 1));
		diff.detail = strbuf_move_to(&found.detail, arena);
	}
	if (found.count)
		diff.message = strbuf_move_to(&found.message, arena);
	diff.gist = found.gist;
	diff.reshaped = found.reshaped;
	return diff;
}
