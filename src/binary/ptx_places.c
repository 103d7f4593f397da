/* One table ties machine code to lines of PTX and another to lines of source. This joins them. */
#include "binary/ptx_places.h"

#include "base/hash.h"
#include "binary/line_table.h"
#include "binary/sections.h"

/* Several rows of source at one offset are an inlined call and its callers. */
static void join(const struct line_rows *ptx, const struct line_rows *source,
		 const struct ptx_place **by_line, size_t line_count, struct arena *arena)
{
	const struct ptx_place *place = NULL;
	size_t next = 0;

	VEC_EACH (row, *ptx) {
		for (; next < source->count && source->items[next].offset <= row->offset; next++) {
			const struct line_row *from = &source->items[next];
			struct ptx_place inner = { from->file, from->line,
						   next && from[-1].offset == from->offset ? place
											   : NULL };

			place = ARENA_COPY(arena, &inner, 1);
		}
		if (row->line < line_count && !by_line[row->line])
			by_line[row->line] = place;
	}
}

/* Triton writes a load as several lines of inline assembly, of which the first ones are moves. LLVM
 * may take those for consecutive lines of source. Each .loc among them, which is a blank
 * line here, then counts one too far. Only what the compiler itself wrote has a tab in it. */
static void undo_lines_of_assembly(struct ptx_rows rows, struct span text, struct arena *arena)
{
	struct span line = { 0 };
	uint32_t number = 0, last_move = 0, excess = 0;

	VEC_EACH (row, rows) {
		while (number < row->ptx_line && span_take_line(&text, &line))
			number++;
		bool is_assembly = !span_contains(line, "\t");

		excess = is_assembly && last_move && number - last_move - 1 <= 1
				 ? excess + number - last_move - 1
				 : 0;
		last_move = is_assembly && span_contains(line, "mov.u") ? number : 0;
		if (!excess || !row->place || row->place->line <= excess)
			continue;
		struct ptx_place *place = ARENA_COPY(arena, row->place, 1);

		place->line -= excess;
		row->place = place;
	}
}

struct ptx_rows ptx_places_of_cubin(struct span cubin, struct arena *arena)
{
	struct error ignored;
	struct elf elf;

	if (!cubin.size || !elf_read(&elf, cubin, arena, &ignored))
		return (struct ptx_rows){ 0 };
	struct span lines = elf_section_named(cubin, ".nv_debug_ptx_txt", "").bytes;
	char *text = ARENA_NEW(arena, char, lines.size + 1);

	for (size_t i = 0; i < lines.size; i++)
		text[i] = (char)(lines.data[i] ? lines.data[i] : '\n');
	struct ptx_rows rows = ptx_line_table((struct span){ text, lines.size }, arena);
	size_t line_count = rows.count ? rows.items[rows.count - 1].ptx_line + 1 : 0;
	const struct ptx_place **by_line = ARENA_NEW(arena, const struct ptx_place *, line_count);
	const struct line_rows *ptx = line_table_read_ptx(&elf, arena),
			       *source = line_table_read(&elf, arena);

	for (size_t i = 0; i < elf.section_count; i++)
		join(&ptx[i], &source[i], by_line, line_count, arena);
	/* An exit has no line of its own, and would take that of the code before it. */
	VEC_EACH (row, rows)
		row->place = row->key == hash_span(span_of("ret")) ? NULL : by_line[row->ptx_line];
	undo_lines_of_assembly(rows, (struct span){ text, lines.size }, arena);
	return rows;
}
