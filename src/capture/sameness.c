#include "capture/sameness.h"

#include "base/text.h"

/* A change in a field that is not compared here would pass unnoticed. */
_Static_assert(sizeof(struct buffer) == 56 && sizeof(struct reference) == 32 &&
		       sizeof(struct arg) == 24 && sizeof(struct op) == 104 &&
		       sizeof(struct schedule) == 112,
	       "compare the new field in this file, then adjust the size");

static bool same_data(struct span a, struct span b)
{
	return a.size == b.size && (a.data == b.data || (a.data && b.data && span_equal(a, b)));
}

bool kernels_are_same(const struct kernel *a, const struct kernel *b)
{
	return a == b ||
	       (digest_equal(&a->identity, &b->identity) && !a->shortfall.kind &&
		!b->shortfall.kind && text_equal(a->input, b->input) &&
		same_data(a->built_ptx, b->built_ptx) && same_data(a->built_cubin, b->built_cubin));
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
	return a->size == b->size && a->dtype == b->dtype && a->output == b->output &&
	       text_equal(a->name, b->name) && text_equal(a->global, b->global) &&
	       same_data(a->contents, b->contents);
}

static bool same_arg(const struct arg *a, const struct arg *b)
{
	return a->form == b->form && a->dtype == b->dtype && same_data(a->bytes, b->bytes);
}

static bool same_reference(const struct reference *a, const struct reference *b)
{
	return a->buffer == b->buffer && a->offset == b->offset && a->access == b->access &&
	       a->arg == b->arg && a->at == b->at;
}

static bool same_op(const struct op *a, const struct op *b)
{
	bool same = a->kind == b->kind && (!a->kernel || kernels_are_same(a->kernel, b->kernel)) &&
		    memcmp(a->grid, b->grid, sizeof a->grid) == 0 &&
		    memcmp(a->block, b->block, sizeof a->block) == 0 &&
		    memcmp(a->cluster, b->cluster, sizeof a->cluster) == 0 &&
		    a->shared == b->shared && a->size == b->size &&
		    a->cooperative == b->cooperative && a->varies == b->varies &&
		    text_equal(a->hints, b->hints) && a->arg_count == b->arg_count &&
		    a->ref_count == b->ref_count;

	for (size_t i = 0; same && a->args != b->args && i < a->arg_count; i++)
		same = same_arg(&a->args[i], &b->args[i]);
	for (size_t i = 0; same && i < a->ref_count; i++)
		same = same_reference(&a->refs[i], &b->refs[i]);
	return same;
}

bool schedules_are_same(const struct schedule *a, const struct schedule *b)
{
	bool same = a->buffer_count == b->buffer_count && a->op_count == b->op_count &&
		    a->gap_count == b->gap_count && a->incomplete == b->incomplete &&
		    text_equal(a->unstable, b->unstable) && text_equal(a->search, b->search);

	for (size_t i = 0; same && i < a->gap_count; i++)
		same = a->gaps[i].count == b->gaps[i].count &&
		       text_equal(a->gaps[i].what, b->gaps[i].what);
	for (size_t i = 0; same && a->buffers != b->buffers && i < a->buffer_count; i++)
		same = same_buffer(&a->buffers[i], &b->buffers[i]);
	for (size_t i = 0; same && a->ops != b->ops && i < a->op_count; i++)
		same = same_op(&a->ops[i], &b->ops[i]);
	return same;
}
