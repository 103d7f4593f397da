/* Debug lines can change machine code, so CUDA C++ runs without them. Only a kernel with code that
 * did not run is compiled again with them, and the two lists of instructions are then aligned. */
#include "compare/run/unexecuted.h"

#include "base/diff.h"
#include "base/file.h"
#include "base/text.h"
#include "binary/ptx_places.h"
#include "compare/code/changed_lines.h"
#include "compare/code/line_edits.h"
#include "compare/run/fault_line.h"
#include "compile/builder.h"
#include "ptx/line_table.h"

enum { LONGEST_QUOTE = 120 };

/* Of an instruction, and of a line, which takes the highest of its instructions'. */
enum reach { NO_CODE, UNREACHED, REACHED };

struct coverage **unexecuted_watch(const struct schedule_pair *pair, const struct builder *builder,
				   struct arena *arena)
{
	size_t count = pair->pairing.sides[HEAD]->op_count;
	struct coverage **watched = ARENA_NEW(arena, struct coverage *, count);

	for (size_t i = 0; pair->kernels && i < count; i++) {
		struct kernel_pair *kernel = pair->kernels[i];

		if (!kernel || !kernel->sides[BASE] || kernel->verdict.change != KERNEL_CODE)
			continue;
		kernel->coverage.entry = builder_entry(builder, kernel->sides[HEAD]);
		watched[i] = &kernel->coverage;
	}
	return watched;
}

static int block_order(const void *left, const void *right)
{
	const struct cpu_basic_block *a = left, *b = right;

	return (a->first_line > b->first_line) - (a->first_line < b->first_line);
}

static enum reach *reach_of_rows(struct coverage *coverage, struct ptx_rows rows,
				 struct arena *arena)
{
	enum reach *reach = ARENA_NEW(arena, enum reach, rows.count);
	const struct cpu_basic_block *first = coverage->blocks.items,
				     *end = first + coverage->blocks.count;

	VEC_SORT(coverage->blocks, block_order);
	for (size_t i = 0; i < rows.count; i++) {
		uint32_t line = rows.items[i].ptx_line;

		while (first < end && first->last_line < line)
			first++;
		for (const struct cpu_basic_block *block = first;
		     block < end && block->first_line <= line; block++)
			if (line <= block->last_line)
				reach[i] = MAX_OF(reach[i], block->has_run ? REACHED : UNREACHED);
	}
	return reach;
}

/* NULL if the two differ so much that a wrong line might be named. */
static enum reach *carry_over(const enum reach *reach, struct ptx_rows plain, struct ptx_rows lined,
			      struct arena *arena)
{
	struct diff_side from = fault_line_keys(plain, arena), to = fault_line_keys(lined, arena);
	enum reach *carried = ARENA_NEW(arena, enum reach, lined.count);
	size_t matched = 0;

	diff_mark(from, to);
	for (size_t i = 0, j = 0; i < from.count && j < to.count;) {
		if (from.changed[i] || to.changed[j]) {
			i += from.changed[i];
			j += to.changed[j];
			continue;
		}
		carried[j++] = reach[i++];
		matched++;
	}
	return 10 * matched >= 9 * MAX_OF(from.count, to.count) ? carried : NULL;
}

/* A file is known by its own name, since the tests may have run an installed copy of it. */
static struct span file_key(const char *path)
{
	return span_of(path_name(path ? path : SOURCE_NAME));
}

static enum reach *reach_of_lines(struct changed_lines lines, struct ptx_rows rows,
				  const enum reach *reach, struct arena *arena)
{
	enum reach *of_lines = ARENA_NEW(arena, enum reach, lines.count);
	struct map by_place = { 0 };

	for (size_t i = 0; i < lines.count; i++)
		map_put_tagged(arena, &by_place, lines.items[i].line, file_key(lines.items[i].file),
			       &of_lines[i]);
	for (size_t i = 0; i < rows.count; i++) {
		for (const struct ptx_place *place = rows.items[i].place; place;
		     place = place->caller) {
			enum reach *line =
				map_get_tagged(&by_place, place->line, file_key(place->file));

			if (line)
				*line = MAX_OF(*line, reach[i]);
		}
	}
	return of_lines;
}

