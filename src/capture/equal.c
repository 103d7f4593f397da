#include "capture/equal.h"

#include "base/text.h"

static bool same_data(struct span a, struct span b)
{
	return a.size == b.size && (a.data == b.data || (a.data && b.data && span_equal(a, b)));
}

#define SAME_text text_equal
#define SAME_flag(a, b) ((a) == (b))
#define SAME_int SAME_flag
#define SAME_size SAME_flag
#define SAME_dtype SAME_flag
#define SAME_dimensions(a, b) (memcmp(a, b, sizeof(a)) == 0)
#define SAME_bytes same_data
#define SAME_code same_data
#define SAME_OPTIONAL(type, member) SAME_##type(a->member, b->member) &&
#define SAME_REQUIRED SAME_OPTIONAL
#define SAME_LABEL(type, member)
#define SAME_ID SAME_LABEL
#define SAME_COMPILED SAME_LABEL /* the identity covers it */
#define SAME_FIELD(type, member, key, rule) SAME_##rule(type, member)
/* Whether *a and *b agree in each of `rows`. */
#define SAME_FIELDS(rows) (rows(SAME_FIELD) true)

bool kernels_are_same(const struct kernel *a, const struct kernel *b)
{
	return a == b ||
	       (digest_equal(&a->identity, &b->identity) && !a->shortfall.kind &&
		!b->shortfall.kind && text_equal(a->input, b->input) && SAME_FIELDS(KERNEL_FIELDS));
}

void kernel_index_fill(struct kernel_index *index, size_t *first_of)
{
	struct kernel **items = index->capture->kernels.items;
	size_t count = index->capture->kernels.count;

	map_reserve(&index->firsts, count);
	for (size_t i = 0; i < count; i++) {
		if (i + MAP_AHEAD < count)
			map_prefetch(&index->firsts, digest_span(&items[i + MAP_AHEAD]->identity));
		struct kernel **first =
			map_keep_first(&index->firsts, digest_span(&items[i]->identity), &items[i]);

		if (first_of)
			first_of[i] = (size_t)(first - items);
	}
}

/* Two captures mostly list their kernels in one order, and then the map is not needed. */
struct kernel **kernel_index_find_same(struct kernel_index *index, const struct kernel *kernel)
{
	struct kernel **items = index->capture->kernels.items;

	if (index->expected < index->capture->kernels.count &&
	    kernels_are_same(kernel, items[index->expected]))
		return &items[index->expected++];
	if (!index->firsts.count)
		kernel_index_fill(index, NULL);
	struct kernel **found = map_get(&index->firsts, digest_span(&kernel->identity));

	if (!found || !kernels_are_same(kernel, *found))
		return NULL;
	index->expected = (size_t)(found - items) + 1;
	return found;
}

void kernel_index_release(struct kernel_index *index)
{
	map_release(&index->firsts);
}

static bool same_buffer(const struct buffer *a, const struct buffer *b)
{
	return SAME_FIELDS(BUFFER_FIELDS) && same_data(a->contents, b->contents);
}

static bool same_arg(const struct arg *a, const struct arg *b)
{
	return a->form == b->form && a->dtype == b->dtype && same_data(a->bytes, b->bytes);
}

static bool same_reference(const struct reference *a, const struct reference *b)
{
	return a->buffer == b->buffer && a->offset == b->offset && a->access == b->access &&
	       a->arg == b->arg && a->at == b->at && tensor_maps_are_same(a->map, b->map);
}

static bool same_op(const struct op *a, const struct op *b)
{
	bool same = a->kind == b->kind && (!a->kernel || kernels_are_same(a->kernel, b->kernel)) &&
		    SAME_FIELDS(LAUNCH_FIELDS) && a->size == b->size &&
		    a->arg_count == b->arg_count && a->ref_count == b->ref_count;

	for (size_t i = 0; same && a->args != b->args && i < a->arg_count; i++)
		same = same_arg(&a->args[i], &b->args[i]);
	for (size_t i = 0; same && i < a->ref_count; i++)
		same = same_reference(&a->refs[i], &b->refs[i]);
	return same;
}

bool schedules_are_same(const struct schedule *a, const struct schedule *b)
{
	bool same = a->buffer_count == b->buffer_count && a->op_count == b->op_count &&
		    a->gap_count == b->gap_count && SAME_FIELDS(SCHEDULE_FIELDS);

	for (size_t i = 0; same && i < a->gap_count; i++)
		same = a->gaps[i].count == b->gaps[i].count &&
		       a->gaps[i].external == b->gaps[i].external &&
		       text_equal(a->gaps[i].what, b->gaps[i].what);
	for (size_t i = 0; same && a->buffers != b->buffers && i < a->buffer_count; i++)
		same = same_buffer(&a->buffers[i], &b->buffers[i]);
	for (size_t i = 0; same && a->ops != b->ops && i < a->op_count; i++)
		same = same_op(&a->ops[i], &b->ops[i]);
	return same;
}
