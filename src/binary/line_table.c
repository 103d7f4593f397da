/* line_table.c - DWARF 2 to 4, section 6.2. A relocation ties each sequence to its function. */
#include "binary/line_table.h"

#include "base/map.h"
#include "base/text.h"

enum { EXTENDED, COPY, ADVANCE_PC, ADVANCE_LINE, SET_FILE, CONST_ADD_PC = 8, FIXED_ADVANCE_PC };
enum { END_SEQUENCE = 1, SET_ADDRESS };

struct place {
	size_t section;
	uint64_t offset;
};

struct table {
	struct arena *arena;
	struct span bytes;
	struct map places; /* by the offset of the address that a relocation fills in */
	struct line_rows *rows;
	bool of_ptx; /* its lines are those of the PTX, and it need name no file */
};

struct unit {
	unsigned step, line_range, opcode_base;
	int line_base;
	struct span operand_counts;
	struct strings files;
};

struct state {
	struct place place;
	uint64_t file, line;
};

/* These yield zero or nothing past the end. */
static struct span take_bytes(struct span *rest, uint64_t size)
{
	struct span taken = span_slice(*rest, 0, MIN_OF(size, rest->size));

	*rest = span_from(*rest, taken.size);
	return taken;
}

static uint64_t take_number(struct span *rest, size_t size)
{
	return span_number_at(take_bytes(rest, size), 0, size);
}

static uint64_t take_leb128(struct span *rest, bool is_signed)
{
	uint64_t number = 0, byte;
	unsigned shift = 0;

	do {
		byte = take_number(rest, 1);
		number |= (byte & 0x7f) << shift;
		shift += 7;
	} while (byte & 0x80 && shift < 63);
	return is_signed && byte & 0x40 ? number | UINT64_MAX << shift : number;
}

static const char *take_text(struct span *rest, struct arena *arena)
{
	struct span text = take_bytes(rest, strnlen(rest->data, rest->size) + 1);

	return arena_copy(arena, text.data, text.size);
}

static void read_files(struct span header, struct arena *arena, struct strings *files)
{
	struct strings folders = { 0 };

	for (const char *name; *(name = take_text(&header, arena));)
		ARENA_PUSH(arena, folders, name);
	for (const char *name; *(name = take_text(&header, arena));) {
		uint64_t folder = take_leb128(&header, false) - 1;

		take_leb128(&header, false); /* its time and size */
		take_leb128(&header, false);
		if (*name != '/' && folder < folders.count)
			name = arena_printf(arena, "%s/%s", folders.items[folder], name);
		ARENA_PUSH(arena, *files, name);
	}
}

static bool take_header(struct span *rest, struct arena *arena, struct unit *unit)
{
	unsigned version = take_number(rest, 2);
	struct span header = take_bytes(rest, take_number(rest, 4));

	*unit = (struct unit){ .step = take_number(&header, 1) };
	take_bytes(&header, version >= 4 ? 2 : 1);
	unit->line_base = (int)(take_number(&header, 1) ^ 0x80) - 0x80;
	unit->line_range = take_number(&header, 1);
	unit->opcode_base = take_number(&header, 1);
	unit->operand_counts = take_bytes(&header, unit->opcode_base - 1);
	read_files(header, arena, &unit->files);
	return version >= 2 && version <= 4 && unit->line_range;
}

static void add_row(struct table *table, const struct unit *unit, const struct state *state)
{
	const char *file =
		state->file - 1 < unit->files.count ? unit->files.items[state->file - 1] : NULL;

	if ((file || table->of_ptx) && state->line)
		*ARENA_ADD(table->arena, table->rows[state->place.section]) =
			(struct line_row){ state->place.offset, file, state->line };
}

static void run_extended(const struct table *table, struct span operation, struct state *state)
{
	unsigned opcode = take_number(&operation, 1);
	uint64_t at = (uint64_t)(operation.data - table->bytes.data);
	const struct place *place =
		map_get(&table->places, (struct span){ (char *)&at, sizeof at });

	if (opcode == END_SEQUENCE)
		*state = (struct state){ .file = 1, .line = 1 };
	else if (opcode == SET_ADDRESS && place)
		state->place = (struct place){ place->section,
					       place->offset + take_number(&operation, sizeof at) };
}

static void run_program(struct table *table, const struct unit *unit, struct span rest)
{
	struct state state = { .file = 1, .line = 1 };

	while (rest.size) {
		unsigned opcode = take_number(&rest, 1);
		uint64_t special =
			(opcode == CONST_ADD_PC ? UINT8_MAX : opcode) - unit->opcode_base;

		if (opcode >= unit->opcode_base || opcode == CONST_ADD_PC)
			state.place.offset += special / unit->line_range * unit->step;
		if (opcode >= unit->opcode_base)
			state.line += unit->line_base + special % unit->line_range;
		if (opcode >= unit->opcode_base || opcode == COPY)
			add_row(table, unit, &state);
		else if (opcode == EXTENDED)
			run_extended(table, take_bytes(&rest, take_leb128(&rest, false)), &state);
		else if (opcode == ADVANCE_PC)
			state.place.offset += take_leb128(&rest, false) * unit->step;
		else if (opcode == FIXED_ADVANCE_PC)
			state.place.offset += take_number(&rest, 2);
		else if (opcode == ADVANCE_LINE)
			state.line += take_leb128(&rest, true);
		else if (opcode == SET_FILE)
			state.file = take_leb128(&rest, false);
		else
			for (size_t n = span_number_at(unit->operand_counts, opcode - 1, 1); n; n--)
				take_leb128(&rest, false);
	}
}

static void read_places(struct table *table, const struct elf *elf,
			const struct elf_section *relocations)
{
	Elf64_Rela row;

	for (size_t i = 0; elf_relocation_at(relocations, i, &row); i++) {
		if (ELF64_R_SYM(row.r_info) >= elf->symbol_count)
			continue;
		const Elf64_Sym *symbol = &elf->symbols[ELF64_R_SYM(row.r_info)].header;
		struct place place = { symbol->st_shndx,
				       symbol->st_value + (uint64_t)row.r_addend };

		if (place.section < elf->section_count)
			map_put_tagged(table->arena, &table->places, 0,
				       (struct span){ (char *)&row.r_offset, sizeof row.r_offset },
				       ARENA_COPY(table->arena, &place, 1));
	}
}

static struct line_rows *read_table(const struct elf *elf, bool of_ptx, struct arena *arena)
{
	const char *name = of_ptx ? ".nv_debug_line_sass" : ".debug_line";
	struct table table = { .arena = arena,
			       .of_ptx = of_ptx,
			       .rows = ARENA_NEW(arena, struct line_rows, elf->section_count) };
	struct unit unit;

	for (size_t i = 0; i < elf->section_count; i++) {
		const struct elf_section *section = &elf->sections[i];

		if (text_equal(section->name, name))
			table.bytes = section->bytes;
		if (text_starts(section->name, ".rel") &&
		    text_equal(strchr(section->name + 1, '.'), name))
			read_places(&table, elf, section);
	}
	for (struct span rest = table.bytes; rest.size;) {
		struct span program = take_bytes(&rest, take_number(&rest, 4));

		if (!take_header(&program, arena, &unit))
			break;
		run_program(&table, &unit, program);
	}
	return table.rows;
}

struct line_rows *line_table_read(const struct elf *elf, struct arena *arena)
{
	return read_table(elf, false, arena);
}

struct line_rows *line_table_read_ptx(const struct elf *elf, struct arena *arena)
{
	return read_table(elf, true, arena);
}
