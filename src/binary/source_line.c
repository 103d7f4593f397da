#include "binary/source_line.h"

#include "base/hash.h"
#include "base/map.h"
#include "base/text.h"
#include "binary/line_table.h"
#include "binary/sass.h"

struct source_lines {
	struct elf elfs[2];
	struct map texts[2];    /* sections, by their function's symbol */
	struct line_rows *rows; /* head's */
};

struct source_lines *source_lines_open(const struct span cubins[2], struct arena *arena)
{
	if (!elf_section_named(cubins[1], ".debug_line", "").bytes.size)
		return NULL;
	struct source_lines *lines = ARENA_NEW(arena, struct source_lines, 1);
	struct error error; /* whoever read their entries has reported damage */

	for (int side = 0; side < 2; side++) {
		struct elf *elf = &lines->elfs[side];

		if (!elf_read(elf, cubins[side], arena, &error))
			*elf = (struct elf){ 0 };
		for (size_t i = 0; i < elf->section_count; i++)
			if (text_starts(elf->sections[i].name, ".text."))
				map_put_tagged(arena, &lines->texts[side], 0,
					       span_of(elf->sections[i].name + strlen(".text.")),
					       &elf->sections[i]);
	}
	lines->rows = line_table_read(&lines->elfs[1], arena);
	return lines;
}

/* Adds `step` to the count of each instruction, apart from its registers and addresses, and returns
 * the offset of the first whose count falls below zero, or 0. Branches move with any edit. */
static size_t tally(const struct sass *code, int step, int *counts, size_t slots)
{
	struct instruction instruction;

	for (size_t at = 0; code->family && at < code->text.size; at += code->family->size) {
		if (!sass_decode(code, at, &instruction) || instruction.class == CLASS_BRANCH ||
		    instruction.class == CLASS_PADDING)
			continue;
		uint64_t low = instruction.constant.bank ? with_bits(instruction.rest[0],
								     instruction.constant.field, 0)
							 : instruction.rest[0];
		int *count = &counts[hash_mix(hash_mix(0, low), instruction.rest[1]) % slots];

		if ((*count += step) < 0 && instruction.class != CLASS_MOVE)
			return at;
	}
	return 0;
}

static size_t first_new_instruction(unsigned arch, struct span before, struct span after)
{
	const struct sass base = sass_of(arch, before), head = sass_of(arch, after);
	size_t slots = before.size + after.size + 1; /* so many that few instructions share one */
	int *counts = xcalloc(slots, sizeof *counts);

	tally(&base, 1, counts, slots);
	size_t offset = tally(&head, -1, counts, slots);

	free(counts);
	return offset;
}

static bool is_toolkit_header(const char *file)
{
	static const char *const marks[] = { "/targets/", "/bin/../", "/bin//../", "/nvidia/cu" };

	for (size_t i = 0; i < COUNT_OF(marks); i++)
		if (strstr(file, marks[i]))
			return true;
	return text_starts(file, "/usr/include/") || text_starts(file, "/usr/local/cuda");
}

struct origin source_lines_find(const struct source_lines *lines, const char *const symbols[2])
{
	const struct elf_section *texts[2] = { NULL, NULL };
	struct origin origin = { 0 };

	for (int side = 0; lines && side < 2; side++)
		texts[side] =
			symbols[side] ? map_get(&lines->texts[side], span_of(symbols[side])) : NULL;
	if (!texts[1])
		return origin;
	size_t offset = texts[0] ? first_new_instruction(elf_arch(&lines->elfs[1].header),
							 texts[0]->bytes, texts[1]->bytes)
				 : 0;

	VEC_EACH (row, lines->rows[texts[1] - lines->elfs[1].sections])
		if ((row->offset <= offset || !origin.file) && !is_toolkit_header(row->file))
			origin = (struct origin){ row->file, row->line };
	return origin;
}