/* PTX that was not compiled from lines that we have is its own source. */
static void place_in_ptx(struct ptx_rows rows, struct arena *arena)
{
	VEC_EACH (row, rows) {
		struct ptx_place *place = ARENA_NEW(arena, struct ptx_place, 1);

		*place = (struct ptx_place){ SOURCE_NAME, row->ptx_line, NULL };
		row->place = place;
	}
}

static bool has_places(struct ptx_rows rows)
{
	VEC_EACH (row, rows)
		if (row->place && *row->place->file)
			return true;
	return false;
}

static void keep_unreached(struct unexecuted *unexecuted, struct changed_lines lines,
			   const enum reach *reach, struct arena *arena)
{
	VEC(struct source_line) kept = { 0 };

	for (size_t i = 0; i < lines.count; i++) {
		struct span text = lines.items[i].text;

		if (reach[i] != UNREACHED)
			continue;
		text = span_from(text, MIN_OF(strspn(text.data, " \t"), text.size));
		text.size -= text.size && text.data[text.size - 1] == '\r';
		ARENA_PUSH(arena, kept,
			   (struct source_line){
				   arena_strdup(arena, lines.items[i].file), lines.items[i].line,
				   arena_copy(arena, text.data, text_cut(text, LONGEST_QUOTE)) });
	}
	*unexecuted = (struct unexecuted){ kept.items, kept.count };
}

/* `lined` is head's kernel with -lineinfo; NULL if it needs none. */
static struct unexecuted *find_lines(struct kernel_pair *pair, const struct kernel *lined,
				     const struct builder *builder, struct arena *kept)
{
	struct arena arena = { 0 };
	struct ptx_rows rows = ptx_line_table(builder_get(builder, pair->sides[HEAD])->ptx, &arena);
	const enum reach *reach = reach_of_rows(&pair->coverage, rows, &arena);
	struct changed_lines lines = changed_lines_of(pair->sides, &arena);
	struct unexecuted *unexecuted = NULL;

	if (lined) {
		const struct build *build = builder_get(builder, lined);
		struct ptx_rows plain = rows;

		rows = ptx_line_table(build && build->ptx.size ? build->ptx : span_of(""), &arena);
		reach = carry_over(reach, plain, rows, &arena);
	} else if (pair->sides[HEAD]->language == LANGUAGE_PTX && !line_edits_apply(pair->sides)) {
		place_in_ptx(rows, &arena);
	} else if (!has_places(rows)) {
		struct ptx_rows plain = rows;

		rows = ptx_places_of_cubin(builder_get(builder, pair->sides[HEAD])->cubin, &arena);
		reach = carry_over(reach, plain, rows, &arena);
	}
	if (reach && has_places(rows)) {
		unexecuted = ARENA_NEW(kept, struct unexecuted, 1);
		keep_unreached(unexecuted, lines, reach_of_lines(lines, rows, reach, &arena), kept);
	}
	arena_release(&arena);
	return unexecuted;
}

void unexecuted_find(struct comparison *comparison, const struct pairs *pairs,
		     struct builder *builder)
{
	const struct kernel **lined =
		ARENA_NEW(&comparison->arena, const struct kernel *, pairs->kernels.count);
	struct arena *kept = &comparison->outcome->arena;
	struct error ignored; /* these builds are not the user's, so their failure is no finding */

	for (size_t i = 0; i < pairs->kernels.count; i++) {
		const struct kernel_pair *pair = pairs->kernels.items[i];
		const struct kernel *head = pair->sides[HEAD];

		if (pair->coverage.unexecuted && head->language == LANGUAGE_CUDA)
			builder_want(builder,
				     lined[i] = kernel_with_lines(head, &comparison->arena));
	}
	builder_run(builder, IN_BEST_ORDER, &ignored);
	for (size_t i = 0; i < pairs->kernels.count; i++) {
		struct kernel_pair *pair = pairs->kernels.items[i];

		if (!pair->coverage.blocks.count)
			continue;
		if (!pair->coverage.unexecuted)
			pair->unexecuted = ARENA_NEW(kept, struct unexecuted, 1);
		else if (pair->sides[HEAD]->language != LANGUAGE_CUBIN ||
			 line_edits_apply(pair->sides))
			pair->unexecuted = find_lines(pair, lined[i], builder, kept);
	}
}
